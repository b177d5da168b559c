"""The baseline: the findings that a project had when it took on the guard, so that only new ones fail."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from guards.policy import user_files
from guards.policy.model import PolicyError
from guards.policy.wording import counted
from guards.project.errors import Error
from guards.report.model import Report
from guards.report.outdated import Outdated
from guards.rules.findings import Finding, fingerprint

FILE = "authority-baseline.json"
VERSION = 2

_UNUSED = "unused-waiver"
_OUTDATED = (
    "has format version 1, which is matched loosely and whose stale entries are not reported; "
    "run `authority-guard baseline --prune` to rewrite it"
)
_START_AGAIN = "restore it, or delete it and run `authority-guard baseline`"


class Entry(NamedTuple):
    """Entries sort by their fields in this order. All but the last two are there for the reader."""

    symbol: str
    rule: str
    authority: str
    fingerprint: str
    occurrences: int


Entries = Mapping[str, Entry]
"""By fingerprint."""


@dataclass(frozen=True, slots=True)
class Baseline:
    entries: Entries = field(default_factory=dict)
    version: int = VERSION

    @property
    def uses(self) -> int:
        return sum(entry.occurrences for entry in self.entries.values())

    @property
    def is_outdated(self) -> bool:
        """Release 0.1 wrote it, and filed some findings in other ways than they are filed today."""
        return self.version < VERSION and bool(self.entries)


def of(findings: Iterable[Finding]) -> Baseline:
    """An unused waiver is not recorded: it would stay in the code, ready to hide the next use."""
    return Baseline(
        _gathered(
            Entry(finding.symbol, finding.rule, finding.authority, finding.fingerprint, finding.occurrences)
            for finding in findings
            if finding.rule != _UNUSED
        )
    )


def pruned(recorded: Baseline, findings: Sequence[Finding]) -> Baseline:
    """What is recorded and still found, with no count raised."""
    current, allowed = of(findings).entries, _allowed(recorded, findings)
    return Baseline(
        {
            key: entry._replace(occurrences=min(entry.occurrences, allowed[key]))
            for key, entry in current.items()
            if key in allowed
        }
    )


def _allowed(baseline: Baseline, findings: Sequence[Finding]) -> dict[str, int]:
    """For each fingerprint that the baseline covers, how many uses it may have."""
    if baseline.is_outdated:
        return Outdated(baseline.entries.values()).allowed(findings)
    return {key: entry.occurrences for key, entry in baseline.entries.items()}


def read(directory: Path) -> Baseline:
    """Empty if there is no file. A damaged one raises `PolicyError`."""
    if not (directory / FILE).exists():
        return Baseline()
    text = user_files.read_text(directory / FILE)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        cause = "holds a merge conflict" if "\n<<<<<<<" in text else f"is not valid JSON: {error.msg}"
        raise PolicyError(f"{FILE}:{error.lineno}: {cause}; {_START_AGAIN}") from error
    if not isinstance(document, dict) or "version" not in document:
        raise PolicyError(f"{FILE}: has no 'version'; {_START_AGAIN}")
    if type(document["version"]) is not int or not 1 <= document["version"] <= VERSION:
        raise PolicyError(
            f"{FILE}: has format version {document['version']!r}, and this release reads 1 to {VERSION}"
        )
    if not isinstance(document.get("findings"), list):
        raise PolicyError(f"{FILE}: has no list of 'findings'; {_START_AGAIN}")
    entries = [_entry(number, fields) for number, fields in enumerate(document["findings"], 1)]
    # A line that a merge has doubled must not allow twice the uses.
    entries.sort(key=lambda entry: -entry.occurrences)
    return Baseline({entry.fingerprint: entry for entry in entries}, document["version"])


def write(directory: Path, baseline: Baseline) -> None:
    """One entry a line, so that a diff shows what was added and two branches can be merged."""
    lines = ",".join(f"\n    {json.dumps(entry._asdict())}" for entry in sorted(baseline.entries.values()))
    text = f'{{\n  "version": {VERSION},\n  "findings": [{lines}\n  ]\n}}\n'
    user_files.replace(directory / FILE, text.encode())


def apply(directory: Path, baseline: Baseline, report: Report, *, whole: bool) -> Report:
    """Drop the recorded findings. Only a `whole` run without errors can tell that an entry is stale."""
    if not baseline.entries:
        return report
    current, allowed = of(report.findings).entries, _allowed(baseline, report.findings)
    findings, notes = [], report.notes
    for finding in report.findings:
        if finding.fingerprint not in allowed or finding.fingerprint not in current:
            findings.append(finding)
            continue
        found, recorded = current[finding.fingerprint].occurrences, allowed[finding.fingerprint]
        if found > recorded:
            message = f"{finding.message} ({found} uses, and the baseline records {recorded})"
            findings.append(replace(finding, message=message))
    checked = replace(report.checked, baselined=len(report.findings) - len(findings))
    if baseline.is_outdated:
        notes += (Error(FILE, None, _OUTDATED),)
    elif whole and not report.errors:
        findings += _stale(directory, baseline.entries, current)
    return replace(
        report, findings=tuple(sorted(findings, key=Finding.sort_key)), checked=checked, notes=notes
    )


def _gathered(entries: Iterable[Entry]) -> Entries:
    baseline: dict[str, Entry] = {}
    for entry in entries:
        if twin := baseline.get(entry.fingerprint):
            entry = twin._replace(occurrences=twin.occurrences + entry.occurrences)
        baseline[entry.fingerprint] = entry
    return baseline


def _entry(number: int, fields: object) -> Entry:
    match fields:
        case {
            "symbol": str(symbol),
            "rule": str(rule),
            "authority": str(authority),
            "fingerprint": str(key),
            "occurrences": int(occurrences),
        } if occurrences > 0:
            return Entry(symbol, rule, authority, key, occurrences)
    raise PolicyError(
        f"{FILE}: entry {number} needs the strings 'symbol', 'rule', 'authority' and 'fingerprint', "
        f"and a whole number of 'occurrences' above zero; {_START_AGAIN}"
    )


def _stale(directory: Path, baseline: Entries, current: Entries) -> list[Finding]:
    found = {key: current[key].occurrences if key in current else 0 for key in baseline}
    stale = [entry for key, entry in baseline.items() if found[key] < entry.occurrences]
    if not stale:
        return []
    line_of = {
        key: number
        for number, line in enumerate(user_files.read_text(directory / FILE).split("\n"), 1)
        for key in re.findall(r'"fingerprint"\s*:\s*"([^"]*)"', line)
    }
    return [
        Finding(
            rule=_UNUSED,
            path=FILE,
            line=line_of.get(entry.fingerprint, 1),
            column=1,
            scope="",
            symbol=entry.symbol,
            authority=entry.authority,
            phase="call",
            message=f"the baseline records {counted(entry.occurrences, 'use')} of {entry.authority} "
            f"({entry.rule}) by {entry.symbol}, and the code has {found[entry.fingerprint] or 'none'}",
            fingerprint=fingerprint(_UNUSED, entry.fingerprint),
        )
        for entry in stale
    ]
