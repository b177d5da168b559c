"""Whether a `key` can rank distinct elements equally, so that the order in which they came decides.

`sorted(names, key=len)` on a set keeps the set's order among names of one length. A value that distinct
elements may share, as they may a length, is a *figure*.
"""

import ast
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass

from guards.ir.nodes import Column, Label, Rank, Row
from guards.ir.trees import last_name, names_in, one_or_more, text_of

_CHOOSING = ("min", "max", "nlargest", "nsmallest")
MERGING = frozenset(
    """__contains__ __getitem__ abs all any bit_count bit_length bool capitalize casefold count date endswith
    find get isalnum isalpha isdigit isinstance islower isoweekday isupper len lower max min rfind round
    startswith sum title type upper weekday""".split()  # noqa: SIM905
)
"""The functions and methods of the standard library that give one result for many arguments."""
_SURE = (Rank.OWN, Rank.SHARED)
_MOST_COLUMNS = 1000
_LOOK_UPS = ("get", "__getitem__")
_COMPUTED = (ast.BinOp, ast.BoolOp, ast.Compare, ast.Constant)


@dataclass(frozen=True, slots=True)
class Ranks:
    """Works out from its text the `Rank` of a key, of a function's results, or of the columns of a row."""

    made_as: Callable[[str], ast.expr | None] = lambda name: None
    """The expression that a variable was given, if it is sure to be just that."""
    is_tally: Callable[[str], bool] = lambda name: False
    """Whether a local starts as a number and is added to."""

    def can_tie(self, function: str, key: ast.expr) -> bool | None:
        """Whether the `key` of a call of `function` can rank distinct elements equally.

        If the text does not show, a choice such as `max` is taken to tie, and a sort gives None.
        """
        rank = self._of_key(key)
        return rank is Rank.SHARED if rank in _SURE else function in _CHOOSING or None

    def _of_key(self, key: ast.expr) -> Rank:
        match key:
            case ast.Lambda(parameters, result):
                return self._of_result(result, {each.arg for each in parameters.args})
            case ast.Call(getter, places) if last_name(getter) == "itemgetter":
                return Rank.SHARED if all(map(_is_later_position, places)) else Rank.UNSURE
            case ast.Attribute(table, method) if self._gives_places(table, method):
                return Rank.OWN
        return Rank.SHARED if last_name(key) in MERGING else Rank.UNSURE

    def of_results(self, results: Sequence[ast.expr], parameters: Set[str]) -> Rank:
        """The rank of a function that returns these expressions.

        Beside another figure, as in `return ORDER[name]` and `return 99`, a place in a table is a figure too.
        """
        if len(results) > 1 and all(self._merges(each, parameters) for each in results):
            return Rank.SHARED
        ranks = {self._of_result(each, parameters) for each in results}
        return ranks.pop() if len(ranks) == 1 else Rank.UNSURE

    def _of_result(self, result: ast.expr, parameters: Set[str]) -> Rank:
        parts = [self._spelt_out(each, parameters) for each in _parts(self._spelt_out(result, parameters))]
        if any(self._is_whole(each, parameters) for each in parts):
            return Rank.OWN
        unsure = {type(each) for each in parts if not self._merges(each, parameters)}
        return Rank.DELEGATED if unsure == {ast.Call} else Rank.UNSURE if unsure else Rank.SHARED

    def row(self, tree: ast.expr, element: str, varying: Set[str]) -> Row | None:
        """The `Row` for what a loop makes for each `element`, or None if no column's rank is sure.

        A column that has none of the `varying` names may be alike in all passes, and so is a figure.
        """
        made, columns = self._written(tree, varying - {element}), []
        for label, value in _cells(made):
            cell = self._written(value, varying - {element})
            rank = Rank.SHARED if varying.isdisjoint(names_in(cell)) else self._of_result(cell, {element})
            if rank in _SURE:
                columns.append(Column(label, rank))
        maker = (last_name(made.func) or "?") if isinstance(made, ast.Call) else ""
        return Row(maker, tuple(columns)) if columns else None

    def _written(self, tree: ast.expr, names: Set[str]) -> ast.expr:
        return (isinstance(tree, ast.Name) and tree.id in names and self.made_as(tree.id)) or tree

    def _spelt_out(self, tree: ast.expr, parameters: Set[str]) -> ast.expr:
        return self._written(tree, {last_name(tree)} - parameters)

    def _is_whole(self, part: ast.expr, parameters: Set[str]) -> bool:
        """Whether the part tells all elements apart: it is the element, its text, or its place in a table."""
        match part:
            case ast.Name(name) | ast.Call(ast.Name("str" | "repr"), [ast.Name(name)]):
                return name in parameters
            case ast.Subscript(table, ast.Name(name)):
                return name in parameters and self._gives_places(table, "get")
            case ast.Call(ast.Attribute(table, method), [ast.Name(name)]):
                return name in parameters and self._gives_places(table, method)
        return False

    def _merges(self, part: ast.expr, parameters: Set[str]) -> bool:
        """Whether the part is a figure, such as `len(name)` or `costs[name]`, or is computed from figures."""
        if _is_part_of_look_up(part, parameters):
            return True
        match part:
            case ast.Subscript(ast.Call(ast.Attribute(_, "partition" | "split"))):
                return True
            case ast.Subscript(_, index):
                return isinstance(index, ast.Name | ast.Slice) or _is_later_position(index)
            case ast.Name(name):
                return self.is_tally(name)
            case ast.UnaryOp(ast.Not()):
                return True
            case ast.Call(function) if last_name(function) in MERGING:
                return True
            case ast.Call(ast.Attribute(_, "index"), [ast.Name()]):
                return True
            case ast.Call(ast.Attribute(ast.Call() as receiver)) if self._merges(receiver, parameters):
                return True
            case ast.Call(function, [_, *_] as inputs, []) if parameters.isdisjoint(names_in(function)):
                return all(self._merges(each, parameters) for each in inputs)
            case ast.IfExp(_, one, other) | ast.BinOp(one, ast.Add(), other):  # a sum may join texts
                varying = [each for each in (one, other) if not parameters.isdisjoint(names_in(each))]
                return all(self._merges(each, parameters) for each in varying or (one, other))
        return isinstance(part, _COMPUTED)

    def _gives_places(self, table: ast.expr, method: str) -> bool:
        """Whether the method gives each element a number of its own, as `ranking.index` does."""
        if method not in _LOOK_UPS:
            return method == "index"
        match self.made_as(table.id) if isinstance(table, ast.Name) else table:
            case ast.Dict(_, values) if all(isinstance(each, ast.Constant) for each in values):
                return (
                    len({each.value for each in values if isinstance(each, ast.Constant)}) == len(values) > 0
                )
            case ast.DictComp(
                _, ast.Name(value), [ast.comprehension(ast.Tuple([ast.Name(count), _]), source)]
            ):
                return value == count and last_name(getattr(source, "func", None)) == "enumerate"
        return False


