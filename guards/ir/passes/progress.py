"""Whether a pass reads how far the others have got, which shows their order.

Filling a set commutes, but a greedy choice that looks into that set does not. A read is harmless if all that
comes of it is steady: the outcome is then the same whichever of the passes with that key came first.

Below, `seen` are the writes of other passes that a read may see, and `effects` the actions that it steers.
"""

import ast
from collections.abc import Iterator, Sequence, Set

from guards.ir.passes.actions import Action, Attempt, Condition
from guards.ir.passes.limits import finds_absent, stays_passed
from guards.ir.passes.one_pass import Pass
from guards.ir.passes.places import Place, Way
from guards.ir.passes.reads import Read
from guards.ir.passes.writes import Kind, Write
from guards.ir.trees import dotted, is_same, mentions, one_or_more

_INERT = (ast.If, ast.While, ast.For, ast.Try, ast.With, ast.Match, ast.Pass, ast.Continue, ast.Break)
"""Statements that do nothing themselves. Their effect shows in the conditions of other actions."""
_GROWING = (Kind.ADD, Kind.FILL, Kind.CONSTANT)


class Progress:
    def __init__(self, one: Pass, visitor: str) -> None:
        """The `visitor` makes further passes: it is the loop's worklist, or the function itself."""
        self._pass = one
        self._variables = one.variables
        self._visitor = visitor

    def read_at(self, roots: Set[str]) -> Iterator[str]:
        """Yields the roots under which a pass reads what others write, in a way that shows the order."""
        one = self._pass
        for action in one.actions if roots else ():
            for read in (each for each in one.values_read(action) if each.place.root in roots):
                yield from () if self._is_harmless(read, action) else [read.place.root]
        for test, behind in one.behind.items() if roots else ():
            for read in (each for each in one.reads(test) if each.place.root in roots):
                yield from () if self._decides_nothing(read, test, behind) else [read.place.root]

    def _is_harmless(self, read: Read, action: Action) -> bool:
        seen = self._seen(read)
        if not seen or (_leaves_out_the_done(read, seen) and self._only_gathers(action)):
            return True
        return self._is_set_before(read, action, seen) or self._is_steady(read, seen, [action])

    def _only_gathers(self, action: Action) -> bool:
        """Whether what the action computes is pooled with that of other passes, and not kept by element."""
        one = self._pass
        names = {each.place.root for each in one.writes(action) if each.rebinds and not each.is_update}
        users = (each for each in one.writes() if mentions(names, *each.operands))
        return not any(
            step.way is Way.OWN_KEY for each in (*one.writes(action), *users) for step in each.place.steps
        )

    def _decides_nothing(self, read: Read, test: ast.AST, behind: Sequence[Action]) -> bool:
        """Whether a read in a test is harmless, given the actions `behind` that test."""
        seen, effects = self._seen(read, test), [each for each in behind if not self._is_inert(each)]
        if not (seen and effects) or self._is_set_before(read, header := self._pass.header_of(test), seen):
            return True
        if isinstance(header.statement, ast.For) and _leaves_out_the_done(read, seen):
            return True
        if effects[-1].stops and all(isinstance(each.statement, ast.Expr) for each in effects[:-1]):
            return self._gives_up_alike(read, test, seen, effects[-1])
        others = [each for each in effects if not any(one.action is each for one in seen)]
        if len(others) < len(effects) and all(_is_beaten_in(test, each, read) for each in seen):
            return all(map(self._only_names, others))
        if not others and all(self._is_idempotent(each) for each in seen):
            return all(read.place.leads(each.place) for each in self._pass.writes(*effects))
        if not all(read.place.leads(each.place) for each in seen):
            return self._spares_a_visit(read, seen, effects)
        known = {*read.place.keys, ast.dump(ast.Name(read.place.root, ast.Load()))}
        is_steady = isinstance(test, Attempt) or self._variables.are_steady([test], known)
        return is_steady and self._is_steady(read, seen, self._less_shared_fill(read, test, effects))

    def _less_shared_fill(self, read: Read, test: ast.AST, effects: list[Action]) -> list[Action]:
        """The effects, less the writes to the place where both branches of the test fill it.

        So it is with `if k in d: d[k].add(x)` and `else: d[k] = {x}`, which add `x` either way.
        """
        one, keys = self._pass, read.place.keys
        filling = [each for each in effects if read.of_presence and self._writes_only(each, read.place)]
        varying = (each for each in filling if not one.variables.are_steady([each.statement], keys))
        outcomes = {cause.outcome for each in varying for cause in each.conditions if cause.test is test}
        return [each for each in effects if each not in filling] if len(outcomes) > 1 else effects

    def _seen(self, read: Read, test: ast.AST | None = None) -> list[Write]:
        """The writes that the read may see. For `k in d`, those that add or drop the key, if any do."""
        seen = self._pass.seen_at(read.place)
        if not (read.of_presence and read.place.keys):
            return seen
        direct = [each for each in seen if _makes_or_drops(each, read.place)]
        if isinstance(test, Attempt):
            return direct
        return direct or [each for each in seen if _shows_presence(test) not in each.action.conditions]

    def _is_set_before(self, read: Read, reader: Action, seen: list[Write]) -> bool:
        """Whether this pass has seen to it that the place holds what any pass would put there."""
        one = self._pass
        if any(each.is_update or not one.is_steady(each, each.place.keys) for each in seen):
            return False
        return any(
            (each.action.precedes(reader) or (each.action is reader and each.kind is Kind.DEFAULT))
            and each.place.leads(read.place)
            and all(one.asks_for(each.place, extra) for extra in each.action.conditions - reader.conditions)
            for each in seen
        )

    def _is_inert(self, action: Action) -> bool:
        """Whether the action only steers control, or assigns a name that is judged where it is used."""
        statement, variables = action.statement, self._variables
        if isinstance(statement, _INERT) or (isinstance(statement, ast.Return) and not statement.value):
            return not action.stops
        writes = [*self._pass.writes(action)]
        return bool(writes) and all(
            each.rebinds
            and each.kind is Kind.STORE
            and (variables.is_alias(each.place.root) or len(variables.values[each.place.root]) == 1)
            for each in writes
        )

    def _only_names(self, action: Action) -> bool:
        """Whether it only assigns variables, such as the best element. Each is judged where it is read."""
        writes = [*self._pass.writes(action)]
        return bool(writes) and all(each.rebinds and not each.is_update for each in writes)

    def _is_idempotent(self, write: Write) -> bool:
        one = self._pass
        return write.kind is Kind.CONSTANT or (
            one.fills_a_gap(write) and one.is_steady(write, write.place.keys)
        )

    def _gives_up_alike(self, read: Read, test: ast.AST, seen: list[Write], stop: Action) -> bool:
        """Whether a stop that depends on the read is taken in every order or in none.

        So it is if a total passes a limit or a key comes twice, but not if another element must come first.
        """
        outcome = next(each.outcome for each in stop.conditions if each.test is test)
        is_of_another = not all(read.place.leads(each.place) for each in seen)
        if is_of_another and read.of_presence and finds_absent(test, outcome):
            return False
        if not stays_passed(test, outcome, read.place, seen, self._variables):
            return False
        deciding = self._pass.deciding(stop, read.place.keys)
        flags = (each for each in seen if each.kind is Kind.CONSTANT and not each.place.keys)
        return not deciding or all(self._pass.deciding(each.action) == deciding for each in flags)

    def _is_steady(self, read: Read, seen: list[Write], effects: Sequence[Action]) -> bool:
        """Whether all passes with the read's keys write the same there, and act alike on what they read."""
        keys, one = read.place.keys, self._pass
        if not all(read.place.leads(each.place) for each in seen):
            return False
        if (
            effects
            and not (read.of_presence and keys)
            and not all(one.is_steady(each, keys) for each in seen)
        ):
            return False
        conditions = {one.deciding(each, keys) for each in (*effects, *(each.action for each in seen))}
        return not effects or (
            len(conditions) == 1 and all(self._does_the_same(each, keys) for each in effects)
        )

    def _writes_only(self, action: Action, place: Place) -> bool:
        writes = [*self._pass.writes(action)]
        return bool(writes) and all(place.meets(each.place) and place.leads(each.place) for each in writes)

    def _does_the_same(self, action: Action, keys: Set[str]) -> bool:
        """Whether the action does the same in all the passes that agree on the keys.

        A `return`, or a value for the pass's own variable, mostly does not: it may be kept with the element.
        """
        statement, variables = action.statement, self._variables
        for each in self._pass.writes(action):
            name = each.place.root
            if each.rebinds and variables.is_begun(name) and not variables.is_alias(name):
                return each.kind is Kind.CONSTANT and variables.are_steady([ast.Name(name)])
        return not isinstance(statement, ast.Return) and variables.are_steady([statement], keys)

    def _spares_a_visit(self, read: Read, seen: list[Write], effects: Sequence[Action]) -> bool:
        """Whether the test only skips what other passes have dealt with, as `if node not in seen:` may.

        What it steers must not file anything under the element, since the order picks which one is first.
        """
        if not (read.of_presence and read.place.steps and all(each.kind in _GROWING for each in seen)):
            return False
        key, writes = read.place.steps[-1], self._pass.writes(*effects)
        if key.way is Way.OWN_KEY:
            return not any(key in each.place.steps for each in writes if not read.place.meets(each.place))
        marks_own = all(each.place.steps and each.place.steps[-1].way is Way.OWN_KEY for each in seen)
        return marks_own and all(self._visits(each.statement, key.text) for each in effects)

    def _visits(self, statement: ast.stmt, key: str) -> bool:
        match statement:
            case ast.Expr(ast.Call(callee, arguments) as call) if self._visitor in dotted(callee):
                return key in map(ast.dump, arguments) and self._variables.are_steady([call], {key})
        return False


