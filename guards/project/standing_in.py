"""With no policy file, the paths on the command line stand in for one."""

from collections.abc import Sequence
from pathlib import Path

from guards.policy.checkout import DISK, Checkout
from guards.policy.model import Policy, PolicyError, Scope
from guards.project.sources import Sources, relative


def policy_for_paths(paths: Sequence[Path], directory: Path, checkout: Checkout = DISK) -> Policy:
    """With no policy file, the paths are the scope. Modules are named by climbing through packages."""
    if absent := [path for path in paths if not path.exists()]:
        raise PolicyError(f"{path}: no such file or directory" for path in absent)
    directory = directory.resolve()
    roots = dict.fromkeys(
        relative(root, directory) for path in paths for root in _roots_of(path.resolve(), directory)
    )
    sources = Sources(Policy(directory, roots=tuple(roots), checkout=checkout))
    names = {name for path in paths for name in sources.under(path)}
    if not names:
        raise PolicyError(f"{path}: holds no Python module" for path in paths)
    tops = sorted(name for name in names if name.rpartition(".")[0] not in names)
    return Policy(directory, scopes=(Scope(tuple(tops)),), roots=tuple(roots), checkout=checkout)


def _roots_of(path: Path, directory: Path) -> list[Path]:
    """A folder with no `__init__.py` is a namespace package, if the code in it imports it by that name."""
    root = path if path.is_dir() else path.parent
    if not (root / "__init__.py").is_file() and (root / "src").is_dir() and path.is_dir():
        return [root / "src", root]
    while root != root.parent and ((root / "__init__.py").is_file() or _is_namespace(root, path, directory)):
        root = root.parent
    return [root]


def _is_namespace(folder: Path, path: Path, directory: Path) -> bool:
    if not folder.name.isidentifier() or folder.name == "src" or directory.is_relative_to(folder):
        return False
    if (folder.parent / "__init__.py").is_file():
        return True
    marks = [f"from {folder.name}.", f"from {folder.name} ", f"import {folder.name}."]
    files = [path] if path.is_file() else path.rglob("*.py")
    if (folder / folder.name).exists() or (folder / f"{folder.name}.py").exists():
        return False
    return any(
        any(mark.encode() in data for mark in marks) or (file.parent == folder and b"from ." in data)
        for file in files
        if (data := _bytes_of(file))
    )


def _bytes_of(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""
