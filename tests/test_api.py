import math

import pandas as pd
import pytest
import sympy

import symbayes

GAUSSIAN = "x[i] ~ Normal(mu, sigma^2)"


def test_values_are_sympy_expressions_in_the_given_symbols():
    d = symbayes.derive(GAUSSIAN)
    x, n = d.symbols["x"], d.symbols["n"]
    assert d["σ²"].value.subs(n, 2).doit().subs({x[1]: 1, x[2]: 4}) == sympy.Rational(9, 4)


def test_a_missing_result_lists_those_there_are():
    with pytest.raises(symbayes.SymbayesError, match=r"mu; sigma\^2"):
        symbayes.derive(GAUSSIAN)["tau"]


def test_evaluate_takes_mappings_frames_and_keywords():
    d, sample = symbayes.derive(GAUSSIAN), [4.1, 5.0, 6.2]
    for got in (d.evaluate({"x": sample}), d.evaluate(pd.DataFrame({"x": sample})), d.evaluate(x=sample)):
        assert got == pytest.approx({"mu": 5.1, "sigma^2": 0.74})


def test_counts_keep_their_bars():
    (result,) = symbayes.derive("likelihood theta^|T| (1 - theta)^|H|; estimate theta").to_dict()["results"]
    assert result["formula"] == "T/(T + H)"
    assert result["latex"].count("T") == 2
    assert result["latex"].count("|") + result["latex"].count("vert") == 6


def test_sympy_likelihoods_come_back_in_the_users_symbols():
    theta, tails, heads = sympy.symbols("theta T H", positive=True)
    coin = theta**tails * (1 - theta) ** heads
    assert symbayes.mle(coin, theta)[theta].value == tails / (tails + heads)
    mode = symbayes.map_estimate(coin, theta, prior="Beta(a, b)")
    assert mode.evaluate(T=3, H=7, a=2, b=3) == pytest.approx({"theta": 4 / 13})
    assert symbayes.map_estimate(coin, theta, prior=6 * theta * (1 - theta)).evaluate(T=3, H=7)["theta"] == 1 / 3


def test_a_sympy_sum():
    rate, n, i, x = sympy.Symbol("lambda", positive=True), *sympy.symbols("n i", integer=True), sympy.IndexedBase("x")
    d = symbayes.mle(sympy.Sum(sympy.log(rate) - rate * x[i], (i, 1, n)), rate, log=True, assume="x[i] > 0")
    assert d[0].value.subs(n, 2).doit().subs({x[1]: 1, x[2]: 4}) == sympy.Rational(2, 5)


def test_a_python_function():
    def likelihood(rate, k, t):
        return (rate * t) ** k * math.exp(-rate * t)

    assert symbayes.mle(likelihood, "rate", assume="t > 0, k > 0").evaluate(k=6, t=4) == pytest.approx({"rate": 1.5})


def test_a_symbol_that_would_be_misread_is_refused():
    p, odd = sympy.Symbol("p"), sympy.Symbol("a b")
    with pytest.raises(symbayes.SymbayesError, match="plain name"):
        symbayes.mle(p**odd * (1 - p), p)


def test_export_stays_a_function_once_it_has_been_used():
    for _ in range(2):
        assert "def estimate" in symbayes.export(symbayes.derive(GAUSSIAN), "numpy")


def test_a_law_with_no_density_has_no_likelihood():
    with pytest.raises(symbayes.SymbayesError, match="no density"):
        symbayes.derive("x[i] ~ any(mean=mu, var=1); estimate mu")


def test_the_mean_is_defined_once():
    assert str(symbayes.derive(GAUSSIAN + "; estimate mu; find Confidence(mu, 95%)")).count("x̄ = (1/n) Σ xᵢ") == 1
