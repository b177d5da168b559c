"""Reads annotations, which are mostly text and often name what only a type checker imports."""

import ast
import builtins
import collections.abc
import datetime
import inspect
import io
import os
import pathlib
import sys
import types
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from benchmarks.catalogue_derive.package import Package, Role, is_class, is_module
from benchmarks.catalogue_derive.source import typing_sources
from tests.guards.catalogue import installed

_STANDARD = {
    name: value
    for module in (datetime, io, os, pathlib, typing, builtins)
    for name, value in vars(module).items()
}
_ALIASES = {"np": "numpy", "npt": "numpy.typing", "pd": "pandas"}
_UNIONS = (typing.Union, typing.Optional, types.UnionType)
_ITERABLES = (
    list,
    collections.abc.Generator,
    collections.abc.Iterable,
    collections.abc.Iterator,
    collections.abc.Sequence,
)
_DEEPEST = 8


@dataclass(frozen=True)
class Many:
    """An iterable of a class."""

    element: object


class Hints:
    def __init__(self, package: Package) -> None:
        self._anywhere: dict[str, object] = {}
        for source in (*package.sources.values(), *typing_sources(package.modules[package.name])):
            self._anywhere = (source.assigned if source else {}) | self._anywhere
        for thing in reversed(package.things.values()):
            if is_class(thing.value):
                own = (each.attribute for each in thing.names if each.role is not Role.USES)
                self._anywhere.update(dict.fromkeys(own, thing.value))

    def of(self, function: object, parameter: str = "return") -> list[object]:
        """The alternatives that the annotation allows: classes, `Many`, `typing.Self` or anything unknown."""
        if is_class(function) and parameter != "return":
            function = installed.attribute(function, "__init__")
        if not inspect.isroutine(function):
            return []
        inner = inspect.unwrap(function)
        annotations = installed.attribute(inner, "__annotations__")
        if not isinstance(annotations, dict) or parameter not in annotations:
            return []
        scope = getattr(inner, "__globals__", {})
        found = list(self._alternatives(annotations[parameter], scope, 0))
        own = [each for name in ("self", "cls") if name in annotations for each in (annotations[name],)]
        return [typing.Self] if annotations[parameter] in own else found

    def _alternatives(self, hint: object, scope: Mapping[str, object], depth: int) -> Iterator[object]:
        if depth > _DEEPEST:
            return
        parts: typing.Iterable[object]
        match hint:
            case str() | typing.ForwardRef():
                parts = _parsed(hint if isinstance(hint, str) else hint.__forward_arg__)
            case ast.Constant(value):
                parts = [value]
            case ast.BinOp(left=left, right=right):
                yield from self._alternatives(left, scope, depth)
                yield from self._alternatives(right, scope, depth)
                return
            case ast.Name() | ast.Attribute():
                parts = [self._named(hint, scope)]
            case ast.Subscript(value=base, slice=inner):
                given = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                yield from self._applied(self._named(base, scope), given, scope, depth)
                return
            case _ if origin := typing.get_origin(hint):
                yield from self._applied(origin, typing.get_args(hint), scope, depth)
                return
            case _:
                yield getattr(hint, "__value__", hint) if type(hint).__name__ == "TypeAliasType" else hint
                return
        for part in parts:
            yield from self._alternatives(part, scope, depth + 1)

    def _applied(
        self, base: object, given: typing.Sequence[object], scope: Mapping[str, object], depth: int
    ) -> Iterator[object]:
        origin = base if any(base is each for each in _UNIONS) else typing.get_origin(base) or base
        if any(origin is each for each in _UNIONS):
            for each in given:
                yield from self._alternatives(each, scope, depth + 1)
        elif given and any(origin is each for each in _ITERABLES):
            yield from map(Many, self._alternatives(given[0], scope, depth + 1))
        else:
            yield from self._alternatives(origin, scope, depth + 1)

    def _named(self, node: ast.expr, scope: Mapping[str, object]) -> object:
        if isinstance(node, ast.Attribute):
            owner = self._named(node.value, scope)
            found = installed.attribute(owner, node.attr) if is_module(owner) else installed.MISSING
            return self._anywhere.get(node.attr, found) if found is installed.MISSING else found
        if not isinstance(node, ast.Name):
            return installed.MISSING
        if node.id == "Self":
            return typing.Self
        if node.id in _ALIASES and node.id not in scope:
            return installed.load(_ALIASES[node.id])
        places = (scope, self._anywhere, _STANDARD, sys.modules)
        return next((each[node.id] for each in places if node.id in each), installed.MISSING)


def _parsed(text: str) -> list[object]:
    try:
        return [ast.parse(text.strip(), mode="eval").body]
    except SyntaxError:
        return []


def is_path(hint: object) -> bool:
    return is_class(hint) and hasattr(hint, "__fspath__")


def is_stream(hint: object) -> bool:
    return is_class(hint) and not is_path(hint) and (hasattr(hint, "read") or hasattr(hint, "write"))
