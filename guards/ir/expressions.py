"""Reads expressions, other than calls and lambdas."""

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.destinations import AS_DATA, PASSED, STAYS, Destination
from guards.ir.nodes import NO_NODE, NodeId, Part, Scalar, Test
from guards.ir.scopes import Flow, ScopeKind, merge
from guards.ir.templates import needs_locale
from guards.ir.trees import dotted, is_empty, is_none, is_numbers, one_or_more, root_name, text_of
from guards.ir.uses import Exposure

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or",
    ast.BitAnd: "and",
    ast.BitXor: "xor",
}
_MOST_POSITIONS = 10_000
_UNARY = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}
_MEMBERSHIP = ("__contains__", "__iter__", "__getitem__")
_MOST_PLACES = 32  # a larger display is a table whose entries are alike, and is summarised
_FILLING = ("add", "append", "extend", "put")
"""If such a method is handed on, anything may get into its container."""
_DISPLAYS = (ast.Tuple, ast.List, ast.Dict, ast.Set)


class Expressions:
    """Has a method for each kind of expression, by its name. Each records the uses, and returns the node."""

    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._readers: dict[type, Callable[[Any, Destination], NodeId]] = {}
        self.in_message = False
        """Set while the message of an exception is read."""

    def read(self, tree: ast.expr, to: Destination = PASSED) -> NodeId:
        reader = self._readers.get(type(tree))
        if reader is None:
            reader = self._readers[type(tree)] = getattr(self, type(tree).__name__)
        return reader(tree, to)

    def test(self, tree: ast.expr) -> None:
        """Reads a value of which only the truth matters."""
        node = self.read(tree, AS_DATA)
        if isinstance(tree, ast.Name | ast.Attribute | ast.Call):
            self.operates(node, u.TRUTH, tree)

    def operates(self, node: NodeId, methods: tuple[str, ...], tree: ast.expr, *arguments: NodeId) -> None:
        code = self._code
        if self._may_be_object(node):
            code.use(u.Operates(code.at(tree.col_offset), code.guards, node, methods, arguments))

    def hashed(self, node: NodeId, tree: ast.expr) -> NodeId:
        """Records that the value is hashed, as an element of a set or a key is, and returns its node."""
        self.operates(node, u.AS_KEY, tree)
        return node

    def exposes(self, node: NodeId, exposure: Exposure, tree: ast.expr, *, by_repr: bool = False) -> None:
        code = self._code
        if self._may_be_object(node):
            code.use(u.Exposes(code.at(tree.col_offset), code.guards, node, exposure, by_repr))

    def iterates(self, tree: ast.expr) -> NodeId:
        code = self._code
        node = self.read(tree, AS_DATA)
        if self._may_be_object(node):
            code.use(u.Iterates(code.at(tree.col_offset), code.guards, node))
        return node

    def unpacks_mapping(self, tree: ast.expr) -> NodeId:
        node = self.read(tree, STAYS)
        self.operates(node, u.UNPACKING, tree)
        return node

    def _may_be_object(self, node: NodeId) -> bool:
        kind = type(self._code.table.nodes[node])
        return bool(node) and kind is not n.Literal and kind is not n.Text

    def acts_like(self, module: str, name: str, tree: ast.expr) -> None:
        """Records a use of the outside function `module.name`, whose work the expression does implicitly."""
        code = self._code
        node = code.table.add(n.Import(module, name))
        code.use(u.Names(code.at(tree.col_offset), code.guards, node))

    def reference(self, tree: ast.expr, to: Destination, *, called: bool = False) -> NodeId:
        """Reads a name with its attributes, such as `os.path.join`. The whole chain is one `Names` use."""
        code = self._code
        names: list[str] = []
        root = tree
        while isinstance(root, ast.Attribute):
            names.append(root.attr)
            root = root.value
            if code.paths.bears_on_parts(root):
                break
        is_local = False
        if isinstance(root, ast.Name):
            node, owner = code.names.lookup(root.id), code.scope.owner_of(root.id)
            if owner is not None and owner.kind is not ScopeKind.CLASS:
                local, is_local = owner.get(root.id), root.id not in owner.imported
                for loop in local.last_of:
                    code.rounds.shows(loop)
                if is_local and local.named and to.passed and not names:
                    self._passes(node, tree, to)
        elif isinstance(root, ast.Compare):
            node = self._compared(root)
        else:
            node = self.read(root, STAYS)
        if len(names) > called and code.paths.may_be_of_class(root, names[-1]):
            node = code.table.union(node, code.table.add(n.Attribute(node, "__class__")))
        while names:
            node = code.table.add(n.Attribute(node, names.pop(), called and not names))
        if (
            is_local
            and not called
            and isinstance(tree, ast.Attribute)
            and tree.value is root
            and tree.attr in _FILLING
        ):
            code.names.add_to(root_name(tree), code.table.holding(n.ELEMENT, code.table.add(n.Untracked())))
        if root is not tree or not is_local:
            use = u.Names(
                code.at(tree.col_offset),
                code.guards,
                node,
                to.passed,
                to.given_to,
                to.returned,
                called,
                as_data=to.as_data,
                arity=to.arity,
            )
            code.use(use)
        return node if called else code.paths.narrowed(tree, node)

    Name = Attribute = reference

    def Call(self, tree: ast.Call, to: Destination) -> NodeId:
        return self._code.paths.narrowed(tree, self._code.calls.read(tree, to))

    def Lambda(self, tree: ast.Lambda, to: Destination) -> NodeId:
        node = self._code.definitions.lambda_(tree)
        self._passes(node, tree, to)
        return node

    def _passes(self, node: NodeId, tree: ast.expr, to: Destination) -> None:
        code = self._code
        code.use(u.Passes(code.at(tree.col_offset), code.guards, node, to.given_to, to.returned, to.arity))

    def Constant(self, tree: ast.Constant, to: Destination) -> NodeId:
        table, value = self._code.table, tree.value
        if isinstance(value, str):
            return table.add(n.Text(text_of(tree) or ""))
        if value is None or isinstance(value, bool):
            return table.scalar(Scalar(str(value)))
        if isinstance(value, int | float):
            return table.scalar(Scalar.NONZERO if value else Scalar.NUMBER)
        return table.scalar(Scalar.TEXT if isinstance(value, bytes) else Scalar.OTHER)

    def JoinedStr(self, tree: ast.JoinedStr, to: Destination) -> NodeId:
        """An f-string is just text, but it keeps a URL's start, as in `f"{BASE}/a"`, and `%` formats."""
        table, start = self._code.table, NO_NODE
        for part in tree.values:
            if not isinstance(part, ast.Constant):
                self.read(part)
        match tree.values:
            case [ast.Constant() as first, *_] if "://" in (text_of(first) or ""):
                start = self.read(first)
            case [ast.FormattedValue(value=ast.Name() | ast.Attribute() as base), ast.Constant() as rest, *_]:
                start = self._code.names.peek(base) if (text_of(rest) or "").startswith("/") else NO_NODE
            case parts if formats := [each for each in parts if "%" in (text_of(each) or "")]:
                start = table.union(*map(self.read, formats))
        text = table.add(n.Literal(Scalar.TEXT, is_true=any(map(text_of, tree.values))))
        return table.union(text, table.add(n.Binary(start, NO_NODE, n.STARTING))) if start else text

    def FormattedValue(self, tree: ast.FormattedValue, to: Destination) -> NodeId:
        self._formats(tree.value, by_repr=tree.conversion in map(ord, "ar"))
        if isinstance(tree.format_spec, ast.JoinedStr):
            if any(needs_locale(text_of(part) or "") for part in tree.format_spec.values):
                self.acts_like("locale", "localeconv", tree)
            for part in tree.format_spec.values:
                if isinstance(part, ast.FormattedValue) and dotted(part.value):
                    self._formats_by(part.value)
            self.read(tree.format_spec)
        return NO_NODE

    def _formats_by(self, name: ast.expr) -> None:
        """`f"{day:{LONG}}"` is judged as `format` would be, by the text that the name holds."""
        code, at = self._code, self._code.at(name.col_offset)
        arguments = n.Argument(code.table.scalar(Scalar.TEXT)), n.Argument(code.names.peek(name))
        call = n.Call(code.table.add(n.Import("builtins", "format")), arguments, at)
        code.use(u.Calls(at, code.guards, code.table.add(call)))

    def _formats(self, tree: ast.expr, *, by_name: bool = False, by_repr: bool = False) -> None:
        node = self.read(tree, AS_DATA)
        shown = self._code.table.item(node, n.VALUE) if by_name else node
        self.exposes(shown, Exposure.MESSAGE if self.in_message else Exposure.TEXT, tree, by_repr=by_repr)

    def _looks_up(self, key: NodeId, tree: ast.expr) -> None:
        """Records that a key such as `tuple(names)` exposes its order, which decides what is found."""
        nodes = self._code.table.nodes
        if type(call := nodes[key]) is n.Call and nodes[call.callee] == n.Global("tuple"):
            self.exposes(key, Exposure.POSITION, tree)

    def BinOp(self, tree: ast.BinOp, to: Destination) -> NodeId:
        code = self._code
        if isinstance(tree.op, ast.Mod) and (text_of(tree.left) or isinstance(tree.left, ast.JoinedStr)):
            template = self.read(tree.left)
            for part in one_or_more(tree.right):
                self._formats(part, by_name="%(" in (text_of(tree.left) or ""))
            text = code.table.scalar(Scalar.TEXT)
            return code.table.union(text, template) if "://" in (text_of(tree.left) or "") else text
        if isinstance(tree.op, ast.BitOr) and not code.scope.function():
            if code.annotations.is_type(tree):
                return code.annotations.alias(tree)
            if options := _options(tree):
                return self._combination(tree, options)
        left = self.read(tree.left, STAYS)
        if isinstance(tree.op, ast.BitOr) and isinstance(tree.right, ast.Dict):
            left = self._overridden(left, tree.right.keys[:_MOST_PLACES])
        return self.binary(left, self.read(tree.right, STAYS), OPERATORS[type(tree.op)], tree)

    def _combination(self, tree: ast.BinOp, options: list[ast.expr]) -> NodeId:
        """`A | B` outside functions, which is a type if those are classes."""
        code = self._code
        nodes = [code.names.peek(each) for each in options]
        for node, option in zip(nodes, options, strict=True):
            code.use(u.Combines(code.at(option.col_offset), code.guards, node))
        result = nodes[0]
        for node in nodes[1:]:
            result = self.binary(result, node, "or", tree)
        return code.table.union(code.annotations.alias(tree), result)

    def binary(self, left: NodeId, right: NodeId, operator: str, tree: ast.expr) -> NodeId:
        self.operates(left, (f"__{operator}__",), tree, right)
        self.operates(right, (f"__r{operator}__",), tree, left)
        return self._code.table.add(n.Binary(left, right, operator))

    def BoolOp(self, tree: ast.BoolOp, to: Destination) -> NodeId:
        code, (first, second) = self._code, tree.values
        either = isinstance(tree.op, ast.Or)
        left = self.read(first, to)
        self.operates(left, u.TRUTH, first)
        start = code.scope.flow
        right, end = self._branch(second, to, code.conditions.assuming(first, not either, start))
        self._rejoin(start, [start, end])
        return code.table.union(code.table.add(n.Narrowed(left, Test.TRUE)) if either else left, right)

    def IfExp(self, tree: ast.IfExp, to: Destination) -> NodeId:
        code = self._code
        self.test(tree.test)
        start = code.scope.flow
        one, first = self._branch(tree.body, to, code.conditions.assuming(tree.test, True, start))
        other, second = self._branch(tree.orelse, to, code.conditions.assuming(tree.test, False, start))
        self._rejoin(start, [first, second])
        return code.table.union(one, other)

    def _branch(self, tree: ast.expr, to: Destination, flow: Flow) -> tuple[NodeId, Flow | None]:
        """The node of an operand that may not run, and the flow after it if it binds a name."""
        code = self._code
        scope, outer, assignments = code.scope, code.scope.flow, len(code.scope.history)
        scope.flow = flow
        node = self.read(tree, to)
        end, scope.flow = scope.flow, outer
        if own := flow.guards[len(outer.guards) :]:
            node = code.table.add(n.Guarded(node, own))
        return node, end if len(scope.history) > assignments else None

    def _rejoin(self, start: Flow, ends: list[Flow | None]) -> None:
        if any(end is not None and end is not start for end in ends):
            self._code.scope.flow = merge(self._code.table, [start, *ends]) or start

    def UnaryOp(self, tree: ast.UnaryOp, to: Destination) -> NodeId:
        table = self._code.table
        if isinstance(tree.op, ast.Not):
            self.test(tree.operand)
            return table.scalar(Scalar.NUMBER)
        node = self.read(tree.operand, STAYS)
        if not self._may_be_object(node):
            return table.scalar(Scalar.NUMBER) if isinstance(tree.op, ast.Invert) else node
        self.operates(node, (_UNARY[type(tree.op)],), tree)
        return table.add(n.Binary(node, NO_NODE, _UNARY[type(tree.op)].strip("_")))

    def Compare(self, tree: ast.Compare, to: Destination) -> NodeId:
        self._compares(tree, self.read(tree.left, AS_DATA))
        return self._code.table.scalar(Scalar.NUMBER)

    def _compared(self, tree: ast.Compare) -> NodeId:
        """An array or a frame compares element by element, so `(frame > 1).to_csv` is still a frame's."""
        left = self.read(tree.left, STAYS)
        self._compares(tree, left)
        return self._code.table.add(n.Binary(left, NO_NODE, "gt"))

    def _compares(self, tree: ast.Compare, left: NodeId) -> None:
        left_tree = tree.left
        for sign, right_tree in zip(tree.ops, tree.comparators, strict=True):
            right = self.read(right_tree, AS_DATA)
            if isinstance(sign, ast.In | ast.NotIn):
                self.operates(right, _MEMBERSHIP, right_tree)
                self.operates(left, u.AS_KEY, left_tree)
                self._looks_up(left, left_tree)
            elif not isinstance(sign, ast.Is | ast.IsNot) and not is_none(right_tree):
                for node, side in ((left, left_tree), (right, right_tree)):
                    self.operates(
                        node, u.EQUALITY if isinstance(sign, ast.Eq | ast.NotEq) else u.RANKING, side
                    )
                    if self._may_be_object(left) and self._may_be_object(right) and not is_empty(right_tree):
                        self.exposes(node, Exposure.POSITION, side)
            left_tree, left = right_tree, right

    def NamedExpr(self, tree: ast.NamedExpr, to: Destination) -> NodeId:
        code = self._code
        node = self.read(tree.value, STAYS if to.as_data else to)  # the name may yet be called
        body, bound = code.scope.body(), node
        body.named_in_passing.add(tree.target.id)
        if body is not code.scope and body.kind is ScopeKind.FUNCTION:  # a comprehension may have no pass
            bound = code.table.union(node, body.get(tree.target.id).node)
        with code.inside(body):
            code.assignments.bind(tree.target, bound, tree.value)
        return node

    def Await(self, tree: ast.Await, to: Destination) -> NodeId:
        node = self.read(tree.value, to)
        self._code.awaits.note(node)
        self.operates(node, ("__await__",), tree)
        return node

    def Yield(self, tree: ast.Yield | ast.YieldFrom, to: Destination) -> NodeId:
        code, table = self._code, self._code.table
        iterator, scope = table.add(n.Builtin("collections.abc.Iterator")), code.scope.body()
        result = table.add(n.Attribute(table.add(n.Untracked()), n.SENT))
        if isinstance(tree, ast.YieldFrom):
            source = self.iterates(tree.value)
            (node, order), row = self._unpacked(source, tree.value, iterator), None
            result = table.union(result, table.add(n.Attribute(source, str(n.RETURNED.label))))
        else:
            node, order = self.read(tree.value) if tree.value else table.scalar(Scalar.NONE), NO_NODE
            code.records.pairs([row := tree.value])
        code.rounds.keeps(node)
        held = table.holding(n.ELEMENT, node), table.holding(n.ENTERED, node)
        given = table.union(iterator, *held, order, code.rounds.order_of(iterator, row=row))
        code.use(u.Keeps(code.at(tree.col_offset), (), given))
        scope.yielded.append(given)
        return result

    YieldFrom = Yield

    def _unpacked(self, node: NodeId, source: ast.expr, container: NodeId) -> tuple[NodeId, NodeId]:
        """The elements of `*source`, and the order that they give to the container."""
        code = self._code
        order = code.table.add(n.OrderOf(node, container, code.at(source.col_offset)))
        return code.table.item(node, n.ELEMENT), order

    def Starred(self, tree: ast.Starred, to: Destination) -> NodeId:
        node = self.iterates(tree.value)
        self.exposes(node, Exposure.SEQUENCE, tree)
        return self._code.table.item(node, n.ELEMENT)

    def Subscript(self, tree: ast.Subscript, to: Destination) -> NodeId:
        code = self._code
        if code.annotations.is_type(tree):
            return code.annotations.alias(tree)
        base, index = self.read(tree.value, AS_DATA), self.read(tree.slice, STAYS)
        part = part_for(tree.slice)
        self.operates(base, ("__getitem__", "__missing__"), tree, index)
        self._looks_up(index, tree.slice)
        if part.kind is not n.PartKind.ENTRY:
            self.exposes(base, Exposure.FIRST if part == n.position(0) else Exposure.POSITION, tree)
        match tree.slice:
            case ast.Slice(ast.Constant(int(start)), _, None) if 0 < start < _MOST_PLACES:
                part = Part(n.PartKind.SLICE, start)
        key = index if dotted(tree.slice) and code.scope.is_constant(tree.slice) else NO_NODE
        return code.paths.narrowed(tree, base and code.table.add(n.Item(base, part, key)))

    def Slice(self, tree: ast.Slice, to: Destination) -> NodeId:
        for bound in (tree.lower, tree.upper, tree.step):
            if bound:
                self.read(bound, STAYS)
        return self._code.table.scalar(Scalar.OTHER)

    def _collection(self, type_name: str, elements: Sequence[ast.expr], to: Destination) -> NodeId:
        code, table = self._code, self._code.table
        code.records.pairs(elements)
        container = table.add(n.Builtin(type_name))
        placed = type_name == "builtins.tuple" and len(elements) <= _MOST_PLACES
        placed = placed and not any(isinstance(each, ast.Starred) for each in elements)
        parts, inner = [container], Destination(True, to.given_to)
        for index, each in enumerate(elements):
            if isinstance(each, ast.Starred):
                node, order = self._unpacked(self.iterates(each.value), each.value, container)
                parts.append(order)
            else:
                node = code.names.held(each, self.read(each, inner))
            if type_name == "builtins.set":
                self.hashed(node, each)
            part = n.position(index) if placed else n.ELEMENT
            parts.append(table.holding(part, node, written_out=isinstance(each, _DISPLAYS)))
        return table.union(*parts)

    def Tuple(self, tree: ast.Tuple, to: Destination) -> NodeId:
        return self._collection("builtins.tuple", tree.elts, to)

    def List(self, tree: ast.List, to: Destination) -> NodeId:
        return self._collection("builtins.list", tree.elts, to)

    def Set(self, tree: ast.Set, to: Destination) -> NodeId:
        return self._collection(n.NUMBERS if is_numbers(tree) else "builtins.set", tree.elts, to)

    def Dict(self, tree: ast.Dict, to: Destination) -> NodeId:
        code, table = self._code, self._code.table
        parts = [table.add(n.Builtin("builtins.dict"))]
        for place, (key, value) in enumerate(zip(tree.keys, tree.values, strict=True)):
            if key is None:
                copy = table.item(self.unpacks_mapping(value), n.SLICE)
                parts.append(self._overridden(copy, tree.keys[place : place + _MOST_PLACES]))
                continue
            code.records.key(key)
            part = part_for(key)
            if part.kind is not n.PartKind.ENTRY or len(tree.keys) > _MOST_PLACES:
                part = n.VALUE
            parts.append(table.holding(n.KEY, self.hashed(self.read(key), key)))
            parts.append(
                table.holding(
                    part, code.names.held(value, self.read(value)), written_out=isinstance(value, _DISPLAYS)
                )
            )
        return table.union(*parts)

    def _overridden(self, mapping: NodeId, later: list[ast.expr | None]) -> NodeId:
        """The mapping with the `later` literal keys overwritten, as `base` is in `{**base, "rows": []}`."""
        for text in filter(None, map(text_of, filter(None, later))):
            mapping = mapping and self._code.table.add(n.Reassigned(mapping, n.entry(text)))
        return mapping

    def ListComp(
        self, tree: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, to: Destination
    ) -> NodeId:
        return self._code.loops.comprehension(tree, to)

    SetComp = GeneratorExp = DictComp = ListComp


def part_for(index: ast.expr) -> Part:
    """The part of a container that a subscript asks for."""
    if (text := text_of(index)) is not None:
        return n.entry(text)
    if isinstance(index, ast.Constant) and isinstance(index.value, int) and index.value < _MOST_POSITIONS:
        return n.position(int(index.value))
    return n.SLICE if isinstance(index, ast.Slice) else n.VALUE


def _options(tree: ast.expr) -> list[ast.expr]:
    """The operands of `a | b.c | d`, if all are dotted names."""
    options = []
    while isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.BitOr):
        options.append(tree.right)
        tree = tree.left
    options.append(tree)
    return options[::-1] if all(map(dotted, options)) else []
