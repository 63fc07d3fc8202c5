"""The law of a sample's least, greatest or k-th smallest value, from the distribution function."""

from dataclasses import replace
from itertools import starmap

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Aggregate, Expr, moves, names_in, symbols_of, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.derivatives import jumps, poles
from symbayes.algebra.integrals import Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.signs import Fact, Facts, sign, strict_sign
from symbayes.algebra.statistics import is_aggregate, over
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import Builder, chain
from symbayes.derivation.step import Step
from symbayes.distributions.distribution import Distribution, bounds_of, of_density
from symbayes.distributions.integration import probability
from symbayes.distributions.space import Space
from symbayes.distributions.sum_laws import is_of_one_element
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Call, Derivative, Mul, Name, Node, call, equal, multiply, relation

NO_JOINT_LAW = "symbayes cannot find the joint law of its statistics"


def of_rank(work: Builder, statistic: Expr, space: Space) -> Distribution | None:
    """One observation lies at the point, rank - 1 below it and the rest above."""
    if space.statistics_in(statistic) != [statistic] or is_aggregate(statistic, "sum", "mean", "prod"):
        return None
    sample, u = _Sample(work, statistic, space), space.point(Name("T"))
    context, rank, size = work.context, sample.rank(statistic), sample.whole.size
    cdf, within = sample.cdf(u)
    below, above, shown = rank - 1, size - rank, context.tree(statistic)
    if sample.law.discrete:
        if 0 not in (below, above):
            raise Unworkable("symbayes finds only the least and the greatest value of a discrete sample")
        cdf = _one_formula(cdf, u, sample.range, within)
        ends = (cdf, cdf.xreplace({u: u - 1})) if above == 0 else (1 - cdf.xreplace({u: u - 1}), 1 - cdf)
        density = context.tree(
            Regions((u,), within).flattened(ends[0] ** size - ends[1] ** size).xreplace({ZERO**size: ZERO})
        )
        reason = "For {} to be {}, all the observations are {} it, but not all strictly so. So its mass is {}."
        work.step(say(reason, shown, Name(u.name), "at or below" if above == 0 else "at or above", density))
    else:
        ways = size * (1 if 0 in (below, above) else sympy.binomial(size - 1, below))
        whole = ways * cdf**below * tidy(1 - cdf, within) ** above * cdf.diff(u)
        density = context.neat(Regions((u,), within, (u,)).flattened(whole), within)
        if 0 in (below, above) and not cdf.has(sympy.Piecewise):
            _explain_extreme(work, shown, above == 0, sample, u, cdf, density, within)
            return Distribution(of_density(context, Name(u.name), density, sample.range, False), statistic=u)
        others = say("with {} below it and {} above", context.neat(below), context.neat(above))
        reason = "For {} to be {}, one observation is there, {}. Count the ways to choose them."
        point, tree, slope = Name(u.name), context.tree, Regions((u,), within, (u,)).flattened(cdf.diff(u))
        under, there = (Alias(Call(f, (point,)), context.neat(g, within)) for f, g in (("F", cdf), ("f", slope)))
        orders = call("factorial", tree(size)) / Mul(tuple(call("factorial", tree(k)) for k in (below, above)))
        forms = (under, 1 - under, there), (under.meaning, context.neat(1 - cdf, within), there.meaning)
        lines = [multiply((orders, low ** tree(below), high ** tree(above), at)) for low, high, at in forms]
        lines = [lines[0], density] if cdf.has(sympy.Piecewise) else [*lines, *[density] * bool(size.is_number)]
        claim = chain(space.label("pdf", equal(shown, point)), *lines)
        work.add(Step(say(reason, shown, point, others), claim, bounds_of(context, point, sample.range)))
    return Distribution(of_density(context, Name(u.name), density, sample.range, sample.law.discrete), statistic=u)


def _explain_extreme(
    work: Builder, shown: Node, is_greatest: bool, sample: "_Sample", u: Expr, cdf: Expr, density: Node, within: Facts
) -> None:
    context, space, point, op = work.context, sample.space, Name(u.name), "<=" if is_greatest else ">"
    holding, count = bounds_of(context, point, sample.range), context.tree(sample.whole.size)
    one = space.label("P", relation(context.tree(sample.body), op, point))
    tail = context.neat(cdf if is_greatest else 1 - cdf, within) ** count
    reason = "{} is {} {} just when every observation is, and they are independent."
    claim = chain(space.label("P", relation(shown, op, point)), one**count, tail)
    work.note(Step(say(reason, shown, "at most" if is_greatest else "above", point), claim, holding))
    slope = Derivative(tail, point) if is_greatest else -Derivative(tail, point)
    claim = chain(Alias(space.label("pdf", equal(shown, point)), slope), slope, density)
    work.note(Step(say("Differentiate for its density."), claim, holding))


def _one_formula(cdf: Expr, point: Expr, where: Range, within: Facts) -> Expr:
    """A count's distribution function without its cases, if one formula also gives 0 just below the range."""
    main = Regions((point,), within).flattened(cdf)
    is_whole = not main.has(sympy.Piecewise) and (
        where.low.is_infinite or tidy(main.xreplace({point: where.low - 1}), within) == 0
    )
    return main if is_whole else cdf


