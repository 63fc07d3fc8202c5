"""Answers about a random variable's law: a family, a table, or a density, mass or distribution function by cases."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.equality import provably_equal
from symbayes.errors import SymbayesError, TextError
from symbayes.grading.answers.cases import ByCases, case_at, whole_points
from symbayes.grading.answers.claims import Claim, claim_in
from symbayes.grading.answers.families import with_family_feedback
from symbayes.grading.answers.feedback import feedback_on
from symbayes.grading.answers.formulas import compared, diagnosed, verdict_from
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.mistakes import FEEDBACK, mistake_in
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.answers.spellings import as_laws, with_plain_ranges, with_plain_words
from symbayes.grading.answers.vocabulary import TENDS
from symbayes.grading.readings import respelt
from symbayes.grading.verdict import Verdict
from symbayes.model.families.claimed import readings_of
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import TYPED, Law
from symbayes.syntax.chances import both
from symbayes.syntax.evaluation import Unevaluable, close, real
from symbayes.syntax.reading import Forks, Scope, read
from symbayes.syntax.tree import UNSTATED, ZERO, Call, Choice, Keyword, Name, Node, Operator, Rel, call, relation
from symbayes.syntax.walk import has_cases, mentions, names, substitute, walk, without_aliases

_FOLLOWS = re.compile(rf"[~∼↪]|\\sim\b|{TENDS}| (?:is|(?:follows|has)(?: an?)?) (?:the )?")
_LABEL = re.compile(
    r"(?:(?:[fgphF]|pdf|pmf|cdf)(?:_\{?(?P<of>[A-Z])\}?)?(?:\\left)?\([a-zA-Z, |;]+(?:\\right)?\)"
    r"|pdf|pmf|cdf|density) ?[=:]"
)
_OF_A_CDF = re.compile(r"(?:F[_(]|cdf|Pr?\([^=]*(?:[<>≤≥]|\\[lg]e))")
_NAME = re.compile(r"(?:\w(?:_\w)?|it|the \w+)?", re.I)
_LETTERS = "xytuvwzskrmjq"


def law_claim(text: str, key: Key, forks: Forks, scope: Scope | None = None) -> Claim:
    """With a formula in whatever letter the answer uses put into the result's own. Raises TextError."""
    text = with_plain_words(text)
    if key.result.law and _OF_A_CDF.match(text) and "=" in text:
        raise Unevaluable("it gives a distribution function, where a family or a density is wanted")
    if (label := _LABEL.match(text)) and label["of"] not in key.own_names:
        text = text.replace(label[0], "")
    failures = []
    for letter in _letters(key, text):
        try:
            found = _in_letter(key, text, forks, scope or key.scope, letter)
        except TextError as error:
            failures.append(error)
            continue
        if not any(map(key.has_outcomes, found.terms[-1:])):
            return found
    if failures:
        raise failures[0]
    raise Unevaluable("it is written in a random variable, and not in a value of one")


def _letters(key: Key, text: str) -> Iterator[str]:
    """Those that the variable may have. Two variables keep their own, as do points that share their formula."""
    assert key.shape is not None
    yield key.shape.points[0]
    if not key.shape.points[1:]:
        constants = {*key.own_names, *names(key.truth)} - key.outcomes
        own = [each for each in key.problem.order if each in key.outcomes]
        letters = dict.fromkeys((*_LETTERS, *map(str.lower, own), *own))
        yield from (each for each in letters if each in text and each not in constants)


def _in_letter(key: Key, text: str, forks: Forks, scope: Scope, letter: str) -> Claim:
    assert key.shape is not None
    point = key.shape.points[0]
    samples = {name: span for name, span in scope.samples.items() if name != letter}
    own = tuple(dict.fromkeys(letter if name == point else name for name in scope.names))
    scope = replace(scope, names=own, samples=samples, forks=forks)
    found = _as_a_law(key, text, scope, letter) or claim_in(with_plain_ranges(text, letter), key, forks, scope)
    return replace(found, read=substitute(found.read, {Name(letter): Name(point)}), letter=letter)


