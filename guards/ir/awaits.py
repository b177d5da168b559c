"""Notes which calls are awaited, and which may come after an `await`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import uses as u
from guards.ir.nodes import NodeId

if TYPE_CHECKING:
    from guards.ir.lower import Lowering


class Awaits:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def note(self, node: NodeId) -> None:
        """Notes an `await` of the node: later calls come after it, and the call that gave it is `awaited`."""
        code = self._code
        code.scope.flow.awaited = code.scope.body().flow.awaited = True
        uses = code.uses
        for place in reversed(range(len(uses))):
            if type(use := uses[place]) is u.Calls:
                uses[place] = replace(use, awaited=use.awaited or use.node == node)
                return

    @contextmanager
    def repeating(self) -> Iterator[None]:
        """In a loop that awaits a call, each call comes after the `await` of the pass before."""
        uses = self._code.uses
        start = len(uses)
        yield
        if any(type(each) is u.Calls and each.awaited for each in uses[start:]):
            uses[start:] = [
                replace(each, after_await=True) if type(each) is u.Calls else each for each in uses[start:]
            ]
