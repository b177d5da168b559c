"""The commands `walk`, `recall` and `lanes`."""

import argparse
from dataclasses import astuple
from pathlib import Path

from kernel.cli.facts import composed, read_facts
from kernel.cli.terminal import Commands, show, show_json, text_argument
from kernel.graph.lanes import LANES, score_lane
from kernel.graph.operators import MAX_HOPS, GraphRefusal
from kernel.graph.propositions import PropositionGraph
from kernel.graph.turns import Intent, IntentKind, Turn, run_turn
from kernel.graph.vault import Vault

__all__ = ["register"]

_FACTS = 'JSON Lines of {"head", "relation", "tail"} and {"entity", "point"}'


def register(commands: Commands) -> None:
    command = commands.add_parser("walk", help="follow one relation from a node")
    command.add_argument("file", metavar="FILE", type=Path, help=_FACTS)
    command.add_argument("head", metavar="HEAD", type=_name)
    command.add_argument("relation", metavar="RELATION", type=_name)
    command.add_argument(
        "--max-hops", metavar="N", type=_hops, default=MAX_HOPS, help=f"0 to {MAX_HOPS} (default)"
    )
    command.set_defaults(run=_walk)

    command = commands.add_parser("recall", help="follow a chain of relations from an entity")
    command.add_argument("file", metavar="FILE", type=Path, help=_FACTS)
    command.add_argument("entity", metavar="ENTITY", type=_name)
    command.add_argument("relations", metavar="RELATION", type=_name, nargs="+")
    command.set_defaults(run=_recall)

    command = commands.add_parser("lanes", help="score four lanes with and without the graph operators")
    command.set_defaults(run=_lanes)


def _name(argument: str) -> str:
    return composed(text_argument(argument))


def _hops(argument: str) -> int:
    if not (argument.isdecimal() and len(argument) < 10):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to {MAX_HOPS}")
    return int(argument)


def _walk(arguments: argparse.Namespace) -> int:
    propositions, _ = read_facts(arguments.file)
    intent = Intent(IntentKind.CLOSURE, arguments.head, (arguments.relation,), arguments.max_hops)
    return _report(run_turn(intent, PropositionGraph(propositions), Vault()), arguments.json)


def _recall(arguments: argparse.Namespace) -> int:
    propositions, points = read_facts(arguments.file)
    intent = Intent(IntentKind.CHAIN, arguments.entity, tuple(arguments.relations))
    return _report(
        run_turn(intent, PropositionGraph(propositions), Vault(propositions, points)), arguments.json
    )


def _report(turn: Turn | GraphRefusal, as_json: bool) -> int:
    if as_json:
        show_json(turn)
    elif isinstance(turn, GraphRefusal):
        show(f"refused: {turn.reason_code} (the limit is {MAX_HOPS} hops)")
    else:
        show(f"path        {' -> '.join((turn.intent.subject, *turn.path))}")
        show(f"conclusion  {' '.join(astuple(turn.conclusion)) if turn.conclusion else 'none'}")
        show(f"operator    {', '.join(each.operator_version for each in turn.invocations) or 'none'}")
        show(f"trace_hash  {turn.trace_hash}")
    return 1 if isinstance(turn, GraphRefusal) else 0


def _lanes(arguments: argparse.Namespace) -> int:
    scores = [score_lane(lane) for lane in LANES]
    if arguments.json:
        show_json({"lanes": scores})
    else:
        show(f"{'lane':<24}{'with operators':<16}without")
        for each in scores:
            show(
                f"{each.lane:<24}{f'{each.with_operators}/{each.cases}':<16}{each.without_operators}/{each.cases}"
            )
    return 0 if all(each.with_operators == each.cases for each in scores) else 1
