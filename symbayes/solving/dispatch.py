"""Which engine takes which goal, and what becomes of a goal that its engine cannot finish."""

import os
from contextlib import suppress
from dataclasses import dataclass

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS, within
from symbayes.model.problem import Estimate, Goal, Plot, Problem, Prove, Query, Question
from symbayes.solving.counts import with_counts_in_bars
from symbayes.solving.samples import about_sample
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Node, call


@dataclass(frozen=True, eq=False)
class Solved:
    problem: Problem
    solutions: tuple[Solution, ...]  # one for each goal

    @property
    def results(self) -> tuple[Result, ...]:
        return tuple(result for solution in self.solutions for result in solution.results)


def solve(problem: Problem) -> Solved:
    if (model := problem.model) is not None:
        from symbayes import estimation

        with suppress(TimeoutError):
            within(LIMITS.seconds, lambda: estimation.check_normalised(model))
    solutions: dict[int, Solution] = {}
    # Plots mark the estimates, so they are drawn last.
    for place, goal in sorted(enumerate(problem.goals), key=lambda pair: isinstance(pair[1], Plot)):
        solutions[place] = _attempt(problem, goal, tuple(solutions.values()))
    in_order = (solutions[place] for place in sorted(solutions))
    return Solved(problem, tuple(with_counts_in_bars(solution, problem.scope.counts) for solution in in_order))


def _attempt(problem: Problem, goal: Goal, earlier: tuple[Solution, ...]) -> Solution:
    from symbayes.algebra.arranging import NotExpressible

    try:
        return within(LIMITS.seconds, lambda: _solution(problem, goal, earlier))
    except TimeoutError:
        return _unsolved(goal, str(LIMITS.refuse("seconds", "This goal ran out of time")))
    except NotExpressible as error:
        return _unsolved(goal, str(error))
    except SymbayesError:
        raise
    except Exception as fault:
        # SymPy fails in many ways on what it cannot do. That is no verdict, and no reason to lose the other goals.
        if os.environ.get("SYMBAYES_DEBUG"):
            raise
        return _unsolved(
            goal, f"symbayes met a fault of its own here ({type(fault).__name__}). Please report the problem."
        )


def _solution(problem: Problem, goal: Goal, earlier: tuple[Solution, ...]) -> Solution:
    """Engines are imported as they are needed, since start-up is most of a command's time."""
    match goal:
        case Plot():
            from symbayes.numeric.curves import plot

            return plot(problem, goal, earlier)
        case Estimate(method="moments"):
            from symbayes import inference

            solution = inference.by_moments(problem, goal)
        case Estimate():
            from symbayes import estimation

            solution = estimation.estimate(problem, goal)
        case Question():
            from symbayes import inference

            solution = inference.answer(problem, goal)
        case Query():
            from symbayes import probability

            solution = probability.answer(problem, goal)
        case Prove():
            from symbayes import proofs

            return proofs.prove(problem, goal, about_sample)
    if not problem.data and not _is_all_numbers(problem, solution):
        return solution
    from symbayes import numeric

    return numeric.with_data(problem, goal, solution)


def _is_all_numbers(problem: Problem, solution: Solution) -> bool:
    """An implicit estimate of a likelihood in the unknowns alone has no data to wait for."""
    model = problem.model
    return solution.search is not None and model is not None and not (model.observed or model.knowns)


def _unsolved(goal: Goal, reason: str) -> Solution:
    subjects: dict[str, Node]
    match goal:
        case Estimate(targets, names):
            subjects = {name: call("hat", target) for name, target in zip(names, targets, strict=True)}
        case Question(subject, name) | Query(subject, name) | Prove(subject, name):
            subjects = {name: subject}
        case Plot(curves):
            subjects = {"plot": curves[0]}
    results = tuple(Result(name, Status.UNSOLVED, subject, reason=(reason,)) for name, subject in subjects.items())
    return Solution(say("{}", listed(subjects.values())), results, (Step((reason,)),))
