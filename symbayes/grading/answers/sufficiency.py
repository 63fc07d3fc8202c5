"""Sufficient statistics: any one-to-one function of the right one is right too.

Two statistics are one-to-one functions of each other when they sort samples into the same groups, so both are computed
on every small sample from a grid. The answer is also followed along lines of samples, from tiny to huge, for a place
where it is flat or turns back.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice, pairwise, product
from typing import NamedTuple

from symbayes.errors import LimitError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.extremes import STAIRS
from symbayes.grading.verdict import Verdict
from symbayes.syntax.evaluation import MP, Environment, Value, close, holds, real
from symbayes.syntax.evaluation.comparing import order
from symbayes.syntax.evaluation.evaluator import switches
from symbayes.syntax.tree import Call, Group, Logic, Name, Node, Rel, Text, relation
from symbayes.syntax.walk import mentions, names, walk, without_aliases

_GRIDS = (
    tuple(map(Fraction, (1, 2, 4, 0, -1, 3, 6, -2, 9, 5, 7, 8))),
    tuple(Fraction(k, 12) for k in (1, 2, 3, 4, 6, 8, 9)),
    tuple(map(Fraction, (12, 16, 18, 24, 30, 36, 48))),
)
_SIZES = (3, 4)
_SAMPLES = 750  # of each size
_FINE = 1000  # times closer together
_SCATTERED = [*(Fraction(3, 2) ** k for k in range(-20, 36)), *(Fraction(3**k // 2**k) for k in range(36))]
_BISECTIONS = 130
_FOLDING = ("sin", "cos", "tan", *STAIRS)
_SHARED = "Two samples can share this value, and yet differ in their likelihood's shape."


class Path(NamedTuple):
    """A line of samples, and the places on it that the problem allows."""

    at: Callable[[Fraction], Environment]
    points: list[Fraction]


def verdict(key: Key, answer: Node) -> Verdict:
    assert key.result.formula is not None
    if isinstance(answer, Logic | Rel | Text):
        return Verdict("unreadable", "It could not be read as a statistic.")
    if mentions(answer, names(key.subject)):
        return Verdict("incorrect", "A statistic may not have the unknown in it.", proved=True, mistake="uses-unknown")
    if answer == without_aliases(key.result.formula):
        return Verdict("correct", "Correct.", proved=True)
    same = bool(_grids(key))
    for grid in _grids(key):
        groups: dict[Hashable, dict[Hashable, Environment]] = {}
        for env, truth in grid:
            if (given := value_or_none(answer, env)) is not None:
                groups.setdefault(_label(given), {})[truth] = env
        mixed = [list(group.values()) for group in groups.values() if len(group) > 1]
        if any(_tell_apart(key, *envs[:2]) for envs in mixed[:3]):
            return Verdict("incorrect", _SHARED)
        is_defined = len(groups) > len({truth for _, truth in grid}) / 2
        same = same and is_defined and not mixed and len(groups) == len(set().union(*groups.values()))
    twins = next((pair for path in _paths(key) for pair in _twins(key, answer, path)), None)
    if twins and _tell_apart(key, *twins):
        return Verdict("incorrect", _SHARED)
    if same and not twins and not _may_fold(answer):
        return Verdict("correct", "Correct.")
    return Verdict("undecided", "It may be sufficient, but it is not a one-to-one function of the simplest statistic.")


@lru_cache(maxsize=32)
def _grids(key: Key) -> tuple[tuple[tuple[Environment, Hashable], ...], ...]:
    truth, samples = key.result.formula, key.problem.scope.samples
    assert truth is not None
    sizes = [size for size in dict.fromkeys(span.high for span in samples.values()) if isinstance(size, Name)]
    grids = []
    for length in _SIZES if sizes else _SIZES[:1]:
        for base, _ in key.reference(truth, [relation(size, "=", length) for size in sizes]).first[:1]:
            for is_fine in (False, True) if length == _SIZES[0] else (False,):
                found = ((env, value_or_none(truth, env)) for env in _samples(key, base, is_fine))
                grids.append(tuple((env, _label(each)) for env, each in found if each is not None))
    return tuple(grid for grid in grids if len(grid) > 3)


def _samples(key: Key, base: Environment, is_fine: bool) -> Iterator[Environment]:
    model = key.problem.model
    assert model is not None
    shapes = {name: len(each) if isinstance(each := base.values[name], tuple) else 0 for name in model.observed}
    slots = sum(max(length, 1) for length in shapes.values())

    def environment_of(numbers: Sequence[Fraction]) -> Environment:
        rest = iter(numbers)
        return base.given({name: tuple(islice(rest, size)) if size else next(rest) for name, size in shapes.items()})

    def is_allowed(env: Environment) -> bool:
        return all(holds(fact, env) for fact in model.givens())

    pools = [[each for each in grid if is_allowed(environment_of([each] * slots))] for grid in _GRIDS]
    pool = max(pools, key=len)[: max(2, int(_SAMPLES ** (1 / slots)))]
    if is_fine:
        pool = [pool[0] + each / _FINE for each in pool[:5]]
    return filter(is_allowed, map(environment_of, islice(product(pool, repeat=slots), _SAMPLES)))


def _may_fold(answer: Node) -> bool:
    """Whether it has a part that can take one value twice in a way that trials miss."""
    has_corner = isinstance(answer, Group) and any(switches(answer))
    return has_corner or any(isinstance(part, Call) and part.name in _FOLDING for part in walk(answer))


@lru_cache(maxsize=32)
def _paths(key: Key) -> tuple[Path, ...]:
    """Samples in which one observation moves, and in which all move together."""
    model = key.problem.model
    assert model is not None
    name, paths = model.observed[0], []

    def moved(base: Environment, count: int, point: Fraction) -> Environment:
        sample = base.values[name]
        return base.given(
            {name: (*[point] * count, *sample[count:])[: len(sample)] if type(sample) is tuple else point}
        )

    points = sorted({sign * each for each in _SCATTERED for sign in (1, -1)})
    for grid, count in product(_grids(key)[:1], (1, _SIZES[-1])):
        at = partial(moved, grid[0][0], count)
        paths.append(Path(at, [each for each in points if all(holds(fact, at(each)) for fact in model.givens())]))
    return tuple(paths)


def _twins(key: Key, answer: Node, path: Path) -> Iterator[tuple[Environment, Environment]]:
    """Pairs of samples on the path that share the answer's value, but not the true statistic's."""
    model, truth = key.problem.model, key.result.formula
    assert model is not None and truth is not None

    def height(point: Fraction) -> Value | None:
        with suppress(LimitError):
            return found if isinstance(found := value_or_none(answer, path.at(point)), Fraction | MP.mpf) else None
        return None

    profile = [(point, level) for point in path.points if (level := height(point)) is not None]
    pairs = [(a, b) for (a, low), (b, high) in pairwise(profile) if type(low) is type(high) is Fraction and low == high]
    for first, (near, peak), last in zip(profile, profile[1:], profile[2:], strict=False):
        if (side := order(peak, first[1])) * order(peak, last[1]) > 0:
            # The level of the neighbour that is nearer to the peak's is met again on the other side.
            (point, level), (far, _) = (first, last) if order(first[1], last[1]) == side else (last, first)
            for _ in range(_BISECTIONS):
                there = height(half := (near + far) / 2)
                near, far = (half, far) if there is not None and order(there, level) == side else (near, half)
            if close(real(height(near)), real(level), 1e-25):
                pairs.append((point, near))
                break
    for twins in ((path.at(a), path.at(b)) for a, b in pairs):
        is_allowed = all(holds(fact, twins[1]) for fact in model.givens())
        if is_allowed and _label(value_or_none(truth, twins[0]) or 0) != _label(value_or_none(truth, twins[1]) or 0):
            yield twins


def _label(statistic: Value) -> Hashable:
    return tuple(map(_label, statistic)) if isinstance(statistic, tuple) else MP.nstr(real(statistic), 30)


def _tell_apart(key: Key, first: Environment, second: Environment) -> bool:
    """Whether the two samples' likelihoods are not proportional, which no sufficient statistic may hide."""
    model, asked = key.problem.model, names(key.subject)
    assert model is not None

    def likelihood(env: Environment) -> Value:
        return value_or_none(model.likelihood, env) if all(holds(each, env) for each in model.supports) else Fraction(0)

    pairs = []
    for name, point in product(asked, (each + Fraction(1, 31) for grid in _GRIDS for each in grid[::2])):
        envs = [env.given({name: point}) for env in (first, second)]
        if all(holds(fact, envs[0]) for fact in (*model.assumed, *model.implied)):
            pairs.append([likelihood(env) for env in envs])
    ratios = [real(a) / real(b) if b else MP.inf for a, b in pairs if a is not None and b is not None and (a or b)]
    return any(not close(ratio, ratios[0], 1e-20) for ratio in ratios)
