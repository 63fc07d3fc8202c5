"""Runs EM: from a given start, or to convergence from several seeded ones."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.checks import ConditionError, DataError, GroupError
from symbayes.numeric.embedded.groups import Table, Values
from symbayes.numeric.embedded.newton import SearchError

Step = Callable[..., Values]
Steps = tuple[Step, Step, Sequence[str]]  # the E-step, the M-step, and the kind of each quantity between them
_STARTS, _TRIAL, _MOST_ITERATIONS = 12, 20, 20_000


def _climb(e_step: Step, m_step: Step, kinds: Sequence[str], values: Values) -> Iterator[tuple[float, Values]]:
    """The log-likelihood at the values so far, and the values after one more iteration."""
    while True:
        quantities, objective = _expected(e_step, values)
        if objective < -1e290:
            raise DataError("an observation is impossible at the current values")
        values = _maximised(m_step, kinds, quantities)
        yield objective, values


def _expected(e_step: Step, values: Values) -> tuple[list[Array], float]:
    """The quantities that the M-step takes, and the log-likelihood."""
    *quantities, objective = map(np.asarray, e_step(*values))
    return quantities, float(objective)


def _maximised(m_step: Step, kinds: Sequence[str], quantities: Values) -> Values:
    try:
        return m_step(*quantities)
    except GroupError as error:
        is_collapse = error.status == "no-maximum" and "shares" in kinds
        words = "a component has collapsed" if is_collapse else "the M-step has no one maximum"
        raise GroupError(error.status, f"{words}: {error}") from None
    except (ConditionError, SearchError) as error:
        raise GroupError("undefined", f"the M-step has no value, as when a component collapses: {error}") from None


def _drawn(random: np.random.Generator, kind: str, positions: Array, blank: Array, is_ordered: bool) -> Array:
    """Responsibilities favour the component whose random centre is nearest, by rank in the data or by lot."""
    if kind in ("positive", "negative"):
        return random.uniform(0.3, 0.7, blank.shape) if kind == "positive" else -random.uniform(1, 2, blank.shape)
    if positions.shape != blank.shape[:-1]:
        return _around_centres(random, positions, blank.shape[-1], is_ordered)
    size, count = positions.size, blank.shape[-1]
    ranks = np.argsort(np.argsort(positions, axis=None)) if is_ordered else random.permutation(size)
    centres = (random.permutation(count) + random.uniform(0.1, 0.9, count)) / count
    shares = np.exp(-4 * count * abs((ranks[:, None] + 0.5) / size - centres))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares.reshape(blank.shape)


def _around_centres(random: np.random.Generator, points: Array, count: int, is_spread: bool) -> Array:
    """The centres are rows. To spread them, each is drawn by its squared distance from the others, as in k-means++."""
    distances = np.empty((0, len(points)))
    for _ in range(count):
        nearest = distances.min(axis=0, initial=np.inf)
        chances = nearest / nearest.sum() if is_spread and 0 < nearest.sum() < np.inf else None
        centre = points[random.choice(len(points), p=chances)]
        distances = np.vstack([distances, ((points - centre) ** 2).sum(axis=1)])
    shares = _shares(-distances / (distances.min(axis=0).mean() or 1), 0.0)[0]
    return (shares + 0.01 / count) / 1.01


def _points(count: Table, *samples: Table) -> tuple[Array, Array]:
    """Each row's data in standard units, and a blank of its responsibilities."""
    points = np.column_stack([*map(_unlabelled, samples)])
    spread = points.std(axis=0)
    return (points - points.mean(axis=0)) / np.where(spread, spread, 1), np.zeros(
        (len(points), int(_unlabelled(count)))
    )


def _shares(joint: Table, rest: Table | float) -> tuple[Array, Array]:
    """The responsibilities and the objective, from the log-density of each class with each row."""
    joint = np.asarray(joint)
    top = joint.max(axis=0)
    weights = np.exp(joint - top)
    totals = weights.sum(axis=0)
    return (weights / totals).T, (top + np.log(totals)).sum() + np.asarray(rest)


def _local_maximum(e_step: Step, m_step: Step, kinds: Sequence[str], shapes: Values) -> Values:
    """Each start runs a little, and the best that neither collapses nor empties runs to the end."""
    (positions, *blanks), random, trials, failures = map(np.asarray, shapes), np.random.default_rng(0), [], []
    for attempt in range(_STARTS):
        drawn = [
            _drawn(random, *each, attempt % 4 < 3) for each in zip(kinds, [positions] * len(kinds), blanks, strict=True)
        ]
        try:
            run = _climb(e_step, m_step, kinds, _maximised(m_step, kinds, drawn))
            trials.append((next(islice(run, _TRIAL, None))[0], attempt, run))
        except GroupError as failure:
            failures.append(failure)
    for _, _, run in sorted(trials, reverse=True):
        try:
            _require_steady(e_step, m_step, kinds, values := _converged(run), random)
            return values
        except GroupError as failure:
            failures.append(failure)
            if failure.status == "undefined":
                break
    raise GroupError(failures[-1].status, f"EM found no maximum from {_STARTS} starts: {failures[-1]}")


def _require_steady(
    e_step: Step, m_step: Step, kinds: Sequence[str], values: Values, random: np.random.Generator
) -> None:
    """A variance that shrinks to 0 stalls at the size of rounding, where last digits move the likelihood."""
    quantities, objective = _expected(e_step, values)
    nudged = [each * (1 - random.uniform(0, 1e-14, each.shape)) for each in quantities]
    if abs(_expected(e_step, _maximised(m_step, kinds, nudged))[1] - objective) > 0.1:
        raise GroupError("no-maximum", "an estimate has collapsed to the size of rounding")


def _unlabelled(values: Table) -> Array:
    if isinstance(values, dict | list):
        return np.array([*map(_unlabelled, values.values() if isinstance(values, dict) else values)])
    return values


def _converged(run: Iterator[tuple[float, Values]]) -> Values:
    """EM closes a fixed share of the gap each time, so the last two moves tell how far is left."""
    before, last_move = None, np.inf
    for _, values in islice(run, _MOST_ITERATIONS):
        now = [*map(_unlabelled, values)]
        if before is not None:
            move = max(np.max(abs(new - old)) / (np.max(abs(new)) or 1) for new, old in zip(now, before, strict=True))
            if move < 1e-14 or move < 1e-9 * (1 - move / last_move):
                return values
            last_move = move
        before = now
    raise GroupError("undefined", f"it still moved after {_MOST_ITERATIONS:,} iterations, as it does towards an edge")
