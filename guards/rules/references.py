"""The dotted names that a symbol's text holds, whether or not it runs them, and what each stands for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.resolver import Kind, Target
from guards.infer.values import SymbolId
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Body, SymbolKind
from guards.rules.written_names import WrittenName, written_names
from guards.syntax.outline import Outline, Part


@dataclass(frozen=True, slots=True)
class Meaning:
    """One thing that a name may be. For `gate.Decision.ALLOW` it is `Decision`, and the rest is `ALLOW`."""

    target: Target
    aliases: tuple[str, ...]
    """The target's dotted names: first the one that was asked for, and last that of its definition."""
    rest: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [".".join((each, *self.rest)) for each in self.aliases]


@dataclass(frozen=True, slots=True)
class Reference:
    offset: int
    """In the file."""
    written: str
    meaning: Meaning


class References:
    """Of each symbol: those in its facts, and then those that only the text of its file has."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self.of = cache(self._find)
        self.parts = cache(self._find_parts)
        self._only_written = cache(self._find_only_written)

    def _find(self, symbol: SymbolId) -> list[Reference]:
        found: list[Reference] = []
        for name in (*self._in_facts(symbol), *self._only_written(symbol.module).get(symbol, ())):
            root, rest = name.root, name.rest
            if isinstance(root, n.Import):
                first, meant = root.name or root.module, imported(self._answers, symbol.module, root, rest)
            else:
                first, meant = root.name, _global(self._answers, symbol.module, root, rest)
            found += (Reference(name.offset, ".".join((first, *rest)), each) for each in meant)
        return found

    def _in_facts(self, symbol: SymbolId) -> Iterator[WrittenName]:
        code = self._answers.program.code(symbol)
        offsets, start = _offsets(code.body), code.symbol.offset
        for index in _whole_names(code.body):
            root, rest = _chain(code.body.nodes, index)
            if isinstance(root, n.Import | n.Global):
                yield WrittenName(start + max(offsets.get(index, 0), 0), root, tuple(rest), start)

    def _find_only_written(self, module: str) -> dict[SymbolId, list[WrittenName]]:
        """The facts may know more of a name, as they do of the `math` in `getattr(math, "pi")`."""
        (outline, parts), symbols = self.parts(module), self._answers.modules[module].symbols
        known = {
            (part, _spelling(name)[:length])
            for part, group in parts.items()
            for each in group
            for name in self._in_facts(each)
            for length in range(1, len(name.rest) + 2)
        }
        found = defaultdict(list)
        for name in sorted(written_names(self._data(module)), key=attrgetter("offset")):
            part = outline.at(name.home)
            if (part, _spelling(name)) not in known and (group := parts.get(part)):
                known.add((part, _spelling(name)))
                earlier = [each for each in group if symbols[each.key].offset <= name.home]
                found[earlier[-1] if earlier else group[0]].append(name)
        return found

    def _find_parts(self, module: str) -> tuple[Outline, dict[Part, list[SymbolId]]]:
        """The outline of a file, and the symbols in each of its parts."""
        outline, symbols = Outline(self._data(module)), defaultdict(list)
        for each in self._answers.modules[module].facts.symbols:
            symbols[outline.at(each.offset)].append(SymbolId(module, each.key))
        return outline, symbols

    def _data(self, module: str) -> bytes:
        modules = self._answers.modules
        data = modules.sources.read(modules[module].source)
        return data if isinstance(data, bytes) else b""


def _spelling(name: WrittenName) -> tuple[object, ...]:
    return name.root.name if isinstance(name.root, n.Global) else name.root, *name.rest


def imported(answers: Answers, module: str, node: n.Import, rest: Sequence[str] = ()) -> Iterator[Meaning]:
    targets = answers.inference.resolver.imported(module, node)
    return _followed(answers, targets, _asked(answers, module, [node]), rest)


def meanings(answers: Answers, name: str) -> Iterator[Meaning]:
    """Of a dotted name in the policy."""
    sources = answers.modules.sources
    home = sources.home(name) or name.partition(".")[0]
    rest = name[len(home) + 1 :].split(".") if home != name else []
    return _followed(answers, [answers.inference.resolver.module(sources.canonical(home))], (), rest)


def symbols_named(answers: Answers, name: str) -> list[SymbolId]:
    """The first-party symbols that define a dotted name. A module or a class comes with all that is in it."""
    found: list[SymbolId] = []
    for meaning in meanings(answers, name):
        target, sources = meaning.target, answers.modules.sources
        if target.kind is Kind.MODULE:
            homes = (each for each in sources.modules if f"{each}.".startswith(f"{target.name}."))
            found += (SymbolId(home, key) for home in homes for key in answers.modules[home].symbols)
        elif target.kind is Kind.DEFINITION and target.symbol:
            symbols = [target.symbol]
            for part in meaning.rest:
                made = (v.ClassId(each, 0) for each in symbols if is_class(answers, each))
                members = (answers.inference.classes.lookup(each, part) for each in made)
                symbols = [definition.symbol for each in members for definition in each.definitions]
            found += (inner for each in symbols for inner in with_members(answers, each))
    return found


def bindings_of(answers: Answers, symbol: SymbolId, node: n.NodeId) -> Iterator[SymbolId]:
    """The first-party symbols that bind the variable or the class attribute which a node reads."""
    inference, targets = answers.inference, list[Target]()
    match found := answers.program.code(symbol).body.nodes[node]:
        case n.Global():
            targets += inference.resolver.variable(symbol.module, found)
        case n.Import():
            targets += inference.resolver.imported(symbol.module, found)
        case n.Definition(key):
            yield SymbolId(symbol.module, key)
        case n.Union(options):
            yield from (each for option in options for each in bindings_of(answers, symbol, option))
        case n.Attribute(base, name):
            for holder in inference.evaluator.at_import(symbol, base):
                if type(holder) is v.Module:
                    targets += inference.resolver.attribute(holder.name, name)
                elif isinstance(holder, v.Class | v.Instance):
                    yield from (each.symbol for each in inference.classes.lookup(holder.id, name).definitions)
    yield from (each.symbol for each in targets if each.symbol)


def is_class(answers: Answers, symbol: SymbolId) -> bool:
    return answers.modules[symbol.module].symbols[symbol.key].kind is SymbolKind.CLASS


def with_members(answers: Answers, symbol: SymbolId) -> list[SymbolId]:
    """For a class, also all that its body holds, and those of its first-party ancestors."""
    if not is_class(answers, symbol):
        return [symbol]
    return [
        SymbolId(each.symbol.module, key)
        for each in answers.inference.classes.lineage(v.ClassId(symbol, 0)).classes
        for key in answers.modules[each.symbol.module].symbols
        if f"{key.name}.".startswith(f"{each.symbol.key.name}.")
    ]


def _global(answers: Answers, module: str, node: n.Global, rest: Sequence[str]) -> Iterator[Meaning]:
    known = answers.modules[module].variables.get(node.name)
    targets = answers.inference.resolver.variable(module, node)
    asked = _asked(answers, module, known.imports if known else ())
    return _followed(answers, targets, asked, rest, binding=f"{module}.{node.name}")


def _asked(answers: Answers, module: str, imports: Iterable[n.Import]) -> tuple[str, ...]:
    places = answers.modules.places
    return tuple(f"{at}.{each.name}" for each in imports if each.name for at in places(module, each.module))


def _followed(
    answers: Answers,
    targets: Iterable[Target],
    asked: tuple[str, ...],
    rest: Sequence[str],
    binding: str = "",
) -> Iterator[Meaning]:
    """`binding` is the name that an import gives it in the user's module. That is no alias."""
    for target in targets:
        if target.kind is not Kind.MODULE:
            own = target.through[-1:] if target.symbol else (target.name,)
            passed = (each for each in target.through if each != binding)
            aliases = tuple(dict.fromkeys((*asked, *passed, *own))) or (target.name,)
            yield Meaning(target, aliases, tuple(rest))
        elif rest:
            inner = answers.inference.resolver.attribute(target.name, rest[0])
            yield from _followed(answers, inner, (f"{target.name}.{rest[0]}",), rest[1:])
        else:
            yield Meaning(target, (target.name,))


