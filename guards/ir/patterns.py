"""Reads `match` statements."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.comparisons import matches_anything, matches_none
from guards.ir.destinations import STAYS
from guards.ir.nodes import NodeId
from guards.ir.scopes import Flow, Local
from guards.ir.trees import text_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_SELF_MATCHING = frozenset("bool bytes dict float frozenset int list set str tuple".split())  # noqa: SIM905


class Patterns:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def match(self, tree: ast.Match) -> None:
        code = self._code
        code.start(tree)
        subject = code.definition(code.expressions.read(tree.subject, STAYS))
        name = tree.subject.id if isinstance(tree.subject, ast.Name) else ""
        start = code.scope.flow.copy()  # what holds if no case so far has matched
        ends: list[Flow | None] = []
        with code.statements.under_header():
            for case in tree.cases:
                code.start(tree)
                code.scope.flow, since = start.copy(), len(code.scope.history)
                code.comparisons.matches(tree.subject, case.pattern, True, code.scope.flow)
                local = code.scope.flow.locals.get(name) if code.names.scope_of_local(name) else None
                value = local.node if local else code.node_of(subject)
                self._pattern(case.pattern, value, tree.col_offset)
                if not case.guard:
                    if not local and code.scope.function() and matches_none(case.pattern):
                        subject = code.definition(code.table.add(n.Narrowed(value, n.Test.NOT_NONE)))
                    code.comparisons.matches(tree.subject, case.pattern, False, start)
                else:
                    code.expressions.test(case.guard)
                    self._keeps_bound(start, since)
                    code.scope.flow = code.conditions.assuming(case.guard, True, code.scope.flow)
                ends.append(code.statements.block(case.body))
        last = tree.cases[-1]
        code.statements.join([start if last.guard or not matches_anything(last.pattern) else None, *ends])

    def _keeps_bound(self, later_cases: Flow, since: int) -> None:
        """A case whose guard fails has bound its names all the same."""
        scope = self._code.scope
        for each in scope.history[since:]:
            old = later_cases.locals.get(each.name, Local())
            later_cases.locals[each.name] = Local(
                self._code.table.union(old.node, each.node), named=old.named
            )

    def _pattern(self, pattern: ast.pattern, value: NodeId, offset: int) -> NodeId:
        """Binds the names in the pattern. Returns the value, less what the pattern rules out."""
        code, table = self._code, self._code.table
        match pattern:
            case ast.MatchValue(constant):
                for side in (value, code.expressions.read(constant, STAYS)):
                    code.expressions.operates(side, u.EQUALITY, constant)
            case ast.MatchAs(ast.pattern() as inner):
                value = self._pattern(inner, value, offset)
            case ast.MatchOr(options):
                since = len(code.scope.history)
                value = table.union(*[self._pattern(each, value, offset) for each in options])
                code.scope.widen(table, since, code.scope.flow)  # each option binds the same names
            case ast.MatchSequence(parts) | ast.MatchMapping(patterns=parts):
                for key in getattr(pattern, "keys", ()):
                    code.expressions.read(key, STAYS)
                if isinstance(pattern, ast.MatchSequence) and len(parts) > 1:
                    code.use(u.Exposes(code.at(offset), code.guards, value, u.Exposure.POSITION))
                for each, part in zip(parts, _parts_taken(pattern), strict=True):
                    self._pattern(each, table.item(value, part), offset)
            case ast.MatchClass(named, parts, attributes, by_name):
                value = table.add(n.Filtered(value, code.names.peek(named), True))
                whole = code.names.origin(named) in _SELF_MATCHING
                for index, each in enumerate(parts):
                    self._pattern(each, value if whole else self._at_position(value, index, offset), offset)
                for attribute, each in zip(attributes, by_name, strict=True):
                    node = table.add(n.Attribute(value, attribute))
                    code.use(u.Names(code.at(offset), code.guards, node))
                    self._pattern(each, node, offset)
        if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
            code.names.bind(name, Local(value), offset)
        return value

    def _at_position(self, value: NodeId, index: int, offset: int) -> NodeId:
        """A field of a record, or the attribute that `__match_args__` names."""
        code = self._code
        named = code.table.add(n.Attribute(value, f"{n.MATCHED}{index}"))
        code.use(u.Names(code.at(offset), code.guards, named))
        return code.table.union(named, code.table.item(value, n.position(index)))


def _parts_taken(pattern: ast.MatchSequence | ast.MatchMapping) -> Iterator[n.Part]:
    if isinstance(pattern, ast.MatchMapping):
        yield from (n.VALUE if text is None else n.entry(text) for text in map(text_of, pattern.keys))
        return
    is_placed = True
    for index, each in enumerate(pattern.patterns):
        is_placed &= not isinstance(each, ast.MatchStar)
        yield n.position(index) if is_placed else n.SLICE if isinstance(each, ast.MatchStar) else n.VALUE
