"""The closed word classes. Any other word can only be a name, a noun or an adjective."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from types import MappingProxyType

from kernel.problems.english import LENGTHS, MEASURES, MONEY, words


class Sense(Enum):
    """What a verb does to the things that are counted."""

    HOLD = auto()  # They are somewhere.
    GAIN = auto()  # The subject comes to have them.
    TAKE = auto()  # They leave some holder, perhaps for the subject: "pick" can go either way.
    LOSE = auto()  # They are gone.
    GIVE = auto()  # They leave the subject, perhaps for someone else.
    PUT = auto()  # They enter a place.
    ARRIVE = auto()  # They are the subject, and come.
    DEPART = auto()  # They are the subject, and go.
    MULTIPLY = auto()
    DIVIDE = auto()
    ACT = auto()  # It can be tallied ("read 3 pages"), but its effect on a holding is not known.
    IDLE = auto()  # It sets the scene.

    @property
    def scales(self) -> bool:
        return self in (Sense.MULTIPLY, Sense.DIVIDE)

    @property
    def direction(self) -> int:
        """+1 for a verb of coming or getting, -1 for one of going or parting with, else 0."""
        return (self in (Sense.GAIN, Sense.TAKE, Sense.ARRIVE)) - (
            self in (Sense.LOSE, Sense.GIVE, Sense.DEPART)
        )


class Mark(Enum):
    """What an adverb says about its clause."""

    FIRST = auto()
    NOW = auto()
    LEFT = auto()
    TOTAL = auto()
    THEN = auto()


@dataclass(frozen=True, slots=True)
class Verb:
    """One form of a verb. The lemma includes any particle: "give away"."""

    lemma: str
    sense: Sense
    past: bool
    reaches: bool = False  # Its object may be who receives: "feeds 2 cats", "pays 2 workers".


# "lemma/past/participle" where the verb is irregular; an underscore joins a particle.
_TRANSITIVE = (
    (Sense.HOLD, """have/had own hold/held contain start_with start_out_with begin_with/began end_with
        end_up_with"""),
    (Sense.GAIN, """buy/bought purchase get/got/gotten receive find/found collect gather earn win/won
        gain acquire obtain catch/caught adopt inherit download make/made bake grow/grew/grown
        build/built"""),
    (Sense.TAKE, "pick pick_up take/took/taken borrow steal/stole/stolen harvest pluck grab"),
    (Sense.LOSE, """lose/lost eat/ate/eaten drink/drank/drunk use use_up spend/spent break/broke/broken
        pop/popped drop/dropped spill waste destroy discard delete remove misplace
        throw_away/threw/thrown throw_out/threw/thrown take_away/took/taken take_out/took/taken"""),
    (Sense.GIVE, """give/gave/given give_away/gave/given sell/sold donate lend/lent loan hand hand_out
        give_out/gave/given pay/paid send/sent feed/fed share"""),
    (Sense.PUT, """put/put put_in/put put_inside/put place add plant stack store load pour deposit
        bring/brought"""),
    (Sense.MULTIPLY, "double triple quadruple"),
    (Sense.DIVIDE, "split/split divide halve"),
    (Sense.ACT, """do/did/done read/read write/wrote/written draw/drew/drawn cut/cut see/saw/seen
        run/ran swim/swam/swum ride/rode/ridden drive/drove/driven go_to/went/gone sing/sang/sung
        hit/hit throw/threw/thrown sleep/slept paint cook serve wash watch count play score solve walk
        jump"""),
    (Sense.IDLE, "like love enjoy go/went/gone"),
)  # fmt: skip
_INTRANSITIVE = (
    (Sense.HOLD, "remain live"),
    (Sense.ARRIVE, """arrive join enter board land come/came come_in/came come_back/came get_on/got
        get_in/got fly_in/flew fly_to/flew fly_up_to/flew fly_into/flew get_into/got move_in walk_in
        hop_on/hopped hop_onto/hopped climb_on jump_in jump_into jump_onto"""),
    (Sense.DEPART, """leave/left depart die escape disappear melt pop/popped burst/burst get_off/got
        get_out/got get_out_of/got go_home/went go_away/went fly_away/flew fly_off/flew swim_away/swam
        run_away/ran walk_away move_away hop_away/hopped drive_away/drove fall_off/fell fall_out/fell
        jump_off jump_out leak_out"""),
)  # fmt: skip
_SYNONYMS = MappingProxyType({"pay": "spend", "purchase": "buy", "receive": "get", "place": "put"})


def _conjugate(table: tuple[tuple[Sense, str], ...]) -> MappingProxyType[str, Verb]:
    forms = {}
    for sense, entries in table:
        for entry in entries.split():
            lemma, *irregular = entry.replace("_", " ").split("/")
            base, space, particle = lemma.partition(" ")
            third = "has" if base == "have" else base + ("es" if base.endswith(("ch", "sh", "o")) else "s")
            past = irregular or [base.removesuffix("e") + "ed"]
            name = _SYNONYMS.get(lemma, lemma)
            for form in (*past, base, "flies" if base == "fly" else third):
                is_past = form in past and form != base
                forms[form + space + particle] = Verb(name, sense, is_past, lemma in ("feed", "pay"))
    return MappingProxyType(forms)


def activity(word: str) -> Verb:
    """Any other regular verb, by a stem that "rake" shares with "raked", "hop" with "hopped"."""
    stem = word.removesuffix("ed").rstrip("e").replace("y", "i")
    return Verb(stem[:-1] if stem[-2:-1] == stem[-1:] else stem, Sense.ACT, past=word.endswith("ed"))


def same_word(one: str, other: str) -> bool:
    """May one be the other misspelt, or its synonym? "Aples" may be apples, and "mom" mother."""
    listed = any({one, other} <= words(row) for row in _ALIKE)
    return listed or sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() > 0.82


_ALIKE = ("mom mum mother mommy mama", "dad father daddy papa", "grandma grandmother granny nana",
    "grandpa grandfather granddad", "shop store market", "kid child", "doctor physician")  # fmt: skip
DIFFER = Verb("differ", Sense.IDLE, past=False)
TRANSITIVE = _conjugate(_TRANSITIVE)
INTRANSITIVE = _conjugate(_INTRANSITIVE)
VERB_FORMS = frozenset(form.split()[0] for form in (*TRANSITIVE, *INTRANSITIVE))
NOUNS_TOO = words("""
    store stores plant plants place places drink drinks watch watches ride rides play plays stack stacks
    load loads paint paints board boards hand hands drop drops share shares run runs pop pops walk drive
    land lives leaves flies cook
