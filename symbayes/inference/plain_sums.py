"""Sums and integrals that are asked for as they stand, with nothing random in them."""

from contextlib import suppress

from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.integrals import Unworkable, integral, series
from symbayes.algebra.signs import Fact, holds
from symbayes.derivation.builder import Builder
from symbayes.syntax.prose import say
from symbayes.syntax.tree import INFINITY, Alias, Indexed, IndexRange, Node, Operator, Reduction, equal
from symbayes.syntax.walk import walk


def with_sums_worked(work: Builder, formula: Node) -> Node:
    """Each one that has a closed form is replaced by it. One inside another is left to the outer one."""
    if not isinstance(formula, Reduction):
        return formula if isinstance(formula, Alias) else formula.map(lambda part: with_sums_worked(work, part))
    span, context = formula.span, work.context
    has_data = any(isinstance(part, Indexed | Operator | Alias) for part in walk(formula))
    if has_data or not (isinstance(span, IndexRange) and formula.op in ("sum", "integral")):
        return formula
    low, high, is_sum = to_sympy(span.low), to_sympy(span.high), formula.op == "sum"
    needs = [Fact(end, "integer") for end in (low, high) if is_sum and end.is_finite]
    needs += [Fact(high - low, ">=")] * (INFINITY not in walk(span))
    if any(holds(each, context.facts) is False for each in needs) or span.index in context.problem.order:
        return formula
    with suppress(Unworkable):
        found = (series if is_sum else integral)(
            to_sympy(formula.body), symbol(span.index), low, high, context.facts.plus(needs)
        )
        work.require((*needs, *found.conditions), context.facts)
        closed = context.neat(found.value)
        work.step(say("By {}.", found.kernel or "a standard result"), equal(formula, closed))
        return closed
    return formula
