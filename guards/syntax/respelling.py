"""A second way in, for valid Python that libcst refuses, such as 3,000 adjacent strings or `(x): int = 1`.

The host's `ast` reads the file and writes it out again in the plainest spelling, which libcst does accept.
Each place in the new text is then traced back to the old.
"""

import ast
import io
import tokenize
from bisect import bisect_right
from collections.abc import Iterator

from guards.syntax.text import Lines


class Respelling:
    def __init__(self, original: str) -> None:
        """Raises `SyntaxError` if the host's Python refuses the text too."""
        self._original = original
        self._lines = Lines(original)
        tree = ast.parse(original)
        for node in ast.walk(tree):
            if isinstance(node, ast.AnnAssign):
                node.simple = 1  # no brackets around its target
        self.text = ast.unparse(tree)
        lines = Lines(self.text)
        self._origins = {0: 0} | {
            lines.offset_of(new): self._lines.offset_of(old)
            for old, new in _pairs(tree, ast.parse(self.text))
        }
        self._starts = sorted(self._origins)

    def trace_back(self, tree: ast.Module) -> None:
        """Changes each node's `col_offset` from an offset in the new text to one in the original."""
        for node in set(ast.walk(tree)):  # a type parameter's bound is in the tree once for each use
            if (offset := vars(node).get("col_offset")) is not None:
                vars(node)["col_offset"] = self._origins[self._starts[bisect_right(self._starts, offset) - 1]]

    def strings(self) -> Iterator[tuple[int, int]]:
        """Where each string starts and ends in the original."""
        opened: list[tuple[int, int]] = []
        for token in tokenize.generate_tokens(io.StringIO(self._original).readline):
            kind = tokenize.tok_name[token.type]
            if kind.endswith(("STRING", "STRING_START")):
                opened.append(token.start)
            if kind.endswith(("STRING", "STRING_END")):
                yield self._lines.offset(*opened.pop()), self._lines.offset(*token.end)


def _pairs(old: ast.AST, new: ast.AST) -> Iterator[tuple[ast.stmt | ast.expr, ast.stmt | ast.expr]]:
    """Outer nodes first. An f-string counts as one node: before Python 3.12, places inside are wrong."""
    pending = [(old, new)]
    for one, other in pending:
        if isinstance(one, ast.stmt | ast.expr) and isinstance(other, ast.stmt | ast.expr):
            yield one, other
        if not isinstance(one, ast.JoinedStr):
            pending += zip(ast.iter_child_nodes(one), ast.iter_child_nodes(other), strict=False)