""")
NOUNS_IN_LY = ("fly", "family", "lily", "jelly")
EXCLUSIVE = words("eat sell give lose break buy find make read")  # No two of these can describe one event.
HAULS = words("make bake gather collect catch")  # One can bake the potatoes that one has.
MAKES = words("make bake grow build find")  # Whoever does this to "3 of them" takes none away.
PLUCKS = words("pick harvest pluck")
FACTORS = MappingProxyType({"double": 2, "triple": 3, "quadruple": 4, "halve": 2})
POSTURES = words("sitting standing riding playing swimming living lying waiting growing parked perched")

_MARKS = (
    (Mark.FIRST, """at_first initially originally to_start_with to_begin_with at_the_start
        at_the_beginning in_the_beginning"""),
    (Mark.NOW, "now right_now currently in_the_end at_the_end"),
    (Mark.LEFT, "left left_over remaining still"),
    (Mark.TOTAL, "in_all in_total total altogether all_together together combined"),
    (Mark.THEN, "then later later_on afterwards afterward after_that next finally also too again"),
    (None, "only just first"),
)  # fmt: skip
ADVERBS = MappingProxyType(
    {phrase.replace("_", " "): mark for mark, phrases in _MARKS for phrase in phrases.split()}
)

# Two times contrast only within a row. A row further down may fall inside one further up.
_TIMES = (
    ("year", "year"),
    ("season", "spring summer autumn winter"),
    ("month", "month january february march april may june july august september october november december"),
    ("week", "week weekend"),
    ("day", "day yesterday today tomorrow monday tuesday wednesday thursday friday saturday sunday"),
    ("daypart", "morning afternoon evening night"),
    ("meal", "breakfast lunch dinner supper"),
)
TIMES = MappingProxyType({word: scale for scale, row in _TIMES for word in row.split()})
TIME_ROLES = frozenset(TIMES.values())

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = MappingProxyType(
    {word: value for value, word in enumerate(_ONES.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
)
MULTIPLIERS = MappingProxyType({"dozen": 12, "hundred": 100, "thousand": 1000})

PRONOUNS = MappingProxyType({
    "he": "he", "him": "he", "she": "she", "her": "she", "it": "it", "they": "they", "them": "they",
    "i": "I", "me": "I", "we": "we", "us": "we", "you": "you",
})  # fmt: skip
POSSESSIVES = MappingProxyType(
    {"his": "he", "her": "she", "its": "it", "their": "they", "my": "I", "our": "we", "your": "you"}
)
PREPOSITIONS = MappingProxyType({
    "in": "in", "inside": "in", "on": "in", "at": "at", "near": "near", "under": "under", "during": "during",
    "to": "to", "into": "to", "onto": "to", "from": "from", "out of": "from", "off": "from", "for": "for",
})  # fmt: skip
PLACE_ROLES = ("in", "at", "near", "under")
# The units among which such a question finds its own. The parser carries the key as the unit's head.
ASKS_FOR = MappingProxyType({"how much money": MONEY, "how much": MEASURES, "how far": LENGTHS})
BE = words("is are was were")
ORDINALS = words("first second third fourth fifth")
COLOURS = words("red orange yellow green blue purple violet pink brown black white gray grey")
ADJECTIVES = (COLOURS - {"orange"}) | words("big small large little new old long short ripe fresh extra")
CONTAINERS = words("box bag pack package packet basket jar set group bunch")
PLACES = CONTAINERS | words("store shop market mall school library bank bakery farm garden park tree charity")

MALE = words("mr uncle grandpa dad father brother son grandfather husband nephew boy man")
FEMALE = words("mrs ms miss aunt grandma mom mum mother sister daughter grandmother wife niece girl woman")
TITLES = words("mr mrs ms miss dr uncle aunt grandpa grandma farmer coach chef")
GROUPS = words("family class team troop club group crew band school company")
PEOPLE = MALE | FEMALE | words("""
    friend friends cousin cousins neighbor neighbors neighbour teacher classmate classmates parents family
    brothers sisters children kids students
