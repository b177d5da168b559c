"""Holds a change to one policy of its merge base."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from guards.gate import engine
from guards.gate.weakening.locks import Locks
from guards.gate.weakening.moves import Moves
from guards.gate.weakening.pins import check_pins
from guards.gate.weakening.succession import Change
from guards.gate.weakening.versions import Version
from guards.policy.model import Policy
from guards.project.errors import Error
from guards.project.history import Fork
from guards.project.sources import relative
from guards.rules.change_surface import check_whole_change
from guards.rules.findings import Finding


def judge(
    old: Policy, new: Policy, fork: Fork, paths: Sequence[Path], options: engine.Options, *, has_moved: bool
) -> Iterator[Finding | Error]:
    """`old` lies in a copy of the merge base. `paths`, if any, are the only ones that `new` answers for.

    If the project `has_moved`, its old policy is applied in the new folder.
    """
    base, head = old.checkout, new.checkout
    assert base.original and base.copy
    top, home, here = base.original, base.in_work_tree(old.directory), head.in_work_tree(new.directory)
    carried = replace(old, directory=head.in_copy(here if has_moved else home), checkout=head)
    with ExitStack() as stack:

        def version(policy: Policy, folder: Path) -> Version:
            return Version(stack.enter_context(engine.opened(policy, options)), folder)

        before, after = version(old, base.in_copy(here)), version(new, new.directory)
        as_before = after if carried == new else version(carried, new.directory)
        touched = sorted(relative(top / path, home) for path in fork.paths)
        for policy, one in [(old, before)] if has_moved else [(old, before), (carried, as_before)]:
            for each in check_whole_change(policy, one.analysis.modules, touched):
                yield replace(each, path=relative(home / each.path, here))
        yield from check_pins(before, as_before)
        if any(each.locked for each in old.scopes):
            changed = _files(fork.paths | fork.unstaged, (base.copy, head.in_copy(top)))
            moves = Moves(before.folder, after.folder, (relative(top / path, here) for path in changed))

            def selects(path: str) -> bool:
                return not paths or any((here / path).resolve().is_relative_to(each) for each in paths)

            yield from Locks(Change(before, after, as_before, moves, selects), options).findings()


def _files(paths: frozenset[str], tops: Sequence[Path]) -> set[str]:
    """git names a submodule for all that is in it."""
    folders = ((top, top / path) for top in tops for path in paths if (top / path).is_dir())
    return {*paths, *(relative(file, top) for top, folder in folders for file in folder.rglob("*.py"))}
