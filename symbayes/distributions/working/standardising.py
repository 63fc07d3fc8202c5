"""A normal probability, read from Φ once its ends are in standard units."""

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.intervals import Range, range_of
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import Facts, sign
from symbayes.derivation.context import Context
from symbayes.distributions.integration import expectation
from symbayes.model.families.law import Law
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ONE, ZERO, Add, Neg, Node, Operator, Rel, call


def standardised(context: Context, law: Law, where: Range, facts: Facts) -> tuple[Prose, Node] | None:
    """The reason, and Φ((b - μ)/σ) - Φ((a - μ)/σ). None unless the law is normal and the range is an interval."""
    if law.written.name != "Normal" or where.restriction != 1 or where.values:
        return None
    if where.low.is_infinite and where.high.is_infinite:
        return None
    if where.is_bounded and not sign(where.high - where.low, facts).nonnegative:
        return None
    mean = law.parameters["mu"]
    variance = expectation((to_sympy(law.variable) - to_sympy(mean)) ** 2, law, facts).value
    spread = context.neat(power_of(variance, sympy.S.Half, facts), facts)

    def below(end: Expr) -> Node:
        if end.is_infinite:
            return ONE if end > 0 else ZERO
        return call("Phi", (context.neat(end, facts) - mean) / spread)

    reason = say("Standardise: subtract the mean {}, and divide by the standard deviation {}", mean, spread)
    reason = say("Read it from the standard normal distribution function") if (mean, spread) == (ZERO, ONE) else reason
    return reason, below(where.high) - below(where.low)


def standardised_size(context: Context, law: Law, event: Expr, facts: Facts) -> tuple[Prose, tuple[Node, ...]] | None:
    """For the indicator of |X − c| < d or of its opposite: the reason, the event as an interval, and its chance."""
    test = event.args[0].cond if event.is_Piecewise and [piece for piece, _ in event.args] == [1, 0] else sympy.true
    if not (test.is_Relational and test.rel_op[0] in "<>" and law.written.name == "Normal"):
        return None
    size, reach = sorted(test.args, key=lambda side: not isinstance(side, sympy.Abs))
    x, is_within = to_sympy(law.variable), size == test.lts
    if not isinstance(size, sympy.Abs) or reach.has(x) or size.args[0].diff(x) not in (1, -1):
        return None
    centre = x - size.args[0] / size.args[0].diff(x)
    if not (found := standardised(context, law, Range(centre - reach, centre + reach), facts)):
        return None
    low, high = (context.neat(centre + way * reach, facts) for way in (-1, 1))
    between = Operator("P", (Rel((low, law.variable, high), ("<", "<")),))
    return found[0], tuple(each if is_within else Add((ONE, Neg(each))) for each in (between, found[1]))


def range_in(event: Expr, law: Law, context: Context, facts: Facts) -> Range | None:
    """The values of the law's variable at which an indicator is 1."""
    if not (event.is_Piecewise and [piece for piece, _ in event.args] == [1, 0]):
        return None
    cases = sympy.And.make_args(event.args[0].cond)
    if not all(each.is_Relational and each.rel_op[0] in "<>" and each.has(to_sympy(law.variable)) for each in cases):
        return None
    try:
        return range_of(law.variable, (*law.support, *map(context.tree, cases)), facts, law.discrete)
    except Unworkable:
        return None
