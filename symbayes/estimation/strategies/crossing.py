"""The derivative changes sign once, from positive to negative."""

import sympy

from symbayes.algebra.derivatives import derivative
from symbayes.algebra.equality import oriented
from symbayes.algebra.factoring import factored, factors, is_zero
from symbayes.algebra.logarithms import absolute, size
from symbayes.algebra.signs import Fact, essential, holds, sign
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.algebra.textbook import tidy
from symbayes.estimation.kernels import INFINITE, Kernel, as_polynomial
from symbayes.estimation.line import Line, Peak
from symbayes.estimation.region import Bound, furthest
from symbayes.estimation.setting import Decline
from symbayes.estimation.slope import Slope, differentiating, slope_of
from symbayes.notation.bridge import Expr, symbols_of
from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import Derivative, Logic, Rel, equal, node, relation
from symbayes.steps.step import Step


def one_sign_change(line: Line) -> Peak:
    """Its deciding factor is linear or quadratic, in the unknown or in a monotone function of it."""
    if line.integer:
        raise Decline
    return summit(line)


def summit(line: Line) -> Peak:
    slope, needs = slope_of(line), line.needs
    kernel, coefficients = as_polynomial(slope.deciding, line.unknown, needs)
    if max(coefficients) > 2:
        raise Decline
    # From here on the polynomial is positive where the objective rises with the kernel.
    c, b, a = (kernel.direction * coefficients.get(degree, sympy.S.Zero) for degree in range(3))
    clamps: list[tuple[int, Expr]] = []
    touched: list[tuple[Expr, Expr]] = []
    for side in (-1, 1):
        for bound in line.interval.towards(side):
            t, inward = kernel.at(bound.value), -side * kernel.direction
            if t in INFINITE:
                if a != 0:
                    needs(inward * a)
                continue
            push = inward * (c + b * t + a * t**2)  # positive when the objective rises away from this bound
            if holds(Fact(push, ">"), needs.closed):
                continue
            if not bound.closed or not _stays_finite(line, slope, bound):
                needs(push)
            elif a == 0 and not holds(Fact(push, ">="), needs.closed) and not line.singular_at(bound.value):
                line.need_finite_at(bound.value)
                clamps.append((side, bound.value))
            else:
                needs(push, ">=")
                for factor, _ in slope.denominators:
                    if line.involves(factor) and not is_zero(there := line.at(bound.value, factor)):
                        needs(there, "!=")
                touched.append((push, bound.value))
    if a == 0:
        needs(-b)
        level = -c / b
    else:
        needs(a, "!=")
        level = _falling_root(a, b, c, line)
    if clamps and kernel.positive:
        needs(level)
    root = level if a != 0 else tidy(level, needs.closed, keep=False)
    if kernel.expr != line.unknown:
        root = tidy(kernel.inverse(root), needs.closed)
    value = root
    for side, end in clamps:
        value = furthest(-side, [value, end])
    if clamps and symbols_of(value) & line.others:
        raise Decline
    steps = [*differentiating(line, slope), *_argument(line, slope, kernel, root, a != 0)]
    if clamps:
        reason = say("If that lies outside the range of {}, the nearest end of the range is best.", line.node)
        steps.append(line.best(reason, value))
    elif ends := [each for push, end in touched for each in _at_end(line, push, end)]:
        steps.append(Step(say("Where the maximum is an end point, the formula gives that too: {}.", listed(ends))))
    return Peak(value, tuple(steps), single_hill=not clamps)


def _stays_finite(line: Line, slope: Slope, bound: Bound) -> bool:
    """Whether the objective is finite at a bound on which the root falls: the root cancels a simple pole, no more."""
    vanishing = [(factor, power) for factor, power in slope.denominators if is_zero(line.at(bound.value, factor))]
    return sum(power for _, power in vanishing) <= 1 and not any(factor.is_Pow for factor, _ in vanishing)


