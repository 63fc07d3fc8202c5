"""The NumPy module of a problem with vectors and matrices: `estimate`, and a function for each other result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import Any

from symbayes.codegen.assembling import assembled, docstring
from symbayes.codegen.job import model_lines, printable
from symbayes.codegen.python import record
from symbayes.derivation.result import Result, Solution
from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate, Find, Problem
from symbayes.numeric.embedded import concave, factors, groups, iterating, shaped
from symbayes.numeric.matrices.function import MatrixCode
from symbayes.numeric.matrices.iteration import MixtureCode
from symbayes.numeric.matrices.tasks import Task, task_of
from symbayes.numeric.naming import Namer, identifier
from symbayes.numeric.plates import constants
from symbayes.numeric.refusals import Inexpressible
from symbayes.solving import Solved, solve
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import TWO, Name, Pow, add
from symbayes.syntax.walk import names

_ABOUT = """The results. It raises ValueError on bad data, or where there is no estimate.

A vector is a 1-D array and a matrix a 2-D one. A sample has one more axis, the first.
"""


def module(solved: Solved, values: Mapping[str, Any]) -> str:
    if solved.problem.data:
        solved = solve(replace(solved.problem, data={}))  # the code is for all data, not only the problem's own
    problem, pairs = solved.problem, [*zip(solved.problem.goals, solved.solutions, strict=True)]
    for solution in (each for each in solved.solutions if each.mixture):
        return _of_a_mixture(problem, solution, values)
    finds = [pair for pair in pairs if isinstance(pair[0], Find)]
    main = [pair for pair in pairs if isinstance(pair[0], Estimate)] or finds
    tasks = [task_of(problem, *pair) for pair in main]
    if not (outputs := [name for task in tasks for name in task.outputs]):
        raise SymbayesError("This problem has no result that is a number.")
    fixed, namer = _fixed(problem, values, tasks), Namer(())
    idle = [name for name in problem.order if name.endswith("_new") or any(name in task.unknowns for task in tasks)]
    code = MatrixCode(problem, tasks, fixed)
    parts = [record("Estimate", outputs, code.kinds()), code.definition("estimate", "Estimate", _ABOUT, fixed, idle)]
    parts += _likelihood(problem, fixed) if main is not finds else ()
    for goal, solution in finds if main is not finds else ():
        with suppress(SymbayesError):
            if (task := task_of(problem, goal, solution)).outputs:
                name = namer.fresh(f"find_{identifier(solution.results[0].name).lower()}")
                about = docstring(f"{solution.results[0].name}.")
                parts.append(MatrixCode(problem, [task], fixed).definition(name, "", about, fixed, idle))
    results = [result for _, solution in main for result in solution.results]
    return _assembled(_description(problem, results, fixed), parts)


def _of_a_mixture(problem: Problem, solution: Solution, values: Mapping[str, Any]) -> str:
    assert solution.mixture is not None
    if values:
        raise Inexpressible("EM is exported with its constants as arguments.")
    parts = [record("Estimate", solution.mixture.goal.names, repeat("Table")), *MixtureCode(solution.mixture).parts]
    return _assembled(model_lines(problem), parts)


def _assembled(about: Iterable[str], parts: list[str]) -> str:
    return assembled(printable(about), parts, [groups, shaped, factors, concave, iterating])


def _fixed(problem: Problem, values: Mapping[str, Any], tasks: Sequence[Task]) -> dict[str, float]:
    fixed = constants(problem, values)
    for name in (name for task in tasks for name in task.unknowns if name in fixed):
        raise SymbayesError(f"Only known constants can be fixed, and {name} is not one.")
    return fixed


def _likelihood(problem: Problem, fixed: Mapping[str, float]) -> Iterator[str]:
    assert problem.matrices is not None
    model, goals = problem.matrices, [goal for goal in problem.goals if isinstance(goal, Estimate)]
    unknowns = {name for goal in goals for target in goal.targets for name in names(target)}
    targets = (target for goal in goals for target in goal.targets)
    squared = [name for each in targets for name in names(each) if each == Pow(Name(name), TWO)]
    laws = [law for law in model.laws if unknowns.isdisjoint(law.names)]
    is_known = all(law.family != "any" and (not law.scalar or law.scalar.density) for law in laws)
    if is_known and not model.hidden and (laws or model.log_likelihoods):
        task = Task({"log_likelihood": add((*(law.total_log_density for law in laws), *model.log_likelihoods))})
        with suppress(Inexpressible):
            about = "Constants included, and without any prior."
            code = MatrixCode(problem, [task], fixed, squared)
            yield code.definition("log_likelihood", "", about, fixed, problem.order)


def _description(problem: Problem, results: Sequence[Result], fixed: Mapping[str, float]) -> Iterator[str]:
    yield from model_lines(problem)
    if fixed:
        yield f"    with {', '.join(f'{name} = {number:.15g}' for name, number in fixed.items())}"
    yield from ("", "Result:")
    yield from (f"    {each.name} = {plain(each.formula) if each.formula else 'found numerically'}" for each in results)
    if conditions := dict.fromkeys(condition for each in results for condition in each.conditions):
        yield from ("", "Conditions:", *(f"    {plain(each)}" for each in conditions))
