"""Hands each goal to its engines. This is the one place where a result is withheld because it left a statement out."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from operator import itemgetter
from typing import Any

from symbayes.derivation.notebook import Notebook
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.errors import SymbayesError, absence
from symbayes.limits import LIMITS, within
from symbayes.model.families.quantiles import CALLS
from symbayes.model.model import Model
from symbayes.model.premises import Kind, Premise, in_likelihood, unheeded
from symbayes.model.problem import Estimate, Find, Goal, Plot, Problem, Prove
from symbayes.model.questions import is_about_model
from symbayes.model.views import restated
from symbayes.solving.engines import Engine, engines, is_about_laws, is_plain_derivative
from symbayes.solving.notation import in_users_notation
from symbayes.syntax.evaluation import Environment, holds
from symbayes.syntax.information import is_measure
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Name, Node, Operator, call, equal, node
from symbayes.syntax.walk import names


@dataclass(frozen=True, eq=False)
class Solved:
    problem: Problem
    solutions: Sequence[Solution]  # one for each goal
    constants: Mapping[Goal, Mapping[Node, Node]] = field(default_factory=dict)  # that make typed laws add up to 1

    @property
    def results(self) -> tuple[Result, ...]:
        return tuple(result for solution in self.solutions for result in solution.results)


def solve(problem: Problem, in_scalars: bool = False) -> Solved:
    """Unless it is to stay `in_scalars`, a regression on many covariates is solved with a design vector.

    Of a problem with `vary` it gives the default variant.
    """
    if problem.variation:
        from symbayes.solving.variants.template import Template

        return Template(problem).variant()
    problem = replace(problem, matrices=None) if problem.model and problem.matrices else problem
    if problem.model and problem.model.unknowns[3:] and problem.scope.samples and not in_scalars:
        from symbayes.solving.matrices.covariates import by_design

        if solved := by_design(problem):
            return solved
    solutions: dict[int, Solution] = {}
    notebook, views, constants = Notebook(), dict(problem.views), {}

    def with_valid_laws(goal: Goal) -> Solution:
        if problem.plates:
            from symbayes.solving.plates import solve_goal

            return solve_goal(problem, goal)
        if problem.matrices:
            from symbayes.solving import matrices

            return matrices.solve_goal(problem, goal, notebook)
        view, earlier = problem.for_goal(goal), tuple(solutions.values())
        if all(law.is_named for law in view.laws) or _plots_only_laws(goal):
            found = as_observed(view, goal, goal, earlier)
            is_unbounded = view.likelihoods and found.results and found.results[0].status == Status.NO_MAXIMUM
            return (is_unbounded and with_factors_signed(view, goal)) or found
        from symbayes.distributions import validity

        try:
            valid = validity.completed(view, goal)
        except validity.NotALaw as refusal:
            return unsolved_goal(goal, refusal.reason, refusal.status)
        views[goal], constants[goal] = valid.problem, valid.constants
        return valid.explained(as_observed(valid.problem, valid.goal, goal, earlier), goal)

    def as_observed(view: Problem, goal: Goal, typed: Goal, earlier: tuple[Solution, ...]) -> Solution:
        if not (view.hidden or any(law.clauses for law in view.laws)) or _plots_only_laws(goal):
            return _with_numbers(view, goal, notebook, earlier)
        from symbayes.derivation.builder import NoAnswer
        from symbayes.solving import collected

        try:
            observed = collected.as_observed(view, goal)
        except NoAnswer as refusal:
            return unsolved_goal(goal, refusal.reason, refusal.status)
        views[typed] = observed.problem
        if isinstance(goal, Find | Prove) and (
            dropped := withheld(observed.problem, goal, {*Kind, *in_likelihood(observed.problem, goal)})
        ):
            return dropped
        return observed.explained(_with_numbers(observed.problem, goal, notebook, earlier))

    def with_factors_signed(view: Problem, goal: Goal) -> Solution | None:
        from symbayes.distributions import validity

        signed = validity.with_factors_signed(view, goal)
        found = signed.range and _with_numbers(signed.problem, goal, Notebook(), ())
        if not found or found.results[0].status not in (Status.CLOSED_FORM, Status.IMPLICIT):
            return None
        views[goal] = signed.problem
        return signed.explained(found, goal)

    # Plots mark the estimates, so they are drawn last.
    for place, goal in sorted(enumerate(problem.goals), key=lambda pair: isinstance(pair[1], Plot)):
        solutions[place] = guarded(goal, partial(with_valid_laws, goal))
    problem = replace(problem, views=views, model=_observed_model(problem, views.values()))
    in_order = (solutions[place] for place in sorted(solutions))
    return Solved(problem, tuple(in_users_notation(each, problem) for each in in_order), constants)


def _observed_model(problem: Problem, views: Iterable[Problem]) -> Model | None:
    """The model with its hidden variables summed out and its tails worked out, if a goal has done that."""
    own = problem.model
    if own is None or not (problem.hidden or not all(law.is_worked_out for law in problem.laws)):
        return own
    done = (view.model for view in views if view.model and all(law.is_worked_out for law in view.laws))
    return next(
        (each for each in done if each.unknowns == own.unknowns and problem.hidden.isdisjoint(each.observed)), own
    )


def in_symbols(problem: Problem, goal: Estimate | Find | Prove, notebook: Notebook | None = None) -> Solution:
    """The first solution that settles the goal and took every statement into account. `problem` is the goal's view."""
    failures: list[tuple[tuple[bool, ...], Solution]] = []
    for engine in engines(problem, goal, notebook or Notebook(), _ask, _settle):
        try:
            solution = engine()
        except SymbayesError:
            if not failures:
                raise
            continue  # the first engine understood the goal, and has said why it failed
        refusal = withheld(problem, goal, solution.heeded)
        if not (refusal or _is_unsolved(solution)):
            return solution
        # Best is a formula with an integral left in it, then the statement that stood in the way of an answer.
        rank = (not refusal and _has_formula(solution), not _is_unsolved(solution), not refusal)
        failures.append((rank, refusal or solution))
    return max(failures, key=itemgetter(0))[1]


