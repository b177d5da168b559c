"""The results of calls that wrap a function: a cache, a property, a partial or a task."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.catalogue.behaviour import Result
from guards.infer import values as v
from guards.infer.results.call import Call, TransferFunctions
from guards.infer.values import Argument, Value
from guards.ir import nodes as n
from guards.ir.nodes import Part, PartKind, Role

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_OUTCOME = Part(PartKind.ATTRIBUTE, "result")
_CACHE = v.Outside("functools.cache")
_WRAPPER = v.Outside("functools.update_wrapper")


class Functions:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._hold = inference.widening.hold
        self.table: TransferFunctions = {
            Result.TASK: lambda call: call.at(0) | self._hold(_OUTCOME, self._hold(n.RESULT, call.at(0))),
            Result.WRAPPER: self._wrapper,
            Result.CACHE: self._cached,
            Result.WRAPS: lambda call: (_WRAPPER,),
            Result.GETTER: self._property,
            Result.CACHED_GETTER: lambda call: self.described(Role.CACHED, call.at(0)),
            Result.STATIC: lambda call: self.described(Role.STATIC, call.at(0)),
            Result.CLASS: lambda call: self.described(Role.CLASS, call.at(0)),
            Result.PARTIAL: lambda call: inference.partials.of(call.at(0), call.arguments[1:]),
            Result.BOUND: lambda call: inference.partials.of(call.at(0), call.arguments[1:2]),
        }

    def _wrapper(self, call: Call) -> Iterator[Value]:
        """Given options in place of a function, as in `lru_cache(maxsize=8)`, it gives a wrapper."""
        if not call.positional or v.Plain in map(type, call.at(0)):
            yield _WRAPPER
        yield from (each for each in call.at(0) if type(each) not in (v.Shared, v.Plain))

    def _cached(self, call: Call) -> Iterator[Value]:
        """Yields a cached function, with marks for its results, since every caller gets the same object.

        Given only options, as in `lru_cache(maxsize=8)`, it yields the decorator.
        """
        inference = self._inference
        yield from (_CACHE if each == _WRAPPER else each for each in self._wrapper(call))
        for cached in (each for each in call.at(0) if type(each) is v.Closure):
            symbol, function = cached.function.symbol, inference.program.function(cached.function)
            code = inference.program.code(symbol)
            is_shared = not (function.nested or code.symbol.receiver)
            if is_shared and type(code.body.nodes[function.result]) is not n.Lasting:
                yield from self._marks(cached, symbol.module, function.name)
        for made in (each for each in call.at(0) if type(each) is v.Class):
            if not (written := inference.program.class_(made.id)).nested:
                yield from self._marks(made, made.id.symbol.module, written.name)

    def _marks(self, cached: Value, module: str, name: str) -> Iterator[Value]:
        """Yields the marks that the results of a cached function or class carry."""
        results = self._inference.calls.again([cached], (Argument(v.only(v.FOREIGN), unpacked=True),))
        marked = self._inference.sharing.lasting(results, module, n.Lasting(n.NO_NODE, name), is_alias=False)
        return (v.Holds(n.RESULT, each) for each in set(marked) - results)

    def described(self, role: Role, functions: Iterable[Value]) -> Iterator[Value]:
        for each in functions:
            if type(each) is v.Described or type(each) in v.UNNAMED:
                yield each
            elif type(each) is not v.Plain:
                yield v.Described(role, each)

    def _property(self, call: Call) -> Iterator[Value]:
        yield from self.described(Role.GETTER, call.at(0, "fget"))
        yield from self.described(Role.SETTER, call.at(1, "fset"))
        yield from self.described(Role.DELETER, call.at(2, "fdel"))
