"""What the formats for code hosts share: paths from the top of the repository, and few results."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from guards.policy.rulebook import STRUCTURAL_RULES
from guards.project.errors import Error
from guards.project.sources import INSTALLED
from guards.report.formats.escaping import printable
from guards.report.model import Report
from guards.report.moving import moved
from guards.rules import manual
from guards.rules.findings import Finding, Step, fingerprint


def rebased(report: Report, prefix: str) -> Report:
    """`prefix` leads from the top of the repository to the policy's directory."""
    if prefix == ".":
        return report
    # Two projects in one repository may well have a finding with the same names.
    findings = (replace(each, fingerprint=fingerprint(prefix, each.fingerprint)) for each in report.findings)
    return moved(replace(report, findings=tuple(findings)), prefix)


def results(report: Report) -> list[Finding]:
    """One for each place in guarded code and rule: its first finding, counting the occurrences of all."""
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for each in report.findings:
        own = each.fingerprint if each.rule in STRUCTURAL_RULES else ""
        groups.setdefault((each.path, each.cell, each.line, each.column, each.rule, own), []).append(each)
    return [
        replace(group[0], occurrences=sum(each.occurrences for each in group)) for group in groups.values()
    ]


class Anchor(NamedTuple):
    """A place that a host can show."""

    path: str
    line: int
    column: int = 1


def anchor(where: Finding | Step | Error) -> Anchor | None:
    """None for a file that the repository lacks. A line in a notebook's cell is no line of its file."""
    if where.path is None or where.path.startswith(INSTALLED):
        return None
    if not isinstance(where, Error) and where.cell:
        return Anchor(where.path, 1)
    return Anchor(where.path, where.line or 1, where.column if isinstance(where, Finding) else 1)


def anchor_of(found: Finding | Error) -> Anchor:
    """What lies in a followed dependency is shown at the project's first step towards it."""
    places: tuple[Finding | Step | Error, ...]
    places = (found, *found.chain) if isinstance(found, Finding) else (found,)
    return next(filter(None, map(anchor, places)), Anchor(".", 1))


def explained(error: Error) -> str:
    """An error's message, with its place if a host cannot show that."""
    return printable(error.message if anchor(error) else str(error))


def distinct(fingerprints: Iterable[str]) -> Iterator[str]:
    """A host merges results that share a fingerprint, so each repeat gets one of its own."""
    seen: Counter[str] = Counter()
    for key in fingerprints:
        yield fingerprint(key, str(seen[key])) if seen[key] else key
        seen[key] += 1


def description(finding: Finding) -> str:
    """The whole finding on one line."""
    route = " -> ".join(step.symbol for step in finding.chain)
    message = f"{finding.message}: {route}" if len(finding.chain) > 1 else finding.message
    if finding.cell:
        message = f"Cell {finding.cell}, line {finding.line}: {message}"
    return printable(f"{message}. Fix: {manual.fix(finding)}.")
