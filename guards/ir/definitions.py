"""Reads functions."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeGuard

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.conditions import written_as
from guards.ir.destinations import RETURNED, STAYS
from guards.ir.facts import Function, Input, Passing, Receiver, SymbolKind
from guards.ir.generics import Generics
from guards.ir.nodes import NO_NODE, Argument, NodeId, Role, Scalar
from guards.ir.passes.functions import Calls
from guards.ir.ranks import MERGING, labels_read
from guards.ir.scopes import Local, Scope, ScopeKind
from guards.ir.trees import dotted, functions_in, is_empty, is_flat, last_name
from guards.ir.uses import Use

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_BY_NAME = ("__getattr__", "__setattr__")
"""Methods whose behaviour depends on the attribute name that they are called with."""
_ROLES = {
    **dict.fromkeys(("property", "abc.abstractproperty"), Role.GETTER),
    "functools.cached_property": Role.CACHED,
    "staticmethod": Role.STATIC,
    "classmethod": Role.CLASS,
}
_ACCESSORS = {"getter": Role.GETTER, "setter": Role.SETTER, "deleter": Role.DELETER}
_IMPLICIT_ROLES = {"__new__": Role.STATIC, "__init_subclass__": Role.CLASS, "__class_getitem__": Role.CLASS}
_MARKING = frozenset({"abc.abstractmethod", "typing.final", "typing.overload", "typing.override"})
"""Decorators that hand back the function as it is."""
_CONTAINERS = {Passing.EXTRA_POSITIONS: "builtins.tuple", Passing.EXTRA_KEYWORDS: "builtins.dict"}
_CACHES = frozenset({"functools.cache", "functools.lru_cache"})


@dataclass(frozen=True, slots=True)
class _Parameter:
    tree: ast.arg
    passing: Passing
    default: ast.expr | None = None


class Definitions:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._generics = Generics(lowering)

    def function(self, tree: ast.FunctionDef) -> None:
        """Reads a `def` with its decorators, and binds its name."""
        code = self._code
        code.start(tree, tree.name, SymbolKind.FUNCTION)
        in_class = code.scope.kind is ScopeKind.CLASS
        role, written = _IMPLICIT_ROLES.get(tree.name) if in_class else None, []
        for decorator in tree.decorator_list:
            if known := self._role(decorator):
                role = known
            elif code.classes.takes_default(decorator, tree.name):
                continue
            elif code.names.origin(decorator).replace("typing_extensions", "typing") not in _MARKING:
                written.append(decorator)
        decorators = [code.expressions.read(each, STAYS) for each in written]
        receives = in_class and (role is not Role.STATIC or tree.name == "__new__")
        caches = any(code.names.origin(getattr(each, "func", each)) in _CACHES for each in written)
        is_shared = code.scope is code.module or (
            role in (Role.STATIC, Role.CLASS) and not code.scope.function()
        )
        plain = self._function(tree, tree.name, receives=receives, caches=caches and is_shared)
        stages = self.decorated(plain, written, decorators)
        if stages:
            made = code.table.nodes[plain]
            assert isinstance(made, n.Lambda)
            functions = code.symbol.functions
            functions[made.function] = replace(functions[made.function], decorations=stages, is_cached=caches)
        value = code.table.union(plain, *stages[-1:])
        if written and code.scope.function():
            code.use(u.Passes(code.at(tree.col_offset), code.guards, plain))
        elif written:
            code.use(u.Keeps(code.at(tree.col_offset), (), value))
            value = code.table.add(n.Lasting(value, code.scope.qualified(tree.name), only_containers=True))
        if in_class and code.scope.owner:
            if any(code.names.origin(each).startswith("abc.abstract") for each in tree.decorator_list):
                code.scope.owner.abstract.append(tree.name)
            code.scope.owner.decorated.update([tree.name] if written else [])
            code.scope.owner.undecorated.update([] if tree.decorator_list else [tree.name])
            first = next(iter(code.symbol.functions[0].inputs), None) if not code.scope.function() else None
            if receives and first and first.passing in (Passing.POSITION, Passing.EITHER):
                is_class = role is Role.CLASS or tree.name == "__new__"
                code.symbol.receiver = Receiver(code.scope.owner.symbol.key, first.node, is_class)
            code.records.method(tree, is_property=role in n.GETTERS)
        inherited = (code.names.peek(each.value) for each in tree.decorator_list if self._extends(each))
        local = Local(
            code.table.union(code.table.add(n.Described(value, role)) if role else value, *inherited),
            named=True,
        )
        code.names.bind(tree.name, local, tree.col_offset)
        for decorator in written:
            self._generics.note(tree.name, decorator, plain, role)

    def _role(self, decorator: ast.expr) -> Role | None:
        code = self._code
        match decorator:
            case ast.Attribute(ast.Name(name), accessor) if code.scope.kind is ScopeKind.CLASS:
                if name in code.scope.flow.locals and accessor in _ACCESSORS:
                    return _ACCESSORS[accessor]
        if self._extends(decorator):
            return _ACCESSORS[decorator.attr]
        return _ROLES.get(code.names.origin(decorator))

    def _extends(self, decorator: ast.expr) -> TypeGuard[ast.Attribute]:
        """Whether it is such as `@Base.size.setter`, which keeps the rest of that property."""
        parts = dotted(decorator)
        return self._code.scope.kind is ScopeKind.CLASS and len(parts) > 2 and parts[-1] in _ACCESSORS

    def decorated(
        self, plain: NodeId, written: list[ast.expr], decorators: list[NodeId]
    ) -> tuple[NodeId, ...]:
        """Applies the decorators from the inside out, and returns the node that each gives.

        Outside functions, one such as `@table.add` also makes this statement a definition of `table`.
        """
        code, stages = self._code, [plain]
        for tree, decorator in reversed(list(zip(written, decorators, strict=True))):
            at = code.at(tree.col_offset)
            applied = code.table.fresh(n.Call(decorator, (Argument(stages[-1]),), at))
            code.use(u.Calls(at, code.guards, applied))
            stages.append(applied)
            match tree.func if isinstance(tree, ast.Call) else tree:
                case ast.Attribute(ast.Name(holder)) if not code.scope.function():
                    code.names.add_to(holder, NO_NODE)
        return tuple(stages[1:])

    def lambda_(self, tree: ast.Lambda) -> NodeId:
        return self._function(tree, "<lambda>", receives=False, caches=False)

    def _function(
        self, tree: ast.FunctionDef | ast.Lambda, name: str, *, receives: bool, caches: bool
    ) -> NodeId:
        """Reads the parameters and body into a `Function` of the symbol, and returns its `Lambda` node."""
        code = self._code
        symbol, table, enclosing = code.symbol, code.table, code.scope.function()
        index, symbol.functions_begun = symbol.functions_begun, symbol.functions_begun + 1
        names = set(code.syntax.bound[tree])
        scope = Scope(
            ScopeKind.FUNCTION, code.scope, names, code.scope.qualified(name), code.scope.owner, index
        )
        inputs = [self._input(each, index, scope) for each in _parameters(tree.args)]
        if receives and inputs and inputs[0].passing in (Passing.POSITION, Passing.EITHER):
            scope.receiver = inputs[0].name
        declared = code.annotations.read(tree.returns) if isinstance(tree, ast.FunctionDef) else NO_NODE
        uses: list[Use] = []
        served = self._generics.served(tree, int(receives)) if isinstance(tree, ast.FunctionDef) else None
        with code.inside(scope, uses):
            if served:
                code.comparisons.has_type(*served, True, scope.flow)
            scope.functions = functions_in(tree.body) if isinstance(tree, ast.FunctionDef) else {}
            result, parameters = self._body(tree, declared), scope.parameters.keys() - {scope.receiver}
            rank = code.ranks.of_results(scope.returned, parameters - self._converted(scope))
            if caches and tree in code.syntax.coroutines:  # the first caller uses up the one that all get
                coroutine = table.add(n.Lasting(table.add(n.Builtin("collections.abc.Iterator")), scope.name))
                uses.append(u.Iterates(code.at(tree.col_offset), (), coroutine))
        if caches:
            result = table.add(n.Lasting(result, scope.name))  # every caller gets the one object
        if enclosing:
            enclosing.shares_inputs = True
        symbol.functions[index] = Function(
            name=scope.name,
            inputs=tuple(
                replace(
                    each,
                    added=table.union(*scope.added.get(each.name, ())),
                    tested=each.node in scope.tested,
                    compared=each.node in scope.compared or scope.name.endswith(_BY_NAME),
                )
                for each in inputs
            ),
            uses=tuple(uses),
            result=result,
            nested=enclosing is not None,
            shares_inputs=scope.shares_inputs,
            stateful=scope.stateful,
            declared=declared,
            conflicting=_conflicting(tree, scope) if isinstance(tree, ast.FunctionDef) else (),
            rank=rank,
            ranks_by=labels_read(scope.returned[0], parameters) if len(scope.returned) == 1 else (),
        )
        return table.fresh(n.Lambda(index))

    def _converted(self, scope: Scope) -> set[str]:
        """The parameters that hold a figure, as after `name = name.lower()`. (`ranks`)"""
        nodes = self._code.table.nodes
        made = ((name, nodes[scope.get(name).node]) for name in scope.parameters)
        return {
            name for name, each in made if type(each) is n.Call and n.last_name(nodes[each.callee]) in MERGING
        }

    def _body(self, tree: ast.FunctionDef | ast.Lambda, declared: NodeId) -> NodeId:
        """Reads the body, and returns the node of the function's result."""
        code = self._code
        scope, table = code.scope, code.table
        if isinstance(tree, ast.Lambda):
            to = replace(RETURNED, as_data=tree.col_offset in code.calls.sort_keys)
            code.statements.returns(code.expressions.read(tree.body, to), tree.body)
            return table.union(*scope.results, *scope.yielded)
        code.laziness.enter(tree)
        end = code.statements.block(tree.body)
        if scope.receiver and scope.owner:
            scope.owner.done[tree.name] = (end or scope.flow).done.intersection(*scope.done_at_returns)
        if declared and not (scope.results or scope.yielded):  # it only says what its overrides return
            return declared
        if end is not None and not scope.yielded:
            scope.flow = end
            code.statements.returns(table.scalar(Scalar.NONE), tree)
        result = table.union(*scope.results)
        if scope.yielded:
            result = table.union(*scope.yielded, table.holding(n.RETURNED, result))
        return table.add(n.Declared(result, declared)) if declared else result

    def _input(self, parameter: _Parameter, function: int, scope: Scope) -> Input:
        code, table, name = self._code, self._code.table, parameter.tree.arg
        declared = code.annotations.read(parameter.tree.annotation)
        if last_name(getattr(parameter.tree.annotation, "value", None)) != "Unpack":
            if parameter.passing is Passing.EXTRA_POSITIONS:
                declared = table.holding(n.ELEMENT, declared)
            elif parameter.passing is Passing.EXTRA_KEYWORDS:
                declared = table.holding(n.VALUE, declared)
        default, default_uses = NO_NODE, list[Use]()
        if parameter.default:
            # Inside a function, the default is computed with the code around it.
            with code.inside(code.scope, None if code.scope.function() else default_uses):
                default = code.expressions.read(parameter.default, STAYS)
            if isinstance(parameter.default, ast.Constant):
                pass
            elif code.scope.function():
                default = table.union(default, table.add(n.Captured(default, function)))
            elif not dotted(parameter.default):  # what has a name already goes by that
                has_no_parts = is_flat(parameter.default) or is_empty(parameter.default)
                default = table.add(n.Lasting(default, f"{scope.name}.{name}", True, has_no_parts))
        node = scope.parameters[name] = table.fresh(
            n.Parameter(
                function,
                name,
                declared,
                default,
                written_as(parameter.default),
                _CONTAINERS.get(parameter.passing, ""),
            )
        )
        scope.defaults[name] = dotted(parameter.default) if parameter.default else ()
        scope.names.add(name)
        named = isinstance(parameter.default, ast.Name | ast.Attribute)
        scope.flow.locals[name] = Local(node, parameter=True, named=named)
        return Input(name, parameter.passing, node, default, tuple(default_uses))


