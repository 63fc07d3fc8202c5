"""A median, a quantile or a mode where stated probabilities, and no law, give the table of a formula's values."""

from dataclasses import replace
from fractions import Fraction

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.builder import Builder, NoAnswer, integrating, unsolved
from symbayes.derivation.context import context_of
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.distributions.pieces import Row
from symbayes.inference.summaries import of_table
from symbayes.model.premises import Kind
from symbayes.model.problem import Find, Problem
from symbayes.model.questions import has_summary, is_summary
from symbayes.probability.credal.credal_set import credal_set, sample_space_of
from symbayes.probability.credal.exact import exact
from symbayes.solving.engines import Ask, is_of_long_sum
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Node, Operator, equal, node, relation
from symbayes.syntax.walk import has_operator, rewrite

_MOST_VALUES = 64


def by_table(problem: Problem, goal: Find, ask: Ask) -> Solution:
    work, heading = Builder(context_of(problem), goal.name), say("Find {}", goal.asked)

    def determined(asked: Node, is_long: bool = False) -> Node:
        (result,) = ask(problem, asked, {}).results
        if result.status in (Status.INCONSISTENT, Status.UNDEFINED):
            raise NoAnswer(result.status, result.reason)
        if result.status != Status.DETERMINED or result.formula is None:
            raise unsolved("{} was not worked out: it needs {}, which the facts do not settle.", goal.asked, asked)
        work.guards += result.conditions
        work.step(say("By the facts:"), result.statement if is_long else equal(asked, result.formula))
        return result.formula

    def summarised(part: Node) -> Node:
        if not (isinstance(part, Operator) and is_summary(part)):
            return part
        if is_of_long_sum(problem, part):
            value = work.context.neat(of_table(work, part, _convolved(problem, part), work.context.facts))
            work.step(say("Convolve the distributions of the terms, and read it off the result."), equal(part, value))
            for op in ("=",) if part.name == "Mode" else ("<", "<="):
                determined(Operator("P", (relation(part.args[0], op, value),)), is_long=True)
            return value
        events = {
            value: Operator("P", (equal(part.args[0], node(value)),), part.given) for value in _values(problem, part)
        }
        rows = (Row(sympy.S(value), to_sympy(determined(event))) for value, event in events.items())
        value = work.context.neat(of_table(work, part, [row for row in rows if row.mass != 0], work.context.facts))
        work.step(say("Read it off that table."), equal(part, value))
        return value

    try:
        with integrating(goal.asked):
            if has_summary(*map(problem.defined, problem.facts)):
                raise Unworkable("a stated median, quantile or mode is used only to fix the constants of a law")
            rest = rewrite(problem.defined(goal.asked), summarised)
            formula = determined(rest) if has_operator(rest) else work.context.neat(to_sympy(rest))
        result = Result(goal.name, Status.DETERMINED, goal.asked, formula)
    except NoAnswer as failure:
        work.add(Step(failure.reason))
        result = Result(goal.name, failure.status, goal.asked, reason=failure.reason)
    conditions = tuple(dict.fromkeys((*work.conditions(), *work.guards)))
    # Each probability was found with every statement in view.
    return Solution(
        heading, (replace(result, conditions=conditions),), work.finished(conditions), heeded=frozenset(Kind)
    )


def _convolved(problem: Problem, summary: Operator) -> list[Row]:
    """For a mode, only the likeliest values."""
    space = sample_space_of(problem, Operator("E", summary.args[:1]))
    if not space.are_listed(summary.args[:1]):
        raise Unworkable("its values cannot be listed")
    masses = credal_set(space).net.distribution(summary.args[:1])
    least = max(masses.values()) if summary.name == "Mode" else 0
    return [Row(sympy.S(value), sympy.S(mass)) for (value,), mass in sorted(masses.items()) if mass >= least]


def _values(problem: Problem, summary: Operator) -> list[Fraction]:
    formula = summary.args[0]
    space = sample_space_of(problem, Operator("E", (formula,), summary.given))
    variables = space.bases(formula)
    is_listed = space.values.keys() >= {*variables} and not {*variables} & {*space.vague}
    if not is_listed or space.size(variables) > _MOST_VALUES or has_operator(formula):
        raise Unworkable("its values cannot be listed")
    found = [exact(formula, outcome) for outcome in space.assignments(variables)]
    if not all(isinstance(each, Fraction) for each in found):
        raise Unworkable("its values are not numbers. For the likeliest of named values, type MAP")
    return sorted({each for each in found if isinstance(each, Fraction)})
