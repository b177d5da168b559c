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
    for token, following in pairwise(sentence):
        # "In an afternoon" and "in a box" can mean in each, as "in the afternoons" does.
        habitual = token.word == "the" and following.word in _HABITS
        if habitual or (token.tag == "I" and following.word in ("a", "an")):
            yield Blocker("rate_surface", (token.span, following.span))
    bare = _PREFIX.sub("", noun.word)
    surfaces = {"rate_surface": _RATES, "percent_surface": _PERCENTS, "currency_surface": _MONEY}
    for code, nouns in (*surfaces.items(), ("unit_as_entity", _UNITS)):
        if noun.word in nouns or bare in nouns or noun.word.rpartition("-")[2] in nouns:
            yield Blocker(code, (noun.span,))
    if _ABBREVIATION.fullmatch(noun.word) or (bare != noun.word and tag(bare) == "U"):
        yield Blocker(
            "rate_surface" if re.search(".p[smhg]s?$", noun.word) else "unit_as_entity", (noun.span,)
        )
    modifiers = sentence[where.get(MentionKind.UNIT, number) + 1 : entity]
    if any(each.tag not in "OJ" and each.word not in _PLAIN for each in modifiers) or (
        modifiers and f"{before.word}_{noun.word}" in _COMPOUNDS
    ):
        yield Blocker("compound_surface", (before.span, noun.span))
    if verb and (action := sentence[at[verb.span.start]]).word in _LIGHT_VERBS:
        # With no one to receive them, whatever is "given" may be a performance.
        passed_on = sentence[at[verb.span.start] + 1].tag != "Q" or any(
            t.tag in "TY" for t in sentence[entity:]
        )
        an_act = noun.word in _ACTS or re.search("([ts]ion|[ae]nce)s?$", noun.word)
        if an_act or (action.word in ("give", "gives", "gave") and not passed_on):
            yield Blocker("light_verb_surface", (action.span, noun.span))


def _nouns(text: str) -> frozenset[str]:
    """Each word, with whatever its regular plural may be."""
    return frozenset(f for w in text.split() for f in (w, f"{w}s", f"{w}es", w.removesuffix("y") + "ies"))


_PREFIX = re.compile("^(pico|nano|micro|milli|centi|deci|de[ck]a|hecto|kilo|mega|giga|tera|peta|[kmgt]ibi)-?")
_ABBREVIATION = re.compile("[b-df-hj-np-tv-xz]+")  # With no vowel: fps, kWh, hrs.
_RATES = _nouns("""knot hertz baud flop mip iop rev gig fpm mach tempo""")
_PERCENTS = _nouns("""point pip bip percentile permille permil decile quartile quintile centile""")
_MONEY = _nouns("""afghani ariary baht balboa birr bitcoin bolivar boliviano cedi centavo centime colon
    cordoba credit crown cruzeiro dalasi denar denarii deutschmark dime dinar dirham dogecoin dong doubloon
    drachma ducat escudo ether farthing fiver florin forint franc gourde grand greenback groat guarani guilder
    guinea hryvnia kip kobo kopeck kopek koruna krona krone kroner kronor kuna kwacha kwanza kyat lakh crore
    lari lek lempira leone leu lev lira litecoin loonie manat mark metical naira nickel paisa pataca peseta
    pfennig piaster piastre pula quarter quetzal rand real renminbi rial riel ringgit riyal rouble ruble
    rupiah satoshi shekel shilling sixpence sol som sovereign sterling taka taler tenge tenner thaler toonie
    tugrik won zloty""")
_UNITS = _nouns("""amp ampere angstrom arcminute arcsecond atmosphere bar barrel becquerel bel bit bushel byte
    cal calorie candela carat century cord coulomb couple cubit curie dalton decade degree diopter dioptre
    drachm dram dyne electronvolt eon erg farad fathom fortnight furlong gauss gill grain gross hectare henry
    hogshead horsepower hundredweight joule karat kcal kelvin league light-year lightyear lumen lux meg
    megapixel micron mil millennium min mole newton octave ohm pair parsec pascal peck pixel quintal rad
    radian ream rem rod rood score sec semester sievert stone tbsp ten tesla therm torr tsp unit volt watt
    weber ounce ozs fluid btu psi yd""")
_HABITS = _nouns("""average mornings afternoons evenings nights summers winters holidays usual typical""")
_PLAIN = _nouns("""tiny huge shiny salty juicy unripe rotten dirty clean striped spotted identical
    different""")
_COMPOUNDS = _nouns("""hot_dog hot_potato hot_rod hot_shot hot_spot hot_spring hot_plate hot_seat hot_cake
    hot_pocket hot_wheel hot_flash cold_cut cold_call cold_front cold_sore cold_shoulder cold_snap red_herring
    red_flag red_card red_eye red_giant red_dwarf red_panda red_coat red_cap green_bean green_card green_thumb
    green_light green_beret green_house blue_jay blue_moon blue_chip blue_bottle blue_print blue_bell
    yellow_jacket yellow_card yellow_page black_hole black_belt black_eye black_box black_widow black_sheep
    black_board white_elephant white_lie white_dwarf white_paper white_cap brown_bag pink_slip purple_heart
    gray_area grey_area big_top big_wig big_shot big_cheese big_mac big_wheel big_gun small_fry tall_tale
    tall_order tall_boy short_cut short_circuit short_story short_stop long_john long_shot long_jump long_horn
    new_moon old_maid old_flame old_hand old_timer full_stop full_moon full_house raw_deal wooden_spoon""")
_LIGHT_VERBS = _nouns("""give gave get got lose lost win won spend spent""")
_ACTS = _nouns("""address answer argument battle bet bout cheer class concert contest course debate election
    exam example excuse fight game haircut hint hug interview kick kiss lecture lesson look massage match nod
    order punch push quiz race reading reason recital reply report round seminar sermon set shout show sigh
    signal smile speech talk test toast tour tournament try tutorial war warning wave wink workshop afternoon
    evening morning night summer weekend winter""")
