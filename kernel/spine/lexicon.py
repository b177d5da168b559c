"""The closed word lists of reader 1, and the tag that each gives a word. Frozen: old traces need them."""

import re
from collections.abc import Mapping
from types import MappingProxyType

__all__ = ["PERIODS", "TITLES", "is_one", "is_whole", "joins_number", "surface_hazard", "tag"]


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _index(**lists: str) -> Mapping[str, str]:
    return MappingProxyType({word: name for name, words in lists.items() for word in words.split()})


TITLES = _words("mr mrs ms dr")
PERIODS = _words("second minute hour day night week month year time")
_SCALES = _words("dozen hundred thousand million billion")
_ONES = _words("one two three four five six seven eight nine")
_TEENS = _words("zero ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
_TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
_NUMBER_WORDS = frozenset((*_ONES, *_TEENS, *_TENS, *(f"{tens}-{ones}" for tens in _TENS for ones in _ONES)))
_WHOLE = re.compile(r"[0-9]{1,3}(,[0-9]{3})+|[0-9]+")
_FRACTIONAL = re.compile(r"[0-9]+(\.[0-9]+|/[1-9][0-9]*)")
_REGULAR_UNITS = _words("""milligram gram kilogram kilo ounce pound ton tonne milliliter millilitre liter
    litre gallon quart pint cup tablespoon teaspoon millimeter millimetre centimeter centimetre meter metre
    kilometer kilometre yard mile acre second minute hour day week month year lb""")
_UNITS = "inch inches foot feet mg g kg oz ml mm cm km " + " ".join(f"{u} {u}s" for u in _REGULAR_UNITS)

_SURFACES = _index(
    rate_surface="""per each every everyone everybody everyday apiece hourly daily nightly weekly monthly
        yearly annually always usually often sometimes rate speed mph weekends weekdays mornings
        evenings / @""",
    currency_surface="""$ € £ ¥ ¢ ₹ dollar dollars cent cents euro euros yen yuan peso pesos rupee rupees buck
        bucks penny pennies pence nickels dimes francs shillings rubles roubles dinars lire quid usd eur gbp
        cost costs price worth""",
    percent_surface="% percent percents percentage pct",
    comparison_surface="""more less fewer than twice thrice times double triple as most least extra
        additional older younger taller shorter longer bigger larger smaller heavier lighter""",
    negation_surface="""not no never none nobody nothing neither nor cannot without hardly barely almost
        except missing""",
    modal_surface="""can could may might must shall should will would if unless maybe perhaps probably
        possibly suppose imagine want wants wanted need needs needed hope hopes plan plans wish wishes""",
    question_surface="? how what who which whether",
    sign_surface="- \u2212 + ± minus negative",
    quantity_inexact="""about around approximately roughly nearly some several few many half halves thirds
        quarters fourths fifths tenths hundredths dozens hundreds thousands millions odd ~""",
    pronoun_surface="""i me my mine you your yours he him his she her hers it its we us our ours they them
        their theirs this that these those someone somebody anyone anybody something himself herself itself
        themselves""",
    alias_surface="ones other others another same such former latter rest remainder aforementioned",
)

# One letter for each class of word, so that the grammar can be written as regular expressions.
# Verbs: H have, S other stative, B be, G gain, L loss, V a loss that can name who receives it.
# Others: E there, D determiner, M title, J adjective, U unit, P irregular plural, O of, I place, T to,
# F from, Y away, A harmless adverb, C joint between clauses, X a word that the grammar has no place for.
_TAGS = _index(
    H="has have had",
    S="holds hold held owns own owned contains contain contained possesses possess possessed",
    B="is are was were",
    G="""gains gain gained gets get got finds find found buys buy bought receives receive received earns earn
        earned wins win won collects collect collected acquires acquire acquired""",
    L="""loses lose lost spends spend spent eats eat ate drinks drink drank donates donate donated discards
        discard discarded spills spill spilled misplaces misplace misplaced""",
    V="gives give gave sells sell sold",
    E="there",
    D="the a an",
    M=" ".join(TITLES),
    J="""red green blue yellow black white brown pink purple gray grey big small large little tall short long
        new old young fresh ripe hot cold pure raw wooden empty full""",
    U=_UNITS,
    P="children men women people mice geese teeth oxen sheep deer fish goldfish dice cacti",
    O="of",
    I="in on at inside",
    T="to",
    F="from",
    Y="away",
    A="now still also then later today yesterday already just currently initially originally left altogether",
    C="and ,",
    X="""or but so because when while after before until since for with by into onto off out up down over
        under between among through during all both any either only be been being do does did ago tomorrow
        again once back dozen hundred thousand million billion""",
)


def tag(word: str) -> str:
    """Return a lowercase word's letter in `_TAGS`, or else Q number, K possessive, P plural, W other word."""
    if word in _NUMBER_WORDS or any(char.isnumeric() for char in word):
        return "Q"
    if surface_hazard(word):
        return "X"
    if word in _TAGS:
        return _TAGS[word]
    if word.endswith("'s"):
        return "K"
    if not word.replace("-", "").isalpha():
        return "X"
    return "P" if word.endswith("s") and not word.endswith(("ss", "us", "is")) else "W"


def surface_hazard(word: str) -> str | None:
    """Return the residual code that a lowercase word raises wherever it stands in a sentence."""
    if word.endswith("n't"):
        return "negation_surface"
    if word.endswith(("'ll", "'d")):
        return "modal_surface"
    if any(char.isnumeric() for char in word):
        numeral = word.partition(" ")[0]
        return None if _WHOLE.fullmatch(numeral) or _FRACTIONAL.fullmatch(numeral) else "quantity_inexact"
    stem = word.removesuffix("'s")
    return next((_SURFACES[part] for part in (stem, *stem.split("-")) if part in _SURFACES), None)


def joins_number(number: str, word: str) -> bool:
    """Does `word` continue `number`, as in "3 dozen" and "twenty one"?"""
    return word in _SCALES or (number in _TENS and word in _ONES)


def is_one(number: str) -> bool:
    return number in ("1", "one")


def is_whole(number: str) -> bool:
    return not _FRACTIONAL.fullmatch(number)
