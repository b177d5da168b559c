"""What the formats for code hosts share: paths from the top of the repository, and one result a finding."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from guards.report.formats.escaping import printable
from guards.report.model import Report
from guards.rules import manual
from guards.rules.findings import Finding, fingerprint


def rebased(report: Report, prefix: str) -> Report:
    """`prefix` leads from the top of the repository to the policy's directory."""
    if prefix == ".":
        return report

    def moved(path: str) -> str:
        return posixpath.normpath(posixpath.join(prefix, path))

    findings = tuple(
        replace(
            finding,
            path=moved(finding.path),
            chain=tuple(replace(step, path=step.path and moved(step.path)) for step in finding.chain),
            uses=tuple(replace(place, path=moved(place.path)) for place in finding.uses),
            # Two projects in one repository may well have a finding with the same names.
            fingerprint=fingerprint(prefix, finding.fingerprint),
        )
        for finding in report.findings
    )
    errors = tuple(replace(error, path=moved(error.path)) for error in report.errors)
    notes = tuple(replace(note, path=moved(note.path)) for note in report.notes)
    return Report(findings, errors, report.checked, notes)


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
    return printable(f"{message}. Fix: {manual.fix(finding)}.")
