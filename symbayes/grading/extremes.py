"""Trials far from the small, round numbers of the usual ones.

Smooth formulas that agree at a few scattered points agree everywhere. An inequality, or a formula with a step or a
corner, can hold on all tame data and fail on large samples, at other scales or at the edge of the support.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice, product

from symbayes.errors import LimitError
from symbayes.model.problem import Data, Problem
from symbayes.model.trials import numeric_facts, trials
from symbayes.syntax.evaluation import Environment, Undefined, Value, holds
from symbayes.syntax.tree import Call, Indexed, Node, Rel, equal, node
from symbayes.syntax.walk import names, rewrite, walk

STAIRS = ("floor", "ceil", "mod", "sign", "binomial")

_SCALES = (Fraction(1), Fraction(1000), Fraction(1, 1000))
_SMALL, _SWEPT, _LARGE = 3, 24, 101  # sizes of samples
_HAIR = Fraction(1, 10**6)


def is_piecewise(formula: Node) -> bool:
    """Whether it has a step, a corner or a condition."""
    kinds = (*STAIRS, "min", "max", "abs")
    return any(isinstance(part, Rel) or (isinstance(part, Call) and part.name in kinds) for part in walk(formula))


def has_stairs(formula: Node) -> bool:
    return any(isinstance(part, Call) and part.name in STAIRS for part in walk(formula))


@dataclass(frozen=True, slots=True)
class Extremes:
    """Each trial satisfies the problem's facts and the `conditions`, and leaves the `fixed` names alone."""

    problem: Problem
    conditions: Sequence[Node]
    fixed: Data
    also: Sequence[str]  # further names that need values
    with_prior: bool = True

    def of_scale(self) -> Iterator[Environment]:
        """For inequalities and corners: huge and tiny numbers, and data at the edges of the support."""
        yield from self._varied(_SMALL, _rescaled)
        if edges := _at_the_edges(self.problem):
            yield from self._first(_SMALL, *edges)

    def of_size(self) -> Iterator[Environment]:
        """For steps: larger samples, whose statistics fall between those of small ones."""
        yield from self._varied(_SWEPT, _swept)
        yield from self._first(_LARGE)

    def _first(self, size: int, *further: Node) -> Iterator[Environment]:
        search = partial(trials, fixed=self.fixed, also=self.also, with_prior=self.with_prior, sizes=(size,))
        return islice(search(self.problem, (*self.conditions, *further)), 1)

    def _varied(
        self, size: int, vary: Callable[[Environment, set[str]], Iterator[Environment]]
    ) -> Iterator[Environment]:
        facts = (*numeric_facts(self.problem, self.with_prior), *self.conditions)
        kept = {*self.fixed, *names(*self.problem.scope.samples.values())}
        for env in (each for usual in self._first(size) for each in vary(usual, kept)):
            with suppress(Undefined, LimitError):
                if all(holds(fact, env) for fact in facts):
                    yield env


def _rescaled(env: Environment, kept: set[str]) -> Iterator[Environment]:
    """The samples at one scale, and the other numbers at another."""
    free = {name: each for name, each in env.values.items() if name not in kept and isinstance(each, Fraction | tuple)}

    def scaled(each: Value, of_samples: Fraction, of_others: Fraction) -> Value:
        return tuple(element * of_samples for element in each) if isinstance(each, tuple) else each * of_others

    for scales in islice(product(_SCALES, repeat=2), 1, None):
        yield env.given({name: scaled(each, *scales) for name, each in free.items()})


def _swept(env: Environment, kept: set[str]) -> Iterator[Environment]:
    """Samples of two neighbouring whole numbers, whose mean creeps from the one to the other."""
    for name, sample in env.values.items():
        if isinstance(sample, tuple) and name not in kept:
            for low, count in product((0, 1), range(1, len(sample))):
                yield env.given({name: tuple(Fraction(low + (k < count)) for k in range(len(sample)))})


def _at_the_edges(problem: Problem) -> list[Node]:
    """Equations that put one observation just inside each bound of a continuous law's support."""
    laws = [law for law in problem.model.observations if law.span and not law.discrete] if problem.model else []
    edges: list[Node] = []
    for law in laws:
        bounds = (fact for fact in law.support if isinstance(fact, Rel) and len(fact.ops) == 1)
        for place, bound in enumerate(bounds, 1):
            low, high = (_at_index(side, place) for side in bound.terms[:: 1 if "<" in bound.ops[0] else -1])
            edges.append(equal(high - low, node(_HAIR)))
    return edges


def _at_index(formula: Node, place: int) -> Node:
    return rewrite(formula, lambda part: Indexed(part.base, node(place)) if isinstance(part, Indexed) else part)
