"""Cases that a student can work out directly, and in which the answer is wrong."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, product, takewhile
from operator import mul

from symbayes.grading.answers.reference import Example
from symbayes.grading.answers.symptoms.bench import Bench, Change, Move, Used, once
from symbayes.syntax.evaluation import Value, real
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
_SMALL: Mapping[str, Callable[[tuple[int, ...]], tuple[int, ...]]] = {
    "a single observation": lambda rows: rows[:1],
    "observations that are all equal": lambda rows: rows[:1] * len(rows),
    "two observations": lambda rows: rows[:2],
}
_NEAR, _APART = 1e-4, 1e-2
_TRIALS = 3
_REPEATS = (4, 32)


def flat_prior(bench: Bench, answer: Node) -> Iterator[str]:
    for setting, flat in _flat_priors(bench, bench.used(answer)):
        if any(_gap(bench, answer, each) > _APART for each in flat):
            yield f"It is wrong for a flat prior ({setting}), where the data alone decide. {_WORK_IT_OUT}"


@once
def _flat_priors(bench: Bench, used: Used) -> Iterator[tuple[str, list[Example]]]:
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
            flat = list(islice(bench.cases(change, used), 4))
            slopes = (bench.value(slope, each.env) for each in flat)
            if flat[1:] and all(each is not None and abs(real(each)) < _NEAR for each in slopes):
                yield " and ".join(f"{unicode(Name(name))} {way}" for name, way in zip(moved, ways, strict=True)), flat


def special_values(bench: Bench, answer: Node) -> Iterator[str]:
    for words, moves in _special_values(bench):
        if _fails(bench, answer, moves):
            yield f"It is wrong when {words}. {_WORK_IT_OUT}"


@once
def _special_values(bench: Bench) -> Iterator[tuple[str, Iterable[Move]]]:
    """A constant at 0 or 1."""
    for point, name in product((0, 1), _constants(bench)):
        yield f"{unicode(Name(name))} = {point}", bench.moves(_set({name: Fraction(point)}))


def special_samples(bench: Bench, answer: Node) -> Iterator[str]:
    for words, moves in _small_samples(bench, bench.used(answer), tuple(bench.bare_sizes(bench.truth, answer))):
        if _fails(bench, answer, moves):
            opening = "It comes close with much data, but it" if _comes_close(bench, answer) else "It"
            yield f"{opening} is wrong for {words}. {_WORK_IT_OUT}"


@once
def _small_samples(bench: Bench, used: Used, sizes: tuple[str, ...]) -> Iterator[tuple[str, Iterable[Move]]]:
    """The smallest sample, and one with no spread."""
    for name, size in product(sizes, (1, 2)):
        yield f"{unicode(Name(name))} = {size}", bench.moves(_set({name: Fraction(size)}))
    for words, pick in _SMALL.items():
        if change := bench.resampled(used, pick):
            yield words, bench.moves(change)


def extremes(bench: Bench, answer: Node) -> Iterator[str]:
    for words, near in _limits(bench, bench.used(answer)):
        if min(_gap(bench, answer, each) for each in near) > _APART:
            yield f"It is wrong when {words}. Think what should happen then."


@once
def _limits(bench: Bench, used: Used) -> Iterator[tuple[str, tuple[Example, Example]]]:
    """The truth settles down as a constant grows or vanishes."""
    for name, (words, places) in product(_constants(bench), _FAR.items()):
        far, farther = (bench.allowed(bench.moves(_set({name: place})), used) for place in places)
        for (start, first), (same_start, second) in islice(zip(far, farther, strict=False), 3):
            if start is same_start and abs(real(first.truth) - real(second.truth)) < _NEAR:
                yield f"{unicode(Name(name))} is {words}", (first, second)


def _comes_close(bench: Bench, answer: Node) -> bool:
    """Whether its relative error dies away as each trial's sample is repeated."""
    pairs = _repeated(bench, bench.used(answer))
    errors = ([_gap(bench, answer, each, relative=True) for each in pair] for pair in pairs)
    return sum(takewhile(bool, (0 < last < min(first / 4, 0.1) for first, last in errors))) == _TRIALS


@once
def _repeated(bench: Bench, used: Used) -> Iterator[tuple[Example, ...]]:
    changes = filter(None, (bench.resampled(used, partial(mul, times)) for times in _REPEATS))
    return islice(zip(*(bench.cases(change, used) for change in changes), strict=False), _TRIALS)


def _constants(bench: Bench) -> list[str]:
    """A density may have any value at one point, so its variable is not among them."""
    shape, arrays = bench.key.shape, bench.arrays(bench.truth)
    points = shape.points if shape and shape.kind == "density" else ()
    free = [] if bench.key.problem.matrices else bench.free(bench.truth)
    return [name for name in free if name not in (*arrays, *points)]


def _set(values: Mapping[str, Value]) -> Change:
    return lambda _: values


def _fails(bench: Bench, answer: Node, moves: Iterable[Move]) -> bool:
    """On each of the first trials, so that any numbers that the student tries are likely to show it."""
    cases = (after for _, after in bench.allowed(moves, bench.used(answer)))
    failures = (bench.fails(answer, each) for each in cases if bench.given(answer, each) is not None)
    return next(failures, False) and all(islice(failures, _TRIALS - 1))


def _gap(bench: Bench, answer: Node, example: Example, relative: bool = False) -> float:
    """0 where it cannot be told."""
    if (given := bench.given(answer, example)) is None or not (size := bench.distance(example.truth) + (not relative)):
        return 0
    return float(bench.distance(given, example.truth) / size)
