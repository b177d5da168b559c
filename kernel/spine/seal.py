"""The seal: accepts an episode that was put together elsewhere only if running it gives the same records.

Ids that link up would not do: whoever edits a record can stamp it, and all that cite it, afresh.
"""

from dataclasses import replace

from kernel.identity import intact
from kernel.spine.episode import PracticeDisposition, PracticeEpisode, SealedPracticeTrace, run_episode
from kernel.spine.operators.records import CandidateOperatorResult
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse

__all__ = ["PracticeDisposition", "PracticeEpisode", "SealedPracticeTrace", "seal_practice_trace"]


def seal_practice_trace(episode: object) -> SealedPracticeTrace | StageRefusal:
    """Seal an episode in which every record is what its frame and its cues lead to."""
    if not intact(episode, PracticeEpisode):
        return refuse(Stage.SEAL, StageReason.MALFORMED_INPUT)
    asked = episode.operator.operator_input if isinstance(episode.operator, CandidateOperatorResult) else None
    versions = (asked.schema_versions, asked.policy_versions) if asked else ((), ())
    # A candidate that comes without its cue must be the one that the frame's own cue gives.
    trace = run_episode(episode.frame, None if asked and not episode.cues else episode.cues, *versions)
    if isinstance(trace, StageRefusal) or trace.episode != (
        whole := replace(episode, cues=trace.episode.cues)
    ):
        return refuse(Stage.SEAL, StageReason.IDENTITY_CHAIN_MISMATCH)
    return replace(trace, episode=whole)  # Keeps the caller's explanations.
