"""Python's scopes, and what each local holds at the point being read."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir.drafts import SymbolDraft, Table
from guards.ir.facts import Field
from guards.ir.nodes import NO_NODE, Definition, Guard, NodeId
from guards.ir.parts import one_of
from guards.ir.paths import Checks, common
from guards.ir.trees import dotted


class Loop(Struct, frozen=True):
    """A `for` loop or a comprehension. If `source` has no fixed order, then the loop has none."""

    source: NodeId
    offset: int
    symbol: SymbolDraft
    """Whose table the source is in."""


class Local(Struct, frozen=True):
    """What is known of a local variable at one point: its node, and where its object came from."""

    node: NodeId = NO_NODE
    certain: bool = True
    """The variable is bound on every way to this point."""
    parameter: bool = False
    """It is still the argument that was passed."""
    named: bool = False
    """It may be a function or a module that the code named, so handing it on is a use."""
    fresh: bool = False
    """It is an object that this function made."""
    part_of: ast.expr | None = None
    """Where the object also is, as `groups[key]` for `group = groups[key]`. Changing it changes that."""
    made_as: ast.expr | None = None
    """The expression that was assigned to the variable."""
    is_grown: bool = False
    """More may have been put into it since."""
    last_of: tuple[Loop, ...] = ()
    """The loops whose order decides its value, as after `for name in names: last = name`."""


_UNBOUND = Local(certain=False)


@dataclass(slots=True)
class Flow:
    """What is known at one point of a body."""

    locals: dict[str, Local] = field(default_factory=dict)
    guards: tuple[Guard, ...] = ()
    """What must hold of the parameters for a call to get here."""
    checks: Checks = field(default_factory=dict)
    """What branches have shown of attributes and globals, such as `self.seed`."""
    awaited: bool = False
    """An `await` may have come before."""
    proviso: Guard | None = None
    """A guard on an attribute of `self`, as under `if self.at is None:`."""
    done: frozenset[str] = frozenset()
    """The attributes of `self` that are sure to have been assigned, or called."""

    def copy(self) -> "Flow":
        return Flow(dict(self.locals), self.guards, self.checks, self.awaited, self.proviso, self.done)


@dataclass(slots=True)
class Exits:
    """The flows with which the passes of a loop end."""

    breaks: list[Flow] = field(default_factory=list)
    continues: list[Flow] = field(default_factory=list)
    """The end of the body is one too."""


class ScopeKind(StrEnum):
    MODULE = "module"
    CLASS = "class"
    FUNCTION = "function"
    COMPREHENSION = "comprehension"


@dataclass(slots=True, eq=False)
class ClassDraft:
    """What a class body and its methods say about the class."""

    definition: Definition
    name: str
    symbol: SymbolDraft
    index: int
    methods: dict[str, ast.FunctionDef]
    fields: list[Field] = field(default_factory=list)
    by_keyword: bool = False
    """The fields from here on are passed only by keyword, unless they say otherwise."""
    abstract: list[str] = field(default_factory=list)
    members: dict[str, list[Definition]] = field(default_factory=dict)
    stored: dict[str, list[Definition]] = field(default_factory=dict)
    undecorated: set[str] = field(default_factory=set)
    decorated: set[str] = field(default_factory=set)
    conditional: set[str] = field(default_factory=set)
    done: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each method, what `Flow.done` has at its end."""

    def set_up(self) -> set[str]:
        """The attributes that a constructor is sure to assign, by itself or by the methods that it calls."""
        found = ["__init__", "__post_init__", "__attrs_post_init__"]
        for name in found:
            found += self.done.get(name, frozenset()).difference(found)
        return set(found)


class Assignment(Struct, frozen=True):
    name: str
    node: NodeId


Captures: TypeAlias = dict[str, list[NodeId]]


