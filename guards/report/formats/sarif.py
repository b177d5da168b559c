"""SARIF 2.1.0, with what GitHub code scanning asks of it."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from guards.project.errors import Error
from guards.report.formats import explanation, hosted
from guards.report.formats.escaping import printable
from guards.report.model import Report
from guards.report.version import version
from guards.rules import manual
from guards.rules.findings import Finding

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

MOST_RESULTS = 5_000  # GitHub keeps no more, and rejects a file with over 25,000

Node = dict[str, object]


def render(report: Report) -> str:
    rules = sorted({finding.rule for finding in report.findings} | (manual.rules().keys() - {manual.CUSTOM}))
    results = hosted.results(report)
    kept = results[:MOST_RESULTS]
    keys = hosted.distinct(finding.fingerprint for finding in kept)
    notifications = [_notification("error", each) for each in report.errors]
    notifications += (_notification("note", each) for each in report.notes)
    if left_out := len(results) - len(kept):
        message = f"{left_out:,} more left out, since GitHub keeps {MOST_RESULTS:,}"
        notifications.append({"level": "warning", "message": _message(message)})
    run = {
        "tool": {"driver": {"name": "authority-guard", "version": version(), "rules": [*map(_rule, rules)]}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {
                "executionSuccessful": not report.errors,
                "toolExecutionNotifications": notifications,
            }
        ],
        "results": [
            _result(finding, rules.index(finding.rule), key) for finding, key in zip(kept, keys, strict=True)
        ],
        "properties": {"checked": asdict(report.checked)},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(name: str) -> Node:
    rule = manual.rule(name)
    return {
        "id": name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(rule.details.split())},
        "help": {"text": explanation.as_text(rule), "markdown": explanation.as_markdown(rule)},
        "defaultConfiguration": {"level": "error"},
    }


def _result(finding: Finding, rule_index: int, key: str) -> Node:
    at = hosted.anchor_of(finding)
    result: Node = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": "error",
        "message": _message(hosted.description(finding)),
        "locations": [_location(at.path, {"startLine": at.line, "startColumn": at.column})],
        # GitHub reads only the second. Left to itself, it hashes the line, and merges the findings on it.
        "partialFingerprints": {"authorityGuard/v1": key, "primaryLocationLineHash": f"{key[:16]}:1"},
        "occurrenceCount": finding.occurrences,
    }
    if finding.chain:
        result["codeFlows"] = [{"threadFlows": [{"locations": _flow(finding)}]}]
    return result


def _flow(finding: Finding) -> list[Node]:
    """GitHub wants a file for each step, so what the repository lacks is shown where it is used."""
    flow: list[Node] = []
    first = hosted.anchor_of(finding)
    place = _location(first.path, {"startLine": first.line})
    for step in finding.chain:
        if at := hosted.anchor(step):
            snippet = {"snippet": {"text": step.source}} if step.source and not step.cell else {}
            place = _location(at.path, {"startLine": at.line, **snippet})
        flow.append({"location": {**place, "message": _message(step.symbol)}})
    return flow


def _notification(level: str, error: Error) -> Node:
    notification: Node = {"level": level, "message": _message(hosted.explained(error))}
    if (at := hosted.anchor(error)) and at.path != ".":
        notification["locations"] = [_location(at.path, {"startLine": at.line})]
    return notification


def _location(path: str, region: Node) -> Node:
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> Node:
    """In a SARIF message, `{0}` is a placeholder and `[a](b)` is a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text}
