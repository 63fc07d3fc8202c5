"""Every number is right to 1e-9 or is refused, against textbook formulas in 150 digits on badly scaled data."""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath.ctx_mp import MPContext

import symbayes
from symbayes.syntax.printing import plain

mp = MPContext()
mp.dps = 150
derived = cache(symbayes.derive)
exported = cache(lambda model: derived(model).function())
LINE, WEIGHTED = "y[i] ~ Normal(a + b*t[i], sigma^2)", "y[i] ~ Normal(a + b*t[i], var=sigma^2/w[i])"
TIMES = [1.7e9 + 200 * k for k in range(5)]

# Each of these floats is also the decimal that it prints as, so that the truth is the same on either reading.
sizes = st.builds(lambda top, power: top * 2.0**power, st.integers(1, 99), st.integers(-17, 3))
origins = st.sampled_from([0, 0, 1e3, -1e6, 1.7e9, 1e12])


def column(origin=origins):
    steps = st.lists(st.integers(1, 999), min_size=6, max_size=6, unique=True)
    return st.builds(lambda at, unit, ks: [at + unit * k for k in ks], origin, st.sampled_from([0.25, 1, 1e4]), steps)


def least_squares(y, w, *covariates):
    rows = mp.matrix([[1, *row] for row in zip(*covariates, strict=True)])
    if abs(mp.det(gram := rows.T * mp.diag(w) * rows)) < 1e-60:
        return [0]
    fit = mp.lu_solve(gram, rows.T * mp.diag(w) * mp.matrix(y))
    return [*fit, mp.fdot(w, [gap**2 for gap in mp.matrix(y) - rows * fit]) / len(y)]


def mean(values):
    return mp.fsum(values) / len(values)


def variance(values):
    return mean([(each - mean(values)) ** 2 for each in values])


positive = column(st.sampled_from([0, 1e6, 1e12]))
small = sizes.map(lambda size: size / 1024).filter(lambda size: Fraction(repr(size)) == size)
MODELS = {
    "X ~ Poisson(r); find P(X > 5)": ({"r": sizes}, lambda r: [mp.gammainc(6, 0, r, regularized=True)]),
    "X ~ Poisson(r); find E[X | X > 0]": ({"r": sizes}, lambda r: [r / -mp.expm1(-r)]),
    "X ~ Exponential(r); find Var(X | X < 1)": ({"r": sizes}, lambda r: [1 / r**2 - 1 / (2 * mp.sinh(r / 2)) ** 2]),
    "X ~ Binomial(10, p); find P(X >= 3)": ({"p": small}, lambda p: [mp.betainc(3, 8, 0, p, regularized=True)]),
    "X ~ Normal(0, 1); find E[X | X > c]": ({"c": sizes}, lambda c: [mp.npdf(c) / mp.ncdf(-c)]),
    "X ~ Normal(0, 1); find P(a < X < a + h); assume h > 0": (
        {"a": st.integers(-15, 30), "h": sizes},
        lambda a, h: [mp.ncdf(-a) - mp.ncdf(-a - h)],
    ),
    "X ~ Weibull(shape=k, scale=1); find Var(X)": (
        {"k": st.integers(1, 10**7)},
        lambda k: [mp.gamma(1 + 2 / k) - mp.gamma(1 + 1 / k) ** 2],
    ),
    "x[i] ~ Normal(theta, var=theta)": (
        {"x": st.lists(small, min_size=1, max_size=3)},
        lambda x: [(mp.sqrt(1 + 4 * mean([each**2 for each in x])) - 1) / 2],
    ),
    "x[i] ~ Normal(m, v^2); find mean(x[i]^2) - mean(x)^2": ({"x": column()}, lambda x: [variance(x)]),
    "x[i] ~ Normal(m, 1); find log(mean(x)) - mean(log(x[i]))": (
        {"x": positive},
        lambda x: [mp.log(mean(x)) - mean(list(map(mp.log, x)))],
    ),
    "x[i] ~ LogNormal(m, v^2); estimate v^2, m": (
        {"x": positive},
        lambda x: [variance(logs := list(map(mp.log, x))), mean(logs)],
    ),
    LINE: ({"y": column(), "t": column()}, lambda y, t: least_squares(y, [1] * 6, t)),
    WEIGHTED: (
        {"y": column(), "t": column(), "w": st.lists(sizes, min_size=6, max_size=6)},
        lambda y, t, w: least_squares(y, w, t),
    ),
    "y[i] ~ Normal(a + b*t[i] + c*u[i], sigma^2)": (
        {"y": column(), "t": column(), "u": column()},
        lambda y, t, u: least_squares(y, [1] * 6, t, u),
    ),
}


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=15)
@given(st.data())
def test_a_number_is_right_or_refused(model, draws):
    inputs, textbook = MODELS[model]
    data = draws.draw(st.fixed_dictionaries(inputs))
    truth = textbook(**{k: list(map(mp.mpf, v)) if isinstance(v, list) else mp.mpf(v) for k, v in data.items()})
    if "sigma" in model and truth[-1] < 1e-60:  # collinear, or an exact fit
        with pytest.raises(symbayes.NoEstimate):
            derived(model).evaluate(data)
        return
    truth = list(map(float, truth))
    assert list(derived(model).evaluate(data).values()) == pytest.approx(truth, rel=1e-9, abs=1e-60 * ("y" in data))
    with suppress(ValueError):
        found = exported(model)(**data)
        assert found[-1] == pytest.approx(truth[-1], rel=1e-9, abs=0)
        assert found == pytest.approx(truth, rel=1e-9, abs=1e-12 * max(map(abs, data.get("y", [0]))))


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        (WEIGHTED, {"y": [1, 3, 2, 5, 4], "t": TIMES, "w": [1, 2, 3, 2, 1]}, [-7083332, 1 / 240, 23 / 15]),
        ("x[i] ~ Normal(theta, var=theta)", {"x": [1e-9, 2e-9, 5e-9]}, [1e-17]),
        ("X ~ Poisson(0.001); find P(X > 30)", {}, [mp.gammainc(31, 0, mp.mpf("0.001"), regularized=True)]),
        ("X ~ Normal(0, 1); find P(a < X < b)", {"a": 20, "b": 21}, [mp.ncdf(-20) - mp.ncdf(-21)]),
        ("X ~ Binomial(m, p); find P(X = 0)", {"m": 10**9, "p": 1e-10}, [(1 - mp.mpf("1e-10")) ** 10**9]),
        ("x[i] ~ Normal(m, v^2)", {"x": [-1, 1]}, [0, 1]),
        (LINE, {"y": [1, 2, 1], "t": TIMES[:3]}, [4 / 3, 0, 2 / 9]),
        (LINE, {"y": [3, 1, 5, 3], "t": [1, 1, 2, 2]}, [0, 2, 1]),
        ("y[i] ~ Normal(a + b*log(t[i]), 1)", {"y": [1, 1, 1], "t": [1, 2, 3]}, [1, 0]),
        ("x[i] ~ Normal(m, 1); m ~ Laplace(0, b)", {"x": [1, 2], "b": 0.1}, [0]),
        ("x[i] ~ Bernoulli(1/(1 + exp(-b)))", {"x": [0, 1]}, [0]),
        ("x[i] ~ Normal(m, 1); y[i] ~ Normal(u, 1); estimate m - u", {"x": [1, 2], "y": [0, 3]}, [0]),
        ("P(A) = p; P(B) = q; P(A, B) = r; find P(A, B) - P(A)*P(B)", {"p": 0.5, "q": 0.5, "r": 0.25}, [0]),
    ],
)
def test_stable_forms_and_true_zeros_are_answered(model, data, expected):
    expected = pytest.approx(list(map(float, expected)), rel=1e-12, abs=0)
    assert list(exported(model)(**data)) == expected
    assert list(derived(model).evaluate(data).values()) == expected


