"""What a scope's `allow` covers."""

from collections import defaultdict

from guards.catalogue import Catalogue
from guards.policy.model import Scope
from guards.policy.names import lineage


class Allowance:
    def __init__(self, scope: Scope, catalogue: Catalogue) -> None:
        self.rules = {each for each in scope.allowed if ":" not in each}
        """Those that are allowed whole."""
        self._authorities: dict[str, set[str]] = defaultdict(set)
        for rule, _, name in (each.partition(":") for each in scope.allowed if ":" in each):
            # Findings show one name for each authority, and the user may know it by another.
            self._authorities[rule] |= {name, catalogue.lookup(name).name, f"builtins.{name}"}

    def covers(self, rule: str, authority: str) -> bool:
        names = self._authorities.get(rule)
        return rule in self.rules or bool(names and not names.isdisjoint(lineage(authority)))
