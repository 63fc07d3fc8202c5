"""What an answer says besides its value, and what bad input is told."""

from fractions import Fraction
from math import comb, prod

import pytest

import symbayes
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.read import read_problem
from symbayes.probability.answering import answer
from symbayes.syntax.printing import prose_text, unicode
from symbayes.syntax.walk import literal

RAIN = "P(Rain) = 0.7; P(Coat | Rain) = 0.65; P(Coat | not Rain) = 0.45; P(Wet | Rain) = 0.9; P(Wet | not Rain) = 0.4"
LIGHT = "Light in {red, green}; P(Light = red) = 0.3; P(Hit | Light = red) = 0.1; P(Hit | Light = green) = 0.8"


def solved(text):
    problem = read_problem(text)
    return answer(problem, problem.goals[0])


def working(text):
    steps = (each for step in solved(text).steps for each in step.flattened())
    return "\n".join(f"{prose_text(step.reason)} {unicode(step.claim) if step.claim else ''}" for step in steps)


def test_the_working_names_its_rules_and_ends_with_the_decimal():
    lines = working(RAIN + "; assume Coat, Wet independent given Rain; find P(Rain | Coat, Wet)").splitlines()
    assert any(line.startswith("The law of total probability") and line.endswith("= 0.4635") for line in lines)
    assert lines[-1].startswith("Bayes' rule") and lines[-1].endswith("91/103 ≈ 0.8835")


def test_a_fact_that_is_solved_backwards_names_its_rule():
    assert "The addition rule" in working("P(A) = 0.4; P(A or B) = 0.7; assume A, B independent; find P(B)")


def test_an_open_question_names_the_usual_assumption():
    reason = prose_text(solved(RAIN + "; find P(Rain | Coat, Wet)").results[0].reason)
    assert "assume Coat, Wet independent given Rain" in reason and "91/103" in reason


def test_a_contradiction_names_only_the_facts_that_clash():
    reason = prose_text(solved("P(A) = 0.3; P(C) = 0.9; P(B) = 0.6; P(A, B) = 0.4; find P(C)").results[0].reason)
    assert "P(A) = 0.3 and P(A, B) = 0.4" in reason and "0.9" not in reason and "0.6" not in reason


def test_a_joint_table_has_its_marginals():
    table = solved(LIGHT + "; find P(Hit, Light)").results[0].table
    cells = [[prose_text(cell) for cell in row[1:]] for row in table.rows]
    assert cells == [["0.03", "0.56", "0.59"], ["0.27", "0.14", "0.41"], ["0.3", "0.7", "1"]]


def test_map_remarks_on_ml():
    likelihoods = "P(D | H) = 0.9; P(D | not H) = 0.2; find MAP(H | D)"
    assert "ML disagrees" in working("P(H) = 0.1;" + likelihoods)
    assert "must agree" in working("P(H) = 0.5;" + likelihoods)


def test_a_continuous_value_goes_through_bayes_rule():
    lines = working("P(Well) = 0.7; X ~ Normal(0 if Well else 2, 1); find P(Well | X = 0.5)").splitlines()
    assert lines[0].startswith("By the law Normal(0, 1). p(X = 0.5 | Well)")
    assert lines[-1].startswith("Bayes' rule") and lines[-1].endswith("≈ 0.8638")


def test_a_symbolic_value_must_lie_in_every_support():
    (result,) = solved("P(Well) = 0.7; X ~ Uniform(0, 1 if Well else 2); find P(Well | X = x)").results
    assert literal(result.formula) == Fraction(14, 17) and set(map(unicode, result.conditions)) == {"x ≥ 0", "x ≤ 1"}


def test_a_posterior_at_a_continuous_value_can_give_the_prior():
    (result,) = solved("X ~ Uniform(0, 1 if Well else 2); P(Well | X = 0.5) = 0.8; find P(Well)").results
    assert literal(result.formula) == Fraction(2, 3)


def test_a_law_bounds_its_symbols_in_every_case_of_its_arguments():
    text = "N ~ DiscreteUniform(1, 3); K ~ Bernoulli(p*N); assume p > 1/2; find E[K]"
    assert solved(text).results[0].status == "inconsistent"


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("P(X = 1) = 0.6; find MAP(X)", ("1",)),
        ("P(X = 1) = 0.4; find MAP(X)", ()),
        ("P(D | Hue = red) = 0.3; P(D | Hue != red) = 0.1; find ML(Hue | D)", ()),
    ],
)
def test_the_values_that_are_never_named_are_not_one_hypothesis(text, best):
    (result,) = solved(text).results
    assert (result.best, result.status) == (best, "determined" if best else "undetermined")


