"""Reads loops and comprehensions.

A file does not know which of its values are sets. So each loop leaves a `Loops` use, and gives each container
that it fills an `OrderOf` node. Both come to nothing unless the source turns out to have no fixed order.
"""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.destinations import Destination
from guards.ir.loop_effects import Surroundings, changed_by, effects_of
from guards.ir.nodes import NO_NODE, NodeId
from guards.ir.parts import some_part_of
from guards.ir.scopes import Flow, Loop, Scope, ScopeKind, merge
from guards.ir.trees import names_in, one_or_more, root_name
from guards.ir.uses import Exposure, Use
from guards.ir.walks import steers_walk
from guards.ir.worklists import Worklist, worklist_of
from guards.syntax.expressions import target_names

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_RESULT_TYPES = {
    ast.ListComp: "builtins.list",
    ast.SetComp: "builtins.set",
    ast.DictComp: "builtins.dict",
    ast.GeneratorExp: "collections.abc.Iterator",
}
_FLAGS = (n.Literal(n.Scalar.TRUE), n.Literal(n.Scalar.FALSE))
_CONSUMERS = frozenset({"all", "any", "frozenset", "max", "min", "set", "sum"})


@dataclass(slots=True, eq=False)
class _Round:
    """One pass through a loop's body, while it is read."""

    loop: Loop
    tree: ast.AST
    scope: Scope
    targets: list[str]
    bound: set[str]
    uses: list[Use]
    first_use: int
    first_node: NodeId
    own: list[int] = field(default_factory=list)
    kept: list[NodeId] = field(default_factory=list)

    @property
    def is_of_tuples(self) -> bool:
        """Whether no one target tells the passes apart, as the key does in `for key, value in d.items()`."""
        return len(self.targets) > 1 and type(self.loop.symbol.table.nodes[self.loop.source]) is not n.Call

    def has_key(self, key: ast.expr) -> bool:
        """Whether no two passes give it one value."""
        keys = _names_of(key)
        return keys.issuperset(self.targets) if self.is_of_tuples else not keys.isdisjoint(self.targets)

    def has_row(self, holder: ast.expr | None) -> bool:
        """Whether it is such as `index[term]`, where no other pass has that key."""
        match holder:
            case ast.Subscript(_, key) | ast.Call(ast.Attribute(_, "setdefault"), [key, ast.List()]):
                return self.has_key(key)
        return False

    def writes_once(self, key: ast.expr, value: ast.expr) -> bool:
        """Whether `mapping[key] = value` ends the same in any order: no two passes disagree on a key."""
        return self.has_key(key) or self.bound.isdisjoint(set(names_in(value)) - _names_of(key))


def _names_of(key: ast.expr) -> set[str]:
    return {each.id for each in one_or_more(key) if isinstance(each, ast.Name)}


def _targets(clauses: list[ast.comprehension]) -> set[str]:
    return {name for clause in clauses for name in target_names(clause.target)}


