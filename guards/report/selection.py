"""`--select`: reports some rules only."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from guards.policy.model import Policy, PolicyError
from guards.policy.names import did_you_mean
from guards.policy.rulebook import AUTHORITY_RULES, STRUCTURAL_RULES
from guards.report.model import Audit, Report
from guards.rules.findings import Reach

_UNUSED = "unused-waiver"


class Selection:
    def __init__(self, policy: Policy, rules: Sequence[str]) -> None:
        """With no rules, all are selected. A misspelt one would pass in silence, and so is an error."""
        known = {*AUTHORITY_RULES, *STRUCTURAL_RULES, *(rule for _, rule in policy.authorities)}
        if unknown := [each for each in rules if each not in known]:
            raise PolicyError(
                f"--select: unknown rule {each!r}{did_you_mean(each, known)}" for each in unknown
            )
        if _UNUSED in rules:
            raise PolicyError(f"--select: only a run of all the rules reports {_UNUSED}")
        self.rules = tuple(dict.fromkeys(rules))

    def report(self, report: Report) -> Report:
        if not self.rules:
            return report
        findings = tuple(each for each in report.findings if each.rule in self.rules)
        return replace(report, findings=findings, selected=self.rules)

    def reaches(self, reaches: Iterable[Reach]) -> tuple[Reach, ...]:
        return tuple(each for each in reaches if not self.rules or each.rule in self.rules)

    def audit(self, audit: Audit) -> Audit:
        modules = tuple(replace(each, reaches=self.reaches(each.reaches)) for each in audit.modules)
        return Audit(modules, self.report(audit.report))
