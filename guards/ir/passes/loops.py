"""What the text of a loop's body shows about the order of its passes."""

import ast
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from guards.ir.passes.actions import Action, Actions, own_parts
from guards.ir.passes.helpers import Helpers
from guards.ir.passes.one_pass import Pass
from guards.ir.passes.progress import Progress
from guards.ir.passes.stops import Stops
from guards.ir.passes.variables import Variables
from guards.ir.passes.writes import Write
from guards.ir.trees import last_name, names_in, root_name, statements_in
from guards.syntax.expressions import target_names


@dataclass(frozen=True, slots=True)
class LoopEffects:
    last: Set[str]
    """The names whose values depend on which element came last. To read one shows the order."""
    shows_order: bool
    """The order shows, whatever the types are."""


IN_ORDER = LoopEffects(frozenset(), shows_order=False)


class Surroundings(NamedTuple):
    """What is known where a loop starts."""

    helpers: Helpers
    is_flag: Callable[[str], bool]
    """Whether a local is `True` or `False`."""
    handed: Set[str]
    """The parameters, and the locals that hold a part of one. The caller sees what happens to them."""
    steering: Set[str] = frozenset()
    """The variables and attributes on which it depends whether an enclosing `while` loop goes on."""
    worklist: str = ""
    """The name of the worklist, if the loop is a `while` over one."""
    renewed: Set[str] | None = None
    """If the code goes on after an error in the loop, the locals that the handlers assign anew."""


def effects_of(loop: ast.For, bound: set[str], own_key: Set[str], around: Surroundings) -> LoopEffects:
    """Judges whether the loop's order shows, and which variables it decides.

    `bound` are the names that the loop binds. No two passes agree on all the names in `own_key`.
    """
    actions, parts = Actions(loop.body, of_loop=True).all, [*ast.walk(loop)]
    given = {
        *target_names(loop.target),
        *(each.target.id for each in parts if type(each) is ast.NamedExpr),
    }
    variables = Variables(actions, given, own_key)

    def is_shared(write: Write) -> bool:
        root = write.place.root
        return root != around.worklist and (write.rebinds or not variables.is_own(root))

    one = Pass(actions, variables, is_shared, around.is_flag)
    stops = Stops(one)
    half_done = [each for each in stops.half_done(around.handed) if each.place.root != around.worklist]
    if around.renewed is not None:
        half_done += stops.interrupted(around.renewed)
    spoilt = {*one.clashing(), *(each.place.root for each in half_done)}
    if not any(_sets_a_flag(each, around.steering) for each in actions):
        spoilt.update([*Progress(one, around.worklist).read_at(one.shared.keys() - spoilt)])
        spoilt.update(around.helpers.conflicts(one, parts))
    captured = variables.values.keys() - one.shared.keys() - {around.worklist}
    return LoopEffects(
        given | captured | (spoilt & bound),
        not (spoilt <= bound and all(each.rebinds for each in half_done))
        or stops.differ(bound)
        or stops.cut_calls_short(around.helpers.written_by, around.handed),
    )


def steering_of(loop: ast.While) -> set[str]:
    """The last names of what it tests or assigns from, outside its inner loops."""
    statements = (loop, *statements_in(loop.body, into_loops=False))
    read = (
        each.value if isinstance(each, ast.Assign) else getattr(each, "test", None) for each in statements
    )
    parts = (part for each in read if each for part in ast.walk(each))
    return {last_name(each) for each in parts if isinstance(each, ast.Name | ast.Attribute)}


def _sets_a_flag(action: Action, steering: Set[str]) -> bool:
    """As `changed = True` does, which can have the loop run until nothing changes."""
    match action.statement:
        case ast.Assign(targets, ast.Constant(bool())):
            flags = (each.value if isinstance(each, ast.Subscript) else each for each in targets)
            return not steering.isdisjoint(map(last_name, flags))
    return False


def reads_first(outer: ast.For | ast.While, name: str, inner: ast.For) -> bool:
    """Whether a pass of the outer loop reads the variable before it assigns it, and before the inner loop."""
    for action in Actions([outer], of_loop=True).all:
        parts = [*own_parts(action.statement)]
        if action.statement is inner:
            break
        if any(getattr(each, "id", "") == name for each in parts) and not _is_scoped(name, parts):
            return not Variables([action], frozenset(), frozenset()).is_begun(name)
    return False


def _is_scoped(name: str, parts: Sequence[ast.AST]) -> bool:
    """Whether a lambda or a comprehension among the parts has a variable of its own by that name."""
    clauses = (each for each in parts if isinstance(each, ast.comprehension))
    parameters = (each.arg for each in parts if isinstance(each, ast.arg))
    return name in parameters or any(name in target_names(each.target) for each in clauses)


def changed_by(loop: ast.For | ast.While) -> set[str]:
    """The names whose objects the body may add to."""
    return {name for each in statements_in(loop.body) for name in _changed(each) if name}


def way_out(loop: ast.For, bound: set[str]) -> Sequence[ast.stmt]:
    """The one branch that ends the loop, if it names nothing that the passes bind or change.

    It runs once or not at all, and no order decides which.
    """
    inside = [*statements_in(loop.body)]
    exits = [each for each in inside if isinstance(each, ast.Break | ast.Return | ast.Raise)]
    tests = (each for each in statements_in(loop.body, into_loops=False) if isinstance(each, ast.If))
    branch = next((each.body for each in tests if each.body[-1:] == exits), [])
    if not branch or not all(isinstance(each, ast.Expr) for each in branch[:-1]):
        return ()
    varying = bound.union(name for each in inside if each not in branch for name in _changed(each))
    return branch if varying.isdisjoint(name for each in branch for name in names_in(each)) else ()


def _changed(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Assign):
        yield from (root_name(each) for one in statement.targets for each in getattr(one, "elts", [one]))
    elif isinstance(statement, ast.AugAssign | ast.AnnAssign):
        yield root_name(statement.target)
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call):
        yield from map(root_name, (value, *value.args, *(each.value for each in value.keywords)))
    elif isinstance(value, ast.Subscript | ast.Name):
        yield root_name(value)
