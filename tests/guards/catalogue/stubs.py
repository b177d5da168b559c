"""The names that typeshed knows, in any version and on any platform. mypy ships a copy of it."""

import ast
import functools
import importlib.util
from pathlib import Path


@functools.cache
def declared_names(package):
    """Whatever the stubs of a top-level standard module, and of its C twin, define or import."""
    root = Path(importlib.util.find_spec("mypy").origin).with_name("typeshed") / "stdlib"
    names = set()
    for stem in (package, f"_{package}", *(["posixpath", "ntpath"] if package == "os" else [])):
        for file in [*root.glob(f"{stem}.pyi"), *root.glob(f"{stem}/**/*.pyi")]:
            names.update(file.relative_to(root).with_suffix("").parts)
            for node in ast.walk(ast.parse(file.read_bytes())):
                match node:
                    case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.alias():
                        names.add(node.name)
                    case ast.Name(ctx=ast.Store()):
                        names.add(node.id)
    return names
