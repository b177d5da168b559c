"""The report for programs. Each finding has a line of its own, which is also the fast way to write it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from guards.project.errors import Error
from guards.report.causes import Cause, causes
from guards.report.model import Audit, Report
from guards.rules.findings import Finding, Place, Reach, Step

VERSION = 1


def render(report: Report) -> str:
    return document(*_members(report))


def render_audit(audit: Audit) -> str:
    modules = (
        {
            "module": module.module,
            "path": module.path,
            "symbols": module.symbols,
            "reaches": list(map(reach, module.reaches)),
        }
        for module in audit.modules
    )
    return document(*_members(audit.report), f'"modules": {array(modules)}')


def render_why(symbol: str, reaches: Sequence[Reach], errors: Sequence[Error]) -> str:
    return document(
        f'"symbol": {json.dumps(symbol)}',
        f'"errors": {array(map(asdict, errors))}',
        f'"reaches": {array(map(reach, reaches))}',
    )


def array(items: Iterable[object]) -> str:
    """A JSON array with an item on each line."""
    lines = ",\n  ".join(map(json.dumps, items))
    return f"[\n  {lines}\n ]" if lines else "[]"


def document(*members: str) -> str:
    return ",\n ".join((f'{{"version": {VERSION}', *members)) + "}\n"


def _members(report: Report) -> tuple[str, ...]:
    return (
        f'"checked": {json.dumps(asdict(report.checked))}',
        f'"errors": {array(map(asdict, report.errors))}',
        f'"notes": {array(map(asdict, report.notes))}',
        f'"selected": {json.dumps(report.selected)}',
        f'"causes": {array(map(_cause, causes(report.findings)))}',
        f'"findings": {array(map(_finding, report.findings))}',
    )


def _cause(cause: Cause) -> dict[str, object]:
    first = cause.first
    return {
        "id": cause.id,
        "rule": first.rule,
        "path": first.path,
        "line": first.line,
        "message": first.message,
        "findings": len(cause.findings),
        "fix": cause.fix,
    } | _cell(first)


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "scope": finding.scope,
        "symbol": finding.symbol,
        "authority": finding.authority,
        "phase": finding.phase,
        "message": finding.message,
        "fingerprint": finding.fingerprint,
        "cause": finding.cause,
        "occurrences": finding.occurrences,
        "uses": [{"path": place.path, "line": place.line} | _cell(place) for place in finding.uses],
        "chain": _chain(finding.chain),
    } | _cell(finding)


def _cell(where: Finding | Place | Step) -> dict[str, object]:
    return {"cell": where.cell} if where.cell else {}


def reach(found: Reach) -> dict[str, object]:
    return {
        "rule": found.rule,
        "authority": found.authority,
        "phase": found.phase,
        "chain": _chain(found.chain),
    }


def _chain(steps: Sequence[Step]) -> list[dict[str, object]]:
    return [
        {"symbol": step.symbol, "path": step.path, "line": step.line}
        | _cell(step)
        | ({"by_name": True} if step.by_name else {})
        for step in steps
    ]
