"""Every statement about the unknowns is imposed, or the goal is unsolved and names it."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import xlogy

import symbayes
from symbayes.syntax.printing import prose_text

NORMAL = "x[i] ~ Normal(m, 1)"
PAIR = "x ~ Normal(a, 1); y ~ Normal(b, 1)"

derived = cache(symbayes.derive)


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        ("x[i] ~ Normal(0, s^2); assume s in {1, 2}", {"x": [1, 2]}, [4]),
        ("x[i] ~ Normal(m, s^2); assume s integer", {"x": [0, 2.9]}, [1.45, 4]),
        ("x[i] ~ Bernoulli(p); assume 10*p integer", {"x": [0, 0, 1]}, [0.3]),
        ("x[i] ~ Bernoulli(p); assume 2*p integer", {"x": [0, 0, 0, 0, 1]}, [0.5]),
        ("x[i] ~ Bernoulli(p); assume N*p integer; estimate p", {"x": [0, 0, 1], "N": 7}, [2 / 7]),
        ("x[i] ~ Exponential(r); assume 1/r in {1, 2, 4}", {"x": [2.5]}, [0.5]),
        (f"{NORMAL}; assume m <= 0 or m >= 2", {"x": [1.2]}, [2]),
        (f"{NORMAL}; assume m < 0 or m >= 2", {"x": [1.2]}, [2]),
        (f"{NORMAL}; assume not (0 < m < 2)", {"x": [0.8]}, [0]),
        (f"{NORMAL}; assume m*(m - 1) = 2", {"x": [0.4]}, [-1]),
        (f"{NORMAL}; assume m^2 = 4", {"x": [0.4]}, [2]),
        (f"{PAIR}; a in {{1, 2}}; assume a = 2*b; estimate a, b", {"x": 3, "y": 1}, [2, 1]),
        (f"{NORMAL}; m ~ pmf(m/6, 1 <= m <= 3)", {"x": [1.2]}, [2]),
        ("x[i] ~ Cauchy(m, 1); assume m^3 + m < 9", {"x": [0.5, 1]}, [0.75]),
        (f"{NORMAL}; assume abs(m) >= c; estimate m", {"x": [-0.2], "c": 1}, [-1]),
        (f"{NORMAL}; assume m^2*(m - 1) >= 0", {"x": [0.3]}, [0]),
        (f"{NORMAL}; assume c*m >= 0, c >= 0; estimate m", {"x": [-2], "c": 0}, [-2]),
        (f"{NORMAL}; m in {{1, 2, 3}}; assume 2*m in {{2, 6}}; estimate m", {"x": [2.1]}, [3]),
        (f"{PAIR}; assume a + b integer", {"x": 0.3, "y": 0.5}, [0.4, 0.6]),
        (f"{PAIR}; assume a*b = 0", {"x": 1, "y": 2}, [0, 2]),
        (f"{PAIR}; assume a - b in {{0, 2}}", {"x": 1.5, "y": 0}, [1.75, -0.25]),
        (f"{PAIR}; assume a + b = 3, a integer, b integer", {"x": 0.2, "y": 1}, [1, 2]),
        (f"{NORMAL}; assume E[x[i]] >= 3", {"x": [1, 2]}, [3]),
        (f"{NORMAL}; assume P(x[i] > 0) = 1/2", {"x": [1, 2]}, [0]),
        ("x[i] ~ Normal(m, s^2); assume Var(x[1]) = 4", {"x": [1, 2]}, [1.5, 4]),
        ("x[i] ~ Exponential(r); assume E[x[i] | x[i] > 1] <= 2", {"x": [4]}, [1]),
        ("x[i] ~ Uniform(a, b); assume E[x[i]] = 0", {"x": [-1, 3]}, [-3, 3]),
    ],
)
def test_the_estimate_keeps_to_the_statement(text, data, expected):
    assert list(derived(text).evaluate(data).values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "data", "status"),
    [
        (f"{NORMAL}; assume m < 0 or m >= 2", {"x": [0.8]}, "no-maximum"),
        (f"{NORMAL}; assume m <= 0 or m >= 2", {"x": [1]}, "not-unique"),
        ("x[i] ~ Laplace(m, 1); assume m < 1", {"x": [1, -0.5]}, "not-unique"),
        ("x[i] ~ Laplace(m, 1); assume 2*m^2 in {2, 3}", {"x": [-2.7, -0.6, -0.1, -1.4]}, "not-unique"),
        (f"{NORMAL}; assume 2*m integer", {"x": [0.25]}, "not-unique"),
    ],
)
def test_cases_that_leave_no_estimate(text, data, status):
    with pytest.raises(symbayes.NoEstimate) as refusal:
        derived(text).evaluate(data)
    assert refusal.value.status == status


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (f"{NORMAL}; assume m < x[i] - 1 or m > x[i] + 1", "m < xᵢ − 1 or m > xᵢ + 1"),
        ("x[i] ~ Cauchy(m, 1); assume m <= 0 or m >= 2", "m ≤ 0 or m ≥ 2"),
        ("x[i] ~ Cauchy(m, 1); assume m != 1", "m ≠ 1"),
        ("x[i] ~ Uniform(m - 2, m + 2); assume m^2 > 3/2", "m² > 3/2"),
        ("x[i] ~ Uniform(a, b); assume a/b integer", "a/b ∈ ℤ"),
        ("x[i] ~ Normal(a + b, 1); assume a + b <= 3/2", "a + b ≤ 3/2"),
        (f"{NORMAL}; assume E[x[1]*x[2]] >= 4", "E[x₁ x₂] ≥ 4"),
        (f"{NORMAL}; m ~ Normal(c, 1); assume E[x[i]] >= 3; estimate m", "E[xᵢ] ≥ 3"),  # a mean over the prior too
        ("x[i] ~ Pareto(scale=1, shape=a); assume E[x[i]] >= 3", "E[xᵢ] ≥ 3"),  # it may not exist
        (f"{PAIR}; a ~ Normal(0, 1); assume a = 2*b; estimate a, b", "a = 2b"),
        (f"{NORMAL}; assume m = 3; estimate m", "m = 3"),
    ],
)
def test_what_cannot_be_imposed_is_named(text, named):
    result = derived(text)[0]
    assert result.status == "unsolved"
    assert named in prose_text(result.reason)


def test_the_search_does_not_return_a_boundary_that_is_excluded():
    with pytest.raises(symbayes.SymbayesError):
        derived(f"{NORMAL}; m ~ Laplace(0, 1); assume m^2*(m - 1) > 1/2").evaluate(x=[-1.3])


@pytest.mark.parametrize("fact", ["Var(x[i]) = 4", "m in {1, 2}, m > 2", "m^2 = 4, m = 1 or m = 3"])
def test_statements_that_no_value_satisfies_are_refused(fact):
    with pytest.raises(symbayes.SymbayesError, match="No value of m is possible"):
        symbayes.derive(f"{NORMAL}; assume {fact}; estimate m")


# Each model has the log-likelihood of one observation in a. Each statement has its test.
GRID = np.arange(1, 2401) / 240
MODELS = [
    ("x[i] ~ Normal(a, 1); assume a > 0", lambda x, a: -((x - a) ** 2) / 2),
    ("x[i] ~ Normal(0, a^2)", lambda x, a: -np.log(a) - x**2 / (2 * a**2)),
    ("x[i] ~ Poisson(a)", lambda x, a: xlogy(x, a) - a),
    ("x[i] ~ Exponential(scale=a)", lambda x, a: -np.log(a) - x / a),
    ("x[i] ~ Uniform(0, 4*a)", lambda x, a: np.where(x <= 4 * a + 1e-9, -np.log(a), -np.inf)),
]
STATEMENTS = [
    ("3*a integer", lambda a, x: np.isclose(3 * a, np.round(3 * a))),
    ("a^2 in {1, 4, 9}", lambda a, x: np.isclose(a[:, None], [1, 2, 3]).any(1)),
    ("1/a in {1/3, 2/3}", lambda a, x: np.isclose(a[:, None], [3, 1.5]).any(1)),
    ("a <= 3/2 or a >= 3", lambda a, x: (a <= 1.5) | (a >= 3)),
    ("(a - 1)*(a - 3) >= 0", lambda a, x: (a <= 1) | (a >= 3)),
    ("a = 3/2 or a >= 5/2", lambda a, x: (a == 1.5) | (a >= 2.5)),
    ("a >= min(x)", lambda a, x: a >= min(x)),
]


@settings(max_examples=40)
@given(
    st.sampled_from(MODELS),
    st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=2, unique=True),
    st.lists(st.integers(1, 5), min_size=1, max_size=4),
)
def test_no_allowed_point_beats_the_estimate(model, statements, x):
    def allowed(a):
        return np.all([test(a, x) for _, test in statements], axis=0)

    def height(a):
        return np.where(allowed(a), sum(model[1](each, a) for each in x), -np.inf)

    text = f"{model[0]}; assume {'; assume '.join(each for each, _ in statements)}; estimate a"
    heights = height(GRID)
    try:
        best = derived(text).evaluate(x=x)["a"]
    except symbayes.NoEstimate as refusal:
        assert refusal.status == "not-unique"
        assert np.isclose(heights, heights.max(), rtol=0, atol=1e-12).sum() > 1
    except symbayes.SymbayesError as refusal:
        assert "cannot maximise under" in str(refusal) or heights.max() == -np.inf
    else:
        assert height(np.array([best]))[0] >= heights.max() - 1e-9 > -np.inf
