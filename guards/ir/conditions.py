"""What a test shows on each of its branches, such as that a value is not None, or has one element."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir.nodes import Guard, Test
from guards.ir.paths import Check
from guards.ir.scopes import Flow, Local, Scope
from guards.ir.trees import COMPARISONS, ORDERINGS, dotted, is_none, last_name, names_in

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_OPPOSITES = {Test.NOT_NONE: Test.NONE, Test.TRUE: Test.FALSE}
_OF_NONE = ("Hashable", "NoneType", "Optional", "object")
_MOST_OPERANDS = 24
_MOST_ALTERNATIVES = 4
_MOST_GUARDS = 8  # dropping a guard only makes more code count


class Conditions:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def assuming(self, test: ast.expr, outcome: bool, start: Flow) -> Flow:
        """The flow on the branch where the test had that outcome."""
        flow = start.copy()
        self._assume(test, outcome, flow)
        return flow

    def _assume(self, test: ast.expr, outcome: bool, flow: Flow) -> None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                self._assume(operand, not outcome, flow)
            case ast.BoolOp(joint) if outcome == isinstance(joint, ast.And):
                for each in self._still_true(_operands(test)):
                    self._assume(each, outcome, flow)
            case ast.BoolOp():
                self._either(test, outcome, flow)
            case ast.Compare(left, [ast.Is() | ast.Eq() | ast.IsNot() | ast.NotEq() as sign], [right]) if (
                is_none(left) or is_none(right)
            ):
                passes = outcome == isinstance(sign, ast.IsNot | ast.NotEq)
                self.tested(right if is_none(left) else left, Test.NOT_NONE, passes, flow)
            case ast.Compare(left, [sign], [right]):
                self._compared(left, sign, right, outcome, flow)
            case ast.Call(callee, [subject, types]) if self._code.names.origin(callee) == "isinstance":
                self._has_type(subject, types, outcome, flow)
            case ast.Call(callee, [subject]) if self._code.names.origin(callee) == "callable":
                self.tested(subject, Test.NOT_NONE if outcome else Test.FUNCTION, outcome, flow)
            case ast.Call(callee, [], []) if self._is_asked_of_a_module(callee):
                self._asked(callee, outcome, flow)
            case _:
                self.tested(test, Test.TRUE, outcome, flow)

    def _still_true(self, operands: list[ast.expr]) -> list[ast.expr]:
        """The operands, less those that test a name which a later operand rebinds with `:=`."""
        if not self._code.scope.body().named_in_passing:
            return operands
        found, rebound = list[ast.expr](), set[str]()
        for operand in reversed(operands):
            found[:0] = [operand] if rebound.isdisjoint(names_in(operand)) else []
            rebound.update(each.target.id for each in ast.walk(operand) if isinstance(each, ast.NamedExpr))
        return found

    def _either(self, chain: ast.BoolOp, outcome: bool, flow: Flow) -> None:
        """Adds one guard for `if verbose or debug:`, which rules out the code only if every operand does."""
        operands, known = _operands(chain), len(flow.guards)
        if len(operands) > _MOST_ALTERNATIVES or any(isinstance(each, ast.BoolOp) for each in operands):
            return
        joined = None
        for each in operands:
            guards = self.assuming(each, outcome, flow).guards[known:]
            if not guards or guards[0].alternative:
                return
            joined = replace(guards[0], alternative=joined)
        flow.guards = (*flow.guards, joined) if joined else flow.guards

    def _is_asked_of_a_module(self, callee: ast.expr) -> bool:
        return bool(self._code.scope.function()) and "." in self._code.names.origin(callee)

    def _asked(self, callee: ast.expr, outcome: bool, flow: Flow) -> None:
        """Guards the code by a call such as `workflow.in_workflow()`, whose result a profile may know."""
        if _count(flow) < _MOST_GUARDS // 2 and (node := self._code.names.peek(callee)):
            flow.guards = (*flow.guards, Guard(node, Test.GIVES_FALSE if outcome else Test.GIVES_TRUE))

    def _compared(self, left: ast.expr, sign: ast.cmpop, right: ast.expr, outcome: bool, flow: Flow) -> None:
        if isinstance(sign, ast.Is | ast.IsNot) and outcome == isinstance(sign, ast.Is):
            self._is_default(left, right, flow)
        is_same = isinstance(sign, (ast.Is | ast.Eq) if outcome else (ast.IsNot | ast.NotEq))
        if is_same and last_name(left) == "tzinfo" and self._code.names.origin(right).startswith("datetime."):
            self.tested(left, Test.NOT_NONE, True, flow)
        if isinstance(right, ast.Constant) and isinstance(right.value, bool):
            if is_same:
                self.tested(left, Test.TRUE, right.value, flow)
        elif not isinstance(sign, ORDERINGS):
            self._code.comparisons.assume(left, sign, right, outcome, flow)
        elif outcome and _excludes_zero(left, COMPARISONS[type(sign)], right):
            self.tested(right if isinstance(left, ast.Constant) else left, Test.TRUE, True, flow)
        if holds := COMPARISONS.get(type(sign)):
            self._measured(left, holds, right, outcome, flow)

    def _measured(
        self,
        left: ast.expr,
        holds: Callable[[float, float], bool],
        right: ast.expr,
        outcome: bool,
        flow: Flow,
    ) -> None:
        """Narrows `x` to `SINGLE` where a test such as `len(x) == 1` rules out two or more elements."""
        match self._as_computed(left), self._as_computed(right):
            case ast.Call(callee, [subject]), ast.Constant(int(bound)):
                longer = (holds(size, bound) for size in (2, max(bound, 2), max(bound, 2) + 1))
            case ast.Constant(int(bound)), ast.Call(callee, [subject]):
                longer = (holds(bound, size) for size in (2, max(bound, 2), max(bound, 2) + 1))
            case _:
                return
        if self._code.names.origin(callee) == "len" and outcome not in longer:
            self.tested(subject, Test.SINGLE, True, flow)

    def _as_computed(self, tree: ast.expr) -> ast.expr:
        """Looks through `size` to its call after `size = len(names)`, if `names` is unchanged since."""
        if isinstance(tree, ast.NamedExpr):
            return tree.value
        names, nodes = self._code.names, self._code.table.nodes
        local = names.local(tree.id) if isinstance(tree, ast.Name) and names.scope_of_local(tree.id) else None
        match local and local.made_as, local and nodes[local.node]:
            case ast.Call(_, [ast.Name(name)]) as call, n.Call(_, [argument]) if names.scope_of_local(name):
                return call if argument.node == names.lookup(name) else tree
        return tree

    def tested(self, subject: ast.expr, test: Test, passes: bool, flow: Flow) -> None:
        """Records that the subject passes or fails the test, as a narrowing, a guard or a proviso."""
        if isinstance(subject, ast.NamedExpr):
            subject = subject.target
        match subject:
            case ast.Attribute(holder, "tzinfo") | ast.Call(ast.Attribute(holder, "utcoffset")):
                self.tested(holder, Test.AWARE if passes else Test.NAIVE, True, flow)
        name = subject.id if isinstance(subject, ast.Name) else ""
        scope = self._code.names.scope_of_local(name)
        if scope is None or name not in flow.locals:
            if passes:
                self._code.paths.passes(subject, Check(test), flow)
            elif test in _OPPOSITES and self._code.paths.is_own(subject):
                flow.proviso = Guard(self._code.names.peek(subject), test, of_attribute=True)
            return
        local = flow.locals[name]
        if passes:
            flow.locals[name] = replace(local, node=self._code.table.add(n.Narrowed(local.node, test)))
        elif test in _OPPOSITES and self._is_own_attribute(local):
            flow.proviso = Guard(local.node, test, of_attribute=True)
        if not local.parameter:
            return
        unless = _OPPOSITES.get(test) if passes else test
        if unless and _count(flow) < (_MOST_GUARDS // 2 if passes else _MOST_GUARDS):
            _guard(scope, name, unless, flow)

    def _is_own_attribute(self, local: Local) -> bool:
        """Whether it holds just what `total = self._total` gave it."""
        made, code = local.made_as, self._code
        return made is not None and code.paths.is_own(made) and local.node == code.names.peek(made)

    def _is_default(self, subject: ast.expr, sentinel: ast.expr, flow: Flow) -> None:
        """With `def f(now=MISSING)`, what `if now is MISSING` does belongs to the calls that leave it out."""
        name = subject.id if isinstance(subject, ast.Name) else ""
        scope, path = self._code.names.scope_of_local(name), dotted(sentinel)
        if scope is None or name not in flow.locals or not flow.locals[name].parameter:
            return
        is_same = path and scope.defaults.get(name) == path and path[0] not in scope.names
        if is_same and _count(flow) < _MOST_GUARDS:
            _guard(scope, name, Test.GIVEN, flow)

    def _has_type(self, subject: ast.expr, types: ast.expr, outcome: bool, flow: Flow) -> None:
        code = self._code
        code.comparisons.has_type(subject, types, outcome, flow)
        is_local = isinstance(subject, ast.Name) and code.names.scope_of_local(subject.id)
        if outcome and not is_local and not _admits_none(types):
            self.tested(subject, Test.NOT_NONE, True, flow)
        if outcome and code.names.origin(types) == "str":
            self.tested(subject, Test.FUNCTION, False, flow)


def written_as(tree: ast.expr | None) -> Test | None:
    """`NONE` for the literal `None`, `FALSE` for another false literal, and None for anything else."""
    if not isinstance(tree, ast.Constant) or tree.value not in (None, False, "", b""):
        return None
    return Test.NONE if tree.value is None else Test.FALSE


def _admits_none(types: ast.expr) -> bool:
    """Whether None is an instance of the types, as they are written: `int | None`, `type(None)`, `object`."""
    parts = (each for each in ast.walk(types) if isinstance(each, ast.expr))
    return any(is_none(each) or last_name(each) in _OF_NONE for each in parts)


def _excludes_zero(left: ast.expr, holds: Callable[[float, float], bool], right: ast.expr) -> bool:
    """Whether it is such as `jitter > 0` or `1 <= verbosity`."""
    match left, right:
        case ast.Name(), ast.Constant(int(bound) | float(bound)):
            return not holds(0, bound)
        case ast.Constant(int(bound) | float(bound)), ast.Name():
            return not holds(bound, 0)
    return False


def _count(flow: Flow) -> int:
    """How many guards count towards `_MOST_GUARDS`. Those of comparisons have a cap of their own."""
    return sum(not each.operand for each in flow.guards)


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
