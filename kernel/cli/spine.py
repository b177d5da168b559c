"""The commands `practice` and `verify`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from kernel.cli.files import BadInput, read_json, write_atomically
from kernel.cli.terminal import Commands, show, show_json, text_argument
from kernel.identity import canonical
from kernel.spine.frame import SourceSpan
from kernel.spine.operators.records import CandidateOperatorResult
from kernel.spine.practice import VerifyReason, VerifyRefusal, practice, verify
from kernel.spine.refusal import StageRefusal
from kernel.spine.replay import ReplayAdapterResult
from kernel.spine.seal import SealedPracticeTrace

__all__ = ["register"]


def register(commands: Commands) -> None:
    command = commands.add_parser("practice", help="run one episode for each quantity in a text, and seal it")
    command.add_argument("text", metavar="TEXT", type=text_argument, help='for example "Tom lost 4 coins."')
    command.add_argument("--out", metavar="FILE", type=Path, help="write the sealed traces here")
    command.set_defaults(run=_practice)

    command = commands.add_parser("verify", help="derive a file of sealed traces again, and compare")
    command.add_argument("file", metavar="FILE", type=Path, help="a file that `practice --out` wrote")
    command.set_defaults(run=_verify)


def _practice(arguments: argparse.Namespace) -> int:
    record = practice(arguments.text)
    if arguments.out and not isinstance(record, StageRefusal):
        write_atomically(arguments.out, canonical(record) + "\n")
    if arguments.json:
        show_json(record)
    elif isinstance(record, StageRefusal):
        show(f"refused at the {record.stage}: {', '.join(record.reason_codes)}")
    else:
        for number, trace in enumerate(record.traces, 1):
            show(f"episode {number} of {len(record.traces)}: {trace.episode.frame.candidate_organ}")
            for stage, summary in _stages(trace):
                show(f"  {stage:<11}{summary}")
    return 1 if isinstance(record, StageRefusal) or not record.closed else 0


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


def _verify(arguments: argparse.Namespace) -> int:
    outcome = verify(read_json(arguments.file))
    if isinstance(outcome, VerifyRefusal):
        if outcome.reason_code is not VerifyReason.DIFFERS:
            raise BadInput(
                f"{arguments.file}: {outcome.reason_code.replace('_', ' ')}: {outcome.explanation}"
            )
        if arguments.json:
            show_json({"verified": False, "path": outcome.path, "message": outcome.explanation})
        else:
            show(f"{arguments.file}: differs from what its text and cues lead to: {outcome.explanation}")
        return 1
    if arguments.json:
        traces = [{"trace_id": trace.trace_id, "disposition": trace.disposition} for trace in outcome.traces]
        show_json({"verified": True, "traces": traces})
    else:
        for trace in outcome.traces:
            show(f"verified {trace.disposition} {trace.trace_id}")
    return 0
