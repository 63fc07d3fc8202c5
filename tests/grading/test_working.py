from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

import symbayes

derive = cache(symbayes.derive)
COIN = "likelihood theta^T*(1 - theta)^H; assume 0 < theta < 1, T > 0, H > 0; estimate theta"


def workings():
    """`=== problem`, then `--- status: title` over each working; `!` marks its first wrong line."""
    text = Path(__file__).with_name("workings.txt").read_text(encoding="utf-8")
    for section in f"\n{text}".split("\n=== ")[1:]:
        problem, *cases = section.strip().split("\n--- ")
        for heading, *lines in (case.split("\n") for case in cases):
            status, title = heading.split(": ", 1)
            wrong = next((number for number, line in enumerate(lines, 1) if line.startswith("! ")), None)
            yield pytest.param(problem, [line.removeprefix("! ") for line in lines], status, wrong, id=title)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(symbayes.LIMITS, "answer_seconds", 60)


@pytest.mark.parametrize(("problem", "lines", "status", "first_error"), list(workings()))
def test_verdict(problem, lines, status, first_error):
    verdict = symbayes.check_working(derive(problem), lines)
    assert (verdict.status, verdict.first_error) == (status, first_error), verdict.feedback


def test_lines_are_counted_as_in_the_file():
    verdict = symbayes.check_working(COIN, "Take logs.\r\n\r\nl(theta) = T log(theta) - H log(1 - theta)\r\n")
    assert verdict.first_error == 3
    assert verdict.feedback == "Line 3: this is not the log-likelihood."


def test_a_wrong_line_comes_with_numbers_on_which_it_fails():
    example = symbayes.check_working(COIN, ["theta_hat = H/(T + H)"]).counterexample
    tails, heads = (Fraction(example["values"][name]) for name in "TH")
    assert Fraction(example["left"]) == heads / (tails + heads)
    assert Fraction(example["right"]) == tails / (tails + heads)


@pytest.mark.parametrize("blank", ["", [], ["", "  "]])
def test_no_working_needs_no_person(blank):
    verdict = symbayes.check_working(COIN, blank)
    assert (verdict.status, verdict.needs_a_person) == ("unreadable", False)


@pytest.mark.parametrize(
    "lines",
    [
        ["theta = 9^9^9^9"],
        ["(" * 2000 + "T = T"],
        ["T = " + "1+" * 10**5],
        ["T = T"] * 10**4,
        ["= T"],
        ["word " * 900 + "= 1"],
    ],
    ids=["tower", "brackets", "long line", "many lines", "nothing to continue", "prose"],
)
def test_what_cannot_be_checked_goes_to_a_person(lines):
    assert symbayes.check_working(derive(COIN), lines).needs_a_person


def test_a_target_narrows_the_goal():
    normal = derive("x[i] ~ Normal(mu, sigma^2); estimate mu, sigma^2")
    assert symbayes.check_working(normal, ["sum(x_i - mu) = 0", "mu = xbar"], target="mu").status == "correct"


@pytest.mark.parametrize(("last", "status"), [("sigma^2/n", "correct"), ("sigma^2/n^2", "incorrect")])
def test_working_about_an_estimator_that_no_goal_asks_for(last, status):
    lines = ["Var(hat(mu)) = Var(xbar)", f"= {last}"]
    assert symbayes.check_working("x[i] ~ Normal(mu, sigma^2); find Var(hat(mu))", lines).status == status
