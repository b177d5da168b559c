"""What lies in the project and is not checked, so that a report can name it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from guards.policy.user_files import FileError, read_text
from guards.project.errors import Error
from guards.project.files import Form, Parts, as_name, python_in
from guards.project.repository import repository_root
from guards.project.roots import Root
from guards.project.sources import Source, Sources, relative

_SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.*?)"?\s*$', re.MULTILINE)
_NO_SUBMODULE = "is a submodule whose commit is not there; run `git submodule update --init --recursive`"
_RENAMED = "was not checked: two roots have one module in `{top}`, so this is named `{name}`"
_NOT_RUN = "this policy was not run; `check --recursive` runs it"


class Omissions:
    def __init__(self, sources: Sources, paths: Sequence[Path] = ()) -> None:
        """With paths, the notes are about what lies below them."""
        self._sources = sources
        self._policy = sources.policy
        self._paths = {place for path in paths for place in (path.resolve(), Path(os.path.abspath(path)))}
        self._has_other_policy = cache(self._find_other_policy)

    def errors(self) -> Iterator[Error]:
        """For guarded folders whose files cannot be seen."""
        folders = self._sources.folders
        for root, walk in self._sources.walks.items():
            for parts, folder in walk.entered.items():
                if folders.listing(folder) or not self._is_guarded(root, parts, folder, below=True):
                    continue
                if error := folders.failures.get(folder):
                    yield self._about(folder, f"cannot be listed: {error.strerror}")
                elif _is_submodule(Path(folder)):
                    yield self._about(folder, _NO_SUBMODULE)

    def notes(self) -> Iterator[Error]:
        """For Python in a guarded folder that is not taken as a module."""
        sources = self._sources
        yield from self._renamed()
        for root, walk in sources.walks.items():
            for parts, location, reason in walk.skipped:
                is_asked = self._is_selected(location) and self._is_guarded(root, parts, location)
                if is_asked and self._holds_python(location):
                    yield self._about(location, f"was not checked: {reason}")
        for each in sources.files():
            if each.form is Form.NOTEBOOK and self._policy.guards(each.name) and self._is_selected(each.file):
                sources.read(each)
                if (notebook := sources.notebooks.get(each.path)) and notebook.other_language:
                    yield self._about(
                        each.file, f"was not checked: its language is {notebook.other_language}"
                    )

    def _renamed(self) -> Iterator[Error]:
        """For a project's package that a scope would hold, but for a module that another root has too."""
        for top, roots in self._sources.naming.rivals.items():
            for root, long_top in roots.items():
                folder = str(root.folder if root.package else root.folder / top)
                is_lost = self._policy.may_guard_below(top) and not self._policy.may_guard_below(long_top)
                if is_lost and self._is_selected(folder):
                    yield self._about(folder, _RENAMED.format(top=top, name=long_top))

    def policies_not_run(self) -> Iterator[Error]:
        for file in self._sources.folders.policies_below(self._policy.directory):
            if self._is_selected(str(file)):
                yield self._about(str(file), _NOT_RUN)

    def has_other_policy(self, source: Source) -> bool:
        """Whether a policy other than ours is the nearest to the file."""
        return self._has_other_policy(os.path.dirname(source.file))

    def _find_other_policy(self, folder: str) -> bool:
        if self._policy.directory.is_relative_to(folder) or os.path.dirname(folder) == folder:
            return False
        return bool(self._sources.folders.policy_in(folder)) or self._has_other_policy(
            os.path.dirname(folder)
        )

    def _holds_python(self, location: str) -> bool:
        if os.path.basename(location) == ".git":
            return False
        return not os.path.isdir(location) or any(python_in(self._sources.folders, location))

    def _is_guarded(self, root: Root, parts: Parts, location: str, *, below: bool = False) -> bool:
        if self._policy.file is None and self._paths:
            return self._is_selected(location)
        names = ((*root.package, *as_name(*parts)), self._sources.naming.long_name(root, as_name(*parts)))
        guards = self._policy.may_guard_below if below else self._policy.guards
        return any(guards(".".join(name)) for name in names)

    def _is_selected(self, location: str) -> bool:
        return not self._paths or not self._paths.isdisjoint((Path(location), *Path(location).parents))

    def _about(self, location: str, message: str) -> Error:
        return Error(relative(location, self._policy.directory), None, message)


def _is_submodule(folder: Path) -> bool:
    if top := repository_root(folder.parent):
        with suppress(FileError):
            return relative(folder, top) in _SUBMODULE_PATH.findall(read_text(top / ".gitmodules"))
    return False
