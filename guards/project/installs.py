"""Reads from an environment's files where its Python would look for a package. No interpreter is run."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from guards.policy.user_files import read_text

_SITES = (
    "local/lib/{}/dist-packages",
    "lib/{}/site-packages",
    "lib64/{}/site-packages",
    "lib/{}/dist-packages",
)
_VERSION = re.compile(r"\d+\.\d+")
_IMPORT = re.compile(r"import[ \t]+(\w+)")


class Place(NamedTuple):
    path: Path
    package: tuple[str, ...] = ()
    """The package or module that the path is. If empty, the path is a folder of packages."""
    is_editable: bool = False


def site_directories(python: Path) -> list[Path]:
    """`python` is an interpreter, an environment or a folder of packages."""
    python = python.absolute()
    for prefix in [python] if python.is_dir() else python.parents[:2]:
        if (prefix / "pyvenv.cfg").is_file():
            return _of_virtual(prefix)
    if python.is_dir():
        return _of_prefix(python, _version_of(python / "bin/python")) or [python]
    return [
        each for prefix in python.resolve().parents[:2] for each in _of_prefix(prefix, _version_of(python))
    ]


def _of_virtual(prefix: Path) -> list[Path]:
    lines = (line.partition("=") for line in read_text(prefix / "pyvenv.cfg").split("\n"))
    settings = {key.strip().lower(): value.strip() for key, _, value in lines}
    number = _VERSION.match(settings.get("version") or settings.get("version_info") or "")
    version = number[0] if number else _version_of(prefix / "bin/python")
    sites = _of_prefix(prefix, version)
    if settings.get("include-system-site-packages", "").lower() == "true" and "home" in settings:
        home = Path(settings["home"])
        sites += (each for base in (home.parent, home) for each in _of_prefix(base, version))
    return sites


def _version_of(interpreter: Path) -> str | None:
    number = _VERSION.search(os.path.basename(os.path.realpath(interpreter)))
    return number[0] if number else None


def _of_prefix(prefix: Path, version: str | None) -> list[Path]:
    """An upgrade in place leaves the folder of the older version behind."""
    names = [f"python{version}", f"python{version}t", f"pypy{version}"] if version else ["python*", "pypy*"]
    patterns = [*(each.format(name) for each in _SITES for name in (*names, "python3")), "Lib/site-packages"]
    return list(dict.fromkeys(site for pattern in patterns for site in sorted(prefix.glob(pattern))))


class Installs:
    """The folders of packages, and what their `.pth` files add."""

    def __init__(self, sites: Sequence[Path]) -> None:
        self._places: list[Place] = []
        self.inputs = [*sites]
        """The folders and files that decide where a package is found."""
        mapped: list[Place] = []
        for site in sites:
            files = [each for each in sorted(site.glob("[!.]*.pth")) if each.is_file()]
            self.inputs += files
            self._places.append(Place(site))
            for line in chain.from_iterable(map(_pth_lines, files)):
                if statement := _IMPORT.match(line):
                    self.inputs.append(finder := site / f"{statement[1]}.py")
                    mapped += _mapped_by(finder)
                elif os.path.isdir(site / line):
                    folder = Path(os.path.normpath(site / line))
                    self._places.append(Place(folder, is_editable=not folder.is_relative_to(site)))
        self._places += mapped  # Python asks such finders last

    def places(self, top: str) -> list[Place]:
        return [each for each in self._places if each.package[:1] in ((), (top,))]


def _pth_lines(file: Path) -> Iterator[str]:
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    return (line.rstrip() for line in lines if line.strip() and not line.startswith("#"))


def _mapped_by(finder: Path) -> Iterator[Place]:
    """An editable install may write a module that maps names to paths, as setuptools and `editables` do."""
    pairs: list[tuple[object, object]] = []
    with suppress(OSError, SyntaxError, ValueError):
        for statement in ast.parse(finder.read_bytes()).body:
            match statement:
                case ast.Assign([ast.Name("MAPPING")], ast.Dict() as mapping) | ast.AnnAssign(
                    ast.Name("MAPPING"), _, ast.Dict() as mapping
                ):
                    pairs += ast.literal_eval(mapping).items()
                case ast.Expr(ast.Call(ast.Attribute(_, "map_module"), [name, path])):
                    pairs.append((ast.literal_eval(name), ast.literal_eval(path)))
    for each, where in pairs:
        place = Path(str(where).removesuffix("__init__.py"))
        yield Place(place if place.exists() else Path(f"{place}.py"), tuple(str(each).split(".")), True)
