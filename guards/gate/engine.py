"""The engine's entry points. When nothing has changed, `check` answers without loading the analysis."""

import gc
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from guards.policy.model import Policy, PolicyError, Scope
from guards.project.cache import Cache, digest, tool_digest
from guards.project.environment import add_followed
from guards.project.errors import Error
from guards.project.modules import Modules, Progress
from guards.project.sources import Sources, relative
from guards.report.model import Audit, Report
from guards.rules.findings import Reach

if TYPE_CHECKING:
    from guards.gate.analysis import Analysis


@dataclass(frozen=True, slots=True)
class Options:
    cache: bool = True
    jobs: int | None = None
    python: Path | None = None
    progress: Progress | None = None
    """Told how many files are parsed, and how many are known to need it."""
    upgrading: bool = False
    """A version 1 baseline is to be applied, which needs more said of each finding."""


_DEFAULTS = Options()


class _Run:
    def __init__(self, policy: Policy, options: Options) -> None:
        self.policy = policy
        self.options = options
        self.cache = Cache(policy.directory if options.cache else None)
        self.sources = Sources(policy)
        self.faults = add_followed(self.sources, policy, options.python)
        self.modules = Modules(self.sources, self.cache, options.jobs, options.progress)

    @contextmanager
    def analysis(self) -> Iterator["Analysis"]:
        """Inference makes millions of objects and little garbage, so collecting would only slow it."""
        from guards.gate.analysis import Analysis
        from guards.infer import widening

        collecting = gc.isenabled()
        gc.disable()
        try:
            analysis = Analysis(self.policy, self.modules, self.faults, widening.CAPS)
            yield analysis
            if self.modules.repeatable:
                analysis.answers.snapshot.save()
        finally:
            self.modules.stop()
            if collecting:
                if not gc.get_freeze_count():
                    # This files the objects as old, so that the next collection stays small.
                    gc.freeze()
                    gc.unfreeze()
                gc.enable()

    def key(self, paths: Sequence[Path]) -> str:
        """Covers all that a report depends on. Any file may change a global, so that is every file."""
        contracts = self.policy.directory / (self.policy.contracts or "")
        asked = (
            self.policy,
            self.sources.roots,
            [os.path.realpath(path) for path in paths],
            self.faults,
            self.options.upgrading,
            sys.version,
        )
        found = [
            (each.name, each.path, self.modules.key_of(each.name)) for each in self.sources.modules.values()
        ]
        described = ascii((asked, found, self.sources.clashes, self.sources.unreadable))
        return digest(
            tool_digest(), described.encode(), _bytes_of(contracts) if self.policy.contracts else b""
        )


def check(policy: Policy, paths: Sequence[Path] = (), options: Options = _DEFAULTS) -> Report:
    """Paths select within the policy's scopes."""
    run = _Run(policy, options)
    key = run.key(paths) if options.cache else ""
    if stored := run.cache.get(key):
        return _decode(stored)
    if not paths and not policy.problems:  # the parsers can start while the analysis is imported
        run.modules.request(
            name for name in sorted(run.sources.modules) if any(each.holds(name) for each in policy.scopes)
        )
    with run.analysis() as analysis:
        report = analysis.check(paths, upgrading=options.upgrading)
    if options.cache and run.modules.repeatable:
        run.cache.put(key, _encode(report))
        run.cache.trim([key, analysis.answers.snapshot.key, *map(run.modules.key_of, run.sources.modules)])
    return report


def audit(policy: Policy, paths: Sequence[Path] = (), options: Options = _DEFAULTS) -> Audit:
    """With no paths, every first-party module but the tests. The policy's scopes play no part."""
    with _Run(policy, options).analysis() as analysis:
        return analysis.audit(paths)


def why(
    policy: Policy, symbol: str, options: Options = _DEFAULTS
) -> tuple[tuple[Reach, ...], tuple[Error, ...]]:
    with _Run(policy, options).analysis() as analysis:
        return analysis.why(symbol)


def policy_for_paths(paths: Sequence[Path], directory: Path) -> Policy:
    """With no policy file, the paths are the scope. Modules are named by climbing through packages."""
    if absent := [path for path in paths if not path.exists()]:
        raise PolicyError(f"{path}: no such file or directory" for path in absent)
    directory = directory.resolve()
    roots = dict.fromkeys(
        relative(root, directory) for path in paths for root in _roots_of(path.resolve(), directory)
    )
    sources = Sources(Policy(directory, roots=tuple(roots)))
    names = {name for path in paths for name in sources.under(path)}
    if not names:
        raise PolicyError(f"{path}: holds no Python module" for path in paths)
    tops = sorted(name for name in names if name.rpartition(".")[0] not in names)
    return Policy(directory, scopes=(Scope(tuple(tops)),), roots=tuple(roots))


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


def _encode(report: Report) -> bytes:
    """By way of `json`, since a file's name may hold what is not text."""
    return json.dumps(msgspec.to_builtins(report), separators=(",", ":")).encode()


def _decode(payload: bytes) -> Report:
    return msgspec.convert(json.loads(payload), Report)
