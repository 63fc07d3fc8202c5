import json
import re
import statistics
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

from symbayes.errors import SymbayesError
from symbayes.grading import check
from symbayes.limits import LIMITS
from symbayes.model.read import read_problem
from symbayes.solving import solve

STATUSES = {"+": ("correct",), "-": ("incorrect",), "?": ("unreadable", "undecided")}


def labelled_answers():
    files = (Path(__file__).with_name(name) for name in ("answers.txt", "sentences.txt", "habits.txt"))
    for line in "\n".join(file.read_text(encoding="utf-8") for file in files).splitlines():
        if line.startswith("@"):
            problem, _, target = line[2:].partition(" @ ")
        elif line[:1] in STATUSES:
            mistake, _, answer = line[2:].rpartition(":  ")
            yield problem, target or None, answer, STATUSES[line[0]], mistake or None


@cache
def solved(problem):
    return solve(read_problem(problem))


@pytest.mark.parametrize(("problem", "target", "answer", "statuses", "mistake"), list(labelled_answers()))
def test_answers_as_students_type_them(problem, target, answer, statuses, mistake):
    verdict = check(solved(problem), answer, target)
    assert (verdict.status, verdict.mistake) in [(status, mistake) for status in statuses], verdict


GAUSSIAN = "x[i] ~ Normal(mu, sigma^2); estimate mu, sigma^2"


def test_a_verdict_shows_its_reading_and_its_grounds():
    right = check(solved(GAUSSIAN), "mean(x^2) - xbar^2", "sigma^2")
    assert (right.proved, right.counterexample) == (True, None)
    assert r"\bar{x}" in right.reading

    wrong = check(solved(GAUSSIAN), "sum((x - xbar)^2)/(n - 1)", "sigma^2").to_dict()
    sample = [Fraction(each) for each in wrong["counterexample"]["values"]["x"].strip("[]").split(",")]
    assert Fraction(wrong["counterexample"]["left"]) == statistics.variance(sample)
    assert Fraction(wrong["counterexample"]["right"]) == statistics.pvariance(sample)
    assert wrong["proved"]


def test_feedback_never_shows_the_right_number():
    for answer in ("0.53", "0.5", "0.7", "0.46", "54"):
        verdict = check(solved("P(A) = 7/13; find P(A)"), answer)
        assert verdict.status == "incorrect"
        assert not re.search(r"\d", verdict.feedback)


@pytest.mark.parametrize("answer", ["", " \n", "-", "'", "\u200b", r"\boxed{}", "$ $", r"\(\)"])
def test_an_empty_answer_is_missing_and_needs_no_person(answer):
    verdict = check(solved(GAUSSIAN), answer, "mu")
    assert (verdict.status, verdict.needs_a_person) == ("unreadable", False)
    assert "missing" in verdict.feedback


@pytest.mark.parametrize("target", [None, "tau"])
def test_a_target_is_never_guessed(target):
    with pytest.raises(SymbayesError, match=r"mu, sigma\^2"):
        check(solved(GAUSSIAN), "xbar", target)


@pytest.mark.parametrize(
    "answer",
    [
        "9^9^9^9",
        "n^n^n^n^n",
        "(10^9)!",
        "1e999999999",
        "exp(exp(exp(exp(n))))",
        "x" * 10**6,
        "(" * 2400 + "xbar" + ")" * 2400,
        "-" * 4000 + "1",
        "'" * 4000 + "n",
        "** " * 1600,
        r"\sum_{k=1}^{10^{12}} k",
        r"\sum_{j=1}^{99999}\sum_{k=1}^{99999} jk",
        "xbar + 0*(n + xbar + max(x) + min(x) + sum(x^2) + 1)^300 + n",
        "__import__('os').getcwd()",
        r"\input{notes.txt}",
        "\x00\x1b[2J",
        "\ud800",
    ],
    ids=lambda answer: ascii(answer[:20]),
)
def test_no_answer_crashes_or_changes_the_next(answer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(LIMITS, "answer_seconds", 0.3)
        verdict = check(solved(GAUSSIAN), answer, "mu")
    assert verdict.status != "correct"
    assert "Error" not in verdict.feedback
    assert json.dumps(verdict.to_dict())
    assert check(solved(GAUSSIAN), "sum(x)/n", "mu").status == "correct"


@pytest.mark.parametrize("answer", ["sqrt((a - b)^2/n)", "((a^2 - 2*a*b + b^2)/n)^0.5"])
def test_a_root_of_a_square_is_tried_on_both_sides(answer):
    assert check(solved("find (a - b)/sqrt(n)"), answer).status == "incorrect"
    assert check(solved("assume a > b, n > 0; find (a - b)/sqrt(n)"), answer).status == "correct"


@pytest.mark.parametrize(
    ("point", "status"), [("t_{n-1,0.025}", "correct"), ("t_{0.975, n-1}", "correct"), ("t_{n,0.025}", "incorrect")]
)
def test_a_point_of_t_as_solutions_print_it(point, status):
    interval = solved("x[i] ~ Normal(mu, sigma^2); find Confidence(mu, 95%)")
    assert check(interval, f"xbar ± {point} s/sqrt(n)").status == status
