"""Statistics that are given in place of a sample lead to the same numbers as the sample."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.syntax.printing import prose_text

NORMAL = symbayes.derive(
    "x[i] ~ Normal(mu, s^2); estimate mu, s^2; find Confidence(mu, 95%), PValue(s = 2), LikelihoodRatio(mu = 1)"
)
GAMMA = symbayes.derive("x[i] ~ Gamma(a, rate=b); estimate a, b; find SE(hat(a)), Confidence(a, 90%)")
LINE = symbayes.derive("y[i] ~ Normal(a + b*t[i], s^2); estimate a, b, s^2; find Confidence(b, 95%)")


def flat(found):
    return np.hstack(list(found.values()))


@settings(max_examples=8)
@given(st.lists(st.integers(1, 60), min_size=3, max_size=9, unique=True))
def test_any_enough_summaries_give_what_the_sample_does(values):
    x, n = np.array(values) / 4, len(values)
    spreads = {"sd(x)": x.std(ddof=1), "var(x)": x.var(ddof=1), "sum(x[i]^2)": x @ x}
    for (key, spread), centre in zip(spreads.items(), ({"mean(x)": x.mean()}, *[{"sum(x)": x.sum()}] * 2), strict=True):
        assert flat(NORMAL.evaluate({"n": n, key: spread, **centre})) == pytest.approx(flat(NORMAL.evaluate(x=x)))


def test_summaries_serve_a_search_and_a_regression():
    x, t = np.array([1.5, 0.4, 2.2, 3.1, 6.0]), np.arange(5.0)
    sums = {"n": 5, "sum(x)": x.sum(), "sum(log(x[i]))": np.log(x).sum()}
    assert flat(GAMMA.evaluate(sums)) == pytest.approx(flat(GAMMA.evaluate(x=x)))
    moments = {
        "mean(y)": x.mean(),
        "mean(t)": 2,
        "var(y)": x.var(ddof=1),
        "var(t)": 2.5,
        "cov(t, y)": np.cov(t, x)[0, 1],
    }
    assert flat(LINE.evaluate(moments, n=5)) == pytest.approx(flat(LINE.evaluate(y=x, t=t)))


def test_a_summary_that_is_not_enough_names_what_is_lacking():
    derivation = symbayes.derive("x[i] ~ Normal(mu, s^2); data n = 9, mean(x) = 5; find Confidence(mu, 95%)")
    assert "do not give sum((x[i] - mean(x))^2)" in prose_text(derivation[0].reason)
    with pytest.raises(symbayes.SymbayesError, match="do not give"):
        derivation.evaluate()
    assert derivation.evaluate(x=[4, 6]) == symbayes.derive(
        "x[i] ~ Normal(mu, s^2); find Confidence(mu, 95%)"
    ).evaluate(x=[4, 6])


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ("x[i] ~ Bernoulli(p); data n = 10, sum(x) = 12", "mean.x. <= 1"),
        ("x[i] ~ Poisson(p); data n = 10, sum(x) = 2.5", "whole number"),
        ("x[i] ~ Poisson(p); data n = 10, sum(x) = 20, mean(x) = 3", "contradict"),
        ("x[i] ~ Normal(p, 1); data n = 10, sum(x) = 20, sum(x[i]^2) = 5", ">= 0"),
        ("x[i] ~ Normal(p, 1); data n = 10, mean(x) = 2, sd(x) = -1", "negative"),
        ("x[i] ~ Uniform(0, p); data n = 10, mean(x) = 5, max(x) = 4", "mean.x. <= max"),
        ("x[i] ~ Beta(p, 1); data n = 5, sum(log(x[i])) = 3", "<= 0"),
        ("x[i] ~ Poisson(p); data x = [1, 2], sum(x) = 3", "one or the other"),
    ],
)
def test_summaries_that_no_sample_has_are_refused(problem, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(f"{problem}; estimate p")


def test_a_posterior_is_drawn_from_summaries():
    model = "x[i] ~ Poisson(r); r ~ Gamma(2, rate=1); plot Posterior(r)"
    first, second = (symbayes.derive(f"{model}; data {data}").steps for data in ("x = [1, 4]", "n = 2, sum(x) = 5"))
    (curve,), (other,) = (next(step.figure.curves for step in each if step.figure) for each in (first, second))
    assert np.interp(2, curve.x, curve.y) == pytest.approx(np.interp(2, other.x, other.y), rel=1e-3)


def test_a_sum_of_zero_puts_the_lower_end_at_the_edge():
    found = symbayes.derive("x[i] ~ Bernoulli(p); data n = 40, sum(x) = 0; find Confidence(p, 95%)").evaluate()
    assert flat(found) == pytest.approx([0, 1 - 0.025 ** (1 / 40)])
