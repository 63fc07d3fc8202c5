"""Results read as books give them, and keep their values."""

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.algebra.shortening import shortened, with_soft_thresholds
from symbayes.algebra.signs import Fact, Facts

a, b, c = sympy.symbols("a b c", real=True)
POSITIVE = Facts([Fact(each, ">") for each in (a, b, c)])
FACTORS = [
    *(sympy.S(-1), a, 1 / a, a - 1, a + 1, 1 - b, a**2 + a + 1, a**-3, 1 / (b - c - 5), a**c, b**-c, (a + b) ** c),
    *(sympy.exp(-a * b), sympy.exp(-a * c), sympy.exp(a) - 1, (sympy.exp(a) - 1) ** c, sympy.exp(a * b) - a - 1),
    *(b * sympy.exp(a) - sympy.exp(a) + 1, a**c - b**c, 1 / a - sympy.exp(-a) / a),
]
VALUES = st.fixed_dictionaries(dict.fromkeys((a, b, c), st.floats(0.1, 3)))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FACTORS), min_size=1, max_size=4), VALUES)
def test_a_shorter_form_has_the_same_value(factors, values):
    product = sympy.Mul(*factors)
    assert float(shortened(product, POSITIVE).subs(values)) == pytest.approx(float(product.subs(values)), abs=1e-7)


@pytest.mark.parametrize(("point", "shrunk"), [(-3, -1), (-1, 0), (0, 0), (2, 0), (5, 3)])
def test_a_soft_threshold_has_a_sign_and_a_size(point, shrunk):
    clamped = sympy.Max(a - b, 0) + sympy.Min(a + b, 0)
    found = with_soft_thresholds(clamped, Facts([Fact(b, ">=")]))
    assert found.has(sympy.sign) and found.subs({a: point, b: 2}) == shrunk
    assert with_soft_thresholds(clamped, Facts()) == clamped


@pytest.mark.parametrize(
    ("problem", "formula"),
    [
        ("k ~ Binomial(m, p); find Var(k)", "m*p*(1 - p)"),
        ("k ~ Binomial(m, p); find E[exp(t*k)]", "(1 - p + p*exp(t))^m"),
        ("X ~ Exponential(r); assume x > 0; find P(X <= x)", "1 - exp(-r*x)"),
        ("x[i] ~ Exponential(r); assume t > 0; find P(max(x) <= t)", "(1 - exp(-r*t))^n"),
        ("X ~ Poisson(r); find P(X >= 2)", "1 - (r + 1)*exp(-r)"),
        ("x[i] ~ Normal(mu, sigma^2); find E[hat(sigma^2)]", "(n - 1)*sigma^2/n"),
    ],
)
def test_a_result_is_written_as_in_a_book(problem, formula):
    assert symbayes.derive(problem).to_dict()["results"][-1]["formula"] == formula


def test_a_point_of_a_tabled_law_goes_by_its_letter_which_is_defined_once():
    derivation = symbayes.derive("x[i] ~ Normal(mu, 1); find Confidence(mu, 95%), Test(mu = 0 vs mu > 0, 5%)")
    assert "z₀.₀₂₅" in (text := str(derivation)) and "z₀.₀₅" in text and "quantile" not in text
    assert text.count("has probability α above it") == 1
    assert "quantile(Normal(0, 1), 0.975)" in str(derivation.to_dict()["results"])


def test_a_document_shows_a_soft_threshold_by_its_sign():
    derivation = symbayes.derive("x[i] ~ Normal(mu, 1); mu ~ Laplace(0, b); estimate mu")
    assert "sgn(x̄) max(|x̄| − 1/(n b), 0)" in str(derivation)
    assert derivation.evaluate(x=[-3, -2.5], b=1) == {"mu": pytest.approx(-2.25)}


def test_a_document_leaves_out_a_condition_that_the_support_makes_sure_of():
    text = str(symbayes.derive("x[i] ~ density(r*x^(r - 1), 0 < x < 1); assume r > 0; estimate r"))
    assert "provided" not in text
    assert "provided Σ xᵢ > 0" in str(symbayes.derive("x[i] ~ Poisson(exp(r)); estimate r"))
