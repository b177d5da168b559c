"""Conflicts between a loop and the helpers that know the same objects by the same names.

Those are the methods of its `self`, and the functions that are defined beside it. A function of the module
counts for what it writes to its arguments. A helper's keys go by other names, so two places are compared only
if one of them has no key.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import permutations
from typing import NamedTuple, TypeAlias

from guards.ir.passes.functions import Calls
from guards.ir.passes.one_pass import Pass
from guards.ir.passes.places import Place
from guards.ir.passes.writes import Kind, Write
from guards.ir.trees import dotted

Helper: TypeAlias = Callable[[tuple[str, ...]], ast.FunctionDef | None]
"""Finds a helper's definition by the dotted name of the callee."""

_NAMING = (ast.Call, ast.Attribute)
_MOST_HELPERS = 8


class _Accesses(NamedTuple):
    writes: list[Write]
    reads: set[Place]
    named: Sequence[tuple[str, ...]] = ()


class Helpers:
    """Finds conflicts between loops and their helpers, and caches what each helper reads and writes."""

    def __init__(self, helper: Helper, of_module: Helper) -> None:
        self._helper, self._of_module = helper, of_module
        self._known: dict[ast.FunctionDef, _Accesses] = {}
        self._lending: dict[ast.FunctionDef, dict[str, list[Write]]] = {}

    def written_by(self, call: ast.Call) -> set[str]:
        """The roots of the caller's places that the call writes, if the callee is in this file."""
        function = self._helper(name := dotted(call.func))
        writes = (*self._lent(call), *(self._of(function, name[0]).writes if function else ()))
        return {each.place.root for each in writes}

    def _lent(self, call: ast.Call) -> list[Write]:
        """What a function writes to the variables that it is given, under the caller's names."""
        name = dotted(call.func)
        function = self._helper(name) or self._of_module(name)
        if function is None or not any(isinstance(each, ast.Name) for each in call.args):
            return []
        parameters = [each.arg for each in function.args.args[len(name) - 1 :]]
        pairs = zip(parameters, call.args, strict=False)
        given = {each: argument.id for each, argument in pairs if isinstance(argument, ast.Name)}
        if function not in self._lending:
            self._lending[function] = Calls(function).one(set(parameters)).shared
        writes = (
            each for root in given for each in self._lending[function].get(root, ()) if not each.rebinds
        )
        return [each._replace(place=Place(given[each.place.root], each.place.steps)) for each in writes]

    def conflicts(self, one: Pass, parts: Iterable[ast.AST]) -> Iterator[str]:
        """The roots of the places where the loop or a helper writes, and another reads or writes differently.

        `parts` are all the syntax nodes of the loop.
        """
        found: dict[ast.FunctionDef, _Accesses] = {}
        names = _named(parts)
        for name in names:
            if (function := self._helper(name)) and function not in found and len(found) < _MOST_HELPERS:
                found[function] = self._of(function, name[0])
                names += found[function].named
        for writer, other in permutations([_accesses(one), *found.values()], 2) if found else ():
            yield from (each.place.root for each in writer.writes if _disturbs(each, other))
        values = (each.statement.value for each in one.actions if isinstance(each.statement, ast.Expr))
        lent = (write for each in values if isinstance(each, ast.Call) for write in self._lent(each))
        if shared := [each for each in lent if not one.variables.is_own(each.place.root)]:
            own = _accesses(one)
            yield from (each.place.root for each in shared if _disturbs(each, own))

    def _of(self, function: ast.FunctionDef, receiver: str) -> _Accesses:
        if function not in self._known:
            parameters = [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]
            one = Calls(function).one(set(parameters) - {receiver})
            own = {*parameters, *(one.variables.values.keys() - one.shared.keys())} - {receiver}
            self._known[function] = _accesses(one, own)._replace(named=_named(ast.walk(function)))
        return self._known[function]


def _accesses(one: Pass, own: Set[str] = frozenset()) -> _Accesses:
    reads = [each for test in one.behind for each in one.reads(test)]
    reads += (each for action in one.actions for each in one.values_read(action))
    return _Accesses(
        [each for root, writes in one.shared.items() if root not in own for each in writes],
        {each.place for each in reads if each.place.root not in own},
    )


def _named(parts: Iterable[ast.AST]) -> list[tuple[str, ...]]:
    """What is called, and the attributes that may be properties."""
    named = (each.func if type(each) is ast.Call else each for each in parts if type(each) in _NAMING)
    return [*dict.fromkeys(dotted(each) for each in named if isinstance(each, ast.expr))]


def _disturbs(write: Write, other: _Accesses) -> bool:
    """Whether the write conflicts with what the other code reads or writes.

    Inference judges a plain store. A read of a place that `other` also writes is judged with `other`.
    """
    place = write.place
    if write.kind in (Kind.STORE, Kind.DEFAULT) and not place.keys:
        return False
    meeting = [each for each in other.writes if place.meets(each.place)]
    rivals = (each for each in meeting if each.kind not in (Kind.STORE, Kind.DEFAULT))
    if write.kind not in (Kind.STORE, Kind.DEFAULT) and any(
        not (place.keys and each.place.keys) and not write.is_like(each) for each in rivals
    ):
        return True
    return not meeting and any(each.sees(place) and not (each.keys and place.keys) for each in other.reads)
