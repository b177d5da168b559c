"""GitLab's Code Quality report."""

from guards.report.formats import hosted
from guards.report.formats.escaping import printable
from guards.report.formats.json_report import array
from guards.report.model import Report
from guards.rules.findings import fingerprint


def render(report: Report) -> str:
    """An error is an issue too, or a run that could not check would show as a clean one."""
    rows = [
        ("error", "blocker", printable(e.message), e.path, e.line or 1, fingerprint(e.path, e.message))
        for e in report.errors
    ]
    rows += [(f.rule, "major", hosted.description(f), f.path, f.line, f.fingerprint) for f in report.findings]
    keys = hosted.distinct(row[-1] for row in rows)
    issues = (
        {
            "description": description,
            "check_name": check,
            "fingerprint": key,
            "severity": severity,
            "location": {"path": path, "lines": {"begin": line}},
        }
        for (check, severity, description, path, line, _), key in zip(rows, keys, strict=True)
    )
    return array(issues) + "\n"
