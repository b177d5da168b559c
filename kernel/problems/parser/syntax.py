"""What the grammar finds in a sentence, before any pronoun or missing noun is resolved."""

from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction

from kernel.problems.parser.lexicon import Mark, Verb
from kernel.problems.refusal import Reason, Span, refuse


class Refused(Exception):
    """Carries a refusal from deep in the parser to its surface, where it is returned."""

    def __init__(self, reason: Reason, explanation: str, span: Span | None) -> None:
        self.refusal = refuse(reason, explanation, span)


class Tense(Enum):
    PAST = auto()
    PRESENT = auto()
    FUTURE = auto()


@dataclass(frozen=True, slots=True)
class Mention:
    """A person or place: "she", "Mrs. Hilt", "Sam's toy box". A pronoun is in its subject form."""

    words: tuple[str, ...]
    span: Span
    pronoun: bool = False
    name: bool = False
    owner: "Mention | None" = None


@dataclass(frozen=True, slots=True)
class Unit:
    """What is counted: "big" "cups" of "brown sugar". The head is plural, or empty where it was left out."""

    modifiers: tuple[str, ...] = ()
    head: str = ""
    of: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([*self.modifiers, self.head, *(["of", *self.of] if self.of else [])])

    @property
    def qualifiers(self) -> frozenset[str]:
        return frozenset(self.modifiers + self.of)

    def covers(self, other: "Unit") -> bool:
        """Does whatever counts as `other` count as this too? Apples cover red apples."""
        return self.head == other.head and self.qualifiers <= other.qualifiers

    def meets(self, other: "Unit") -> bool:
        return self.covers(other) or other.covers(self)


DOLLARS = Unit(head="dollars")
ONES = "ones"  # The head of "2 red ones", for which the story supplies the noun.


@dataclass(frozen=True, slots=True)
class Amount:
    """A number of a unit. "Some" has no value. An amount is `part` of a known one in "2 of them".

    "One" may be a `pronoun`, so the word after it need not be a noun: "she finds one nearby".
    """

    value: Fraction | None
    unit: Unit
    more: bool = False
    fewer: bool = False
    part: bool = False
    pronoun: bool = False
    owner: Mention | None = None
    price: Fraction | None = None
    bare: bool = False  # The story had to supply its noun.


@dataclass(frozen=True, slots=True)
class Setting:
    """A clause's adverbs and phrases. A phrase is a role, with a mention ("to", Ann) or a time."""

    marks: frozenset[Mark] = frozenset()
    phrases: tuple[tuple[str, Mention | str], ...] = ()

    def __add__(self, other: "Setting") -> "Setting":
        return Setting(self.marks | other.marks, self.phrases + other.phrases)

    def default(self, other: "Setting") -> "Setting":
        """This setting, with `other`'s marks and with its phrases for the roles that this one lacks."""
        roles = dict(self.phrases)
        return self + Setting(
            other.marks, tuple(phrase for phrase in other.phrases if phrase[0] not in roles)
        )


@dataclass(frozen=True, slots=True)
class Clause:
    """A verb and the amounts that it governs, each in its own setting."""

    subject: Mention | None
    verb: Verb
    tense: Tense
    items: tuple[tuple[Amount, Setting], ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Question:
    """ "How many UNITS did SUBJECTS VERB?" With a `rival`, it asks by how much this exceeds that."""

    units: tuple[Unit, ...]
    subjects: tuple[Mention, ...]
    verb: Verb
    tense: Tense
    setting: Setting
    span: Span
    rival: "Question | None" = None
