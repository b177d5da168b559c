"""Follows the links from an expression. A file is read when the search meets a name that it has."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from guards.fixes.aliases.calls import Calls
from guards.fixes.aliases.links import links_at
from guards.fixes.aliases.model import Link, Part, Place, Recipe, Slot, Unseen
from guards.fixes.kinds import model as k
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.trees import Tree, Trees, is_unpacked
from guards.ir.trees import names_in

_DEEPEST = 4
_MOST_STEPS = 1000
_MOST_FILES = 40


class Alias(NamedTuple):
    tree: Tree
    node: ast.expr
    depth: int
    is_followed: bool
    """The value only goes on from here, to other aliases."""


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    aliases: tuple[Alias, ...]
    is_complete: bool
    """False if there are too many, or if one may be in code that cannot be read or followed."""

    @property
    def itself(self) -> list[Alias]:
        """Without the containers that hold it."""
        return [each for each in self.aliases if not each.depth]


class _Step(NamedTuple):
    place: Place
    depth: int = 0
    was_packed: bool = False
    """The set was put into a container on the way here. The others that are put there are not it."""


class Search:
    def __init__(self, trees: Trees, expressions: Expressions) -> None:
        self._trees = trees
        self._expressions = expressions
        self._calls = Calls(expressions)
        self._links = defaultdict[Place, list[Link]](list)
        self._homes: dict[ast.AST, Tree] = {}
        self._spelling: dict[str, set[Tree | None]] = {}
        self._found: dict[_Step, Found] = {}

    def of(self, tree: Tree, node: ast.expr) -> Found:
        start = _Step(node)
        if start not in self._found:
            self._read(tree)
            self._explore(start)
        return self._found[start]

    def literals(self, tree: Tree, node: ast.expr) -> Iterator[tuple[Tree, ast.Constant]]:
        """Those that are passed for a parameter or a field, or returned to a call."""
        self._read(tree)
        pending: list[Place] = [node]
        for place in pending:
            if isinstance(place, Slot) and len(files := self._files_with(place.name)) <= _MOST_FILES:
                self._read_all(files)
            for link in self._links[place]:
                source = link.source
                if link.target != place or link.deeper or link.least or source in pending:
                    continue
                if isinstance(source, ast.Constant):
                    yield self._homes[source], source
                elif isinstance(source, ast.IfExp) or not isinstance(source, ast.expr):
                    pending.append(source)

    def _explore(self, start: _Step) -> None:
        pending, seen, aliases, is_complete = [start], {start}, list[Alias](), True
        files: set[Tree | None] = set()
        for step in pending:
            place, depth, _ = step
            more = self._files_with(place.name) if isinstance(place, Slot) else set()
            is_too_far = len(seen) > _MOST_STEPS or len(files | more) > _MOST_FILES
            if is_too_far or None in more or _is_unseen(place, more):
                is_complete = False
                continue
            self._read_all(more - files)
            files |= more
            if isinstance(place, ast.expr):
                if self._is_plain(place):
                    continue
                onward = (each for each in self._links[place] if each.source is place and each.is_all)
                is_followed = depth < _DEEPEST and any(depth >= each.least for each in onward)
                aliases.append(Alias(self._homes[place], place, depth, is_followed))
            new = [each for each in dict.fromkeys(self._after(step)) if each not in seen]
            seen.update(new)
            pending += new
        found = Found(tuple(aliases), is_complete)
        for each in seen if is_complete else (start,):
            self._found.setdefault(each, found)

    def _after(self, step: _Step) -> Iterator[_Step]:
        place, depth, was_packed = step
        for link in self._links[place]:
            ahead, behind = depth + link.deeper, depth - link.deeper
            if link.source == place and depth >= link.least and ahead <= _DEEPEST:
                yield _Step(link.target, ahead, was_packed or link.deeper > 0)
            is_sibling = was_packed and depth > behind == 0
            if link.target == place and link.least <= behind <= _DEEPEST and not is_sibling:
                yield _Step(link.source, behind, was_packed)

    def _is_plain(self, node: ast.expr) -> bool:
        """Whether it is sure to be no set and to hold none, as the key in `for key, tags in ...` may be."""
        kinds = self._expressions.of(self._homes[node], node)
        if kinds == k.NONE:  # other code may fill in a global
            return isinstance(node, ast.Constant)
        return all(isinstance(each, k.Atom) and each is not k.Atom.UNKNOWN for each in kinds)

    def _files_with(self, name: str) -> set[Tree | None]:
        """None stands for one that cannot be read."""
        if name not in self._spelling:
            self._spelling[name] = {
                tree
                for tree in self._trees.naming(name)
                if not tree or tree.spelling(name) or any(each.name == name for each in tree.bindings)
            }
        return self._spelling[name]

    def _read_all(self, files: set[Tree | None]) -> None:
        for tree in sorted(filter(None, files), key=lambda each: each.source.name):
            self._read(tree)

    def _read(self, tree: Tree) -> None:
        if tree.module in self._homes:
            return
        self._homes.update(dict.fromkeys((tree.module, *tree.parents), tree))
        for node in tree.parents:
            for link in (*links_at(tree, node), *self._calls.links_at(tree, node), *self._alike(tree, node)):
                self._links[link.source].append(link)
                self._links[link.target].append(link)

    def _alike(self, tree: Tree, node: ast.AST) -> Iterator[Link]:
        """A copy of a set tends to have its order, and so does one that a function makes twice."""
        if not isinstance(node, ast.Call | ast.BinOp | ast.Set | ast.SetComp):
            return
        if not k.is_set(self._expressions.of(tree, node)):
            return
        match node:
            case ast.Call(ast.Attribute(original, "copy"), []):
                yield Link(original, node)
            case ast.Call(function, [original]) if k.is_set(self._expressions.of(tree, original)):
                if self._expressions.name_of(tree, function) in ("builtins.set", "builtins.frozenset"):
                    yield Link(original, node)
        if not isinstance(node, ast.Call) or node.args:  # each `set()` is filled in its own way
            maker = tree.function_of(node)
            is_method = isinstance(tree.scopes[maker], ast.ClassDef) and "self" in names_in(node)
            yield Link(Recipe(tree.scopes[maker] if is_method else maker, ast.dump(node)), node)


def _is_unseen(place: Place, files: set[Tree | None]) -> bool:
    """A method's arguments are known by its name only where each mention is a call that spells them out."""
    match place:
        case Slot(name, part, None) if not isinstance(part, Part) and name != "__init__":
            mentions = ((tree, each) for tree in filter(None, files) for each in tree.spelling(name))
            return any(
                isinstance(each, ast.Attribute) and not _is_called(tree, each) for tree, each in mentions
            )
    return isinstance(place, Unseen)


def _is_called(tree: Tree, method: ast.Attribute) -> bool:
    call = tree.parents[method]
    return isinstance(call, ast.Call) and call.func is method and not is_unpacked(call)
