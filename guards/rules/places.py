"""Gives findings their places."""

from dataclasses import replace
from functools import cache

from guards.policy.model import Scope
from guards.project.modules import Module, Modules
from guards.reach.graph import BEFORE_ALL, Node, name_of, offset_in_file
from guards.reach.leads import Path
from guards.rules.findings import Finding, Place, Step, fingerprint


def step(module: Module, symbol: str, offset: int) -> Step:
    if not module.source.path or module.source.native:
        return Step(symbol, module.source.path or None, 1 if module.source.path else None)
    line, _ = module.lines.place(offset)
    return Step(symbol, module.source.path, line, module.lines.source(line))


class Chains:
    """Turns paths into the steps that a report shows. Many paths share a step, so each is made once."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._step = cache(self._make_step)

    def of(self, path: Path) -> tuple[Step, ...]:
        """Nodes that are parts of one symbol make one step."""
        steps: list[Step] = []
        by_name = False
        for hop in path.hops:
            following = self._step(hop.node, hop.offset, by_name)
            if following.path is None:
                continue
            if (
                steps
                and steps[-1].path == following.path
                and steps[-1].symbol in (following.symbol, hop.node.module)
            ):
                following = self._step(hop.node, hop.offset, steps.pop().by_name or by_name)
            steps.append(following)
            by_name = hop.by_name
        if source := path.use.sink.source:
            module = self._modules[source.symbol.module]
            offset = module.symbols[source.symbol.key].offset + source.offset
            steps.append(step(module, module.symbol_name(source.symbol.key), offset))
        return (*steps, Step(path.use.sink.authority, by_name=by_name))

    def _make_step(self, node: Node, offset: int, by_name: bool) -> Step:
        modules = self._modules
        made = step(modules[node.module], name_of(node, modules), offset_in_file(node, offset, modules))
        is_package = offset == BEFORE_ALL and node.symbol is None
        made = replace(made, source="(its package is imported first)") if is_package else made
        return replace(made, by_name=True) if by_name else made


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
