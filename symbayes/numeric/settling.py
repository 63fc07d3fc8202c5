"""What a goal comes to on particular data: the formula's value, a boundary maximum, or no estimate."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from symbayes.derivation.result import Solution, Status
from symbayes.errors import NoEstimate
from symbayes.limits import LIMITS, within
from symbayes.model.long_samples import is_on_disk
from symbayes.model.problem import Estimate, Goal, Problem
from symbayes.numeric.exact import MOST_EXACT, MOST_PRECISE, Exact, count
from symbayes.numeric.refusals import CannotStream, ConditionFails, Inaccurate, Inexpressible, NoValue
from symbayes.numeric.rounded_samples import RoundedSamples, vanishes
from symbayes.numeric.rounding import TINY
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import NO_ESTIMATE, Task, is_computable, parts_of, refuse_shifts, task_of
from symbayes.numeric.terms import is_vast
from symbayes.syntax.evaluation import Number
from symbayes.syntax.evaluation.numbers import exact as exact_value
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import ZERO, Add, Alias, Node, Reduction, equal
from symbayes.syntax.walk import literal, names, without_aliases

_MOST_DOUBTED = 5000  # values on which a condition that fails in floating point is tried again exactly
_MOST_AT_ONCE = 2**21  # values, beyond which running statistics spare the memory of whole columns of deviations
Run = Callable[..., dict[str, Any]]


class Settled(NamedTuple):
    solution: Solution  # the one that holds on these data
    numbers: Mapping[str, Number]


def _run(problem: Problem, task: Task, values: Mapping[str, Any], finite: bool = True) -> dict[str, Any]:
    """NumPy is loaded only when a formula is run in floats, and a sample on disk only when all of it is needed."""
    from symbayes.numeric.running import run

    on_disk = {name for name, each in values.items() if is_on_disk(each)}
    if on_disk and on_disk.isdisjoint(names(*task.formulas, *task.facts)):
        values = {name: each for name, each in values.items() if name not in on_disk}
    elif on_disk or (count(values) > _MOST_AT_ONCE and not task.search):
        from symbayes.numeric.streams.program import run_in_blocks

        with suppress(*(CannotStream, Inaccurate) if on_disk else (Inexpressible, NoValue)):
            return run_in_blocks(problem, task, values, finite)
    return run(problem, task, values, finite)


def settle(
    problem: Problem, goal: Goal, solution: Solution, task: Task, values: Mapping[str, Any], exact: Exact | None = None
) -> Settled:
    """With `exact`, whose values meet the facts, closed forms are computed in fractions. Otherwise NumPy code runs."""
    refuse_shifts(problem)
    computable = all(map(is_computable, solution.results))
    if any(result.status == Status.IMPLICIT and parts_of(result) for result in solution.results):
        from symbayes.numeric.implicit import numerically

        try:
            return Settled(solution, numerically(problem, task, values))
        except Inexpressible as failure:
            raise NoValue(str(failure)) from None
    most = _MOST_DOUBTED
    if not exact or task.search:
        try:
            strict = count(values) <= MOST_EXACT and not task.search  # since fractions are then quick
            numbers = _run(problem, replace(task, strict=strict) if computable else Task({}, facts=task.facts), values)
            if computable and not task.search and _needs_more_digits(task, numbers, values):
                raise Inaccurate("A result may be too small for floating point.")
            if computable:
                return Settled(solution, {name: float(number) for name, number in numbers.items()})
        except ConditionFails:
            pass
        except Inaccurate:
            if count(values) > MOST_PRECISE:
                raise
            most = MOST_PRECISE
        except Inexpressible:
            if task.search or count(values) > most:
                raise
            (exact := Exact(problem, values)).check(task.facts)
            return settle(problem, goal, solution, task, values, exact)

    failed = task.conditions
    value_of: Callable[[Node], Number]
    rounded = RoundedSamples(problem, values) if problem.rounded and count(values) <= most else None
    if rounded and vanishes(problem, task.conditions, rounded.value, rounded.exact):
        value_of = rounded.value
    elif count(values) <= most:
        exact = exact or Exact(problem, values)
        value_of = exact.value
        failed = tuple(condition for condition in task.conditions if exact.failure(condition))
        if computable and not failed and not task.search:
            numbers = {name: exact.value(formula) for name, formula in task.outputs.items()}
            if not any(isinstance(number, float) and math.isnan(number) for number in numbers.values()):
                return Settled(solution, numbers)
    else:
        value_of = in_floats(problem, values)
        if problem.rounded:
            vanishes(problem, task.conditions, value_of)
    if not isinstance(goal, Estimate) or goal.method == "moments" or (computable and not failed and not task.search):
        name = ", ".join(result.name for result in solution.results)
        why = (
            f"holds only if {' and '.join(plain(_as_stated(each)) for each in failed)}, which fails"
            if failed
            else "is undefined"
        )
        raise NoValue(f"The formula for {name} {why} on these data.")
    return again(problem, goal, values, value_of)


def _as_stated(condition: Node) -> Node:
    """With a summary as the statistic that it is, and not as its value."""
    is_summary = isinstance(condition, Alias) and isinstance(condition.shown, Reduction | Add)
    return condition.shown if isinstance(condition, Alias) and is_summary else condition.map(_as_stated)


def _needs_more_digits(task: Task, numbers: Mapping[str, Any], values: Mapping[str, Any]) -> bool:
    """Whether a result may have underflowed, or a long decimal such as 0.9999999999 lost digits in becoming a float."""
    zeros = [task.outputs[name] for name, number in numbers.items() if abs(number) < TINY]
    if count(values) > MOST_EXACT:
        return any(is_vast(without_aliases(formula)) for formula in zeros)
    given = (each for own in values.values() for each in (own if isinstance(own, tuple) else (own,)))
    return bool(zeros) or any(
        type(each) is Fraction and abs(each.numerator) > 10**6 and each != float(each) for each in given
    )


def again(
    problem: Problem, goal: Estimate, values: Mapping[str, Any], value_of: Callable[[Node], Any], run: Run = _run
) -> Settled:
    """Maximises afresh with the numbers in."""
    from symbayes import estimation

    summaries = Summaries(problem, values)

    def number(statistic: Node) -> Fraction | float:
        if remark := summaries.lacking(statistic := summaries.put_in(statistic)):
            raise NoValue(remark)
        return _plain(value_of(statistic))

    try:
        solution = summaries.in_solution(within(LIMITS.seconds, lambda: estimation.rerun(problem, goal, number)))
    except TimeoutError:
        raise LIMITS.refuse("seconds", "Maximising on these data ran out of time") from None
    for result in solution.results:
        if result.status in NO_ESTIMATE:
            raise NoEstimate(result.status, prose_text(result.reason))
        if result.status == Status.UNSOLVED:
            raise NoValue(f"The formula for {result.name} does not hold on these data. {prose_text(result.reason)}")
    task = task_of(problem, goal, solution)
    if not task.search:
        return Settled(solution, {name: value_of(formula) for name, formula in task.outputs.items()})
    return Settled(solution, {name: float(number) for name, number in run(problem, task, values).items()})


def _plain(number: Number) -> Fraction | float:
    return number if isinstance(number, Fraction | float) else exact_value(number)


def in_floats(problem: Problem, values: Mapping[str, Any], run: Run = _run) -> Callable[[Node], Number]:
    """A value that only rounding keeps from zero is zero."""

    def value_of(formula: Node) -> Number:
        if (number := literal(formula)) is not None:
            return number
        with suppress(ConditionFails):
            run(problem, Task({}, (equal(formula, ZERO),)), values)
            return Fraction(0)
        task = Task({"value": formula})
        try:
            return float(run(problem, task, values)["value"])
        except Inaccurate:
            if not values.keys() >= set(names(formula)):
                raise
            return Exact(problem, values).value(formula)
        except ConditionFails:
            return float(run(problem, task, values, finite=False)["value"])

    return value_of
