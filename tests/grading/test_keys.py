"""An instructor's own keys, tolerances, partial credit and follow-through."""

import csv
import io

import pytest

from symbayes.errors import SymbayesError
from symbayes.files import Upload
from symbayes.grading.assignment import read_assignment
from symbayes.grading.marks import grade
from symbayes.grading.submissions import read_submissions

RATE = 'problem = "x[i] ~ Exponential(lambda); estimate lambda"'
ALARM = 'problem = "P(F) = 1%; P(A | F) = 95%; P(A | not F) = 4%; find P(A); find P(F | A)"'


def assignment(*questions):
    text = "".join(f'[[question]]\nname = "Q{k}"\n{each}\n' for k, each in enumerate(questions, 1))
    return read_assignment(Upload("quiz.toml", text.encode()))


def marked(questions, rows):
    quiz = assignment(*questions)
    columns = [question.column for question in quiz.questions]
    csv.writer(out := io.StringIO()).writerows([["id", *columns], *([k, *row] for k, row in enumerate(rows))])
    return grade(quiz, read_submissions(Upload("class.csv", out.getvalue().encode()), columns))


def last_scores(questions, rows):
    return {row: own[-1].score for row, own in zip(rows, marked(questions, rows).rows.values(), strict=True)}


@pytest.mark.parametrize(
    ("question", "scores"),
    [
        ('answer = "n*p*(1 - p)"', {"np(1-p)": 1, "Var(X) = np - np^2": 1, "np": 0, "npq": None, "": 0}),
        ('answer = "a/b"', {r"\frac{a}{b}": 1, "sqrt(a^2/b^2)": None, "b/a": 0}),
        ('answer = "sum(x[i])/n"', {"xbar": 1, "sum(x)": 0}),
        ("answer = 42", {"42": 1, "6*7": 1, "41": 0}),
        ("answer = 0.193", {"0.193": 1, "19%": 1, "95/491": None, "0.195": 0}),
        ('answer = "[1/3, 2]"', {"(0.33, 2)": 1, "[1/3, 3]": 0}),
        ('answer = "Gamma(1/2, rate=1/2)"', {"ChiSquared(1)": 1, "X ~ χ²(1)": 1, "ChiSquared(2)": 0}),
        ('answer = "Normal(mu, var=4/n)"', {"N(μ, 4/n)": 1, "N(μ, 5)": 0}),
        ('answer = "density(2*x, 0 < x < 1)"', {"2x, 0<x<1": 1, "Beta(2, 1)": 1, "3x^2": 0}),
        ('answer = "lambda"', {"λ": 1, "1/λ": 0}),
        ('problem = "assume a > 0, b > 0"\nanswer = "a/b"', {"sqrt(a^2/b^2)": 1}),
        ('answer = "biased"', {"It is biased.": 1, "BIASED": 1, "unbiased": 0, "not biased": 0, "biassed": None}),
        ('answer = ["type II error", "type 2"]', {"a Type-II error": 1, "Type 2": 1, "type I error": None}),
        ('answer = "B"', {"b": 1, "(B)": 1, "C": 0, "B or C": None}),
        ("answer = true", {"True": 1, "false": 0}),
        (f'{RATE}\nanswer = "(n - 1)/sum(x)"', {"λ̂ = (n-1)/(n xbar)": 1, "1/xbar": 0}),
        (
            'problem = "X ~ Poisson(a); data a = 3; find E[X]; find Var(X)"\nanswer = "2*a + 1"',
            {"7": 1, "2a+1": 1, "6": 0},
        ),
        (
            'problem = "k ~ Binomial(9, p); p ~ Beta(1, 1); find Posterior(p)"\nanswer = "Beta(k + 2, 11 - k)"',
            {"p | k ~ Beta(2 + k, 11 - k)": 1, "∝ p^(k+1) (1-p)^(10-k)": 1, "Beta(k + 1, 10 - k)": 0},
        ),
        ("answer = 0.193\ntolerance = 0.005", {"95/491": 1, "0.198": 1, "about 0.188": 1, "0.1981": 0}),
        ('problem = "P(A) = 0.2687; find P(A)"\ntolerance = "0.1%"', {"0.2689": 1, "0.27": 0, "P(A) = 26.85%": 1}),
        ('answer = "[1, 2]"\ntolerance = 0.1', {"[0.9, 2.05]": 1, "[1, 2.2]": 0}),
        (f'{RATE}\npoints = 4\ncredit = {{ reciprocal = 0.5, sign = "25%" }}', {"xbar": 2, "-1/xbar": 1, "n": 0}),
    ],
)
def test_an_answer_earns_what_its_question_says(question, scores):
    rows = [(answer,) for answer in scores]
    assert last_scores([question], rows) == {(answer,): score for answer, score in scores.items()}


