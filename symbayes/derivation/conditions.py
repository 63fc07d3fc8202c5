"""Side conditions: what a result needs beyond the facts, each in its plainest form and none said twice."""

from collections.abc import Collection, Iterator

from symbayes.algebra.bridge import symbols_of
from symbayes.algebra.signs import Fact, Facts, essential, facts_in, holds, sign
from symbayes.model.families.law import Law
from symbayes.model.problem import Problem
from symbayes.syntax.tree import Node, Rel
from symbayes.syntax.walk import has_operator, names

_STRICT = {"<=": "<", ">=": ">"}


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


def _almost_surely(law: Law) -> Iterator[Node]:
    """Its support, without the edges on which a continuous variable never falls."""
    is_open = not (law.discrete or law.clauses)
    for fact in law.support:
        if is_open and isinstance(fact, Rel):
            yield Rel(fact.terms, tuple(_STRICT.get(op, op) for op in fact.ops))
        else:
            yield fact


def worth_saying(conditions: Collection[Node], problem: Problem) -> tuple[Node, ...]:
    """Without those that the laws make sure of, as 0 < x < 1 does of Σ ln x < 0. Only data on an edge break them."""
    stated = [each for law in problem.laws for each in (*_almost_surely(law), *law.ranges)]
    if set(names(*conditions)).isdisjoint(names(*stated)):
        return tuple(conditions)
    facts = Facts.of(stated, problem.scope.samples.values())

    def is_sure(condition: Node) -> bool:
        is_plain = isinstance(condition, Rel) and len(condition.ops) == 1 and not has_operator(condition)
        needs = list(facts_in(condition)) if is_plain else []
        return bool(needs) and all(holds(each, facts) for each in needs)

    return tuple(each for each in conditions if not is_sure(each))
