import inspect
import pickle
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy import stats

import symbayes

RANDOM = np.random.default_rng(0)
X, COUNTS = RANDOM.gamma(3, 2, 9), RANDOM.poisson(4, 9)


@pytest.mark.parametrize(
    ("model", "x", "at", "peer"),
    [
        ("x[i] ~ Normal(mu, sigma^2)", X, {"mu": 2, "sigma2": 4}, lambda mu, v: stats.norm.logpdf(X, mu, v**0.5)),
        ("x[i] ~ Poisson(lambda)", COUNTS, {"lambda_": 3}, lambda rate: stats.poisson.logpmf(COUNTS, rate)),
        ("x[i] ~ Binomial(2000, p)", COUNTS + 900, {"p": 0.4}, lambda p: stats.binom.logpmf(COUNTS + 900, 2000, p)),
        ("x[i] ~ Gamma(a, scale=s)", X, {"a": 300, "s": 0.1}, lambda a, s: stats.gamma.logpdf(X, a, 0, s)),
        ("x[i] ~ Beta(a, b)", X / 99, {"a": 2, "b": 30}, lambda a, b: stats.beta.logpdf(X / 99, a, b)),
        ("x[i] ~ Logistic(m, s)", X, {"m": 900, "s": 0.5}, lambda m, s: stats.logistic.logpdf(X, m, s)),
        ("x[i] ~ Uniform(0, theta)", X, {"theta": 50}, lambda theta: stats.uniform.logpdf(X, 0, theta)),
        ("x[i] ~ Laplace(m, s)", X, {"m": 3, "s": 2}, lambda m, s: stats.laplace.logpdf(X, m, s)),
        ("x[i] ~ LogNormal(m, v^2)", X, {"m": 1, "v2": 4}, lambda m, v: stats.lognorm.logpdf(X, v**0.5, 0, np.exp(m))),
        ("x[i] ~ Pareto(scale=c, shape=a)", X, {"c": 0.1, "a": 3}, lambda c, a: stats.pareto.logpdf(X, a, 0, c)),
        ("x[i] ~ Geometric(p)", COUNTS + 1, {"p": 0.3}, lambda p: stats.geom.logpmf(COUNTS + 1, p)),
    ],
)
def test_log_likelihood_and_score_agree_with_scipy(model, x, at, peer):
    estimate = symbayes.derive(model).function()
    point = np.array(list(at.values()), float)
    assert estimate.log_likelihood(x=x, **at) == pytest.approx(peer(*point).sum(), rel=1e-10)
    slopes = [(peer(*(point + h)) - peer(*(point - h))).sum() / (2 * h.sum()) for h in np.diag(point * 1e-6)]
    assert estimate.score(x=x, **at) == pytest.approx(slopes, rel=1e-5)


T, SEEN = RANDOM.random(9), COUNTS % 2


def censored(law):
    return np.where(SEEN, law.logpdf(X), law.logsf(X))


@pytest.mark.parametrize(
    ("model", "data", "peer"),
    [
        (
            "x[i] ~ Bernoulli(1/(1 + exp(-(a + b*t[i]))))",
            {"x": SEEN, "t": T},
            lambda a, b: stats.bernoulli.logpmf(SEEN, 1 / (1 + np.exp(-a - b * T))),
        ),
        (
            "x[i] ~ Poisson(exp(a + b*t[i]))",
            {"x": COUNTS, "t": T},
            lambda a, b: stats.poisson.logpmf(COUNTS, np.exp(a + b * T)),
        ),
        (
            "x[i] ~ Weibull(shape=a, scale=b) censored if d[i] = 0; assume d[i] in {0, 1}",
            {"x": X, "d": SEEN},
            lambda a, b: censored(stats.weibull_min(a, scale=b)),
        ),
        (
            "x[i] ~ Gamma(a, rate=b) weighted by w[i]",
            {"x": X, "w": T},
            lambda a, b: T * stats.gamma.logpdf(X, a, 0, 1 / b),
        ),
    ],
)
def test_gathering_like_terms_keeps_the_likelihood_and_its_score(model, data, peer):
    estimate, point = symbayes.derive(model).function(), np.array([0.7, 1.3])
    assert estimate.log_likelihood(**data, a=0.7, b=1.3) == pytest.approx(peer(*point).sum(), rel=1e-10)
    slopes = [(peer(*(point + h)) - peer(*(point - h))).sum() / 2e-6 for h in np.eye(2) * 1e-6]
    assert estimate.score(**data, a=0.7, b=1.3) == pytest.approx(slopes, rel=1e-5)
    assert not re.search(r"\b(total|product|difference|average|ratio)\w* = ", estimate.source.split("class _Checks")[0])


