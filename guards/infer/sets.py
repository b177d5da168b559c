"""Which values have no fixed order, and how a list or a mapping comes to share that."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.values import Value, Values
from guards.ir.nodes import FROZEN_NUMBERS, NUMBERS, SAME_ROW, Column, Growth, Rank, Row

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_SEQUENCES = frozenset({"builtins.list", "builtins.tuple", "builtins.bytearray", "collections.abc.Iterator"})

_DEFAULTING = ("collections.defaultdict", "typing.DefaultDict")
_OF_NUMBERS = {
    v.Object(NUMBERS): v.Object("builtins.set"),
    v.Object(FROZEN_NUMBERS): v.Object("builtins.frozenset"),
}


def has_order(value: Value, *, mappings: bool) -> bool:
    """Whether the value says, or may yet say, that a container took its order from a set."""
    if type(value) is v.Pending and value.steps and type(value.steps[-1]) is v.OrderStep:
        value = value.steps[-1].order
    return type(value) is v.Unordered and (mappings or not value.mapping)


def is_mapping_order(value: Value) -> bool:
    return has_order(value, mappings=True) and not has_order(value, mappings=False)


def mixed(containers: Values, elements: Values) -> set[Value]:
    """What the sets of numbers among the containers become with these elements: sets like any other."""
    grown: set[Value] = {plain for numbers, plain in _OF_NUMBERS.items() if numbers in containers}
    return set() if not grown or _are_numbers(elements) else grown


def _are_numbers(elements: Values) -> bool:
    has_number = any(type(each) is v.Plain and each.scalar in v.NUMERIC for each in elements)
    return elements <= {v.PLAIN} or (has_number and not any(map(_is_no_number, elements)))


def _is_no_number(value: Value) -> bool:
    return value == v.TEXT or type(value) in (v.Text, v.Instance, v.Object, v.Holds)


def _is_of_a_made_object(value: Value) -> bool:
    match value:
        case v.Pending(v.FieldSlot(v.Instance(site=v.Site()))):
            return True
    return False


def colliding(values: Values) -> Values:
    """Returns the orders of lists of pairs whose first parts may repeat, as in `[(len(x), x) for x in tags]`.

    A dict made of such pairs keeps the last one for each key, so the order shows.
    """
    rows = ((each, each.row) for each in values if type(each) is v.Unordered)
    return frozenset(
        each for each, row in rows if row and not row.maker and Column(0, Rank.SHARED) in row.columns
    )


class Sets:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def is_set(self, value: Value) -> bool:
        """Also an instance that inherits a set's iteration."""
        if type(value) is v.Object:
            return self._outside.is_set(value.type_name)
        if type(value) is v.Instance:
            classes = self._inference.classes
            inherits = any(map(self._outside.is_set, classes.lineage(value.id).outside))
            return inherits and not classes.lookup(value.id, "__iter__").definitions
        return type(value) is v.Unknown and value.held is not None and self.is_set(value.held)

    def is_sorted(self, value: Value) -> bool:
        return type(value) is v.Object and value.type_name in self._outside.behaviour.sorted

    def is_unordered(self, value: Value) -> bool:
        held = value.held if type(value) is v.Unknown else value
        return type(held) is v.Unordered or self.is_set(value)

    def iterated(self, values: Values) -> Values:
        """The values, with the order of what the `__iter__` of an instance among them gives."""
        if v.Instance not in map(type, values):
            return values
        made = frozenset(
            each for each in values if type(each) is v.Instance and each.origin is not v.Origin.HANDED_IN
        )
        special = self._inference.calls.special
        iterators = special(made, "__iter__") | special(made, "__aiter__")
        return values.union([each for each in iterators if type(each) in (v.Unordered, v.Pending)])

    def order_from(self, sources: Values, order: v.Unordered) -> Iterator[Value]:
        """Yields the order that a container gets by iterating those sources that have no fixed order."""
        for source in self.iterated(sources):
            if type(source) is v.Unknown and source.held is not None:
                source = source.held
            if type(source) is v.Unordered:
                yield v.Unordered(
                    order.site if source == v.POPPED else source.site,
                    order.mapping,
                    source.lister,
                    row=source.row if order.row == SAME_ROW else order.row,
                )
            elif type(source) is v.Pending:
                yield from self._inference.widening.further(source, v.OrderStep(order))
            elif self.is_set(source):
                yield replace(order, row=None) if order.row == SAME_ROW else order

    def keyed_by(self, sources: Values) -> set[Value]:
        """The order of a mapping that takes its keys from the sources."""
        return set(self.order_from(sources, v.Unordered(None, mapping=True)))

    def filled(
        self, containers: Values, sources: Values, site: v.Site | None, row: Row | None = None
    ) -> Iterator[Value]:
        """Yields the order that the containers get from being filled from the sources. A set gets none."""
        if own := frozenset(filter(_is_of_a_made_object, containers)):
            containers |= self._inference.members.as_described(own)
        for mapping in {self.is_mapping(each) for each in containers if not self.is_sorted(each)} - {None}:
            yield from self.order_from(sources, v.Unordered(site, bool(mapping), row=row))

    def growing(self, containers: Values, growth: Growth, sources: Values) -> Values:
        """Returns the containers that can gain an item in this way. By a read, only a `defaultdict` can."""
        match growth:
            case Growth.ADDED:
                return containers
            case Growth.EXTENDED:
                takes_set = any(type(each) is v.Object and self.is_set(each) for each in sources)
                return (
                    containers | {v.LIST}
                    if takes_set and v.Object not in map(type, containers)
                    else containers
                )
            case Growth.READ:
                return self._defaulting(containers)
            case Growth.UPDATED if {each for each in containers if type(each) not in v.UNNAMED} == {v.DICT}:
                return v.NO_VALUE  # not so one that was handed in, which may be a `Counter`
        return self._mappings_among(containers)

    def _mappings_among(self, containers: Values) -> Values:
        """Returns a dict if any of the containers may be a mapping, so that `c[key] = x` may add a key."""
        kinds = {
            each for each in containers if type(each) not in v.ABOUT_ANOTHER and not self.is_sorted(each)
        }
        kinds -= {v.PLAIN} if v.LIST in kinds else set()  # it comes with whatever is taken out of a list
        return v.only(v.DICT) if any(self.is_mapping(each) is not False for each in kinds) else v.NO_VALUE

    def _defaulting(self, containers: Values) -> Values:
        """The `defaultdict` among them, or among what a class's own text gives the attributes among them."""
        near = frozenset(each for each in containers if not (type(each) is v.Pending and each.steps))
        found = self._inference.members.as_described(near)
        return frozenset(each for each in found if type(each) is v.Object and each.type_name in _DEFAULTING)

    def is_mapping(self, container: Value) -> bool | None:
        """Returns True for a mapping, False for a sequence, and None for any other value."""
        if type(container) is not v.Object:
            return None
        ancestry = self._outside.ancestry(container.type_name)
        return True if "builtins.dict" in ancestry else None if ancestry.isdisjoint(_SEQUENCES) else False
