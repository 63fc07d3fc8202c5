"""Judges one row's answers, each against the question as that student was set it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from symbayes.derivation.result import Result
from symbayes.grading.answer_keys import AnswerKey
from symbayes.grading.answers.key import key_for
from symbayes.grading.answers.numbers import decimals
from symbayes.grading.credit import WORKING, share_of
from symbayes.grading.likeness import code_of, form_of, statements_of
from symbayes.grading.platforms import Response
from symbayes.grading.question import Question, in_order
from symbayes.grading.verdict import Verdict
from symbayes.model.variants.chance import canonical
from symbayes.solving import Solved
from symbayes.solving.audit import audit
from symbayes.solving.variants import Variant, variant
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import names

_UNSOUND = "symbayes's own answer to this question fails an independent check, so a person must mark it."


@dataclass(frozen=True, eq=False)
class Judgement:
    """What symbayes makes of an answer, before any person does."""

    key: AnswerKey
    text: str
    verdict: Verdict
    reading: str  # in plain text
    share: float  # of the points
    code: str  # under which a decision on it is kept
    likeness: Hashable  # the same for answers that one decision settles
    value: Node | None = None  # on which a later answer builds
    is_true: bool = False  # right by the key itself, and not only by following an earlier answer


class Marker:
    """Whatever two rows have in common is worked out once."""

    def __init__(self, questions: tuple[Question, ...], brief: bool) -> None:
        self.questions, self.order, self.brief = questions, in_order(questions), brief
        self.followed = {name for question in questions for name in question.follows}
        self.settings = {question.name: _setting(question) for question in questions}
        self.audits: dict[Hashable, bool] = {}
        self.key, self.judged = cache(_key), cache(self._judged)

    def row(self, id: str | None, responses: Sequence[Response]) -> list[Judgement]:
        """`id` is that of the row's variant."""
        given = dict(zip(self.questions, responses, strict=True))
        found: dict[str, Judgement] = {}
        for question in self.order:
            earlier = tuple(found[name] for name in question.follows)
            solved = question.solved and variant(question.solved, id)
            key = self.key(question, solved, tuple(each.key for each in earlier))
            found[question.name] = self.judged(key, canonical(id) * question.varies, given[question], earlier)
        return [found[question.name] for question in self.questions]

    def _is_unsound(self, question: Question) -> bool:
        """Whether a second opinion finds a derived key wrong. One audit serves all the variants with one formula."""
        if question.answer or question.solved is None:
            return False
        claims = _claims(question)
        if claims not in self.audits:
            only = question.results[0].name if len(question.results) == 1 else None
            self.audits[claims] = any(each.fails for each in audit(question.solved, steps=False, only=only))
        return self.audits[claims]

    def _judged(self, key: AnswerKey, id: str, response: Response, earlier: tuple[Judgement, ...]) -> Judgement:
        question, own = key.question, key.verdict(response)
        astray = tuple(each for each in earlier if _may_mislead(each)) if own.status != "correct" else ()
        verdict = _followed(key, response, own, astray) if astray and not (own.missing or response.lost) else own
        if not verdict.missing and self._is_unsound(question):
            verdict = Verdict("undecided", _UNSOUND, verdict.read)
        keys = [key_for(question.solved, each.name) for each in key.results] if WORKING in question.credit else []
        setting = (*self.settings[question.name], id, response.owner, *(each.code for each in earlier))
        text = response.text.casefold() if key.is_in_words else response.text
        form = form_of(text, key.key.scope if key.key and not question.working else None)
        return Judgement(
            key,
            response.text,
            replace(verdict, read=None, witness=None, held=()) if self.brief else verdict,
            "" if verdict.read is None else plain(verdict.read),
            share_of(verdict, question.credit, keys),
            code_of(question.name, response.text, setting),
            (question.name, key.identity, form, response.owner, verdict.feedback, *(each.likeness for each in astray)),
            key.value_of(response.text, own) if question.name in self.followed and not response.lost else None,
            own.status == "correct",
        )


def _may_mislead(earlier: Judgement) -> bool:
    """A right answer does so only by its rounding."""
    return bool(earlier.value and decimals(earlier.value)) if earlier.is_true else not earlier.verdict.missing


def _followed(key: AnswerKey, response: Response, own: Verdict, astray: Sequence[Judgement]) -> Verdict:
    values: Mapping[str, Node] = {each.key.question.name: each.value for each in astray if each.value}
    found = key.followed(response, values) if values else None
    whose = " and ".join(each.key.question.name for each in astray)
    if found and found.status == "correct":
        return replace(found, feedback=f"Correct, given your own answer to {whose}.")
    doubtful = (each for each in astray if not each.is_true)
    is_open = any(found is None or each.value is None or each.verdict.needs_a_person for each in doubtful)
    if own.status == "incorrect" and (is_open or (found and found.status == "undecided")):
        return Verdict("undecided", f"It is not the true answer, but may follow from the answer to {whose}.", own.read)
    return own


def _setting(question: Question) -> tuple[str, ...]:
    """All that its key rests on, as the instructor typed it."""
    statements = statements_of(question.solved.problem) if question.solved else ""
    return statements, *("".join(each.split()) for each in (question.target or "", *question.answer[:1]))


def _key(question: Question, solved: Solved | None, earlier: tuple[AnswerKey, ...]) -> AnswerKey:
    return AnswerKey(replace(question, solved=solved), {key.question.name: key for key in earlier})


def _claims(question: Question) -> Hashable:
    """What an audit of its results vouches for: formulas in the varied names, or else this very draw."""

    def claim(result: Result) -> tuple[Node | None, ...]:
        return result.subject, result.formula or result.statement, *(result.bounds or ()), *result.conditions

    solved, claims = question.solved, tuple(map(claim, question.results))
    if not isinstance(solved, Variant):
        return solved, claims
    in_general = {*claims} <= {*map(claim, solved.general.results)}
    in_symbols = all(each.formula and names(each.formula) for each in question.results)
    return solved.template if in_general or in_symbols else solved, claims