""")  # fmt: skip

# Words that change what a number means. None may pass as a noun or an adjective, so a sentence that uses one
# outside the grammar is refused.
RESERVED = BE.union(PRONOUNS, POSSESSIVES, PREPOSITIONS, ADVERBS, MULTIPLIERS, ORDINALS) | words("""
    a an the this that these those there here and but or so if when while because as than until till since
    unless before after with without of by about around over per up down out away back home online inside
    outside not no never none nor neither either each every all both any some several few many much more
    most less least fewer other others another additional same rest half halves twice thrice times thirds
    fourths fifths percent dozens hundreds thousands million millions billion pair pairs couple apiece equal
    ones own such how what which who whose where why be been being am will would can could may might must
    should shall do does did has have had already almost nearly earlier ago last previous soon once instead
    except plus minus yesterday today tomorrow tonight someone somebody everyone everybody nobody anyone
    something everything nothing himself herself itself themselves hers theirs mine maybe everyday perhaps
    sometimes often always average change refund discount profit debt sank tore blew froze shrank slid hid
    woke became kept free nearby somewhere overnight weighed measured needed wanted owed reached totaled
    numbered
""")  # fmt: skip

CHANGE = words("coins pennies nickels dimes quarters")
COINS = CHANGE | {"bills"}
# Any noun may be a kind of any other, unless both are here: none of these is a kind of another.
UNRELATED = words("""
    apples apricots bananas carrots cherries figs grapes lemons limes mangoes melons onions oranges peaches
    pears plums potatoes radishes tomatoes turnips peanuts eggs cookies pies sandwiches flours sugars salts
    milks butters rices pens pencils erasers crayons rulers books stamps stickers marbles balloons dolls kites
    blocks shells buttons keys hats shirts socks shoes chairs tables plates forks spoons cars bikes boats
    cats dogs cows goats horses pigs sheep hens ducks rabbits frogs roses tulips dimes nickels pennies
    cards
""")
# Nouns with so many kinds that even a list, "5 dogs and 4 collies", may name one of them.
BROAD = words("""things animals pets dogs cats horses pigs bears birds fish insects bugs snakes
    fruits vegetables nuts berries plants trees flowers toys tools vehicles boats clothes snacks drinks
    people coins items""")
# Words after which a noun may not mean what it says.
UNREAL = words("""hot toy teddy gummy sea fake stuffed model paper plastic rubber chocolate candy imaginary
    guinea corn chili prairie rocking jelly origami clay wooden pretend""")
IDIOMS = words("""yellow_jackets yellow_pages red_herrings red_giants red_pandas red_flags black_holes
    black_widows black_eyes white_elephants blue_moons blue_bottles green_thumbs long_johns old_maids
    green_cards green_houses white_boards black_boards blue_prints red_coats big_wigs short_cuts""")
SPELLS = words("hour minute second moment time fortnight decade term semester")
FUTURE = words("this next tomorrow future coming upcoming following")