def _as_a_law(key: Key, text: str, scope: Scope, letter: str) -> Claim | None:
    label, text = (each.strip() for each in (["", *_FOLLOWS.split(text, maxsplit=1)])[-2:])
    laws = []
    for spelling in as_laws(text):
        with suppress(TextError):
            law = next(islice(read(f"0 ~ {respelt(spelling, scope)}", scope).children(), 1, None))
            if isinstance(law, Call) and (law.name in TYPED or not mentions(law, (letter,))):
                laws.append(law)
    if not laws:
        return None
    if key.result.law and not key.result.law.is_mass:  # B(a, b) is a beta law or a binomial one
        laws.sort(key=lambda law: law.name == "Binomial")
    else:
        laws.sort(key=lambda law: law.name == "Beta")
    return Claim(Rel((_subject(key, label), laws[0]), ("~",)))


def _subject(key: Key, label: str) -> Node:
    """What is said to have the law. A name that the problem lacks stands for what was asked."""
    label = re.split(r"\\mid|(?<=.)\|(?![^|]*\|)", label)[0] if getattr(key.subject, "given", ()) else label
    if _NAME.fullmatch(label.strip()) and label.strip() not in key.outcomes:
        return key.variable
    return read(label, key.scope)


def law_verdict(key: Key, claim: Rel) -> Verdict:
    """On `subject ~ law`."""
    assert key.shape is not None
    subject, written = claim.terms
    assert isinstance(written, Call)
    if key.shape.points[1:] or key.shape.kind not in ("density", "mass"):
        return Verdict("undecided", "It names a law, but a formula was asked for.")
    try:
        readings = _readings(key, written.map(key.spelt_out), Name(key.shape.points[0]))
    except SymbayesError as error:
        return Verdict("unreadable", f"It could not be read: {error}")
    if not _is_same(key, subject, key.variable):
        return _of_another(key, subject, readings[0])
    first = _one_law(key, readings[0])
    if first.status == "incorrect" and any(_one_law(key, other).status != "incorrect" for other in readings[1:]):
        return Verdict("undecided", f"It depends on which convention is meant for {written.name}.")
    return first


def _is_same(key: Key, first: Node, second: Node) -> bool:
    a, b = (to_sympy(without_aliases(key.problem.defined(each))) for each in (first, second))
    return a == b or provably_equal(a, b, key.reference(key.truth).facts)


def _of_another(key: Key, subject: Node, law: Law) -> Verdict:
    """The law of a mean of counts is stated as that of their sum."""
    from symbayes.distributions.comparison import same_law

    match key.result.statement:
        case Rel((Operator("Law", (own,)), Call() as family), ("~",)) if _is_same(key, subject, own):
            if same_law(build_law(family, law.variables), law, key.reference(key.truth).facts):
                return Verdict("correct", "Correct.", proved=True)
    return Verdict("undecided", "It gives the law of something other than what was asked.")


def _readings(key: Key, written: Call, variable: Node) -> list[Law]:
    """The language's own first, then those of other books, unless the problem shows which it follows."""
    found = readings_of(written, (variable,), key.problem.laws)
    own, habits = found[0], {(law.written.name, *law.parameters) for law in key.problem.laws}
    if own.density is None:
        raise SymbayesError("this law has no density to compare.")
    if (written.name, *own.parameters) in habits:
        return found
    match written:
        case Call("Exponential", (mean,)) if not isinstance(mean, Keyword):
            found.append(build_law(Call(written.name, (Keyword("scale", mean),)), (variable,)))
        case Call("Geometric", (_,)):  # the failures, and not the trials
            found.append(own.map(lambda part: substitute(part, {variable: variable + 1})))
        case Call("NegativeBinomial"):  # the trials, and not the failures
            found.append(own.map(lambda part: substitute(part, {variable: variable - own.parameters["r"]})))
    return found


