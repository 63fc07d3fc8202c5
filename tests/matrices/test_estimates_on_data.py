"""Estimates in vectors and matrices on data: their accuracy, the data that have none, bad input, sheets and exports."""

import re
from functools import cache
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize
from scipy.special import expit, log_expit, log_softmax, softmax
from scipy.stats import multivariate_normal
from typed_results import value

import symbayes
from symbayes.numeric.embedded.concave import _concave_maximum

derive = cache(symbayes.derive)
OLS = "assume X in R^(n x d); y ~ Normal(X*w, sigma^2*I); estimate w, sigma^2"
GLS = "assume X in R^(n x d); y ~ Normal(X*w, V); estimate w"
RIDGE = "assume X in R^(n x d), lam > 0; minimize norm(y - X*w)^2 + lam*norm(w)^2 over w"
WEIGHTED = "assume w in R^d, x[i] in R^d, s[i] > 0; y[i] ~ Normal(w^T x[i], s[i]^2); estimate w"
NORMAL = "assume x[i] in R^d; x[i] ~ Normal(mu, Sigma); estimate mu, Sigma"
DIAGONAL = "assume x[i] in R^d, v in R^d; x[i] ~ Normal(mu, diag(v)); estimate mu, v"
LOGISTIC = "assume w in R^d, x[i] in R^d; y[i] ~ Bernoulli(sigmoid(w^T x[i])); estimate w"
RANDOM = np.random.default_rng(0)
X, y = RANDOM.normal(size=(12, 3)), RANDOM.normal(size=12)


def ill_conditioned():
    """A design whose condition number is 1e10, and a response that it nearly fits."""
    left, right = (np.linalg.qr(RANDOM.normal(size=(rows, 5)))[0] for rows in (16, 5))
    design = left * np.logspace(0, -10, 5) @ right
    return design, design @ RANDOM.normal(size=5) + 1e-12 * RANDOM.normal(size=16)


DESIGN, RESPONSE = ill_conditioned()
SPREADS = RANDOM.uniform(0.5, 2, 16)
COVARIANCE = 0.5 ** abs(np.arange(16) - np.arange(16)[:, None])
CENTRED = "inv(sum((x[i] - mean(x))*(x[i] - mean(x))^T))*sum((t[i] - mean(t))*(x[i] - mean(x)))"


@pytest.mark.parametrize(
    ("formula", "metric", "penalty"),
    [
        ("inv(X^T*X)*X^T*y", np.eye(16), 0),
        ("(y^T*X*inv(X^T*X))^T", np.eye(16), 0),
        ("inv(X^T*X/n)*(X^T*y/n)", np.eye(16), 0),
        ("inv(sum(x[i]*x[i]^T))*sum(t[i]*x[i])", np.eye(16), 0),
        ("sum(u[i]*x[i]^T)*inv(sum(x[i]*x[i]^T))", np.eye(16), 0),
        ("inv(sum(x[i]*x[i]^T/s[i]))*sum(t[i]*x[i]/s[i])", np.diag(SPREADS), 0),
        ("inv(X^T*inv(V)*X)*X^T*inv(V)*y", COVARIANCE, 0),
        ("inv(X^T*X + 1e-22*I)*X^T*y", np.eye(16), 1e-22),
        ("inv(X^T*inv(V)*X + inv(1e22*S))*(X^T*inv(V)*y + inv(1e22*S)*m)", COVARIANCE, 1e-22),
        (CENTRED, np.eye(16) + 1e30, 0),
    ],
)
def test_least_squares_is_as_accurate_as_lstsq(formula, metric, penalty):
    """The normal equations would leave no digit. The reference has 60."""
    with mpmath.workdps(60):
        design, response = mpmath.matrix(DESIGN), mpmath.matrix(RESPONSE)
        weights = mpmath.eye(16) - mpmath.ones(16) / 16 if formula == CENTRED else mpmath.matrix(metric) ** -1
        exact = mpmath.lu_solve(design.T * weights * design + penalty * mpmath.eye(5), design.T * weights * response)
    declared = "assume X in R^(n x d), y in R^n, x[i] in R^d, u[i] in R^q, V in R^(n x n), S in R^(d x d), m in R^d"
    data = {"X": DESIGN, "x": DESIGN, "y": RESPONSE, "t": RESPONSE, "u": RESPONSE[:, None], "s": SPREADS}
    found = value(f"{declared}, s[i] > 0, t[i] < 9", formula, **data, V=COVARIANCE, S=np.eye(5), m=np.zeros(5))
    assert np.linalg.norm(np.ravel(found) - np.array(exact.tolist(), float)[:, 0]) < 1e10 * 2.2e-16


