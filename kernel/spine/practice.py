"""From text to a record of sealed traces, and back: verification derives the record again from its text."""

from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any

from kernel.documents import differences, load
from kernel.identity import OwnId, intact, plain, stamp
from kernel.spine.characters import UNICODE_VERSIONS
from kernel.spine.cues import Cue
from kernel.spine.episode import PracticeDisposition, SealedPracticeTrace, accepted, run_episode
from kernel.spine.frame_builder import build_problem_frames
from kernel.spine.refusal import StageRefusal

__all__ = [
    "SCHEMA_VERSION",
    "PracticeRecord",
    "VerifyReason",
    "VerifyRefusal",
    "blocked_today",
    "practice",
    "verify",
]

SCHEMA_VERSION = "sealed_practice_traces.v2"
_SCHEMAS = ("sealed_practice_traces.v1", SCHEMA_VERSION)  # Each is written by the reader of its number.


@dataclass(frozen=True, slots=True)
class PracticeRecord:
    """A text and one trace for each quantity in it. Its canonical JSON is the trace file."""

    text: str
    traces: tuple[SealedPracticeTrace, ...]
    schema_version: str = SCHEMA_VERSION

    @property
    def reader(self) -> int:
        return _SCHEMAS.index(self.schema_version) + 1

    @property
    def closed(self) -> bool:
        return all(trace.disposition is PracticeDisposition.REPLAY_CLOSED for trace in self.traces)


class VerifyReason(StrEnum):
    NOT_A_TRACE_FILE = auto()
    UNKNOWN_SCHEMA_VERSION = auto()
    DIFFERS = auto()


@dataclass(frozen=True, slots=True)
class VerifyRefusal:
    reason_code: VerifyReason
    path: str  # The first value at fault, such as "traces[0].episode.gate.status".
    explanation: str = field(default="", compare=False)
    refusal_id: OwnId = ""


def practice(text: str) -> PracticeRecord | StageRefusal:
    """Run one episode for each quantity in `text`."""
    frames = build_problem_frames(text)
    if isinstance(frames, StageRefusal):
        return frames
    return PracticeRecord(text, tuple(accepted(run_episode(frame)) for frame in frames))


def blocked_today(record: PracticeRecord) -> tuple[str, ...]:
    """The hazards that today's reader finds in the quantities that the record's own reader let through."""
    clear = [trace.episode.frame.mentions for trace in record.traces if not trace.episode.frame.hazards]
    frames = build_problem_frames(record.text)
    same = [] if isinstance(frames, StageRefusal) else [frame for frame in frames if frame.mentions in clear]
    return tuple(dict.fromkeys(hazard.code for frame in same for hazard in frame.hazards))


def verify(document: object) -> PracticeRecord | VerifyRefusal:
    """Check the parsed JSON of a trace file. Only its text and its cues are taken on trust."""
    if not isinstance(document, dict) or not intact(version := document.get("schema_version"), str):
        return _refuse(VerifyReason.NOT_A_TRACE_FILE, "schema_version", "is missing or is not text")
    if version not in _SCHEMAS:
        detail = f"is {version[:60]!r}, and this build reads only {' and '.join(_SCHEMAS)}"
        return _refuse(VerifyReason.UNKNOWN_SCHEMA_VERSION, "schema_version", detail)
    text, stored = document.get("text"), document.get("traces")
    if not intact(text, str):
        return _refuse(VerifyReason.NOT_A_TRACE_FILE, "text", "is missing or is not text")
    if not isinstance(stored, list):
        return _refuse(VerifyReason.NOT_A_TRACE_FILE, "traces", "is missing or is not a list")
    # Reader 1 once took its character classes from the host, and a trace does not say which that was.
    refusals = []
    for unicode_version in UNICODE_VERSIONS[: 1 if version == SCHEMA_VERSION or text.isascii() else None]:
        outcome = _derive(PracticeRecord(text, (), version), stored, unicode_version)
        if isinstance(outcome, PracticeRecord):
            if not (difference := next(differences(document, plain(outcome)), None)):
                return outcome
            outcome = _refuse(VerifyReason.DIFFERS, *difference)
        refusals.append(outcome)
    return refusals[0]


def _derive(empty: PracticeRecord, stored: list[Any], unicode_version: str) -> PracticeRecord | VerifyRefusal:
    frames = build_problem_frames(empty.text, reader=empty.reader, unicode_version=unicode_version)
    if isinstance(frames, StageRefusal):
        return _refuse(VerifyReason.DIFFERS, "text", "has no quantity, so it can have no trace")
    if len(frames) != len(stored):
        return _refuse(
            VerifyReason.DIFFERS, "traces", f"holds {len(stored)}, but the text gives {len(frames)}"
        )
    traces = []
    for index, frame in enumerate(frames):
        try:
            cues = load(tuple[Cue, ...], stored[index]["episode"]["cues"])
        except (LookupError, TypeError, ValueError):
            return _refuse(VerifyReason.DIFFERS, f"traces[{index}].episode.cues", "is not a list of cues")
        traces.append(accepted(run_episode(frame, cues)))
    return replace(empty, traces=tuple(traces))


def _refuse(reason: VerifyReason, path: str, detail: str) -> VerifyRefusal:
    return stamp(VerifyRefusal(reason, path, f"{path} {detail}"))
