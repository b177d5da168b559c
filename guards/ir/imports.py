"""Reads import statements, and what a module says that it exports."""

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import ImportContext, ImportStatement
from guards.ir.scopes import Local
from guards.ir.trees import text_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_COMPUTED = ("*",)


class Imports:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self.statements: list[ImportStatement] = []
        self.stars: list[str] = []
        self.exports: tuple[str, ...] | None = None
        self.for_types = False
        self.loaded: set[str] = set()
        """The last words of the modules that the top level has so far imported from."""

    def plain(self, tree: ast.Import) -> None:
        self._code.start(tree)
        for alias in tree.names:
            self._imports(alias.name, (), tree)
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            self._code.names.bind_import(alias.asname or module, n.Import(module), module, tree.col_offset)

    def from_(self, tree: ast.ImportFrom) -> None:
        code = self._code
        code.start(tree)
        module = _module_of(tree)
        self._imports(module, tuple(alias.name for alias in tree.names), tree)
        for alias in tree.names:
            if alias.name != "*":
                imported, origin = n.Import(module, alias.name), f"{module}.{alias.name}"
                code.names.bind_import(alias.asname or alias.name, imported, origin, tree.col_offset)
            elif not code.in_main_block:
                self.stars.append(module)
                code.module.flow.locals = dict.fromkeys(code.module.flow.locals, Local(certain=False))

    def never_run(self, body: Sequence[ast.stmt]) -> None:
        """Lists the imports of a branch that is never taken, since import contracts still count them."""
        for tree in (each for statement in body for each in ast.walk(statement)):
            if isinstance(tree, ast.ImportFrom):
                self._list(_module_of(tree), tuple(alias.name for alias in tree.names), tree)
            elif isinstance(tree, ast.Import):
                for alias in tree.names:
                    self._list(alias.name, (), tree)

    def _imports(self, module: str, names: tuple[str, ...], tree: ast.stmt) -> None:
        code = self._code
        self._list(module, names, tree)
        if code.scope is code.module and names and not code.dormant:
            self.loaded.add(module.rpartition(".")[2])
        code.use(u.Imports(code.at(tree.col_offset), code.guards, module, names))

    def _list(self, module: str, names: tuple[str, ...], tree: ast.stmt) -> None:
        code = self._code
        context = code.dormant or (ImportContext.FUNCTION if code.scope.function() else ImportContext.TOP)
        self.statements.append(ImportStatement(module, names, tree.col_offset, context, self.for_types))

    def export(self, names: ast.expr | None) -> None:
        """Adds to `__all__`. Once that has been computed, any name may be in it."""
        if self._code.dormant:
            return
        elements = names.elts if isinstance(names, ast.List | ast.Tuple) else [names]
        texts = tuple(filter(None, map(text_of, elements)))
        is_literal = isinstance(names, ast.List | ast.Tuple) and len(texts) == len(elements)
        self.exports = (
            (*(self.exports or ()), *texts) if is_literal and self.exports != _COMPUTED else _COMPUTED
        )


def _module_of(tree: ast.ImportFrom) -> str:
    return "." * tree.level + (tree.module or "")
