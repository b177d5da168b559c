"""Gives findings their places."""

from collections.abc import Iterable
from dataclasses import replace

from guards.linker.graph import Graph
from guards.linker.points import BEFORE_ALL, Point
from guards.policy.model import Scope
from guards.project.modules import Module
from guards.rules.findings import Finding, Step, fingerprint

Link = tuple[Point, int]
"""A point on a path, and the offset at which the path goes on from it."""


def step(module: Module, symbol: str, offset: int) -> Step:
    if not module.source.path or module.source.native:
        return Step(symbol, module.source.path or None, 1 if module.source.path else None)
    line, _ = module.lines.place(offset)
    return Step(symbol, module.source.path, line, module.lines.source(line))


def chain(graph: Graph, path: Iterable[Link], authority: str) -> tuple[Step, ...]:
    """Points that are parts of one symbol make one step."""
    steps: list[Step] = []
    for point, offset in path:
        module, name = graph.modules[point.module], graph.name(point)
        if not module.source.path:
            continue
        following = step(module, name, offset)
        if offset == BEFORE_ALL:
            following = replace(following, source="(its package is imported first)")
        if (
            steps
            and steps[-1].path == following.path
            and (steps[-1].symbol == name or steps[-1].symbol == module.name)
        ):
            steps.pop()
        steps.append(following)
    return (*steps, Step(authority))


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
    )
