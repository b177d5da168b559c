"""Tells which argument a call lacks, if that is why a path goes on from the function that it calls."""

from dataclasses import dataclass

from guards.infer.cases import Absence, absence_of
from guards.infer.points import Mode, Specialisation
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Body

_NEEDING = (n.Test.NONE, n.Test.FALSE, n.Test.TYPE, n.Test.TEXT)
"""The code behind such a guard needs an argument, and is not there for want of one."""


@dataclass(frozen=True, slots=True)
class Lack:
    name: str
    absence: Absence


def lack_at(call: Specialisation, body: Body, offset: int, *, calls_by_case: bool) -> Lack | None:
    """If it `calls_by_case`, the code there calls something outside that is pure with some arguments."""
    function = body.functions[call.function.index]
    here = [each for each in function.uses if each.offset == offset]
    guards = [one for each in here for guard in each.guards for one in n.alternatives(guard)]
    calls = (body.nodes[each.node] for each in here if type(each) is u.Calls and calls_by_case)
    passed_on = {each.node for one in calls if type(one) is n.Call for each in one.arguments}
    for each in function.inputs:
        tests = {one.test for one in guards if one.parameter == each.node}.difference(_NEEDING)
        is_optional = body.nodes[each.default] == n.Literal(n.Scalar.NONE)
        wants_value = is_optional and bool(tests or each.node in passed_on)
        if not (wants_value or n.Test.GIVEN in tests or offset in (use.offset for use in each.default_uses)):
            continue
        given = frozenset(one.value for one in call.bindings if one.parameter == each.node)
        absence = Absence.UNSEEN if call.mode is Mode.OPEN else absence_of(given)
        explains = {Absence.NONE: wants_value, Absence.FALSE: n.Test.TRUE in tests}
        if explains.get(absence, True):
            return Lack(each.name, absence)
    return None
