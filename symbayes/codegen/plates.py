"""The NumPy module of a plate model: `estimate` splits the data into groups, and a small function takes each."""

from symbayes.codegen.job import model_lines, printable
from symbayes.codegen.python import assembled, record
from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate
from symbayes.numeric.embedded import groups, iterating
from symbayes.numeric.iteration import IterationCode
from symbayes.numeric.numpy_code import NumpyCode
from symbayes.numeric.planning import plan_of
from symbayes.numeric.plate_code import PlateCode, arguments_of
from symbayes.numeric.tasks import parts_of, task_of
from symbayes.solving import Solved
from symbayes.solving.plates.numbers import recipe_of
from symbayes.syntax.printing import plain
from symbayes.syntax.walk import has_numeric_part

_ABOUT = (
    "The results, each with an axis for each of its indices. It raises ValueError on bad data, or with no estimate."
)


def module(solved: Solved) -> str:
    pairs = list(zip(solved.problem.goals, solved.solutions, strict=True))
    solutions = [solution for goal, solution in pairs if isinstance(goal, Estimate)] or [each for _, each in pairs]
    for run in (each.iteration for each in solutions if each.iteration):
        em = IterationCode(run)
        parts = [record("Estimate", run.m_step.arrays), *em.parts]
        return assembled(printable(model_lines(solved.problem)), parts, em.plans, [groups, iterating])
    recipes = [recipe for each in solutions if (recipe := recipe_of(solved.problem, each))]
    if len(recipes) != 1:
        raise SymbayesError("With several indices, export takes one estimate statement, or one find that is a number.")
    code = PlateCode(solved.problem, recipes[0])
    parts, plans = (
        [record("Estimate", recipes[0].arrays), code.definition("estimate", "Estimate", "Estimate", _ABOUT)],
        [],
    )
    for name, ordinary in code.functions.items():
        problem, goal, solution = ordinary
        if any(has_numeric_part(part) for result in solution.results for part in parts_of(result).values()):
            raise SymbayesError("This result takes a numeric method that exported code lacks. Use evaluate.")
        plans.append(plan := plan_of(problem, [task_of(problem, goal, solution)], given=[*arguments_of(ordinary)]))
        parts.append(NumpyCode(plan, name).definition("tuple[Any, ...]", "_tuple"))
    results = [result for each in solutions for result in each.results]
    lines = [*model_lines(solved.problem), "", "Result:"]
    lines += (f"    {each.name} = {plain(each.formula) if each.formula else 'found numerically'}" for each in results)
    if conditions := dict.fromkeys(condition for each in results for condition in each.conditions):
        lines += ("", "Conditions:", *(f"    {plain(each)}" for each in conditions))
    return assembled(printable(lines), parts, plans, [groups])
