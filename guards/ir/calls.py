"""Reads calls, and the builtins that are better understood as syntax."""

import ast
import string
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.additions import ADDING
from guards.ir.conditions import written_as
from guards.ir.destinations import STAYS, Destination
from guards.ir.getters import SUBJECT, as_lambda
from guards.ir.nodes import NO_NODE, Argument, NodeId, Scalar, Test
from guards.ir.trees import is_numbers, last_name, text_of
from guards.ir.uses import Holder

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_CURRYING = ("functools.partial", "functools.partialmethod")
_HEAP_MAKERS = ("heapq.heapify", "heapq.heappush")
_RANKING = ("max", "min", "sorted")
_MAPPING = ("map", "filter")
_BY_NAME = ("getattr", "setattr")
_INSPECTING = frozenset({"hasattr", "callable", "type", "id", "dir", "getattr", "setattr", "delattr", "vars"})


class Calls:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self.sort_keys: set[int] = set()
        """The offsets of the `key` arguments of sorts. What such a function returns is only compared."""
        self.reseeded: set[ast.Call] = set()

    def read(self, tree: ast.Call, to: Destination, *, discarded: bool = False) -> NodeId:
        code = self._code
        code.records.call(tree)
        origin = code.names.origin(tree.func)
        if (idiom := self._idiom(tree, origin, to)) is not None:
            return idiom
        return self._call(tree, origin, to, discarded=discarded)

    def _call(self, tree: ast.Call, origin: str, to: Destination, *, discarded: bool = False) -> NodeId:
        """Reads an ordinary call: its node, its use, and what it does to its receiver and arguments."""
        code = self._code
        name, receiver = last_name(tree.func), getattr(tree.func, "value", None)
        if name == "__hash__" and not code.scope.body().name.endswith(".__hash__"):
            code.expressions.acts_like("builtins", "hash", tree)
        if receiver and code.rounds.gives_next(receiver):
            unranked = code.table.add(n.Narrowed(code.names.peek(receiver), Test.SINGLE))
            callee = code.table.add(n.Attribute(unranked, name, called=True))
            code.use(u.Names(code.at(tree.col_offset), code.guards, callee, called=True))
        elif name:
            callee = code.expressions.reference(tree.func, STAYS, called=True)
        else:
            callee, receiver = code.expressions.read(tree.func, STAYS), None
        arguments = tuple(self._arguments(tree, origin, callee, to))
        node = code.table.fresh(n.Call(callee, arguments, code.at(tree.col_offset)))
        if self.is_bounded(tree) and tree.args:
            code.expressions.exposes(arguments[0].node, u.Exposure.SEQUENCE, tree)
        key = next((each.value for each in tree.keywords if each.arg == "key"), None)
        key = key or (tree.args[2] if name in ("nlargest", "nsmallest") and len(tree.args) == 3 else None)
        ties = code.ranks.can_tie(name, key) if key else False
        if origin in _HEAP_MAKERS and tree.args:
            receiver = tree.args[0]
        if receiver:
            code.rounds.acts_on(receiver, calls=True)
        code.use(
            u.Calls(
                code.at(tree.col_offset),
                code.guards,
                node,
                code.names.holder(receiver) if receiver else Holder.OTHER,
                discarded,
                to.given_to,
                to.returned,
                ties,
                in_message=code.expressions.in_message,
                after_await=code.scope.body().flow.awaited or code.scope.flow.awaited,
                reseeded=tree in self.reseeded,
                fill=code.laziness.fill(tree),
            )
        )
        if origin == "setattr" and len(tree.args) == len(arguments) == 3:
            code.additions.changes_module(tree.args[0], None, arguments[2].node)
        code.additions.after_call(tree, node, discarded=discarded)
        code.paths.after_call(tree)
        code.paths.does(tree.func)
        if name == "sort" and isinstance(receiver, ast.Name):
            self.arranged(receiver.id, Test.SORTED)
        elif name == "sort" and isinstance(receiver, ast.Attribute):
            code.assignments.reassigns(receiver.value, n.Part(n.PartKind.ATTRIBUTE, receiver.attr))
        elif origin in _HEAP_MAKERS and tree.args and isinstance(receiver, ast.Name):
            order = code.rounds.order_of(arguments[0].node)
            code.names.add_to(receiver.id, order and code.table.add(n.Narrowed(order, Test.HEAP)))
            if origin == "heapq.heapify":
                self.arranged(receiver.id, Test.HEAP)
        if (
            origin == "type" and len(arguments) == 3
        ):  # the class is like its bases, and not like its attributes
            return code.table.fresh(
                n.Call(callee, (*arguments[:2], Argument(NO_NODE)), code.at(tree.col_offset))
            )
        return node

    def is_bounded(self, tree: ast.Call) -> bool:
        """Whether it makes a deque that keeps only the last elements. Sorting that does not hide an order."""
        has_bound = len(tree.args) > 1 or any(each.arg == "maxlen" for each in tree.keywords)
        return has_bound and self._code.names.origin(tree.func) == "collections.deque"

    def _arguments(self, tree: ast.Call, origin: str, callee: NodeId, to: Destination) -> Iterator[Argument]:
        read, parameter = self._code.expressions.read, self._code.names.parameter
        curries = origin in _CURRYING  # what it makes goes where the function would have gone
        given = Destination(True, to.given_to if curries else callee)
        first = replace(given, passed=not curries, arity=_iterables_of(tree) if origin in _MAPPING else 0)
        for index, each in enumerate(tree.args):
            if isinstance(each, ast.Starred):
                yield Argument(self._code.expressions.iterates(each.value), unpacked=True)
            elif origin in _BY_NAME and index == 1:
                yield Argument(self._attribute_name(each, tree.args[0], reads=origin == "getattr"))
            elif origin in _INSPECTING and (index == 0 or origin != "setattr"):
                yield Argument(read(each, STAYS))
            else:
                node = read(each, given if index else first)
                node = self._code.names.held(each, node) if last_name(tree.func) in ADDING else node
                if each in self._code.assignments.sorted_next:
                    node = self._code.table.holding(n.ELEMENT, self._code.table.item(node, n.ELEMENT))
                yield Argument(node, written=written_as(each), passes_on=parameter(each))
        for keyword in tree.keywords:
            if keyword.arg:
                value, goes = keyword.value, given
                if keyword.arg == "key" and (origin in _RANKING or last_name(tree.func) == "sort"):
                    self.sort_keys.add(value.col_offset)
                    goes = replace(given, arity=1)
                yield Argument(read(value, goes), keyword.arg, False, written_as(value), parameter(value))
            elif not self._formats_globals(tree, keyword.value):
                yield Argument(self._code.expressions.unpacks_mapping(keyword.value), "", unpacked=True)

    def _attribute_name(self, tree: ast.expr, holder: ast.expr, *, reads: bool) -> NodeId:
        """The node of the name in `getattr` or `setattr`. A parameter there is noted as `compared`."""
        code = self._code
        node = code.expressions.read(tree, STAYS)
        if listed := code.name_lists.names(tree, holder, reads=reads):
            return listed
        if (parameter := code.names.parameter(tree)) and (function := code.scope.function()):
            function.compared.add(parameter)
        return code.templates.as_name(code.table, tree, node) if reads else node

    def arranged(self, name: str, test: Test) -> None:
        """Notes that a local was put in order in place, as by `rows.sort()`. `test` says which order."""
        code = self._code
        if scope := code.names.scope_of_local(name):
            local = scope.get(name)
            scope.flow.locals[name] = replace(local, node=code.table.add(n.Narrowed(local.node, test)))
            for alias in scope.aliases.get(name, ()):
                code.table.narrow(alias, test)

    def _formats_globals(self, call: ast.Call, mapping: ast.expr) -> bool:
        """`"{a}".format(**globals())` names `a` and nothing else."""
        code = self._code
        match call.func, mapping:
            case ast.Attribute(ast.Constant(str(template)), "format" | "format_map"), ast.Call(source):
                if code.names.origin(source) != "globals":
                    return False
            case _:
                return False
        try:
            fields = [field for _, field, _, _ in string.Formatter().parse(template) if field]
        except ValueError:
            return False
        for field in fields:
            name, *attributes = field.partition("[")[0].split(".")
            node = code.table.add(n.Global(name))
            for attribute in attributes:
                node = code.table.add(n.Attribute(node, attribute))
            if name.isidentifier():
                code.use(u.Names(code.at(mapping.col_offset), code.guards, node))
        return True

    def _idiom(self, tree: ast.Call, origin: str, to: Destination) -> NodeId | None:
        """Reads a call that is treated as syntax, as `getattr(a, "b")` is as `a.b`. None for any other."""
        code, table, read = self._code, self._code.table, self._code.expressions.read
        if origin == "super":
            return self._super(tree)
        if any(isinstance(each, ast.Starred) for each in tree.args):
            return None
        if not origin:
            formats = last_name(tree.func) == "format_map" and tree.args
            return (
                table.scalar(Scalar.TEXT) if formats and self._formats_globals(tree, tree.args[0]) else None
            )
        if to.given_to and (getter := as_lambda(origin, tree)):  # in a class body, it would become a method
            code.syntax.bound[getter] = [SUBJECT]
            return read(getter, to)
        match origin, tree.args:
            case "locals" | "vars", []:
                if code.scope is code.module:
                    code.expressions.acts_like("builtins", "globals", tree)
                held = (
                    table.holding(n.entry(name), each.node) for name, each in code.scope.flow.locals.items()
                )
                return table.union(table.add(n.Builtin("builtins.dict")), *held)
            case "isinstance" | "issubclass", [subject, types]:
                read(subject, STAYS)
                self.only_names(types)
                code.expressions.operates(code.comparisons.classes(types), u.CLASS_TEST, tree)
                return table.scalar(Scalar.NUMBER)
            case "contextlib.suppress", [_, *_]:
                self.only_names(ast.Tuple(tree.args, ast.Load()))
                return table.scalar(Scalar.OTHER)
            case "dict", [
                ast.GeneratorExp(ast.Tuple([key, value]), clauses)
                | ast.ListComp(ast.Tuple([key, value]), clauses)
            ] if not tree.keywords:
                return read(ast.DictComp(key, value, clauses, col_offset=tree.col_offset), to)
            case "map", [ast.Name("id" | "hash") as function, source] if code.names.origin(function):
                return read(_each_of(function, source), to)
            case "collections.namedtuple", [name, ast.List() | ast.Tuple() as fields]:
                call = ast.Call(
                    tree.func, [name, _as_one_text(fields)], tree.keywords, col_offset=tree.col_offset
                )
                return self._call(call, origin, to)
            case "type", [ast.Constant(None)]:
                return table.add(n.Import("types", "NoneType"))
            case "type", [subject]:
                return table.add(n.Attribute(read(subject, STAYS), "__class__"))
            case "set" | "frozenset", [numbers] if is_numbers(numbers):
                read(numbers)
                return table.add(n.Builtin(n.NUMBERS if origin == "set" else n.FROZEN_NUMBERS))
            case "getattr", [holder, name, *defaults] if text := text_of(name):
                node = read(ast.Attribute(holder, text, ast.Load(), col_offset=tree.col_offset), to)
                if defaults and code.uses and type(last := code.uses[-1]) is u.Names:
                    code.uses[-1] = replace(last, optional=True)
                return table.union(node, *[read(each, to) for each in defaults])
            case "setattr" | "object.__setattr__", [holder, name, value] if text := text_of(name):
                target = ast.Attribute(holder, text, ast.Load(), col_offset=tree.col_offset)
                bypass = u.Bypass.NOTHING if origin == "setattr" else u.Bypass.OVERRIDE
                code.assignments.bind_attribute(target, read(value), value, bypass=bypass)
                return table.scalar(Scalar.NONE)
            case "setattr", [holder, ast.Name(name), ast.Name()] if mapping := self._keyed_by(name):
                at, owner = code.at(tree.col_offset), code.names.peek(holder)
                code.use(u.Stores(at, code.guards, owner, u.BY_ENTRY, mapping, code.names.holder(holder)))
        return self._typing_call(tree, to) if "." in origin and tree.args else None

    def _keyed_by(self, name: str) -> NodeId:
        """The mapping, if the local is the key in `for key, value in mapping.items()`."""
        nodes, local = self._code.table.nodes, self._code.names.local(name)
        index = local.node if local else NO_NODE
        for part in (n.position(0), n.ELEMENT):
            index = node.base if type(node := nodes[index]) is n.Item and node.part == part else NO_NODE
        method = nodes[call.callee] if type(call := nodes[index]) is n.Call else None
        return method.base if type(method) is n.Attribute and method.name == "items" else NO_NODE

    def _super(self, tree: ast.Call) -> NodeId:
        code = self._code
        if len(tree.args) == 2:
            owner, receiver = (code.expressions.read(each, STAYS) for each in tree.args)
            return code.table.add(n.Super(owner, receiver))
        function = code.scope.function()
        if not (function and function.owner and function.parameters):
            return code.table.add(n.Untracked())
        receiver = next(iter(function.parameters.values()))
        return code.table.add(n.Super(code.node_of(function.owner.definition), receiver))

    def _typing_call(self, tree: ast.Call, to: Destination) -> NodeId | None:
        code, table, annotations = self._code, self._code.table, self._code.annotations
        match code.names.typing_name(tree.func), tree.args:
            case "cast", [annotation, value]:
                return table.add(n.Declared(code.expressions.read(value, to), annotations.read(annotation)))
            case "NewType", [_, base]:
                instances = annotations.read(base, named := list[NodeId]())
                return table.union(
                    table.add(n.Alias(instances, tuple(named))), table.holding(n.RESULT, instances)
                )
            case "TypeVar" | "ParamSpec", [_, *options]:
                bounds = [*options, *(each.value for each in tree.keywords if each.arg == "bound")]
                instances = table.union(*map(annotations.read, bounds))
                return table.add(n.Alias(instances or table.add(n.InstanceOf(NO_NODE)), ()))
        return None

    def only_names(self, types: ast.expr) -> None:
        """Reads the classes of an `isinstance`, an `except` or a `case`, which are named and not used.

        A variable that some function rebinds is used all the same, since it is state.
        """
        if isinstance(types, ast.Tuple):
            for each in types.elts:
                self.only_names(each)
        elif isinstance(types, ast.BinOp):
            self.only_names(types.left)
            self.only_names(types.right)
        elif isinstance(types, ast.Attribute):
            self.only_names(types.value)
        elif not isinstance(types, ast.Name) or types.id in self._code.syntax.rebound:
            self._code.expressions.read(types, STAYS)


def _as_one_text(fields: ast.List | ast.Tuple) -> ast.expr:
    """`["a", "b"]` as `"a b"`, since the value of a list keeps no order."""
    texts = [text for each in fields.elts if (text := text_of(each))]
    is_spelt = len(texts) == len(fields.elts)
    return ast.Constant(" ".join(texts), col_offset=fields.col_offset) if is_spelt else fields


def _each_of(function: ast.expr, source: ast.expr) -> ast.GeneratorExp:
    """`map(function, source)` as a generator expression, in which it shows where each result goes."""
    at = function.col_offset
    element = ast.Name("<element>", ast.Load(), col_offset=at)
    clause = ast.comprehension(element, source, [], 0)
    return ast.GeneratorExp(ast.Call(function, [element], [], col_offset=at), [clause], col_offset=at)


def _iterables_of(mapping: ast.Call) -> int:
    """How many iterables a call of `map` or `filter` is given, or 0 if a star hides the number."""
    return 0 if any(isinstance(each, ast.Starred) for each in mapping.args) else len(mapping.args) - 1
