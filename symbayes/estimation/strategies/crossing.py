"""The derivative changes sign once, from positive to negative."""

import sympy

from symbayes.algebra.arithmetic import opposite_of, product_of, quotient_of, signed, sum_of
from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.equality import oriented
from symbayes.algebra.factoring import factored, factors, is_zero
from symbayes.algebra.logarithms import absolute, size
from symbayes.algebra.signs import Fact, essential, holds, sign
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.algebra.textbook import tidy
from symbayes.derivation.step import Cue, Step
from symbayes.estimation.context import Decline
from symbayes.estimation.derivative import FactoredDerivative, derivative_of, turning_at
from symbayes.estimation.region import Endpoint, furthest
from symbayes.estimation.transforms import INFINITE, MonotoneTransform, as_polynomial
from symbayes.estimation.univariate import Maximiser, UnivariateProblem
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import equal


def one_sign_change(problem: UnivariateProblem) -> Maximiser:
    """Its deciding factor is linear or quadratic, in the unknown or in a monotone function of it."""
    if problem.integer:
        raise Decline
    return turning_point(problem)


def turning_point(problem: UnivariateProblem) -> Maximiser:
    derivative, conditions = derivative_of(problem), problem.conditions
    transform, coefficients = as_polynomial(derivative.deciding, problem.unknown, conditions)
    if max(coefficients) > 2:
        raise Decline
    # From here on the polynomial is positive where the objective rises with the transform.
    c, b, a = (signed(transform.direction, coefficients.get(degree, sympy.S.Zero)) for degree in range(3))
    clamps, reached = _ends(problem, derivative, transform, a, b, c)
    if a == 0:
        conditions.require(opposite_of(b))
        level = tidy(quotient_of(opposite_of(c), b), conditions.closed, keep=False)
    else:
        conditions.require(a, "!=")
        level = _falling_root(a, b, c, problem)
    if clamps and transform.positive:
        conditions.require(level, ">=" if transform.inverse(sympy.S.Zero).is_Rational else ">")
    value = root = level if transform.expr == problem.unknown else tidy(transform.inverse(level), conditions.closed)
    for side, end in clamps:
        value = furthest(-side, [value, end])
    if clamps and symbols_of(value) & problem.others:
        raise Decline
    steps = turning_at(problem, derivative, root, _solving(problem, derivative, transform, a != 0), bool(clamps))
    if clamps:
        reason = say("If it lies outside the range of {}, the nearest end of the range is best.", problem.node)
        steps += (problem.best(reason, value),)
    elif ends := [each for push, end in reached for each in _at_end(problem, push, end)]:
        reason = say("Where the maximum is an end point, the formula gives that too: {}.", listed(ends))
        is_aside = problem.context.unknowns[1:] or not problem.context.model.observations  # of a longer argument
        steps += (Step(reason, cue=Cue.CHECKS if is_aside else None),)
    return Maximiser(value, steps, single_hill=not clamps)


def _ends(
    problem: UnivariateProblem, derivative: FactoredDerivative, transform: MonotoneTransform, a: Expr, b: Expr, c: Expr
) -> tuple[list[tuple[int, Expr]], list[tuple[Expr, Expr]]]:
    """Relies on the objective's rising away from each bound. Returns the bounds that the root may pass, each with its
    side, and those that it may just reach, each with what is then zero."""
    conditions = problem.conditions
    clamps: list[tuple[int, Expr]] = []
    reached: list[tuple[Expr, Expr]] = []

    def positive(expr: Expr, op: str = ">") -> bool:
        return bool(holds(Fact(expr, op), conditions.closed))

    for side in (-1, 1):
        for bound in sorted(problem.interval.towards(side), key=lambda each: not each.closed):
            t, inward = transform.at(bound.value), -side * transform.direction
            if t in INFINITE:
                if a != 0:
                    conditions.require(inward * a)
                continue
            # Positive when the objective rises away from this bound.
            push = signed(inward, sum_of(c, product_of(b, t), product_of(a, t, t)))
            if positive(push) or any(positive(side * (bound.value - end)) for way, end in clamps if way == side):
                continue
            # A quadratic's root may lie beyond the bound if the push is right further out, at infinity or at 0.
            may_pass = a == 0 or positive(inward * a) or (positive(inward * t) and positive(inward * c, ">="))
            if not bound.closed or not _stays_finite(problem, derivative, bound):
                conditions.require(push)
            elif may_pass and not positive(push, ">=") and not problem.singular_at(bound.value):
                problem.require_finite_at(bound.value)
                clamps.append((side, bound.value))
            else:
                conditions.require(push, ">=")
                for factor, _ in derivative.denominators:
                    if problem.involves(factor) and not is_zero(there := problem.at(bound.value, factor)):
                        conditions.require(there, "!=")
                reached.append((push, bound.value))
    return clamps, reached


