"""Integrals with sines and cosines in them, by Euler's formula."""

from dataclasses import replace
from itertools import product

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals.kernel import ONE, ZERO, Kernel
from symbayes.algebra.integrals.shapes import is_count, standard_integral
from symbayes.algebra.integrals.worked import Standard
from symbayes.algebra.logarithms import absolute, power_of
from symbayes.algebra.signs import Facts

_MOST_WAVES = 6


def with_waves(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """Sines and cosines multiply out into waves exp(i u), each of which joins the exponential that is there."""
    if found := _over_square(kernel, low, high, facts):
        return found
    x, angles, plain = kernel.variable, [], kernel
    for base, power in kernel.brackets.items():
        if not (isinstance(base, sympy.sin | sympy.cos) and is_count(power) and kernel.line(base.args[0])):
            return None
        angles += [base.args[0] - sympy.pi / 2 * int(isinstance(base, sympy.sin))] * int(power)
        plain = plain.with_power(base, ZERO)
    t = sympy.Dummy(real=True)
    rate = plain.exponent.get(x, ZERO)
    level = standard_integral(plain, low, high, facts)
    moved = standard_integral(replace(plain, exponent={**plain.exponent, x: t}), low, high, facts)
    if not (level and moved and is_count(plain.degree)) or moved.value.has(sympy.erf) or len(angles) > _MOST_WAVES:
        return None
    value, nonzero = ZERO, list[Expr]()
    for signs in product((1, -1), repeat=len(angles) - 1):
        angle = sympy.expand(sum_of(angles[0], *map(sympy.Mul, signs, angles[1:])))
        phase, frequency = angle.subs(x, 0), angle.diff(x)
        wave = level.value if frequency == 0 else moved.value.xreplace({t: rate + sympy.I * frequency})
        value += _real_part(sympy.exp(sympy.I * phase) * wave) / 2 ** (len(angles) - 1)
        nonzero += level.nonzero if frequency == 0 else [rate**2 + frequency**2] * bool(moved.nonzero)
    # Where the integral without the waves diverges, this one may still be 0, so that is no verdict.
    return Standard(
        "a trigonometric integral", sympy.expand_trig(value), (), (*level.converges, *level.positive), tuple(nonzero)
    )


def _over_square(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """One wave over c + d x², on the whole line."""
    bases = {power: base for base, power in kernel.powers.items()}
    if (low, high) != (-sympy.oo, sympy.oo) or kernel.exponent or len(kernel.powers) != 2 or bases.keys() != {1, -1}:
        return None
    wave, square = bases[ONE], kernel.binomial(bases[-ONE])
    if not (
        isinstance(wave, sympy.sin | sympy.cos) and (line := kernel.line(wave.args[0])) and square and square[2] == 2
    ):
        return None
    (phase, frequency), (c, d, _) = line, square
    width = power_of(c / d, ONE / 2, facts)
    value = sympy.pi / (d * width) * sympy.exp(-absolute(frequency, facts) * width) * wave.func(phase)
    return Standard("Laplace's integral", value, positive=(c, d))


def _real_part(expr: Expr) -> Expr:
    """Whatever does not hold i is real, though SymPy cannot tell that of a root or a logarithm."""
    doubtful = (each for each in expr.atoms(sympy.Pow, sympy.log) if not each.has(sympy.I) and not each.is_real)
    frozen = {each: sympy.Dummy(real=True) for each in doubtful}
    real = sympy.expand_complex(expr.xreplace(frozen)).as_independent(sympy.I, as_Add=True)[0]
    return real.xreplace({dummy: each for each, dummy in frozen.items()})
