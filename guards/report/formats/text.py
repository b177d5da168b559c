"""The report for people: each finding with its path and its fix, and a last line with the verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from guards.policy.rulebook import STRUCTURAL_RULES
from guards.policy.wording import counted, first_few
from guards.project.errors import Error
from guards.report.formats.escaping import printable
from guards.report.model import Checked, Report
from guards.rules import manual
from guards.rules.findings import Finding, Step

_PATHS_FOR_ONE_PLACE = 3
_SOURCE_WIDTH = 120


@dataclass(frozen=True, slots=True)
class Palette:
    strong: str = ""
    faint: str = ""
    bad: str = ""
    good: str = ""
    reset: str = ""


PLAIN = Palette()
COLOUR = Palette(strong="\x1b[1m", faint="\x1b[2m", bad="\x1b[1;31m", good="\x1b[32m", reset="\x1b[0m")


def render(report: Report, palette: Palette = PLAIN) -> str:
    """Errors are counted here, but listed by `errors`, since a command sends them to standard error."""
    notes = (f"note: {printable(str(each))}" for each in report.notes)
    return "\n".join((*_findings(report.findings, palette), *notes, verdict(report, palette), ""))


def failure(report: Report) -> str:
    """The verdict first, since a test runner's summary shows only the first line."""
    return "\n".join(
        (verdict(report), "", *errors(report.errors), *_findings(report.findings, PLAIN))
    ).strip()


def errors(found: Sequence[Error]) -> list[str]:
    return [f"error: {printable(str(error))}" for error in found]


def verdict(report: Report, palette: Palette = PLAIN) -> str:
    covered = coverage(report.checked)
    if report.ok:
        return f"{palette.good}Clean:{palette.reset} {covered}"
    faults = []
    if report.errors:
        faults.append(f"Could not check everything: {counted(len(report.errors), 'error')}")
    if report.findings:
        by_rule = Counter(finding.rule for finding in report.findings)
        rules = ", ".join(f"{count:,} {rule}" for rule, count in by_rule.most_common())
        faults.append(f"{counted(len(report.findings), 'finding')} ({rules})")
    return f"{palette.bad}{'; '.join(faults)}{palette.reset}; {covered}"


def coverage(checked: Checked) -> str:
    taken = {"trusted": checked.trusted, "waived": checked.waived, "baselined": checked.baselined}
    notes = ", ".join(f"{count:,} {label}" for label, count in taken.items() if count)
    covered = f"checked {counted(checked.modules, 'module')} and {counted(checked.symbols, 'symbol')}"
    return f"{covered} ({notes})." if notes else f"{covered}."


def chain(steps: Sequence[Step], palette: Palette = PLAIN) -> Iterator[str]:
    """A line for each step, in three columns: the symbol, its place and its source."""
    rows = [(_label(step), place(step), step.source) for step in steps]
    symbol_width = max((len(symbol) for symbol, where, _ in rows if where), default=0)
    place_width = max((len(where) for _, where, _ in rows), default=0)
    for symbol, where, source in rows:
        if not where:
            yield f"    {symbol}"
        elif not source:
            yield f"    {symbol:{symbol_width}}    {palette.faint}{where}{palette.reset}"
        else:
            where = f"{palette.faint}{where:{place_width}}{palette.reset}"
            yield f"    {symbol:{symbol_width}}    {where}    {excerpt(source)}"


def _label(step: Step) -> str:
    return printable(f"{step.symbol} (matched by name)" if step.by_name else step.symbol)


def place(step: Step) -> str:
    if step.path is None:
        return ""
    return printable(step.path if step.line is None else located(step))


def located(where: Finding | Step) -> str:
    """`shop/pricing.py:14`, or `study.ipynb:cell 3:14`."""
    return f"{where.path}:cell {where.cell}:{where.line}" if where.cell else f"{where.path}:{where.line}"


def excerpt(source: str) -> str:
    source = source.strip()
    return printable(source if len(source) <= _SOURCE_WIDTH else source[: _SOURCE_WIDTH - 3] + "...")


def _findings(findings: Sequence[Finding], palette: Palette) -> Iterator[str]:
    for _, here in groupby(findings, key=lambda finding: (located(finding), finding.column)):
        alike: dict[tuple[str, str, str], list[Finding]] = {}
        for finding in here:
            if finding.rule in STRUCTURAL_RULES:
                yield from _block([finding], palette)
            else:
                alike.setdefault((finding.rule, finding.scope, finding.symbol), []).append(finding)
        yield from _exit(list(alike.values()), palette)


def _exit(groups: list[list[Finding]], palette: Palette) -> Iterator[str]:
    """One call out of the scope can reach dozens of authorities. The nearest few get their paths shown."""
    for group in groups:
        group.sort(key=lambda finding: len(finding.chain))
    groups.sort(key=lambda group: len(group[0].chain))
    for group in groups[:_PATHS_FOR_ONE_PLACE]:
        yield from _block(group, palette)
    if rest := groups[_PATHS_FOR_ONE_PLACE:]:
        for group in rest:
            yield f"{_headline(group[0], palette)} ({printable(first_few(_authorities(group), 1))})"
        yield f"  paths: authority-guard why {printable(rest[0][0].symbol)}"
        yield ""


def _block(group: list[Finding], palette: Palette) -> Iterator[str]:
    nearest = group[0]
    yield _headline(nearest, palette)
    yield from chain(nearest.chain, palette)
    if others := _authorities(group)[1:]:
        yield f"  also: {printable(first_few(others))}"
    yield f"  {palette.good}fix:{palette.reset} {manual.fix(nearest)}"
    yield ""


def _authorities(group: list[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.authority for finding in group))


def _headline(finding: Finding, palette: Palette) -> str:
    where = f"{palette.strong}{printable(located(finding))}:{finding.column}:{palette.reset}"
    return f"{where} {palette.bad}{finding.rule}:{palette.reset} {printable(finding.message)}"
