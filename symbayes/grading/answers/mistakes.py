"""Naming a wrong answer's mistake, by making each usual slip on this very problem and comparing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from symbayes import estimation, probability
from symbayes.errors import SymbayesError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.reference import Reference, value_or_none
from symbayes.language.problem import Estimate, Query
from symbayes.notation.evaluation import close, real, rounds_to
from symbayes.notation.evaluation.comparing import written
from symbayes.notation.printing import plain
from symbayes.notation.tree import TWO, Call, Name, Node, Operator, Pow, add, call, node
from symbayes.notation.walk import mentions, names, walk
from symbayes.steps.result import Result

FEEDBACK = {
    "uses-unknown": "An estimate may use only the data and known constants, but this still has an unknown in it.",
    "swapped-conditional": "This is the probability the other way round. Check which event is given.",
    "joint-not-conditional": "This is the probability of the events together. Remember that one of them is given.",
    "ignores-evidence": "This does not use all that is given.",
    "mle-not-map": "This maximises the likelihood alone. The prior matters too.",
    "map-not-mle": "This uses the prior, but the question asks about the likelihood alone.",
    "posterior-mean": "This is the mean of the posterior. The question asks where the posterior is largest.",
    "posterior-mode": "This is where the posterior is largest. The question asks for its mean.",
    "bessel": "This corrects for bias, which the method asked for does not do. Check the divisor.",
    "sd-not-variance": "This mixes up a variance and a standard deviation. Check which one is asked for.",
    "one-observation": "Check whether this is for one observation or for the whole sample.",
    "complement": "Check which outcome the question is about.",
    "reciprocal": "Check the step in which you solve for the quantity asked for.",
    "sign": "Check your signs.",
    "constant-factor": "Check the numerical factors, and whether a percentage is meant.",
    "not-normalised": "A density must integrate to 1. Check its constant, or write that it is only proportional.",
    "rounding": "Give at least two significant digits.",
}
_FACTORS = tuple(Fraction(k) ** power for k in (2, 3, 4, 10, 100) for power in (1, -1))
_VARIANCES = ("Var", "MSE", "CRLB", "Asymptotic")
_SPREAD_SLOTS = ("var", "sd")


class Slip(NamedTuple):
    mistake: str
    formula: Node


def diagnosis(key: Key, answer: Node, reference: Reference) -> tuple[str | None, str]:
    """The mistake, if it has a name, and feedback."""
    mistake = _mistake(key, answer, reference)
    if mistake:
        return mistake, FEEDBACK[mistake]
    if reference.is_constant:
        return None, "This is not the right value."
    return None, "This is not equivalent to the right formula. Try it on a small example."


def _mistake(key: Key, answer: Node, reference: Reference) -> str | None:
    if key.is_estimate and mentions(answer, key.unknowns):
        return "uses-unknown"
    given = [(world, value_or_none(answer, world)) for world, _ in reference.first]
    given = [(world, found) for world, found in given if found is not None]
    is_number = written(answer) is not None and reference.is_constant

    def explains(slip: Slip) -> bool:
        for world, found in given:
            slipped = value_or_none(slip.formula, world, lenient=True)
            if slipped is None or not (rounds_to(slipped, answer) if is_number else close(found, slipped, 1e-9)):
                return False
        return bool(given)

    # Slips that take a derivation of their own are made only for an answer that they could explain.
    sources: list[Callable[[], Iterable[Slip]]] = [
        lambda: _other_conditionals(key),
        lambda: _prior_ignored(key) if not mentions(answer, _only_in_prior(key)) else (),
        lambda: _other_summary(key) if reference.is_constant or set(_only_in_prior(key)) <= set(names(answer)) else (),
        lambda: _slips_of_form(key, reference),
    ]
    found = next((slip.mistake for source in sources for slip in source() if explains(slip)), None)
    return found or ("rounding" if is_number and rounds_to(reference.first[0].truth, answer, 1) else None)


@lru_cache(maxsize=256)
def _slips_of_form(key: Key, reference: Reference) -> tuple[Slip, ...]:
    truth = reference.truth
    sizes = list(dict.fromkeys(span.high for span in key.problem.scope.samples.values()))

    def slips() -> Iterator[Slip]:
        if key.is_estimate and sizes:
            for lost in (1, 2):
                correction = add(sizes) / (add(sizes) - lost)
                yield Slip("bessel", truth * correction)
                yield Slip("bessel", truth * call("sqrt", correction))
        if _is_spread(key):
            yield from (Slip("sd-not-variance", each) for each in (call("sqrt", truth), truth**2))
        if key.question in ("Fisher", "CRLB") and sizes:
            yield from (Slip("one-observation", each) for each in (truth / sizes[0], truth * sizes[0]))
        if all(0 <= real(trial.truth) <= 1 for trial in reference.first):
            yield Slip("complement", 1 - truth)
        yield Slip("reciprocal", 1 / truth)
        yield Slip("sign", -truth)
        yield from (Slip("constant-factor", node(factor) * truth) for factor in _FACTORS)

    return tuple(slips())


def _is_spread(key: Key) -> bool:
    if not key.is_estimate:
        return any(isinstance(part, Operator | Call) and part.name in _VARIANCES for part in walk(key.subject))
    slots = [each for law in key.problem.laws for slot, each in law.parameters.items() if slot in _SPREAD_SLOTS]
    spreads = {*names(*slots), *key.problem.scope.squares}
    return mentions(key.target, spreads) or (isinstance(key.target, Pow) and key.target.exponent == TWO)


@lru_cache(maxsize=256)
def _other_conditionals(key: Key) -> tuple[Slip, ...]:
    match key.subject:
        case Operator("P", events, given) if given and isinstance(key.goal, Query):
            fewer = [part for size in range(len(given))[-2:] for part in combinations(given, size)][:6]
            others = [
                ("swapped-conditional", Operator("P", given, events)),
                ("joint-not-conditional", Operator("P", (*events, *given))),
                *(("ignores-evidence", Operator("P", events, part)) for part in fewer),
            ]
            return tuple(Slip(mistake, found) for mistake, asked in others if (found := key.worked(asked)))
    return ()


@lru_cache(maxsize=256)
def _only_in_prior(key: Key) -> tuple[str, ...]:
    model = key.problem.model
    if model is None or not model.priors:
        return ()
    return tuple(name for name in names(model.prior) if name not in names(model.likelihood))


@lru_cache(maxsize=256)
def _prior_ignored(key: Key) -> tuple[Slip, ...]:
    is_map = isinstance(key.goal, Estimate) and key.goal.method == "MAP"
    return _estimated(key, "mle-not-map", key.target, "MLE") if is_map else ()


@lru_cache(maxsize=256)
def _other_summary(key: Key) -> tuple[Slip, ...]:
    """Another point estimate from the same posterior."""
    model = key.problem.model
    if model is None or not model.priors:
        return ()
    match key.goal, key.subject:
        case Estimate(method="MLE"), _:
            return _estimated(key, "map-not-mle", key.target, "MAP")
        case Estimate(method="MAP"), _:
            data = model.observed or [name for name in names(model.likelihood) if name in model.knowns]
            mean = key.worked(Operator("E", (key.target,), tuple(map(Name, data))))
            return (Slip("posterior-mean", mean),) if mean else ()
        case _, Operator("E", (unknown,), given) if given and unknown in model.unknowns:
            return _estimated(key, "posterior-mode", unknown, "MAP")
    return ()


def _estimated(key: Key, mistake: str, target: Node, method: str) -> tuple[Slip, ...]:
    try:
        results = estimation.estimate(key.problem, Estimate((target,), (plain(target),), method)).results  # type: ignore[arg-type]
    except SymbayesError:
        return ()
    return tuple(Slip(mistake, result.formula) for result in results if result.formula is not None)


def other_hypothesis(key: Key) -> tuple[str, Result] | None:
    """The winner with the prior ignored where it should count, or counted where it should not."""
    assert isinstance(key.subject, Operator)
    mistake, method = ("mle-not-map", "ML") if key.subject.name == "MAP" else ("map-not-mle", "MAP")
    try:
        return mistake, probability.answer(key.problem, Query(replace(key.subject, name=method), "")).results[0]
    except SymbayesError:
        return None
