"""Proposes `sorted(...)` round a set or a directory listing."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from guards.fixes.aliases.contents import Contents
from guards.fixes.aliases.iterations import Iterations
from guards.fixes.aliases.search import Found, Search
from guards.fixes.kinds import model as k
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.kinds.growth import READERS
from guards.fixes.kinds.library import AT_ONCE, BY_DEGREES, is_recursive
from guards.fixes.proposals import Iteration, Proposal, Site
from guards.fixes.trees import Comprehension, Function, Tree, Trees
from guards.syntax.edits import Wrap

_LISTS = ("os.listdir", "glob.glob")
_HARMLESS = frozenset(
    """as_posix exists is_dir is_file is_symlink match read_bytes read_text relative_to resolve stat with_name
    with_stem with_suffix""".split()  # noqa: SIM905
)
"""Methods of a path that change no file."""
_CHANGING = frozenset(
    """add clear difference_update discard intersection_update pop remove symmetric_difference_update
    update""".split()  # noqa: SIM905
)
_BY_NAME = "lambda entry: entry.name"
_BY_DEPTH = "lambda path: (len(path.parts), path)"
_CALLS_FOLLOWED = 2


class Ordering:
    def __init__(self, trees: Trees, expressions: Expressions) -> None:
        self._expressions = expressions
        self._search = Search(trees, expressions)
        self._iterations = Iterations(expressions)
        self._contents = Contents(trees, self._search)

    def proposals(self, site: Site) -> Iterator[Proposal]:
        if site.finding.rule != "order":
            return
        if site.finding.authority == "builtins.set":
            for node in site.tree.expressions_at(site.line):
                if self._is_sortable_set(site.tree, node):
                    yield from self._sorting_set(site.tree, node)
            return
        for tree, node in self._leading_to(site):
            yield from self._listing(tree, node, site.finding.authority)

    def _sorting(
        self, tree: Tree, node: ast.expr, title: str, *, key: str = "", safe: bool = True
    ) -> Iterator[Proposal]:
        names = ("sorted", "len") if key == _BY_DEPTH else ("sorted",)
        if all(
            self._expressions.meaning(tree, each, node) == {k.Outside(f"builtins.{each}")} for each in names
        ):
            edit = Wrap(tree.span(node), "sorted", key)
            yield Proposal(tree.source.path, node.lineno, title, (edit,), safe)

    def _sorting_set(self, tree: Tree, node: ast.expr) -> Iterator[Proposal]:
        found, path = self._search.of(tree, node), tree.source.path
        shown = self._iterations.among(found)
        together = {Iteration(each.tree.source.path, each.tree.span(each.node)) for each in shown}
        kinds = k.joined(self._expressions.of(each.tree, each.node) for each in found.itself)
        if any(map(k.is_declared, kinds)) and any(
            self._is_sequence(each.tree, each.node) for each in found.itself
        ):
            return  # whatever the annotation says, it has an order of its own
        if not found.is_complete:
            together.add(Iteration(path, None))
        safe = k.is_set(self._expressions.of(tree, node)) and self._may_copy(tree, node, found)
        for each in self._sorting(tree, node, "Sort the set", safe=safe):
            yield replace(each, sorts=Iteration(path, tree.span(node)), together=frozenset(together))

    def _may_copy(self, tree: Tree, node: ast.expr, found: Found) -> bool:
        """`sorted` reads the set at once. An iterator reads it later, when it may have changed, or never."""
        if self._is_started(tree, node):
            return True
        is_changed = any(_is_changed(each.tree, each.node) for each in found.itself)
        return not is_changed and k.Atom.NONE not in self._expressions.of(tree, node)

    def _is_sequence(self, tree: Tree, node: ast.expr) -> bool:
        """Whether it has an order of its own, and may have elements."""
        match node:
            case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
                return False
            case ast.Dict() | ast.DictComp():
                return True
        return any(
            isinstance(each, k.Row | k.Table)
            or (isinstance(each, k.Group) and not k.is_set(k.only(each), or_abstract=True))
            for each in self._expressions.of(tree, node)
        )

    def _is_sortable_set(self, tree: Tree, node: ast.expr) -> bool:
        """Where `join` works, all the elements are text."""
        if not self._is_iterated(tree, node):
            return False
        is_set = k.is_set(self._expressions.of(tree, node), or_abstract=True)
        return is_set and (self._is_joined(tree, node) or k.is_sortable(self._contents.of(tree, node)))

    def _is_joined(self, tree: Tree, node: ast.expr) -> bool:
        match tree.parents[node]:
            case ast.Call(ast.Attribute(separator, "join"), [argument]) if argument is node:
                return self._expressions.of(tree, separator) == k.TEXT
        return False

    def _is_iterated(self, tree: Tree, node: ast.expr) -> bool:
        """Whether that is all that is done with it, so that a list would serve as well."""
        match tree.parents[node]:
            case ast.For(iter=source) | ast.comprehension(iter=source) | ast.YieldFrom(source):
                return source is node
            case ast.Call() if self._is_given_to(tree, node, BY_DEGREES):
                return True
        return self._is_drained(tree, node)

    def _is_drained(self, tree: Tree, node: ast.expr) -> bool:
        """The same, with no other code run before the last element is taken."""
        match tree.parents[node]:
            case ast.Starred(source, ast.Load()) | ast.Assign([ast.Tuple() | ast.List()], source):
                return source is node
            case ast.Call(ast.Attribute(receiver, "extend"), [source]) | ast.AugAssign(
                receiver, ast.Add(), source
            ):
                kinds = self._expressions.of(tree, receiver)
                is_list = all(isinstance(each, k.Group) and each.form is k.Form.LIST for each in kinds)
                return source is node and is_list
        return self._is_joined(tree, node) or self._is_given_to(tree, node, AT_ONCE)

    def _is_given_to(self, tree: Tree, node: ast.expr, functions: dict[str, range]) -> bool:
        call = tree.parents[node]
        if not (isinstance(call, ast.Call) and node in call.args):
            return False
        place, name = call.args.index(node), self._expressions.name_of(tree, call.func)
        if name in ("builtins.min", "builtins.max", "builtins.iter") and len(call.args) > 1:
            return False
        is_certain = not any(isinstance(each, ast.Starred) for each in call.args[:place])
        return is_certain and place in functions.get(name or "", ())

    def _leading_to(self, site: Site) -> Iterator[tuple[Tree, ast.expr]]:
        """A listing's finding is where its order gets out. It was made in that function, or near it."""
        tree = site.tree
        scopes = [tree.function_of(each) for each in tree.expressions_at(site.line)]
        pending = dict.fromkeys((tree, each) for each in (*scopes, tree.module))
        seen = set(pending)
        for _ in range(_CALLS_FOLLOWED + 1):
            found = [
                (home, each)
                for home, scope in pending
                for each in ast.walk(scope)
                if isinstance(each, ast.expr) and home.function_of(each) is scope
            ]
            yield from found
            callees = (
                kind
                for home, each in found
                if isinstance(each, ast.Call)
                for kind in self._expressions.of(home, each.func)
            )
            pending = {
                (each.tree, each.node): None
                for each in callees
                if isinstance(each, k.Defined) and isinstance(each.node, Function)
                if (each.tree, each.node) not in seen
            }
            seen.update(pending)

    def _listing(self, tree: Tree, node: ast.expr, lister: str) -> Iterator[Proposal]:
        title = "Sort the directory listing"
        if isinstance(node, ast.Call) and self._expressions.name_of(tree, node.func) in _LISTS:
            if self._expressions.name_of(tree, node.func) == lister:  # a list for a list, wherever it goes
                yield from self._sorting(tree, node, title, safe=not is_recursive(node))
            return
        if lister == "os.walk":
            for part in self._walked(tree, node):
                yield from self._sorting(tree, part, title, safe=False)
            return
        if lister in _LISTS or not self._is_iterated(tree, node):
            return
        kinds = self._expressions.of(tree, node)
        listings = [each for each in kinds if isinstance(each, k.Listing)]
        if listings and len(listings) == len(kinds):
            if self._is_only_use(tree, node) and len({each.elements for each in listings}) == 1:
                is_deep = any(each.deep for each in listings)
                safe = self._leaves_files_alone(tree, node) if is_deep else self._is_started(tree, node)
                key = _BY_NAME if k.Atom.ENTRY in k.elements(kinds) else ""
                if any(each.recursive for each in listings):  # only a `Path` tells its depth on any system
                    key, safe = (_BY_DEPTH, safe) if k.elements(kinds) == k.PATH else ("", False)
                yield from self._sorting(tree, node, title, key=key, safe=safe)
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and lister == f"pathlib.Path.{node.func.attr}"
        ):  # the engine takes the receiver for a path. A `zipfile.Path` has such methods too, and no order
            yield from self._sorting(tree, node, title, safe=False)

    def _walked(self, tree: Tree, node: ast.expr) -> list[ast.expr]:
        """A walk that a loop takes, with the iterations over its files.

        Sorting it reads all the folders first. That is too early for a loop that prunes them, and it puts
        a folder before those in it, whatever `topdown` says.
        """
        match node, tree.parents[node]:
            case ast.Call(function, [_], options), (
                ast.For(ast.Tuple([_, ast.Name() as folders, ast.Name() as files]))
                | ast.comprehension(ast.Tuple([_, ast.Name() as folders, ast.Name() as files]))
            ) if self._expressions.name_of(tree, function) == "os.walk":
                pruning, reads = (
                    tree.reads(tree.variable(each.id, tree.scopes[each])) for each in (folders, files)
                )
                if not pruning and all(each.arg in ("followlinks", "onerror") for each in options):
                    return [node, *(each for each in reads if self._is_iterated(tree, each))]
        return []

    def _is_started(self, tree: Tree, node: ast.expr) -> bool:
        """Whether its first element is asked for at once. Otherwise sorting reads it too early."""
        parent = tree.parents[node]
        if isinstance(parent, ast.comprehension):
            whole = tree.parents[parent]
            return not isinstance(whole, ast.GeneratorExp) or self._is_started(tree, whole)
        if isinstance(parent, ast.Call) and self._is_given_to(tree, node, BY_DEGREES):
            places = BY_DEGREES[self._expressions.name_of(tree, parent.func) or ""]
            return parent.args[places.start] is node and self._is_started(tree, parent)
        return self._is_iterated(tree, node)

    def _is_only_use(self, tree: Tree, node: ast.expr) -> bool:
        """Sorting uses an iterator up, so nothing else may come back for the rest."""
        if not isinstance(node, ast.Name):
            return isinstance(node, ast.Call) and not any(
                isinstance(each, k.Defined) and not _returns_calls(each)
                for each in self._expressions.of(tree, node.func)
            )
        variable = tree.variable(node.id, tree.scopes[node])
        if tree.reads(variable) != [node] or not isinstance(variable.scope, Function):
            return False
        return all(
            _loops_around(tree, each) == _loops_around(tree, node)
            and isinstance(_source_of(tree, each), ast.Call)
            for each in tree.bindings[variable]
        )

    def _leaves_files_alone(self, tree: Tree, node: ast.expr) -> bool:
        """A loop that deletes or makes folders meets other files if they are all listed first."""
        if self._is_drained(tree, node):
            return True
        loop = tree.parents[node]
        if isinstance(loop, ast.comprehension):
            loop = tree.parents[loop]
            if isinstance(loop, ast.GeneratorExp) and not self._is_drained(tree, loop):
                return False
        elif not isinstance(loop, ast.For):
            return False
        listing = set(ast.walk(node))
        return all(each in listing or self._is_harmless(tree, each) for each in ast.walk(loop))

    def _is_harmless(self, tree: Tree, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return not isinstance(node, ast.Yield | ast.YieldFrom | ast.Await | ast.With | ast.AsyncWith)
        if isinstance(node.func, ast.Attribute):
            return all(
                (each is k.Atom.PATH and node.func.attr in _HARMLESS)
                or (each is k.Atom.TEXT or isinstance(each, k.Group | k.Table))
                for each in self._expressions.of(tree, node.func.value)
            )
        name = self._expressions.name_of(tree, node.func)
        calls_back = name in ("builtins.map", "builtins.filter") or any(
            each.arg == "key" for each in node.keywords
        )
        return name in READERS and not calls_back


def _is_changed(tree: Tree, alias: ast.expr) -> bool:
    match tree.parents[alias]:
        case ast.Attribute(attr=name):
            return name in _CHANGING
        case ast.AugAssign(target):
            return target is alias
    return False


def _returns_calls(function: k.Defined) -> bool:
    """Whether it returns what it has just made, and not something that it keeps."""
    returns = (each for each in ast.walk(function.node) if isinstance(each, ast.Return))
    return all(isinstance(each.value, ast.Call) for each in returns)


def _source_of(tree: Tree, binding: ast.AST) -> ast.expr | None:
    match tree.parents[binding]:
        case ast.Assign([_], value) | ast.withitem(value):
            return value
    return None


def _loops_around(tree: Tree, node: ast.AST) -> list[ast.AST]:
    """And the functions, which can also run it again. What a loop iterates over is outside it."""
    around = [node, *tree.around(node)]
    return [
        each
        for each in around
        if isinstance(each, ast.For | ast.AsyncFor | ast.While | ast.Lambda | Comprehension | Function)
        and not (isinstance(each, ast.For) and each.iter in around)
        and not (isinstance(each, Comprehension) and each.generators[0].iter in around)
    ]
