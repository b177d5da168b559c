"""The kinds of an expression."""

import ast
from collections.abc import Callable, Iterator

from guards.fixes.kinds import library
from guards.fixes.kinds import model as k
from guards.fixes.kinds.annotations import Annotations
from guards.fixes.kinds.members import Members
from guards.fixes.kinds.variables import Variables
from guards.fixes.trees import Tree, Trees

_CONSTANTS = {
    str: k.Atom.TEXT,
    bytes: k.Atom.BYTES,
    int: k.Atom.INTEGER,
    float: k.Atom.FLOAT,
    type(None): k.Atom.NONE,
}
TRANSPARENT = frozenset(
    """abc.abstractmethod builtins.classmethod builtins.property builtins.staticmethod functools.cache
    functools.cached_property functools.lru_cache typing.final typing.override""".split()  # noqa: SIM905
)
_MOST_NESTED = 60


class Expressions:
    def __init__(
        self, trees: Trees, correct: Callable[[Tree, ast.expr, k.Kinds], k.Kinds] | None = None
    ) -> None:
        """`correct` adds what other code is seen to give an expression, against an annotation."""
        self._correct = correct
        self._annotations = Annotations(self.of)
        self._variables = Variables(trees, self.of, self._annotations)
        self._members = Members(trees, self.of, self._result, self._variables)
        self._known: dict[ast.expr, k.Kinds] = {}
        self._depth = 0

    def of(self, tree: Tree, node: ast.expr) -> k.Kinds:
        """What depends on itself, or on too long a chain of others, is UNKNOWN."""
        if node not in self._known:
            if self._depth > _MOST_NESTED:
                return k.UNKNOWN
            self._known[node] = k.UNKNOWN
            self._depth += 1
            found = self._known[node] = self._find(tree, node)
            if self._correct:
                self._known[node] = self._correct(tree, node, found)
            self._depth -= 1
        return self._known[node]

    def name_of(self, tree: Tree, node: ast.expr) -> str | None:
        """The outside name that the expression is sure to be."""
        return k.outside_name(self.of(tree, node))

    def meaning(self, tree: Tree, name: str, place: ast.AST) -> k.Kinds:
        """What the name would be if it were written at the place."""
        return self._variables.of(tree, tree.variable(name, tree.scopes[place]))

    def lineage(self, instance: k.Instance) -> Iterator[k.Instance | None]:
        """Its class, and then the bases. None stands for one that is not understood."""
        return self._members.lineage(instance, set())

    def _find(self, tree: Tree, node: ast.expr) -> k.Kinds:
        match node:
            case ast.Constant(value):
                return k.only(_CONSTANTS.get(type(value), k.Atom.UNKNOWN))
            case ast.JoinedStr():
                return k.TEXT
            case ast.Name(name):
                return self.meaning(tree, name, node)
            case ast.Attribute(base, name):
                return k.joined(self._attribute(each, name) for each in self._present(tree, base))
            case ast.Call():
                return self._call(tree, node)
            case ast.Tuple(items) if not any(isinstance(each, ast.Starred) for each in items):
                return k.only(k.Row(tuple(k.shared(self.of(tree, each)) for each in items)))
            case ast.Set(items) | ast.List(items) | ast.Tuple(items):
                return k.holding(_form(node), k.joined(self._spread(tree, each) for each in items))
            case ast.SetComp(element) | ast.ListComp(element) | ast.GeneratorExp(element):
                return k.holding(_form(node), self.of(tree, element))
            case ast.IfExp(_, one, other):
                return self.of(tree, one) | self.of(tree, other)
            case ast.BoolOp(ast.Or(), [*first, last]):
                return (k.joined(self.of(tree, each) for each in first) - k.NONE) | self.of(tree, last)
            case ast.BoolOp(_, options):
                return k.joined(self.of(tree, each) for each in options)
            case ast.BinOp(left, operator, right):
                if isinstance(operator, ast.BitOr) and _is_type(self.of(tree, left)):
                    return k.only(k.Alias(tree, node))
                given = self.of(tree, right)
                return k.joined(library.operated(each, operator, given) for each in self._present(tree, left))
            case ast.Subscript(base, index):
                if _is_type(self.of(tree, base)):
                    return k.only(k.Alias(tree, node))
                return k.joined(library.subscript(each, index) for each in self._present(tree, base))
        return k.UNKNOWN

    def _present(self, tree: Tree, node: ast.expr) -> k.Kinds:
        """For a use that would fail on None."""
        return self.of(tree, node) - k.NONE or k.UNKNOWN

    def _spread(self, tree: Tree, node: ast.expr) -> k.Kinds:
        return k.elements(self.of(tree, node.value)) if isinstance(node, ast.Starred) else self.of(tree, node)

    def _attribute(self, base: k.Kind, name: str) -> k.Kinds:
        match base:
            case k.Outside(dotted):
                return k.only(k.Outside(f"{dotted}.{name}"))
            case k.Module(module):
                return self._variables.exported(module, name)
            case k.Instance() if name == "__class__":
                return _class_of(base)
            case k.Instance(tree, node) | k.Defined(tree, ast.ClassDef() as node):
                return self._members.of(k.Instance(tree, node), name)
        return library.attribute(base, name)

    def _call(self, tree: Tree, call: ast.Call) -> k.Kinds:
        def arguments() -> list[k.Kinds]:
            return [self._spread(tree, each) for each in call.args]

        if isinstance(call.func, ast.Attribute):
            receivers, name = self._present(tree, call.func.value), call.func.attr
            if not any(isinstance(each, k.Outside | k.Module | k.Instance | k.Defined) for each in receivers):
                return k.joined(library.method(each, name, call, arguments()) for each in receivers)
        found = k.NOTHING
        for callee in self._present(tree, call.func):
            match callee:
                case k.Outside("typing.NewType") if len(call.args) == 2:
                    found |= {k.Alias(tree, call.args[1])}
                case k.Outside("builtins.type") if len(call.args) == 1:
                    found |= k.joined(map(_class_of, arguments()[0]))
                case k.Outside(dotted):
                    found |= library.called(dotted, call, arguments())
                case k.Defined(home, ast.ClassDef() as made):
                    found |= {k.Instance(home, made)}
                case k.Defined(home, ast.FunctionDef() as function):
                    found |= self._result(home, function)
                case _:
                    found |= k.UNKNOWN
        return found

    def _result(self, tree: Tree, function: ast.FunctionDef) -> k.Kinds:
        """With no annotation, only a plain function is read: a subclass may replace a method."""
        decorators = (each.func if isinstance(each, ast.Call) else each for each in function.decorator_list)
        own = [each for each in ast.walk(function) if tree.scopes[each] is function]
        results = [each.value for each in own if isinstance(each, ast.Return)]
        if function.returns and all(self.name_of(tree, each) in TRANSPARENT for each in decorators):
            yielded = [each.value for each in own if isinstance(each, ast.Yield)]
            written = k.joined(self.of(tree, each) if each else k.NONE for each in yielded or results)
            written |= k.NONE if results and not yielded and _falls_off(function.body) else k.NOTHING
            given = k.holding(k.Form.OTHER, written) if yielded else written
            return k.corrected(self._annotations.of(tree, function.returns), given)
        if (
            function.decorator_list
            or isinstance(tree.scopes[function], ast.ClassDef)
            or any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own)
        ):
            return k.UNKNOWN
        found = k.joined(self.of(tree, each) if each else k.NONE for each in results)
        return found if isinstance(function.body[-1], ast.Return) else found | k.NONE


