"""Whether the calls of a function conflict, if a loop makes one in each pass."""

import ast
from collections.abc import Iterator, Sequence, Set

from guards.ir.passes.actions import Action, Actions
from guards.ir.passes.one_pass import Pass
from guards.ir.passes.progress import Progress
from guards.ir.passes.variables import Variables
from guards.ir.passes.writes import WRITING, YIELDED, Kind, Write
from guards.ir.trees import dotted, last_name, root_name

NO_PARAMETER = ""

_IN_PLACE = (Kind.ADD, Kind.REMOVE)


class Calls:
    """Judges the calls of one function as if each were a pass of a loop."""

    def __init__(self, function: ast.FunctionDef, made: str = "") -> None:
        """Each call has a new object under the name `made`, as `__init__` has in `self`."""
        self._function, self._made = function, made
        self._actions = Actions(function.body, of_loop=False).all
        statements = (each.statement for each in self._actions)
        self._nonlocals = {
            name for each in statements if isinstance(each, ast.Nonlocal) for name in each.names
        }

    def conflicting(self, parameters: Sequence[str], given: Set[str]) -> list[str]:
        """The parameters for which two calls conflict, if that parameter gets the loop's element.

        `NO_PARAMETER` is for calls that do not get the element. The `given` names may differ between calls.
        """
        may_write = self._nonlocals or any(_may_write(each, self._made) for each in self._actions)
        if not (may_write and self._conflict(given)):
            return []
        varying = given - set(_holders(self._function))
        met_again = set(parameters if self._counts_its_depth() else ())
        found = [
            each
            for each in parameters
            if each in given and self._conflict({*varying, each}, {each} - met_again)
        ]
        return [NO_PARAMETER, *found] if self._conflict(varying) else found

    def _counts_its_depth(self) -> bool:
        """Whether it has such as `visit(other, depth + 1)`, so that it matters who gets to `other` first."""
        calls = (each for each in ast.walk(self._function) if isinstance(each, ast.Call))
        own = (each.args for each in calls if last_name(each.func) == self._function.name)
        return any(len(each) > 1 and ast.BinOp in map(type, each) for each in own)

    def _conflict(self, given: Set[str], own: Set[str] = frozenset()) -> bool:
        one = self.one(given, own)
        return any(one.clashing()) or any(Progress(one, self._function.name).read_at(one.shared.keys()))

    def one(self, given: Set[str], own: Set[str] = frozenset()) -> Pass:
        """One call, as a pass. No two calls get the same values for the `own` parameters."""
        variables = Variables(self._actions, {*given, self._made} - self._nonlocals, own)

        def is_shared(write: Write) -> bool:
            root = write.place.root
            if root in self._nonlocals:
                return True
            if root in own or root in (YIELDED.root, self._made) or variables.is_begun(root):
                return False
            return not write.rebinds or (
                isinstance(write.action.statement, ast.AugAssign) and write.kind in _IN_PLACE
            )

        return Pass(self._actions, variables, is_shared)


def _may_write(action: Action, made: str) -> bool:
    """A quick test, which spares most functions the rest."""
    statement = action.statement
    if isinstance(call := getattr(statement, "value", None), ast.Call) and last_name(call.func) in WRITING:
        return True
    if isinstance(statement, ast.Assign):
        parts = (each for each in statement.targets if not isinstance(each, ast.Name))
        return any(dotted(each)[:-1] != (made,) for each in parts)
    return isinstance(statement, ast.AnnAssign | ast.AugAssign | ast.Delete)


def _holders(function: ast.FunctionDef) -> Iterator[str]:
    """The names that the function indexes, searches, calls or changes, as `graph` in `graph[node]`.

    Every call is taken to get the same object under such a name.
    """
    for each in ast.walk(function):
        match each:
            case ast.Subscript(holder, key) if not isinstance(key, ast.Constant | ast.Slice | ast.UnaryOp):
                yield root_name(holder)
            case (
                ast.Compare(_, [ast.In() | ast.NotIn()], [holder])
                | ast.Call(holder, [_, *_])
                | ast.AugAssign(holder)
                | ast.Assign([ast.Attribute(holder) | ast.Subscript(holder)])
            ):
                yield root_name(holder)
