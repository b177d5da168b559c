"""Reader 2: a second look at each sentence that reader 1 lets through. It can only add hazards.

Reader 1 takes any plural after a number for the thing counted, so "20 rands" and "2 hot dogs" pass. Shapes
are blocked where a shape tells, and the lists hold what only knowledge of the world can tell. Traces of
version 2 depend on all of it: a correction belongs in a reader 3.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from kernel.spine.frame import Blocker, Mention, MentionKind, Verb
from kernel.spine.lexicon import tag
from kernel.spine.tokens import Token

__all__ = ["further_hazards"]


def further_hazards(
    sentence: tuple[Token, ...], verb: Verb | None, mentions: tuple[Mention, ...]
) -> Iterator[Blocker]:
    """What is doubtful about one quantity. Reader 1 has found it a verb and an entity."""
    at = {token.span.start: index for index, token in enumerate(sentence)}
    where = {mention.kind: at[mention.span.start] for mention in mentions}
    number, entity = where[MentionKind.QUANTITY], where[MentionKind.ENTITY]
    noun, before = sentence[entity], sentence[entity - 1]
    action = sentence[at[verb.span.start]] if verb else noun
    habit = verb and verb.direction and not (action.word.endswith("ed") or action.word in _PAST)
    for token, following in pairwise(sentence):
        # "In a box" can mean in each. So can "from a sale" and "in the morning", where someone "earns".
        any_one = following.word in ("a", "an") and (token.tag == "I" or (habit and token.tag in "FT"))
        a_time = following.word in _TIMES and (habit or following.tag == "P")
        if any_one or (token.word == "the" and (a_time or following.word in _USUAL)):
            yield Blocker("rate_surface", (token.span, following.span))
    if code := _surface(noun.word):
        yield Blocker(code, (noun.span,))
    modifiers = sentence[where.get(MentionKind.UNIT, number) + 1 : entity]
    plain = all(each.word in _PLAIN or (each.tag in "OJ" and each.word not in _VAGUE) for each in modifiers)
    if not plain or f"{before.word}_{noun.word}" in _COMPOUNDS:
        yield Blocker("compound_surface", (before.span, noun.span))
    # With no one to receive them, whatever is "given" may be a performance.
    passed_on = re.match(
        r"V([^Q]|[^VGL]*[TY])", "".join(token.tag for token in sentence[at[action.span.start] :])
    )
    an_act = noun.word in _ACTS | _TIMES or re.search("([ts]ion|[ae]nce|[a-z]{4}ment)s?$", noun.word)
    if action.word in _LIGHT_VERBS and (an_act or (action.word.startswith(("giv", "gav")) and not passed_on)):
        yield Blocker("light_verb_surface", (action.span, noun.span))


def _surface(noun: str) -> str | None:
    """The hazard of a noun that is no thing to count, by its form or by any part of it."""
    parts = [noun, *noun.split("-"), _PREFIX.sub("", noun)]
    surfaces = {"rate_surface": _RATES, "percent_surface": _PERCENTS, "currency_surface": _MONEY}
    for code, nouns in (*surfaces.items(), ("unit_as_entity", _UNITS)):
        if not nouns.isdisjoint(parts):
            return code
    if _ABBREVIATION.fullmatch(noun) and re.search(".p[smhg]s?$", noun):
        return "rate_surface"
    if _ABBREVIATION.fullmatch(noun) or _AMOUNT.search(noun) or any(tag(part) == "U" for part in parts):
        return "unit_as_entity"
    return None


def _nouns(text: str) -> frozenset[str]:
    """Each word, with whatever its regular plural may be."""
    return frozenset(f for w in text.split() for f in (w, f"{w}s", f"{w}es", w.removesuffix("y") + "ies"))


_PREFIX = re.compile("^(pico|nano|micro|milli|centi|deci|de[ck]a|hecto|kilo|mega|giga|tera|peta|[kmg].bi)-?")
_ABBREVIATION = re.compile("[b-df-hj-np-tv-xz]+")  # With no vowel: fps, kWh, hrs.
_AMOUNT = re.compile("..(ful|load|weight|breadth)s?$")  # Spoonfuls, truckloads.
_RATES = _nouns("""baud cycle flop fpm gig hertz iop knot mach mip rev tempo""")
_PERCENTS = _nouns("""bip centile decile percentile permil permille pip point quartile quintile tick""")
_MONEY = _nouns("""afghani agorot anna ariary baht balboa birr bitcoin bob bolivar boliviano cedi centavo
    centesimo centime centimo colon copeck cordoba credit crore crown cruzeiro dalasi denar denarii
    deutschmark dime dinar dirham dobra dogecoin dong doubloon drachma ducat escudo ether farthing fiver
    florin forint franc gourde grand greenback groat groschen grosz guarani guilder guinea gulden hryvnia kina
    kip kobo kopeck kopek koruna krona krone kroner kronor kroon kuna kuru kwacha kwanza kyat lakh lari lek
    lempira leone leu lev lilangeni lira litecoin loonie loti manat mark markka metical naira nakfa ngultrum
    nickel ouguiya paisa paise pataca penny peseta pfennig piaster piastre pula quarter quetzal quid rand real
    renminbi rial riel ringgit riyal rouble ruble rufiyaa rupiah satoshi schilling shekel sheqel shilling
    sixpence sol som somoni sovereign stablecoin sterling sucre taka tala taler tenge tenner thaler toonie
    tughrik tugrik usd vatu won yen yuan zaire zloty""")
_UNITS = _nouns("""amp ampere angstrom arcminute arcsecond are arpent atmosphere attometer bar barrel
    becquerel bel bit btu bushel byte cal calorie candela carat century cord coulomb couple cubit curie dalton
    dash decade decare degree denier diopter dioptre drachm dram dunam dyne electronvolt eon erg farad fathom
    firkin footcandle fortnight furlong gal gauss grad grain gramme gray gross hectare henry hogshead
    horsepower hundredweight joule karat kcal kelvin kilderkin klick lambert league light-year lightyear lumen
    lux meg megapixel megohm mho micron mil millennium min minim mol mole newton nibble octave oersted ohm
    ounce pair parsec pascal peck pica pinch pixel psi quintal rad radian ream rem rod roentgen rood score
    scruple sec semester siemens sievert slug steradian stone tael tbsp ten tesla therm torr tsp unit verst
    volt watt weber""")
_TIMES = _nouns("""morning afternoon evening night weekend summer winter holiday monday tuesday wednesday
    thursday friday saturday sunday""")
_USUAL = _nouns("average usual typical")
_PAST = ("got", "found", "bought", "won", "lost", "spent", "ate", "drank", "gave", "sold")
_VAGUE = ("hot", "cold")  # Reader 1 lists them as adjectives, but they start too many compounds.
_PLAIN = _nouns("""beautiful broken clean colorful colourful different dirty heavy huge identical juicy rotten
    salty shiny smooth spotted striped sweet tiny unripe""")
_COMPOUNDS = _nouns("""big_cheese big_gun big_mac big_shot big_top big_wheel big_wig black_belt black_berry
    black_bird black_board black_box black_eye black_hole black_sheep black_widow blue_bell blue_berry
    blue_bottle blue_chip blue_jay blue_moon blue_print brown_bag full_house full_moon full_stop gray_area
    green_back green_bean green_beret green_card green_house green_light green_thumb grey_area long_horn
    long_john long_jump long_shot new_moon old_flame old_hand old_maid old_timer old_wive pink_slip
    purple_heart raw_deal red_cap red_card red_coat red_dwarf red_eye red_flag red_giant red_herring red_panda
    red_tape short_circuit short_cut short_stop short_story small_fry sweet_heart sweet_pea sweet_potato
    tall_boy tall_order tall_tale white_board white_cap white_dwarf white_elephant white_lie white_paper
    white_russian wooden_spoon yellow_card yellow_jacket yellow_page""")
_LIGHT_VERBS = _nouns("""gave get give got held hold lose lost spend spent win won""")
_ACTS = _nouns("""address answer argument bath battle bet bout call cheer class clue compliment concert
    contest course debate demo duel election exam example excuse fight game haircut headache hearing hint hug
    idea interview kick kiss lawsuit lecture lesson lift look massage match meeting name nap nickname nod
    order party punch push quiz race rating reading reason recital recitation reply report ride round scare
    seminar sermon set shot shout show shower sigh signal smile spanking speech talk term test tip toast tour
    tournament trial try tutorial vote war warning wave wink workshop""")
