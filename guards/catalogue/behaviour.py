"""How outside code treats the values that it is given. The facts are in `behaviour.toml`."""

import functools
import re
import tomllib
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from guards.policy.names import lineage

_Found = TypeVar("_Found")
_Lists = Mapping[str, Sequence[str]]


class Result(StrEnum):
    """What a call's result holds of its arguments. `infer/results/` has a function for each."""

    NUMBER = "number"
    TEXT = "text"
    UNRELATED = "unrelated"
    SENTINEL = "sentinel"
    FIRST = "first"
    TASK = "task"
    ENTERED = "entered"
    REPLACED = "replaced"
    WRAPPER = "wrapper"
    CACHE = "cache"
    WRAPS = "wraps"
    REFERENCE = "reference"
    GETTER = "getter"
    CACHED_GETTER = "cached-getter"
    STATIC = "static"
    CLASS = "class"
    PARTIAL = "partial"
    BOUND = "bound"
    COPY = "copy"
    DEEP_COPY = "deep-copy"
    SAME_ORDER = "same-order"
    ELEMENTS = "elements"
    GROUPS = "groups"
    ONE_ELEMENT = "one-element"
    ITEM = "item"
    SOME_ELEMENTS = "some-elements"
    NEXT = "next"
    EXTREME = "extreme"
    KEYS = "keys"
    MAPPING = "mapping"
    DEFAULT_MAPPING = "default-mapping"
    CHAINED_MAPPING = "chained-mapping"
    NAMESPACE = "namespace"
    NUMBERED = "numbered"
    GROUPED = "grouped"
    ZIPPED = "zipped"
    PADDED = "padded"
    PRODUCT = "product"
    FLATTENED = "flattened"
    REPEATED = "repeated"
    MAPPED = "mapped"
    SPREAD = "spread"
    GATHERED = "gathered"
    SUM = "sum"
    FOLD = "fold"
    SCAN = "scan"
    PIPED = "piped"
    ATTRIBUTE_GETTER = "attribute-getter"
    METHOD_CALLER = "method-caller"
    ITEM_GETTER = "item-getter"
    ATTRIBUTE = "attribute"
    ATTRIBUTES = "attributes"
    ATTRIBUTE_VALUES = "attribute-values"
    OWN_ATTRIBUTES = "own-attributes"
    MEMBERS = "members"
    HINTS = "hints"
    FIELDS = "fields"
    SIGNATURE = "signature"
    MODULE = "module"
    TOP_MODULE = "top-module"
    INSTANCE = "instance"
    RECORD = "record"
    FROZEN_RECORD = "frozen-record"
    FIELD = "field"
    FACTORY = "factory"
    LISTING = "listing"
    WALK = "walk"


class Trait(StrEnum):
    ORDERLESS = "orderless"
    LOOKS_UP = "looks-up"
    KEEPS_KEYWORDS = "keeps-keywords"
    USES_UP = "uses-up"
    PAIRS_UP = "pairs-up"
    CALLS_WITH_ONE = "calls-with-one"
    PIPES = "pipes"
    RANKS = "ranks"
    RANKS_SECOND = "ranks-second"
    MAKES_HEAP = "makes-heap"
    INSERTS_IN_ORDER = "inserts-in-order"
    TAKES_LEAST = "takes-least"
    COMMUTES = "commutes"
    DUMPS = "dumps"
    DUMPS_IN_MODE = "dumps-in-mode"
    SERIALIZES = "serializes"
    NESTED = "nested"
    SORTS_BY_DEFAULT = "sorts-by-default"
    SORTS_KEYS = "sorts-keys"
    RENDERS = "renders"
    FORMATS = "formats"
    ITERATES_ONE = "iterates-one"
    ITERATES_TWO = "iterates-two"
    ITERATES_ROWS = "iterates-rows"
    ADDRESS = "address"
    FILLS_FIRST = "fills-first"
    FILLS_SECOND = "fills-second"
    VIEWS = "views"
    RESEEDS = "reseeds"
    YIELDS_RESULTS = "yields-results"
    GIVES_HOOK_RESULTS = "gives-hook-results"
    DEFERS = "defers"
    PROBES = "probes"
    MAKES_CLASS = "makes-class"
    SURROUNDS = "surrounds"
    STORES = "stores"
    DELETES = "deletes"
    BYPASSES = "bypasses"
    RECORD = "record"
    SHARES_DEFAULTS = "shares-defaults"
    VALIDATES = "validates"
    BUILDS = "builds"
    MAKES_BUILDER = "makes-builder"
    BUILDS_ARGUMENTS = "builds-arguments"
    READS_ATTRIBUTES = "reads-attributes"
    BARE = "bare"


