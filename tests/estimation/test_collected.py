"""Weights, labels, censoring, truncation and hidden variables, against likelihoods written with SciPy."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import symbayes
from symbayes.syntax.printing import plain

derived = cache(symbayes.derive)
RANDOM = np.random.default_rng(16)
T = np.round(RANDOM.weibull(1.5, 24) * 2 + 0.6, 2)
K = RANDOM.poisson(RANDOM.gamma(1.5, 2, 24)) + 1
D, Y = (RANDOM.permutation(np.arange(24) % size > 0).astype(int) for size in (3, 2))
G, W = RANDOM.permutation(np.arange(24) % 3), RANDOM.permutation(np.arange(24) % 4) / 2
DATA = {"t": T, "k": K, "d": D, "y": Y, "g": G, "w": W}


def censored(law, values=T, left=False):
    seen = law.logpmf(values) if values is K else law.logpdf(values)
    return np.where(D == 1, seen, law.logcdf(values) if left else law.logsf(values))


def mixed(density, prior):
    return np.log(integrate.quad_vec(lambda z: density(z) * prior(z), 0, np.inf, epsrel=1e-10)[0])


# The problem, its status, and each row's log-likelihood in the unknowns a, b and c.
CASES = [
    ("t[i] ~ Normal(a, var=b) weighted by w[i]", "closed-form", lambda a, b: W * stats.norm.logpdf(T, a, b**0.5)),
    ("t[i] ~ Gamma(a, rate=b), weighted by w[i]", "implicit", lambda a, b: W * stats.gamma.logpdf(T, a, 0, 1 / b)),
    ("d[i] ~ Bernoulli(a) weighted by 2 - w[i]", "closed-form", lambda a: (2 - W) * stats.bernoulli.logpmf(D, a)),
    (
        "t[i] ~ Normal(a if y[i] = 1 else b, var=c); assume y[i] in {0, 1}",
        "closed-form",
        lambda a, b, c: stats.norm.logpdf(T, np.where(Y, a, b), c**0.5),
    ),
    (
        "k[i] ~ Poisson(a if g[i] = 0 else b if g[i] = 1 else c) weighted by w[i]",
        "closed-form",
        lambda *rates: W * stats.poisson.logpmf(K, np.array(rates)[G]),
    ),
    (
        "k[i] ~ Poisson(a + b*y[i]); assume y[i] in {0, 1}",
        "closed-form",
        lambda a, b: stats.poisson.logpmf(K, a + b * Y),
    ),
    (
        "t[i] ~ Exponential(a if w[i] > 1/2 else b) censored if d[i] = 0",
        "closed-form",
        lambda a, b: censored(stats.expon(0, 1 / np.where(W > 0.5, a, b))),
    ),
    (
        "t[i] ~ Weibull(shape=a, scale=b) censored if d[i] = 0 and weighted by w[i]",
        "implicit",
        lambda a, b: W * censored(stats.weibull_min(a, 0, b)),
    ),
    (
        "t[i] ~ Normal(a, var=b) left censored if d[i] = 0",
        "implicit",
        lambda a, b: censored(stats.norm(a, b**0.5), left=True),
    ),
    ("t[i] ~ Laplace(a, 1) censored if d[i] = 0", "implicit", lambda a: censored(stats.laplace(a))),
    ("t[i] ~ Gamma(a, scale=b) censored if d[i] = 0", "implicit", lambda a, b: censored(stats.gamma(a, 0, b))),
    (
        "k[i] ~ Poisson((a if y[i] = 1 else b)*t[i])",
        "closed-form",
        lambda a, b: stats.poisson.logpmf(K, np.where(Y, a, b) * T),
    ),
    ("k[i] ~ Poisson(a) right censored if d[i] = 0", "implicit", lambda a: censored(stats.poisson(a), K)),
    ("k[i] ~ Geometric(a) censored if d[i] = 0", "closed-form", lambda a: censored(stats.geom(a), K)),
    (
        "t[i] ~ density(a/(1 + t)^(a + 1), t > 0) censored if d[i] = 0 truncated to t > 1/2; assume a > 0",
        "closed-form",
        lambda a: censored(stats.lomax(a)) - stats.lomax.logsf(0.5, a),
    ),
    (
        "k[i] ~ Poisson(a) truncated to k > 0",
        "closed-form",
        lambda a: stats.poisson.logpmf(K, a) - stats.poisson.logsf(0, a),
    ),
    (
        "t[i] ~ Normal(a, 1) truncated to 1/2 < t < 9",
        "implicit",
        lambda a: stats.truncnorm.logpdf(T, 0.5 - a, 9 - a, a),
    ),
    (
        "z[i] ~ Gamma(2, rate=a); k[i] ~ Poisson(z[i]); assume z hidden",
        "closed-form",
        lambda a: mixed(lambda z: z**K * np.exp(-z), lambda z: a**2 * z * np.exp(-a * z)),
    ),
    (
        "z[i] ~ Bernoulli(a); g[i] ~ Poisson(3*z[i]); assume z latent",
        "implicit",
        lambda a: np.log(a * stats.poisson.pmf(G, 3) + (1 - a) * (G == 0)),
    ),
    (
        "z[i] ~ Gamma(a, rate=2); t[i] ~ Exponential(z[i]) censored if d[i] = 0; assume z hidden",
        "closed-form",
        lambda a: censored(stats.lomax(a, 0, 2)),
    ),
    (
        "z[i] ~ Normal(a, 1); t[i] = z[i] + e[i]; e[i] ~ Normal(0, 1); k[i] ~ Normal(z[i], 2^2); assume z hidden",
        "closed-form",
        lambda a: stats.multivariate_normal([a, a], [[2, 1], [1, 5]]).logpdf(np.c_[T, K]),
    ),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("model", "status", "rows"), CASES, ids=[case[0] for case in CASES])
def test_estimates_are_the_optimisers(model, status, rows):
    unknowns = "abc"[: rows.__code__.co_argcount or 3]
    derivation = derived(f"{model}; estimate {', '.join(unknowns)}")
    data = {name: values for name, values in DATA.items() if f"{name}[i]" in model}
    found = list(derivation.evaluate(data).values())
    best = optimize.minimize(
        lambda point: np.nan_to_num(-rows(*point).sum(), nan=np.inf),
        [0.5] * len(unknowns),
        method="Nelder-Mead",
        options={"xatol": 1e-6, "fatol": 1e-10},
    )
    assert {result.status for result in derivation.results} == {status}
    assert found == pytest.approx(best.x, rel=1e-4, abs=1e-5)
    assert np.ravel(derivation.function()(**data)) == pytest.approx(found, rel=1e-6)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 3)), max_size=5))
def test_a_whole_weight_repeats_its_row(rows):
    values, weights = zip((2, 1), (7, 2), *rows, strict=True)
    for law in ("Normal(a, var=b)", "LogNormal(a, var=b)", "Gamma(a, rate=b)"):
        weighted = derived(f"x[i] ~ {law} weighted by w[i]; estimate a, b").evaluate(x=values, w=weights)
        repeated = derived(f"x[i] ~ {law}; estimate a, b").evaluate(x=np.repeat(values, weights))
        assert weighted == pytest.approx(repeated, rel=1e-6)


def test_a_posterior_heeds_censoring_and_weights():
    model = "t[i] ~ Exponential(a) censored if d[i] = 0 weighted by w[i]; a ~ Gamma(2, rate=3)"
    grid = np.linspace(1e-3, 3, 3000)
    mass = np.exp([(W * censored(stats.expon(0, 1 / a))).sum() for a in grid[::10]]) * (grid * np.exp(-3 * grid))[::10]
    means = [np.average(each, weights=mass) for each in (grid[::10], np.exp(-2 * grid[::10]))]
    found = derived(f"{model}; find E[a | t], P(t_new > 2 | t)").evaluate(t=T, d=D, w=W)
    assert list(found.values()) == pytest.approx(means, rel=1e-6)


def test_a_truncated_law_has_moments():
    found = derived("X ~ Normal(0, 1) truncated to 0 < X < 2; find E[X], Var(X)").evaluate({})
    assert list(found.values()) == pytest.approx(stats.truncnorm.stats(0, 2))


def test_a_label_is_its_own_square():
    model = "x[i] ~ Normal(a if y[i] = 1 else b, 1); assume y[i] in {0, 1}; estimate a, b"
    bias, variance = derived(f"{model}; find Bias(hat(a)), Var(hat(b))").results[2:]
    assert bias.value == 0
    assert plain(variance.formula) == "1/(n - sum(y[i]))"


def test_maxima_on_an_edge():
    effects = derived("z[i] ~ Normal(mu, tau^2); x[i] ~ Normal(z[i], var=v[i]); z hidden; estimate mu, tau^2")
    assert effects.evaluate(x=[1, 1.1, 1, 1.2], v=[1, 2, 1, 2]) == pytest.approx({"mu": 1.05, "tau^2": 0})
    ends = derived("x[i] ~ Uniform(0, a if y[i] = 1 else b); assume y[i] in {0, 1}; estimate a, b")
    assert ends.evaluate(x=[1, 5, 3, 2], y=[1, 1, 0, 0]) == {"a": 5, "b": 3}
    cut = derived("t[i] ~ Uniform(0, a) censored if d[i] = 0; estimate a")
    assert cut.evaluate(t=[1, 5, 1, 2], d=[1, 1, 0, 1]) == pytest.approx({"a": 5})


@pytest.mark.parametrize(
    "problem",
    [
        "t[i] ~ Exponential(a) censored if d[i] = 0; assume d[i] in {0, 1}; estimate a",
        "x[i] ~ Geometric(p) truncated to x > 2 weighted by w[i]; estimate p",
        "z[i] ~ Exponential(a); x[i] ~ Poisson(z[i]); assume z hidden; estimate a",
    ],
)
def test_the_steps_pass_the_audit(problem):
    assert derived(problem).audit() == []


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        ("x[i] ~ Poisson(a) weighted by w[i]; find Bias(hat(a))", "weighted by"),
        ("x[i] ~ Poisson(a) weighted by w[i]; find E[sum(x[i])]", "weighted by"),
        ("x[i] ~ Poisson(a) weighted by w[i]; estimate a by moments", "weighted by"),
        ("x[i] ~ Poisson(a) weighted by w[i]; prove E[x[1]] = a", "weighted by"),
        ("t[i] ~ Exponential(a) censored if d[i] = 0; find Fisher(a)", "censored if"),
        ("t[i] ~ Exponential(a) censored if d[i] = 0; find Confidence(a, 95%)", "censored if"),
        ("t[i] ~ Pareto(shape=a, scale=m) censored if d[i] = 0; estimate a, m", "such an end"),
        ("x[i] ~ Poisson(a) truncated to x < 0; estimate a", "No value"),
        ("z[i] ~ Normal(a, 1); x[i] ~ Poisson(exp(z[i])); z hidden; estimate a", "by EM"),
        ("z[i] ~ Normal(a, 1); x[i] ~ Poisson(z[i]); z hidden; estimate a", "may fail"),
        ("z[i] ~ Normal(a, 1); x[i] ~ Normal(z[i], 1); z hidden; assume z[i] > 0; estimate a", "what is hidden"),
        ("z ~ Normal(a, 1); x[i] ~ Normal(z, 1); z hidden; estimate a", "ties the rows"),
    ],
)
def test_what_is_not_understood_is_refused(problem, reason):
    derivation = derived(problem)
    assert derivation.results[0].status == "unsolved"
    assert reason in " ".join(part for part in derivation.results[0].reason if isinstance(part, str))


@pytest.mark.parametrize(
    ("problem", "data", "message"),
    [
        ("x[i] ~ Poisson(a) weighted by a", {}, "must be known"),
        ("x[i] ~ Poisson(a) truncated to c > 0", {}, "which values of x"),
        ("x[i] ~ Poisson(a); a ~ Exponential(1) weighted by 2", {}, "is for data"),
        ("x[i] ~ Poisson(a*z[i]); assume z hidden", {}, "needs a law"),
        ("x[i] ~ Poisson(a) weighted by w[i]", {"x": [1, 2], "w": [1, -1]}, "value 2 of 2"),
        ("x[i] ~ Poisson(a) truncated to x > 0", {"x": [0, 2]}, "value 1 of 2"),
        ("x[i] ~ Poisson(a*z[i]); assume z[i] in {0, 1}", {"x": [1, 2], "z": [1, 0]}, "value 2 of 2"),
        ("x[i] ~ Poisson(b if g[i] = 1 else a); data b = 1", {"x": [1, 2], "g": [1, 1]}, "not-unique"),
        ("x[i] ~ Exponential(a) censored if d[i] = 0", {"x": [1, 2], "d": [0, 0]}, "no-maximum"),
    ],
)
def test_bad_input_is_named(problem, data, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        derived(f"{problem}; estimate a").evaluate(data)
