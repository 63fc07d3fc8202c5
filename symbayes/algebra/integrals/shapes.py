"""The standard integrals. Each takes a kernel without its constant, and declines unless it has the right shape."""

import sympy
from sympy import exp, gamma, oo, pi, sqrt

from symbayes.algebra.arithmetic import opposite_of, product_of, quotient_of, raised_to
from symbayes.algebra.bridge import FUNCTIONS, Expr
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals.kernel import ONE, TWO, ZERO, Kernel, exponential
from symbayes.algebra.integrals.worked import Standard
from symbayes.algebra.signs import Facts, sign


def power_rule(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """(c + d x)^p."""
    if kernel.exponent or len(kernel.powers) > 1:
        return None
    base, power = next(iter(kernel.powers.items()), (kernel.variable, ZERO))
    if not (line := kernel.line(base)):
        return None
    c, d = line
    raised, name = power + 1, "the power rule"
    ends, converges, positive = [], [], []
    if is_count(power):
        if low == -oo or high == oo:
            return Standard(name, oo, converges=(-ONE,))
        value = ((c + d * high) ** raised - (c + d * low) ** raised) / (d * raised)
        return Standard(name, value) if sign(d, facts).nonzero else None
    flip = -1 if power.is_Integer and sign(base, facts).nonpositive else 1
    for end in (low, high):
        at = oo if end.is_infinite else flip * factored(c + d * end)
        if at in (oo, 0):
            converges.append(raised if at == 0 else -raised)
            ends.append(ZERO)
            continue
        if not sign(raised, facts).positive:
            positive.append(at)
        ends.append(sympy.log(at) if raised == 0 else quotient_of(raised_to(at, raised), raised))
    if len(converges) == 2:
        converges = [-ONE]
    nonzero = (d,) if converges or raised == 0 else (d, raised)
    value = (ends[1] - ends[0]) / d * (flip**raised if flip < 0 else 1)
    return Standard(name, value, tuple(converges), tuple(positive), nonzero)


def gamma_integral(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^(a - 1) exp(-b x^k) on the positive numbers."""
    terms = kernel.terms(kernel.exponent)
    if (low, high) != (0, oo) or kernel.brackets or not terms or len(terms) > 1:
        return None
    ((k, coefficient),) = terms.items()
    size = -k if sign(k, facts).negative else k
    shape = (kernel.degree + 1) / k
    value = quotient_of(gamma(shape), product_of(size, raised_to(opposite_of(coefficient), shape)))
    return Standard("the gamma integral", value, (shape, -coefficient), (size,))


def beta_integral(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^(a - 1) (c + d x^k)^p, from 0 to where the bracket vanishes or, if it never does, to infinity."""
    if low != 0 or kernel.exponent or len(kernel.brackets) != 1:
        return None
    ((base, power),) = kernel.brackets.items()
    if not (found := kernel.binomial(base)):
        return None
    c, d, k = found
    a = (kernel.degree + 1) / k
    if high == oo:
        b, scale, size = -power - a, c / d, -k if sign(k, facts).negative else k
        positive: tuple[Expr, ...] = (c, d, size)
    elif is_zero(c + d * high**k):
        b, scale, size = power + 1, -c / d, k
        positive = (c, k)
    else:
        return None
    whole = FUNCTIONS["gamma"](a + b)  # which refuses at once the factorial of a million
    value = c**power * scale**a * gamma(a) * gamma(b) / (size * whole)
    return Standard("the beta integral", value, (a, b), positive)


def gaussian_integral(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^m exp(-a x² + b x), by completing the square and integrating by parts."""
    terms = kernel.terms(kernel.exponent)
    if kernel.brackets or not is_count(kernel.degree) or not terms or terms.keys() - {1} != {2}:
        return None
    a, b = -terms[TWO], terms.get(ONE, ZERO)
    centre = b / (2 * a)

    def edge(end: Expr, degree: int) -> Expr:
        return ZERO if end.is_infinite else end**degree * exp(-a * (end - centre) ** 2)

    def area(end: Expr) -> Expr:
        return sympy.sign(end) if end.is_infinite else sympy.erf(sqrt(a) * (end - centre))

    before, current = ZERO, sqrt(pi) / sqrt(a) * (area(high) - area(low)) / 2
    for m in range(int(kernel.degree)):
        before, current = current, centre * current + (m * before + edge(low, m) - edge(high, m)) / (2 * a)
    value = exponential(b**2 / (4 * a)) * current
    if low == -oo or high == oo:
        return Standard("the Gaussian integral", value, converges=(a,))
    return Standard("the Gaussian integral", value, positive=(a,))


def by_parts(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^m exp(b x)."""
    if kernel.brackets or not is_count(kernel.degree) or kernel.exponent.keys() != {kernel.variable}:
        return None
    m, b = int(kernel.degree), kernel.exponent[kernel.variable]

    def primitive(end: Expr) -> Expr:
        if end.is_infinite:
            return ZERO
        return exponential(b * end) * sum(sympy.ff(m, j) * end ** (m - j) / (b * (-b) ** j) for j in range(m + 1))

    converges = (b,) * (low == -oo) + (-b,) * (high == oo)
    name = "integration by parts" if m else "the integral of an exponential"
    return Standard(name, primitive(high) - primitive(low), converges, nonzero=() if converges else (b,))


def bessel_integral(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """x^(v - 1) exp(-a x - b/x) on the positive numbers, which is elementary when v is half an odd number."""
    terms, order = kernel.terms(kernel.exponent), kernel.degree + 1
    if (low, high) != (0, oo) or kernel.brackets or not terms or terms.keys() != {1, -1}:
        return None
    if not (order.is_Rational and order.q == 2):
        return None
    a, b = -terms[ONE], -terms[-ONE]
    z, m = 2 * sqrt(a) * sqrt(b), int(abs(order))
    polynomial = sum(sympy.binomial(m, j) * sympy.rf(m + 1, j) / (2 * z) ** j for j in range(m + 1))
    value = (b / a) ** (order / 2) * sqrt(2 * pi / z) * exp(-z) * polynomial
    return Standard("the inverse Gaussian integral", value, positive=(a, b))


def arctangent(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """1/(c + d x²)."""
    if kernel.exponent or list(kernel.powers.values()) != [-1]:
        return None
    found = kernel.binomial(next(iter(kernel.powers)))
    if not found or found[2] != 2:
        return None
    c, d, _ = found
    start, stop = (sympy.atan(end if end.is_infinite else end * sqrt(d / c)) for end in (low, high))
    return Standard("the arctangent integral", (stop - start) / sqrt(c * d), positive=(c, d))


def is_count(expr: Expr) -> bool:
    return bool(expr.is_Integer and expr >= 0)


def standard_integral(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    shapes = (power_rule, gamma_integral, beta_integral, gaussian_integral, by_parts, bessel_integral, arctangent)
    return next(filter(None, (shape(kernel, low, high, facts) for shape in shapes)), None)
