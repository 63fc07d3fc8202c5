"""The derivative has the sign of a line plus an exponential, whose root is a value of Lambert's W."""

from itertools import permutations

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import sign
from symbayes.algebra.textbook import tidy
from symbayes.estimation.kernels import Kernel, kernel_of
from symbayes.estimation.line import Line, Peak
from symbayes.estimation.setting import Decline
from symbayes.estimation.slope import slope_of, turning_at
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Name, call, equal


def lambert_root(line: Line) -> Peak:
    """c + b t + a eᵗ bends one way only, so from a positive start to a negative end it changes sign once."""
    if line.integer:
        raise Decline
    slope, needs = slope_of(line), line.needs
    kernel, a, b, c = _line_and_exponential(slope.deciding, line)
    needs(-b)  # the root at which it falls is then on the principal branch of W
    for side in (-1, 1):
        for bound in line.interval.towards(side):
            t, inward = kernel.at(bound.value), -side * kernel.direction
            if t == sympy.oo:
                needs(-a)
            elif t != -sympy.oo:
                height = c + b * t + a * sympy.exp(t)
                needs(b + a * sympy.exp(t) if is_zero(height) else inward * height)
    shift, scale = (tidy(each / b, needs.closed) for each in (-c, a))
    root = kernel.inverse(shift - sympy.LambertW(scale * sympy.exp(shift), evaluate=False))
    w = Name("w")
    how = say("Set it to zero and solve, with Lambert's function: {}.", equal(call("LambertW", w * call("exp", w)), w))
    return Peak(root, turning_at(line, slope, root, how), single_hill=True)


def _line_and_exponential(expr: Expr, line: Line) -> tuple[Kernel, Expr, Expr, Expr]:
    """t, a, b and c, such that c + b t + a eᵗ is positive where the objective rises with t."""
    facts, unknown = line.needs.inside, line.unknown.__eq__
    whole = linear_parts(expr, unknown)
    for divisor in dict.fromkeys((sympy.S.One, *(core for core in whole if sign(core, facts).positive))):
        parts = {core / divisor: value for core, value in whole.items()}
        constant = parts.pop(sympy.S.One, sympy.S.Zero)
        for straight, curved in permutations(parts) if len(parts) == 2 else ():
            exponent = linear_parts(log_of(curved, facts), unknown)
            if sign(curved, facts).positive and set(exponent) == {straight}:
                kernel = kernel_of(exponent[straight] * straight, line.unknown, line.needs)
                a, b, c = (
                    kernel.direction * k for k in (parts[curved], parts[straight] / exponent[straight], constant)
                )
                return kernel, a, b, c
    raise Decline
