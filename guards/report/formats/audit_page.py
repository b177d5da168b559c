"""The audit as one self-contained HTML page. The data goes in as JSON, and the script writes only text."""

import json
from pathlib import Path

from guards.policy.rulebook import noun
from guards.project.sources import is_named_like_a_test
from guards.report.causes import causes
from guards.report.formats import text
from guards.report.formats.escaping import printable
from guards.report.formats.reach_text import in_rule_order
from guards.report.model import Audit
from guards.rules.findings import Step

_MOST_CAUSES = 20
_SLOT = "/* the audit */"


def render(audit: Audit, title: str) -> str:
    steps: dict[Step, int] = {}  # the paths share most of their steps, so each is written once
    unread = {error.path for error in audit.report.errors}
    modules = [
        {
            "name": printable(module.module),
            "unread": module.path in unread,
            "reaches": {
                reach.rule: {
                    "onImport": reach.phase == "import",
                    "steps": [steps.setdefault(step, len(steps)) for step in reach.chain],
                }
                for reach in module.reaches
            },
        }
        for module in audit.modules
    ]
    rules = in_rule_order(reach.rule for module in audit.modules for reach in module.reaches)
    tests = {module.path for module in audit.modules if is_named_like_a_test(module.module)}
    likeliest = sorted(causes(audit.report.findings), key=lambda cause: cause.first.path in tests)
    first = [
        {
            "rule": cause.first.rule,
            "place": printable(text.located(cause.first)),
            "message": printable(cause.first.message),
            "fix": printable(cause.fix),
            "steps": [steps.setdefault(step, len(steps)) for step in cause.first.chain],
        }
        for cause in likeliest[:_MOST_CAUSES]
    ]
    data = {
        "title": printable(title),
        "coverage": f"{text.coverage(audit.report.checked)} {text.selection(audit.report.selected)}".rstrip(),
        "causes": first,
        "errors": text.errors(audit.report.errors),
        "rules": [{"name": rule, "noun": noun(rule)} for rule in rules],
        "modules": modules,
        "steps": [[printable(step.symbol), text.place(step), text.excerpt(step.source)] for step in steps],
    }
    # With no `<` in it, nothing in the data can end the script element or open a comment.
    payload = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Path(__file__).with_suffix(".html").read_text(encoding="utf-8").replace(_SLOT, payload)
