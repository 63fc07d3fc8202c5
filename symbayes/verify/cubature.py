"""An integrand as weighted points: discrete cells are enumerated, and the rest drawn by a shifted lattice rule.

The cells take their values in turn, parents first, each from a proposal that is fitted to its own conditional density.
Each set of points has an axis of its own, put in front of the others. The last axis runs over replicates, which have
their own random shifts, so that their spread measures the error.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import TypeAlias

import numpy as np

from symbayes.syntax.evaluation import Environment, Unevaluable
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import ZERO, Name, Node, Rel, equal, node
from symbayes.syntax.walk import names
from symbayes.verify.arrays import Array, array, log_size
from symbayes.verify.network import BayesNet, Integrand, Nonexistent, Vertex, degree

LogDensity: TypeAlias = Callable[[Array], Array]  # of one cell given the earlier ones, up to a constant

_MOST_POINTS = 300_000
_NEAR, _FAR = 34, 200  # on a logarithmic scale, how near a float comes to a number, and to 0 or infinity
# By dimension, how heavy a proposal's tails are and how wide it is. In many it must be near the law itself.
_PROPOSALS = ((0.8, 0.8), (0.5, 0.8), (0.25, 0.8), (0.25, 0.8), (0.25, 0.8), (0.1, 0.6))
_PROBES = np.sinh(np.linspace(-3, 3, 11))
# From a density at the probes, these give its total, two moments, and its weight at the two ends.
_SUMS = np.hypot(1, _PROBES) * np.array([_PROBES**0, _PROBES, _PROBES**2, np.abs(_PROBES) > 10])


class _TooMany(Unevaluable):
    """The discrete cells cannot all be enumerated."""


@dataclass
class _Turn:
    """What can be evaluated once a cell has its value. A gap is linear in the cell, and must not be negative."""

    densities: list[Node] = field(default_factory=list)
    conditions: list[Node] = field(default_factory=list)
    gaps: list[tuple[Node, Set[Node]]] = field(default_factory=list)
    equation: Node | None = None  # a gap that must be zero, and is solved for the cell


class Cubature:
    """`env` has the cells' `points`. The `weights`, times exp(`log_scale`), sum along `axes` to the integral.

    A point is at the `edge` where a range was cut short. The rule is `rough` if its integrand jumps, and
    `is_empty` if the conditions plainly leave nothing.
    """

    def __init__(
        self, net: BayesNet, integrand: Integrand, outer: Environment, size: int, replicates: int, effort: int
    ) -> None:
        self.integrand, self.size, self.replicates, self.effort = integrand, size, replicates, effort
        self.depth = max(1, *(np.ndim(array(cell, outer)) for cell in net.vertices))  # the axes of outer operators
        self.start = outer.given({f"#side {k}": array(side, outer) for k, (_, side) in enumerate(integrand.equations)})
        for cell, point in (*integrand.pins, *((vertex.cell, ZERO) for vertex in integrand.free)):
            self.start = at(cell, array(point, outer), self.start)
        self.turns = _turns(net, integrand, self.start)
        self.adjustments: dict[Node, tuple[float, float]] = {}
        self.enumerates = True
        for _ in range(5):
            try:
                self._draw()
            except _TooMany:
                self.enumerates = False
                self._draw()
            if not self._adjusted():
                break

    def summed(self, terms: Array) -> Array:
        """The weighted sum. A point that has no weight need not have a value."""
        return np.where(self.weights > 1e-250, self.weights * terms, 0).sum(axis=self.axes)

    def _draw(self) -> None:
        free = self.integrand.free
        drawn = [
            each for each in free if not (self.turns[each.cell].equation or (each.law.discrete and self.enumerates))
        ]
        self.random, self.dimension = np.random.default_rng(self.effort), len(drawn)
        is_mixed = self.enumerates and any(vertex.law.discrete for vertex in free)
        size = self.size * min(2 ** len(drawn), 8 if self.enumerates else 4) // (4 if is_mixed else 1) if drawn else 1
        shape = (size, *[1] * (self.depth - 1), self.replicates)
        rows = (lattice(size, len(drawn))[..., None] + self.random.random((len(drawn), 1, self.replicates))) % 1
        self.uniforms = {vertex.cell: row.reshape(shape) for vertex, row in zip(drawn, rows, strict=True)}
        self.is_empty = False
        self.env, self.edge, self.rough = self.start, np.False_, not self.enumerates
        self.log = np.full(shape if drawn else [1] * self.depth, -math.log(size))
        self.deviates: dict[Node, Array] = {}
        for vertex in (None, *free):
            turn = self.turns[vertex.cell if vertex else None]
            if vertex:
                self._place(vertex, turn)
            self.log, allowed = self.log + _log_density(turn, self.env), _allowed(turn, self.env)
            if vertex and not vertex.law.discrete and not np.all(allowed):
                self.rough |= bool(np.any((self.log > np.max(self.log) - 20) & ~allowed))
            self.log = np.where(allowed, self.log, -np.inf)
            self.is_empty |= np.size(allowed) == 1 and not allowed
        self.points = {vertex.cell: array(vertex.cell, self.env) for vertex in self.integrand.vertices}
        self.axes = tuple(range(self.log.ndim - self.depth))
        self.log_scale = np.nan_to_num(self.log.max(axis=self.axes), neginf=0)
        self.weights = np.exp(self.log - self.log_scale)
        for vertex in self.integrand.vertices:
            if not vertex.law.is_named and np.any((array(vertex.density, self.env) < -1e-9) & (self.weights > 1e-9)):
                raise Nonexistent("a density is negative")

    def _place(self, vertex: Vertex, turn: _Turn) -> None:
        cell, env = vertex.cell, self.env
        low, high = np.array(-np.inf), np.array(np.inf)
        for root, slope in (_line(gap, cell, env) for gap, _ in turn.gaps):
            low = np.where(slope > 1e-12, np.fmax(low, root), low)
            high = np.where(slope < -1e-12, np.fmin(high, root), high)

        self.is_empty |= (
            np.size(low + high) == 1 and bool(high < low if vertex.law.discrete else high <= low) and not turn.equation
        )

        def log_density(point: Array) -> Array:
            log = _log_density(turn, there := at(cell, point, env))
            return np.where(_allowed(turn, there), log, -np.inf) if vertex.law.discrete else log

        if turn.equation:
            point, slope = _line(turn.equation, cell, env)
            log = -np.log(np.abs(slope))
        else:
            point, log = (self._discrete if vertex.law.discrete else self._continuous)(vertex, low, high, log_density)
        self.env, self.log = at(cell, point, env), self.log + np.where(log < np.inf, log, -np.inf)

    def _weighty(self, margin: float) -> Array:
        return self.log > self.log.max(axis=tuple(range(self.log.ndim - self.depth))) - margin

    def _discrete(self, vertex: Vertex, low: Array, high: Array, log_density: LogDensity) -> tuple[Array, Array]:
        """Each value that has weight, on a new axis; or one for each point, by the inverse distribution function."""
        column, margin = (-1, *[1] * self.log.ndim), 16 if self.uniforms else 36
        if vertex.values:
            every = np.stack(np.broadcast_arrays(*(array(each, self.env) for each in vertex.values)))
            every = every.reshape(len(every), *[1] * (self.log.ndim + 1 - every.ndim), *every.shape[1:])
            widths, is_endless = np.ones(len(every)).reshape(column), False
        else:
            every, widths, is_endless = self._integers(low, high, column)
        # An endless law is cut short where its weight is negligible, unless it is the only one.
        for count in (24, 48, 96, 200, None) if is_endless and self.integrand.free[1:] else (None,):
            points, log = every[:count], np.log(widths[:count])
            if len(points) * self.log.size > (2 if self.enumerates else 10) * _MOST_POINTS * self.effort:
                raise _TooMany("an expectation over too many outcomes")
            own = log_density(points) + log
            peak = own.max(axis=0)
            if np.all(
                (own[-1] < peak) & (own[-1] - peak + self.log < self.log.max() - margin) | ~self._weighty(margin)
            ):
                break
        if self.enumerates:
            heights = (own + self.log).reshape(len(points), -1).max(axis=1)
            kept = heights > (heights.max() - margin if count else -np.inf)
            kept[np.argmax(heights)] = True
            point, log = points[kept], log[kept]
            point = point if log.any() or vertex.values else point[..., :1]  # the replicates agree
            if np.broadcast(point, self.log).size > _MOST_POINTS * self.effort:
                raise _TooMany("an expectation over too many outcomes")
            self.edge = self.edge | (is_endless & (point >= 0.9 * point.max(axis=0)) & (count is not None or kept[-1]))
            return (point, log) if len(point) > 1 else (point[0], log[0])
        masses = np.exp(own - np.nan_to_num(peak, neginf=0))
        running = np.cumsum(masses, axis=0)
        chosen = np.minimum((running < self.uniforms[vertex.cell] * running[-1]).sum(axis=0), len(points) - 1)
        point, log, share = (
            np.take_along_axis(each, chosen[None], 0)[0] for each in (points, log, masses / running[-1])
        )
        self.edge = self.edge | (is_endless & (chosen == len(points) - 1))
        return point, log - np.log(share)

    def _integers(self, low: Array, high: Array, column: tuple[int, ...]) -> tuple[Array, Array, bool]:
        """One at random from each of some bins, with their widths. The first bins hold one each, and the rest grow."""
        if not np.all(np.isfinite(low)):
            raise Unevaluable("a sum over all the negative integers")
        first, steps = np.ceil(np.min(low) - 1e-9), np.arange(160 if self.uniforms else 1200)
        count = max(np.floor(np.max(high) + 1e-9) - first + 1, 1)
        ends = np.unique(np.minimum(np.floor(steps + np.exp(55 * steps / len(steps) - 27.5)), count))
        widths = np.diff(ends).reshape(column)
        picks = np.floor(widths * self.random.random((len(widths), *column[1:-1], self.replicates)))
        return first + ends[:-1].reshape(column) + picks, widths, bool(ends[-1] < count)

    def _continuous(self, vertex: Vertex, low: Array, high: Array, log_density: LogDensity) -> tuple[Array, Array]:
        """The range is stretched to the whole line, where the proposal has a centre, a scale and heavy tails."""
        has_low, has_high = (bool(np.all(np.isfinite(end))) for end in (low, high))
        is_whole = not (has_low or has_high)
        least = -_NEAR if np.any(low if has_low else high) else -_FAR
        most = _NEAR if has_low and has_high else _FAR

        def mapped(z: Array) -> tuple[Array, Array]:
            if is_whole:
                return z, 0
            inside = np.clip(z, least, most)
            log, distance = np.where(z == inside, z, -np.inf), np.exp(inside)
            if has_low and has_high:
                return low + (high - low) * distance / (1 + distance), log + np.log(high - low) - 2 * np.log1p(distance)
            return low + distance if has_low else high - distance, log

        def on_the_line(z: Array) -> Array:
            point, log = mapped(z)
            return np.fmax(log_density(point) + log, -np.inf)

        guess = next(iter(vertex.law.parameters.values()), ZERO) if is_whole else ZERO
        centre, scale, is_heavy = self._located(on_the_line, array(guess, self.env), np.inf if is_whole else _NEAR - 4)
        shift, stretch = self.adjustments.get(vertex.cell, (0.0, 1.0))
        tail, width = _PROPOSALS[min(self.dimension, len(_PROPOSALS)) - 1]
        uniform, widths = self.uniforms[vertex.cell], width * stretch * self.random.uniform(0.9, 1.1, self.replicates)
        logit = np.log(uniform / (1 - uniform))
        deviate = widths * np.sinh(tail * logit) / tail
        slope = widths * np.cosh(tail * logit) / (uniform * (1 - uniform))
        if is_heavy and is_whole:
            # Such tails drive the scale far beyond the width of the peak.
            fall = on_the_line(centre + scale) - on_the_line(centre)
            deviate, scale = np.clip(deviate, -_NEAR, _NEAR), scale * np.exp(np.clip(np.nan_to_num(fall / 2), -2, 0))
            deviate, slope = np.sinh(deviate), slope * np.cosh(deviate) * (np.abs(deviate) < _NEAR)
        self.deviates[vertex.cell] = shift + (np.clip(deviate, -6, 6) if is_heavy and is_whole else deviate)
        deviate = shift + deviate
        point, log = mapped(z := centre + scale * deviate)
        is_far = np.abs(deviate) > math.exp(0.8 * _NEAR) if is_whole else (z < 0.8 * least) | (z > 0.8 * most)
        self.edge = self.edge | is_far | (np.abs(logit) > math.log(len(uniform) / 2))
        return point, log + np.log(scale * slope)

    def _located(self, log_density: LogDensity, start: Array, reach: float) -> tuple[Array, Array, bool]:
        """The centre and scale of a density, by zooming in on it, and whether it has heavy tails."""
        probes, matters = _PROBES.reshape(-1, *[1] * self.log.ndim), self._weighty(12)
        centre, scale = start, np.array(1.0)

        def share(where: Array) -> float:
            return float(np.mean(matters * where) / np.mean(matters))

        for _ in range(16):
            log, _ = np.broadcast_arrays(log_density(centre + scale * probes), probes)  # a flat one is one number
            total, shift, square, ends = np.tensordot(_SUMS, np.exp(log - np.maximum(log.max(axis=0), -1e300)), 1)
            shift, square, ends = (each / (total + 1e-300) for each in (shift, square, ends))
            stretch = np.where(total, np.sqrt(square - shift**2 + (1 + shift**2) / 16), 3)
            centre, scale = centre + scale * shift, scale * stretch
            if share(np.maximum(np.abs(centre - start), scale) > reach) > 0.5:
                break
            if not share((np.abs(shift) > 1) | (np.abs(np.log(stretch)) > 0.7)) > 0.02:
                return centre, scale, share(ends) > 1e-4
        return start, 3.0, True  # an improper prior has neither

    def _adjusted(self) -> bool:
        """Moves the proposals to where evidence that came later has put the weight. False if they are there."""
        before = dict(self.adjustments)
        if self.depth == 1 and self.weights.any():
            weights = np.exp(self.log - self.log.max())
            for cell, deviate in self.deviates.items():
                shift, stretch = before.get(cell, (0.0, 1.0))
                mean = np.sum(weights * deviate) / weights.sum()
                spread = 1.25 * np.sum(weights * np.abs(deviate - mean)) / weights.sum()
                if abs(mean - shift) > stretch or not 0.4 < spread / stretch < 2.5:
                    self.adjustments[cell] = mean, max(spread, (stretch + abs(mean - shift)) / 8)
        return self.adjustments != before


def _turns(net: BayesNet, integrand: Integrand, env: Environment) -> dict[Node | None, _Turn]:
    """Each density and condition goes to the last free cell in it."""
    order = [vertex.cell for vertex in integrand.free]
    turns: dict[Node | None, _Turn] = {cell: _Turn() for cell in (None, *order)}

    def cells_in(part: Node) -> set[Node]:
        return net.cells_in(part, env).intersection(order)

    def last(cells: Set[Node]) -> Node | None:
        return max(cells, key=order.index, default=None)

    for density in integrand.densities:
        turns[last(cells_in(density))].densities.append(density)
    sharp = [*integrand.supports, *(equal(left, Name(f"#side {k}")) for k, (left, _) in enumerate(integrand.equations))]
    for place, fact in enumerate((*sharp, *integrand.conditions)):
        cell = last(cells := cells_in(fact))
        is_continuous = not all(net.vertices[each].law.discrete for each in cells)
        if cell is None or not isinstance(fact, Rel) or fact.ops[0] in ("in", "!=") or fact.ops[1:]:
            turns[cell].conditions.append(fact)
            continue
        turn, gap = turns[cell], fact.terms[0] - fact.terms[1]
        is_linear = degree(gap, names(cell)) <= 1
        if fact.ops == ("=",) and is_continuous and place < len(sharp):
            if not is_linear or turn.equation or net.vertices[cell].law.discrete:
                raise Unevaluable("a condition on continuous variables that could not be solved")
            turn.equation = gap
        else:
            may_tie = place >= len(sharp)  # as x[1] does with min(x), and B*X with 0
            turn.conditions.append(closed(fact) if is_continuous and not may_tie else fact)
        sides = {"<": [-gap], ">": [gap], "=": [gap, -gap]}[fact.ops[0][0]]
        turn.gaps += [(side, cells - {cell}) for side in sides if is_linear]
    # Fourier–Motzkin elimination: a cell's lower and upper bounds must leave room, which bounds the earlier cells.
    for cell in (each for each in reversed(order) if any(others for _, others in turns[each].gaps)):
        gaps = (pair for pair in turns[cell].gaps[:8] if degree(pair[0], names(*order)) <= 1)
        lines = [(gap, others, np.ravel(_line(gap, cell, env)[1])) for gap, others in gaps]
        for (first, some, a), (second, others, b) in combinations(lines, 2):
            if len(a * b) == 1 and a * b < 0 and (earlier := last(cells := {*some, *others})):
                combined = node(Fraction(abs(b[0]))) * first + node(Fraction(abs(a[0]))) * second
                turns[earlier].gaps.append((combined, cells - {earlier}))
    return turns


def _line(gap: Node, cell: Node, env: Environment) -> tuple[Array, Array]:
    """The root and the slope of a formula that is linear in the cell."""
    first = array(gap, at(cell, np.float64(0), env))
    step = np.ldexp(1.0, np.maximum(np.frexp(first)[1] - 10, 0))  # a step of 1 would be lost beside a huge value
    slope = (array(gap, at(cell, step, env)) - first) / step
    return -first / slope, slope


def _log_density(turn: _Turn, env: Environment) -> Array:
    total = sum((log_size(density, env) for density in turn.densities), np.float64(0))
    return np.where(total < np.inf, total, -np.inf)


def _allowed(turn: _Turn, env: Environment) -> Array:
    return math.prod((array(fact, env) for fact in turn.conditions), start=np.float64(1)) != 0


@cache
def lattice(size: int, dimension: int) -> Array:
    """A rank-1 lattice in the unit cube: of some with Korobov's form, the one that is best for smooth integrands."""

    def points(base: int) -> Array:
        return np.outer([pow(base, k, size) for k in range(dimension)], np.arange(size)) % size / size

    def error(base: int) -> float:
        x = points(base)[:8]
        return float(np.prod(1 + 10 * (x * x - x + 1 / 6), axis=0).mean())

    candidates = [int(size * (k * 0.6180339887 % 1)) | 1 for k in range(1, 2 if dimension < 2 else 40)]
    return points(min(candidates, key=error))