class Loops:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._rounds: list[_Round] = []
        self._taking: set[ast.expr] = set()
        self._whiles = 0
        """How many `while` loops are around this point."""
        self._carried: frozenset[NodeId] = frozenset()
        """The nodes by which the enclosing loops pass values from one round to the next."""

    def _active(self) -> list[_Round]:
        body = self._code.scope.body()
        return [each for each in self._rounds if each.scope is body] if self._rounds else []

    def _source(self, loop: Loop) -> NodeId:
        return self._code.node_of(n.Definition(loop.symbol.key, loop.source))

    def _offset(self, loop: Loop) -> int:
        """Outside functions each statement of the body is a symbol, and speaks for the loop itself."""
        return self._code.at(loop.offset) if loop.symbol is self._code.symbol else 0

    def shows(self, loop: Loop) -> None:
        """Something happens here that the loop's order decides."""
        code = self._code
        code.use(u.Exposes(self._offset(loop), code.guards, self._source(loop), Exposure.SEQUENCE))

    def order_of(
        self,
        container: NodeId,
        holder: ast.expr | None = None,
        row: ast.expr | None = None,
        *,
        by_key: bool = False,
    ) -> NodeId:
        """The order that a container takes from the loops around this point, which give it the `row`."""
        table = self._code.table
        orders = (
            n.OrderOf(
                self._source(each.loop),
                container,
                self._offset(each.loop),
                by_key,
                row=self._row(each, row, each.bound),
            )
            for each in self._active()
            if by_key or not (self._is_made_in(each, container) or each.has_row(holder))
        )
        return table.union(*map(table.add, orders))

    def _row(self, round_: _Round, row: ast.expr | None, bound: set[str]) -> n.Row | None:
        """The element is the loop's one target, or the key of `items()`, unless the body assigns it."""
        element, *rest = round_.targets or ("",)
        local = self._code.names.local(element)
        if not (row and local and type(self._code.table.nodes[local.node]) is n.Item):
            return None
        source = round_.loop.symbol.table.nodes[round_.loop.source]
        callee = round_.loop.symbol.table.nodes[source.callee] if type(source) is n.Call else None
        if rest and not (callee and n.last_name(callee) == "items"):
            return None
        return self._code.ranks.row(row, element, bound.difference(rest))

    def order_of_lent(self, container: ast.Name) -> NodeId:
        """The same for a local that is given to a helper, if the loops do nothing else with it."""
        names, rounds = self._code.names, self._active()
        if not rounds or names.holder(container) is not u.Holder.FRESH:
            return NO_NODE
        is_alone = all([*names_in(each.tree)].count(container.id) == 1 for each in rounds)
        return self.order_of(names.peek(container)) if is_alone else NO_NODE

    def order_of_missing(self, mapping: NodeId, key: ast.expr) -> NodeId:
        """The order that a `defaultdict` takes from them, where this key is read."""
        table, names = self._code.table, set(names_in(key))
        orders = (
            n.OrderOf(self._source(each.loop), mapping, self._offset(each.loop), by_missing=True)
            for each in self._active()
            if not names.isdisjoint(each.bound)
        )
        return table.union(*map(table.add, orders))

    def _is_made_in(self, round_: _Round, container: NodeId) -> bool:
        """Whether the container is a local that each pass makes anew."""
        return any(
            (local := round_.scope.get(name)).node == container and self._is_own(round_, name) and local.fresh
            for name in round_.bound
        )

    def _is_own(self, round_: _Round, name: str) -> bool:
        if name in round_.targets:
            return True
        local = self._code.names.local(name)
        if name not in round_.bound or local is None or not local.fresh:
            return False
        if local.part_of is not None:
            return root_name(local.part_of) in round_.targets
        return not self._is_carried(round_, local.node)

    def _is_carried(self, round_: _Round, node: NodeId) -> bool:
        """Whether the value may come from before this pass."""
        nodes, pending = self._code.table.nodes, [node]
        for index in pending:
            match nodes[index]:
                case n.Union(options) if index >= round_.first_node:
                    pending += (each for each in options if each not in pending)
                case n.Union(options) if index in self._carried:
                    return True
        return False

    def acts_on(self, holder: ast.expr, *, on_row: bool = False) -> None:
        """Notes whether the use that comes next acts on something that belongs to this pass alone."""
        for round_ in self._active():
            is_own = self._is_own(round_, root_name(holder)) or (on_row and round_.has_row(holder))
            if is_own or holder in self._taking:
                round_.own.append(len(self._code.uses))

    def keeps(self, node: NodeId, *, unless_set: NodeId = NO_NODE) -> None:
        """The value goes into a list, a mapping or an attribute, where it stays with its element."""
        if not self._is_set(unless_set):
            for round_ in self._active():
                round_.kept.append(node)

    def _first_value(self, node: NodeId) -> n.Node:
        """What a local was made as, before loops and branches added to it."""
        nodes = self._code.table.nodes
        made = nodes[node]
        while isinstance(made, n.Union) and made.options and made.options[0] < node:
            made = nodes[node := made.options[0]]
        return self._first_value(made.value) if isinstance(made, n.Declared) else made

    def _is_set(self, node: NodeId) -> bool:
        nodes, made = self._code.table.nodes, self._first_value(node)
        return made == n.Builtin("builtins.set") or (
            isinstance(made, n.Call) and nodes[made.callee] == n.Global("set")
        )

    def _is_flag(self, name: str) -> bool:
        local = self._code.names.local(name)
        return local is not None and self._first_value(local.node) in _FLAGS

    def writes_once(self, target: ast.Subscript, value: ast.expr | None) -> bool:
        """Whether the innermost loop ends the same in any order. An outer one that does not then shows."""
        rounds = self._active()
        if value is None or not all(each.writes_once(target.slice, value) for each in rounds[-1:]):
            return False
        for each in rounds:
            if not (each.writes_once(target.slice, value) or self._is_own(each, root_name(target))):
                self.shows(each.loop)
        return True

    def for_(self, tree: ast.For) -> None:
        code = self._code
        code.start(tree)
        source = code.expressions.iterates(tree.iter)
        if steers_walk(tree):
            source = code.table.add(n.Narrowed(source, n.Test.SORTED))
        loop = Loop(source, tree.iter.col_offset, code.symbol)
        bound = set(code.syntax.bound[tree])
        effects = effects_of(tree, bound, Surroundings(code.scope.helper, self._is_flag, self._whiles > 0))
        if effects.shows_order:
            self.shows(loop)
        with code.statements.under_header():
            with self._repeating(tree, bound):
                self._depends_on_order(effects.last, loop)
                code.assignments.bind(
                    tree.target, code.table.item(loop.source, n.ELEMENT), some_part_of(tree.iter)
                )
                targets = target_names(tree.target)
                for part in [tree.body] if code.scope.function() else [[each] for each in tree.body]:
                    with self._round(loop, tree, targets, bound):
                        code.statements.block(part)
            self._depends_on_order(effects.last, loop)
            code.statements.join([code.scope.flow.copy(), code.statements.block(tree.orelse)])

    def while_(self, tree: ast.While) -> None:
        code = self._code
        code.start(tree)
        bound = set(code.syntax.bound[tree])
        with code.statements.under_header():
            with self._repeating(tree, bound) as exits:
                code.expressions.test(tree.test)
                exits.append(code.scope.flow)
                code.scope.flow = code.conditions.assuming(tree.test, True, code.scope.flow)
                self._whiles += 1
                if (worklist := worklist_of(tree)) and code.names.scope_of_local(worklist.name):
                    self._work_off(tree, worklist, bound)
                else:
                    code.statements.block(tree.body)
                self._whiles -= 1
            if not any(isinstance(each, ast.Break) for each in ast.walk(tree)):
                code.scope.flow = code.conditions.assuming(tree.test, False, code.scope.flow)
            code.statements.join([code.scope.flow.copy(), code.statements.block(tree.orelse)])

    def _work_off(self, tree: ast.While, worklist: Worklist, bound: set[str]) -> None:
        """Which element is taken shows no order, if all are taken in the end and the rest commutes."""
        code, bound = self._code, bound - {worklist.name}
        source = code.table.add(n.Narrowed(code.names.lookup(worklist.name), n.Test.POPPED))
        loop = Loop(source, worklist.taking.col_offset, code.symbol)
        effects = effects_of(
            worklist.loop, bound, Surroundings(code.scope.helper, self._is_flag, worklist=worklist.name)
        )
        if effects.shows_order:
            self.shows(loop)
        self._depends_on_order(effects.last, loop)
        self._taking.add(worklist.taking)
        code.statements.block(tree.body[: len(tree.body) - len(worklist.loop.body)])
        with self._round(loop, tree, target_names(worklist.loop.target), bound):
            code.statements.block(worklist.loop.body)
        self._depends_on_order(effects.last, loop)

    def gives_next(self, receiver: ast.expr) -> bool:
        """Whether this is a worklist where an element is taken from it, for a loop that is judged whole."""
        return receiver in self._taking

    def _depends_on_order(self, names: set[str], loop: Loop) -> None:
        scope = self._code.scope
        for name in names & scope.flow.locals.keys() if scope.kind is ScopeKind.FUNCTION else ():
            local = scope.get(name)
            scope.flow.locals[name] = replace(local, last_of=tuple(dict.fromkeys((*local.last_of, loop))))

    @contextmanager
    def _repeating(self, tree: ast.For | ast.While, bound: set[str]) -> Iterator[list[Flow]]:
        """A local that the body assigns, or adds to, may hold those values at the top and after the end."""
        code = self._code
        scope, table, since = code.scope, code.table, len(code.scope.history)
        carried, changed = {}, bound | changed_by(tree)
        code.paths.before_loop(tree, bound, changed & scope.flow.locals.keys())
        for name in sorted(changed & scope.flow.locals.keys()) if scope.kind is ScopeKind.FUNCTION else ():
            local = scope.get(name)
            if name != scope.receiver:
                carried[name] = table.open_union(local.node)
                scope.flow.locals[name] = replace(
                    local, node=carried[name], parameter=local.parameter and name not in bound
                )
        outer, self._carried = self._carried, self._carried | set(carried.values())
        before = scope.flow.copy()
        scope.exits.append([])
        yield scope.exits[-1]
        exits, self._carried = scope.exits.pop(), outer
        for each in scope.history[since:]:
            if each.name in carried:
                table.extend(carried[each.name], [each.node])
        scope.flow = merge(code.table, [before, scope.flow, *exits]) or before

    @contextmanager
    def _round(self, loop: Loop, tree: ast.AST, targets: list[str], bound: set[str]) -> Iterator[None]:
        code = self._code
        symbols = len(code.symbols)
        round_ = _Round(
            loop, tree, code.scope.body(), targets, bound, code.uses, len(code.uses), len(code.table.nodes)
        )
        self._rounds.append(round_)
        yield
        self._rounds.pop()
        if len(code.symbols) == symbols:
            self._close(round_)
            return
        current = code.symbol
        for symbol in code.symbols[symbols:]:
            code.resume(symbol)
            self._close(_Round(loop, tree, code.scope, targets, bound, symbol.uses, 0, 0, round_.own))
        code.resume(current)

    def _close(self, round_: _Round) -> None:
        code, first = self._code, round_.first_use
        body = code.uses[first:]
        if not any(type(each) in (u.Calls, u.Stores, u.Changes, u.Grows, u.Rebinds) for each in body):
            return
        feeding = self._feeding(round_)
        kept = [at for at, each in enumerate(body) if type(each) is u.Calls and each.node in feeding]
        own = tuple(at - first for at in round_.own)
        source, offset = self._source(round_.loop), self._offset(round_.loop)
        code.use(u.Loops(offset, code.guards, source, len(body), own, tuple(kept)))

    def _feeding(self, round_: _Round) -> set[NodeId]:
        """The nodes of this pass that the kept values are computed from."""
        nodes, found = self._code.table.nodes, set(round_.kept)
        pending = list(found)
        for index in pending:
            fresh = {each for each in n.operands(nodes[index], nodes) if each >= round_.first_node} - found
            found |= fresh
            pending += fresh
        return found

    def comprehension(self, tree: _Comprehension, to: Destination) -> NodeId:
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
            with code.inside(scope), self._round(loop, tree, target_names(clause.target), names):
                code.assignments.bind(clause.target, table.item(loop.source, n.ELEMENT))
                for condition in clause.ifs:
                    code.expressions.test(condition)
                    scope.flow = code.conditions.assuming(condition, True, scope.flow)
                if rest:
                    clauses(rest)
                else:
                    parts.extend(self._entries(tree, to, consumed=consumed))
                row = self._row(self._rounds[-1], getattr(tree, "elt", None), _targets(remaining))
                parts.append(table.add(n.OrderOf(loop.source, container, code.at(loop.offset), row=row)))

        since = len(outer.history)
        with self._apart(), code.awaits.repeating():
            clauses(tree.generators)
        if len(outer.history) > since:  # what `:=` binds there outlives it
            named = [each for each in ast.walk(tree) if isinstance(each, ast.NamedExpr)]
            for loop in loops:
                self._depends_on_order({each.target.id for each in named}, loop)
                if any(each.target.id in names_in(each.value) for each in named):  # a running total
                    self.shows(loop)
        return table.union(*parts)

    @contextmanager
    def _apart(self) -> Iterator[None]:
        """A comprehension's elements are not what the loops around it keep, unless it is kept itself."""
        sizes = [len(each.kept) for each in self._rounds]
        yield
        for round_, size in zip(self._rounds, sizes, strict=True):
            del round_.kept[size:]

    def _entries(self, tree: _Comprehension, to: Destination, *, consumed: bool) -> list[NodeId]:
        code, table = self._code, self._code.table
        if not isinstance(tree, ast.DictComp):
            code.records.pairs([tree.elt])
            element = code.expressions.read(tree.elt, Destination(True, to.given_to))
            if not consumed:
                self.keeps(element)
            return [table.holding(n.ELEMENT, element, written_out=isinstance(tree.elt, ast.Tuple))]
        code.records.comprehension(tree)
        key, value = code.expressions.read(tree.key), code.expressions.read(tree.value)
        self.keeps(value)
        for round_ in self._rounds[-len(tree.generators) :]:
            if not round_.writes_once(tree.key, tree.value):
                self.shows(round_.loop)
        return [table.holding(n.KEY, key), table.holding(n.VALUE, value)]
