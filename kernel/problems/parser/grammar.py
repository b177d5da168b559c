"""The grammar of clauses and questions. A sentence is read to its last token, or refused."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from types import MappingProxyType

from kernel.problems.english import plural
from kernel.problems.parser import lexicon
from kernel.problems.parser.lexicon import INTRANSITIVE, TRANSITIVE, Mark, Sense, Verb
from kernel.problems.parser.phrases import COMMAS, Mismatch, Phrases, require
from kernel.problems.parser.syntax import (
    DOLLARS,
    Amount,
    Clause,
    Mention,
    Question,
    Refused,
    Setting,
    Tense,
    Unit,
)
from kernel.problems.parser.tokens import Sentence
from kernel.problems.refusal import Reason

__all__ = ["read_sentence"]

_BE = Verb("be", Sense.HOLD, past=False)
_SCENE = Verb("be", Sense.IDLE, past=False)
_COPULAS = MappingProxyType(
    dict.fromkeys(("is", "are"), Tense.PRESENT)
    | dict.fromkeys(("was", "were"), Tense.PAST)
    | dict.fromkeys(("will be", "would be", "will there be", "would there be"), Tense.FUTURE)
)
_AUXILIARIES = MappingProxyType(
    dict.fromkeys(("do", "does"), Tense.PRESENT)
    | dict.fromkeys(("did", "has", "have"), Tense.PAST)
    | dict.fromkeys(("will", "would"), Tense.FUTURE)
)
_Predicate = tuple[tuple[Mention, ...], Verb, Tense, Setting]
_Items = list[tuple[Amount, Setting]]


def read_sentence(sentence: Sentence) -> list[Clause | Question]:
    """Return the clauses and questions of a sentence, in order."""
    grammar = _Grammar(sentence)
    parts: list[Clause | Question] = []
    while grammar.peek().word:
        part = grammar.maybe(lambda: grammar.part(parts[-1] if parts else None))
        if part is None:
            grammar.position = min(grammar.furthest + 1, len(sentence.tokens))
            stuck = grammar.span(grammar.position - 1).text
            raise Refused(Reason.NOT_UNDERSTOOD, f"the grammar stops at {stuck[:40]!r}", sentence.span)
        parts.append(part)
    return parts


class _Grammar(Phrases):
    def part(self, previous: Clause | Question | None) -> Clause | Question:
        """{connective} setting (question | clause)"""
        joined = False
        while self.take(",", ";", "and", "but", "while", "if", "so"):
            joined = True
        require(not isinstance(previous, Question) or self.peek(-1).word == "if")
        start = self.position
        if previous is None and self.peek(-1).word == "while" and self.peek().word.endswith("ing"):
            self.advance()  # "While shopping, ..."
        front = self.setting()
        self.take(",")
        joined |= Mark.THEN in front.marks
        carried = previous.subject if isinstance(previous, Clause) and joined else None
        if self.peek().word in ("how", "what"):
            return self._question(front, start)
        clause = self.maybe(
            self._there_is,
            lambda: self._predicate(self.mention(before_verb=True)),
            self._amounts_as_subject,
            lambda: self._predicate(carried),
            self._scene,
            self._distinction,
        )
        if clause is None:
            raise Mismatch
        items = tuple((amount, setting.default(front)) for amount, setting in clause.items)
        return replace(clause, items=items, span=self.span(start))

    def _clause(
        self, subject: Mention | None, verb: Verb, tense: Tense, items: _Items, shared: Setting
    ) -> Clause:
        return Clause(subject, verb, tense, tuple((a, s + shared) for a, s in items), self.sentence.span)

    def _be(self) -> Tense:
        return self.look_up(_COPULAS)

    def _transitive(self, *, bare: bool = False) -> Verb:
        """A listed verb, or any other in its regular past tense or, after "did", in its `bare` form."""
        if key := self.take_from(TRANSITIVE):
            return TRANSITIVE[key]
        require(self.at_noun() and (bare or self.at_past()) and self.peek().word not in lexicon.VERB_FORMS)
        return lexicon.activity(self.advance().word)

    def _verb(self, rule: Callable[[], Verb]) -> tuple[Verb, Tense, Setting]:
        """["will"] {adverb} verb"""
        setting = self.adverbs()
        future = self.take("will", "would")
        setting += self.adverbs()
        verb = rule()
        return verb, Tense.FUTURE if future else Tense.PAST if verb.past else Tense.PRESENT, setting

    def _there_is(self) -> Clause:
        """ "there are" items"""
        require(self.take("there"))
        tense, setting = self._be(), self.adverbs()
        return self._clause(None, _BE, tense, self._items(_BE), setting)

    def _predicate(self, subject: Mention | None) -> Clause:
        """verb [recipient] items [particle], or a verb that scales"""
        require(subject)
        verb, tense, shared = self._verb(self._transitive)
        require(verb.sense is not Sense.IDLE)
        if verb.sense.scales:
            return self._clause(subject, verb, tense, [self._scaled(verb)], shared)
        shared += self.adverbs() + _implied(verb)
        if verb.lemma in ("rain", "snow"):
            subject = None  # "It" is no one.
        if verb.sense in (Sense.GIVE, Sense.GAIN, Sense.PUT):
            shared += self.maybe(self._recipient) or Setting()
        items = self._items(verb)
        shared += self.maybe(self._afterthought) or Setting()
        if phrasal := TRANSITIVE.get(f"{verb.lemma} {self.peek().word}"):  # "gave 3 away"
            self.advance()
            verb, shared = phrasal, shared + self.setting(phrasal.sense)
        return self._clause(subject, verb, tense, items, shared)

    def _afterthought(self) -> Setting:
        require(self.take(",") and (setting := self.setting()).phrases and not self.peek().word)
        return setting

    def _recipient(self) -> Setting:
        mention = self.mention()
        require(self.peek().number is not None or self.peek().word in ("$", "a", "an", "another", "some"))
        return Setting(phrases=(("to", mention),))

    def _scaled(self, verb: Verb) -> tuple[Amount, Setting]:
        """whole, or: whole "evenly into" number "groups and keeps one group" """
        whole = self.whole()
        if verb.lemma in lexicon.FACTORS:
            return replace(whole, value=Fraction(lexicon.FACTORS[verb.lemma])), Setting()
        even = self.take("evenly", "equally")
        require(self.take("into"))
        groups = self.advance().number
        require(groups and groups.denominator == 1 and (self.take("equal") or even))
        require(shares := self.take("groups", "group", "piles", "parts", "shares"))
        self.take(",")
        require(self.take("and keeps", "and kept") and self.advance().number == 1)
        self.take(shares.removesuffix("s"), "of them")
        return replace(whole, value=groups), Setting()

    def _items(self, verb: Verb) -> _Items:
        """item {("," | "and") item}. What follows the last also holds for the others."""
        items = [self._item(verb)]
        while item := self.maybe(lambda: self._next_item(verb)):
            items.append(item)
        amount, last = items[-1]
        on_top = amount.more and amount.unit == Unit()  # In "3, and 2 more today", only the 2 are today's.
        shared = Setting(last.marks - {Mark.THEN}, () if on_top else last.phrases)
        return [(_share_head(each, amount.unit), setting.default(shared)) for each, setting in items]

    def _next_item(self, verb: Verb) -> tuple[Amount, Setting]:
        require(self.take(*COMMAS))
        adverbs = self.adverbs()
        amount, setting = self._item(verb)
        require(amount.value is not None and not self.at_verb())  # Or else it opens the next clause.
        require(amount.value != 1 or self.peek(-1).word != amount.unit.head)  # As does "1 sinks".
        return amount, adverbs + setting

    def _item(self, verb: Verb) -> tuple[Amount, Setting]:
        """["a total of" | "a box of"] amount ["than" mention] setting [price | purpose]"""
        setting = Setting(frozenset([Mark.TOTAL])) if self.take("a total of") else Setting()
        setting += self.maybe(self._container) or Setting()
        amount = self.amount()
        if (amount.more or amount.fewer) and self.take("than"):
            setting += Setting(phrases=(("than", self.mention(before_verb=True)),))
            self.take(*(("has", "had", "does", "did") if verb.sense is Sense.HOLD else ("does", "did")))
        setting += self._tail(verb)
        if verb.lemma in ("buy", "sell") and (price := self.maybe(self._price)):
            amount, setting = replace(amount, price=price), setting + self._tail(verb)
        if verb.lemma == "share":
            require(self.take("with") and (friend := self.mention()).name)
            setting += Setting(phrases=(("to", friend),))
        if verb.lemma in ("use", "spend"):
            setting += self.maybe(self._purpose) or Setting()
        return amount, setting

    def _tail(self, verb: Verb) -> Setting:
        """A setting, short of a "then" that opens the next clause."""
        setting = self.setting(verb.sense)
        if self.peek().word and self.peek(-1).word == "then":
            self.position -= 1
            return replace(setting, marks=setting.marks - {Mark.THEN})
        return setting

    def _container(self) -> Setting:
        start = self.position
        require(self.take("a") and (word := self.take_from(lexicon.CONTAINERS)))
        mention = Mention((word,), self.span(start))
        require(self.take("of") and self.peek().number)
        return Setting(phrases=(("container", mention),))

    def _price(self) -> Fraction | None:
        require(self.take("for"))
        amount = self.amount()
        require(amount.value and amount == Amount(amount.value, DOLLARS))
        return amount.value

    def _purpose(self) -> Setting:
        require(self.take("to") and self.look_up(TRANSITIVE).sense in (Sense.GAIN, Sense.ACT))
        return Setting(phrases=(("purpose", self.mention()),)) + self.setting()

    def _amounts_as_subject(self) -> Clause:
        """amounts ("are" place | "were" participle ["by" mention] | intransitive)"""
        amounts = self.listed(self.amount)
        agents, verb, tense, setting = self._said_of_things()
        require(verb is not _BE or setting.phrases or Mark.LEFT in setting.marks)
        if verb.sense not in (Sense.ARRIVE, Sense.PUT) and Mark.LEFT not in setting.marks:
            # "3 were eaten" is 3 of them.
            amounts = [replace(amount, part=amount.part or amount.unit == Unit()) for amount in amounts]
        items = [(_share_head(amount, amounts[-1].unit), Setting()) for amount in amounts]
        return self._clause(agents[0] if agents else None, verb, tense, items, setting)

    def _said_of_things(self) -> _Predicate:
        """The predicate of a clause, or of a question, whose subject is the things counted."""
        if tense := self.maybe(self._be):
            setting = self.adverbs()
            passive = self.peek().word in TRANSITIVE or self.at_past()
            if self.take("there") or not passive or self.peek().word in lexicon.POSTURES:
                if posture := self.take_from(lexicon.POSTURES):
                    setting += Setting(phrases=(("posture", posture),))
                return (), _BE, tense, setting + self._tail(_BE)
            verb = self._transitive()
            require(verb.sense not in (Sense.HOLD, Sense.IDLE) and not verb.sense.scales)
            setting += self._tail(verb)
            agents = (self.mention(),) if self.take("by") else ()
            return agents, verb, tense, setting + self._tail(verb)
        verb, tense, setting = self._verb(lambda: self.look_up(INTRANSITIVE))
        setting += _implied(verb)
        if verb.lemma == "come" and self.take("to join", "and joined"):
            verb = INTRANSITIVE["join"]
        if verb.lemma == "join":
            self.take("them", "in")
        if self.peek().word in ("the", *lexicon.POSSESSIVES):
            role = "to" if verb.sense is Sense.ARRIVE else "from"
            setting += self.maybe(self.time) or Setting(phrases=((role, self.mention()),))
        return (), verb, tense, setting + self._tail(verb)

    def _scene(self) -> Clause:
        """mention ("is" verb-ing | "likes" | "went") [mention] setting"""
        subject = self.mention(before_verb=True)
        verb = _SCENE
        if self.maybe(self._be):
            require(self.at_noun() and self.advance().word.endswith("ing"))
        else:
            require(self.peek().word in TRANSITIVE)
            verb = TRANSITIVE[self.advance().word]
            require(verb.sense is Sense.IDLE)
        topic = self.maybe(self.mention)
        require(not (topic and topic.pronoun))
        unit = Unit(topic.words[:-1], plural(topic.words[-1])) if topic else Unit()
        return self._clause(subject, verb, Tense.PRESENT, [(Amount(None, unit), self.setting())], Setting())

    def _distinction(self) -> Clause:
        """units "are different things" """
        items = [(Amount(None, unit), Setting()) for unit in self.listed(self.unit)]
        require(self.take("are different things"))
        return self._clause(None, lexicon.DIFFER, Tense.PRESENT, items, Setting())

    def _question(self, front: Setting, start: int) -> Question:
        """ "how many" ["more"] units ["than" units] predicate ["than" rival]"""
        if self.take("what is the total number of"):
            units, setting = self._units(), self.setting() + Setting(frozenset([Mark.TOTAL]))
            return Question(units, (), _BE, Tense.PRESENT, front + setting, self.span(start))
        require(opening := self.take("how many", "how much", "how far"))
        degree = self.take("more", "fewer", "less")
        front += self.adverbs()
        units = (Unit(head="how much money"),) if self.take("money") else self._units()
        if opening != "how many" and not units[0].head:
            require(len(units) == 1)
            units = (Unit(head=opening, of=units[0].modifiers),)
        others = self._units() if degree and self.take("than") else None
        front += self.adverbs()
        subjects, verb, tense, setting = self.maybe(self._inverted) or self._said_of_things()
        while more := self.maybe(self._further_time):
            setting += more
        if self.take("when"):
            self.mention(before_verb=True)
            require(self.take("is", "are") and self.take("finished", "done"))
            setting += Setting(frozenset([Mark.THEN]))
        question = Question(units, subjects, verb, tense, front + setting, self.span(start))
        if not degree:
            return question
        rival = replace(question, units=others) if others else self._rival(question)
        larger, smaller = (question, rival) if degree == "more" else (rival, question)
        return replace(larger, rival=smaller, span=self.span(start))

    def _units(self) -> tuple[Unit, ...]:
        units = self.listed(self.unit)
        require(len(units) == 1 or Unit() not in units)
        return tuple(_share_head(Amount(None, unit), units[-1]).unit for unit in units)

    def _inverted(self) -> _Predicate:
        """auxiliary mention {"and" mention} verb setting"""
        perfect = self.peek().word in ("has", "have")
        tense = self.look_up(_AUXILIARIES)
        subjects = self.listed(lambda: self.mention(before_verb=True))
        self.take("both", "all")
        verb, _, setting = self._verb(lambda: self._transitive(bare=True))
        require(verb.sense is not Sense.IDLE and not verb.sense.scales)
        require(not (perfect and verb.lemma in ("get", "have")))  # "Has he got" asks what he has.
        setting += _implied(verb) + self._tail(verb)
        if verb.lemma in ("rain", "snow"):
            subjects = []
        if verb.sense is Sense.GIVE and (recipient := self.maybe(self.mention)):
            setting += Setting(phrases=(("to", recipient),)) + self._tail(verb)
        return tuple(subjects), verb, tense, setting

    def _further_time(self) -> Setting:
        require(self.take(*COMMAS))
        return self.time() + self.adverbs()

    def _rival(self, question: Question) -> Question:
        """ "than" (setting | ["those"] mention [verb | "does"]): the question again, so changed"""
        require(self.take("than"))
        if self.peek().word not in ("those", *lexicon.PRONOUNS) and (setting := self.setting()).phrases:
            return replace(question, setting=setting.default(question.setting))
        self.take("those")
        require(question.subjects)
        rival = replace(question, subjects=(self.mention(before_verb=True),))
        if not self.take("does", "did", "do") and (verb := self.take_from(TRANSITIVE)):
            rival = replace(rival, verb=TRANSITIVE[verb])
        same_verb = rival.verb.lemma == question.verb.lemma
        return replace(rival, setting=self.setting().default(question.setting if same_verb else Setting()))


def _implied(verb: Verb) -> Setting:
    """To "end with" is to have in the end, and to "start with" to have at first."""
    marks = {"start": Mark.FIRST, "begin": Mark.FIRST, "end": Mark.NOW, "remain": Mark.LEFT}
    mark = marks.get(verb.lemma.split()[0]) if verb.sense is Sense.HOLD else None
    return Setting(frozenset([mark] if mark else []))


def _share_head(amount: Amount, last: Unit) -> Amount:
    """In "3 red and 4 blue pens", the first amount is of pens too."""
    own = amount.unit.modifiers
    if amount.unit.head or not (own and last.head and last.modifiers):
        return amount
    require(amount.value != 1 or own[-1] in lexicon.ADJECTIVES)  # "1 pear and 2 red apples" looks the same.
    return replace(amount, unit=replace(last, modifiers=own + last.modifiers[1:]))
