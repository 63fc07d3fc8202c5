"""Means and covariances, against Gauss-Hermite cubature, which is exact for polynomials, and against simulation."""

import re
from itertools import product

import numpy as np
import pytest
from numpy.linalg import inv
from scipy import stats
from scipy.special import expit

import symbayes
from symbayes.syntax.printing import plain

RANDOM = np.random.default_rng(0)
A, B, ROOT = RANDOM.normal(size=(3, 2, 2))
H, X = RANDOM.normal(size=(3, 2)), RANDOM.normal(size=(4, 2))
a, m = RANDOM.normal(size=(2, 2))
S = ROOT @ ROOT.T + np.eye(2)
L = np.linalg.cholesky(S)
DATA = {"A": A, "B": B, "H": H, "X": X, "S": S, "a": a, "m": m, "w": m, "s": 0.7}


def found(problem, asked, **data):
    derivation = symbayes.derive(f"{problem}; find {asked}")
    assert derivation.results[-1].status == "determined", derivation.results[-1]
    known = {name: each for name, each in (DATA | data).items() if name in re.findall(r"\w+", problem + " " + asked)}
    return derivation.evaluate(known)[asked]


def moments(size, *functions):
    """The mean of one function of standard normal numbers, or the covariance of two."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    masses = np.prod([*product(weights / weights.sum(), repeat=size)], axis=1)
    values = [np.array([each(np.array(point)) for point in product(nodes, repeat=size)]) for each in functions]
    means = [np.tensordot(masses, each, 1) for each in values]
    if len(functions) == 1:
        return means[0]
    left, right = ((each - mean).reshape(len(masses), -1) for each, mean in zip(values, means, strict=True))
    return (left.T * masses @ right).squeeze()


def expected(asked, size, functions):
    return moments(size, *(functions * 2 if len(functions) == 1 and not asked.startswith("E") else functions))


@pytest.mark.parametrize(
    ("asked", "functions"),
    [
        ("E[x*x^T*A*x*x^T]", [lambda x, z: x @ A @ x * np.outer(x, x)]),
        ("Var(x^T*A*x)", [lambda x, z: x @ A @ x]),
        ("Cov(x^T*A*x, x^T*B*x + a^T*x)", [lambda x, z: x @ A @ x, lambda x, z: x @ B @ x + a @ x]),
        ("Cov(x^T*A*x, z)", [lambda x, z: x @ A @ x, lambda x, z: z]),
        ("Cov(x - A*H^T*z)", [lambda x, z: x - A @ H.T @ z]),
        ("Cov(z, x)", [lambda x, z: z, lambda x, z: x]),
        ("E[z*x^T]", [lambda x, z: np.outer(z, x)]),
        ("Var(norm(z)^2)", [lambda x, z: z @ z]),
        ("Cov((a^T*x)*z)", [lambda x, z: a @ x * z]),
        ("E[x[1]*z[2]^2]", [lambda x, z: x[0] * z[1] ** 2]),
        ("E[x .* (A*x)]", [lambda x, z: x * (A @ x)]),
        ("Cov([x, z])", [lambda x, z: np.concatenate([x, z])]),
    ],
)
def test_a_normal_vector_and_one_below_it(asked, functions):
    problem = "assume x, a in R^d, A, B in R^(d x d), H in R^(k x d); x ~ Normal(m, S); z ~ Normal(H*x, s^2*I)"

    def drawn(function):
        return lambda e: function(x := m + L @ e[:2], H @ x + 0.7 * e[2:])

    assert found(problem, asked) == pytest.approx(expected(asked, 5, [*map(drawn, functions)]))


@pytest.mark.parametrize(
    ("asked", "functions"),
    [
        ("E[hat(S)]", [lambda x: np.cov(x.T, bias=True)]),
        ("Var(tr(hat(S)))", [lambda x: np.trace(np.cov(x.T, bias=True))]),
        ("Cov(x[1] - hat(m), x[2])", [lambda x: x[0] - x.mean(0), lambda x: x[1]]),
        ("Var(norm(hat(m))^2)", [lambda x: x.mean(0) @ x.mean(0)]),
        ("E[sum(x[i]*x[i]^T)*sum(x[i]*x[i]^T)]", [lambda x: x.T @ x @ x.T @ x]),
    ],
)
def test_a_sample(asked, functions):
    problem = "assume x[i] in R^d; x[i] ~ Normal(m, S); estimate m, S"
    truth = expected(asked, 6, [lambda e, each=each: each(m + e.reshape(3, 2) @ L.T) for each in functions])
    assert found(problem, asked, x=X[:3]) == pytest.approx(truth)


def residual(y):
    return y - X @ np.linalg.lstsq(X, y)[0]


@pytest.mark.parametrize(
    ("rest", "asked", "function"),
    [
        ("estimate w", "Cov(y - X*hat(w))", residual),
        ("estimate w, s^2", "Var(hat(s^2))", lambda y: residual(y) @ residual(y) / 4),
        ("w ~ Normal(0, I); estimate w", "E[hat(w)]", lambda y: inv(X.T @ X + 0.49 * np.eye(2)) @ X.T @ y),
        ("w ~ Normal(0, I); estimate w", "Cov(hat(w))", lambda y: inv(X.T @ X + 0.49 * np.eye(2)) @ X.T @ y),
    ],
)
def test_a_sampling_property_holds_the_unknowns_fixed(rest, asked, function):
    problem = f"assume X in R^(n x d); y ~ Normal(X*w, s^2*I); {rest}"
    truth = expected(asked, 4, [lambda e: function(X @ m + 0.7 * e)])
    assert found(problem, asked, y=[1, 0, 2, 5]) == pytest.approx(truth)


def test_the_variance_of_a_prediction():
    design, point = np.c_[X, np.ones(4)], np.r_[a, 1]
    problem = "assume X[i] in R^d; y[i] ~ Normal(w^T X[i] + b, s^2); estimate w, b"
    variance = found(problem, "Var(hat(w)^T*a + hat(b))", y=[1, 0, 2, 5])
    assert variance == pytest.approx(0.49 * point @ inv(design.T @ design) @ point)


def test_a_wishart_matrix():
    draws = stats.wishart(7.5, S).rvs(200_000, random_state=0)
    problem = "assume S, A in R^(d x d); W ~ Wishart(7.5, S)"
    assert found(problem, "E[W*A*W]") == pytest.approx((draws @ A @ draws).mean(0), rel=0.03)
    assert found(problem, "E[inv(W)]") == pytest.approx(inv(draws).mean(0), rel=0.03)
    assert found(problem, "Var(tr(A*W))") == pytest.approx(np.einsum("jk,ikj", A, draws).var(), rel=0.03)


def test_a_mixture():
    problem = "assume mu[k] in R^d, p in R^K; z ~ Categorical(p); x ~ Normal(mu[z], S)"
    masses = [0.2, 0.3, 0.5]
    assert found(problem, "Cov(x)", mu=H, p=masses) == pytest.approx(S + np.cov(H.T, aweights=masses, bias=True))


def test_information_is_the_covariance_of_the_score():
    chances, outcomes = expit(X @ m), np.array([*product((0, 1), repeat=4)])
    masses, scores = np.where(outcomes, chances, 1 - chances).prod(1), (outcomes - chances) @ X
    for law in ("y ~ Bernoulli(sigmoid(X*w)); assume X in R^(n x d)", "y[i] ~ Bernoulli(sigmoid(w^T X[i]))"):
        problem = f"assume w in R^d; {law}"
        for asked in ("Fisher(w)", "Cov(Score(w))"):
            assert found(problem, asked) == pytest.approx(scores.T * masses @ scores)


def test_a_bound_allows_for_the_other_unknowns():
    design = np.c_[X, np.ones(4)]
    bound = found("assume w in R^d; y[i] ~ Normal(w^T X[i] + b, s^2)", "CRLB(w)")
    assert bound == pytest.approx(0.49 * inv(design.T @ design)[:2, :2])


def test_stated_moments_are_solved_for():
    problem = "assume V, m in R^d, S in R^(d x d); assume m, S constant; E[V] = m; E[V*V^T] = S"
    assert found(problem, "Cov(V)", m=m / 9) == pytest.approx(S - np.outer(m, m) / 81)


def test_a_mean_that_cancels_must_still_exist():
    (result,) = symbayes.derive("assume x in R^d; t ~ Gamma(c, rate=1); x ~ Normal(m, S/t); find E[x]").results
    assert [*map(plain, result.conditions)] == ["c > 1/2"]


@pytest.mark.parametrize(
    "problem",
    [
        "x ~ Normal(m, S); assume x[1] > 0; find E[x]",
        "x ~ Normal(m, S); y ~ Normal(m, S); Cov(x, y) = C; find Cov(x + y)",
        "x ~ Normal(m, S); E[y] = m; find E[x^T*y]",
        "x ~ any(mean=m, cov=S); find Var(x^T*x)",
        "x ~ Normal(0, S); t ~ Cauchy(0, 1); find E[t*x]",
        "x ~ Normal(m, S); y ~ Normal(x, S); assume x, y independent; find Cov(x, y)",
        "z[i] ~ Normal(x, S); find Cov(z[1], z[n])",
        "z[i] ~ Normal(x, S); find E[hat(S)]",
        "z[i] ~ Normal(x, S); x = 2*y; find Fisher(x)",
        "z[i] ~ Normal(x, S); x = 2*y; find Score(x)",
        "z[i] ~ Normal(x, S); assume x integer; find CRLB(x)",
    ],
)
def test_what_is_not_settled_is_declined(problem):
    assert symbayes.derive(f"assume x, y in R^d; {problem}").results[-1].status == "unsolved"


@pytest.mark.parametrize(
    ("facts", "rows"), [("C*w = b", [0, 1]), ("a^T w = 1", [0]), ("a^T w = 1, c^T w = 0", [0, 1]), ("w^T w = 1", [2])]
)
def test_a_bound_keeps_to_the_directions_that_constraints_leave_free(facts, rows):
    design, normals = np.random.default_rng(1).normal(size=(7, 3)), np.array([[1, 1, 0], [0, 1, 2], [1, 0, 0.0]])
    data = {"C": normals[:2], "b": [1, 0], "a": normals[0], "c": normals[1]}
    text = f"X in R^(n x d){', C in R^(k x d)' * ('C' in facts)}; y ~ Normal(X*w, I); assume {facts}; find CRLB(w)"
    given = {name: each for name, each in data.items() if name in facts}
    free = np.linalg.svd(normals[rows])[2][len(rows) :].T
    bound = symbayes.derive(text).evaluate(X=design, w=normals[2], **given)["CRLB(w)"]
    assert bound == pytest.approx(free @ inv(free.T @ design.T @ design @ free) @ free.T)


def test_a_constraint_on_a_nuisance_is_not_dropped_from_a_bound():
    text = "X in R^(n x d), Z in R^(n x k); y ~ Normal(X*w + Z*g, I); assume sum(g) = 0; estimate w, g; find CRLB(w)"
    assert symbayes.derive(text).results[-1].status == "unsolved"


def test_a_mean_that_is_set_to_zero_leaves_no_term():
    (result,) = symbayes.derive("x in R^d; x ~ Normal(m, S); m = 0; find E[x*x^T]").results
    assert plain(result.formula) == "S"


def test_a_constraint_is_not_put_into_a_mean_before_it_is_differentiated():
    (result,) = symbayes.derive("x in R^d; x ~ Normal(m, S); assume m^T m = 1; find Gradient(E[x^T x], m)").results
    assert plain(result.formula) == "2*m"
