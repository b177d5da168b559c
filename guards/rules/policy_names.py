"""Checks that each name in the policy matches something. A misspelt one would otherwise guard nothing."""

from collections.abc import Iterator

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.resolver import Kind
from guards.policy.model import Policy, Scope
from guards.policy.names import did_you_mean
from guards.reach.test_modules import TestModules
from guards.rules.extent import PACKAGE_FILE, Extent, matches
from guards.rules.references import symbols_named


def faults(answers: Answers, policy: Policy) -> Iterator[str]:
    where = f"{policy.file}: " if policy.file else ""
    for root in policy.roots or ():
        if not policy.checkout.has_folder(policy.directory / root):
            yield f"{where}roots: {root!r} is not a directory"
    for scope in policy.scopes:
        yield from (where + fault for fault in _scope_faults(answers, scope))
    declared = {
        "trusted": policy.trusted,
        "opaque-arguments": policy.opaque_arguments,
        "authorities": [name for name, _ in policy.authorities],
    }
    for key, names in declared.items():
        for name in names:
            if _is_own(answers, name):
                yield from (f"{where}{key}: {fault}" for fault in _unmatched(answers, name))


def _is_own(answers: Answers, name: str) -> bool:
    return answers.inference.resolver.module(name.partition(".")[0]).kind is Kind.MODULE


def _scope_faults(answers: Answers, scope: Scope) -> Iterator[str]:
    modules = answers.modules.sources.modules
    unmatched = [
        (key, entry)
        for key, entries in (("modules", scope.modules), ("exclude", scope.exclude))
        for entry in entries
        if not matches(entry, answers.modules)
    ]
    for key, entry in unmatched:
        home = answers.modules.sources.home(entry)
        symbols = map(answers.modules[home].symbol_name, answers.modules[home].symbols) if home else ()
        as_module = entry.removesuffix(".py")
        choices = [as_module] if as_module in modules else {*modules, *symbols}
        yield f"{key}: {entry!r} matches no module{did_you_mean(entry, choices)}"
    for name in scope.allow_import_time:
        package = modules.get(name.removesuffix(PACKAGE_FILE))
        if name not in modules and not (package and package.is_package):
            yield f"allow-import-time: {name!r} matches no module{did_you_mean(name, modules)}"
    extent = Extent(answers.modules, scope, TestModules(answers.modules), with_tests=True)
    if not unmatched and not any(source.path and extent.touches(name) for name, source in modules.items()):
        yield f"the scope {scope.name!r} holds no modules"
    named = {"handles": scope.handles, "entry-points": scope.entry_points, "boundaries": scope.boundaries}
    for key, names in named.items():
        for name in filter(lambda each: _is_own(answers, each), names):
            yield from (f"{key}: {fault}" for fault in _unmatched(answers, name))
    for name in scope.pinned:
        if not symbols_named(answers, name):
            own = f"{name!r} is not defined in the project"
            yield f"pinned: {next(_unmatched(answers, name), own)}"
    for table in scope.static_tables:
        found = list(_unmatched(answers, table))
        yield from (f"static-tables: {fault}" for fault in found)
        if not found and (table in modules or table.rpartition(".")[0] not in modules):
            yield f"static-tables: {table!r} is not a module-level variable"


def _unmatched(answers: Answers, name: str) -> Iterator[str]:
    modules = answers.modules.sources.modules
    home = answers.modules.sources.home(name)
    if home == name:
        return
    choices = set(modules)
    if home:
        module, (first, *rest) = answers.modules[home], name[len(home) + 1 :].split(".")
        choices |= {
            f"{home}.{each}"
            for each in (*module.variables, *(each.name for each in module.facts.symbols))
            if each
        }
        targets = answers.inference.resolver.attribute(home, first)
        if module.source.native or not any(target.kind is Kind.MISSING for target in targets):
            is_defined = all(target.kind is Kind.DEFINITION for target in targets)
            made = [each.id for each in answers.inference.evaluator.targets(targets) if type(each) is v.Class]
            classes = answers.inference.classes
            if not (rest and made and is_defined) or any(
                classes.lineage(each).outside or rest[0] in classes.names(each) for each in made
            ):
                return
    yield f"{name!r} matches nothing in the project{did_you_mean(name, choices)}"