def _falling_root(a: Expr, b: Expr, c: Expr, line: Line) -> Expr:
    """Where a t² + b t + c passes from positive to negative."""
    facts = line.needs.closed
    a, b, c = _per_observation(a, b, c)
    scale, found = factors(b**2 - 4 * a * c)
    outside = sympy.Mul(*(factor ** (power // 2) for factor, power in found))
    under = oriented(sympy.Mul(scale, *(factor ** (power % 2) for factor, power in found)), facts)
    if outside == 1:
        outside = factors(b)[0] if b != 0 else outside
        under = min(
            under / outside**2, oriented(b / outside, facts) ** 2 - 4 * oriented(a * c / outside**2, facts), key=size
        )
        if any(term.as_coeff_Mul()[0].q > 1 for term in sympy.Add.make_args(under)):
            outside, under = sympy.S.One, sympy.Add(*(term * outside**2 for term in sympy.Add.make_args(under)))
    side = sign(a, facts).side or 1
    shared, top = (-side * (sympy.expand_mul(b) + absolute(outside, facts) * sympy.sqrt(under))).primitive()
    return sympy.Mul(shared / 2, top, 1 / oriented(side * a, facts))


def _per_observation(*coefficients: Expr) -> tuple[Expr, ...]:
    """In means, where the sample size then cancels."""
    sums = [each for value in coefficients for each in statistics_in(value) if each.op == "sum"]
    if not sums:
        return coefficients
    means = {each: each.size * each.taking("mean", each.body) for each in sums}
    divided = tuple(factored(outside_sums(value, means) / sums[0].size) for value in coefficients)
    flat = [outside_sums(value, {each: sympy.Dummy() for each in statistics_in(value)}) for value in divided]
    return coefficients if any(symbols_of(value) & symbols_of(sums[0].size) for value in flat) else divided


def _argument(line: Line, slope: Slope, kernel: Kernel, root: Expr, quadratic: bool) -> list[Step]:
    unknown, at = line.node, line.show(root)
    what = "the numerator" if slope.denominators else "it"
    if quadratic:
        solving = say(
            f"Set {what} to zero. It is a quadratic in {{}}, and this is its root in the range.", line.show(kernel.expr)
        )
    elif kernel.expr != line.unknown:
        solving = say(f"Set {what} to zero and solve, first for {{}}.", line.show(kernel.expr))
    else:
        solving = say(f"Set {what} to zero and solve.")
    rest = "The other factors keep their sign, so the" if slope.summed != slope.deciding else "The"
    scope = say("the maximum in {}, whatever the other unknowns are", unknown) if line.others else "the global maximum"
    reason = say(f"{rest} derivative is positive before this point and negative after it: this is {{}}.", scope)
    zero = Logic("iff", (equal(line.slope, 0), equal(unknown, at)))
    rising = Logic("iff", (relation(line.slope, ">", 0), relation(unknown, "<", at)))
    return [
        Step(solving, zero, line.within, (unknown,)),
        Step(reason, rising, line.within, (unknown,), steps=_curvature(line, slope)),
    ]


def _curvature(line: Line, slope: Slope) -> tuple[Step, ...]:
    """The familiar check, where it is true throughout."""
    if line.others or slope.plain != slope.summed:
        return ()
    second = derivative(slope.plain, line.unknown)
    signs = [sign(term, line.needs.inside) for term in sympy.Add.make_args(second)]
    if not all(each.nonpositive for each in signs):
        return ()
    op = "<" if any(each.negative for each in signs) else "<="
    claim = Rel((Derivative(line.label, line.node, 2), line.show(second), node(0)), ("=", op))
    return (Step(say("Indeed {} is concave.", line.name), claim),)


def _at_end(line: Line, push: Expr, end: Expr) -> list[Prose]:
    facts = line.needs.closed
    if symbols_of(push) & line.others or not symbols_of(push):
        return []
    when = line.setting.state(Fact(essential(push, facts), "="), facts)
    return [say("{} if {}", equal(line.setting.hat(line.unknown), line.show(end)), when)]
