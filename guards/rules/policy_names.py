"""Checks that each name in the policy matches something. A misspelt one would otherwise guard nothing."""

from collections.abc import Iterator

from guards.linker import values as v
from guards.linker.graph import Graph
from guards.linker.resolver import MISSING, SYMBOL
from guards.policy.model import Policy, Scope
from guards.policy.names import did_you_mean


def faults(graph: Graph, policy: Policy) -> Iterator[str]:
    where = f"{policy.file}: " if policy.file else ""
    for root in policy.roots or ():
        if not (policy.directory / root).is_dir():
            yield f"{where}roots: {root!r} is not a directory"
    for scope in policy.scopes:
        yield from (where + fault for fault in _scope_faults(graph, scope))
    declared = {
        "trusted": policy.trusted,
        "opaque-arguments": policy.opaque_arguments,
        "authorities": [name for name, _ in policy.authorities],
    }
    for key, names in declared.items():
        for name in names:
            if graph.evaluator.resolver.module(name.partition(".")[0]).kind == v.MODULE:
                yield from (f"{where}{key}: {fault}" for fault in _unmatched(graph, name))


def _scope_faults(graph: Graph, scope: Scope) -> Iterator[str]:
    modules = graph.modules.sources.modules
    named = {"modules": scope.modules, "exclude": scope.exclude, "allow-import-time": scope.allow_import_time}
    for key, names in named.items():
        for name in names:
            if name not in modules:
                yield f"{key}: {name!r} matches no module{did_you_mean(name, modules)}"
    if all(name in modules for name in scope.modules) and not any(
        source.path and scope.holds(name) for name, source in modules.items()
    ):
        yield f"the scope {scope.name!r} holds no modules"
    for table in scope.static_tables:
        found = list(_unmatched(graph, table))
        yield from (f"static-tables: {fault}" for fault in found)
        if not found and (table in modules or table.rpartition(".")[0] not in modules):
            yield f"static-tables: {table!r} is not a module-level variable"


def _unmatched(graph: Graph, name: str) -> Iterator[str]:
    modules = graph.modules.sources.modules
    home = graph.modules.sources.home(name)
    if home == name:
        return
    choices = set(modules)
    if home:
        module, (first, *rest) = graph.modules[home], name[len(home) + 1 :].split(".")
        choices |= {
            f"{home}.{each}"
            for each in (*module.facts.globals, *(each.name for each in module.facts.symbols))
        }
        targets = graph.evaluator.resolver.attribute(home, first)
        classes = [each for each in graph.evaluator.targets(targets) if each[0] == v.CLASS]
        if module.source.native or not any(target.kind == MISSING for target in targets):
            is_class = classes and all(target.kind == SYMBOL for target in targets)
            lineages = [each for made in classes for each in graph.evaluator.ancestry(made)]
            if not (rest and is_class) or any(
                each[0] == v.OUTSIDE or rest[0] in graph.evaluator.class_(each).members for each in lineages
            ):
                return
    yield f"{name!r} matches nothing in the project{did_you_mean(name, choices)}"
