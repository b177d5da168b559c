"""What the function or the class under the cursor reaches."""

import ast
import re
from collections.abc import Iterator, Sequence

from lsprotocol import types

from guards.fixes.kinds import model as k
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.planning import Project
from guards.fixes.trees import Function, Tree, Trees
from guards.gate import engine
from guards.policy.model import PolicyError
from guards.policy.rulebook import noun
from guards.policy.wording import first_few
from guards.project.errors import Error
from guards.project.files import Form
from guards.project.sources import Sources
from guards.report.formats import text
from guards.report.formats.escaping import fenced, printable
from guards.rules.findings import Reach
from guards.server.documents import Document
from guards.server.pages import Page

_HEADER = re.compile(r"(?:async\s+)?(?:def|class)\s+\w+")


def hover(
    project: Project, document: Document, page: Page, position: types.Position, *, markdown: bool
) -> types.Hover | None:
    sources = Sources(project.policy)
    trees = Trees(sources)
    modules = [
        each for each in sources.under(document.path) if sources.modules[each].form is not Form.NOTEBOOK
    ]
    tree = trees.of(modules[0]) if modules else None
    symbol = tree and _symbol_at(trees, tree, position.line + 1, page.column(position))
    if not symbol:
        return None
    try:
        reaches, errors = engine.why(project.policy, symbol, project.options)
    except PolicyError:  # it is defined where no import runs, as under `if __name__ == "__main__":`
        return None
    shown = "\n".join(_lines(printable(symbol), reaches, errors))
    if not markdown:
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, shown))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, fenced(shown)))


def _symbol_at(trees: Trees, tree: Tree, line: int, column: int) -> str | None:
    """By its definition's header, or by a name that is sure to mean it."""
    for node in tree.parents:
        if isinstance(node, Function | ast.ClassDef) and node.lineno == line:
            header = _HEADER.search(tree.lines[line - 1])
            if header and header.start() <= column < header.end():
                return _name_of(k.Defined(tree, node))
        elif isinstance(node, ast.Name | ast.Attribute) and node.end_lineno == line:
            end = tree.span(node).end_column
            if end - len(node.id if isinstance(node, ast.Name) else node.attr) <= column < end:
                match tuple(Expressions(trees).of(tree, node)):
                    case (k.Defined() as found,):
                        return _name_of(found)
    return None


def _name_of(defined: k.Defined) -> str | None:
    """A nested function has none."""
    tree = defined.tree
    if any(isinstance(each, Function) for each in tree.around(defined.node)):
        return None
    return tree.symbol_of(defined.node)


def _lines(symbol: str, reaches: Sequence[Reach], errors: Sequence[Error]) -> Iterator[str]:
    """One shortest path for each rule. What importing the module runs is only named."""
    by_rule: dict[str, list[Reach]] = {}
    for reach in sorted(reaches, key=lambda each: (len(each.chain), each.rule, each.authority)):
        if reach.phase == "call":
            by_rule.setdefault(reach.rule, []).append(reach)
    for rule, (nearest, *others) in by_rule.items():
        yield printable(f"{rule}: {symbol} reaches {noun(rule)}")
        yield from text.chain(nearest.chain)
        if others:
            yield printable(f"    also: {first_few([each.authority for each in others])}")
    if not by_rule and not errors:
        yield f"{symbol} reaches no authority{' when it runs' * bool(reaches)}."
    if imported := sorted({each.rule for each in reaches if each.phase == "import"}):
        yield printable(f"Importing it reaches: {', '.join(imported)}.")
    yield from (printable(f"Not checked: {each}") for each in errors)
