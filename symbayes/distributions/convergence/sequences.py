"""One variable whose law changes with n: by its generating function, or else by its density."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy

from symbayes.algebra.appearance import with_one_root
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.cases import Case
from symbayes.algebra.expansions import Expander, bounded
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of, given, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, kernel_of
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import Fact, facts_in, sign
from symbayes.derivation.builder import Builder
from symbayes.distributions.convergence.approximation import Approximation, Statistic
from symbayes.distributions.distribution import of_density
from symbayes.distributions.integration import expectation
from symbayes.distributions.naming import family_of, specialised
from symbayes.distributions.recognition import by_generating_function
from symbayes.distributions.working.quoting import as_one_power
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.printing.runs import DOTS
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Call, Name, Node, call, equal, node
from symbayes.syntax.walk import substitute


def of_variable(expr: Expr, law: Law, line: Expr | None = None) -> Statistic:
    """`expr` is the law's variable, or is equal to the `line` in that."""
    x = to_sympy(law.variable)
    line = x if line is None else line
    own = (expr - line.xreplace({x: ZERO})) / line.diff(x)

    def written(method: Callable[[_Sequence], Expr], within: Approximation) -> Expr:
        return line.xreplace({x: method(_Sequence(own, law, within))})

    return Statistic(expr, partial(written, _Sequence.rough), partial(written, _Sequence.sharp))


