"""The unbiased estimator of least variance: by Lehmann–Scheffé, the one that a complete statistic gives."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, piecewise, to_sympy
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential
from symbayes.algebra.integrals.tidying import cancel_gammas
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import linear_parts, slope_of
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, is_integer
from symbayes.algebra.statistics import in_plainest_sums
from symbayes.derivation.builder import Builder, NoAnswer, undefined, unsolved
from symbayes.derivation.step import Cue
from symbayes.distributions.distribution import with_arguments
from symbayes.distributions.expectation import expect
from symbayes.distributions.moments import Moments, operate
from symbayes.distributions.working.quoting import times
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import estimates
from symbayes.inference.factorisation import factorisation
from symbayes.inference.likelihood import require_unknown
from symbayes.inference.sampling import one_variable, require_laws, sampling_space
from symbayes.inference.sufficiency import sufficient_statistics
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import on_support
from symbayes.model.families.law import Law
from symbayes.syntax.information import grouped
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Call, Indexed, Keyword, Name, Node, Operator, add, equal
from symbayes.syntax.walk import mentions, substitute, without_aliases

_MOST_TERMS = 8  # whose estimates are combined
_MOST_COUNTED = 3  # values of a count whose probabilities are compared with the target
_NONE = "no unbiased function of the statistic was found"


def umvue(work: Builder, asked: Call) -> Answer:
    context = work.context
    if len(asked.args) != 1:
        raise SymbayesError("UMVUE takes one function of the unknowns, as in UMVUE(exp(-lambda)).")
    typed = context.problem.defined(asked.args[0])
    require_unknown(context, asked.name, target := without_aliases(typed))
    found = factorisation(context)
    require_laws(work)
    statistics = sufficient_statistics(work, found)
    if not found.is_complete:
        reason = "The statistic {} was not shown to be complete, so there may be no best unbiased estimator."
        raise unsolved(reason, grouped(statistics))
    search = _Search(work, statistics)
    try:
        value = search.of(to_sympy(target), typed.shown if isinstance(typed, Alias) else None)
    except Unworkable:
        search.refuse_if_impossible(to_sympy(target))
        raise unsolved("No function of {} was found whose mean is {}.", listed(statistics), target) from None
    formula = context.neat(value, context.sampling_facts.plus(work.needs))
    work.step(say("So its mean is the target."), equal(Operator("E", (formula,)), target), cue=Cue.CHECKS)
    reason = "So {} is unbiased, and a function of a complete sufficient statistic. By Lehmann–Scheffé, it is the best."
    work.step(say(reason, formula))
    return Answer(formula)


class _Search:
    """Each way gives a function of the statistics with a wanted mean, or raises Unworkable."""

    def __init__(self, work: Builder, statistics: tuple[Node, ...]) -> None:
        self.work, self.context, self.statistics = work, work.context, statistics
        self.found, self.facts = factorisation(self.context), self.context.interior_facts
        self.space = sampling_space(work)

    def _varies(self, atom: Expr) -> bool:
        return atom in self.found.symbols

    def of(self, target: Expr, asked: Node | None = None) -> Expr:
        parts = linear_parts(target, self._varies)
        if parts.keys() <= {ONE}:
            return target
        ways: list[Callable[[Builder, Expr], Expr]] = [self._by_correcting, self._by_shifting, self._by_endpoint]
        if any(law.discrete for law in self.context.model.observations) and not target.is_polynomial(
            *self.found.symbols
        ):
            ways = [
                self._by_shifting,
                self._by_correcting,
                self._by_endpoint,
            ]  # as the mean of such an estimate is slow to fail
        if isinstance(asked := asked or self._as_chance(target), Operator):
            ways.insert(0, lambda work, _: self._by_conditioning(work, asked))
        for way in ways:
            with suppress(Unworkable, Diverges, NoAnswer):
                value = way(attempt := self.work.branch(), target)
                self.work.merge(attempt, self.facts)
                return value
        if len(parts) == 1:
            raise Unworkable(_NONE)
        return sum_of(*(weight * self.of(core) for core, weight in parts.items()))

    def _as_chance(self, target: Expr) -> Node | None:
        """P(x₁ = k), where the target is that and no polynomial, as exp(-λ) is of a Poisson count."""
        law, *others = self.context.model.observations
        if others or not (law.discrete and law.density and law.span) or target.is_polynomial(*self.found.symbols):
            return None
        if (
            not isinstance(x := law.variables[0], Indexed)
            or law.variables[1:]
            or mentions(law.written, [law.span.index])
        ):
            return None
        for k in range(_MOST_COUNTED):
            if is_zero(to_sympy(on_support(law)).xreplace({to_sympy(x): sympy.Integer(k)}) - target):
                return Operator("P", (equal(Indexed(x.base, law.span.low), k),))
        return None

    def _by_conditioning(self, work: Builder, asked: Node | None) -> Expr:
        """Rao–Blackwell: what is averaged in the target is itself an unbiased estimator."""
        if not (isinstance(asked, Operator) and asked.name in ("P", "E") and not asked.given) or self.statistics[1:]:
            raise Unworkable(_NONE)
        if any(map(self._varies, sympy.Tuple(*map(to_sympy, asked.args)).free_symbols)) or self.found.bounds:
            raise Unworkable(_NONE)
        start = "The target is {}, so the indicator of {} is" if asked.name == "P" else "The target is {}, so {} is"
        reason = start + " unbiased. By Rao–Blackwell, its mean given {} is so too, and varies no more."
        work.step(say(reason, asked, listed(asked.args), self.statistics[0]))
        value = to_sympy(operate(work, replace(asked, given=self.statistics), self.space))
        if value.has(*self.found.symbols) or any(self.context.holds_data(fact.expr) for fact in work.needs):
            raise Unworkable(_NONE)
        return value

    def _by_correcting(self, work: Builder, target: Expr) -> Expr:
        """Maximum likelihood estimates are functions of the statistic. Some combination of them may be unbiased.

        Each term of the target is estimated, then each new term in the means of those, until no more come up.
        """
        context, fitted = self.context, estimates(aside := work.branch())
        if any(each.has(sympy.Piecewise, sympy.Max, sympy.Min) for each in fitted.values()):
            fitted = estimates(aside, unbounded=self.found.symbols)
        work.require((fact for fact in aside.needs if not context.holds_data(fact.expr)), self.facts)
        wanted = linear_parts(target, self._varies)
        is_normal = not self.statistics[1:] and all(law.written.name == "Normal" for law in context.model.observations)
        cores, guesses, means = [core for core in wanted if core != 1], list[Node](), []
        for core in cores:
            guess = core.xreplace(fitted)
            is_hard = guess.has(sympy.Piecewise, sympy.erf) or (guess.has(sympy.exp) and not is_normal)
            if aside.search or is_hard or len(cores) > _MOST_TERMS or (guesses and guess.has(sympy.exp)):
                raise Unworkable(_NONE)
            guesses.append(context.neat(in_plainest_sums(guess, self.facts)))
            words = (
                "In the same way, for {} try {}." if guesses[1:] else "For {}, try the maximum likelihood estimate {}."
            )
            work.step(say(words, context.tree(core), guesses[-1]))
            found = Moments(work, self.space).mean(guesses[-1])
            means.append(linear_parts(sympy.expand(found) if guess.has(sympy.exp) else found, self._varies))
            cores += [each for each in means[-1] if each not in (ONE, *cores)]
        matrix = sympy.Matrix([[mean.get(core, ZERO) for mean in means] for core in cores])
        if (determinant := tidy(matrix.det(method="berkowitz"), self.facts)) == 0:
            raise Unworkable(_NONE)
        work.prefer([Fact(determinant, "!=")], self.facts)
        inverse = matrix.adjugate() if cores[1:] else sympy.ones(1)
        shares = inverse * sympy.Matrix([wanted.get(core, ZERO) for core in cores])
        terms = [
            (tidy(share / determinant, self.facts), to_sympy(guess) - mean.get(ONE, ZERO))
            for share, guess, mean in zip(shares, guesses, means, strict=True)
        ]
        if (value := sum_of(wanted.get(ONE, ZERO), *(a * b for a, b in terms))) != to_sympy(guesses[0]):
            how = "Combine those" if guesses[1:] else "Adjust that" if means[0].get(ONE) else "Rescale that"
            parts = (times(context.tree(factored(a)), context.tree(b)) for a, b in terms)
            mean = Operator("E", (add((*parts, context.tree(wanted.get(ONE, ZERO)))),))
            work.step(say("{} to remove the bias.", how), equal(mean, context.tree(target)))
        return value

    def _law(self, work: Builder) -> tuple[Law, Expr]:
        """The named law of a variable, and that variable in terms of the one statistic."""
        statistic = to_sympy(self.statistics[0])
        done, law = one_variable(work, statistic)
        x = to_sympy(law.variable)
        if self.statistics[1:] or not law.is_named or not (slope := slope_of(done.expr, x)):
            raise Unworkable(_NONE)
        return law, (statistic - done.expr.xreplace({x: ZERO})) / slope

    def _by_shifting(self, work: Builder, target: Expr) -> Expr:
        """If g(θ) f'(t - k)/f(t) is free of θ for some other density f', it is the estimator: f' adds up to 1."""
        law, statistic = self._law(work)
        x, shift, factor = to_sympy(law.variable), sympy.Dummy(real=True), sympy.Dummy(real=True)
        facts = self.space.plus(law).facts.plus([*Facts.of(law.ranges).all, Fact(factor, ">")])
        constant, varying = factored(target).as_independent(*self.found.symbols, as_Add=False)
        for other in _scaled(law):
            assert law.density is not None and other.density is not None
            above = to_sympy(other.density).xreplace({x: x - shift}).xreplace({to_sympy(_FACTOR): factor})
            logarithm = log_of(varying, facts) + log_of(above, facts) - log_of(to_sympy(law.density), facts)
            parts = linear_parts(sympy.expand_mul(logarithm), self._varies)
            gaps = [gap for core, each in parts.items() if core != 1 and not is_zero(gap := factored(each))]
            if not (values := _linear_solution(gaps, shift, factor)) or sympy.Tuple(*values.values()).has(x):
                continue
            other = other.map(partial(substitute, replacements={_FACTOR: self.context.neat(values[factor])}))
            with suppress(Unworkable):
                inside = self._fits(attempt := work.branch(), law, other, values[shift])
                work.merge(attempt, self.facts)
                known = facts.plus((*work.needs, *inside))
                ratio = tidy(cancel_gammas(varying * above.xreplace(values) / to_sympy(law.density)), known)
                if ratio.has(*self.found.symbols):
                    continue
                reason = (
                    "Look for an unbiased function of it. At {}, {} times the {} of {} is {} times that of {}{}, "
                    "which adds up to 1. So the first factor has the mean {}."
                )
                tree, kind = self.context.tree, "mass" if law.discrete else "density"
                neater, at = with_arguments(other.written, self.context.neat), equal(tree(x), tree(statistic))
                moved = say(" at {}", tree(x - values[shift])) if values[shift] != 0 else ()
                first = self.context.neat(ratio, known)
                work.step(say(reason, at, first, kind, law.written, tree(varying), neater, moved, tree(varying)))
                cases = (sympy.Ge(fact.expr, 0) for fact in inside if not _vanishes(ratio, fact, x, law.discrete))
                return constant * piecewise((ratio, sympy.And(*cases)), (ZERO, sympy.true)).xreplace({x: statistic})
        raise Unworkable(_NONE)

    def _fits(self, work: Builder, law: Law, other: Law, shift: Expr) -> list[Fact]:
        """The bounds of the shifted law that cut into the support, within which it must lie."""
        x = to_sympy(law.variable)
        own, moved = (range_of(law.variable, each.support, self.facts, law.discrete) for each in (law, other))
        needs = [Fact(factored(fact.expr), fact.op) for each in other.ranges for fact in facts_in(each)]
        needs = [Fact(tidy(fact.expr, self.facts), fact.op) for fact in needs] + [Fact(shift, "integer")] * law.discrete
        inside = []
        for way, end, bound in ((1, own.low, moved.low), (-1, own.high, moved.high)):
            if not end.is_infinite and not is_zero(gap := factored(way * (bound + shift - end))):
                needs.append(Fact(gap, ">="))
                inside.append(Fact(factored(way * (x - bound - shift)), ">="))
        work.prefer((fact for fact in needs if not holds(fact, self.facts)), self.facts)
        if any(fact.expr.has(*self.found.symbols) for fact in work.needs):
            raise Unworkable(_NONE)
        return inside

    def _by_endpoint(self, work: Builder, target: Expr) -> Expr:
        """With the likelihood 1/C(θ), unbiasedness says that ∫ h dC = g C. So differentiate."""
        found, (x, *others) = self.found, self.found.symbols
        if others or found.natural or len(places := roots(found.edges[0], ZERO, x, self.facts) or []) != 1:
            raise Unworkable(_NONE)
        weight, is_whole = exponential(found.partition), is_integer(x, self.facts)
        if is_whole and found.edges[0].diff(x) == 1:
            change = target * weight - (target * weight).xreplace({x: x - 1})
            value = change / (weight - weight.xreplace({x: x - 1}))
        elif not is_whole and not target.has(sympy.Piecewise):
            value = tidy((target * weight).diff(x) / weight.diff(x), self.facts)
        else:
            raise Unworkable(_NONE)
        value = value.xreplace({x: places[0]})
        # At the far end of the range, g C must vanish.
        if not (is_whole and target.is_polynomial(x)):
            if not provably_equal(expect(aside := work.branch(), value, self.space).value, target, self.facts):
                raise Unworkable(_NONE)
            work.merge(aside, self.facts, steps=False)
        how = "Take differences" if is_whole else "Differentiate"
        reason = "Set the mean of a function of {} equal to {}, and multiply by {}. {} in {} to find that function."
        tree = self.context.tree
        work.step(say(reason, self.statistics[0], tree(target), tree(weight), how, tree(x)))
        return value

    def refuse_if_impossible(self, target: Expr) -> None:
        """A mean over finitely many values is a polynomial in p if their probabilities are."""
        with suppress(Unworkable):
            law, p = self._law(self.work.branch())[0], self.found.symbols[0]
            is_rational = target.is_rational_function(p) and not factored(target).is_polynomial(p)
            if law.written.name in ("Binomial", "Bernoulli") and to_sympy(law.parameters["p"]) == p and is_rational:
                reason = "The mean of any estimator is a polynomial in {}, and {} is none. So none is unbiased."
                raise undefined(reason, self.context.tree(p), self.context.tree(target))


