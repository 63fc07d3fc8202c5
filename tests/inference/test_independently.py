"""Answers against quadrature, exact enumeration and seeded simulation, none of which shares code with the engine."""

from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import symbayes
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.evaluation import Environment, value

X = [0.4, 1.3, 0.7, 0.9]


def answers(text, **values):
    env = Environment({"n": len(values["x"]), **values} if "x" in values else values, calls=CALLS)
    return [value(result.formula, env) for result in symbayes.derive(text).solved.results]


POSTERIORS = {
    "x[i] ~ Exponential(u); u ~ Gamma(3, rate=2)": (
        lambda x, u: stats.expon.pdf(x, scale=1 / u),
        stats.gamma(3, scale=0.5),
    ),
    "x[i] ~ Normal(u, 1); u ~ Normal(1, sd=2)": (lambda x, u: stats.norm.pdf(x, u), stats.norm(1, 2)),
    "x[i] ~ Normal(u, 1); u ~ Exponential(2)": (lambda x, u: stats.norm.pdf(x, u), stats.expon(scale=0.5)),
    "x[i] ~ Normal(0, var=u); u ~ InverseGamma(3, 2)": (
        lambda x, u: stats.norm.pdf(x, 0, u**0.5),
        stats.invgamma(3, scale=2),
    ),
    "x[i] ~ Uniform(0, u); u ~ Pareto(scale=1, shape=3)": (lambda x, u: stats.uniform.pdf(x, 0, u), stats.pareto(3)),
}


@pytest.mark.parametrize("model", POSTERIORS)
def test_the_posterior_and_evidence_agree_with_quadrature(model):
    density, prior = POSTERIORS[model]
    low = max(prior.support()[0], -15)

    def joint(u):
        return density(np.array(X), u).prod() * prior.pdf(u)

    def area(weight):
        return integrate.quad(lambda u: weight(u) * joint(u), low, 60, points=[1.3, 1.5, 4])[0]

    evidence = area(lambda u: 1)
    mean, following = area(lambda u: u) / evidence, area(lambda u: density(1.5, u)) / evidence
    got = answers(f"{model}; find Evidence(x), Posterior(u), E[u | x], Predictive(x)", x=X, u=1.4, x_new=1.5)
    assert [float(each) for each in got] == pytest.approx([evidence, joint(1.4) / evidence, mean, following], rel=1e-6)


def test_a_truncated_posterior_is_left_as_an_integral_with_the_right_value():
    text = "x[i] ~ Bernoulli(p); p ~ Uniform(0, 1/2); find E[p | x]"
    expected = stats.beta(4, 2).expect(lb=0, ub=0.5, conditional=True)
    assert float(*answers(text, x=[1, 1, 0, 1])) == pytest.approx(expected)


def test_a_truncated_normal_mean_keeps_its_digits_in_the_tail():
    derivation = symbayes.derive("x[i] ~ Normal(u, 1); u ~ density(1, u < 0); find E[u | x]")
    expected = stats.truncnorm(-np.inf, -12, 4, 1 / 3).mean()
    assert derivation.evaluate({"x": [4] * 9}) == {"E[u | x]": pytest.approx(expected)}


ESTIMATORS = {
    "mean(x)*(1 - mean(x))": lambda x: Fraction(sum(x), len(x)) * (1 - Fraction(sum(x), len(x))),
    "1/(sum(x[i]) + 1)": lambda x: Fraction(1, sum(x) + 1),
    "x[1]*mean(x)": lambda x: x[0] * Fraction(sum(x), len(x)),
    "2^sum(x[i])": lambda x: 2 ** sum(x),
}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@settings(max_examples=5)
@given(n=st.integers(1, 4), p=st.fractions(Fraction(1, 10), Fraction(9, 10), max_denominator=20))
def test_a_bias_agrees_with_enumeration(estimator, n, p):
    masses = {0: (1 - p) ** 2, 1: 2 * p * (1 - p), 2: p**2}
    mean = sum(prod(map(masses.get, x)) * ESTIMATORS[estimator](x) for x in product(masses, repeat=n))
    assert answers(f"x[i] ~ Binomial(2, p); T = {estimator}; find Bias(T, p)", n=n, p=p) == [mean - p]


SIMULATED = {
    ("Exponential(u)", "1/mean(x)"): (stats.expon(scale=1 / 2), lambda x: 1 / x.mean(1)),
    ("Exponential(u)", "mean(x) - min(x)"): (stats.expon(scale=1 / 2), lambda x: x.mean(1) - x.min(1)),
    ("Uniform(0, u)", "max(x) - min(x)"): (stats.uniform(0, 2), lambda x: x.max(1) - x.min(1)),
    ("Uniform(0, u)", "median(x)"): (stats.uniform(0, 2), lambda x: np.median(x, 1)),
    ("Normal(1, sd=u)", "sqrt(mean((x[i] - mean(x))^2))"): (stats.norm(1, 2), lambda x: x.std(1)),
    ("Poisson(u)", "exp(-mean(x))"): (stats.poisson(2), lambda x: np.exp(-x.mean(1))),
}


