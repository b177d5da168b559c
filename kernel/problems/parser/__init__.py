"""Text to graph, right or refused.

tokens -> phrases, grammar -> story (with cast) -> routing -> ledger (with relevance) -> sums -> plans
"""

from kernel.problems.parser.grammar import read_sentence
from kernel.problems.parser.plans import Reading, plan
from kernel.problems.parser.story import Story
from kernel.problems.parser.syntax import Question, Refused
from kernel.problems.parser.tokens import sentences
from kernel.problems.refusal import Reason, Refusal, refuse

__all__ = ["Reading", "read"]

MAX_LENGTH = 4000


def read(text: str) -> Reading | Refusal:
    """Read a problem: statements, and one question that nothing but its own conditions may follow."""
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_LENGTH:
        return refuse(Reason.INVALID_INPUT, f"a problem is a text of 1 to {MAX_LENGTH} characters")
    if any("\ud800" <= char <= "\udfff" for char in text):
        return refuse(Reason.INVALID_INPUT, "a lone surrogate is not text")
    story, question, span = Story(), None, None
    try:
        for sentence in sentences(text):
            span = sentence.span
            for part in read_sentence(sentence):
                if question and (
                    isinstance(part, Question) or question.span.sentence_index < span.sentence_index
                ):
                    return refuse(Reason.NOT_UNDERSTOOD, "the problem goes on after its question", part.span)
                if isinstance(part, Question):
                    question = part
                else:
                    story.tell(part)
        return plan(question, story) if question else refuse(Reason.NO_QUESTION, "nothing is asked", span)
    except Refused as refused:
        return refused.refusal
