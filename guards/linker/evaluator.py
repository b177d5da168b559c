"""What each node may hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from guards.facts import model as m
from guards.facts.model import Node
from guards.linker import values as v
from guards.linker.outside import Outside
from guards.linker.passing import CONTAINER_METHODS
from guards.linker.resolver import Resolver
from guards.linker.results import Results
from guards.linker.solver import Cell
from guards.linker.values import EMPTY, Arguments, Binding, Value, Values
from guards.project.modules import Modules


class Evaluator(Results):
    def __init__(self, modules: Modules, outside: Outside) -> None:
        super().__init__(modules, outside)
        self._cells: dict[str, dict[int, Cell]] = defaultdict(dict)

    def of(self, module: str, node: int, binding: Binding = ()) -> Values:
        if not node:
            return EMPTY
        if binding and (
            node == binding[0] or node in self.modules[module].facts.downstream.get(str(binding[0]), ())
        ):
            return self.ask(self._evaluate, module, node, binding)
        cells = self._cells[module]
        cell = cells.get(node)
        if cell is None:
            cell = cells[node] = Cell(self._evaluate, (module, node, ()))
        elif cell.final:  # the commonest case by far, so it skips a call
            self.modules.consulted |= cell.consulted
            return cell.values
        return self.solver.answer(cell)

    def forget(self) -> None:
        self._cells.clear()
        self.solver.forget()
        self.resolver = Resolver(self.modules, self.outside)

    def arguments(self, module: str, call: Node, binding: Binding) -> Arguments:
        return [
            (key, self.of(module, node, binding)) for key, node in (*enumerate(call[2]), *call[3].items())
        ]

    def _evaluate(self, module: str, index: int, binding: Binding) -> Iterable[Value]:
        nodes = self.modules[module].facts.nodes
        node = nodes[index]
        operation = node[0]
        if operation == m.ATTRIBUTE:
            base = self.of(module, node[1], binding)
            return self.attribute(base, node[2]) if base else EMPTY
        if operation == m.CALL:
            return self._call(module, node, nodes[node[1]], binding)
        if operation == m.UNION:
            values = EMPTY.union(*[self.of(module, each, binding) for each in node[1]])
            return values - {v.UNSET} if v.UNSET in values else values
        if operation == m.PARAMETER:
            declared = self.of(module, node[1])
            return declared | {binding[1]} if binding and binding[0] == index else declared
        if operation == m.BOX:
            content = nodes[node[2]]
            parts = map(nodes.__getitem__, content[1]) if content[0] == m.UNION else [content]
            written_out = all(part[0] in (m.BOX, m.OBJECT) for part in parts)
            return v.boxed(str(node[1]), self.of(module, node[2], binding), written_out=written_out)
        if operation == m.ITEM:
            return self.item(self.of(module, node[1], binding), str(node[2]))
        if operation == m.BINARY:
            return self._binary(self.of(module, node[1], binding), self.of(module, node[2], binding), node[3])
        return self._fixed(module, index, node)

    def _fixed(self, module: str, index: int, node: Node) -> Iterable[Value]:
        """The nodes that no argument can change."""
        operation = node[0]
        if operation == m.GLOBAL:
            return self.targets(self.resolver.variable(module, node[1], node[2]))
        if operation == m.IMPORT:
            return self.targets(self.resolver.imported(self.modules[module], node))
        if operation == m.CONSTANT:
            return [(v.CONSTANT, node[1] if isinstance(node[1], str) else f"<{node[1]}>")]
        if operation == m.INSTANCE:
            return self._instances(self.of(module, node[1]))
        if operation == m.SHARED:
            return self._shared(self.of(module, node[1]), (v.SHARED, module, node[2]), node[3])
        if operation == m.OBJECT:
            return [(v.OBJECT, node[1], False)]
        if operation == m.SELF:
            return [(v.INSTANCE, module, node[1], False)]
        if operation == m.ALIAS:
            return [(v.ALIAS, module, index)]
        return [({m.FUNCTION: v.FUNCTION, m.CLASS: v.CLASS, m.SUPER: v.SUPER}[operation], module, node[1])]

    def _call(self, module: str, node: Node, callee: Node, binding: Binding) -> set[Value]:
        functions = self.of(module, node[1], binding)
        contains = callee[0] == m.ATTRIBUTE and callee[2] in CONTAINER_METHODS
        if not functions and not contains:
            return set()
        arguments = self.arguments(module, node, binding)
        found = {result for function in functions for result in self.call(function, arguments)}
        if contains:
            found.update(self.container_method(self.of(module, callee[1], binding), callee[2], arguments))
        return found

    def _binary(self, left: Values, right: Values, operator: str) -> Iterator[Value]:
        for values, method in ((left, f"__{operator}__"), (right, f"__r{operator}__")):
            for value in values:
                if value[0] in (v.OBJECT, v.INSTANCE):
                    yield from self.special(value, method)
                elif value[0] == v.BOX and value[1][0] != ".":
                    yield (v.BOX, m.EACH, value[2]) if value[1].isdigit() else value
                elif operator == "or" and value[0] in (v.CLASS, v.ALIAS):
                    yield value

    def _instances(self, types: Values) -> Iterator[Value]:
        """An annotation describes something that was handed in, until the code shows where it came from."""
        for value in types:
            if value[0] == v.CLASS:
                yield v.INSTANCE, value[1], value[2], True
            elif value[0] == v.OUTSIDE and (entry := self.outside.entry(value[1])).kind == "class":
                yield v.OBJECT, entry.name, True
            elif value[0] == v.ALIAS:
                yield from self.of(value[1], self.modules[value[1]].facts.nodes[value[2]][1])

    def _shared(self, values: Values, mark: Value, containers_only: bool) -> Iterator[Value]:
        yield from values
        if not containers_only or any(map(self.is_changeable, values)):
            yield mark
        for value in v.tagged(values, v.BOX):
            if self.is_changeable(value[2]):
                yield v.BOX, value[1], mark  # a shallow copy still shares this part

    def is_changeable(self, value: Value) -> bool:
        if value[0] == v.INSTANCE:
            return not value[3] and "__get__" not in self.class_(value).members
        return value[0] == v.OBJECT and self.outside.catalogue.is_mutable(value[1])
