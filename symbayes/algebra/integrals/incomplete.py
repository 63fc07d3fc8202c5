"""Parts of the gamma and beta integrals, as distribution functions. They are for where no elementary form is found."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy
from sympy import gamma, oo, sqrt

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.cdf import Cdf, cdf
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals.kernel import ONE, TWO, ZERO, Kernel, kernel_of
from symbayes.algebra.integrals.shapes import is_count
from symbayes.algebra.integrals.substitutions import Part, to_vertex
from symbayes.algebra.integrals.worked import Standard
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import Facts, sign, strict_sign

_BETA = "the incomplete beta integral"


def incomplete_gamma(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^(a - 1) exp(-b x^k) on part of the positive numbers."""
    terms = kernel.terms(kernel.exponent)
    if kernel.brackets or not terms or len(terms) > 1 or not sign(low, facts).nonnegative:
        return None
    ((k, coefficient),) = terms.items()
    if not (way := strict_sign(k, facts)):
        return None
    shape, rate = factored((kernel.degree + 1) / k), -coefficient

    def share(end: Expr) -> Expr:
        power = end if end in (0, oo) else end ** (way * k)
        if way < 0:
            return cdf("InverseGamma", power, shape=shape, scale=rate)
        if 2 * rate == 1:
            return cdf("ChiSquared", power, df=2 * shape)
        spread = {"scale": 1 / rate} if rate.as_numer_denom()[0] == 1 != rate else {"rate": rate}
        return cdf("Gamma", power, shape=shape, **spread)

    value = gamma(shape) / (way * k * rate**shape) * (share(high) - share(low))
    return Standard("the incomplete gamma integral", value, positive=(shape, rate))


def incomplete_beta(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^(a - 1) (c + d x^k)^p on part of the positive numbers: a beta law's kernel if d < 0, and an F law's if not."""
    if not (found := _one_bracket(kernel)) or not sign(low, facts).nonnegative:
        return None
    c, d, k, power = found
    if not sign(k, facts).positive or not (way := strict_sign(d, facts)):
        return None
    a, scale = factored((kernel.degree + 1) / k), way * c / d
    b = sympy.expand(power + 1 if way < 0 else -power - a)
    # Past the root of the bracket, a whole power would go on where the beta law has stopped.
    if way < 0 and (high == oo or not sign(c + d * high**k, facts).nonnegative):
        return None

    def share(end: Expr) -> Expr:
        z = end if end in (0, oo) else end**k / scale
        if way < 0:
            return cdf("Beta", factored(z), a=a, b=b)
        return cdf("F", z if z == oo else factored(z * b / a), d1=2 * a, d2=2 * b)

    value = c**power * scale**a * gamma(a) * gamma(b) / (k * gamma(a + b)) * (share(high) - share(low))
    return Standard(_BETA, value, positive=(a, b, c))


def incomplete_student(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^m (c + d x²)^p on any interval. Each x² is the bracket less c, over d."""
    if not (found := _one_bracket(kernel)) or found[2] != 2 or not is_count(kernel.degree):
        return None
    c, d, _, power = found
    if not sign(d, facts).positive:
        return None

    def primitive(end: Expr, m: int, p: Expr) -> Expr:
        if m > 1:
            return (primitive(end, m - 2, p + 1) - c * primitive(end, m - 2, p)) / d
        if m:
            return ZERO if end.is_infinite else (c + d * end**2) ** (p + 1) / (2 * d * (p + 1))
        df = sympy.expand(-2 * p - 1)
        z = end if end.is_infinite else end * power_of(factored(df * d / c), ONE / TWO, facts)
        return c**p * sqrt(sympy.pi * c / d) * gamma(df / 2) / gamma(-p) * cdf("StudentT", z, df=df)

    m = int(kernel.degree)
    return Standard(_BETA, primitive(high, m, power) - primitive(low, m, power), positive=(c, -2 * power - 1 - m))


def gamma_race(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^(b - 1) exp(-s x) times a gamma law's distribution function: the chance that one gamma is below another."""
    x = kernel.variable
    if (low, high) != (0, oo) or list(kernel.brackets.values()) != [1] or kernel.exponent.keys() != {x}:
        return None
    (function,) = kernel.brackets
    if not isinstance(function, Cdf) or function.law.written.name not in ("Gamma", "ChiSquared"):
        return None
    slots = function.slots
    a = slots.get("shape") or slots["df"] / 2
    b, s, r = (
        kernel.degree + 1,
        -kernel.exponent[x],
        function.bound / x * slots.get("rate", 1 / slots.get("scale", TWO)),
    )
    if a.has(x) or r.has(x):
        return None
    return Standard(_BETA, gamma(b) / s**b * cdf("Beta", factored(r / (r + s)), a=a, b=b), positive=(b, s, r))


def _one_bracket(kernel: Kernel) -> tuple[Expr, Expr, Expr, Expr] | None:
    """(c, d, k, p) where the kernel is a power of x times (c + d x^k)^p."""
    if kernel.exponent or len(kernel.brackets) != 1:
        return None
    ((base, power),) = kernel.brackets.items()
    found = kernel.binomial(base)
    return found and (*found, power)


_SHAPES: tuple[Callable[[Kernel, Expr, Expr, Facts], Standard | None], ...] = (
    incomplete_gamma,
    incomplete_student,
    incomplete_beta,
    gamma_race,
)


def incomplete_integrals(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Iterator[Standard]:
    return filter(None, (shape(kernel, low, high, facts) for shape in _SHAPES))


def of_cdf(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Part | None:
    """u = F(x), where the integrand is a law's density times a function of its distribution function F."""
    x, u = kernel.variable, sympy.Dummy(real=True)
    match [each for each in kernel.shape.atoms(Cdf) if each.has(x)]:
        case [function] if function.bound == x and not (function.law.discrete or function.at(u).has(x)):
            first, last = function.ends
            gaps = [x - first] * (first != -oo) + [last - x] * (last != oo)
            rest = kernel_of(kernel.shape.xreplace({function: u}) / function.density, x, facts)
            left = (*rest.powers.values(), *rest.exponent.values())
            if all(sign(gap, facts).positive for gap in gaps) and all(map(is_zero, left)):
                return Part(rest.constant.xreplace({u: x}), function.at(low), function.at(high))
    return None


def recentred(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Part | None:
    """Measured from a quadratic bracket's vertex, or from the root of a linear one that has no whole power."""
    x = kernel.variable
    if parts := to_vertex(kernel, low, high, facts):
        return parts[0]
    lines = [line for base, power in kernel.brackets.items() if not is_count(power) and (line := kernel.line(base))]
    if not lines or not is_count(kernel.degree):
        return None
    c, d = max(lines, key=lambda line: strict_sign(line[1], facts))
    if not (way := strict_sign(d, facts)):
        return None
    root = factored(-c / d)
    moved = {base: sympy.expand(base.xreplace({x: root + way * x})) for base in kernel.powers}
    rest = replace(kernel, powers={}).shape.xreplace({x: root + way * x})
    body = rest * product_of(*(moved[base] ** power for base, power in kernel.powers.items()))
    return Part(body, *(way * (end if end.is_infinite else end - root) for end in (low, high)[::way]))
