"""Small plain data about one file, derived from its bytes alone.

`model` is the data and `parsers` asks for it. The rest runs in a worker process: `syntax` turns libcst's
tree into a compact one, and the readers, from `expressions` up to `extract`, turn that into facts.
"""
