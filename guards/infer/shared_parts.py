"""Tells when what code takes from a shared object is a part of it, and so is shared too.

Any attribute or item is, unless the object's own code computes that. The code then shows what it gives:
`return self._rows` a part, and `return list(self._rows)` a new list.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.sharing import as_part, class_of_mark, marks_in, part_marks
from guards.infer.values import Value, Values
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_COPYING = ("model_copy", "copy", "_replace")
_ABSTRACT = "collections.abc."


class SharedParts:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._classes = inference.classes

    def is_property(self, mark: v.Shared, name: str) -> bool:
        """Tells whether the name is a property of the shared object's class.

        A `cached_property` does not count, since the object keeps its result.
        """
        made = class_of_mark(mark)
        held = self._inference.members.written(self._classes.lookup(made, name)) if made else set()
        return bool(held) and all(type(each) is v.Described and each.role in n.ACCESSORS for each in held)

    def are_served(self, mark: v.Shared, methods: Iterable[str]) -> bool:
        """Whether the object's own code has one of the methods, and no outside base keeps items for it."""
        made, traits = class_of_mark(mark), self._inference.outside.behaviour.traits
        if made is None or (lineage := self._classes.lineage(made)).uncertain:
            return False
        is_bare = all(each.startswith(_ABSTRACT) or Trait.BARE in traits(each) for each in lineage.outside)
        return is_bare and any(self._classes.lookup(made, each).definitions for each in methods)

    def of_copy(self, method: v.Inherited, marks: Values, arguments: v.Arguments) -> Iterator[Value]:
        """What is shared among the fields of the copy that a record's outside base makes."""
        if method.name not in _COPYING and method.name != "_asdict":
            return
        given = {each.keyword: each.values for each in arguments}
        updates = v.given_as("update", arguments)
        for each in (each for each in updates if type(each) is v.Holds and type(each.part.label) is str):
            given[str(each.part.label)] = self._inference.items.take(updates, each.part)
        is_deep = any(each.keyword == "deep" and each.sure is None for each in arguments)
        kept = v.NO_VALUE if is_deep else part_marks(self._inference.sharing.on(method.receiver, marks))
        kind = n.PartKind.ATTRIBUTE if method.name in _COPYING else n.PartKind.ENTRY
        for name in (each.field.name for each in self._classes.fields(method.receiver.id)):
            for mark in marks_in(given.get(name, kept)):
                yield v.Holds(n.Part(kind, name), mark)


def in_shallow_copy(mark: v.Shared) -> Iterable[Value]:
    """Returns marks for the items that a shallow copy, such as `rows[:]`, shares with the marked object.

    A named built-in container needs none: each of its items that can change has a mark already.
    """
    is_marked_by_item = mark.identity is not None and mark.identity.made is None
    return () if is_marked_by_item else [v.Holds(part, as_part(mark)) for part in (n.ELEMENT, n.VALUE)]


def is_accompanied(mark: v.Shared, values: Values) -> bool:
    """Whether the object itself is among the values, so that its code will be asked."""
    return any(type(each) is v.Instance and each.id == class_of_mark(mark) for each in values)
