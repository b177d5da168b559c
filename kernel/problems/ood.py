"""Out-of-distribution variants: the same graph under names, units and numbers that no public case has."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from itertools import filterfalse

from kernel.identity import digest
from kernel.problems.english import divisible
from kernel.problems.graph import MathProblemGraph, Operation, Possession, Quantity, Unknown
from kernel.problems.refusal import Reason, Refusal, refuse
from kernel.problems.registries import ENTITY_REGISTRY, MEASURE_REGISTRY, PUBLIC_WORDS, UNIT_REGISTRY
from kernel.problems.render import render, round_trips
from kernel.problems.verifier import evaluate

__all__ = ["OODVariant", "Transform", "generate_ood_variants"]

_SCALES = (2, 3, 5)


class Transform(StrEnum):
    """The classes of variant. Each replaces names and units, by its own mapping; the last also scales."""

    RENAME_ENTITIES = "rename_entities"
    RENAME_UNITS = "rename_units"
    SCALE_NUMBERS_BY_K = "scale_numbers_by_k"


@dataclass(frozen=True, slots=True)
class OODVariant:
    """A problem retold. The mappings are pairs of (original, replacement)."""

    transform: Transform
    problem: str
    expected_answer: Fraction
    expected_unit: str
    expected_graph_after_unrename: MathProblemGraph
    entity_mapping: tuple[tuple[str, str], ...]
    unit_mapping: tuple[tuple[str, str], ...]
    k: int

    def unrename(self, graph: MathProblemGraph) -> MathProblemGraph:
        """Undo the mappings and the scale on a graph that was parsed from this variant."""
        entities = {new: old for old, new in self.entity_mapping}
        units = {new: old for old, new in self.unit_mapping}
        return _relabel(graph, entities, units, Fraction(1, self.k))


def generate_ood_variants(
    problem: str, ground_truth_graph: MathProblemGraph, *, seed: int, n: int = 3
) -> tuple[OODVariant, ...] | Refusal:
    """Return `n` variants, taking the transforms in turn. The same arguments give the same variants.

    They are rendered from the graph. `problem` only supplies words to stay away from.
    """
    graph = ground_truth_graph
    if (type(problem), type(graph), type(seed), type(n)) != (str, MathProblemGraph, int, int) or n < 0:
        return refuse(Reason.INVALID_INPUT, "expected a text, its graph, an integer seed and a count")
    used = " ".join([problem, *graph.entities, *graph.units, *sorted(PUBLIC_WORDS)])
    taken = frozenset(re.findall("[a-z]+", used.lower()))
    if not isinstance(evaluate(graph), Quantity):
        return refuse(Reason.UNRENDERABLE, "the graph has no answer")
    pools = (
        (graph.entities, ENTITY_REGISTRY),
        (tuple(filterfalse(divisible, graph.units)), tuple(filter(round_trips, UNIT_REGISTRY))),
        (tuple(filter(divisible, graph.units)), MEASURE_REGISTRY),
    )
    draws = [(old, [word for word in registry if word.lower() not in taken]) for old, registry in pools]
    if any(len(old) > len(free) for old, free in draws):
        return refuse(Reason.UNRENDERABLE, "the graph has more entities or units than the registries")

    variants = []
    start = int(digest(hex(seed)), 16)
    for index in range(n):
        lap, turn = divmod(index, len(Transform))
        transform = tuple(Transform)[turn]
        k = _SCALES[(start + lap) % len(_SCALES)] if transform is Transform.SCALE_NUMBERS_BY_K else 1
        entities, counts, measures = (_draw(old, free, start + index) for old, free in draws)
        units = counts | measures
        retold = _relabel(graph, entities, units, Fraction(k))
        text, answer = render(retold), evaluate(retold)
        if isinstance(text, Refusal):
            return text
        assert isinstance(answer, Quantity), "renaming and scaling keep a possible story possible"
        mappings = tuple(entities.items()), tuple(units.items())
        variants.append(OODVariant(transform, text, answer.value, answer.unit, graph, *mappings, k))
    return tuple(variants)


def _draw(originals: Sequence[str], free: Sequence[str], start: int) -> dict[str, str]:
    return {word: free[(start + position) % len(free)] for position, word in enumerate(originals)}


def _relabel(
    graph: MathProblemGraph, entities: Mapping[str, str], units: Mapping[str, str], k: Fraction
) -> MathProblemGraph:
    def entity(name: str) -> str:
        return entities.get(name, name)

    def quantity(old: Quantity, factor: Fraction) -> Quantity:
        return Quantity(units.get(old.unit, old.unit), old.value * factor)

    def operation(op: Operation) -> Operation:
        operand = quantity(op.operand, Fraction(1) if op.kind.scales else k)
        return replace(op, actor=entity(op.actor), operand=operand, target=op.target and entity(op.target))

    asked = graph.unknown
    return MathProblemGraph(
        tuple(map(entity, graph.entities)),
        tuple(Possession(entity(held.entity), quantity(held.quantity, k)) for held in graph.initial_state),
        tuple(map(operation, graph.operations)),
        Unknown(asked.entity and entity(asked.entity), units.get(asked.unit, asked.unit)),
    )
