"""Data on which a level's estimate does not exist, though the rounding of the group means suggests one."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import symbayes

derived = cache(symbayes.derive)
G = [1, 1, 1, 2, 2, 2]
LEVEL, Y = [0.1, 0.1, 0.1, 0.7, 0.7, 0.7], [1, 2, 4, 3, 5, 9]
FAR, NEAR = [1000.1, 1000.2, 1000.4, 7.1, 7.2, 7.4], [0.1, 0.2, 0.4, 1.1, 1.2, 1.4]


def groups(mean, targets, more=""):
    return derived(f"y[i] ~ Normal({mean}, s^2); assume g[i] in 1..K; {more}estimate {targets}")


MEANS, LINE = ("a[g[i]]", "a[k], s^2"), ("a[g[i]] + b*x[i]", "a[k], b, s^2")
PLANE = ("a[g[i]] + b*x[i] + c*w[i]", "a[k], b, c, s^2")


@pytest.mark.parametrize(
    ("model", "data", "status"),
    [
        (MEANS, {"y": LEVEL}, "no-maximum"),
        (MEANS, {"y": LEVEL * 10_000, "g": G * 10_000}, "no-maximum"),
        (LINE, {"y": Y, "x": LEVEL}, "not-unique"),
        (LINE, {"y": NEAR, "x": FAR}, "no-maximum"),
        (PLANE, {"y": Y, "x": [2001, 2002, 2004] * 2, "w": [31, 32, 34, 8, 9, 11]}, "not-unique"),
    ],
)
def test_rounded_means_give_no_estimate(model, data, status):
    with pytest.raises(symbayes.NoEstimate, match=status):
        groups(*model).evaluate({"g": G} | data)
    with pytest.raises(ValueError, match="only if"):
        groups(*model).function()(**{"g": G} | data)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_what_is_level_or_collinear_within_groups_gets_no_number(seed):
    random = np.random.default_rng(seed)
    g = np.append([1, 2, 3] * 2, random.integers(1, 4, 9))
    level, (x, y) = (random.normal(size=3) * 10.0 ** random.integers(-3, 6))[g - 1], random.normal(size=(2, 15))
    for model, data in [(MEANS, {"y": level}), (LINE, {"y": y, "x": level}), (PLANE, {"y": y, "x": x, "w": x + level})]:
        with pytest.raises(symbayes.SymbayesError, match="rounding|" + ("no-max" if model == MEANS else "not-unique")):
            groups(*model).evaluate(data, g=g)


@pytest.mark.parametrize("method", ["", " by EM"])
def test_random_effects_with_no_spread_within_groups(method):
    model = "u[k] ~ Normal(m, var=t) for k in 1..K; y[k, j] ~ Normal(u[k], var=v) for k in 1..K, j in 1..r"
    derivation = derived(f"{model}; assume u hidden; estimate m, t, v{method}")
    assert derivation.evaluate(y=[[1, 2, 3], [7, 8, 6], [3, 5, 3]])["v"] == pytest.approx(10 / 9)
    with pytest.raises(symbayes.NoEstimate, match="no-maximum"):
        derivation.evaluate(y=[[0.1] * 3, [0.7] * 3, [0.3] * 3])


def test_level_groups_have_no_sum_of_squares():
    model = "y[k, j] ~ Normal(mu[k], 1) for k in 1..K, j in 1..m; r[k] = sum(y[k, j] for j in 1..m)/m for k in 1..K"
    derivation = derived(f"{model}; find sum(sum((y[k, j] - r[k])^2 for j in 1..m) for k in 1..K)")
    assert [*derivation.evaluate(y=np.reshape(LEVEL, (2, 3))).values()] == [0]
    assert [*derivation.evaluate(y=np.reshape(Y, (2, 3))).values()] == pytest.approx([70 / 3])


def test_a_covariate_far_from_zero_keeps_its_slope():
    data = {"y": Y, "g": G, "x": 1e9 + np.array([1, 2, 3, 1, 2, 4])}
    (*_, slope), (squares,), *_ = np.linalg.lstsq(np.column_stack([np.eye(2)[np.subtract(G, 1)], data["x"] - 1e9]), Y)
    for found in (groups(*LINE).evaluate(data).values(), groups(*LINE).function()(**data)):
        assert [*found][1:] == pytest.approx([slope, squares / 6], rel=1e-9)


def test_only_the_groups_that_are_asked_for_must_have_data():
    data = {"g": [1, 1, 3], "y": [1, 2, 3]}
    assert [*groups("a[g[i]]", "a[1] - a[3], s^2").evaluate(data).values()] == pytest.approx([-1.5, 1 / 6])
    assert groups("a[g[i]] + b*x[i]", "a[1], b").evaluate(data, x=[0, 2, 1], s=1) == {"a[1]": 1, "b": 0.5}
    chain = "s[t] ~ Categorical(A[s[t-1], k] for k in 1..K) for t in 2..T; estimate A[{}, k]"
    assert derived(chain.format(1)).evaluate(s=[1, 2, 1, 2, 1, 3])["A[1, k]"] == pytest.approx([0, 2 / 3, 1 / 3])
    for derivation, own in [(groups("a[g[i]]", "a[2], s^2"), data), (derived(chain.format(3)), {"s": [1, 2, 3]})]:
        with pytest.raises(symbayes.NoEstimate, match=r"not-unique.* [aA]\[[23]"):
            derivation.evaluate(own)


def test_a_group_with_no_rows_may_have_another_observation():
    found = groups("a[g[i]] + b*x[i]", "a[k], b", "w[k] ~ Normal(a[k], s^2) for k in 1..K; ")
    found = found.evaluate(g=[1, 1, 3], y=[1, 2, 3], x=[1, 2, 4], w=[1, 5, 2], s=1)
    design = [[1, 0, 0, 1], [1, 0, 0, 2], [0, 0, 1, 4], *np.eye(3, 4)]
    assert [*found["a[k]"], found["b"]] == pytest.approx(np.linalg.lstsq(design, [1, 2, 3, 1, 5, 2])[0])


def test_what_follows_from_a_free_unknown_is_free_too():
    found = groups("a[g[i]] + b", "a[k], b, a[k] + b, s^2")
    assert [each.status for each in found] == ["not-unique", "not-unique", "unsolved", "closed-form"]


@pytest.mark.parametrize("method", ["", " by EM"])
def test_a_hidden_gamma_effect_on_a_rate(method):
    model = "u[k] ~ Gamma(a, rate=a) for k in 1..K; y[k, j] ~ Poisson(r*u[k]) for k in 1..K, j in 1..m; assume u hidden"
    y = np.array([[1, 2, 0], [7, 9, 5], [3, 3, 2], [0, 0, 1]])

    def loss(at):
        a, r = np.exp(at)
        return -stats.nbinom.logpmf(y.sum(axis=1), a, a / (a + 3 * r)).sum()

    best = np.exp(optimize.minimize(loss, [0, 0], method="Nelder-Mead", tol=1e-10).x)
    assert [*derived(f"{model}; estimate a, r{method}").evaluate(y=y).values()] == pytest.approx(best, rel=1e-5)
