"""Naming a wrong answer's mistake, by making each usual slip on this very problem and comparing."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.reference import Reference, value_or_none
from symbayes.language.problem import Estimate, Query, Question
from symbayes.notation.evaluation import MP, Undefined, Value, close, real, rounds_to, value
from symbayes.notation.evaluation.comparing import written
from symbayes.notation.evaluation.evaluator import at
from symbayes.notation.tree import TWO, Call, Name, Node, Operator, Pow, add, call, node
from symbayes.notation.walk import mentions, names, walk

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
_FACTORS = tuple(node(Fraction(k) ** power) for k in (2, 3, 4, 10, 100) for power in (1, -1))
_TRUTH = Name("<truth>")
_OFF_PEAK = 20  # a log-concave density at its mean is within a factor e of its peak
_VARIANCES = ("Var", "MSE", "CRLB", "Asymptotic")
_SPREAD_SLOTS = ("var", "sd")


class Slip(NamedTuple):
    mistake: str
    values: tuple[Value | None, ...]  # on the reference's telling trials


def _made(mistake: str, formula: Node, reference: Reference) -> Slip:
    worlds = (world.given({_TRUTH.id: truth}) for world, truth in reference.telling)
    return Slip(mistake, tuple(value_or_none(formula, world, lenient=True) for world in worlds))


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
    given = [value_or_none(answer, world) for world, _ in reference.telling]
    if None in given or all(close(each, truth) for each, (_, truth) in zip(given, reference.telling, strict=True)):
        return None
    is_number = written(answer) is not None and reference.is_constant

    def matches(found: Value, slipped: Value | None) -> bool:
        return slipped is not None and (rounds_to(slipped, answer) if is_number else close(found, slipped, 1e-9))

    def slips() -> Iterator[Slip]:
        """Those that take a derivation of their own are made only for an answer that they could explain."""
        yield from _other_conditionals(key, reference)
        if key.problem.model and key.problem.model.priors:
            used = set(names(answer)) & _only_in_prior(key)
            if not used:
                yield from _prior_ignored(key, reference)
            if (reference.is_constant or used == _only_in_prior(key)) and _is_central(key, reference, given):
                yield from _other_summary(key, reference)
        yield from _slips_of_form(key, reference)

    found = next((slip.mistake for slip in slips() if all(map(matches, given, slip.values))), None)
    is_coarse = is_number and given[0] != 0 and rounds_to(reference.telling[0].truth, answer, 1)
    return found or ("rounding" if is_coarse else None)


def _is_central(key: Key, reference: Reference, given: list[Value]) -> bool:
    """Whether the posterior density at the answer is of the order of its peak, as it is at the mean."""
    model = key.problem.model
    if not (model and key.is_estimate and model.unknowns == (key.target,)):
        return True
    density = model.likelihood * model.prior
    for (world, mode), point in zip(reference.telling, given, strict=True):
        try:
            peak, here = (real(value(density, at(key.target, each, world))) for each in (mode, point))
        except Undefined:
            return False
        if not MP.isinf(peak) and not peak / _OFF_PEAK < here <= peak * _OFF_PEAK:
            return False
    return True


@lru_cache(maxsize=256)
def _slips_of_form(key: Key, reference: Reference) -> tuple[Slip, ...]:
    sizes = list(dict.fromkeys(span.high for span in key.problem.scope.samples.values()))
    forms: list[tuple[str, Node]] = []
    if key.is_estimate and sizes:
        for correction in (add(sizes) / (add(sizes) - lost) for lost in (1, 2)):
            forms += [("bessel", _TRUTH * correction), ("bessel", _TRUTH * call("sqrt", correction))]
    if _is_spread(key):
        forms += [("sd-not-variance", call("sqrt", _TRUTH)), ("sd-not-variance", _TRUTH**2)]
    if key.question in ("Fisher", "CRLB") and sizes:
        forms += [("one-observation", _TRUTH / sizes[0]), ("one-observation", _TRUTH * sizes[0])]
    if all(0 <= real(trial.truth) <= 1 for trial in reference.telling):
        forms += [("complement", 1 - _TRUTH)]
    forms += [("reciprocal", 1 / _TRUTH), ("sign", -_TRUTH), *(("constant-factor", k * _TRUTH) for k in _FACTORS)]
    return tuple(_made(mistake, formula, reference) for mistake, formula in forms)


def _is_spread(key: Key) -> bool:
    if not key.is_estimate:
        return any(isinstance(part, Operator | Call) and part.name in _VARIANCES for part in walk(key.subject))
    slots = [each for law in key.problem.laws for slot, each in law.parameters.items() if slot in _SPREAD_SLOTS]
    spreads = {*names(*slots), *key.problem.scope.squares}
    return mentions(key.target, spreads) or (isinstance(key.target, Pow) and key.target.exponent == TWO)


@lru_cache(maxsize=256)
def _other_conditionals(key: Key, reference: Reference) -> tuple[Slip, ...]:
    match key.subject:
        case Operator("P", events, given) if given and isinstance(key.goal, Query):
            fewer = [part for size in range(len(given))[-2:] for part in combinations(given, size)][:6]
            others = [
                ("swapped-conditional", Operator("P", given, events)),
                ("joint-not-conditional", Operator("P", (*events, *given))),
                *(("ignores-evidence", Operator("P", events, part)) for part in fewer),
            ]
            return tuple(slip for name, asked in others for slip in _derived(name, Query(asked, ""), key, reference))
    return ()


@lru_cache(maxsize=256)
def _only_in_prior(key: Key) -> frozenset[str]:
    model = key.problem.model
    assert model is not None
    return frozenset(names(model.prior)) - frozenset(names(model.likelihood))


@lru_cache(maxsize=256)
def _prior_ignored(key: Key, reference: Reference) -> tuple[Slip, ...]:
    if isinstance(key.goal, Estimate) and key.goal.method == "MAP":
        return _derived("mle-not-map", Estimate((key.target,), (key.result.name,), "MLE"), key, reference)
    return ()


@lru_cache(maxsize=256)
def _other_summary(key: Key, reference: Reference) -> tuple[Slip, ...]:
    """Another point estimate from the same posterior."""
    model, name = key.problem.model, key.result.name
    assert model is not None
    match key.goal, key.subject:
        case Estimate(method="MLE"), _:
            return _derived("map-not-mle", Estimate((key.target,), (name,), "MAP"), key, reference)
        case Estimate(method="MAP"), _:
            data = model.observed or [each for each in names(model.likelihood) if each in model.knowns]
            mean = Operator("E", (key.target,), tuple(map(Name, data)))
            return _derived("posterior-mean", Question(mean, name), key, reference)
        case _, Operator("E", (unknown,), given) if given and unknown in model.unknowns:
            return _derived("posterior-mode", Estimate((unknown,), (name,), "MAP"), key, reference)
    return ()


def _derived(mistake: str, goal: Estimate | Question | Query, key: Key, reference: Reference) -> tuple[Slip, ...]:
    """The slip of answering another question, if that has an answer."""
    result = key.aside(goal)
    return (_made(mistake, result.formula, reference),) if result and result.formula is not None else ()
