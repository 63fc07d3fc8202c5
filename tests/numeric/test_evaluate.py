import tracemalloc
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import symbayes
from symbayes.numeric.exact import Exact
from symbayes.numeric.running import run
from symbayes.numeric.scipy_laws import TWINS
from symbayes.numeric.tasks import Task
from symbayes.syntax.tree import Call, Keyword, call, node

derived = cache(symbayes.derive)
GAUSSIAN, LINE = "x[i] ~ Normal(mu, sigma^2)", "y[i] ~ Normal(a + b*t[i], sigma^2)"
COIN = "likelihood theta^T*(1 - theta)^H; assume 0 <= theta <= 1, T >= 0, H >= 0; estimate theta"
RAMP = np.arange(20_000) / 10


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        (GAUSSIAN, {"x": 1e9 + np.array([4, 7, 13, 16])}, [1e9 + 10, 22.5]),
        (GAUSSIAN, pd.DataFrame({"X": [1, 3], "name": ["a", "b"]}, index=[7, 2]), [2, 1]),
        (GAUSSIAN + "; data x = [1, 2, 3]", None, [2, 2 / 3]),
        (GAUSSIAN + "; data x = [1, 2, 3]", {"x": [1, 3], "n": 2}, [2, 1]),
        (GAUSSIAN + "; estimate mu", {"x": [1, 2]}, [1.5]),
        (GAUSSIAN + "; mu ~ Normal(0, 1)", pd.DataFrame({"x": [1, 2], "σ²": 4}), [0.5]),
        (LINE, {"y": 1e15 + np.array([0, 2, 1]), "t": [0, 1, 2]}, [1e15 + 0.5, 0.5, 0.5]),
        ("y[i] ~ Normal(a + b*i, 1)", {"y": [3, 5, 7]}, [1, 2]),
        (COIN + "; theta ~ Beta(a, b)", {"T": 0.7, "H": 2, "a": 0.3, "b": 2}, [0]),
        ("k ~ Binomial(N, p); estimate N", {"k": 4, "p": 0.3}, [13]),
        ("x[i] ~ Laplace(mu, 1)", {"x": [1, 2, 2, 9]}, [2]),
        (
            "x[i] ~ Poisson(exp(m)); m ~ Normal(0, 1)",
            {"x": [400, 500, 600]},
            [optimize.brentq(lambda m: 1500 - 3 * np.exp(m) - m, 0, 10)],
        ),
        ("P(D) = p; P(T | D) = s; P(T | not D) = f; find P(D | T)", {"p": 0.5, "s": 0.6, "f": 0.2}, [0.75]),
        ("P(A) = 0.7; P(B) = 0.6; find P(A, B)", None, [pytest.approx((0.3, 0.6))]),
        ("P(A) = 0.3; P(B | A) = 0.9; P(B | not A) = 0.1; find MAP(A | B)", None, [("A",)]),
        ("x[i] ~ Bernoulli(p); estimate p; find Var(hat(p))", {"x": [0, 1]}, [0.5]),
        ("x[i] ~ Bernoulli(p); estimate p; find Var(hat(p))", {"p": 0.5, "n": 10}, [0.025]),
        (
            "x[i] ~ Bernoulli(p); p ~ Beta(2, 3); find Evidence(x)",
            {"x": [0, 1] * 300},
            [special.beta(302, 303) / special.beta(2, 3)],
        ),
        (
            "x[i] ~ Poisson(r); r ~ Gamma(2, rate=1); find Posterior(r), Predictive(x), Credible(r, 90%)",
            {"x": [400, 420], "r": 270, "x_new": 260},
            [
                stats.gamma.pdf(270, 822, scale=1 / 3),
                stats.nbinom.pmf(260, 822, 3 / 4),
                pytest.approx(stats.gamma.interval(0.9, 822, scale=1 / 3)),
            ],
        ),
    ],
)
def test_values(model, data, expected):
    expected = [pytest.approx(each, rel=1e-10, abs=0) if isinstance(each, float) else each for each in expected]
    assert list(derived(model).evaluate(data).values()) == expected


