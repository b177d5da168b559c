"""Keeps findings between runs. An edit leaves most drafts as they were, and so their findings.

Each is kept under a digest of all that `Finishing` makes it from: the draft, and the files that it lies in.
What is the same for all of them, such as the policy's declarations, is in the key of the cache's entry.
"""

import hashlib
from collections.abc import Mapping, Set
from contextlib import suppress

import msgspec

from guards.infer.points import Specialisation
from guards.project.cache import digest
from guards.reach.leads import Hop
from guards.rules.drafts import Draft, Identity, Occurrence
from guards.rules.findings import Finding
from guards.rules.finishing import Finishing
from guards.rules.scope_graph import ScopeGraph

_WORTH_WRITING = 0.1  # the share of the findings that are new

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(dict[bytes, Finding]).decode


class Finished:
    def __init__(self, graph: ScopeGraph, executed: Set[Occurrence]) -> None:
        answers, scope = graph.answers, graph.scope.name
        self._modules = answers.modules
        self._cache = answers.modules.cache
        self._finishing = Finishing(answers, scope, executed)
        self._executed = digest(*sorted(ascii(each).encode() for each in executed))
        self._key = digest(answers.snapshot.key.encode(), ascii((scope, graph.selected)).encode())
        self._role = Finished, scope

    def findings(self, drafts: Mapping[Identity, Draft]) -> dict[Identity, Finding]:
        if self._cache.enabled and drafts:
            with suppress(UnicodeError):  # a file's name may not be text
                return self._with_earlier(drafts)
        return {identity: self._finishing.finding(identity, draft) for identity, draft in drafts.items()}

    def _with_earlier(self, drafts: Mapping[Identity, Draft]) -> dict[Identity, Finding]:
        earlier = self._cache.decoded(self._key, _decode, self._role) or {}
        found: dict[bytes, Finding] = {}
        for identity, draft in drafts.items():
            key = self._digest(identity, draft)
            found[key] = earlier.get(key) or self._finishing.finding(identity, draft)
        if self._modules.repeatable:
            self._cache.keep_warm(self._key, found, self._role)
            if len(found.keys() - earlier.keys()) > _WORTH_WRITING * len(found):
                self._cache.put(self._key, _encode(found))
        return dict(zip(drafts, found.values(), strict=True))

    def _digest(self, identity: Identity, draft: Draft) -> bytes:
        """Paths and occurrences come in no fixed order."""
        paths = [_encode((path.use, [*map(_plain, path.hops)])) for path in draft.paths]
        parts = (
            identity,
            draft.imported,
            sorted(paths),
            sorted(map(_encode, draft.occurrences)),
            self._executed,
            [*map(self._modules.key_of, sorted(draft.modules()))],
        )
        return hashlib.sha256(_encode(parts)).digest()


def _plain(hop: Hop) -> object:
    """The order of a set differs from one process to the next, so a call's arguments are sorted."""
    point = hop.node.point
    if type(point) is Specialisation and (point.bindings or point.sure):
        sets = [sorted(map(_encode, each)) for each in (point.bindings, point.sure)]
        return point.with_bindings(()), sets, hop.offset, hop.by_name
    return point, hop.offset, hop.by_name
