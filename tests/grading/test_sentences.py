from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.grading import check
from symbayes.model.read import read_problem
from symbayes.solving import solve

FORMULAS = st.sampled_from(["1/xbar", "n/Σx", r"\frac{n}{\sum x_i}", "xbar", "1/Σx", "(n - 1)/sum(x)"])
LEAD_INS = st.sampled_from(["", "The MLE is", "So we get lambda hat =", "Solving gives", "By invariance it is"])
CLAUSES = st.sampled_from(["", "by invariance", "since the score is decreasing", "is the MLE", "for xbar > 0"])
HEDGES = st.sampled_from(["not", "never", "maybe", "probably", "I think", "I guess", "isn't", "wrong", "perhaps"])


@cache
def exponential():
    return solve(read_problem("x[i] ~ Exponential(lambda); estimate lambda"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(LEAD_INS, FORMULAS, CLAUSES)
def test_words_round_a_formula_leave_its_verdict(lead_in, formula, clause):
    bare, worded = (check(exponential(), text) for text in (formula, f"{lead_in} {formula} {clause}"))
    assert (worded.status, worded.mistake) == (bare.status, bare.mistake)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(LEAD_INS, FORMULAS, CLAUSES, HEDGES, st.integers(0, 12))
def test_a_hedge_anywhere_sends_it_to_a_person(lead_in, formula, clause, hedge, place):
    words = [*lead_in.split(), formula, *clause.split()]
    words.insert(place % (len(words) + 1), hedge)
    assert check(exponential(), " ".join(words)).needs_a_person


@pytest.mark.parametrize("piece", ["the ", "by the ", "is ", "so it is a, ", "(a) ", "sum of x from ", "where y = "])
def test_a_long_text_of_empty_words_goes_to_a_person(piece):
    verdict = check(exponential(), piece * 200 + "q")
    assert verdict.needs_a_person
    assert "Error" not in verdict.feedback


@pytest.mark.parametrize("formula", ["1/Q", "1/xbar +* 2", "1/(xbar"])
@pytest.mark.parametrize("sentence", ["I found: {}", "The MLE is {}", "So we get lambda hat = {}"])
def test_a_formula_that_cannot_be_read_is_blamed_and_not_its_lead_in(sentence, formula):
    bare, worded = (check(exponential(), text) for text in (formula, sentence.format(formula)))
    assert (worded.status, worded.feedback) == ("unreadable", bare.feedback)
