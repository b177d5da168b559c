"""The loops around the point that is being read, and what the code there does to each pass of them."""

import ast
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.nodes import NO_NODE, NodeId
from guards.ir.passes.actions import assignments_in
from guards.ir.scopes import Loop, Scope
from guards.ir.trees import dotted, names_in, one_or_more, root_name, statements_in
from guards.ir.uses import Exposure, Use
from guards.syntax.expressions import target_names

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_COPYING = ("iter", "list", "reversed", "sorted", "tuple")
_KEYED = ("enumerate", "items", "most_common")
"""No two of the pairs that these give start alike."""
_FLAGS = (n.Literal(n.Scalar.TRUE), n.Literal(n.Scalar.FALSE))


@dataclass(eq=False)
class Round:
    """One pass through a loop's body, while it is read."""

    loop: Loop
    tree: ast.AST
    scope: Scope
    target: ast.expr
    bound: set[str]
    uses: list[Use]
    first_use: int
    first_node: NodeId
    own: list[int] = field(default_factory=list)
    """The places in `uses` of those that act on something that belongs to this pass alone."""
    kept: list[NodeId] = field(default_factory=list)
    way_out: Sequence[ast.stmt] = ()
    once: Sequence[int] = ()
    """The places in `uses` of those in `way_out`, the one branch that ends the loop."""

    @cached_property
    def named(self) -> Counter[str]:
        """How often each name is in the loop's text."""
        return Counter(names_in(self.tree))

    @cached_property
    def targets(self) -> list[str]:
        return target_names(self.target)

    @cached_property
    def assigned(self) -> set[str]:
        """The names that the body gives a value."""
        body = [*statements_in(self.tree.body)] if isinstance(self.tree, ast.For) else []
        targets = [each.target for statement in body for each in assignments_in(statement)]
        targets += (each.target for each in body if isinstance(each, ast.AugAssign | ast.For))
        return {each.id for each in targets if isinstance(each, ast.Name)}

    def shares(self, place: ast.expr) -> bool:
        """Whether other passes may reach the same object, like a part of a pair or `node.parent.children`."""
        path = dotted(place)
        is_part = len(self.targets) > 1 and not _gives_items(self.loop)
        return root_name(place) in self.targets and (is_part or len(path) > 2)

    def has_key(self, key: ast.expr) -> bool:
        """Whether the key differs in every pass, as `name` does in `for name in names`."""
        own = own_key(self.loop, self.target)
        return bool(own) and own <= names_of(key) and own.isdisjoint(self.assigned)

    def has_row(self, holder: ast.expr | None) -> bool:
        """Whether it is such as `index[term]`, where no other pass has that key."""
        match holder:
            case ast.Subscript(_, key) | ast.Call(ast.Attribute(_, "setdefault"), [key, ast.List()]):
                return self.has_key(key)
        return False

    def writes_once(self, key: ast.expr, value: ast.expr) -> bool:
        """Whether `mapping[key] = value` ends the same in any order: no two passes disagree on a key."""
        return self.has_key(key) or self.bound.isdisjoint(set(names_in(value)) - names_of(key))


def own_key(loop: Loop, target: ast.expr) -> set[str]:
    """The targets that together tell the passes apart, as the key does in `for key, value in d.items()`."""
    match target:
        case ast.Tuple([key, _]) | ast.List([key, _]) if _gives_items(loop):
            return set(target_names(key))
    return set(target_names(target))


def _gives_items(loop: Loop) -> bool:
    nodes, source = loop.symbol.table.nodes, loop.source
    while type(call := nodes[n.first_value(source, nodes)]) is n.Call:
        name = n.last_name(nodes[call.callee])
        if name not in _COPYING or not call.arguments:
            return name in _KEYED
        source = call.arguments[0].node
    return False


def names_of(key: ast.expr) -> set[str]:
    return {each.id for each in one_or_more(key) if isinstance(each, ast.Name)}


