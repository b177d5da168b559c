"""Reads calls, and the idioms that only look like a use of authority."""

import ast
import string
from abc import ABC

from guards.facts import model as m
from guards.facts import ordering
from guards.facts.expressions import ExpressionReader, is_numbers
from guards.facts.model import NOTHING
from guards.facts.ordering import ADDRESS, ANY_ORDER, MAPPING, SEQUENCE, Doubt, last_name, one_or_more
from guards.facts.reader import DEFERRED, ESCAPES, STAYS
from guards.facts.structure import text_of

_LONGEST_CONSTANT = 80
_RANKED = 64  # the context of an argument that is ranked by a key that can tie
_BUILD_FROM_TYPES = (".TypeAdapter", ".parse_obj_as")
_INSPECTING = frozenset({"hasattr", "callable", "type", "id", "dir", "getattr", "setattr", "delattr", "vars"})


class CallReader(ExpressionReader, ABC):
    def read_Call(self, tree: ast.Call, context: int, callee: int) -> int:
        self.notes.call(tree, self.symbol)
        origin = self.origin(tree.func)
        idiom = (
            self._idiom(tree, origin, context) if tree.args or origin in ("super", "locals", "vars") else None
        )
        if idiom is not None:
            return idiom
        name = last_name(tree.func)
        if self.scope.body().singles and (single := self._only_element(tree, name)) is not None:
            return single
        function = self._callee(tree, name, context)
        about = ADDRESS if origin in ("id", "hash") else self._rearranges(name)
        if name == "__hash__" and not self._in_hash_method():
            self.names_outside("builtins", "hash", tree)
        owner = callee if name == "partial" else function
        each = self._argument_context(tree, name, origin, context if about & ANY_ORDER else ESCAPES)
        arguments = []
        for place, argument in enumerate(tree.args):
            keyed = ADDRESS if place == 0 and name in ordering.KEYED_METHODS else 0
            node = self._argument(
                argument, each | keyed | (STAYS if name == "partial" and not place else 0), owner
            )
            arguments.append(node)
        keywords = {
            keyword.arg or "**": self._argument(keyword.value, ESCAPES if keyword.arg else STAYS, owner)
            for keyword in self._keywords(tree)
        }
        if any(isinstance(argument, ast.Starred) for argument in tree.args):
            keywords["*"] = NOTHING
        node = self.table.call(function, arguments, keywords)
        use = self.use(m.CALLS_UNORDERED if about else m.CALLS, node, tree.col_offset, callee)
        if about and not (about == ADDRESS and self._in_hash_method()):
            self.doubt(Doubt(use, about), context)
        if name in m.MUTATORS and isinstance(tree.func, ast.Attribute):
            self._mutation(tree.func, tree, arguments)
        return node

    def _only_element(self, tree: ast.Call, name: str) -> int | None:
        """Reads `s.pop()`, `iter(s)` or `list(s)` after a test of `len(s)` against 1."""
        pops = name == "pop" and not tree.args
        copies = name in ("iter", "list", "tuple") and len(tree.args) == 1
        source = getattr(tree.func, "value", None) if pops else tree.args[0] if copies else None
        if source is None or ast.unparse(source) not in self.scope.body().singles:
            return None
        node = self.read(source, STAYS)
        if pops:
            self.use(m.CHANGES, node, tree.col_offset)
        return self.each(node) if pops else self.table.box(m.EACH, self.each(node))

    def _callee(self, tree: ast.Call, method: str, context: int) -> int:
        if not isinstance(tree.func, ast.Attribute):
            return self.chain(tree.func, ESCAPES)[0]
        if method in ordering.VIEWS:
            receiver = context if method == "copy" or context & (SEQUENCE | DEFERRED) else ESCAPES
        elif method in ordering.APPENDING_METHODS or method in ("sort", "count", "remove", "add"):
            receiver = ANY_ORDER
        else:
            receiver = MAPPING if method in ordering.KEYED_METHODS or method == "update" else ESCAPES
        return self.chain(tree.func, receiver)[0]

    def _rearranges(self, name: str) -> int:
        """The doubt that a call raises if it only rearranges what it is given."""
        if name in ordering.PERMUTING_CALLS:
            return SEQUENCE
        return MAPPING if name in ordering.MAPPING_CALLS else 0

    def _argument_context(self, tree: ast.Call, name: str, origin: str, inherited: int) -> int:
        if origin in _INSPECTING:
            return STAYS
        if name in ordering.RANKING_CALLS and origin == name:
            key = next((keyword.value for keyword in tree.keywords if keyword.arg == "key"), None)
            return (
                ANY_ORDER
                if key is None or (name != "sorted" and len(tree.args) > 1) or not ordering.can_tie(name, key)
                else _RANKED
            )
        if (origin and name in ordering.ORDERLESS_CALLS) or name in ordering.SET_METHODS or name == "update":
            return ANY_ORDER | (ADDRESS if name in ("set", "frozenset") else 0)
        if name in ordering.MAPPING_CALLS and inherited & MAPPING:
            return inherited | SEQUENCE
        return inherited & (ANY_ORDER | DEFERRED) if inherited & (SEQUENCE | DEFERRED) else ESCAPES

    def _argument(self, tree: ast.expr, context: int, callee: int) -> int:
        if isinstance(tree, ast.Constant):
            value = tree.value
            if (
                value is None
                or isinstance(value, bool)
                or (isinstance(value, str) and len(value) <= _LONGEST_CONSTANT)
            ):
                return self.table.add(m.CONSTANT, value)
        looks_up = (
            isinstance(tree, ast.Call)
            and last_name(tree.func) == "get"
            and len(tree.args) == 1
            and not tree.keywords
        )
        if looks_up or (isinstance(tree, ast.Name) and tree.id in self.scope.body().maybe_none):
            return self.table.fresh(
                m.UNION, [self.read(tree, context, callee), self.table.add(m.CONSTANT, m.MAYBE_NONE)]
            )
        if context & _RANKED:
            return self.walk(tree, ESCAPES)
        node = self.read(tree, context, callee)
        return (
            self.table.add(m.UNION, (node,)) if node and last_name(tree) in self.scope.body().tested else node
        )

    def _keywords(self, tree: ast.Call) -> list[ast.keyword]:
        """`"{a}".format(**globals())` names `a` and nothing else."""
        template = text_of(tree.func.value) if isinstance(tree.func, ast.Attribute) else None
        if template is None or last_name(tree.func) != "format":
            return tree.keywords
        return [each for each in tree.keywords if each.arg or not self._reads_globals(template, each.value)]

    def _reads_globals(self, template: str, mapping: ast.expr) -> bool:
        if not isinstance(mapping, ast.Call) or self.origin(mapping.func) != "globals":
            return False
        try:
            fields = [field for _, field, _, _ in string.Formatter().parse(template) if field]
        except ValueError:
            return False
        for field in fields:
            name, *attributes = field.partition("[")[0].split(".")
            node = self.table.add(m.GLOBAL, name, False)
            for attribute in attributes:
                node = self.table.add(m.ATTRIBUTE, node, attribute)
            if name.isidentifier():
                self.use(m.NAMES, node, mapping.col_offset)
        return True

    def _mutation(self, method: ast.Attribute, tree: ast.Call, arguments: list[int]) -> None:
        last = arguments[-1] if arguments and not isinstance(tree.args[-1], ast.Constant) else NOTHING
        if method.attr in ("extend", "update"):
            content = self.table.of(m.ITEM, last, m.SLICE) if method.attr == "update" else NOTHING
            content = content or self.table.box(m.EACH, self.each(last))
        else:
            stores = method.attr in ordering.APPENDING_METHODS or method.attr in ("add", "setdefault", "put")
            content = self.table.box(
                m.VALUE if method.attr == "setdefault" else m.EACH, last if stores else NOTHING
            )
        self.adds_to(method.value, content)
        self.changes_namespace(method.value, None)
        owner = self.scope.owner_of(method.value.id) if isinstance(method.value, ast.Name) else None
        if method.attr == "sort" and owner:
            name = last_name(method.value)
            if not any(
                each.arg == "key" and ordering.can_tie("sorted", each.value) for each in tree.keywords
            ):
                owner.locals[name] = owner.get(name)._replace(doubts=())

    def _in_hash_method(self) -> bool:
        return self.scope.body().name.endswith(".__hash__")

    def _idiom(self, tree: ast.Call, origin: str, context: int) -> int | None:
        """Reads the calls that are better understood as syntax. Returns None for any other."""
        arguments = tree.args
        if origin == "super":
            function = self.scope.function()
            return self.table.add(m.SUPER, function.index) if function and function.index >= 0 else NOTHING
        if not arguments:
            return (
                NOTHING if self.scope is not self.module else self.names_outside("builtins", "globals", tree)
            )
        if any(isinstance(each, ast.Starred) for each in arguments):
            return None
        first, name = arguments[0], text_of(arguments[1]) if len(arguments) > 1 else None
        if origin in ("isinstance", "issubclass") and len(arguments) == 2:
            self.read(first, STAYS | ANY_ORDER)
            self.only_names(arguments[1])
            self._narrow(first, arguments[1])
            return NOTHING
        if origin.endswith(_BUILD_FROM_TYPES) and self.is_type_expression(first):
            for mention in self.table.nodes[self.alias(first)][2]:
                self.use(m.NAMES, mention, first.col_offset)
        if origin == "contextlib.suppress":
            self.only_names(ast.Tuple(arguments, ast.Load()))
            return NOTHING
        if origin == "type" and len(arguments) == 1:
            return self.table.of(m.ATTRIBUTE, self.read(first, STAYS | ANY_ORDER), "__class__")
        if origin in ("set", "frozenset") and is_numbers(first):
            self.read(first)
            return self._container("builtins.list")
        if origin == "getattr" and name is not None:
            node = self.read(ast.Attribute(first, name, ast.Load(), col_offset=tree.col_offset), context)
            return self.table.union(node, *[self.read(default, context) for default in arguments[2:]])
        if origin in ("setattr", "object.__setattr__") and name is not None and len(arguments) == 3:
            self.bind(
                ast.Attribute(first, name, ast.Load(), col_offset=tree.col_offset), self.read(arguments[2])
            )
            return NOTHING
        if last_name(tree.func) == "format_map" and isinstance(tree.func, ast.Attribute):
            template = text_of(tree.func.value)
            return NOTHING if template is not None and self._reads_globals(template, first) else None
        return self._typing_call(tree, self.typing_name(tree.func), context) if "." in origin else None

    def _typing_call(self, tree: ast.Call, name: str, context: int) -> int | None:
        if name == "cast" and len(tree.args) == 2:
            return self.table.union(self.annotation(tree.args[0]), self.read(tree.args[1], context))
        if name == "NewType" and len(tree.args) == 2:
            return self.table.union(
                self.alias(tree.args[1]), self.table.box(m.RESULT, self.annotation(tree.args[1]))
            )
        if name in ("TypeVar", "ParamSpec"):
            return self.table.union(
                *[self.alias(each.value) for each in tree.keywords if each.arg == "bound"]
            )
        return None

    def _narrow(self, value: ast.expr, types: ast.expr) -> None:
        """After `isinstance(p, Path)`, the local may be a Path. Sets are left out: such code is generic."""
        owner = self.scope.owner_of(value.id) if isinstance(value, ast.Name) else None
        if owner is self.scope and owner.kind == "function":
            options = one_or_more(types)
            found = [
                self.annotation(each)
                for each in options
                if "." in self.origin(each) and "Set" not in last_name(each)
            ]
            local = owner.get(last_name(value))
            owner.locals[last_name(value)] = local._replace(node=self.table.union(local.node, *found))

    def only_names(self, types: ast.expr) -> None:
        """Reads the classes of an `isinstance`, an `except` or a `case`, which are named and not used."""
        if isinstance(types, ast.Tuple):
            for each in types.elts:
                self.only_names(each)
        elif isinstance(types, ast.BinOp):
            self.only_names(types.left)
            self.only_names(types.right)
        elif isinstance(types, ast.Attribute):
            self.only_names(types.value)
        elif not isinstance(types, ast.Name):
            self.read(types, STAYS)
