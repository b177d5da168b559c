"""Four small lanes that score the same turns with and without the operators. The cases are model-labelled.

Each lane has controls that need no operator: a direct look-up, and a question that has no answer.
"""

from dataclasses import dataclass

from kernel.graph.operators import MAX_HOPS
from kernel.graph.propositions import Node, Proposition, PropositionGraph
from kernel.graph.turns import Intent, IntentKind, Turn, run_turn
from kernel.graph.vault import Vault

__all__ = ["LANES", "Lane", "LaneScore", "score_lane"]


@dataclass(frozen=True, slots=True)
class Lane:
    name: str
    facts: tuple[str, ...]  # Each is a path: "node relation node relation node ...".
    cases: tuple[tuple[Intent, Node | None], ...]
    aliases: tuple[tuple[Node, Node], ...] = ()  # Each pair of names shares a point.


@dataclass(frozen=True, slots=True)
class LaneScore:
    lane: str
    cases: int
    with_operators: int
    without_operators: int


def score_lane(lane: Lane) -> LaneScore:
    facts = [
        Proposition(*words[start : start + 3])
        for words in map(str.split, lane.facts)
        for start in range(0, len(words) - 1, 2)
    ]
    points = {name: (index, 0, 0) for index, names in enumerate(lane.aliases) for name in names}
    graph, vault = PropositionGraph(facts), Vault(facts, points)

    def correct(use_operators: bool) -> int:
        turns = (
            (run_turn(intent, graph, vault, use_operators=use_operators), end) for intent, end in lane.cases
        )
        return sum(
            isinstance(turn, Turn) and (turn.conclusion.tail if turn.conclusion else None) == end
            for turn, end in turns
        )

    return LaneScore(lane.name, len(lane.cases), correct(True), correct(False))


def _lookup(subject: Node, relation: str) -> Intent:
    return Intent(IntentKind.LOOKUP, subject, (relation,))


def _closure(subject: Node, relation: str, max_hops: int = MAX_HOPS) -> Intent:
    return Intent(IntentKind.CLOSURE, subject, (relation,), max_hops)


def _chain(subject: Node, *relations: str) -> Intent:
    return Intent(IntentKind.CHAIN, subject, relations)


LANES = (
    Lane(
        "inference_closure",
        facts=(
            "wren is_a bird is_a vertebrate is_a animal",
            "oak is_a tree is_a plant",
            "wren eats spider eats fly",
            "spoke part_of wheel part_of bicycle",
        ),
        cases=(
            (_closure("wren", "is_a"), "animal"),
            (_closure("bird", "is_a"), "animal"),
            (_closure("oak", "is_a"), "plant"),
            (_closure("spoke", "part_of"), "bicycle"),
            (_lookup("wren", "is_a"), "bird"),
            (_closure("animal", "is_a"), None),
        ),
    ),
    Lane(
        "multi_step_reasoning",
        facts=(
            "plough before sow before sprout before flower before ripen before harvest before mill",
            "rock beats scissors beats paper beats rock",
        ),
        cases=(
            (_closure("plough", "before", 3), "flower"),
            (_closure("sprout", "before"), "mill"),
            (_closure("plough", "before"), "harvest"),
            (_closure("rock", "beats"), "paper"),
            (_lookup("harvest", "before"), "mill"),
            (_closure("plough", "beats"), None),
        ),
    ),
    Lane(
        "compositionality",
        facts=(
            "ada mother bea employer mill located_in leeds located_in england",
            "ada employer bank located_in york",
            "bea mother cora born_in hull",
        ),
        cases=(
            (_chain("ada", "mother", "employer"), "mill"),
            (_chain("ada", "employer", "located_in"), "york"),
            (_chain("ada", "mother", "mother", "born_in"), "hull"),
            (_chain("ada", "mother", "employer", "located_in", "located_in"), "england"),
            (_lookup("ada", "mother"), "bea"),
            (_chain("ada", "employer", "mother"), None),
        ),
    ),
    Lane(
        "cross_domain_transfer",
        facts=(
            "note within bar within movement within symphony",
            "moon within solar_system within galaxy",
            "brine seasoned_with salt",
            "sodium_chloride contains sodium group alkali_metal",
            "venus orbits sun",
        ),
        aliases=(("salt", "sodium_chloride"), ("morning_star", "venus")),
        cases=(
            (_closure("note", "within"), "symphony"),
            (_closure("moon", "within"), "galaxy"),
            (_chain("brine", "seasoned_with", "contains", "group"), "alkali_metal"),
            (_chain("morning_star", "orbits"), "sun"),
            (_lookup("brine", "seasoned_with"), "salt"),
            (_chain("pepper", "contains"), None),
        ),
    ),
)