def test_the_solution_of_least_norm_is_accurate():
    model = "assume A in R^(k x d), x in R^d, b in R^k; assume A*x = b; minimize norm(x)^2 over x"
    side = DESIGN.T @ DESIGN @ np.ones(5)
    expected = np.linalg.lstsq(DESIGN.T, side)[0]
    np.testing.assert_allclose(derive(model).evaluate(A=DESIGN.T, b=side)["x"], expected, atol=1e-5)


@settings(max_examples=15)
@given(st.integers(1, 6), st.sampled_from([2, 9, 2047, 4100]), st.integers(0, 99))
def test_least_squares_at_any_size(columns, more, seed):
    random = np.random.default_rng(seed)
    design, response = random.normal(size=(columns + more, columns)), random.normal(size=columns + more)
    slopes, (squares,), *_ = np.linalg.lstsq(design, response)
    units = 10.0 ** random.integers(-9, 9, columns)
    found = derive(OLS).evaluate(X=design * units, y=response)
    np.testing.assert_allclose(found["w"] * units, slopes, rtol=1e-8)
    assert found["sigma^2"] == pytest.approx(squares / len(design))
    wide = derive(RIDGE).evaluate(X=design[:50].T, y=slopes, lam=0.3)["w"]
    np.testing.assert_allclose(design[:50] @ (slopes - wide @ design[:50]), 0.3 * wide, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "data", "status"),
    [
        (OLS, {"X": np.c_[X, 0.1 * X[:, 0] + X[:, 1]], "y": y}, "not-unique"),
        (OLS, {"X": X[:2], "y": y[:2]}, "not-unique"),
        (OLS, {"X": X[:3], "y": y[:3]}, "no-maximum"),
        (OLS, {"X": X, "y": X @ [0.1, 0.2, 0.3]}, "no-maximum"),
        (NORMAL, {"x": X[:3]}, "no-maximum"),
        (NORMAL, {"x": np.c_[X, np.full(12, 0.1)]}, "no-maximum"),
        (NORMAL, {"x": np.c_[X, 0.1 * X[:, 0] + 1000]}, "no-maximum"),
        (NORMAL, {"x": np.c_[np.arange(50_000), np.full(50_000, 0.1)]}, "no-maximum"),
        (DIAGONAL, {"x": np.c_[X, np.full(12, 0.1)]}, "no-maximum"),
        (LOGISTIC, {"x": X, "y": X[:, 0] > X[:, 1]}, "no-maximum"),
        (LOGISTIC, {"x": np.c_[np.ones(6), [1, 2, 3, 3, 4, 5]], "y": [0, 0, 0, 1, 1, 1]}, "no-maximum"),
        (LOGISTIC, {"x": np.c_[y, 0.3 * y], "y": np.arange(12) % 2}, "not-unique"),
    ],
)
def test_data_that_have_no_estimate(model, data, status):
    with pytest.raises(symbayes.NoEstimate) as refusal:
        derive(model).evaluate(data)
    with pytest.raises(ValueError, match=r"\w") as exported:
        derive(model).function()(**data)
    assert refusal.value.status == exported.value.status == status


def test_an_offset_and_unequal_units_are_not_singular():
    units = np.array([1e-9, 1, 1e9])
    found = derive(NORMAL).evaluate(x=(X + 1e7) * units)["Sigma"]
    np.testing.assert_allclose(found / units / units[:, None], np.cov(X.T, bias=True), rtol=1e-6)


@pytest.mark.parametrize(
    ("reading", "data"),
    [
        ("assume H in R^(k x d); z ~ Normal(H*x, R)", {"H": [[1, 0]], "R": 1e-6}),
        ("assume h in R^d; z ~ Normal(h^T x, s^2)", {"h": [1, 0], "s": 1e-3}),
        ("z ~ Normal(x, R)", {"R": np.diag([1e-6, 1e30])}),
    ],
)
def test_a_vague_prior_leaves_the_variance_of_the_reading(reading, data):
    """P - K*H*P would give 0."""
    found = derive(f"assume m in R^d; x ~ Normal(m, P); {reading}; find Cov(x | z)").evaluate(data, P=1e12 * np.eye(2))
    np.testing.assert_allclose(found["Cov(x | z)"], np.diag([1e-6, 1e12]), rtol=1e-9)


