"""The project's import statements, as the contracts take them: by the names that the code writes."""

from collections.abc import Iterator, Sequence

from guards.policy.model import Policy
from guards.policy.names import lineage
from guards.policy.reading import UNTRACKED
from guards.project.errors import Error
from guards.project.files import Form
from guards.project.imports import absolute
from guards.project.modules import Modules
from guards.rules.contracts import Import, check_contracts
from guards.rules.contracts.imports import RULE
from guards.rules.findings import Finding


class Statements:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        files = [each for each in modules.sources.files() if each.form is Form.MODULE]
        self._sources = {each.alias: each for each in files if each.alias} | {
            each.name: each for each in files
        }
        self._unread: list[Error] = []
        self.offsets: dict[tuple[str, int], tuple[str, int]] = {}
        """For the path and line of each statement that was read, its module and its offset."""

    def check(self, policy: Policy) -> tuple[list[Finding], list[Error]]:
        file = str(policy.contracts)
        if policy.checkout.hides(policy.directory / file):
            return [], [Error(file, None, UNTRACKED)]
        paths = {package: "" for name in self._sources for package in lineage(name)}
        paths |= {name: each.path for name, each in self._sources.items()}
        findings, errors = check_contracts(
            policy.directory, file, paths, self._imports_of, parent_imports=policy.parent_imports
        )
        return findings, errors + self._unread

    def _imports_of(self, name: str) -> Sequence[Import]:
        if self._sources[name].name not in self._modules.loaded:
            top = name.partition(".")[0]
            self._modules.request(
                each.name for other, each in self._sources.items() if other.partition(".")[0] == top
            )
        return [*self._statements(name)]

    def _statements(self, name: str) -> Iterator[Import]:
        module = self._modules[self._sources[name].name]
        self._unread += filter(None, [module.error])
        for statement in module.facts.imports:
            base = absolute(name, statement.module, is_package=module.source.is_package)
            if base.startswith("."):
                continue
            line, column = module.lines.place(statement.offset)
            self.offsets[module.source.path, line] = module.name, statement.offset
            has_waiver = any(
                RULE in each.rules and each.start <= statement.offset < each.end
                for each in module.facts.waivers
            )
            for imported in [f"{base}.{each}" for each in statement.names] or [base]:
                yield Import(
                    imported, line, column, module.lines.source(line), statement.for_types, has_waiver
                )
