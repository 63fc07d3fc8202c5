"""Sufficient statistics: any one-to-one function of the right one is right too.

Two statistics are one-to-one functions of each other when they sort samples into the same groups, so both are computed
on every small sample from a grid. Continuous data also get a fine grid, and a search for two samples on either side of
a place where the answer turns back.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import islice, product

from symbayes.errors import LimitError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.verdict import Verdict
from symbayes.syntax.evaluation import MP, Environment, Value, close, holds, real
from symbayes.syntax.tree import Call, Logic, Name, Node, Rel, Text, relation
from symbayes.syntax.walk import mentions, names, walk, without_aliases

_GRIDS = (
    tuple(map(Fraction, (1, 2, 4, 0, -1, 3, 6, -2, 9, 5, 7, 8))),
    tuple(Fraction(k, 12) for k in (1, 2, 3, 4, 6, 8, 9)),
    tuple(map(Fraction, (12, 16, 18, 24, 30, 36, 48))),
)
_SIZES = (3, 4)
_SAMPLES = 750  # of each size
_FINE = 1000  # times closer together
_PATH = sorted({sign * Fraction(3, 2) ** k + Fraction(1, 7) for k in range(-10, 40) for sign in (1, -1)})
_BISECTIONS = 130
_PERIODIC = ("sin", "cos", "tan", "mod")
_SHARED = "Two samples can share this value, and yet differ in their likelihood's shape."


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
        truths = {truth for _, truth in grid}
        same = same and not mixed and len(groups) == len(truths) == len(set().union(*groups.values()))
    turn = _turn(key, answer)
    if turn and _tell_apart(key, *turn):
        return Verdict("incorrect", _SHARED)
    if same and not turn and not any(isinstance(part, Call) and part.name in _PERIODIC for part in walk(answer)):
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


def _turn(key: Key, answer: Node) -> tuple[Environment, Environment] | None:
    """Two samples with one value of the answer, found by moving one observation far in both directions."""
    model = key.problem.model
    assert model is not None
    if not _grids(key):
        return None
    base, name = _grids(key)[0][0][0], model.observed[0]

    def moved(point: Fraction) -> Environment:
        sample = base.values[name]
        return base.given({name: (point, *sample[1:]) if isinstance(sample, tuple) else point})

    def height(formula: Node, point: Fraction) -> Value | None:
        with suppress(LimitError):
            if all(holds(fact, moved(point)) for fact in model.givens()):
                found = value_or_none(formula, moved(point))
                return real(found) if isinstance(found, Fraction | MP.mpf) else None
        return None

    path = [(point, level) for point in _PATH if (level := height(answer, point)) is not None]
    for first, (middle, peak), last in zip(path, path[1:], path[2:], strict=False):
        if (peak - first[1]) * (peak - last[1]) <= 0:
            continue
        # The level of the neighbour nearer to the peak's is met again on the other side.
        (point, level), (far, _) = sorted((first, last), key=lambda each: abs(each[1] - peak))
        near = middle
        for _ in range(_BISECTIONS):
            there = height(answer, half := (near + far) / 2)
            near, far = (half, far) if there is not None and (there - level) * (peak - level) > 0 else (near, half)
        truths = [height(key.result.formula or answer, each) for each in (point, near)]
        if close(height(answer, near), level, 1e-25) and not close(truths[0], truths[1], 1e-20):
            return moved(point), moved(near)
    return None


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
