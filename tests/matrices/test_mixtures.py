"""Mixtures of vectors by EM, against a plain NumPy implementation."""

from functools import cache
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import symbayes
from symbayes.errors import NoEstimate, SymbayesError

HIDDEN = "assume x[i] in R^d; z[i] ~ Categorical(p[k] for k in 1..K); assume z hidden"
# The covariance, its estimate's name, that from the classes' scatters and shares, and the covariances from that.
KINDS = {
    "full": ("S[z[i]]", "S[k]", lambda each, _: each, lambda own: own),
    "shared": ("S", "S", lambda each, shares: np.tensordot(shares, each, 1), lambda own: [own] * 3),
    "diagonal": ("diag(S[z[i]])", "S[k]", lambda each, _: np.einsum("kjj->kj", each), lambda own: [*map(np.diag, own)]),
    "spherical": ("S[z[i]]^2*I", "S[k]^2", lambda each, _: np.einsum("kjj->k", each) / 2, lambda own: own),
}


@cache
def mixture(kind):
    covariance, name, *_ = KINDS[kind]
    return symbayes.derive(f"{HIDDEN}; x[i] ~ Normal(mu[z[i]], {covariance}); estimate p[k], mu[k], {name} by EM")


def drawn(seed, rows=90):
    random, centres = np.random.default_rng(seed), np.array([[0.0, 0], [6, 1], [1, 7]])
    return random.normal(size=(rows, 2)) + centres[np.arange(rows) % 3], centres + random.normal(size=(3, 2))


def log_joint(kind, x, shares, means, spread):
    pairs = zip(means, KINDS[kind][3](spread), strict=True)
    return np.log(shares) + np.transpose([stats.multivariate_normal(*pair).logpdf(x) for pair in pairs])


def update(kind, x, *values):
    weights = special.softmax(log_joint(kind, x, *values), axis=1).T
    spreads = np.array([np.cov(x.T, aweights=own, bias=True) for own in weights])
    return weights.mean(1), weights @ x / weights.sum(1)[:, None], KINDS[kind][2](spreads, weights.mean(1))


def start(kind, means):
    shares = np.array([0.5, 0.3, 0.2])
    return shares, means, KINDS[kind][2](np.array([np.eye(2) * each + 0.3 for each in (2, 3, 4)]), shares)


def run(kind, x, values):
    return mixture(kind).iterate({"x": x}, dict(zip((each.name for each in mixture(kind)), values, strict=True)))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3, deadline=None, derandomize=True)
@given(st.integers(0, 999))
def test_each_iteration_is_the_plain_one_and_never_lowers_the_likelihood(kind, seed):
    x, means = drawn(seed)
    path = [start(kind, means)]
    for found in islice(run(kind, x, path[0]), 5):
        for own, right in zip(found.values(), update(kind, x, *path[-1]), strict=True):
            np.testing.assert_allclose(own, right, rtol=1e-9, atol=1e-12)
        path.append(tuple(found.values()))
    heights = [special.logsumexp(log_joint(kind, x, *each), axis=1).sum() for each in path]
    assert all(before <= after + 1e-10 for before, after in pairwise(heights))


@pytest.mark.parametrize("kind", ["full", "shared"])
def test_evaluate_and_the_export_find_the_clusters(kind):
    x, _ = drawn(0)
    for found in (mixture(kind).evaluate(x=x, K=3).values(), mixture(kind).function()(x=x, K=3)):
        for own, right in zip(found, update(kind, x, *found), strict=True):
            np.testing.assert_allclose(own, right, rtol=1e-6)
        np.testing.assert_allclose(next(iter(found)), 1 / 3, atol=0.02)


def test_densities_too_small_for_floating_point():
    x, means = drawn(1)
    x[0] = 500, -900
    found = next(run("shared", x, start("shared", means)))
    np.testing.assert_allclose(found["mu[k]"], update("shared", x, *start("shared", means))[1])


def test_a_component_that_collapses_or_empties_is_reported():
    x, means = drawn(2)
    x[0] = means[2] = 40, 40
    with pytest.raises(NoEstimate, match="collapsed: for k = 3") as caught:
        list(islice(run("full", x, start("full", means)), 9))
    assert caught.value.status == "no-maximum"
    with pytest.raises(NoEstimate, match="k = 3, the component has emptied"):
        next(run("shared", x[1:], start("shared", means)))
    with pytest.raises(NoEstimate, match="no maximum"):
        mixture("full").evaluate(x=x[:5], K=3)


def test_a_bad_start_is_named():
    x, means = drawn(3)
    shares, _, spreads = start("full", means)
    for values, words in (((2 * shares, means, spreads), r"sum\(p"), ((shares, means, -spreads), "positive definite")):
        with pytest.raises(SymbayesError, match=words):
            next(run("full", x, values))


def test_two_regressions():
    text = "assume x[i] in R^d; z[i] ~ Bernoulli(phi); y[i] ~ Normal(w[z[i]]^T x[i], s^2); assume z hidden"
    random = np.random.default_rng(4)
    x, slopes = random.normal(size=(80, 2)), np.array([[2.0, -1], [-3, 0.5]])
    y = np.vecdot(x, slopes[np.arange(80) % 2]) + random.normal(size=80) / 4
    found = symbayes.derive(f"{text}; estimate phi, w[k], s^2 by EM")
    once = next(found.iterate({"x": x, "y": y}, {"phi": 0.4, "w": slopes + 0.5, "s^2": 2.0}))
    weights = special.softmax(np.log([[0.6], [0.4]]) - (y - (slopes + 0.5) @ x.T) ** 2 / 4, axis=0)
    right = np.array([np.linalg.solve(x.T * own @ x, x.T * own @ y) for own in weights])
    np.testing.assert_allclose(once["w[k]"], right)
    np.testing.assert_allclose(
        [once["phi"], once["s^2"]], [weights[1].mean(), np.sum(weights * (y - right @ x.T) ** 2) / 80]
    )
    np.testing.assert_allclose(sorted(found.evaluate(x=x, y=y)["w[k]"].tolist()), slopes[::-1], atol=0.15)


def test_regressions_with_intercepts_and_one_variance():
    random = np.random.default_rng(5)
    x, y, start = random.normal(size=(30, 2)), random.normal(size=30), random.normal(size=(2, 3))
    text = f"{HIDDEN}; y[i] ~ Normal(b[z[i]] + w[z[i]]^T x[i], s^2); estimate b[k], w[k], s^2 by EM"
    run = symbayes.derive(text).iterate(
        {"x": x, "y": y, "p": [0.5, 0.5]}, {"b": start[:, 0], "w": start[:, 1:], "s^2": 4}
    )
    design, found = np.c_[np.ones(30), x], next(run)
    weights = special.softmax(-((y - start @ design.T) ** 2) / 8, axis=0)
    right = np.array([np.linalg.solve(design.T * own @ design, design.T * own @ y) for own in weights])
    np.testing.assert_allclose(np.c_[found["b[k]"], found["w[k]"]], right)
    np.testing.assert_allclose(found["s^2"], np.sum(weights * (y - right @ design.T) ** 2) / 30)
