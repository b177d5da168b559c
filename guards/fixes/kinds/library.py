"""What the few builtins, methods and operators that matter to a fix give."""

import ast
from collections.abc import Sequence

from guards.fixes.kinds import model as k

_ALL = range(255)
AT_ONCE = {
    **dict.fromkeys(("builtins.list", "builtins.tuple", "builtins.dict"), range(1)),
    **dict.fromkeys(("builtins.dict.fromkeys", "collections.OrderedDict.fromkeys"), range(1)),
    **dict.fromkeys(("collections.Counter", "collections.deque", "itertools.combinations"), range(1)),
    **dict.fromkeys(("builtins.sorted", "builtins.min", "builtins.max", "itertools.permutations"), range(1)),
    "itertools.product": _ALL,
}
"""The positions of the arguments that each of these does nothing with but iterate, to the end."""
BY_DEGREES = {
    **dict.fromkeys(("builtins.enumerate", "builtins.iter", "itertools.islice"), range(1)),
    **dict.fromkeys(("builtins.map", "builtins.filter"), _ALL[1:]),
    **dict.fromkeys(("builtins.zip", "itertools.chain"), _ALL),
}
"""The same, where an element is taken only when the result is asked for one."""
_CONSTANT = {
    **dict.fromkeys(("builtins.str", "builtins.repr", "builtins.chr", "builtins.format"), k.TEXT),
    **dict.fromkeys(("builtins.len", "builtins.int", "builtins.ord"), k.INTEGER),
    **dict.fromkeys(("pathlib.Path", "pathlib.Path.cwd", "pathlib.Path.home"), k.PATH),
    "builtins.range": k.holding(k.Form.OTHER, k.INTEGER),
    "os.scandir": k.only(k.Listing(k.only(k.Atom.ENTRY), deep=False)),
}
_COPIES = {
    "builtins.set": k.Form.SET,
    "builtins.frozenset": k.Form.FROZEN_SET,
    "builtins.list": k.Form.LIST,
    "builtins.sorted": k.Form.LIST,
    "builtins.tuple": k.Form.OTHER,
    "builtins.reversed": k.Form.OTHER,
}
_TEXT_TO_TEXT = frozenset(
    """capitalize casefold format join lower lstrip removeprefix removesuffix replace rstrip strip title upper
    zfill""".split()  # noqa: SIM905
)
_PATH_TO_PATH = frozenset(
    "absolute expanduser joinpath relative_to resolve with_name with_stem with_suffix".split()  # noqa: SIM905
)
_SET_OPERATORS: dict[str, ast.operator] = {
    "copy": ast.Sub(),
    "difference": ast.Sub(),
    "intersection": ast.BitAnd(),
    "union": ast.BitOr(),
    "symmetric_difference": ast.BitXor(),
}


def called(name: str, call: ast.Call, arguments: Sequence[k.Kinds]) -> k.Kinds:
    """`arguments` are the kinds of the positional ones."""
    if name in _CONSTANT:
        return _CONSTANT[name]
    if name in _COPIES:
        return k.holding(_COPIES[name], k.elements(k.joined(arguments)))
    if name == "builtins.enumerate" and arguments:
        return k.holding(k.Form.OTHER, k.only(k.Row((k.INTEGER, k.elements(arguments[0])))))
    if name == "glob.iglob":  # all are text, or else all are bytes
        return k.only(k.Listing(k.UNKNOWN, _descends(call), is_recursive(call)))
    if name in ("os.listdir", "glob.glob"):
        is_text = bool(arguments or not call.keywords) and k.joined(arguments[:1]) <= k.TEXT | k.PATH
        return k.holding(k.Form.LIST, k.TEXT if is_text else k.UNKNOWN)
    return k.UNKNOWN


