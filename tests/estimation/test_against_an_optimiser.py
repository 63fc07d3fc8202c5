"""No numeric optimiser beats a stated maximum. The log-likelihoods here are written apart from the package's."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize
from scipy.special import xlogy

import symbayes

TINY, FAR = 1e-6, 60
REAL, POSITIVE, UNIT = (-FAR, FAR), (TINY, FAR), (0, 1)


def normal(x, mean, variance):
    return np.sum(-((x - mean) ** 2) / (2 * variance) - np.log(variance) / 2)


def coin(tails, heads, p):
    return xlogy(tails, p) + xlogy(heads, 1 - p)


def only(allowed, value):
    return value if np.all(allowed) else -np.inf


def reals(random, size=None):
    return np.round(random.normal(1, 2, size or random.integers(3, 8)), 2)


def positives(random):
    return np.abs(reals(random)) + 0.25


def counts(random, most=4):
    return random.integers(0, most + 1, random.integers(1, 6))


# The problem, its data, the log-likelihood of (data, *unknowns), and the range of each unknown.
MODELS = [
    (
        "x[i] ~ Normal(m, s^2); estimate m, s^2",
        lambda r: {"x": reals(r)},
        lambda d, m, v: normal(d["x"], m, v),
        [REAL, POSITIVE],
    ),
    (
        "x[i] ~ Normal(m, s^2); assume m >= 1, s^2 <= 3; estimate m, s^2",
        lambda r: {"x": reals(r)},
        lambda d, m, v: normal(d["x"], m, v),
        [(1, FAR), (TINY, 3)],
    ),
    (
        "x[i] ~ Normal(m, var=m); assume m >= 2",
        lambda r: {"x": reals(r)},
        lambda d, m: normal(d["x"], m, m),
        [(2, FAR)],
    ),
    (
        "x[i] ~ Bernoulli(p); p ~ Beta(a, b)",
        lambda r: {"x": counts(r, 1), "a": r.integers(1, 4), "b": r.integers(2, 4)},
        lambda d, p: coin(sum(d["x"]) + d["a"] - 1, sum(1 - d["x"]) + d["b"] - 1, p),
        [UNIT],
    ),
    (
        "k ~ Binomial(9, 1/4 + p/2); assume 0 <= p <= 1",
        lambda r: {"k": r.integers(0, 10)},
        lambda d, p: coin(d["k"], 9 - d["k"], 1 / 4 + p / 2),
        [UNIT],
    ),
    (
        "x[i] ~ Poisson(r); r ~ Normal(m, 1); estimate r",
        lambda r: {"x": counts(r), "m": r.integers(-3, 9)},
        lambda d, r: np.sum(xlogy(d["x"], r) - r) + normal(r, d["m"], 1),
        [(0, FAR)],
    ),
    (
        "x[i] ~ Weibull(shape=k, scale=s); estimate s",
        lambda r: {"x": positives(r), "k": r.integers(1, 30) / 10},
        lambda d, s: np.sum(-d["k"] * np.log(s) - (d["x"] / s) ** d["k"]),
        [POSITIVE],
    ),
    (
        "x[i] ~ Pareto(scale=c, shape=a); estimate c, a",
        lambda r: {"x": positives(r)},
        lambda d, c, a: only(c <= d["x"], np.sum(np.log(a) + a * np.log(c / d["x"]))),
        [(TINY, 0.5), POSITIVE],
    ),
    (
        "x[i] ~ Uniform(-w, 2*w)",
        lambda r: {"x": reals(r)},
        lambda d, w: only((-w <= d["x"]) & (d["x"] <= 2 * w), -np.log(w)),
        [POSITIVE],
    ),
    (
        "x[i] ~ Laplace(m, b); estimate m, b",
        lambda r: {"x": reals(r, 5)},
        lambda d, m, b: np.sum(-np.abs(d["x"] - m) / b - np.log(b)),
        [REAL, POSITIVE],
    ),
    (
        "x[i] ~ Normal(m, 1); m ~ Laplace(1, 1/3)",
        lambda r: {"x": reals(r)},
        lambda d, m: normal(d["x"], m, 1) - 3 * abs(m - 1),
        [REAL],
    ),
    (
        "y[i] ~ Normal(a + b*t[i] + c*u[i], 1)",
        lambda r: {name: reals(r, 7) for name in "ytu"},
        lambda d, a, b, c: normal(d["y"], a + b * d["t"] + c * d["u"], 1),
        [REAL] * 3,
    ),
    (
        "y[i] ~ Normal(a + b*t[i], 1); assume a >= 0, b >= 0",
        lambda r: {name: reals(r, 4) - 1 for name in "yt"},
        lambda d, a, b: normal(d["y"], a + b * d["t"], 1),
        [(0, FAR)] * 2,
    ),
    (
        "x ~ Normal(a, 1); y ~ Normal(b, 1); assume a <= b",
        lambda r: dict(zip("xy", reals(r), strict=False)),
        lambda d, a, b: only(a <= b, normal(d["x"], a, 1) + normal(d["y"], b, 1)),
        [REAL] * 2,
    ),
    (
        "x[i] ~ Poisson(r); assume r integer, r >= 1",
        lambda r: {"x": counts(r, 6)},
        lambda d, r: np.sum(d["x"] * np.log(round(r)) - round(r)),
        [(1, 8)],
    ),
    (
        "x[i] ~ pmf(r^x/(factorial(x)*(exp(r) - 1)), x >= 1); assume r > 0",
        lambda r: {"x": np.append(counts(r) + 1, 2)},
        lambda d, r: np.sum(d["x"] * np.log(r) - np.log(np.expm1(r))),
        [POSITIVE],
    ),
    (
        "x[i] ~ Poisson(exp(u)); u ~ Normal(0, 3^2)",
        lambda r: {"x": counts(r, 300)},
        lambda d, u: np.sum(d["x"] * u - np.exp(u)) + normal(u, 0, 9),
        [(-9, 9)],
    ),
    (
        "x[i] ~ Normal(m, m^2); assume 1 <= m <= 2",
        lambda r: {"x": reals(r)},
        lambda d, m: normal(d["x"], m, m**2),
        [(1, 2)],
    ),
]

derived = cache(symbayes.derive)


@pytest.mark.parametrize(("problem", "draw", "log_likelihood", "ranges"), MODELS, ids=[each[0] for each in MODELS])
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_nothing_beats_the_estimate(problem, draw, log_likelihood, ranges, seed):
    random = np.random.default_rng(seed)
    data = draw(random)
    best = list(derived(problem).evaluate({name: np.asarray(each).tolist() for name, each in data.items()}).values())
    with np.errstate(all="ignore"):
        stated = log_likelihood(data, *best)
        assert np.isfinite(stated)
        low, high = np.transpose(ranges)
        for start in (np.clip(np.add(best, 0.05), low, high), *random.uniform(low, high, (2, len(ranges)))):
            found = optimize.minimize(lambda u: -log_likelihood(data, *u), start, method="Nelder-Mead", bounds=ranges)
            assert not -found.fun > stated + 1e-7
