"""Judges what outlives a call: changes to shared objects, and iteration, which may use one up."""

from collections.abc import Callable, Iterable

from guards.facts import model as m
from guards.linker import values as v
from guards.linker.naming import NameJudge
from guards.linker.outside import TRUSTED
from guards.linker.points import RUN, Point
from guards.linker.values import Value, Values

_FORMATTING = frozenset({"__format__", "__repr__", "__str__"})


class ChangeJudge(NameJudge):
    at_import = False
    """The uses are a symbol's own, outside any function, where a module may set up its own state."""

    def _is_own_setup(self, value: Value) -> bool:
        return self.at_import and value[0] == v.SHARED and value[1] == self.module.name

    def _changes(self, values: Iterable[Value]) -> None:
        for value in values:
            if value[0] == v.SHARED and not self._is_own_setup(value):
                self._writes(v.shared_name(value))
            elif (
                value[0] == v.OUTSIDE
                and (entry := self.outside.entry(value[1])).kind == "data"
                and not entry.rule
            ):
                self._writes(entry.name)

    def _stores(self, values: Values, attribute: str) -> None:
        self._changes(v.tagged(values, v.SHARED))
        for value in values:
            if value[0] in (v.MODULE, v.OUTSIDE):
                if value[0] == v.MODULE or not self.evaluator.is_authority(value[1]):
                    self._writes(f"{value[1]}.{attribute}")
            elif value[0] == v.CLASS and (v.INSTANCE, *value[1:], False) in values:
                continue  # a variable that holds a class until it is made an instance
            elif value[0] in (v.CLASS, v.FUNCTION) and not (self.at_import and value[1] == self.module.name):
                made = (self.evaluator.class_ if value[0] == v.CLASS else self.evaluator.function)(value)
                if not made.nested and not (self.binding and self.running):
                    self._writes(f"{self.evaluator.modules[value[1]].symbol_name(made.symbol)}.{attribute}")

    def _writes(self, name: str) -> None:
        if self.outside.declaration(name) != TRUSTED:
            self.hit("state", name, "changes")

    def _walks(self, values: Values, shows: int) -> None:
        """`shows` is 0 if the order is lost again, 1 if it shows, and 2 if the value is only formatted."""
        for value in map(v.innermost, values) if shows == 2 else values:
            if shows and self._is_a_set(value):
                self.hit("order", "builtins.set", "lets the order of a set escape")
            elif shows != 2 and self._is_iterator(value):
                self._changes(self._marks(values, self._is_iterator))
            elif shows == 2 and value[0] == v.INSTANCE:
                self._walks(self._shown_fields(value), shows)
            elif self.running and value[0] == v.INSTANCE:
                for method in self.evaluator.initialisers(value, "__iter__"):
                    self.edge(Point(RUN, method[1], method[2]))

    def _is_a_set(self, value: Value) -> bool:
        """Also an instance that inherits a set's iteration."""
        if value[0] != v.INSTANCE:
            return value[0] == v.OBJECT and self.outside.is_unordered(value[1])
        bases = (self.outside.entry(base).name for base in self.evaluator.outside_bases(value))
        return any(map(self.outside.is_unordered, bases)) and not self.evaluator.initialisers(
            value, "__iter__"
        )

    def _shown_fields(self, record: Value) -> Values:
        """The outside objects that a generated `repr` shows."""
        evaluator = self.evaluator
        classes = list(map(evaluator.class_, v.tagged(evaluator.ancestry(record), v.CLASS)))
        generated = any(made.decorated for made in classes) or any(
            base.startswith(("pydantic", "typing.NamedTuple")) for base in evaluator.outside_bases(record)
        )
        if not generated or any(_FORMATTING & made.members.keys() for made in classes):
            return v.EMPTY
        fields = (each for made in classes for name in made.order for each in evaluator.member(record, name))
        return frozenset(v.tagged(map(v.innermost, fields), v.OBJECT))

    def _is_iterator(self, value: Value) -> bool:
        return value[0] == v.OBJECT and m.ITERATOR in self.outside.catalogue.ancestry(value[1])

    def _is_container(self, value: Value) -> bool:
        return value[0] == v.OBJECT and self.evaluator.is_changeable(value)

    def _marks(self, values: Values, test: Callable[[Value], bool]) -> list[Value]:
        """The shared objects that pass the test themselves, not just share a variable with one that does."""
        marks = v.tagged(values, v.SHARED) if any(map(test, values)) else []
        resolve = self.evaluator.resolver.attribute
        return [
            mark
            for mark in marks
            if not mark[1]
            or "." in mark[2]
            or any(test(v.innermost(each)) for each in self.evaluator.targets(resolve(*mark[1:])))
        ]
