"""Judges one row's answers, each against the question as that student was set it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from symbayes.grading import check, check_working
from symbayes.grading.assignment import Assignment, Question
from symbayes.grading.likeness import code_of, form_of, statements_of
from symbayes.grading.platforms import Response
from symbayes.grading.targets import chosen
from symbayes.grading.verdict import Verdict
from symbayes.solving.audit import audit
from symbayes.syntax.printing import plain


@dataclass(frozen=True, slots=True)
class Judgement:
    """What symbayes makes of an answer, before any person does."""

    verdict: Verdict
    reading: str  # in plain text
    share: float  # of the points
    code: str  # under which a decision on it is kept
    likeness: Hashable  # the same for answers that one decision settles


class Marker:
    def __init__(self, assignment: Assignment, brief: bool) -> None:
        self.questions, self.brief = assignment.questions, brief
        self.doubts = [_doubt(question) for question in self.questions]
        self.settings = [statements_of(question.solved.problem) for question in self.questions]
        self.judged = cache(self._judged)

    def row(self, variant: str | None, responses: Sequence[Response]) -> list[tuple[Question, Judgement]]:
        return [(self.questions[k], self.judged(k, response)) for k, response in enumerate(responses)]

    def _judged(self, k: int, response: Response) -> Judgement:
        question = self.questions[k]
        verdict = _verdict(question, response)
        if self.doubts[k] and not verdict.missing:
            verdict = Verdict("undecided", self.doubts[k], verdict.read)
        reading = "" if verdict.read is None else plain(verdict.read)
        code = code_of(question.name, response.text, (self.settings[k], question.target or ""))
        likeness = (
            k,
            form_of(response.text, None if question.working else question.solved.problem.scope),
            verdict.feedback,
        )
        kept = replace(verdict, read=None, witness=None) if self.brief else verdict
        return Judgement(kept, reading, int(verdict.status == "correct"), code, likeness)


def _doubt(question: Question) -> str:
    """Why the question's key cannot be trusted, if a second opinion finds it wrong. Students may read this."""
    is_all = question.working and question.target is None
    only = None if is_all else chosen(question.solved, question.target).name
    if not any(finding.fails for finding in audit(question.solved, steps=False, only=only)):
        return ""
    return "symbayes's own answer to this question fails an independent check, so a person must mark it."


def _verdict(question: Question, response: Response) -> Verdict:
    def marked(text: str) -> Verdict:
        if question.working:
            return check_working(question.solved, text.splitlines(), question.target, response.flattened)
        return check(question.solved, text, question.target, response.flattened)

    if response.lost:
        return Verdict("unreadable", response.lost)
    verdict = marked(response.text)
    if verdict.status != "correct":
        for text, cause in response.doubts:
            if marked(text).status == "correct":
                return Verdict("undecided", f"{cause} The mark depends on what was typed.", verdict.read)
    return verdict
