"""Typed formulas as results, so that their numbers are tested apart from any engine."""

from symbayes.api.derivation import Derivation
from symbayes.derivation.result import Result, Solution, Status
from symbayes.model.read import read_problem
from symbayes.solving import Solved


def stated(text):
    """A derivation in which each `find` is its own answer."""
    problem = read_problem(text)
    results = (Result(goal.name, Status.DETERMINED, goal.asked, goal.asked) for goal in problem.goals)
    return Derivation(Solved(problem, tuple(Solution((), (each,), ()) for each in results)))


def value(declarations, formula, **data):
    (found,) = stated(f"{declarations}; find {formula}").evaluate(data).values()
    return found
