"""What the names of a pass stand for: which place each is, and whether its value differs between passes."""

import ast
from collections.abc import Iterable, Iterator, Sequence, Set

from guards.ir.passes.actions import Action, Assignment, Attempt, assignments_in
from guards.ir.passes.places import EACH, Place, Step, Way
from guards.ir.trees import LOOK_UPS, dotted, is_same, names_in, one_or_more, root_name, spelling
from guards.syntax.expressions import target_names

_OPAQUE = ast.Constant(...)
"""In place of a value that is not followed, and may differ in each pass."""


class Variables:
    """The names that one pass assigns, and what each stands for."""

    def __init__(self, actions: Sequence[Action], given: Set[str], own_key: Set[str]) -> None:
        """The `given` names may differ from pass to pass. No two passes agree on all those in `own_key`."""
        self._given = given
        self.values: dict[str, list[ast.expr]] = {}
        """The expressions that the pass assigns to each name. For `n += 1`, that is `n + 1`."""
        self._actions = actions
        self._changed = {_changed_by(each.statement) for each in actions}
        binders: dict[str, Action] = {}
        for action in actions:
            for target, value in _bindings(action.statement):
                if isinstance(target, ast.Name):
                    self.values.setdefault(target.id, []).append(value)
                    binders.setdefault(target.id, action)
        self._own_key = own_key if self.values.keys().isdisjoint(own_key) else frozenset()
        self._begun = {
            name
            for name, values in self.values.items()
            if not all(_goes_on_from(name, each) for each in values)
        }
        self._aliases: dict[str, ast.expr] = {}
        for name, values in self.values.items():
            part = _some_part(values[0]) if len(values) == 1 and name in self._changed else None
            if (part or self._gives_a_place(name)) and not self._is_read_sooner(name, binders[name]):
                self._aliases[name] = part or values[0]

    def _gives_a_place(self, name: str) -> bool:
        """Whether the name is assigned just one place, as by `row = table[key]`, and so may be its alias.

        `row = table.get(key)` may be followed by `row = []`. An unrelated dotted name counts as a constant.
        """
        match self.values[name]:
            case [ast.Name() | ast.Attribute() as value] if path := dotted(value):
                return name in self._changed or path[0] in self.values or path[0] in self._given
            case [ast.Attribute(holder) | ast.Subscript(holder)]:
                return bool(root_name(holder))
            case [ast.Call(ast.Attribute(holder, "get" | "setdefault"), [_, *_])]:
                return bool(root_name(holder))
            case [ast.Call(ast.Attribute(holder, "get"), [_]), made]:
                return bool(root_name(holder)) and not isinstance(made, ast.BinOp)
        return False

    def _is_read_sooner(self, name: str, binder: Action) -> bool:
        sooner = (self.values[name][0], *self._aliases.values(), *(each.test for each in binder.conditions))
        return any(name in names_in(each) for each in sooner if not isinstance(each, Attempt))

    def is_alias(self, name: str) -> bool:
        """Whether it stands for a place, as after `row = table[key]`."""
        return name in self._aliases

    def is_rebound(self, tree: ast.expr) -> bool:
        """Whether it is a variable that the passes assign in turn, as a running count is."""
        return isinstance(tree, ast.Name) and tree.id in self.values and tree.id not in self._begun

    def is_own(self, name: str) -> bool:
        """Whether each pass has an object of its own under that name."""
        return name in self._given or name in self._begun

    def is_begun(self, name: str) -> bool:
        """Whether the pass starts the name afresh, as `rows = []` does and `total = total + n` does not."""
        return name in self._begun

    def kept_under(self, test: ast.AST) -> set[str]:
        """The variables that are assigned, or assigned a part, only if the test has some outcome."""
        under = (each for each in self._actions if any(one.test is test for one in each.conditions))
        return {root_name(target) for each in under for target, _ in _bindings(each.statement)}

    def resolved(self, tree: ast.expr) -> ast.expr:
        while isinstance(tree, ast.Name) and tree.id in self._aliases:
            tree = self._aliases[tree.id]
        return tree

    def place_of(self, tree: ast.expr) -> Place | None:
        match self.resolved(tree):
            case ast.Name(name):
                return Place(name)
            case ast.Attribute(holder, name):
                return (place := self.place_of(holder)) and place.then(Step(Way.ATTRIBUTE, name))
            case ast.Subscript(holder, key):
                return self.place_at(holder, key)
            case ast.Call(ast.Attribute(holder, method), [key, *_]) if method in LOOK_UPS:
                return self.place_at(holder, key)
        return None

    def place_at(self, holder: ast.expr, key: ast.expr) -> Place | None:
        return (place := self.place_of(holder)) and place.then(self._step(self.resolved(key)))

    def _step(self, key: ast.expr) -> Step:
        if key is _OPAQUE:
            return EACH
        if isinstance(key, ast.Constant):
            return Step(Way.LITERAL, spelling(key))
        names = {each.id for each in map(self.resolved, one_or_more(key)) if isinstance(each, ast.Name)}
        return Step(Way.OWN_KEY if self._own_key and self._own_key <= names else Way.KEY, ast.dump(key))

    def are_steady(self, trees: Iterable[ast.AST], keys: Set[str] = frozenset()) -> bool:
        """Whether the expressions have the same values in all the passes that agree on the keys.

        Each of the `keys` is the `ast.dump` of an expression, as in `Place.keys`.
        """
        pending, seen = list(trees), set[str]()
        for tree in pending:
            if keys and isinstance(tree, ast.expr) and ast.dump(tree) in keys:
                continue
            if tree is _OPAQUE or (isinstance(tree, ast.Name) and self._may_differ(tree.id)):
                return False
            if not isinstance(tree, ast.Name):
                pending += ast.iter_child_nodes(tree)
            elif tree.id in self._begun and tree.id not in seen:
                seen.add(tree.id)
                pending += self.values[tree.id]
        return True

    def _may_differ(self, name: str) -> bool:
        """Whether the name may differ between passes, even if the expression assigned to it is steady."""
        if name in self._aliases:
            return False
        if name in self._given or name not in self._begun:
            return name in self._given
        first, *others = self.values[name]
        return name in self._changed or not all(is_same(first, each) for each in others)