def test_a_choice_between_words_has_a_table():
    table = solved("P(Rain) = 0.3; Mood = sad if Rain else glad; find P(Mood)").results[0].table
    assert [list(map(prose_text, row)) for row in table.rows] == [["sad", "0.3"], ["glad", "0.7"], ["total", "1"]]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("X ~ Uniform(0, 1); P(A) = 0.5; find P(A | X = 0.5)", "how X depends on A"),
        ("P(A) = 0.5; X ~ Normal(0 if A else 2, 1); data X = 0.5; find P(A)", "belongs after the bar"),
        ("X ~ Cauchy(0, 1); E[X] = 0; find P(X > 0)", "does not exist"),
        ("E[Y | X] = 2*X; E[X] = 3; find E[Y]", "random variable outside"),
    ],
)
def test_what_cannot_be_taken_into_account_is_unsolved(text, reason):
    (result,) = solved(text).results
    assert result.status == "unsolved" and reason in prose_text(result.reason)


def test_a_polynomial_event_of_a_continuous_variable():
    result = solved("X ~ Uniform(-3, 3); find P(X^2 - X >= 2 | X^2 > 1)").results[0]
    assert literal(result.formula) == Fraction(3, 4)  # of [-3, -1] and [1, 3], all but [1, 2]


def naive_bayes(size, assumed=True):
    words = [f"W{k}" for k in range(size)]
    facts = [f"P({word} | S) = {k % 7 + 1}/9; P({word} | not S) = {k % 5 + 2}/9" for k, word in enumerate(words)]
    facts += [f"assume {', '.join(words)} independent given S"] * assumed
    return "\n".join(["P(S) = 1/2", *facts, f"find P(S | {', '.join(words)})"])


def test_naive_bayes_with_200_pieces_of_evidence():
    spam, ham = prod(k % 7 + 1 for k in range(200)), prod(k % 5 + 2 for k in range(200))
    assert literal(solved(naive_bayes(200)).results[0].formula) == Fraction(spam, spam + ham)


def test_the_sum_of_20_dice():
    ways = sum((-1) ** k * comb(20, k) * comb(69 - 6 * k, 19) for k in range(9))
    result = solved("D[i] ~ DiscreteUniform(1, 6) for i in 1..20; find P(sum(D[i]) = 70)").results[0]
    assert literal(result.formula) == Fraction(ways, 6**20)


def test_a_sparse_table_is_not_refused_for_its_empty_cells():
    result = solved("X ~ DiscreteUniform(1, 100); Y ~ DiscreteUniform(1, 100); find P(X*Y > 5000)").results[0]
    assert literal(result.formula) == Fraction(sum(x * y > 5000 for x in range(101) for y in range(101)), 100**2)


def test_a_joint_table_that_is_too_large_is_refused_with_the_assumption_that_would_help():
    with pytest.raises(LimitError, match=r"2,147,483,648 outcomes.*independent given S"):
        solved(naive_bayes(30, assumed=False))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(A) = 70; find P(A)", r"outside \[0, 1\].*70%"),
        ("P(A) = 120%; find P(A)", r"where a probability lies\.$"),
        ("P(A) = -0.1; find P(A)", r"outside \[0, 1\]"),
        (LIGHT + "; find P(Light = gren)", "Did you mean green"),
        ("X in {1, 2, 5}; P(X = 4) = 0.5; find E[X]", "nearest is 5"),
        (LIGHT + "; find E[Light]", "named values"),
        (LIGHT + "; find P(not Light)", "Light = red"),
        ("assume network; P(A | B) = 0.5; P(B | A) = 0.5; find P(A)", "cycle"),
        ("assume network; P(A) = 0.5; P(B | A) = 0.5; find P(B)", r"missing the row P\(B \| not A\)"),
        ("assume network; X in {1, 2}; P(X = 1) = 0.5; P(X = 2) = 0.4; find E[X]", "sums to 0.9"),
        ("X ~ pmf(x/5, 1 <= x <= 3); find E[X]", "sum to 6/5"),
    ],
)
def test_bad_input_is_named(text, message):
    with pytest.raises(SymbayesError, match=message):
        solved(text)


@pytest.mark.parametrize(
    "text",
    [
        "P(A) = p; P(A, B) = p/2; data p = 0; find P(B | A)",
        "X ~ Binomial(3, p); data p = 0; find E[X | X > 2]",
        "X ~ Poisson(l); data l = 0; find P(X = 1 | X = 1 or X = 2)",
    ],
)
def test_a_condition_that_the_data_make_impossible_leaves_no_value(text):
    assert symbayes.derive(text)[0].status == "undefined"


def test_an_equation_that_a_rate_of_zero_also_solves_names_the_assumption_that_settles_it():
    text = "X ~ Poisson(l); P(X = 1) = P(X = 2); find E[X]"
    assert "“assume l > 0”, would settle it, as E[X] = 2" in prose_text(symbayes.derive(text)[0].reason)
    assert literal(symbayes.derive(f"assume l > 0; {text}")[0].formula) == 2
