"""The findings of `weakened-gate`."""

from collections.abc import Sequence

from guards.rules.findings import Finding, Step, fingerprint

RULE = "weakened-gate"


def weakened(
    scope: str, at: Step, subject: str, message: str, *, chain: Sequence[Step] = (), cause: str = ""
) -> Finding:
    """`subject` is the key, the pin or the authority at stake."""
    return Finding(
        rule=RULE,
        path=at.path or ".",
        line=at.line or 1,
        column=1,
        scope=scope,
        symbol=at.symbol,
        authority=subject,
        phase="call",
        message=message,
        fingerprint=fingerprint(scope, RULE, at.symbol, subject, message),
        chain=tuple(chain),
        cell=at.cell,
        cause=cause and f"{RULE}:{cause}",
    )
