"""The results of a plate model on data."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from symbayes.derivation.builder import NoAnswer
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.stages import Iteration, Recipe
from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.plates.model import PlateModel
from symbayes.model.problem import Estimate, Find, Problem
from symbayes.numeric import iteration, plates
from symbayes.numeric.embedded.groups import _labelled
from symbayes.numeric.plate_code import PlateCode
from symbayes.numeric.tasks import COMPUTABLE, NO_ESTIMATE
from symbayes.solving.dispatch import Solved
from symbayes.solving.plates.arrays import Arrays
from symbayes.solving.plates.tables import table_of
from symbayes.syntax.decimals import decimal
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import ZERO, Call, Group, Indexed, Name, Node, Rel, Text
from symbayes.syntax.walk import CONSTANTS, has_operator, literal, names, rewrite

_MOST_SHOWN = 400  # elements of one result in a document

_OF_WHOLE_ARRAYS = ("LogLikelihood", "BayesFactor")  # one number, though their arguments have an index


def evaluate(solved: Solved, data: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for method in _methods(solved):
        found |= _run(solved.problem, method, data)
    return found


def _run(problem: Problem, method: Recipe | Iteration, data: Any) -> dict[str, Any]:
    if isinstance(method, Iteration):
        return iteration.prepared(method, data).evaluate()
    return plates.evaluate(problem, method, data)


def _required(problem: Problem, method: Recipe | Iteration) -> list[str]:
    """For EM, with the number of components, unless the data show it."""
    if isinstance(method, Recipe):
        return PlateCode(problem, method).required
    data, model = iteration.IterationCode(method).required, method.problem.plates
    assert model is not None
    shown = names(*(span for name in data for span in (*model.axes.get(name, ()), model.labels.get(name)) if span))
    sizes = names(*(axis for name in method.kinds for axis in model.axes[name]))
    return [*data, *(name for name in sizes if name in model.sizes and name not in shown)]


def _methods(solved: Solved) -> list[Recipe | Iteration]:
    """One for each goal that has numbers for its results."""
    pairs = zip(solved.problem.goals, solved.solutions, strict=True)
    asked = (solution for goal, solution in pairs if isinstance(goal, Estimate | Find))
    found = [each.iteration or recipe_of(solved.problem, each) for each in asked]
    if not any(found):
        raise SymbayesError("This problem has no result that is a number.")
    return list(filter(None, found))


def needs(solved: Solved) -> list[str]:
    """The data that the results are computed from."""
    return list(dict.fromkeys(name for each in _methods(solved) for name in _required(solved.problem, each)))


def recipe_of(problem: Problem, solution: Solution) -> Recipe | None:
    """That of the results, after stages that check the stated facts about its data."""
    assert problem.plates is not None
    if (recipe := _of_results(problem, solution)) is None:
        return None
    model, code, arrays = problem.plates, PlateCode(problem, recipe), Arrays(problem)
    there = {*code.required, *code.sizes}
    arrays.stages += recipe.stages  # so that new arrays get other names
    for fact in (each for each in model.facts if not has_operator(each) and not is_label_range(each, model)):
        axes = model.free_ranges(fact)
        if there.issuperset({*names(fact)} - {*CONSTANTS, *(axis.index for axis in axes)}):
            with suppress(NoAnswer):
                arrays.require([fact], axes, "", f"the data break the assumption {plain(fact)}")
    return replace(recipe, stages=(*arrays.stages[len(recipe.stages) :], *recipe.stages))


def is_label_range(fact: Node, model: PlateModel) -> bool:
    """Whether it gives a label its values. Those are checked as the data are read."""
    ranges = ((model.member(name), span) for name, span in model.labels.items())
    match fact:
        case Call("integer", (Indexed(name),)):
            return name in model.labels
        case Rel((Indexed(name), Group("{}", items)), ("in",)) if name in model.labels:
            low, high = (literal(end) for end in (model.labels[name].low, model.labels[name].high))
            return low is not None and high is not None and [*map(literal, items)] == [*range(int(low), int(high) + 1)]
        case Rel((low, high), ("<=",)):
            pairs = (pair for own, span in ranges for pair in ((span.low, own), (own, span.high)))
            return any([*map(_unindexed, pair)] == [_unindexed(low), _unindexed(high)] for pair in pairs)
    return False


def _unindexed(formula: Node) -> Node:
    return Name(formula.base) if isinstance(formula, Indexed) else formula


def after_checks(problem: Problem, solution: Solution, checks: Arrays) -> Solution:
    """With a recipe that computes its formulas as they stand, once the data have passed the stages of `checks`."""
    with suppress(SymbayesError):  # there are then no numbers, and `evaluate` says why
        return replace(solution, recipe=_of_results(problem, solution, checks))
    return solution


def _of_results(problem: Problem, solution: Solution, checks: Arrays | None = None) -> Recipe | None:
    """Its own or else, unless its result is a law, one that computes its formulas as they stand."""
    assert problem.plates is not None
    if solution.recipe:
        return solution.recipe
    arrays, outputs = checks or Arrays(problem), {}
    for result in solution.results:
        if result.status in NO_ESTIMATE:
            raise NoEstimate(result.status, prose_text(result.reason))
        if result.status not in COMPUTABLE:
            raise SymbayesError(f"{result.name} has no value: it is {result.status}. {prose_text(result.reason)}")
        if result.law or not (formulas := result.bounds or tuple(filter(None, [result.formula]))) or _is_law(result):
            return None
        subject = rewrite(result.subject, lambda part: ZERO if getattr(part, "name", "") in _OF_WHOLE_ARRAYS else part)
        axes = problem.plates.free_ranges(Group("()", (subject, *formulas)))
        try:
            for condition in result.conditions:
                words = f"the formula for {result.name} holds only if {plain(condition)}"
                arrays.require(
                    [condition],
                    problem.plates.free_ranges(Group("()", (subject, condition))),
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
    run = solution.iteration
    if not problem.data or not (run or all(result.status in COMPUTABLE for result in solution.results)):
        return solution
    recipe = run.m_step if run else recipe_of(problem, solution)
    if recipe is None:
        return solution
    code, required = PlateCode(run.problem if run else problem, recipe), _required(problem, run or recipe)
    if not plates.gathered(problem, None, required).keys() >= {*required}:
        return solution
    try:
        found = _run(problem, run or recipe, None)
    except NoEstimate as refusal:
        reason = (f"That is the formula, but not on these data. {refusal.reason}",)
        results = (replace(each, status=Status(refusal.status), reason=reason) for each in solution.results)
        return replace(solution, results=tuple(results), recipe=None if run else _of_results(problem, solution))

    def valued(result: Result) -> Result:
        axes, value = code.made[recipe.arrays[result.name][0]], found[result.name]
        stated = [code.model.words.get(code.model.runs_over.get(axis.index, ""), ()) for axis in axes]
        table = table_of(result.subject, axes, _labelled(value, stated) if any(stated) else value) if axes else None
        return replace(result, number=shown(value), numbers=table)

    return replace(solution, results=tuple(map(valued, solution.results)))


def shown(value: Any) -> Node:
    if isinstance(value, Mapping):
        return Group("{}", tuple(Rel((Text(word), shown(each)), ("→",)) for word, each in value.items()))
    if isinstance(value, float):
        return decimal(value, 6)
    return Group("[]", (*map(shown, value[:_MOST_SHOWN]), *[Text("…")] * (len(value) > _MOST_SHOWN)))
