"""Faults in the laws of formulas that generated problems found. Each right value was worked out by hand."""

import math

import pytest

import symbayes

UNIT = "X ~ Uniform(0, 1)"
PAIR = f"{UNIT}; Y ~ Uniform(0, 1)"
VALUES = [
    ("x[i] ~ Uniform(0, 3); find P(sum(1(x[i] > 1)) > 1)", {"n": 3}, 20 / 27),
    ("x[i] ~ pmf(x/6, 1 <= x <= 3); find P(sum(1(x[i] > 1)) > u)", {"n": 3, "u": 1.5}, 25 / 27),
    (f"{UNIT}; find pdf(X = u, floor(2*X) = v)", {"u": 0.7, "v": 1}, 1),
    (f"{UNIT}; find pdf(X = u, floor(2*X) = v)", {"u": 0.7, "v": 0}, 0),
    ("X ~ Exponential(3); find pdf(c*X = 0)", {"c": 2}, 3 / 2),
    ("X ~ Exponential(3); find pdf(c*X = 0)", {"c": -2}, 3 / 2),
    ("(X, Y) ~ pmf(1/6, 1 <= X <= Y <= 3); find P(1/(1 + Y^2) + X = 6/5)", {}, 1 / 6),
    (f"{PAIR}; find pdf(min(X, Y) = u, max(X, Y) = v)", {"u": 0.2, "v": 0.7}, 2),
    ("(X, Y) ~ density(3/4, X^2 < Y < 1); find P(X > u | X = s)", {"u": 0.5, "s": 0.5}, 0),
    ("X ~ Exponential(1); find P(X + 1/X <= 1)", {}, 0),
    (
        "x[i] ~ density(2*x, 0 < x < 1) for i in 1..2; find pdf(max(x) - min(x) = u, sum(x) = v)",
        {"u": 0.2, "v": 1},
        0.96,
    ),
    ("X ~ Uniform(0, 2); assume k integer, k > 0; find P(X^k < t)", {"k": 2, "t": 2}, math.sqrt(2) / 2),
]


@pytest.mark.parametrize(("text", "point", "right"), VALUES)
def test_the_value(text, point, right):
    assert list(symbayes.derive(text).evaluate(point).values()) == [pytest.approx(right)]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("X ~ Normal(0, 1); assume k integer, k > 0; find Law(X^k)", "unsolved"),
        ("X ~ Normal(0, 1); assume k integer, k > 0; find P(X^k < 1)", "unsolved"),
        (f"{PAIR}; find pdf((Y - X)/(Y + X) = u, Y/X = v)", "unsolved"),
        (f"{UNIT}; B ~ Bernoulli(1/2); find Law(X/B)", "unsolved"),
        (f"{UNIT}; B ~ Bernoulli(1/2); find Law(B*X^2 + X)", "unsolved"),
        (f"{UNIT}; find P(1/floor(2*X) <= u)", "unsolved"),
        ("x[i] ~ Uniform(-1, 1); find Law(max(1/x[i]))", "unsolved"),
        ("Y ~ pmf({-1: 1 - p, 1: p}); Z ~ Poisson(2); find P(Z = u | Y = 0)", "undefined"),
    ],
)
def test_no_formula_is_given(text, status):
    assert symbayes.derive(text)[0].status == status


def test_a_density_is_read_where_one_of_its_bounds_has_no_value():
    derivation = symbayes.derive("X ~ Exponential(2); find pdf(1/atan(X)^2 = 0 | X <= 1/2)")
    assert derivation[0].status == "unsolved" or derivation[0].value == 0


@pytest.mark.parametrize("text", ["X ~ Uniform(0, 2); find Law(c*X^2 + X)", "X ~ Poisson(a); find Law(c*X)"])
def test_a_coefficient_that_is_divided_by_is_not_zero(text):
    assert symbayes.derive(text).to_dict()["results"][0]["conditions"] == ["c != 0"]


def test_a_law_whose_integral_is_too_hard_still_exists():
    laws = "X ~ Uniform(-1, 1); Y ~ density(Y if Y < 1 else 2 - Y, 0 < Y < 2); Z ~ Uniform(-1, 1)"
    assert symbayes.derive(f"{laws}; find Law(min(X, 2*Y)*Z/(1 + min(X, 2*Y)*Z))")[0].status != "undefined"
