"""Solutions about probabilities, laws, limits and information show the idea that a textbook's does."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes

TABLE = "(X, Y) ~ pmf({(0, 0): 1/2, (0, 1): 1/4, (1, 1): 1/4})"


@pytest.mark.parametrize(
    ("problem", "shown", "absent"),
    [
        ("P(A) = 0.6; P(B) = 0.5; P(A and B) = 0.3; find P(not A and not B)", "= 1 − P(A ∪ B)", "P(A, B)"),
        ("P(A) = 1/4; P(B | A) = 1/2; P(A | B) = 1/3; find P(B)", "P(B | A) P(A)/P(A | B)", "unknowns"),
        ("X ~ Geometric(p); find PGF(X, s)", "p s/(1 − (1 − p) s) ┃ provided |", "s − 1"),
        ("X ~ Binomial(20, 0.1); find Var(X)", "20 × 0.1 × (1 − 0.1)", "Shift the index"),
        ("X ~ Cauchy(0, 1); find E[X]", "is close to 1/(π x)", "beta"),
        ("X ~ density(c*x, 0 < x < 1); find c, E[X]", "From (a), c = 2.", "From (a), ∫"),
        ("X ~ Exponential(r); find Median(X)", "1 − exp(−r x) = 1/2 ⇔", "Put the cases"),
        ("X ~ Poisson(2); find Law(2X - 1)", "P(2X − 1 = t) = P(X = (t + 1)/2)", "Recognise"),
        ("N ~ Poisson(r); K ~ Binomial(N, p); find Law(K)", "it is the exponential series", "Γ"),
        ("X ~ Normal(1, var=4); Y ~ Normal(2, var=9); find Law(2X - Y)", "2² × 4 + 9 = 25", "generating"),
        ("(X, Y) ~ density(8*x*y, 0 < y < x < 1); find pdf(Y = y | X = x)", "8x y/(4x³)", "(u, v)"),
        (f"{TABLE}; find E[X | Y = 1]", "(0 × (1/4) + 1 × (1/4))/P(Y = 1)", "1("),
        (f"{TABLE}; find I(X; Y, base=2)", "−(3/4) log₂(3/4)", "nats"),
        ("x[i] ~ Exponential(r); find P(max(x) <= t)", "P(xᵢ ≤ t)ⁿ", "Differentiate"),
        ("x[i] ~ Bernoulli(1/2); find Limit(n*(mean(x)*(1 - mean(x)) - 1/4))", "→ −(1/4) χ²₁", "density("),
        ("x[i] ~ any(mean=m, var=s^2); prove mean(x) -> m", "By Chebyshev's inequality", "large numbers"),
        ("X ~ Normal(m, s^2); find H(X)", "(1/2) ln(2π s²) + E[(X − m)²]/(2s²)", "ln π"),
        ("prove P(A and B) >= P(A) + P(B) - 1", "P(A ∪ B) = P(A) + P(B) − P(A ∩ B)", "1 − ("),
    ],
)
def test_a_solution_shows_the_main_idea(problem, shown, absent):
    text = " ".join(str(symbayes.derive(problem)).split())
    assert shown in text and absent not in text


@settings(max_examples=2, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(2, 5), st.sampled_from([1, 2, -1])), min_size=3, max_size=4))
def test_the_law_of_a_sum_of_dice_is_that_of_its_outcomes(dice):
    laws = "; ".join(f"D{k} ~ DiscreteUniform(1, {sides})" for k, (sides, _) in enumerate(dice))
    total = " + ".join(f"({weight})*D{k}" for k, (_, weight) in enumerate(dice))
    (result,) = symbayes.derive(f"{laws}; find Law({total})").to_dict()["results"]
    counts = Counter(map(sum, product(*([weight * face for face in range(1, n + 1)] for n, weight in dice))))
    found = {int(value.replace("−", "-")): Fraction(mass) for value, mass in result["table"]["rows"]}
    assert found == {value: Fraction(count, counts.total()) for value, count in counts.items()}


def test_a_sum_of_forty_dice_has_its_table():
    (result,) = symbayes.derive("x[i] ~ DiscreteUniform(1, 6) for i in 1..40; find Law(sum(x))").to_dict()["results"]
    assert f"41: {Fraction(40, 6**40)}," in result["formula"]


@pytest.mark.parametrize("x", [0, 1, 2, 3, 4])
def test_a_margin_of_a_joint_mass_function_is_the_sum_of_its_row(x):
    derivation = symbayes.derive("(X, Y) ~ pmf((x + y)/24, 1 <= x <= y <= 3); find P(X = k)")
    (found,) = derivation.evaluate(k=x).values()
    assert found == pytest.approx(sum(x + y for y in range(x, 4) if x) / 24)


def test_the_variance_of_a_count_given_a_sum_is_that_of_its_outcomes():
    masses = {x: comb(5, x) * comb(7, 4 - x) / comb(12, 4) for x in range(5)}
    first, second = (sum(x**k * mass for x, mass in masses.items()) for k in (1, 2))
    derivation = symbayes.derive("X ~ Binomial(5, 0.3); Y ~ Binomial(7, 0.3); find Var(X | X + Y = 4)")
    assert list(derivation.evaluate().values()) == [pytest.approx(second - first**2)]
