"""A problem with `vary`, solved in symbols, and which of its draws have an answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from symbayes.derivation.result import Solution, Status
from symbayes.errors import LimitError, SymbayesError
from symbayes.limits import LIMITS
from symbayes.model.problem import Goal, Plot, Problem, asked_in
from symbayes.model.questions import has_limit
from symbayes.model.variants.chance import canonical
from symbayes.model.variants.choices import Rejected
from symbayes.model.variants.drawing import Draw, draw
from symbayes.model.variants.filling import with_draw, worded
from symbayes.numeric.exact import Exact
from symbayes.numeric.tasks import task_of
from symbayes.solving.dispatch import guarded, on_data, solve, withheld
from symbayes.solving.variants import Variant
from symbayes.syntax.printing import prose_text
from symbayes.syntax.walk import has_operator, names

# What is shown to be so of a draw, and is therefore the same in every release. Unsolved is not.
_NO_ANSWER = (Status.NO_MAXIMUM, Status.NOT_UNIQUE, Status.UNDEFINED, Status.INCONSISTENT)
_FORMULAS = (Status.CLOSED_FORM, Status.DETERMINED, Status.IMPLICIT, Status.PROVED)


class Template:
    """A problem with `vary`, solved with no data."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        goals = tuple(goal for goal in problem.goals if not isinstance(goal, Plot))
        self.general = solve(replace(problem, goals=goals, data={}, summaries={}, variation=None))
        self.solutions = dict(zip(goals, self.general.solutions, strict=True))
        self.outcome = lru_cache(maxsize=4096)(self._outcome)

    def variant(self, id: object = None) -> Variant:
        id, reasons = canonical(id), Counter[str]()
        for attempt in range(LIMITS.attempts):
            try:
                found = self.outcome(draw(self.problem, id, attempt))
            except Rejected as rejection:
                found = str(rejection)
            if isinstance(found, Variant):
                return found
            reasons[found.rstrip(".")] += 1
        raise SymbayesError(
            f"None of {LIMITS.attempts} draws{id and f' for {id}'} gave a problem with an answer. "
            f"The commonest cause: {reasons.most_common(1)[0][0]}. "
            "Change the values after vary, or allow more draws with --limit attempts=N."
        )

    def _outcome(self, drawn: Draw) -> Variant | str:
        """The variant, or why these numbers make none."""
        problem = replace(with_draw(self.problem, drawn), variation=None)
        solved = replace(self.general.problem, goals=problem.goals, data=problem.data, summaries=problem.summaries)
        try:
            solutions = [self._solution(problem, solved, goal) for goal in problem.goals]
        except Rejected as rejection:
            return str(rejection)
        solved = replace(solved, wording=worded(self.problem, drawn))
        return Variant(solved, tuple(each() for each in solutions), self.general.constants, template=self)

    def _solution(self, problem: Problem, solved: Problem, goal: Goal) -> Callable[[], Solution]:
        if isinstance(goal, Plot):
            return lambda: solve(problem).solutions[problem.goals.index(goal)]
        general = self.solutions[goal]
        try:
            if self._carries_over(solved.for_goal(goal), goal, general):
                own = guarded(goal, partial(on_data, solved.for_goal(goal), goal, general))
            else:
                (own,) = solve(replace(problem, goals=(goal,))).solutions
        except LimitError:
            raise
        except SymbayesError as refusal:
            raise Rejected(str(refusal)) from None
        for result in own.results:
            if result.status in _NO_ANSWER and all(result.status != each.status for each in general.results):
                raise Rejected(f"{result.name} is {result.status}. {prose_text(result.reason)}")
        return lambda: own

    def _carries_over(self, view: Problem, goal: Goal, general: Solution) -> bool:
        if view.plates or view.matrices or any(map(has_operator, view.facts)) or any(map(has_limit, asked_in(goal))):
            return False
        if any(result.status not in _FORMULAS for result in general.results) or withheld(view, goal, general.heeded):
            return False
        exact, task = Exact(view, view.data), task_of(view, goal, general)
        exact.check(task.facts)
        return not any(exact.failure(each) for each in task.conditions if view.data.keys() >= {*names(each)})
