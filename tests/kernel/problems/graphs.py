"""Graphs for tests: a shorthand for writing one, and a strategy for drawing possible ones."""

from fractions import Fraction

from hypothesis import settings
from hypothesis import strategies as st

from kernel.problems import MathProblemGraph, Operation, OperationKind, Possession, Quantity, Unknown

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)

_NAMES = ("Ada", "Bram", "Chiamaka", "Dov", "Mark", "Will")
_UNITS = ("berries", "boxes", "knives", "ounces", "sheep", "widgets")


def has(entity, value, unit="plums"):
    return Possession(entity, Quantity(unit, Fraction(value)))


def op(actor, kind, value, unit="plums", target=None):
    return Operation(actor, OperationKind(kind), Quantity(unit, Fraction(value)), target)


def graph(*story, asked="Ana", unit="plums"):
    return MathProblemGraph.of(story, Unknown(asked, unit))


@st.composite
def possible_graphs(draw):
    """A graph in which nothing impossible happens, and its answer, tracked while it is drawn."""
    names = st.sampled_from(_NAMES[: draw(st.integers(1, len(_NAMES)))])
    units = st.sampled_from(draw(st.lists(st.sampled_from(_UNITS), min_size=1, max_size=3, unique=True)))
    held, story = {}, []

    def amount(unit, limit):
        parts = 4 if unit == "ounces" else 1
        return Fraction(draw(st.integers(0, int(limit * parts))), parts)

    for _ in range(draw(st.integers(1, 10))):
        name, unit = draw(
            st.sampled_from(list(held)) if held and draw(st.booleans()) else st.tuples(names, units)
        )
        if (name, unit) not in held:
            held[name, unit] = amount(unit, 5000)
            story.append(has(name, held[name, unit], unit))
            continue
        kind, before, target = draw(st.sampled_from(OperationKind)), held[name, unit], None
        if kind == "add":
            held[name, unit] += (value := amount(unit, 500))
        elif kind == "multiply":
            held[name, unit] *= (value := draw(st.integers(2, 4)))
        elif kind == "divide":
            divisors = [n for n in range(1, 13) if unit == "ounces" or before % n == 0]
            held[name, unit] /= (value := draw(st.sampled_from(divisors)))
        else:
            held[name, unit] -= (value := amount(unit, before))
        if kind == "transfer":
            target = draw(st.sampled_from([other for other in _NAMES if other != name]))
            held[target, unit] = held.get((target, unit), 0) + value
        story.append(op(name, kind, value, unit, target))

    name, unit = draw(st.sampled_from(list(held)))
    if draw(st.booleans()):
        return graph(*story, asked=name, unit=unit), held[name, unit]
    return graph(*story, asked=None, unit=unit), sum(v for (_, other), v in held.items() if other == unit)
