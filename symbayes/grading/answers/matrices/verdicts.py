"""The way of one answer in vectors and matrices: read it, drop its label, and judge each link of its chain."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from symbayes.derivation.result import Status
from symbayes.errors import LimitError, SymbayesError, TextError
from symbayes.grading.answers import words
from symbayes.grading.answers.claims import LEAD_IN, LOOSE_LABEL, Claim, is_label
from symbayes.grading.answers.matrices import laws
from symbayes.grading.answers.matrices.comparing import true_values
from symbayes.grading.answers.matrices.formulas import formula_verdict, misshapen
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.matrices.mistakes import is_right
from symbayes.grading.answers.matrices.notation import NEXT_DEFINITION, WHERE, Notation
from symbayes.grading.verdict import Verdict
from symbayes.syntax.evaluation import Undefined, Unevaluable
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import holds, partials, value
from symbayes.syntax.reading import Forks
from symbayes.syntax.shapes import Mismatch
from symbayes.syntax.tree import CONST, Alias, Call, Group, Logic, Name, Node, Operator, Rel, Text, equal, relation
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import has_operator, mentions, names, walk, without_aliases, without_hats
from symbayes.verify.matrices.claims import check

# What has a meaning elsewhere: A\b, a dot product, a bare 1 for a vector of ones, a dropped power; broadcasting.
FOREIGN = re.compile(r"\\ |[·⋅∙•]|\\cdot|(?<=[T'ᵀ⊤)}a-zA-Z])\s*\*?\s*1(?![\d./^])|\^\{?\\?[+†]|\)[-−]1")
_BROADCAST = re.compile(
    r"(is (\w+) × (?!\2 )(\w+) and .* is (\3 × 1|1 × \3)|× 1 and .* is a scalar|a scalar and .* × 1)"
    ", so they cannot be added"
)
_LOOSE_NAME = re.compile(r"(?P<opening>[\s$]*)[^=≈∝~]{1,60}?(?:(?P<proportional>∝|\\propto)|=|~|∼|\\sim\b)")


def prepare(key: MatrixKey) -> None:
    """Does the work that all answers share, so that the first has as much time as the rest."""
    with suppress(Undefined):
        if key.result.status == Status.IMPLICIT:
            _ = key.maxima
        for truth in key.law.args if key.law else filter(None, [key.result.formula]):
            true_values(key, key.trials.explained(truth))


def verdict(key: MatrixKey, text: str, forks: Forks) -> Verdict:
    found = _verdict(key, key.notation, text, forks)
    is_in_doubt = found.status == "incorrect" and any(each.id in text for each in key.notation.stacks)
    if is_in_doubt and _verdict(key, key.notation.by_columns(), text, forks).status == "correct":
        return Verdict("undecided", "It is right if the data are the columns of its matrix, not the rows.", found.read)
    return found


def _verdict(key: MatrixKey, notation: Notation, text: str, forks: Forks) -> Verdict:
    try:
        claim = _claim(key, notation, LEAD_IN.sub("", text), forks)
    except Mismatch as mismatch:
        return _unfit(key, mismatch, text)
    except TextError as error:
        return Verdict("unreadable", f"It could not be read: {error.cause}")
    except LimitError:
        return Verdict("unreadable", "It could not be read: it is nested too deeply, or has a number that is too long.")
    found = _guarded(key, claim)
    if found.status == "incorrect" and re.fullmatch(r"n/a|[a-z]{3,}", text, re.I) and not isinstance(claim.read, Name):
        return Verdict("unreadable", "It could not be read: it may be a word, and not a formula.")
    return found.but(read=claim.read)


def claim_verdict(key: MatrixKey, read: Node) -> Verdict:
    """On an answer that has been read."""
    return _guarded(key, Claim(read))


def _guarded(key: MatrixKey, claim: Claim) -> Verdict:
    try:
        return _judged(key, claim)
    except (Undefined, Mismatch) as cause:
        return Verdict("undecided", f"It could not be checked: {str(cause).rstrip('.')}.")
    except LimitError:
        return Verdict("undecided", "It could not be checked: it has a number that is too large to work with.")


def is_plainly_unfit(mismatch: Mismatch, text: str) -> bool:
    """Whether it is a fault under every notation, as against a root, a quotient or a square that some would allow."""
    is_plain = re.search("cannot be (multiplied|added|compared)|must be square|as the mean beside", str(mismatch))
    return bool(is_plain) and not FOREIGN.search(text) and not _BROADCAST.search(str(mismatch))


def _unfit(key: MatrixKey, mismatch: Mismatch, text: str) -> Verdict:
    read, truth = mismatch.formula, key.result.formula
    if read is None or truth is None or not is_plainly_unfit(mismatch, text) or key.result.status == Status.IMPLICIT:
        return Verdict("unreadable", f"It could not be read: {mismatch}")
    *_, last = read.children() if isinstance(read, Group) and read.brackets == "()" else (read,)
    answer = key.spelt_out(Claim(last).terms[-1])
    return replace(misshapen(key, answer, key.trials.explained(truth), str(mismatch)), read=last)


def _claim(key: MatrixKey, notation: Notation, text: str, forks: Forks) -> Claim:
    """Of several labelled answers, the one that is labelled as this result."""
    text, *asides = WHERE.split(text)
    first, *others = NEXT_DEFINITION.split(text)
    if others and all(each.partition("=")[0].strip() in first and notation.definition(each, ()) for each in others):
        text, asides = first, [*others, *asides]
    notation = _with_definitions(notation, [each for whole in asides for each in NEXT_DEFINITION.split(whole)], forks)
    proportional = False
    try:
        items = notation.read(text, forks)
    except SymbayesError as error:
        label = LOOSE_LABEL.match(text) or (None if key.is_estimate else _LOOSE_NAME.match(text))
        unfit = next(error.formula.children(), None) if isinstance(error, Mismatch) and error.formula else None
        if (
            label is None
            or (key.is_estimate and label["arguments"])
            or (unfit and not _is_label(Claim(unfit).terms[0]))
        ):
            raise
        items, proportional = notation.read(label["opening"] + text[label.end() :], forks), bool(label["proportional"])
    own = [each for each in items if isinstance(each, Rel) and key.is_own(each.terms[0])]
    items = (own[0],) if len(own) == 1 and all(isinstance(each, Rel) for each in items) else items
    whole = items[0] if len(items) == 1 else Group("()", items)
    return Claim(whole, proportional or (isinstance(whole, Rel) and "∝" in whole.ops))


def _with_definitions(notation: Notation, pending: list[str], forks: Forks) -> Notation:
    """They may come in any order."""
    if not pending:
        return notation
    failures = []
    for aside in pending:
        if (found := notation.definition(aside, ())) is None:
            raise TextError("after where, each part gives a new name its meaning, as in S = X^T*X.", aside, 0)
        try:
            meaning = notation.read(found[1], forks)[0]
        except TextError as error:
            failures.append(error)
            continue
        known = notation.named(found[0], meaning, notation.shapes.of(meaning))
        return _with_definitions(known, [each for each in pending if each is not aside], forks)
    raise failures[0]


def _judged(key: MatrixKey, claim: Claim) -> Verdict:
    result = key.result
    if result.status == Status.IMPLICIT and key.is_estimate:
        return _equation_verdict(key, claim)
    if result.formula is None and key.law is None:
        return words.no_answer_verdict(key, claim.read)
    first, *terms = claim.terms
    is_named = bool(terms) and (key.is_own(first) or _is_label(first))
    terms = terms if is_named else [first, *terms]
    terms = [key.spelt_out(each) for each in terms if not (terms[1:] and key.is_own(each))]
    if key.is_estimate and terms[1:] and any(mentions(each, key.unknowns) for each in terms):
        return Verdict("undecided", "This is an equation that is not yet solved.")
    verdicts = [term_verdict(key, each, claim.proportional) for each in terms]
    if is_named and not key.is_own(first) and (key.is_estimate and mentions(first, key.unknowns)):
        return Verdict("undecided", "It is labelled as something else.")
    wrong = [each for each in verdicts if each.status == "incorrect"]
    if wrong and len(wrong) < len(verdicts):
        return wrong[-1].but(mistake=None, feedback="Not every link of this chain holds.")
    return wrong[-1] if wrong else next((each for each in verdicts if each.needs_a_person), verdicts[-1])


def _is_label(term: Node) -> bool:
    """A prime on a name, as in P' = ..., makes a new name."""
    if isinstance(term, Call) and term.name == "transpose":
        return isinstance(term.args[0], Name)
    return is_label(term.shown if isinstance(term, Alias) else term) or (_restates(term) and isinstance(term, Call))


