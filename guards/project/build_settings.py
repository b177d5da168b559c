"""Reads where a project's packaging settings say that its importable code lies."""

import configparser
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from guards.policy.checkout import Checkout
from guards.policy.locating import PYPROJECT, read_toml
from guards.policy.user_files import FileError, read_text

SETUP_CFG = "setup.cfg"

# Keys below `[tool]`, whose values are folders that module names start from.
_ROOT_KEYS = (
    "setuptools.packages.find.where",
    "uv.build-backend.module-root",
    "pdm.build.package-dir",
    "maturin.python-source",
    "hatch.build.sources",
    "hatch.build.targets.wheel.sources",
)
# Those whose values are the folders of top-level packages.
_PACKAGE_KEYS = ("hatch.build.packages", "hatch.build.targets.wheel.packages", "scikit-build.wheel.packages")


class BuildSettings:
    """A value of the wrong type is passed over: it is for the build back end to complain of it."""

    def __init__(self, directory: Path, checkout: Checkout) -> None:
        self._directory = directory
        self._checkout = checkout
        file = directory / PYPROJECT
        self._tools = read_toml(file, checkout).get("tool") if checkout.has(file) else None

    def members(self) -> list[Path]:
        """The folders of a uv workspace's projects."""
        included, excluded = (set(self._matches(f"uv.workspace.{key}")) for key in ("members", "exclude"))
        return sorted(each for each in included - excluded if self._checkout.has(each / PYPROJECT))

    def folders(self) -> Iterator[tuple[str, str]]:
        """Each folder, with the name of the package that it is. That is empty where names start inside it."""
        for key in _ROOT_KEYS:
            yield from ((folder, "") for folder in _strings(self._value(key)))
            yield from _pairs(self._value(key))
        for key in _PACKAGE_KEYS:
            yield from ((str(PurePosixPath(folder).parent), "") for folder in _strings(self._value(key)))
        yield from ((folder, name) for name, folder in _pairs(self._value("setuptools.package-dir")))
        packages = self._value("poetry.packages")
        for each in packages if isinstance(packages, list) else ():
            yield from ((folder, "") for key, folder in _pairs(each) if key == "from")
        yield from self._in_setup_cfg()

    def _in_setup_cfg(self) -> Iterator[tuple[str, str]]:
        file, parser = self._directory / SETUP_CFG, configparser.ConfigParser(interpolation=None)
        if self._checkout.has(file):
            with suppress(FileError, configparser.Error):
                parser.read_string(read_text(file))
        for line in parser.get("options", "package_dir", fallback="").splitlines():
            name, _, folder = map(str.strip, line.partition("="))
            if folder:
                yield folder, name
        if folder := parser.get("options.packages.find", "where", fallback="").strip():
            yield folder, ""

    def _matches(self, key: str) -> Iterator[Path]:
        for pattern in _strings(self._value(key)):
            with suppress(ValueError, NotImplementedError, IndexError):  # `.`, or an absolute path
                yield from self._directory.glob(str(PurePosixPath(pattern)))

    def _value(self, key: str) -> object:
        value = self._tools
        for part in key.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        return value


def _strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _pairs(value: object) -> list[tuple[str, str]]:
    return [pair for pair in value.items() if isinstance(pair[1], str)] if isinstance(value, dict) else []
