"""What the project's own *hooks* do to a class as it is made: its metaclass, and `__init_subclass__`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.classes import Defined
from guards.infer.points import Specialisation
from guards.infer.values import ClassId, Value
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_OF_A_CLASS = frozenset({"__dict__", "dir", "getmembers", "vars"})
_OF_A_NAMESPACE = _OF_A_CLASS | {"items", "values"}
_AFFIXES = {"startswith": "{}*", "endswith": "*{}"}


class Hooks:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._classes = inference.classes
        self._program = inference.program

    def collect(self, made: ClassId) -> bool:
        """Tells whether a hook goes through the class body, as one does to find fields or marked methods."""
        return any(self._collecting(made))

    def sought(self, made: ClassId) -> Iterator[str]:
        """Yields patterns for the names that a hook picks out: `check_*` for `startswith("check_")`."""
        for hook in self._collecting(made):
            nodes = self._program.code(hook.symbol).body.nodes
            for call in (each for each in nodes if type(each) is n.Call and each.arguments):
                form = _AFFIXES.get(n.last_name(nodes[call.callee]) or "")
                part = nodes[call.arguments[0].node]
                if form and type(part) is n.Text and part.text.strip("_"):
                    yield form.format(part.text)

    def _collecting(self, made: ClassId) -> Iterator[Defined]:
        of_subclass = self._classes.lookup(made, "__init_subclass__", after=made).definitions
        of_metaclass = (*self._of_metaclass(made, "__new__"), *self._of_metaclass(made, "__init__"))
        yield from (each for each in of_subclass if self._names(each, _OF_A_CLASS))
        yield from (each for each in of_metaclass if self._names(each, _OF_A_NAMESPACE))

    def added(self, made: ClassId, name: str) -> Iterator[Value]:
        """What the metaclass puts into the class's namespace under the name."""
        for hook in self._of_metaclass(made, "__new__"):
            body = self._program.code(hook.symbol).body
            for node in body.nodes:
                if type(node) is n.Holding and node.part == n.entry(name) and body.functions:
                    lost = frozenset(v.Binding(each.node, v.LOST) for each in body.functions[0].inputs)
                    call = Specialisation(v.FunctionId(hook.symbol, 0), lost)
                    yield from self._inference.evaluator.in_call(call, node.content)

    def assigned(self, made: ClassId, name: str) -> Iterator[Value]:
        """What a method of the metaclass assigns to any of its classes under the name."""
        for each in self._classes.metaclasses(made):
            if type(each) is v.Class and self._classes.lookup(each.id, name).stored:
                yield v.Pending(v.FieldSlot(v.Instance(each.id, v.Origin.ANY), name))

    def _of_metaclass(self, made: ClassId, name: str) -> Iterator[Defined]:
        for each in self._classes.metaclasses(made):
            yield from self._classes.lookup(each.id, name).definitions if type(each) is v.Class else ()

    def _names(self, hook: Defined, words: frozenset[str]) -> bool:
        return not words.isdisjoint(map(n.last_name, self._program.code(hook.symbol).body.nodes))
