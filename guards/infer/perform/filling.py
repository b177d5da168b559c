"""Which containers a helper may fill, when a loop over a set calls it for each element.

It may fill one that then remembers that it has no order: a local that the loop gives to it alone, or a
mapping in an attribute of `self`. An assignment to a key must have the element in that key, or else only
add to a total. No other code of the loop may look at the container, since it would see how far that has got.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.operations import Change
from guards.infer.sets import has_order
from guards.infer.values import Arguments, Values
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.nodes import NodeId, Test
from guards.ir.uses import Holder, Use

TESTS = (Test.ELEMENT, Test.TRACKED)


class Filling:
    def __init__(self, inference: Inference, frame: Frame, loop: u.Loops, sources: Values) -> None:
        self._inference = inference
        self._frame = frame
        self._element = n.Item(loop.node, n.ELEMENT)
        order = v.Unordered(frame.code.sites.get(loop.offset), mapping=True)
        self._order = frozenset(inference.sets.order_from(sources, order))
        self._readers: dict[str, set[v.FunctionId | None]] = defaultdict(set)
        self._filled: dict[str, Values] = defaultdict(frozenset)
        self._lent: dict[NodeId, dict[NodeId, int | None]] = defaultdict(dict)
        """For each call, the nodes of what it puts into a local, with the place of that argument."""
        for index, node in enumerate(frame.nodes):
            if type(node) is n.Added and node.order:
                self._lent[node.call][index] = node.argument

    def arguments(self, frame: Frame, node: NodeId, arguments: Arguments) -> Arguments:
        """Returns the call's arguments, with `sure` set for the loop's element and for tracked containers."""
        call = frame.nodes[node]
        assert isinstance(call, n.Call)
        if frame is not self._frame:  # this helper may look at what it has another one fill
            return tuple(
                replace(each, sure=None) if each.sure is Test.TRACKED else each for each in arguments
            )
        tests = dict.fromkeys(self._tracked(node), Test.TRACKED)
        for place, each in enumerate(call.arguments):
            if self._is_element(each.node) and not each.unpacked:
                tests[place] = Test.ELEMENT
        return tuple(replace(each, sure=tests.get(place)) for place, each in enumerate(arguments))

    def _is_element(self, index: NodeId) -> bool:
        match node := self._frame.nodes[index]:
            case n.Narrowed(inner) | n.Filtered(inner) | n.Guarded(inner):
                return self._is_element(inner)
            case n.Union(options):
                return bool(options) and all(each < index and self._is_element(each) for each in options)
        return node == self._element

    def _tracked(self, call: NodeId) -> Iterator[int | None]:
        frame = self._frame
        for index, argument in self._lent.get(call, {}).items():
            self._inference.evaluator.fill(frame, n.needed_for([index], frame.nodes))
            if any(has_order(each, mappings=True) for each in frame.values[index]):
                yield argument

    def note(self, frame: Frame) -> None:
        """Records which attributes the frame reads, since the loop runs its code. `is_seen` uses that."""
        reader = frame.call.function if frame.call and frame is not self._frame else None
        for node in map(frame.nodes.__getitem__, frame.values):
            if type(node) is n.Attribute:
                self._readers[node.name].add(reader)

    def is_tracked(self, use: Use, frame: Frame) -> bool:
        """Tells whether a helper's use fills a container in a way that the module's docstring allows."""
        container = _container(use, frame)
        if (
            type(use) is u.Changes
            and use.keys is not None
            and Test.ELEMENT not in map(frame.surely, use.keys)
        ):
            return False
        if frame.surely(n.first_value(container, frame.nodes)) is Test.TRACKED:
            return True
        attribute, values = frame.nodes[container], frame.values[container]
        if type(attribute) is not n.Attribute or getattr(use, "holder", None) is not Holder.RECEIVER:
            return False
        slots = frozenset(each for each in values if type(each) is v.Pending and not each.steps)
        if slots and gives_key(use, frame):
            self._filled[attribute.name] |= slots
            return True
        return False

    def changes(self) -> list[Change]:
        """Returns the changes that give each filled attribute the order of the loop."""
        return [Change(each, self._order) for each in self._filled.values()]

    def is_seen(self) -> bool:
        """Tells whether more than one function of the loop, counting its body, reads a filled attribute."""
        return any(len(self._readers[each]) > 1 for each in self._filled)


def gives_key(use: Use, frame: Frame) -> bool:
    """Whether it gives a mapping a key, by an assignment or by `setdefault`."""
    call = frame.nodes[use.node] if type(use) is u.Calls else None
    return sets_default(call, frame) if type(call) is n.Call else type(use) is u.Changes


def sets_default(call: n.Call, frame: Frame) -> bool:
    return n.last_name(frame.nodes[call.callee]) == "setdefault"


def _container(use: Use, frame: Frame) -> NodeId:
    call = frame.nodes[use.node] if type(use) is u.Calls else None
    if type(call) is n.Call and type(method := frame.nodes[call.callee]) is n.Attribute:
        return method.base
    return use.node if type(use) is u.Changes else n.NO_NODE
