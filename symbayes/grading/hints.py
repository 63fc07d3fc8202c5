"""Hints: the steps that lead to a result, one at a time, without whatever would give the result away."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import takewhile

from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step
from symbayes.grading.answers import check
from symbayes.grading.answers.key import Key, key_for
from symbayes.solving import Solved
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ArgMax, Call, Derivative, Group, Keyword, Logic, Name, Node, Operator, Rel
from symbayes.syntax.walk import has_operator, names, walk, without_aliases, without_hats

_WITH_A_VALUE = (Status.CLOSED_FORM, Status.DETERMINED, Status.IMPLICIT, Status.ITERATIVE)
_CLAIMS = (Status.PROVED, Status.REFUTED)
_SAME = ("=", "≈", "∝", "~", "→")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z]|$)")
# Words that only point at a formula, and so say nothing without it.
_POINTER = re.compile(
    r"(?:So |Then )?(?:th(?:is|at|ese)|it|the answer) (?:is|are)\b.*|.* so\.|.*:|(?:As |\w+ )?(?:found )?\w+\.", re.I
)
# A hint is read without the rest of the derivation, so it cannot point back to it.
_FOUND_ABOVE = re.compile(r"(?:, as derived| was found) above")
_AS_ABOVE = re.compile(r"As found above[.,] ?(\w?)")
# Where the answer is a verdict, such as "false" or "not unique", it is in the words of a step.
_VERDICT = re.compile(
    r"\b(?:so|claim(?:ed)?|true|false|holds?|fails?|counterexample|differ|other side|no|not|never|cannot|only|would|"
    r"every|any|blocked|open|infinite|diverges|unbounded|without|contradicts?|largest|most|best)\b",
    re.I,
)


def hints(solved: Solved, target: str | None = None) -> list[Prose]:
    """The hints towards one result, in order. A result that is unsolved has none."""
    key = key_for(solved, target)
    if key.result.status == Status.UNSOLVED:
        return []
    secret = _Secret(key)
    steps = key.solution.steps[:-1] if secret.is_verdict else key.solution.steps
    found = list({prose_text(hint): hint for hint in secret.hints(steps) if hint}.values())
    return [_first_move(key), *found] if secret.is_verdict or len(found) < 2 else found


def _first_move(key: Key) -> Prose:
    """It is the same whatever the answer is."""
    if key.result.status in _CLAIMS:
        return say("Write out what each part of the claim means, and try it in the simplest case that you can find.")
    return say("Write out the definition of what is asked for, and list what is given about each part of it.")


class _Secret:
    """A result, in all the forms that its derivation has for it or that would earn the mark."""

    def __init__(self, key: Key) -> None:
        self.key, result = key, key.result
        self.is_verdict = result.status not in _WITH_A_VALUE or bool(result.best)
        self.forms = {plain(form) for form in _forms(result)}
        self.letters = [set(names(form)) for form in _forms(result)]
        others = (form for other in key.solved.results for form in _forms(other))
        self.sides = self._equals()
        self.other_results = {plain(form) for form in others if not isinstance(form, Name)}
        self.earns_the_mark = cache(self._earns_the_mark)

    def hints(self, steps: Iterable[Step]) -> Iterator[Prose]:
        """Up to the step that arrives at the result, and then that step's own steps."""
        for step in steps:
            yield self._hint(step)
            if any(self._arrives(part) for part in (*step.reason, step.claim) if isinstance(part, Node)):
                yield from self.hints(step.steps)
                return

    def _hint(self, step: Step) -> Prose:
        claim = step.claim and self._opening(step.claim)
        sentences = [each for each in _sentences(_self_contained(step.reason)) if self._may_say(each)]
        if claim is None:
            sentences = [each for each in sentences if self._stands_alone(prose_text(each))]
        parts = [*sentences, (claim,)] if claim else sentences
        return say(" ".join(["{}"] * len(parts)), *parts)

    def _stands_alone(self, words: str) -> bool:
        return not (_POINTER.fullmatch(words) or (self.is_verdict and _VERDICT.search(words)))

    def _may_say(self, sentence: Prose) -> bool:
        return all(self._opening(part) == part for part in sentence if isinstance(part, Node))

    def _opening(self, claim: Node) -> Node | None:
        """As much of a chain as can be shown."""
        if plain(claim) in self.forms:
            return None
        if isinstance(claim, Logic | Group):
            return claim if all(self._opening(part) == part for part in claim.children()) else None
        if not isinstance(claim, Rel):
            return None if self._tells(claim) else claim
        is_ranking = bool(self.key.result.best) and not {*claim.ops} <= {*_SAME}
        if self.key.result.status == Status.REFUTED or is_ranking or self._solves(claim):
            return None
        terms = tuple(takewhile(lambda term: not self._tells(term), claim.terms))
        return Rel(terms, claim.ops[: len(terms) - 1]) if terms[1:] else None

    def _solves(self, claim: Rel) -> bool:
        """Whether it gives the estimate, in whatever letters."""
        is_target = self.key.is_estimate and without_hats(without_aliases(shown(claim.terms[0]))) == self.key.target
        return is_target and claim.ops[0] == "="

    def _arrives(self, formula: Node) -> bool:
        chains = (part for part in walk(formula) if isinstance(part, Rel) and part.ops[-1] in _SAME)
        labels = self.sides - self.forms
        return any(plain(each.terms[0]) in labels and plain(each.terms[-1]) in self.forms for each in chains)

    def _tells(self, side: Node) -> bool:
        """Whether one side of a relation holds this result, or is that of another part of the problem."""
        if side == self.key.result.subject or (self.key.is_estimate and side == self.key.target):
            return False
        text = plain(side)
        if _is_worked_out(side) and (text in self.other_results or text in self.sides or self.earns_the_mark(text)):
            return True
        return any(
            plain(part) in self.forms or (set(names(part)) in self.letters and self.earns_the_mark(plain(part)))
            for part in _visible(side)
            if _is_worked_out(part)
        )

    def _earns_the_mark(self, text: str) -> bool:
        return not self.is_verdict and check(self.key.solved, text, self.key.result.name).status == "correct"

    def _equals(self) -> set[str]:
        """What the steps show to be the result, or proportional to it."""
        result = self.key.result
        found = {*map(plain, (result.subject, result.label, self.key.target, *filter(None, [result.formula])))}
        claims = (each.claim for step in self.key.solution.steps for each in step.flattened())
        chains = [{*map(plain, each.terms)} for each in claims if isinstance(each, Rel) and {*each.ops} <= {*_SAME}]
        for chain in (*reversed(chains), *chains):
            found |= chain if chain & found else set()
        return found


