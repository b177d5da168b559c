"""The third parties that the catalogue is derived from and checked against, as `libraries.toml` has them."""

import argparse
import importlib.metadata
import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from tests.guards.catalogue import installed

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


@dataclass(frozen=True)
class Library:
    package: str
    distribution: str
    setup: str = ""
    """Code that must run before its modules can be imported."""
    skip: Sequence[str] = ()
    """Modules that are programs, and act when they are imported."""
    samples: Sequence[str] = ()
    """Source text for its typical values. They are passed as arguments, and their methods are called."""
    trials: Sequence[str] = ()
    """What is derived by calling it: `results`, and the `words` that stand for a time or a zone."""
    fetches: bool = False
    """Where it takes a file's name, it also takes a URL."""
    host_default: str = ""
    """A parameter that is taken from the environment when it is left out."""
    crashes: Sequence[str] = ()
    """Patterns for names that end or hang the interpreter on some argument. Each other costs a restart."""
    tolerated: Mapping[str, str] = field(default_factory=dict)
    """What the check lets pass, with the reason: patterns for a name, or a function that it calls."""

    @property
    def version(self) -> str:
        return importlib.metadata.version(self.distribution)

    def load(self) -> dict[str, ModuleType]:
        """Imports its public modules. The private ones that they import are in the result too."""
        exec(self.setup, {})
        list(installed.public_modules([self.package], skip=self.skip))
        loaded = dict(sorted(sys.modules.copy().items()))
        return {
            name: module
            for name, module in loaded.items()
            if f"{name}.".startswith(f"{self.package}.") and issubclass(type(module), ModuleType)
        }


def libraries() -> Mapping[str, Library]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Library(name, **{"distribution": name, **table}) for name, table in tables.items()}


def chosen_libraries(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[Library]]:
    """Parses the command line of a script that takes the names of libraries."""
    known = libraries()
    parser.add_argument("packages", nargs="*", help="default: all in tests/guards/catalogue/libraries.toml")
    options = parser.parse_args()
    if unknown := [each for each in options.packages if each not in known]:
        parser.error(f"not in libraries.toml: {', '.join(unknown)}")
    return options, [known[each] for each in options.packages or known]