def _some_part(value: ast.expr) -> ast.expr | None:
    """The place that `row` stands for after `for row in rows` or `row = min(rows, key=len)`."""
    match value:
        case ast.Starred(rows) | ast.Call(ast.Name("max" | "min"), [rows]):
            key = _OPAQUE if isinstance(value, ast.Starred) else value
            match rows:
                case ast.Call(ast.Attribute(whole, "values"), []) | whole if dotted(whole):
                    return ast.Subscript(whole, key, ast.Load())
    return None


def _goes_on_from(name: str, value: ast.expr) -> bool:
    match value:
        case ast.Name():
            return value.id == name
        case ast.Attribute(part) | ast.Subscript(part) | ast.Starred(part):
            return _goes_on_from(name, part)
        case ast.BinOp(left, _, right):
            return _goes_on_from(name, left) or _goes_on_from(name, right)
        case ast.BoolOp(_, parts):
            return any(_goes_on_from(name, each) for each in parts)
        case ast.Call(callee, arguments):
            return any(_goes_on_from(name, each) for each in (callee, *arguments))
    return False


def _bindings(statement: ast.stmt) -> Iterator[Assignment]:
    yield from assignments_in(statement)
    if isinstance(statement, ast.AugAssign):
        yield Assignment(statement.target, ast.BinOp(statement.target, statement.op, statement.value))
    elif isinstance(statement, ast.For):
        elements = ast.Starred(statement.iter, ast.Load())
        yield from (Assignment(ast.Name(each), elements) for each in target_names(statement.target))
    else:
        yield from (Assignment(ast.Name(each), _OPAQUE) for each in _captured_by(statement) if each)


def _captured_by(statement: ast.stmt) -> Iterable[str | None]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.With(items):
            return (name for each in items if each.optional_vars for name in target_names(each.optional_vars))
        case ast.Try(handlers=handlers):
            return (each.name for each in handlers)
        case ast.Match(_, cases):
            parts = (part for each in cases for part in ast.walk(each.pattern))
            return (getattr(each, "name", None) or getattr(each, "rest", None) for each in parts)
    return ()


def _changed_by(statement: ast.stmt) -> str:
    """The name whose object it changes in place, if there is one."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(holder))):
            return root_name(holder)
        case ast.Assign([target, *_]) | ast.AugAssign(target) if not isinstance(target, ast.Name):
            return root_name(target)
    return ""
