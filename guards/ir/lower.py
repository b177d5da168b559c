"""Lowers a file's syntax to its facts. This recurses as deeply as the code nests, so it runs in a worker."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from msgspec import Raw

from guards.ir.additions import Additions
from guards.ir.addresses import mark_keys
from guards.ir.annotations import Annotations
from guards.ir.assignments import Assignments
from guards.ir.awaits import Awaits
from guards.ir.calls import Calls
from guards.ir.classes import Classes
from guards.ir.comparisons import Comparisons
from guards.ir.conditions import Conditions
from guards.ir.definitions import Definitions
from guards.ir.drafts import SymbolDraft
from guards.ir.expressions import Expressions
from guards.ir.facts import Facts, ImportContext, Member, Members, Namespaces, SymbolKind, encode
from guards.ir.helpers import mark_helpers
from guards.ir.imports import Imports
from guards.ir.laziness import Laziness
from guards.ir.loops import Loops
from guards.ir.name_lists import NameLists
from guards.ir.names import Names
from guards.ir.nodes import Definition, Guard, Key, NodeId
from guards.ir.paths import Paths
from guards.ir.privacy import mark_private_results
from guards.ir.ranks import Ranks
from guards.ir.records import RecordNotes
from guards.ir.rounds import Rounds
from guards.ir.scopes import ClassDraft, Scope, ScopeKind
from guards.ir.statements import Statements
from guards.ir.templates import Templates
from guards.ir.trees import functions_in
from guards.ir.uses import Use
from guards.syntax.parsing import parse
from guards.syntax.tree import Failure, Syntax


def facts_of(data: bytes) -> Facts | Failure:
    try:
        syntax = parse(data)
        return Lowering(syntax).facts() if isinstance(syntax, Syntax) else syntax
    except RecursionError:
        return Failure("nests its statements or operators too deeply")


class Lowering:
    """The state of the walk over one file: the current scope, symbol, node table and list of uses.

    Each kind of syntax has a *reader*. The readers call each other through this object, their `_code`.
    """

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.module = self.scope = Scope(ScopeKind.MODULE, None, set(syntax.bound[syntax.module]))
        self.module.functions = functions_in(syntax.module.body)
        self.symbols: list[SymbolDraft] = []
        self.headers: list[Key] = []
        """The statements outside functions, such as `if`, that decide whether this point is reached."""
        self.dormant: ImportContext | None = None
        """Set inside a block that importing the module does not run."""
        self._ordinals: Counter[str] = Counter()
        self.resume(SymbolDraft(Key(""), "", SymbolKind.DORMANT, 0, []))

        self.names = Names(self, syntax.generics)
        self.ranks = Ranks(self.names.made_as, self.names.is_tally)
        self.annotations = Annotations(self)
        self.conditions = Conditions(self)
        self.paths = Paths(self)
        self.comparisons = Comparisons(self)
        self.expressions = Expressions(self)
        self.calls = Calls(self)
        self.templates = Templates()
        self.assignments = Assignments(self)
        self.additions = Additions(self)
        self.imports = Imports(self)
        self.rounds = Rounds(self)
        self.loops = Loops(self)
        self.name_lists = NameLists(self)
        self.laziness = Laziness(self)
        self.awaits = Awaits(self)
        self.definitions = Definitions(self)
        self.classes = Classes(self)
        self.statements = Statements(self)
        self.records = RecordNotes(self)

    def facts(self) -> Facts:
        self.statements.block(self.syntax.module.body)
        bound = (each for made in self.classes.drafts for each in made.members.values())
        mark_keys(self.symbols, chain.from_iterable(bound))
        mark_helpers(self.symbols)
        mark_private_results(self.symbols, self.imports.exports or ())
        symbols, variables = tuple(each.finish() for each in self.symbols), self.names.variables()
        defined = (name for name, each in variables.items() if each.definitions)
        return Facts(
            symbols=symbols,
            names_defined=len({*defined, *(each.name for each in symbols)} - {""}),
            namespaces=Raw(encode(Namespaces(variables, tuple(map(_members, self.classes.drafts))))),
            imports=tuple(self.imports.statements),
            stars=tuple(self.imports.stars),
            exports=self.imports.exports,
            waivers=tuple(self.syntax.waivers),
            asserts_in_tests=self.statements.asserts_in_tests,
            structure=Raw(encode(self.records.structure())),
        )

    @property
    def guards(self) -> tuple[Guard, ...]:
        """The guards of a use at this point. The proviso, if there is one, comes last."""
        flow = self.scope.flow
        return (*flow.guards, flow.proviso) if flow.proviso else flow.guards

    @property
    def in_main_block(self) -> bool:
        return self.dormant is ImportContext.MAIN

    def use(self, use: Use) -> None:
        self.uses.append(use)

    def at(self, offset: int) -> int:
        """An offset in the file, as the current symbol counts it."""
        return offset - self.symbol.offset

    def definition(self, node: NodeId) -> Definition:
        return Definition(self.symbol.key, node)

    def node_of(self, definition: Definition) -> NodeId:
        """A node in the current symbol's table for a definition, which may lie in another symbol."""
        return definition.node if definition.symbol == self.symbol.key else self.table.add(definition)

    def start(self, tree: ast.stmt | ast.expr, name: str = "", kind: SymbolKind | None = None) -> None:
        """Starts a new symbol for a statement, unless that is inside a function.

        `name` is what the statement defines, if that is one name.
        """
        scope = self.scope
        if scope.function():
            return
        qualified = f"{scope.name}.{name}".removeprefix(".")
        key = Key(qualified, self._ordinals[qualified])
        self._ordinals[qualified] += 1
        shown = qualified if kind or scope is self.module else scope.name
        if self.dormant:
            kind = SymbolKind.DORMANT
        elif kind is None:
            kind = SymbolKind.VARIABLE if name and scope is self.module else SymbolKind.STATEMENT
        self.symbols.append(SymbolDraft(key, shown, kind, tree.col_offset, list(self.headers)))
        self.resume(self.symbols[-1])

    def resume(self, symbol: SymbolDraft) -> None:
        self.symbol, self.table, self.uses = symbol, symbol.table, symbol.uses

    @contextmanager
    def inside(self, scope: Scope, uses: list[Use] | None = None) -> Iterator[None]:
        """Reads in another scope for a while. With `uses`, what the code does is gathered there."""
        outer_scope, outer_uses = self.scope, self.uses
        self.scope, self.uses = scope, self.uses if uses is None else uses
        yield
        self.scope, self.uses = outer_scope, outer_uses


def _members(made: ClassDraft) -> Members:
    set_up = made.set_up()
    return Members(
        made.symbol.key,
        made.index,
        {
            name: Member(
                tuple(made.members.get(name, ())),
                tuple(dict.fromkeys(made.stored.get(name, ()))),
                name in made.decorated,
                name in made.stored and name in set_up,
                name in made.conditional,
                name in made.undecorated and len(made.members.get(name, ())) == 1,
            )
            for name in (*made.members, *made.stored)
        },
    )