def _ask(problem: Problem, asked: Node, known: dict[str, Node]) -> Solution:
    """What `find` would give beside the problem's statements, with values put in for the `known` names."""
    goal = Find(asked)
    try:
        view = restated(problem, goal, known)
        resolved = view.goals[-1]
        assert isinstance(resolved, Find)
        return in_symbols(view, resolved)
    except SymbayesError as error:
        return unsolved_goal(goal, (str(error),))


def solved_alone(problem: Problem, asked: Node) -> Solved:
    """The problem with `find` for its one goal."""
    view = restated(problem, Find(asked, plain(asked)))
    return solve(replace(view, goals=view.goals[-1:]))


def _plots_only_laws(goal: Goal) -> bool:
    """Each of those is found as a goal of its own, which checks the laws and heeds the statements."""
    return isinstance(goal, Plot) and all(map(is_about_laws, goal.curves))


def _settle(problem: Problem, claim: Node) -> Solution:
    """What `prove` would give beside the problem's statements."""
    view = restated(problem, Prove(claim, ""))
    resolved = view.goals[-1]
    assert isinstance(resolved, Prove)
    return in_symbols(view, resolved)


def withheld(problem: Problem, goal: Goal, heeded: Set[Kind | Premise]) -> Solution | None:
    if dropped := unheeded(problem, goal, heeded):
        statements = listed(premise.spoken for premise in dropped[:3])
        reason = "symbayes cannot take {} into account for this goal, and gives no answer that leaves it out."
        return unsolved_goal(goal, say(reason, statements))
    return None


def _with_numbers(problem: Problem, goal: Goal, notebook: Notebook, earlier: tuple[Solution, ...]) -> Solution:
    """The solution in symbols, and then on the problem's own data."""
    if isinstance(goal, Plot):
        from symbayes import estimation
        from symbayes.numeric.curves import plot

        solution = plot(problem, goal, earlier, lambda asked: solved_alone(problem, asked).results[0])
        if _plots_only_laws(goal):
            return solution
        return withheld(problem, goal, estimation.HEEDED | in_likelihood(problem, goal)) or solution
    if isinstance(goal, Find | Prove) and problem.laws:
        from symbayes.derivation.builder import NoAnswer
        from symbayes.solving.definedness import require_meaning

        try:
            require_meaning(problem, goal, lambda asked: _ask(problem, asked, {}).results[0])
        except NoAnswer as refusal:
            return unsolved_goal(goal, refusal.reason, refusal.status)
    solution = in_symbols(problem, goal, notebook)
    if isinstance(goal, Find):
        solution = _for_these_observations(problem, goal, for_these_constants(problem, goal, solution))
        if solution.results[0].status in (Status.NOT_UNIQUE, Status.NO_MAXIMUM):
            return solution
    return on_data(problem, goal, solution)


def on_data(problem: Problem, goal: Goal, solution: Solution, **options: Any) -> Solution:
    """Ends a solution with the problem's own numbers, if it has any. The `options` are those of `with_data`."""
    if isinstance(goal, Prove):  # whose steps may have used them
        numbers = ((name, each) for name, each in problem.data.items() if isinstance(each, Fraction))
        given = tuple(equal(Name(name), each) for name, each in numbers if name not in problem.symbols.random)
        return replace(solution, steps=under(given, solution.steps))
    if not (problem.data or problem.summaries or _is_all_numbers(problem, solution)):
        return solution
    from symbayes import numeric

    return numeric.with_data(problem, goal, solution, **options)