@dataclass(slots=True, eq=False)
class Scope:
    """A module, class, function or comprehension while it is read, with all that is gathered about it."""

    kind: ScopeKind
    parent: "Scope | None"
    names: set[str]
    name: str = ""
    owner: ClassDraft | None = None
    """The class, or the class in one of whose methods this lies."""
    index: int = 0
    """Which of its symbol's functions it is."""
    flow: Flow = field(default_factory=Flow)
    history: list[Assignment] = field(default_factory=list)
    """Every assignment so far. Loops and handlers can see any of them."""
    captures: Captures = field(default_factory=dict)
    """For each local, the open unions by which nested functions read it. Later assignments extend them."""
    nonlocals: Captures = field(default_factory=dict)
    """What nested functions assign. They may run after any later assignment."""
    aliases: Captures = field(default_factory=dict)
    """For each local container, the open unions of its other holders. Later additions extend them."""
    globals: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    parameters: dict[str, NodeId] = field(default_factory=dict)
    defaults: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The dotted name that each parameter's default is written as, if any."""
    added: dict[str, list[NodeId]] = field(default_factory=dict)
    """What the function puts into each parameter."""
    tested: set[NodeId] = field(default_factory=set)
    compared: set[NodeId] = field(default_factory=set)
    named_in_passing: set[str] = field(default_factory=set)
    """The names that `:=` binds."""
    receiver: str = ""
    """The name of a method's first parameter."""
    results: list[NodeId] = field(default_factory=list)
    yielded: list[NodeId] = field(default_factory=list)
    """For a generator, what a call of it gives."""
    returned: list[ast.expr] = field(default_factory=list)
    functions: dict[str, ast.FunctionDef] = field(default_factory=dict)
    """Those that its body defines."""
    unbound: list[dict[str, NodeId]] = field(default_factory=list)
    """For each enclosing loop, the locals that it is the first to bind, with what an earlier pass left."""
    exits: list[Exits] = field(default_factory=list)
    """Those of each enclosing loop."""
    done_at_returns: list[frozenset[str]] = field(default_factory=list)
    stateful: bool = False
    shares_inputs: bool = False

    def owner_of(self, name: str) -> "Scope | None":
        """The scope in which `name` is local. None stands for the module."""
        scope: Scope = self
        while scope.parent and name not in scope.globals:
            if name in scope.names and (
                scope.kind is not ScopeKind.CLASS or (scope is self and name in scope.flow.locals)
            ):
                return scope
            if scope is self and name in scope.names:  # what a class binds later is looked up in the module
                return None
            scope = scope.parent
        return None

    def body(self) -> "Scope":
        """The nearest scope that has statements."""
        return self.parent.body() if self.kind is ScopeKind.COMPREHENSION and self.parent else self

    def function(self) -> "Scope | None":
        return self if self.kind is ScopeKind.FUNCTION else self.parent and self.parent.function()

    def qualified(self, name: str) -> str:
        return f"{self.body().name}.{name}".removeprefix(".")

    def helper(self, callee: tuple[str, ...]) -> ast.FunctionDef | None:
        """The definition of a callee that is a function nested in this one, or a method called on `self`."""
        if len(callee) == 1:
            return self.functions.get(callee[0])
        return self.owner.methods.get(callee[1]) if self.owner and callee[:-1] == (self.receiver,) else None

    def is_constant(self, tree: ast.expr | None) -> bool:
        """Whether it is a literal, or a name such as `Status.FAILED` that this function does not bind."""
        path = dotted(tree) if tree and self.function() else ()
        is_global = bool(path) and self.owner_of(path[0]) is None and path[0] not in self.body().globals
        return is_global or isinstance(tree, ast.Constant)

    def get(self, name: str) -> Local:
        return self.flow.locals.get(name, _UNBOUND)

    def read(self, table: Table, name: str) -> NodeId:
        """The node of a local. If this pass may not have bound it, it may hold an earlier pass's value."""
        local = self.get(name)
        for earlier in () if local.certain else self.unbound:
            if name in earlier:
                earlier[name] = earlier[name] or table.open_union(NO_NODE)
                local = replace(local, node=table.union(local.node, earlier[name]), certain=True)
                self.flow.locals[name] = local
        return local.node

    def assign(self, table: Table, name: str, local: Local) -> None:
        if name in self.nonlocals:
            local = replace(local, node=table.union(local.node, *self.nonlocals[name]))
        self.flow.locals[name] = local
        self.history.append(Assignment(name, local.node))
        for capture in self.captures.get(name, ()):
            table.extend(capture, [local.node])

    def grow(self, table: Table, name: str, local: Local, content: NodeId) -> None:
        """Records that `content` was put into the local's object, which its other holders see too."""
        self.assign(table, name, replace(local, is_grown=True))
        for alias in self.aliases.get(name, ()):
            table.extend(alias, [content])

    @contextmanager
    def aside(self, table: Table, main: Flow) -> Iterator[None]:
        """Surrounds the reading of a `finally` block, which early exits run too.

        Afterwards, what the normal flow `main` knew holds again of each local that the block did not assign.
        """
        start = self.flow.copy()
        kept = {
            name: table.open_union(local.node)
            for name, local in main.locals.items()
            if local.node != self.get(name).node
        }
        for name, alias in kept.items():
            self.aliases.setdefault(name, []).append(alias)
        yield
        flow = self.flow
        for name, alias in kept.items():
            if alias in self.aliases.get(name, ()):  # else it was assigned
                is_alone = self.get(name) is start.locals[name]
                flow.locals[name] = main.locals[name] if is_alone else replace(main.locals[name], node=alias)
        flow.checks = main.checks if flow.checks == start.checks else flow.checks
        flow.guards, flow.done = main.guards, flow.done | main.done

    def widen(self, table: Table, since: int, flow: Flow) -> None:
        """Lets each local also hold whatever it was given since that point of the history."""
        for each in self.history[since:]:
            local = flow.locals.get(each.name, _UNBOUND)
            flow.locals[each.name] = replace(local, node=table.union(local.node, each.node), parameter=False)


