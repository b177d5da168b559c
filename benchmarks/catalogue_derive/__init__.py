"""Writes `guards/catalogue/data/derived/` from the libraries that are installed.

The written tables say which names are impure. This script adds what a library can tell of itself:

    paths      Which names are one object, so that they share one verdict.
    signatures Which arguments are seeds, files or the host's locale.
    trials     What calls return, and which arguments take "today" or the name of a zone.
    tables     Gathers the last two, with the result types that `hints` reads from annotations.

docs/catalogue.md says how to run it.
"""