_FACTOR = Name("_factor")


def _scaled(law: Law) -> Iterator[Law]:
    """The law itself, and then with each of its arguments in turn multiplied by a factor."""
    yield law
    for place, argument in enumerate(law.written.args):
        scaled = argument.map(_FACTOR.__mul__) if isinstance(argument, Keyword) else _FACTOR * argument
        args = (*law.written.args[:place], scaled, *law.written.args[place + 1 :])
        yield build_law(Call(law.written.name, args), law.variables)


def _linear_solution(gaps: list[Expr], shift: Expr, factor: Expr) -> dict[Expr, Expr] | None:
    """With no shift and a factor of 1, where the equations leave those open."""
    if not all(gap.is_polynomial(shift, factor) and sympy.total_degree(gap, shift, factor) <= 1 for gap in gaps):
        return None
    for values in sympy.linsolve(gaps, shift, factor):
        idle = {shift: ZERO, factor: ONE}
        return {each: factored(value.xreplace(idle)) for each, value in zip(idle, values, strict=True)}
    return None


def _vanishes(ratio: Expr, bound: Fact, x: Expr, is_whole: bool) -> bool:
    """Whether the formula is 0 by itself at each of the few whole numbers that a lower bound leaves out."""
    first = x - bound.expr
    return bool(is_whole and first.is_Integer) and all(ratio.xreplace({x: sympy.Integer(k)}) == 0 for k in range(first))
