"""Moves the free entries of some tables, their values and perhaps constants, until statements hold: by Gauss–Newton."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import prod

import numpy as np

from symbayes.syntax.evaluation import MP, Environment, Measure, Number, Unevaluable
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.evaluation.numbers import ONE, total
from symbayes.syntax.information import is_measure
from symbayes.syntax.tree import Indexed, Node, Operator, Rel
from symbayes.syntax.vocabulary import SUMMARIES
from symbayes.syntax.walk import items_in
from symbayes.verify.arrays import Array, array, in_floats
from symbayes.verify.finder import Attempt
from symbayes.verify.simulation import Simulation

_ERROR = 1e-7  # of a quantity in a fitted distribution, which may be the square root of a residual
_ITERATIONS = 60
_STEP = 1e-7
_MARGIN = 1e-3  # by which a strict inequality is to hold
_MOST_OUTCOMES = 1100


class Grid(Measure):
    """Every combination of the values of some cells, on the first axis. The second runs over tables that are tried."""

    def __init__(self, attempt: Attempt, statements: Sequence[Node]) -> None:
        self.attempt, self.net = attempt, attempt.measure.net(attempt.env)
        self.simulation = Simulation(attempt.measure, 1)
        self.start = in_floats(attempt.measure.with_room(attempt.env), self.simulation)
        listed = (
            cell for cell in attempt.cells_in(*statements) if self.net.ancestors([cell]) <= attempt.domains.keys()
        )
        self.cells = self.net.ancestors(listed)
        self.vertices = [vertex for cell, vertex in self.net.vertices.items() if cell in self.cells]
        sizes = [len(attempt.domains[vertex.cell]) for vertex in self.vertices]
        if prod(sizes) > _MOST_OUTCOMES:
            raise Unevaluable("a joint distribution with too many outcomes")
        self.places = np.indices(sizes).reshape(len(sizes), prod(sizes))
        self.entries: dict[Node, Array] = {}  # of each table, the one that each outcome reads

    def spread(self, env: Environment) -> Environment:
        """With each cell at its values. It also sets the outcomes' weights."""
        self.outside, env, self.weights = env, env.given({}, self), np.ones((1, 1))
        for vertex, places in zip(self.vertices, self.places, strict=True):
            values = np.stack(np.broadcast_arrays(*(array(each, env) for each in self.attempt.domains[vertex.cell])))
            env = at(vertex.cell, values.reshape(len(values), -1)[places], env)
            if isinstance(entry := vertex.density, Indexed) and entry.base[0] == "#":
                if vertex.cell not in self.entries:
                    self.entries[vertex.cell] = np.atleast_2d(array(entry.index, env))[:, 0].astype(int) - 1
                masses = env.values[entry.base][self.entries[vertex.cell]]
            else:
                masses = np.nan_to_num(array(entry, env)) * prod(array(fact, env) for fact in vertex.support)
            self.weights = self.weights * masses
        return env

    def operate(self, operator: Operator, env: Environment) -> Array:
        if is_measure(operator):
            raise Unevaluable("a fact about information")
        if not self.attempt.cells_in(operator) <= self.cells:
            return self.simulation.operate(operator, self.outside)

        def summed(terms: Array, parts: Sequence[Node]) -> Array:
            """Over the outcomes in which the events happen and the variables have their present values."""
            parts = items_in(*parts)
            weights = self.weights * prod(array(each, env) for each in parts if self.net.is_event(each))
            terms = np.where(weights, weights * terms, 0)
            columns = [array(each, env)[:, 0] for each in parts if not self.net.is_event(each)]
            return prod(column == column[:, None] for column in columns) @ terms if columns else terms.sum(axis=0)

        if operator.name in SUMMARIES:
            raise Unevaluable("a table cannot be fitted to a median or a mode")
        whole = summed(1, operator.given)
        if operator.name in ("P", "pdf"):
            return summed(1, (*operator.args, *operator.given)) / whole
        columns = [array(arg, env) for arg in operator.args]
        if operator.name != "E":
            centred = [column - summed(column, operator.given) / whole for column in columns]
            columns = [centred[0] * centred[-1]]
        return summed(columns[0], operator.given) / whole


