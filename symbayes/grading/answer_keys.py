"""What one question's answers are marked against, in one variant: the derived result, or the instructor's own key."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from symbayes.derivation.result import Result
from symbayes.errors import SymbayesError, TextError
from symbayes.grading import check, check_working, following, own_keys
from symbayes.grading.answers.claims import claim_in
from symbayes.grading.answers.formulas import is_rounded
from symbayes.grading.answers.key import Key, key_for
from symbayes.grading.answers.numbers import decimals
from symbayes.grading.decoration import is_blank, undecorated
from symbayes.grading.guard import guarded
from symbayes.grading.platforms import Response
from symbayes.grading.question import Question
from symbayes.grading.tolerance import Tolerant
from symbayes.grading.verdict import MISSING, Verdict
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.problem import Data
from symbayes.solving import Solved
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Forks, Scope
from symbayes.syntax.tree import Div, Group, Name, Node, Rel, relation
from symbayes.syntax.walk import literal, names, substitute


class AnswerKey:
    """Raises SymbayesError for a question that cannot be marked as it is set."""

    def __init__(self, question: Question, earlier: Mapping[str, AnswerKey]) -> None:
        self.question = question
        self.earlier = {name: earlier[name].key for name in question.follows}
        self.key: Key | None = None  # None for words, and for working that must reach several results
        self.own: Node | None = None  # the instructor's formula, in which a name may stand for an earlier answer
        self.is_in_words = bool(question.answer[1:]) or any(map(self._is_word, question.answer))
        self.given = cache(self._given)
        if question.answer and not self.is_in_words:
            self.key = self._own_key(question.answer[0])
        elif question.solved and not question.answer and len(results := question.results) == 1:
            self.key = key_for(self._tolerant(question.solved), results[0].name)

    @property
    def results(self) -> tuple[Result, ...]:
        return (self.key.result,) if self.key else () if self.is_in_words else self.question.results

    @property
    def is_numeric(self) -> bool:
        if self.key is None or self.key.result.law:
            return False
        result, data = self.key.result, self.key.problem.data
        return bool(result.number or ((stated := _stated(result)) and data.keys() >= {*names(stated)}))

    @cached_property
    def text(self) -> str:
        """For the instructor's eyes."""
        if self.is_in_words:
            return " or ".join(self.question.answer)
        data = self.key.problem.data if self.key else {}
        return "; ".join(_shown(result, data) for result in self.results)

    @cached_property
    def identity(self) -> Hashable:
        """The same for two variants only if an answer is as right in one as in the other."""
        if self.is_in_words:
            return self.text
        if self.key is None or self.question.working or self.question.follows:
            return self
        result, problem = self.key.result, self.key.problem
        used = names(*filter(None, (_stated(result), result.statement)))
        return self.text, _stated(result), *map(problem.data.get, used), *problem.summaries.items()

    def verdict(self, response: Response) -> Verdict:
        return Verdict("unreadable", response.lost) if response.lost else self._against(self.key, response)

    def _against(self, key: Key | None, response: Response) -> Verdict:
        verdict = self._of_text(response.text, response.flattened, key)
        if verdict.status != "correct":
            for text, cause in response.doubts:
                if self._of_text(text, response.flattened, key).status == "correct":
                    return Verdict("undecided", f"{cause} The mark depends on what was typed.", verdict.read)
        return verdict

    def value_of(self, text: str, verdict: Verdict) -> Node | None:
        """What a later question builds on: the answer, or the last line of working."""
        if self.key and self.question.working and not verdict.missing and text.strip():
            verdict = check(self.key.solved, text.strip().splitlines()[-1], self.key.result.name)
        return following.stated_value(self.key, verdict.read) if self.key and verdict.read else None

    def followed(self, response: Response, values: Mapping[str, Node]) -> Verdict | None:
        """The best verdict with `values` for the earlier answers. None if it is not known what they lead to."""
        keys = guarded("It", lambda: self.given(tuple(values.items())))
        if isinstance(keys, Verdict) or not keys:
            return None
        verdicts = (self._against(key, response) for key in keys)
        return min(verdicts, key=lambda each: (each.status != "correct", each.status == "incorrect"))

    @property
    def can_follow(self) -> bool:
        return bool(self._routes or self._summaries)

    @cached_property
    def _routes(self) -> list[Node]:
        if self.own is not None:
            return [self.own] * following.builds_on(self.own, self.earlier)
        return following.routes(self.key, self._earlier_keys) if self.key else []

    @cached_property
    def _summaries(self) -> dict[str, Node]:
        if self.key is None or self.own is not None:
            return {}
        found = {name: following.summary_of(self.key, key) for name, key in self._earlier_keys.items()}
        return {name: summary for name, summary in found.items() if summary}

    @property
    def _earlier_keys(self) -> dict[str, Key]:
        return {name: key for name, key in self.earlier.items() if key}

    def _given(self, values: tuple[tuple[str, Node], ...]) -> list[Key]:
        keys, stated = [], dict(values)
        with suppress(SymbayesError, Unevaluable):
            truths = [self._with_answers(route, stated) for route in self._routes if following.builds_on(route, stated)]
            laws = ((summary, name) for name, summary in self._summaries.items() if name in stated)
            truths += filter(None, (following.under_law(each, stated[k], self._earlier_keys[k]) for each, k in laws))
            keys = [own_keys.with_key(self.key, self.key.spelt_out(each)) for each in truths if self.key]
        return keys

    def _with_answers(self, formula: Node, stated: Mapping[str, Node]) -> Node:
        """A student's own earlier answers where they are `stated`, and else the true ones."""
        own = self.question.solved.problem if self.question.solved else None
        values = {name: following.carried(key, stated.get(name), own) for name, key in self._earlier_keys.items()}
        return substitute(formula, {following.answer_to(name): each for name, each in values.items() if each})

    def _of_text(self, text: str, flattened: bool, key: Key | None) -> Verdict:
        question = self.question
        if is_blank(undecorated(text)):
            return MISSING
        if question.working and question.solved:
            return check_working(question.solved, text.splitlines(), question.target, flattened)
        if key is None:
            return own_keys.word_verdict(question.answer, text)
        verdict = check(key.solved, text, key.result.name, flattened)
        if verdict.status == "incorrect" and self.own is not None:
            doubt = guarded("It", lambda: self._doubt(key, text, verdict))
            return Verdict("undecided", doubt, verdict.read) if doubt and isinstance(doubt, str) else verdict
        return verdict

    def _doubt(self, key: Key, text: str, verdict: Verdict) -> str:
        """An instructor's key does not say if its decimals are exact or, with no problem, what its letters are."""
        truth, given = key.result.formula, verdict.read and following.stated_value(key, verdict.read)
        if truth is None or given is None or key.result.law:
            return ""
        may_be_rounded = self.own and decimals(self.own) and not self.question.tolerance
        if may_be_rounded and is_rounded(truth, key.reference(given, fixed=frozenset(key.problem.data))):
            return "It is right if the key's own decimals are rounded."
        if self.question.solved is None and (letters := sorted(names(truth) - key.scope.samples.keys())):
            positive = own_keys.with_key(key, truth, tuple(relation(Name(each), ">", 0) for each in letters))
            if check(positive.solved, text, key.result.name).status != "incorrect":
                return "It is right if every letter is positive."
        return ""

    def _is_word(self, answer: str) -> bool:
        scope = self.question.solved.problem.scope if self.question.solved else Scope()
        answer, earlier = following.with_plain_names(answer, self.earlier)
        return own_keys.is_in_words(answer, replace(scope, names=(*scope.names, *earlier.values())))

    def _tolerant(self, solved: Solved) -> Solved:
        tolerance = self.question.tolerance
        return Tolerant(solved.problem, solved.solutions, solved.constants, tolerance) if tolerance else solved

    def _unkeyed(self, answer: str) -> Key:
        """The result whose place the instructor's key takes. With no problem, one is made from the key's letters."""
        solved, results = self.question.solved, self.question.results
        if solved is None:
            earlier = (self._with_answers(following.answer_to(name), {}) for name in self.earlier)
            formulas = [each for each in earlier if not following.builds_on(each, self.earlier)]
            solved = Solved(replace(own_keys.problem_for(answer, formulas), goals=()), ())
        solved = solved if results else own_keys.with_unnamed_result(solved)
        return key_for(self._tolerant(solved), results[0].name if results else own_keys.UNNAMED)

    def _own_key(self, typed: str) -> Key:
        answer, earlier = following.with_plain_names(typed, self.earlier)
        taken = self.question.solved.problem.scope.names if self.question.solved else ()
        meanings: dict[Node, Node] = {
            Name(own): following.answer_to(name) for name, own in earlier.items() if own not in taken
        }
        meanings |= {key.subject: following.answer_to(name) for name, key in self._earlier_keys.items()}
        try:
            base = self._unkeyed(answer)
            letter = own_keys.variable_in(answer, base.own_names) or ""
            known = dict.fromkeys((*base.solved.problem.scope.names, *base.scope.names, *earlier.values(), *letter))
            scope = replace(base.scope, names=tuple(known), families=SPELLINGS | dict(base.scope.families))
            self.own = substitute(claim_in(answer, base, Forks(), scope).terms[-1], meanings)
            truth = self._with_answers(self.own, {})
            for name in (name for name in self.earlier if following.builds_on(truth, [name])):
                raise SymbayesError(f"The answer to {name} is no formula or number, so it cannot stand in this one.")
            return own_keys.with_key(base, base.spelt_out(truth))
        except TextError as error:
            raise SymbayesError(f'answer = "{typed}" cannot be read: {error.cause}') from None
        except Unevaluable as cause:
            raise SymbayesError(f'answer = "{typed}" cannot be used: {cause}.') from None


def _stated(result: Result) -> Node | None:
    return Group("[]", result.bounds) if result.bounds else result.formula


def _shown(result: Result, data: Data) -> str:
    """With the data put in, and a fraction as a decimal too."""
    if result.best or (key := result.number or _stated(result)) is None:
        return ", ".join(result.best) or (plain(result.statement) if result.statement else result.status)
    is_a_law = isinstance(result.statement, Rel) and result.statement.ops == ("~",)
    key = following.worked_out(result.statement if result.statement and is_a_law else key, data)
    number = literal(key) if isinstance(key, Div) else None
    return plain(key) + ("" if number is None else f" ≈ {float(number):.4g}")
