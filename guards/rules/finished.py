"""The findings of a server's last check. An edit leaves most drafts as they were, and so their findings."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from guards.infer.answers import Answers
from guards.rules.drafts import Draft, Identity, Occurrence
from guards.rules.findings import Finding
from guards.rules.finishing import Finishing


class _Made(NamedTuple):
    finding: Finding
    draft: Draft
    modules: Set[str]


class Finished:
    """For one scope. Nodes compare by identity, so no draft of a new graph equals one of the old."""

    def __init__(self, scope: str) -> None:
        self._scope = scope
        self._made: dict[Identity, _Made] = {}
        self._executed: Set[Occurrence] = set()
        self._versions: dict[str, str] = {}

    def findings(
        self, answers: Answers, drafts: Mapping[Identity, Draft], executed: Set[Occurrence]
    ) -> dict[Identity, Finding]:
        finishing = Finishing(answers, self._scope, executed)
        edited = {name for name, key in self._versions.items() if key != answers.modules.key_of(name)}
        earlier, self._made = self._made if executed == self._executed else {}, {}
        for identity, draft in drafts.items():
            made = earlier.get(identity)
            if made is None or made.draft != draft or not edited.isdisjoint(made.modules):
                made = _Made(finishing.finding(identity, draft), draft, draft.modules())
            self._made[identity] = made
        self._executed, self._versions = executed, answers.snapshot.versions()
        return {identity: each.finding for identity, each in self._made.items()}
