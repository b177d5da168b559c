"""Gives each sink its place: the statement at which a path ends."""

from collections.abc import Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from guards.infer.answers import Answers
from guards.infer.effects import Sink, Way, When
from guards.infer.points import Statement
from guards.infer.values import Term
from guards.policy.names import lineage
from guards.reach.graph import Graph, Node, Use, offset_in_file

Uses = dict[Node, list[Use]]


class End(Term, order=True):
    """One use of an authority, whichever specialisations it is in. The offset is in the file."""

    rule: str
    authority: str
    module: str
    offset: int


def end_of(node: Node, use: Use, answers: Answers) -> End:
    sink, modules = use.sink, answers.modules
    if source := sink.source:
        start = modules[source.symbol.module].symbols[source.symbol.key].offset
        return End(sink.rule, sink.authority, source.symbol.module, start + source.offset)
    return End(sink.rule, sink.authority, node.module, offset_in_file(node, use.offset, modules))


def is_own_setup(module: str, sink: Sink, answers: Answers) -> bool:
    """A module that fills its own registry as it loads affects only those who read it, and they are told."""
    return (
        sink.way is Way.CHANGED and answers.modules.sources.home(sink.authority.rpartition(".")[0]) == module
    )


def placed_uses(graph: Graph, answers: Answers, changers: Mapping[str, str] | None = None) -> Uses:
    """The sinks of each piece of code, with those of the operations that it does.

    `changers` names a writer for each global that has one. A read of such a global is a sink too.
    """
    own = _own_uses(graph)
    if changers:
        for node, use in _changed_reads(graph, changers):
            own.setdefault(node, set()).add(use)
    return _placed(own, graph, answers)


def placed_changes(graph: Graph, answers: Answers) -> Uses:
    """Only the sinks that change a global."""
    changes = {
        node: found
        for node in graph.nodes
        if node.uses and (found := {each for each in node.uses if each.sink.way is Way.CHANGED})
    }
    return _placed(changes, graph, answers)


def _placed(own: dict[Node, set[Use]], graph: Graph, answers: Answers) -> Uses:
    queue = [node for node in own if not node.module]
    for operation in queue:
        for user in graph.users.get(operation, ()):
            known, link = own.setdefault(user.node, set()), user.link
            size = len(known)
            known.update(
                [Use(link.offset, each.sink, each.by_name or link.by_name) for each in own[operation]]
            )
            if len(known) > size and not user.node.module:
                queue.append(user.node)
    placed = {node: _tidied(node, uses, answers) for node, uses in own.items() if node.module}
    return {node: uses for node, uses in placed.items() if uses}


def _own_uses(graph: Graph) -> dict[Node, set[Use]]:
    """A function may get to a call from code that is not reached, such as a field that a hook collects."""
    using = [each for each in graph.nodes if each.uses]
    named = {use.sink.authority for node in using for use in node.uses if not _only_runs(use)}
    is_unnamed = cache(lambda authority: named.isdisjoint(lineage(authority)))
    own = {
        node: {use for use in node.uses if not use.in_reserve or is_unnamed(use.sink.authority)}
        for node in using
    }
    return _confirmed({node: uses for node, uses in own.items() if uses})


def _confirmed(own: dict[Node, set[Use]]) -> dict[Node, set[Use]]:
    """An order that gets out by way of a private function is reported there, where it can be mended."""
    sinks = {use.sink for uses in own.values() for use in uses}
    sure = {each.source for each in sinks if each.source and not each.is_provisional}
    for node in own if any(each.is_provisional for each in sinks) else ():
        own[node] = {each for each in own[node] if not each.sink.is_provisional or each.sink.source in sure}
    return own


def _only_runs(use: Use) -> bool:
    return use.in_reserve and use.sink.when is When.RUN


def _changed_reads(graph: Graph, writers: Mapping[str, str]) -> Iterator[tuple[Node, Use]]:
    sinks = {name: Sink("state", name, Way.READ_AFTER_CHANGE, detail=each) for name, each in writers.items()}
    changed = set(sinks)
    for node in graph.nodes:
        if not changed.isdisjoint(node.names_read):
            yield from ((node, Use(each.offset, sinks[each.name])) for each in node.reads(changed))


def _tidied(node: Node, uses: set[Use], answers: Answers) -> list[Use]:
    """One use for each place and authority. Code that changes a variable is not also charged for a read."""
    changed = {each.sink.authority for each in uses if each.sink.way is Way.CHANGED}
    kept: dict[End, Use] = {}
    for use in sorted(uses, key=_order):
        sink = use.sink
        if sink.way is Way.READ_AFTER_CHANGE and sink.authority in changed:
            continue
        if type(node.point) is Statement and is_own_setup(node.module, sink, answers):
            continue
        if (
            answers.outside.declaration(sink.authority)
            == sink.rule
            != answers.outside.declaration(sink.authority, node.module)
        ):
            continue  # an authority does not reach itself
        if sink.source and sink.source.symbol == node.symbol:
            use = Use(sink.source.offset, replace(sink, source=None), use.by_name)
        kept.setdefault(end_of(node, use, answers), use)
    return list(kept.values())


def _order(use: Use) -> tuple[int, bool, str, str, str, str, str]:
    sink = use.sink
    return use.offset, use.by_name, sink.rule, sink.authority, sink.way, sink.detail, repr(sink.source)
