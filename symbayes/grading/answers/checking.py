"""The way of one answer: clean it, read it, judge each link of its chain by the kind of result asked for."""

import re
from types import ModuleType

from symbayes.derivation.result import Status
from symbayes.errors import LimitError, TextError
from symbayes.grading.answers import (
    clauses,
    densities,
    equations,
    intervals,
    laws,
    regions,
    rivals,
    shares,
    sufficiency,
    supports,
    units,
    words,
)
from symbayes.grading.answers.claims import Claim, is_label
from symbayes.grading.answers.formulas import formula_verdict, up_to_constant
from symbayes.grading.answers.key import Key, key_for
from symbayes.grading.answers.lead_ins import without_lower_bound
from symbayes.grading.answers.sentences import sentences_in
from symbayes.grading.answers.shorthands import Definitions, claim_with
from symbayes.grading.decoration import is_blank, undecorated
from symbayes.grading.guard import guarded
from symbayes.grading.readings import doubt
from symbayes.grading.verdict import MISSING, Verdict
from symbayes.limits import LIMITS
from symbayes.model.optimisation import worded
from symbayes.solving import Solved
from symbayes.syntax.evaluation import Environment, Unbound, Undefined, Unevaluable, holds
from symbayes.syntax.reading import Forks
from symbayes.syntax.tree import CONST, Call, Div, Group, Indexed, Logic, Mul, Name, Node, Operator, Rel, Text
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import mentions, names, walk

_WORD = re.compile(r"n/a|[a-z]{3,}", re.I)  # "pass" is also a product of p, a, s and s
_MLE_AFTER_LABEL = re.compile(r"=.*ML", re.S)  # the reader drops that mark from a hat


def check(solved: Solved, answer: str, target: str | None = None, flattened: bool = False) -> Verdict:
    """Whatever the answer holds, it gets a verdict; only a target that the problem lacks raises an error."""
    key = key_for(solved, target)
    if len(answer := answer.strip()) > LIMITS.answer_characters:
        return Verdict("unreadable", f"The answer is longer than {LIMITS.answer_characters} characters.")
    # Fitting is part of solving the problem, and is done once.
    fitted = guarded("It", lambda: equations.at_the_maximum(key), LIMITS.seconds) if key.is_implicit else None
    if key.is_in_matrices:
        fitted = guarded("It", lambda: _matrices().prepare(key), LIMITS.seconds)
    if isinstance(fitted, Verdict):
        return fitted
    verdict = guarded("It", lambda: _worded_verdict(key, undecorated(answer), flattened))
    return verdict.but(feedback=lambda: worded(verdict.feedback, solved.problem.sense))


def _matrices() -> ModuleType:
    """Most questions never need it, and it is slow to load."""
    from symbayes.grading.answers.matrices import verdicts

    return verdicts


def _worded_verdict(key: Key, text: str, flattened: bool) -> Verdict:
    """Text that is no formula as it stands may be a sentence about one.

    If that cannot be read either, the fault to report is in its barest formula, and not in the words round it.
    """
    verdict = _fair_verdict(key, text, flattened)
    if verdict.status != "unreadable" or verdict.missing:
        return verdict
    for sentence in sentences_in(text, key):
        verdict = clauses.verdict(key, sentence, lambda part, defined: _fair_verdict(key, part, flattened, defined))
        if verdict.status != "unreadable":
            break
    return verdict


def _fair_verdict(key: Key, text: str, flattened: bool, defined: Definitions = ()) -> Verdict:
    def may_hold(other: str, way: Forks) -> bool:
        found = _verdict(key, other, way, defined)
        return found.status == "correct" or (found.status == "undecided" and other == text)

    verdict = _verdict(key, text, forks := Forks(), defined)
    if verdict.status == "incorrect" and (cause := doubt(text, forks, may_hold, key.scope, flattened)):
        return Verdict("undecided", f"It {cause}", verdict.read)
    return verdict


