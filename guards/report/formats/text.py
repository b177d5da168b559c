"""The report for people: each cause with a path and its fix, and a last line with the verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from guards.policy.rulebook import STRUCTURAL_RULES
from guards.policy.wording import counted, first_few
from guards.project.errors import Error
from guards.report.causes import Cause, Group, causes
from guards.report.formats.escaping import printable
from guards.report.model import Checked, Report
from guards.rules import manual
from guards.rules.findings import Excuse, Finding, Place, Step

_MOST_PLACES = 3  # where a line of policy accepts them all
_MANY_CAUSES = 10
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


def render(report: Report, palette: Palette = PLAIN, *, verbose: bool = False) -> str:
    """Errors are counted here, but listed by `errors`, since a command sends them to standard error."""
    notes = [f"note: {printable(str(each))}" for each in report.notes]
    notes += (f"left out: {printable(name)}, a test module" for name in report.left_out if verbose)
    entries = _entries(report.findings, palette, verbose=verbose)
    return "\n".join((*entries, *notes, verdict(report, palette), ""))


def failure(report: Report) -> str:
    """The verdict first, since a test runner's summary shows only the first line."""
    entries = _entries(report.findings, PLAIN, verbose=False)
    return "\n".join((verdict(report), "", *errors(report.errors), *entries)).strip()


def errors(found: Sequence[Error]) -> list[str]:
    return [f"error: {printable(str(error))}" for error in found]


def verdict(report: Report, palette: Palette = PLAIN) -> str:
    covered = f"{coverage(report.checked)} {selection(report.selected)}".rstrip()
    if report.ok:
        return f"{palette.good}Clean:{palette.reset} {covered}"
    faults = []
    if report.errors:
        faults.append(f"Could not check everything: {counted(len(report.errors), 'error')}")
    if report.findings:
        by_rule = Counter(finding.rule for finding in report.findings)
        rules = ", ".join(f"{count:,} {rule}" for rule, count in by_rule.most_common())
        faults.append(f"{counted(len(report.findings), 'finding')} ({rules})")
        if (count := len({each.cause for each in report.findings})) < len(report.findings):
            faults[-1] += f" from {counted(count, 'cause')}"
    return f"{palette.bad}{'; '.join(faults)}{palette.reset}; {covered}"


def selection(rules: Sequence[str], end: str = "") -> str:
    return f"Only these rules were selected: {printable(', '.join(rules))}.{end}" if rules else ""


def coverage(checked: Checked) -> str:
    taken = {"trusted": checked.trusted, "waived": checked.waived, "baselined": checked.baselined}
    parts = [f"{count:,} {label}" for label, count in taken.items() if count]
    notes = ", ".join(
        [*parts, f"{counted(checked.tests, 'test module')} left out"] if checked.tests else parts
    )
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


def located(where: Finding | Place | Step) -> str:
    """`shop/pricing.py:14`, or `study.ipynb:cell 3:14`."""
    return f"{where.path}:cell {where.cell}:{where.line}" if where.cell else f"{where.path}:{where.line}"


def excerpt(source: str) -> str:
    source = source.strip()
    return printable(source if len(source) <= _SOURCE_WIDTH else source[: _SOURCE_WIDTH - 3] + "...")


def _entries(findings: Sequence[Finding], palette: Palette, *, verbose: bool) -> Iterator[str]:
    found = causes(findings)
    named = {located(_last_step(each.first)) for each in found if not each.excuses}
    is_open = False
    for cause in found:
        is_brief = cause.group >= Group.IMPORT and bool(cause.excuses) and not verbose
        is_open = is_brief
        if verbose:
            for each in cause.findings:
                yield from _block(Cause(cause.id, (each,)), _others([each], set()), palette)
        elif is_brief:
            yield from _brief(cause, palette)
        else:
            unexcused = [each for each in cause.findings if not each.excuse]
            others = _others(unexcused, named) if unexcused else _others(cause.findings, set())
            yield from _block(cause, others, palette)
    yield from [""] * is_open
    if len(found) > 1:
        yield from _gateway(found)
        yield from _to_accept(found)


