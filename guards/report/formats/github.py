"""GitHub Actions workflow commands, which become annotations on the pull request."""

from guards.project.errors import Error
from guards.report.formats import hosted, text
from guards.report.formats.escaping import printable
from guards.report.model import Report
from guards.rules import manual
from guards.rules.findings import Finding

MOST_ANNOTATIONS = 10  # of each level, that GitHub shows for a step


def render(report: Report) -> str:
    failures: list[Error | Finding] = [*report.errors, *hosted.results(report)]
    lines = [*map(_annotation, failures[:MOST_ANNOTATIONS])]
    if rest := failures[MOST_ANNOTATIONS:]:
        left_out = f"{len(rest):,} more left out, since GitHub shows {MOST_ANNOTATIONS}; the log lists them"
        lines += [_command("warning", {"title": "authority-guard"}, [left_out])]
        lines += (_logged("also", _headline(each)) for each in rest)
    lines += (_logged("note", str(each)) for each in report.notes)
    return "\n".join((*lines, text.verdict(report), ""))


def _headline(found: Finding | Error) -> str:
    return str(found) if isinstance(found, Error) else f"{text.located(found)}: {found.rule}: {found.message}"


def _annotation(found: Finding | Error) -> str:
    at = hosted.anchor_of(found)
    place = {"file": at.path, "line": at.line}
    if isinstance(found, Error):
        return _command(
            "error", {**place, "title": "authority-guard could not check"}, [hosted.explained(found)]
        )
    # The job's log shows the message but not the properties, so the message has the place too.
    lines = [printable(_headline(found)), *text.chain(found.chain), f"fix: {printable(manual.fix(found))}"]
    return _command("error", {**place, "col": at.column, "title": f"authority-guard ({found.rule})"}, lines)


def _logged(label: str, line: str) -> str:
    """A plain line. The runner would take `##[` for a command anywhere in it."""
    return f"{label}: {printable(line)}".replace("##[", "#\\x23[")


def _command(level: str, properties: dict[str, object], lines: list[str]) -> str:
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    message = _data("\n".join(lines))
    return f"::{level} {listed}::{message}"


def _data(value: str) -> str:
    return value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(value: str) -> str:
    return printable(_data(value).replace(":", "%3A").replace(",", "%2C"))
