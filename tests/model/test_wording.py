"""Text, questions and points are kept for the reader, and change nothing else."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes import SymbayesError
from symbayes.model.read import read_problem
from symbayes.syntax.printing import prose_text

PROBLEMS = [
    ("x[i] ~ Poisson(lambda); lambda ~ Gamma(a, rate=b)", "estimate lambda"),
    ("x[i] ~ Poisson(lambda); lambda ~ Gamma(a, rate=b)", "estimate lambda by MLE"),
    ("P(A) = 0.2; P(B) = 0.5; assume A, B independent", r"find P(A \ B)"),
    ('Pet in {"cat", "dog"}; P(Pet = "cat") = 0.2', 'find P(Pet = "dog")'),
    ("X ~ Normal(0, 1)", "prove E[X^2] = 1"),
    ("X ~ Normal(0, 1)", "plot Law(X)"),
    ("assume a > 0", "minimize (x - a)^2 over x"),
    ("y[i] ~ Normal(mu[g[i]], 1); assume g[i] in 1..K", "estimate mu[k]"),
    ("network A -> C", "estimate P(C | A)"),
    ("assume x[i] in R^d; x[i] ~ Normal(mu, Sigma)", "estimate mu, Sigma"),
    ("assume x in R^d, A in R^(d x d)", "find Gradient(x^T A x, x)"),
]


@pytest.mark.parametrize(("model", "goal"), PROBLEMS)
def test_wording_and_points_are_kept_and_leave_the_goals_alone(model, goal):
    bare = read_problem(f"{model}; {goal}")
    worded = read_problem(
        f'text "Let $n > 1$; see #2."\n{model}; {goal} "Do it. Use $\\alpha^2$ (or not." [2.5 points]'
    )
    assert (worded.goals, worded.facts, worded.scope) == (bare.goals, bare.facts, bare.scope)
    (part,) = worded.wording.parts
    assert (part.goals, prose_text(part.question), part.points) == ((0,), "Do it. Use α² (or not.", Fraction(5, 2))
    assert prose_text(worded.wording.text[0][0]) == "Let n > 1; see #2."


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters='"$\n'), max_size=30))
def test_any_words_stay_words(words):
    problem = read_problem(f'text "{words}"; P(A) = 0.2; find P(not A) "{words}"')
    assert problem.goals == read_problem("P(A) = 0.2; find P(not A)").goals
    assert prose_text(problem.wording.parts[0].question) == " ".join(words.split())


def test_a_goal_that_becomes_several_keeps_its_place_and_its_points():
    parts = read_problem("find diff(x^3, x); find Gradient(x*y, x, y) [2 points]").wording.parts
    assert [(part.goals, part.points) for part in parts] == [((0,), None), ((1, 2), 2)]


@pytest.mark.parametrize("goal", ["E[2*points]", "E[2 points]", "P(Fail | Mark)", "P(Fail, Mark)"])
def test_a_name_is_not_taken_for_points(goal):
    (part,) = read_problem(f"P(Mark) = 0.5; assume points random; E[points] = 2; find {goal}").wording.parts
    assert part.points is None


def test_parts_follow_the_statements():
    wording = read_problem(
        'x[i] ~ Normal(mu, sigma^2); estimate mu [1 mark] "A"; text "Now\nthis.\n\nAnd that."\n'
        "estimate sigma^2 (2 pts); find Fisher(mu), CRLB(mu) [3 points]; find Score(mu), Bias(hat(mu))"
    ).wording
    assert [(part.goals, part.names, part.points) for part in wording.parts] == [
        ((0,), ("mu",), 1), ((0,), ("sigma^2",), 2), ((1, 2), (), 3), ((3,), (), None), ((4,), (), None),
    ]  # fmt: skip
    assert wording.text == {1: (("Now this.",), ("And that.",))}


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (r"from $5 to $10, or \$x\$", "from $5 to $10, or $x$"),
        (r"$x$ has the mean $\bar x$", "x has the mean x̄"),
        (r"$x_1, \ldots, x_n$", "x₁, …, xₙ"),
        (r"$H_0: \lambda = 2$", "H₀: λ = 2"),
        (r"$\lambda \mid x \sim Gamma(a, b)$", "λ | x ~ Gamma(a, b)"),
        (r"$f(x; \lambda) = 2$ as $n \to \infty$", "f(x ; λ) = 2 as n → ∞"),
        (r"$z_{1/2}$, $\bar Y$ and $1,000$", "z[1/2], Y\u0304 and 1,000"),
        (r"a $95\%$ interval", "a 95% interval"),
    ],
)
def test_maths_in_text(typed, shown):
    wording = read_problem(f'title "{typed}"; text "{typed}"; x[i] ~ Poisson(lambda)').wording
    assert prose_text(wording.title) == prose_text(wording.text[0][0]) == shown


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ('text "never closed', "never closed"),
        ("text A coin is tossed", "double quotes"),
        ('text "a "b" c"', "the text has ended"),
        (r'text "$\input{x}$"', "for a dollar sign"),
        ('y ~ Normal(0, 1) "A law."', "follow a goal"),
        ("estimate p [-1 points]", "not negative"),
        ("estimate p [two points]", "a number"),
    ],
)
def test_bad_wording_shows_its_place(statement, advice):
    with pytest.raises(SymbayesError, match=f"(?s)line 2: .*{advice}"):
        read_problem(f"k ~ Binomial(9, p)\n{statement}")
