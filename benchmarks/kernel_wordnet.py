"""Recall on WordNet's nouns: is any chain missed, and does the time follow the entries or the paths?

python benchmarks/kernel_wordnet.py DATA.NOUN

The file is `data.noun` of WordNet 3.0, from Debian's `wordnet-base`. It exits 1 if a chain is missed.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from kernel import Proposition, Vault, path_recall
from kernel.graph.operators import GRAPH_OPERATORS

RELATIONS = {
    "@": "is_a", "~": "has_kind", "#p": "part_of", "%p": "has_part", "#m": "member_of", "%m": "has_member",
    "@i": "instance_of", "~i": "has_instance",
}  # fmt: skip
PAIRS = [("is_a", "is_a"), ("is_a", "part_of"), ("part_of", "is_a"), ("has_part", "has_part")]
PAIRS += [("has_kind", "has_part"), ("member_of", "member_of")]
UP_AND_DOWN = ("has_kind", "is_a", "has_kind", "is_a", "has_kind")
Tails = dict[tuple[str, str], set[str]]


def read(path: Path) -> Iterator[Proposition]:
    """A node is a synset, named by its first word and its offset."""
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = [line.partition("|")[0].split() for line in lines if line[:1].isdigit()]
    names = {row[0]: f"{row[4]}.{row[0]}" for row in rows}
    for row in rows:
        for at in range(5 + 2 * int(row[3], 16), len(row), 4):
            if row[at] in RELATIONS and row[at + 2] == "n":
                yield Proposition(names[row[0]], RELATIONS[row[at]], names[row[at + 1]])


def missed(vault: Vault, tails: Tails) -> int:
    """Put each pair of relations to every noun that starts it, and compare with a join of the facts."""
    asked = wrong = chains = formerly = 0
    for first, second in PAIRS:
        for head in [head for head, relation in tails if relation == first]:
            joined = [(mid, end) for mid in tails[head, first] for end in tails.get((mid, second), ())]
            if joined:
                expected = {Proposition(head, first, mid) for mid, _ in joined}
                expected |= {Proposition(mid, second, end) for mid, end in joined}
                asked, chains = asked + 1, chains + len(joined)
                wrong += {each.proposition for each in path_recall(vault, head, (first, second))} != expected
                formerly += len(GRAPH_OPERATORS[1].function(vault, head, (first, second))) < 2
    print(f"{asked:,} two-step queries with {chains:,} chains: {wrong} differ from the join")
    print(f"path_recall.v1 finds no chain for {formerly:,} of them")
    return wrong + (not asked)


def time_five_steps(vault: Vault, tails: Tails, head: str) -> None:
    paths = Counter([head])
    for relation in UP_AND_DOWN:
        before, paths = paths, Counter()
        for node, count in before.items():
            paths.update(dict.fromkeys(tails.get((node, relation), ()), count))
    times = []
    for _ in range(5):
        start = time.process_time()
        entries = path_recall(vault, head, UP_AND_DOWN)
        times.append(time.process_time() - start)
    each = f"{min(times) * 1e3:.1f} ms, {min(times) * 1e6 / len(entries):.0f} µs an entry"
    print(f"{head:<24}{paths.total():>12,} paths {len(entries):>6,} entries: {each}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nouns", type=Path)
    vault = Vault(read(parser.parse_args().nouns))
    tails: Tails = defaultdict(set)
    for head, relation, tail in vault.graph.rows:
        tails[head, relation].add(tail)
    print(f"{len(vault.graph.rows):,} facts")
    by_kinds = sorted(
        (-len(kinds), head) for (head, relation), kinds in tails.items() if relation == "has_kind"
    )
    for rank in (1000, 100, 10, 0):
        time_five_steps(vault, tails, by_kinds[rank][1])
    return 1 if missed(vault, tails) else 0


if __name__ == "__main__":
    sys.exit(main())