def test_a_fixed_constant_is_worked_out_when_the_code_is_written():
    module = {"__name__": "exported"}
    exec(symbayes.export("X ~ Poisson(r); find P(X > 5)", values={"r": 0.001}), module)
    assert module["estimate"]()[0] == pytest.approx(1.3876989334e-21, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("problem", "printed"),
    [
        ("X ~ Poisson(r); find P(X > 30); data r = 0.001", "1.21495e-127"),
        ("X ~ Normal(0, 1); find E[X | X > c]; data c = 30", "30.0333"),
        ("X ~ Normal(0, 1); find P(X > c); data c = 200", "2.57176*10^(-8689)"),
        ("x[i] ~ LogNormal(m, 1); data x = [2, 3, 1/6]", "0"),
    ],
)
def test_a_derivation_prints_true_digits(problem, printed):
    (result,) = derived(problem)
    assert plain(result.number) == printed


def test_a_typed_decimal_keeps_its_digits():
    assert derived("P(A) = p; find P(not A); data p = 0.999999999999").evaluate() == {"P(not A)": 1e-12}


def test_an_underflow_is_refused_with_its_value():
    with pytest.raises(symbayes.SymbayesError, match=r"3\.65589e-350, which is too small"):
        derived("X ~ Normal(0, 1); find P(X > c)").evaluate(c=40)


def test_a_long_sample_is_redone_exactly_or_refused():
    x = 1e13 + np.arange(1000) % 7
    with pytest.raises(ValueError, match="fewer than 9 digits of v"):
        exported("x[i] ~ Normal(m, v^2)")(x=x)
    assert math.isclose(derived("x[i] ~ Normal(m, v^2)").evaluate(x=x)["v^2"], np.var(x - 1e13), rel_tol=1e-12)
    with pytest.raises(symbayes.SymbayesError, match="fewer than 9 digits of v"):
        derived("x[i] ~ Normal(m, v^2)").evaluate(x=np.tile(x, 100))