def test_a_term_from_which_the_data_cancel_still_counts_once_for_each_row():
    estimate = symbayes.derive("x[i] ~ NegativeBinomial(r, p); estimate p").function()
    expected = stats.nbinom.logpmf(COUNTS, 3.5, 0.3).sum()
    assert estimate.log_likelihood(x=COUNTS, r=3.5, p=0.3) == pytest.approx(expected, rel=1e-10)


def test_checks_that_several_functions_make_stand_once():
    estimate = symbayes.derive("clicks[i] ~ Binomial(views[i], rate); estimate rate").function()
    assert estimate.source.count("clicks[i] <= views[i]") == 1
    for function in (estimate, partial(estimate.log_likelihood, rate=0.5), partial(estimate.score, rate=0.5)):
        with pytest.raises(ValueError, match="clicks = 3 and views = 2"):
            function(clicks=[1, 3], views=[2, 2])


def test_a_regressions_likelihood_takes_its_estimates():
    estimate = symbayes.derive("X in R^(n x d); y ~ Normal(X w, sigma^2 I); estimate w, sigma^2").function()
    data = {"X": np.column_stack([T, COUNTS]), "y": X}
    fit = estimate(**data)
    expected = stats.norm.logpdf(X, data["X"] @ fit.w, fit.sigma2**0.5).sum()
    assert estimate.log_likelihood(**data, **fit._asdict()) == pytest.approx(expected, rel=1e-10)
    with pytest.raises(ValueError, match="sigma2 = -1"):
        estimate.log_likelihood(**data, w=fit.w, sigma2=-1)


def test_log_likelihood_at_the_edges():
    assert symbayes.derive("x[i] ~ Bernoulli(p)").function().log_likelihood(x=[0, 0], p=0) == 0
    uniform = symbayes.derive("x[i] ~ Uniform(0, theta)").function()
    assert uniform.log_likelihood(x=[1, 3], theta=[2, 4]).tolist() == [-np.inf, pytest.approx(-2 * np.log(4))]
    with pytest.raises(ValueError, match="theta = -1"):
        uniform.log_likelihood(x=[1], theta=-1)


@pytest.mark.parametrize("model", ["y[i] ~ Normal(a + b*t[i], sigma^2)", "y[i] ~ Laplace(m, s)", "y[i] ~ Gumbel(m, s)"])
def test_axis_fits_each_sample_as_a_loop_would(model):
    estimate = symbayes.derive(model).function()
    y, shared = RANDOM.normal(size=(7, 7)), {"t": np.arange(7)} if "t[i]" in model else {}
    expected = np.transpose([estimate(y=row, **shared) for row in y])
    np.testing.assert_allclose(estimate(y=y, axis=1, **shared), expected)
    np.testing.assert_allclose(estimate(y=y.T, axis=0, **shared), expected)
    with pytest.raises(ValueError, match="axis="):
        estimate(y=y, **shared)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": []}, "empty"),
        ({"x": [1, np.nan]}, r"nan \(value 2 of 2\)"),
        ({"x": np.ma.masked_equal([1, 5], 5)}, "nan"),
        ({"x": [1j]}, "real numbers"),
        ({"x": [1], "sigma": -2}, "sigma = -2"),
    ],
)
def test_bad_data_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        symbayes.derive("x[i] ~ Normal(mu, sigma^2); estimate mu").function()(**data)


def test_names_that_python_or_the_module_has_already():
    estimate = symbayes.derive("np[i] ~ Gamma(axis, rate=lambda); estimate lambda").function()
    assert list(inspect.signature(estimate).parameters) == ["np_", "axis_", "axis", "nan_on_error"]
    assert estimate(np_=[1, 3], axis_=4).lambda_ == 2
    assert r"\hat{\lambda}" in estimate._repr_latex_()


