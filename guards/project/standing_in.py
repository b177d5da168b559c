"""With no policy file, the paths on the command line stand in for one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from guards.policy.checkout import DISK, Checkout
from guards.policy.model import Policy, PolicyError, Scope
from guards.project.sources import Sources, relative

_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


def policy_for_paths(paths: Sequence[Path], directory: Path, checkout: Checkout = DISK) -> Policy:
    """The paths are the scope. Modules are named by climbing through packages."""
    if absent := [path for path in paths if not path.exists()]:
        raise PolicyError(f"{path}: no such file or directory" for path in absent)
    directory = directory.resolve()
    climber = _Climber(directory)
    folders = dict.fromkeys(_folder_of(path, directory) for path in paths)
    roots = dict.fromkeys(root for folder in folders for root in climber.roots_of(folder))
    policy = Policy(
        directory,
        roots=tuple(relative(root, directory) for root in roots),
        projects=tuple(dict.fromkeys(filter(None, map(_project_around, roots)))),
        checkout=checkout,
    )
    sources = Sources(policy)
    names = {name for path in paths for name in sources.under(path)}
    if not names:
        raise PolicyError(f"{path}: holds no Python module" for path in paths)
    tops = sorted(name for name in names if name.rpartition(".")[0] not in names)
    return replace(policy, scopes=(Scope(tuple(tops)),))


def _folder_of(path: Path, directory: Path) -> Path:
    """Inside the working directory, a link keeps the name that it is imported by."""
    real, written = path.resolve(), Path(os.path.abspath(path))
    place = written if written.is_relative_to(directory) and written.resolve() == real else real
    return place if place.is_dir() else place.parent


def _project_around(root: Path) -> Path | None:
    """Its other code counts as it would under a policy: it may be imported, or change a global."""
    for folder in (root, *root.parents):
        if any((folder / name).is_file() for name in _PROJECT_FILES):
            return folder
        if folder.name.startswith(".") or folder.name.endswith("-packages") or (folder / ".git").exists():
            break
    return None


class _Climber:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._is_package = cache(self._looks_like_a_package)

    def roots_of(self, folder: Path) -> list[Path]:
        if not (folder / "__init__.py").is_file() and (folder / "src").is_dir():
            return [folder / "src", folder]
        while folder != folder.parent and self._is_package(folder):
            folder = folder.parent
        return [folder]

    def _looks_like_a_package(self, folder: Path) -> bool:
        """A folder with no `__init__.py` is a namespace package, if its code imports it by that name."""
        if (folder / "__init__.py").is_file():
            return True
        if not folder.name.isidentifier() or folder.name == "src" or self._directory.is_relative_to(folder):
            return False
        if (folder.parent / "__init__.py").is_file():
            return True
        if (folder / folder.name).exists() or (folder / f"{folder.name}.py").exists():
            return False
        marks = [os.fsencode(each.format(folder.name)) for each in ("from {}.", "from {} ", "import {}.")]
        return any(
            any(mark in data for mark in marks) or (file.parent == folder and b"from ." in data)
            for file in folder.rglob("*.py")
            if (data := _bytes_of(file))
        )


def _bytes_of(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""