def _restates(term: Node) -> bool:
    return any(isinstance(part, Call) and part.name in (*QUESTIONS, "Gradient", "Hessian") for part in walk(term))


def term_verdict(key: MatrixKey, answer: Node, proportional: bool = False) -> Verdict:
    truth = key.law or key.result.formula
    assert truth is not None
    operators = {part for part in walk(without_aliases(answer)) if isinstance(part, Operator)}
    if _restates(answer) or (operators and not has_operator(truth)) or key.subject in operators:
        return Verdict("undecided", "It names other quantities, but does not work them out.")
    if isinstance(answer, Logic | Rel | Text) or (
        isinstance(answer, Group) and answer.brackets != "[]" and names(answer)
    ):
        return Verdict("unreadable", "It could not be read as one answer. Give a single formula or number.")
    if key.law:
        return laws.verdict(key, key.law, answer, proportional)
    if (proportional and key.question == "Likelihood") or (CONST in walk(answer) and "LogLikelihood" in key.question):
        claim = relation(answer, "∝", truth) if proportional else equal(answer, truth)
        about = tuple(key.subject.children()) or key.trials.unknowns
        if (finding := check(claim, key.trials, key.conditions, about)) is None:
            return Verdict("correct", "Correct.")
        if not finding.fails:
            raise Unevaluable(finding.reason)
        return Verdict("incorrect", "What is left out of this is not a constant.")
    if proportional or CONST in walk(answer):
        return Verdict("undecided", "It is given only up to a constant.")
    if key.result.status == Status.ITERATIVE and is_right(key, key.renewed(answer), truth):
        return Verdict("correct", "Correct.")
    found = formula_verdict(key, answer, truth)
    if found.status == "correct" and key.has_stray_unknown(answer, truth):
        return Verdict("undecided", "It has the right value, but still has an unknown in it.")
    return found