@pytest.mark.parametrize(
    ("model", "data", "status"),
    [
        (GAUSSIAN, {"x": [0.1] * 3}, "no-maximum"),
        (GAUSSIAN, {"x": [0.1] * 100_003}, "no-maximum"),
        (LINE, {"y": [0.3, 0.5, 0.7], "t": [0.1, 0.2, 0.3]}, "no-maximum"),
        (LINE, {"y": 0.7 + 0.3 * RAMP, "t": RAMP}, "no-maximum"),
        (LINE, {"y": [1, 2, 4], "t": [0.1] * 3}, "not-unique"),
        ("x[i] ~ InverseGaussian(m, s)", {"x": [0.7] * 7}, "no-maximum"),
        (COIN, {"T": 0, "H": 0}, "not-unique"),
        (COIN + "; theta ~ Beta(a, b)", {"T": 0, "H": 2, "a": 0.1, "b": 0.1}, "no-maximum"),
        (COIN + "; theta ~ Beta(a, b)", {"T": 0.7, "H": 0.9, "a": 0.3, "b": 0.1}, "not-unique"),
        ("k ~ Binomial(N, p); estimate N", {"k": 7, "p": 0.07}, "not-unique"),
        ("x[i] ~ Uniform(theta, theta + 1)", {"x": [0.2, 0.5]}, "not-unique"),
    ],
)
def test_rounding_never_turns_a_degenerate_case_into_a_number(model, data, status):
    with pytest.raises(symbayes.NoEstimate) as refusal:
        derived(model).evaluate(data)
    assert refusal.value.status == status


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        ("x[i] ~ Poisson(r)", {"x": [1, -3]}, r"x = -3 \(value 2 of 2\)"),
        ("x[i] ~ Poisson(r)", {"x": [1, 2.5]}, "x = 2.5"),
        (GAUSSIAN, {"x": [1, None]}, "nan"),
        (GAUSSIAN, {"x": ["a", "b"]}, "real numbers"),
        (GAUSSIAN, {"x": []}, "empty"),
        (GAUSSIAN, {"x": np.array(3.0)}, "give a list"),
        (GAUSSIAN, {"x": [1, 2], "n": 3}, "n = 3"),
        (GAUSSIAN, [1, 2], "by name"),
        (GAUSSIAN, {"z": [1, 2]}, "not in the problem"),
        (GAUSSIAN + "; estimate mu", {"x": [1, 2], "sigma": -1}, "sigma = -1"),
        (LINE, {"y": [1, 2, 4]}, "no value for t"),
        (LINE, {"y": [1, 2, 4], "t": [1, 2]}, "has 2 values"),
        (COIN, {"T": [1, 2], "H": 1}, "one number"),
        ("x[i] ~ Bernoulli(p); find Likelihood(p)", {"x": [1], "p": 1.5}, "p = 1.5"),
        (
            "x[i] ~ density((1 + a*x)/2, -1 < x < 1); assume -1 <= a <= 1; estimate a by moments",
            {"x": [0.9]},
            "only if",
        ),
    ],
)
def test_bad_data_are_named(model, data, message):
    with pytest.raises(symbayes.SymbayesError, match=message) as refusal:
        derived(model).evaluate(data)
    assert not isinstance(refusal.value, symbayes.NoEstimate)


def test_a_table_is_a_dict():
    (table,) = derived("A in {a, b}; P(A = a) = 0.3; find P(A)").evaluate().values()
    assert table == {'P(A = "a")': 0.3, 'P(A = "b")': 0.7}


@pytest.mark.parametrize("key", TWINS)
def test_each_family_has_the_quantile_of_its_own_density(key):
    family, *slots = key
    numbers = {"p": Fraction(3, 10), "m": 9, "b": 5, "population": 11}
    law = Call(family, tuple(Keyword(slot, node(numbers.get(slot, k))) for k, slot in enumerate(slots, 2)))
    quantile, problem = call("quantile", law, Fraction(4, 5)), derived(GAUSSIAN).solved.problem
    assert run(problem, Task({"q": quantile}), {})["q"] == pytest.approx(Exact(problem, {}).value(quantile))


@pytest.mark.parametrize(
    "model",
    [
        "k[i] ~ Poisson(r*t[i])",
        "k[i] ~ Poisson(r*t[i]); assume t[i] >= 0; estimate r",
        "k[i] ~ Binomial(4, r*t[i]); assume 0 <= t[i] <= 1; estimate r",
    ],
)
def test_events_with_no_exposure_are_impossible(model):
    derivation = symbayes.derive(model)
    assert derivation.evaluate(k=[2, 0], t=[1, 0])["r"] == pytest.approx(0.5 if "Binomial" in model else 2)
    with pytest.raises(symbayes.SymbayesError, match=r"t\[i\] != 0 or k\[i\] = 0"):
        derivation.evaluate(k=[2, 1], t=[1, 0])


def test_a_long_sample_takes_little_memory_and_keeps_its_checks():
    derivation, x = symbayes.derive("x[i] ~ Normal(mu, sigma^2)"), np.random.default_rng(0).normal(5, 2, 2_200_000)
    assert derivation.evaluate(x=x) == pytest.approx({"mu": x.mean(), "sigma^2": x.var()}, rel=1e-12)
    tracemalloc.start()
    derivation.evaluate(x=x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
    with pytest.raises(symbayes.SymbayesError, match="row 2000001 of"):
        derivation.evaluate(x=np.ma.masked_where(np.arange(len(x)) == 2_000_000, x))
