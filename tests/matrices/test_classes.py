"""Families picked by an observed label, against NumPy class by class."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import symbayes
from symbayes.errors import NoEstimate, SymbayesError

derive = cache(symbayes.derive)
VECTORS, LABELS = "assume x[i] in R^d", "z[i] ~ Categorical(p[k] for k in 1..K)"
LINEAR = f"{VECTORS}; {LABELS}; x[i] ~ Normal(mu[z[i]], Sigma); estimate p[k], mu[k], Sigma"
QUADRATIC = f"{VECTORS}; {LABELS}; x[i] ~ Normal(mu[z[i]], Sigma[z[i]]); estimate p[k], mu[k], Sigma[k]"


def drawn(seed, size=3, count=3):
    random = np.random.default_rng(seed)
    z = random.permutation(np.r_[np.repeat(np.arange(1, count + 1), size + 3), random.integers(1, count + 1, 9)])
    return random.normal(size=(len(z), size)) + z[:, None], z, random.normal(size=len(z))


def groups(z):
    return [z == k for k in np.unique(z)]


def scatter(rows):
    return np.atleast_2d(np.cov(rows.T, bias=True))


def same(found, *expected):
    for own, right in zip(found.values(), expected, strict=True):
        np.testing.assert_allclose(own, right, rtol=1e-8, atol=1e-10)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 4))
def test_discriminant_analysis(seed, size, count):
    x, z, _ = drawn(seed, size, count)
    shares, means = [own.mean() for own in groups(z)], [x[own].mean(0) for own in groups(z)]
    spreads = [scatter(x[own]) for own in groups(z)]
    same(derive(QUADRATIC).evaluate(x=x, z=z), shares, means, spreads)
    same(derive(LINEAR).evaluate(x=x, z=z), shares, means, np.tensordot(shares, spreads, 1))


@pytest.mark.parametrize(
    ("covariance", "target", "right"),
    [
        ("diag(s[z[i]])", "s[k]", lambda spreads, _: spreads),
        ("diag(s)", "s", lambda spreads, shares: shares @ spreads),
        ("s[z[i]]^2*I", "s[k]^2", lambda spreads, _: spreads.mean(1)),
        ("s^2*I", "s", lambda spreads, shares: np.sqrt(shares @ spreads.mean(1))),
    ],
)
def test_simpler_covariances(covariance, target, right):
    x, z, _ = drawn(1)
    found = derive(f"{VECTORS}; x[i] ~ Normal(mu[z[i]], {covariance}); estimate mu[k], {target}").evaluate(x=x, z=z)
    spreads, shares = np.array([x[own].var(0) for own in groups(z)]), np.array([own.mean() for own in groups(z)])
    same(found, [x[own].mean(0) for own in groups(z)], right(spreads, shares))


def test_two_classes_and_the_direction_between_them():
    x, z, _ = drawn(2, count=2)
    text = (
        f"{VECTORS}; y[i] ~ Bernoulli(phi); x[i] ~ Normal(mu[y[i]], S); estimate phi, mu[j], S, inv(S)*(mu[1] - mu[0])"
    )
    means = np.array([x[own].mean(0) for own in groups(z)])
    pooled = scatter(x - means[z - 1])
    same(
        derive(text).evaluate(x=x, y=z - 1), np.mean(z - 1), means, pooled, np.linalg.solve(pooled, means[1] - means[0])
    )


def test_a_regression_for_each_group():
    x, z, y = drawn(3)
    text = f"{VECTORS}; y[i] ~ Normal(b[z[i]] + w[z[i]]^T x[i], s^2); estimate b[k], w[k], s^2"
    fits = [np.linalg.lstsq(np.c_[np.ones(own.sum()), x[own]], y[own]) for own in groups(z)]
    found, coefficients = derive(text).evaluate(x=x, z=z, y=y), np.array([each[0] for each in fits])
    same(found, coefficients[:, 0], coefficients[:, 1:], sum(each[1][0] for each in fits) / len(y))


def test_a_shared_slope():
    x, z, y = drawn(4)
    found = derive(f"{VECTORS}; y[i] ~ Normal(b[z[i]] + w^T x[i], s^2); estimate b[k], w, s^2").evaluate(x=x, z=z, y=y)
    fit, (squares,), *_ = np.linalg.lstsq(np.c_[np.transpose(groups(z)), x], y)
    same(found, fit[:3], fit[3:], squares / len(y))


def test_a_prior_gives_an_empty_class_its_mean():
    x, z, _ = drawn(5, size=2, count=2)
    text = f"{VECTORS}; x[i] ~ Normal(mu[z[i]], S); mu[k] ~ Normal(m, T); estimate mu[k]"
    own = {"S": np.array([[2, 0.5], [0.5, 1]]), "T": np.array([[1, -0.3], [-0.3, 3]]), "m": np.array([4.0, -1])}

    def cost(mean, rows):
        normal = stats.multivariate_normal.logpdf
        return -sum(normal(each, mean, own["S"]) for each in rows) - normal(mean, own["m"], own["T"])

    right = [optimize.minimize(cost, [0, 0], (x[z == k],)).x for k in (1, 2, 3)]
    np.testing.assert_allclose(derive(text).evaluate(x=x, z=z, K=3, **own)["mu[k]"], right, atol=1e-5)


def test_scalars_beside_vectors():
    x, z, y = drawn(6)
    counts = np.round(abs(3 * y))
    text = f"{VECTORS}; x[i] ~ Normal(mu[z[i]], I); c[i] ~ Poisson(lam[z[i]]); y[i] ~ Normal(a, 1)"
    found = derive(f"{text}; estimate lam[k], a, mu[k]").evaluate(x=x, z=z, c=counts, y=y)
    same(found, [counts[own].mean() for own in groups(z)], y.mean(), [x[own].mean(0) for own in groups(z)])


def test_the_centres_of_given_clusters():
    x, z, _ = drawn(7)
    found = derive(f"{VECTORS}; minimize sum(norm(x[i] - c[z[i]])^2) over c[k]").evaluate(x=x, z=z)
    same(found, [x[own].mean(0) for own in groups(z)])


def test_labels_as_text_and_the_export():
    x, z, _ = drawn(8)
    words = np.array(["cat", "ant", "bee"])[z - 1]
    for found in (derive(QUADRATIC).evaluate(x=x, z=words)["Sigma[k]"], derive(QUADRATIC).function()(x=x, z=words)[2]):
        assert list(found) == ["ant", "bee", "cat"]
        np.testing.assert_allclose(found["cat"], scatter(x[z == 1]))


def test_a_class_with_no_estimate_is_named():
    x, z, _ = drawn(9)
    with pytest.raises(NoEstimate, match="k = 4, the class is empty") as caught:
        derive(LINEAR).evaluate(x=x, z=z, K=4)
    assert caught.value.status == "not-unique"
    with pytest.raises(NoEstimate, match=r"k = rare, .* is singular") as caught:
        derive(QUADRATIC).evaluate(x=x, z=["rare"] * 3 + ["usual"] * (len(x) - 3))
    assert caught.value.status == "no-maximum"
    with pytest.raises(SymbayesError, match=r"not in 1\.\.2"):
        derive(LINEAR).evaluate(x=x, z=z - 1)


@pytest.mark.parametrize(
    "text",
    [
        "x[i] ~ Normal(mu, S[z[i]]); estimate mu, S[k]",
        "x[i] ~ Normal(mu[z[i]], S); mu[k] ~ Normal(m, T); estimate mu[k], S",
        "x[i] ~ Normal(mu[z[i]], I); assume sum(mu[k] for k in 1..K) = 0; estimate mu[k]",
        "x[i] ~ Normal(mu[z[i]], I); assume mu[1] = mu[2]; estimate mu[k]",
        "x[i] ~ Normal(mu[z[i]] + mu[1], I); estimate mu[k]",
        "x[i] ~ Normal(mu[z[i]] + nu[u[i]], I); estimate mu[k], nu[k]",
        f"{LABELS}; x[i] ~ Normal(mu[z[i]], I); assume z hidden; estimate mu[k]",
    ],
)
def test_what_ties_the_classes_is_declined(text):
    assert {each.status for each in derive(f"{VECTORS}; {text}")} == {"unsolved"}


def test_an_answer_may_name_the_estimate_of_each_rows_class():
    gap = "(x[i] - hat(mu[z[i]]))"
    answers = {f"sum({gap}*{gap}^T)/n": "correct", "sum((x[i] - mean(x))*(x[i] - mean(x))^T)/n": "incorrect"}
    assert {each: symbayes.check(derive(LINEAR), each, "Sigma").status for each in answers} == answers


def test_a_vector_of_probabilities_and_a_covariance_assumed_diagonal():
    x, z, _ = drawn(10)
    text = f"{VECTORS}, p in R^K, S diagonal; z[i] ~ Categorical(p); x[i] ~ Normal(mu[z[i]], S); estimate p, mu[k], S"
    means = np.array([x[own].mean(0) for own in groups(z)])
    same(derive(text).evaluate(x=x, z=z), np.mean(groups(z), 1), means, np.diag((x - means[z - 1]).var(0)))


def test_with_no_goal_every_family_is_estimated():
    found = derive(f"{VECTORS}; {LABELS}; x[i] ~ Normal(mu[z[i]], s[z[i]]^2*I)")
    assert {each.name: each.status for each in found} == dict.fromkeys(("p[k]", "mu[k]", "s[k]^2"), "closed-form")
