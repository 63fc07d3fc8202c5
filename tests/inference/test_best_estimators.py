"""Completeness, unbiased estimators and Bayes decisions, against simulation and quadrature."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import symbayes
from symbayes.syntax.printing import plain, prose_text

SHAPE = (6, 200_000)
NORMAL = "x[i] ~ Normal(mu, s^2)"
UNBIASED = [
    ("x[i] ~ Poisson(r)", lambda draw: draw.poisson(1.5, SHAPE),
     {"r*exp(-r)": 1.5 * math.exp(-1.5), "r^3 - r": 1.875, "P(x[1] <= 1)": stats.poisson.cdf(1, 1.5)}),
    ("x[i] ~ Bernoulli(p)", lambda draw: draw.binomial(1, 0.3, SHAPE), {"p^2*(1 - p)": 0.063, "Var(x[1])": 0.21}),
    ("x[i] ~ Geometric(p)", lambda draw: draw.geometric(0.4, SHAPE), {"p^2": 0.16, "1/p": 2.5}),
    ("x[i] ~ Exponential(r)", lambda draw: draw.exponential(2, SHAPE), {"r": 0.5, "exp(-3*r)": math.exp(-1.5)}),
    (NORMAL, lambda draw: draw.normal(1, 2, SHAPE), {"mu/s": 0.5, "mu^2 + s": 3, "s^4": 16}),
    ("x[i] ~ Normal(mu, 1)", lambda draw: draw.normal(1, 1, SHAPE),
     {"exp(mu)": math.e, "P(x[1] < 0)": stats.norm.cdf(-1)}),
    ("x[i] ~ Uniform(a, b)", lambda draw: draw.uniform(1, 4, SHAPE), {"a": 1, "b - a": 3}),
    ("x[i] ~ Uniform(-c, c)", lambda draw: draw.uniform(-2, 2, SHAPE), {"c^2": 4, "log(c)": math.log(2)}),
    ("x[i] ~ DiscreteUniform(1, m)", lambda draw: draw.integers(1, 10, SHAPE), {"m": 9}),
]  # fmt: skip


@pytest.mark.parametrize(("model", "sampler", "targets"), UNBIASED, ids=[row[0] for row in UNBIASED])
def test_the_best_estimator_is_unbiased(model, sampler, targets):
    x = sampler(np.random.default_rng(3))
    for target, truth in targets.items():
        (values,) = symbayes.derive(f"{model}; find UMVUE({target})").function()(x=x, axis=0)
        assert np.mean(values) == pytest.approx(truth, abs=4.5 * stats.sem(values)), target


@pytest.mark.parametrize(
    ("model", "statistic", "said"),
    [
        ("x[i] ~ Beta(c, 2)", "sum(log(x[i]))", "It is minimal and complete."),
        ("(a, b, d) ~ Multinomial(c^2, 2*c*(1 - c), (1 - c)^2)", "2*a + b", "It is minimal and complete."),
        ("x[i] ~ Uniform(-c, c)", "max(abs(x[i]))", "It is minimal and complete."),
        ("x[i] ~ Normal(c, c^2); assume c > 0", "(sum(x[i]), sum(x[i]^2))", "It is minimal."),
        ("x[i] ~ Uniform(c, c + 1)", "(min(x), max(x))", "It is minimal."),
        ("x[i] ~ Uniform(0, c); assume c > 1", "max(x)", ""),
        ("x[i] ~ Uniform(0, 1 + exp(c))", "max(x)", ""),
        ("x[i] ~ Poisson(c); c in {1, 2}", "sum(x[i])", ""),
    ],
)
def test_completeness_is_claimed_only_where_it_holds(model, statistic, said):
    found, best = symbayes.derive(f"{model}; find Sufficient(c), UMVUE(c)").results
    assert (plain(found.formula), prose_text(found.reason)) == (statistic, said)
    assert "complete" in said or best.status == "unsolved"


def test_no_estimator_of_the_odds_is_unbiased():
    assert symbayes.derive("k ~ Binomial(m, p); find UMVUE(p/(1 - p))")[0].status == "undefined"


def test_an_exponential_family_rebuilds_the_likelihood():
    x, derivation = [0.5, 2.0, 1.2], symbayes.derive("x[i] ~ Gamma(a, rate=b); find ExponentialFamily(a, b)")

    def exponent(a, b):
        first, second, s, t, partition = derivation.evaluate(x=x, a=a, b=b)["ExponentialFamily(a, b)"]
        return first * s + second * t - partition - stats.gamma.logpdf(x, a, scale=1 / b).sum()

    assert exponent(2, 3) == pytest.approx(exponent(0.7, 1))
    assert symbayes.derive("x[i] ~ Uniform(0, c); find ExponentialFamily(c)")[0].status == "undefined"


COUNTS = "x[i] ~ Poisson(r); r ~ Gamma(2, rate=1); data x = [3, 5, 2]"
LOSSES = {
    "(hat(r)/r - 1)^2": lambda a, r: (a / r - 1) ** 2,
    "hat(r)/r - log(hat(r)/r)": lambda a, r: a / r - math.log(a / r),
    "(hat(r) - r)^2/hat(r)": lambda a, r: (a - r) ** 2 / a,
    "exp(r - hat(r)) + hat(r) - r": lambda a, r: math.exp(r - a) + a - r,
    "max(2*(hat(r) - r), r - hat(r))": lambda a, r: max(2 * (a - r), r - a),
    "abs(hat(r) - r)/r": lambda a, r: abs(a - r) / r,
    "(hat(r) - r)^4": lambda a, r: (a - r) ** 4,
}


@pytest.mark.parametrize("typed", LOSSES)
def test_a_bayes_estimate_has_the_least_mean_loss(typed):
    def risk(a):
        return integrate.quad(lambda r: LOSSES[typed](a, r) * r**11 * math.exp(-4 * r), 0, 40, points=[a])[0]

    (found,) = symbayes.derive(f"{COUNTS}; find BayesEstimate(r, loss={typed})").evaluate().values()
    assert found == pytest.approx(optimize.minimize_scalar(risk, bounds=(1, 6), method="bounded").x, rel=1e-4)


def test_a_bayes_factor_is_a_ratio_of_evidences():
    prior, posterior = stats.gamma(2), stats.gamma(12, scale=1 / 4)
    found = symbayes.derive(f"{COUNTS}; find BayesFactor(r = 2), BayesFactor(r <= 2 vs r > 2)").evaluate()
    odds = (posterior.cdf(2) / posterior.sf(2)) / (prior.cdf(2) / prior.sf(2))
    assert list(found.values()) == pytest.approx([posterior.pdf(2) / prior.pdf(2), odds])
    assert symbayes.derive("x[i] ~ Normal(m, 1); m ~ density(1); find BayesFactor(m = 0)")[0].status == "undefined"


TRIAL = "j ~ Binomial({0}, p); k ~ Binomial({0}, q); p ~ Beta(1, 1); q ~ Beta(1, 1)"


def test_a_small_trial_is_compared_exactly():
    assert plain(symbayes.derive(TRIAL.format(10) + "; find P(p > q | j = 3, k = 5)")[0].formula) == "125/646"


@pytest.mark.parametrize(("size", "j", "k"), [(40, 0, 3), (500, 60, 41), (1_000_000, 50_300, 50_000)])
def test_a_trial_of_any_size_agrees_with_simulation(size, j, k):
    draw = np.random.default_rng(1)
    p, q = (draw.beta(1 + each, 1 + size - each, 400_000) for each in (j, k))
    asked = "find P(p > q | j, k), E[max(q - p, 0) | j, k], Var(p - q | j, k), Credible(p - q, 90%)"
    *found, ends = symbayes.derive(f"{TRIAL.format(size)}; data j = {j}, k = {k}; {asked}").evaluate().values()
    assert found == pytest.approx([np.mean(p > q), np.maximum(q - p, 0).mean(), np.var(p - q)], rel=0.03)
    assert [np.mean(p - q < end) for end in ends] == pytest.approx([0.05, 0.95], abs=2e-3)


@pytest.mark.parametrize("x", [[1.2, 2.9, 0.4], [-40, -41, 55, 56], [1e5, 1e5 + 1, 1e5 + 3]])
def test_a_posterior_with_no_closed_form_is_integrated_wherever_its_peaks_are(x):
    grid = np.linspace(min(x) - 300, max(x) + 300, 400_001)
    weights = np.exp(stats.cauchy.logpdf(np.array(x)[:, None], grid).sum(axis=0) + stats.norm.logpdf(grid, 0, 1e5))
    mean = np.average(grid, weights=weights)
    derivation = symbayes.derive("x[i] ~ Cauchy(c, 1); c ~ Normal(0, sd=100000); find E[c | x], Var(c | x)")
    assert {each.status for each in derivation} == {"implicit"}
    expected = [mean, np.average((grid - mean) ** 2, weights=weights)]
    assert list(derivation.evaluate(x=x).values()) == pytest.approx(expected, rel=1e-5)


def test_two_unknowns_are_integrated_together():
    y, t = np.array([0, 0, 1, 0, 1, 1]), np.arange(6.0)
    a, b = np.meshgrid(*[np.linspace(-7, 7, 700)] * 2)
    logits = a[..., None] + b[..., None] * t
    weights = np.exp((y * logits - np.logaddexp(0, logits)).sum(axis=-1) - (a**2 + b**2) / 2)
    model = "y[i] ~ Bernoulli(sigmoid(a + b*t[i])); a ~ Normal(0, 1); b ~ Normal(0, 1)"
    found = symbayes.derive(f"{model}; find E[a | y], P(b > 0 | y)").evaluate(y=y, t=t)
    assert list(found.values()) == pytest.approx([np.average(each, weights=weights) for each in (a, b > 0)], rel=1e-3)


def test_a_mean_that_does_not_exist_gets_no_number():
    (found,) = symbayes.derive("x[i] ~ Cauchy(c, 1); c ~ density(1); data x = [1.2]; find E[c | x]")
    assert (found.status, found.number) == ("unsolved", None)


def test_a_mass_formula_outside_the_support_is_no_probability():
    assert symbayes.derive("x[i] ~ Geometric(p); find UMVUE(p/(1 - p))")[0].status == "unsolved"
