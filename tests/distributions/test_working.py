"""How moments are shown: the short road, what is derived and what is quoted, and nothing written out for a size."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes

LINE = "Y[i] ~ Normal(a + b*x[i], sigma^2); estimate a, b; "
SPREAD = "x[i] ~ Normal(mu, sigma^2); S2 = sum((x[i] - mean(x))^2)/(n - 1); "


def working(problem):
    """The last goal's steps as they are read, and how many there are."""
    found = symbayes.derive(problem)
    return " ".join(str(found).rsplit("┃", 1)[1].split()), len(list(found.solved.solutions[-1].steps))


@pytest.mark.parametrize(
    ("problem", "moves"),
    [
        ("X ~ Normal(mu, sigma^2); find E[X]", ["Substitute", "symmetric"]),
        ("X ~ Normal(mu, sigma^2); find Var(X)", ["by parts"]),
        ("X ~ Normal(mu, sigma^2); find MGF(X, t)", ["Complete the square"]),
        ("X ~ Poisson(r); find Var(X)", ["Shift the index", "X (X − 1)"]),
        ("X ~ Binomial(m, p); find E[X]", ["Binomial(m − 1, p)"]),
        ("X ~ Geometric(p); find E[X]", ["differentiated"]),
        ("X ~ Gamma(a, rate=b); find E[X]", ["Substitute", "gamma function"]),
        ("X ~ Beta(a, b); find E[X]", ["kernel of Beta(a + 1, b)"]),
        ("X ~ Exponential(rate=r); find E[X]", ["by parts"]),
        ("X ~ Uniform(a, b); find E[X]", ["antiderivative"]),
        ("X ~ Poisson(a); Y ~ Poisson(b); find Law(X + Y)", ["generating functions multiply"]),
    ],
)
def test_a_fact_that_is_asked_for_shows_its_moves_and_each_holds(problem, moves):
    text, _ = working(problem)
    assert [move for move in moves if move not in text] == []
    assert symbayes.derive(problem).audit() == []


@pytest.mark.parametrize(
    ("problem", "most"),
    [
        (LINE + "find Var(hat(b))", 4),
        (LINE + "find E[hat(a)]", 4),
        (SPREAD + "find Var(S2)", 3),
        ("Y[i] ~ Normal(mu, var=v[i]); W = sum(Y[i]/v[i])/sum(1/v[i]); find Var(W)", 3),
        (SPREAD + "find Law((mean(x) - mu)/sqrt(S2/n))", 3),
        ("x[i] ~ Poisson(r); find Var(mean(x))", 1),
        ("x[i] ~ Normal(50, sd=10) for i in 1..25; find P(mean(x) > 53)", 2),
        ("x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); find Posterior(r), Var(r | x)", 3),
    ],
)
def test_inside_a_larger_problem_a_standard_fact_is_quoted(problem, most):
    text, steps = working(problem)
    assert steps <= most
    assert "∫" not in text and "∞" not in text


@pytest.mark.parametrize(
    ("problem", "shown"),
    [
        ("k ~ Binomial(100, p); find Fisher(p)", "100/(p (1 − p))"),
        ("X ~ Binomial(40, p); find P(X >= 1)", "1 − (1 − p)⁴⁰"),
        ("x[i] ~ Bernoulli(p) for i in 1..50; find P(mean(x) > 1/2)", "P(Binomial(50, p) > 25)"),
        ("X[i] ~ Bernoulli(p) for i in 1..25; find Var(mean(X))", "Var(X̄)"),
        ("X[i] ~ Poisson(2) for i in 1..25; find P(mean(X) > 2)", f"{stats.poisson.sf(50, 50):.4f}"),
        ("x[i] ~ Uniform(0, c); M = max(x); find E[M]", "P(M ≤ t)"),
    ],
)
def test_a_stated_size_is_not_written_out(problem, shown):
    text = str(symbayes.derive(problem))
    assert shown in text
    assert len(text.splitlines()) < 40


@pytest.fixture(scope="module")
def line():
    return symbayes.derive(LINE + "find Var(hat(a)), Cov(hat(a), hat(b)), Var(hat(b)), Var(hat(a) + hat(b)*x0)")


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.integers(-9, 9), min_size=3, max_size=7, unique=True), st.integers(-5, 5))
def test_the_weights_give_the_covariance_matrix_of_least_squares(line, x, x0):
    design, at = np.column_stack([np.ones(len(x)), x]), np.array([1, x0])
    matrix = 4 * np.linalg.inv(design.T @ design)
    found = list(line.evaluate(x=x, Y=list(range(len(x))), sigma=2, x0=x0).values())[2:]
    assert found == pytest.approx([matrix[0, 0], matrix[0, 1], matrix[1, 1], at @ matrix @ at], abs=1e-9)


@pytest.mark.parametrize(("low", "high"), [(0, 17), (1, 30), (4, 30), (12, 30), (9, 21)])
def test_a_long_range_of_a_count_has_its_probability(low, high):
    found = symbayes.derive(f"X ~ Binomial(30, p); find P({low} <= X <= {high})").evaluate(p=0.4)
    assert list(found.values()) == pytest.approx([stats.binom.pmf(range(low, high + 1), 30, 0.4).sum()])
