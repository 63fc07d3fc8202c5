"""`find diff(...)`, `Gradient` and `Hessian` of scalars, against finite differences in high precision."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes


def sigmoid(z):
    return 1 / (1 + mpmath.exp(-z))


def result_of(text):
    return symbayes.derive(text).to_dict()["results"][0]


def value_of(derivation, **data):
    (value,) = derivation.evaluate(**data).values()
    return value


UNARY = {
    "exp(-({})^2)": lambda u: mpmath.exp(-(u**2)),
    "log(1 + ({})^2)": lambda u: mpmath.log(1 + u**2),
    "sqrt(2 + ({})^2)": lambda u: mpmath.sqrt(2 + u**2),
    "sigmoid({})": sigmoid,
    "tanh({})": mpmath.tanh,
    "sin({})": mpmath.sin,
    "atan({})": mpmath.atan,
    "Phi({})": mpmath.ncdf,
    "-({})^3": lambda u: -(u**3),
    "2^sin({})": lambda u: 2 ** mpmath.sin(u),
    "3/(1 + exp({}))": lambda u: 3 / (1 + mpmath.exp(u)),
}
BINARY = {
    "({}) - ({})": lambda u, v: u - v,
    "({})*({})": lambda u, v: u * v,
    "({})/(2 + cos({}))": lambda u, v: u / (2 + mpmath.cos(v)),
    "(1 + ({})^2)^sin({})": lambda u, v: (1 + u**2) ** mpmath.sin(v),
}
LEAVES = [("x", lambda x: x), ("a*x + 1", lambda x: x * 3 / 4 + 1), ("1 - x/a", lambda x: 1 - x * 4 / 3)]


def combined(table, form, *parts):
    return form.format(*(text for text, _ in parts)), lambda x: table[form](*(each(x) for _, each in parts))


FORMULAS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(combined, st.just(UNARY), st.sampled_from(list(UNARY)), inner)
        | st.builds(combined, st.just(BINARY), st.sampled_from(list(BINARY)), inner, inner)
    ),
    max_leaves=3,
)


@given(FORMULAS, st.integers(1, 2))
@settings(max_examples=30, deadline=None, derandomize=True)
def test_any_formula(formula, order):
    text, function = formula
    data = {"x": 0.375} | ({"a": 0.75} if "a*" in text or "/a" in text else {})
    with mpmath.workdps(40):
        expected = float(mpmath.diff(function, mpmath.mpf(0.375), order))
    assert value_of(symbayes.derive(f"find diff({text}, x, {order})"), **data) == pytest.approx(expected, abs=1e-9)


LOG_LOSS = "-y*log(sigmoid(w*x)) - (1 - y)*log(1 - sigmoid(w*x))"


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("find diff(sigmoid(a*x + b), x)", "a*sigmoid(a*x + b)*(1 - sigmoid(a*x + b))"),
        ("assume 0 < p < 1; find d/dp (-y*log(p) - (1 - y)*log(1 - p))", "(p - y)/(p*(1 - p))"),
        (f"find Gradient({LOG_LOSS}, w)", "x*(sigmoid(w*x) - y)"),
        (f"find Hessian({LOG_LOSS}, w)", "x^2*sigmoid(w*x)*(1 - sigmoid(w*x))"),
        ("find diff(sum((y[i] - a*x[i] - b)^2), a)", "-2*sum(x[i]*(y[i] - a*x[i] - b))"),
        ("find diff(x^n, x)", "n*x^(n - 1)"),
        ("find diff(x^3*y^2, x, y)", "6*x^2*y"),
        ("f = x^3*y; find Hessian(f, x)", "6*x*y"),
        ("find diff(max(0, 1 - y*w), w)", "-y if 1 - y*w > 0 else 0"),
        ("x[i] ~ Poisson(lam); find Hessian(lam)", "-sum(x[i])/lam^2"),
        ("x[i] ~ Poisson(lam); find Gradient(lam)", "sum(x[i])/lam - n"),
    ],
)
def test_a_result_is_as_a_book_has_it(text, formula):
    derivation = symbayes.derive(text)
    assert derivation.to_dict()["results"][0]["formula"] == formula
    assert derivation.audit() == []
    assert symbayes.check(derivation, formula).status == "correct"
    assert symbayes.check(derivation, f"1 + ({formula})").status == "incorrect"


def test_the_rules_come_from_the_outside_in():
    text = str(symbayes.derive("find d/dx (x^2*log(x))"))
    places = [text.index(rule) for rule in ("product rule", "Differentiate the logarithm", "Simplify")]
    assert places == sorted(places)


def test_a_kink_has_no_derivative():
    derivation = symbayes.derive("find diff(abs(x - a), x)")
    assert value_of(derivation, x=1, a=2) == -1
    with pytest.raises(symbayes.SymbayesError, match="x != a"):
        derivation.evaluate(x=2, a=2)


@pytest.mark.parametrize(("r", "slope"), [(0, 0), (0.5, 0.5), (-3, -1)])
def test_a_kink_in_a_case_that_is_not_used_does_no_harm(r, slope):
    assert value_of(symbayes.derive("find diff(r^2/2 if abs(r) <= 1 else abs(r) - 1/2, r)"), r=r) == slope


def test_several_variables_give_a_result_for_each_entry():
    derivation = symbayes.derive("find Gradient(x^2*y + y^3, x, y), Hessian(x^2*y + y^3, (x, y))")
    assert list(derivation.evaluate(x=1, y=2).values()) == [4, 13, 4, 2, 12]


def test_the_hessian_of_a_log_likelihood():
    x, at, h = np.array([1.0, 2.5, -0.3]), np.array([0.4, 2.25]), 1e-4

    def height(point):
        return stats.norm.logpdf(x, point[0], np.sqrt(point[1])).sum()

    moves = h * np.eye(2)
    expected = [
        (height(at + u + v) - height(at + u - v) - height(at - u + v) + height(at - u - v)) / (4 * h * h)
        for u in moves
        for v in moves
    ]
    derivation = symbayes.derive("x[i] ~ Normal(mu, sigma^2); find Hessian(mu, sigma^2)")
    assert value_of(derivation, x=x, mu=0.4, sigma=1.5) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("Gradient(log(sigmoid(x)), x) = 1 - sigmoid(x)", "proved"),
        ("Hessian(log(1 + exp(x)), x) >= 0", "proved"),
        ("diff(x^x, x) = x^x", "refuted"),
    ],
)
def test_claims(claim, status):
    assert result_of(f"prove {claim}")["status"] == status
