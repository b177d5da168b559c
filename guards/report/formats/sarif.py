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
from guards.rules.findings import Finding, Step

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

Node = dict[str, object]


def render(report: Report) -> str:
    rules = sorted({finding.rule for finding in report.findings} | (manual.rules().keys() - {manual.CUSTOM}))
    keys = hosted.distinct(finding.fingerprint for finding in report.findings)
    run = {
        "tool": {"driver": {"name": "authority-guard", "version": version(), "rules": [*map(_rule, rules)]}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {
                "executionSuccessful": not report.errors,
                "toolExecutionNotifications": [_notification(error) for error in report.errors],
            }
        ],
        "results": [
            _result(finding, rules.index(finding.rule), key)
            for finding, key in zip(report.findings, keys, strict=True)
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
    result: Node = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": "error",
        "message": _message(hosted.description(finding)),
        "locations": [_location(finding.path, {"startLine": finding.line, "startColumn": finding.column})],
        "partialFingerprints": {"authorityGuard/v1": key},
        "occurrenceCount": finding.occurrences,
    }
    if finding.chain:
        result["codeFlows"] = [{"threadFlows": [{"locations": _flow(finding)}]}]
    return result


def _flow(finding: Finding) -> list[Node]:
    """GitHub wants a file for each step, so an outside name is shown where it is used."""
    flow: list[Node] = []
    place = _location(finding.path, {"startLine": finding.line})
    for step in finding.chain:
        if step.path is not None:
            place = _location(step.path, _region(step))
        flow.append({"location": {**place, "message": _message(step.symbol)}})
    return flow


def _region(step: Step) -> Node:
    snippet = {"snippet": {"text": step.source}} if step.source else {}
    return {"startLine": step.line or 1, **snippet}


def _notification(error: Error) -> Node:
    location = _location(error.path, {"startLine": error.line or 1})
    return {"level": "error", "message": _message(error.message), "locations": [location]}


def _location(path: str, region: Node) -> Node:
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> Node:
    """In a SARIF message, `{0}` is a placeholder and `[a](b)` is a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text}
