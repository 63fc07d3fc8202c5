"""A typed sampling law must be one. Its constant is solved for, and the range of its parameters inferred."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.syntax.printing import plain, prose_text

NORMAL = "exp(-(x - m)^2/2)/sqrt(2*pi)"
ROUNDED = "x[i] ~ density(0.3989*exp(-(x - m)^2/2))"


def formulas(text):
    return [plain(result.formula) for result in symbayes.derive(text)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x[i] ~ density(exp(-a*x), x > 0)", "integrates to 1/a, not to 1"),
        ("x[i] ~ density(a, x > 0)", "no finite number"),
        ("x[i] ~ pmf(p^x, x >= 0); assume 0 < p < 1", r"sum to 1/\(1 - p\)"),
        ("x[i] ~ density(a*exp(-a*x), 0 < x < 10); estimate a", "not to 1"),
        ("x[i] ~ density(a*exp(-a*x), 0 < x < 10); find E[mean(x)]", "not to 1"),
        ("x[i] ~ density(a*exp(-a*x), 0 < x < T); estimate a", "not to 1"),
        (f"x[i] ~ density({NORMAL}, x > 0); estimate m", "not to 1"),
        (f"x[i] ~ density({NORMAL}, x > -10); estimate m", "not to 1"),
        (f"x[i] ~ density({NORMAL}, x > -1000); find Fisher(m)", "not to 1"),
        ("x[i] ~ density(2*exp(-(x - m)^4)/gamma(1/4), x > -10); estimate m", "not to 1"),  # has no closed form
        ("x[i] ~ pmf(exp(-r)*r^x/factorial(x), 0 <= x <= 50); estimate r", "not to 1"),
        ("(x[i], y[i]) ~ density(a*exp(-a*y), 0 < x < y); estimate a", "integrates to 1/a"),
        ("X ~ density(x, 0 < x < 1); prove E[X] = 1/3", "integrates to 1/2"),
        ("X ~ pmf(x/14, 1 <= x <= m); find m", "not to 1"),
        (f"{ROUNDED}; find E[mean(x)]", "not to 1"),
        (f"{ROUNDED}; estimate m by moments", "not to 1"),
        ("y[i] ~ density(c*exp(-b*t[i]*y), y > 0); estimate b", r"needs c = b\*t\[i\], which is no constant"),
        ("Y ~ Normal(0, 1); X ~ density(Y*exp(-Y*x), x > 0); find P(X > 1)", "only where Y > 0"),
        ("x[i] ~ density(p*exp(-x) + (1 - p)*r*exp(-r*x), x > 0)", r"is negative when .* assume \.\.\. <= p <="),
        ("x[i] ~ pmf(exp(-m*x)*(m*x)^(x - 1)/factorial(x), x >= 1)", r"assume \.\.\. <= m <="),
    ],
)
def test_what_is_no_law_is_refused(text, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("X ~ density(c*(2*x - x^2), 0 < x < 5/2); find P(X > 2), Var(X)", "negative on part of its support"),
        ("X ~ density(sin(x), 0 < x < 5*pi/2); prove E[X] > 0", "near X = 3π/2"),
        ("X ~ pmf(c*(x - 2), 1 <= x <= 5); find E[X]", "at X = 1"),
        ("(X, Y) ~ density(c*(x - y), 0 < x < 2, 0 < y < 1); find E[X]", "near X = 0 and Y = 1"),
        ("X ~ density(a + b*x, 0 < x < 1); E[X] = 9/10; find a", "b ≤ 2"),
        ("X ~ density(c*x^2, 0 < x < 1); assume c > 5; find E[X]", "3 > 5"),
    ],
)
def test_a_law_that_cannot_exist_is_inconsistent(text, reason):
    assert all(each.status == "inconsistent" and reason in prose_text(each.reason) for each in symbayes.derive(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x[i] ~ density(c*x^t, 0 < x < 1); estimate t; find c", ["-n/sum(log(x[i])) - 1", "t + 1"]),
        ("x[i] ~ density(c*x^t, 0 < x < 1); find Fisher(t)", ["n/(t + 1)^2"]),
        ("x[i] ~ density(c*x^2, 0 < x < 1); find E[mean(x)]", ["3/4"]),
        ("X ~ density(c*x^2, 0 < x < 1); find c", ["3"]),
        ("X ~ pmf(c*x, 1 <= x <= 3); find c, E[X]", ["1/6", "7/3"]),
        ("X ~ pmf(c/x^2, x >= 1); find c", ["6/pi^2"]),
        ("X ~ pmf(k^2 if x = 1 else (9*k if x = 2 else 9*k^2), 1 <= x <= 3); find k", ["1/10"]),
        ("X ~ density(a + b*x, 0 < x < 1); E[X] = 3/5; find a, b", ["2/5", "6/5"]),
        ("X ~ density(x, 0 < x < k); find k", ["sqrt(2)"]),
        ("(X, Y) ~ density(c*x*y, x > 0, y > 0, x + y < 1); find c", ["24"]),
        ("(x[i], y[i]) ~ density(c*exp(-a*y), 0 < x < y); estimate a", ["2/mean(y)"]),
        ("x[i] ~ density(x*exp(-x/s)/s^2, x > 0)", ["mean(x)/2"]),
        ("x[i] ~ pmf(binomial(x + r - 1, x)*p^r*(1 - p)^x, x >= 0); estimate p", ["r/(mean(x) + r)"]),
        (f"{ROUNDED}; estimate m", ["mean(x)"]),
        (f"{ROUNDED}; m ~ density(1); find E[m | x]", ["mean(x)"]),
    ],
)
def test_what_a_law_leaves_unsaid_is_worked_out(text, expected):
    assert formulas(text) == expected


def test_the_constant_has_a_step_and_the_goal_keeps_its_name():
    derivation = symbayes.derive("X ~ density(c*x^2, 0 < x < 1); find c")
    assert prose_text(derivation.steps[1].reason).endswith("so c = 3.")
    assert plain(derivation["c"].subject) == "c"


@pytest.mark.parametrize(
    ("law", "data", "bound"),
    [
        ("x[i] ~ density((1 + t*cos(x))/(2*pi), 0 < x < 2*pi)", {"x": [0.1, 0.3, 2]}, 1),
        ("x[i] ~ density((1 + t*(3*x^2 - 1))/2, -1 < x < 1)", {"x": [0.1, 0.2]}, -0.5),
        ("x[i] ~ density((1 + t*(3*x^2 - 1))/2, -1 < x < 1)", {"x": [0.9, 0.5]}, 1),
        ("x[i] ~ density(t*exp(-x) + 2*(1 - t)*exp(-2*x), x > 0)", {"x": [1, 2]}, 2),
        ("x[i] ~ pmf((1 + t*(x - 1))/4 if x < 3 else 1/4, 0 <= x <= 3)", {"x": [2, 1]}, 1),
        ("(x[i], y[i]) ~ density(1 + t*(1 - 2*x)*(1 - 2*y), 0 < x < 1, 0 < y < 1)", {"x": [0.2], "y": [0.9]}, -1),
    ],
)
def test_an_inferred_range_bounds_the_estimate(law, data, bound):
    assert symbayes.derive(f"{law}; estimate t").evaluate(data) == {"t": pytest.approx(bound)}


@settings(max_examples=15)
@given(st.lists(st.integers(-4, 6), min_size=4, max_size=4), st.integers(1, 3))
def test_a_polynomial_is_a_density_exactly_if_it_keeps_its_sign(coefficients, top):
    heights = np.polyval(coefficients[::-1], np.linspace(0, top, 20001))
    mass, first = (sum(Fraction(c * top**k, k) for k, c in enumerate(coefficients, 1 + m)) for m in (0, 1))
    assume(mass != 0 and any(coefficients[1:]))
    polynomial = " + ".join(f"({c})*x^{k}" if k else f"({c})" for k, c in enumerate(coefficients))
    derivation = symbayes.derive(f"X ~ density(c*({polynomial}), 0 < x < {top}); find E[X]")
    if heights.min() < -1e-9 and heights.max() > 1e-9:
        assert derivation[0].status == "inconsistent"
    else:
        assert derivation.evaluate() == {"E[X]": pytest.approx(float(first / mass))}
