"""Estimates in vectors and matrices, against a numeric optimiser of SciPy's densities."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

import symbayes

draw = np.random.default_rng(4).normal
N, D = 14, 3
X, y, Y, s = draw(size=(N, D)), draw(size=N), draw(size=(N, 2)), 0.5 + draw(size=N) ** 2
V, S, m = np.cov(draw(size=(N, 40))), np.cov(draw(size=(D, 9))), draw(size=D)
C, c = draw(size=(2, D)), draw(size=2)
labels, counts = (y > 0) * 1, np.round(y**2 * 2)
normal, vector = stats.norm.logpdf, stats.multivariate_normal.logpdf


def covariance(entries):
    root = np.zeros((size := int((2 * len(entries)) ** 0.5), size))
    root[np.tril_indices(size)] = entries
    return root @ root.T + 1e-12 * np.eye(size)


# The problem, its data, how many numbers the optimiser moves, the estimates that they make, and what is maximised.
CASES = [
    (
        "X in R^(n x d); y ~ Normal(X*w, V); w ~ Normal(m, S); estimate w",
        {"X": X, "y": y, "V": V, "m": m, "S": S},
        (3, lambda t: [t], lambda w: vector(y, X @ w, V) + vector(w, m, S)),
    ),
    (
        "x[i] in R^d; sigma, s[i] > 0; y[i] ~ Normal(w^T x[i] + b, sd=sigma*s[i]); estimate w, b, sigma",
        {"x": X, "y": y, "s": s},
        (5, lambda t: [t[:3], t[3], np.exp(t[4])], lambda w, b, sigma: normal(y, X @ w + b, sigma * s).sum()),
    ),
    (
        "x[i] in R^d, y[i] in R^k; y[i] ~ Normal(W*x[i] + b, Sigma); estimate W, b, Sigma",
        {"x": X, "y": Y},
        (
            11,
            lambda t: [t[:6].reshape(2, 3), t[6:8], covariance(t[8:])],
            lambda W, b, Z: vector(Y - X @ W.T, b, Z).sum(),
        ),
    ),
    (
        "x[i] in R^d; x[i] ~ Normal(mu, precision=L); estimate mu, L",
        {"x": Y},
        (5, lambda t: [t[:2], covariance(t[2:])], lambda mu, L: vector(Y, mu, np.linalg.inv(L)).sum()),
    ),
    (
        "x[i], v in R^d; x[i] ~ Normal(mu, diag(v)); estimate mu, v",
        {"x": X},
        (6, lambda t: [t[:3], np.exp(t[3:])], lambda mu, v: vector(X, mu, np.diag(v)).sum()),
    ),
    (
        "x[i] in R^d; x[i] ~ Normal(m, Sigma); Sigma ~ InverseWishart(nu, S); estimate Sigma",
        {"x": X, "m": m, "nu": 5, "S": S},
        (6, lambda t: [covariance(t)], lambda Z: vector(X, m, Z).sum() + stats.invwishart.logpdf(Z, 5, S)),
    ),
    (
        "X in R^(n x d), Y in R^(n x k), a > 0; minimize norm(Y - X*W)^2 + a*norm(W)^2 over W",
        {"X": X, "Y": Y, "a": 2},
        (6, lambda t: [t.reshape(3, 2)], lambda W: -((Y - X @ W) ** 2).sum() - 2 * (W**2).sum()),
    ),
    (
        "X in R^(n x d), C in R^(k x d); minimize ||y - X*w|| over w subject to C*w = c",
        {"X": X, "y": y, "C": C, "c": c},
        (1, lambda t: [np.linalg.pinv(C) @ c + t * np.cross(*C)], lambda w: -np.linalg.norm(y - X @ w)),
    ),
    (
        "x[i] in R^d; y[i] ~ Bernoulli(sigmoid(w^T x[i] + b)); estimate w, b",
        {"x": X, "y": labels},
        (4, lambda t: [t[:3], t[3]], lambda w, b: stats.bernoulli.logpmf(labels, expit(X @ w + b)).sum()),
    ),
    (
        "X in R^(n x d); y ~ Poisson(exp(X*w)); w ~ Normal(0, I/a); estimate w",
        {"X": X, "y": counts, "a": 2},
        (3, lambda t: [t], lambda w: stats.poisson.logpmf(counts, np.exp(X @ w)).sum() - w @ w),
    ),
]


@pytest.mark.parametrize(("text", "data", "twin"), CASES, ids=[case[0] for case in CASES])
def test_an_estimate_is_what_an_optimiser_finds(text, data, twin):
    size, estimates, objective = twin
    best = optimize.minimize(lambda t: -objective(*estimates(t)), np.linspace(0.5, 1, size), tol=1e-10)
    for found, expected in zip(symbayes.derive(text).evaluate(data).values(), estimates(best.x), strict=True):
        assert found == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("x in R^d; maximize norm(x)^2 over x", "no-maximum"),
        ("x in R^d; minimize c^T x over x subject to c^T x = 1", "unsolved"),
        ("x in R^2; minimize x[1]^2 - x[2]^2 over x subject to x[2] = 0", "unsolved"),
        ("x, a in R^d; minimize norm(a)^2 over x", "not-unique"),
        ("x in R^d; minimize norm(x - a)^2 + norm(x, 1) over x", "unsolved"),
        ("x in R^d; minimize norm(x - a)^2 over x subject to x > 0", "unsolved"),
        ("x in R^d; A symmetric; maximize x^T A x over x subject to x^T x = 1", "unsolved"),
        ("x[i] in R^d; y[i] ~ Normal(sin(w^T x[i]), 1); estimate w", "unsolved"),
        ("x[i] in R^d; y[i] ~ Poisson(w^T x[i]); estimate w", "unsolved"),
        ("X in R^(n x d); y ~ Normal(X*w, sigma^2*I); w ~ Normal(0, I); estimate sigma^2", "unsolved"),
        ("X in R^(n x d); y ~ Normal(X*w, sigma^2*I); w ~ Normal(0, I); estimate w, sigma^2", "unsolved"),
    ],
)
def test_what_has_no_proved_optimum_says_so(text, status):
    assert {result.status for result in symbayes.derive(text)} == {status}


def test_an_indefinite_quadratic_has_no_minimum_on_data():
    derivation = symbayes.derive("x in R^d, A in R^(d x d); minimize x^T A x + b^T x over x")
    with pytest.raises(symbayes.SymbayesError, match="positive definite"):
        derivation.evaluate(A=[[1, 0], [0, -1]], b=[1, 1])


def test_a_sample_with_no_goal_has_its_parameters_estimated():
    assert [each.name for each in symbayes.derive("x[i] in R^d; x[i] ~ Normal(mu, sigma^2*I)")] == ["mu", "sigma^2"]


@pytest.mark.parametrize(
    ("text", "status", "formula"),
    [
        ("A = [[1, 2], [3, 4]]; find inv(A)", "determined", "[[-2, 1], [3/2, -1/2]]"),
        ("A = [[1, 2], [2, 4]]; find inv(A)", "undefined", None),
        ("x in R^2; A = [[2, 1], [1, 3]]; minimize x^T A x - [1, 1]^T x over x", "closed-form", "[1/5, 1/10]"),
        ("X = [[1, 2], [2, 4]]; minimize norm([1, 1] - X*w)^2 over w", "not-unique", None),
    ],
)
def test_matrices_that_are_written_out_give_fractions(text, status, formula):
    (result,) = symbayes.derive(text).to_dict()["results"]
    assert (result["status"], result.get("formula")) == (status, formula)


def test_a_constant_that_the_problem_sets_takes_no_other_value():
    derivation = symbayes.derive("X in R^(n x d); s = 2; y ~ Normal(X*w, s^2*I); w ~ Normal(0, I); estimate w")
    with pytest.raises(symbayes.SymbayesError, match="sets s = 2"):
        derivation.evaluate(X=X, y=y, s=3)


def test_the_log_likelihood_keeps_its_constants():
    derivation = symbayes.derive("X in R^(n x d); y ~ Normal(X*w, V); w ~ Normal(0, I); find LogLikelihood(w)")
    assert derivation.evaluate(X=X, y=y, V=V, w=m)["LogLikelihood(w)"] == pytest.approx(vector(y, X @ m, V))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("X in R^(2 x 3); y ~ Normal(X*w, sigma^2*I); estimate w", "not-unique"),
        ("X in R^(3 x 2); y ~ Normal(X*w, sigma^2*I); estimate w", "closed-form"),
        ("X in R^(n x d); assume n < d; minimize norm(y - X*w)^2 over w", "not-unique"),
        ("X in R^(n x d); assume n <= d; minimize norm(y - X*w)^2 over w", "closed-form"),
        ("X in R^(2 x 3), Z in R^(2 x 3); minimize norm(y - X*w)^2 + norm(Z*w)^2 over w", "closed-form"),
        ("X in R^(n x d); maximize norm(y - X*w)^2 over w", "no-maximum"),
        ("x in R^d; x ~ Normal(mu, Sigma); estimate mu, Sigma", "no-maximum"),
        ("x[i] in R^d; assume n < d; x[i] ~ Normal(0, Sigma); estimate Sigma", "no-maximum"),
        ("X in R^(n x n); y ~ Normal(X*w, s*I); estimate w, s", "unsolved"),
        ("u in R^3; find Gradient(log(det(u*u^T)), u)", "unsolved"),
        ("m in R^2, A in R^(3 x 2); x ~ Normal(m, P); find Entropy(A*x)", "unsolved"),
    ],
)
def test_no_formula_is_given_under_a_condition_that_cannot_hold(text, status):
    assert {each.status for each in symbayes.derive(text).results} == {status}


def test_generalised_least_squares_with_an_unknown_scale():
    found = symbayes.derive("X in R^(n x d); y ~ Normal(X*w, s*V); estimate w, s").evaluate(X=X, y=y, V=V)
    best = optimize.minimize(lambda t: -vector(y, X @ t[:3], np.exp(t[3]) * V), np.zeros(4)).x
    assert [*found["w"], np.log(found["s"])] == pytest.approx(best, abs=1e-4)
