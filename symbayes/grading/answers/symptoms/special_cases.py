"""Cases that a student can work out directly, and in which the answer is wrong."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, product, takewhile
from operator import mul

from symbayes.grading.answers.reference import Example
from symbayes.grading.answers.symptoms.bench import Bench, Change
from symbayes.syntax.evaluation import Value, real
from symbayes.syntax.evaluation.linear_algebra import largest, subtracted
from symbayes.syntax.printing import unicode
from symbayes.syntax.tree import Name, Node, call
from symbayes.syntax.walk import names, substitute

_WORK_IT_OUT = "Work that case out directly, and compare."
_HUGE = Fraction(10**6)
_FAR = {
    "very large": (_HUGE, _HUGE**2),
    "close to 0": (1 / _HUGE, 1 / _HUGE**2),
    "close to 1": (1 - 1 / _HUGE, 1 - 1 / _HUGE**2),
}
_FLAT = {"= 1": Fraction(1), "close to 0": 1 / _HUGE**2, "very large": _HUGE**2}
_NEAR, _APART = 1e-4, 1e-2
_TRIALS = 3
_REPEATS = (4, 32)


def flat_prior(bench: Bench, answer: Node) -> Iterator[str]:
    """The prior's constants are set so that its density is the same at two values of the unknown."""
    model = bench.key.problem.model
    if model is None or not model.priors or len(model.unknown_names) > 1:
        return
    own = [name for name in bench.free(model.prior) if name not in names(model.likelihood, *model.unknowns)]
    unknown = Name(model.unknown_names[0])
    slope = call("log", model.prior / substitute(model.prior, {unknown: unknown * Fraction(9, 10)}))
    for count in range(1, min(len(own), 2) + 1):
        for moved, ways in product(combinations(own, count), product(_FLAT, repeat=count)):
            change = _set({name: _FLAT[way] for name, way in zip(moved, ways, strict=True)})
            flat = list(islice(bench.cases(change, answer), 4))
            slopes = [bench.value(slope, each.env) for each in flat]
            is_flat = all(each is not None and abs(real(each)) < _NEAR for each in slopes)
            if flat[1:] and is_flat and any(_gap(bench, answer, each) > _APART for each in flat):
                setting = " and ".join(f"{unicode(Name(name))} {way}" for name, way in zip(moved, ways, strict=True))
                yield f"It is wrong for a flat prior ({setting}), where the data alone decide. {_WORK_IT_OUT}"


def special_values(bench: Bench, answer: Node) -> Iterator[str]:
    """A constant at 0 or 1."""
    for point, name in product((0, 1), _constants(bench)):
        if _fails(bench, answer, _set({name: Fraction(point)})):
            yield f"It is wrong when {unicode(Name(name))} = {point}. {_WORK_IT_OUT}"


def special_samples(bench: Bench, answer: Node) -> Iterator[str]:
    """The smallest sample, and one with no spread."""
    for words, change in _small_samples(bench, answer):
        if change and _fails(bench, answer, change):
            opening = "It comes close with much data, but it" if _comes_close(bench, answer) else "It"
            yield f"{opening} is wrong for {words}. {_WORK_IT_OUT}"


def _small_samples(bench: Bench, answer: Node) -> Iterator[tuple[str, Change | None]]:
    for name in bench.bare_sizes(bench.truth, answer):
        yield from ((f"{unicode(Name(name))} = {size}", _set({name: Fraction(size)})) for size in (1, 2))
    yield "a single observation", bench.resampled(answer, lambda rows: rows[:1])
    yield "observations that are all equal", bench.resampled(answer, lambda rows: rows[:1] * len(rows))
    yield "two observations", bench.resampled(answer, lambda rows: rows[:2])


def extremes(bench: Bench, answer: Node) -> Iterator[str]:
    """The truth settles down as a constant grows or vanishes, and the answer stays away from it."""
    for name, (words, places) in product(_constants(bench), _FAR.items()):
        far, farther = (bench.allowed(bench.moves(_set({name: place})), answer) for place in places)
        for (start, first), (same_start, second) in islice(zip(far, farther, strict=False), 3):
            has_limit = start is same_start and abs(real(first.truth) - real(second.truth)) < _NEAR
            if has_limit and min(_gap(bench, answer, each) for each in (first, second)) > _APART:
                yield f"It is wrong when {unicode(Name(name))} is {words}. Think what should happen then."


def _comes_close(bench: Bench, answer: Node) -> bool:
    """Whether its relative error dies away as each trial's sample is repeated."""
    changes = filter(None, (bench.resampled(answer, partial(mul, times)) for times in _REPEATS))
    errors = [(_gap(bench, answer, each, relative=True) for each in bench.cases(change, answer)) for change in changes]
    shrinks = (0 < last < min(first / 4, 0.1) for first, last in zip(*errors, strict=False))
    return sum(takewhile(bool, islice(shrinks, _TRIALS))) == _TRIALS


def _constants(bench: Bench) -> list[str]:
    """A density may have any value at one point, so its variable is not among them."""
    shape, arrays = bench.key.shape, bench.arrays(bench.truth)
    points = shape.points if shape and shape.kind == "density" else ()
    free = [] if bench.key.problem.matrices else bench.free(bench.truth)
    return [name for name in free if name not in (*arrays, *points)]


def _set(values: Mapping[str, Value]) -> Change:
    return lambda _: values


def _fails(bench: Bench, answer: Node, change: Change) -> bool:
    """On each of the first trials, so that any numbers that the student tries are likely to show it."""
    stated = (move for move in bench.moves(change) if bench.given(answer, move.after) is not None)
    cases = [after for _, after in islice(bench.allowed(stated, answer), _TRIALS)]
    return bool(cases) and all(bench.fails(answer, each) for each in cases)


def _gap(bench: Bench, answer: Node, example: Example, relative: bool = False) -> float:
    """0 where it cannot be told."""
    if (given := bench.given(answer, example)) is None or not (size := largest(example.truth) + (not relative)):
        return 0
    return float(largest(subtracted(given, example.truth)) / size)