def _shows_presence(test: ast.AST | None) -> Condition | None:
    if not isinstance(test, ast.Compare):
        return None
    return Condition(test, isinstance(test.ops[0], ast.In | ast.IsNot))


def _leaves_out_the_done(read: Read, seen: list[Write]) -> bool:
    """Whether the read is the `done` of `found - done`, which passes only add to."""
    return read.subtracted and all(each.kind in (Kind.ADD, Kind.FILL) for each in seen)


def _is_beaten_in(test: ast.AST, write: Write, read: Read) -> bool:
    """Whether the write keeps an extreme, and the test is its `size > most` or its `most is None`."""
    comparisons = (each for each in ast.walk(test) if isinstance(each, ast.Compare))
    sides = (side for each in comparisons for side in (each.left, *each.comparators))
    parts = (part for side in sides for part in (side, *one_or_more(side)))
    compares = (is_same(part, each) for part in parts for each in write.operands)
    return write.kind is Kind.EXTREME and (read.of_presence or any(compares))


def _makes_or_drops(write: Write, place: Place) -> bool:
    is_shallow = len(write.place.steps) <= len(place.steps)
    goes_on = isinstance(write.action.statement, ast.Assign | ast.AugAssign) and write.is_update
    return is_shallow and not (goes_on and write.place.keys)
