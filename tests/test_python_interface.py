"""What Python programs expect of results, frames and laws. The oracles are NumPy, pandas and SciPy."""

import doctest
import inspect
import pickle
import shutil
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy
from scipy import integrate, optimize, stats

import symbayes
from symbayes import SymbayesError, derive

GAUSSIAN = derive("x[i] ~ Normal(mu, sigma^2)")
FRAME = pd.DataFrame({"g": list("aabbb"), "x": [1, 2, 3, 5, 9.0]}, index=list("pqrst"))
PUBLIC = {name: getattr(symbayes, name) for name in symbayes.__all__} | {
    f"Derivation.{name}": each for name, each in vars(symbayes.Derivation).items() if not name.startswith("_")
}
PUBLIC |= {f"Result.{name}": getattr(symbayes.Result, name) for name in ("value", "distribution")}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "derivations", tmp_path / "derivations")
    monkeypatch.chdir(tmp_path)
    names = {"symbayes": symbayes, "sympy": sympy, "warnings": warnings}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), names, name, None, None)
    with warnings.catch_warnings():
        failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_module_and_a_derivation_show_what_they_hold():
    assert {"derive", "Derivation", "Result"} <= set(dir(symbayes))
    assert "mu" in GAUSSIAN and "σ²" in GAUSSIAN and GAUSSIAN[0] in GAUSSIAN and "tau" not in GAUSSIAN
    assert repr(derive("prove E[X^2] = E[X]^2")[0]).startswith("<Result E[X^2] = E[X]^2: refuted")


@pytest.mark.parametrize(
    ("problem", "oracle"),
    [
        ("x[i] ~ Normal(0, sigma^2)", lambda x: np.mean(np.square(x))),
        ("x[i] ~ Uniform(0, b)", np.max),
        ("x[i] ~ Pareto(scale=s, shape=2)", np.min),
        ("x[i] ~ Laplace(m, 1)", np.median),
    ],
)
def test_lambdify_and_doit_count_from_one(problem, oracle):
    d, sample = derive(problem), [4, 1, 2]
    x, n = d.symbols["x"], d.symbols["n"]
    assert sympy.lambdify([x, n], d[0])(sample, 3) == pytest.approx(oracle(sample))
    if "Laplace" not in problem:
        written_out = pickle.loads(pickle.dumps(d[0].value)).subs(n, 3).doit()
        assert written_out.subs({x[k]: each for k, each in enumerate(sample, 1)}) == round(oracle(sample))


@pytest.mark.parametrize(
    "held",
    [
        lambda: FRAME.x,
        lambda: pl.Series("x", FRAME.x.to_numpy()),
        lambda: pl.LazyFrame(FRAME.to_dict("list")),
        lambda: duckdb.from_df(FRAME),
    ],
)
def test_series_and_lazy_frames(held):
    assert GAUSSIAN.evaluate(held()) == pytest.approx({"mu": FRAME.x.mean(), "sigma^2": FRAME.x.var(ddof=0)})


def test_a_null_in_duckdb_is_missing():
    rows = duckdb.sql("SELECT * FROM (VALUES (1), (2), (NULL)) AS rows(x)")
    with pytest.raises(SymbayesError, match="row 3 of 3"):
        GAUSSIAN.evaluate(rows)
    assert GAUSSIAN.evaluate(rows, dropna=True) == pytest.approx({"mu": 1.5, "sigma^2": 0.25})


def test_groups_give_a_frame():
    expected = pd.DataFrame({"mu": FRAME.groupby("g").x.mean(), "sigma^2": FRAME.groupby("g").x.var(ddof=0)})
    pd.testing.assert_frame_equal(GAUSSIAN.evaluate(FRAME.groupby("g")), expected)
    pd.testing.assert_frame_equal(GAUSSIAN.evaluate(FRAME.groupby("g", as_index=False)), expected.reset_index())
    found = GAUSSIAN.evaluate(pl.DataFrame(FRAME.to_dict("list")).group_by("g")).sort("g")
    assert found["mu"].to_list() == pytest.approx(expected.mu.to_list())
    with pytest.raises(symbayes.NoEstimate, match="In the group 1"):
        GAUSSIAN.evaluate(FRAME.groupby("x"))


