"""The commands `walk`, `recall` and `lanes`."""

import argparse
import difflib
from dataclasses import astuple
from pathlib import Path

from kernel.cli.facts import composed, read_facts
from kernel.cli.files import write_atomically
from kernel.cli.terminal import Commands, report, text_argument, warn
from kernel.graph.lanes import LANES, score_lane
from kernel.graph.operators import MAX_HOPS, GraphRefusal
from kernel.graph.propositions import PropositionGraph
from kernel.graph.replay import turn_document
from kernel.graph.turns import Intent, IntentKind, TargetedIntent, run_turn
from kernel.graph.vault import Vault
from kernel.identity import canonical

__all__ = ["register"]


def register(commands: Commands) -> None:
    walk = commands.add_parser("walk", help="follow one relation from a node")
    recall = commands.add_parser("recall", help="follow a chain of relations from an entity, on every branch")
    for command, start, run in ((walk, "HEAD", _walk), (recall, "ENTITY", _recall)):
        command.add_argument("file", metavar="FILE", type=Path, help="facts, as JSON Lines, CSV or TSV")
        command.add_argument("subject", metavar=start, type=_name)
        command.add_argument("relations", metavar="RELATION", type=_name, nargs=1 if command is walk else "+")
        command.add_argument("--out", metavar="FILE", type=Path, help="store the turn here, for `verify`")
        command.set_defaults(run=run)
    walk.add_argument("--to", metavar="NODE", type=_name, help="search every branch for a shortest way here")
    walk.add_argument("--max-hops", metavar="N", type=_hops, default=MAX_HOPS, help=f"at most {MAX_HOPS}")

    command = commands.add_parser("lanes", help="score four lanes with and without the graph operators")
    command.set_defaults(run=_lanes)


def _name(argument: str) -> str:
    return composed(text_argument(argument))


def _hops(argument: str) -> int:
    if not (argument.isdecimal() and len(argument) < 10):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to {MAX_HOPS}")
    return int(argument)


def _walk(arguments: argparse.Namespace) -> int:
    asked = IntentKind.CLOSURE, arguments.subject, tuple(arguments.relations), arguments.max_hops
    intent = Intent(*asked) if arguments.to is None else TargetedIntent(*asked, target=arguments.to)
    return _answer(arguments, intent, PropositionGraph(read_facts(arguments.file)[0]), Vault())


def _recall(arguments: argparse.Namespace) -> int:
    intent = Intent(IntentKind.CHAIN, arguments.subject, tuple(arguments.relations))
    vault = Vault(*read_facts(arguments.file))
    return _answer(arguments, intent, vault.graph, vault)


def _answer(arguments: argparse.Namespace, intent: Intent, graph: PropositionGraph, vault: Vault) -> int:
    turn = run_turn(intent, graph, vault)
    if isinstance(turn, GraphRefusal):
        report(arguments, turn, [f"refused: {turn.reason_code} (the limit is {MAX_HOPS} hops)"])
        return 1
    assert turn.explanation, "a turn that has just run has one"
    course, document = turn.explanation, turn_document(turn)
    if arguments.out:
        write_atomically(arguments.out, canonical(document) + "\n", sparing=arguments.file)
    for name in course.unknown_names:
        known = graph.relations if name in intent.relations else graph.nodes | vault.points.keys()
        folded = {each.casefold(): each for each in sorted(known)}
        near = [
            f"; did you mean {folded[n]!r}?" for n in difflib.get_close_matches(name.casefold(), folded, 1)
        ]
        warn(f"no fact has {name!r}{''.join(near)}")
    rows = {
        "path": " -> ".join((intent.subject, *turn.path)),
        "conclusion": " ".join(astuple(turn.conclusion)) if turn.conclusion else "none",
        "ends": ", ".join(course.ends),
        "stopped": course.stop + (", and passed a branch by" if course.passed_branch else ""),
        "operator": ", ".join(each.operator_version for each in turn.invocations) or "none",
        "trace_hash": turn.trace_hash,
    }
    report(arguments, document, (f"{name:<12}{value}" for name, value in rows.items() if value))
    return 0


def _lanes(arguments: argparse.Namespace) -> int:
    scores = [score_lane(lane) for lane in LANES]
    rows = [(s.lane, f"{s.with_operators}/{s.cases}", f"{s.without_operators}/{s.cases}") for s in scores]
    lines = (f"{lane:<24}{on:<16}{off}" for lane, on, off in [("lane", "with operators", "without"), *rows])
    report(arguments, {"lanes": scores}, lines)
    return 0 if all(each.with_operators == each.cases for each in scores) else 1