def _equation_verdict(key: MatrixKey, claim: Claim) -> Verdict:
    """With no closed form, an equation is right if it holds at the maximum and nowhere near it."""
    sides = [without_hats(each) for each in claim.terms]
    if len(sides) == 1 or (not mentions(sides[-1], key.unknowns) and key.is_own(sides[0])):
        if key.result.number is not None and not names(sides[-1]):
            return formula_verdict(key, sides[-1], key.number)
        if mentions(sides[-1], key.unknowns) or isinstance(sides[-1], Group | Logic | Rel | Text):
            return Verdict("undecided", "It is not an equation, and not a formula in the data alone.")
        sides = [key.target, sides[-1]]
    if not key.maxima or _restates(equal(*sides)):
        return Verdict("undecided", "It could be neither shown right nor shown wrong.")
    if not all(holds(equal(*sides), env) for env in key.maxima):
        return Verdict("incorrect", "This does not hold at the maximum. Try it on a small example.")
    env, name = key.maxima[0], names(key.target)[0]
    slopes = partials(lambda point: value(sides[0] - sides[-1], env.given({name: point})), env.values[name])
    if np.linalg.matrix_rank(np.array([la.entries(each) for each in slopes], dtype=float), 1e-9) < len(slopes):
        return Verdict("undecided", "It holds at the maximum, but it does not settle the estimate by itself.")
    return Verdict("correct", "Correct.")
