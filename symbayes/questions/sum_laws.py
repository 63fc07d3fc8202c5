"""The law of a sum over a sample, read off the product of its terms' moment generating functions."""

from dataclasses import dataclass

import sympy

from symbayes.algebra.factoring import is_zero
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, Kernel, kernel_of, strict_sign
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.sums import total
from symbayes.families.law import Law
from symbayes.families.moments import Moment, expectation
from symbayes.notation.bridge import Aggregate, Expr, moves


@dataclass(frozen=True, slots=True)
class SumLaw:
    """The sum is `shift + scale · Y`, where Y has the family."""

    family: str
    arguments: dict[str, Expr]
    shift: Expr = ZERO
    scale: Expr = ONE


def generating_function(statistic: Aggregate, law: Law, t: Expr, facts: Facts) -> tuple[Moment, list[Fact]]:
    """Of one term, with what it needs to exist near t = 0."""
    try:
        found = expectation(sympy.exp(t * statistic.body), law, facts)
    except Diverges:
        raise Unworkable("the terms of the sum have no moment generating function") from None
    return found, [Fact(fact.expr.xreplace({t: ZERO}), fact.op) for fact in map(fact_of, found.conditions)]


def law_of_sum(statistic: Aggregate, generating: Expr, t: Expr, facts: Facts) -> SumLaw:
    """Raising the generating function to the n-th power keeps its shape, and only multiplies its exponents."""
    kernel = kernel_of(generating, t, facts)

    def summed(term: Expr) -> Expr:
        return tidy(total(term, statistic, facts), facts)

    shift, others = summed(kernel.exponent.get(t, ZERO)), kernel.exponent.keys() - {t}
    if not kernel.powers and others == {t**2}:
        return SumLaw("Normal", {"mu": shift, "var": summed(2 * kernel.exponent[t**2])})
    if not kernel.powers and others == {sympy.exp(t)}:
        return SumLaw("Poisson", {"rate": summed(kernel.exponent[sympy.exp(t)])}, shift)
    if len(kernel.powers) == 1 and not others and (found := _of_bracket(kernel, facts)):
        family, count, slot, value, scale = found
        if not moves(value, statistic.index):
            return SumLaw(family, {count: summed(_size(kernel, family)), slot: tidy(value, facts)}, shift, scale)
    raise Unworkable("symbayes cannot find the law of the sum")


def _size(kernel: Kernel, family: str) -> Expr:
    (power,) = kernel.powers.values()
    return power if family == "Binomial" else -power


def _of_bracket(kernel: Kernel, facts: Facts) -> tuple[str, str, str, Expr, Expr] | None:
    """A power of c + d t is a gamma law's, and a power of c + d exp(t) a binomial or negative binomial one's."""
    ((base, power),), t = kernel.powers.items(), kernel.variable
    parts = kernel.parts(base)
    c = parts.pop(ONE, ZERO)
    if is_zero(c) or len(parts) != 1:
        return None
    ((core, d),) = parts.items()
    if core == t and sign(power, facts).negative and (way := strict_sign(-c / d, facts)):
        return "Gamma", "shape", "rate", -way * c / d, sympy.Integer(way)
    if core == sympy.exp(t) and sign(power, facts).nonnegative:
        return "Binomial", "m", "p", d / (c + d), ONE
    if core == sympy.exp(t) and sign(power, facts).negative:
        return "NegativeBinomial", "r", "p", 1 + d / c, ONE
    return None
