"""`--base`: finds the policies that the same command would have run at the merge base, and applies them."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from guards.gate import engine
from guards.gate.verdict import Since
from guards.gate.weakening.findings import RULE, weakened
from guards.policy.checkout import Checkout
from guards.policy.locating import OWN_FILE, PYPROJECT, Finder, existing
from guards.policy.model import Policy, PolicyError
from guards.policy.reading import load_policy
from guards.project import checkouts, history
from guards.project.errors import Error
from guards.project.folders import Folders
from guards.project.git import SYMLINK, Git
from guards.project.repository import repository_root
from guards.report.model import Report
from guards.rules.findings import Finding, Step, merged

_BINDING_KEYS = ("'locked':", "'pinned':", "'never-with':")


@dataclass(frozen=True, slots=True)
class Command:
    """What `check` was asked, in the work tree's terms."""

    config: Path | None
    paths: Sequence[Path]
    recursive: bool
    select: Sequence[str]

    @property
    def starts(self) -> list[Path]:
        named = self.paths or [self.config.parent if self.config else Path()]
        return [Path(os.path.abspath(each)) for each in named]


class Base:
    def __init__(
        self, command: Command, since: Since, checkout: Checkout, options: engine.Options, *, accepting: bool
    ) -> None:
        self._command = command
        self._since = since
        self._checkout = checkout
        self._options = options
        self._accepting = accepting

    def reports(self, policies: Sequence[Policy]) -> list[tuple[Path, Report]]:
        """`policies` are those that the command has run. Each report comes with the folder that it is for."""
        command, since = self._command, self._since
        folders = [self._checkout.in_work_tree(each.directory) for each in policies]
        try:
            start = existing(command.starts[0]).resolve() if command.recursive else folders[0]
            git = Git.around(start, f"--base {since.base}")
        except PolicyError:
            if command.recursive:  # each policy's own report has said so, or it has a repository of its own
                return self._of_each(policies)
            raise
        fork = history.fork(git, since.base, rev=since.rev, staged=since.staged)
        is_wary = any(
            each.binds_changes or each.may_use is not None for one in policies for each in one.scopes
        )
        if not (is_wary or self._may_bind(git, fork.commit)):
            return []
        with checkouts.revision(git.top, fork.commit, git.purpose) as base:
            try:
                return list(self._judged(base, fork, policies, is_wary))
            except PolicyError as error:
                where = f"at the merge base {fork.commit[:10]}"
                problems = [f"{where}: {each.replace(f'{base.copy}{os.sep}', '')}" for each in error.problems]
                if not self._accepting:
                    raise PolicyError(f"{git.purpose}: {each}" for each in problems) from error
                unread = (
                    weakened("", Step("", "."), "", f"nothing was compared, since {each}")
                    for each in problems
                )
                return [(git.top, self._report(list(unread)))]

    def _of_each(self, policies: Sequence[Policy]) -> list[tuple[Path, Report]]:
        found = []
        for policy in policies:
            folder = self._checkout.in_work_tree(policy.directory)
            if repository_root(folder):
                command = replace(self._command, config=None, paths=[folder], recursive=False)
                base = Base(command, self._since, self._checkout, self._options, accepting=self._accepting)
                found += base.reports([policy])
        return found

    def _may_bind(self, git: Git, commit: str) -> bool:
        """Spares a copy of the base where it is plain that no policy there has a key for a change."""
        names = {OWN_FILE, PYPROJECT, *([self._command.config.name] if self._command.config else [])}
        for record in git.records("ls-tree", "-z", "-r", "--full-tree", commit):
            about, _, path = record.partition("\t")
            mode, kind, blob = about.split()
            if kind == "commit" and self._command.recursive:
                return True
            if path.rpartition("/")[2] in names and kind == "blob":
                try:
                    said = repr(tomllib.loads(git.run("cat-file", "blob", blob)))
                except tomllib.TOMLDecodeError:
                    return True
                if mode == SYMLINK or any(key in said for key in _BINDING_KEYS):
                    return True
        return False

    def _judged(
        self, base: Checkout, fork: history.Fork, policies: Sequence[Policy], is_wary: bool
    ) -> Iterator[tuple[Path, Report]]:
        files = self._files(base)
        moved = {file: each for each in policies for file in self._moved_to(each, base, fork)}
        found = [
            load_policy(file, needs_scope=False, checkout=base) for file in dict.fromkeys((*files, *moved))
        ]
        homes = {self._checkout.in_copy(base.in_work_tree(each.directory)): each for each in found}
        for home, old in homes.items():
            binds = any(each.binds_changes for each in old.scopes)
            if old.problems and (binds or is_wary or any("'locked'" in each for each in old.problems)):
                raise PolicyError(old.problems)
            if binds and (fork.paths or fork.unstaged or home not in (each.directory for each in policies)):
                from guards.gate.weakening.judging import judge

                heir = moved.get(old.directory / (old.file or ""))
                new = heir or self._heir(
                    home, policies, [each for each in policies if each.directory not in homes]
                )
                is_narrowed = new.directory != home and not (heir or self._command.recursive)
                paths = [each.resolve() for each in self._command.paths if is_narrowed]
                yield (
                    new.directory,
                    self._report(list(judge(old, new, fork, paths, self._options, has_moved=bool(heir)))),
                )

    def _files(self, base: Checkout) -> list[Path]:
        command, finder = self._command, Finder(base)
        starts = [base.in_copy(each) for each in command.starts]
        if command.config is None:
            found = [finder.nearest(existing(each)) for each in starts]
        elif base.has(named := base.in_copy(command.config)) and _holds_policy(named, finder):
            found = [named]
        else:  # the policy may have been in the other file
            beside = finder.nearest(existing(named.parent))
            found = [beside if beside and beside.parent == named.parent.resolve() else None]
        for start in starts if command.recursive else ():
            found += Folders(base).policies_below(start.resolve())
        return [
            each for each in dict.fromkeys(found) if each and base.copy and each.is_relative_to(base.copy)
        ]

    def _moved_to(self, policy: Policy, base: Checkout, fork: history.Fork) -> list[Path]:
        """The base's policies that are gone, and whose modules now lie in the same places below this one."""
        assert base.copy and base.original
        touched = [
            (base.copy / path, self._checkout.in_copy(base.original / path)) for path in sorted(fork.paths)
        ]
        gone = [old for old, new in touched if old.is_file() and not new.exists()]
        added = {new for old, new in touched if new.suffix == ".py" and not old.exists()}
        finder = Finder(base)
        return [
            file
            for file in gone
            if file.name in (OWN_FILE, PYPROJECT)
            and finder.nearest(file.parent) == file
            and any(
                policy.directory / each.relative_to(file.parent) in added
                for each in gone
                if each.is_relative_to(file.parent)
            )
        ]

    def _heir(self, home: Path, policies: Sequence[Policy], fresh: Sequence[Policy]) -> Policy:
        """The change's policy that stands where the base's did."""
        if not self._command.recursive:
            return policies[0]
        if same := [each for each in policies if each.directory == home]:
            return same[0]
        file = Finder(self._checkout).nearest(existing(home))
        if len(fresh) == 1 and not (file and file.parent == home):
            return fresh[0]
        return load_policy(file, checkout=self._checkout) if file else Policy(home, checkout=self._checkout)

    def _report(self, found: Sequence[Finding | Error]) -> Report:
        select = self._command.select
        findings = merged(each for each in found if isinstance(each, Finding))
        findings = sorted(
            (each for each in findings if not select or each.rule in select), key=Finding.sort_key
        )
        accepted = [each for each in findings if self._accepting and each.rule == RULE]
        return Report(
            findings=tuple(each for each in findings if each not in accepted),
            errors=tuple(dict.fromkeys(each for each in found if isinstance(each, Error))),
            notes=tuple(
                Error(each.path, each.line, f"{RULE}, accepted: {each.message}") for each in accepted
            ),
        )


def _holds_policy(file: Path, finder: Finder) -> bool:
    return file.name != PYPROJECT or finder.nearest(file.parent) == file.parent.resolve() / PYPROJECT
