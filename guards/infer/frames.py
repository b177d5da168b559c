"""One evaluation of a symbol's code, with what it knows of the arguments."""

from collections import defaultdict
from collections.abc import Iterable

from guards.infer import values as v
from guards.infer.points import Mode, Specialisation, Statement
from guards.infer.program import Code, Program
from guards.infer.values import Arguments, Value, Values
from guards.ir import nodes as n
from guards.ir.nodes import NodeId
from guards.ir.trees import LOOK_UPS
from guards.ir.uses import Use

_LEFT_OUT: set[Value] = {v.OMITTED}


class Frame:
    """The values of one symbol's nodes, in one specialisation or else outside every function."""

    def __init__(self, code: Code, call: Specialisation | None, *, is_summary: bool = False) -> None:
        self.code = code
        self.is_summary = is_summary
        self.nodes = code.body.nodes
        self.call = call
        self.values: dict[NodeId, Values] = defaultdict(frozenset)
        self.bound: dict[NodeId, set[Value]] = {}
        self.repeats = False
        """Some node has an operand that comes later."""
        for binding in call.bindings if call else ():
            self.bound.setdefault(binding.parameter, set()).add(binding.value)

    @classmethod
    def of(cls, code: Specialisation | Statement, program: Program) -> "Frame":
        if isinstance(code, Statement):
            return cls(program.code(code.symbol), None)
        return cls(program.code(code.function.symbol), code)

    @property
    def uses(self) -> tuple[Use, ...]:
        body = self.code.body
        return body.functions[self.call.function.index].uses if self.call else body.uses

    def site(self, offset: int) -> v.Site:
        return self.code.sites[offset]

    def site_of(self, call: n.Call) -> v.Site | None:
        """Only a call by name has a site. Any other may be evaluated later, far from where it stands."""
        return self.site(call.offset) if self.is_dotted_name(call.callee) else None

    def is_dotted_name(self, index: NodeId) -> bool:
        """Whether the node is a global or an import, or an attribute of one."""
        node = self.nodes[index]
        while type(node) is n.Attribute:
            node = self.nodes[node.base]
        return type(node) is n.Global or type(node) is n.Import

    def arguments(self, arguments: Iterable[n.Argument]) -> Arguments:
        return tuple(map(self._argument, arguments))

    def has_entry(self, call: n.Call) -> bool:
        """Whether it is such as `kwargs.get("seed")`, and the caller is sure to have passed that keyword."""
        callee = self.nodes[call.callee]
        if type(callee) is not n.Attribute or callee.name not in LOOK_UPS or not call.arguments:
            return False
        key = self.nodes[call.arguments[0].node]
        return type(key) is n.Text and v.Given(n.entry(key.text)) in self.values[callee.base]

    def surely(self, index: NodeId) -> n.Test | None:
        """Returns the test that the node is sure to pass in this call, if there is one.

        A parameter gets it from `Argument.sure`, as in `f(None)`, or from a literal default that is left out.
        A text that cannot be empty, such as `f"id-{n}"`, is `TRUE`.
        """
        node = self.nodes[index]
        if type(node) is n.Literal and node.is_true:
            return n.Test.TRUE
        if type(node) is not n.Parameter or not self.call or self.call.mode in (Mode.OPEN, Mode.ROOT):
            return None
        if self.bound.get(index) == _LEFT_OUT:
            return node.written
        return next((each.test for each in self.call.sure if each.parameter == index), None)

    def _argument(self, argument: n.Argument) -> v.Argument:
        values = self.values[argument.node]
        node = self.nodes[argument.node]
        while type(node) is n.Removed:
            node = self.nodes[node.base]
        if argument.unpacked and type(node) is n.Parameter:
            values = values - {v.Object(node.container)} if node.container else values
        elif argument.unpacked:
            values = frozenset(each for each in values if type(each) is not v.Given)  # it may have changed
            values = values or v.only(v.PLAIN)
        return v.Argument(
            values,
            argument.keyword,
            argument.unpacked,
            argument.written or self.surely(argument.passes_on or argument.node),
        )