def _verdict(key: Key, text: str, forks: Forks, defined: Definitions) -> Verdict:
    if is_blank(text):
        return MISSING
    if key.result.status == Status.UNSOLVED and key.result.formula is None:
        return Verdict("undecided", "The problem could not be solved, so there is nothing to compare it with.")
    if key.is_in_matrices:
        return words.verdict(key, text) or _matrices().verdict(key, text, forks)
    text = without_lower_bound(text, key)
    if in_units := units.verdict(key, text, lambda bare: _verdict(key, bare, forks, defined)):
        return in_units
    if in_words := words.verdict(key, text):
        return in_words
    if key.question == "Test" and key.result.formula and (decided := regions.decision_verdict(key, text)):
        return decided
    try:
        claim = claim_with(defined, text, key, forks)
    except Unevaluable as reason:
        return Verdict("undecided", f"It could not be checked: {reason}.")
    except TextError as error:
        return Verdict("unreadable", f"It could not be read: {error.cause}")
    except LimitError:
        return Verdict("unreadable", "It could not be read: it is nested too deeply, or has a number that is too long.")
    try:
        verdict = _judged(key, claim)
    except Unbound as free:
        cause = "stands outside any sum" if free.size else "has no value"
        verdict = Verdict("unreadable", f"It could not be read: {free.name} {cause}.")
    except Unevaluable as cause:
        verdict = Verdict("undecided", f"It could not be checked: {cause}.")
    except LimitError:
        verdict = Verdict("undecided", "It could not be checked: it has a number that is too large to work with.")
    if verdict.status == "incorrect" and isinstance(claim.read, Mul | Div) and _WORD.fullmatch(text):
        return Verdict("unreadable", "It could not be read: it may be a word, and not a formula.")
    if verdict.status == "incorrect" and key.shape and not key.result.law and claim.letter not in key.shape.points:
        verdict = Verdict("undecided", f"It is not written in {key.shape.points[0]}.")
    if verdict.status == "incorrect" and rivals.may_be_meant(key, claim.terms[-1]):
        verdict = Verdict("undecided", "It may be right by another standard method than the one that is derived.")
    if _MLE_AFTER_LABEL.search(text) and verdict.mistake == "uses-unknown":
        verdict = Verdict("undecided", "It is written in terms of the maximum likelihood estimate.")
    return verdict.but(read=claim.read)


def _judged(key: Key, claim: Claim) -> Verdict:
    if key.problem.plates:
        from symbayes.grading.answers.plates import verdicts as plates

        if isinstance(key, plates.PlateKey) and (with_indices := plates.verdict(key, claim)):
            return with_indices
    if key.result.best:
        return words.hypothesis_verdict(key, claim)
    if key.is_implicit:
        return equations.verdict(key, claim)
    if key.question == "Test" and key.result.formula:
        return regions.region_verdict(key, claim.read)
    if key.question == "ExponentialFamily" and key.result.formula:
        return Verdict("undecided", "A family has many right forms, so this needs a person's eye.")
    if key.shape and isinstance(claim.read, Rel) and claim.read.ops == ("~",) and isinstance(claim.terms[1], Call):
        return densities.law_verdict(key, claim.read)
    label, terms = _labelled(key, claim.terms)
    if key.is_estimate and len(terms) > 1 and any(mentions(key.spelt_out(term), key.unknowns) for term in terms):
        return Verdict("undecided", "This is an equation that is not yet solved.")
    if all(map(_restates, terms)) and not key.result.bounds:
        return Verdict("undecided", "It names other quantities, but does not work them out.")
    verdicts = [_term_verdict(key, term, claim.proportional) for term in terms]
    verdict = _whole_chain(terms, verdicts)
    if label is not None and verdict.status == "correct" and _term_verdict(key, label, False).status != "correct":
        return Verdict("undecided", "It is right, but it is labelled as something else.")
    return verdict


