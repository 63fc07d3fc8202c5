"""Side conditions: what a result needs beyond the facts, each in its plainest form and none said twice."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import combinations

from sympy import Add, expand

from symbayes.algebra.bridge import symbols_of
from symbayes.algebra.factoring import factored
from symbayes.algebra.signs import Fact, Facts, essential, facts_in, holds, sign
from symbayes.algebra.textbook import textbook
from symbayes.derivation.result import Result, Status
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.problem import Find, Problem
from symbayes.syntax.information import is_law, measures_in
from symbayes.syntax.tree import ONE, ZERO, Call, Name, Neg, Node, Rel, call, relation
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, substitute, walk, without_keyword

_OF_A_LEVEL_OR_HYPOTHESIS = (
    "Test", "PValue", "Power", "SampleSize", "LikelihoodRatio", "Confidence", "Credible", "WaldInterval",
)  # fmt: skip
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
    excluded = {way * each.expr for each in conditions if each.op == "!=" for way in (1, -1)}
    kept = list(dict.fromkeys(replace(c, op=">") if c.op == ">=" and c.expr in excluded else c for c in conditions))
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


def _as_bounds(conditions: Collection[Node], facts: Facts) -> list[Node]:
    """With the ratio of a series kept whole, as in |(1 − p) s| < 1 or (1 − p) exp(t) < 1."""
    kept = list(conditions)
    strict = (each for each in conditions if getattr(each, "ops", ()) in (("<",), (">",)) and not has_operator(each))
    bounds = {each: fact.expr for each in strict if names(each)[1:] for fact in facts_in(each)}
    for first, second in combinations(bounds, 2):
        if {first, second} <= {*kept} and expand(bounds[first] + bounds[second]) == 2:
            size = textbook(factored(1 - bounds[first]), facts, names(first))
            kept[kept.index(first)] = relation(call("abs", -size if isinstance(size, Neg) else size), "<", 1)
            kept.remove(second)
    for each in (each for each in kept.copy() if each in bounds and len(Add.make_args(bounds[each])) > 2):
        if (product := factored(1 - bounds[each])).is_Mul and 1 in Add.make_args(bounds[each]):
            kept[kept.index(each)] = relation(textbook(product, facts, names(each)), "<", 1)
    return kept


def _taken_for_granted(asked: Node, problem: Problem) -> Iterator[Node]:
    """That a level is a probability, and that a hypothesis names a value in the unknown's range."""
    if not isinstance(asked, Call) or asked.name not in _OF_A_LEVEL_OR_HYPOTHESIS:
        return
    for level in map(without_keyword, asked.args[1:]):
        yield Rel((ZERO, level, ONE), ("<", "<"))
    for each in walk(asked.args[0]):
        if isinstance(each, Rel) and each.ops == ("=",):
            yield from (substitute(fact, {each.terms[0]: each.terms[1]}) for law in problem.laws for fact in law.ranges)


def worth_saying(result: Result, problem: Problem) -> tuple[Node, ...]:
    """Without the conditions that the laws make sure of, as 0 < x < 1 does of Σ ln x < 0, or that the data have met.

    An estimate keeps those that only tied data break, since it is then that there is no maximum.
    """
    conditions, is_estimate = result.conditions, is_hat(result.subject)
    if (result.number is not None and not is_estimate) or result.status == Status.ITERATIVE:
        return ()
    stated = [each for law in problem.laws for each in (*_almost_surely(law), *law.ranges)]
    stated += _taken_for_granted(result.subject, problem) if conditions else ()
    observed = problem.model.observations if problem.model and not is_estimate else ()
    untied = [name for law in observed if law.span and not law.discrete for name in law.names]
    measured = (each for goal in problem.goals if isinstance(goal, Find) for each in measures_in(goal.asked))
    families = (each for measure in measured for each in measure.args if is_law(each) and each.name in FAMILIES)
    stated += (fact for each in families for fact in build_law(each, (Name("_x"),)).ranges)
    if set(names(*conditions)).isdisjoint((*names(*stated), *untied)):
        return tuple(conditions)
    facts = Facts.of(stated, problem.scope.samples.values())

    def is_sure(condition: Node) -> bool:
        is_plain = isinstance(condition, Rel) and len(condition.ops) == 1 and not has_operator(condition)
        needs = list(facts_in(condition)) if is_plain else []
        if mentions(condition, untied):
            needs = [Fact(each.expr, ">=") if each.op == ">" else each for each in needs]
        return bool(needs) and all(holds(each, facts) for each in needs)

    return tuple(_as_bounds([each for each in conditions if not is_sure(each)], facts))
