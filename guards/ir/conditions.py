"""What a test shows on each of its branches: that a value is not None, has one element, or has a type."""

import ast
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir.nodes import Guard, NodeId, Test
from guards.ir.scopes import Flow, Scope
from guards.ir.trees import dotted, is_none, root_name, text_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_COMPARISONS: dict[type[ast.cmpop], Callable[[int, int], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OPPOSITES = {Test.NOT_NONE: Test.NONE, Test.TRUE: Test.FALSE}
_MOST_OPERANDS = 24
_MOST_GUARDS = 8  # dropping a guard only makes more code count


class Conditions:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def assuming(self, test: ast.expr, outcome: bool, start: Flow) -> Flow:
        """The flow on the branch where the test had that outcome."""
        flow = start.copy()
        self._assume(test, outcome, flow)
        return flow

    def narrowed(self, tree: ast.expr, node: NodeId) -> NodeId:
        """The node of an attribute or a global, less what the branches around it have ruled out."""
        tested = self._code.scope.flow.tested
        test = tested.get(_path(tree)) if tested else None
        return self._code.table.add(n.Narrowed(node, test)) if test else node

    def forget(self, assigned: tuple[str, ...]) -> None:
        """An assignment ends what was known of the name, and of all that is reached through it."""
        flow = self._code.scope.flow
        if flow.tested:
            flow.tested = {
                path: test for path, test in flow.tested.items() if path[: len(assigned)] != assigned
            }

    def assigned(self, target: ast.expr, value: ast.expr | None) -> None:
        """After `if self.seed is None: self.seed = 0`, the seed is not None on either branch."""
        if path := _path(target):
            self.forget(path)
            if isinstance(value, ast.Constant | ast.BinOp) and not is_none(value):
                flow = self._code.scope.flow
                flow.tested = flow.tested | {path: Test.NOT_NONE}

    def _assume(self, test: ast.expr, outcome: bool, flow: Flow) -> None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                self._assume(operand, not outcome, flow)
            case ast.BoolOp(joint):
                for each in _operands(test) if outcome == isinstance(joint, ast.And) else ():
                    self._assume(each, outcome, flow)
            case ast.Compare(left, [ast.Is() | ast.Eq() | ast.IsNot() | ast.NotEq() as sign], [right]) if (
                is_none(left) or is_none(right)
            ):
                passes = outcome == isinstance(sign, ast.IsNot | ast.NotEq)
                self._tested(right if is_none(left) else left, Test.NOT_NONE, passes, flow)
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as sign], [right]):
                if outcome == isinstance(sign, ast.Is):
                    self._is_default(name, right, flow)
                else:
                    self._is_other(name, right, flow)
            case ast.Compare(left, [sign], [right]) if type(sign) in _COMPARISONS:
                self._compared(left, _COMPARISONS[type(sign)], right, outcome, flow)
            case ast.Call(callee, [subject, types]) if self._code.names.origin(callee) == "isinstance":
                self.has_type(subject, types, outcome, flow)
                if outcome and self._code.names.origin(types) == "str":
                    self._tested(subject, Test.FUNCTION, False, flow)
            case ast.Call(callee, [subject]) if self._code.names.origin(callee) == "callable":
                self._tested(subject, Test.NOT_NONE if outcome else Test.FUNCTION, outcome, flow)
            case ast.Call(callee, [], []) if self._is_asked_of_a_module(callee):
                self._asked(callee, outcome, flow)
            case _:
                self._tested(test, Test.TRUE, outcome, flow)

    def _is_asked_of_a_module(self, callee: ast.expr) -> bool:
        return bool(self._code.scope.function()) and "." in self._code.names.origin(callee)

    def _asked(self, callee: ast.expr, outcome: bool, flow: Flow) -> None:
        """A profile may know the answer, as it does for `workflow.in_workflow()`."""
        if len(flow.guards) < _MOST_GUARDS // 2 and (node := self._code.names.peek(callee)):
            flow.guards = (*flow.guards, Guard(node, Test.GIVES_FALSE if outcome else Test.GIVES_TRUE))

    def _compared(
        self, left: ast.expr, holds: Callable[[int, int], bool], right: ast.expr, outcome: bool, flow: Flow
    ) -> None:
        """A comparison of `len(x)` with a number shows one element if no greater length has its outcome."""
        match left, right:
            case ast.Call(callee, [subject]), ast.Constant(int(bound)):
                longer = (holds(size, bound) for size in (2, max(bound, 2), max(bound, 2) + 1))
            case ast.Constant(int(bound)), ast.Call(callee, [subject]):
                longer = (holds(bound, size) for size in (2, max(bound, 2), max(bound, 2) + 1))
            case _:
                return
        if self._code.names.origin(callee) == "len" and outcome not in longer:
            self._tested(subject, Test.SINGLE, True, flow)

    def _tested(self, subject: ast.expr, test: Test, passes: bool, flow: Flow) -> None:
        if isinstance(subject, ast.NamedExpr):
            subject = subject.target
        match subject:
            case ast.Attribute(holder, "tzinfo") | ast.Call(ast.Attribute(holder, "utcoffset")) if passes:
                self._tested(holder, Test.AWARE, True, flow)
        name = subject.id if isinstance(subject, ast.Name) else ""
        scope = self._code.names.scope_of_local(name)
        if scope is None or name not in flow.locals:
            if passes and (path := _path(subject)):
                flow.tested = flow.tested | {path: test}
            return
        local = flow.locals[name]
        if passes:
            flow.locals[name] = replace(local, node=self._code.table.add(n.Narrowed(local.node, test)))
        if not local.parameter:
            return
        unless = _OPPOSITES.get(test) if passes else test
        if unless and len(flow.guards) < (_MOST_GUARDS // 2 if passes else _MOST_GUARDS):
            _guard(scope, name, unless, flow)

    def _is_default(self, name: str, sentinel: ast.expr, flow: Flow) -> None:
        """With `def f(now=MISSING)`, what `if now is MISSING` does belongs to the calls that leave it out."""
        scope, path = self._code.names.scope_of_local(name), dotted(sentinel)
        if scope is None or name not in flow.locals or not flow.locals[name].parameter:
            return
        is_same = path and scope.defaults.get(name) == path and path[0] not in scope.names
        if is_same and len(flow.guards) < _MOST_GUARDS:
            _guard(scope, name, Test.GIVEN, flow)

    def _is_other(self, name: str, known: ast.expr, flow: Flow) -> None:
        """Where `rows is not EMPTY`, to change `rows` is not to change that global."""
        names, table = self._code.names, self._code.table
        is_global = dotted(known) and not self._code.scope.owner_of(root_name(known))
        if is_global and names.scope_of_local(name) and (local := flow.locals.get(name)):
            other = n.Filtered(local.node, names.peek(known), outcome=False, by_identity=True)
            flow.locals[name] = replace(local, node=table.add(other))

    def has_type(self, subject: ast.expr, types: ast.expr, outcome: bool, flow: Flow) -> None:
        code = self._code
        name = subject.id if isinstance(subject, ast.Name) else ""
        if code.names.scope_of_local(name) is None or name not in flow.locals:
            if outcome and "NoneType" not in ast.dump(types):
                self._tested(subject, Test.NOT_NONE, True, flow)
        elif classes := self.classes(types):
            local = flow.locals[name]
            flow.locals[name] = replace(local, node=code.table.add(n.Filtered(local.node, classes, outcome)))

    def classes(self, types: ast.expr) -> NodeId:
        """The classes in `(A, B)` or `A | B`, if all are dotted names."""
        pending, found = [types], []
        for each in pending:
            if isinstance(each, ast.Tuple):
                pending += each.elts
            elif isinstance(each, ast.BinOp):
                pending += (each.left, each.right)
            else:
                found.append(self._code.names.peek(each))
        return self._code.table.union(*found) if all(found) else n.NO_NODE


def written_as(tree: ast.expr | None) -> Test | None:
    """What a literal argument, or default, is sure to be."""
    if not isinstance(tree, ast.Constant) or tree.value not in (None, False):
        return None
    return Test.NONE if tree.value is None else Test.FALSE


def _guard(scope: Scope, name: str, test: Test, flow: Flow) -> None:
    scope.tested.add(scope.parameters[name])
    flow.guards = (*flow.guards, Guard(scope.parameters[name], test))


def _operands(chain: ast.BoolOp) -> list[ast.expr]:
    """The last operands of `a and b and c`. Each link of a chain asks, so all of them would be quadratic."""
    first, *found = chain.values
    while isinstance(first, ast.BoolOp) and type(first.op) is type(chain.op):
        if len(found) >= _MOST_OPERANDS:
            return found
        first, *more = first.values
        found[:0] = more
    return [first, *found]


def _path(tree: ast.expr) -> tuple[str, ...]:
    """`("a", "b")` for `a.b`, `a["b"]` or `a.get("b")`, and nothing for what has no lasting name."""
    match tree:
        case ast.Subscript(holder, key) | ast.Call(ast.Attribute(holder, "get"), [key]):
            parts, text = dotted(holder), text_of(key)
            return (*parts, text) if parts and text else ()
    return dotted(tree)
