"""Makes a finding of a draft: chooses the path to show, and gives it its place, its words and its advice."""

from collections import Counter
from collections.abc import Set
from functools import cache

from guards.infer.answers import Answers
from guards.ir.facts import SymbolKind
from guards.reach.graph import name_of, offset_in_file
from guards.reach.sinks import End
from guards.rules.advice import Advice
from guards.rules.drafts import Draft, Identity, Occurrence
from guards.rules.findings import Finding, Phase, Place, fingerprint
from guards.rules.messages import message
from guards.rules.places import Chains


class Finishing:
    """`Finished` relies on its reading only the draft's own modules, and of a node only its point."""

    def __init__(self, answers: Answers, scope: str, executed: Set[Occurrence]) -> None:
        """`executed` has the occurrences for which importing the module is enough."""
        self._modules = answers.modules
        self._scope = scope
        self._executed = executed
        self._chains = Chains(answers.modules)
        self._advice = Advice(answers)
        self._function_at = cache(self._find_function)
        self._place = cache(self._find_place)

    def finding(self, identity: Identity, draft: Draft) -> Finding:
        modules = self._modules
        steps, path = min(
            ((self._chains.of(each), each) for each in draft.paths),
            key=lambda each: (
                len(each[0]),
                offset_in_file(each[1].hops[0].node, each[1].hops[0].offset, modules),
                [(step.by_name, step.symbol, step.line or 0) for step in each[0]],
                each[1].use.sink.way,
                each[1].use.sink.detail,
            ),
        )
        start, scope = path.hops[0], self._scope
        module, symbol = modules[start.node.module], name_of(start.node, modules)
        line, column = module.lines.place(offset_in_file(start.node, start.offset, modules))
        subject = f"importing {draft.imported}" if draft.imported else symbol.removeprefix(f"{module.name}.")
        here = Occurrence(start.node.symbol, start.offset, End(identity.rule, identity.authority, "", 0))
        phase: Phase = "import" if draft.imported or here in self._executed else "call"
        return Finding(
            rule=identity.rule,
            path=module.source.path,
            line=line,
            column=column,
            scope=scope,
            symbol=symbol,
            authority=identity.authority,
            phase=phase,
            message=message(subject, path.use.sink, direct=len(path.hops) == 1 and not path.use.sink.source),
            fingerprint=fingerprint(
                scope, identity.rule, identity.symbol, identity.first_outside, identity.authority
            ),
            chain=steps,
            occurrences=len(draft.occurrences),
            uses=tuple(sorted({self._place(each.end) for each in draft.occurrences})),
            cause=self._advice.cause(path, draft.imported),
            fix=self._advice.fix(path),
            excuse=self._advice.excuse(path, draft.imported),
            importing=self._advice.file_of(draft.imported) if draft.imported else "",
            behind=tuple(sorted(Counter(self._function_at(each.end) for each in draft.occurrences).items())),
        )

    def _find_function(self, end: End) -> str:
        """The name of the function that a use is in. Other code has none."""
        found = self._modules[end.module].symbol_at(end.offset)
        return found.name if found and found.kind is SymbolKind.FUNCTION else ""

    def _find_place(self, end: End) -> Place:
        module = self._modules[end.module]
        return Place(module.source.path, module.lines.place(end.offset)[0])
