import math
from math import exp, prod

import numpy as np
import pytest
from scipy import special

import symbayes
from symbayes.model.python_function import read_function
from symbayes.syntax.evaluation import Environment, value

HALF = 0.5
VALUES = {
    "theta": 0.3,
    "mu": 1.5,
    "s": 2.0,
    "T": 3,
    "H": 7,
    "x": [1.0, 2.0, 4.0],
    "t": [2.0, 3.0, 5.0],
    "y": [3.0, 1.0],
}


def coin(theta, T, H):
    """Tails and heads."""
    return theta**T * (1 - theta) ** H


def by_comprehension(theta, x):
    return prod(theta * exp(-theta * xi) for xi in x)


def by_arrays(mu, s: float, x: np.ndarray):
    z = (x - mu) / s
    return -len(x) * np.log(s * np.sqrt(2 * np.pi)) - HALF * np.sum(z**2)


def by_methods(mu, x):
    return -((x - mu) ** 2).sum() + np.sum((x - x.mean()) ** 2)


def zipped(theta, x, t):
    return sum(xi * math.log(theta * ti) - theta * ti - special.gammaln(xi + 1) for xi, ti in zip(x, t, strict=True))


def by_index(mu, x, y):
    n = len(x)
    return -sum((x[i] - mu) ** 2 for i in range(n)) - sum([abs(v - mu) if v > 2 else 0 for v in y]) / len(y)


@pytest.mark.parametrize("function", [coin, by_comprehension, by_arrays, by_methods, zipped, by_index])
def test_the_tree_computes_what_the_function_does(function):
    read = read_function(function)
    expected = function(*(np.array(VALUES[name]) for name in read.parameters))
    assert float(value(read.body, Environment(VALUES | {"n": 3, "m": 2}))) == pytest.approx(expected, rel=1e-12)


def test_estimates_from_functions():
    assert symbayes.mle(coin).evaluate(T=3, H=7) == {"theta": 0.3}
    assert symbayes.mle(by_comprehension, "theta", assume="theta > 0, x[i] > 0").evaluate(x=[1, 3]) == {"theta": 0.5}
    assert symbayes.map_estimate(coin, "theta", prior="Beta(8, 4)").evaluate(T=3, H=7) == {"theta": 0.5}
    one_line = symbayes.mle(lambda mu, x: -np.sum((x - mu) ** 2), log=True)
    assert one_line.evaluate(x=[1, 2]) == {"mu": 1.5}


def test_latexify_typesets_only_what_it_shows_faithfully():
    pytest.importorskip("latexify")
    assert r"\theta^{T}" in read_function(coin).latex
    assert r"\theta^{T}" in symbayes.mle(coin).latex()
    assert read_function(by_methods).latex is None


def looping(theta, x):
    for xi in x:
        theta = theta * xi
    return theta


def with_keyword(mu, x):
    return -np.sum((x - mu) ** 2, axis=0)


def unclear(mu, s, x):
    return -np.sum((x - mu) ** 2 / s)


def filtered(mu, x):
    return -sum((v - mu) ** 2 for v in x if v > 0)


def double(mu, x):
    return -sum(sum((v - w - mu) ** 2 for w in x) for v in x)


def not_one_number(mu, x):
    return (x - mu) ** 2 * len(x)


def own_function(theta):
    return coin(theta, 1, 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (looping, "only assignments"),
        (with_keyword, "axis=0"),
        (unclear, "annotations"),
        (filtered, "no `if`"),
        (double, "cannot read `v`"),
        (not_one_number, "outside a sum"),
        (own_function, "usual functions"),
        (math.exp, "source"),
    ],
)
def test_what_cannot_be_read_exactly_is_refused(function, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        read_function(function)
