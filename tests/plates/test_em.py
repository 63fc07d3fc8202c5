"""EM climbs the likelihood that SciPy computes, and stops where an optimiser does."""

from functools import cache
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import symbayes

LABEL = "z[i] ~ Categorical(p[k] for k in 1..K); "
GAUSSIAN = LABEL + "x[i] ~ Normal(mu[z[i]], var=v[z[i]]); assume z hidden; estimate p[k], mu[k], v[k] by EM"
derived = cache(symbayes.derive)


def mixed(p, densities):
    return np.log(np.asarray(densities) @ p).sum()


# The model, its unknowns with a start, the data from some numbers in 0..1, and the log-likelihood.
MODELS = {
    "normal": (
        LABEL + "x[i] ~ Normal(mu[z[i]], s^2)",
        {"p[k]": [0.3, 0.7], "mu[k]": [1, 4], "s^2": 2},
        lambda u: 6 * u,
        lambda x, p, mu, v: mixed(p, stats.norm.pdf(x[:, None], mu, v**0.5)),
    ),
    "features": (
        LABEL + "x[i, j] ~ Bernoulli(q[z[i], j]) for j in 1..d",
        {"p[k]": [0.3, 0.7], "q[k, j]": [[0.2, 0.6], [0.7, 0.3]]},
        lambda u: np.column_stack([u > 0.5, u[::-1] > 0.3]) * 1,
        lambda x, p, q: mixed(p, stats.bernoulli.pmf(x[:, None], q).prod(axis=2)),
    ),
    "extra zeros": (
        "z[i] ~ Bernoulli(w); x[i] ~ Poisson(r*z[i])",
        {"w": 0.5, "r": 1},
        lambda u: np.floor(6 * u**2),
        lambda x, w, r: np.log(w * stats.poisson.pmf(x, r) + (1 - w) * (x == 0)).sum(),
    ),
    "two supports": (
        "z[i] ~ Bernoulli(w); x[i] ~ Uniform(0, 2 if z[i] = 1 else 1)",
        {"w": 0.5},
        lambda u: 1.2 * u,
        lambda x, w: np.log(w / 2 + (1 - w) * (x <= 1)).sum(),
    ),
    "heavy tails": (
        "z[i] ~ Gamma(2, rate=2); x[i] ~ Normal(m, var=v/z[i])",
        {"m": 0, "v": 1},
        lambda u: 9 * u**3,
        lambda x, m, v: stats.t.logpdf(x, 4, m, v**0.5).sum(),
    ),
    "counts": (
        "z[i] ~ Gamma(2, rate=b); x[i] ~ Poisson(z[i])",
        {"b": 1},
        lambda u: np.floor(6 * u),
        lambda x, b: stats.nbinom.logpmf(x, 2, b / (1 + b)).sum(),
    ),
}


def run_of(name):
    model, start, data, log_likelihood = MODELS[name]
    return derived(f"{model}; assume z hidden; estimate {', '.join(start)} by EM"), start, data, log_likelihood


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_no_iteration_lowers_the_likelihood(name, seed):
    derivation, start, data, log_likelihood = run_of(name)
    x = data(np.append(np.random.default_rng(seed).random(20), [0.01, 0.99]))
    path = [start, *islice(derivation.iterate({"x": x}, start), 8)]
    heights = [log_likelihood(x, *map(np.asarray, values.values())) for values in path]
    assert min(np.diff(heights)) > -1e-9
    assert heights[-1] > heights[0]


@pytest.mark.parametrize("name", ["extra zeros", "two supports", "heavy tails", "counts"])
def test_it_converges_to_the_maximum(name):
    derivation, start, data, log_likelihood = run_of(name)
    x = data(np.random.default_rng(3).random(40))
    with np.errstate(all="ignore"):
        best = optimize.minimize(
            lambda at: -log_likelihood(x, *at), list(start.values()), method="Nelder-Mead", tol=1e-10
        )
    assert list(derivation.evaluate(x=x).values()) == pytest.approx(best.x, rel=1e-5)


def test_a_far_start_does_not_underflow():
    start = {"p[k]": [0.5, 0.5], "mu[k]": [-1000, 1000], "v[k]": [1, 1]}
    found = next(derived(GAUSSIAN).iterate({"x": [-1, -3, 2, 6]}, start))
    assert found["mu[k]"] == pytest.approx([-2, 4])


