"""The names of the rules, and what each authority is called in a sentence."""

from types import MappingProxyType

AUTHORITY_RULES = MappingProxyType(
    {
        "time": "the clock",
        "random": "randomness",
        "filesystem": "the file system",
        "database": "a database",
        "environment": "the environment",
        "network": "the network",
        "process": "process control",
        "console": "the console",
        "dynamic": "code chosen at run time",
        "model": "a model",
        "state": "shared mutable state",
        "order": "a value that differs between runs",
        "unproven": "something the guard cannot see into",
    }
)

STRUCTURAL_RULES = (
    "forbidden-field",
    "mutable-record",
    "dynamic-table",
    "import-contract",
    "undeclared-use",
    "change-surface",
    "weakened-gate",
    "unused-waiver",
)

UNWAIVABLE_RULES = ("change-surface", "weakened-gate", "unused-waiver")

CUSTOM_PREFIX = "x-"


def noun(rule: str) -> str:
    return AUTHORITY_RULES.get(rule, f"the authority {rule}")
