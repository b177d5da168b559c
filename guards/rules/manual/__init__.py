"""What each rule means. `rules.toml` is the one source of `explain`, the fixes, SARIF help and the docs."""

import json
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path

from guards.policy.rulebook import CUSTOM_PREFIX
from guards.rules.findings import Excuse, Finding

CUSTOM = f"{CUSTOM_PREFIX}*"


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    summary: str
    details: str
    fix: str
    flagged: Mapping[str, str]
    """The files of a small project that breaks the rule. Unless it has a policy, `core` is guarded."""
    clean: Mapping[str, str]
    """The files that differ in a near miss that passes."""


@cache
def rules() -> Mapping[str, Rule]:
    tables = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
    return {name: Rule(name, **table) for name, table in tables.items()}


def rule(name: str) -> Rule:
    """A project's own rules share one text."""
    return replace(rules()[CUSTOM], name=name) if name.startswith(CUSTOM_PREFIX) else rules()[name]


@dataclass(frozen=True, slots=True)
class Advice:
    """What `advice.toml` holds."""

    usual: Sequence[str]
    ways: Mapping[str, str]
    arguments: Mapping[str, str]
    concerns: Mapping[str, str]
    authorities: Mapping[str, str]


@cache
def advice() -> Advice:
    return Advice(**tomllib.loads(Path(__file__).with_name("advice.toml").read_text(encoding="utf-8")))


def fix(finding: Finding, excuses: Iterable[Excuse] = ()) -> str:
    """`excuses` stand in for the finding's own, where it speaks for several."""
    lines = policy_lines(excuses or filter(None, [finding.excuse]))
    if finding.excuse and finding.excuse.key == "allow-import-time":
        is_unseen = finding.rule == "unproven"
        change = (
            "import it only where it is needed" if is_unseen else "move this out of the module's top level"
        )
    else:
        change = finding.fix or rule(finding.rule).fix
    return f"{change}, or add {' and '.join(f'`{each}`' for each in lines)}" if lines else change


def policy_lines(excuses: Iterable[Excuse]) -> list[str]:
    """As TOML, a line for each key."""
    return [
        f"{key} = {json.dumps([each.value for each in group], ensure_ascii=False)}"
        for key, group in groupby(sorted(set(excuses)), key=lambda each: each.key)
    ]
