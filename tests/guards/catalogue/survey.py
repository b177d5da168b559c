"""Compares the catalogue with the modules that are installed, without calling anything.

`python -m tests.guards.catalogue.survey [PACKAGE...]` prints the disagreements as JSON. With no package it
surveys the standard library.
"""

import inspect
import json
import sys
from types import ModuleType

from guards.catalogue import UNPROVEN, Catalogue, standard_catalogue
from guards.catalogue.lookup import TRAITS, VERDICTS, matches
from tests.guards.catalogue import installed
from tests.guards.catalogue.installed import MISSING


def is_free(entry):
    return entry.rule is None and not any(case.rule for case in entry.cases)


def listed_names(table):
    keys = (*VERDICTS, *TRAITS, "modules", "returns", "aliases", "cases")
    return sorted({name for key in keys for name in table.get(key, ())})


class Survey:
    def __init__(self, catalogue: Catalogue, packages=()):
        self.catalogue = catalogue
        self.packages = set(packages) or sys.stdlib_module_names
        self.modules = dict(installed.public_modules(packages))
        self.names = {
            f"{module_name}.{name}": value
            for module_name, module in self.modules.items()
            if module
            for name, value in installed.members(module, private=True)
        }
        self.public = {name: value for name, value in self.names.items() if "._" not in name}
        self.tables = {
            name: table for name, table in catalogue.tables.items() if name.split(".")[0] in self.packages
        }

    def unclassified(self):
        """Modules and public names of which the catalogue says nothing."""
        for name in self.modules:
            if self.catalogue.lookup(name).rule == UNPROVEN and name not in self.tables:
                yield name
        for name, value in self.public.items():
            entry = self.catalogue.lookup(name)
            if entry.rule == UNPROVEN and entry.kind != "module" and self._is_own(name, value):
                yield name

    def absent(self):
        """Listed names that are not here. They are typos, unless another version or platform has them."""
        for owner_name, table in self.tables.items():
            owner = installed.resolve(owner_name)
            if owner is MISSING:
                yield owner_name
            present = dir(owner) if owner is not MISSING else ()
            for name in listed_names(table):
                found = any(matches(each, name) for each in present)
                if not found and installed.resolve(f"{owner_name}.{name}") is MISSING:
                    yield f"{owner_name}.{name}"

    def handed_out(self):
        """Names that pass as pure, and are a module or an impure function under another name."""
        singled_out = self._singled_out()
        for name, value in self.names.items():
            entry = self.catalogue.lookup(name)
            if isinstance(value, ModuleType):
                if entry.rule is None and entry != self.catalogue.lookup(value.__name__):
                    yield f"{name} is {value.__name__}"
            elif is_free(entry) and (home := singled_out.get(id(value)) or self._home(value)):
                original = self.catalogue.lookup(home)
                if original.rule != UNPROVEN and not is_free(original):
                    yield f"{name} is {home}"

    def shadowed(self):
        """Names that the catalogue takes for a module, and are something else."""
        for name, value in self.public.items():
            entry = self.catalogue.lookup(name)
            module_name, _, last = name.rpartition(".")
            assumed = entry.name != name and last not in self.tables.get(module_name, {}).get("aliases", ())
            if entry.kind == "module" and assumed and not isinstance(value, ModuleType | None):
                yield name

    def misread(self):
        """Names that pass as a constant or an exception by their spelling, and are neither."""
        for name, value in self.public.items():
            module_name, _, last = name.rpartition(".")
            module = self.catalogue.lookup(module_name)
            listed = listed_names(self.catalogue.tables.get(module.name, {}))
            by_spelling = module.rule and not any(matches(last, each) for each in listed)
            entry = self.catalogue.lookup(name)
            passes = entry.rule is None and entry.name == f"{module.name}.{last}"
            if by_spelling and passes and callable(value) and not _is_exception(value):
                yield name

    def alarming(self):
        """Exception classes that count as an authority."""
        for name, value in self.public.items():
            at_home = _is_exception(value) and self._is_own(name, value)
            if at_home and self.catalogue.lookup(name).rule and name.rpartition(".")[0] in self.tables:
                yield name

    def misplaced(self):
        """Cases whose keyword and position are not one parameter of the function."""
        for owner_name, table in self.tables.items():
            for name in table.get("cases", ()):
                parameters = _parameters(installed.resolve(f"{owner_name}.{name}"))
                for case in self.catalogue.lookup(f"{owner_name}.{name}").cases:
                    if parameters is not None and not _agrees(case.argument, parameters):
                        yield f"{owner_name}.{name}{list(case.argument)}"

    def _singled_out(self):
        """The impure functions and classes of modules that are otherwise pure, by identity."""
        return {
            id(value): name
            for name, value in self.public.items()
            if (inspect.isroutine(value) or inspect.isclass(value))
            and name.rpartition(".")[0] in self.tables
            and self.catalogue.lookup(name.rpartition(".")[0]).rule is None
            and not is_free(self.catalogue.lookup(name))
        }

    def _is_own(self, name, value):
        """Whether a module defines the value, rather than importing it for its own use."""
        home = getattr(value, "__module__", None) if callable(value) else None
        package = name.split(".")[0]
        twins = {package, f"_{package}", "posix", "nt"}
        return not isinstance(value, ModuleType) and (
            not isinstance(home, str) or home.split(".")[0] in twins
        )

    def _home(self, value):
        """The name under which a function or class is defined, unless a package only re-exports it."""
        if not (inspect.isroutine(value) or inspect.isclass(value)) or _is_exception(value):
            return None
        owner = type(value.__self__) if inspect.ismethod(value) else value
        home = f"{getattr(owner, '__module__', '')}.{getattr(value, '__name__', '')}"
        return home if installed.resolve(home) is value else None


def _is_exception(value):
    return inspect.isclass(value) and issubclass(value, BaseException)


def _parameters(function):
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    return parameters[1:] if parameters and parameters[0].name == "self" else parameters


def _agrees(argument, parameters):
    keywords = [each for each in argument if isinstance(each, str)]
    positions = [each for each in argument if isinstance(each, int)]
    for position, parameter in enumerate(parameters):
        if parameter.name in keywords:
            return positions == ([] if parameter.kind is parameter.KEYWORD_ONLY else [position])
    return not keywords or any(each.kind in (each.VAR_KEYWORD, each.POSITIONAL_ONLY) for each in parameters)


QUESTIONS = ("unclassified", "absent", "handed_out", "shadowed", "misread", "alarming", "misplaced")

if __name__ == "__main__":
    survey = Survey(standard_catalogue(), sys.argv[1:])
    answers = {question: sorted(getattr(survey, question)()) for question in QUESTIONS}
    print(json.dumps({"modules": len(survey.modules), "names": len(survey.public), **answers}, indent=1))