def _conflicting(tree: ast.FunctionDef, scope: Scope) -> tuple[NodeId, ...]:
    """Works out `Function.conflicting`."""
    around = scope.parent and scope.parent.function()
    given = {*scope.parameters, *scope.named_in_passing, *(around.names - scope.names if around else ())}
    calls = Calls(tree, made=scope.receiver if tree.name == "__init__" else "")
    names = calls.conflicting([*scope.parameters], given - {scope.receiver})
    return tuple(scope.parameters.get(each, NO_NODE) for each in names)


def _parameters(tree: ast.arguments) -> Iterator[_Parameter]:
    plain = tree.posonlyargs + tree.args
    defaults = [*[None] * (len(plain) - len(tree.defaults)), *tree.defaults]
    for index, (each, default) in enumerate(zip(plain, defaults, strict=True)):
        yield _Parameter(each, Passing.POSITION if index < len(tree.posonlyargs) else Passing.EITHER, default)
    if tree.vararg:
        yield _Parameter(tree.vararg, Passing.EXTRA_POSITIONS)
    for each, default in zip(tree.kwonlyargs, tree.kw_defaults, strict=True):
        yield _Parameter(each, Passing.KEYWORD, default)
    if tree.kwarg:
        yield _Parameter(tree.kwarg, Passing.EXTRA_KEYWORDS)