class Rounds:
    """Tracks the open loops, and tells the other readers what their order means for the code being read."""

    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self.open: list[Round] = []
        """From the outermost in."""
        self.taking: set[ast.expr] = set()
        """The mentions of a worklist at which its loop takes an element: the `todo` of `todo.pop()`."""
        self.carried: frozenset[NodeId] = frozenset()
        """The open unions by which the enclosing loops carry values from one pass to the next."""

    def _active(self) -> list[Round]:
        body = self._code.scope.body()
        return [each for each in self.open if each.scope is body] if self.open else []

    def source(self, loop: Loop) -> NodeId:
        return self._code.node_of(n.Definition(loop.symbol.key, loop.source))

    def source_of(self, name: str) -> ast.expr | None:
        """The iterable of the innermost loop that binds the name, if the name still holds the element."""
        for round_ in reversed(self._active()):
            if name in round_.bound:
                clauses = getattr(round_.tree, "generators", [round_.tree])
                clause = next(
                    (each for each in clauses if getattr(each, "target", None) is round_.target), None
                )
                local, element = self._code.names.local(name), n.Item(round_.loop.source, n.ELEMENT)
                is_kept = local and self._code.table.nodes[local.node] == element
                return clause.iter if clause and is_kept else None
        return None

    def offset(self, loop: Loop) -> int:
        """The loop's offset in the current symbol, or 0 if the loop's header is another symbol."""
        return self._code.at(loop.offset) if loop.symbol is self._code.symbol else 0

    def shows(self, loop: Loop) -> None:
        """Records that something here depends on the loop's order, as an `Exposes` use of its source."""
        code = self._code
        code.use(u.Exposes(self.offset(loop), code.guards, self.source(loop), Exposure.SEQUENCE))

    def order_of(
        self,
        container: NodeId,
        holder: ast.expr | None = None,
        row: ast.expr | n.Row | None = None,
        *,
        growth: n.Growth = n.Growth.ADDED,
    ) -> NodeId:
        """The `OrderOf` nodes for a container that is filled here, from the loops around this point.

        `holder` is the container's expression, and `row` is what each pass puts into it.
        """
        table = self._code.table
        orders = (
            n.OrderOf(
                self.source(each.loop),
                container,
                self.offset(each.loop),
                growth,
                row=self.row(each, row, each.bound) if isinstance(row, ast.expr) else row,
            )
            for each in self._active()
            if growth is not n.Growth.ADDED or not (self._is_made_in(each, container) or each.has_row(holder))
        )
        return table.union(*map(table.add, orders))

    def row(self, round_: Round, row: ast.expr | None, bound: set[str]) -> n.Row | None:
        """Describes the `row` that a pass makes for its element, or returns None if nothing is known.

        The element is the loop's one target, or the key of `items()`, unless the body assigns it.
        """
        element, *rest = round_.targets or ("",)
        local = self._code.names.local(element)
        if not (row and local and type(self._code.table.nodes[local.node]) is n.Item):
            return None
        if own_key(round_.loop, round_.target) != {element}:
            return None
        if not rest and isinstance(row, ast.Name) and row.id == element:
            return n.SAME_ROW
        return self._code.ranks.row(row, element, bound.difference(rest))

    def order_of_lent(self, container: ast.Name) -> NodeId:
        """`order_of` for a local that a helper may fill, as in `add(rows, x)`, if the loops name it once."""
        names, rounds = self._code.names, self._active()
        if not rounds or names.holder(container) is not u.Holder.FRESH:
            return NO_NODE
        is_alone = all(each.named[container.id] == 1 for each in rounds)
        return self.order_of(names.peek(container), row=n.UNSEEN_ROW) if is_alone else NO_NODE

    def order_of_missing(self, mapping: NodeId, key: ast.expr) -> NodeId:
        """The order that a `defaultdict` takes from the enclosing loops, where reading this key adds it."""
        table, names = self._code.table, set(names_in(key))
        orders = (
            n.OrderOf(self.source(each.loop), mapping, self.offset(each.loop), n.Growth.READ)
            for each in self._active()
            if not names.isdisjoint(each.bound)
        )
        return table.union(*map(table.add, orders))

    def _is_made_in(self, round_: Round, container: NodeId) -> bool:
        """Whether the container is a local that each pass makes anew."""
        return any(
            (local := round_.scope.get(name)).node == container and self._is_own(round_, name) and local.fresh
            for name in round_.bound
        )

    def _is_own(self, round_: Round, name: str) -> bool:
        """Whether the name holds the pass's element, a part of that, or an object that the pass made."""
        if name in round_.targets:
            return True
        local = self._code.names.local(name)
        if name not in round_.bound or local is None or not local.fresh:
            return False
        if local.part_of is not None:
            return root_name(local.part_of) in round_.targets
        return not self._is_carried(round_, local.node)

    def _is_carried(self, round_: Round, node: NodeId) -> bool:
        """Whether the value may come from before this pass."""
        nodes, pending = self._code.table.nodes, [node]
        for index in pending:
            match nodes[index]:
                case n.Union(options) if index >= round_.first_node:
                    pending += (each for each in options if each not in pending)
                case n.Union(options) if index in self.carried:
                    return True
        return False

    def acts_on(self, holder: ast.expr, *, calls: bool = False, place: ast.expr | None = None) -> None:
        """Notes whether the use that comes next acts on something that belongs to this pass alone.

        The `place` is the attribute of the holder, if the use assigns one.
        """
        for round_ in self._active():
            is_own = self._is_own(round_, root_name(holder)) and not round_.shares(place or holder)
            is_own = is_own or (calls and round_.has_row(holder))
            if is_own or holder in self.taking or self._is_result(holder):
                round_.own.append(len(self._code.uses))

    def _is_result(self, holder: ast.expr) -> bool:
        """Whether the holder is what a function returns, and not what a shared object's method does."""
        return type(holder) is ast.Call and (
            not root_name(holder) or bool(self._code.names.origin(holder.func))
        )

    def stamps(self, holder: ast.expr, value: ast.expr | None) -> bool:
        """Whether it is such as `jobs[name].due = now`: each pass gives its own row the same value."""
        rounds = self._active()
        if not (rounds and isinstance(value, ast.Name)):
            return False
        return all(each.has_row(holder) and value.id not in each.bound for each in rounds)

    def ends_block(self, block: Sequence[ast.stmt], first_use: int) -> None:
        if self.open and self.open[-1].way_out is block:
            self.open[-1].once = range(first_use, len(self._code.uses))

    def keeps(self, node: NodeId, *, unless_set: NodeId = NO_NODE) -> None:
        """Notes that each open loop keeps the value in a container or an attribute.

        Nothing is noted if the container `unless_set` is plainly a set.
        """
        if not self._is_set(unless_set):
            for round_ in self._active():
                round_.kept.append(node)

    def _first_value(self, node: NodeId) -> n.Node:
        """What a local was made as, whatever its annotation."""
        nodes = self._code.table.nodes
        made = nodes[n.first_value(node, nodes)]
        return self._first_value(made.value) if isinstance(made, n.Declared) else made

    def _is_set(self, node: NodeId) -> bool:
        nodes, made = self._code.table.nodes, self._first_value(node)
        return made == n.Builtin("builtins.set") or (
            isinstance(made, n.Call) and nodes[made.callee] == n.Global("set")
        )

    def is_flag(self, name: str) -> bool:
        local = self._code.names.local(name)
        return local is not None and self._first_value(local.node) in _FLAGS

    def writes_once(self, target: ast.Subscript, value: ast.expr | None) -> bool:
        """Whether `target = value` ends the same in any order of the innermost loop.

        If so, each outer loop for which it does not is recorded as showing its order.
        """
        rounds = self._active()
        if value is None or not all(each.writes_once(target.slice, value) for each in rounds[-1:]):
            return False
        for each in rounds:
            if not (each.writes_once(target.slice, value) or self._is_own(each, root_name(target))):
                self.shows(each.loop)
        return True

    def gives_next(self, receiver: ast.expr) -> bool:
        """Whether the receiver is the `todo` of a worklist's `todo.pop()`, which is judged with its loop."""
        return receiver in self.taking
