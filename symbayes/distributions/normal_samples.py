"""A normal sample in independent parts: its projections on some orthogonal directions, and the squares that remain.

This is Cochran's theorem. It gives the laws of the sample variance, of t and F, and of a regression's residuals.
"""

from typing import NamedTuple

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, moves, symbol, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kernel import ONE
from symbayes.algebra.linearity import linear_parts, slope_of
from symbayes.algebra.logarithms import power_of, size
from symbayes.algebra.signs import Fact, Facts
from symbayes.algebra.statistics import in_centred_sums, over
from symbayes.algebra.sums import joined, total
from symbayes.derivation.builder import Builder
from symbayes.derivation.context import Context
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.integration import expectation
from symbayes.distributions.space import Space
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Call, Name, Rel


class Split(NamedTuple):
    """`changes` writes each of the sample's sums in the `parts`, which are independent statistics by their symbols."""

    changes: dict[Expr, Expr]
    parts: dict[Expr, Expr]
    remainder: Expr | None  # the part that is a sum of squares


def split_normal_sample(work: Builder, law: Law, statistics: list[Expr], space: Space) -> Split:
    """Of sums that are linear or the plain square in the elements. Raises Unworkable."""
    assert law.span is not None
    y, facts = to_sympy(law.variable), space.facts
    whole = over("sum", y, law.span)
    squares = whole.of(y**2)
    mean = to_sympy(law.parameters["mu"])
    weights = {each: slope_of(each.body, y) for each in statistics if each != squares}
    is_level = not any(moves(to_sympy(each), whole.index) for slot, each in law.parameters.items() if slot != "mu")
    if not is_level or not all(c is not None and each == whole.of(c * y) for each, c in weights.items()):
        raise Unworkable("symbayes cannot find the joint law of its statistics")
    covariates = linear_parts(mean, lambda atom: moves(atom, whole.index)) if squares in statistics else {}
    directions = sorted(
        {*filter(None, weights.values()), *covariates}, key=lambda each: (size(each), each != 1, str(each))
    )

    def dot(first: Expr, second: Expr) -> Expr:
        return factored(total(sympy.expand(first * second), whole, facts))

    axes: dict[Expr, tuple[Expr, Expr]] = {}  # for each part, its direction and that direction's squared length
    changes: dict[Expr, Expr] = {}
    for direction in directions:
        shares = {part: dot(direction, axis) / length for part, (axis, length) in axes.items()}
        rest = direction - sum_of(*(share * axes[part][0] for part, share in shares.items()))
        axes[part := sympy.Dummy(real=True)] = rest, dot(rest, direction)
        work.prefer([Fact(in_centred_sums(axes[part][1]), ">")], facts)
        changes[whole.of(direction * y)] = part + joined(shares)
    parts = {part: total(sympy.expand(axis * y), whole, facts) for part, (axis, _) in axes.items()}
    if len(parts) > 1:
        shown = listed(work.context.neat(each, facts) for each in parts.values())
        work.step(say("{} have orthogonal weights. So they are uncorrelated and, being normal, independent.", shown))
    if squares not in statistics:
        return Split(changes, parts, None)
    remainder = sympy.Dummy(real=True)
    changes[squares] = remainder + sum_of(*(part**2 / length for part, (_, length) in axes.items()))
    residual = y - sum_of(*(parts[part] * axis / length for part, (axis, length) in axes.items()))
    return Split(
        changes, {**parts, remainder: (directions == [ONE] and spread_of(law)) or whole.of(residual**2)}, remainder
    )


def of_remainder(work: Builder, statistic: Expr, law: Law, lost: int, space: Space) -> Distribution:
    """The law of the squares that remain once the sample is projected on `lost` directions that span its mean."""
    assert law.span is not None
    context, point = work.context, space.point()
    x = to_sympy(law.variable) if law.written.name == "Normal" else sympy.log(to_sympy(law.variable))
    variance = expectation((x - to_sympy(law.parameters["mu"])) ** 2, law, space.facts).value
    freedom = to_sympy(law.span.high - law.span.low) + 1 - lost
    family = Call("ChiSquared", (context.tree(freedom),))
    reason = (
        "By Cochran's theorem, a normal sample's spread has this law, and is independent of its mean."
        if lost == 1 and statistic == spread_of(law)
        else "By Cochran's theorem, the squares that remain have this law, and are independent of the fitted sums."
    )
    work.step(say(reason), Rel((context.tree(statistic / variance), family), ("~",)))
    work.prefer([Fact(freedom, ">")], space.facts)
    return Distribution(build_law(family, (Name(point.name),)), statistic=variance * point)


def studentised(top: Law, bottom: Law, context: Context, facts: Facts) -> tuple[Expr, Call, str] | None:
    """The ratio of two independent variables that defines a t or an F law, that law, and the definition in words."""
    if bottom.written.name != "ChiSquared":
        return None
    x, freedom = to_sympy(top.variable), bottom.parameters["df"]
    below = to_sympy(bottom.variable / freedom)
    if top.written.name == "ChiSquared":
        reason = "It is the ratio of independent χ² variables, each over its degrees of freedom, which defines F."
        return x / to_sympy(top.parameters["df"]) / below, Call("F", (top.parameters["df"], freedom)), reason
    if top.written.name != "Normal":
        return None
    error = x - to_sympy(top.parameters["mu"])
    spread = power_of(expectation(error**2, top, facts).value, sympy.S.Half, facts)
    reason = (
        "The normal variable's standard deviation cancels. That leaves a standard normal over the root of an "
        "independent χ² per degree of freedom, which defines Student's t."
    )
    return error / spread / power_of(below, sympy.S.Half, facts), Call("StudentT", (freedom,)), reason


def spread_of(law: Law) -> Aggregate | None:
    """Σ(x - x̄)² of a sample with one normal law, or the same in the logarithms of a log-normal one."""
    if law.written.name not in ("Normal", "LogNormal") or law.span is None:
        return None
    x = to_sympy(law.variable) if law.written.name == "Normal" else sympy.log(to_sympy(law.variable))
    if any(moves(to_sympy(each), symbol(law.span.index)) for each in law.parameters.values()):
        return None
    return over("sum", (x - over("mean", x, law.span)) ** 2, law.span)
