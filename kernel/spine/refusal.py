"""How a stage declines its input. The operators and the replay adapter have richer refusals of their own."""

from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.identity import OwnId, stamp

__all__ = ["Stage", "StageReason", "StageRefusal", "refuse"]


class Stage(StrEnum):
    FRAME = auto()
    ASSESSMENT = auto()
    RESIDUALS = auto()
    GATE = auto()
    BUDGET = auto()
    RUN = auto()
    CUES = auto()
    BINDING = auto()
    REASSESSMENT = auto()
    SEAL = auto()


class StageReason(StrEnum):
    MALFORMED_INPUT = auto()  # A wrong type, or an id that does not recompute.
    IDENTITY_CHAIN_MISMATCH = auto()  # Sound records that do not belong together.
    NO_QUANTITY = auto()
    BUDGET_NOT_ALLOWED = auto()
    ATTEMPT_ALREADY_BOUND = auto()
    BUDGET_EXCEEDED = auto()


@dataclass(frozen=True, slots=True)
class StageRefusal:
    stage: Stage
    reason_codes: tuple[StageReason, ...]
    refusal_id: OwnId = ""


def refuse(stage: Stage, *reasons: StageReason) -> StageRefusal:
    return stamp(StageRefusal(stage, reasons))