def labels_read(result: ast.expr, parameters: Set[str]) -> tuple[Label | None, ...]:
    """For each part of a result, the column of a parameter that it is, or None. Empty if no part is one."""
    labels = tuple(_label(each, parameters) for each in _parts(result))
    return labels if any(each is not None for each in labels) else ()


def _parts(result: ast.expr) -> list[ast.expr]:
    return [*map(_without_sign, one_or_more(result))]


def _without_sign(part: ast.expr) -> ast.expr:
    return part.operand if isinstance(part, ast.UnaryOp) and not isinstance(part.op, ast.Not) else part


def _label(part: ast.expr, parameters: Set[str]) -> Label | None:
    match part:
        case ast.Attribute(ast.Name(name), field) if name in parameters:
            return field
        case ast.Subscript(ast.Name(name), index) if name in parameters:
            return _constant_label(index)
    return None


def _constant_label(tree: ast.expr) -> Label | None:
    match tree:
        case ast.Constant(int(place)) if place < _MOST_COLUMNS:
            return int(place)
    return text_of(tree)


def _cells(row: ast.expr) -> Iterator[tuple[Label, ast.expr]]:
    match row:
        case ast.Tuple(cells) | ast.List(cells) | ast.Call(_, cells):
            if not any(isinstance(each, ast.Starred) for each in cells):
                yield from enumerate(cells)
            yield from ((each.arg, each.value) for each in getattr(row, "keywords", ()) if each.arg)
        case ast.Dict(keys, cells):
            yield from ((text, cell) for key, cell in zip(keys, cells, strict=True) if (text := text_of(key)))


def _is_part_of_look_up(part: ast.expr, parameters: Set[str]) -> bool:
    """Whether it is such as `jobs[name].cost`."""
    match part:
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]) if (
            parameters.isdisjoint(names_in(table)) and not parameters.isdisjoint(names_in(key))
        ):
            return True
        case ast.Attribute(whole) | ast.Subscript(whole) | ast.Call(ast.Attribute(whole), []):
            return _is_part_of_look_up(whole, parameters)
    return False


def _is_later_position(index: ast.expr) -> bool:
    """Whether the index is a whole number other than 0.

    Position 0 is taken to identify a tuple, as in the items of a dict, and the others to be figures.
    """
    match index:
        case ast.Constant(int(place)) | ast.UnaryOp(ast.USub(), ast.Constant(int(place))):
            return place != 0
    return False
