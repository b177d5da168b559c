"""What the catalogue says that a base calls on its subclasses, against the running interpreter's code."""

import dis
import importlib
import inspect
import sys
import tomllib
import types
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

import pytest

from guards.catalogue import behaviour

_TABLES = tomllib.loads(Path(behaviour.__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_PACKAGES = {name.partition(".")[0] for name in _TABLES["bases"]} & sys.stdlib_module_names
_MODULES = sorted({*_PACKAGES, "collections.abc", "html.parser"})


def _read_from_self(function):
    for load, use in pairwise(dis.get_instructions(function)):
        loaded = load.argval[-1] if isinstance(load.argval, tuple) and load.argval else load.argval
        is_local = load.opname.startswith(("LOAD_FAST", "LOAD_DEREF", "STORE_FAST_LOAD"))
        if is_local and loaded in ("self", "cls") and use.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            yield use.argval


def _public_hooks(base):
    members = {name: member for owner in reversed(base.__mro__) for name, member in vars(owner).items()}
    functions = (getattr(each, "__func__", getattr(each, "fget", each)) for each in members.values())
    names = {name for each in functions if inspect.isfunction(each) for name in _read_from_self(each)}
    found = {name: members.get(name) for name in names if name[0] != "_"}
    return {name for name, each in found.items() if inspect.isroutine(each) or isinstance(each, property)}


def test_the_reader_sees_methods_and_properties():
    class Base:
        size = property(lambda self: self.count())

        def count(self):
            return self.size + self.plain

        def unused(self, other):
            return other.unused()

    assert _public_hooks(Base) == {"count", "size"}


@pytest.mark.parametrize("module", _MODULES)
def test_each_public_method_that_a_base_calls_on_itself_is_listed(module):
    missing = {}
    for name, base in vars(importlib.import_module(module)).items():
        hooks = behaviour.standard_behaviour().hooks_of(f"{module}.{name}")
        is_own = inspect.isclass(base) and base.__module__.lstrip("_").startswith(module.partition(".")[0])
        if is_own and name[0] != "_" and hooks is not None:
            missing[name] = sorted(
                each for each in _public_hooks(base) if not any(fnmatchcase(each, one) for one in hooks)
            )
    assert {name: each for name, each in missing.items() if each} == {}


def test_each_slot_and_protocol_of_the_interpreter_is_a_special_method():
    modules = map(
        importlib.import_module, ("builtins", "collections.abc", "contextlib", "numbers", "os", "typing")
    )
    classes = [each for module in modules for each in vars(module).values() if isinstance(each, type)]
    called = {
        name
        for made in classes
        for name, member in vars(made).items()
        if name.startswith("__")
        and (
            isinstance(member, types.WrapperDescriptorType)
            or getattr(member, "__isabstractmethod__", None) is True
        )
    }
    assert {"__radd__", "__aexit__", "__fspath__"} <= called
    assert called <= {*_TABLES["methods"]["special"], *_TABLES["methods"]["making"]}
