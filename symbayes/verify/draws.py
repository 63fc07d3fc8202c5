"""Claims about every value of some statistics at once, held against many drawn outcomes.

Each becomes an equation between two means over any box of the statistics' values, and is tried on the boxes that their
quantiles mark out. That needs no equation solved, and it looks wherever the statistics have weight.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from symbayes.errors import LimitError
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, value
from symbayes.syntax.tree import ONE, Node, Operator
from symbayes.syntax.walk import walk
from symbayes.verify.arrays import Array, array, in_floats
from symbayes.verify.cubature import Cubature
from symbayes.verify.findings import Breach
from symbayes.verify.measure import ReferenceMeasure
from symbayes.verify.network import Nonexistent
from symbayes.verify.relations import has_cancelled
from symbayes.verify.simulation import Simulation, is_rough

Proposal: TypeAlias = tuple[Array, Callable[[Array], Array]]  # points, and the density that they were drawn from

_SIZES = (512, 4096)  # of a lattice, at first and where that leaves a doubt
_REPLICATES = 6
_DOUBT, _AGREE, _DIFFER = 3.3, 5, 8  # standard errors
_RESOLUTION = 0.06
_LEVELS = ((0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98), (0.15, 0.5, 0.85), (0.3, 0.7), (0.5,))  # by dimension
_TAIL = 0.1  # of a proposal, on each side
_MOST_VALUES = 30
_HAIR = 1e-12


class Claimed(NamedTuple):
    """A formula in some letters, each of which is the value of a statistic, wherever the conditions hold."""

    formula: Node
    statistics: Mapping[str, Node]
    conditions: Sequence[Node]


class _Side(NamedTuple):
    """The terms of a mean, and the point at which each counts."""

    points: Sequence[Array]
    terms: Array


class _Sides(NamedTuple):
    """A box's means may be off by `bias` times its weight. `size` is what an error in them is to be set against."""

    drawn: _Side
    claimed: _Side | None
    size: Array
    least: float = 1  # the size of a term that is so rare that it may not have been drawn
    bias: float = 0


