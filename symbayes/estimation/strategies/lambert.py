"""The derivative has the sign of a line plus an exponential, whose root is a value of Lambert's W."""

from itertools import permutations

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import sign
from symbayes.algebra.textbook import tidy
from symbayes.estimation.context import Decline
from symbayes.estimation.derivative import derivative_of, turning_at
from symbayes.estimation.transforms import MonotoneTransform, transform_of
from symbayes.estimation.univariate import Maximiser, UnivariateProblem
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Name, call, equal


def lambert_root(problem: UnivariateProblem) -> Maximiser:
    """c + b t + a eᵗ bends one way only, so from a positive start to a negative end it changes sign once."""
    if problem.integer:
        raise Decline
    derivative, conditions = derivative_of(problem), problem.conditions
    transform, a, b, c = _line_and_exponential(derivative.deciding, problem)
    conditions.require(-b)  # the root at which it falls is then on the principal branch of W
    for side in (-1, 1):
        for bound in problem.interval.towards(side):
            t, inward = transform.at(bound.value), -side * transform.direction
            if t == sympy.oo:
                conditions.require(-a)
            elif t != -sympy.oo:
                height = c + b * t + a * sympy.exp(t)
                conditions.require(b + a * sympy.exp(t) if is_zero(height) else inward * height)
    shift, scale = (tidy(each / b, conditions.closed) for each in (-c, a))
    root = transform.inverse(shift - sympy.LambertW(scale * sympy.exp(shift), evaluate=False))
    w = Name("w")
    how = say("Set it to zero and solve, with Lambert's function: {}.", equal(call("LambertW", w * call("exp", w)), w))
    return Maximiser(root, turning_at(problem, derivative, root, how), single_hill=True)


def _line_and_exponential(expr: Expr, problem: UnivariateProblem) -> tuple[MonotoneTransform, Expr, Expr, Expr]:
    """t, a, b and c, such that c + b t + a eᵗ is positive where the objective rises with t."""
    facts, unknown = problem.conditions.inside, problem.unknown.__eq__
    whole = linear_parts(expr, unknown)
    for divisor in dict.fromkeys((sympy.S.One, *(core for core in whole if sign(core, facts).positive))):
        parts = {core / divisor: value for core, value in whole.items()}
        constant = parts.pop(sympy.S.One, sympy.S.Zero)
        for straight, curved in permutations(parts) if len(parts) == 2 else ():
            exponent = linear_parts(log_of(curved, facts), unknown)
            if sign(curved, facts).positive and set(exponent) == {straight}:
                transform = transform_of(exponent[straight] * straight, problem.unknown, problem.conditions)
                a, b, c = (
                    transform.direction * k for k in (parts[curved], parts[straight] / exponent[straight], constant)
                )
                return transform, a, b, c
    raise Decline
