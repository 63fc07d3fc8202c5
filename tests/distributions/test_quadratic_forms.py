"""Laws of sums of squares, t and F in arrays and vectors, against simulation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes

GROUPS = """
y[k, j] ~ Normal({mean}, sigma^2) for k in 1..K, j in 1..m
r[k] = sum(y[k, j] for j in 1..m)/m for k in 1..K
w = sum(r[k] for k in 1..K)/K
SSW = sum(sum((y[k, j] - r[k])^2 for j in 1..m) for k in 1..K)
SSB = m*sum((r[k] - w)^2 for k in 1..K)
"""
NULL, APART = GROUPS.format(mean="mu"), GROUPS.format(mean="mu[k]")
RANDOM = GROUPS.format(mean="mu + a[k]") + "a[k] ~ Normal(0, tau^2) for k in 1..K\n"
LINEAR = "assume X in R^(n x p), c in R^p; y ~ Normal(X*b, sigma^2*I); B = inv(X^T*X)*X^T*y; RSS = norm(y - X*B)^2\n"


def last(text):
    return symbayes.derive(text).to_dict()["results"][-1]


def frozen(formula, **values):
    families = {
        "ChiSquared": stats.chi2,
        "F": stats.f,
        "Beta": stats.beta,
        "StudentT": stats.t,
        "Gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    }
    return eval(formula.replace("^", "**"), families | values)


@pytest.mark.parametrize(
    ("model", "tau", "statistic"),
    [
        (NULL, 0, "SSW/sigma^2"),
        (NULL, 0, "(SSB/(K - 1))/(SSW/(K*(m - 1)))"),
        (NULL, 0, "1 - SSW/(SSB + SSW)"),
        (NULL, 0, "(w - mu)/sqrt(SSW/(K*(m - 1))/(K*m))"),
        (RANDOM, 1.5, "SSB"),
    ],
    ids=["chi", "F", "beta", "t", "random effects"],
)
def test_a_law_over_groups_fits_a_simulation(model, tau, statistic):
    values, rng = {"K": 3, "m": 2, "mu": 1.0, "sigma": 2.0, "tau": tau}, np.random.default_rng(0)
    y = rng.normal(1 + tau * rng.normal(size=(20_000, 3, 1)), 2, size=(20_000, 3, 2))
    r, w = y.mean(2), y.mean((1, 2))
    parts = {"w": w, "SSW": ((y - r[..., None]) ** 2).sum((1, 2)), "SSB": 2 * ((r - w[:, None]) ** 2).sum(1)}
    draws = eval(statistic.replace("^", "**"), values | parts | {"sqrt": np.sqrt})
    law = frozen(last(f"{model}find Law({statistic})")["formula"], **values)
    assert stats.kstest(draws, law.cdf).pvalue > 0.001


def test_the_laws_of_a_regression_fit_a_simulation():
    rng = np.random.default_rng(1)
    X, b, c = rng.normal(size=(6, 2)), np.array([1.0, -2.0]), np.array([1.0, 3.0])
    y = X @ b + 2 * rng.normal(size=(20_000, 6))
    B = np.linalg.lstsq(X, y.T, rcond=None)[0].T
    rss = ((y - B @ X.T) ** 2).sum(1)
    draws = {
        "RSS": rss,
        "c^T*(B - b)/sqrt(RSS/(n - p)*c^T*inv(X^T*X)*c)": (B - b)
        @ c
        / np.sqrt(rss / 4 * (c @ np.linalg.inv(X.T @ X) @ c)),
        "norm(X*(B - b))^2/p/(RSS/(n - p))": (((B - b) @ X.T) ** 2).sum(1) / 2 / (rss / 4),
    }
    for statistic, values in draws.items():
        law = frozen(last(f"{LINEAR}find Law({statistic})")["formula"], n=6, p=2, sigma=2)
        assert stats.kstest(values, law.cdf).pvalue > 0.001


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 3), st.integers(1, 3))
def test_a_weighted_sum_of_squares_is_gamma_only_with_one_weight(first, second):
    found = last(f"{NULL}find Law({first}*SSB + {second}*SSW)")
    assert (found["status"] == "determined") == (first in (0, second))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (APART + "prove SSB, SSW independent", "proved"),
        (APART + "assume mu[k] = c; prove SSB/sigma^2 ~ ChiSquared(K - 1)", "proved"),
        (APART + "assume mu[1] = c; prove SSB/sigma^2 ~ ChiSquared(K - 1)", "unsolved"),
        (APART + "prove SSB/sigma^2 ~ ChiSquared(K - 1)", "unsolved"),
        (NULL + "prove SSB/sigma^2 ~ ChiSquared(K)", "refuted"),
        (NULL + "prove SSB, SSB + SSW independent", "unsolved"),
        (NULL + "find Law(SSB/SSW)", "unsolved"),
        (NULL + "find Law(abs(w - mu)/sqrt(SSW))", "unsolved"),
        (NULL + "assume y[k, j] > 0; find Law(SSW)", "unsolved"),
        (NULL.replace("Normal(mu, sigma^2)", "Laplace(mu, sigma)") + "find Law(SSW)", "unsolved"),
        (NULL.replace("sigma^2", "sigma[k]^2") + "find Law(SSW)", "unsolved"),
        (NULL + "find Law((1 - K)*SSB)", "unsolved"),
        (NULL + "find Law((w - mu)/sqrt(-SSW))", "unsolved"),
        (NULL + "assume c < 0; find Law(c*SSW)", "unsolved"),
        (NULL + "assume c < 0; prove -c*SSW ~ Gamma(K*(m - 1)/2, scale=-2*c*sigma^2)", "proved"),
        (LINEAR + "find Law(-RSS)", "unsolved"),
        (LINEAR + "prove -RSS/sigma^2 ~ ChiSquared(n - p)", "unsolved"),
        ("x in R^d; x ~ Normal(0, I); assume A symmetric, A idempotent; prove x^T A x ~ ChiSquared(tr(A))", "proved"),
        (LINEAR + "prove B, RSS independent", "proved"),
        (LINEAR + "prove y, RSS independent", "unsolved"),
        (LINEAR + "prove RSS/sigma^2 ~ ChiSquared(n)", "refuted"),
        (LINEAR + "find Law(norm(y)^2)", "unsolved"),
        ("assume x in R^d; x ~ Normal(0, S); find Law(x^T*x)", "unsolved"),
    ],
)
def test_verdicts(text, status):
    assert last(text)["status"] == status
