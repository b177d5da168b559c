"""Reads an import-linter file as import-linter does, without loading the contract types that it names."""

import configparser
import re
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from importlinter.api import read_configuration
from importlinter.application.user_options import InvalidUserOptions

from guards.policy.user_files import read_text

Options = dict[str, Any]


class ConfigurationError(Exception):
    """The file, or one contract in it, cannot be checked."""


@dataclass(frozen=True, slots=True)
class Configuration:
    session: Options
    contracts: list[Options]

    @property
    def roots(self) -> list[str]:
        return list(self.session["root_packages"])

    @property
    def custom_types(self) -> dict[str, str]:
        """The dotted name of the class behind each custom contract type."""
        declarations = (line.partition(":") for line in _listed(self.session.get("contract_types", [])))
        return {name.strip(): target.strip() for name, _, target in declarations}

    def enabled(self, option: str) -> bool:
        return str(self.session.get(option)).lower() == "true"


def read(path: Path) -> Configuration:
    text = read_text(path)
    # import-linter reads only from a file, and takes a byte-order mark for text.
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, path.name)
        copy.write_text(text, encoding="utf-8")
        try:
            raw = read_configuration(str(copy))
        except FileNotFoundError as error:
            raise ConfigurationError("has no [importlinter] or [tool.importlinter] section") from error
        except KeyError as error:
            raise ConfigurationError("names no root_package or root_packages") from error
        except (InvalidUserOptions, configparser.Error, tomllib.TOMLDecodeError) as error:
            reason = re.sub(rf"[^\s']*{re.escape(Path(scratch).name)}[/\\]", "", str(error))
            reason = reason.replace("<string>", path.name)
            raise ConfigurationError(" ".join(reason.split())) from error
    session = _without_blanks(raw["session_options"])
    session["root_packages"] = [root for item in _listed(session["root_packages"]) for root in _listed(item)]
    if not session["root_packages"]:
        raise ConfigurationError("names no root_package or root_packages")
    if not raw["contracts_options"]:
        raise ConfigurationError("holds no contract")
    return Configuration(session, [_without_blanks(options) for options in raw["contracts_options"]])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [str(value)]


def _without_blanks(options: Options) -> Options:
    """A blank line inside a list of an INI file comes through as an empty item."""
    return {
        key: [item for item in value if item != ""] if isinstance(value, list) else value
        for key, value in options.items()
    }
