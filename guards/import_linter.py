"""An import-linter contract type, for a project that already runs `lint-imports`.

[importlinter]
root_package = shop
contract_types =
    authority: guards.import_linter.AuthorityContract
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output
from importlinter.domain.contract import InvalidContractOptions

from guards.gate import engine, verdict
from guards.policy.reading import policy_from, require_policy
from guards.report.formats import text
from guards.report.model import Report

_SCOPE_OPTIONS = ("modules", "exclude", "allow", "allow_import_time")
_POLICY_OPTIONS = ("roots", "trusted", "follow", "opaque_arguments")


def _names() -> fields.ListField:
    return fields.ListField(subfield=fields.StringField(), required=False)


class AuthorityContract(Contract):
    """With `modules`, its options are the whole policy. With no options, it runs the project's policy.

    It reads the sources itself, from the working directory, and not import-linter's graph.
    """

    modules = _names()
    exclude = _names()
    allow = _names()
    allow_import_time = _names()
    roots = _names()
    trusted = _names()
    follow = _names()
    opaque_arguments = _names()

    def validate(self) -> None:
        if self.modules is None and self._given(_SCOPE_OPTIONS + _POLICY_OPTIONS):
            raise InvalidContractOptions({"modules": "Required when any other option is given."})

    def check(self, graph: ImportGraph, verbose: bool, **kwargs: Any) -> ContractCheck:
        report = self._project_report() if self.modules is None else self._own_report()
        return ContractCheck(kept=report.ok, metadata={"report": report})

    def render_broken_contract(self, check: ContractCheck) -> None:
        message = text.failure(check.metadata["report"])
        output.console.print(message, end="\n\n", markup=False, emoji=False, soft_wrap=True)

    def _project_report(self) -> Report:
        return verdict.run(require_policy(Path.cwd()), options=engine.Options())

    def _own_report(self) -> Report:
        table = {**self._given(_POLICY_OPTIONS), "scope": [self._given(_SCOPE_OPTIONS)]}
        report = engine.check(policy_from(table, Path.cwd().resolve(), f"contract {self.name!r}"))
        # Another contract may need a waiver that this one does not.
        return replace(report, findings=tuple(f for f in report.findings if f.rule != "unused-waiver"))

    def _given(self, options: tuple[str, ...]) -> dict[str, list[str]]:
        """The options that are set, as a policy spells them."""
        return {
            option.replace("_", "-"): [name for name in getattr(self, option) if name]
            for option in options
            if getattr(self, option) is not None
        }
