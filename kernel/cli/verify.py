"""The command `verify`, for sealed traces and for stored turns."""

import argparse
from pathlib import Path
from typing import Any

from kernel.cli.facts import read_facts
from kernel.cli.files import BadInput, read_json
from kernel.cli.terminal import Commands, report
from kernel.graph.replay import replay_turn
from kernel.graph.vault import Vault
from kernel.spine.practice import VerifyReason, VerifyRefusal, blocked_today, verify

__all__ = ["register"]


def register(commands: Commands) -> None:
    command = commands.add_parser("verify", help="derive sealed traces or a stored turn again, and compare")
    command.add_argument("file", metavar="FILE", type=Path, help="a file that --out or --json wrote")
    command.add_argument("--facts", metavar="FILE", type=Path, help="the facts to replay a turn against")
    command.set_defaults(run=_verify)


def _verify(arguments: argparse.Namespace) -> int:
    document = read_json(arguments.file)
    is_turn = "schema_version" not in document and bool(document.keys() & {"intent", "trace_hash"})
    if is_turn != bool(arguments.facts):
        cause = (
            "a turn needs its facts: add --facts FILE" if is_turn else "not a turn, so it takes no --facts"
        )
        raise BadInput(f"{arguments.file}: {cause}")
    return (_turn if is_turn else _traces)(arguments, document)


def _turn(arguments: argparse.Namespace, document: dict[str, Any]) -> int:
    try:
        turn, faults = replay_turn(document, Vault(*read_facts(arguments.facts)))
    except ValueError as error:
        raise BadInput(f"{arguments.file}: not a turn that can be replayed: {error}") from None
    if not faults:
        data = {"verified": True, "operator_set_version": turn.operator_set_version}
        line = f"verified {turn.operator_set_version} {turn.trace_hash}"
        report(arguments, data | {"trace_hash": turn.trace_hash}, [line])
        return 0
    paths, messages = [path for path, _ in faults], [" ".join(fault) for fault in faults]
    changed = any(path.endswith("_digest") for path in paths)
    message = "the facts are not those that the turn was run on" if changed else messages[0]
    lines = [f"{arguments.file}: differs from its replay: {message}", *(f"  {each}" for each in messages)]
    report(
        arguments, {"verified": False, "path": paths[0], "message": message, "differences": messages}, lines
    )
    return 1


def _traces(arguments: argparse.Namespace, document: dict[str, Any]) -> int:
    outcome = verify(document)
    if isinstance(outcome, VerifyRefusal):
        if outcome.reason_code is not VerifyReason.DIFFERS:
            raise BadInput(
                f"{arguments.file}: {outcome.reason_code.replace('_', ' ')}: {outcome.explanation}"
            )
        line = f"{arguments.file}: differs from what its text and cues lead to: {outcome.explanation}"
        report(arguments, {"verified": False, "path": outcome.path, "message": outcome.explanation}, [line])
        return 1
    traces = [{"trace_id": trace.trace_id, "disposition": trace.disposition} for trace in outcome.traces]
    codes = blocked_today(outcome)
    lines = [f"verified {trace.disposition} {trace.trace_id}" for trace in outcome.traces]
    lines += [f"read by reader {outcome.reader}"]
    lines += [f"today's reader would block this text: {', '.join(codes)}"] if codes else []
    data = {"verified": True, "reader": outcome.reader, "blocked_today": codes, "traces": traces}
    report(arguments, data, lines)
    return 0