@pytest.mark.parametrize(
    ("means", "status", "words"), [([0, 9], "no-maximum", "collapsed"), ([1, 900], "not-unique", "emptied")]
)
def test_a_component_that_collapses_or_empties_is_reported(means, status, words):
    run = derived(GAUSSIAN).iterate({"x": [0, 1, 2, 9]}, {"p[k]": [0.5, 0.5], "mu[k]": means, "v[k]": [1, 1]})
    with pytest.raises(symbayes.NoEstimate, match=f"{status}.*{words}"):
        list(islice(run, 50))


@pytest.mark.parametrize("start", [{"p[k]": [0.5, 0.9]}, {"v[k]": [1, -1]}, {"mu[k]": [0, 1, 2]}, {"mu[k]": None}])
def test_a_bad_start_is_refused(start):
    with pytest.raises(symbayes.SymbayesError):
        next(
            derived(GAUSSIAN).iterate(
                {"x": [0, 1, 2, 9]}, {"p[k]": [0.5, 0.5], "mu[k]": [0, 2], "v[k]": [1, 1]} | start
            )
        )


def test_the_export_runs_alone_and_gives_the_same_numbers():
    module, data = {"__name__": __name__}, {"x": [0.2, -0.4, 0.5, 0.1, 4.8, 5.3, 4.4], "K": 2}
    exec(symbayes.export(derived(GAUSSIAN)), module)
    assert np.allclose(module["estimate"](**data), list(derived(GAUSSIAN).evaluate(data).values()))
    assert np.allclose(next(module["iterate"](([0.5, 0.5], [0, 5], [0.01, 0.01]), **data)).p_k, [4 / 7, 3 / 7])


UNIT = LABEL + "x[i] ~ Normal(mu[z[i]], 1); assume z hidden; "
LINES = LABEL + "x[i] ~ Normal(a[z[i]] + b*t[i], s^2); assume z hidden; estimate p[k], a[k], b, s^2 by EM"


@pytest.mark.parametrize(
    ("fact", "status"), [("z[1] = 1", "unsolved"), ("z[i] <= 2", "unsolved"), ("z[i] in 1..K", "iterative")]
)
def test_no_fact_about_the_label_is_left_out(fact, status):
    assert derived(f"{UNIT}assume {fact}; estimate p[k], mu[k] by EM")[0].status == status


def test_a_component_with_no_unknown_of_its_own_may_have_no_weight():
    assert derived(UNIT + "estimate p[k] by EM").evaluate(x=[0.1, -0.3], mu=[0, 10])["p[k]"] == pytest.approx([1, 0])
    assert run_of("extra zeros")[0].evaluate(x=[3, 4, 2]) == pytest.approx({"w": 1, "r": 3})


def test_known_weights_give_the_components_and_their_names():
    found = derived(UNIT + "estimate mu[k] by EM").evaluate(x=[0, 1, 2, 20], p={"many": 0.8, "few": 0.2})
    assert found["mu[k]"] == pytest.approx({"many": 1, "few": 20})


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"x": [0.1, 0.1, 0.1, 0.7, 0.7, 0.7], "t": [1, 2, 3] * 2}, "no-maximum.*collapsed"),
        ({"x": [0, 1, 3, 20, 22, 21], "t": [0.1] * 6}, "not-unique.*every b"),
    ],
)
def test_an_m_step_with_no_maximum_says_why(data, words):
    with pytest.raises(symbayes.NoEstimate, match=words):
        derived(LINES).evaluate(data, K=2)


def test_a_shared_slope_in_years():
    found = derived(LINES).evaluate(x=[0, 1, 3, 20, 22, 21], t=[2021, 2022, 2023] * 2, K=2)
    assert [found["b"], found["s^2"]] == pytest.approx([1, 4 / 9])


def test_a_mixture_of_autoregressions():
    laws = "z[t] ~ Categorical(p[k] for k in 1..K) for t in 2..T; x[t] ~ Normal(c[z[t]]*x[t-1], 1) for t in 2..T"
    x = np.cumprod([10, 2, -1, 2, 2, -1, 2])
    found = derived(f"{laws}; assume z hidden; estimate p[k], c[k] by EM").evaluate(x=x, K=2)
    assert np.allclose(sorted(zip(*found.values(), strict=True)), [(1 / 3, -1), (2 / 3, 2)])


def test_other_goals_and_the_problems_own_data_get_their_numbers():
    derivation = derived(UNIT + "estimate p[k], mu[k] by EM; find sum(x[i]); data x = [0, 1, 2, 20], K = 2")
    found = derivation.evaluate()
    assert [*sorted(found["mu[k]"]), found["sum(x[i])"]] == pytest.approx([1, 20, 23])
    assert derivation[0].status == "iterative" and "0.75" in str(derivation)
