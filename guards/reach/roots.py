"""Where an exploration starts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.operations import Offer
from guards.infer.points import Mode, Specialisation, Statement
from guards.infer.snapshot import Held
from guards.infer.values import ClassId, SymbolId
from guards.ir.facts import SymbolKind
from guards.ir.uses import Keeps
from guards.project.modules import Modules


@dataclass(frozen=True, slots=True)
class Guarded:
    """Which code a scope holds. Its roots are a predicate over symbols."""

    holds: Callable[[SymbolId], bool]
    checks_top_level: Callable[[str], bool]
    """Whether all the module's statements are roots, so that importing it need not be followed."""
    holds_all: bool = False
    """The project has no other code, so every path into it leads to a root."""
    is_large: bool = False
    """Of what guarded code passes to guarded code, only handles, singletons and unguarded code count."""
    links_roots: bool = False
    """The links between guarded symbols are wanted too, though no finding lies along them."""

    def merged(self, instance: v.Instance) -> v.Instance:
        """The instances of a guarded class are not told apart, since its methods are roots for all."""
        return v.Instance(instance.id) if instance.site and self.holds(instance.id.symbol) else instance


NOTHING_GUARDED = Guarded(lambda symbol: False, lambda module: False)


def entry_points(modules: Modules, symbol: SymbolId, *, root: bool) -> Iterator[Specialisation | Statement]:
    """A symbol as anyone may use it: its statement, and for a function, a call with any arguments."""
    found = modules[symbol.module].symbols[symbol.key]
    if found.acts:
        yield Statement(symbol, root)
    if found.kind is SymbolKind.FUNCTION:
        yield any_call(modules, symbol, Mode.ROOT if root else Mode.OPEN)


def kept_lambdas(answers: Answers, statement: SymbolId) -> Iterator[Specialisation]:
    """Those that the statement writes and leaves in a variable, where anyone may call them later."""
    body = answers.program.code(statement).body
    kept = [each.node for each in body.uses if type(each) is Keeps] if body.functions else []
    values = (
        v.innermost(each) for node in kept for each in answers.answer(Held(statement, node, None)).values
    )
    functions = {each.function for each in values if type(each) is v.Closure}
    for index in range(len(body.functions)):
        if (function := v.FunctionId(statement, index)) in functions:
            yield Specialisation(function, frozenset(), Mode.ROOT)


def any_call(modules: Modules, symbol: SymbolId, mode: Mode) -> Specialisation:
    receiver = modules[symbol.module].symbols[symbol.key].receiver
    if receiver is None:
        return Specialisation(v.FunctionId(symbol, 0), frozenset(), mode)
    owner = ClassId(SymbolId(symbol.module, receiver.owner), 0)
    value = v.Class(owner, exact=False) if receiver.is_class else v.Instance(owner, v.Origin.ANY)
    return Specialisation(v.FunctionId(symbol, 0), frozenset({v.Binding(receiver.parameter, value)}), mode)


def members_of(modules: Modules, symbol: SymbolId) -> Iterator[SymbolId]:
    """The symbols in the body of a class."""
    for member in modules[symbol.module].members(symbol.key, 0).values():
        yield from (
            SymbolId(symbol.module, each.symbol) for each in member.definitions if each.symbol != symbol.key
        )


def inherited_methods(answers: Answers, made: ClassId, guarded: Guarded) -> Offer | None:
    """What a guarded class inherits from outside the scope, and no guarded base of its own already has."""
    lineage = answers.shape(made).lineage
    covered = {
        each for base in lineage[1:] if guarded.holds(base.symbol) for each in answers.shape(base).lineage
    }
    defined: set[str] = set()
    inherited: set[str] = set()
    for each in lineage:
        names = answers.shape(each).names
        if each != made and each not in covered:
            inherited |= names - defined
        defined |= names
    return Offer(v.only(v.Instance(made, v.Origin.ANY)), tuple(sorted(inherited))) if inherited else None
