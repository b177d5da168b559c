"""Proposes a workflow framework's own clock, ids and randomness, as `workflows.toml` lists them."""

import ast
import random
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from guards.fixes.kinds import model as k
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.proposals import Proposal, Site
from guards.fixes.trees import Function, Tree
from guards.ir.trees import last_name
from guards.policy.model import Policy
from guards.policy.profiles import Context
from guards.syntax.edits import AddImport, Await, Edit, Replace


@dataclass(frozen=True, slots=True)
class _Rewrite:
    of: str
    call: str = ""
    callee: str = ""
    awaited: bool = False
    blocks: bool = False
    by_position: bool = False
    before: tuple[str, ...] = ()

    def covers(self, name: str) -> bool:
        module, _, last = name.rpartition(".")
        return name == self.of or (self.of == f"{module}.*" and hasattr(random.Random, last))


@dataclass(frozen=True, slots=True)
class _Api:
    rewrites: tuple[_Rewrite, ...]
    imports: str = ""
    read_only: tuple[str, ...] = ()
    drawing: tuple[str, ...] = ()


@cache
def _apis() -> Mapping[str, _Api]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, _Api])


class Workflows:
    def __init__(self, expressions: Expressions, policy: Policy) -> None:
        self._expressions = expressions
        self._profiles = {each.name: each.profile for each in policy.scopes}

    def proposals(self, site: Site) -> Iterator[Proposal]:
        """Only in the workflow's own code. A helper may also run outside it, where the API fails."""
        profile, tree = self._profiles.get(site.finding.scope), site.tree
        if not (profile and profile.framework and profile.name in _apis()):
            return
        api = _apis()[profile.name]
        for call in tree.expressions_at(site.line):
            function = tree.function_of(call)
            if not (isinstance(call, ast.Call) and isinstance(function, Function)):
                continue
            if tree.symbol_of(function) != site.finding.symbol:
                continue
            context = profile.framework.context
            way = self._context(tree, call, context) if context else self._imported(tree, call, api.imports)
            name = self._expressions.name_of(tree, call.func)
            if way and name and not (name.startswith(api.drawing) and _only_reads(tree, call, api)):
                arguments = (*call.args, *(each.value for each in call.keywords))
                given = k.joined(self._expressions.of(tree, each) for each in arguments)
                rewrites = (each for each in api.rewrites if each.covers(name))
                found = (_proposal(tree, call, name, each, way, given) for each in rewrites)
                yield from [each for each in found if each][:1]

    def _imported(self, tree: Tree, place: ast.expr, dotted: str) -> tuple[str, tuple[Edit, ...]] | None:
        """How to write the API here, and the import that this needs."""
        module, _, name = dotted.rpartition(".")
        imported = (
            variable.name
            for variable, bindings in tree.bindings.items()
            if all(isinstance(each, ast.alias) and _always_runs(tree, each) for each in bindings)
        )
        for each in imported:
            if self._expressions.meaning(tree, each, place) == {k.Outside(dotted)}:
                return each, ()
        is_taken = tree.variable(name, tree.scopes[place]) in tree.bindings
        return None if is_taken else (name, (AddImport(module, name),))

    def _context(self, tree: Tree, place: ast.expr, context: Context) -> tuple[str, tuple[Edit, ...]] | None:
        outermost = [each for each in tree.around(place) if isinstance(each, Function)][-1]
        parameters = [*outermost.args.posonlyargs, *outermost.args.args]
        if len(parameters) <= context.position or tree.scopes[outermost] is not tree.module:
            return None
        parameter = parameters[context.position]
        is_intact = tree.bindings.get(tree.variable(parameter.arg, tree.scopes[place])) == [parameter]
        return (parameter.arg, ()) if is_intact else None


def _proposal(
    tree: Tree,
    call: ast.Call,
    name: str,
    rewrite: _Rewrite,
    way: tuple[str, tuple[Edit, ...]],
    given: k.Kinds,
) -> Proposal | None:
    """`given` is all that the arguments can be. `now(None)` is naive, and `astimezone(None)` is not."""
    api, edits = way
    is_whole = bool(rewrite.call) and given <= k.NONE
    if rewrite.call and not is_whole and k.Atom.NONE in given:
        return None
    user = tree.parents[call]
    if rewrite.before and not (isinstance(user, ast.Attribute) and user.attr in rewrite.before):
        return None
    is_in_coroutine = any(isinstance(each, ast.AsyncFunctionDef) for each in tree.around(call))
    has_one_argument = len(call.args) == 1 and not call.keywords
    if (rewrite.blocks and is_in_coroutine) or (rewrite.by_position and not has_one_argument):
        return None
    code = (rewrite.call if is_whole else rewrite.callee).format(api=api, name=name.rpartition(".")[2])
    if not code or (rewrite.awaited and not isinstance(tree.scopes[call], ast.AsyncFunctionDef)):
        return None
    edits += (Replace(tree.span(call if is_whole else call.func), code),)
    edits += (Await(tree.span(call)),) * rewrite.awaited
    title = f"Use {'await ' * rewrite.awaited}{code}{'' if is_whole else '(...)'}"
    return Proposal(tree.source.path, call.lineno, title, edits, safe=False)


def _only_reads(tree: Tree, place: ast.AST, api: _Api) -> bool:
    """Whether it is in a handler that may not change the workflow, as drawing a number does."""
    decorators = (
        each for one in tree.around(place) if isinstance(one, Function) for each in one.decorator_list
    )
    return any(last_name(getattr(each, "func", each)) in api.read_only for each in decorators)


def _always_runs(tree: Tree, node: ast.AST) -> bool:
    """An import under `if TYPE_CHECKING:` does not."""
    return all(
        isinstance(each, ast.Import | ast.ImportFrom | ast.With | ast.Module) for each in tree.around(node)
    )
