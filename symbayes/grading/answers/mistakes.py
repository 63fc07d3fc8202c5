"""Naming a wrong answer's mistake, by making each usual slip on this very problem and comparing."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain, combinations
from typing import NamedTuple

from symbayes.grading.answers.jacobians import jacobian_slips
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import precise_value
from symbayes.grading.answers.reference import Example, Reference
from symbayes.model.problem import Estimate, Find
from symbayes.syntax.evaluation import MP, Undefined, Value, close, holds, real, rounds_to, value
from symbayes.syntax.evaluation.comparing import order, written
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.evaluation.numbers import total
from symbayes.syntax.information import measures_in
from symbayes.syntax.tree import TWO, Call, Div, Name, Node, Operator, Pow, Rel, add, call, node
from symbayes.syntax.walk import mentions, names, substitute, walk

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
    "wrong-base": "This is in other units. Check whether nats or bits are asked for: log is natural, and log2 is not.",
    "swapped-divergence": "This has the two laws the other way round. The mean is taken under the first.",
    "complement": "Check which outcome the question is about.",
    "reciprocal": "Check the step in which you solve for the quantity asked for.",
    "sign": "Check your signs.",
    "constant-factor": "Check the numerical factors, and whether a percentage is meant.",
    "not-normalised": "A density must integrate to 1. Check its constant, or write that it is only proportional.",
    "no-jacobian": "A density changes with the scale of its variable. Check the Jacobian.",
    "inverted-jacobian": "Check which way up the Jacobian goes: it is the slope of the old variable in the new.",
    "one-branch": "More than one value of the old variable gives each value of the new. Add them all.",
    "cdf-for-pdf": "This is the distribution function. The question asks for the density or the mass function.",
    "pdf-for-cdf": "This is the density or the mass function. The question asks for the distribution function.",
    "one-case": "This holds on part of the range only. Give every case.",
    "range": "The formula is right, but check the range in which it holds, and what holds outside.",
    "discreteness": "Check whether the variable is discrete or continuous.",
    "rounding": "Give at least two significant digits.",
    "missing-transpose": "Check your transposes: one is missing, or is on the wrong factor.",
    "swapped-product": "Check the order of the factors: matrices do not commute.",
    "missing-inverse": "Check which matrix is inverted, and whether it is a covariance or a precision.",
    "shape-mismatch": "Check the shape of each factor.",
}
_FACTORS = tuple(node(Fraction(k) ** power) for k in (2, 3, 4, 10, 100) for power in (1, -1))
_TRUTH = Name("<truth>")
_OFF_PEAK = 20  # a log-concave density at its mean is within a factor e of its peak
_VARIANCES = ("Var", "MSE", "CRLB", "Asymptotic")
_SPREAD_SLOTS = ("var", "sd")


class Slip(NamedTuple):
    mistake: str
    formula: Node | None  # None matches nothing


def mistake_in(key: Key, answer: Node, reference: Reference) -> str | None:
    if key.is_estimate and mentions(answer, key.unknowns):
        return "uses-unknown"
    given = [precise_value(answer, env, lenient=True) for env, _ in reference.telling]
    if None in given or all(close(each, truth) for each, (_, truth) in zip(given, reference.telling, strict=True)):
        return None
    is_number = written(answer) is not None and reference.is_constant

    def matches(found: Value, slipped: Value | None) -> bool:
        return slipped is not None and (
            rounds_to(slipped, answer) if is_number else close(found, slipped, 1e-9 * bool(found))
        )

    def of_form() -> Iterator[Slip]:
        """1.4 is twice 0.7 exactly, and its reciprocal only once rounded."""
        slips = _slips_of_form(key, reference)
        yield from sorted(slips, key=lambda slip: next(values(slip)) != given[0]) if is_number else slips

    def values(slip: Slip) -> Iterator[Value | None]:
        return (_slipped(reference, slip.formula, place) if slip.formula else None for place in range(len(given)))

    def fits(slip: Slip) -> bool:
        return all(map(matches, given, values(slip)))

    slips = chain(_of_a_law(key), _other_questions(key, answer, reference, given, fits), of_form())
    found = next((slip.mistake for slip in slips if fits(slip)), None)
    is_coarse = is_number and given[0] != 0 and rounds_to(reference.telling[0].truth, answer, 1)
    return found or ("rounding" if is_coarse else None)


@lru_cache(maxsize=4096)
def _slipped(reference: Reference, formula: Node, place: int) -> Value | None:
    env, truth = reference.telling[place]
    return precise_value(formula, env.given({_TRUTH.id: truth}), lenient=True)


@lru_cache(maxsize=256)
def _slips_of_form(key: Key, reference: Reference) -> tuple[Slip, ...]:
    sizes = list(dict.fromkeys(span.high for span in key.problem.scope.samples.values()))
    forms: list[tuple[str, Node]] = []
    if key.is_estimate and sizes:
        for correction in (add(sizes) / (add(sizes) - lost) for lost in (1, 2)):
            forms += [("bessel", _TRUTH * correction), ("bessel", _TRUTH * call("sqrt", correction))]
    if measures_in(key.subject):
        two, ten = call("log", 2), call("log", 10)
        forms += [("wrong-base", _TRUTH * unit) for unit in (two, 1 / two, 1 / ten, two / ten)]
    if _is_spread(key):
        forms += [("sd-not-variance", call("sqrt", _TRUTH)), ("sd-not-variance", _TRUTH**2)]
    if key.question in ("Fisher", "CRLB") and sizes:
        forms += [("one-observation", _TRUTH / sizes[0]), ("one-observation", _TRUTH * sizes[0])]
    if not (key.shape and key.events) and all(0 <= real(example.truth) <= 1 for example in reference.telling):
        forms += [("complement", 1 - _TRUTH)]
    forms += [("reciprocal", 1 / _TRUTH), ("sign", -_TRUTH), *(("constant-factor", k * _TRUTH) for k in _FACTORS)]
    return tuple(Slip(mistake, formula) for mistake, formula in forms)


def _is_spread(key: Key) -> bool:
    if not key.is_estimate:
        return any(isinstance(part, Operator | Call) and part.name in _VARIANCES for part in walk(key.subject))
    slots = [each for law in key.problem.laws for slot, each in law.parameters.items() if slot in _SPREAD_SLOTS]
    spreads = {"sigma", *names(*slots), *key.problem.scope.squares}
    return mentions(key.target, spreads) or (isinstance(key.target, Pow) and key.target.exponent == TWO)


def _of_a_law(key: Key) -> Iterator[Slip]:
    """Another function of the same variables, or a change of variables gone wrong."""
    if key.shape is None or not isinstance(key.subject, Operator):
        return
    events, given, name = key.events, key.given, "pdf" if key.shape.kind == "density" else "P"
    if events and not given and name == "pdf":
        yield from (Slip(*each) for each in jacobian_slips(key))
    if events and given:
        yield _answering("ignores-evidence", Find(Operator(name, events), ""), key)
    if events and given and all(isinstance(each, Rel) for each in given):
        yield _answering("joint-not-conditional", Find(Operator(name, (*events, *given)), ""), key)
    match events or key.subject.args:
        case (Rel(terms, ("=",)),):
            yield _answering("cdf-for-pdf", Find(Operator("P", (Rel(terms, ("<=",)),), given), ""), key)
        case (Rel(terms, ("<=" | "<",)),):
            name = "P" if all(law.discrete for law in key.problem.laws) else "pdf"
            yield _answering("pdf-for-cdf", Find(Operator(name, (Rel(terms, ("=",)),), given), ""), key)


def _other_questions(
    key: Key, answer: Node, reference: Reference, given: list[Value], fits: Callable[[Slip], bool]
) -> Iterator[Slip]:
    """Each takes a derivation of its own, so it is made only for an answer that it could explain."""
    model, name = key.problem.model, key.result.name
    match key.goal, key.subject:
        case Find(), Operator("P", events, known) if known and key.problem.model is None and not key.shape:
            fewer = [part for size in range(len(known))[-2:] for part in combinations(known, size)][:6]
            for mistake, asked in (
                ("swapped-conditional", Operator("P", known, events)),
                ("joint-not-conditional", Operator("P", (*events, *known))),
                *(("ignores-evidence", Operator("P", events, part)) for part in fewer),
            ):
                yield _answering(mistake, Find(asked, ""), key)
        case Find(), Operator("KL" | "CrossEntropy" as measure, laws) | Div(
            Operator("KL" | "CrossEntropy" as measure, laws), _
        ):
            swapped = substitute(key.subject, {Operator(measure, laws): Operator(measure, laws[::-1])})
            yield _answering("swapped-divergence", Find(swapped, ""), key)
        case Estimate(method=method), _ if model and model.priors:
            in_likelihood, in_prior = _names_in_model(key)
            used = in_prior.intersection(names(answer))
            has_prior = reference.is_constant or used == in_prior
            if method == "MLE" and has_prior:
                yield _answering("map-not-mle", Estimate((key.target,), (name,), "MAP"), key)
            if method == "MAP" and not used:
                yield _answering("mle-not-map", Estimate((key.target,), (name,), "MLE"), key)
            if method == "MAP" and has_prior:
                data = model.observed or [each for each in model.knowns if each in in_likelihood]
                mean = Find(Operator("E", (key.target,), tuple(map(Name, data))), name)
                is_open = not key.in_general.has_aside(mean) or fits(_answering("", mean, key))  # the quicker test
                if is_open and all(map(partial(_may_be_the_mean, key), reference.telling, given)):
                    yield _answering("posterior-mean", mean, key)
        case _, Operator("E", (unknown,), known) if model and model.priors and known and unknown in model.unknowns:
            yield _answering("posterior-mode", Estimate((unknown,), (name,), "MAP"), key)


@lru_cache(maxsize=256)
def _names_in_model(key: Key) -> tuple[set[str], set[str]]:
    """Those of the likelihood, and those of the prior alone."""
    model = key.problem.model
    assert model is not None
    in_likelihood = set(names(model.likelihood))
    return in_likelihood, set(names(model.prior)) - in_likelihood


def _may_be_the_mean(key: Key, example: Example, point: Value) -> bool:
    """The mean lies where the posterior density is still of the order of its peak, and on the heavier side of that."""
    model, mode = key.problem.model, example.truth
    if not (model and model.unknowns == (key.target,)):
        return True
    kernel, domain = model.likelihood * model.prior, model.domain()

    def density(place: Value) -> Value:
        with suppress(Undefined):
            env = at(key.target, place, example.env)
            if all(holds(fact, env) for fact in domain):
                return real(value(kernel, env))
        return 0

    here, opposite = density(point), density(total((mode, mode, -point)))
    return close(point, mode) or (order(here, opposite) > 0 and not here * _OFF_PEAK < density(mode) < MP.inf)


def _answering(mistake: str, goal: Estimate | Find, key: Key) -> Slip:
    """The slip of answering another question."""
    result = key.in_general.aside(goal)
    return Slip(mistake, None if result is None else result.formula)
