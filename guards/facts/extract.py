"""From a file's bytes to its facts. This recurses as deeply as the code nests, so it runs in a worker."""

import re
from itertools import accumulate

import libcst as cst

from guards.facts.definitions import DefinitionReader
from guards.facts.model import Facts, Failure
from guards.facts.syntax import UnknownSyntaxError
from guards.facts.syntax_statements import ModuleWalk
from guards.facts.table import prune
from guards.facts.text import decode_source
from guards.facts.waivers import find_waivers

MOST_BRACKETS = 200  # Python's own limit
_NOT_BRACKETS = bytes(set(range(256)).difference(b"([{}])"))
_DEPTH_STEPS = dict.fromkeys(b"([{", 1) | dict.fromkeys(b")]}", -1)
_STRING_OR_COMMENT = re.compile(
    rb"""\#[^\n]*|('{3}|"{3})(?:[^\\]|\\.)*?\1|(['"])(?:[^\\\n]|\\.)*?\2""", re.DOTALL
)


def extract(data: bytes) -> Facts | Failure:
    try:
        text = decode_source(data)
    except ValueError as error:
        return Failure(f"cannot be read: {error}")
    if _nests_too_deeply(data) and _nests_too_deeply(_STRING_OR_COMMENT.sub(b"", data)):
        return Failure(f"nests more than {MOST_BRACKETS} brackets")
    try:
        return _facts(text)
    except cst.ParserSyntaxError as error:
        return _syntax_failure(error)
    except SyntaxError as error:
        return Failure(f"does not parse: {error}")
    except UnknownSyntaxError as error:
        return Failure(f"uses syntax that the guard does not know yet ({error})")
    except RecursionError:
        return Failure("nests its statements or operators too deeply")


def _facts(text: str) -> Facts:
    walk = ModuleWalk(text)
    tree = walk.Module(cst.parse_module(text if text.endswith("\n") else f"{text}\n"))
    reader = DefinitionReader(tree, walk.bound, walk.generics)
    reader.block(tree.body)
    facts = reader.facts
    for name, known in facts.globals.items():
        facts.globals[name] = known._replace(certain=reader.module.get(name).certain)
    facts.waivers = find_waivers(text, walk.cursor.strings)
    facts.structure_json = reader.notes.to_json()
    prune(facts)
    return facts


def _nests_too_deeply(data: bytes) -> bool:
    steps = map(_DEPTH_STEPS.__getitem__, data.translate(None, _NOT_BRACKETS))
    return max(accumulate(steps), default=0) > MOST_BRACKETS


def _syntax_failure(error: cst.ParserSyntaxError) -> Failure:
    cause = error.message.splitlines()[0].removeprefix("parser error: ").removeprefix("tokenizer error: ")
    if re.match(r"error at \d+:\d+: expected", cause):
        cause = "invalid syntax"
    located = not error.message.startswith("tokenizer")
    return Failure(f"does not parse: {cause}", error.raw_line if located else None)
