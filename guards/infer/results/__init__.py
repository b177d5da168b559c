"""The transfer functions, a module for each family. `infer/transfer.py` chooses among them."""