def for_these_constants(problem: Problem, goal: Find, general: Solution) -> Solution:
    """Works a goal again with the data's constants put in, if it has no formula or they break its conditions."""
    if is_plain_derivative(problem.defined(goal.asked)):  # whose variable cannot be a number
        return general
    unknowns = problem.model.unknown_names if problem.model and is_about_model(problem.defined(goal.asked)) else ()
    numbers = ((name, each) for name, each in problem.data.items() if isinstance(each, Fraction))
    constants = {name: each for name, each in numbers if name not in (*problem.symbols.random, *unknowns)}
    conditions = (each for each in general.results[0].conditions if constants.keys() >= set(names(each)))
    is_broken = bool(constants) and not all(holds(each, Environment(constants, calls=CALLS)) for each in conditions)
    if not (is_broken or (constants and _is_unsolved(general) and not _has_formula(general))):
        return general
    known = {name: node(each) for name, each in constants.items()}
    solution = _ask(problem, goal.asked, known)
    if _is_unsolved(solution) and not is_broken:
        return general
    return _as_special_case(goal, solution, known)


def _for_these_observations(problem: Problem, goal: Find, general: Solution) -> Solution:
    """Where P(A | x) has no formula in x, it may have a value at the x of the data."""
    asked = goal.asked
    if not (_is_unsolved(general) and isinstance(asked, Operator)) or _has_formula(general) or is_measure(asked):
        return general
    data = ((name, each) for name, each in problem.data.items() if Name(name) in asked.given)
    known = {name: node(each) for name, each in data if name in problem.symbols.random and isinstance(each, Fraction)}
    if not known:
        return general
    events: dict[Node, Node] = {Name(name): equal(Name(name), each) for name, each in known.items()}
    given = (events.get(each, each) for each in asked.given)
    rest = {name: each for name, each in problem.data.items() if name not in known}
    solution = _ask(replace(problem, data=rest), replace(asked, given=tuple(given)), {})
    return general if _is_unsolved(solution) else _as_special_case(goal, solution, known)


def _as_special_case(goal: Find, solution: Solution, known: Mapping[str, Node]) -> Solution:
    given = tuple(equal(Name(name), number) for name, number in known.items())
    results = tuple(
        replace(each, name=goal.name, subject=goal.asked, conditions=(*given, *each.conditions))
        for each in solution.results
    )
    steps = (Step(say("Put in {}.", listed(given))), *under(given, solution.steps))
    return replace(solution, results=results, steps=steps)


def _is_all_numbers(problem: Problem, solution: Solution) -> bool:
    """An implicit estimate of a likelihood in the unknowns alone has no data to wait for."""
    model, (result, *_) = problem.model, solution.results
    if result.status == Status.IMPLICIT and (formulas := [*filter(None, [result.formula]), *(result.bounds or ())]):
        return not names(*formulas)
    if (search := solution.search) and model is None:
        return names(search.objective, *search.domain) == names(*search.unknowns)
    return solution.search is not None and model is not None and not (model.observed or model.knowns)


def _is_unsolved(solution: Solution) -> bool:
    return any(result.status == Status.UNSOLVED for result in solution.results)


def _has_formula(solution: Solution) -> bool:
    return any(result.formula is not None for result in solution.results)


def guarded(goal: Goal, work: Engine) -> Solution:
    """A goal that runs out of time, or meets a fault, is unsolved, and the other goals keep their results."""
    from symbayes.algebra.arranging import NotExpressible

    try:
        return within(LIMITS.seconds, work)
    except TimeoutError:
        return unsolved_goal(goal, (str(LIMITS.refuse("seconds", "This goal ran out of time")),))
    except NotExpressible as error:
        return unsolved_goal(goal, (str(error),))
    except ModuleNotFoundError as error:
        return unsolved_goal(goal, (absence(error),))
    except SymbayesError:
        raise
    except Exception as fault:
        # SymPy fails in many ways on what it cannot do. That is no verdict.
        if os.environ.get("SYMBAYES_DEBUG"):
            raise
        reason = f"symbayes met a fault of its own here ({type(fault).__name__}). Please report the problem."
        return unsolved_goal(goal, (reason,))


def unsolved_goal(goal: Goal, reason: Prose, status: Status = Status.UNSOLVED) -> Solution:
    subjects: dict[str, Node]
    match goal:
        case Estimate(targets, names):
            subjects = {name: call("hat", target) for name, target in zip(names, targets, strict=True)}
        case Find(subject, name) | Prove(subject, name):
            subjects = {name: subject}
        case Plot(curves):
            subjects = {"plot": curves[0]}
    results = tuple(Result(name, status, subject, reason=reason) for name, subject in subjects.items())
    return Solution(say("{}", listed(subjects.values())), results, (Step(reason),))
