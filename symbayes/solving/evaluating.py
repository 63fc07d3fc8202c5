"""A solved problem's results on new data, with a goal worked again where its formula does not cover their constants."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from symbayes import numeric
from symbayes.derivation.result import Solution, Status
from symbayes.errors import NoEstimate
from symbayes.model.problem import Find, Goal
from symbayes.numeric.evaluation import gathered
from symbayes.numeric.refusals import CannotStream, Inexpressible, NoValue
from symbayes.numeric.tasks import is_computable
from symbayes.solving.dispatch import Solved, for_these_constants, guarded, solve
from symbayes.syntax.printing import prose_text

if TYPE_CHECKING:
    from symbayes.numeric.streams.accumulator import Accumulator


def evaluate(solved: Solved, data: Any) -> dict[str, Any]:
    problem = solved.problem
    if problem.plates:
        from symbayes.solving.plates import numbers

        return numbers.evaluate(solved, data)

    if problem.matrices:
        from symbayes.solving.matrices.numbers import evaluate as with_matrices

        problem.refuse_other_values(data if isinstance(data, Mapping) else {})
        return with_matrices(solved, gathered(problem, data) if problem.model else data)

    def again(goal: Goal, general: Solution) -> Solution:
        if not isinstance(goal, Find):
            return general
        view = replace(problem.for_goal(goal), data=_constants(gathered(problem, data)))
        special = guarded(goal, partial(for_these_constants, view, goal, general))
        result = special.results[0]
        if result.status in (Status.UNDEFINED, Status.NOT_UNIQUE, Status.NO_MAXIMUM) and special is not general:
            raise NoEstimate(result.status, prose_text(result.reason))
        return special if result.status in (Status.DETERMINED, Status.IMPLICIT) else general

    try:
        return numeric.evaluate(problem, solved.solutions, data)
    except NoValue:
        if (solutions := tuple(map(again, problem.goals, solved.solutions))) == tuple(solved.solutions):
            raise
        return numeric.evaluate(problem, solutions, data)


def accumulator(solved: Solved, constants: Mapping[str, Any] | None = None) -> "Accumulator":
    """Raises `CannotStream`, with the reason, if the results need all the rows at once."""
    from symbayes.numeric.streams.accumulator import Accumulator

    if solved.problem.plates or solved.problem.matrices:
        kind = "has groups" if solved.problem.plates else "is solved with vectors or matrices"
        raise CannotStream(f"it {kind}, and an accumulator keeps only single numbers. Use evaluate")
    problem = solved.problem
    if problem.data and not all(map(is_computable, solved.results)):  # it is for all data, not only the problem's own
        solved = solve(replace(problem, data={}))
    try:
        return Accumulator(problem, solved.solutions, constants or {})
    except CannotStream:
        raise
    except Inexpressible as failure:
        raise CannotStream(str(failure).rstrip(".").replace("There", "there")) from None


def _constants(values: dict[str, Any]) -> dict[str, Any]:
    """Each single number, as the decimal that was typed."""
    single = ((name, each) for name, each in values.items() if isinstance(each, int | float | Fraction))
    return {name: Fraction(str(each + 0)) for name, each in single if math.isfinite(each)}