def _labelled(key: Key, terms: tuple[Node, ...]) -> tuple[Node | None, list[Node]]:
    """A leading label that is not the result's own, and the terms without any label."""
    first, *rest = terms
    if not rest:
        return None, [first]
    is_free_label = not key.is_estimate and key.problem.model and is_label(first) and not isinstance(first, Indexed)
    if key.is_own(first) or (is_free_label and not (isinstance(first, Name) and first in walk(rest[-1]))):
        return None, [term for term in rest[:-1] if not key.is_own(term)] + rest[-1:]
    if key.is_own(rest[-1]):
        return None, [first, *rest[:-1]]
    if is_label(first) and not isinstance(first, Operator):
        return first, rest
    return None, list(terms)


def _restates(term: Node) -> bool:
    return any(isinstance(part, Operator) or (isinstance(part, Call) and part.name in QUESTIONS) for part in walk(term))


def _term_verdict(key: Key, term: Node, proportional: bool) -> Verdict:
    result = key.result
    if result.bounds or result.status == Status.NOT_UNIQUE:
        return intervals.verdict(key, term)
    answer = key.spelt_out(term)
    is_number = result.number is not None and not names(answer)
    if result.status == Status.IMPLICIT and (is_number or key.is_searched):
        if result.number is None or names(answer) or isinstance(answer, Group | Logic | Rel | Text):
            return Verdict("undecided", "There is no closed form to compare it with.")
        return formula_verdict(key, answer, key.number)
    if result.formula is None:
        return words.no_answer_verdict(key, answer)
    is_law = isinstance(key.subject, Operator) and key.subject.name == "Stationary"
    if is_law and (isinstance(answer, Group) or isinstance(result.formula, Group)):
        return shares.verdict(key, answer, result.formula)
    if key.question == "Sufficient":
        return sufficiency.verdict(key, answer)
    if isinstance(answer, Group | Logic | Rel | Text):
        return Verdict("unreadable", "It could not be read as one answer. Give a single formula or number.")
    if key.question in laws.LAWS:
        return supports.checked(key, answer, laws.verdict(key, answer, proportional))
    if key.question == "Asymptotic":
        return laws.asymptotic_verdict(key, answer)
    inside = supports.inside(key) if key.question == "Likelihood" else ()
    has_constant = CONST in walk(answer)
    if (proportional and key.question == "Likelihood") or (has_constant and key.question.endswith("LogLikelihood")):
        variables = names(*key.subject.children()) or key.unknowns
        verdict = up_to_constant(key, answer, result.formula, variables, inside, added=has_constant)
    elif proportional:
        return Verdict("undecided", "It is given only up to a constant.")
    elif key.shape_of(answer):
        return densities.cases_verdict(key, answer)
    else:
        verdict = formula_verdict(key, answer, result.formula, (*inside, *_at_what_is_given(key, answer)))
    return supports.checked(key, answer, verdict) if key.question == "Likelihood" else verdict


def _at_what_is_given(key: Key, answer: Node) -> tuple[Node, ...]:
    """Given `T = t`, an answer may be written in T."""
    given = (key.spelt_out(each) for each in key.given if isinstance(each, Rel) and each.ops == ("=",))
    return tuple(given) if key.question not in QUESTIONS and mentions(answer, key.outcomes) else ()


def _whole_chain(terms: list[Node], verdicts: list[Verdict]) -> Verdict:
    wrong = [verdict for verdict in verdicts if verdict.status == "incorrect"]
    unsettled = [verdict for verdict in verdicts if verdict.needs_a_person]
    if not wrong:
        if unsettled and not (verdicts[-1].status == "correct" and _is_only_rounded(terms)):
            return unsettled[0]
        return verdicts[-1].but(proved=all(each.proved for each in verdicts))
    if len(wrong) < len(verdicts) and _is_only_rounded(terms):
        return Verdict("undecided", "One link of it is rounded too far, and another is not.")
    if len(wrong) + len(unsettled) == len(verdicts):
        return wrong[-1]
    return wrong[-1].but(mistake=None, feedback="Not every link of this chain holds.")


def _is_only_rounded(terms: list[Node]) -> bool:
    """Whether they are numbers, each of which rounds to the next."""
    try:
        return holds(Rel(tuple(terms), ("≈",) * (len(terms) - 1)), Environment({}))
    except Undefined:
        return False