def _one_law(key: Key, law: Law) -> Verdict:
    assert key.shape is not None and law.density is not None
    if law.is_mass != (key.shape.kind == "mass"):
        return Verdict("incorrect", FEEDBACK["discreteness"], proved=True, mistake="discreteness")
    true = key.result.law
    if true and true.is_named and (true.written.name, true.parameters) == (law.written.name, law.parameters):
        return Verdict("correct", "Correct.", proved=True)
    is_lattice = bool(true and not true.wholeness and not law.is_named)
    bounds = (*law.support, *(() if is_lattice else law.wholeness))
    if not law.is_named:
        found = cases_verdict(key, Choice(law.density, both(bounds), ZERO) if law.support else law.density)
        lacks_support = found.status == "correct" and not law.support and not has_cases(law.density)
        if lacks_support and cases_verdict(key, Choice(law.density, relation(0, "<", 1), ZERO)).status != "correct":
            return Verdict("undecided", "Its formula is right, but it gives no support.")
        return found
    comparison, _ = compared(key, Choice(law.density, both(bounds), ZERO) if bounds else law.density, key.truth)
    return with_family_feedback(verdict_from(comparison), key, law, lambda: true)


def cases_verdict(key: Key, answer: Node) -> Verdict:
    """On a formula, which may have a range or several cases."""
    further: tuple[Node, ...] = ()
    equations = (each.map(key.spelt_out) for each in key.given if isinstance(each, Rel) and each.ops == ("=",))
    answer = substitute(answer, {each.terms[0]: each.terms[1] for each in equations})
    if mentions(answer, key.outcomes - {*names(key.truth)}):
        return Verdict("undecided", "It is written in a random variable, and not in a value of one.")
    comparison, reference = compared(key, answer, key.truth, shape=key.shape_of(answer))
    if comparison.outcome != "same" and _is_for_whole_points(key, answer):
        assert key.shape is not None
        further = whole_points(key.shape)
        comparison, reference = compared(key, answer, key.truth, further)
    if comparison.outcome != "different":
        return verdict_from(comparison)
    filled = substitute(answer, {UNSTATED: ZERO})

    def mistake() -> str | None:
        found = mistake_in(key, filled, reference)
        return found or (_of_cases(answer, reference) if isinstance(reference, ByCases) else None)

    return diagnosed(comparison, mistake, lambda: feedback_on(key, filled, reference))


def _is_for_whole_points(key: Key, answer: Node) -> bool:
    """In `P(X <= k)` for a count X, everyone takes k to be whole, unless they list the steps."""
    if key.shape is None or key.shape.kind != "probability" or not all(law.discrete for law in key.problem.laws):
        return False
    values = [part.then for part in walk(answer) if isinstance(part, Choice)] or [answer]
    reference, points = key.reference(key.truth), key.shape.points
    stairs = [substitute(key.truth, {Name(x): call(way, Name(x)) for x in points}) for way in ("floor", "ceil")]
    is_count = any(all(value_or_none(each, env) == truth for env, truth in reference.many) for each in stairs)
    return is_count and any(mentions(each, points) for each in values)


def _of_cases(answer: Node, reference: ByCases) -> str | None:
    """The mistakes that show only across the cases."""
    examples = reference.telling
    taken = (case_at(answer, each.env) for each in reference.many)
    stated = [case for case in taken if case not in (ZERO, UNSTATED)]
    given = [value_or_none(stated[0] if len({*stated}) == 1 else answer, env, lenient=True) for env, _ in examples]
    if not stated or None in given:
        return None
    right = [close(each, truth) for each, (_, truth) in zip(given, examples, strict=True)]
    if all(right):
        return "range"
    has_one_case = sum(isinstance(part, Choice) for part in walk(answer)) < 2
    if has_one_case and any(first and last for first, last in zip(right[::2], right[1::2], strict=True)):
        return "one-case"
    ratios: dict[tuple[object, ...], list[float]] = {}
    for env, truth in reference.many if reference.shape.kind in ("density", "mass") else ():
        setting = tuple(each for name, each in env.values.items() if name not in reference.points)
        ratios.setdefault(setting, []).append(float(real(value_or_none(answer, env, lenient=True) or 0) / real(truth)))
    is_multiple = all(own[1:] and 0 < min(own) <= max(own) < min(own) * (1 + 1e-9) for own in ratios.values())
    return "not-normalised" if ratios and is_multiple else None