def test_a_keyword_must_be_in_the_problem():
    with pytest.raises(SymbayesError, match="weights, which is not in the problem"):
        GAUSSIAN.evaluate(FRAME, weights=[1, 2, 3, 4, 5])
    with pytest.raises(SymbayesError, match="no name from the problem"):
        GAUSSIAN.evaluate(FRAME.x.rename("height"))


def test_missing_values_stop_or_take_their_rows_with_them():
    frame = pd.DataFrame({"t": [1, 2, None, 4, 5], "y": [2, None, 5, 9, 9]}, index=list("pqrst"))
    line = derive("y[i] ~ Normal(a + b*t[i], 1); estimate a, b")
    with pytest.raises(SymbayesError, match=r"row 3 of 5, labelled r\). .*dropna=True"):
        line.evaluate(frame)
    slope, height = np.polyfit(*frame.dropna().to_numpy().T, 1)
    assert line.evaluate(frame, dropna=True) == pytest.approx({"a": height, "b": slope})
    apart = derive("t[i] ~ Poisson(a); y[j] ~ Poisson(b) for j in 1..m; estimate a, b")
    assert apart.evaluate(frame, dropna=True) == pytest.approx({"a": frame.t.mean(), "b": frame.y.mean()})
    design = derive("X in R^(n x d); y ~ Normal(X*w, I); estimate w")
    found = design.evaluate(X=np.c_[np.ones(5), frame.t], y=frame.y, dropna=True)
    assert found["w"] == pytest.approx([height, slope])


@pytest.mark.parametrize(
    ("problem", "data", "twin"),
    [
        ("x[i] ~ Poisson(r); r ~ Gamma(a, rate=2); find Posterior(r)", {"x": [1, 2], "a": 1}, stats.gamma(4, 0, 1 / 4)),
        ("x[i] ~ Poisson(r); r ~ Gamma(1, rate=2); find Predictive(x)", {"x": [1, 2]}, stats.nbinom(4, 0.8)),
        ("X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find Law(X + Y)", {}, stats.triang(0.5, 0, 2)),
        ("x[i] ~ Normal(0, var=v); v ~ InverseGamma(2, 2); find Predictive(x)", {"x": [1, 1]}, stats.t(6)),
        ("x[i] ~ Geometric(p); p ~ Beta(2, 2); find Predictive(x)", {"x": [1, 3]}, stats.betanbinom(1, 4, 4, loc=1)),
        # So narrow a peak that plain quadrature misses it, and a likelihood that underflows floats.
        (
            "x[i] ~ Bernoulli(2*p); p ~ Uniform(0, 1/2); find Posterior(p)",
            {"x": [1, 0, 0] * 2000},
            stats.beta(2001, 4001, 0, 0.5),
        ),
    ],
)
def test_a_law_is_a_frozen_distribution(problem, data, twin):
    law, points = derive(problem)[0].distribution(data), twin.ppf([0.1, 0.7])
    assert law.cdf(points) == pytest.approx(twin.cdf(points), rel=1e-7)
    if "Geometric" in problem:
        with pytest.raises(SymbayesError, match="too slowly"):
            law.mean()
    else:
        assert law.mean() == pytest.approx(twin.mean(), rel=1e-7, abs=1e-9)


def test_a_scaled_count_keeps_its_gaps():
    law = derive("X ~ Poisson(2); find Law(2*X - 1)")[0].distribution()
    assert law.pmf([-1, 0, 3]) == pytest.approx([stats.poisson.pmf(0, 2), 0, stats.poisson.pmf(2, 2)])
    assert law.mean() == pytest.approx(3)


