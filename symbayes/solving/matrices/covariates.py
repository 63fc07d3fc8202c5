"""Which scalar regressions are solved with a design vector, and which of their goals."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.matrices import NotLinear
from symbayes.derivation.builder import NoAnswer
from symbayes.derivation.result import Solution, Status
from symbayes.errors import SymbayesError
from symbayes.model.families.law import WEIGHTED
from symbayes.model.matrices.laws import matrix_law
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.problem import Estimate, Find, Goal, Problem
from symbayes.model.statements import OPTIMISATIONS
from symbayes.solving.dispatch import Solved, guarded, solve, unsolved_goal
from symbayes.solving.matrices.coefficient_moments import sampling_property
from symbayes.solving.matrices.regression import FEWEST, Regression
from symbayes.syntax.matrices import SCALAR
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import (
    ONE,
    Reduction,
    call,
)
from symbayes.syntax.walk import (
    has_operator,
)


def by_design(problem: Problem) -> Solved | None:
    """None where the problem is no such regression, or is better left to the engines for scalars."""
    estimates = [goal for goal in problem.goals if isinstance(goal, Estimate)]
    if not estimates or any(goal.method not in ("MLE", "MAP", *OPTIMISATIONS) for goal in estimates):
        return None
    view = problem.for_goal(estimates[0])
    try:
        if (model := _as_matrix_model(view)) is None:
            return None
        fits = [Regression(replace(view, matrices=model), goal) for goal in estimates]
    except (NotLinear, NotExpressible, SymbayesError):
        return None
    whole = replace(problem, matrices=model)
    found: dict[Goal, Solution] = {fit.goal: own for fit in fits if (own := _settled(fit.goal, fit.estimates))}
    if len(found) < len(fits):
        return None
    for goal in (each for each in problem.goals if isinstance(each, Find) and not fits[1:]):
        if own := _settled(goal, partial(sampling_property, fits[0], goal)):
            found[goal] = own
    if (others := tuple(goal for goal in problem.goals if goal not in found)) and len(fits[0].coefficients) == FEWEST:
        return None
    if problem.data:
        from symbayes.solving.matrices.numbers import with_data  # which takes SciPy

        found = {goal: with_data(whole, goal, each) for goal, each in found.items()}
    if others:
        found |= zip(others, solve(replace(problem, goals=others), in_scalars=True).solutions, strict=True)
    return Solved(whole, tuple(found[goal] for goal in problem.goals))


def _settled(goal: Goal, work: Callable[[], Solution]) -> Solution | None:
    """None unless it gives a formula."""

    def or_unsolved() -> Solution:
        with suppress(NoAnswer, NotLinear):
            return work()
        return unsolved_goal(goal, ())

    found = guarded(goal, or_unsolved)
    return found if found.results[0].status in (Status.CLOSED_FORM, Status.DETERMINED) else None


def in_scalars(solved: Solved) -> Solved:
    """A regression that was solved by its design, with a formula for each coefficient if those can be found."""
    problem = solved.problem
    goal = next(each for each in problem.goals if isinstance(each, Estimate))
    is_small = len(Regression(replace(problem.for_goal(goal), matrices=problem.matrices), goal).coefficients) == FEWEST
    return solve(replace(problem, data={}), in_scalars=True) if is_small else solved


def _as_matrix_model(view: Problem) -> MatrixModel | None:
    """With every name a scalar. None if something is stated that it cannot hold."""
    model, samples = view.model, view.scope.samples
    if model is None or view.hidden or view.structures or view.summaries or any(map(has_operator, view.facts)):
        return None
    stated = (*model.observations, *model.priors)
    if any(law.written.name != "Normal" for law in model.observations) or not all(law.is_named for law in stated):
        return None
    if any(law.variables[1:] or any(each.name != WEIGHTED for each in law.clauses) for law in stated):
        return None
    shapes = dict.fromkeys(view.order, SCALAR)
    laws = [(matrix_law(law.variables, law.written, law.span, Shapes(shapes)), law.weight) for law in stated]
    weighted = (
        Reduction("sum", weight * law.log_density, law.span) for law, weight in laws if weight != ONE and law.span
    )
    if any(weight != ONE and not law.span for law, weight in laws):
        return None
    return MatrixModel(
        shapes=shapes,
        samples=samples,
        laws=tuple(law for law, weight in laws if weight == ONE),
        log_likelihoods=() if model.sense else (*weighted, *(call("log", each) for each in model.likelihoods)),
        objective=model.objective if model.sense else None,
        facts=(*model.assumed, *model.implied),
        independent=(),
        definitions={},
        constants=view.constants,
        random=frozenset(name for law in stated for name in law.names),
        hidden=frozenset(),
        others=(),
    )
