"""The searches against slow ones that list every path, and what a turn says of how it went."""

import random
from dataclasses import replace

import pytest

from kernel import (
    Intent,
    IntentKind,
    Proposition,
    PropositionGraph,
    TargetedIntent,
    Vault,
    path_recall,
    run_turn,
    transitive_walk,
)
from kernel.graph.conformal import inner_product, point_of_name
from kernel.graph.operators import GRAPH_OPERATORS

NAMES = "abcdef"


def facts(text):
    return [Proposition(*fact.split()) for fact in text.split(",")]


def small_worlds(count):
    """Seeded facts with branches and cycles, a test of which names are one entity, a vault and a chain."""
    draw = random.Random(0)
    for _ in range(count):
        rows = {
            (draw.choice(NAMES), draw.choice("rs"), draw.choice(NAMES)) for _ in range(draw.randint(4, 18))
        }
        known = [Proposition(*row) for row in sorted(rows)]
        placed = {name: (draw.randrange(2), 0, 0) for name in draw.sample(NAMES, draw.randrange(4))}
        at = {name: placed.get(name, point_of_name(name)) for name in NAMES}
        same = {(a, b) for a in NAMES for b in NAMES if inner_product(at[a], at[b]) == 0}
        yield known, same, Vault(known, placed), tuple(draw.choices("rs", k=draw.randint(1, 5)))


def test_recall_equals_a_brute_force_search():
    outcomes = set()
    for known, same, vault, chain in small_worlds(150):
        chains = [()]
        for relation in chain:
            longer = [
                (*each, fact)
                for each in chains
                for fact in known
                if fact.relation == relation and (fact.head, each[-1].tail if each else "a") in same
            ]
            if not longer:
                break
            chains = longer
        steps = [sorted(set(step), key=lambda f: (f.tail, f.head)) for step in zip(*chains, strict=True)]
        expected = list(dict.fromkeys(fact for step in steps for fact in step))
        assert [entry.proposition for entry in path_recall(vault, "a", chain)] == expected

        turn = run_turn(Intent(IntentKind.CHAIN, "a", chain), vault.graph, vault)
        complete = len(chains[0]) == len(chain)
        assert turn.path == min(tuple(fact.tail for fact in each) for each in chains)
        assert turn.explanation.ends == tuple(sorted({each[-1].tail for each in chains if complete}))
        assert (turn.conclusion is not None) == complete
        outcomes.add((complete, len(chains) > 1))
    assert len(outcomes) == 4


def test_the_first_recall_still_follows_the_least_branch():
    for known, same, vault, chain in small_worlds(60):
        visited, scanned = ["a"], []
        for relation in chain:
            matches = [f for f in known if f.relation == relation and (f.head, visited[-1]) in same]
            least = min(matches, key=lambda fact: (fact.tail, fact.head), default=None)
            if least is None or any((least.tail, name) in same for name in visited):
                break
            visited.append(least.tail)
            scanned.append(least)
        assert [entry.proposition for entry in GRAPH_OPERATORS[1].function(vault, "a", chain)] == scanned


def test_a_walk_with_a_target_equals_a_breadth_first_search():
    lengths = set()
    for known, _, vault, chain in small_worlds(150):
        level, paths = [("a",)], [("a",)]
        for _ in chain:
            level = [(*p, f.tail) for p in level for f in known if (f.head, f.relation) == (p[-1], "r")]
            paths += sorted(level)
        for target in NAMES:
            expected = next((list(path[1:]) for path in paths if path[-1] == target), [])
            assert transitive_walk(vault.graph, "a", "r", len(chain), to=target) == expected
            lengths.add(len(expected))
    assert lengths >= {0, 1, 2, 3}


def test_recall_looks_up_each_entity_once_in_a_step(monkeypatch):
    """Eight names that all lead to each other have 32,768 chains of five steps."""
    vault = Vault(Proposition(head, "r", tail) for head in "abcdefgh" for tail in "abcdefgh")
    asked, entries = [], Vault.entries
    monkeypatch.setattr(Vault, "entries", lambda *arguments: asked.append(arguments) or entries(*arguments))
    assert len(path_recall(vault, "a", ["r"] * 5)) == 64
    assert len(asked) == 1 + 4 * 8


WALK = Intent(IntentKind.CLOSURE, "a", ("r",))
TO_D = TargetedIntent(IntentKind.CLOSURE, "a", ("r",), target="d")
CHAIN = Intent(IntentKind.CHAIN, "a", ("r", "r"))


@pytest.mark.parametrize(
    ("known", "intent", "path", "stop", "passed_branch"),
    [
        ("a r b, b r c", WALK, "bc", "end", False),
        ("a r b, b r c", replace(WALK, max_hops=2), "bc", "end", False),
        ("a r b, b r c", replace(WALK, max_hops=1), "b", "hop_limit", False),
        ("a r b, b r a", WALK, "b", "cycle", False),
        ("a r b, a r c, c r d", WALK, "b", "end", True),
        ("a r b, a r c", replace(WALK, kind=IntentKind.LOOKUP), "b", "end", True),
        ("a r b, a r c, c r d", TO_D, "cd", "target", False),
        ("a r b, a r c, c r d", replace(TO_D, max_hops=1), "", "hop_limit", False),
        ("a r b, b r a, d r a", TO_D, "", "end", False),
        ("a r b, a r c, c r a", CHAIN, "ca", "end", False),
        ("b r a", WALK, "", "end", False),
        ("b r c", WALK, "", "unknown_name", False),
        ("a s b", WALK, "", "unknown_name", False),
        ("a r b", TO_D, "", "unknown_name", False),
        ("b r c", CHAIN, "", "unknown_name", False),
    ],
)
def test_a_turn_says_why_it_stopped(known, intent, path, stop, passed_branch):
    turn = run_turn(intent, PropositionGraph(facts(known)), Vault(facts(known)))
    assert (turn.path, turn.explanation.stop) == (tuple(path), stop)
    assert turn.explanation.passed_branch == passed_branch


def test_a_target_needs_a_closure_a_name_and_the_second_operator_set():
    vault = Vault(facts("a r d"))
    for refusal in (
        transitive_walk(vault.graph, "a", "r", 5, to=4),
        run_turn(replace(TO_D, kind=IntentKind.CHAIN), vault.graph, vault),
        run_turn(TO_D, vault.graph, vault, operator_set_version="graph_operators.v1"),
        run_turn(WALK, vault.graph, vault, operator_set_version="graph_operators.v9"),
    ):
        assert refusal.reason_code == "malformed_input"
