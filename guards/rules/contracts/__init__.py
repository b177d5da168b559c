"""`import-contract`: import-linter's own contract types, run on the guard's view of the imports.

Importing this package is cheap. import-linter is loaded by the first check.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from guards.project.errors import Error
from guards.rules.contracts.imports import Import
from guards.rules.findings import Finding

__all__ = ["Import", "check_contracts"]


def check_contracts(
    directory: Path, file: str, modules: Mapping[str, str], imports_of: Callable[[str], Sequence[Import]]
) -> tuple[list[Finding], list[Error]]:
    """Check the contracts in `file`, without importing or running the project.

    `modules` maps each first-party module to its file, or to "" for a namespace package. `file` and
    those files are relative to `directory`. `imports_of` is asked only about modules that have a file
    and lie under the root packages.
    """
    from guards.rules.contracts.checking import check_file

    return check_file(directory, file, modules, imports_of)
