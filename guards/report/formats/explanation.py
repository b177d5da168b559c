"""A rule's text, for a terminal and as Markdown."""

from collections.abc import Mapping
from textwrap import indent

from guards.policy import profiles
from guards.rules import manual
from guards.rules.manual import Rule

_LANGUAGES = {"py": "python", "toml": "toml", "importlinter": "ini", "sh": "sh"}


def index() -> str:
    width = max(map(len, manual.rules()))
    rules = "".join(f"{rule.name:{width}}  {rule.summary}\n" for rule in manual.rules().values())
    named = "".join(f"{name:{width}}  {profiles.profile(name).summary}\n" for name in profiles.names())
    return f"{rules}\nProfiles:\n{named}"


def profile(found: profiles.Profile) -> str:
    _, _, settings = profiles.source(found.name).partition(f'{found.details}"""')
    return f"{found.name}: {found.summary}\n\n{found.details}\n\nIt sets:{indent(settings, '    ')}"


def as_text(rule: Rule) -> str:
    def files(example: Mapping[str, str]) -> str:
        return "\n".join(indent(f"# {name}\n{source}", "    ") for name, source in example.items())

    return (
        f"{rule.name}: {rule.summary}\n\n{rule.details}\n\n"
        f"Flagged:\n\n{files(rule.flagged)}\nClean:\n\n{files(rule.clean)}\nFix: {rule.fix}.\n"
    )


def as_markdown(rule: Rule) -> str:
    def files(example: Mapping[str, str]) -> str:
        return "\n".join(
            f"```{_LANGUAGES.get(name.rpartition('.')[2], 'text')}\n# {name}\n{source}```\n"
            for name, source in example.items()
        )

    return (
        f"{rule.summary}\n\n{rule.details}\n\n"
        f"Flagged:\n\n{files(rule.flagged)}\nClean:\n\n{files(rule.clean)}\n**Fix:** {rule.fix}.\n"
    )
