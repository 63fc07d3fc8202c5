"""Works out, in fractions, the parts of a result in which every matrix is written out in numbers."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symbayes.derivation.builder import NoAnswer, undefined, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.syntax.evaluation import Environment, linear_algebra, matrices
from symbayes.syntax.evaluation.environment import Undefined
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Group, Keyword, Node, equal, node
from symbayes.syntax.walk import names, walk, without_aliases


def with_numbers_worked(solution: Solution) -> Solution:
    """Raises NoAnswer if the numbers break a condition."""
    results, steps = list[Result](), list[Step]()
    for result in solution.results:
        conditions = tuple(each for each in result.conditions if not _is_met(each, solution))
        formula = result.formula and _worked(without_aliases(result.formula))
        if result.formula and formula and formula != without_aliases(result.formula):
            is_law = result.statement is not None
            steps.append(Step(say("Work out the numbers."), None if is_law else equal(result.formula, formula)))
            result = replace(result, formula=formula, statement=result.statement and _worked(result.statement))
        results.append(replace(result, conditions=conditions))
    return replace(solution, results=tuple(results), steps=(*solution.steps, *steps))


def _is_written_out(formula: Node) -> bool:
    return not names(formula) and any(isinstance(part, Group) for part in walk(formula))


def _is_met(condition: Node, solution: Solution) -> bool:
    if names(condition):
        return False
    with suppress(Undefined):
        if matrices.value(condition, Environment({})):
            return True
    for guard in (each for each in solution.guards if each.condition == condition):
        raise NoAnswer(guard.status, guard.reason)
    if solution.results[0].status == Status.CLOSED_FORM:  # another method might still find an optimum
        raise unsolved("The method needs that {}, and that is false.", condition)
    raise undefined("This needs that {}, and that is false.", condition)


def _worked(formula: Node) -> Node:
    with suppress(Undefined):
        is_value = _is_written_out(formula) and not isinstance(formula, Keyword)
        if is_value and (found := _written(matrices.value(formula, Environment({})))):
            return found
    return formula.map(_worked)


def _written(value: object) -> Node | None:
    """None unless it is exact."""
    if isinstance(value, Fraction):
        return node(value)
    if not linear_algebra.is_matrix(value):
        return None
    rows = linear_algebra.matrix(value).tolist()
    if not all(isinstance(each, Fraction) for row in rows for each in row):
        return None
    return Group("[]", tuple(Group("[]", tuple(map(node, row))) if row[1:] else node(row[0]) for row in rows))