def merge(table: Table, branches: Iterable[Flow | None]) -> Flow | None:
    """What holds after any one of the branches. None stands for a branch that does not fall through."""
    flows = [flow for flow in branches if flow is not None]
    if len(flows) < 2:
        return flows[0].copy() if flows else None
    first, *others = flows
    guards = tuple(each for each in first.guards if all(each in flow.guards for flow in others))
    merged = dict(first.locals)
    differing = {
        name: None for flow in others for name, local in flow.locals.items() if merged.get(name) is not local
    }
    differing |= {name: None for flow in others for name in first.locals if name not in flow.locals}
    for name in differing:
        merged[name] = _merge_local(table, name, flows, guards)
    checks, done = (
        common([each.checks for each in flows]),
        first.done.intersection(*(each.done for each in others)),
    )
    proviso = first.proviso if all(each.proviso == first.proviso for each in others) else None
    return Flow(merged, guards, checks, any(flow.awaited for flow in flows), proviso, done)


def _merge_local(table: Table, name: str, flows: list[Flow], shared: tuple[Guard, ...]) -> Local:
    options = [flow.locals.get(name, _UNBOUND) for flow in flows]
    bound = [each for each in options if each is not _UNBOUND] or options
    is_parameter, nodes = all(each.parameter for each in bound), []
    for flow, local in zip(flows, options, strict=True):
        own = tuple(each for each in flow.guards if each not in shared)
        guarded = own and local.node and not is_parameter
        nodes.append(table.add(n.Guarded(local.node, own)) if guarded else local.node)
    return Local(
        table.union(*nodes),
        certain=all(each.certain for each in options),
        parameter=is_parameter,
        named=any(each.named for each in bound),
        fresh=all(each.fresh for each in bound),
        part_of=_either([each.part_of for each in bound if each.part_of]),
        made_as=next((each.made_as for each in bound if each.made_as), None),
        is_grown=any(each.is_grown for each in bound),
        last_of=tuple(dict.fromkeys(loop for each in bound for loop in each.last_of)),
    )


def _either(places: list[ast.expr]) -> ast.expr | None:
    """An expression for any of the places. If one is a choice already, it alone is the result.

    Otherwise a long chain of branches would nest choices without end.
    """
    choices = (each for each in places if isinstance(each, ast.IfExp))
    return next(choices, None) or one_of([*dict.fromkeys(places)])
