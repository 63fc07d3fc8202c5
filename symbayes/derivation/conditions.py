"""Side conditions: what a result needs beyond the facts, each in its plainest form and none said twice."""

from collections.abc import Collection

from symbayes.algebra.bridge import symbols_of
from symbayes.algebra.signs import Fact, Facts, essential, holds, sign


def plainest(fact: Fact, facts: Facts) -> Fact:
    if fact.op not in (">", ">=", "!="):
        return fact
    expr, op = essential(fact.expr, facts), fact.op
    if op == "!=" and (side := sign(expr, facts).side):
        expr, op = side * expr, ">"
    if (
        op == ">"
        and expr.is_Pow
        and expr.exp.is_positive
        and (sign(expr.base, facts).nonnegative or not expr.exp.is_Integer)
    ):
        return plainest(Fact(expr.base, op), facts)
    return Fact(expr, op)


def weakest(conditions: Collection[Fact], facts: Facts) -> list[Fact]:
    """The conditions without those that the others imply: n > 2 makes n > 1 needless."""
    kept = list(dict.fromkeys(conditions))
    for condition in list(kept):
        related = [each for each in kept if each != condition and symbols_of(each.expr) & symbols_of(condition.expr)]
        if related and holds(condition, facts.plus(related)) and not holds(condition, facts):
            kept.remove(condition)
    return kept
