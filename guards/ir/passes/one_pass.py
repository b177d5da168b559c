"""All that one pass does, and whether its writes commute with those of another."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cached_property
from itertools import chain, combinations_with_replacement

from guards.ir.passes.actions import Action, Attempt, Condition, Conditions, own_parts
from guards.ir.passes.places import Place
from guards.ir.passes.reads import Read, reads_in, reads_of
from guards.ir.passes.variables import Variables
from guards.ir.passes.writes import Kind, Write, Writes

_FAILING = ("index", "pop", "popitem", "popleft", "remove")
_SYMMETRIC = (None, ast.Add, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)
_MOST_WRITES = 200  # below one root; more are taken to conflict, since comparing them is quadratic


class Pass:
    """The actions of one pass, with their reads and writes. Every pass runs this same text."""

    def __init__(
        self,
        actions: Sequence[Action],
        variables: Variables,
        is_shared: Callable[[Write], bool],
        is_flag: Callable[[str], bool] = lambda name: False,
    ) -> None:
        """A write `is_shared` unless it is to something that belongs to one pass alone."""
        self.actions = actions
        self.variables = variables
        reader = Writes(variables, is_flag)
        self._writes = [[*reader.of(each)] for each in actions]
        self.shared: dict[str, list[Write]] = defaultdict(list)
        """The writes that other passes can see, by the roots of their places."""
        for each in filter(is_shared, self.writes()):
            self.shared[each.place.root].append(each)

    def writes(self, *actions: Action) -> Iterator[Write]:
        """Those of the actions, or of all."""
        return chain.from_iterable(self._writes[each.number] for each in actions or self.actions)

    def values_read(self, action: Action) -> Iterator[Read]:
        return reads_of(action, self._writes[action.number], self.variables)

    def reads(self, test: ast.AST) -> Iterator[Read]:
        """The places that a test reads. A `try` counts as asking whether what it first looks up is there."""
        if isinstance(test, Attempt):
            reads, is_bare = reads_in(test.body[0], self.variables), _fails_by_itself(test.body[0])
            return (each._replace(of_presence=True) for each in reads if is_bare or each.place.is_item)
        return reads_in(test, self.variables)

    @cached_property
    def behind(self) -> dict[ast.AST, list[Action]]:
        """For each test, the actions that it is a condition of."""
        found: dict[ast.AST, list[Action]] = defaultdict(list)
        for action in self.actions:
            for test in {each.test for each in action.conditions}:
                found[test].append(action)
        return found

    def header_of(self, test: ast.AST) -> Action:
        """The statement that makes the test."""
        before = reversed(self.actions[: self.behind[test][0].number])
        return next(each for each in before if test in own_parts(each.statement))

    def seen_at(self, place: Place) -> list[Write]:
        return [each for each in self.shared.get(place.root, ()) if place.sees(each.place)]

    def deciding(self, action: Action, keys: Set[str] = frozenset()) -> Conditions:
        """The action's conditions that are not steady, among the passes that agree on the keys."""
        are_steady = self.variables.are_steady
        return frozenset(each for each in action.conditions if not are_steady([each.test], keys))

    def is_steady(self, write: Write, keys: Set[str] = frozenset()) -> bool:
        return self.variables.are_steady(write.operands, keys)

    def fills_a_gap(self, write: Write) -> bool:
        """Whether it gives the place its first value, as in `if kind not in groups: groups[kind] = []`."""
        asks = (self.asks_for(write.place, each) for each in write.action.conditions)
        return write.kind is Kind.DEFAULT or (not write.is_update and any(asks))

    def asks_for(self, place: Place, condition: Condition) -> bool:
        return Read(place, of_presence=True) in self.reads(condition.test)

    def clashing(self) -> Iterator[str]:
        """The roots below which two writes do not commute."""
        for root, writes in self.shared.items():
            pairs = combinations_with_replacement(writes, 2)
            if len(writes) > _MOST_WRITES or not all(self._commute(*each) for each in pairs):
                yield root

    def _commute(self, one: Write, other: Write) -> bool:
        if not one.place.meets(other.place):
            return True
        if one is other and one.kind is Kind.STORE:
            return not one.rebinds or self._starts_a_fold(one)  # an item or an attribute is judged by types
        if one is other and one.kind is Kind.DEFAULT:
            return self.is_steady(one, one.place.keys)
        return (
            one.is_like(other)
            or self._prepares(one, other)
            or self._prepares(other, one)
            or self._come_together(one, other)
        )

    def _starts_a_fold(self, first: Write) -> bool:
        """Whether the write is the first in `if hits is None: hits = set(rows)` and `else: hits &= rows`."""
        others = [each for each in self.seen_at(first.place) if each is not first]
        return (
            self.fills_a_gap(first)
            and [each.is_update and each.operator in _SYMMETRIC for each in others] == [True]
            and [*map(ast.dump, others[0].operands)] == [ast.dump(_original(each)) for each in first.operands]
        )

    def _prepares(self, write: Write, later: Write) -> bool:
        """Whether `write` only gives a first value to the place that `later` goes on to change."""
        if write.kind is Kind.STORE and self._starts_a_fold(write):
            return True
        if len(later.place.steps) <= len(write.place.steps):
            is_same_start = self.fills_a_gap(later) and not _are_rivals(write, later)
            goes_on = later.kind is not Kind.REMOVE and (later.is_update or is_same_start)
            return goes_on and self.fills_a_gap(write)
        return self.fills_a_gap(write)

    def _come_together(self, one: Write, other: Write) -> bool:
        """Whether a pass that makes either write makes both, and passes with the same keys write the same."""
        keys = one.place.keys
        return (
            one.place.leads(other.place)
            and other.place.leads(one.place)
            and self.is_steady(one, keys)
            and self.is_steady(other, keys)
            and self.deciding(one.action, keys) == self.deciding(other.action, keys)
        )


def _fails_by_itself(statement: ast.stmt) -> bool:
    """Whether it can fail on more than a missing item, as `free.remove(name)` can and `total += n` cannot."""
    parts = ast.walk(statement)
    return any(
        isinstance(each, ast.Raise | ast.Assert) or getattr(each, "attr", "") in _FAILING for each in parts
    )


def _are_rivals(one: Write, other: Write) -> bool:
    return one.kind is other.kind is Kind.CONSTANT and one.detail != other.detail


def _original(copy: ast.expr) -> ast.expr:
    match copy:
        case ast.Call(ast.Name("set" | "frozenset"), [value]) | ast.Call(ast.Attribute(value, "copy"), []):
            return value
    return copy
