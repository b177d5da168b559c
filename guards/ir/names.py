"""Reads and binds names, by Python's rules of scope."""

import ast
import builtins
from collections import defaultdict
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import SymbolKind, Variable
from guards.ir.nodes import NO_NODE, Definition, NodeId
from guards.ir.scopes import ClassDraft, Local, Scope, ScopeKind
from guards.ir.trees import dotted, root_name
from guards.ir.uses import Holder

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_TYPING_MODULES = ("typing.", "typing_extensions.", "collections.abc.")


class Names:
    """Resolves and binds names in the current scope, and gathers the module's variables."""

    def __init__(self, lowering: "Lowering", generics: set[str]) -> None:
        self._code = lowering
        self._generics = generics
        self._origins: dict[str, str] = {}
        self._definitions: dict[str, list[Definition]] = defaultdict(list)
        self._imports: dict[str, list[n.Import]] = defaultdict(list)
        self._aliases: dict[str, str] = {}
        self._after_namesakes: set[str] = set()

    def variables(self) -> dict[str, Variable]:
        return {
            name: Variable(
                self._code.module.get(name).certain,
                tuple(self._definitions.get(name, ())),
                tuple(dict.fromkeys(self._imports.get(name, ()))),
                name in self._after_namesakes,
            )
            for name in (*self._definitions, *self._imports)
        }

    def origin(self, tree: ast.expr) -> str:
        """The dotted name of an import, or the bare name of a builtin, as far as this file can tell."""
        parts = dotted(tree)
        if not parts:
            return ""
        first = parts[0]
        owner = self._code.scope.owner_of(first) or self._code.module
        if first in owner.names:
            first = self._origins.get(first, "") if first in owner.imported else ""
        return first and ".".join((first, *parts[1:]))

    def typing_name(self, tree: ast.expr) -> str:
        origin = self.origin(tree)
        return origin.rpartition(".")[2] if origin.startswith(_TYPING_MODULES) else ""

    def local(self, name: str) -> Local | None:
        """What a function or a comprehension holds under the name."""
        owner = self._code.scope.owner_of(name)
        return owner.get(name) if owner and owner.kind is not ScopeKind.CLASS else None

    def parameter(self, tree: ast.expr) -> NodeId:
        """The parameter's node, if the expression names a parameter that has not been reassigned."""
        name = tree.id if isinstance(tree, ast.Name) else ""
        scope = self.scope_of_local(name)
        return scope.parameters.get(name, NO_NODE) if scope and scope.get(name).parameter else NO_NODE

    def made_as(self, name: str) -> ast.expr | None:
        """The expression that a local was given, unless it has grown since, or a global's literal."""
        if local := self.local(name):
            return None if local.is_grown else local.made_as
        return self._code.records.literal(ast.Name(name, ast.Load()))

    def is_tally(self, name: str) -> bool:
        """Whether a local starts as a number and is added to, as `points` after `points += 1`."""
        local = self.local(name)
        start = local.made_as if local and local.is_grown else None
        return isinstance(start, ast.Constant) and isinstance(start.value, int | float)

    def class_of_receiver(self, tree: ast.expr) -> ClassDraft | None:
        """The class, if the expression is the `self` of one of its methods."""
        owner = self._code.scope.owner_of(tree.id) if isinstance(tree, ast.Name) else None
        return owner.owner if owner and isinstance(tree, ast.Name) and owner.receiver == tree.id else None

    def holder(self, tree: ast.expr) -> Holder:
        if isinstance(tree, ast.Call) and self.origin(tree.func) == "super":
            return Holder.RECEIVER
        name = root_name(tree)
        owner = self._code.scope.owner_of(name)
        if owner is None or owner.function() is not self._code.scope.function():
            return Holder.OTHER
        if owner.receiver == name:
            return Holder.RECEIVER
        return Holder.FRESH if owner.get(name).fresh else Holder.OTHER

    def lookup(self, name: str) -> NodeId:
        """The node of a name. No use is recorded."""
        code = self._code
        scope, table = code.scope, code.table
        owner = scope.owner_of(name)
        if owner is None:
            return self._global(name)
        if owner.kind is ScopeKind.CLASS and owner.owner:
            may_be_global = name in code.module.names and not owner.get(name).certain
            otherwise = self._global(name) if may_be_global else NO_NODE
            return table.union(*map(code.node_of, owner.owner.members.get(name, ())), otherwise)
        if owner is scope or owner.function() is scope.function():
            return owner.read(table, name)
        capture = table.open_union(owner.get(name).node)
        owner.captures.setdefault(name, []).append(capture)
        function = scope.function()
        return table.union(capture, table.add(n.Captured(capture, function.index))) if function else capture

    def _global(self, name: str) -> NodeId:
        code = self._code
        function = code.scope.function()
        if name == "__class__" and function and function.owner:
            return code.node_of(function.owner.definition)
        if name in self._generics and name not in code.module.names:
            return code.table.add(n.Import("typing", "Any"))
        if function or name not in code.module.names:
            return code.table.add(n.Global(name))
        is_bound = code.module.get(name).certain
        return code.table.add(n.Global(name, not is_bound, is_bound and name in vars(builtins)))

    def peek(self, tree: ast.expr) -> NodeId:
        """The node of a dotted name, or `NO_NODE` for any other expression. No use is recorded."""
        first, *rest = dotted(tree) or ("",)
        node = self.lookup(first) if first else NO_NODE
        for name in rest if node else ():
            node = self._code.table.add(n.Attribute(node, name))
        return node

    def bind(self, name: str, local: Local, offset: int) -> None:
        code = self._code
        scope = code.scope
        code.paths.forget((name,))
        scope.aliases.pop(name, None)
        owner = scope if scope.kind is ScopeKind.CLASS and name not in scope.globals else scope.owner_of(name)
        if owner is None:
            self._bind_global(name, local.node, offset)
        elif owner.kind is ScopeKind.CLASS and owner.owner:
            owner.flow.locals[name] = Local()
            owner.owner.members.setdefault(name, []).append(code.definition(local.node))
        elif owner.function() is scope.function():
            owner.assign(code.table, name, local)
        else:
            self.touches_closure(name)
            old = owner.get(name)
            owner.nonlocals.setdefault(name, []).append(local.node)
            owner.assign(code.table, name, Local(old.node, named=local.named))

    def _bind_global(self, name: str, value: NodeId, offset: int) -> None:
        code = self._code
        if code.in_main_block:
            return
        if function := code.scope.function():
            function.shares_inputs = True
            code.use(u.Rebinds(code.at(offset), code.guards, name))
        else:
            code.module.flow.locals[name] = Local()
            if name in code.imports.loaded and not code.dormant:
                self._after_namesakes.add(name)
            original = code.table.nodes[value]
            if isinstance(original, n.Global) and original.name in self._definitions:
                self._aliases.setdefault(name, original.name)
        self._definitions[name].append(code.definition(value))

    def bind_import(self, name: str, imported: n.Import, origin: str, offset: int) -> None:
        code = self._code
        if code.in_main_block and (name in self._imports or name in self._definitions):
            return
        owner = code.scope if code.scope.kind is ScopeKind.CLASS else code.scope.owner_of(name)
        self._origins[name] = origin if self._origins.get(name, origin) == origin else ""
        (owner or code.module).imported.add(name)
        if owner is None:
            self._imports[name].append(imported)
            if not code.scope.function():
                code.module.flow.locals[name] = Local()
            return
        node = code.table.add(imported)
        if owner.kind is ScopeKind.CLASS:
            code.use(u.Names(code.at(offset), code.guards, node))
        self.bind(name, Local(node, named=True), offset)

    def add_to(self, name: str, content: NodeId) -> None:
        """The object under the name may now have more in it."""
        code = self._code
        owner = code.scope.owner_of(name)
        if owner is None:
            self._attach(name, content)
        elif owner.kind is ScopeKind.CLASS and owner.owner:
            owner.owner.members[name].append(code.definition(content))
        elif content and name != owner.receiver:
            local = owner.get(name)
            if name in owner.parameters:
                owner.added.setdefault(name, []).append(content)
            owner.grow(code.table, name, replace(local, node=code.table.union(local.node, content)), content)

    def held(self, tree: ast.expr, node: NodeId) -> NodeId:
        """The node to store for a value that a variable or a display keeps.

        For a local container it is an open union, so that `box = [rows]` sees a later `rows.append(x)`.
        """
        name = tree.id if isinstance(tree, ast.Name) else ""
        scope = self.scope_of_local(name)
        if (
            scope is None
            or not scope.get(name).fresh
            or type(self._code.table.nodes[node]) in (n.Literal, n.Text)
        ):
            return node
        scope.aliases.setdefault(name, []).append(alias := self._code.table.open_union(node))
        return alias

    def _attach(self, name: str, content: NodeId) -> None:
        """Makes a statement such as `TABLE["a"] = f` one more definition of the global that it fills.

        After `TABLE = OTHER`, the statement is a definition of `OTHER` too.
        """
        code, seen = self._code, set()
        if code.scope.function() or code.symbol.kind is SymbolKind.DORMANT:
            return
        while name in self._definitions and name not in seen:
            seen.add(name)
            lasting = content and code.table.add(n.Lasting(content, name, only_containers=True))
            self._definitions[name].append(code.definition(lasting))
            name = self._aliases.get(name, "")

    def touches_closure(self, name: str) -> None:
        """Notes a change to a variable. A nested function that changes a captured one is `stateful`."""
        owner, function = self._code.scope.owner_of(name), self._code.scope.function()
        while owner and function and owner.function() is not function:
            function.stateful = function.shares_inputs = True
            function = function.parent and function.parent.function()

    def scope_of_local(self, name: str) -> Scope | None:
        """The scope of a local of the function that is being read."""
        scope = self._code.scope
        owner = scope.owner_of(name)
        own = owner and owner.kind is not ScopeKind.CLASS and owner.function() is scope.function()
        return owner if own else None
