"""How building, walking and recalling grow with the number of edges.

python benchmarks/kernel_graph.py [EDGES ...]
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from kernel import Proposition, PropositionGraph, Vault, path_recall, transitive_walk

T = TypeVar("T")
HOPS, QUERIES, ROUNDS = 5, 200, 51


def timed(task: Callable[[], T], per: int) -> tuple[T, float]:
    """The task's result, and its microseconds of processor time for each of `per` items."""
    start = time.process_time()
    result = task()
    return result, (time.process_time() - start) * 1e6 / per


def build(edges: int) -> tuple[PropositionGraph, Vault]:
    """Build one long cycle from shuffled edges. The baseline puts the same edges into a bare dict."""
    facts = [Proposition(f"n{index}", "next", f"n{(index + 1) % edges}") for index in range(edges)]
    random.Random(0).shuffle(facts)
    baseline = timed(lambda: {(fact.head, fact.relation): fact.tail for fact in facts}, edges)[1]
    graph, graph_time = timed(lambda: PropositionGraph(facts), edges)
    vault, vault_time = timed(lambda: Vault(facts), edges)
    print(
        f"{edges:>9,} edges, µs an edge: graph {graph_time:.1f}, vault {vault_time:.1f}, dict {baseline:.2f}"
        f" (graph {graph_time / baseline:.0f} times the dict)"
    )
    return graph, vault


def query_time(query: Callable[[str], object], edges: int, generator: random.Random) -> float:
    """Time queries from heads drawn afresh, so that a large graph is not read from the processor's cache."""
    heads = [f"n{generator.randrange(edges)}" for _ in range(QUERIES)]
    paths, taken = timed(lambda: [query(head) for head in heads], QUERIES)
    assert all(isinstance(path, list) and len(path) == HOPS for path in paths)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="*", type=int, default=[1_000, 10_000, 100_000, 1_000_000])
    sizes = sorted(parser.parse_args().edges)
    stores = [build(edges) for edges in sizes]
    queries = {
        "walk": [partial(transitive_walk, graph, relation="next", max_hops=HOPS) for graph, _ in stores],
        "recall": [partial(path_recall, vault, relation_chain=("next",) * HOPS) for _, vault in stores],
    }
    generator = random.Random(0)
    for name, by_size in queries.items():
        rounds = [
            [query_time(query, edges, generator) for query, edges in zip(by_size, sizes, strict=True)]
            for _ in range(ROUNDS)
        ]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        for edges, median in zip(sizes, medians, strict=True):
            print(f"{edges:>9,} edges, {name}: {median:.1f} µs, {median / medians[0]:.2f} times the smallest")


if __name__ == "__main__":
    main()
