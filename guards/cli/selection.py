"""Which policy and which engine options a command line asks for."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from guards.cli.progress import progress_bar
from guards.gate import engine
from guards.policy import profiles
from guards.policy.checkout import DISK, Checkout
from guards.policy.locating import Finder
from guards.policy.model import EVERYTHING, Policy, PolicyError, Scope
from guards.policy.reading import load_policy, require_policy
from guards.project.sources import Sources
from guards.project.standing_in import policy_for_paths


def to_enforce(
    config: Path | None, paths: Sequence[Path] = (), checkout: Checkout = DISK
) -> tuple[Policy, Sequence[Path]]:
    """The policy, and the paths that select within it. A path that holds the policy selects all of it."""
    if config is None and not paths:
        return require_policy(checkout.in_copy(Path()), checkout), ()
    file = config or _nearest(paths, checkout)
    if file is None:
        return policy_for_paths(paths, checkout.in_copy(Path.cwd()), checkout), paths
    policy = load_policy(file, checkout=checkout)
    whole = any(policy.directory.is_relative_to(path.resolve()) for path in paths)
    return policy, () if whole else paths


def by_profile(
    name: str, config: Path | None, paths: Sequence[Path], checkout: Checkout
) -> tuple[Policy, Sequence[Path]]:
    """One scope with the profile. A policy, if there is one, lends its other settings, but no baseline."""
    here = checkout.in_copy(Path.cwd())
    scope = Scope(EVERYTHING, profile=profiles.profile(name))
    if file := config or _nearest(paths or [here], checkout):
        policy = replace(load_policy(file, needs_scope=False, checkout=checkout), contracts=None)
    elif (paths and [each.resolve() for each in paths] != [here.resolve()]) or (
        here / "__init__.py"
    ).is_file():
        policy = policy_for_paths(paths or [here], here, checkout)
    else:
        policy = Policy(here.resolve(), checkout=checkout)
    paths = paths or [here]
    sources = Sources(policy)
    named = {name for path in paths for name in sources.under(path)}
    if named and any(each.name not in named for each in sources.files()):
        tops = (name for name in named if name.rpartition(".")[0] not in named)
        scope = replace(scope, modules=tuple(sorted(tops)))
    return replace(policy, file=None, scopes=(scope,)), paths


def to_explore(config: Path | None, paths: Sequence[Path] = ()) -> Policy:
    """`audit` and `why` use a policy's settings where there is one, and need no scope."""
    if file := config or _nearest(paths or [Path()]):
        return load_policy(file, needs_scope=False)
    return policy_for_paths(paths, Path.cwd()) if paths else Policy(Path.cwd())


@contextmanager
def engine_options(arguments: Namespace) -> Iterator[engine.Options]:
    with progress_bar() as progress:
        yield engine.Options(
            cache=not arguments.no_cache, jobs=arguments.jobs, python=arguments.python, progress=progress
        )


def _nearest(paths: Sequence[Path], checkout: Checkout = DISK) -> Path | None:
    first, *others = paths
    finder = Finder(checkout)
    file = finder.nearest(first)
    for path in others:
        if finder.nearest(path) != file:
            raise PolicyError(
                f"{first} and {path} are not under one policy; check them apart, or choose one with --config"
            )
    return file
