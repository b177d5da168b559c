"""From a file's bytes to its facts. This recurses as deeply as the code nests, so it runs in a worker."""

from msgspec.structs import astuple

from guards.facts.definitions import DefinitionReader
from guards.facts.model import Facts, Failure, Waiver
from guards.facts.table import prune
from guards.syntax.parsing import parse
from guards.syntax.tree import Syntax


def extract(data: bytes) -> Facts | Failure:
    try:
        syntax = parse(data)
        return _facts(syntax) if isinstance(syntax, Syntax) else Failure(syntax.message, syntax.line)
    except RecursionError:
        return Failure("nests its statements or operators too deeply")


def _facts(syntax: Syntax) -> Facts:
    reader = DefinitionReader(syntax.module, syntax.bound, syntax.generics)
    reader.block(syntax.module.body)
    facts = reader.facts
    for name, known in facts.globals.items():
        facts.globals[name] = known._replace(certain=reader.module.get(name).certain)
    facts.waivers = [Waiver(*astuple(each)) for each in syntax.waivers]
    facts.structure_json = reader.notes.to_json()
    prune(facts)
    return facts
