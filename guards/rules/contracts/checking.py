"""Runs each contract of a file, and turns what breaks it into findings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from pathlib import Path
from typing import Any

import grimp
from importlinter import Contract
from importlinter.domain.contract import InvalidContractOptions
from importlinter.domain.helpers import module_expression_to_modules, module_expressions_to_modules

from guards.policy.names import did_you_mean, within_any
from guards.policy.user_files import FileError
from guards.project.errors import Error
from guards.rules.contracts.breaches import TYPES, Breach, Reader
from guards.rules.contracts.configuration import Configuration, ConfigurationError, Options, read
from guards.rules.contracts.graph import Imports
from guards.rules.contracts.imports import RULE, Import
from guards.rules.findings import Finding, Step, fingerprint

_BY_PARENT = ", by way of a parent package, which `parent-imports = false` leaves out"
_AUTHORITY_TYPE = "guards.import_linter.AuthorityContract"
# The options that say what a contract is about. import-linter passes a wildcard that matches nothing.
_SUBJECTS = ("source_modules", "modules", "containers", "protected_modules")


def check_file(
    directory: Path,
    file: str,
    modules: Mapping[str, str],
    imports_of: Callable[[str], Sequence[Import]],
    parent_imports: bool,
) -> tuple[list[Finding], list[Error]]:
    try:
        configuration = read(directory / file)
        imports = Imports(configuration, modules, imports_of)
    except FileError as error:
        return [], [Error(file, error.line, error.reason)]
    except ConfigurationError as error:
        return [], [Error(file, None, str(error))]
    findings: dict[tuple[str, int], Finding] = {}
    errors = []
    for number, options in enumerate(configuration.contracts, 1):
        name = str(options.get("name") or options.get("id") or number)
        try:
            breaches = _breaches(name, options, configuration, imports, parent_imports)
        except ConfigurationError as error:
            errors.append(Error(file, None, f"contract '{name}': {error}"))
            continue
        for breach in sorted(breaches, key=lambda b: (len(b.modules), b.modules, b.complaint)):
            for finding in _findings(name, breach, imports, file):
                findings.setdefault((finding.fingerprint, finding.line), finding)
    return sorted(findings.values(), key=Finding.sort_key), errors


def _breaches(
    name: str, options: Options, configuration: Configuration, imports: Imports, parent_imports: bool
) -> list[Breach]:
    kind = str(options.get("type", ""))
    if kind in configuration.custom_types:
        _require_covered(configuration.custom_types[kind], options)
        return []
    if kind not in TYPES:
        raise ConfigurationError(
            f"unknown type {kind!r}{did_you_mean(kind, TYPES)}" if kind else "has no type"
        )
    contract_class, read_breaches = TYPES[kind]
    graph = imports.graph()
    try:
        contract = contract_class(name, configuration.session, options)
        _require_subjects(contract, graph)
        if kind == "forbidden" and parent_imports:
            imports.add_parents(graph, _targets(contract, graph))
        checks = list(_failed_checks(contract, graph, read_breaches, imports))
    except InvalidContractOptions as error:
        raise ConfigurationError(" ".join(f"{key}: {why}" for key, why in error.errors.items())) from error
    except Exception as error:  # import-linter and grimp raise many kinds of error for a bad contract
        raise ConfigurationError(" ".join(str(error).split()) or type(error).__name__) from error
    if not all(checks):
        raise ConfigurationError("is broken in a way that the guard cannot show; run lint-imports")
    return [each for breaches in checks for each in breaches]


def _failed_checks(
    contract: Contract, graph: grimp.ImportGraph, read_breaches: Reader, imports: Imports
) -> Iterator[list[Breach]]:
    """Checks again without the imports that were found, until no more are.

    Of the chains that share a link, import-linter shows one. A waiver for that one must not hide the others.
    """
    while not (check := contract.check(deepcopy(graph), verbose=False)).kept:
        yield (breaches := list(read_breaches(check.metadata)))
        found = {link for each in breaches for link in imports.written(each.modules)[:1]}
        if not found:
            return
        for importer, imported in found:
            graph.remove_import(importer=importer, imported=imported)


def _require_covered(target: str, options: Options) -> None:
    """A custom type is never loaded. Ours may be passed over where it stands for the policy being checked."""
    if target != _AUTHORITY_TYPE:
        raise ConfigurationError(
            f"its type is {target}, and the guard runs no code of the project; "
            "move this contract to a file that only lint-imports reads"
        )
    if "modules" in options:
        raise ConfigurationError(
            "only lint-imports checks an authority contract's own modules; "
            "make them a scope of the policy, and leave the contract with a name and a type"
        )


def _require_subjects(contract: Any, graph: grimp.ImportGraph) -> None:
    for option in _SUBJECTS:
        for expression in getattr(contract, option, None) or ():
            module_expression_to_modules(graph, expression, raise_if_unmatched=True)


def _targets(forbidden: Any, graph: grimp.ImportGraph) -> Callable[[str], bool]:
    names = {module.name for module in module_expressions_to_modules(graph, forbidden.forbidden_modules)}
    return lambda module: within_any(module, names) if forbidden.as_packages else module in names


def _findings(contract: str, breach: Breach, imports: Imports, contracts_file: str) -> Iterator[Finding]:
    """They stand at the chain's first import statement. A link to a parent package has none."""
    last, written = breach.modules[-1], imports.written(breach.modules)
    proviso = _BY_PARENT if len(written) < len(breach.modules) - 1 else ""
    importer, imported = written[0] if written else (last, last)
    for statements in _apart(imports.statements[importer, imported]) if written else [[]]:
        chain = (
            _step(
                link,
                statements if link == (importer, imported) else imports.statements.get(link, []),
                imports,
            )
            for link in pairwise(breach.modules)
        )
        yield Finding(
            rule=RULE,
            path=imports.files.get(importer) or contracts_file,
            line=statements[0].line if statements else 1,
            column=statements[0].column if statements else 1,
            scope=contract,
            symbol=importer,
            authority=last,
            phase="import",
            message=f"{breach.complaint} (contract '{contract}'){proviso}",
            fingerprint=fingerprint(contract, RULE, importer, imported, last),
            chain=(*chain, Step(last)),
            occurrences=len({statement.line for statement in statements}) or 1,
        )


def _apart(statements: Sequence[Import]) -> list[list[Import]]:
    """The statements of one link make one finding, but a waiver covers only its own."""
    groups: dict[int | None, list[Import]] = {}
    for each in statements:
        groups.setdefault(each.line if each.has_waiver else None, []).append(each)
    return list(groups.values())


def _step(link: tuple[str, str], statements: Sequence[Import], imports: Imports) -> Step:
    importer, imported = link
    file = imports.files[importer] or None
    if statements:
        return Step(importer, file, statements[0].line, statements[0].source)
    return Step(importer, file, 1 if file else None, f"(importing it runs {imported})")
