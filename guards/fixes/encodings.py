"""Proposes `encoding="utf-8"` for a call that would use the locale's encoding."""

import ast
from collections.abc import Iterator

from guards.catalogue import Case, standard_catalogue
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.proposals import Proposal, Site
from guards.fixes.trees import is_unpacked
from guards.syntax.edits import AddKeyword

_KEYWORD = "encoding"


class Encodings:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions
        self._catalogue = standard_catalogue()

    def proposals(self, site: Site) -> Iterator[Proposal]:
        entry, rule = self._catalogue.lookup(site.finding.authority), site.finding.rule
        cases = [each for each in entry.cases if each.rule == rule]
        cases += [each.case for each in entry.on_request if each.rule == rule]
        for case in (each for each in cases if _KEYWORD in each.argument and not each.when_given):
            for node in site.tree.expressions_at(site.line):
                if isinstance(node, ast.Call) and self._calls(site, node) and _takes_encoding(node, case):
                    edit = AddKeyword(site.tree.span(node), _KEYWORD, "utf-8")
                    title = 'Pass encoding="utf-8"'
                    yield Proposal(site.tree.source.path, node.lineno, title, (edit,), safe=False)

    def _calls(self, site: Site, call: ast.Call) -> bool:
        """Only the engine knows whose method this is. An edit to another's mends nothing, and is dropped."""
        authority = site.finding.authority
        if name := self._expressions.name_of(site.tree, call.func):
            return self._catalogue.lookup(name).name == authority
        return isinstance(call.func, ast.Attribute) and call.func.attr == authority.rpartition(".")[2]


def _takes_encoding(call: ast.Call, case: Case) -> bool:
    """A mode that is computed may be binary, and then an encoding is an error."""
    if is_unpacked(call) or _given(call, case):
        return False
    modes = [mode for each in case.also if each.form for mode in _given(call, each)]
    modes += [switch for each in case.also if each.switch for switch in _given(call, each)]
    return all(isinstance(each, ast.Constant) and "b" not in str(each.value) for each in modes)


def _given(call: ast.Call, case: Case) -> list[ast.expr]:
    by_position = [each for place, each in enumerate(call.args) if place in case.argument]
    return by_position + [each.value for each in call.keywords if each.arg in case.argument]
