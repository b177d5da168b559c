"""Generates calls. Arguments are kept as source text, so each call gets fresh ones and can be shown."""

import ast
import datetime
import decimal
import email.message
import functools
import inspect
import io
import itertools
import pathlib
import random
import sys
import xml.etree.ElementTree

from guards.catalogue import Case
from guards.catalogue.behaviour import standard_behaviour
from tests.guards.catalogue import installed

SOURCES = (
    "0", "1", "2", "7", "2024", "1.5", "0.25", "True", "None",
    "'a'", "'utf-8'", "'a/b.txt'", "'~/a'", "'192.0.2.1'", "'%d'", "'%B %Y'", "'<a>b</a>'", "'é'",
    "'2024-02-03'", "'Sat, 03 Feb 2024 04:05:06 +0100'", "'sha256'",
    "b'abcd'", "b''", "bytearray(b'abcdefgh')",
    "[3, 1, 2]", "['b', 'a']", "(1, 2)", "{'a': 1}", "(2024, 2, 3, 4, 5, 6, 5, 34, 0)",
    "io.BytesIO(b'abcd')", "io.StringIO('a = 1')",
    "datetime.date(2024, 2, 3)", "datetime.datetime(2024, 2, 3, tzinfo=datetime.UTC)", "datetime.UTC",
    "datetime.timedelta(1)", "decimal.Decimal('1.5')", "pathlib.PurePosixPath('a/b')",
    "lambda *items: 1", "type('Sample', (), {})", "ValueError('a')", "ast.parse('a = 1')",
    "email.message.EmailMessage()", "xml.etree.ElementTree.Element('a')",
)  # fmt: skip

_MODULES = {each.__name__: each for each in (ast, datetime, decimal, email, io, pathlib, xml)}

# Most functions of several arguments want them all of a kind, or of these plainest kinds.
_PLAIN = ("1", "2", "'a'", "b'abcd'", "[3, 1, 2]", "lambda *items: 1")

# As the size or the shape of an array, these keep native code busy for minutes.
_LARGE = ("2024", "(2024, 2, 3, 4, 5, 6, 5, 34, 0)")


@functools.cache
def maker(source):
    """A library's sample may name any package that is imported by now."""
    return eval(f"lambda: {source}", sys.modules | _MODULES)


def calls(name, function, cases, count, samples=()):
    """About `count` calls as (positional, keywords), the same on each run, that no case calls impure.

    `samples` are a library's own typical values, which are tried first.
    """
    rng = random.Random(name)
    needed = {each.argument[0]: each.rule for each in cases if each.rule and not each.when_given}
    likely = (*samples, *_PLAIN)
    sources = [each for each in SOURCES if not (samples and each in _LARGE)]
    arities = _arities(function)
    plain = [(source,) * arity for source in likely for arity in arities]
    if samples:  # one of them, and then a size, a name or another of them
        pairs = [
            (first, *(rest,) * (arities[0] - 1)) for first in samples for rest in likely if arities[0] > 1
        ]
        plain = sorted(dict.fromkeys(pairs + plain), key=len)
    uniform = [(source,) * arity for source in sources for arity in arities]
    rng.shuffle(uniform)
    mixed = (
        tuple(rng.choice(rng.choice((sources, likely))) for _ in range(rng.choice(arities)))
        for _ in range(count * 4)
    )
    made = {}
    for positional in itertools.chain(plain, uniform[: count // 2], mixed):
        keywords = tuple(
            (each, "7" if rule == "random" and samples else rng.choice(samples or SOURCES))
            for each, rule in needed.items()
            if isinstance(each, str)
        )
        for call in dict.fromkeys([(positional, ()), (positional, keywords)]):
            if not any(each.rule and holds(each, *call) for each in cases):
                made[call] = None
        if len(made) >= count:
            break
    return list(made)


def holds(case: Case, positional, keywords):
    passed = dict(enumerate(positional)) | dict(keywords)
    values = [maker(passed[each])() for each in case.argument if each in passed]
    is_met = case.when_given == any(_counts(case, value) for value in values)
    return is_met and all(holds(each, positional, keywords) for each in case.also)


def spell(name, positional, keywords):
    return f"{name}({', '.join([*positional, *map('='.join, keywords)])})"


def _counts(case, value):
    if case.types:
        return isinstance(value, tuple(map(_type, case.types)))
    if case.form:
        return isinstance(value, str) and bool(standard_behaviour().forms[case.form].match(value))
    if case.switch:
        return value is not None and value is not False
    if case.texts:
        return isinstance(value, str) and any(text in value for text in case.texts)
    return value is not None


@functools.cache
def _type(name):
    """Every text here is written out. A name that is no class has no instances."""
    found = str if name == "typing.LiteralString" else installed.resolve(name)
    return found if inspect.isclass(found) else ()


def _arities(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:  # a signature may be computed by any code
        return range(4)
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    least = sum(each.default is each.empty for each in positional)
    most = len(positional) + 2 * any(each.kind is each.VAR_POSITIONAL for each in parameters)
    return range(least, min(most, least + 2) + 1)