@pytest.mark.parametrize(("family", "estimator"), SIMULATED)
def test_a_mean_and_variance_agree_with_simulation(family, estimator):
    law, statistic = SIMULATED[family, estimator]
    draws = statistic(law.rvs((200_000, 9), random_state=0))
    got = answers(f"x[i] ~ {family}; T = {estimator}; find E[T], Var(T)", n=9, u=2)
    assert [float(each) for each in got] == pytest.approx([draws.mean(), draws.var()], rel=0.02)


def interval(text, x):
    return list(*symbayes.derive(text).evaluate({"x": x}).values())


@pytest.mark.parametrize(
    ("model", "kernel", "low", "high"),
    [
        ("x[i] ~ Uniform(0, u); u ~ Uniform(0, 3)", lambda u: u**-4, 1.3, 3),
        ("x[i] ~ Normal(u, 1); u ~ density(1, u > 0)", lambda u: prod(stats.norm.pdf(X, u)), 0, 9),
        ("x[i] ~ Exponential(u); u ~ Uniform(1, 2)", lambda u: u**4 * np.exp(-u * sum(X)), 1, 2),
        (
            "x[i] ~ Normal(0, u^2); u ~ density(1/u, u > 0)",
            lambda u: u**-5 * np.exp(-np.dot(X, X) / 2 / u**2),
            0,
            np.inf,
        ),
    ],
)
def test_a_credible_interval_leaves_equal_tails(model, kernel, low, high):
    below = [integrate.quad(kernel, low, end)[0] for end in (*interval(f"{model}; find Credible(u, 90%)", X), high)]
    assert [each / below[-1] for each in below[:2]] == pytest.approx([0.05, 0.95])


@pytest.mark.parametrize(
    "question", ["u ~ density(1, u > 0); find Credible(u, 90%)", "u ~ Uniform(0, 1); find E[u | x]"]
)
def test_an_answer_is_refused_where_rounding_would_spoil_it(question):
    with pytest.raises(symbayes.SymbayesError, match="holds only if"):
        symbayes.derive(f"x[i] ~ Normal(u, 1); {question}").evaluate({"x": [-3] * 10})


def test_a_wald_interval_needs_no_closed_form_and_no_law():
    shape = stats.gamma.fit(X, floc=0, fscale=1)[0]
    expected = stats.norm(shape, (4 * special.polygamma(1, shape)) ** -0.5).interval(0.95)
    assert interval("x[i] ~ Gamma(a, rate=1); find WaldInterval(a, 95%)", X) == pytest.approx(expected)
    coin = "likelihood p^T*(1 - p)^H; data T = 3, H = 7; estimate p; find WaldInterval(p, 95%)"
    assert symbayes.derive(coin).evaluate()["WaldInterval(p, 95%)"] == pytest.approx(
        stats.norm(0.3, 0.021**0.5).interval(0.95)
    )


def test_intervals_agree_with_scipy():
    counts = [3, 5, 2, 4]
    assert interval("x[i] ~ Poisson(r); r ~ Gamma(2, rate=1); find Credible(r, 90%)", counts) == pytest.approx(
        stats.gamma(16, scale=1 / 5).interval(0.9)
    )
    assert interval("x[i] ~ Poisson(r); find WaldInterval(r, 90%)", counts) == pytest.approx(
        stats.norm(3.5, (3.5 / 4) ** 0.5).interval(0.9)
    )
    vague = "x[i] ~ Normal(mu, s^2); mu ~ density(1); s^2 ~ density(1/s^2, s^2 > 0); find Credible(mu, 95%)"
    assert interval(vague, X) == pytest.approx(stats.t(3, np.mean(X), stats.sem(X)).interval(0.95))


def test_a_bound_on_every_observation_confines_the_posterior_by_their_extreme():
    derivation = symbayes.derive("y[i] ~ Normal(mu, 1); mu ~ Normal(0, 1); assume y[i] > mu; find E[mu | y]")
    y = [1.5, 0.4, 2.0]
    centre, spread = sum(y) / 4, 0.5
    expected = stats.truncnorm(-np.inf, (min(y) - centre) / spread, centre, spread).mean()
    assert derivation.evaluate(y=y)["E[mu | y]"] == pytest.approx(expected)
