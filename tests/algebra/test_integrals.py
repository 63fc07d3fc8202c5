"""Integrals and series against quadrature and direct summation."""

import mpmath
import pytest
import sympy
from sympy import Abs, Max, Piecewise, Rational, binomial, cos, exp, factorial, gamma, log, oo, sin, sqrt

from symbayes.algebra.bridge import symbol
from symbayes.algebra.integrals import Diverges, Unworkable, integral, series, tidy
from symbayes.algebra.signs import Fact, Facts

x, a, b, c, p, m, t = map(symbol, "xabcpmt")
FACTS = Facts([*(Fact(each, ">") for each in (a, b, c, p, 1 - p, m)), Fact(m, "integer")])
POINT = {a: Rational(7, 2), b: Rational(13, 10), c: Rational(4, 5), p: Rational(3, 10), m: 6, t: Rational(-2, 5)}


def when(condition):
    return Piecewise((1, condition), (0, True))


INTEGRALS = [
    (sympy.tan(x), 0, 1),
    (sympy.tan(x + 2), 0, 1),
    (sympy.erf(1 - 2 * x) ** 2 * exp(-((1 - 2 * x) ** 2)), 0, oo),
    (sympy.atan(x) ** 3 / (1 + x**2), -1, oo),
    (x**2 + a * x, t, b),
    (x ** (a - 1), 0, b),
    (x ** (-a - 1) * (x - t) ** 2, c, oo),
    (1 / x, c, c + b),
    (log(x) / x, 1, 1 + b),
    (x ** (a - 1) * exp(-b * x), 0, oo),
    ((x - a / b) ** 3 * x ** (a - 1) * exp(-b * x), 0, oo),
    (x ** (-a) * exp(-b / x), 0, oo),
    (x * (x / b) ** (a - 1) * exp(-((x / b) ** a)), 0, oo),
    ((x / b) ** (a - 1) * exp(-((x / b) ** a)), 0, c),
    (log(x) ** 2 * x ** (a - 1) * exp(-b * x), 0, oo),
    (x**2 * exp(-b * (x - t)), t, oo),
    (x ** (a - 1) * (1 - x) ** (b + 1), 0, 1),
    (log(x) * log(1 - x) * x**a * (1 - x) ** b, 0, 1),
    (x**b * (1 - x**a) ** c, 0, 1),
    ((x - t) ** a * (b - x) ** c, t, b),
    (x**b / (c + x) ** (a + b), 0, oo),
    (log(1 + x) / (1 + x) ** a, 0, oo),
    (x * (1 + x) ** a, 0, b),
    ((-log(x)) ** b * x**a, 0, 1),
    (x**4 * exp(-((x - t) ** 2) / (2 * b**2)), -oo, oo),
    (x * exp(-((x - t) ** 2) / (2 * b**2)), c, oo),
    (exp(t * x) * exp(-(x**2) / 2), -oo, c),
    (x * exp(-((log(x) - t) ** 2) / b), 0, oo),
    (exp(-((log(x) - t) ** 2) / b) / x, 0, c),
    (x**2 * (b + c * (x - t) ** 2) ** -a, -oo, oo),
    (1 / (1 + ((x - t) / b) ** 2), -oo, c),
    (x**2 * exp(-(x - t) / b) / (1 + exp(-(x - t) / b)) ** 2, -oo, oo),
    (exp(-(x - t) / b) / (1 + exp(-(x - t) / b)) ** 2, -oo, c),
    (x * exp(-(x - t) / b - exp(-(x - t) / b)), -oo, oo),
    (x * (1 - exp(-b * x)) ** a * exp(-b * x), 0, oo),
    (sqrt(x) * exp(-b * (x - a) ** 2 / x), 0, oo),
    (x**2 * exp(-Abs(x - t) / b), -oo, oo),
    (Abs(x - t) * exp(-x), 0, oo),
    (Abs(x - c) * exp(-x), 0, oo),
    (Max(x, c) * x, 0, b),
    (when(log(x) > t) * exp(-x), 0, oo),
    (x / (1 + x**3), 0, 1),
    (x / ((1 + x) * (1 + x**2)), 0, oo),
    (1 / (x**2 - 4), -1, p),
    (sqrt(x) / (1 + x), 0, b),
    (sqrt(x) * exp(-x), 0, c),
    (x**2 * sqrt(b**2 - x**2), -b, b),
    (sqrt(1 - x**2), -1, p),
    ((b + x**2) ** Rational(-3, 2), -oo, t),
    (x * (1 + t * cos(x)), 0, 2 * sympy.pi),
    (sin(x) ** 2 * cos(b * x + t), 0, c),
    (x * cos(t * x) * exp(-b * x), 0, oo),
    (x * sin(t * x) * exp(-((x - c) ** 2) / b), -oo, oo),
    (1 / sympy.cosh((x - t) / b), -oo, c),
    (x * log(1 + x), 0, b),
    (sympy.atan(x), t, 1),
]
SERIES = [
    (x**3 * b**x / factorial(x), 0, oo),
    (x * b**x / factorial(x), 1, oo),
    (b**x / factorial(x) / (x + 1), 0, oo),
    (exp(t * x) * b**x / factorial(x), 0, oo),
    (x**2 * (1 - p) ** (x - 1), 1, oo),
    ((1 - p) ** x / x, 1, oo),
    (x * p**x, 0, m),
    (x**2 * binomial(x + a - 1, x) * p**x, 0, oo),
    ((x - m * p) ** 2 * binomial(m, x) * p**x * (1 - p) ** (m - x), 0, m),
    (binomial(m, x) * p**x * (1 - p) ** (m - x) / (x + 1), 0, m),
    (x * binomial(m, x) * gamma(x + a) * gamma(m - x + b), 0, m),
    (gamma(x + b) / gamma(x + b + a + 9), 0, oo),
    (x**3 + x, 1, m),
    (when(x > 2) * b**x / factorial(x), 0, oo),
    (when(x > m) * p**x, 1, oo),
    (when(sympy.Eq(x, m)) * b**x / factorial(x), 0, oo),
    (Abs(x - 3) * p**x, 0, oo),
    (p ** Abs(x), -oo, oo),
    (b / (x * (x + 1) * (x + 2)), 1, m),
    (1 / x**8, 1, oo),
    (1 / (2 * x + 1) ** 2, 0, m),
    (b ** (2 * x) / factorial(2 * x), 0, oo),
    (b**x / factorial(2 * x + 1), 0, oo),
    (binomial(2 * x, x) / 8**x, 0, oo),
]


