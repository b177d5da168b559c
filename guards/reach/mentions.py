"""Tells from a file's text that it cannot change a global. A needless "it may" costs only a parse."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from guards.syntax.text import decode_source

REFLECTIVE = frozenset({"setattr", "delattr", "vars", "__dict__", "__setattr__", "globals"})

_WORD = re.compile(r"\w+")
_NOT_CALLED_ATTRIBUTE = re.compile(r"\.(?:[\s\\]|#.*\n)*+(\w++)(?![ \t]*[.(])")
_PLAIN_IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import[ \t](?!.*\bas\b)[\w \t,.*]+$", re.MULTILINE
)
_IMPORT = re.compile(r"(?:^|[;:])[ \t\f]*(?:from[ \t\f]+\w+|import\b.*)", re.MULTILINE)
_FINDS_MODULES = re.compile(r"\b(?:import_module|__import__|sys[ \t]*\.[ \t]*modules|import\b.*\bmodules)\b")
_QUOTED = re.compile(r"""["'](\w+)["'.]""")
_VALUE = re.compile(r"\b(\w++)(?![ \t]*(?:[.(]|import\b))")


@dataclass(slots=True)
class Handles:
    """The words by which code can get at the globals in question. Parsing adds aliases and re-exports."""

    holders: set[str] = field(default_factory=set)
    """For the modules and classes that have them."""
    attributes: set[str] = field(default_factory=set)
    """Their own last names, which an assignment has."""
    objects: set[str] = field(default_factory=set)
    """For those that hold something which can be changed in place."""
    classes: set[str] = field(default_factory=set)
    """For the holders whose instances have such an object, so that to make or call one may change it."""

    def size(self) -> int:
        return len(self.holders) + len(self.objects) + len(self.classes)


class Text:
    def __init__(self, module: str, data: bytes) -> None:
        self._module = module
        self._text = data.decode(errors="replace")
        with suppress(ValueError):  # then it is no Python, and parsing it will say so
            self._text = unicodedata.normalize("NFKC", decode_source(data))

    @cached_property
    def words(self) -> frozenset[str]:
        """With those of its own name, since a module has its own globals, and may import from its package."""
        return frozenset((*_WORD.findall(self._text), *self._module.split(".")))

    @cached_property
    def imported(self) -> frozenset[str]:
        """The words with which its imports may start, whether they are statements or calls."""
        text = self._text.replace("\\\n", " ")
        quoted = _QUOTED.findall(text) if _FINDS_MODULES.search(text) else []
        return frozenset(quoted + _WORD.findall(" ".join(_IMPORT.findall(text))))

    @cached_property
    def _targets(self) -> frozenset[str]:
        return frozenset(_NOT_CALLED_ATTRIBUTE.findall(self._text))

    @cached_property
    def _values(self) -> frozenset[str]:
        return frozenset(_VALUE.findall(_PLAIN_IMPORT.sub("", self._text)))

    def may_write(self, handles: Handles) -> bool:
        """Whether it names a holder, and also an object, an attribute to assign, or the holder as a value."""
        words = self.words
        if words.isdisjoint(handles.holders):
            return False
        return (
            not words.isdisjoint(handles.objects)
            or not words.isdisjoint(handles.classes)
            or not words.isdisjoint(REFLECTIVE)
            or "global" in words
            or "*" in self._star_imports
            or not self._targets.isdisjoint(handles.attributes)
            or not self._values.isdisjoint(handles.holders)
        )

    @cached_property
    def _star_imports(self) -> str:
        return "*" if re.search(r"import[\s\\]*\*", self._text) else ""
