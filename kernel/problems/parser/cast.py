"""Who and what the story mentions, and whom each pronoun means."""

from dataclasses import dataclass, replace

from kernel.problems.english import is_plural
from kernel.problems.parser import lexicon
from kernel.problems.parser.syntax import Mention, Refused
from kernel.problems.refusal import Reason

__all__ = ["Cast"]

_POSSESSIVE_OF = {pronoun: word for word, pronoun in lexicon.POSSESSIVES.items()}


@dataclass(frozen=True, slots=True)
class _Party:
    """A person or a place. A name says nothing of gender: only a title, a kinship or a pronoun does."""

    words: tuple[str, ...]
    named: bool
    owner: str | None
    gender: str | None


class Cast:
    """Resolves mentions to labels, in story order."""

    def __init__(self) -> None:
        self.parties: dict[str, _Party] = {}
        self.subjects: list[str] = []
        self.partners: list[str] = []  # Those whom a subject deals with, or is compared with.
        self._meant: dict[str, str] = {}

    def named(self, label: str | None) -> bool:
        party = self.parties.get(label or "")
        return party is not None and party.named

    def person(self, label: str | None) -> bool:
        """Is this known to be someone? For all the lexicon knows, a "florist" might be a place."""
        party = self.parties.get(label or "")
        return party is not None and bool(party.named or party.gender or party.words[-1] in lexicon.PEOPLE)

    def keeper(self, label: str | None) -> str | None:
        """The person to whom a place belongs: Olivia, for Olivia's wallet."""
        party = self.parties.get(label or "")
        return party.owner if party and not self.person(label) and self.person(party.owner) else None

    def group(self, label: str) -> bool:
        noun = self.parties[label].words[-1]
        return not self.named(label) and (noun in lexicon.GROUPS or is_plural(noun))

    def blurs(self, one: str, other: str, *, in_deeds: bool = False) -> bool:
        """May these be one party, or one take in the other, as with "we" and "our troop"?

        `in_deeds`, "the boy" may also be Tom again, and what anyone does may count for a group.
        """
        described = [label for label in (one, other) if not self.named(label)]
        if "we" in described:
            return in_deeds or len(described) == 2
        owned = [label for label in described if self.parties[label].owner in (one, other)]
        kin = [x for x in described if self.parties[x].owner and self.person(x) and not self.group(x)]
        loose = [label for label in described if label not in ("I", "you", *kin)]
        alike = any(map(self.group, described)) or len(loose) == 1 or bool(owned)
        return in_deeds and alike and not (kin and owned)

    def namesakes(self, one: str, other: str) -> bool:
        """May one be the other's name misspelt, or its synonym? "Oak tree" and "elm tree" are neither."""
        first, second = self.parties[one].words[-1], self.parties[other].words[-1]
        return first != second and lexicon.same_word(first, second)

    def involve(self, label: str, *, as_rival: bool) -> None:
        """After "to the cook" or "more than the cook", a pronoun can mean the cook as well as the subject."""
        self.partners.append(label)
        if as_rival:
            self._meant = {word: x for word, x in self._meant.items() if label not in self._candidates(word)}

    def subject(self, mention: Mention) -> str:
        """Resolve a clause's subject. A new one ends any pronoun's claim that it could contest."""
        it = mention.words == ("it",)  # As a subject, it is no mere place.
        things = [x for x in self._candidates("it") if x in self.subjects or x in self.partners]
        label = self._pronoun(mention, things) if it else self.resolve(mention)
        self.subjects.append(label)
        for pronoun in ("he", "she"):
            if self._meant.get(pronoun) != label and label in self._candidates(pronoun):
                self._meant.pop(pronoun, None)
            if self.parties[label].gender == pronoun and set(self.subjects) == {label}:
                self._meant[pronoun] = label  # After "Ike's mom has 5 eggs", "she" is not Ike.
        return label

    def resolve(self, mention: Mention, subject: str | None = None) -> str:
        """Resolve a mention, in a clause of which `subject` is the subject."""
        if mention.pronoun:
            others = [label for label in self._candidates(mention.words[0]) if label != subject]
            return self._pronoun(mention, others)
        owner = self.owner(mention.owner, subject) if mention.owner else None
        words = frozenset(mention.words)
        alike = {
            label: frozenset(party.words)
            for label, party in self.parties.items()
            if party.words[-1] == mention.words[-1] and (party.owner == owner or None in (party.owner, owner))
        }
        known = [label for label, theirs in alike.items() if words <= theirs]
        if len(known) > 1 or any(theirs < words for theirs in alike.values()):
            raise Refused(Reason.AMBIGUOUS_REFERENCE, f"which {mention.words[-1]}?", mention.span)
        if known:
            party = self.parties[known[0]]
            self.parties[known[0]] = replace(party, owner=party.owner or owner)
            return known[0]
        label = " ".join(mention.words).title() if mention.name else " ".join(mention.words)
        if owner:
            label = _POSSESSIVE_OF.get(owner, f"{owner}'s") + f" {label}"
        telling = mention.words[0 if mention.name else -1]
        gender = "he" if telling in lexicon.MALE else "she" if telling in lexicon.FEMALE else None
        self.parties[label] = _Party(mention.words, mention.name, owner, gender)
        return label

    def owner(self, mention: Mention, subject: str | None) -> str:
        """Resolve a possessor. "His" prefers the subject, unless "him" has just meant someone else."""
        if not mention.pronoun:
            return self.resolve(mention, subject)
        pronoun = mention.words[0]
        candidates = self._candidates(pronoun)
        if subject is None or subject not in candidates or pronoun in self._meant:
            return self._pronoun(mention, candidates)
        if any(self.parties[label].gender == pronoun for label in candidates if label != subject):
            return subject  # Likely, but not sure enough to settle what later pronouns mean.
        return self._pronoun(mention, [subject])

    def _candidates(self, pronoun: str) -> list[str]:
        if pronoun == "it":
            return [label for label in self.parties if not self.person(label)]
        if pronoun == "they":  # A shop or a team. Two people acting as one are beyond the graph.
            bodies = [x for x in self.subjects[:1] if self.group(x) or not self.person(x)]
            return bodies if len({*self.subjects, *self.partners}) == 1 else []
        if pronoun in ("I", "we", "you"):
            self.parties.setdefault(pronoun, _Party((pronoun,), False, None, pronoun))
            return [pronoun]
        agents = [label for label in self.partners if self.parties[label].words[-1] not in lexicon.PLACES]
        return [
            label
            for label, party in self.parties.items()
            if (self.person(label) or label in self.subjects or label in agents)
            and party.gender in (None, pronoun)
            and (party.named or not is_plural(party.words[-1]))
        ]

    def _pronoun(self, mention: Mention, candidates: list[str]) -> str:
        pronoun = mention.words[0]
        if self._meant.get(pronoun) in candidates:
            return self._meant[pronoun]
        if len(candidates) != 1:
            meaning = " or ".join(candidates) or "no one that the story has singled out"
            raise Refused(Reason.AMBIGUOUS_REFERENCE, f"this could mean {meaning}", mention.span)
        [label] = candidates
        if pronoun in ("he", "she"):
            self.parties[label] = replace(self.parties[label], gender=pronoun)
            rivals = [other for other in self._candidates(pronoun) if other != label]
            if all(self.subjects.count(other) < 2 or self.subjects[-1] == label for other in rivals):
                self._meant[pronoun] = label
        return label