def _forms(result: Result) -> Iterator[Node]:
    """The result, and each part of it that a student has to find."""
    law = result.law.written if result.law else None
    for whole in filter(None, (result.formula, result.number, result.statement, law, *(result.bounds or ()))):
        yield whole
        if isinstance(whole, Rel) and whole.ops[-1] in (*_SAME, "in"):
            yield (whole := whole.terms[-1])
        if isinstance(whole, Group) or (isinstance(whole, Call) and whole.name.istitle() and whole.name != "Phi"):
            parts = (part.value if isinstance(part, Keyword) else part for part in whole.children())
            yield from (part for part in parts if not isinstance(part, Name))
    if result.status in _CLAIMS:
        yield (claim := result.subject)
        yield from [Rel(claim.terms[::-1], claim.ops)] if isinstance(claim, Rel) else ()


def _visible(formula: Node) -> Iterator[Node]:
    """Its parts, without those that a short form stands for."""
    yield formula
    for child in shown(formula).children():
        yield from _visible(child)


def _is_worked_out(formula: Node) -> bool:
    """Unlike `P(A) P(B)` or `ℓ′(θ)`, which only name a quantity."""
    seen = shown(formula)
    is_label = isinstance(seen, Operator | Derivative | ArgMax) or (isinstance(seen, Call) and seen is not formula)
    has_labels = any(isinstance(shown(part), Operator) for part in _visible(formula))
    return not (is_label or has_labels or has_operator(formula))


def _self_contained(prose: Prose) -> Prose:
    def reworded(words: str) -> str:
        return _AS_ABOVE.sub(lambda found: found[1].upper(), _FOUND_ABOVE.sub(" comes first", words))

    return tuple(reworded(part) if isinstance(part, str) else part for part in prose)


def _sentences(prose: Prose) -> list[Prose]:
    found: list[Prose] = [()]
    for part in prose:
        first, *rest = _SENTENCE_END.split(part) if isinstance(part, str) else (part,)
        found[-1] += (first,) * (first != "")
        found += [(each,) * bool(each) for each in rest]
    return list(filter(None, found))
