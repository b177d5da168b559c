"""`diff`: finds the two versions that the command line names, and shows what authority differs."""

import os
import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from guards.cli import terminal
from guards.cli.selection import engine_options
from guards.cli.status import Status
from guards.gate.surveys import Surveyed, Surveys, Terms
from guards.policy.model import Policy, PolicyError
from guards.project import history
from guards.project.git import Git
from guards.project.repository import repository_root
from guards.report.difference import compare
from guards.report.formats import difference, text
from guards.report.selection import Selection
from guards.rules.survey import Survey


def show_diff(arguments: Namespace) -> Status:
    with engine_options(arguments) as options:
        surveys = Surveys(arguments.config, options)
        is_pair = arguments.new is not None
        first = _version(surveys, arguments.old, may_be_folder=is_pair)
        second = _version(surveys, arguments.new, may_be_folder=True) if is_pair else surveys.of_work_tree
        old = first(None)
        rules = Selection(Policy(Path(), authorities=old.terms.authorities), arguments.select).rules
        new = second(old.terms)
    found = compare(old.survey, new.survey, rules, _selector(arguments.paths, (old.survey, new.survey)))
    if arguments.format == "text":
        terminal.show(difference.as_text(found, terminal.palette()))
    else:
        terminal.emit((difference.as_json if arguments.format == "json" else difference.as_markdown)(found))
    terminal.tell(*text.errors(found.errors))
    return Status.FAILED if found.errors else Status.FINDINGS if found.gained else Status.CLEAN


def _version(surveys: Surveys, name: str, *, may_be_folder: bool) -> Callable[[Terms | None], Surveyed]:
    """A ref comes before a folder of the same name. `name/` is always the folder.

    `name...` is the merge base of that ref and HEAD.
    """
    is_folder = may_be_folder and Path(name).is_dir()
    git = commit = None
    if repository_root(Path.cwd()) and not (is_folder and name.endswith(("/", os.sep))):
        git = Git.around(Path.cwd(), f"diff {name}")
        commit = git.commit(name) or (history.fork(git, name[:-3]).commit if name.endswith("...") else None)
    if not (commit or is_folder):
        cause = (
            "not a commit" if git else f"no ref can be read, since {Path.cwd()} is not in a git repository"
        )
        folders = "not a folder, and " if may_be_folder else ""
        is_range = re.search(r"\w\.\.", name)
        hint = "give two refs apart, or one as `main...`" if is_range else "paths to select go after `--`"
        raise PolicyError(f"diff {name}: {folders}{cause}; {hint}")

    def survey(terms: Terms | None) -> Surveyed:
        try:
            found = (
                surveys.of_commit(git, commit, terms)
                if git and commit
                else surveys.of_folder(Path(name), terms)
            )
        except PolicyError as error:
            raise PolicyError(f"at {name}: {each}" for each in error.problems) from error
        found.survey.errors = [
            replace(each, message=f"at {name}: {each.message}") for each in found.survey.errors
        ]
        return found

    return survey


def _selector(paths: Sequence[Path], surveys: Sequence[Survey]) -> Callable[[str], bool]:
    """A path that holds no code in either version would pass in silence, and so is an error."""
    files = {each.files[entry.module].path for each in surveys for entry in each.entries.values()}
    if not files:
        raise PolicyError("diff: neither version holds a Python module, but for tests")

    def lies_in(file: str, path: Path) -> bool:
        return Path(os.path.abspath(file)).is_relative_to(os.path.abspath(path))

    if empty := [path for path in paths if not any(lies_in(file, path) for file in files)]:
        raise PolicyError(
            f"{path}: holds no Python module in either version, but for tests" for path in empty
        )
    return cache(lambda file: not paths or any(lies_in(file, path) for path in paths))
