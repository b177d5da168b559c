"""The baseline: the findings that a project had when it took on the guard, so that only new ones fail."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from guards.policy import user_files
from guards.policy.model import PolicyError
from guards.policy.names import Names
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
_CONFLICT = re.compile(
    r"^<{7}.*?\n(?P<ours>.*?)(?:^\|{7}.*?)?^={7}\s*?\n(?P<theirs>.*?)^>{7}.*?\n", re.MULTILINE | re.DOTALL
)
_LINE_END = re.compile(r"\},?(?=[ \t\r]*\n\s*(?P<next>[{\]]))")
_START_AGAIN = "restore it, or delete it and run `authority-guard baseline`"


class Entry(NamedTuple):
    """Entries sort by their fields in this order. The first three are there for the reader."""

    symbol: str
    rule: str
    authority: str
    fingerprint: str
    occurrences: int
    behind: tuple[tuple[str, int], ...] = ()
    """The occurrences by the function that they are in, so that one cannot stand in for another."""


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
            Entry(
                finding.symbol,
                finding.rule,
                finding.authority,
                finding.fingerprint,
                finding.occurrences,
                finding.behind,
            )
            for finding in findings
            if finding.rule != _UNUSED
        )
    )


def pruned(recorded: Baseline, findings: Sequence[Finding]) -> Baseline:
    """What is recorded and still found, with no count raised."""
    current, allowed = of(findings).entries, _allowed(recorded, findings)
    kept = (_least(entry, allowed[key]) for key, entry in current.items() if key in allowed)
    return Baseline({each.fingerprint: each for each in kept if each.occurrences})


def _least(entry: Entry, other: Entry) -> Entry:
    """What both allow."""
    if not (entry.behind and other.behind):
        occurrences = min(entry.occurrences, other.occurrences)
        behind = entry.behind or other.behind
        is_whole = sum(count for _, count in behind) == occurrences
        return entry._replace(occurrences=occurrences, behind=behind if is_whole else ())
    both = Counter(dict(entry.behind)) & Counter(dict(other.behind))
    return entry._replace(occurrences=both.total(), behind=tuple(sorted(both.items())))


def _allowed(baseline: Baseline, findings: Sequence[Finding]) -> Entries:
    """For each fingerprint that the baseline covers, the uses that it may have."""
    if not baseline.is_outdated:
        return baseline.entries
    counts = Outdated(baseline.entries.values()).allowed(findings)
    return {key: Entry("", "", "", key, count) for key, count in counts.items()}


def read(directory: Path, *, merging: bool = False) -> Baseline:
    """Empty if there is no file. A damaged one raises `PolicyError`, as a conflict does unless `merging`."""
    if not (directory / FILE).exists():
        return Baseline()
    text = user_files.read_text(directory / FILE)
    if conflict := _CONFLICT.search(text):
        if merging:
            return _merged(
                *(_parsed(_CONFLICT.sub(rf"\g<{side}>", text), mending=True) for side in ("ours", "theirs"))
            )
        line = text.count("\n", 0, conflict.start()) + 1
        raise PolicyError(
            f"{FILE}:{line}: holds a merge conflict; `authority-guard baseline --prune` settles it"
        )
    return _parsed(text, mending=merging)


def _merged(ours: Baseline, theirs: Baseline) -> Baseline:
    """What either side records. Where both do, the less: each may have fixed a use."""
    entries = {**theirs.entries, **ours.entries}
    entries |= {
        key: _least(entries[key], theirs.entries[key]) for key in ours.entries.keys() & theirs.entries.keys()
    }
    return Baseline(entries, max(ours.version, theirs.version))


def _parsed(text: str, *, mending: bool) -> Baseline:
    """A merge may leave a comma too many or too few between the lines, which `mending` puts right."""
    if mending:
        text = _LINE_END.sub(lambda found: "}," if found["next"] == "{" else "}", text)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        cause = "holds a merge conflict" if "\n<<<<<<<" in text else f"is not valid JSON: {error.msg}"
        raise PolicyError(f"{FILE}:{error.lineno}: {cause}; {_START_AGAIN}") from error
    except RecursionError as error:
        raise PolicyError(f"{FILE}: nests its values too deeply; {_START_AGAIN}") from error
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
    lines = ",".join(f"\n    {json.dumps(_fields(entry))}" for entry in sorted(baseline.entries.values()))
    text = f'{{\n  "version": {VERSION},\n  "findings": [{lines}\n  ]\n}}\n'
    user_files.replace(directory / FILE, text.encode())


def _fields(entry: Entry) -> dict[str, object]:
    fields = entry._asdict()
    behind = dict(fields.pop("behind"))
    return fields | {"in": behind} if behind else fields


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
        if excess := _excess(current[finding.fingerprint], allowed[finding.fingerprint]):
            findings.append(replace(finding, message=f"{finding.message} ({excess})"))
    checked = replace(report.checked, baselined=len(report.findings) - len(findings))
    if baseline.is_outdated:
        notes += (Error(FILE, None, _OUTDATED),)
    elif whole and not report.errors:
        tests = Names(report.left_out)
        entries = {key: each for key, each in baseline.entries.items() if each.symbol not in tests}
        findings += _stale(directory, entries, current)
    return replace(
        report, findings=tuple(sorted(findings, key=Finding.sort_key)), checked=checked, notes=notes
    )


def _excess(found: Entry, recorded: Entry) -> str:
    if found.occurrences > recorded.occurrences:
        return f"{found.occurrences} uses, and the baseline records {recorded.occurrences}"
    fresh = Counter(dict(found.behind)) - Counter(dict(recorded.behind or found.behind))
    return f"the baseline does not record the use in {min(fresh) or 'a top level'}" if fresh else ""


def _gathered(entries: Iterable[Entry]) -> Entries:
    baseline: dict[str, Entry] = {}
    for entry in entries:
        if twin := baseline.get(entry.fingerprint):
            behind = tuple(sorted((Counter(dict(twin.behind)) + Counter(dict(entry.behind))).items()))
            entry = twin._replace(occurrences=twin.occurrences + entry.occurrences, behind=behind)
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
            **rest,
        } if occurrences > 0:
            behind = rest.get("in", {})
            if not (isinstance(behind, dict) and all(type(each) is int for each in behind.values())):
                raise PolicyError(
                    f"{FILE}: in entry {number}, 'in' must map names to numbers; {_START_AGAIN}"
                )
            return Entry(symbol, rule, authority, key, occurrences, tuple(sorted(behind.items())))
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
