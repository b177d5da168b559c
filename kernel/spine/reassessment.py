"""Reassessment: applies a candidate to a copy of the frame, then runs the contract and the proof."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from kernel.identity import intact, stamp
from kernel.spine.contracts import assess_contract
from kernel.spine.frame import UNARY_DELTA_ORGAN, MentionBinding, MentionKind, ProblemFrame
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse
from kernel.spine.replay import Obligation, Reassessment, ReplayAdapterInput

__all__ = ["reassess_candidate"]

_ID_KEYS = (
    (MentionKind.QUANTITY, "quantity_mention_id"),
    (MentionKind.ENTITY, "entity_mention_id"),
    (MentionKind.UNIT, "unit_mention_id"),
)


def reassess_candidate(
    *, frame: ProblemFrame, replay_input: ReplayAdapterInput
) -> Reassessment | StageRefusal:
    if not (intact(frame, ProblemFrame) and intact(replay_input, ReplayAdapterInput)):
        return refuse(Stage.REASSESSMENT, StageReason.MALFORMED_INPUT)
    expected = (frame.problem_frame_digest, frame.candidate_organ)
    if (replay_input.problem_frame_digest, replay_input.candidate_organ) != expected:
        return refuse(Stage.REASSESSMENT, StageReason.IDENTITY_CHAIN_MISMATCH)
    candidate = replay_input.candidate_reconstruction
    payload = dict(candidate.candidate_payload)
    assessment = assess_contract(stamp(_applied(frame, payload)))
    if isinstance(assessment, StageRefusal):
        return assessment
    failed = tuple(_disagreements(frame, payload))
    if candidate.evidence_spans != frame.evidence_spans:
        failed += (Obligation.EVIDENCE_SPANS,)
    return stamp(Reassessment(replay_input.replay_input_digest, assessment, failed))


def _applied(frame: ProblemFrame, payload: Mapping[str, str]) -> ProblemFrame:
    if frame.candidate_organ == UNARY_DELTA_ORGAN:
        return replace(frame, direction=payload.get("direction"))
    quantity = payload.get("quantity_mention_id", "")
    edges = tuple(
        MentionBinding(quantity, kind, payload[key]) for kind, key in _ID_KEYS[1:] if payload.get(key)
    )
    return replace(frame, bindings=frame.bindings + edges, quantity_kind=payload.get("quantity_kind", ""))


def _disagreements(frame: ProblemFrame, payload: Mapping[str, str]) -> Iterator[Obligation]:
    if frame.candidate_organ == UNARY_DELTA_ORGAN:
        if frame.verb is None or payload.get("direction") != frame.verb.direction:
            yield Obligation.DIRECTION
        return
    if any(payload.get(key) != (frame.mention_id(kind) or "") for kind, key in _ID_KEYS):
        yield Obligation.MENTION_IDS
    if payload.get("quantity_kind") != frame.quantity_kind:
        yield Obligation.QUANTITY_KIND
