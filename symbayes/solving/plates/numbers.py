"""The results of a plate model on data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from symbayes.derivation.builder import NoAnswer
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.stages import Recipe
from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.problem import Estimate, Find, Problem
from symbayes.numeric import iteration, plates
from symbayes.numeric.plate_code import PlateCode
from symbayes.numeric.tasks import COMPUTABLE, NO_ESTIMATE
from symbayes.solving.dispatch import Solved
from symbayes.solving.plates.arrays import Arrays
from symbayes.syntax.decimals import decimal
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Group, Node, Rel, Text

_MOST_SHOWN = 400  # elements of one result in a document


def evaluate(solved: Solved, data: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if runs := [each.iteration for each in solved.solutions if each.iteration]:
        return iteration.evaluate(runs[0], data)
    for recipe in recipes(solved):
        found |= plates.evaluate(solved.problem, recipe, data)
    return found


def recipes(solved: Solved) -> list[Recipe]:
    """One for each goal that has numbers for its results."""
    pairs = zip(solved.problem.goals, solved.solutions, strict=True)
    found = [recipe_of(solved.problem, solution) for goal, solution in pairs if isinstance(goal, Estimate | Find)]
    if not any(found):
        raise SymbayesError("This problem has no result that is a number.")
    return list(filter(None, found))


def recipe_of(problem: Problem, solution: Solution) -> Recipe | None:
    """Its own or else, unless its result is a law, one that computes its formulas as they stand."""
    assert problem.plates is not None
    if solution.recipe:
        return solution.recipe
    arrays, outputs = Arrays(problem), {}
    for result in solution.results:
        if result.status in NO_ESTIMATE:
            raise NoEstimate(result.status, prose_text(result.reason))
        if result.status not in COMPUTABLE:
            raise SymbayesError(f"{result.name} has no value: it is {result.status}. {prose_text(result.reason)}")
        if result.law or not (formulas := result.bounds or tuple(filter(None, [result.formula]))) or _is_law(result):
            return None
        axes = problem.plates.free_ranges(Group("()", (result.subject, *formulas)))
        try:
            for condition in result.conditions:
                words = f"the formula for {result.name} holds only if {plain(condition)}"
                arrays.require(
                    [condition],
                    problem.plates.free_ranges(Group("()", (result.subject, condition))),
                    "undefined",
                    words,
                )
            outputs[result.name] = tuple(arrays.fill(arrays.fresh("result"), each, axes) for each in formulas)
        except NoAnswer as failure:
            raise SymbayesError(prose_text(failure.reason)) from None
    return Recipe(tuple(arrays.stages), outputs)


def _is_law(result: Result) -> bool:
    return isinstance(result.statement, Rel) and result.statement.ops == ("~",)


def with_data(problem: Problem, solution: Solution) -> Solution:
    """With each result's value on the problem's own data, if those are all that it needs."""
    if not problem.data or not all(result.status in COMPUTABLE for result in solution.results):
        return solution
    recipe = recipe_of(problem, solution)
    if recipe is None or not problem.data.keys() >= {*PlateCode(problem, recipe).required}:
        return solution
    try:
        found = plates.evaluate(problem, recipe, None)
    except NoEstimate as refusal:
        reason = (f"That is the formula, but not on these data. {refusal.reason}",)
        results = (replace(each, status=Status(refusal.status), reason=reason) for each in solution.results)
        return replace(solution, results=tuple(results), recipe=recipe)
    return replace(solution, results=tuple(replace(each, number=_shown(found[each.name])) for each in solution.results))


def _shown(value: Any) -> Node:
    if isinstance(value, Mapping):
        return Group("{}", tuple(Rel((Text(word), _shown(each)), ("→",)) for word, each in value.items()))
    if isinstance(value, float):
        return decimal(value, 6)
    return Group("[]", (*map(_shown, value[:_MOST_SHOWN]), *[Text("…")] * (len(value) > _MOST_SHOWN)))
