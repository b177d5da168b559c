"""Surveys one version for `diff`: the work tree, a commit or a folder. That of a commit is cached."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from msgspec import Struct

from guards.gate import engine
from guards.policy.checkout import DISK, Checkout
from guards.policy.locating import PYPROJECT, existing, find_policy
from guards.policy.model import Policy, PolicyError
from guards.policy.reading import load_policy
from guards.project import checkouts
from guards.project.build_settings import SETUP_CFG
from guards.project.cache import FOLDER, Cache, digest, tool_digest
from guards.project.git import Git
from guards.project.sources import INSTALLED, Sources, relative
from guards.rules.survey import Survey

_PASSING = (FOLDER, "__pycache__")
_SETTINGS = (PYPROJECT, SETUP_CFG)


@dataclass(frozen=True, slots=True)
class Terms:
    """What a policy declares. The old version's terms hold for both, so a new `trusted` hides nothing."""

    trusted: tuple[str, ...] = ()
    opaque_arguments: tuple[str, ...] = ()
    authorities: tuple[tuple[str, str], ...] = ()


class Surveyed(Struct):
    survey: Survey
    terms: Terms
    strays: dict[str, str] = {}
    """A digest of each file and folder that was read and is in no commit."""
    is_repeatable: bool = True


class Surveys:
    def __init__(self, config: Path | None, options: engine.Options) -> None:
        self._config = config
        self._options = options

    def of_work_tree(self, terms: Terms | None) -> Surveyed:
        return self._survey(self._policy(DISK), Path.cwd(), terms, self._options)

    def of_folder(self, folder: Path, terms: Terms | None) -> Surveyed:
        """Nothing is written there. A policy counts only if the folder holds it itself."""
        folder, file = folder.resolve(), find_policy(folder)
        if file and file.parent == folder:
            policy = load_policy(file, needs_scope=False)
        elif (folder / "__init__.py").is_file():
            policy = Policy(folder.parent, roots=(".",))
        else:
            policy = Policy(folder)
        if self._config and not terms:
            terms = _terms_of(load_policy(self._config, needs_scope=False))
        return self._survey(policy, folder, terms, replace(self._options, cache=False), only=folder)

    def of_commit(self, git: Git, commit: str, terms: Terms | None) -> Surveyed:
        here = Path.cwd()
        home = self._config or find_policy(here)
        cache = Cache((home.parent if home else here) if self._options.cache else None)
        key = self._key(git, commit, terms)
        if payload := cache.get(key):
            known = msgspec.json.decode(payload, type=Surveyed)
            if all(_state(path) == state for path, state in known.strays.items()):
                return known
        with checkouts.revision(here, commit, git.purpose) as copy:
            try:
                found = self._survey(self._policy(copy), copy.in_copy(here), terms, self._options)
            except PolicyError as error:
                raise PolicyError(
                    each.replace(f"{copy.copy}{os.sep}", "") for each in error.problems
                ) from error
        with suppress(ValueError):  # a file's name may not be text, and JSON's integers have a limit too
            if found.is_repeatable and cache.enabled:
                cache.put(key, msgspec.json.encode(found))  # MessagePack has no wide integers
        return found

    def _key(self, git: Git, commit: str, terms: Terms | None) -> str:
        """Ignored files are read with every commit. `Surveyed.strays` covers what is in them."""
        ignored = [each for each in checkouts.ignored(git) if not any(name in each for name in _PASSING)]
        tree = git.run("rev-parse", f"{commit}^{{tree}}")
        submodules = (
            git.run("submodule", "status", "--recursive") if (git.top / ".gitmodules").exists() else ""
        )
        environment = [
            os.environ.get(each) for each in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")
        ]
        asked = (Path.cwd(), self._config, self._options.python, environment, terms)
        return digest(tool_digest(), b"survey", ascii((tree, ignored, submodules, asked)).encode())

    def _policy(self, checkout: Checkout) -> Policy:
        here = checkout.in_copy(Path.cwd())
        if self._config:
            named = checkout.in_copy(self._config)
            if named.exists() or checkout is DISK:
                return load_policy(named, needs_scope=False, checkout=checkout)
        if file := find_policy(existing(here), checkout):
            return load_policy(file, needs_scope=False, checkout=checkout)
        while (here / "__init__.py").is_file() and not (here / ".git").exists():
            here = here.parent  # a part of a package is no project
        return Policy(here, checkout=checkout)

    def _survey(
        self,
        policy: Policy,
        start: Path,
        terms: Terms | None,
        options: engine.Options,
        only: Path | None = None,
    ) -> Surveyed:
        """The paths in the survey start from `start`."""
        if policy.problems:
            raise PolicyError(policy.problems)
        terms = terms or _terms_of(policy)
        policy = replace(
            policy,
            trusted=terms.trusted,
            opaque_arguments=terms.opaque_arguments,
            authorities=terms.authorities,
        )
        with engine.opened(policy, options, whole=not only) as analysis:
            from guards.gate.surveying import survey_of

            survey = survey_of(analysis, only, may_fork=options.jobs != 1)
        prefix = relative(policy.directory, start)

        def moved(path: str) -> str:
            is_fixed = prefix == "." or not path or path.startswith(INSTALLED)
            return path if is_fixed else relative(policy.directory / path, start)

        for file in survey.files.values():
            file.path = moved(file.path)
        survey.errors = sorted((replace(each, path=moved(each.path)) for each in survey.errors), key=str)
        strays = {path: _state(path) for path in _outside_the_commit(analysis.sources)}
        return Surveyed(survey, terms, strays, analysis.modules.repeatable)


def _terms_of(policy: Policy) -> Terms:
    return Terms(policy.trusted, policy.opaque_arguments, policy.authorities)


def _outside_the_commit(sources: Sources) -> Iterator[str]:
    """Such as generated code, followed dependencies, an ignored policy, and the folders that have those."""
    policy = sources.policy
    if copy := policy.checkout.copy:
        own = (folder for walk in sources.walks.values() for folder in walk.entered.values())
        settings = [
            *(os.path.join(folder, name) for folder in (str(policy.directory), *own) for name in _SETTINGS),
            *([policy.directory / policy.file] if policy.file else ()),
        ]
        files = (each.file for each in sources.modules.values() if each.file)
        for path in (*files, *sources.searched, *filter(os.path.exists, settings)):
            if not (real := Path(os.path.realpath(path))).is_relative_to(copy):
                yield str(real)


def _state(path: str) -> str:
    try:
        if os.path.isdir(path):
            return digest(*map(os.fsencode, sorted(set(os.listdir(path)).difference(_PASSING))))
        return digest(Path(path).read_bytes())
    except OSError:
        return ""
