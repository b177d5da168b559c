"""What tests and assignments have shown of a *path*, such as `self.seed` or `options["seed"]`.

A local gets a new node when it is narrowed. What a path holds is known only once all is reached, so the flow
keeps the checks that it has passed, and each reading applies them.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from guards.ir import nodes as n
from guards.ir.nodes import NO_NODE, NodeId, Test
from guards.ir.trees import dotted, is_none, last_name, statements_in, text_of
from guards.ir.uses import CHANGING_METHODS

if TYPE_CHECKING:
    from guards.ir.lower import Lowering
    from guards.ir.scopes import Flow


class Check(Struct, frozen=True):
    """A test that a path has passed. With an `operand`, it is a comparison that had the `outcome`."""

    test: Test
    operand: NodeId = NO_NODE
    outcome: bool = True


Path: TypeAlias = tuple[str, ...]
Checks: TypeAlias = Mapping[Path, tuple[Check, ...]]

_NOT_NONE, _TRUE, _NEW = Check(Test.NOT_NONE), Check(Test.TRUE), Check(Test.NEW)
_SINGLE = Check(Test.SINGLE)
_MOST_CHECKS = 6  # of one path; a long chain of `elif` would be quadratic
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_MAKERS = frozenset(
    {
        *("bytearray", "dict", "list", "set", "sorted", "copy.copy", "copy.deepcopy"),
        *(f"collections.{name}" for name in ("Counter", "OrderedDict", "defaultdict", "deque")),
    }
)


class Paths:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def narrowed(self, tree: ast.expr, node: NodeId) -> NodeId:
        """The expression's node, less what its checks have ruled out."""
        known, table = self._code.scope.flow.checks, self._code.table
        for each in known.get(_path(tree), ()) if known else ():
            node = table.add(
                n.Filtered(node, each.operand, each.outcome, each.test)
                if each.operand
                else n.Narrowed(node, each.test)
            )
        return node

    def bears_on_parts(self, tree: ast.expr) -> bool:
        """Whether a path such as `self.source` has checks, as of its type, that bear on its attributes."""
        known = self._code.scope.flow.checks
        if not (known and isinstance(tree, ast.Attribute) and (path := dotted(tree)) in known):
            return False
        scope = self._code.names.scope_of_local(path[0])
        return bool(scope and path[0] not in scope.imported and set(known[path]) - {_NOT_NONE, _TRUE})

    def passes(self, subject: ast.expr, check: Check, flow: "Flow") -> None:
        """Records in `flow` that the subject, if it is a path, has passed the check.

        Outside functions a check with an operand is dropped, since each statement has a table of its own.
        """
        path = _path(subject)
        known = flow.checks.get(path, ())
        if path and check not in known and (self._code.scope.function() or not check.operand):
            flow.checks = {**flow.checks, path: (*known, check)[-_MOST_CHECKS:]}

    def assigned(self, target: ast.expr, value: ast.expr | None) -> None:
        """After `self.seed = 0` the seed is not None, and after `self.rows = []` the rows are not shared."""
        if path := _path(target):
            self.forget(path)
            if self.is_new(value) and self._code.names.scope_of_local(path[0]):
                self.passes(target, _NEW, self._code.scope.flow)
            elif isinstance(value, ast.Constant | ast.BinOp) and not is_none(value):
                self.passes(target, _NOT_NONE, self._code.scope.flow)

    def is_new(self, value: ast.expr | None) -> bool:
        if isinstance(value, ast.Call):
            is_copy = last_name(value.func) == "copy" and not value.args
            return is_copy or self._code.names.origin(value.func) in _MAKERS
        sides = (value.left, value.right) if isinstance(value, ast.BinOp) else (value,)
        return any(isinstance(each, _DISPLAYS) for each in sides)

    def forget(self, assigned: Path) -> None:
        """An assignment ends what was known of the path, and of all that is reached through it."""
        flow = self._code.scope.flow
        if flow.checks:
            flow.checks = {path: each for path, each in flow.checks.items() if not _turns_on(path, assigned)}

    def does(self, member: ast.expr) -> None:
        """Notes that the expression is assigned or called, if it is an attribute of `self`."""
        if self.is_own(member):
            self._code.scope.flow.done |= {last_name(member)}

    def is_own(self, tree: ast.expr) -> bool:
        """Whether it is an attribute of `self`."""
        return isinstance(tree, ast.Attribute) and dotted(tree.value) == (self._code.scope.receiver,)

    def after_call(self, call: ast.Call) -> None:
        """Drops the checks that a method call may undo, and takes `update(a=1)` for an assignment.

        A method may put something shared in place of its object's new attribute, or set one to None.
        """
        scope, callee = self._code.scope, dotted(call.func)
        flow, owner = scope.flow, callee[:-1]
        if any(_starts(path[:-1], owner) for path in flow.checks if owner):
            flow.checks = {
                path: tuple(each for each in checks if each != _NEW) if _starts(path[:-1], owner) else checks
                for path, checks in flow.checks.items()
            }
            for name in _cleared_by(method) if (method := scope.helper(callee)) else ():
                self.forget((*owner, name))
        if _SINGLE in flow.checks.get(owner, ()) and callee[-1] in CHANGING_METHODS:
            self.forget(owner)
        if callee[-1:] in (("pop",), ("popitem",), ("clear",)):
            self._forget_entries(owner)
        if isinstance(call.func, ast.Attribute) and call.func.attr == "update":
            if call.args or any(not each.arg for each in call.keywords):
                self._forget_entries(owner)
            for key, value in _entries_given(call):
                self.assigned(ast.Subscript(call.func.value, key, ast.Store()), value)

    def _forget_entries(self, mapping: Path) -> None:
        flow = self._code.scope.flow
        flow.checks = {
            path: each for path, each in flow.checks.items() if not (mapping and _starts(path[:-1], mapping))
        }

    def may_be_of_class(self, holder: ast.expr, name: str) -> bool:
        """Whether a constructor reads an attribute that its class has, before it assigns one of its own."""
        scope = self._code.scope
        if not (scope.owner and name in scope.owner.members and scope.name.endswith(".__init__")):
            return False
        is_data = name not in scope.owner.methods and dotted(holder) == (scope.receiver,)
        return is_data and scope.flow.done.isdisjoint((name, *scope.owner.methods))

    def before_loop(self, loop: ast.For | ast.While, bound: Iterable[str], changed: Iterable[str]) -> None:
        """Drops the checks that a loop's body may undo, since a later pass sees what the body did.

        A mere change to an object keeps `NEW`, and `NOT_NONE` for an attribute of `self`.
        """
        flow = self._code.scope.flow
        if not flow.checks:
            return
        own = (path for path in flow.checks if path[:-1] == (self._code.scope.receiver,))
        present = {path: (_NOT_NONE,) for path in own if _implies(flow.checks[path], _NOT_NONE)}
        new = {path: (_NEW,) for path, checks in flow.checks.items() if _NEW in checks}
        for name in changed:
            self.forget((name,))
        flow.checks = {**present, **new, **flow.checks}
        for name in bound:
            self.forget((name,))
        for statement in statements_in(loop.body):
            match statement:
                case ast.Assign(targets):
                    for target in (each for one in targets for each in getattr(one, "elts", [one])):
                        self.assigned(target, None)
                case ast.Expr(ast.Call() as call):
                    self.after_call(call)


