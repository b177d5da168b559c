"""What the parser, the solver and the renderer all need to know about nouns and numerals."""

from fractions import Fraction
from types import MappingProxyType

__all__ = ["LENGTHS", "MEASURES", "MONEY", "divisible", "is_plural", "numeral", "plural", "singular", "words"]


def words(text: str) -> frozenset[str]:
    """A word list, written as running text."""
    return frozenset(text.split())


MONEY = words("dollars cents euros rupees bucks")
LENGTHS = words("""
    inches feet yards miles millimeters centimeters meters kilometers centimetres metres kilometres furlongs
    fathoms cubits
""")
MEASURES = MONEY | LENGTHS | words("""
    acres ounces pounds tons grams kilograms drams teaspoons tablespoons cups pints quarts gallons firkins
    milliliters liters litres seconds minutes hours days weeks months years
""")  # fmt: skip

_INVARIANT = words("fish goldfish catfish starfish jellyfish sheep deer moose salmon trout shrimp cattle")
_PLURALS = MappingProxyType({
    "child": "children", "person": "people", "man": "men", "woman": "women", "foot": "feet", "tooth": "teeth",
    "goose": "geese", "mouse": "mice", "ox": "oxen", "die": "dice", "cactus": "cacti", "leaf": "leaves",
    "loaf": "loaves", "calf": "calves", "shelf": "shelves", "wolf": "wolves", "scarf": "scarves",
    "elf": "elves", "knife": "knives", "life": "lives", "tomato": "tomatoes", "potato": "potatoes",
    "mango": "mangoes", "hero": "heroes", "bus": "buses", "cookie": "cookies", "brownie": "brownies",
    "movie": "movies", "pie": "pies", "tie": "ties", "quiz": "quizzes",
})  # fmt: skip
_SINGULARS = MappingProxyType({many: one for one, many in _PLURALS.items()})


def is_plural(word: str) -> bool:
    """Does this lowercase word look like a plural noun?"""
    if word in _INVARIANT or word in _SINGULARS:
        return True
    return len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us", "tennis"))


def plural(noun: str) -> str:
    """The plural of a lowercase noun, which may be plural already."""
    if is_plural(noun):
        return noun
    if noun in _PLURALS:
        return _PLURALS[noun]
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "z", "ch", "sh")) else "s")


def singular(noun: str) -> str:
    """The singular of a lowercase plural. A guess, unless `plural` takes it back to `noun`."""
    if noun in _SINGULARS:
        return _SINGULARS[noun]
    if noun.endswith("ies"):
        return noun[:-3] + "y"
    return noun[:-2] if noun.endswith(("sses", "xes", "zzes", "ches", "shes")) else noun.removesuffix("s")


def divisible(unit: str) -> bool:
    """Can one hold part of this unit? Half a cup of flour, but not half an apple."""
    return unit.partition(" of ")[0].rpartition(" ")[2] in MEASURES


def numeral(value: Fraction) -> str:
    """Write a value exactly: "3", "2.5", or "1/3" where no short decimal will do."""
    if value.denominator == 1 or 10**12 % value.denominator:
        return str(value)
    whole, part = divmod(int(abs(value) * 10**12), 10**12)
    return f"{'-' if value < 0 else ''}{whole}.{part:012}".rstrip("0")
