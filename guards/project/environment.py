"""Finds the installed source of the dependencies that the policy follows."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from guards.policy.checkout import DISK
from guards.policy.model import Policy
from guards.policy.user_files import FileError
from guards.project.build_settings import BuildSettings
from guards.project.files import File, Form, Walk
from guards.project.folders import Folders
from guards.project.installs import Installs, site_directories
from guards.project.repository import repository_root
from guards.project.sources import Sources

_OWN = "the guard's own environment, and the project has no .venv; name another with --python"


def add_followed(sources: Sources, policy: Policy, python: Path | None) -> list[str]:
    """Returns a fault for each dependency that is not there."""
    if not policy.follow:
        return []
    environment = _named(python) if python else next(filter(Path.exists, _of_project(policy)), None)
    if python and not environment:
        return [f"--python: {python} does not exist, and is not on PATH"]
    if environment:
        installs, where = Installs(site_directories(environment)), str(environment)
    else:
        installs, where = Installs([Path(each) for each in sys.path if each.endswith("-packages")]), _OWN
    sources.searched.update(map(str, installs.inputs))
    for top in dict.fromkeys(name.partition(".")[0] for name in policy.follow):
        _add(sources, installs, top)
    missing = (name for name in policy.follow if sources.canonical(name) not in sources.modules)
    return [f"{policy.file}: follow: {name!r} is not installed in {where}" for name in missing]


def _named(python: Path) -> Path | None:
    found = python if python.exists() else shutil.which(python)
    return Path(found) if found else None


def _of_project(policy: Policy) -> Iterator[Path]:
    """Where its environment may be, with the likeliest first."""
    directory = policy.checkout.in_work_tree(policy.directory)
    top = repository_root(directory)
    workspace = next((each for each in directory.parents if _has_member(each, directory)), directory)
    if chosen := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield workspace / chosen
    yield from (directory / ".venv", workspace / ".venv")
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        active = os.environ.get(variable)
        if active and os.path.realpath(active) != os.path.realpath(sys.prefix):  # a hook activates its own
            yield Path(active)
    yield from (each / ".venv" for each in directory.parents if top and each.is_relative_to(top))


def _has_member(folder: Path, directory: Path) -> bool:
    """A member of a uv workspace may be a repository of its own."""
    try:
        return any(map(directory.is_relative_to, BuildSettings(folder, DISK).members()))
    except FileError:  # a file above the project need not be sound
        return False


def _add(sources: Sources, installs: Installs, top: str) -> None:
    """The first package or module of that name hides the rest. A namespace package has many portions."""
    checkout = sources.policy.checkout
    for folder, package, is_editable in installs.places(top):
        place = checkout.in_copy(folder) if is_editable else folder
        folders = sources.folders if is_editable else Folders(DISK)
        if place.is_file():
            files, package = [File((f"{package[-1]}.py",), str(place), Form.MODULE)], package[:-1]
        else:
            walk = Walk(folders, place, only=None if package else top)
            files = walk.files
            sources.searched.update(walk.entered.values())
        sources.add_followed(files, package)
        if any((*package, *each.name) == (top,) for each in files):
            return
