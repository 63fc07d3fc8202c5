"""Estimates and posteriors in plate models, against optimisers, counting and simulation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import symbayes

DRAW = np.random.default_rng(16)
G = np.array([0, 1, 2] * 5 + [0, 2])
T, Y = DRAW.uniform(1, 3, len(G)), DRAW.gamma(3, 1, len(G))
SEEN = (np.arange(len(G)) % 4 > 0) * 1
GROUPED = "; assume g[i] in 1..K; "
FITS = {
    "a pooled variance": ("y[i] ~ Normal(a[g[i]], s^2)", "a[k], s", 1, lambda a, s: stats.norm.logpdf(Y, a[G], s)),
    "a common slope": (
        "y[i] ~ Normal(a[g[i]] + b*t[i], 1)",
        "a[k], b",
        1,
        lambda a, b: stats.norm.logpdf(Y, a[G] + b * T),
    ),
    "a common shape": (
        "y[i] ~ Gamma(c, rate=r[g[i]])",
        "r[k], c",
        1,
        lambda r, c: stats.gamma.logpdf(Y, c, scale=1 / r[G]),
    ),
    "a shape for each": ("y[i] ~ Gamma(c[g[i]], rate=1)", "c[k]", 0, lambda c: stats.gamma.logpdf(Y, c[G])),
    "censored": (
        "y[i] ~ Exponential(r[g[i]]) censored if d[i] = 0",
        "r[k]",
        0,
        lambda r: SEEN * np.log(r[G]) - r[G] * Y,
    ),
    "a prior on each": (
        "y[i] ~ Exponential(r[g[i]]*t[i]); r[k] ~ Gamma(3, rate=2)",
        "r[k]",
        0,
        lambda r: np.append(np.log(r[G]) - r[G] * T * Y, 2 * np.log(r) - 2 * r),
    ),
}


def flat(found):
    return np.hstack([np.ravel(each) for each in found.values()])


def on_data(text, **data):
    derivation = symbayes.derive(text)
    return derivation.evaluate({name: each for name, each in data.items() if name in derivation.solved.problem.order})


@pytest.mark.parametrize("row", FITS.values(), ids=FITS)
def test_an_estimate_is_where_an_optimiser_ends(row):
    model, targets, shared, logarithms = row
    found = flat(on_data(f"{model}{GROUPED}estimate {targets}", y=Y, g=G + 1, t=T, d=SEEN))
    with np.errstate(all="ignore"):
        best = optimize.minimize(
            lambda x: -logarithms(x[:3], *x[3:]).sum(),
            np.ones(3 + shared),
            method="Powell",
            tol=1e-12,
            bounds=None if "b*t" in model else [(1e-3, 30)] * (3 + shared),
        )
    assert found == pytest.approx(best.x, rel=1e-3)


CHAIN = symbayes.derive("s[t] ~ Categorical(A[s[t-1], k] for k in 1..K) for t in 2..T; estimate A[j, k]")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 3), min_size=2, max_size=30))
def test_a_transition_table_is_its_counts_or_names_the_state_that_was_never_left(states):
    counts = np.zeros((3, 3))
    np.add.at(counts, (np.array(states[:-1]) - 1, np.array(states[1:]) - 1), 1)
    if counts.sum(axis=1).all():
        assert CHAIN.evaluate(s=states, K=3)["A[j, k]"] == pytest.approx(counts / counts.sum(axis=1, keepdims=True))
    else:
        with pytest.raises(symbayes.NoEstimate, match=f"not-unique.*j = {counts.sum(axis=1).argmin() + 1}"):
            CHAIN.evaluate(s=states, K=3)


def test_an_autoregression_is_least_squares_on_its_lags():
    text = "y[t] ~ Normal(c + a*y[t-1] + b*y[t-2], 1) for t in 3..T; estimate c, a, b"
    design = np.column_stack([np.ones(len(Y) - 2), Y[1:-1], Y[:-2]])
    assert flat(on_data(text, y=Y)) == pytest.approx(np.linalg.lstsq(design, Y[2:])[0])


def test_levels_nest_and_a_result_has_its_own_order_of_axes():
    x, y = DRAW.normal(size=(9, 2)), np.arange(9) % 3
    text = (
        "x[i, j] ~ Normal(mu[j, y[i]], var=v[j]) for j in 1..d; assume y[i] in 0..2; estimate mu[j, k], v[j], mu[1, 2]"
    )
    means = np.array([x[y == k].mean(axis=0) for k in range(3)])
    expected = [*means.T.ravel(), *((x - means[y]) ** 2).mean(axis=0), means[2, 0]]
    assert flat(on_data(text, x=x, y=y)) == pytest.approx(expected)


def test_a_dirichlet_posterior_has_the_moments_and_evidence_of_scipy():
    text = """c ~ Multinomial(p[k] for k in 1..K); p ~ Dirichlet(a[k] for k in 1..K)
    find E[p[k] | c], Var(p[k] | c), P(p[2] < 1/2 | c), Evidence(c)"""
    a, c = np.array([1, 2.5, 0.5]), np.array([3, 4, 0])
    posterior, evidence = stats.dirichlet(a + c), stats.dirichlet_multinomial(a, 7).pmf(c)
    expected = [*posterior.mean(), *posterior.var(), special.betainc(6.5, 4.5, 0.5), evidence]
    assert flat(on_data(text, a=a, c=c)) == pytest.approx(expected)


def test_an_empty_group_keeps_its_prior():
    text = f"y[i] ~ Poisson(r[g[i]]){GROUPED}r[k] ~ Gamma(3, rate=2); estimate r[k]; find E[r[k] | y]"
    assert flat(on_data(text, y=[4], g=[2])) == pytest.approx([1, 2, 1.5, 7 / 3])


def test_two_members_are_compared_by_their_own_posteriors():
    text = "h[k] ~ Binomial(m[k], p[k]) for k in 1..K; p[k] ~ Beta(1, 1); find P(p[1] > p[3] | h), E[p[2] - p[1] | h]"
    chance = stats.beta(4, 8).expect(stats.beta(2, 4).cdf)
    assert flat(on_data(text, h=[3, 5, 1], m=[10, 10, 4])) == pytest.approx([chance, 1 / 6])


def test_random_effects_are_integrated_out():
    text = """u[k] ~ Normal(c, r^2) for k in 1..K; y[k, j] ~ Normal(u[k], s^2) for k in 1..K, j in 1..m[k]
    assume u hidden; estimate c, r, s"""
    rows = [[1, 2.5], [5, 6, 8, 6.5], [3], [0.5, -1, 1]]

    def loss(at):
        laws = (stats.multivariate_normal([at[0]] * len(y), at[1] ** 2 + at[2] ** 2 * np.eye(len(y))) for y in rows)
        return -sum(law.logpdf(y) for law, y in zip(laws, rows, strict=True))

    assert flat(on_data(text, y=rows)) == pytest.approx(optimize.minimize(loss, [3, 2, 1]).x, rel=1e-4)
    counts = "u[k] ~ Exponential(b) for k in 1..K; y[k, j] ~ Poisson(u[k]) for k in 1..K, j in 1..m; assume u hidden"
    with pytest.raises(symbayes.SymbayesError, match="k = 2, j = 1"):
        on_data(f"{counts}; estimate b", y=[[1, 2], [-1, 3]])


DIE = "x[i] ~ Categorical(p[k] for k in 1..K); "


def test_two_faces_of_a_die_go_against_each_other():
    found = on_data(DIE + "p ~ Dirichlet(2 for k in 1..K); find Cov(p[1], p[3] | x)", x=[1, 3, 3], K=4)
    assert flat(found) == pytest.approx(stats.dirichlet([3, 2, 4, 2]).cov()[0, 2])


def test_no_number_is_given_where_the_formula_does_not_reach():
    with pytest.raises(symbayes.SymbayesError, match="7 <= K"):
        on_data(DIE + "p ~ Dirichlet(2 for k in 1..K); find P(x_new = 7 | x)", x=[1, 3, 3], K=4)
    with pytest.raises(symbayes.NoEstimate, match=r"no-maximum.*k = 2"):
        on_data(DIE + "assume 0 < p[k] < 1; estimate p[k]", x=[1, 3, 3])
    two = "x[i] ~ Poisson(r[g[i]]); y[j] ~ Poisson(2*r[h[j]]) for j in 1..m; assume g[i] in 1..K, h[j] in 1..K"
    with pytest.raises(symbayes.SymbayesError, match="each of the samples"):
        on_data(f"{two}; estimate r[k]", x=[1, 2], g=[1, 2], y=[3], h=[1])


PLATE = "y[k, j] ~ Normal(mu[k], s^2) for k in 1..K, j in 1..m; "


@pytest.mark.parametrize(
    "text",
    [
        "y[k, j] ~ Normal(a[k] + b[j], 1) for k in 1..K, j in 1..m; estimate a[k], b[j]",
        PLATE + "assume mu[1] <= mu[2]; estimate mu[k]",
        PLATE + "assume sum(mu[k]) = 0; estimate mu[k]",
        PLATE + "assume mu[k] <= s; estimate mu[k], s",
        PLATE + "mu[k] ~ Normal(0, 1); estimate mu[k], s",
        PLATE + "mu[k] ~ Normal(c, 1); c ~ Normal(0, 1); find E[mu[k] | y]",
        PLATE + "assume mu[k] >= 0; find Confidence(mu[k], 95%)",
        "x[i] ~ Categorical(p[k] for k in 1..K); assume p[1] = 2*p[2]; estimate p[k]",
        "x[t] ~ Normal(c*x[t-1], 1) for t in 2..T; estimate c; find Var(hat(c))",
    ],
)
def test_what_ties_the_groups_together_is_never_left_out(text):
    assert symbayes.derive(text).results[-1].status == "unsolved"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y[i] ~ Normal(mu[g[i]], 1); estimate mu[k]", "which whole numbers g takes"),
        ("y[i] ~ Normal(mu[g[i]], 1); assume g[i] in 1..K; estimate mu[k, j]", "indices"),
        ("y[i] ~ Normal(mu[g[i]], 1); assume g[i] in 1..K; estimate g[i]", "not a parameter"),
        ("y[i] ~ Normal(mu[g[i], j], 1); assume g[i] in 1..K; estimate mu[k, j]", "runs over"),
        ("x[t] ~ Normal(c*x[t+1], 1) for t in 1..T; estimate c", "earlier values"),
        ("x[i] ~ Normal(m[k] for k in 1..K); estimate m[k]", "Categorical"),
        ("network A -> B, B -> C; estimate P(C | A)", r"P\(C \| B\)"),
        ("network A -> B; estimate P(B = 2 | A)", "takes the values 0, 1"),
    ],
)
def test_a_slip_says_what_to_type(text, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(text)


def test_the_tables_of_a_network_are_smoothed_counts():
    text = "network A -> C, B -> C; C in {lo, hi}; estimate P(C | A, B), P(C = hi | A = 1, not B) with pseudocount a"
    a, b, c = DRAW.integers(0, 2, (3, 12))
    counts = np.full((2, 2, 2), 0.5)
    np.add.at(counts, (a, b, c), 1)
    table = counts / counts.sum(axis=2, keepdims=True)
    found = on_data(text, A=a, B=b, C=np.array(["lo", "Hi"])[c], a=0.5)
    assert flat(found) == pytest.approx([*table.ravel(), table[1, 0, 1]])
