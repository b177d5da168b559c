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

    def token(self, token: str) -> int:
        """Moves past the next `token` that is not in a comment."""
        text, start = self.text, self.position
        while (found := text.find(token, start)) >= 0:
            if "#" not in text[start:found]:
                self.position = found + len(token)
                self.offsets.append(found)
                return found
            start = text.find("\n", text.find("#", start)) + 1 or len(text)
        return self.position

    def word(self, word: str) -> int:
        """Moves past the next `word` that is not part of a keyword, as `i` is of `if`."""
        text, start = self.text, self.position
        while True:
            before = self.position
            found = self.token(word)
            end = self.position
            if end == before or not (
                text[end : end + 1].isalpha() or (found > start and text[found - 1].isalpha())
            ):
                return found
            self.offsets.pop()

    def string(self, token: str) -> int:
        start = self.token(token)
        self.strings.append((start, self.position))
        return start
