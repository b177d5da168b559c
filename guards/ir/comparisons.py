"""Narrows a value, or guards a branch, where code compares the value with a class, a string or a global."""

import ast
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir.nodes import Guard, NodeId, Test
from guards.ir.paths import Check
from guards.ir.scopes import Flow
from guards.ir.trees import dotted, is_none, root_name, text_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_MOST_FAILED = 3  # a long chain of `elif` would be quadratic, and dropping a guard only makes more code count
_MOST = 6


class Comparisons:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def assume(self, left: ast.expr, sign: ast.cmpop, right: ast.expr, outcome: bool, flow: Flow) -> None:
        holds = outcome != isinstance(sign, ast.IsNot | ast.NotEq | ast.NotIn)
        options = [right]
        if isinstance(sign, ast.In | ast.NotIn):
            options = right.elts if isinstance(right, ast.Tuple | ast.List | ast.Set) else []
        of_class = Test.TYPE if holds else Test.EXACT_TYPE
        match left:
            case ast.Call(callee, [subject]) if self._code.names.origin(callee) == "type":
                self._narrow(subject, of_class, options, holds, flow)
            case ast.Attribute(subject, "__class__"):
                self._narrow(subject, of_class, options, holds, flow)
            case _:
                if isinstance(right, ast.Attribute) or not isinstance(sign, ast.Is | ast.IsNot):
                    self._equals(left, options, holds, flow)
                for each in () if holds else options[:_MOST_FAILED]:
                    self._differs(left, each, flow)

    def _differs(self, subject: ast.expr, other: ast.expr, flow: Flow) -> None:
        """Records that the subject is not the object `other`, since the two are unequal or not identical."""
        if is_none(other):
            self._code.conditions.tested(subject, Test.NOT_NONE, True, flow)
        else:
            self._narrow(subject, Test.IDENTITY, [other], False, flow)

    def has_type(self, subject: ast.expr, types: ast.expr, outcome: bool, flow: Flow) -> None:
        self._narrow(subject, Test.TYPE, _options(types), outcome, flow)

    def matches(self, subject: ast.expr, pattern: ast.pattern, outcome: bool, flow: Flow) -> None:
        """Records in `flow` what it shows of the subject that a `case` pattern matched, or did not.

        A failed `Point(x=0)` shows nothing, since the subject may still be a `Point`.
        """
        while isinstance(pattern, ast.MatchAs) and pattern.pattern:
            pattern = pattern.pattern
        options = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
        constants = [each.value for each in options if isinstance(each, ast.MatchValue)]
        classes = [
            each.cls
            for each in options
            if isinstance(each, ast.MatchClass)
            and (outcome or all(map(matches_anything, each.patterns + each.kwd_patterns)))
        ]
        if matches_none(pattern):
            self._code.conditions.tested(subject, Test.NOT_NONE, not outcome, flow)
        elif len(constants) == len(options):
            self._equals(subject, constants, outcome, flow)
        elif len(classes) == len(options):
            self._narrow(subject, Test.TYPE, classes, outcome, flow)

    def classes(self, types: ast.expr) -> NodeId:
        """The classes in `(A, B)` or `A | B`, if all are dotted names."""
        return self._named(_options(types))

    def _named(self, options: list[ast.expr]) -> NodeId:
        found = [*map(self._code.names.peek, options)]
        return self._code.table.union(*found) if all(found) else n.NO_NODE

    def _is_global(self, tree: ast.expr) -> bool:
        scope, name = self._code.scope, root_name(tree)
        owner = scope.owner_of(name)
        return bool(dotted(tree)) and (owner is None or name in owner.imported)

    def _narrow(
        self, subject: ast.expr, test: Test, options: list[ast.expr], outcome: bool, flow: Flow
    ) -> None:
        """Narrows the subject by its comparison with the options, as in `isinstance(subject, (A, B))`.

        A failed comparison counts only if all options are globals, since a local may hold another next time.
        """
        if not (options and (outcome or all(map(self._is_global, options)))):
            return
        name, known = self._local(subject, flow), self._named(options)
        if known and not name:
            self._code.paths.passes(subject, Check(test, known, outcome), flow)
        elif known:
            local = flow.locals[name]
            node = self._code.table.add(n.Filtered(local.node, known, outcome, test))
            flow.locals[name] = replace(local, node=node)
            if test is Test.TYPE:
                self._guard(name, test, known, outcome, flow)

    def _equals(self, subject: ast.expr, options: list[ast.expr], outcome: bool, flow: Flow) -> None:
        """Guards the code by whether a parameter equals one of the options, as in `if mode == "live":`.

        A global may be any of several strings, so `!= LIVE` shows nothing. `!= Mode.LIVE` may, for an enum.
        """
        name, table = self._local(subject, flow), self._code.table
        if not (name and options and flow.locals[name].parameter):
            return
        texts = [table.add(n.Text(text)) for each in options if (text := text_of(each)) is not None]
        texts += [table.scalar(n.Scalar.NONE) for each in options if outcome and texts and is_none(each)]
        telling = (each for each in options if outcome or isinstance(each, ast.Attribute))
        named = [self._code.names.peek(each) for each in telling if self._is_global(each)]
        if len(texts) + len(named) == len(options):
            self._guard(name, Test.TEXT, table.union(*texts, *named), outcome, flow)

    def _local(self, subject: ast.expr, flow: Flow) -> str:
        name = subject.id if isinstance(subject, ast.Name) else ""
        return name if name in flow.locals and self._code.names.scope_of_local(name) else ""

    def _guard(self, name: str, test: Test, operand: NodeId, outcome: bool, flow: Flow) -> None:
        scope = self._code.names.scope_of_local(name)
        has_room = sum(bool(each.operand) for each in flow.guards) < (_MOST if outcome else _MOST_FAILED)
        if scope and flow.locals[name].parameter and has_room:
            scope.compared.add(scope.parameters[name])
            flow.guards = (*flow.guards, Guard(scope.parameters[name], test, operand, outcome))


def matches_none(pattern: ast.pattern) -> bool:
    return isinstance(pattern, ast.MatchValue) and is_none(pattern.value)


def matches_anything(pattern: ast.pattern) -> bool:
    return isinstance(pattern, ast.MatchAs) and not pattern.pattern


def _options(types: ast.expr) -> list[ast.expr]:
    """The parts of `(A, B)` or `A | B`."""
    pending, found = [types], []
    for each in pending:
        if isinstance(each, ast.Tuple):
            pending += each.elts
        elif isinstance(each, ast.BinOp):
            pending += (each.left, each.right)
        else:
            found.append(each)
    return found
