"""Samples that were computed from rounded group means, whose last digits exact arithmetic must not trust."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import Any

from symbayes.model.problem import Problem
from symbayes.numeric.exact import Exact
from symbayes.numeric.refusals import NoValue
from symbayes.numeric.tasks import with_hats
from symbayes.syntax.evaluation import Number
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Node, Reduction, Rel
from symbayes.syntax.walk import mentions, without_aliases

_ERROR = 1e-15  # relative, of a mean that NumPy has computed
_NUDGE = 100 * _ERROR


class RoundedSamples:
    def __init__(self, problem: Problem, values: Mapping[str, Any]) -> None:
        random, simple, nudged = Random(0), {**values}, {**values}
        for name, by in (each for each in problem.rounded.items() if each[0] in values):
            pairs = [(float(x), abs(float(size))) for x, size in zip(values[name], values[by], strict=True)]
            simple[name] = tuple(_simplest(x, _ERROR * size) for x, size in pairs)
            nudged[name] = tuple(x + size * random.uniform(-_NUDGE, _NUDGE) for x, size in pairs)
        self.exact, self.nudged = Exact(problem, simple), Exact(problem, nudged)

    def value(self, formula: Node) -> Number:
        """Zero, if the samples' last digits move it by as much as its size."""
        number: Any = self.exact.value(formula)
        return Fraction(0) if abs(number) <= abs(number - self.nudged.value(formula)) < math.inf else number


def vanishes(
    problem: Problem, conditions: Sequence[Node], value_of: Callable[[Node], Number], exact: Exact | None = None
) -> bool:
    """Whether a strict condition is a tie but for rounding.

    Raises NoValue if it ties several statistics, and not exactly, since maximising again takes them one by one.
    """
    for condition, gap in _gaps(problem, conditions):
        if value_of(gap) == 0:
            if isinstance(gap, Reduction) or (exact and exact.value(gap) == 0):
                return True
            raise NoValue(f"The result holds only if {plain(with_hats(condition))}, which fails but for rounding.")
    return False


def _gaps(problem: Problem, conditions: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    indices = [span.index for span in problem.scope.samples.values()]
    for condition in conditions:
        if (
            isinstance(condition, Rel)
            and condition.ops in ((">",), ("<",), ("!=",))
            and not mentions(condition, indices)
        ):
            yield condition, without_aliases(condition.terms[0] - condition.terms[1])


def _simplest(number: float, error: float) -> Fraction | float:
    """The mean of 1, 2 and 4 is 7/3."""
    short = Fraction(number).limit_denominator(10**5)
    return short if abs(short - Fraction(number)) <= error else number
