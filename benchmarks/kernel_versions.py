"""Seal texts with an old checkout, and verify each trace with this one, on every pair of interpreters.

python benchmarks/kernel_versions.py OLD_CHECKOUT PROBLEMS.jsonl PYTHON [PYTHON ...]

Beside the problems, it seals sentences in other scripts, and sentences around characters whose class
depends on the interpreter. It exits 1 if a trace does not verify.
"""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SEAL = """
import json, sys
from kernel.identity import plain
from kernel.spine.practice import PracticeRecord, practice
records = map(practice, json.load(sys.stdin))
json.dump([plain(each) for each in records if isinstance(each, PracticeRecord)], sys.stdout)
"""
VERIFY = """
import json, sys
from kernel.spine.practice import PracticeRecord, verify
traces = json.load(sys.stdin)
json.dump([each["text"] for each in traces if type(verify(each)) is not PracticeRecord], sys.stdout)
"""
CLASSES = """
import json, sys
from benchmarks.kernel_characters import host_class
json.dump("".join(map(host_class, map(chr, range(0x40000)))), sys.stdout)
"""
WORDS = "北京 两 Иван Ελένη محمد דנה सीता ४ ๓ 서울 さくら İpek Straße ǅ ½ Ⅷ Zoe\u0308"
SHAPES = ("{} has 3 parks.", "Tom lost 4 {}s.", "Tom has {} coins.", "Ann has 2 cats, {} lost 4 coins.")


def run(python: str, checkout: Path, code: str, given: object = None) -> list:
    command = [python, "-B", "-c", code]
    return json.loads(subprocess.check_output(command, input=json.dumps(given), cwd=checkout, text=True))


def other_scripts(pythons: list[str]) -> list[str]:
    """Seeded: some characters from each way in which the interpreters agree or disagree on a class."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for code, classes in enumerate(zip(*(run(python, ROOT, CLASSES) for python in pythons), strict=True)):
        if not 0xD800 <= code <= 0xDFFF:
            groups.setdefault(classes, []).append(chr(code))
    draw = random.Random(0)
    chars = [char for group in groups.values() for char in draw.sample(group, min(len(group), 8))]
    return [shape.format(word) for word in [*WORDS.split(), *chars] for shape in SHAPES]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="a checkout of the release")
    parser.add_argument("problems", type=Path, help='JSON Lines with a "problem" on each line')
    parser.add_argument("pythons", nargs="+")
    arguments = parser.parse_args()
    lines = arguments.problems.read_text(encoding="utf-8-sig").splitlines()
    problems = [json.loads(line)["problem"] for line in lines if line.strip()]
    failed = 0
    for name, texts in (("problems", problems), ("other scripts", other_scripts(arguments.pythons))):
        for writer in arguments.pythons:
            traces = run(writer, arguments.old, SEAL, texts)
            for reader in arguments.pythons:
                faults = run(reader, ROOT, VERIFY, traces)
                failed += len(faults) + (not traces)
                print(
                    f"{name}: sealed by {writer}, on {reader}: {len(faults)} of {len(traces)} fail",
                    *faults[:3],
                )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
