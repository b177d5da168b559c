"""`fix`: plans the fixes, and then writes them or shows them."""

import difflib
import io
import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from guards.cli import terminal
from guards.cli.selection import by_profile, engine_options, to_enforce
from guards.cli.status import Status
from guards.fixes.planning import Plan, Planner, Project, plan_all
from guards.policy import user_files
from guards.policy.checkout import DISK
from guards.policy.model import PolicyError
from guards.policy.user_files import FileError
from guards.policy.wording import counted
from guards.project.sources import Source, Sources, relative
from guards.report import baseline
from guards.report.formats import text
from guards.report.formats.escaping import printable


def fix(arguments: Namespace) -> Status:
    if arguments.profile:
        policy, paths = by_profile(arguments.profile, arguments.config, arguments.paths, DISK)
    else:
        policy, paths = to_enforce(arguments.config, arguments.paths)
    chosen = Sources(policy).modules_at(arguments.paths) if arguments.paths else set()

    def may_edit(source: Source) -> bool:
        return not arguments.paths or source.name in chosen

    with engine_options(arguments) as options:
        project = Project(policy, options, () if policy.file else paths)
        before = project.check()
        if before.errors:
            terminal.tell(*text.errors(before.errors), "Nothing was fixed, because of the above.")
            return Status.FAILED
        plan = plan_all(project, before, may_edit, unsafe=arguments.unsafe)
        waiting = 0
        if not arguments.unsafe:
            planner = Planner(project.reading(plan.contents), plan.report, may_edit)
            waiting = len(planner.plan(planner.candidates(plan.report.findings, unsafe=True)).fixes)
    terminal.tell(*(f"note: {each}" for each in plan.withheld))
    if arguments.diff:
        terminal.emit_bytes(b"".join(line for file in sorted(plan.changes) for line in _diff(file, plan)))
        terminal.tell(*_summary(plan, "Would make", waiting))
        return Status.FINDINGS if plan.fixes or plan.report.findings else Status.CLEAN
    return _write(plan, waiting)


def _write(plan: Plan, waiting: int) -> Status:
    """A file that cannot be written does not stop the others, unless they iterate a set that it does.

    Any of those that is already written gets its old text back.
    """
    problems: list[str] = []
    stuck: set[str] = set()
    written: set[str] = set()
    changes = sorted(plan.changes.items())

    def attempt(step: Callable[[Path, bytes], None], file: str, data: bytes) -> bool:
        try:
            step(Path(file), data)
        except FileError as error:
            problems.extend(error.problems)
            return False
        return True

    stuck.update(change.path for file, change in changes if not attempt(_require_writable, file, change.old))
    for file, change in changes:
        if change.path not in plan.tied_to(stuck):
            (written if attempt(user_files.replace, file, change.new) else stuck).add(change.path)
    tied = plan.tied_to(stuck) - stuck
    for file, change in changes:
        if change.path in tied and (
            change.path not in written or attempt(user_files.replace, file, change.old)
        ):
            problems.append(f"{change.path}: was left alone, as its fixes go with another file's")
        elif change.path in written:
            made = (each for each in plan.fixes if each.path == change.path)
            terminal.show(
                "".join(f"{printable(f'{each.path}:{each.line}: {each.title}')}\n" for each in made)
            )
    if problems:
        raise PolicyError(problems)
    terminal.show("".join(f"{line}\n" for line in _summary(plan, "Made", waiting)))
    return Status.FINDINGS if plan.report.findings else Status.CLEAN


def _require_writable(file: Path, old: bytes) -> None:
    try:
        current = file.read_bytes()
    except OSError as error:
        raise FileError(file, f"cannot be read: {error.strerror}") from error
    if current != old:
        raise FileError(file, "changed while the fixes were being tried, and was left alone; run `fix` again")
    if not os.access(file, os.W_OK):
        raise FileError(file, "is read-only, and was left alone")


def _summary(plan: Plan, verb: str, waiting: int) -> Iterator[str]:
    made = f"{verb} {counted(len(plan.fixes), 'fix', 'fixes')} in {counted(len(plan.changes), 'file')}"
    left = [each for each in plan.report.findings if each.path != baseline.FILE]
    yield f"{made if plan.fixes else 'Nothing to fix'}; {counted(len(left), 'finding')} left."
    if waiting:
        yield f"--unsafe would make {counted(waiting, 'fix', 'fixes')} that can change behaviour."
    if len(left) < len(plan.report.findings):
        yield "The baseline records what is no longer there; run `authority-guard baseline --prune`."


def _diff(file: str, plan: Plan) -> Iterator[bytes]:
    """In the file's own bytes, and named from the working directory, so that `patch -p1` takes it."""
    change, name = plan.changes[file], os.fsencode(relative(file, Path.cwd().resolve()))
    old, new = (io.BytesIO(each).readlines() for each in (change.old, change.new))
    end = b"\t" * (b" " in name)
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name + end, b"b/" + name + end):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
