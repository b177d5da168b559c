"""Reads loops and comprehensions.

A file does not know which of its values are sets. So each loop leaves a `Loops` use, and gives each container
that it fills an `OrderOf` node. Both come to nothing unless the source turns out to have no fixed order.
"""

import ast
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.destinations import Destination
from guards.ir.nodes import NodeId
from guards.ir.parts import some_part_of
from guards.ir.passes.actions import assignments_in
from guards.ir.passes.comprehensions import Comprehension, as_statement
from guards.ir.passes.helpers import Helpers
from guards.ir.passes.loops import (
    IN_ORDER,
    LoopEffects,
    Surroundings,
    changed_by,
    effects_of,
    reads_first,
    steering_of,
    way_out,
)
from guards.ir.rounds import Round, own_key
from guards.ir.scopes import Exits, Flow, Loop, Scope, ScopeKind, merge
from guards.ir.sorting import rows_sorted_by, steers_walk
from guards.ir.trees import last_name, names_in, root_name, statements_in
from guards.ir.worklists import Worklist, worklist_of
from guards.syntax.expressions import target_names

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_RESULT_TYPES = {
    ast.ListComp: "builtins.list",
    ast.SetComp: "builtins.set",
    ast.DictComp: "builtins.dict",
    ast.GeneratorExp: "collections.abc.Iterator",
}
_ORDERED = ("range", "sorted")
_CONSUMERS = frozenset({"all", "any", "frozenset", "max", "min", "set", "sum"})


def _targets(clauses: list[ast.comprehension]) -> set[str]:
    return {name for clause in clauses for name in target_names(clause.target)}


