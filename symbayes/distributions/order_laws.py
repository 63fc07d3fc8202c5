"""The law of a sample's least, greatest or k-th smallest value, from the distribution function."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, moves, symbols_of, to_sympy
from symbayes.algebra.derivatives import jumps
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, strict_sign
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.signs import Fact, Facts
from symbayes.algebra.statistics import is_aggregate, names_in, over
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import Builder
from symbayes.derivation.step import Step
from symbayes.distributions.distribution import Distribution, of_density
from symbayes.distributions.integration import probability
from symbayes.distributions.space import Space
from symbayes.distributions.sum_laws import is_of_one_element
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Name, equal, relation

_NO_JOINT_LAW = "symbayes cannot find the joint law of its statistics"


def of_rank(work: Builder, statistic: Expr, space: Space) -> Distribution | None:
    """One observation lies at the point, rank - 1 below it and the rest above."""
    if space.statistics_in(statistic) != [statistic] or is_aggregate(statistic, "sum", "mean", "prod"):
        return None
    (law, *more), context, facts, point = space.laws_in(statistic), work.context, space.facts, space.point()
    if law.discrete or law.span is None or law.variables[1:] or more:
        raise Unworkable("symbayes finds the order statistics of one continuous sample only")
    whole, u = over("sum", to_sympy(law.variable), law.span), Name(point.name)
    body, rank = _body_and_rank(statistic, whole)
    if not is_of_one_element(whole.of(body), law, space):
        raise Unworkable(_NO_JOINT_LAW)
    where = _image(body, law, facts)
    within = inside(point, where, facts)
    found = probability(sympy.Le(body, point, evaluate=False), law, within)
    cdf = found.value
    if found.conditions or cdf.has(sympy.Piecewise) or moves(sympy.Tuple(cdf, where.low, where.high), whole.index):
        raise Unworkable("the observations do not share one formula for their distribution function")
    below, above = rank - 1, whole.size - rank
    ways = whole.size * (1 if 0 in (below, above) else sympy.binomial(whole.size - 1, below))
    density = context.neat(ways * cdf**below * tidy(1 - cdf, within) ** above * cdf.diff(point), within)
    own, shown = of_density(context, u, density, where, False), context.tree(statistic)
    side = "above" if below == 0 else "below"
    others = say("{} of them {} it", "all" if 0 in (below, above) else context.neat(below), side)
    one = equal(space.label("P", relation(context.tree(body), "<=", u)), context.neat(cdf, within))
    reason = (
        "For {} to be {}, one of the observations is there and the others are independent, {}. So its density is {}."
    )
    work.add(Step(say("Integrate the density for the distribution function."), one, own.support))
    work.step(say(reason, shown, u, others, density))
    work.require([Fact(rank, "integer")] * is_aggregate(statistic, "median"), facts)
    return Distribution(own, statistic=point)


def given_extreme(
    work: Builder, expr: Expr, statistic: Aggregate, found: Distribution, space: Space
) -> tuple[Expr, Law]:
    """A formula in the extreme, whose law was `found`, and in the other observations; and the law of those."""
    (law,), context, u = space.laws_in(statistic), work.context, found.law.variable
    assert law.span is not None and law.density is not None
    side = relation(law.variable, "<=" if statistic.op == "max" else ">=", u)
    mass = probability(to_sympy(side), law, space.plus(found.law).facts).value
    shorter = replace(law.span, high=context.tree(to_sympy(law.span.high) - 1))
    written = replace(law.written, name="density")
    rest = replace(
        law, written=written, density=law.density / context.tree(mass), support=(*law.support, side), span=shorter
    )
    reason = "Given {}, the others are a sample from the law cut off there. Average over them first."
    work.step(say(reason, equal(context.tree(statistic), u)))
    work.require([Fact(statistic.size - 1, ">")], space.facts)
    held = outside_sums(expr, {statistic: found.statistic})
    return _without_one(held, over("sum", statistic.body, law.span), law, rest, found.statistic), rest


def _body_and_rank(statistic: Expr, whole: Aggregate) -> tuple[Expr, Expr]:
    if not isinstance(statistic, Aggregate):
        return whole.body, to_sympy(statistic.node.index)
    rank = {"min": ONE, "max": whole.size, "median": (whole.size + 1) / 2}.get(statistic.op)
    if rank is None or statistic.args[1:] != whole.args[1:] or (rank.is_number and not rank.is_Integer):
        raise Unworkable("symbayes cannot find the law of the statistic")
    return statistic.body, rank


def _image(body: Expr, law: Law, facts: Facts) -> Range:
    """The range of a function of one observation."""
    x, where = to_sympy(law.variable), range_of(law.variable, law.support, facts)
    if where.restriction == 1 and not statistics_in(body):
        if body == sympy.Abs(x) and where.low == -where.high:
            return Range(ZERO, where.high)
        if not jumps(body, x) and (way := strict_sign(body.diff(x), inside(x, where, facts))):
            low, high = [body.xreplace({x: end}) for end in (where.low, where.high)][::way]
            infinite = (sympy.oo, -sympy.oo, sympy.zoo)
            if not (low + high).has(sympy.nan) or (low.has(*infinite) and high.has(*infinite)):
                return Range(-sympy.oo if low.has(*infinite) else low, sympy.oo if high.has(*infinite) else high)
    raise Unworkable("symbayes cannot find the range of the terms")


def _without_one(expr: Expr, whole: Aggregate, law: Law, others: Law, point: Expr) -> Expr:
    """Each statistic in terms of the observation at the point and of the other observations."""
    assert others.span is not None
    x, changes = whole.body, {}
    for each in (each for each in statistics_in(expr) if law.names[0] in names_in(each)):
        is_alike = symbols_of(each.body) - symbols_of(each) == {x} and each.args[1:] == whole.args[1:]
        if is_alike and each.op == "sum" and not statistics_in(each.body):
            changes[each] = over("sum", each.body, others.span) + each.body.xreplace({x: point})
        elif is_alike and each.op in ("min", "max") and each.body == x:
            changes[each] = over(each.op, x, others.span)
        else:
            raise Unworkable(_NO_JOINT_LAW)
    if any(law.names[0] in names_in(atom) for atom in symbols_of(expr)):
        raise Unworkable(_NO_JOINT_LAW)
    return outside_sums(expr, changes)
