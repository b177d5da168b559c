"""GitLab's Code Quality report."""

from guards.report.formats import hosted
from guards.report.formats.json_report import array
from guards.report.model import Report
from guards.rules.findings import fingerprint


def render(report: Report) -> str:
    """An error is an issue too, or a run that could not check would show as a clean one."""
    rows = [
        ("error", "blocker", hosted.explained(e), hosted.anchor_of(e), fingerprint(e.path, e.message))
        for e in report.errors
    ]
    rows += [
        (f.rule, "major", hosted.description(f), hosted.anchor_of(f), f.fingerprint)
        for f in hosted.results(report)
    ]
    keys = hosted.distinct(row[-1] for row in rows)
    issues = (
        {
            "description": description,
            "check_name": check,
            "fingerprint": key,
            "severity": severity,
            "location": {"path": place.path, "lines": {"begin": place.line}},
        }
        for (check, severity, description, place, _), key in zip(rows, keys, strict=True)
    )
    return array(issues) + "\n"
