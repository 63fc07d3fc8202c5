"""Many random walks at once on a joint density, in floats: Metropolis's rule, one cell at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from symbayes.model.families.law import WEIGHTED, Law
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.evaluation import Environment, Unevaluable, Value
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import ONE, Name, Node, Pow, call
from symbayes.syntax.walk import mentions, names
from symbayes.verify.arrays import Array, array, log_size
from symbayes.verify.plates.datasets import Dataset, requirements, summands


class Factor(NamedTuple):
    """A density, which is 0 unless the facts hold."""

    density: Node
    facts: tuple[Node, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return names(self.density, *self.facts)


def factor_of(law: Law, is_measure: bool = False) -> Factor:
    """As a measure, a law for σ² is one for σ by change of variable."""
    if law.density is None or any(clause.name != WEIGHTED for clause in law.clauses):
        raise Unevaluable("a law with no density of its own")
    density = law.density**law.weight
    if isinstance(law.variable, Pow) and is_measure:
        density *= law.variable.base
    return Factor(density, tuple(closed(fact) if fact in law.support else fact for fact in requirements(law)))


class Walkers:
    """They start together at `values`, and only the `free` cells move."""

    def __init__(self, factors: Iterable[Factor], values: Mapping[str, Value], free: Collection[str], count: int):
        self.free, self.count, self.random = list(free), count, np.random.default_rng(0)
        self.env = Environment({}, calls=CALLS).given({name: np.float64(each) for name, each in values.items()})
        self.env.values |= {name: np.full(count, self.env.values[name]) for name in free}
        moving = (Factor(each.density, tuple(f for f in each.facts if mentions(f, free))) for each in factors)
        self.factors = [each for each in moving if not set(free).isdisjoint(each.names)]
        self.bearing = {name: {k for k, each in enumerate(self.factors) if name in each.names} for name in free}
        facts = {fact: None for each in self.factors for fact in each.facts}
        self.whole = {name for name in free if call("integer", Name(name)) in facts}
        self.partners = {name: shares for shares in map(summands, facts) for name in shares}
        self.logs = [self._log(each, self.env) for each in self.factors]
        self.stuck = set(free)

    @property
    def heights(self) -> Array:
        """The logarithm of the joint density, up to a constant."""
        return sum(self.logs, np.zeros(self.count))

    def climb(self, sweeps: int) -> None:
        """Wide at first, and then ever closer round the best of them."""
        for heat in np.geomspace(3, 1e-7, sweeps):
            for name in self.free:
                self._move(name, 10 ** self.random.uniform(np.log10(heat) / 2 - 2, 0.7, self.count), heat)
            if heat < 0.3:
                self._keep(np.argsort(-self.heights)[np.arange(self.count) // 4])

    def wander(self, sweeps: int) -> Iterator[Environment]:
        """After as many sweeps again, in which they forget where they started."""
        if not np.all(np.isfinite(self.heights)):
            raise Unevaluable("a start that has no density")
        spreads = dict.fromkeys(self.free, 1.0)
        for sweep in range(2 * sweeps):
            for name in self.free:
                self._move(name, spreads[name] * 10 ** self.random.uniform(-0.5, 0.7, self.count), 1)
                if sweep < sweeps:
                    spreads[name] = np.std(self.env.values[name]) or spreads[name] / 3
            if sweep >= sweeps:
                self.require_movement()
                yield self.env

    def _move(self, name: str, scale: Array, heat: float) -> None:
        """On a simplex, what one cell gains another loses."""
        step = scale * self.random.standard_normal(self.count)
        if name in self.whole:
            step = np.sign(step) * np.floor(np.abs(step) + 0.9)
        moved = {name: self.env.values[name] + step}
        if others := [each for each in self.partners.get(name, ()) if each != name and each in self.bearing]:
            other = others[self.random.integers(len(others))]
            moved[other] = self.env.values[other] - step
        there = self.env.given(moved)
        logs = {
            k: self._log(self.factors[k], there) for k in sorted(set().union(*map(self.bearing.__getitem__, moved)))
        }
        gain = sum((log - self.logs[k] for k, log in logs.items()), np.zeros(self.count))
        if np.any(np.isfinite(gain)):
            self.stuck.discard(name)
        is_taken = gain > -heat * self.random.exponential(size=self.count)
        self.env = self.env.given({each: np.where(is_taken, x, self.env.values[each]) for each, x in moved.items()})
        for k, log in logs.items():
            self.logs[k] = np.where(is_taken, log, self.logs[k])

    def _keep(self, rows: Array) -> None:
        self.env = self.env.given({name: self.env.values[name][rows] for name in self.free})
        self.logs = [each[rows] for each in self.logs]

    def require_movement(self) -> None:
        if self.stuck:
            raise Unevaluable(f"a constraint that holds {min(self.stuck)} in place")

    def _log(self, factor: Factor, env: Environment) -> Array:
        found = log_size(factor.density, env) + np.zeros(self.count)
        for fact in factor.facts:
            found = np.where(array(fact, env), found, -np.inf)
        return np.where(np.isnan(found), -np.inf, found)


def constraints(facts: Iterable[Node]) -> list[Factor]:
    return [Factor(ONE, (fact,)) for fact in facts]


def stated_factors(dataset: Dataset) -> list[Factor]:
    """The likelihoods that were typed directly, and the facts."""
    typed = (Factor(dataset.cells.written(each, {})) for each in dataset.cells.model.likelihoods)
    return [*typed, *constraints(dataset.facts)]


def linked(start: Iterable[str], factors: Sequence[Factor], among: Collection[str]) -> list[str]:
    """Those of `among` that factors join to the `start`."""
    found = [name for name in dict.fromkeys(start) if name in among]
    groups = [each.names for each in factors]
    for name in found:
        for group in (each for each in groups if name in each):
            found += [each for each in group if each in among and each not in found]
    return found
