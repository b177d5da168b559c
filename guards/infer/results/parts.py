"""The parts in which a field of a record, or a mapping, holds its options."""

from guards.infer import values as v
from guards.infer.values import Values
from guards.ir.nodes import Part, PartKind

DEFAULT = Part(PartKind.DEFAULT)
FACTORY = Part(PartKind.FACTORY)
CONVERTER = Part(PartKind.CONVERTER)
VALIDATOR = Part(PartKind.VALIDATOR)
METADATA = Part(PartKind.ATTRIBUTE, "metadata")
MISSING = Part(PartKind.ATTRIBUTE, "default_factory")
"""What a mapping calls for a key that it lacks."""
ENTRIES = Part(PartKind.ATTRIBUTE, "__dict__")
"""A mapping whose entries are the attributes of what holds it, as after `SimpleNamespace(**options)`."""
FIELD_DECORATORS: Values = frozenset(
    v.Holds(Part(PartKind.ATTRIBUTE, each), v.FOREIGN) for each in ("default", "validator")
)
"""A field of attrs takes methods, as in `@size.validator`."""
