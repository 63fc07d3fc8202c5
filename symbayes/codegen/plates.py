"""What a plate model exports, and its NumPy module: `estimate` splits the data into groups for small functions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

from symbayes.codegen.assembling import assembled
from symbayes.codegen.job import left_out, model_lines, printable
from symbayes.codegen.python import record
from symbayes.derivation.result import Solution
from symbayes.derivation.stages import Ordinary
from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate, Find
from symbayes.numeric.embedded import groups, iterating
from symbayes.numeric.idle_rows import allowing_idle_rows
from symbayes.numeric.iteration import IterationCode
from symbayes.numeric.numpy_code import NumpyCode
from symbayes.numeric.plan import Plan
from symbayes.numeric.planning import plan_of
from symbayes.numeric.plate_code import PlateCode, arguments_of
from symbayes.numeric.plates import constants
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.tasks import COMPUTABLE, parts_of, task_of, with_hats
from symbayes.solving import Solved, solve
from symbayes.solving.plates.numbers import recipe_of
from symbayes.syntax.printing import plain
from symbayes.syntax.walk import has_numeric_part

_ABOUT = (
    "The results, each with an axis for each of its indices. It raises ValueError on bad data, or with no estimate."
)


class PlateJob:
    """The estimates or, in a problem with none, the one `find` that is a number. `values` fixes known constants."""

    def __init__(self, solved: Solved, values: Mapping[str, Any]) -> None:
        if any(result.status not in COMPUTABLE for result in solved.results) and solved.problem.data:
            solved = solve(replace(solved.problem, data={}))  # the code is for all data, not only the problem's own
        self.problem, solutions = solved.problem, _exported(solved)
        if any(each.iteration for each in solutions):
            raise Inexpressible("EM is exported to numpy only, with its constants as arguments.")
        recipes = [recipe for each in solutions if (recipe := recipe_of(self.problem, each))]
        if len(recipes) != 1:
            raise SymbayesError(
                "With several indices, export takes one estimate statement, or one find that is a number."
            )
        self.code, self.results = PlateCode(self.problem, recipes[0]), [r for each in solutions for r in each.results]
        self.left_out = [
            left_out(solution, "With several indices, a find is exported on its own, without the estimate.")
            for goal, solution in zip(self.problem.goals, solved.solutions, strict=True)
            if isinstance(goal, Find) and solution not in solutions
        ]
        self.fixed = constants(self.problem, values)
        for name, number in self.fixed.items():
            if name not in (*self.code.required, *self.code.optional):
                raise SymbayesError(f"Only known constants can be fixed, and {name} is not one.")
            if name in self.code.sizes and (number % 1 or number < 1):
                raise SymbayesError(f"{name} is a size, so it must be a whole number from 1.")

    @property
    def outputs(self) -> dict[str, str]:
        """The array of each result, or of each end of an interval."""
        return {
            f"{name} {end}" if arrays[1:] else name: array
            for name, arrays in self.code.recipe.arrays.items()
            for end, array in zip(("low", "high"), arrays, strict=False)
        }

    def plan(self, ordinary: Ordinary, arrays: Sequence[str] = ()) -> Plan:
        """Its outputs take the names of the `arrays` that they fill, if those are given."""
        if any(has_numeric_part(part) for result in ordinary.solution.results for part in parts_of(result).values()):
            raise SymbayesError("This result takes a numeric method that exported code lacks. Use evaluate.")
        task = allowing_idle_rows(ordinary.problem, task_of(*ordinary))
        if len(arrays) == len(task.outputs):
            task = replace(task, outputs=dict(zip(arrays, task.outputs.values(), strict=True)))
        return plan_of(ordinary.problem, [task], given=[*arguments_of(ordinary)])

    def require_closed_form(self, target: str) -> None:
        if any(stage.ordinary and stage.ordinary.solution.search for stage in self.code.stages):
            raise SymbayesError(
                f"This result takes a numeric search, which {target} code does not have. Export it to numpy."
            )

    def description(self) -> list[str]:
        lines = [*model_lines(self.problem)]
        if self.fixed:
            lines.append(f"    with {', '.join(f'{name} = {number:.15g}' for name, number in self.fixed.items())}")
        lines += ("", "Result:")
        formulas = {each.name: each.formula and with_hats(each.formula, own=True) for each in self.results}
        lines += (f"    {name} = {plain(each) if each else 'found numerically'}" for name, each in formulas.items())
        if conditions := dict.fromkeys(condition for each in self.results for condition in each.conditions):
            lines += ("", "Conditions:", *(f"    {plain(with_hats(each))}" for each in conditions))
        return printable((*lines, *[""] * bool(self.left_out), *self.left_out))


def _exported(solved: Solved) -> list[Solution]:
    pairs = zip(solved.problem.goals, solved.solutions, strict=True)
    return [solution for goal, solution in pairs if isinstance(goal, Estimate)] or [*solved.solutions]


def module(solved: Solved, values: Mapping[str, Any]) -> str:
    for run in (each.iteration for each in _exported(solved) if each.iteration and not values):
        em = IterationCode(run)
        parts = [record("Estimate", run.m_step.arrays, repeat("Table")), *em.parts]
        return assembled(printable(model_lines(solved.problem)), parts, [groups, iterating])
    job = PlateJob(solved, values)
    code = job.code
    parts = [
        record("Estimate", code.recipe.arrays, repeat("Table")),
        code.definition("estimate", "Estimate", "Estimate", _ABOUT, job.fixed),
    ]
    plans = {name: job.plan(ordinary) for name, ordinary in code.functions.items()}
    parts += (
        NumpyCode(plan, name, "_SortedChecks").definition("tuple[Floats, ...]", "tuple") for name, plan in plans.items()
    )
    return assembled(job.description(), parts, [groups])
