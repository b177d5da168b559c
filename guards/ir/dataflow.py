"""Works out which nodes each of a symbol's functions needs and captures, once the table is complete.

A nested function may read a variable that is assigned after it, so this cannot be told any sooner.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Function
from guards.ir.nodes import Node, NodeId
from guards.ir.uses import Use, nodes_of

_GATHERING = (n.Global("set"), n.Global("frozenset"), n.Global("sorted"))


def finish_functions(functions: Sequence[Function], nodes: list[Node]) -> tuple[Function, ...]:
    """Fills in what each closure captures, and then what each function needs and uses."""
    closures = [
        index
        for index, node in enumerate(nodes)
        if type(node) is n.Lambda and functions[node.function].nested
    ]
    changed = bool(closures)
    while changed:  # a closure also captures what the closures that it makes or calls do
        changed = False
        for index in closures:
            node = nodes[index]
            assert isinstance(node, n.Lambda)
            captured = tuple(
                each
                for each in _read_by(functions[node.function], nodes)
                if isinstance(parameter := nodes[each], n.Parameter) and parameter.function < node.function
            )
            if captured != node.captured:
                nodes[index], changed = n.Lambda(node.function, captured), True
    captures: dict[int, list[NodeId]] = defaultdict(list)
    for each in nodes if closures else ():
        if type(each) is n.Captured:
            captures[each.function].append(each.value)
    return tuple(
        _finished(replace(function, captures=tuple(captures[index])), nodes)
        for index, function in enumerate(functions)
    )


def _finished(function: Function, nodes: Sequence[Node]) -> Function:
    uses = (*function.uses, *(use for each in function.inputs for use in each.default_uses))
    needed = n.needed_for(evaluated_by(uses, nodes), nodes)
    read = set(needed)
    if not function.shares_inputs and not read.issuperset(each.node for each in function.inputs):
        read.update(_read_by(function, nodes))
    gathered = _gathered(function, nodes) if function.name.endswith(".__init__") else ()
    inputs = tuple(
        replace(each, used=function.shares_inputs or each.node in read, gathered=each.node in gathered)
        for each in function.inputs
    )
    return replace(function, needed=tuple(needed), inputs=inputs)


def _gathered(function: Function, nodes: Sequence[Node]) -> set[NodeId]:
    """The parameters that get no further than a call of `set` or `sorted`, or a test of their truth."""
    calls = {
        at
        for at, each in enumerate(nodes)
        if type(each) is n.Call and nodes[each.callee] in _GATHERING and len(each.arguments) == 1
    }
    if not calls or function.shares_inputs:
        return set()
    tests = (each for each in function.uses if type(each) is not u.Operates or each.methods != u.TRUTH)
    queue = [function.result, *(node for use in tests for node in nodes_of(use))]
    seen = set(calls)
    for index in queue:
        if index not in seen:
            seen.add(index)
            node = nodes[index]
            queue += [node.value] if type(node) is n.Guarded else n.operands(node, nodes)
    return {each.node for each in function.inputs} - seen


def _read_by(function: Function, nodes: Sequence[Node]) -> list[NodeId]:
    wanted = [function.result, *(node for use in function.uses for node in nodes_of(use))]
    wanted += n.tested_by(guard for use in function.uses for guard in use.guards)
    wanted += (each.default for each in function.inputs)
    return n.needed_for(wanted, nodes)


def evaluated_by(uses: Sequence[Use], nodes: Sequence[Node]) -> Iterator[NodeId]:
    """The nodes whose values the uses depend on. To judge a call, its result is not needed."""
    for use in uses:
        if type(use) is u.Calls:
            yield from n.operands(nodes[use.node], nodes)
            yield use.given_to
        elif type(use) is not u.Keeps:
            yield from nodes_of(use)
        if use.guards:
            yield from n.tested_by(use.guards)