def _block(cause: Cause, others: Sequence[Place], palette: Palette) -> Iterator[str]:
    yield _headline(cause.first, palette)
    yield from chain(cause.first.chain, palette)
    more = [f"{printable(first_few(names))}"] if (names := _authorities(cause)[1:]) else []
    more += [f"at {_places(others, limit=_MOST_PLACES if cause.excuses else None)}"] if others else []
    more += [f"reached from {cause.symbols:,} guarded symbols"] if cause.symbols > 1 else []
    if more:
        yield f"  also: {'; '.join(more)}"
    yield f"  {palette.good}fix:{palette.reset} {printable(cause.fix)}"
    yield ""


def _brief(cause: Cause, palette: Palette) -> Iterator[str]:
    first = cause.first
    detail = (
        ""
        if cause.group is Group.DEPENDENCY
        else f" ({first_few(_authorities(cause), 2)}, at {located(_last_step(first))})"
    )
    count = f" ({counted(len(cause.findings), 'finding')})" if len(cause.findings) > 1 and not detail else ""
    yield _headline(first, palette) + printable(detail + count)
    yield f"  {palette.good}fix:{palette.reset} {printable(cause.fix)}"


def _last_step(finding: Finding) -> Finding | Step:
    return next((each for each in reversed(finding.chain) if each.path), finding)


def _others(findings: Sequence[Finding], named: set[str]) -> list[Place]:
    """The statements that no path shows. They are added to `named`, so that each is listed once."""
    named.add(located(_last_step(findings[0])))
    found = sorted(
        {place for each in findings for place in each.uses if located(place) not in named}, key=_in_file
    )
    named.update(map(located, found))
    return found


def _in_file(place: Place) -> tuple[str, int, int]:
    return place.path, place.cell or 0, place.line


def _places(places: Sequence[Place], limit: int | None) -> str:
    files = groupby(places[:limit], key=lambda each: located(each).rpartition(":")[0])
    shown = ", ".join(f"{file}:{','.join(str(each.line) for each in group)}" for file, group in files)
    return printable(shown) + (f" and {len(places) - limit:,} more" if limit and len(places) > limit else "")


def _authorities(cause: Cause) -> list[str]:
    return list(dict.fromkeys(finding.authority for finding in cause.findings))


def _gateway(found: Sequence[Cause]) -> Iterator[str]:
    """A logger of the project's own can lead to dozens of causes, and one entry answers them all."""
    chains = (each.first.chain for each in found if each.first.phase == "call")
    files = Counter(
        next((each.path for each in steps if each.path != steps[0].path), None) for steps in chains
    )
    del files[None]
    for file, count in files.most_common(1):
        if count >= max(_MANY_CAUSES, len(found) / 2):
            advice = "If it is safe here, put its module in `trusted`."
            yield f"{count:,} causes lie behind {printable(str(file))}. {advice}"


def _to_accept(found: Sequence[Cause]) -> Iterator[str]:
    """All the exceptions that the fixes name, as one piece to paste for each scope."""
    by_scope: dict[str, set[Excuse]] = defaultdict(set)
    for finding in (each for cause in found for each in cause.findings if each.excuse):
        by_scope[finding.scope].update(filter(None, [finding.excuse]))
    for scope, excuses in by_scope.items():
        name = f" {printable(first_few(scope.split(', ')))}" if len(by_scope) > 1 else ""
        yield f"To accept every exception that is named above, add this to the scope{name}:"
        yield from (f"    {printable(line)}" for line in manual.policy_lines(excuses))
    if any(not each.excuses and each.first.rule not in STRUCTURAL_RULES for each in found):
        yield "To accept one statement, end it with `# authority: allow[RULE] the reason`."
        yield ""
    elif by_scope:
        yield ""


def _headline(finding: Finding, palette: Palette) -> str:
    where = f"{palette.strong}{printable(located(finding))}:{finding.column}:{palette.reset}"
    return f"{where} {palette.bad}{finding.rule}:{palette.reset} {printable(finding.message)}"