def _falls_off(body: list[ast.stmt]) -> bool:
    """Whether the end of the block may be reached."""
    match body[-1:]:
        case [ast.Return() | ast.Raise() | ast.While(ast.Constant(True))]:
            return False
        case [ast.If(_, one, other)]:
            return _falls_off(one) or _falls_off(other)
        case [ast.With(body=inner) | ast.For(orelse=inner)]:
            return _falls_off(inner)
        case [ast.Try(inner, handlers, orelse)]:
            return _falls_off(orelse or inner) or any(_falls_off(each.body) for each in handlers)
        case [ast.Match(_, [*_, ast.match_case(ast.MatchAs(None), None)] as cases)]:
            return any(_falls_off(each.body) for each in cases)
    return True


def _class_of(kind: k.Kind) -> k.Kinds:
    return k.only(k.Defined(kind.tree, kind.node)) if isinstance(kind, k.Instance) else k.UNKNOWN


def _form(node: ast.expr) -> k.Form:
    if isinstance(node, ast.Set | ast.SetComp):
        return k.Form.SET
    return k.Form.LIST if isinstance(node, ast.List | ast.ListComp) else k.Form.OTHER


def _is_type(kinds: k.Kinds) -> bool:
    return all(isinstance(each, k.Outside | k.Defined | k.Alias) for each in kinds)