def _uses(body: Body) -> Iterator[u.Use]:
    yield from body.uses
    for function in body.functions:
        yield from function.uses
        yield from (use for each in function.inputs for use in each.default_uses)


def _offsets(body: Body) -> dict[n.NodeId, int]:
    """Where each node is first used. A node that only an annotation holds has no place of its own."""
    uses = sorted(_uses(body), key=lambda use: (isinstance(use, u.Names), -use.offset))
    return {node: use.offset for use in uses for node in u.nodes_of(use)}


def _whole_names(body: Body) -> list[n.NodeId]:
    """Of `a.b.c`, not `a.b`, unless that is also a value by itself. An import that nothing reads is none."""
    nodes = body.nodes
    bases = {each.base for each in nodes if isinstance(each, n.Attribute)}
    uses = (use for use in _uses(body) if isinstance(use, u.Passes | u.Names))
    values = {use.node for use in uses if isinstance(use, u.Passes) or use.passed}
    values |= {at for each in nodes if not isinstance(each, n.Attribute) for at in n.operands(each, nodes)}
    return [
        index
        for index, each in enumerate(nodes)
        if isinstance(each, n.Global | n.Import | n.Attribute)
        and (index in values or not (index in bases or isinstance(each, n.Import)))
    ]


def _chain(nodes: Sequence[n.Node], index: n.NodeId) -> tuple[n.Node, list[str]]:
    node, rest = nodes[index], list[str]()
    while isinstance(node, n.Attribute):
        rest.append(node.name)
        node = nodes[node.base]
    return node, rest[::-1]
