"""Hands the results and steps of a problem in vectors and matrices to the second opinion."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from symbayes.derivation.result import Result, Search, Solution, Status
from symbayes.model.problem import Estimate, Goal, asked_in
from symbayes.solving.dispatch import Solved
from symbayes.syntax.matrices import MATRIX_FAMILIES
from symbayes.syntax.tree import CONST, Call, Group, Name, Node, Rel, call, equal, relation
from symbayes.syntax.walk import mentions, names, substitute, walk, without_aliases, without_hats
from symbayes.verify import Finding
from symbayes.verify.matrices import results
from symbayes.verify.matrices.claims import check
from symbayes.verify.matrices.trials import Trials

Check = Callable[[], Finding | None]

_SOLVED = (Status.CLOSED_FORM, Status.ITERATIVE)
FAMILIES = ("Normal", "Gamma", "InverseGamma", "StudentT", "ChiSquared", *MATRIX_FAMILIES.values())


def trials_of(solved: Solved, goal: Goal) -> Trials:
    """A hat stands for this goal's own estimate, or else for the first that the problem gives."""
    assert solved.problem.matrices is not None
    pairs = sorted(zip(solved.problem.goals, solved.solutions, strict=True), key=lambda pair: pair[0] != goal)
    unknowns: list[Node] = []
    estimators: dict[Node, Node] = {}
    for each, solution in pairs:
        if isinstance(each, Estimate):
            unknowns += map(without_aliases, each.targets)
            for target, result in zip(each.targets, solution.results, strict=False):
                if result.formula is not None and result.status in _SOLVED:
                    estimators.setdefault(without_aliases(target), result.formula)
    mixture = pairs[0][1].mixture
    return Trials(solved.problem.matrices, asked_in(goal), unknowns, estimators, mixture.weight if mixture else "")


def conditions_of(solution: Solution) -> tuple[Node, ...]:
    return tuple(dict.fromkeys(each for result in solution.results for each in result.conditions))


def equations_of(goal: Estimate, solution: Solution) -> list[Rel]:
    """In the unknowns, where some estimate is implicit."""
    pairs = zip(goal.targets, solution.results, strict=False)
    stated = (each.statement or (each.formula and equal(target, each.formula)) for target, each in pairs)
    return [each for each in dict.fromkeys(map(without_hats, filter(None, stated))) if isinstance(each, Rel)]


def law_in(result: Result) -> Call | None:
    """The family with its parameters, where the result is a law."""
    found = (result.formula, *(list(result.statement.children())[-1:] if result.statement else ()))
    return next((each for each in found if isinstance(each, Call) and each.name in FAMILIES), None)


def checks_of(
    result: Result, goal: Goal, solution: Solution, solved: Solved, trials: Trials, is_first: bool
) -> Iterator[Check]:
    """The estimates of one goal are tried together, with the first."""
    subject, formula, conditions = result.subject, result.formula, result.conditions
    if result.status == Status.UNSOLVED:
        return
    if isinstance(goal, Estimate):
        yield from _of_an_estimate(result, goal, solution, trials) if is_first else ()
    elif result.status == Status.PROVED:
        yield partial(check, asked_in(goal)[0], trials, conditions)
    elif result.status == Status.REFUTED and result.counterexample:
        yield partial(results.refutation, asked_in(goal)[0], result.counterexample.values, trials)
    elif law := law_in(result):
        yield partial(check, relation(asked_in(goal)[0], "~", law), trials, conditions)
    elif formula is not None:
        yield partial(check, equal(asked_in(goal)[0], formula), trials, conditions)
    else:
        yield partial(Finding, subject, reason=f"a result that is {result.status} is not tried")
    if formula is not None and result.number is not None and result.status != Status.ITERATIVE and not law_in(result):
        yield from [partial(results.on_data, formula, result.number, solved.problem.data, trials)] * (
            not solution.search
        )


def step_checks(
    claims: Sequence[tuple[Node, Sequence[Node], Sequence[Node]]], goal: Goal, trials: Trials
) -> Iterator[Check]:
    """Of each claim, with its conditions and what it is about.

    A bare ℓ is the objective. A multiplier has the value that a step gives it, and its claims hold at the estimate.
    """
    known = {*trials.model.shapes, *trials.model.samples, *names(*trials.model.samples.values())}
    equations = (claim.terms for claim, _, _ in claims if isinstance(claim, Rel) and claim.ops == ("=",))
    multipliers: dict[Node, Node] = {
        own: each for own, each in equations if isinstance(own, Name) and own.id not in known
    }
    objective = trials.objective(goal.method if isinstance(goal, Estimate) else "MLE")
    for claim, conditions, about in claims:
        labels = [part for part in walk(claim) if isinstance(part, Call) and part.name == "ell"]
        meant = substitute(claim, dict.fromkeys(labels, objective) | multipliers)
        variables = about or tuple(each for label in labels for each in label.args)
        if isinstance(meant, Rel) and mentions(claim, names(*multipliers)):
            yield partial(results.with_a_multiplier, meant, conditions, variables, trials)
        else:
            yield partial(check, meant, trials, conditions, variables)


def _of_an_estimate(result: Result, goal: Estimate, solution: Solution, trials: Trials) -> Iterator[Check]:
    objective, conditions = trials.objective(goal.method), conditions_of(solution)
    formulas = {
        without_aliases(target): each.formula
        for target, each in zip(goal.targets, solution.results, strict=False)
        if each.formula is not None
    }
    own = without_aliases(goal.targets[goal.names.index(result.name)])
    if solution.search and result.status in (Status.IMPLICIT, Status.CLOSED_FORM):
        yield partial(results.implicit, equations_of(goal, solution), objective, conditions, trials)
        yield from _of_a_search(solution.search, objective, conditions, trials)
    elif result.status in _SOLVED and own in formulas:
        yield partial(results.estimates, {own: formulas[own]} | formulas, objective, conditions, trials)
    else:
        yield partial(Finding, result.subject, reason=f"an estimate that is {result.status} is not tried")


def _of_a_search(search: Search, objective: Node, conditions: Sequence[Node], trials: Trials) -> Iterator[Check]:
    unknowns = search.unknowns
    variable = Group("[]", unknowns) if unknowns[1:] else unknowns[0]
    claims: list[Node] = [equal(substitute(objective, dict(search.eliminated)), search.objective + CONST)]
    if search.gradient is not None:
        gradients = search.gradient.children() if unknowns[1:] else (search.gradient,)
        claims += (
            equal(call("Gradient", search.objective, own), each) for own, each in zip(unknowns, gradients, strict=True)
        )
    if search.hessian is not None:
        claims.append(equal(call("Hessian", search.objective, variable), search.hessian))
        claims += [call("positive semidefinite", -search.hessian)] * search.concave
    yield from (partial(check, each, trials, (*conditions, *search.domain), unknowns) for each in claims)