class _Draws:
    """A column has a row for each outcome, and the replicates side by side. The first is the pilot: it settles the
    boxes and the proposals, so that those are independent of the others, which are compared."""

    def __init__(self, formulas: Sequence[Node], given: Sequence[Node], env: Environment, size: int) -> None:
        if not isinstance(measure := env.measure, ReferenceMeasure):
            raise Unevaluable("a law needs a distribution")
        query, self.exact = measure.posed_for_draws(formulas, given, env)
        self.env = in_floats(self.exact, Simulation(measure, _REPLICATES + 1))
        rule = Cubature(measure.net(self.exact), query.above, self.env, size, _REPLICATES + 1, 1 + size // 1024)
        if not np.all(rule.summed(1.0) > 0):
            raise Undefined("a condition has probability zero")
        shares, columns = rule.weights / rule.summed(1.0), [array(each, rule.env) for each in query.operator.args]
        *parts, _ = np.broadcast_arrays(shares, rule.edge, *columns, np.zeros(_REPLICATES + 1))
        weights, edge, *columns = (each.reshape(-1, _REPLICATES + 1) for each in parts)
        if any(np.sum(weights[np.isnan(each)]) > 1e-4 for each in columns):
            raise Nonexistent("some outcome gives it no value")
        self.lost = np.sum(weights * edge, axis=0).mean()
        kept = weights.max(axis=1) > 1e-14
        copies = -(-4 * size // kept.sum())
        self.weights = np.tile(weights[kept], (copies, 1)) / copies
        self.columns = [np.tile(np.nan_to_num(each[kept], posinf=np.inf), (copies, 1)) for each in columns]
        # Copies of a drawn point, and its sums over the discrete cells, share its error.
        drawn = min(1 / np.sum(weights**2, axis=0).max(), 8 * size) if rule.dimension else np.inf
        self.count = _REPLICATES * min(drawn, 1 / np.sum(self.weights**2, axis=0).max())
        self.random = np.random.default_rng(size)

    def quantiles(self, column: Array, levels: Array) -> Array:
        return column[self.ranked(column, levels, 0), 0]

    def ranked(self, column: Array, levels: Array, replicate: int) -> Array:
        """The rows at some levels of the distribution function."""
        order = np.argsort(column[:, replicate])
        return order[np.searchsorted(np.cumsum(self.weights[order, replicate])[:-1], levels)]

    def shuffled(self, column: Array) -> Array:
        """With the same law, and independent of every column."""
        rows = [self.ranked(column, self.random.random(len(column)), k) for k in range(_REPLICATES + 1)]
        return np.take_along_axis(column, np.stack(rows, axis=1), 0)

    def twin(self, column: Array, statistic: Array) -> Array:
        """From the outcome of the next replicate at which the statistic has the same rank."""
        found = np.empty_like(column)
        for own, other in enumerate(np.roll(range(_REPLICATES + 1), -1)):
            weights = self.weights[order := np.lexsort((self.random.random(len(column)), statistic[:, own])), own]
            found[order, own] = column[self.ranked(statistic, np.cumsum(weights) - weights / 2, other), other]
        return found

    def mean(self, terms: Array) -> float:
        return float(np.where(np.isfinite(terms), self.weights * terms, 0).sum(axis=0).mean())

    def at(self, claimed: Claimed, points: Sequence[Array]) -> Array:
        """NaN where it says nothing."""
        env = self.env.given(dict(zip(claimed.statistics, points, strict=True)))
        is_said = reduce(np.logical_and, (array(each, env) != 0 for each in claimed.conditions), np.True_)
        return np.where(is_said, array(claimed.formula, env), np.nan) + np.zeros(self.weights.shape)

    def exactly_at(self, claimed: Claimed, point: Sequence[float]) -> Environment:
        numbers = (Fraction(f"{each:.13g}") for each in np.nan_to_num(point))
        return self.exact.given(dict(zip(claimed.statistics, numbers, strict=True)))


@np.errstate(all="ignore")
def has_density(claimed: Claimed, kinds: Sequence[bool], given: Sequence[Node], env: Environment) -> Breach | None:
    """Of the first statistics, with whether each is of the discrete kind, given the others.

    For any density q, the mean of q/(q + f) under f is that of f/(q + f) under q. Both are bounded, whatever f is.
    """

    def sides(draws: _Draws) -> _Sides:
        asked, others = draws.columns[: len(kinds)], draws.columns[len(kinds) :]
        proposals = [(_masses if kind else _density)(draws, each) for kind, each in zip(kinds, asked, strict=True)]

        def shares(points: Sequence[Array]) -> tuple[Array, Array]:
            # An outcome may have been rounded on to the edge of the support.
            hairs = [_HAIR * (1 + np.abs(x)) * (not kind) for x, kind in zip(points, kinds, strict=True)]
            near = ([x + way * hair for x, hair in zip(points, hairs, strict=True)] for way in (-1, 1))
            f = np.fmax(*(draws.at(claimed, [*each, *others]) for each in near))
            q = np.prod([density(x) for (_, density), x in zip(proposals, points, strict=True)], axis=0)
            return q / (q + np.abs(f)), f / (q + np.abs(f))

        points = [each for each, _ in proposals]
        drawn, own = _Side(draws.columns, shares(asked)[0]), _Side([*points, *others], shares(points)[1])
        return _Sides(drawn, own, 1.0 * np.isfinite(drawn.terms))

    return _compared(sides, list(claimed.statistics.values()), given, env, claimed)


@np.errstate(all="ignore")
def has_moment(claimed: Claimed, operator: Operator, env: Environment) -> Breach | None:
    """The mean or covariance given the statistics: what the formula leaves of it has mean 0 in every box."""
    count = len(claimed.statistics)
    if operator.name != "E" and count > 1:
        raise Unevaluable("a covariance given several statistics")

    def sides(draws: _Draws) -> _Sides:
        points, (terms, *_), bias = draws.columns[:count], (asked := draws.columns[count:]), 0.0
        if operator.name != "E":
            gaps = [each - draws.twin(each, points[0]) for each in asked]
            spreads = [np.ptp(draws.quantiles(each, (0.02, 0.98))) for each in asked]
            terms, bias = gaps[0] * gaps[-1] / 2, 5 * spreads[0] * spreads[-1] / draws.count  # as twins are not alike
        left = terms - draws.at(claimed, points)
        size = np.where(np.isfinite(left), np.abs(terms) + np.abs(terms - left), 0)
        least = draws.mean(size) + any(is_rough(part) for each in operator.args for part in walk(each))
        return _Sides(_Side(points, left), None, size, least, bias + 1e-6 * draws.mean(size))

    return _compared(sides, [*claimed.statistics.values(), *operator.args], operator.given, env, claimed)


@np.errstate(all="ignore")
def are_independent(operator: Operator, env: Environment) -> Breach | None:
    """Each box is as likely when the formulas come from separate outcomes."""

    def sides(draws: _Draws) -> _Sides:
        (first, *others), ones = draws.columns, np.ones(draws.weights.shape)
        return _Sides(_Side(draws.columns, ones), _Side([first, *map(draws.shuffled, others)], ones), 2 * ones)

    return _compared(sides, operator.args, operator.given, env)


def _compared(
    sides_of: Callable[[_Draws], _Sides],
    formulas: Sequence[Node],
    given: Sequence[Node],
    env: Environment,
    claimed: Claimed | None = None,
) -> Breach | None:
    for size in _SIZES:
        sides = sides_of(draws := _Draws(formulas, given, env, size))
        boxes = _Boxes(draws, sides.drawn.points)
        both = [each for each in (sides.drawn, sides.claimed) if each]
        means = [boxes.means(each.points, each.terms) for each in both]
        gaps, weight = reduce(np.subtract, means), partial(boxes.means, sides.drawn.points)
        variance = sum(boxes.means(each.points, each.terms**2).mean(axis=1) for each in both) / draws.count
        error = np.sqrt(np.maximum(variance, gaps.var(axis=1, ddof=1) / _REPLICATES))
        error += sides.least * (3 / draws.count + draws.lost / 2) + sides.bias * weight(1.0).mean(axis=1)
        excess = np.nan_to_num(np.abs(gaps.mean(axis=1)) / error)
        is_sharp = _AGREE * error < _RESOLUTION * weight(sides.size).mean(axis=1) * (1 + (size > _SIZES[0]))
        if claimed and (breach := _without_value(claimed, draws, sides.drawn)):
            return breach
        if excess.max() < (_AGREE if size > _SIZES[0] else _DOUBT) and np.any(is_sharp):
            return None
    if excess.max() < _DIFFER or (claimed and not all(_are_faithful(claimed, draws, each) for each in both)):
        raise Unevaluable("a law that could not be simulated accurately")
    worst, found = np.argmax(excess), [MP.mpf(each.mean(axis=1)[np.argmax(excess)]) for each in means]
    where = boxes.described(int(worst))
    return Breach(env, found[0], found[1] if found[1:] else MP.zero, f"for the mean of a test function on {where}")


class _Boxes:
    """Every product of intervals between the quantiles of some columns."""

    def __init__(self, draws: _Draws, columns: Sequence[Array]) -> None:
        levels = _LEVELS[min(len(columns), len(_LEVELS)) - 1]
        ends = [np.unique(draws.quantiles(each, levels)) for each in columns]
        # Where quantiles coincide there are atoms, and the least of them must be parted from what lies below it.
        ends = [
            np.append(each[0] - 1e-6 * (1 + abs(each[0])), each) if len(each) < len(levels) else each for each in ends
        ]
        self.weights, self.ends = draws.weights, [each + 1e-9 * np.abs(each) + _HAIR for each in ends]
        self.spans = [list(combinations(range(len(each) + 2), 2)) for each in ends]
        rows = ([[a <= k < b for k in range(spans[-1][1])] for a, b in spans] for spans in self.spans)
        self.members = reduce(np.kron, (np.array(each, float) for each in rows))

    def means(self, points: Sequence[Array], terms: Array) -> Array:
        """For each box, and each replicate but the pilot. A term that has no value counts as 0."""
        bins = [np.searchsorted(ends, each) for ends, each in zip(self.ends, points, strict=True)]
        cells = np.ravel_multi_index(bins, [len(each) + 1 for each in self.ends])
        weighted, count = np.where(np.isfinite(terms), self.weights * terms, 0), self.members.shape[1]
        sums = [np.bincount(cells[:, k], weighted[:, k], count) for k in range(1, _REPLICATES + 1)]
        return self.members @ np.stack(sums, axis=1)

    def described(self, box: int) -> str:
        places = np.unravel_index(box, [len(each) for each in self.spans])
        sides = zip(([-np.inf, *each, np.inf] for each in self.ends), self.spans, places, strict=True)
        return " × ".join("({:.4g}, {:.4g}]".format(*(ends[j] for j in spans[k])) for ends, spans, k in sides)


def _density(draws: _Draws, column: Array) -> Proposal:
    """Level between the quantiles of the column, with heavy tails."""
    knots = draws.quantiles(column, np.linspace(0.02, 0.98, 13))
    knots = knots[np.diff(knots, prepend=-np.inf) > 1e-8 * (1 + np.abs(knots))]
    if len(knots) < 2:
        knots = np.nan_to_num(draws.quantiles(column, 0.5)) + np.array([-1.0, 1.0])
    levels, width = np.linspace(_TAIL, 1 - _TAIL, len(knots)), np.median(np.diff(knots)) * 3

    def density(x: Array) -> Array:
        beyond = np.maximum(knots[0] - x, x - knots[-1])
        level = (np.diff(levels) / np.diff(knots))[np.clip(np.searchsorted(knots, x) - 1, 0, len(knots) - 2)]
        return np.where(beyond > 0, _TAIL * width / (width + beyond) ** 2, level)

    u = draws.random.random(column.shape)
    tails = np.maximum(_TAIL / (1 - u), 1) - np.maximum(_TAIL / u, 1)
    return np.interp(u, levels, knots) + width * tails, density


def _masses(draws: _Draws, column: Array) -> Proposal:
    """On the likeliest values of the column, and those next to them."""
    rounded, first, places = np.unique(np.round(column[:, 0], 9), return_index=True, return_inverse=True)
    shares = np.bincount(places, draws.weights[:, 0])
    likeliest = np.argsort(-shares)[:_MOST_VALUES]
    step, own = np.min(np.diff(column[first, 0])) if len(rounded) > 1 else 1, column[first[likeliest], 0]
    near = np.concatenate([own, own - step, own + step])
    keys, first = np.unique(np.round(near, 9), return_index=True)
    masses: Array = np.concatenate([shares[likeliest], np.zeros(2 * len(own))])[first] + 0.2 / len(keys)
    masses /= masses.sum()

    def mass(x: Array) -> Array:
        place = np.minimum(np.searchsorted(keys, x - 1e-8), len(keys) - 1)
        return np.where(np.abs(keys[place] - x) < 1e-8, masses[place], 0)

    return draws.random.choice(near[first], column.shape, p=masses), mass


def _some_rows(weights: Array) -> Array:
    """Of the pilot, spread by their weights."""
    running = np.cumsum(np.nan_to_num(weights[:, 0], posinf=0))
    return np.unique(np.searchsorted(running, running[-1] * np.linspace(0.02, 0.98, 25))) if running[-1] else ()


def _without_value(claimed: Claimed, draws: _Draws, side: _Side) -> Breach | None:
    """Where the formula has none at values that the statistics do take, and not for the floats' want of range."""
    said = draws.at(claimed._replace(formula=ONE), side.points)
    if draws.mean(is_missing := np.isnan(draws.at(claimed, side.points)) * said) > 0.02:
        rows, found = _some_rows(draws.weights * is_missing), []
        for there in (draws.exactly_at(claimed, [each[row, 0] for each in side.points]) for row in rows):
            try:
                value(claimed.formula, there)
            except (Undefined, LimitError) as error:
                found += [there] * (
                    not (isinstance(error, Unevaluable | LimitError) or has_cancelled(claimed.formula, there))
                )
        if len({tuple(map(each.values.get, claimed.statistics)) for each in found}) > 3:
            return Breach(found[len(found) // 2], "a value", "undefined")
    return None


def _are_faithful(claimed: Claimed, draws: _Draws, side: _Side) -> bool:
    """Whether the formula has kept its digits in floats, at the points that weigh most."""
    floats = draws.at(claimed, side.points)
    for row in _some_rows(draws.weights * np.abs(side.terms)):
        try:
            exact = value(claimed.formula, there := draws.exactly_at(claimed, [each[row, 0] for each in side.points]))
        except (Undefined, LimitError):
            return False
        if not np.isclose(float(exact), floats[row, 0], 1e-3, 1e-9) or has_cancelled(claimed.formula, there):
            return False
    return True
