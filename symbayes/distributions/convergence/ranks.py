"""Order statistics of a large sample: central ones are normal, and extreme ones follow from the density's tail."""

from dataclasses import dataclass, replace
from functools import partial

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, indicator, to_sympy
from symbayes.algebra.expansions import LOG, Expander, N, multiples_in, small
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.intervals import inside, range_of
from symbayes.algebra.signs import Fact, sign
from symbayes.distributions.convergence.approximation import Approximation, Statistic
from symbayes.distributions.convergence.means import Influence, law_of_term, normal_error, with_spread
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.naming import specialised
from symbayes.distributions.quantiles import quantile_of
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Keyword, Name, call, equal, node, relation


def of_rank(statistic: Expr, law: Law, expander: Expander) -> Statistic:
    assert law.span is not None
    size = to_sympy(law.span.high - law.span.low) + 1
    if isinstance(statistic, Aggregate):
        term, rank = statistic.body, {"min": ONE, "max": size, "median": (size + 1) / 2}[statistic.op]
    else:
        term, rank = to_sympy(law.variable), to_sympy(statistic.node.index)
    for way, place in ((-1, rank), (1, sympy.expand(size + 1 - rank))):
        if not place.has(expander.n):
            extreme = _Extreme(statistic, term, law, size, place, way)
            return Statistic(statistic, extreme.rough, extreme.sharp)
    level = expander.finite(rank / size)
    if not (sign(level, expander.facts).positive and sign(1 - level, expander.facts).positive):
        raise Unworkable("the rank of an order statistic must be fixed, or a share of the sample between 0 and 1")
    drift = expander.finite((rank - level * size) / sympy.sqrt(size))
    central = partial(_central, statistic, term, law, size, level)
    return Statistic(statistic, partial(central, False), partial(central, True) if drift == 0 else None)


class _Term:
    """The law of one of the values that are ranked."""

    def __init__(self, term: Expr, law: Law, within: Approximation) -> None:
        self.law = law if term == to_sympy(law.variable) else law_of_term(term, law, within)
        if self.law.density is None or self.law.variables[1:]:
            raise Unworkable("an order statistic needs the density of one observation")
        self.x, self.within = to_sympy(self.law.variable), within
        self.range = range_of(self.law.variable, self.law.support, within.facts, self.law.discrete)
        if self.range.restriction != 1:
            raise Unworkable("symbayes cannot find the range of the terms")

    def density(self, point: Expr) -> Expr:
        assert self.law.density is not None
        return to_sympy(self.law.density).xreplace({self.x: point})

    def quantile(self, level: Expr) -> Expr:
        within = self.within
        point = to_sympy(quantile_of(within.work, Distribution(self.law), within.neat(level), within.facts))
        if point.has(Opaque):  # such as quantile(Gamma(2, rate=1), 1/2), whose sign is not plain
            within.space = replace(within.space, facts=inside(point, self.range, within.space.facts))
        return point


def _central(
    statistic: Expr, term: Expr, law: Law, size: Expr, level: Expr, is_sharp: bool, within: Approximation
) -> Expr:
    """By Bahadur's representation, its error is that of the share below the quantile, over the density."""
    one, work, tree = _Term(term, law, within), within.work, within.context.tree
    if one.law.discrete:
        raise Unworkable("symbayes finds the limit of a sample quantile only where the law has a density")
    point = one.quantile(level)
    height = within.expanded(lambda expander: expander.leading(one.density(point + small()))).coefficient
    below = within.space.label("P", relation(tree(term), "<=", within.neat(point)))
    reason = "This is the law's own quantile, and the density there is {}, which is not 0."
    work.step(say(reason, within.neat(height)), equal(below, within.neat(level)))
    if not is_sharp:
        reason = "By the law of large numbers, the share of the sample below any point tends to its probability."
        work.step(say(reason), within.claim(statistic, point))
        return point + small()
    influence = Influence(
        indicator(sympy.Le(term, point, evaluate=False)), level, level if term == to_sympy(law.variable) else None
    )
    error, variance = normal_error(influence, size, within)
    reason = (
        "The share of the sample below it is a mean of indicators with variance {}, to which the central limit theorem "
        "applies. The sample quantile's error is that share's, over the density."
    )
    scaled = call("sqrt", tree(size)) * (tree(statistic) - within.neat(point))
    work.add(with_spread(within, variance / height**2, say(reason, within.neat(variance)), scaled))
    return point - error / height + small() / sympy.sqrt(size)


