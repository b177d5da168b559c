"""`import-contract`: import-linter's own contract types, run on the guard's view of the imports.

Importing this package is cheap. import-linter is loaded by the first check.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from guards.policy.user_files import FileError, read_text
from guards.project.errors import Error
from guards.rules.contracts.imports import Import
from guards.rules.findings import Finding

__all__ = ["Import", "check_contracts", "find_contracts"]

# In the order in which import-linter looks.
_USUAL_FILES = {
    "setup.cfg": "importlinter",
    ".importlinter": "importlinter",
    "pyproject.toml": "tool.importlinter",
}


def find_contracts(directory: Path) -> str | None:
    """The name of the file that `lint-imports` would read there."""
    for name, section in _USUAL_FILES.items():
        with suppress(FileError):
            if re.search(rf"^\s*\[+\s*{re.escape(section)}\b", read_text(directory / name), re.MULTILINE):
                return name
    return None


def check_contracts(
    directory: Path,
    file: str,
    modules: Mapping[str, str],
    imports_of: Callable[[str], Sequence[Import]],
    *,
    parent_imports: bool = True,
) -> tuple[list[Finding], list[Error]]:
    """Check the contracts in `file`, without importing or running the project.

    `modules` maps each first-party module to its file, or to "" for a namespace package. `file` and
    those files are relative to `directory`. `imports_of` is asked only about modules that have a file
    and lie under the root packages.
    """
    from guards.rules.contracts.checking import check_file

    return check_file(directory, file, modules, imports_of, parent_imports)
