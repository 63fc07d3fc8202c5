"""A claim means what was typed: no verdict rests on a statement that was dropped, and `prove` agrees with `find`."""

from fractions import Fraction
from pathlib import Path
from statistics import mean, median

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes

NETWORK = Path(__file__).parents[2] / "derivations" / "probability"


def status(text):
    return symbayes.derive(text).to_dict()["results"][-1]["status"]


@pytest.mark.parametrize(
    "text",
    [
        "Y = 2*X; prove pdf(Y = y) = pdf(X = y/2)/2",
        "prove pdf(2*X = y) = pdf(X = y/2)/2",
        "prove pdf(y = 2*X) = pdf(X = y/2)/2",
        "assume 2*X = Y; prove pdf(Y = y) = pdf(X = y/2)/2",
        "assume Y - 2*X = 0; prove pdf(Y = y) = pdf(X = y/2)/2",
        "assume P(Y = 2*X) = 1; prove pdf(Y = y) = pdf(X = y/2)/2",
        "prove integral(pdf(X = 2*x) for x in X) = 1/2",
        "assume 0 <= X <= 1/2; prove integral(pdf(X = x)^2 for x in X) >= 2",
        "prove integral(x^2*pdf(X = x) for x in X) > integral(x*pdf(X = x) for x in X)^2",
        "X ~ Normal(0, 1); Y ~ Normal(a*X, 1); assume X, Y independent; prove a = 0",
        "X ~ Normal(0, 1); Y ~ Normal(a*X, 1); assume X, Y independent; prove Var(Y) = 1",
        "X ~ Normal(m, 1); Y ~ Normal(X, 1); assume m in {1, 3}; prove E[X | Y = 1] >= 1",
        "x[i] ~ Uniform(0, t); data x = [1, 2, 3]; prove t >= 3",
        "x[i] ~ Poisson(l); assume l in {1, 2}; prove Fisher(l) >= n/2",
        "assume X^2 = 4; prove abs(E[X]) <= 2",
        "assume X/2 integer; prove P(X = 1) = 0",
        "assume P(A) in {0, 1}; prove P(A, B) = P(A)*P(B)",
    ],
)
def test_a_true_claim_is_never_refuted(text):
    assert status(text) in ("proved", "unsolved")


@pytest.mark.parametrize(
    "text",
    [
        "x[i] ~ Poisson(l); prove E[hat(l)] = hat(l)",
        "assume X random; Y ~ Normal(X, 1); Z ~ Normal(0, 1); prove E[Y*Z] = 0",
        "X ~ Normal(0, 1); Y ~ Normal(0, 1); assume Cov(X, Y) = 0; prove E[X^2*Y^2] = 1",
        "Y ~ Normal(X, 1); prove E[Y | Y > 0] = E[X | Y > 0]",
    ],
)
def test_a_false_claim_is_never_proved(text):
    assert status(text) in ("refuted", "unsolved")


@pytest.mark.parametrize(
    "text",
    [
        "X ~ Normal(0, 1); Y ~ Normal(X, 1); assume X, Y independent; prove Cov(X, Y) = 0",
        "(X, Y) ~ density(x + y, 0 < x < 1, 0 < y < 1); assume X, Y independent; prove Cov(X, Y) = 0",
        "X ~ Normal(0, 1); assume X, X^2 independent; prove E[X^4] = 1",
        "data x = [1, 2, -3]; assume x[i] > 0; prove sum(x[i]) > 0",
    ],
)
def test_statements_that_cannot_hold_neither_prove_nor_refute(text):
    assert status(text) in ("inconsistent", "unsolved")


@pytest.mark.parametrize(
    "text",
    [
        "X ~ Cauchy(0, 1); prove Var(X) >= 0",
        "X ~ StudentT(2); prove Var(X) = E[X^2] - E[X]^2",
        "X ~ Normal(0, 1); Y ~ Normal(0, 1); prove E[Y/X] = 0",
        "x[i] ~ Cauchy(0, 1); prove E[mean(x)] = E[x[1]]",
    ],
)
def test_a_claim_about_a_mean_that_does_not_exist_says_nothing(text):
    (result,) = symbayes.derive(text).to_dict()["results"]
    assert result["status"] == "unsolved" and "does not exist" in result["reason"]


def test_a_loaded_network_says_nothing_of_other_events(monkeypatch):
    monkeypatch.chdir(NETWORK)
    claim = 'load "greenhouse.bif"; prove P(Pump = failed, {0}) = P(Pump = failed)*P({0})'
    assert status(claim.format("Vent = stuck")) == "proved"
    assert status(claim.format("A")) == "unsolved"


LAWS = {
    "Poisson(3)": stats.poisson(3),
    "Binomial(5, 1/4)": stats.binom(5, 0.25),
    "Uniform(-1, 2)": stats.uniform(-1, 3),
    "Normal(1, var=4)": stats.norm(1, 2),
    "Gamma(3, rate=2)": stats.gamma(3, scale=0.5),
}


@settings(max_examples=12)
@given(st.sampled_from(list(LAWS)), st.sampled_from(list(LAWS)), st.integers(1, 3), st.integers(1, 2))
def test_a_moment_is_proved_equal_to_scipys_value_and_to_no_other(first, second, j, k):
    true = Fraction(LAWS[first].moment(j) * LAWS[second].moment(k) + LAWS[first].mean()).limit_denominator(10**4)
    claim = f"X ~ {first}; Y ~ {second}; prove E[X^{j}*Y^{k} + X] = {true}"
    assert (status(claim), status(f"{claim} + 1/1000")) == ("proved", "refuted")


@settings(max_examples=25)
@given(st.lists(st.integers(-3, 3), min_size=2, max_size=5), st.sampled_from(["=", "!=", "<", ">="]))
def test_a_claim_about_data_has_the_verdict_that_arithmetic_gives(data, op):
    gap = mean(map(Fraction, data)) - median(map(Fraction, data))
    is_true = {"=": gap == 0, "!=": gap != 0, "<": gap < 0, ">=": gap >= 0}[op]
    assert status(f"data x = {data}; prove mean(x) {op} median(x)") == ("proved" if is_true else "refuted")
