"""Time an episode, and count how episodes end on files of problems.

python benchmarks/kernel_spine.py [PROBLEMS.jsonl ...]
"""

import argparse
import hashlib
import json
import statistics
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from kernel.cli.files import BadInput, read_json_lines
from kernel.identity import canonical, plain
from kernel.spine.contracts import assess_contract
from kernel.spine.cues import derive_cues
from kernel.spine.episode import run_episode
from kernel.spine.practice import PracticeRecord, practice, verify
from kernel.spine.residuals import project_residuals

TEXTS = ("Lena has 3 marbles.", "The jar holds 12 grams of iron.", "Tom lost 4 coins.")


def median_milliseconds(*tasks: Callable[[], object]) -> list[float]:
    """Run the tasks in turn, so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in tasks]
    for _ in range(500):
        for task, taken in zip(tasks, times, strict=True):
            start = time.perf_counter()
            task()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) * 1e3 for taken in times]


def time_episode(text: str) -> None:
    record = practice(text)
    assert isinstance(record, PracticeRecord) and record.closed
    frame, data = record.traces[0].episode.frame, plain(record)
    whole, from_frame, opening, baseline = median_milliseconds(
        lambda: practice(text),
        lambda: run_episode(frame),
        lambda: (project_residuals(assess_contract(frame)), derive_cues(frame)),
        lambda: hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest(),
    )
    from_residual = from_frame - opening
    print(
        f"{text:<33}text to seal {whole:.2f} ms, residual to seal {from_residual:.2f} ms:"
        f" {from_residual / baseline:.0f} times one json.dumps and SHA-256 of the trace"
    )


def count_outcomes(path: Path) -> None:
    problems, episodes = Counter[str](), Counter[str]()
    for where, line in read_json_lines(path):
        if not isinstance(text := line.get("problem"), str):
            raise BadInput(f'{where}: "problem" must be a string')
        record = practice(text)
        if not isinstance(record, PracticeRecord):
            problems[record.reason_codes[0]] += 1
            continue
        problems["verified" if verify(json.loads(canonical(record))) == record else "NOT VERIFIED"] += 1
        episodes.update(f"{trace.disposition} {trace.episode.gate.reason_code}" for trace in record.traces)
    print(f"\n{path.name}: {problems.total()} problems, {episodes.total()} episodes")
    for outcome, count in (*sorted(problems.items()), *sorted(episodes.items())):
        print(f"{count:>7}  {outcome}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help='JSON Lines with a "problem" on each line')
    files = parser.parse_args().files
    for text in TEXTS:
        time_episode(text)
    try:
        for path in files:
            count_outcomes(path)
    except BadInput as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
