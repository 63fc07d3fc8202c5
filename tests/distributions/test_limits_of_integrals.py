"""The working of means and probabilities: events become limits, and each case is worked under its own condition."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes


def working(problem):
    derivation = symbayes.derive(problem)
    return derivation, " ".join(str(derivation).split())


@pytest.mark.parametrize(
    ("problem", "lines"),
    [
        ("X ~ Normal(0, 1); Y = X^2; find P(Y <= y)", ["P(−√y ≤ X ≤ √y)"]),
        ("X ~ Uniform(-1, 2); Y = X^2; find P(Y <= y)", ["∫[−√y, √y]", "∫[−1, √y]"]),
        ("X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find pdf(X + Y = s)", ["For 1 < s < 2:", "∫[s − 1, 1]"]),
        ("(X, Y) ~ density(8*x*y, 0 < x < y, y < 1); find P(X + Y < 1)", ["∫[0, 1/2] ∫[x, 1 − x]"]),
        ("(X, Y) ~ density(2, 0 < x < y, y < 1); find E[X | Y = y]", ["(∫[0, y] 2x dx)/f_Y(y)"]),
        ("X ~ Exponential(a); find E[X | X > 2]", ["∫[2, ∞] x a"]),
        ("X ~ Exponential(a); Y ~ Exponential(b); find Law(min(X, Y))", ["P(X > t) P(Y > t)"]),
        ("X ~ Uniform(0, 1); Y ~ Normal(X, 1); find Var(Y)", ["E[Var(Y | X)] + Var(E[Y | X])"]),
    ],
)
def test_the_working_has_a_books_lines_and_passes_the_audit(problem, lines):
    derivation, text = working(problem)
    assert [line for line in lines if line not in text] == []
    assert not derivation.audit()


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(-3, 0), st.integers(1, 3), st.sampled_from(["X^2 <= t", "abs(X) > t", "2*X + 1 <= t"]))
def test_no_indicator_is_left_under_an_integral_over_an_event(low, high, event):
    derivation, text = working(f"X ~ Uniform({low}, {high}); find P({event})")
    assert "∫" in text and "] 1(" not in text
    assert not derivation.audit()


def test_a_case_is_not_recalled_without_its_condition():
    _, text = working("(X, Y) ~ density(8*x*y, 0 < x < y, y < 1); find pdf(X = x), E[Y | X = x]")
    assert "From (a), f_X(x) = {" in text