def test_laws_of_vectors_and_of_groups():
    X, y = np.array([[1, 2], [3, 4], [1, 1.0]]), np.array([1, 2, 3.0])
    law = derive("X in R^(n x d); y ~ Normal(X*w, I); w ~ Normal(0, I); find Posterior(w)")[0].distribution(X=X, y=y)
    assert law.cov == pytest.approx(covariance := np.linalg.inv(X.T @ X + np.eye(2)))
    assert law.mean == pytest.approx(covariance @ X.T @ y)
    model = "x[i] ~ Categorical(p[k] for k in 1..K); p ~ Dirichlet(a[k] for k in 1..K)"
    for result in derive(model + "; find Posterior(p), Posterior(p[k])"):
        assert result.distribution(x=[1, 2, 2], a=[1, 1, 1]).mean() == pytest.approx(np.array([2, 3, 1]) / 6)


@pytest.mark.parametrize(
    ("problem", "data", "said"),
    [
        ("X ~ Poisson(2); find E[X]", {}, "not a law"),
        ("X ~ Poisson(2); find Law(X/2)", {}, "atoms"),
        ("x[i] ~ Poisson(r); r ~ Gamma(1, rate=2); find Posterior(r)", {"x": [1, -2]}, "needs x"),
    ],
)
def test_what_is_no_scipy_law_is_refused(problem, data, said):
    with pytest.raises(SymbayesError, match=said):
        derive(problem)[0].distribution(data)


def test_a_mean_that_does_not_exist_is_not_a_number():
    law = derive("X ~ density(2/(1 + x)^3, x > 0); find Law(X^2)")[0].distribution()
    assert np.isnan(law.mean())
    assert law.sf(4) == pytest.approx(integrate.quad(lambda x: 2 / (1 + x) ** 3, 2, np.inf)[0])


def gaussian(mu, x, sigma=2.0):
    return stats.norm.logpdf(x, mu, sigma).sum() + stats.norm(scale=3).logpdf(mu)


def censored(s, t, seen):
    return np.sum(np.where(seen, stats.expon.logpdf(t, scale=s), -t / s))


def weibull(s, t, seen):
    return np.where(seen, stats.weibull_min.logpdf(t, 2, scale=s), stats.weibull_min.logsf(t, 2, scale=s)).sum()


def uniform(b, t):
    return stats.uniform.logpdf(t, scale=b).sum()


def ridge(b, t, x, penalty=0.5):
    residuals = x - b * t
    return -(residuals @ residuals) - penalty * b**2


@pytest.mark.parametrize("function", [gaussian, censored, weibull, uniform, ridge])
def test_python_likelihoods_agree_with_an_optimiser(function):
    data = {"x": np.array([1.0, 2.5, 4]), "t": np.array([1.0, 2, 3]), "seen": np.array([1, 0, 1])}
    data = {name: each for name, each in data.items() if name in inspect.signature(function).parameters}
    (found,) = symbayes.mle(function, log=True).evaluate(data).values()
    best = optimize.minimize(lambda at: -function(at[0], **data), [5], method="Nelder-Mead", options={"xatol": 1e-8})
    assert found == pytest.approx(best.x[0], rel=1e-5)


def least_squares(w, X, y):
    return -np.sum((y - X @ w) ** 2)


def test_an_unknown_after_a_matrix_is_a_vector():
    X, y = np.array([[1, 2], [3, 4], [1, 1.0]]), np.array([1, 2, 3.0])
    assert symbayes.mle(least_squares, log=True).evaluate(X=X, y=y)["w"] == pytest.approx(np.linalg.lstsq(X, y)[0])


def squares(mu, x):
    return -sum((xi - mu) ** 2 for xi in x)


def test_a_loop_variable_is_no_greek_letter():
    pytest.importorskip("latexify")
    assert r"\xi" not in symbayes.mle(squares, log=True).latex()


