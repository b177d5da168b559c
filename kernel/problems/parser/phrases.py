"""The grammar of phrases: who and where, how many of what, and when.

Each rule consumes tokens and returns what it read, or raises `Mismatch`. Nothing is ever skipped.
"""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from kernel.problems.english import is_plural, plural, singular
from kernel.problems.parser import lexicon
from kernel.problems.parser.lexicon import Sense
from kernel.problems.parser.syntax import DOLLARS, ONES, Amount, Mention, Setting, Unit
from kernel.problems.parser.tokens import Sentence, Token
from kernel.problems.refusal import Span

_T = TypeVar("_T")
COMMAS = (", and", "and", ",")
_END = Token("", False, 0, 0)


class Mismatch(Exception):
    """The rule does not apply here."""


def require(condition: object) -> None:
    if not condition:
        raise Mismatch


class Phrases:
    """A backtracking cursor over one sentence."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.position = 0
        self.furthest = 0

    def peek(self, ahead: int = 0) -> Token:
        index = self.position + ahead
        return self.sentence.tokens[index] if index < len(self.sentence.tokens) else _END

    def advance(self) -> Token:
        token = self.peek()
        self.position += 1
        self.furthest = max(self.furthest, self.position)
        return token

    def take(self, *options: str) -> str:
        """Consume the first of these word sequences that comes next, and return it; or return ""."""
        for option in options:
            parts = option.split()
            if all(self.peek(ahead).word == part for ahead, part in enumerate(parts)):
                return " ".join(self.advance().word for _ in parts)
        return ""

    def take_from(self, table: Container[str]) -> str:
        """Consume the longest word sequence that is in `table`, and return it; or return ""."""
        ahead = [self.peek(offset).word for offset in range(3)]
        return self.take(*(key for size in (3, 2, 1) if (key := " ".join(ahead[:size])) in table))

    def look_up(self, table: Mapping[str, _T]) -> _T:
        require(key := self.take_from(table))
        return table[key]

    def maybe(self, *rules: Callable[[], _T]) -> _T | None:
        """The result of the first rule that applies, if any does."""
        start = self.position
        for rule in rules:
            try:
                return rule()
            except Mismatch:
                self.position = start
        return None

    def span(self, start: int) -> Span:
        """From the token at `start` to the last one consumed."""
        whole, tokens = self.sentence.span, self.sentence.tokens
        begin, end = tokens[start].start, tokens[self.position - 1].end
        return Span(whole.text[begin - whole.start : end - whole.start], begin, end, whole.sentence_index)

    def at_verb(self, ahead: int = 0) -> bool:
        word = self.peek(ahead).word
        return word in lexicon.VERB_FORMS or word in lexicon.BE | {"will", "would"} or self.at_past(ahead)

    def at_past(self, ahead: int = 0) -> bool:
        """Does this look like a regular past tense, of a verb that may not be listed?"""
        token = self.peek(ahead)
        return not token.capital and bool(re.fullmatch("[a-z]{2,}[a-df-z]ed", token.word))

    def at_noun(self) -> bool:
        """Is the next token outside every closed class, but for that of verbs?"""
        token = self.peek()
        if token.capital and token.word in ("will", "may"):
            return True
        if not token.capital and token.word.endswith("ly") and not token.word.endswith(lexicon.NOUNS_IN_LY):
            return False
        return all(
            part.isalpha() and part not in lexicon.RESERVED and part not in lexicon.NUMBER_WORDS
            for part in token.word.split("-")
        )

    def mention(self, *, before_verb: bool = False) -> Mention:
        """pronoun | [determiner | possessive] nouns {'s nouns}"""
        start, owner = self.position, None
        if word := self.take_from(lexicon.POSSESSIVES):
            owner = Mention((lexicon.POSSESSIVES[word],), self.span(start), pronoun=True)
            if word == "her" and not self.at_noun():
                return owner
        elif word := self.take_from(lexicon.PRONOUNS):
            return Mention((lexicon.PRONOUNS[word],), self.span(start), pronoun=True)
        bare = not (owner or self.take("the", "a", "an"))
        for _ in range(4):
            nouns = self._nouns(bare, before_verb)
            name = bare and nouns[-1].capital
            if nouns[-1].word in lexicon.PEOPLE and self.peek().capital and self.at_noun():
                nouns, name, owner = [self.advance()], True, None  # "his friend Tom"
            mention = Mention(tuple(token.word for token in nouns), self.span(start), name=name, owner=owner)
            if not self.take("'s"):
                return mention
            owner, bare = mention, False
        raise Mismatch

    def _nouns(self, bare: bool, before_verb: bool) -> list[Token]:
        ranked = not bare and self.peek().word in lexicon.ORDINALS | {"next", "last"}
        nouns = [self.advance()] if ranked else []
        require(not (bare and self.at_verb() and not self.peek().capital))
        while self.at_noun() or self.peek().word == ONES:
            token = self.peek()
            if nouns and nouns[-1].word not in lexicon.TITLES:
                second_name = token.capital and (bare or not nouns[-1].capital)
                after_name = bare and nouns[-1].capital and not is_plural(token.word)  # But "Park workers".
                if second_name or after_name:
                    break
            a_verb = self.at_verb() and not self._noun_too(before_verb)
            if nouns and (a_verb or token.word in lexicon.TIMES):
                break
            nouns.append(self.advance())
        require(nouns)
        return nouns

    def _noun_too(self, before_verb: bool) -> bool:
        """Is this verb form a noun here, as in "the pet store"?"""
        if self.peek().word not in lexicon.NOUNS_TOO:
            return False
        return self.at_verb(1) if before_verb else self.peek(1).number is None

    def unit(self) -> Unit:
        """{modifier} [plural | "ones"] ["of" nouns]. Without a plural, every word is kept as a modifier."""
        if self.take("money"):
            return DOLLARS
        modifiers: list[str] = []
        head = ""
        while not head and self.at_noun() and self.peek().word not in lexicon.TIMES:
            if self.at_verb() and self.peek().word not in lexicon.NOUNS_TOO and not self._participle():
                break
            if is_plural(word := self.advance().word):
                head = word
            else:
                modifiers.append(word)
        if not head and modifiers and self.take(ONES, "one"):
            return Unit(tuple(modifiers), ONES)
        if not ((head or modifiers) and self.take("of")):
            return Unit(tuple(modifiers), head)
        head = head or plural(modifiers.pop())
        substance = self._nouns(bare=False, before_verb=True)
        return Unit(tuple(modifiers), head, tuple(token.word for token in substance))

    def _participle(self) -> bool:
        """Is this verb form an adjective here, as in "3 used books"?"""
        past = self.at_past() or self.peek().word in ("broken", "stolen")
        return past and is_plural(self.peek(1).word) and not self.at_verb(1)

    def amount(self) -> Amount:
        """(number | "$" number | "a" | "some") ["more" | "fewer"] ("of" whole | unit), or a bare plural"""
        more = bool(self.take("another", "an additional"))
        article = not more and bool(self.take("a", "an"))
        dollars, pronoun = bool(self.take("$")), self.peek().word == "one"
        value = self.advance().number if self.peek().number is not None else None
        require(not (article and (dollars or value is not None)) and not (dollars and value is None))
        if value is None and (more or article):
            value = Fraction(1)
        bare = value is None and not self.take("some", "several")
        degree = self.take("more", "additional", "fewer", "less")
        if dollars:
            self.take("dollars")
        part = not bare and self.take("of")
        whole = self.whole() if part else Amount(None, DOLLARS if dollars else self.unit())
        require(whole.unit.head if bare else not article or whole.unit != Unit())
        require(not (part and value and value.denominator > 1))  # "1/4 of them" is a share.
        degree = degree or self.take("more", "fewer", "less")
        fewer = degree in ("fewer", "less")
        more |= degree in ("more", "additional")
        return replace(whole, value=value, more=more, fewer=fewer, pronoun=pronoun)

    def whole(self) -> Amount:
        """Things that the story already has: "them", "her red pens", "the old ones"."""
        if self.take("them", "those", "these"):
            return Amount(None, self.unit(), part=True)
        mention = self.mention(before_verb=False)
        *modifiers, head = ("dollars" if word == "money" else word for word in mention.words)
        require(is_plural(head) and not mention.name)
        of = self.mention().words if self.take("of") else ()
        return Amount(None, Unit(tuple(modifiers), head, of), part=True, owner=mention.owner)

    def setting(self, sense: Sense | None = None) -> Setting:
        """{adverb | time | preposition mention}. `sense` is that of the verb, if it has been read."""
        setting = Setting()
        while more := self.maybe(self.time, lambda: self._adverb(sense), self._phrase):
            setting += more
        return setting

    def listed(self, rule: Callable[[], _T]) -> list[_T]:
        """rule {("," | "and") rule}"""
        results = [rule()]
        while self.take(*COMMAS):
            results.append(rule())
        return results

    def adverbs(self) -> Setting:
        """{adverb}"""
        setting = Setting()
        while more := self.maybe(self._adverb):
            setting += more
        return setting

    def _adverb(self, sense: Sense | None = None) -> Setting:
        word = self.peek().word
        mark = self.look_up(lexicon.ADVERBS)
        require(word != "left" or sense is Sense.HOLD)  # Elsewhere it is a verb.
        require(word != "later" or sense is None)  # "Later he buys 5" has happened; "buys 5 later" may not.
        return Setting(frozenset([mark] if mark else []))

    def time(self) -> Setting:
        """[preposition] ["the"] ["this" | "last" | "next" | ordinal] time"""
        governed = self.take("in", "on", "at", "during", "over", "for")
        article = self.take("the")
        which = self.take("this", "that", "last", "next") or self.take_from(lexicon.ORDINALS)
        if article and which == "next" and governed in ("", "on"):
            which = "later"  # "The next day" moves the story on. "Next week" is yet to come.
        require(word := self.take_from(lexicon.TIMES))
        scale = lexicon.TIMES[word]
        require((governed or which or scale in ("day", "daypart")) and self.peek().word != "'s")
        if scale == "daypart" and which in ("this", "last"):
            return Setting(phrases=(("day", "today" if which == "this" else "yesterday"), (scale, word)))
        return Setting(phrases=((scale, f"{which} {word}".strip()),))

    def _phrase(self) -> Setting:
        if self.take("with him", "with her"):
            require(not self.at_noun())
            return Setting()
        role = self.look_up(lexicon.PREPOSITIONS)
        require(not self.at_verb() or self.peek().capital)
        mention = self.mention()
        # "In an hour" and "on Mondays" give a rate, not a place.
        require(mention.name or singular(mention.words[-1]) not in lexicon.SPELLS.union(lexicon.TIMES))
        require(not mention.words[-1].endswith("days"))
        return Setting(phrases=((role, mention),))
