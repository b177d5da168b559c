"""The command line."""

from guards.cli.entry import main

__all__ = ["main"]
