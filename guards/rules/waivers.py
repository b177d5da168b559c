"""Which waivers cover a place, and which of them were needed."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from guards.policy.model import Policy
from guards.policy.names import did_you_mean
from guards.policy.rulebook import AUTHORITY_RULES, STRUCTURAL_RULES, UNWAIVABLE_RULES
from guards.project.errors import Error
from guards.project.modules import Module, Modules
from guards.reach.graph import Node, offset_in_file
from guards.rules.findings import Finding, fingerprint
from guards.rules.places import step
from guards.syntax.waivers import Waiver

_MARK = re.compile(rb"#\s*authority\s*:")
_WAIVABLE = {*AUTHORITY_RULES, *STRUCTURAL_RULES}.difference(UNWAIVABLE_RULES)


class Waivers:
    def __init__(self, modules: Modules, policy: Policy) -> None:
        self._modules = modules
        self._rules = {*_WAIVABLE, *(rule for _, rule in policy.authorities)}
        self.needed: set[tuple[str, int, str]] = set()

    def covering(self, module: str, offset: int, rule: str) -> list[Waiver]:
        return [each for each in self._at(module, offset) if rule in each.rules]

    def _at(self, module: str, offset: int) -> list[Waiver]:
        """Those with a reason that cover the place. They are in order, and none partly overlaps another."""
        waivers = self._modules[module].facts.waivers
        first = bisect_right(waivers, offset, key=attrgetter("end"))
        last = bisect_right(waivers, offset, key=attrgetter("start"))
        return [each for each in waivers[first:last] if each.reason]

    def spend(self, module: str, offset: int, rule: str) -> bool:
        """Whether a finding at this place is waived. If so, the waiver was needed."""
        covering = self.covering(module, offset, rule)
        self.needed.update((module, each.offset, rule) for each in covering[:1])
        return bool(covering)

    def rules_at(self, node: Node, offset: int) -> Sequence[str]:
        if not self._modules[node.module].facts.waivers:
            return ()
        covering = self._at(node.module, offset_in_file(node, offset, self._modules))
        return [rule for each in covering for rule in each.rules]

    def spend_at(self, node: Node, offset: int, rule: str) -> bool:
        return self.spend(node.module, offset_in_file(node, offset, self._modules), rule)

    def count_needed(self) -> int:
        return len({(module, offset) for module, offset, _ in self.needed})

    def load_all(self) -> list[Module]:
        """A waiver in a file that nothing reaches is unused too."""
        sources = self._modules.sources
        texts = sources.texts(sources.files())
        marked = [name for name, data in texts if b"authority" in data and _MARK.search(data)]
        self._modules.request(marked)
        return [self._modules[name] for name in marked]

    def faults(self, module: Module) -> Iterator[Error]:
        for waiver in module.facts.waivers if not module.source.followed else ():
            line, _ = module.lines.place(waiver.offset)
            for rule in waiver.rules:
                if rule not in self._rules:
                    message = f"the waiver names the unknown rule {rule!r}{did_you_mean(rule, self._rules)}"
                    yield Error(module.source.path, line, message)
            if not waiver.rules:
                yield Error(module.source.path, line, "the waiver names no rule; write `allow[RULE] reason`")
            elif not waiver.reason:
                yield Error(module.source.path, line, "the waiver gives no reason; write one after the `]`")

    def unused(self, module: Module) -> Iterator[Finding]:
        names = self._modules.sources.under(Path(module.source.file))  # links give a file several
        for waiver in module.facts.waivers:
            for rule in waiver.rules:
                if (
                    waiver.reason
                    and rule in self._rules
                    and self.needed.isdisjoint((name, waiver.offset, rule) for name in names)
                ):
                    line, column = module.lines.place(waiver.offset)
                    yield Finding(
                        rule="unused-waiver",
                        path=module.source.path,
                        line=line,
                        column=column,
                        scope="",
                        symbol=module.name,
                        authority=rule,
                        phase="call",
                        message=f"no scope needs this waiver of {rule}",
                        fingerprint=fingerprint("unused-waiver", module.name, rule, waiver.reason),
                        chain=(step(module, module.name, waiver.offset),),
                    )
