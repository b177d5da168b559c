"""Follows what a change to an object adds to the variables that hold it."""

import ast
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.nodes import NO_NODE, NodeId
from guards.ir.parts import looks_up
from guards.ir.scopes import Local
from guards.ir.trees import dotted, last_name, root_name, text_of
from guards.ir.uses import APPENDING, CHANGING_METHODS, Bypass, Holder

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

ADDING = (*APPENDING, "add", "setdefault", "update")
_REMOVING = ("pop", "remove", "discard")
_LONGEST_ALIAS_CHAIN = 8
_CHOICES = (ast.IfExp, ast.BoolOp, ast.List, ast.Dict)
"""A local made as one of these may be a new container, as with `rows or []` or a display in one branch."""


class Additions:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def after_call(self, tree: ast.Call, node: NodeId, *, discarded: bool) -> None:
        """A call may put something into its receiver or its arguments, as `rows.append(row)` does."""
        code, table = self._code, self._code.table
        call = self._call(node)
        if isinstance(tree.func, ast.Attribute) and isinstance(
            callee := table.nodes[call.callee], n.Attribute
        ):
            if discarded or callee.name in ADDING:
                row = tree.args[0] if callee.name == "append" and tree.args else None
                self._into_receiver(tree.func.value, callee, node, row)
            self._side_effects(tree, tree.func.value, node)
        given = (*tree.args, *(each.value for each in tree.keywords))
        for index, argument in enumerate(given[: len(call.arguments)]):
            if isinstance(argument, ast.Name) and self._may_fill(tree, index, argument, discarded=discarded):
                order = code.rounds.order_of_lent(argument) if discarded else NO_NODE
                code.names.add_to(argument.id, added := table.add(n.Added(node, index, order)))
                if discarded and (local := code.names.local(argument.id)) and self._is_new(local.part_of):
                    self.put(argument, added)
            elif discarded and isinstance(argument, ast.Subscript) and self._is_new(argument):
                self.put(argument, table.add(n.Added(node, index)))

    def _is_new(self, tree: ast.expr | None) -> bool:
        """Whether it is a container that this function made, or an item of one."""
        return isinstance(tree, ast.Name | ast.Subscript) and self._code.names.holder(tree) is Holder.FRESH

    def _call(self, node: NodeId) -> n.Call:
        call = self._code.table.nodes[node]
        assert isinstance(call, n.Call)
        return call

    def _into_receiver(
        self, receiver: ast.expr, method: n.Attribute, node: NodeId, row: ast.expr | None
    ) -> None:
        code, arguments = self._code, self._call(node).arguments
        for each in arguments:
            code.rounds.keeps(each.node, unless_set=method.base)
        fills = arguments and method.name not in _REMOVING
        order = code.rounds.order_of(method.base, receiver, row) if fills else NO_NODE
        self.put(receiver, code.table.union(code.table.add(n.Added(node, None)), order))
        if method.name == "setdefault" and code.names.holder(receiver) is Holder.RECEIVER and order:
            at = code.at(receiver.col_offset)
            keyed = code.rounds.order_of(method.base, growth=n.Growth.ASSIGNED)
            code.use(u.Changes(at, code.guards, method.base, keyed, Holder.RECEIVER, commutes=True))
        self.makes_row(receiver, method.base)

    def makes_row(self, changed: ast.expr, node: NodeId) -> None:
        """`index[term].add(page)` gives a `defaultdict` its keys in the order of the loop."""
        code, item = self._code, self._code.table.nodes[node]
        if not (isinstance(changed, ast.Subscript) and type(item) is n.Item):
            return
        mapping, order = changed.value, code.rounds.order_of_missing(item.base, changed.slice)
        made = code.names.local(mapping.id) if isinstance(mapping, ast.Name) else None
        if made and code.names.origin(getattr(made.made_as, "func", mapping)) == "collections.defaultdict":
            self.put(mapping, code.table.holding(n.KEY, code.names.peek(changed.slice)))
        if order and isinstance(mapping, ast.Attribute) and code.names.class_of_receiver(mapping.value):
            at, owner = code.at(mapping.col_offset), code.names.peek(mapping.value)
            code.use(
                u.Stores(
                    at, code.guards, owner, mapping.attr, order, Holder.RECEIVER, True, bypass=Bypass.ALL
                )
            )
        elif order:
            self.put(mapping, order)

    def _side_effects(self, tree: ast.Call, receiver: ast.expr, node: NodeId) -> None:
        """Records a method's effect on a captured variable, `**kwargs`, a namespace or `__all__`."""
        code, table, method = self._code, self._code.table, last_name(tree.func)
        if method in CHANGING_METHODS:
            code.names.touches_closure(root_name(receiver))
        if method in ("pop", "popitem", "clear"):
            self.removes(receiver, next(iter(tree.args), None))
        if method in ("update", "setdefault", "pop", "clear"):
            if method != "update" or not all(each.keyword for each in self._call(node).arguments):
                self.changes_namespace(receiver, None, table.item(table.add(n.Added(node, None)), n.VALUE))
            for each in self._call(node).arguments:
                self.changes_namespace(receiver, each.keyword or u.BY_ENTRY, each.node)
        if last_name(receiver) == "__all__" and code.scope is code.module:
            listed = ast.List(tree.args, ast.Load()) if method == "append" else next(iter(tree.args), None)
            code.imports.export(listed)
        elif dotted(receiver) == ("__all__",) and method in ADDING and not code.scope.owner_of("__all__"):
            code.imports.export(None)

    def removes(self, mapping: ast.expr, key: ast.expr | None) -> None:
        """A keyword that is taken out of `**kwargs` is not passed on with them."""
        name, table = mapping.id if isinstance(mapping, ast.Name) else "", self._code.table
        scope = self._code.names.scope_of_local(name)
        parameter = table.nodes[scope.parameters.get(name, NO_NODE) if scope else NO_NODE]
        if scope and type(parameter) is n.Parameter and parameter.container:
            local, text = scope.get(name), text_of(key)
            node = table.add(n.Removed(local.node, n.VALUE if text is None else n.entry(text)))
            scope.flow.locals[name] = replace(local, node=node)

    def _may_fill(self, call: ast.Call, index: int, argument: ast.Name, *, discarded: bool) -> bool:
        """Whether the call is taken to be able to put something into the argument, as `fill(rows)` may."""
        code = self._code
        if (origin := code.names.origin(call.func)) == "len":
            return False
        if (local := code.names.local(argument.id)) is not None:
            is_choice = isinstance(local.made_as, _CHOICES)
            return (discarded and (local.parameter or is_choice)) or self._is_container(local)
        return discarded and not code.scope.function() and not (index and origin)

    def _is_container(self, local: Local) -> bool:
        return local.fresh and type(self._code.table.nodes[local.node]) not in (n.Literal, n.Text)

    def put(self, holder: ast.expr, content: NodeId, room: int = _LONGEST_ALIAS_CHAIN) -> None:
        """Adds `content` to the object that `holder` gives, and so to each variable that holds that object.

        After `row = table[key]`, what is put into `row` is in `table` too. `room` limits such a chain.
        """
        code, table = self._code, self._code.table
        for _ in range(room):
            while not isinstance(holder, ast.Name):
                if isinstance(holder, ast.IfExp):
                    self.put(holder.orelse, content, room // 2)
                    holder = holder.body
                elif isinstance(holder, ast.Subscript):
                    key = text_of(holder.slice)
                    part = n.VALUE if key is None else n.entry(key)
                    holder, content = holder.value, table.holding(part, content, written_out=key is not None)
                elif isinstance(holder, ast.Attribute):
                    extended = n.Extended(code.names.peek(holder.value), holder.attr, content)
                    holder, content = holder.value, table.add(extended)
                elif isinstance(holder, ast.Call) and isinstance(holder.func, ast.Attribute):
                    if not looks_up(holder):
                        return
                    holder, content = holder.func.value, table.holding(n.VALUE, content)
                else:
                    return
            local = code.names.local(holder.id)
            code.names.add_to(holder.id, content)
            if not (local and local.part_of):
                return
            holder = local.part_of
            if isinstance(holder, ast.Attribute) and local.fresh and (base := code.names.peek(holder.value)):
                at = code.at(holder.col_offset)
                code.use(
                    u.Stores(at, code.guards, base, holder.attr, content, commutes=True, bypass=Bypass.ALL)
                )

    def _namespace_in(self, mapping: ast.expr) -> ast.expr:
        """What a local such as `names = globals()` was given."""
        local = self._code.names.local(mapping.id) if isinstance(mapping, ast.Name) else None
        return (local and local.made_as) or mapping

    def changes_module(self, holder: ast.expr, name: str | None, value: NodeId) -> None:
        """An assignment to an attribute of `sys.modules[...]` is one to that module's global."""
        code, at = self._code, self._code.at(holder.col_offset)
        match self._namespace_in(holder):
            case ast.Subscript(table, key) if code.names.origin(table) == "sys.modules":
                if last_name(key) == "__name__":
                    code.use(u.Rebinds(at, code.guards, name))
                elif module := text_of(key):
                    code.use(u.Stores(at, code.guards, code.table.add(n.Import(module)), name, value))

    def changes_namespace(self, mapping: ast.expr, key: str | None, value: NodeId) -> None:
        """A change to `globals()`, `vars(x)` or `x.__dict__` is an assignment by another name."""
        code = self._code
        at = code.at(mapping.col_offset)
        match self._namespace_in(mapping):
            case ast.Call(callee, []) if code.names.origin(callee) == "globals":
                if code.scope.body().name != "__getattr__":  # that only keeps what it loads
                    code.use(u.Rebinds(at, code.guards, None if key == u.BY_ENTRY else key))
            case ast.Call(callee, [owner]) if code.names.origin(callee) == "vars":
                code.use(u.Stores(at, code.guards, code.names.peek(owner), key, value, bypass=Bypass.ALL))
            case ast.Attribute(owner, "__dict__"):
                node, holder = code.names.peek(owner), code.names.holder(owner)
                code.use(u.Stores(at, code.guards, node, key, value, holder, bypass=Bypass.ALL))