def test_points_come_from_the_problem_unless_the_question_has_its_own():
    problem = 'problem = "x[i] ~ Normal(mu, sigma^2); estimate mu, sigma^2 [3 points]; find Fisher(mu) [2 points]"'
    extras = ['target = "mu"', 'target = "Fisher(mu)"', 'target = "mu"\npoints = 7', "working = true"]
    assert [each.points for each in assignment(*(f"{problem}\n{each}" for each in extras)).questions] == [1.5, 2, 7, 5]


def parts(problem, first, second):
    return [f'{problem}\ntarget = "{first}"', f'{problem}\ntarget = "{second}"\nfollows = "Q1"']


POSTERIOR = 'problem = "k ~ Binomial(10, p); p ~ Beta(2, 2); data k = 7; estimate p; find Posterior(p); find E[p | k]"'
RATES = RATE[:-1] + ', exp(-lambda); find Fisher(lambda); find CRLB(lambda)"'


@pytest.mark.parametrize(
    ("questions", "scores"),
    [
        (
            parts(ALARM, "P(A)", "P(F | A)"),
            {
                ("0.0095", "0.1935"): 1,
                ("0.04", "0.2375"): 1,
                ("P(A) = 0.04", "0.24"): 1,
                ("0.04", "0.3"): 0,
                ("0.0491", "0.2375"): 0,
                ("0.049", "0.19388"): 1,
                ("", "0.2375"): 0,
                ("no idea", "0.2375"): None,
                ("0", "0.5"): None,
            },
        ),
        (parts(RATES, "lambda", "exp(-lambda)"), {("xbar", "e^(-xbar)"): 1, ("xbar", "e^xbar"): 0}),
        (parts(RATES, "Fisher(lambda)", "CRLB(lambda)"), {("1/lambda^2", "lambda^2"): 1, ("1/lambda^2", "lambda"): 0}),
        (
            parts(RATE[:-1] + '; find SE(hat(lambda))"', "lambda", "SE(hat(lambda))"),
            {("xbar", "xbar/sqrt(n)"): 1, ("xbar", "xbar/n"): 0},
        ),
        (parts(POSTERIOR, "Posterior(p)", "E[p | k]"), {("Beta(7, 3)", "0.7"): 1, ("Beta(7, 3)", "0.75"): 0}),
        (parts(POSTERIOR, "Posterior(p)", "p"), {("Beta(7, 3)", "0.75"): 1, ("Beta(7, 3)", "0.7"): 0}),
        (
            ['answer = "n*p"', 'answer = "Q1*(1 - p)"\nfollows = "Q1"', 'answer = "sqrt(Q2)"\nfollows = ["Q2"]'],
            {("p", "p(1-p)", "sqrt(p(1-p))"): 1, ("p", "p", "sqrt(np(1-p))"): 1, ("np", "np(1-p)", "sqrt(p)"): 0},
        ),
        (
            [RATE.replace(";", "; data x = [1, 3];"), 'answer = "4*Q1"\nfollows = "Q1"'],
            {("1/2", "2"): 1, ("xbar", "8"): 1, ("3", "12"): 1, ("3", "8"): 0},
        ),
        (
            [RATE, 'answer = "4*Q1"\nfollows = "Q1"'],
            {("1/xbar", "4n/sum(x)"): 1, ("xbar", "4 xbar"): 1, ("n", "xbar"): 0},
        ),
        (['answer = "3"', 'answer = "9"\nfollows = "Q1"'], {("4", "16"): None, ("3", "16"): 0}),
    ],
)
def test_a_later_answer_is_marked_on_the_students_own_earlier_one(questions, scores):
    assert last_scores(questions, list(scores)) == scores


def test_one_later_answer_after_two_earlier_ones_is_two_groups():
    marks = marked(['answer = "3"', 'answer = "9"\nfollows = "Q1"'], [("4", "16"), ("5", "16"), ("4", "16")])
    assert [[mark.row for mark in group.marks] for group in marks.groups()] == [[2, 4], [3]]
    assert "cannot tell how it follows" in marks.assignment.warnings[0]


