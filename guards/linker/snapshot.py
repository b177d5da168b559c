"""Keeps the graph between runs, so that an edit is paid for only where it matters.

Each point is stored with the modules that judging it consulted, and is reused while none of them has
changed. All else that a judgement depends on is in the snapshot's key: the names of the modules, the
policy's declarations, and the guard itself.
"""

import json
from typing import Any

from guards.linker.outside import Outside
from guards.linker.points import Effects, Hit, Point
from guards.project.cache import digest, tool_digest
from guards.project.modules import Modules

_WORTH_SAVING = 0.1  # the share of points that must be new; below it, judging them again is cheaper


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
        modules = self._modules
        changed = sum({modules.bits[name] for name, key in versions.items() if key != modules.key_of(name)})
        consulted = [int(mask, 16) for mask in masks]
        known = [
            Point(mode, name, index, _value(argument) if argument else ())
            for mode, name, index, argument in points
        ]
        for point, (mask, offsets, targets, hits, reads) in zip(known, rows, strict=False):
            if not consulted[mask] & changed:
                edges = (
                    list(zip(offsets, map(known.__getitem__, targets), strict=True)) if offsets else offsets
                )
                self.effects[point] = Effects(
                    edges, hits and list(map(Hit._make, hits)), reads, consulted[mask]
                )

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


def _value(stored: list[Any]) -> tuple[Any, ...]:
    return tuple(_value(part) if isinstance(part, list) else part for part in stored)
