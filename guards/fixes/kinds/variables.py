"""The kinds of a variable: all that is ever bound to it, with all that is ever put into that."""

import ast
import builtins
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from guards.fixes.kinds import library
from guards.fixes.kinds import model as k
from guards.fixes.kinds.annotations import SILENT, Annotations
from guards.fixes.kinds.growth import Growth
from guards.fixes.trees import Function, Tree, Trees, Variable

Mention = tuple[Tree, ast.AST]


class Variables:
    def __init__(
        self, trees: Trees, evaluate: Callable[[Tree, ast.expr], k.Kinds], annotations: Annotations
    ) -> None:
        self._trees = trees
        self._evaluate = evaluate
        self._annotations = annotations
        self._growth = Growth(evaluate)
        self._known: dict[Variable, k.Kinds] = {}

    def of(self, tree: Tree, variable: Variable) -> k.Kinds:
        if variable not in self._known:
            self._known[variable] = k.UNKNOWN
            self._known[variable] = self._find(tree, variable)
        return self._known[variable]

    def _find(self, tree: Tree, variable: Variable) -> k.Kinds:
        if isinstance(variable.scope, ast.ClassDef):
            return k.UNKNOWN
        bindings = tree.bindings.get(variable, [])
        if variable.scope is tree.module and (starred := self._starred(tree, variable.name)):
            return starred | self.bound((tree, each) for each in bindings)
        if not bindings:
            is_builtin = hasattr(builtins, variable.name) and not variable.name.startswith("_")
            return k.only(k.Outside(f"builtins.{variable.name}")) if is_builtin else k.UNKNOWN
        is_own_global = variable.scope is tree.module and not all(
            isinstance(each, ast.alias) for each in bindings
        )
        found = self.bound((tree, each) for each in bindings)
        if not any(isinstance(each, k.Group) for each in found):
            return found
        self._known[variable] = k.shared(found)  # what `seen.add(x)` is, does not depend on what it adds
        reads: list[Mention] = [(tree, each) for each in tree.reads(variable)]
        if is_own_global:
            elsewhere = self.mentions(variable.name, but_names_in=tree)
            if elsewhere is None:
                return k.UNKNOWN
            if rebound := [each for each in elsewhere if is_stored(each[1])]:
                found |= self.bound(rebound)
            reads += (each for each in elsewhere if not is_stored(each[1]))
        is_function = variable.scope is not tree.module
        return self.filled(found, reads, variable.scope if is_function else None)

    def bound(self, bindings: Iterable[Mention]) -> k.Kinds:
        """`a |= b` and `a += b` come last, since they start from what the others bind."""
        found, grows = k.NOTHING, []
        for tree, node in bindings:
            parent = tree.parents[node]
            if isinstance(parent, ast.AugAssign):
                grows.append((parent.op, self._evaluate(tree, parent.value)))
            else:
                found |= self._given(tree, node)
        for operator, value in grows:
            results = k.joined(library.operated(each, operator, value) for each in found - k.NONE)
            if all(isinstance(each, k.Group) for each in results):
                found = k.grown(found, k.elements(results)) | {
                    each for each in results if isinstance(each, k.Group) and each.form is k.Form.FROZEN_SET
                }
            else:
                found |= results
        return found or k.UNKNOWN

    def filled(self, kinds: k.Kinds, reads: Iterable[Mention], function: ast.AST | None = None) -> k.Kinds:
        """`function` is the one that has the variable as a local."""
        added = (self._growth.at(tree, each, is_local=tree.scopes[each] is function) for tree, each in reads)
        return k.grown(kinds, k.joined(added))

    def mentions(self, name: str, *, but_names_in: Tree | None = None) -> list[Mention] | None:
        """Each attribute in the project that is spelt so, whatever it is an attribute of.

        For a global, also each such name in the files but its own. None if it may go by another name too.
        """
        found: list[Mention] = []
        for tree in self._trees.naming(name):
            if tree is None:
                return None
            for node in tree.spelling(name):
                parent = tree.parents[node]
                is_reflected = isinstance(node, ast.Constant) and (
                    isinstance(parent, ast.Call)
                    and k.outside_name(self._evaluate(tree, parent.func))
                    in ("builtins.getattr", "builtins.setattr")
                )
                if is_reflected or (but_names_in and isinstance(node, ast.alias) and node.asname):
                    return None
                is_global = isinstance(node, ast.Name) and but_names_in not in (None, tree)
                if isinstance(node, ast.Attribute) or (is_global and self._is_import(tree, node, name)):
                    found.append((tree, node))
        return found

    def _is_import(self, tree: Tree, node: ast.AST, name: str) -> bool:
        bindings = tree.bindings.get(tree.variable(name, tree.scopes[node]))
        return not bindings or any(isinstance(each, ast.alias) for each in bindings)

    def _given(self, tree: Tree, node: ast.AST) -> k.Kinds:
        """What one binding, or one part of a target, receives."""
        parent = tree.parents[node]
        match node, parent:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() as defined, _:
                return k.only(k.Defined(tree, defined))
            case ast.alias(name, other), ast.Import():
                return self._imported(tree, name if other else name.partition(".")[0])
            case ast.alias(name), ast.ImportFrom() as statement:
                return self._taken(self._imported(tree, _module_of(statement)), name)
            case ast.arg() as parameter, ast.arguments() as parameters:
                return self._parameter(tree, parameter, parameters)
            case _, ast.AnnAssign(_, annotation, value):
                return self._declared(tree, annotation, value)
            case _, ast.Assign([_], value):
                return self._evaluate(tree, value)
            case _, ast.Assign(value=value) | ast.NamedExpr(value=value):
                return k.shared(self._evaluate(tree, value))
            case _, ast.For(iter=source) | ast.comprehension(iter=source, is_async=0):
                return k.elements(self._evaluate(tree, source))
            case _, ast.withitem(manager):
                entered = self._evaluate(tree, manager)
                return entered if all(isinstance(each, k.Listing) for each in entered) else k.UNKNOWN
            case ast.expr() as target, ast.Tuple(targets) | ast.List(targets):
                if not any(isinstance(each, ast.Starred) for each in targets):
                    return k.item(self._given(tree, parent), targets.index(target), len(targets))
        return k.UNKNOWN

    def _declared(self, tree: Tree, annotation: ast.expr, value: ast.expr | None) -> k.Kinds:
        """Old code writes `name: str = None`. A value is what it is, whatever the annotation says."""
        if k.outside_name(self._evaluate(tree, annotation)) in SILENT:
            return self._evaluate(tree, value) if value else k.UNKNOWN
        return k.corrected(self._annotations.of(tree, annotation), self._written(tree, value))

    def _written(self, tree: Tree, value: ast.expr | None) -> k.Kinds:
        """A field's options stand for its default."""
        evaluate = partial(self._evaluate, tree)
        if isinstance(value, ast.Dict):
            keys, values = filter(None, value.keys), value.values
            return k.only(k.Table(k.joined(map(evaluate, keys)), k.joined(map(evaluate, values))))
        options = value.keywords if isinstance(value, ast.Call) else ()
        value = next((each.value for each in options if each.arg == "default"), value)
        return evaluate(value) if value else k.NOTHING

    def _parameter(self, tree: Tree, node: ast.arg, parameters: ast.arguments) -> k.Kinds:
        function, positional = tree.parents[parameters], [*parameters.posonlyargs, *parameters.args]
        if node.annotation and node is parameters.vararg:
            return k.holding(k.Form.OTHER, self._annotations.of(tree, node.annotation))
        if node.annotation and node is not parameters.kwarg:
            return self._declared(tree, node.annotation, tree.defaults(parameters).get(node))
        owner = tree.scopes[function]
        if positional[:1] == [node] and isinstance(function, Function) and isinstance(owner, ast.ClassDef):
            decorators = (k.outside_name(self._evaluate(tree, each)) for each in function.decorator_list)
            if "builtins.classmethod" in (names := set(decorators)):
                return k.only(k.Defined(tree, owner))
            if "builtins.staticmethod" not in names:
                return k.only(k.Instance(tree, owner))
        default = tree.defaults(parameters).get(node)
        return k.UNKNOWN | (self._evaluate(tree, default) if isinstance(default, ast.Constant) else k.NOTHING)

    def _imported(self, tree: Tree, written: str) -> k.Kinds:
        modules = self._trees.sources.modules
        return frozenset(
            k.Module(each) if each in modules else k.Outside(each)
            for each in self._trees.names.places(tree.source, written)
        )

    def _taken(self, modules: k.Kinds, name: str) -> k.Kinds:
        return k.joined(
            self.exported(each.name, name)
            if isinstance(each, k.Module)
            else k.only(k.Outside(f"{each.name}.{name}"))
            for each in modules
            if isinstance(each, k.Module | k.Outside)
        )

    def exported(self, module: str, name: str) -> k.Kinds:
        """An attribute of one of the project's modules."""
        tree, below = self._trees.of(module), self._trees.sources.canonical(f"{module}.{name}")
        variable = tree and Variable(tree.module, name)
        bindings = tree.bindings.get(variable, []) if tree and variable else []
        if below in self._trees.sources.modules:
            is_plain = tree and all(self._is_import_of(tree, each, module) for each in bindings)
            has_no_code = not self._trees.sources.modules[module].path
            if is_plain or has_no_code:
                return k.only(k.Module(below))
        if tree and variable and (bindings or self._starred(tree, name)):
            return self.of(tree, variable)
        return k.UNKNOWN

    def _is_import_of(self, tree: Tree, binding: ast.AST, package: str) -> bool:
        """As `from . import sub` is, in a package's own file."""
        statement = tree.parents[binding]
        return (
            isinstance(statement, ast.ImportFrom)
            and isinstance(binding, ast.alias)
            and binding.asname in (None, binding.name)
            and self._imported(tree, _module_of(statement)) == {k.Module(package)}
        )

    def _starred(self, tree: Tree, name: str, seen: frozenset[Tree] = frozenset()) -> k.Kinds:
        """What `from ... import *` may bind to the name. It is never sure to, because of `__all__`."""
        found = k.NOTHING
        for module in self._stars(tree):
            other = self._trees.of(module.name) if isinstance(module, k.Module) else None
            if other is None:
                found |= k.UNKNOWN
            elif (variable := Variable(other.module, name)) in other.bindings:
                found |= k.UNKNOWN | self.of(other, variable)
            elif other not in seen:
                found |= self._starred(other, name, seen | {tree, other})
        return found

    def _stars(self, tree: Tree) -> Iterator[k.Kind]:
        for each in tree.bindings.get(Variable(tree.module, "*"), ()):
            if isinstance(statement := tree.parents[each], ast.ImportFrom):
                yield from self._imported(tree, _module_of(statement))


def is_stored(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Store)


def _module_of(statement: ast.ImportFrom) -> str:
    return "." * statement.level + (statement.module or "")