def test_a_law_is_its_density_where_its_variable_is_given():
    model = "assume X in R^(n x d); y ~ Normal(X*w, I); w ~ Normal(0, I); find Law(w | y), Evidence(y)"
    assert [*derive(model).evaluate(X=X, y=y)] == ["Evidence(y)"]
    spread = np.linalg.inv(X.T @ X + np.eye(3))
    expected = [
        multivariate_normal(spread @ X.T @ y, spread).pdf(X[0]),
        multivariate_normal(cov=X @ X.T + np.eye(12)).pdf(y),
    ]
    np.testing.assert_allclose([*derive(model).evaluate(X=X, y=y, w=X[0]).values()], expected)


def test_terms_that_cancel_leave_no_rank():
    with pytest.raises(symbayes.SymbayesError, match="is invertible, which fails"):
        value("assume x[i] in R^d", "inv(mean(x[i]*x[i]^T) - mean(x)*mean(x)^T)", x=np.c_[X, X[:, 0] + 100.1])


@pytest.mark.parametrize(
    ("model", "data", "words"),
    [
        (OLS, {"X": X, "y": y[:5]}, "y is a list of length 5, and n = 12 since X is 12 x 3"),
        (OLS, {"X": y, "y": y}, "X must be n x d, but the data for it are a list of length 12"),
        (OLS, {"X": [[1, 2], [3, np.nan]], "y": [1, 2]}, "X[2, 2] is missing"),
        (OLS, {"X": [[1, 2], [3]], "y": [1, 2]}, "Row 2 of X has 1 value"),
        (OLS, {"X": X}, "no value for y"),
        (OLS, {"X": X, "y": y, "sigm": 1}, "Did you mean sigma?"),
        (OLS, pd.DataFrame({"a": y, "w": y, "y": y}), "w is also a name in the problem"),
        (GLS, {"X": X[:2, :1], "y": y[:2], "V": [[1, 0.5], [0, 1]]}, "V to be symmetric and positive definite"),
        (GLS, {"X": X[:2, :1], "y": y[:2], "V": [[1, 2], [2, 1]]}, "it is not positive definite"),
        (RIDGE, {"X": X, "y": y, "lam": -1}, "needs lam > 0, but the data have lam = -1"),
        (WEIGHTED, {"x": X, "y": y, "s": np.r_[np.ones(11), 0]}, "s[i] = 0 (value 12 of 12)"),
        (LOGISTIC, {"x": X, "y": np.arange(12)}, "y[i] <= 1"),
    ],
)
def test_bad_data(model, data, words):
    with pytest.raises(symbayes.SymbayesError, match=re.escape(words)):
        derive(model).evaluate(data)


def is_separable(design, labels):
    signed = design * (2 * labels - 1)[:, None]
    return linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=0 * labels, bounds=(-1, 1)).fun < -1e-7


@settings(max_examples=40)
@given(st.integers(1, 4), st.integers(5, 60), st.integers(0, 999))
def test_logistic_regression_has_a_maximum_unless_a_plane_separates(columns, rows, seed):
    random = np.random.default_rng(seed)
    design = random.integers(-3, 4, (rows, columns)) * 1.0
    labels, units = (
        1.0 * (random.random(rows) < expit(design @ random.normal(size=columns))),
        10.0 ** np.arange(columns),
    )
    if is_separable(design, labels) or np.linalg.matrix_rank(design) < columns:
        with pytest.raises(symbayes.NoEstimate, match="no-maximum" if is_separable(design, labels) else "not-unique"):
            derive(LOGISTIC).evaluate(x=design * units, y=labels)
        return
    peer = minimize(lambda w: -log_expit((2 * labels - 1) * (design @ w)).sum(), np.zeros(columns), tol=1e-10)
    np.testing.assert_allclose(derive(LOGISTIC).evaluate(x=design * units, y=labels)["w"] * units, peer.x, atol=1e-4)