class _Sequence:
    def __init__(self, shown: Expr, law: Law, within: Approximation) -> None:
        self.shown, self.law, self.within, self.x = shown, law, within, to_sympy(law.variable)

    def _moments(self, work: Builder) -> tuple[Expr, Expr]:
        within = self.within
        first, second = (expectation(self.x**k, self.law, within.facts) for k in (1, 2))
        work.prefer(map(fact_of, (*first.conditions, *second.conditions)), within.facts)
        variance, tree = tidy(second.value - first.value**2, within.facts), within.context.tree(self.shown)
        work.step(
            say("Its mean follows from {}.", first.kernel),
            equal(within.space.label("E", tree), within.neat(first.value)),
        )
        work.step(say("So does its variance."), equal(within.space.label("Var", tree), within.neat(variance)))
        return first.value, variance

    def rough(self) -> Expr:
        within = self.within
        try:
            mean, variance = self._moments(within.work)
        except Diverges as failure:
            raise Unworkable(str(failure)) from None
        reason = "By Chebyshev's inequality, {} stays within a few standard deviations of that mean."
        within.work.step(say(reason, within.context.tree(self.shown)))
        return mean + bounded() * sympy.sqrt(variance)

    def _standardisations(self) -> Iterator[tuple[Expr, Expr]]:
        """A centre and a scale to try. A variable is centred only if it runs off on the scale of its spread."""
        expander = Expander(self.within.n, self.within.facts)
        slots = {slot: to_sympy(each) for slot, each in self.law.parameters.items()}
        with suppress(Unworkable):
            try:
                mean, variance = self._moments(self.within.work.branch())
            except (Diverges, Unworkable):
                mean, variance = slots.get("loc", ZERO), slots.get("scale", ONE) ** 2
            scale = expander.size(expander.leading(variance).order / 2)
            centre = ZERO if expander.limit(mean / scale).order == 0 else mean
            if centre != 0 and (variance / scale**2).is_Rational:
                scale = sympy.sqrt(variance)
            yield centre, scale
        yield ZERO, ONE

    def sharp(self) -> Expr:
        failure = Unworkable("symbayes cannot find the limit of its law")
        if self.law.density is None:
            raise failure
        for centre, scale in dict.fromkeys(self._standardisations()):
            for method in (self._by_generating_function, self._by_density):
                with suppress(Unworkable, Diverges):
                    return centre + scale * method(centre, scale)
        raise failure

    def _is_count(self, centre: Expr, scale: Expr) -> bool:
        return bool(self.law.wholeness) and (centre, scale) == (0, 1)

    def _standard(self, centre: Expr, scale: Expr) -> Node:
        tree = self.within.context.tree
        moved = tree(self.shown) - self.within.neat(centre)
        return with_one_root(tree(1 / scale) * moved if scale.as_numer_denom()[0] == 1 else moved / tree(scale))

    def _by_generating_function(self, centre: Expr, scale: Expr) -> Expr:
        within, t = self.within, self.within.space.point(Name("T"))
        found = expectation(sympy.exp(t * self.x), self.law, within.facts)
        near_zero = given(within.facts, *found.conditions)
        own = to_sympy(as_one_power(within.context, within.context.tree(found.value), t, near_zero))
        function = own.xreplace({t: t / scale}) * sympy.exp(-t * centre / scale)
        expander = Expander(within.n, within.facts)
        for fact in map(fact_of, found.conditions):
            gap = expander.leading(fact.expr.xreplace({t: t / scale})).coefficient
            if fact.op not in (">", ">=") or not sign(gap.xreplace({t: ZERO}), within.facts).positive:
                raise Unworkable("the generating function was not found near 0")
        limit = expander.finite(function)
        needs = [Fact(fact.expr.xreplace({t: ZERO}), fact.op) for fact in expander.needs]
        if tidy(limit.xreplace({t: ZERO}), within.facts) != 1:
            raise Unworkable("some of the probability runs off")
        family, shift, way = None, ZERO, 1
        if limit != 1 or not self._is_count(centre, scale):
            match, shift, way = by_generating_function(kernel_of(limit, t, within.facts), within.facts)
            family = specialised(match.written(tuple(map(within.neat, match.values))))
            if (shift, way) != (0, 1) or (
                build_law(family, (Name(t.name),)).discrete and not self._is_count(centre, scale)
            ):
                raise Unworkable("the limit is no standard law")
        within.work.prefer(needs, within.space.facts)
        standard = self._standard(centre, scale)
        reason = "For {} near 0, the moment generating function of {} is {}. {} it tends to {}."
        end = call("exp", within.neat(limit.exp)) if isinstance(limit, sympy.exp) else within.neat(limit)
        written, how = self._on_the_way(function, limit)
        within.work.step(say(reason, Name(t.name), standard, written, how, end))
        within.work.step(
            say("That is the generating function of the limit, by the continuity theorem."),
            within.claim(standard, family or ZERO),
        )
        return self._variable(family) if family else ZERO

    def _on_the_way(self, function: Expr, limit: Expr) -> tuple[Node, Prose]:
        """A generating function in the form that shows its limit, and the words for that."""
        within, n = self.within, self.within.context.tree(self.within.n)
        kernel = [each.as_base_exp() for each in sympy.Mul.make_args(function)]
        if all(factored(power / within.n).is_Integer for _, power in kernel):
            base = sympy.Mul(*(each ** (power / within.n) for each, power in kernel))
            if not (rate := factored((base - 1) * within.n)).has(within.n):
                a = within.context.fresh("a", "c")
                return (1 + within.neat(rate) / n) ** n, say("Since {} → {},", (1 + a / n) ** n, call("exp", a))
        logarithm, first = (sympy.expand(log_of(each, within.facts)) for each in (function, limit))
        with suppress(Unworkable):
            second = (expander := Expander(within.n, within.facts)).leading(logarithm - first)
            series = within.neat(first) + within.neat(second.coefficient * expander.size(second.order)) + DOTS
            return within.context.tree(function), say("By Taylor's theorem its logarithm is {}, so", series)
        return within.context.tree(function), say("Expand it in {}:", n)

    def _variable(self, family: Call) -> Expr:
        """Inside its ranges, where it is no single point."""
        within, law = self.within, build_law(family, (Name("_x"),))
        if not law.discrete:
            within.work.prefer((fact for each in law.ranges for fact in facts_in(each)), within.space.facts)
        if family.name == "Normal" and law.parameters["mu"] == node(0) and "var" in law.parameters:
            return within.normal(to_sympy(law.parameters["var"]))
        return within.variable(family, "Z" if family.name == "Normal" else "W")

    def _by_density(self, centre: Expr, scale: Expr) -> Expr:
        """By Scheffé's lemma, densities that tend to a density give convergence in law."""
        within, law, t = self.within, self.law, self.within.space.point(Name("T"))
        assert law.density is not None
        is_count, own = self._is_count(centre, scale), range_of(law.variable, law.support, within.facts, law.discrete)
        expander = Expander(within.n, within.facts)
        is_fine = not law.discrete or is_count or (law.wholeness and expander.finite(1 / scale) == 0)
        if own.restriction != 1 or own.values or not is_fine:
            raise Unworkable("its values are neither fixed nor ever closer together")
        where = Range(_end(own.low, centre, scale, expander), _end(own.high, centre, scale, expander))
        facts = inside(t, where, expander.facts, is_count).plus([Fact(t, "integer")] * is_count)
        density = scale * to_sympy(law.density).xreplace({self.x: centre + scale * t})
        limit = (inner := Expander(within.n, facts)).finite(density)
        formula = within.context.neat(limit, facts)
        found = of_density(within.context, Name(t.name), formula, where, is_count)
        total = expectation(ONE, found, within.facts.plus(inner.needs))
        if any(fact.expr.has(t) for fact in inner.needs) or tidy(total.value, within.facts) != 1:
            raise Unworkable("some of the probability runs off")
        within.work.prefer([*expander.needs, *inner.needs, *map(fact_of, total.conditions)], within.space.facts)
        bounds = tuple(fact for each in found.support for fact in facts_in(each))
        if not is_count:
            bounds = tuple(Fact(fact.expr, ">") for fact in bounds)
        match = family_of([Case(limit, bounds)], t, is_count, within.facts)
        family = specialised(match.written(tuple(map(within.neat, match.values)))) if match else None
        standard, word = self._standard(centre, scale), "mass function" if is_count else "density"
        reason = "At {}, the {} of {} is {}{}. Expand it in {}: it tends to {}, whose total is 1."
        spread = " once each mass is spread to the next value" * (law.discrete and not is_count)
        shown = Name(t.name), word, standard, within.context.tree(density), spread, Name(within.n.name), formula
        within.work.step(say(reason, *shown))
        within.work.step(
            say("By Scheffé's lemma, that is the {} of the limit.", word), family and within.claim(standard, family)
        )
        if family:
            return self._variable(family)
        letter = within.letter("W")
        return within.variable(
            replace(found.map(partial(substitute, replacements={found.variable: letter})), variables=(letter,))
        )


def _end(end: Expr, centre: Expr, scale: Expr, expander: Expander) -> Expr:
    if end.is_infinite:
        return end
    coefficient, order = expander.limit((end - centre) / scale)
    if order != 0 and not sign(coefficient, expander.facts).side:
        raise Unworkable("it is not known where its range goes")
    return coefficient if order == 0 else sign(coefficient, expander.facts).side * sympy.oo
