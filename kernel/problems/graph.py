"""A word problem with the words taken away: who holds what, what happens, and what is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any, Self

from kernel.documents import exact, load

__all__ = ["MathProblemGraph", "Operation", "OperationKind", "Possession", "Quantity", "Unknown", "exact"]


class OperationKind(StrEnum):
    """The five things that can happen to a holding."""

    ADD = "add"
    SUBTRACT = "subtract"
    TRANSFER = "transfer"
    MULTIPLY = "multiply"
    DIVIDE = "divide"

    @property
    def scales(self) -> bool:
        """Is the operand's value a plain factor, its unit only naming the holding to scale?"""
        return self in (OperationKind.MULTIPLY, OperationKind.DIVIDE)


@dataclass(frozen=True, slots=True)
class Quantity:
    """An exact amount of a unit, which is named in the plural."""

    unit: str
    value: Fraction

    def __post_init__(self) -> None:
        if not isinstance(self.value, Fraction) or self.value < 0:
            raise ValueError(f"the amount of {self.unit!r} must be a Fraction of zero or more")


@dataclass(frozen=True, slots=True)
class Possession:
    """What an entity holds before anything happens."""

    entity: str
    quantity: Quantity

    @property
    def parties(self) -> tuple[str, ...]:
        return (self.entity,)


@dataclass(frozen=True, slots=True)
class Operation:
    """One change to the actor's holding. A transfer moves the operand to `target`."""

    actor: str
    kind: OperationKind
    operand: Quantity
    target: str | None = None

    def __post_init__(self) -> None:
        if (self.kind is OperationKind.TRANSFER) != (self.target is not None) or self.target == self.actor:
            raise ValueError("a transfer, and nothing else, has a target other than its actor")
        if self.kind is OperationKind.DIVIDE and not self.operand.value:
            raise ValueError("a holding cannot be divided by zero")

    @property
    def parties(self) -> tuple[str, ...]:
        return (self.actor,) if self.target is None else (self.actor, self.target)


@dataclass(frozen=True, slots=True)
class Unknown:
    """What is asked: the final holding of one entity, or with `None` the total of all."""

    entity: str | None
    unit: str


@dataclass(frozen=True, slots=True)
class MathProblemGraph:
    """Entities in order of introduction, operations in story order. An unstated holding starts at zero."""

    entities: tuple[str, ...]
    initial_state: tuple[Possession, ...]
    operations: tuple[Operation, ...]
    unknown: Unknown

    def __post_init__(self) -> None:
        for part in ("entities", "initial_state", "operations"):
            object.__setattr__(self, part, tuple(getattr(self, part)))
        if not all(isinstance(name, str) and name for name in (*self.entities, *self.units)):
            raise ValueError("entities and units must be non-empty strings")
        if len(set(self.entities)) < len(self.entities):
            raise ValueError("an entity is listed twice")
        for name in (*_introduced((*self.initial_state, *self.operations)), self.unknown.entity):
            if name is not None and name not in self.entities:
                raise ValueError(f"{name!r} is not among the entities")
        if len({(held.entity, held.quantity.unit) for held in self.initial_state}) < len(self.initial_state):
            raise ValueError("an initial holding is stated twice")

    @property
    def units(self) -> tuple[str, ...]:
        """Every unit, in order of introduction."""
        held = [possession.quantity.unit for possession in self.initial_state]
        changed = [operation.operand.unit for operation in self.operations]
        return tuple(dict.fromkeys([*held, *changed, self.unknown.unit]))

    @classmethod
    def of(cls, story: Sequence[Possession | Operation], unknown: Unknown) -> Self:
        """Build a graph from holdings and operations in the order in which a story tells them."""
        holdings = tuple(item for item in story if isinstance(item, Possession))
        operations = tuple(item for item in story if isinstance(item, Operation))
        return cls(_introduced(story), holdings, operations, unknown)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Build a graph from decoded JSON. Raises ValueError, with the cause, if it is not one."""
        return load(cls, dict(data) if isinstance(data, Mapping) else data)


def _introduced(story: Sequence[Possession | Operation]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for item in story for name in item.parties))
