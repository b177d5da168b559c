"""Gives findings their places."""

from collections.abc import Iterable
from dataclasses import replace

from guards.policy.model import Scope
from guards.project.modules import Module, Modules
from guards.reach.graph import BEFORE_ALL, Use, name_of, offset_in_file
from guards.reach.leads import Hop
from guards.rules.findings import Finding, Place, Step, fingerprint


def step(module: Module, symbol: str, offset: int) -> Step:
    if not module.source.path or module.source.native:
        return Step(symbol, module.source.path or None, 1 if module.source.path else None)
    line, _ = module.lines.place(offset)
    return Step(symbol, module.source.path, line, module.lines.source(line))


def chain(modules: Modules, hops: Iterable[Hop], use: Use) -> tuple[Step, ...]:
    """Nodes that are parts of one symbol make one step."""
    steps: list[Step] = []
    by_name = False
    for hop in hops:
        module, name = modules[hop.node.module], name_of(hop.node, modules)
        if not module.source.path:
            continue
        following = step(module, name, offset_in_file(hop.node, hop.offset, modules))
        if hop.offset == BEFORE_ALL and hop.node.symbol is None:
            following = replace(following, source="(its package is imported first)")
        if steps and steps[-1].path == following.path and steps[-1].symbol in (name, module.name):
            by_name = steps.pop().by_name or by_name
        steps.append(replace(following, by_name=True) if by_name else following)
        by_name = hop.by_name
    if source := use.sink.source:
        module = modules[source.symbol.module]
        offset = module.symbols[source.symbol.key].offset + source.offset
        steps.append(step(module, module.symbol_name(source.symbol.key), offset))
    return (*steps, Step(use.sink.authority, by_name=by_name))


def structural(
    rule: str, scope: Scope, module: Module, offset: int, symbol: str, subject: str, message: str
) -> Finding:
    line, column = module.lines.place(offset)
    return Finding(
        rule=rule,
        path=module.source.path,
        line=line,
        column=column,
        scope=scope.name,
        symbol=symbol,
        authority=subject,
        phase="call",
        message=message,
        fingerprint=fingerprint(scope.name, rule, symbol, subject),
        chain=(step(module, symbol, offset),),
        uses=(Place(module.source.path, line),),
    )
