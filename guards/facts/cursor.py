"""Finds each token's offset while the tree is walked in source order.

libcst's nodes have no positions, and its provider costs three times the parse. But between two leaves of
the tree there are only keywords, punctuation, white space and comments, so a forward search is exact.
"""


class Cursor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.offsets: list[int] = []
        self.strings: list[tuple[int, int]] = []

    def token(self, token: str, *, word: bool = False) -> int:
        """Moves past the next `token` that is outside comments and, for a word, outside keywords."""
        text, start = self.text, self.position
        while (found := text.find(token, start)) >= 0:
            end = found + len(token)
            if found > start and (comment := text.find("#", start, found)) >= 0:
                start = text.find("\n", comment) + 1 or len(text)
            elif word and (
                text[end : end + 1].isalpha() or (found > self.position and text[found - 1].isalpha())
            ):
                start = end
            else:
                self.position = end
                self.offsets.append(found)
                return found
        return self.position

    def string(self, token: str) -> int:
        start = self.token(token)
        self.strings.append((start, self.position))
        return start
