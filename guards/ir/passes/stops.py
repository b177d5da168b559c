"""A loop that stops early shows its order, unless it comes to the same end whichever passes were made."""

import ast
from collections.abc import Callable, Iterator, Set

from guards.ir.passes.actions import Action
from guards.ir.passes.one_pass import Pass
from guards.ir.passes.writes import YIELDED, Kind, Write
from guards.ir.trees import names_in, root_name


class Stops:
    """Judges what the `break`, `return` and `raise` statements of a loop let out about its order."""

    def __init__(self, one: Pass) -> None:
        self._pass = one
        self._all = [each for each in one.actions if each.stops]
        self._breaks = [each for each in self._all if isinstance(each.statement, ast.Break)]
        self._returns = [each for each in self._all if isinstance(each.statement, ast.Return)]

    def differ(self, bound: Set[str]) -> bool:
        """Whether what leaves the loop depends on how far it got. `bound` are the names that it binds."""
        statements = (each.statement for each in self._pass.actions)
        messages = (each.msg for each in statements if isinstance(each, ast.Assert) and each.msg)
        named = {
            name for each in (*(each.statement for each in self._all), *messages) for name in names_in(each)
        }
        outcomes = {ast.dump(each.statement) for each in (*self._breaks, *self._returns)}
        errors = (each.statement for each in self._all if isinstance(each.statement, ast.Raise))
        told = (read for each in errors for read in self._pass.reads(each) if self._pass.seen_at(read.place))
        return len(outcomes) > 1 or not named.isdisjoint(bound) or any(told)

    def half_done(self, handed: Set[str]) -> Iterator[Write]:
        """The writes that a stop leaves made by only some passes, where later code can see that.

        After a `return`, only what is yielded and changes to `handed` or returned objects can be seen.
        """
        stops = self._breaks or self._returns
        lasting = {YIELDED.root, *handed, *(name for each in stops for name in names_in(each.statement))}
        for each in self._pass.writes() if stops else ():
            is_seen = self._breaks or (each.place.root in lasting and not each.rebinds)
            if is_seen and not (self._is_scratch(each) or self._is_whole(each, stops)):
                yield each

    def interrupted(self, renewed: Set[str]) -> Iterator[Write]:
        """The writes that an error in any pass leaves half done, but for those to the `renewed` locals."""
        writes = self._pass.writes()
        return (each for each in writes if not (self._is_scratch(each) or each.place.root in renewed))

    def _is_scratch(self, write: Write) -> bool:
        """Whether it changes an object that each pass begins anew."""
        return self._pass.variables.is_begun(write.place.root) and not write.rebinds

    def cut_calls_short(self, written_by: Callable[[ast.Call], Set[str]], handed: Set[str]) -> bool:
        """Whether a call is made for its effect in the passes before a stop, and later code can see that.

        `written_by` gives the roots that a helper is known to change. Before a `break`, any method counts.
        """
        variables = self._pass.variables
        for action in self._pass.actions if self._breaks or self._returns else ():
            match action.statement:
                case ast.Expr(ast.Call(callee) as call) if not any(self._pass.writes(action)):
                    roots = {*written_by(call)}
                    if not self._breaks:
                        roots &= handed
                    elif isinstance(callee, ast.Attribute):
                        roots.add(root_name(callee))
                    is_once = self._is_final(action) and variables.are_steady([call])
                    if not (is_once or all(map(variables.is_begun, roots))):
                        return True
        return False

    def _is_whole(self, write: Write, stops: list[Action]) -> bool:
        """Whether the write's place ends the same wherever the loop stops, as with `found = True; break`."""
        one = self._pass
        if write.kind is Kind.REMOVE and all(self._finds_empty(write, each) for each in stops):
            return True
        if not (one.is_steady(write) and (write.rebinds or one.variables.are_steady([write.target]))):
            return False
        if self._is_final(write.action) and all(self._comes_with(write, each) for each in stops):
            return True
        if write.kind is not Kind.CONSTANT:
            return False
        is_first = not one.deciding(write.action) and all(map(write.action.precedes, stops))
        return is_first or all(self._waits_for(write, each) for each in stops)

    def _is_final(self, action: Action) -> bool:
        """Whether a stop follows the action on the same conditions, so that the action runs at most once."""
        return any(action.conditions == each.conditions and action.precedes(each) for each in self._all)

    def _comes_with(self, write: Write, stop: Action) -> bool:
        return any(
            each.action.conditions == stop.conditions and each.place == write.place and each.is_like(write)
            for each in self._pass.writes()
        )

    def _finds_empty(self, removal: Write, stop: Action) -> bool:
        """Whether the loop stops only once nothing is left, as with `if not hits: break`."""
        tests = (each.test for each in stop.conditions if each.outcome is False)
        places = (self._pass.variables.place_of(each) for each in tests if isinstance(each, ast.expr))
        return removal.place in places

    def _waits_for(self, flag: Write, stop: Action) -> bool:
        """Whether the loop stops only once the flag is set, as with `if has_a and has_b: break`."""
        tests = (each.test for each in stop.conditions if not isinstance(each.test, ast.BoolOp))
        return any(each.place == flag.place for test in tests for each in self._pass.reads(test))