class Behaviour:
    def __init__(self, tables: Mapping[str, _Lists]) -> None:
        self._results = {name: Result(kind) for name, kind in _by_member(tables["results"]).items()}
        self._traits = {Trait(trait): frozenset(names) for trait, names in tables["traits"].items()}
        self._given = {name: tuple(methods) for name, methods in tables["given"].items()}
        self._bases = {name: tuple(methods) for name, methods in tables["bases"].items()}
        self.delegates = _by_member(tables["delegates"])
        """For each function, the special method whose result it gives, without the underscores."""
        self.operators = _by_member(tables["operators"])
        """For each function, the binary operator that it applies."""
        self.telltales = _by_member(tables["telltales"])
        """The type that each of these method names belongs to."""
        self.telltales_on_request = _by_member(tables["telltales-on-request"])
        """The same, for attributes that only have a second rule. See `Entry.on_request`."""
        self.forms = {name: re.compile("|".join(patterns)) for name, patterns in tables["forms"].items()}
        """For each form of text that a case can ask for, what a literal of that form starts with."""
        self.giveaways = _by_member(tables["giveaways"])
        self.everyday = frozenset(tables["types"]["everyday"])
        self.common = self.everyday.union(tables["types"]["plentiful"])
        self.sorted = frozenset(tables["types"]["sorted"])
        self.viewed = frozenset(tables["types"]["viewed"])
        self.like_dict = frozenset(tables["types"]["like-dict"])
        self.namesakes = {name: int(each) for name, each in _by_member(tables["namesakes"]).items()}
        """How many arguments each of these methods takes, where its namesake of plain data takes others."""
        self.special = frozenset((*tables["methods"]["special"], *tables["methods"]["of-libraries"]))
        self.making = frozenset(tables["methods"]["making"])
        self.saving = tuple(tables["methods"]["saving"])
        self.mixed_in = frozenset(tables["methods"]["mixed-in"])
        self.building = tuple(tables["methods"]["building"])
        self.building_hooks = tuple(tables["methods"]["building-hooks"])
        self.result = functools.cache(self._result)
        self.traits = functools.cache(self._traits_of)

    def _result(self, name: str) -> Result | None:
        """The entry for a class says what it makes, and so does not cover its methods."""
        found = _most_specific(self._results, name)
        return found if name in self._results or found in _INHERITED else None

    def _traits_of(self, name: str) -> frozenset[Trait]:
        above = set(lineage(name)) if not name.startswith("builtins.") else {name}
        return frozenset(trait for trait, names in self._traits.items() if not names.isdisjoint(above))

    def lists(self, trait: Trait, name: str) -> bool:
        """Whether this very name has the trait, and not only one above it."""
        return name in self._traits[trait]

    def builds(self, name: str) -> bool:
        """Whether a call builds an object now. A builder's method does, and making the builder does not."""
        traits, is_building = self.traits(name), name.rpartition(".")[2] in self.building
        return Trait.BUILDS in traits or (Trait.MAKES_BUILDER in traits and is_building)

    def methods_called_by(self, name: str) -> tuple[str, ...] | None:
        """Patterns for the methods that the outside name calls on an instance. None stands for all."""
        return _most_specific(self._given, name)

    def hooks_of(self, base: str) -> tuple[str, ...] | None:
        """Patterns for the methods that an outside base calls on its subclasses. None stands for all."""
        return _most_specific(self._bases, base)


_INHERITED = (Result.NUMBER, Result.TEXT, Result.UNRELATED)


def _by_member(lists: _Lists) -> dict[str, str]:
    return {member: key for key, members in lists.items() for member in members}


def _most_specific(table: Mapping[str, _Found], name: str) -> _Found | None:
    return next((table[each] for each in lineage(name) if each in table), None)


@functools.cache
def standard_behaviour() -> Behaviour:
    return Behaviour(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))
