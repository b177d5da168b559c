"""import-linter's contract types, and how each one's result is read as chains of imports."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from importlinter import Contract
from importlinter.contracts.acyclic_siblings import AcyclicSiblingsContract
from importlinter.contracts.forbidden import ForbiddenContract
from importlinter.contracts.independence import IndependenceContract
from importlinter.contracts.layers import LayersContract
from importlinter.contracts.private_modules import PrivateModulesContract
from importlinter.contracts.protected import ProtectedContract

Metadata = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Breach:
    modules: tuple[str, ...]
    """Each imports the next."""
    complaint: str


Reader = Callable[[Metadata], Iterator[Breach]]


def _modules(links: Iterable[Metadata]) -> tuple[str, ...]:
    first, *rest = links
    return first["importer"], first["imported"], *(link["imported"] for link in rest)


def _routes(importer: str, imported: str, routes: Iterable[Metadata]) -> Iterator[Breach]:
    """A route is one chain, with the other modules that can stand at its head or its tail."""
    for route in routes:
        head, *middle, tail = _modules(route["chain"])
        for first in (head, *(link["importer"] for link in route["extra_firsts"])):
            for last in (tail, *(link["imported"] for link in route["extra_lasts"])):
                yield Breach((first, *middle, last), f"{importer} may not import {imported}")


def _forbidden(metadata: Metadata) -> Iterator[Breach]:
    for pair in metadata["invalid_chains"]:
        complaint = f"{pair['downstream_module']} may not import {pair['upstream_module']}"
        for links in pair["chains"]:
            yield Breach(_modules(links), complaint)


def _layers(metadata: Metadata) -> Iterator[Breach]:
    for pair in metadata["invalid_dependencies"]:
        yield from _routes(pair["importer"], pair["imported"], pair["routes"])
    for module in metadata["undeclared_modules"]:
        yield Breach((module,), f"{module} is not listed as a layer")


def _independence(metadata: Metadata) -> Iterator[Breach]:
    for pair in metadata["invalid_chains"]:
        yield from _routes(pair["downstream_module"], pair["upstream_module"], pair["chains"])


def _protected(metadata: Metadata) -> Iterator[Breach]:
    for protected in metadata["illegal_imports"]:
        for link in protected.illegal_links:
            yield Breach(_modules([link]), f"{link['importer']} may not import {protected.top_level_module}")


def _private_modules(metadata: Metadata) -> Iterator[Breach]:
    for link in metadata["illegal_imports"]:
        yield Breach(_modules([link]), f"{link['importer']} may not import the private {link['imported']}")


def _acyclic_siblings(metadata: Metadata) -> Iterator[Breach]:
    for package, links in metadata["cycle_breakers_by_package"].items():
        for importer, imported in links:
            yield Breach((importer, imported), f"importing {imported} closes a cycle in {package}")


TYPES: Mapping[str, tuple[type[Contract], Reader]] = {
    "forbidden": (ForbiddenContract, _forbidden),
    "layers": (LayersContract, _layers),
    "independence": (IndependenceContract, _independence),
    "protected": (ProtectedContract, _protected),
    "private_modules": (PrivateModulesContract, _private_modules),
    "acyclic_siblings": (AcyclicSiblingsContract, _acyclic_siblings),
}
