"""The commands and their flags."""

import sys
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from guards.cli import terminal
from guards.policy import profiles
from guards.report.version import version


def parse(argv: Sequence[str] | None) -> Namespace:
    """argparse drops `--`, which for `diff` parts the versions from the paths."""
    words = list(sys.argv[1:] if argv is None else argv)
    cut = words.index("--") if "--" in words else len(words)
    root = parser()
    if "diff" in words[:cut] and root.parse_known_args(words)[0].command == "diff":
        return root.parse_args(words[:cut], Namespace(paths=[Path(each) for each in words[cut + 1 :]]))
    return root.parse_args(words)


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="authority-guard",
        description="Shows that named code cannot reach the clock, randomness, files, the environment, "
        "the network or a model.",
        epilog="Exit status: 0 clean, 1 findings, 2 could not check.",
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_config(root, default=None)
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *formats: str, config: bool = True) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if formats:
            sub.add_argument("--format", choices=formats, default="text", help="default: text")
        if config:
            _add_config(sub, default=SUPPRESS)
        _add_engine_flags(sub)
        return sub

    check = command(
        "check", "fail if guarded code can reach an authority", "text", "json", "sarif", "github", "gitlab"
    )
    check.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="select within the scopes; with no policy, the scope",
    )
    check.add_argument(
        "--base", metavar="REF", help="also judge the change since REF: its paths, locks and pins"
    )
    check.add_argument(
        "--accept-weakening", action="store_true", help="list what loosens a lock or a pin, and pass it"
    )
    check.add_argument("--recursive", action="store_true", help="also run each policy in a folder below")
    check.add_argument("--tracked", action="store_true", help="leave out the files that git does not track")
    check.add_argument("--rev", metavar="REF", help="check this commit, and not the work tree")

    audit = command("audit", "show which module reaches which authority", "text", "json", "html")
    audit.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="default: all code but the tests")

    diff = command("diff", "show which authority a change adds", "text", "json", "markdown")
    diff.usage = "%(prog)s [options] OLD [NEW] [-- PATH...]"
    diff.add_argument("old", metavar="OLD", help="a ref or a folder")
    diff.add_argument("new", nargs="?", metavar="NEW", help="a ref or a folder; default: the work tree")

    why = command("why", "show the paths from one function or class to each authority", "text", "json")
    why.add_argument("symbol", metavar="SYMBOL", help="a dotted name, such as shop.pricing.quote")

    fix = command("fix", "edit the code where that mends a finding and can break nothing")
    fix.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="edit only the files here")
    fix.add_argument("--diff", action="store_true", help="show the edits, and write nothing")
    fix.add_argument("--unsafe", action="store_true", help="also make the edits that change behaviour")

    command("server", "serve findings to an editor, by the Language Server Protocol")

    for each in (check, fix):
        each.add_argument(
            "--profile",
            choices=profiles.names(),
            metavar="NAME",
            help="guard the paths by this profile, with no policy: %(choices)s",
        )
    check.add_argument(
        "--verbose", action="store_true", help="show every finding, and not one for each cause"
    )
    for each in (check, audit, diff, why):
        each.add_argument(
            "--select",
            type=_rules,
            action="extend",
            default=[],
            metavar="RULE,...",
            help="report only these rules",
        )

    init = command("init", "write a policy that guards the packages that are clean today", config=False)
    init.add_argument("modules", nargs="*", metavar="MODULE", help="guard these instead, clean or not")
    init.add_argument("--lock", action="store_true", help="lock the modules, with what they use today")

    baseline = command("baseline", "record today's findings, so that only new ones fail")
    baseline.add_argument("--prune", action="store_true", help="drop what has been fixed, and add nothing")

    explain = commands.add_parser("explain", help="show what a rule or a profile means")
    explain.add_argument("rule", nargs="?", metavar="RULE", help="or a profile; default: list them")
    return root


def _add_config(parser: ArgumentParser, default: str | None) -> None:
    parser.add_argument(
        "--config", type=Path, default=default, metavar="FILE", help="the policy; default: the nearest upward"
    )


def _add_engine_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    parser.add_argument("--jobs", type=_count, metavar="N", help="processes that parse; default: one a core")
    parser.add_argument(
        "--python",
        type=Path,
        metavar="PATH",
        help="the environment for `follow`, or a Python on PATH; default: the project's",
    )


def _rules(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number above zero, not {text!r}")
    return int(text)


class _Version(Action):
    """Looks the version up only when it is asked for, since that is slow."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        terminal.show(f"authority-guard {version()}\n")
        parser.exit()
