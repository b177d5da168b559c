"""From text to a record of sealed traces, and back: verification derives the record again from its text."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from kernel.documents import differences, load
from kernel.identity import OwnId, intact, plain, stamp
from kernel.spine.cues import Cue
from kernel.spine.episode import run_episode
from kernel.spine.frame_builder import build_problem_frames
from kernel.spine.refusal import StageRefusal
from kernel.spine.seal import PracticeDisposition, SealedPracticeTrace

__all__ = ["SCHEMA_VERSION", "PracticeRecord", "VerifyReason", "VerifyRefusal", "practice", "verify"]

SCHEMA_VERSION = "sealed_practice_traces.v1"


@dataclass(frozen=True, slots=True)
class PracticeRecord:
    """A text and one trace for each quantity in it. Its canonical JSON is the trace file."""

    text: str
    traces: tuple[SealedPracticeTrace, ...]
    schema_version: str = SCHEMA_VERSION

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
    traces = []
    for frame in frames:
        trace = run_episode(frame)
        if isinstance(trace, StageRefusal):
            return trace
        traces.append(trace)
    return PracticeRecord(text, tuple(traces))


def verify(document: object) -> PracticeRecord | VerifyRefusal:
    """Check the parsed JSON of a trace file. Only its text and its cues are taken on trust."""
    if not isinstance(document, dict) or not intact(version := document.get("schema_version"), str):
        return _refuse(VerifyReason.NOT_A_TRACE_FILE, "schema_version", "is missing or is not text")
    if version != SCHEMA_VERSION:
        detail = f"is {version[:60]!r}, and this build reads only {SCHEMA_VERSION!r}"
        return _refuse(VerifyReason.UNKNOWN_SCHEMA_VERSION, "schema_version", detail)
    text, stored = document.get("text"), document.get("traces")
    if not intact(text, str):
        return _refuse(VerifyReason.NOT_A_TRACE_FILE, "text", "is missing or is not text")
    if not isinstance(stored, list):
        return _refuse(VerifyReason.NOT_A_TRACE_FILE, "traces", "is missing or is not a list")
    frames = build_problem_frames(text)
    if isinstance(frames, StageRefusal):
        return _refuse(VerifyReason.DIFFERS, "text", "has no quantity, so it can have no trace")
    if len(frames) != len(stored):
        return _refuse(
            VerifyReason.DIFFERS, "traces", f"holds {len(stored)}, but the text gives {len(frames)}"
        )
    traces = []
    for index, frame in enumerate(frames):
        cues = _stored_cues(stored[index])
        if cues is None or isinstance(trace := run_episode(frame, cues), StageRefusal):
            return _refuse(VerifyReason.DIFFERS, f"traces[{index}].episode.cues", "is not a list of cues")
        traces.append(trace)
    record = PracticeRecord(text, tuple(traces))
    for path, detail in differences(document, plain(record)):
        return _refuse(VerifyReason.DIFFERS, path, detail)
    return record


def _stored_cues(trace: Any) -> tuple[Cue, ...] | None:
    try:
        return load(tuple[Cue, ...], trace["episode"]["cues"])
    except (LookupError, TypeError, ValueError):
        return None


def _refuse(reason: VerifyReason, path: str, detail: str) -> VerifyRefusal:
    return stamp(VerifyRefusal(reason, path, f"{path} {detail}"))