class Fit:
    """The unknowns are in one vector: the entries of each table, then its values, and last the constants."""

    def __init__(self, attempt: Attempt, statements: Sequence[Node], constants: Sequence[str]) -> None:
        self.attempt, self.constants, self.grid = attempt, constants, Grid(attempt, statements)
        self.links = [
            link for each in statements if isinstance(each, Rel) for link in each.links() if link.ops[0][0] in "<=>"
        ]
        start, is_entry, is_free = [], [], []
        for table in attempt.tables:
            start += [each for key in table.keys for each in self.grid.start.values[key]]
            is_entry += [True] * len(table.entries) + [False] * len(table.values)
            is_free += [k not in table.pinned for k in range(len(table.entries))]
            is_free += [k in table.movable for k in range(len(table.values))]
        self.start = np.array([*start, *(self.grid.start.values[name] for name in constants)])
        self.is_entry = np.array(is_entry + [False] * len(constants), bool)
        self.is_free = np.array(is_free + [True] * len(constants), bool)
        self.active: dict[Node, Array] = {}
        self.keys = [table.keys for table in attempt.tables]

    def environments(self) -> Iterator[Environment]:
        """A solution in simple fractions, which may not be exact, and then in floats. Nothing, if none is found."""
        if (solution := self._solution()) is not None:
            yield self._environment(solution, lambda x: Fraction(x).limit_denominator(10**4), 0)
            yield self._environment(solution, MP.mpf, _ERROR)

    def _values(self, points: Array) -> dict[str, Array]:
        """`points` has a vector in each column. The free entries of a row are scaled to what the others leave."""
        found, place = {}, 0
        for table, (entries, values) in zip(self.attempt.tables, self.keys, strict=True):
            width, end = len(table.values), place + len(table.entries)
            rows = points[place:end].reshape(-1, width, points.shape[1])
            is_free = self.is_free[place:end].reshape(-1, width, 1)
            fixed, free = ((rows * mask).sum(axis=1, keepdims=True) for mask in (~is_free, is_free))
            found[entries] = np.where(is_free, rows * (1 - fixed) / free, rows).reshape(end - place, -1)
            found[values], place = points[end : end + width], end + width
        return found | dict(zip(self.constants, points[place:], strict=True))

    def _residuals(self, points: Array) -> Array:
        env, rows = self.grid.spread(self.grid.start.given(self._values(points))), [np.zeros((0, points.shape[1]))]
        for link in self.links:
            (left, right), (op,) = (array(side, env) for side in link.terms), link.ops
            gap = right - left if "<" in op else left - right
            if op != "=":  # once it has been broken it is held with equality, so that the steps do not zigzag
                gap = gap - _MARGIN * ("=" not in op)
                self.active[link] = self.active.get(link, False) | (np.atleast_1d(gap)[..., :1] < 0)
                gap = np.where(self.active[link], gap, 0)
            if np.ndim(gap) == 2:  # it is claimed of each outcome
                gap = np.where(self.grid.weights[:, :1] > 0, np.nan_to_num(gap), 0)
            rows.append(np.atleast_2d(gap) * np.ones(points.shape[1]))
        return np.concatenate(rows)

    @np.errstate(all="ignore")
    def _solution(self) -> Array | None:
        """Steps are of least length, in a metric in which a small probability moves little. A tiny one becomes 0."""
        point, errors = self.start.copy(), []
        for _ in range(_ITERATIONS):
            free = np.flatnonzero(self.is_free & ((point != 0) | ~self.is_entry))
            scales = np.where(self.is_entry, np.sqrt(np.abs(point)), 0.3 + np.abs(point) / 2)[free]
            points = np.tile(point[:, None], len(free) + 1)
            points[free, np.arange(len(free)) + 1] += _STEP * scales
            if not np.all(np.isfinite(residuals := self._residuals(points))):
                return None
            jacobian = (residuals[:, 1:] - residuals[:, :1]) / _STEP
            sizes = np.maximum(np.abs(jacobian).max(axis=1, initial=0), 1)
            errors.append(np.abs(residuals[:, 0] / sizes).max(initial=0))
            if errors[-1] < 2e-15 or not len(free) or (len(errors) > 8 and errors[-1] > errors[-9] / 2):
                break
            step = np.linalg.lstsq(jacobian / sizes[:, None], -residuals[:, 0] / sizes, 1e-6)[0]
            moved = point[free] + scales * step / max(1, np.abs(step).max())
            point[free] = np.where(self.is_entry[free], np.maximum(moved, point[free] / 30), moved)
            point[self.is_entry & self.is_free & (point < _ERROR) & (errors[-1] < 1e-4)] = 0
            point = np.concatenate([each.ravel() for each in self._values(point[:, None]).values()])
        return point if errors[-1] < 1e-13 else None

    def _environment(self, solution: Array, number: Callable[[float], Number], error: float) -> Environment:
        """What was not free keeps its exact value, and the largest free entry of a row is what the others leave."""
        found, places = dict[str, Array](), iter(zip(solution, self.is_free, strict=True))
        for table, (entries, values) in zip(self.attempt.tables, self.keys, strict=True):
            old, width = (*table.entries, *table.values), len(table.values)
            new = [number(x) if is_free else each for each, (x, is_free) in zip(old, places, strict=False)]
            for row in (range(first, first + width) for first in range(0, len(table.entries), width)):
                if free := [k for k in row if k not in table.pinned]:
                    largest = max(free, key=new.__getitem__)
                    new[largest] = total((ONE, *(-new[k] for k in row if k != largest)))
            found |= {entries: tuple(new[:-width]), values: tuple(new[-width:])}
        found |= {name: number(x) for name, (x, _) in zip(self.constants, places, strict=True)}
        env = self.attempt.env.given(
            found, replace(self.attempt.measure, known={}, fit_error=max(error, self.attempt.measure.fit_error))
        )
        env.tolerance = max(env.tolerance, error)
        return env
