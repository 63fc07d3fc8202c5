"""Parts, their questions and points, folded steps, and excerpts."""

import re
from html import unescape

import pytest
from click.testing import CliRunner

import symbayes
from symbayes import render
from symbayes.cli.derive import derive
from symbayes.derivation.step import Cue, Step
from symbayes.model.problem import Find
from symbayes.model.read import read_problem
from symbayes.render import asking
from symbayes.render.folding import Folder
from symbayes.syntax.evaluation import Environment, holds
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.reading import read
from symbayes.syntax.vocabulary import QUESTIONS

WORDS = r"50% of A&B \input{x} <b> #1"
EXAM = f"""title Waiting, at the rate $lambda$
text "{WORDS} in $n$ hours."
x[i] ~ Exponential(lambda)
estimate lambda "{WORDS}: estimate $lambda$." [3 points]
text "Now judge it."
find Sufficient(lambda) [1 point]
find Bias(hat(lambda)), MSE(hat(lambda))
"""


@pytest.fixture(scope="module")
def exam():
    return symbayes.derive(EXAM)


def text(derivation, **options):
    return render.document([derivation.solved], "text", **options)


def test_the_handout_and_the_solutions_have_the_same_parts(exam):
    parts = [
        f"(a) {WORDS}: estimate λ. [3 points]",
        "(b) Find a sufficient statistic for λ. [1 point]",
        "(c) Find the bias of λ̂.",
        "(d) Find the mean squared error of λ̂.",
    ]
    for detail in ("questions", "brief", "short", "normal", "full"):
        document = text(exam, detail=detail)
        assert re.findall(r"^\([a-z]\) .*", document, re.M) == parts
        assert document.startswith("Waiting, at the rate λ [4 points]")
        assert document.index("(a) ") < document.index("Now judge it.") < document.index("(b) ")


def test_words_stay_words_and_maths_is_set(exam):
    options = {"title": WORDS, "course": WORDS, "date": WORDS}
    assert unescape(exam.html(**options)).count(WORDS) == 6
    assert "<b>" not in exam.html(**options) + exam.markdown(**options)
    assert r"\input" not in exam.latex(**options)
    assert r"estimate $\lambda$." in exam.latex()


def test_every_question_has_its_words():
    assert {*asking._NOUNS, *asking._INTERVALS} >= QUESTIONS


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("Confidence(mu, 0.8)", "an 80% confidence interval for μ"),
        ("Test(mu = 0 vs mu > 0, 5%)", "a test of μ = 0 against μ > 0 at level 5%"),
        ("Bias(mean(x), mu)", "the bias of x̄ as an estimator of μ"),
        ("Law(x[1] | x[2])", "the distribution of x₁ given x₂"),
        ("Skewness(x[1])", "the skewness of x₁"),
        ("SD(x[1]) + 1", "√Var(x₁) + 1"),
        ("Entropy(x[1], base=2)", "the entropy H(x₁), in bits"),
    ],
)
def test_a_goal_in_words(goal, words):
    problem = read_problem(f"x[i] ~ Normal(mu, 1); find {goal}")
    assert isinstance(problem.goals[-1], Find)
    assert prose_text(asking.question(problem.goals[-1], problem.wording.parts[-1], (), True)) == f"Find {words}."


def test_a_handout_does_not_say_which_claim_is_false():
    true = "prove Var(X) = E[X^2] - E[X]^2"
    assert "Show that" in text(symbayes.derive(true), detail="questions")
    assert text(symbayes.derive(f"{true}; prove E[X^2] = E[X]^2"), detail="questions").count("Prove or refute") == 2


def test_estimates_that_are_found_together_are_worked_once():
    document = text(symbayes.derive("x[i] ~ Normal(mu, var=v); estimate mu [1 point]; estimate v [2 points]"))
    first, second = document.split("\n(b) ")
    assert "┃     μ̂" in first and "┃     v̂" not in first
    assert "┃     v̂" in second and "The working is in (a)." in second


def folded(*steps, is_short=False):
    moves = Folder((), is_short).fold(
        [Step((reason,), claim and read(claim), cue=next(iter(cue), None)) for reason, claim, *cue in steps], (), ""
    )
    return [(prose_text(move.reason), *map(plain, move.claims)) for move in moves]


def test_algebra_joins_a_chain_and_an_idea_does_not():
    algebra = ("Expand.", "y = (a + 1)^2 - 1"), ("Cancel.", "y = a^2 + 2*a")
    assert folded(*algebra) == [("Expand. Cancel.", "y = (a + 1)^2 - 1 = a^2 + 2*a")]
    assert folded(*algebra, is_short=True) == [("Expand.", "y = a^2 + 2*a")]
    assert len(folded(("Split.", "P(A) = P(A, B) + P(C)"), ("Product rule.", "P(A) = P(A | B)*P(B) + P(C)"))) == 2


def test_a_repeated_formula_keeps_only_words_that_say_something():
    assert folded(("Solve.", "y = 2"), ("Done.", "y = 2", Cue.ANNOUNCES)) == [("Solve.", "y = 2")]
    assert folded(("Solve.", "y = 2"), ("It is the only root.", "y = 2"))[1] == ("It is the only root.",)


def test_a_part_says_nothing_twice():
    document = text(symbayes.derive("x[i] ~ Normal(mu, sigma^2); find Test(mu = 0 vs mu != 0, 5%)"))
    assert document.count("The least-squares estimate") == document.count("Cochran") == 1


def test_chains_that_are_joined_still_hold():
    steps = [("A.", "a = b"), ("B.", "a < c"), ("C.", "a = d"), ("D.", "d = b"), ("E.", "c > b"), ("F.", "b = a")]
    for is_short in (False, True):
        claims = [claim for _, *own in folded(*steps, is_short=is_short) for claim in own]
        assert len(claims) < len(steps)
        assert all(holds(read(claim), Environment({"a": 1, "b": 1, "c": 2, "d": 1})) for claim in claims)


def test_each_detail_is_shorter_than_the_next_and_a_later_part_recalls(exam):
    lengths = [len(text(exam, detail=each)) for each in ("questions", "brief", "short", "normal", "full")]
    assert lengths == sorted(set(lengths))
    assert "From (a), λ̂ = 1/x̄" in text(exam)
    assert all(prose_text(step.reason)[:20] in " ".join(text(exam, detail="full").split()) for step in exam.steps)


def test_an_excerpt_has_no_heading_and_cites_no_other_part(exam):
    part = exam.latex(fragment=True, part="d")
    assert "Result" in part and "Differentiate" not in part
    assert not re.search(r"section|Model|Find the mean|From \(", part)
    steps = CliRunner().invoke(derive, [EXAM, "--fragment", "--part", "(D)", "--steps-only"]).output
    assert steps == exam.latex(fragment=True, part="d", steps_only=True)
    assert "Result" not in steps and r"\item[1.]" in steps


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"part": "e"}, "parts are a to d"),
        ({"detail": "all"}, "Choose one of"),
        ({"detail": "brief", "steps_only": True}, "no steps"),
    ],
)
def test_a_bad_choice_says_what_there_is(exam, options, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        exam.latex(**options)