@pytest.mark.parametrize(
    ("penalty", "labels", "status"),
    [(0.1, X.argmax(axis=1), None), (0, X.argmax(axis=1), "no-maximum"), (0, np.arange(12) % 3, "not-unique")],
)
def test_a_search_with_no_hessian(penalty, labels, status):
    """Softmax regression."""

    def objective(weights):
        return log_softmax(X @ weights.T, axis=1)[np.arange(12), labels].sum() - penalty * (weights**2).sum()

    def gradient(weights):
        return [(np.eye(3)[labels] - softmax(X @ weights.T, axis=1)).T @ X - 2 * penalty * weights]

    if status:
        with pytest.raises(ValueError, match="numeric search") as refusal, np.errstate(all="ignore"):
            _concave_maximum([[3, 3]], objective, gradient)
        assert refusal.value.status == status
        return
    peer = minimize(lambda flat: -objective(flat.reshape(3, 3)), np.zeros(9), tol=1e-10).x
    np.testing.assert_allclose(_concave_maximum([[3, 3]], objective, gradient)[0].ravel(), peer, atol=1e-5)


def test_the_export_stands_alone_and_has_the_likelihood():
    source, module = symbayes.export(derive(NORMAL)), {}
    exec(source, module)
    assert not re.search(r"import.*(symbayes|sympy)|from (symbayes|sympy)|linalg\.inv", source)
    found = module["estimate"](x=X)
    peer = multivariate_normal(X.mean(axis=0), np.cov(X.T, bias=True))
    assert module["log_likelihood"](x=X, **found._asdict()) == pytest.approx(peer.logpdf(X).sum())
    exec(symbayes.export(derive(RIDGE), values={"lam": 2}), module)
    np.testing.assert_allclose(module["estimate"](X=X, y=y).w, np.linalg.solve(X.T @ X + 2 * np.eye(3), X.T @ y))
    for target in ("c", "sql"):
        with pytest.raises(symbayes.SymbayesError, match="Export this to numpy"):
            symbayes.export(derive(NORMAL), target)


def test_the_problems_own_data():
    derivation = derive(f"{OLS}; data X = [[1, 0], [1, 1], [1, 2]], y = [1, 2, 6]")
    assert [each["number"] for each in derivation.to_dict()["results"]] == ["[0.5, 2.5]", "0.5"]
    assert "On the data" in repr(derivation)
    assert derivation.evaluate(y=[0, 0, 6])["sigma^2"] == pytest.approx(2)
    assert derive(f"{OLS}; data X = [[1, 2], [2, 4], [3, 6]], y = [1, 2, 6]")["w"].status == "not-unique"


@pytest.mark.parametrize(
    ("model", "sheet", "options", "status", "words"),
    [
        (OLS, "one,t,y 1,0,1 1,1,2 1,2,6", [], 0, '"[0.5, 2.5]"'),
        (OLS, "x2,note,y,x1 0,a,1,1 1,b,2,1 2,c,6,1", [], 0, '"[0.5, 2.5]"'),
        (OLS, "X,y 1,1 1,2 1,6", [], 0, '"[3]"'),
        (NORMAL, "height,weight 0,0 2,0 1,3", [], 0, '"[1, 1]"'),
        (RIDGE, "a,y 1,1 1,2 1,6", ["--set", "lam=6"], 0, '"[1]"'),
        (GLS, "a,y 1,0 1,4", ["--set", "V=[[1, 0], [0, 3]]"], 0, '"[1]"'),
        (RIDGE, "a,y 1,1 1,2", [], 2, "Add the statement data lam = 1"),
        (OLS, "a,b,y 1,2,3 1,,4 2,2,2", [], 2, "row 3, column b"),
    ],
)
def test_sheets(run, model, sheet, options, status, words):
    Path("data.csv").write_text(sheet.replace(" ", "\n"), encoding="utf-8")
    found = run("derive", model, "--data", "data.csv", "--json", *options)
    assert found[0] == status
    assert words in "".join(found[1:])


def test_a_predictive_law_of_a_whole_vector_takes_its_point():
    derivation = derive("assume X in R^(n x d); y ~ Normal(X*w, I); w ~ Normal(0, I); find Predictive(y)")
    spread = np.linalg.inv(X.T @ X + np.eye(3))
    expected = multivariate_normal.pdf(y + 1, X @ spread @ X.T @ y, X @ spread @ X.T + np.eye(12))
    assert derivation.evaluate(X=X, y=y, y_new=y + 1)["Predictive(y)"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("gap", [1e-3, 1e-7, 1e-11])
def test_a_nearly_singular_scatter_matrix_is_still_an_estimate(gap):
    x = np.column_stack([X[:, 0], X[:, 0] + gap * X[:, 1]])
    np.testing.assert_allclose(derive(NORMAL).evaluate(x=x)["Sigma"], np.cov(x.T, bias=True), rtol=1e-12)
