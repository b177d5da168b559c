"""What `diff` found, for people, for programs and for a pull request."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from guards.policy.wording import counted, first_few
from guards.report.difference import Difference, Shift, Standing
from guards.report.formats import json_report, text
from guards.report.formats.escaping import fenced, printable
from guards.rules.findings import Reach

_TITLES = {
    Standing.NEW_TO_PACKAGE: "Gained: a rule that is new to a package",
    Standing.NOW_ON_IMPORT: "Gained: now at import time",
    Standing.OTHER: "Gained",
}
MOST_IN_MARKDOWN = 100  # causes. GitHub drops a job's summary of more than 1 MiB

Group = Sequence[Shift]


def as_text(difference: Difference, palette: text.Palette = text.PLAIN) -> str:
    lines = []
    for title, groups in _sections(difference):
        lines += [f"{palette.strong}{title}{palette.reset}", ""]
        for group in groups:
            colour = palette.good if title == "Lost" else palette.bad
            lines.append(f"{colour}{group[0].rule}:{palette.reset} {printable(_headline(group))}")
            lines += [*text.chain(group[0].chain, palette), *_also(group), ""]
    return "\n".join((*lines, _verdict(difference), ""))


def as_json(difference: Difference) -> str:
    def shifts(groups: Sequence[Group]) -> str:
        return json_report.array(
            json_report.reach(Reach(each.rule, each.authority, each.phase, each.chain))
            | {"symbol": each.symbol, "cause": each.cause}
            for group in groups
            for each in group
        )

    return json_report.document(
        f'"errors": {json_report.array(map(asdict, difference.errors))}',
        f'"selected": {json.dumps(difference.selected)}',
        f'"gained": {shifts(difference.gained)}',
        f'"lost": {shifts(difference.lost)}',
    )


def as_markdown(difference: Difference) -> str:
    """Every name and line of the project stands in a code block, where nothing is markup."""
    lines, room = ["## Authority diff", "", _verdict(difference).replace("_", r"\_"), ""], MOST_IN_MARKDOWN
    if difference.errors:
        lines += [fenced("\n".join(text.errors(difference.errors[:MOST_IN_MARKDOWN]))), ""]
    for title, groups in _sections(difference):
        shown, room = groups[:room], max(room - len(groups), 0)
        lines += [f"### {title}", ""]
        for group in shown:
            headline = printable(f"{group[0].rule}: {_headline(group)}")
            lines += [fenced("\n".join((headline, *text.chain(group[0].chain), *_also(group)))), ""]
        if left := len(groups) - len(shown):
            lines += [f"{counted(left, 'more cause')} left out. `--format text` shows all.", ""]
    return "\n".join(lines)


def _sections(difference: Difference) -> Iterator[tuple[str, Sequence[Group]]]:
    for standing, groups in groupby(difference.gained, key=lambda group: group[0].standing):
        yield _TITLES[standing], list(groups)
    if difference.lost:
        yield "Lost", difference.lost


def _headline(group: Group) -> str:
    first = group[0]
    when = " at import time" if first.phase == "import" else ""
    return f"{first.symbol} -> {first.authority}{when}"


def _also(group: Group) -> Iterator[str]:
    authorities = list(dict.fromkeys(each.authority for each in group))[1:]
    symbols = list(dict.fromkeys(each.symbol for each in group))[1:]
    more = [first_few(authorities, 8)] if authorities else []
    more += [f"from {first_few(symbols)}"] if symbols else []
    if more:
        yield f"  also: {printable('; '.join(more))}"


def _verdict(difference: Difference) -> str:
    gained, lost = len(difference.gained), len(difference.lost)
    if difference.errors:
        start = f"Could not tell: {counted(len(difference.errors), 'error')}"
    else:
        start = f"Authority gained, from {counted(gained, 'cause')}" if gained else "No authority gained"
    start += (
        f", and lost from {counted(lost, 'cause')}" if lost and gained else ", and some lost" if lost else ""
    )
    compared = f"{start}; compared {counted(difference.modules, 'module')}."
    return f"{compared} {text.selection(difference.selected)}".rstrip()
