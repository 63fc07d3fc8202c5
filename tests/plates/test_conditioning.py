"""A posterior accounts for every name in the question, after the bar and in the premises, or declines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import symbayes

LABELLED = "y[i] ~ Normal(mu[g[i]], 1); assume g[i] in 1..K; "
GROUPS = LABELLED + "mu[k] ~ Normal(0, 1) for k in 1..K; "
BOTH = GROUPS + "w[k] ~ Normal(mu[k], 1) for k in 1..K; "
LEVELS = "y[k, j] ~ Normal(mu[k], 1) for k in 1..K, j in 1..m; mu[k] ~ Normal(c, 1) for k in 1..K; c ~ Normal(0, 1); "
CLASSES = "g[i] ~ Categorical(p[k] for k in 1..K); y[i] ~ Normal(mu[g[i]], 1); mu[k] ~ Normal(0, 1) for k in 1..K; "
DIE = "x[i] ~ Categorical(p[k] for k in 1..K); p ~ Dirichlet(a[k] for k in 1..K); "
CHAIN = "s[t] ~ Categorical(A[s[t-1], k] for k in 1..K) for t in 2..T; A[j] ~ Dirichlet(a for k in 1..K); "
COINS = "h[k] ~ Binomial(m[k], p[k]) for k in 1..K; p[k] ~ Beta(2, 3); "
DATA = {"y": [1, 3, 5], "g": [1, 1, 2]}  # the posteriors are Normal(4/3, 1/3) and Normal(5/2, 1/2)


def results(text):
    return symbayes.derive(text).to_dict()["results"]


def value(text, **data):
    (found,) = symbayes.derive(text).evaluate(**data).values()
    return found


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (LEVELS + "find E[mu[k] | y], E[mu[k] | y, c]", "rests on c"),
        (LEVELS + "find Posterior(mu[k]), E[mu[k] | y, c]", "rests on c"),
        (CLASSES + "find E[mu[k] | y]", "rests on g"),
        (DIE + "a[k] ~ Exponential(1) for k in 1..K; find E[p[k] | x]", "rests on a"),
        (GROUPS + "Z ~ Normal(0, 1); find Var(mu[k] + Z | y)", "Z is random"),
        (BOTH + "find Var(mu[k] + w[k] | y)", "w is random"),
        (GROUPS + "find Var(mu[k] + y_new | y)", "y_new is random"),
        (GROUPS + "find Var(y[i] + y_new)", "y_new has no law"),
        (DIE + "Z ~ Normal(0, 1); find Var(p[k] + Z | x)", "Z is random"),
        (DIE + "likelihood p[1]^3; find Posterior(p)", "p₁³"),
        (DIE + "assume P(x[i] = 1) = 0.3; find Posterior(p)", "= 0.3"),
        (BOTH + "assume w[k] > 0; find E[mu[k] | y]", "wₖ > 0"),
        (DIE + "find Predictive(p)", "one element of p"),
        (DIE + "find Posterior(x)", "x is random"),
        (DIE + "find E[p[k] | x, x_new]", "unlike x_new"),
        (GROUPS + "r[k] = 2*mu[k]; find E[mu[k] | y, r]", "unlike r"),
        (GROUPS + "find E[sum(mu[k] for k in 1..K) | y]", "from one group"),
        (GROUPS + "assume y[i] > mu[g[i]]; find E[mu[k] | y]", "yᵢ > μₖ"),
        (GROUPS + "assume mu[k] > mu[k-1]; find E[mu[k] | y]", "μₖ > μₖ₋₁"),
        (GROUPS + "find BayesFactor(mu[1] = 0)", "no method"),
        (DIE + "find P(x_new = x_new | x)", "one element of p"),
        (DIE + "find Posterior(p[1] + p[2])", "p₁ + p₂"),
        (DIE + "assume K = 2; find P(x_new = 3 | x)", "K = 2"),
        (CHAIN + "A[k, k] = 0; find Posterior(A[j])", "Aₖₖ = 0"),
    ],
)
def test_what_cannot_be_taken_into_account_is_named(text, named):
    first = results(text)[0]
    assert first["status"] == "unsolved"
    assert named in first["reason"]


@pytest.fixture(scope="module")
def given_each():
    return symbayes.derive(BOTH + "find E[mu[k] | y, w], Var(mu[k] | y, w), E[mu[k] | y], E[mu[k] | w]")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 3), st.integers(-5, 5)), min_size=1, max_size=5))
def test_each_goal_is_given_what_its_own_bar_has(given_each, rows):
    """Against the joint normal law. Most draws leave a group empty."""
    (g, y), w = map(np.array, zip(*rows, strict=True)), np.array([1.0, 4, -2])
    found, picks = given_each.evaluate(y=y, g=g, w=w, K=3), np.eye(3)[g - 1]
    for bar, design, seen in (("y, w", np.vstack([picks, np.eye(3)]), [*y, *w]), ("y", picks, y), ("w", np.eye(3), w)):
        gain = design.T @ np.linalg.inv(design @ design.T + np.eye(len(seen)))
        assert np.allclose(found[f"E[mu[k] | {bar}]"], gain @ seen)
        if bar == "y, w":
            assert np.allclose(found["Var(mu[k] | y, w)"], 1 - np.diag(gain @ design))


def test_the_letters_of_a_question_are_not_those_of_a_group():
    tail = stats.norm.sf([0, 1], 4 / 3, 3**-0.5)
    assert np.allclose(value(GROUPS + "find P(mu[1] > c[k] | y)", **DATA, c=[0, 1]), tail)
    assert np.allclose(value(GROUPS + "find E[mu[1] + k | y]", **DATA), [7 / 3, 10 / 3])
    assert np.allclose(value(GROUPS + "find E[n*mu[k] | D]", **DATA), [4, 7.5])
    assert np.allclose(value(GROUPS + "find E[mu[k] - mean(y) | y]", **DATA), [4 / 3 - 3, -0.5])


def test_a_label_may_pick_the_member():
    assert np.allclose(value(DIE + "find E[p[x[i]] | x]", x=[1, 1, 2], a=[1, 1]), [0.6, 0.6, 0.4])
    assert np.allclose(value(LABELLED + "estimate mu[g[i]]", **DATA), [2, 2, 5])
    assert np.allclose(value(LABELLED + "assume y[i] >= mu[g[i]]; estimate mu[k]", **DATA), [1, 5])


def test_a_random_label_may_be_given():
    assert np.allclose(value(CLASSES + "find E[mu[k] | y, g]", **DATA), [4 / 3, 2.5])


def test_an_integral_keeps_its_own_variable():
    (found,) = results(COINS + "find P(p[1] > p[2] | h)")
    assert "p[" not in found["formula"]


def test_a_dirichlet_answers_what_is_asked():
    assert results(DIE + "find Posterior(x_new)")[0]["statement"].startswith("x_new ~ Categorical(")
    row, other = results(CHAIN + "find Posterior(A[2]), Posterior(A[k])")
    assert row["statement"] == "A[2] ~ Dirichlet(a + sum(1(s[t - 1] = 2 and s[t] = k) for t in 2..T) for k in 1..K)"
    assert other["statement"] == "A[k] ~ Dirichlet(a + sum(1(s[t - 1] = k and s[t] = l) for t in 2..T) for l in 1..K)"


def test_the_evidence_is_a_product_over_the_groups():
    assert np.isclose(
        value(COINS + "find Evidence(h)", h=[1, 2], m=[3, 4]), stats.betabinom.pmf([1, 2], [3, 4], 2, 3).prod()
    )
    picks = np.eye(3)[[0, 0, 1]]
    joint = stats.multivariate_normal.pdf(DATA["y"], cov=picks @ picks.T + np.eye(3))
    assert np.isclose(value(GROUPS + "find Evidence(y)", **DATA, K=3), joint, atol=0)
    rates = "y[i] ~ Poisson(r[g[i]]); assume g[i] in 1..K; r[k] ~ Gamma(2, rate=1); find Evidence(y)"
    parts = [
        integrate.quad(lambda r, y=y: stats.poisson.pmf(y, r).prod() * stats.gamma.pdf(r, 2), 0, 50)[0]
        for y in ([1, 3], [5])
    ]
    assert np.isclose(value(rates, **DATA), np.prod(parts), atol=0)


def test_a_stated_size_is_used():
    assert np.allclose(value(GROUPS + "assume K = 3; find E[mu[k] | y]", **DATA), [4 / 3, 2.5, 0])
    assert results(LEVELS + "assume m = 2; find Var(y[k, 2])")[0]["formula"] == "3"
    flat = DIE.replace("a[k]", "1")
    assert np.allclose(value(flat + "assume K = 3; find E[p[k] | x]", x=[1, 2]), [0.4, 0.4, 0.2])


@pytest.mark.parametrize(
    ("text", "data", "words"),
    [
        (DIE + "find E[p[k] | x]", {"x": [1, 2], "a": [-1, 2]}, "above 0"),
        (
            DIE.replace("x[i] ~ Categorical", "x ~ Multinomial") + "find E[p[k] | x]",
            {"x": [1, 2.5], "a": [1, 2]},
            "whole",
        ),
        (COINS + "find E[p[1] - p[2] | h]", {"h": [5, 2], "m": [3, 4]}, "the model needs"),
        (GROUPS + "assume K = 3; find E[mu[k] | y]", {**DATA, "K": 2}, "K = 3"),
        (GROUPS + "assume n > 10; find E[mu[k] | y]", DATA, "n > 10"),
        (GROUPS + "assume g[i] != 2; find E[mu[k] | y]", DATA, "!= 2"),
        (LEVELS + "assume m = 2; find E[mu[k] | y, c]", {"y": [[1, 2, 3]], "c": 0}, "m is 2"),
        (GROUPS + "find E[mu[k-1] | y]", DATA, "outside its range"),
        (GROUPS + "find E[mu[3] | y]", DATA, "outside its range"),
        (LABELLED + "estimate mu[k] - mu[k-1]", DATA, "outside its range"),
        (
            "y[i] ~ Poisson(r[g[i]]*t[i]); assume g[i] in 1..K; r[k] ~ Gamma(1, rate=b); assume r hidden; estimate b",
            {**DATA, "t": [2, -1, 3]},
            "i = 2",
        ),
        (
            LEVELS.replace("Normal(c, 1)", "Normal(c, t^2)").replace(
                "c ~ Normal(0, 1)", "assume mu hidden; estimate c, t"
            ),
            {"y": [[1, 2], [1, 2]]},
            "t approaches 0",
        ),
    ],
)
def test_data_that_break_a_premise_are_refused(text, data, words):
    with pytest.raises(symbayes.SymbayesError, match=words):
        value(text, **data)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x[t] ~ Normal(phi*x[t], 1) for t in 1..T; estimate phi", "itself"),
        ("x[t] ~ Normal(phi*x[t] + x[t-1], 1) for t in 2..T; estimate phi", "itself"),
        ("y_i ~ Normal(b*y_i, 1); estimate b", "itself"),
        ("y[i] ~ Normal(b*mean(y), 1); estimate b", "itself"),
        (LABELLED + "mu[k] ~ Normal(a[k], 1) for k in 1..K; a[k] ~ Normal(mu[k], 1); estimate mu[k]", "circle"),
        ("y[i] ~ Normal(r[i] + mu[g[i]], 1); r[i] = y[i]/2; assume g[i] in 1..K; estimate mu[k]", "circle"),
        (LEVELS + "assume m = 2; find E[y[k, 3]]", "does not exist"),
        (LABELLED + "find Likelihood(mu)", "all of mu"),
        (DIE.replace("a[k]", "0") + "find Posterior(p)", "above 0"),
    ],
)
def test_what_cannot_be_meant_is_an_error(text, words):
    with pytest.raises(symbayes.SymbayesError, match=words):
        results(text)
