"""The law of a sample's least, greatest or k-th smallest value, from the distribution function."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, moves, symbols_of, to_sympy
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, strict_sign
from symbayes.algebra.signs import Fact, Facts
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.step import Step
from symbayes.distributions.integration import Range, inside, probability, range_of
from symbayes.inference.bayes.distribution import of_density
from symbayes.inference.sampling.held import NO_JOINT_LAW, Held, holds_sample
from symbayes.inference.statistics import is_aggregate
from symbayes.inference.study import Study, over
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import IndexRange, Name, Operator, equal, relation


def held_at_rank(expr: Expr, statistic: Expr, study: Study, law: Law, point: Expr, facts: Facts) -> Held:
    """One observation lies at the point, rank - 1 below it and the rest above."""
    if law.discrete or law.span is None:
        raise Unworkable("symbayes finds the order statistics of a continuous sample only")
    whole, u = over("sum", to_sympy(law.variable), law.span), Name(point.name)
    body, rank = _body_and_rank(statistic, whole)
    where = _image(body, law, facts)
    within = inside(point, where, facts)
    found = probability(sympy.Le(body, point, evaluate=False), law, within)
    cdf = found.value
    if found.conditions or cdf.has(sympy.Piecewise) or moves(sympy.Tuple(cdf, where.low, where.high), whole.index):
        raise Unworkable("the observations do not share one formula for their distribution function")
    below, above = rank - 1, whole.size - rank
    ways = whole.size * (1 if 0 in (below, above) else sympy.binomial(whole.size - 1, below))
    density = study.neat(ways * cdf**below * tidy(1 - cdf, within) ** above * cdf.diff(point), within)
    own, shown = of_density(study, u, density, where, False), study.tree(statistic)
    side = "above" if below == 0 else "below"
    others = say("{} of them {} it", "all" if 0 in (below, above) else study.neat(below), side)
    one = equal(Operator("P", (relation(study.tree(body), "<=", u),)), study.neat(cdf, within))
    reason = (
        "For {} to be {}, one of the observations is there and the others are independent, {}. So its density is {}."
    )
    steps: tuple[Step, ...] = (
        Step(say("Integrate the density for the distribution function."), one, own.support),
        Step(say(reason, shown, u, others, density)),
    )
    odd = (Fact(rank, "integer"),) if is_aggregate(statistic, "median") else ()
    held = outside_sums(expr, {statistic: point})
    if not holds_sample(held, law):
        return Held(held, own, steps, odd)
    rest = _others_given(study, law, tidy(cdf if above == 0 else 1 - cdf, within), "<=" if above == 0 else ">=", u)
    reason = "Given {}, the others are a sample from the law cut off there. Average over them first."
    steps += (Step(say(reason, equal(shown, u))),)
    return Held(_without_one(held, whole, law, rest, point), own, steps, (Fact(whole.size - 1, ">"),), rest)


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
        if way := strict_sign(body.diff(x), inside(x, where, facts)):
            low, high = [body.xreplace({x: end}) for end in (where.low, where.high)][::way]
            infinite = (sympy.oo, -sympy.oo, sympy.zoo)
            if not (low + high).has(sympy.nan) or (low.has(*infinite) and high.has(*infinite)):
                return Range(-sympy.oo if low.has(*infinite) else low, sympy.oo if high.has(*infinite) else high)
    raise Unworkable("symbayes cannot find the range of the terms")


def _others_given(study: Study, law: Law, mass: Expr, side: str, point: Name) -> Law:
    assert law.span is not None and law.density is not None
    shorter = IndexRange(law.span.index, law.span.low, study.tree(to_sympy(law.span.high) - 1))
    support = (*law.support, relation(law.variable, side, point))
    written = replace(law.written, name="density")
    return replace(law, written=written, density=law.density / study.tree(mass), support=support, span=shorter)


def _without_one(expr: Expr, whole: Aggregate, law: Law, others: Law, point: Expr) -> Expr:
    """Each statistic in terms of the observation at the point and of the other observations."""
    assert others.span is not None
    x, changes = whole.body, {}
    for each in (each for each in statistics_in(expr) if holds_sample(each, law)):
        is_alike = symbols_of(each.body) - symbols_of(each) == {x} and each.args[1:] == whole.args[1:]
        if is_alike and each.op == "sum" and not statistics_in(each.body):
            changes[each] = over("sum", each.body, others.span) + each.body.xreplace({x: point})
        elif is_alike and each.op in ("min", "max") and each.body == x:
            changes[each] = over(each.op, x, others.span)
        else:
            raise Unworkable(NO_JOINT_LAW)
    if any(holds_sample(atom, law) for atom in symbols_of(expr)):
        raise Unworkable(NO_JOINT_LAW)
    return outside_sums(expr, changes)
