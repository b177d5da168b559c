"""The functions, methods and properties of a library, in one form."""

import functools
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.catalogue_derive.signatures import Parameter, parameters
from benchmarks.catalogue_derive.trials import Subject
from tests.guards.catalogue import installed
from tests.guards.catalogue.arguments import maker

_OPERATORS = ("add", "and", "floordiv", "matmul", "mod", "mul", "or", "pow", "sub", "truediv", "xor")
_ONE_SIDED = ("getitem", "gt", "invert", "iter", "neg", "pos")
_SPECIAL = {
    *(f"__{each}__" for each in _ONE_SIDED),
    *(f"__{side}{each}__" for each in _OPERATORS for side in ("", "r")),
}


@dataclass(frozen=True)
class Member:
    owner: str
    """The table that it belongs in."""
    attribute: str
    function: object
    """What has the annotations."""
    parameters: list[Parameter]
    subjects: Sequence[Subject]
    """Each gives the member itself. A method has one for each sample of its class."""
    is_data: bool = False
    of_class: type | None = None


def function_member(home: str, value: object) -> Member:
    owner, _, attribute = home.rpartition(".")
    return Member(owner, attribute, value, parameters(value), [lambda: value])


def class_members(
    home: str, made: type, samples: Sequence[str], inherited: Sequence[type]
) -> Iterator[Member]:
    """Those that it does not have from one of the `inherited` classes."""
    receivers = [maker(each) for each in samples if type(maker(each)()) is made]
    for attribute in dir(made):
        held = inspect.getattr_static(made, attribute, None)
        is_hidden = attribute.startswith("_") and attribute not in _SPECIAL
        if is_hidden or any(inspect.getattr_static(each, attribute, None) is held for each in inherited):
            continue
        subjects = [functools.partial(_bound, each, attribute) for each in receivers]
        if isinstance(held, staticmethod | classmethod):
            function = installed.attribute(made, attribute)
            subjects = [functools.partial(getattr, made, attribute)]
            yield Member(home, attribute, function, parameters(function), subjects, of_class=made)
        elif callable(held) and inspect.isroutine(held):
            yield Member(home, attribute, held, parameters(held, unbound=True), subjects, of_class=made)
        elif hasattr(type(held), "__get__") and not callable(held):
            getter = getattr(held, "fget", None) or getattr(held, "func", None)
            yield Member(home, attribute, getter, [], subjects, is_data=True, of_class=made)


def _bound(receiver: Subject, attribute: str) -> object:
    return getattr(receiver(), attribute)
