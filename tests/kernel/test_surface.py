"""What the kernel exposes, and what importing it loads."""

import dataclasses
import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import kernel.spine

ROOT = Path(__file__).parents[2]
NEVER_PRODUCED = {
    *("answer", "final_answer", "served_output", "proof", "verdict", "confidence", "score", "rank"),
    *("selected_candidate", "best_candidate", "promotion", "mutation"),
    *("teaching_update", "pack_update", "policy_update", "identity_update"),
}


def test_no_record_on_the_spine_is_mutable_or_speaks_with_authority():
    names = [module.name for module in pkgutil.walk_packages(kernel.spine.__path__, "kernel.spine.")]
    members = [member for name in names for member in vars(importlib.import_module(name)).values()]
    records = {each for each in members if isinstance(each, type) and dataclasses.is_dataclass(each)}
    assert kernel.CandidateOperatorResult in records
    for record in records:
        assert record.__dataclass_params__.frozen, record
        assert not {*record.__slots__, *dir(record)} & NEVER_PRODUCED, record


def test_an_operator_loads_nothing_that_reads_prose_or_solves():
    code = "import sys, kernel.spine.operators.builders; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "kernel.spine.operators.table" in loaded
    apart = ("kernel.spine.frame_builder", "kernel.spine.lexicon", "kernel.problems", "kernel.cli", "guards")
    assert [name for name in loaded if name.startswith(apart)] == []


@pytest.mark.parametrize("page", ["kernel-spine.md", "kernel-graph.md"])
def test_the_manuals_python_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})


def test_each_test_that_the_rules_page_cites_exists():
    cited = re.findall(r"`(test_\w+)`", (ROOT / "docs/kernel-rules.md").read_text(encoding="utf-8"))
    source = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    assert cited
    assert [name for name in cited if f"def {name}(" not in source] == []