@dataclass(frozen=True, slots=True)
class _Extreme:
    """The `place`-th value from the top (`way` 1) or the bottom (-1).

    n times the probability beyond it tends to the time of that arrival in a Poisson process.
    """

    statistic: Expr
    term: Expr
    law: Law
    size: Expr
    place: Expr
    way: int

    def _end(self, one: _Term) -> Expr:
        return one.range.high if self.way == 1 else one.range.low

    def rough(self, within: Approximation) -> Expr:
        one = _Term(self.term, self.law, within)
        if (end := self._end(one)).is_infinite:
            raise Unworkable("an extreme value of the sample grows without bound, at a rate that was not found")
        near = end if one.law.discrete else end - self.way / within.n
        within.expanded(lambda expander: expander.leading(one.density(near)))
        reason = (
            "An observation falls within any given distance of {} with some probability q > 0. The chance that none "
            "does is (1 − q)ⁿ, which tends to 0{}."
        )
        others = ", and so does the chance that any other fixed number do" * (self.place != 1)
        within.work.step(say(reason, within.neat(end), others), within.claim(self.statistic, end))
        return end if one.law.discrete else end + small()

    def sharp(self, within: Approximation) -> Expr:
        one, n, tree = _Term(self.term, self.law, within), within.n, within.context.tree
        if one.law.discrete:
            raise Unworkable("symbayes finds the limit of an extreme value only where the law has a density")
        end, t = self._end(one), within.space.point(Name("T"))
        if end.is_infinite:
            centre = self._centre(one, within)
            distance, point, slope = self.way * (t - centre), (lambda y: centre + self.way * y), ONE
        else:
            distance, point, slope = self.way / (end - t), (lambda y: end - self.way / y), n**-2
        height, order = within.expanded(lambda expander: expander.leading(one.density(point(n)) * slope))
        tail = _Tail.of(height, order, within)
        beyond = tidy(tail.at(distance), inside(t, one.range, within.facts))
        event = relation(tree(self.term), ">" if self.way == 1 else "<", Name(t.name))
        reason = "Integrate the leading term of the density: as {} tends to {}, {} is close to {}."
        within.work.step(say(reason, Name(t.name), tree(end), within.space.label("P", event), tree(beyond)))
        arrival = self._arrival(within, self.size * beyond.xreplace({t: self.statistic}))
        return point(tail.inverse(arrival / self.size))

    def _centre(self, one: _Term, within: Approximation) -> Expr:
        """The shift that completes a square in the density's exponent."""
        parts = multiples_in(within.expanded(lambda expander: expander.leading(one.density(self.way * within.n))).order)
        return tidy(-self.way * parts.get(N, ZERO) / (2 * parts[N**2]), within.facts) if N**2 in parts else ZERO

    def _arrival(self, within: Approximation, scaled: Expr) -> Expr:
        """Each arrival is the one before it, plus an independent wait."""
        if within.shared.setdefault(("ranked", self.law.names), self.term) != self.term:
            raise Unworkable("symbayes cannot find the joint limit of extremes of different terms")
        before, arrival = within.shared.get(key := ("arrival", self.law.names, self.way), (ZERO, ZERO))
        within.work.prefer([Fact(wait := self.place - before, ">")], within.space.facts)

        def waiting(count: Expr) -> Call:
            return specialised(Call("Gamma", (within.neat(count), Keyword("rate", node(1)))))

        within.shared[key] = _, arrival = self.place, arrival + within.variable(waiting(wait))
        w, size = Name(within.space.point(Name("W")).name), within.context.tree(self.size)
        if self.place == 1:
            reason = "So {} exceeds {} if none falls in a tail of probability {}. That has the chance {} → {}."
            shown = (w / size, (1 - w / size) ** size, call("exp", -w))
        else:
            reason = "So {} exceeds {} if fewer than {} fall in a tail of probability {}. Their count tends to {}."
            shown = (within.neat(self.place), w / size, call("Poisson", w))
        formula = within.context.tree(scaled)
        within.work.step(say(reason, formula, w, *shown), within.claim(formula, waiting(self.place)))
        return arrival


@dataclass(frozen=True, slots=True)
class _Tail:
    """The probability beyond a large y, to first order: height · y^power · exp(−rate · y^shape)."""

    height: Expr
    power: Expr
    rate: Expr = ZERO
    shape: Expr = ONE

    @classmethod
    def of(cls, height: Expr, order: Expr, within: Approximation) -> "_Tail":
        """From the density's leading term."""
        parts = dict(multiples_in(order))
        power = parts.pop(LOG, ZERO)
        if not parts:
            within.work.prefer([Fact(-power - 1, ">")], within.space.facts)
            return cls(height / (-power - 1), power + 1)
        (core, multiple), *others = parts.items()
        base, shape = core.as_base_exp()
        if others or base != N or not sign(multiple, within.facts).negative:
            raise Unworkable("the tail of its density is neither a power nor an exponential of one")
        return cls(height / (-multiple * shape), power - shape + 1, -multiple, shape)

    def at(self, y: Expr) -> Expr:
        return self.height * y**self.power * sympy.exp(-self.rate * y**self.shape)

    def inverse(self, chance: Expr) -> Expr:
        if self.rate == 0:
            return (chance / self.height) ** (1 / self.power) * (1 + small())
        first = sympy.log(self.height / chance)
        second = self.power / self.shape * sympy.log(first / self.rate)
        return ((first + second + small()) / self.rate) ** (1 / self.shape)
