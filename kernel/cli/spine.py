"""The command `practice`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from kernel.cli.files import write_atomically
from kernel.cli.terminal import Commands, report, text_argument
from kernel.identity import canonical
from kernel.spine.frame import SourceSpan
from kernel.spine.operators.records import CandidateOperatorResult
from kernel.spine.practice import practice
from kernel.spine.refusal import StageRefusal
from kernel.spine.replay import ReplayAdapterResult
from kernel.spine.seal import SealedPracticeTrace

__all__ = ["register"]


def register(commands: Commands) -> None:
    command = commands.add_parser("practice", help="run one episode for each quantity in a text, and seal it")
    command.add_argument("text", metavar="TEXT", type=text_argument, help='for example "Tom lost 4 coins."')
    command.add_argument("--out", metavar="FILE", type=Path, help="write the sealed traces here")
    command.set_defaults(run=_practice)


def _practice(arguments: argparse.Namespace) -> int:
    record = practice(arguments.text)
    if isinstance(record, StageRefusal):
        report(arguments, record, [f"refused at the {record.stage}: {', '.join(record.reason_codes)}"])
        return 1
    if arguments.out:
        write_atomically(arguments.out, canonical(record) + "\n")
    lines = []
    for number, trace in enumerate(record.traces, 1):
        lines += [f"episode {number} of {len(record.traces)}: {trace.episode.frame.candidate_organ}"]
        lines += [f"  {stage:<11}{summary}" for stage, summary in _stages(trace)]
    report(arguments, record, lines)
    return 0 if record.closed else 1


def _stages(trace: SealedPracticeTrace) -> Iterator[tuple[str, str]]:
    episode = trace.episode
    frame, budget = episode.frame, episode.budget
    evidence = [(str(mention.kind), mention.span) for mention in frame.mentions]
    evidence += [("verb", frame.verb.span)] if frame.verb else []
    evidence.sort(key=lambda item: item[1].start)
    yield "frame", ", ".join(f"{role} {_quote(span)}" for role, span in evidence)
    yield (
        "assessment",
        f"{len(episode.assessment.missing_bindings)} missing, {len(episode.assessment.hazards)} hazards",
    )
    for residual in episode.residuals:
        cited = " ".join(map(_quote, residual.evidence_spans))
        yield (
            "residual",
            f"{residual.residual_kind}/{residual.residual_code}: {residual.explanation} ({cited})",
        )
    yield "gate", f"{episode.gate.status}: {episode.gate.reason_code}"
    if episode.run:
        yield (
            "budget",
            f"{budget.max_candidates} candidates, depth {budget.max_depth}, {budget.max_steps} steps",
        )
        yield "run", episode.run.run_id
    if isinstance(episode.operator, CandidateOperatorResult):
        payload = episode.operator.candidate_reconstruction.candidate_payload
        proposed = [value for key, value in payload if key.endswith(("direction", "_id", "_kind")) and value]
        yield "operator", f"{episode.operator.operator_input.operator_version}: {', '.join(proposed)}"
    if episode.binding:
        yield "binding", episode.binding.binding_id
    if isinstance(episode.replay, ReplayAdapterResult):
        yield "replay", episode.replay.disposition
    yield "seal", f"{trace.disposition} {trace.trace_id}"


def _quote(span: SourceSpan) -> str:
    return f'"{span.text}"'
