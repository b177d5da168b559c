"""Every dotted name in a file's text that starts from a global or an import.

The facts leave out names that bear on no authority: the class in an `except`, the `Optional` of an
annotation, a branch for another Python. Pins and `may-use` count them all, so the host's `ast` reads the file
once more. A file that it cannot read has only the names in its facts.
"""

import ast
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from guards.ir import nodes as n
from guards.ir.trees import dotted
from guards.syntax.text import Lines, decode_source

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Locals: TypeAlias = Mapping[str, n.Import | None]
"""The names that hide globals at some place, with the import that binds each, if one does."""


@dataclass(frozen=True, slots=True)
class WrittenName:
    offset: int
    root: n.Global | n.Import
    rest: tuple[str, ...]
    home: int
    """A place in the statement that it belongs to. A decorator stands before its `def`."""


@dataclass(frozen=True, slots=True)
class _Place:
    visible: _Locals
    closure: _Locals
    """What a function that is defined here sees, which is not the names of a class body."""
    decorated: ast.stmt | None = None


def written_names(data: bytes) -> Iterator[WrittenName]:
    try:
        text = decode_source(data)
        with warnings.catch_warnings(action="ignore"):
            pending: list[tuple[ast.AST, _Place]] = [(ast.parse(text), _Place({}, {}))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    lines = Lines(text + "\n")
    for tree, place in pending:
        if not (isinstance(tree, ast.Name | ast.Attribute) and (parts := dotted(tree))):
            pending += _children(tree, place)
        elif isinstance(tree.ctx, ast.Load) and (root := place.visible.get(parts[0], n.Global(parts[0]))):
            yield WrittenName(
                lines.offset_of(tree), root, parts[1:], lines.offset_of(place.decorated or tree)
            )


def _children(tree: ast.AST, place: _Place) -> Iterator[tuple[ast.AST, _Place]]:
    """A body has names of its own, and a header, such as a default or a base, has those around it."""
    children, places = list(ast.iter_child_nodes(tree)), dict[ast.AST, _Place]()
    if isinstance(tree, _Function):
        body = tree.body if isinstance(tree.body, list) else [tree.body]
        parameters = (each.arg for each in ast.iter_child_nodes(tree.args) if isinstance(each, ast.arg))
        names = {**place.closure, **dict.fromkeys(parameters), **_bound_in(body)}
        places = dict.fromkeys(body, _Place(names, names))
    elif isinstance(tree, ast.ClassDef):
        places = dict.fromkeys(tree.body, _Place({**place.closure, **_bound_in(tree.body)}, place.closure))
    elif isinstance(tree, _Comprehension):
        own = _bound_in(each.target for each in tree.generators)
        place = _Place({**place.visible, **own}, {**place.closure, **own}, place.decorated)
    if isinstance(tree, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        places |= dict.fromkeys(tree.decorator_list, replace(place, decorated=tree))
    return ((each, places.get(each, place)) for each in children)


def _bound_in(body: Iterable[ast.AST]) -> _Locals:
    names: dict[str, n.Import | None] = {}
    pending, declared_global = list(body), list[str]()
    for tree in pending:
        match tree:
            case ast.Global(declared):
                declared_global += declared
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                names |= _imported(tree, aliases)
            case ast.Name(name, ast.Store()) | ast.MatchMapping(rest=str(name)):
                names.setdefault(name, None)
            case _ if isinstance(own := getattr(tree, "name", None), str):  # as a `def` or an `except` has
                names.setdefault(own, None)
        if not isinstance(tree, _Function | ast.ClassDef):
            pending += (each for each in ast.iter_child_nodes(tree) if not isinstance(each, ast.alias))
    return {name: source for name, source in names.items() if name not in declared_global}


def _imported(tree: ast.AST, aliases: Sequence[ast.alias]) -> Iterator[tuple[str, n.Import]]:
    for each in aliases:
        if isinstance(tree, ast.ImportFrom):
            yield each.asname or each.name, n.Import("." * tree.level + (tree.module or ""), each.name)
        else:
            module = each.name if each.asname else each.name.partition(".")[0]
            yield each.asname or module, n.Import(module)