def test_answers_to_find_are_exported():
    bayes = symbayes.derive("P(D) = p; P(T | D) = s; P(T | not D) = f; find P(D | T)").function()
    assert bayes(p=0.5, s=0.75, f=0.25).P_D_given_T == 0.75
    with pytest.raises(ValueError, match="p = 2"):
        bayes(p=2, s=0.75, f=0.25)
    coin = symbayes.derive("x[i] ~ Bernoulli(p); p ~ Beta(a, b); estimate p; find Credible(p, 90%)").function()
    assert coin.find_credible_p_90(x=[0, 1, 1], a=2, b=2) == pytest.approx(stats.beta.interval(0.9, 4, 3))


def test_the_command_writes_a_module_that_stands_alone(tmp_path):
    problem = "x[i] ~ Gamma(a, rate=b); estimate a; data x = [1, 1]"
    subprocess.run(
        [sys.executable, "-m", "symbayes", "export", problem, "--set", "b=1", "-o", tmp_path / "fit.py"], check=True
    )
    script = "import sys, fit; print(fit.estimate(x=[0.8, 2.5, 1.1, 4.2, 0.3]).a); assert 'sympy' not in sys.modules"
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True).stdout
    assert float(printed) == pytest.approx(1.69417098451)


@pytest.mark.parametrize("law", ["LogNormal(mu, sigma^2)", "Gamma(a, scale=s)", "Logistic(m, s)", "Cauchy(m, s)"])
def test_in_a_batch_an_error_names_the_sample_or_gives_it_nan(law):
    estimate, x = symbayes.derive(f"x[i] ~ {law}").function(), RANDOM.gamma(3, 2, (4, 9))
    x[1] = 2
    with pytest.raises(ValueError, match=r"in the sample at index \[1\]"):
        estimate(x=x, axis=1)
    x[3, 5] = np.nan
    with pytest.raises(ValueError, match=r"x = nan \(value 6 of 9\), in the sample at index \[3\]"):
        estimate(x=x, axis=1)
    found = np.transpose(estimate(x=x, axis=1, nan_on_error=True))
    np.testing.assert_allclose(found, [estimate(x=x[0]), [np.nan] * 2, estimate(x=x[2]), [np.nan] * 2])
    assert np.isnan(estimate(x=x[1], nan_on_error=True)).all()


@pytest.mark.parametrize(
    ("law", "peer"),
    [
        ("Weibull(shape=k, scale=s)", lambda k, s: stats.weibull_min(k, scale=s)),
        ("Gumbel(m, s)", stats.gumbel_r),
        ("Logistic(m, s)", stats.logistic),
    ],
)
def test_one_ascent_finds_a_proved_peak_in_any_units(law, peer):
    estimate = symbayes.derive(f"x[i] ~ {law}").function()
    assert "_multistart" not in estimate.source
    for scale, size in ((1e-9, 5), (1, 5000), (1e9, 30)):
        x = scale * peer(40, 2).rvs(size, random_state=0)
        found = np.array(estimate(x=x))
        beside = (found * (1 + step) for step in 1e-5 * np.vstack([np.eye(2), -np.eye(2)]))
        assert all(peer(*found).logpdf(x).sum() > peer(*each).logpdf(x).sum() for each in beside)


@pytest.mark.parametrize("formula", ["b*t[i]", "a + b*t[i]"])
def test_one_ascent_refuses_separable_data(formula):
    derivation = symbayes.derive(f"y[i] ~ Bernoulli(1/(1 + exp(-({formula}))))")
    data = {"t": [-2, -1, 1, 3], "y": [0, 0, 1, 1]}
    with pytest.raises(ValueError, match="no peak"):
        derivation.function()(**data)
    with pytest.raises(symbayes.NoEstimate, match="no-maximum"):
        derivation.evaluate(data)


def test_a_python_likelihood_keeps_its_default_arguments():
    def coin(theta, heads, tosses=10):
        return theta**heads * (1 - theta) ** (tosses - heads)

    estimate = pickle.loads(pickle.dumps(symbayes.mle(coin, "theta").function()))
    assert estimate(heads=3).theta == pytest.approx(0.3)
    assert estimate(heads=3, tosses=4).theta == estimate({"heads": 3, "tosses": 4}).theta == 0.75
    with pytest.raises(TypeError, match="m"):
        symbayes.derive("x[i] ~ Binomial(m, p); data m = 10").function()(x=[1])
