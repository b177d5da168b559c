"""What `audit` and `why` show on a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence

from guards.policy.rulebook import AUTHORITY_RULES, noun
from guards.policy.wording import counted
from guards.report.formats import text
from guards.report.formats.escaping import printable
from guards.report.formats.text import Palette
from guards.report.model import Audit
from guards.rules.findings import Reach


def in_rule_order(rules: Iterable[str]) -> list[str]:
    """The built-in rules as the manual lists them, and then the project's own."""
    present = set(rules)
    return [rule for rule in AUTHORITY_RULES if rule in present] + sorted(present - AUTHORITY_RULES.keys())


def render_audit(audit: Audit, palette: Palette) -> str:
    """A module a line. A rule that is reached by importing alone is marked, as one line can cause many."""
    width = max((len(printable(module.module)) for module in audit.modules), default=0)
    unread = {error.path for error in audit.report.errors}
    lines = []
    for module in audit.modules:
        phases = {reach.rule: reach.phase for reach in module.reaches}
        rules = ", ".join(rule + "*" * (phases[rule] == "import") for rule in in_rule_order(phases))
        if module.path in unread:
            rules = f"{palette.bad}not checked{palette.reset}"
        lines.append(f"{printable(module.module):{width}}  {rules or f'{palette.good}clean{palette.reset}'}")
    reaches = [reach for module in audit.modules for reach in module.reaches]
    if any(reach.phase == "import" for reach in reaches):
        lines.append(f"{palette.faint}* reached when the module is imported{palette.reset}")
    lines.append("")
    for phase, label in (("call", "Modules by rule"), ("import", "By importing alone")):
        if by_rule := Counter(reach.rule for reach in reaches if reach.phase == phase):
            lines.append(f"{label}: " + ", ".join(f"{r} {by_rule[r]:,}" for r in in_rule_order(by_rule)))
    if reaches:
        lines.append("For the paths, run `authority-guard why NAME`, or add `--format html`.")
    phases_of = [{reach.phase for reach in each.reaches} for each in audit.modules if each.path not in unread]
    clean = counted(phases_of.count(set()), "module") + " clean"
    if quiet := phases_of.count({"import"}):
        clean += f", and {quiet:,} more once imported"
    lines.append(
        f"{clean}; {text.coverage(audit.report.checked)} {text.selection(audit.report.selected)}".rstrip()
    )
    return "\n".join((*lines, ""))


def render_why(symbol: str, reaches: Sequence[Reach], complete: bool, palette: Palette) -> str:
    """What the symbol itself reaches comes before what importing it runs, which its neighbours share."""
    name = printable(symbol)
    rules = in_rule_order(reach.rule for reach in reaches)
    lines = []
    for reach in sorted(
        reaches, key=lambda each: (each.phase == "import", rules.index(each.rule), len(each.chain))
    ):
        when = " when imported" if reach.phase == "import" else ""
        lines.append(f"{palette.bad}{reach.rule}:{palette.reset} {name} reaches {noun(reach.rule)}{when}")
        lines += [*text.chain(reach.chain, palette), ""]
    if reaches:
        lines.append(f"{name} has {counted(len(reaches), 'path')} to an authority ({', '.join(rules)}).")
    elif complete:
        lines.append(f"{name} reaches no authority.")
    if not complete:
        lines.append(f"Some of what {name} reaches could not be checked.")
    return "\n".join((*lines, ""))
