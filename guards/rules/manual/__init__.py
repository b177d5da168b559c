"""What each rule means. `rules.toml` is the one source of `explain`, the fixes, SARIF help and the docs."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from guards.policy.rulebook import CUSTOM_PREFIX, STRUCTURAL_RULES
from guards.rules.findings import Finding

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


def fix(finding: Finding) -> str:
    if finding.phase == "import" and finding.rule not in (*STRUCTURAL_RULES, "unproven"):
        return "move this out of the module's top level, or list the module in `allow-import-time`"
    return rule(finding.rule).fix
