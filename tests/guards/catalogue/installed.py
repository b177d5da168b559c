"""The modules and names that the running interpreter really has. Use it in a child: it imports them all."""

import importlib
import pkgutil
import sys
import warnings

# Importing these opens a browser, prints or starts a program; or they are not meant for import.
NEVER_IMPORTED = {
    "antigravity", "benchmarks", "conftest", "distutils", "idlelib", "lib2to3", "test", "tests", "this",
    "turtledemo",
}  # fmt: skip

MISSING = object()


def load(name):
    """The module, or None if this version, platform or build lacks it."""
    parts = name.split(".")
    if "__main__" in parts or NEVER_IMPORTED.intersection(parts):
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            return importlib.import_module(name)
        except (Exception, SystemExit):
            return None


def attribute(owner, name):
    with warnings.catch_warnings(action="ignore"):
        try:
            return getattr(owner, name)
        except Exception:
            return MISSING


def resolve(name):
    if module := load(name):
        return module
    parent, _, last = name.rpartition(".")
    owner = resolve(parent) if parent else MISSING
    return MISSING if owner is MISSING else attribute(owner, last)


def public_modules(names=None, skip=()):
    """Each public module and submodule by name, with None for one that cannot be imported."""
    for name in names or sorted(name for name in sys.stdlib_module_names if not name.startswith("_")):
        module = load(name)
        yield name, module
        # The hundred or so codecs are reached through `str.encode`, not by name.
        if name != "encodings":
            for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
                is_public = not child.name.startswith("_") and child.name not in NEVER_IMPORTED
                if is_public and f"{name}.{child.name}" not in skip:
                    yield from public_modules([f"{name}.{child.name}"], skip)


def members(owner, *, private=False):
    for name in dir(owner):
        hidden = name.startswith("__" if private else "_")
        if not hidden and (value := attribute(owner, name)) is not MISSING:
            yield name, value
