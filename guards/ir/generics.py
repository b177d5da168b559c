"""Ties the implementations of a `singledispatch` function to it, within one file."""

import ast
from typing import TYPE_CHECKING

from guards.ir import nodes as n
from guards.ir.nodes import NodeId, Role

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_DISPATCHERS = frozenset({"functools.singledispatch", "functools.singledispatchmethod"})


class Generics:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._names: set[str] = set()

    def note(self, name: str, decorator: ast.expr, plain: NodeId, role: Role | None) -> None:
        """Notes a `@singledispatch` or a `@show.register`. A call of `show` may run any implementation."""
        code = self._code
        if generic := self._generic_of(decorator):
            code.names.add_to(generic, code.table.add(n.Described(plain, role)) if role else plain)
        elif code.names.origin(decorator) in _DISPATCHERS:
            self._names.add(self._code.scope.qualified(name))

    def _generic_of(self, decorator: ast.expr) -> str:
        """`show`, for `@show.register` and `@show.register(int)`."""
        match getattr(decorator, "func", decorator):
            case ast.Attribute(ast.Name(generic), "register") if (
                self._code.scope.qualified(generic) in self._names
            ):
                return generic
        return ""

    def served(self, tree: ast.FunctionDef, place: int) -> tuple[ast.expr, ast.expr] | None:
        """For a registered implementation, the parameter that is dispatched on, and the types it serves."""
        registrations, parameters = [*filter(self._generic_of, tree.decorator_list)], tree.args.args[place:]
        if not (registrations and parameters):
            return None
        declared = parameters[0].annotation or ast.Constant(None)
        types = [one for each in registrations for one in getattr(each, "args", [declared])]
        return ast.Name(parameters[0].arg, ast.Load()), ast.Tuple(types, ast.Load())
