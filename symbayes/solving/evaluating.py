"""A solved problem's results on new data, with a goal worked again where its formula does not cover their constants."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from symbayes import numeric
from symbayes.derivation.result import Solution, Status
from symbayes.errors import NoEstimate
from symbayes.model.problem import Find, Goal
from symbayes.numeric.evaluation import gathered
from symbayes.numeric.refusals import NoValue
from symbayes.solving.dispatch import Solved, for_these_constants, guarded
from symbayes.syntax.printing import prose_text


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


def _constants(values: dict[str, Any]) -> dict[str, Any]:
    """Each single number, as the decimal that was typed."""
    single = ((name, each) for name, each in values.items() if isinstance(each, int | float | Fraction))
    return {name: Fraction(str(each + 0)) for name, each in single if math.isfinite(each)}
