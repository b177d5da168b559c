"""The state that the readers share, and how names are read and bound."""

import ast
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Final

from guards.facts import model as m
from guards.facts.model import NOTHING, Facts, Global, Symbol, Use
from guards.facts.ordering import LAST, SEQUENCE, Doubt, Loop
from guards.facts.scopes import Local, Scope
from guards.facts.structure import StructureNotes
from guards.facts.table import Table

# A context says what becomes of an expression's value. Its low bits are the doubts that it settles.
ESCAPES: Final = 0
DEFERRED: Final = 16  # doubts stay with the value, and are judged where that is used
STAYS: Final = 32  # the value goes nowhere that the linker cannot follow


class Reader(ABC):
    def __init__(self, tree: ast.Module, bound: dict[ast.AST, list[str]], generics: set[str]) -> None:
        self.table = Table()
        self.facts = Facts(nodes=self.table.nodes)
        self.notes = StructureNotes()
        self.bound = bound
        self.generics = generics
        self.module = self.scope = Scope("module", None, set(bound[tree]))
        self._bindings = Counter(bound[tree])
        self.origins: dict[str, str] = {}
        """The dotted name behind each imported one."""
        self.symbol = -1
        self.uses: list[Use] = []
        self.conditions: list[int] = []
        """The headers of the module-level statements around this point."""
        self.depth = 0
        self.dormant = ""
        """`typing` or `main`, inside a block that importing the module does not run."""
        self.deferred: list[Doubt] = []

    @abstractmethod
    def read(self, tree: ast.expr, context: int = ESCAPES, callee: int = NOTHING) -> int:
        """Records what the expression does, and returns its node. `callee` is what it is an argument of."""

    @abstractmethod
    def bind(self, target: ast.expr, value: int, doubts: Iterable[Doubt] = ()) -> None: ...

    def use(self, kind: int, node: int, offset: int, detail: Any = 0) -> Use:
        use = [kind, node, offset, detail]
        self.uses.append(use)
        return use

    def doubt(self, doubt: Doubt, context: int) -> None:
        if context & DEFERRED:
            self.deferred.append(doubt)
        elif not context & doubt.about:
            doubt.confirm()

    def read_deferring(self, tree: ast.expr, context: int = STAYS) -> tuple[int, list[Doubt]]:
        outer, self.deferred = self.deferred, []
        node, doubts = self.read(tree, context | DEFERRED), self.deferred
        self.deferred = outer
        return node, doubts

    @property
    def loops(self) -> list[Loop]:
        return self.scope.body().loops

    def order_shows(self) -> None:
        """Something happens here that the order of the enclosing loops decides."""
        for loop in self.loops:
            for doubt in loop.doubts:
                doubt.confirm()

    def builds(self, target: ast.expr, about: int) -> None:
        """The enclosing loops add to `target`. That is harmless in a local, which can yet be sorted."""
        scope = self.scope.body()
        while isinstance(target, ast.Subscript) or (isinstance(target, ast.Call) and target.args):
            inner = target.value if isinstance(target, ast.Subscript) else target.func
            target = inner.value if isinstance(inner, ast.Attribute) else inner
            about = LAST if about == SEQUENCE else about  # sorting the outer container would not mend it
        name = target.id if isinstance(target, ast.Name) else ""
        if scope.kind == "function" and self.scope.owner_of(name) is scope and name not in scope.parameters:
            for loop in self.loops:
                loop.built[name] = about
        else:
            self.order_shows()

    def lookup(self, name: str) -> int:
        """The node of a name, without using it."""
        owner = self.scope.owner_of(name)
        if owner is None:
            if name == "__class__" and (function := self.scope.function()) and function.index >= 0:
                return self.table.add(m.CLASS, function.index)
            if name in self.generics and name not in self.module.names:
                return NOTHING
            early = (
                name in self.module.names and not self.scope.function() and not self.module.get(name).certain
            )
            return self.table.add(m.GLOBAL, name, early)
        if owner.function() is self.scope.function():
            return owner.get(name).node
        for doubt in owner.get(name).doubts:
            doubt.confirm()
        capture = self.table.open_union(owner.get(name).node)
        owner.captures.setdefault(name, []).append(capture)
        return capture

    def bound_once(self, name: str) -> bool:
        return self._bindings[name] == 1

    def peek(self, tree: ast.expr) -> int:
        """The node of a dotted name, without using it."""
        if isinstance(tree, ast.Attribute):
            return self.table.of(m.ATTRIBUTE, self.peek(tree.value), tree.attr)
        return self.lookup(tree.id) if isinstance(tree, ast.Name) else NOTHING

    def origin(self, tree: ast.expr) -> str:
        """The dotted name of an import, or the bare name of a builtin, as far as this file can tell."""
        if isinstance(tree, ast.Attribute):
            base = self.origin(tree.value)
            return base and f"{base}.{tree.attr}"
        if not isinstance(tree, ast.Name):
            return ""
        owner = self.scope.owner_of(tree.id) or self.module
        if tree.id not in owner.names:
            return tree.id
        return self.origins.get(tree.id, "") if tree.id in owner.imported else ""

    def receiver_scope(self, tree: ast.expr) -> Scope | None:
        """The method whose `self` this is."""
        if isinstance(tree, ast.Name) and (owner := self.scope.owner_of(tree.id)) and owner.receiver:
            return owner if owner.parameters.get(tree.id) == owner.receiver else None
        return None

    def begin(self, name: str, kind: str, offset: int) -> None:
        """Starts a symbol, to which the uses that follow belong."""
        self.symbol = self.add_symbol(name, kind, offset, NOTHING, list(self.conditions))
        self.uses = [] if self.dormant else self.facts.symbols[self.symbol].uses

    def add_symbol(self, name: str, kind: str, offset: int, value: int, links: list[int]) -> int:
        self.facts.symbols.append(
            Symbol(name, "statement" if self.dormant else kind, offset, value, [], links)
        )
        return len(self.facts.symbols) - 1

    def global_named(self, name: str) -> Global:
        return self.facts.globals.setdefault(name, Global(False, [], []))

    def bind_name(self, name: str, value: int, offset: int, doubts: Iterable[Doubt] = ()) -> None:
        scope = self.scope
        owner = scope if scope.kind == "class" and name not in scope.globals else scope.owner_of(name)
        if owner is not None and owner.kind != "class" and owner.function() is scope.function():
            owner.assign(self.table, name, Local(value, tuple(doubts)))
            return
        for doubt in doubts:
            doubt.confirm()
        if owner is None:
            self._bind_global(name, value, offset)
        elif owner.kind == "class":
            owner.assign(self.table, name, Local(value))
        else:
            self.touches_closure(name)
            owner.assign(self.table, name, Local(self.table.union(owner.get(name).node, value)))

    def _bind_global(self, name: str, value: int, offset: int) -> None:
        if self.dormant == "main":
            return
        if self.scope.function():
            self.use(m.REBINDS, NOTHING, offset, name)
        else:
            self.module.locals[name] = Local()
        symbols, index = self.facts.symbols, self.symbol
        if symbols[index].name == name and not self.scope.function():
            symbols[index] = symbols[index]._replace(value=value)
        else:
            index = self.add_symbol(name, "variable", offset, value, [index])
        self.global_named(name).symbols.append(index)

    def adds_to(self, holder: ast.expr, content: int) -> None:
        """The code changes `holder`, which may now hold `content`, a box."""
        while isinstance(holder, ast.Subscript):
            holder, content = holder.value, self.table.box(m.VALUE, content)
        while isinstance(holder, ast.Attribute):
            name, holder = holder.attr, holder.value
            if method := self.receiver_scope(holder):
                self.add_field(method.index, name, content, defines=False)
            content = self.table.box(f".{name}", content)
        if not isinstance(holder, ast.Name) or self.receiver_scope(holder):
            return
        owner = self.scope.owner_of(holder.id)
        if owner is None:
            self.attach(holder.id, content)
            return
        self.touches_closure(holder.id)
        if content:
            local = owner.get(holder.id)
            owner.assign(self.table, holder.id, local._replace(node=self.table.union(local.node, content)))

    def attach(self, name: str, content: int = NOTHING) -> None:
        """Makes the current module-level statement part of a global that it fills in."""
        known = self.facts.globals.get(name)
        if known and known.symbols and not self.dormant and not self.scope.function():
            offset = self.facts.symbols[self.symbol].offset
            original = self.table.nodes[self.facts.symbols[known.symbols[0]].value]
            known.symbols.append(self.add_symbol(name, "statement", offset, content, [self.symbol]))
            earlier = self.facts.globals.get(original[1]) if original[0] == m.GLOBAL else None
            if earlier and earlier.symbols[:1] < known.symbols[:1]:  # the name is an alias
                self.attach(original[1], content)

    def changes_namespace(self, mapping: ast.expr, key: str | None) -> None:
        """A change to `globals()`, `vars(x)` or `x.__dict__` is an assignment by another name."""
        called = self.origin(mapping.func) if isinstance(mapping, ast.Call) else ""
        if called == "globals" and self.scope.body().name != "__getattr__":  # that only keeps what it loads
            self.use(m.REBINDS, NOTHING, mapping.col_offset, key or "*")
        elif isinstance(mapping, ast.Call) and called == "vars" and mapping.args:
            self.use(m.STORES, self.peek(mapping.args[0]), mapping.col_offset, key or "*")
        elif isinstance(mapping, ast.Attribute) and mapping.attr == "__dict__":
            self.use(m.STORES, self.peek(mapping.value), mapping.col_offset, key or "*")

    def add_field(self, index: int, name: str, value: int, *, defines: bool = True) -> None:
        """Without `defines`, the value is something put into the attribute, which may be the class's."""
        record = self.facts.classes[index]
        key = name if defines else f"+{name}"
        if value or defines:
            record.fields[key] = self.table.union(record.fields.get(key, NOTHING), value)

    def touches_closure(self, name: str) -> None:
        owner, function = self.scope.owner_of(name), self.scope.function()
        if owner and function and owner.function() is not function:
            function.stateful = True

    @contextmanager
    def inside(self, scope: Scope, uses: list[Use] | None = None) -> Iterator[None]:
        outer = self.scope, self.uses, self.deferred
        self.scope, self.uses = scope, self.uses if uses is None else uses
        yield
        self.scope, self.uses, self.deferred = outer
