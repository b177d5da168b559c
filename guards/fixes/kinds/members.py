"""The kinds of an attribute of one of the project's classes."""

import ast
from collections.abc import Callable, Iterator

from guards.fixes.kinds import model as k
from guards.fixes.kinds.variables import Mention, Variables, is_stored
from guards.fixes.trees import Function, Tree, Trees, Variable
from guards.ir.trees import last_name

PROPERTIES = ("builtins.property", "functools.cached_property")
_BARE_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol")


class Members:
    def __init__(
        self,
        trees: Trees,
        evaluate: Callable[[Tree, ast.expr], k.Kinds],
        result: Callable[[Tree, ast.FunctionDef], k.Kinds],
        variables: Variables,
    ) -> None:
        self._trees = trees
        self._evaluate = evaluate
        self._variables = variables
        self._result = result
        self._assigned: dict[str, k.Kinds] = {}

    def of(self, instance: k.Instance, name: str) -> k.Kinds:
        for owner in self.lineage(instance, set()):
            if owner is None:
                return k.UNKNOWN
            if declared := self._declared(owner.tree, owner.node, name):
                return declared
        if any(map(_stores_by_computed_name, filter(None, self.lineage(instance, set())))):
            return k.UNKNOWN
        if name not in self._assigned:
            self._assigned[name] = k.UNKNOWN
            self._assigned[name] = self._undeclared(name)
        return self._assigned[name]

    def lineage(self, instance: k.Instance, seen: set[k.Instance]) -> Iterator[k.Instance | None]:
        """None stands for a base that is not understood."""
        seen.add(instance)
        yield instance
        for base in instance.node.bases:
            written = base.value if isinstance(base, ast.Subscript) else base
            match tuple(self._evaluate(instance.tree, written)):
                case (k.Defined(tree, ast.ClassDef() as node),):
                    if k.Instance(tree, node) not in seen:
                        yield from self.lineage(k.Instance(tree, node), seen)
                case (k.Outside(name),) if name in _BARE_BASES:
                    pass
                case _:
                    yield None

    def _declared(self, tree: Tree, owner: ast.ClassDef, name: str) -> k.Kinds:
        """By an annotation in the class or on `self`, or as a method. Nothing, if it is not."""
        own = tree.bindings.get(Variable(owner, name), [])
        if isinstance(first := next(iter(own), None), Function):
            decorators = (k.outside_name(self._evaluate(tree, each)) for each in first.decorator_list)
            if any(each in PROPERTIES for each in decorators):
                return self._result(tree, first) if isinstance(first, ast.FunctionDef) else k.UNKNOWN
            return k.only(k.Defined(tree, first)) if len(own) == 1 else k.UNKNOWN
        on_instances = (
            each
            for each in filter(is_stored, tree.spelling(name))
            if isinstance(each, ast.Attribute)
            and self._evaluate(tree, each.value) == {k.Instance(tree, owner)}
        )
        stores = [(tree, each) for each in (*own, *on_instances) if is_stored(each)]
        annotated = [(tree, each) for _, each in stores if isinstance(tree.parents[each], ast.AnnAssign)]
        if not annotated:
            return k.NOTHING
        return k.shared(k.corrected(self._variables.bound(annotated), self._variables.bound(stores)))

    def _undeclared(self, name: str) -> k.Kinds:
        """All that any code assigns to an attribute of this name, whatever its object is."""
        mentions = self._variables.mentions(name)
        if mentions is None:
            return k.UNKNOWN
        stores: list[Mention] = [each for each in mentions if is_stored(each[1])]
        reads: list[Mention] = [each for each in mentions if not is_stored(each[1])]
        for tree in filter(None, self._trees.naming(name)):
            for variable, bindings in tree.bindings.items():
                if variable.name == name and isinstance(variable.scope, ast.ClassDef):
                    stores += ((tree, each) for each in bindings)
                    reads += ((tree, each) for each in tree.reads(variable))
        return self._variables.filled(self._variables.bound(stores), reads)


def _stores_by_computed_name(made: k.Instance) -> bool:
    words = (last_name(each) for each in ast.walk(made.node) if isinstance(each, ast.Name | ast.Attribute))
    return not {"setattr", "vars", "__dict__", "__setattr__"}.isdisjoint(words)
