"""The law of a sum over a sample, read off the product of its terms' moment generating functions."""

from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, moves, to_sympy
from symbayes.algebra.equality import canonical
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of
from symbayes.algebra.integrals.kernel import ONE, ZERO, kernel_of, strict_sign
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.sums import outside_sums, statistics_in, total
from symbayes.derivation.step import Step
from symbayes.distributions.integration import expectation
from symbayes.inference.sampling.held import NO_JOINT_LAW, Held, holds_sample
from symbayes.inference.study import Study, over
from symbayes.inference.working import chain
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Keyword, Name, Node, Operator, Rel


class _SumLaw(NamedTuple):
    """The sum is `shift + way · Y`, where Y has the family."""

    family: Call
    shift: Expr = ZERO
    way: int = 1


def held_at_sum(expr: Expr, statistic: Aggregate, study: Study, law: Law, point: Expr, facts: Facts) -> Held:
    t = to_sympy(study.fresh("t", "s", "r"))
    term = sympy.exp(t * statistic.body)
    try:
        generating = expectation(term, law, facts)
    except (Diverges, Unworkable):
        raise Unworkable("symbayes cannot find the law of the sum") from None
    family, shift, way = _law_of_sum(study, statistic, generating.value, t, facts)
    steps = (
        Step(
            say("The moment generating function of one term follows from {}.", generating.kernel),
            chain(Operator("E", (study.tree(term),)), generating.written, study.neat(generating.value, facts)),
            tuple(map(study.tree, generating.conditions)),
        ),
        Step(
            say("Those of independent terms multiply. The product has the same shape, which names the sum's law."),
            Rel((study.tree(way * (statistic - shift)), family), ("~",)),
        ),
    )
    near_zero = tuple(Fact(fact.expr.xreplace({t: ZERO}), fact.op) for fact in map(fact_of, generating.conditions))
    body = outside_sums(expr, {statistic: shift + way * point})
    return Held(body, build_law(family, (Name(point.name),)), steps, near_zero)


def _law_of_sum(study: Study, statistic: Aggregate, generating: Expr, t: Expr, facts: Facts) -> _SumLaw:
    """Multiplying generating functions of one shape only adds their exponents."""
    kernel = kernel_of(generating, t, facts)

    def summed(term: Expr) -> Node:
        return study.neat(total(term, statistic, facts), facts)

    linear, others = kernel.exponent.get(t, ZERO), kernel.exponent.keys() - {t}
    shift = total(linear, statistic, facts)
    if not kernel.powers and others == {t**2}:
        return _SumLaw(Call("Normal", (summed(linear), Keyword("var", summed(2 * kernel.exponent[t**2])))))
    if not kernel.powers and others == {sympy.exp(t)}:
        return _SumLaw(Call("Poisson", (summed(kernel.exponent[sympy.exp(t)]),)), shift)
    if len(kernel.powers) == 1 and not others:
        ((base, power),) = kernel.powers.items()
        parts, known = kernel.parts(base), sign(power, facts)
        c = parts.pop(ONE, ZERO)
        core, d = next(iter(parts.items()))
        if len(parts) == 1 and not is_zero(c) and not moves(factored(c / d), statistic.index):
            if core == t and known.negative and (way := strict_sign(-c / d, facts)):
                rate = Keyword("rate", study.neat(-way * c / d, facts))
                return _SumLaw(Call("Gamma", (summed(-power), rate)), shift, way)
            if core == sympy.exp(t) and known.nonnegative:
                return _SumLaw(Call("Binomial", (summed(power), study.neat(factored(d / (c + d)), facts))), shift)
            if core == sympy.exp(t) and known.negative:
                success = study.neat(factored(1 + d / c), facts)
                return _SumLaw(Call("NegativeBinomial", (summed(-power), success)), shift)
    raise Unworkable("symbayes cannot find the law of the sum")


def held_at_spread(expr: Expr, study: Study, law: Law, point: Expr, facts: Facts) -> Held:
    """Cochran's theorem: a normal sample's spread about its mean is chi-squared, and independent of that mean."""
    if law.written.name not in ("Normal", "LogNormal") or law.span is None:
        raise Unworkable(NO_JOINT_LAW)
    x = to_sympy(law.variable) if law.written.name == "Normal" else sympy.log(to_sympy(law.variable))
    whole = over("sum", x, law.span)
    if any(moves(to_sympy(each), whole.index) for each in law.parameters.values()):
        raise Unworkable(NO_JOINT_LAW)
    variance = expectation((x - to_sympy(law.parameters["mu"])) ** 2, law, facts).value
    body = outside_sums(canonical(expr, facts), {whole.of(x**2): variance * point + whole**2 / whole.size})
    body = sympy.bottom_up(body, lambda part: factored(part) if part.is_Add else part)
    if holds_sample(outside_sums(body, {whole: ONE + point}), law) or whole.of(x**2) in statistics_in(body):
        raise Unworkable(NO_JOINT_LAW)
    family = Call("ChiSquared", (study.tree(whole.size - 1),))
    spread = study.tree(whole.of((x - whole.taking("mean", x)) ** 2) / variance)
    reason = say("By Cochran's theorem, a normal sample's spread has this law, and is independent of its mean.")
    steps = (Step(reason, Rel((spread, family), ("~",))),)
    return Held(body, build_law(family, (Name(point.name),)), steps, (Fact(whole.size - 1, ">"),))
