"""Tells a value that an object works out once, and keeps, from a change to the object. (`ir.laziness`)"""

from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.frames import Frame
from guards.infer.sharing import is_sentinel
from guards.ir import nodes as n
from guards.ir.uses import Calls, Holder, Stores

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_FLAGS = (n.Literal, n.Text, n.Builtin)
"""The nodes of constants. Storing one, as in `self.done = True`, records that code ran and is no fill."""


class Fills:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference

    def filled_by(self, frame: Frame, use: Calls | Stores) -> str:
        """The name of the attribute that the use is there to fill, if any."""
        if use.fill is None:
            return ""
        marker = self._inference.evaluator.at_import(frame.code.id, use.fill.sentinel)
        return use.fill.name if not use.fill.sentinel or is_sentinel(marker) else ""

    def only_remembers(self, frame: Frame, use: Stores) -> bool:
        """Whether the store is a fill, or is what a fill has called this method for."""
        if frame.call is None or type(frame.nodes[use.value]) in _FLAGS:
            return False
        if self.filled_by(frame, use):
            return True
        is_own = use.holder is Holder.RECEIVER and type(frame.nodes[use.node]) not in (n.Attribute, n.Item)
        return is_own and use.name in (frame.call.fills, _unset_in(frame, frame.call.function, use))


def _unset_in(frame: Frame, function: v.FunctionId, use: Stores) -> str:
    """Returns `x` if the store is under `if self.x is None:` in a method that takes only `self`, or else "".

    With no arguments to work from, such a branch can only fill the attribute.
    """
    proviso = use.guards[-1] if use.guards else None
    if not (proviso and proviso.of_attribute and proviso.test is n.Test.NOT_NONE):
        return ""
    takes_none = len(frame.code.body.functions[function.index].inputs) == 1
    return (n.last_name(frame.nodes[proviso.parameter]) or "") if takes_none else ""
