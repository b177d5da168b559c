"""GitHub Actions workflow commands, which become annotations on the pull request."""

from collections.abc import Iterator

from guards.report.formats import text
from guards.report.formats.escaping import printable
from guards.report.model import Report
from guards.rules import manual


def render(report: Report) -> str:
    return "\n".join((*_commands(report), text.verdict(report), ""))


def _commands(report: Report) -> Iterator[str]:
    for error in report.errors:
        place = {"file": error.path, "line": error.line or 1}
        yield _command({**place, "title": "authority-guard could not check"}, [printable(error.message)])
    for finding in report.findings:
        place = {"file": finding.path, "line": finding.line, "col": finding.column}
        # The job's log shows the message but not the properties, so the message has the place too.
        headline = printable(f"{finding.path}:{finding.line}: {finding.rule}: {finding.message}")
        lines = [headline, *text.chain(finding.chain), f"fix: {manual.fix(finding)}"]
        yield _command({**place, "title": f"authority-guard ({finding.rule})"}, lines)


def _command(properties: dict[str, object], lines: list[str]) -> str:
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    message = _data("\n".join(lines))
    return f"::error {listed}::{message}"


def _data(value: str) -> str:
    return value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(value: str) -> str:
    return printable(_data(value).replace(":", "%3A").replace(",", "%2C"))
