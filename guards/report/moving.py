"""Restates a report from another folder, and joins the reports of several policies."""

import posixpath
from collections.abc import Sequence
from dataclasses import astuple, replace

from guards.project.sources import INSTALLED
from guards.report.model import Checked, Report
from guards.rules.findings import Finding


def moved(report: Report, prefix: str) -> Report:
    """`prefix` leads from the new folder to the policy's."""
    if prefix == ".":
        return report

    def move(path: str) -> str:
        return path if path.startswith(INSTALLED) else posixpath.normpath(posixpath.join(prefix, path))

    findings = tuple(
        replace(
            finding,
            path=move(finding.path),
            cause=f"{prefix}:{finding.cause}",
            chain=tuple(replace(step, path=step.path and move(step.path)) for step in finding.chain),
            uses=tuple(replace(place, path=move(place.path)) for place in finding.uses),
        )
        for finding in report.findings
    )
    errors = tuple(replace(error, path=move(error.path)) for error in report.errors)
    notes = tuple(replace(note, path=move(note.path)) for note in report.notes)
    return replace(report, findings=findings, errors=errors, notes=notes)


def joined(reports: Sequence[Report]) -> Report:
    """Their paths must start from one folder."""
    if len(reports) == 1:
        return reports[0]
    return Report(
        findings=tuple(
            sorted((each for report in reports for each in report.findings), key=Finding.sort_key)
        ),
        errors=tuple(dict.fromkeys(each for report in reports for each in report.errors)),
        checked=Checked(*map(sum, zip(*(astuple(report.checked) for report in reports), strict=True))),
        notes=tuple(each for report in reports for each in report.notes),
        left_out=tuple(each for report in reports for each in report.left_out),
        selected=max(report.selected for report in reports),
    )
