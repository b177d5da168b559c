"""The sentence for each way of using an authority."""

from guards.catalogue import Concern
from guards.infer.effects import Sink, Way
from guards.policy.rulebook import noun

_WHICH = {
    Way.UNCATALOGUED: "is not in the catalogue",
    Way.UNDEFINED: "is not defined in any source that the guard can read",
    Way.UNRESOLVED: "does not resolve",
    Way.UNKNOWN_MODULE: "is neither first-party nor in the catalogue",
    Way.MODULE_PASSED: "is a module, passed on as a value",
    Way.COMPILED: "is compiled, so it has no source to read",
    Way.ADVANCED: "keeps advancing one iterator between calls",
    Way.REMEMBERED: "keeps changing variables between calls",
}
_CONCERNS = {
    Concern.FILE_TIMES: "a file's times",
    Concern.TEMPORARY_NAMES: "a temporary name",
    Concern.DEFAULT_ENCODING: "text in the locale's encoding",
    Concern.NAIVE_DATETIMES: "the local time zone, unless the datetime has one of its own",
}


def message(subject: str, sink: Sink, *, direct: bool) -> str:
    actor = subject if direct else f"{subject} reaches code that"
    match sink.way:
        case Way.USED if sink.rule == "unproven":
            return f"{subject} reaches {sink.authority}, which the guard cannot see into"
        case Way.USED:
            return f"{subject} reaches {noun(sink.rule)}"
        case Way.LOOKED_INTO:
            return f"{subject} reaches {noun(sink.rule)}: it looks into {sink.detail}"
        case Way.CHANGED:
            return f"{actor} changes {sink.authority}"
        case Way.READ_AFTER_CHANGE:
            return f"{subject} reaches {sink.authority}, which is changed by {sink.detail}"
        case Way.SET_ORDER if sink.detail:
            return f"{actor} lets the order of a set escape: it shows {sink.detail}"
        case Way.SET_ORDER:
            return f"{actor} lets the order of a set escape"
        case Way.LISTING_ORDER:
            return f"{actor} lets the order of a directory listing from {sink.authority} escape"
        case Way.DEFAULT_REPR:
            return f"{actor} formats {sink.detail}, whose default repr holds its address"
        case Way.SECOND_RULE:
            return f"{subject} reaches {noun(sink.rule)}: {_CONCERNS[Concern(sink.detail)]}"
        case Way.LOST_ON_REPLAY:
            return f"{actor} has a step, {sink.authority}, whose change to a variable a replay loses"
        case Way.LATE_STEP:
            return f"{actor} runs {sink.authority} beside other tasks, and it starts a step after an await"
    return f"{subject} reaches {sink.authority}, which {_WHICH[sink.way]}"