def of_two_ranks(work: Builder, first: Expr, second: Expr, space: Space) -> tuple[Distribution, tuple[Expr, ...]]:
    """The joint law of two order statistics, and those two with the lower first."""
    if any(is_aggregate(each, "sum", "mean", "prod") for each in (first, second)):
        raise Unworkable(NO_JOINT_LAW)
    sample, other, context, u = _Sample(work, first, space), _Sample(work, second, space), work.context, space.point()
    v, size = replace(space, points=(*space.points, u)).point(), sample.whole.size
    if sample.law.discrete or sample.body != other.body:
        raise Unworkable(NO_JOINT_LAW)
    way = sign(sample.rank(second) - sample.rank(first), space.facts.plus(work.needs)).side
    if not way:
        raise Unworkable("it is not known which of the two order statistics is the lower")
    ordered = (first, second)[::way]
    j, k = map(sample.rank, ordered)
    work.prefer([Fact(k - j, ">")], space.facts)
    low, within = sample.cdf(u)
    if low.has(sympy.Piecewise):
        raise Unworkable(NO_JOINT_LAW)
    high, known = low.xreplace({u: v}), inside(v, replace(sample.range, low=u), within)
    counts = {low: j - 1, tidy(high - low, known): k - j - 1, tidy(1 - high, known): size - k}
    ways = sympy.factorial(size) / product_of(*map(sympy.factorial, counts.values()))
    density = context.neat(ways * product_of(*starmap(sympy.Pow, counts.items())) * low.diff(u) * high.diff(v), known)
    variables = Name(u.name), Name(v.name)
    support = (
        *(bound for each in variables for bound in bounds_of(context, each, sample.range)),
        relation(variables[0], "<", variables[1]),
    )
    reason = "For {} to be {} and {} to be {}, one observation is at each, and {} lie between. So their density is {}."
    (a, b), (x, y) = map(context.tree, ordered), variables
    work.step(say(reason, a, x, b, y, context.neat(k - j - 1), density))
    return Distribution(Law(variables, Call("density", (density,)), {}, density, support, (), False)), ordered


class _Sample:
    """The values that an order statistic ranks: one function of each of some like observations."""

    def __init__(self, work: Builder, statistic: Expr, space: Space) -> None:
        self.work, self.space = work, space
        self.law, *more = space.laws_in(statistic)
        if self.law.span is None or self.law.variables[1:] or more:
            raise Unworkable("symbayes finds the order statistics of one sample only")
        self.whole = over("sum", to_sympy(self.law.variable), self.law.span)
        self.body = statistic.body if isinstance(statistic, Aggregate) else self.whole.body
        if not is_of_one_element(self.whole.of(self.body), self.law, space):
            raise Unworkable(NO_JOINT_LAW)
        if self.law.discrete:
            self.range = range_of(self.law.variable, self.law.support, space.facts, True)
            if self.body != self.whole.body or self.range.values or self.range.restriction != 1:
                raise Unworkable("symbayes cannot find the range of the terms")
        else:
            self.range = _image(self.body, self.law, space.facts)

    def rank(self, statistic: Expr) -> Expr:
        if not isinstance(statistic, Aggregate):
            rank = to_sympy(statistic.node.index)
        else:
            size = self.whole.size
            rank = {"min": ONE, "max": size, "median": (size + 1) / 2}.get(statistic.op, ONE / 2)
            if statistic.args[1:] != self.whole.args[1:] or (rank.is_number and not rank.is_Integer):
                raise Unworkable("symbayes cannot find the law of the statistic")
        self.work.require([Fact(rank, "integer")], self.space.facts)
        return rank

    def cdf(self, point: Expr) -> tuple[Expr, Facts]:
        """Of one value, and the facts with the point in its range."""
        context, law, where, u = self.work.context, self.law, self.range, Name(point.name)
        within = inside(point, where, self.space.facts, law.discrete).plus([Fact(point, "integer")] * law.discrete)
        facts = self.space.facts.plus([Fact(point, "integer")]) if law.discrete else within
        found = probability(sympy.Le(self.body, point, evaluate=False), law, facts)
        cdf = found.value if law.discrete else Regions((point,), within, (point,)).flattened(found.value)
        if moves(sympy.Tuple(cdf, where.low, where.high), self.whole.index):
            raise Unworkable("the observations do not share one distribution function")
        if any(each.has(point) for each in found.conditions):
            raise Unworkable("the distribution function was found for some values only")
        self.work.prefer(map(fact_of, found.conditions), self.space.facts)
        shown = Regions((point,), within).flattened(cdf)
        one = equal(self.space.label("P", relation(context.tree(self.body), "<=", u)), context.neat(shown, within))
        verb = "Add up the masses" if law.discrete else "Integrate the density"
        holding = (*bounds_of(context, u, where), *[call("integer", u)] * law.discrete)
        self.work.add(Step(say("{} for the distribution function.", verb), one, holding))
        return cdf, within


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


def _image(body: Expr, law: Law, facts: Facts) -> Range:
    """The range of a function of one observation."""
    x, where = to_sympy(law.variable), range_of(law.variable, law.support, facts)
    if where.restriction == 1 and not statistics_in(body):
        if body == sympy.Abs(x) and where.low == -where.high:
            return Range(ZERO, where.high)
        known = inside(x, where, facts)
        is_smooth = not jumps(body, x) and all(sign(each, known).nonzero for each in poles(body) if each.has(x))
        if is_smooth and (way := strict_sign(body.diff(x), known)):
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
            raise Unworkable(NO_JOINT_LAW)
    if any(law.names[0] in names_in(atom) for atom in symbols_of(expr)):
        raise Unworkable(NO_JOINT_LAW)
    return outside_sums(expr, changes)
