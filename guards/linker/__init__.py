"""Joins the files' facts into one graph of what reaches what.

`resolver` follows a name to its definitions. `evaluator`, with `members` and `results`, works out what a node
may hold. `judge` turns each use into edges and hits, `graph` keeps them, and `writers` finds changed globals.
"""