def _stays_finite(problem: UnivariateProblem, derivative: FactoredDerivative, bound: Endpoint) -> bool:
    """Whether the objective is finite at a bound on which the root falls: the root cancels a simple pole, no more."""
    vanishing = [
        (factor, power) for factor, power in derivative.denominators if is_zero(problem.at(bound.value, factor))
    ]
    return sum(power for _, power in vanishing) <= 1 and not any(factor.is_Pow for factor, _ in vanishing)


def _falling_root(a: Expr, b: Expr, c: Expr, problem: UnivariateProblem) -> Expr:
    """Where a t² + b t + c passes from positive to negative."""
    facts = problem.conditions.closed
    a, b, c = _per_observation(a, b, c)
    scale, found = factors(b**2 - 4 * a * c)
    outside = product_of(*(factor ** (power // 2) for factor, power in found))
    under = oriented(product_of(scale, *(factor ** (power % 2) for factor, power in found)), facts)
    if outside == 1:
        outside = factors(b)[0] if b != 0 else outside
        under = min(
            under / outside**2, oriented(b / outside, facts) ** 2 - 4 * oriented(a * c / outside**2, facts), key=size
        )
        if any(term.as_coeff_Mul()[0].q > 1 for term in sympy.Add.make_args(under)):
            outside, under = sympy.S.One, sum_of(*(term * outside**2 for term in sympy.Add.make_args(under)))
    side = sign(a, facts).side or 1
    shared, top = (-side * (sympy.expand_mul(b) + absolute(outside, facts) * sympy.sqrt(under))).primitive()
    return product_of(shared / 2, top, 1 / oriented(side * a, facts))


def _per_observation(*coefficients: Expr) -> tuple[Expr, ...]:
    """In means, where the sample size then cancels."""
    sums = [each for value in coefficients for each in statistics_in(value) if each.op == "sum"]
    if not sums:
        return coefficients
    means = {each: each.size * each.taking("mean", each.body) for each in sums}
    divided = tuple(factored(outside_sums(value, means) / sums[0].size) for value in coefficients)
    flat = [outside_sums(value, {each: sympy.Dummy() for each in statistics_in(value)}) for value in divided]
    return coefficients if any(symbols_of(value) & symbols_of(sums[0].size) for value in flat) else divided


def _solving(
    problem: UnivariateProblem, derivative: FactoredDerivative, transform: MonotoneTransform, quadratic: bool
) -> Prose:
    start, first = f"Set {'the numerator' if derivative.is_fraction else 'it'} to zero", problem.show(transform.expr)
    if quadratic:
        return say(f"{start}. It is a quadratic in {{}}, and this is its root in the range.", first)
    return (
        say(f"{start} and solve.")
        if transform.expr == problem.unknown
        else say(f"{start} and solve, first for {{}}.", first)
    )


def _at_end(problem: UnivariateProblem, push: Expr, end: Expr) -> list[Prose]:
    facts = problem.conditions.closed
    if symbols_of(push) & problem.others or not symbols_of(push):
        return []
    when = problem.context.state(Fact(essential(push, facts), "="), facts)
    return [say("{} if {}", equal(problem.context.hat(problem.unknown), problem.show(end)), when)]
