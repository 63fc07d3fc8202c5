"""Documents use a book's notation, and the formulas for programs stay as they were."""

import re
from fractions import Fraction
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes
from symbayes.render.numerals import Numerals
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.printing import latex, plain, unicode
from symbayes.syntax.printing.mathml import mathml
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Add, Div, Mul, Name, Neg, Pow, call, node

CALLS = "x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); data x = [3, 5, 2, 4, 6, 4], a = 2, b = 1; "


def text_of(problem):
    return " ".join(str(symbayes.derive(problem)).replace("┃", "").split())


@pytest.mark.parametrize(
    ("problem", "wanted"),
    [
        (CALLS + "find Credible(r, 90%)", ["[q₀.₀₅, q₀.₉₅]", "q₀.₀₅(Gamma(26, 7))", "written Gamma(shape, rate)"]),
        (CALLS + "find Confidence(r, 90%)", ["P(Poisson(n r₀) ≥ Σ xᵢ)", "The lower end is 0 unless Σ xᵢ > 0."]),
        ("X ~ Normal(497.2, sd=2.5); find P(X > 500)", ["Normal(497.2, 2.5²)", "1 − Φ(1.12)"]),
        ("x[i] ~ Normal(m, s^2); find Test(m = 497.2 vs m != 497.2, 5%)", ["(x̄ − 497.2)", "~ tₙ₋₁"]),
        ("X ~ Gamma(2, rate=3); Y ~ Gamma(2, scale=3); find E[X + Y]", ["Gamma(2, rate 3)", "Gamma(2, scale 3)"]),
        ("X ~ Bernoulli(1/4); Y ~ Bernoulli(0.3); find E[X], E[Y]", ["E[X] = 1/4", "E[Y] = 0.3 "]),
        ("k ~ Binomial(20, p); p ~ Beta(2, 2); find E[p | k]", ["(k + 2)/24", "6p (1 − p)", "k ∈ {0, 1, …, 20}"]),
        ("k ~ Binomial(10, p); find MSE((k + 1)/22, p)", ["(134p² − 14p + 1)/484"]),
        ("X ~ Poisson(r); find 1 - cdf(Poisson(r), c - 1)", ["P(Poisson(r) > c − 1)"]),  # c may be no whole number
    ],
)
def test_a_document_shows_no_code(problem, wanted):
    text = text_of(problem)
    assert [each for each in wanted if each not in text] == []
    assert re.findall(r"quantile\(|cdf\(|\w=\w|Γ\([12]\)|2486|if 24", text) == []


def test_the_chi_squared_points_of_a_poisson_interval_give_its_numbers():
    ends = re.findall(r"χ²([₀-₉]+),([₀-₉.]+)/(\d+) ≈ (\d+\.\d+)", text_of(CALLS + "find Confidence(r, 90%)"))
    assert len(ends) == 2
    for end in ends:
        freedom, above, divisor, number = (float(normalize("NFKC", each)) for each in end)
        assert stats.chi2.isf(above, freedom) / divisor == pytest.approx(number, rel=1e-5)


def test_the_formula_for_programs_keeps_the_names_of_arguments():
    (result,) = symbayes.derive(CALLS + "find Posterior(r)").to_dict()["results"]
    assert "rate=" in result["statement"]


def test_an_excerpt_has_no_notation_and_so_names_the_arguments():
    assert r"\text{rate }" in symbayes.derive(CALLS + "find Posterior(r)").latex(fragment=True, part="a")


def test_a_condition_that_holds_with_probability_one_is_left_out():
    assert "provided" not in text_of("x[i] ~ Exponential(r); estimate r")
    assert "provided" in text_of("x[i] ~ Geometric(p); find SE(hat(p))")


def test_equal_numbers_keep_their_own_spellings():
    assert [unicode(read(each)) for each in ("x + 0.5", "x + 0.50", "x + 50%")] == ["x + 0.5", "x + 0.50", "x + 50%"]


def test_no_fraction_is_built_up_inside_another():
    statistic = read("(m - 500)/(s/sqrt(n))")
    assert latex(statistic) == r"\frac{m - 500}{s/\sqrt{n}}"
    assert mathml(statistic).count("<mfrac") == 1


LEAVES = st.sampled_from([Name("x"), *map(node, (1, 2, 3, 4, 5, 10, 25, 2486, Fraction(2486, 5), Fraction(1, 2)))])
FORMULAS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds(Add, st.tuples(inner, inner)),
        st.builds(Mul, st.tuples(inner, inner)),
        st.builds(Div, inner, inner),
        st.builds(Pow, inner, st.just(node(2))),
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def numerals():
    return Numerals(symbayes.derive("X ~ Normal(497.2, sd=2.5); find P(X > 0.4)").solved.problem)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(FORMULAS)
def test_decimals_change_no_value(numerals, formula):
    at = Environment({"x": Fraction(7, 3)})
    assert value(read(plain(numerals.as_typed(Neg(formula)))), at) == -value(formula, at)


def test_a_square_stands_above_a_subscript_that_has_its_own():
    assert mathml(call("ChiSquared", read("2*sum(x[i])"))).startswith("<math><msubsup>")
