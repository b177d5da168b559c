"""Keeps the graph between runs, so that an edit is paid for only where it matters.

Each point is stored with what judging it consulted: the text of some modules, and only the interfaces of
others. It is reused while none of that has changed. All else that a judgement depends on is in the
snapshot's key: the names of the modules, the policy's declarations, and the guard itself.
"""

import json
from typing import Any

from guards.linker import interface
from guards.linker.interface import Moves
from guards.linker.outside import Outside
from guards.linker.points import Effects, Hit, Point
from guards.project.cache import digest, tool_digest
from guards.project.modules import Modules

_WORTH_SAVING = 0.1  # the share of points that must be new; below it, judging them again is cheaper
_GONE = Point("", "")  # only points that read the edited text lead to one, and they go too


class Snapshot:
    def __init__(self, modules: Modules, outside: Outside) -> None:
        self._modules = modules
        names = [
            (each.name, each.is_package, each.native, not each.path)
            for each in modules.sources.modules.values()
        ]
        declared = outside.declared, sorted(outside.opaque)
        self.key = digest(tool_digest(), ascii((names, declared)).encode())
        self.effects: dict[Point, Effects] = {}
        if stored := modules.cache.get(self.key):
            self._restore(*json.loads(stored))
        self._restored = len(self.effects)

    def _restore(
        self, versions: dict[str, str], points: list[Any], masks: list[str], rows: list[Any]
    ) -> None:
        consulted = [int(mask, 16) for mask in masks]
        known = [
            Point(mode, name, index, _value(argument) if argument else ())
            for mode, name, index, argument in points
        ]
        stored = [
            Effects(
                offsets and list(zip(offsets, map(known.__getitem__, targets), strict=True)),
                hits and list(map(Hit._make, hits)),
                reads,
                consulted[mask],
            )
            for mask, offsets, targets, hits, reads in rows
        ]
        changed, moves = self._changes(versions)  # as late as can be, since it waits for the parser
        shifted = _renumber(known, moves)
        for point, effects, (_, offsets, targets, _, _) in zip(known, stored, rows, strict=False):
            if effects.consulted & changed or point is _GONE:
                continue
            if not shifted.isdisjoint(targets):
                effects.edges[:] = sorted(zip(offsets, map(known.__getitem__, targets), strict=True))
            self.effects[point] = effects

    def _changes(self, versions: dict[str, str]) -> tuple[int, dict[str, Moves]]:
        """The bits of what has changed, and where the parts of each unchanged interface have moved."""
        modules, changed, found = self._modules, 0, {}
        edited = [name for name, key in versions.items() if key != modules.key_of(name)]
        modules.request(edited)
        for name in edited:
            old, new = modules.earlier(name, versions[name]), modules[name]
            moves = None if not old or old.failure or new.failure else interface.moves(old.facts, new.facts)
            changed |= modules.text_bit(name)
            if moves is None:
                changed |= modules.bits[name]
            else:
                found[name] = moves
        return changed, found

    def save(self) -> None:
        modules = self._modules
        if not modules.cache.enabled or len(self.effects) <= self._restored * (1 + _WORTH_SAVING):
            return
        numbers = {point: number for number, point in enumerate(self.effects)}
        masks: dict[int, int] = {}
        rows = [
            (
                masks.setdefault(effects.consulted, len(masks)),
                [offset for offset, _ in effects.edges],
                [numbers.setdefault(target, len(numbers)) for _, target in effects.edges],
                effects.hits,
                effects.reads,
            )
            for effects in self.effects.values()
        ]
        everything = 0
        for mask in masks:
            everything |= mask
        versions = {name: modules.key_of(name) for name, bit in modules.bits.items() if bit & everything}
        data = versions, list(numbers), [f"{mask:x}" for mask in masks], rows
        modules.cache.put(self.key, json.dumps(data, separators=(",", ":")).encode())


def _renumber(points: list[Point], moves: dict[str, Moves]) -> set[int]:
    """Brings the points up to date, and returns the places of those that differ."""
    shifted = set()
    for number, point in enumerate(points if moves else ()):
        if point.argument or point.module in moves:
            try:
                points[number] = interface.moved(point, moves)
            except KeyError:
                points[number] = _GONE
            if points[number] != point:
                shifted.add(number)
    return shifted


def _value(stored: list[Any]) -> tuple[Any, ...]:
    return tuple(_value(part) if isinstance(part, list) else part for part in stored)
