"""The reference semantics against values from textbooks and SciPy. No engine is run."""

from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from symbayes.model.read import read_problem
from symbayes.syntax.evaluation import value
from symbayes.syntax.reading import read
from symbayes.syntax.tree import equal
from symbayes.verify import Semantics, check
from symbayes.verify.meanings import explained

LINES = Path(__file__).with_name("meanings.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" :: ") for line in LINES if line and not line.startswith("#")]


def semantics_of(text):
    problem = read_problem(text)
    return Semantics(problem.for_goal(problem.goals[-1]), problem.goals[-1])


def findings(statements, asked, *answers):
    semantics = semantics_of(f"{statements}; find {asked}")
    problem, conditions = semantics.problem, semantics.data
    meant = explained(semantics.goal.asked, problem.model, {})
    return [check(equal(meant, read(answer, problem.scope)), semantics, conditions) for answer in answers]


@pytest.mark.parametrize(("statements", "asked", "answer"), CASES, ids=[f"{text}; {asked}" for text, asked, _ in CASES])
def test_the_true_value_holds_and_another_fails(statements, asked, answer):
    if answer == "none":
        (finding,) = findings(statements, asked, "0")
        assert finding.fails
        assert finding.breach.left == "undefined"
    else:
        true, false = findings(statements, asked, answer, f"1.15*({answer})")
        assert true is None
        assert false.fails


@pytest.mark.parametrize(
    ("statements", "asked", "answer"),
    [
        ("L ~ Exponential(1); X ~ Exponential(L)", "E[X]", "10"),
        ("K ~ Geometric(1/2)", "E[2^K]", "839"),
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1); assume Cov(X, Y) = 1/2", "P(X > 0, Y > 0)", "1/4"),
        ("X ~ Exponential(1); Y ~ Exponential(1)", "E[X | max(X, Y) = 1]", "1/2"),
    ],
)
def test_what_is_out_of_reach_never_passes(statements, asked, answer):
    (finding,) = findings(statements, asked, answer)
    assert "could not be checked" in str(finding)


@settings(max_examples=12)
@given(st.integers(1, 60), st.integers(1, 30), st.integers(1, 99))
def test_a_tail_agrees_with_scipy_to_five_digits(shape, rate, percent):
    law = stats.gamma(shape / 4, scale=10 / rate)
    point = f"{law.ppf(percent / 100):.6e}"
    semantics = semantics_of(f"X ~ Gamma({shape}/4, rate={rate}/10); find P(X > {point})")
    env = next(semantics.environments((), semantics.asked))
    assert float(value(semantics.asked, env)) == pytest.approx(law.sf(float(point)), rel=1e-5)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [("P(X = 6 | S > 10)", "2/3"), ("Var(E[X | S])", "35/24"), ("sum(y*P(S = 12 | Y = y) for y in Y)", "1")],
)
def test_few_outcomes_give_exact_values(asked, expected):
    semantics = semantics_of(f"X ~ DiscreteUniform(1, 6); Y ~ DiscreteUniform(1, 6); S = X + Y; find {asked}")
    assert value(semantics.asked, next(semantics.environments((), semantics.asked))) == Fraction(expected)


def test_distributions_satisfy_the_facts_and_differ_where_those_leave_freedom():
    rain = "P(R) = 0.7; P(C | R) = 0.65; P(C | not R) = 0.45; P(W | R) = 0.9; P(W | not R) = 0.4"
    semantics = semantics_of(f"{rain}; find P(C, W | R)")
    found = list(semantics.environments((), semantics.asked))[:4]
    assert all(value(fact, env) for fact in semantics.problem.facts for env in found)
    assert len({round(float(value(semantics.asked, env)), 6) for env in found}) == 4
    assert not list(semantics_of(f"{rain}; P(C) = 0.1; find P(R)").environments((), semantics.asked))