def test_a_case_that_no_row_takes_does_not_bound_the_unknown():
    d = derive("loglikelihood sum(log(t) - t if x[i] > 0 else -(t + 1)^2); estimate t")
    assert d[0].status != "closed-form"


def test_the_function_pickles_and_takes_a_frame():
    estimate = pickle.loads(pickle.dumps(GAUSSIAN.function()))
    fit = pickle.loads(pickle.dumps(estimate(FRAME)))
    assert fit.mu == FRAME.x.mean()


def test_a_function_and_an_accumulator_take_the_frames_that_evaluate_takes():
    estimate, lazy = GAUSSIAN.function(), pl.LazyFrame({"x": FRAME.x.tolist()})
    for data in (FRAME.x, lazy, FRAME[["x", "g", "g"]]):
        assert estimate(data).mu == GAUSSIAN.accumulator().update(data).result()["mu"] == 4
    assert estimate.log_likelihood(FRAME, mu=1, sigma2=4) == pytest.approx(stats.norm.logpdf(FRAME.x, 1, 2).sum())
    for take in (estimate, GAUSSIAN.accumulator().update):
        with pytest.raises(SymbayesError, match="Only evaluate takes a groupby"):
            take(FRAME.groupby("g"))
        with pytest.raises(SymbayesError, match="several columns named x"):
            take(FRAME[["x", "x"]])


def test_an_accumulator_names_a_missing_value_or_drops_it():
    with pytest.raises(SymbayesError, match=r"row 2 of 3.*dropna=True"):
        GAUSSIAN.accumulator().update(x=[1, None, 3])
    assert GAUSSIAN.accumulator().update(x=[1, None, 3], dropna=True).update(x=None, dropna=True).result()["mu"] == 2


def test_periods_of_time_are_groups():
    daily = pd.DataFrame({"x": [1, 2, 4, 9]}, pd.date_range("2020", periods=4))
    assert GAUSSIAN.evaluate(daily.resample("2D")).mu.tolist() == [1.5, 6.5]


def test_series_with_their_labels_in_different_orders_are_not_paired_by_position():
    slope, t = derive("x[i] ~ Normal(b*t[i], 1)"), FRAME.x * 2
    with pytest.raises(SymbayesError, match="same labels in different orders"):
        slope.evaluate(FRAME, t=t[::-1])
    assert slope.evaluate(x=FRAME.x[1:3], t=t[:2])["b"] == pytest.approx(16 / 20)  # a lag


def test_a_law_with_no_name_takes_arrays():
    posterior = derive("x[i] ~ Normal(m, 1); m ~ Exponential(1); find Posterior(m)")[0]
    peer = stats.truncnorm(-np.sqrt(2), np.inf, 1, np.sqrt(0.5))
    assert posterior.distribution(x=np.array([1.0, 2.0])).cdf(1) == pytest.approx(peer.cdf(1))


@pytest.mark.parametrize("law", ["Normal(1, var=v/w[i])", "Exponential(rate=v*w[i])", "Normal(1, sd=v/sqrt(2 - w[i]))"])
def test_a_covariate_that_leaves_a_row_with_no_law_is_refused(law):
    with pytest.raises(SymbayesError, match=r"needs .*w\[i\] != 0"):
        derive(f"y[i] ~ {law}; estimate v").evaluate(y=[3, 2, 4], w=[1, 2, 0])


def test_exported_code_pools_a_constant_sample_with_another():
    pooled = derive("x[i] ~ Normal(a, var=v); y[j] ~ Normal(b, var=v) for j in 1..m").function()
    assert pooled(x=[0.1, 0.1, 0.1], y=[1, 2, 6]).v == pytest.approx(14 / 6)


def test_exported_code_has_no_check_that_another_implies():
    censored = derive("t[i] ~ LogNormal(mu, 1) weighted by d[i]; assume d[i] in {0, 1}; estimate mu")
    source = symbayes.export(censored, "c")
    assert "d[i] in {0, 1}" in source and "whole" not in source and "t[i] >= 0" not in source