class Loops:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._rounds = lowering.rounds
        self._helpers = Helpers(lambda name: lowering.scope.helper(name), self._function_of_module)
        self.interrupted: dict[ast.For, Set[str]] = {}
        """The loops after whose errors the code goes on, each with its `renewed` locals. (`interruptions`)"""
        self._around: list[ast.For | ast.While] = []
        """The loop statements around this point."""

    def for_(self, tree: ast.For) -> None:
        code = self._code
        code.start(tree)
        source = code.expressions.iterates(tree.iter)
        if steers_walk(tree):
            source = code.table.add(n.Narrowed(source, n.Test.SORTED))
        loop = Loop(source, tree.iter.col_offset, code.symbol)
        bound = set(code.syntax.bound[tree])
        effects = self._effects(tree, loop, bound)
        if effects.shows_order or self._leaves_last(tree, effects.last):
            self._rounds.shows(loop)
        with code.statements.under_header():
            with self._repeating(tree, bound) as exits:
                self._depends_on_order(effects.last, loop)
                code.assignments.bind(tree.target, self._element(tree.iter, loop), some_part_of(tree.iter))
                for part in [tree.body] if code.scope.function() else [[each] for each in tree.body]:
                    with self._round(loop, tree, tree.target, bound):
                        end = code.statements.block(part)
                exits.continues += [end] if end else []
            self._depends_on_order(effects.last, loop)
            code.calls.arranged(rows_sorted_by(tree), n.Test.ROWS_SORTED)
            code.statements.join([code.statements.block(tree.orelse), *exits.breaks])
            self._depends_on_order(effects.last, loop)

    def _element(self, source: ast.expr, loop: Loop) -> NodeId:
        """The node of the loop's element. For a local list, that includes what the body adds to the list."""
        code, name = self._code, source.id if isinstance(source, ast.Name) else ""
        grown = code.names.lookup(name) if code.names.scope_of_local(name) else n.NO_NODE
        later = code.table.item(grown, n.ELEMENT) if grown in self._rounds.carried else n.NO_NODE
        return code.table.union(code.table.item(loop.source, n.ELEMENT), later)

    def while_(self, tree: ast.While) -> None:
        code = self._code
        code.start(tree)
        bound = set(code.syntax.bound[tree])
        with code.statements.under_header():
            with self._repeating(tree, bound) as exits:
                code.expressions.test(tree.test)
                tested = code.scope.flow
                code.scope.flow = code.conditions.assuming(tree.test, True, code.scope.flow)
                if (worklist := worklist_of(tree)) and code.names.scope_of_local(worklist.name):
                    self._work_off(tree, worklist, bound)
                    end: Flow | None = code.scope.flow
                else:
                    end = code.statements.block(tree.body)
                exits.continues += [end] if end else []
            code.statements.join([code.scope.flow, tested])
            code.scope.flow = code.conditions.assuming(tree.test, False, code.scope.flow)
            end = code.statements.block(tree.orelse)
            is_endless = isinstance(tree.test, ast.Constant) and bool(tree.test.value)
            code.statements.join([None if is_endless else end, *exits.breaks])

    def _work_off(self, tree: ast.While, worklist: Worklist, bound: set[str]) -> None:
        """Reads a `while` loop over a worklist as the `for` loop that it amounts to. (`worklists`)

        Which element `pop` takes shows no order, if all are taken in the end and the passes commute.
        """
        code, bound = self._code, bound - {worklist.name}
        source = code.table.add(n.Narrowed(code.names.lookup(worklist.name), n.Test.POPPED))
        loop = Loop(source, worklist.taking.col_offset, code.symbol)
        effects = effects_of(
            worklist.loop,
            bound,
            set(target_names(worklist.loop.target)),
            self._surroundings()._replace(worklist=worklist.name),
        )
        if effects.shows_order:
            self._rounds.shows(loop)
        self._depends_on_order(effects.last, loop)
        self._rounds.taking.add(worklist.taking)
        code.statements.block(tree.body[: len(tree.body) - len(worklist.loop.body)])
        with self._round(loop, tree, worklist.loop.target, bound):
            code.statements.block(worklist.loop.body)
        self._depends_on_order(effects.last, loop)

    def _leaves_last(self, tree: ast.For, last: Set[str]) -> bool:
        """Whether the loop leaves a variable that its last pass decided, for code that is not read after it.

        Outside functions, one that the loop is the first to bind, and also reads, is taken to be a temporary.
        """
        scope, kept = self._code.scope, last - set(target_names(tree.target))
        if scope.function():
            return any(self._is_read_elsewhere(each, tree) for each in kept)
        named = Counter(names_in(tree))
        assigned = Counter(
            last_name(one.target)
            for each in statements_in(tree.body)
            for one in assignments_in(each)
            if isinstance(one.target, ast.Name)
        )
        return any(scope.get(name).certain or named[name] == assigned[name] for name in kept)

    def _is_read_elsewhere(self, name: str, loop: ast.For) -> bool:
        """Whether the local is an outer function's, or an earlier closure or a next outer pass reads it."""
        scope = self._code.scope
        if name not in scope.names or name in scope.captures:
            return scope.owner_of(name) is not None
        outer = self._around[len(self._around) - len(scope.exits) :]
        return any(reads_first(each, name, loop) for each in outer)

    def _effects(self, tree: ast.For, loop: Loop, bound: set[str]) -> LoopEffects:
        """What the loop's text shows about its order. A loop over `range` or `sorted` needs no analysis."""
        maker = self._code.names.origin(tree.iter.func) if isinstance(tree.iter, ast.Call) else ""
        if maker in _ORDERED:
            return IN_ORDER
        whiles = (each for each in self._around if isinstance(each, ast.While))
        steering = {name for each in whiles for name in steering_of(each)}
        around = self._surroundings()._replace(steering=steering, renewed=self.interrupted.get(tree))
        return effects_of(tree, bound, own_key(loop, tree.target), around)

    def _surroundings(self) -> Surroundings:
        scope = self._code.scope
        wholes = {name: root_name(each.part_of) for name, each in scope.flow.locals.items() if each.part_of}
        parts = (name for name, whole in wholes.items() if whole in scope.parameters)
        return Surroundings(self._helpers, self._rounds.is_flag, {*scope.parameters, *parts})

    def _function_of_module(self, name: tuple[str, ...]) -> ast.FunctionDef | None:
        is_global = len(name) == 1 and self._code.scope.owner_of(name[0]) is None
        return self._code.module.functions.get(name[0]) if is_global else None

    def _depends_on_order(self, names: Set[str], loop: Loop) -> None:
        """Notes that the loop's order decides these locals' values, so that to read one exposes the order."""
        scope = self._code.scope
        for name in names & scope.flow.locals.keys() if scope.kind is ScopeKind.FUNCTION else ():
            local = scope.get(name)
            scope.flow.locals[name] = replace(local, last_of=tuple(dict.fromkeys((*local.last_of, loop))))

    @contextmanager
    def _repeating(self, tree: ast.For | ast.While, bound: set[str]) -> Iterator[Exits]:
        """Surrounds the reading of a loop's body, so that what one pass gives a local is seen by the next.

        Afterwards, the current flow is the one in which the loop ends without a `break`.
        """
        code = self._code
        scope, table = code.scope, code.table
        carried, changed = {}, bound | changed_by(tree)
        wholes = (scope.get(name).part_of for name in changed)
        changed |= {root_name(each) for each in wholes if each}
        code.paths.before_loop(tree, bound, changed & scope.flow.locals.keys())
        for name in sorted(changed & scope.flow.locals.keys()) if scope.kind is ScopeKind.FUNCTION else ():
            local = scope.get(name)
            if name != scope.receiver:
                carried[name] = table.open_union(local.node)
                scope.flow.locals[name] = replace(
                    local, node=carried[name], parameter=local.parameter and name not in bound
                )
        outer, self._rounds.carried = self._rounds.carried, self._rounds.carried | set(carried.values())
        before = scope.flow.copy()
        scope.exits.append(Exits())
        scope.unbound.append(dict.fromkeys(bound - scope.flow.locals.keys(), n.NO_NODE))
        self._around.append(tree)
        yield scope.exits[-1]
        self._around.pop()
        carried |= {name: node for name, node in scope.unbound.pop().items() if node}
        exits, self._rounds.carried = scope.exits.pop(), outer
        for name, node in carried.items():
            table.extend(node, [each.locals[name].node for each in exits.continues if name in each.locals])
        scope.flow = merge(table, [before, *exits.continues]) or before

    @contextmanager
    def _round(self, loop: Loop, tree: ast.AST, target: ast.expr, bound: set[str]) -> Iterator[None]:
        """Keeps a `Round` open while the body is read, and then closes it for each symbol in the body."""
        code = self._code
        symbols = len(code.symbols)
        round_ = Round(
            loop, tree, code.scope.body(), target, bound, code.uses, len(code.uses), len(code.table.nodes)
        )
        if isinstance(tree, ast.For) and code.scope.function():
            round_.way_out = way_out(tree, bound)
        self._rounds.open.append(round_)
        yield
        self._rounds.open.pop()
        if len(code.symbols) == symbols:
            self._close(round_)
            return
        current = code.symbol
        for symbol in code.symbols[symbols:]:
            code.resume(symbol)
            self._close(Round(loop, tree, code.scope, target, bound, symbol.uses, 0, 0, round_.own))
        code.resume(current)

    def _close(self, round_: Round) -> None:
        """Records the `Loops` use after a body, if that body calls or changes anything."""
        code, first = self._code, round_.first_use
        body = code.uses[first:]
        if not any(type(each) in (u.Calls, u.Stores, u.Changes, u.Grows, u.Rebinds) for each in body):
            return
        feeding = self._feeding(round_)
        kept = [at for at, each in enumerate(body) if type(each) is u.Calls and each.node in feeding]
        own = tuple(at - first for at in round_.own)
        once = tuple(at - first for at in round_.once)
        source, offset = self._rounds.source(round_.loop), self._rounds.offset(round_.loop)
        code.use(u.Loops(offset, code.guards, source, len(body), own, tuple(kept), once))

    def _feeding(self, round_: Round) -> set[NodeId]:
        """The nodes of this pass that the kept values are computed from."""
        nodes, found = self._code.table.nodes, set(round_.kept)
        pending = list(found)
        for index in pending:
            fresh = {each for each in n.operands(nodes[index], nodes) if each >= round_.first_node} - found
            found |= fresh
            pending += fresh
        return found

    def comprehension(self, tree: Comprehension, to: Destination) -> NodeId:
        """Reads a comprehension as nested loops in a scope of its own, and returns the node of its result."""
        code, table = self._code, self._code.table
        names = _targets(tree.generators)
        outer = code.scope
        scope = Scope(ScopeKind.COMPREHENSION, outer, names, outer.name, outer.owner)
        scope.flow = Flow({}, outer.flow.guards, outer.flow.checks)
        container = table.add(n.Builtin(_RESULT_TYPES[type(tree)]))
        consumer = table.nodes[to.given_to]
        consumed = isinstance(tree, ast.SetComp) or (
            isinstance(consumer, n.Global) and consumer.name in _CONSUMERS
        )
        parts, loops = [container], list[Loop]()

        def clauses(remaining: list[ast.comprehension]) -> None:
            clause, *rest = remaining
            with code.inside(outer if clause is tree.generators[0] else scope):
                loop = Loop(code.expressions.iterates(clause.iter), clause.iter.col_offset, code.symbol)
            loops.append(loop)
            if (twin := as_statement(tree, remaining)) and self._effects(twin, loop, names).shows_order:
                self._rounds.shows(loop)
            with code.inside(scope), self._round(loop, tree, clause.target, names):
                code.assignments.bind(clause.target, table.item(loop.source, n.ELEMENT))
                for condition in clause.ifs:
                    code.expressions.test(condition)
                    scope.flow = code.conditions.assuming(condition, True, scope.flow)
                if rest:
                    clauses(rest)
                else:
                    parts.extend(self._entries(tree, to, consumed=consumed))
                row = self._rounds.row(self._rounds.open[-1], getattr(tree, "elt", None), _targets(remaining))
                parts.append(table.add(n.OrderOf(loop.source, container, code.at(loop.offset), row=row)))

        since = len(outer.history)
        with self._apart(), code.awaits.repeating():
            clauses(tree.generators)
        if len(outer.history) > since:  # what `:=` binds there outlives it
            named = [each for each in ast.walk(tree) if isinstance(each, ast.NamedExpr)]
            for loop in loops:
                self._depends_on_order({each.target.id for each in named}, loop)
                if any(each.target.id in names_in(each.value) for each in named):  # a running total
                    self._rounds.shows(loop)
        return table.union(*parts)

    @contextmanager
    def _apart(self) -> Iterator[None]:
        """A comprehension's elements are not what the loops around it keep, unless it is kept itself."""
        sizes = [len(each.kept) for each in self._rounds.open]
        yield
        for round_, size in zip(self._rounds.open, sizes, strict=True):
            del round_.kept[size:]

    def _entries(self, tree: Comprehension, to: Destination, *, consumed: bool) -> list[NodeId]:
        code, table = self._code, self._code.table
        if not isinstance(tree, ast.DictComp):
            code.records.pairs([tree.elt])
            element = code.expressions.read(tree.elt, Destination(True, to.given_to))
            if isinstance(tree, ast.SetComp):
                code.expressions.hashed(element, tree.elt)
            if not consumed:
                self._rounds.keeps(element)
            return [table.holding(n.ELEMENT, element, written_out=isinstance(tree.elt, ast.Tuple))]
        code.records.comprehension(tree)
        key, value = code.expressions.read(tree.key), code.expressions.read(tree.value)
        code.expressions.hashed(key, tree.key)
        self._rounds.keeps(value)
        for round_ in self._rounds.open[-len(tree.generators) :]:
            if not round_.writes_once(tree.key, tree.value):
                self._rounds.shows(round_.loop)
        return [table.holding(n.KEY, key), table.holding(n.VALUE, value)]
