"""How much inference tells apart. `docs/limits.md` says what is lost past each cap."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Caps:
    depth: int = 3
    """Containers around a value."""
    steps: int = 3
    """Attributes, items and calls that are remembered of a slot's value.

    A method call is one, and so is a loop over the items of a mapping.
    """
    argument_steps: int = 2
    """The same for an argument, in what a function returns, unless all are attributes or literal keys."""
    relays: int = 2
    """Calls of pending functions, one inside the other, through which a pending argument is followed."""
    relayed: int = 50
    """Pairs of such a function and such an argument, in one call."""
    captures: int = 2
    """Closures inside closures."""
    inner_positions: int = 4
    """Positions that are told apart in a tuple inside another container."""
    pending: int = 300
    """Pending values of one expression, outside an exact summary. A `to_dict` has one for each field."""
    looped: int = 64
    """Pending values that further passes of a loop add to one expression."""
    slots: int = 12
    """Slots that an expression's thinned values wait for. Past this, a `JoinSlot` holds them all."""
    summary: int = 300
    """Values of one expression in a summary, beside functions and classes. Past this, it is rough."""
    summary_pending: int = 150
    """The same, for those that are steps from a pending value."""
    rough: int = 16
    """Values in a rough summary. Past this, containers and the sites of instances are not told apart."""
    rough_calls: int = 5
    """Rough summaries inside each other."""
    objects: int = 12
    """First-party values that are told apart in a slot, and in what is computed from it."""
    values: int = 24
    """Values of any kind in a slot, and in what is computed from it."""
    specialisations: int = 8
    """Specialisations of one function. The arguments of further calls are joined."""

    def strict(self) -> "Caps":
        """Returns lower caps on pending values, for rough summaries and very long code."""
        few = min(self.slots, self.pending)
        return replace(self, pending=few, looped=few, summary_pending=min(self.summary_pending, self.looped))
