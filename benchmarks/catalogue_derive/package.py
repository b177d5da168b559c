"""An imported library: its names, and which of them stand for one object."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from types import ModuleType

from benchmarks.catalogue_derive.source import read_source
from tests.guards.catalogue import installed

_PLAIN = (type(None), bool, int, float, complex, str, bytes, tuple, frozenset)
"""Two names may hold the same one of these by chance."""


class Role(Enum):
    DEFINES = "defines"
    EXPORTS = "exports"
    """The module is a package, or has the name in `__all__`."""
    USES = "uses"
    """The module imports the object for itself."""


@dataclass(frozen=True)
class Name:
    module: str
    attribute: str
    role: Role

    def __str__(self) -> str:
        return f"{self.module}.{self.attribute}"

    @property
    def is_public(self) -> bool:
        return "._" not in str(self)


@dataclass(frozen=True)
class Thing:
    value: object
    names: list[Name]


class Package:
    def __init__(self, name: str, modules: Mapping[str, ModuleType]) -> None:
        self.name = name
        self.modules = modules
        self.sources = {name: read_source(module) for name, module in modules.items()}
        self.things: dict[int, Thing] = {}
        """By the identity of their values."""
        self.constants: list[tuple[Name, object]] = []
        self.shadowed: set[str] = set()
        """Modules whose names also stand for something else, such as their main function."""
        for module_name, module in modules.items():
            for attribute, value in list(installed.members(module)):
                self._add(Name(module_name, attribute, self._role(module_name, attribute, value)), value)

    def _add(self, name: Name, value: object) -> None:
        if str(name) in self.modules and not is_module(value):
            self.shadowed.add(str(name))
        if type(value) in _PLAIN:
            self.constants.append((name, value))
        else:
            self.things.setdefault(id(value), Thing(value, [])).names.append(name)

    def _role(self, module: str, attribute: str, value: object) -> Role:
        source, contents = self.sources[module], vars(self.modules[module])
        if attribute in source.defined if source else self.owns(value):
            return Role.DEFINES
        return (
            Role.EXPORTS if "__path__" in contents or attribute in contents.get("__all__", ()) else Role.USES
        )

    def owns(self, value: object) -> bool:
        home = value.__name__ if is_module(value) else installed.attribute(value, "__module__")
        return isinstance(home, str) and f"{home}.".startswith(f"{self.name}.")


def is_module(value: object) -> bool:
    """Unlike `isinstance`, these do not wake a lazy proxy."""
    return issubclass(type(value), ModuleType)


def is_class(value: object) -> bool:
    return issubclass(type(value), type)