def at_point(found):
    assert all(condition.subs(POINT) for condition in found.conditions)
    return float(tidy(found.value, FACTS).subs(POINT))


@pytest.mark.parametrize(("body", "low", "high"), INTEGRALS, ids=str)
def test_an_integral_agrees_with_quadrature(body, low, high):
    start, stop = (float(sympy.S(end).subs(POINT)) for end in (low, high))
    kinks = [point for point in (-0.4, float(exp(POINT[t])), 0.8) if start < point < stop]
    function = sympy.lambdify(x, body.subs(POINT), "mpmath")
    if start == -mpmath.inf and body.has(exp):
        start, stop = -60, min(stop, 60)  # a double exponential cannot be evaluated far out
        kinks = sorted({*kinks, *range(-50, int(stop), 5)})
    expected = mpmath.quad(function, [start, *kinks, stop])
    assert at_point(integral(body, x, low, high, FACTS)) == pytest.approx(float(expected.real), rel=1e-6)


@pytest.mark.parametrize(("body", "low", "high"), SERIES, ids=str)
def test_a_series_agrees_with_its_terms(body, low, high):
    function = sympy.lambdify(x, body.subs(POINT), "mpmath")
    terms = range(int(max(low, -120)), int(min(sympy.S(high).subs(POINT), 120)) + 1)
    expected = sum(function(mpmath.mpf(k)) for k in terms)
    assert at_point(series(body, x, low, high, FACTS)) == pytest.approx(float(expected), rel=1e-7)


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        (1 / x, 0, 1),
        (1 / x, 0, oo),
        (x**a, 0, oo),
        (x**-2, -1, 1),
        (sympy.S.One, -oo, oo),
        (exp(-x) / x, 0, oo),
        (exp(b * x), 0, oo),
        (x / (1 + x**2), -oo, oo),
        (x**2 / (1 + (x - t) ** 2), -oo, oo),
        (exp(-(x**2)) / x, -oo, oo),
        (1 / (x * (1 - x)), 0, 1),
        (exp(-x) / (x * (1 + x)), 0, oo),
        (1 / (x**2 - 2), 0, 2),
        (x**3 / ((1 + x**2) * (2 + x**2)), -oo, oo),
    ],
    ids=str,
)
def test_divergence_is_reported(body, low, high):
    with pytest.raises(Diverges):
        integral(body, x, low, high, FACTS)


@pytest.mark.parametrize("body", [(1 + b) ** x, x, 2**x * Rational(1, 2) ** x, 1 / (x * factorial(x))], ids=str)
def test_a_diverging_series_is_reported(body):
    with pytest.raises(Diverges):
        series(body, x, 0, oo, FACTS)


@pytest.mark.parametrize(
    ("body", "high"), [((exp(-x) - exp(-2 * x)) * x ** (-1 - p), oo), (x**a * log(x) / (1 - x), 1)], ids=str
)
def test_an_infinity_that_something_cancels_is_not_called_divergence(body, high):
    with pytest.raises(Unworkable):
        integral(body, x, 0, high, FACTS)


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        (sin(x) / x, 0, oo),  # converges, but not absolutely
        (sin(x), -oo, oo),  # has a principal value only
        (sympy.tan(x), 0, sympy.pi),
        (x**2 / (1 + t * x), 0, 1),  # has a pole for some t
        (1 / (x**2 - 4), 0, b),
    ],
    ids=str,
)
def test_no_value_is_given_that_fails_for_some_symbols_or_is_only_conditional(body, low, high):
    with pytest.raises((Unworkable, Diverges)):
        integral(body, x, low, high, FACTS)


def test_a_frequency_that_may_be_zero_becomes_a_condition():
    (condition,) = integral(cos(t * x), x, 0, 1, FACTS).conditions
    assert [bool(condition.subs(t, value)) for value in (0, 1)] == [False, True]


def test_an_undecided_convergence_becomes_a_condition():
    (condition,) = integral(x**-a, x, 1, oo, FACTS).conditions
    assert [bool(condition.subs(a, value)) for value in (1, Rational(11, 10))] == [False, True]


def test_gamma_functions_and_powers_cancel():
    assert tidy(b**a * gamma(a + 2) / (gamma(a) * b ** (a + 2)), FACTS) == a * (a + 1) / b**2
    assert tidy((1 - p) ** m * (1 + p / (1 - p)) ** (m - 1), FACTS) == 1 - p
