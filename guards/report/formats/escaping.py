"""Keeps the user's file names and source lines from acting on a terminal, a log or Markdown."""

import re


def printable(text: str) -> str:
    """Control characters, direction overrides and undecodable bytes become their Python escapes."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else " " if char == "\t" else char.encode("unicode_escape").decode()
        for char in text
    )


def fenced(text: str) -> str:
    """A Markdown code block that no run of backticks in the text can end."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}text\n{text}\n{fence}"