def common(branches: Sequence[Checks]) -> Checks:
    """What holds after any one of the branches."""
    found = {}
    for path in branches[0]:
        options = [each.get(path, ()) for each in branches]
        candidates = dict.fromkeys(check for checks in (*options, [_NOT_NONE]) for check in checks)
        if held := [each for each in candidates if all(_implies(checks, each) for checks in options)]:
            found[path] = tuple(each for each in held if not _implies([*set(held) - {each}], each))
    return found


def _implies(checks: Sequence[Check], check: Check) -> bool:
    if check == _NOT_NONE:
        return _NOT_NONE in checks or _TRUE in checks or _NEW in checks
    return check in checks or (check.test is Test.IDENTITY and _NEW in checks)


def _starts(path: Path, start: Path) -> bool:
    return path[: len(start)] == start


def _turns_on(path: Path, assigned: Path) -> bool:
    return _starts(path, assigned) or (len(assigned) == 1 and path[-1] == f"[{assigned[0]}]")


def _cleared_by(method: ast.FunctionDef) -> Iterator[str]:
    """The attributes to which it assigns None, or a parameter, which may be None."""
    parameters = {(each.arg,) for each in ast.walk(method.args) if isinstance(each, ast.arg)}
    for statement in statements_in(method.body):
        match statement:
            case ast.Assign(targets, value) if is_none(value) or dotted(value) in parameters:
                yield from (each.attr for each in targets if isinstance(each, ast.Attribute))


def _entries_given(update: ast.Call) -> Iterator[tuple[ast.expr, ast.expr]]:
    for each in update.args:
        pairs = zip(each.keys, each.values, strict=True) if isinstance(each, ast.Dict) else ()
        yield from ((key, value) for key, value in pairs if key)
    yield from ((ast.Constant(each.arg), each.value) for each in update.keywords if each.arg)


def _path(tree: ast.expr) -> Path:
    """`("a", "b")` for `a.b`, `a["b"]` or `a.get("b")`, and nothing for what has no lasting name."""
    match tree:
        case ast.Subscript(holder, key) | ast.Call(ast.Attribute(holder, "get"), [key]):
            parts, text = dotted(holder), f"[{key.id}]" if isinstance(key, ast.Name) else text_of(key)
            return (*parts, text) if parts and text else ()
    return dotted(tree)