def method(receiver: k.Kind, name: str, call: ast.Call, arguments: Sequence[k.Kinds]) -> k.Kinds:
    match receiver:
        case k.Atom.TEXT if name in _TEXT_TO_TEXT:
            return k.TEXT
        case k.Atom.TEXT if name in ("split", "rsplit", "splitlines"):
            return k.holding(k.Form.LIST, k.TEXT)
        case k.Atom.PATH if name in _PATH_TO_PATH:
            return k.PATH
        case k.Atom.PATH if name in ("read_text", "as_posix"):
            return k.TEXT
        case k.Atom.PATH if name in ("iterdir", "glob", "rglob"):
            recurses = name == "rglob" or (name == "glob" and "**" in _pattern(call))
            return k.only(k.Listing(k.PATH, recurses or (name == "glob" and _descends(call)), recurses))
        case k.Group(k.Form.SET | k.Form.FROZEN_SET) if name in _SET_OPERATORS:
            return _combined(receiver, _SET_OPERATORS[name], k.joined(arguments))
        case k.Table(keys) if name == "keys":
            return k.only(k.Group(k.Form.KEYS, keys))
        case k.Table(_, values) if name == "values":
            return k.only(k.Group(k.Form.OTHER, values))
        case k.Table(keys, values) if name == "items":
            return k.only(k.Group(k.Form.OTHER, k.only(k.Row((keys, values)))))
        case k.Table(_, values) if name == "get":
            return values | (k.joined(arguments[1:]) or k.NONE)
    return k.UNKNOWN


def attribute(receiver: k.Kind, name: str) -> k.Kinds:
    match receiver, name:
        case k.Atom.PATH, "parent":
            return k.PATH
        case k.Atom.PATH, "name" | "stem" | "suffix":
            return k.TEXT
    return k.UNKNOWN


def subscript(receiver: k.Kind, index: ast.expr) -> k.Kinds:
    match receiver, index:
        case k.Atom.TEXT, _:
            return k.TEXT
        case k.Table(_, values), _:
            return values
        case k.Row(items), ast.Constant(value=int(place)) if place < len(items):
            return items[place]
        case k.Group(k.Form.LIST | k.Form.OTHER, found), ast.Constant(value=int()):
            return found
    return k.UNKNOWN


def operated(left: k.Kind, operator: ast.operator, right: k.Kinds) -> k.Kinds:
    match left, operator:
        case k.Group(k.Form.SET | k.Form.FROZEN_SET | k.Form.KEYS) as group, _:
            return _combined(group, operator, right)
        case k.Group(k.Form.LIST, found), ast.Add():
            return k.holding(k.Form.LIST, found | k.elements(right))
        case k.Group(k.Form.LIST, found), ast.Mult():
            return k.holding(k.Form.LIST, found | k.UNKNOWN if right != k.INTEGER else found)
        case k.Atom.TEXT, ast.Mod():
            return k.TEXT
        case k.Atom.PATH, ast.Div():
            return k.PATH
        case (k.Atom.TEXT, ast.Add()) | (k.Atom.INTEGER, ast.Add() | ast.Sub() | ast.Mult() | ast.Mod()):
            return right if right == k.only(left) else k.UNKNOWN
    return k.UNKNOWN


def _combined(left: k.Group, operator: ast.operator, right: k.Kinds) -> k.Kinds:
    """What is in both sets equals something on the left."""
    form = k.Form.FROZEN_SET if left.form is k.Form.FROZEN_SET else k.Form.SET
    if isinstance(operator, ast.Sub | ast.BitAnd):
        return k.holding(form, left.elements)
    if isinstance(operator, ast.BitOr | ast.BitXor):
        return k.holding(form, left.elements | k.elements(right))
    return k.UNKNOWN


def _descends(call: ast.Call) -> bool:
    """Whether a glob may read more than one folder."""
    pattern = _pattern(call)
    folder = pattern.replace("\\", "/").rpartition("/")[0]
    return "**" in pattern or any(each in folder for each in "*?[")


def is_recursive(call: ast.Call) -> bool:
    """Whether a function of `glob` may give paths of different depths."""
    return "**" in _pattern(call) and any(each.arg in ("recursive", None) for each in call.keywords)


def _pattern(call: ast.Call) -> str:
    """One that is computed may match anything."""
    match call.args:
        case [ast.Constant(value=str(pattern)), *_]:
            return pattern
    return "**"
