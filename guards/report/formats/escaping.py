"""Keeps the user's file names and source lines from acting on a terminal or a log."""


def printable(text: str) -> str:
    """Control characters, direction overrides and undecodable bytes become their Python escapes."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else " " if char == "\t" else char.encode("unicode_escape").decode()
        for char in text
    )
