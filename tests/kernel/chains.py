"""Real episodes to test on, and ways to tamper with them."""

import dataclasses
import enum

from hypothesis import settings
from hypothesis import strategies as st

from kernel import build_missing_role_candidate, build_quantity_entity_binding_candidate
from kernel.identity import OwnId, stamp
from kernel.spine.frame import UNARY_DELTA_ORGAN
from kernel.spine.practice import practice

COUNT = "Lena has 3 marbles."
MEASUREMENT = "The jar holds 12 grams of iron."
LOSS = "Tom lost 4 coins."
RATE = "Lena has 3 marbles per bag."

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)

junk = st.recursive(
    st.sampled_from([None, True, -1, 2**300, 0.5, float("nan"), "", "x", "\ud800", b"x", object(), int]),
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner) | st.fixed_dictionaries({"text": inner}),
    max_leaves=3,
)


def episode_of(text):
    (trace,) = practice(text).traces
    return trace.episode


def forge(record, **changes):
    """Change a record and give it the id that fits, as someone who knows the scheme would."""
    return stamp(dataclasses.replace(record, **changes))


def operator_arguments(episode):
    key = "unary_delta" if episode.frame.candidate_organ == UNARY_DELTA_ORGAN else "quantity_entity"
    return {
        "residual": episode.residuals[0],
        "search_gate": episode.gate,
        "compute_budget": episode.budget,
        "run": episode.run,
        "problem_frame_digest": episode.frame.problem_frame_digest,
        "original_contract_assessment_id": episode.assessment.contract_assessment_id,
        f"grounded_{key}_cues": episode.cues,
    }


def propose(episode, cues=None, **changes):
    """Ask the episode's operator again, with other cues or arguments."""
    arguments = operator_arguments(dataclasses.replace(episode, cues=cues) if cues is not None else episode)
    arguments |= changes
    if "grounded_unary_delta_cues" in arguments:
        return build_missing_role_candidate(**arguments)
    return build_quantity_entity_binding_candidate(**arguments)


def is_record(value):
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def has_id(record):
    return any(field.type is OwnId for field in dataclasses.fields(record))


def edits(value, change, *, restamp=False, path=""):
    """Yield `(path, copy)` for each hashed leaf of `value`, with `change` applied to that leaf alone."""
    if is_record(value):
        for field in dataclasses.fields(value):
            if field.name != "explanation":
                inner = getattr(value, field.name)
                for where, new in edits(inner, change, restamp=restamp, path=f"{path}.{field.name}"):
                    copy = dataclasses.replace(value, **{field.name: new})
                    copy = stamp(copy) if restamp and has_id(copy) else copy
                    if copy != value or not restamp:
                        yield where, copy
    elif isinstance(value, tuple) and value:
        for index, item in enumerate(value):
            for where, new in edits(item, change, restamp=restamp, path=f"{path}[{index}]"):
                yield where, (*value[:index], new, *value[index + 1 :])
    else:
        yield path, change(value)


def nudge(value):
    """Another value, of the same type where there is one."""
    if isinstance(value, enum.Enum):
        return next(member for member in type(value) if member is not value)
    if isinstance(value, int):
        return value + 1
    return (*value, "x") if isinstance(value, tuple) else (value or "") + "x"
