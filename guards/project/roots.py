"""The roots: the folders that module names start from."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from guards.policy.checkout import Checkout
from guards.policy.model import Policy
from guards.project.build_settings import BuildSettings


class Root(NamedTuple):
    folder: Path
    package: tuple[str, ...] = ()
    """The name of the package that the folder is itself, where a build setting gives it one."""
    inferred: bool = False
    """It is neither the policy's choice nor a default, so a name that it repeats is no error."""


def roots_of(policy: Policy) -> list[Root]:
    if policy.roots is None:
        found = [*_of_project(policy.directory, policy.checkout)]
    else:
        found = [Root(policy.directory / each) for each in policy.roots]
    for project in policy.projects:
        found += (each._replace(inferred=True) for each in _of_project(project, policy.checkout))
    distinct: dict[str, Root] = {}
    for root in found:
        folder = os.path.normpath(root.folder)
        distinct.setdefault(folder, root._replace(folder=Path(folder)))
    return list(distinct.values())


def _of_project(directory: Path, checkout: Checkout) -> Iterator[Root]:
    if checkout.has_folder(directory / "src"):
        yield Root(directory / "src")
    yield Root(directory)
    settings = BuildSettings(directory, checkout)
    yield from _declared(directory, settings, checkout)
    for member in settings.members():
        declared = [*_declared(member, BuildSettings(member, checkout), checkout)]
        usual = member / "src" if checkout.has_folder(member / "src") else member
        yield from declared or [Root(usual, inferred=True)]


def _declared(directory: Path, settings: BuildSettings, checkout: Checkout) -> Iterator[Root]:
    for path, name in settings.folders():
        folder, package = directory / path, [*filter(None, name.replace("/", ".").split("."))]
        while package and folder.name == package[-1] and folder != directory:
            folder, package = folder.parent, package[:-1]
        if checkout.has_folder(folder):
            yield Root(folder, tuple(package), inferred=True)
