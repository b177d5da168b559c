"""What a module's source says, where the imported module no longer shows it."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Source:
    defined: frozenset[str]
    """The names that it binds at its top level, other than by importing them."""
    assigned: dict[str, ast.expr]
    """Type aliases are among these, also those that only a type checker sees."""
    literals: frozenset[str]
    """The names that are bound once, to a literal."""


def read_source(module: ModuleType) -> Source | None:
    """None for a compiled module."""
    file = vars(module).get("__file__")
    return _read(Path(file)) if file and file.endswith(".py") else None


def typing_sources(package: ModuleType) -> Iterator[Source]:
    """The modules of type aliases, which may be for type checkers alone, and fail when they are imported."""
    for folder in vars(package).get("__path__", ()):
        yield from map(_read, sorted(Path(folder).glob("*typing.py")))


def _read(file: Path) -> Source:
    tree = ast.parse(file.read_bytes())
    bound: Counter[str] = Counter()
    assigned: dict[str, ast.expr] = {}
    for node in _top_level(tree):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                bound[node.name] += 1
            case ast.AugAssign(target=ast.Name(name)):
                bound[name] += 1
            case ast.Assign() | ast.AnnAssign() if node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name):
                        bound[target.id] += 1
                        assigned.setdefault(target.id, node.value)
    once = {name for name, value in assigned.items() if bound[name] == 1 and _is_literal(value)}
    if once:
        once -= {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    return Source(frozenset(bound), assigned, frozenset(once))


def _top_level(parent: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(parent):
        yield node
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _top_level(node)


def _is_literal(node: ast.expr) -> bool:
    """One that cannot change, which None is a placeholder for."""
    match node:
        case ast.Constant(value):
            return value is not None
        case ast.Tuple(parts):
            return all(map(_is_literal, parts))
        case ast.UnaryOp(operand=inner):
            return _is_literal(inner)
        case ast.BinOp(left=left, right=right):
            return _is_literal(left) and _is_literal(right)
    return False