def test_a_key_that_differs_from_the_derived_one_is_pointed_out():
    assert "is not the one that symbayes derives" in assignment(f'{RATE}\nanswer = "xbar"').warnings[0]
    assert assignment(f'{RATE}\nanswer = "1/xbar"').warnings == ()


L, LOG, SLOPE = "L = λ^n exp(-λ Σx)\n", "l = n ln λ - λ Σx\n", "dl/dλ = n/λ - Σx\n"
PADDING = "λ + λ = 2λ\nΣx = n xbar\nλ + Σx = Σx + λ\nd/dλ λ^2 = 2λ\nl = log L\n"
BAYES, TOTAL = "P(F|A) = P(A|F) P(F)/P(A)\n", "P(A) = 0.95*0.01 + 0.04*0.99\n"


@pytest.mark.parametrize(
    ("question", "wrong", "scores"),
    [
        (RATE, "λ = xbar", {"": 0, L: 2, L * 5: 2, L + LOG: 4, LOG + SLOPE: 6, LOG + "n/λ - Σx = 0\n": 6, PADDING: 0}),
        (
            f'{ALARM}\ntarget = "P(F | A)"',
            "P(F|A) = 0.5",
            {
                "P(F) = 0.01\nP(F|A) = 1*P(F|A)\n": 0,
                BAYES: 2,
                BAYES + TOTAL: 4,
                "P(F|A) = 0.0095/0.0491\n": 6,
            },
        ),
    ],
)
def test_working_earns_by_how_far_it_got_before_its_first_error(question, wrong, scores):
    rows = {(lines + wrong,): score for lines, score in scores.items()}
    assert last_scores([f"{question}\nworking = true\npoints = 8\ncredit.working = 1"], list(rows)) == rows


def test_working_earns_no_credit_unless_the_question_offers_it():
    assert [*last_scores([f"{RATE}\nworking = true"], [(L + LOG + "λ = xbar",), ("-",)]).values()] == [0, 0]


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        (['anwser = "1"'], "question 1: unknown key anwser. Did you mean answer?"),
        (['answer = "1"\nvariant_column = "id"'], "Move it above the first"),
        (['answer = "1 +"'], 'answer = "1 +" cannot be read'),
        (['answer = " "'], "answer is empty"),
        (["answer = [1, 2]"], "For an interval"),
        ([f'{RATE}\nanswer = "m/sum(x)"'], "cannot be read"),
        ([f"{RATE}\ncredit = {{ besel = 0.5 }}"], "besel is no named mistake. Did you mean bessel?"),
        ([f"{RATE}\ncredit = {{ sign = 50 }}"], "from 0 to 1"),
        ([f"{RATE}\ncredit = {{ working = 1 }}"], "needs working = true"),
        ([f"{RATE}\ntolerance = 0.1"], "tolerance is for a number"),
        (["answer = 1\ntolerance = -1"], "not negative"),
        ([f'{RATE}\nworking = true\nanswer = "1"'], "takes no answer"),
        (["answer = 1", 'answer = 2\nfollows = "q1"'], "question 2: It follows q1, but no question has that name. Did"),
        (['answer = 1\nfollows = "Q2"', 'answer = 2\nfollows = "Q1"'], "circle: Q1 follows Q2 follows Q1"),
        (['answer = 1\nfollows = "Q1"'], "circle: Q1 follows Q1"),
    ],
)
def test_a_fault_in_a_question_is_named(questions, message):
    with pytest.raises(SymbayesError) as refusal:
        assignment(*questions)
    assert message in str(refusal.value)


@pytest.mark.parametrize("name", ["1a", "Q1(a)", "Question 1"])
def test_a_key_builds_on_a_question_whose_name_is_no_symbol(name):
    text = f"""[[question]]\nname = "{name}"\nanswer = 9
    [[question]]\nname = "next"\nfollows = "{name}"\nanswer = "2*sqrt({name})"
    """
    sheet = Upload("class.csv", f"id,{name},next\n1,9,6\n2,16,8\n3,16,7".encode())
    marks = grade(read_assignment(Upload("quiz.toml", text.encode())), read_submissions(sheet, [name, "next"]))
    assert [own[-1].score for own in marks.rows.values()] == [1, 1, 0]
