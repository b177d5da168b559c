"""The places that a pass reads and writes, and whether two passes can meet at them."""

from enum import Enum, auto
from typing import NamedTuple


class Way(Enum):
    """How a step is taken: `.name`, `["name"]`, `[key]`, or by a key that no other pass has."""

    ATTRIBUTE = auto()
    LITERAL = auto()
    KEY = auto()
    OWN_KEY = auto()


class Step(NamedTuple):
    way: Way
    text: str

    @property
    def is_key(self) -> bool:
        return self.way is Way.KEY or self.way is Way.OWN_KEY

    def parts_from(self, other: "Step") -> bool:
        """Whether this step in one pass and that in another are sure to lead to different places."""
        if self == other:
            return self.way is Way.OWN_KEY
        return Way.ATTRIBUTE in (self.way, other.way) or self.way is other.way is Way.LITERAL


EACH = Step(Way.KEY, "each")
"""The step to the element of an inner loop."""


class Place(NamedTuple):
    """A variable and the steps from it. `self.totals[kind]` has the root `self` and two steps."""

    root: str
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> "Place":
        return Place(self.root, (*self.steps, step))

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(each.text for each in self.steps if each.is_key)

    @property
    def is_item(self) -> bool:
        return any(each.way is not Way.ATTRIBUTE for each in self.steps)

    def meets(self, other: "Place") -> bool:
        """Whether, in two passes, they may be one place, or one may be a part of the other."""
        return self.root == other.root and not any(map(Step.parts_from, self.steps, other.steps))

    def sees(self, written: "Place") -> bool:
        """Whether a read of this place may see another pass's write to `written`.

        A read of `box` does not see `box.total`: the code that is handed the object is judged itself. Nor
        does one of `rows` see what an inner loop does to each row.
        """
        beyond = written.steps[len(self.steps) :]
        return self.meets(written) and not (beyond and (beyond[0].way is Way.ATTRIBUTE or beyond[0] == EACH))

    def leads(self, other: "Place") -> bool:
        """Whether `other` has this place's keys at the same steps, as `rows[k].tags` has those of `rows[k]`.

        The two then meet only in passes that agree on those keys.
        """
        return all(
            other.steps[at : at + 1] == (each,) or not each.is_key for at, each in enumerate(self.steps)
        ) and not any(one != two and two.is_key for one, two in zip(self.steps, other.steps, strict=False))
