"""Whatever is typed, the only outcomes are a result or a SymbayesError."""

import re
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.model.read import read_problem
from symbayes.syntax.reading.tokens import SYMBOLS, WORDS

PROBLEMS = [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parents[1].glob("derivations/*/*.sb"))]
ANSWERS = [r"\hat\sigma^2 = \frac1n\sum_{i=1}^n (x_i - \bar x)^2", "sum((xi - xbar)^2)/n", "max(x_1, ..., x_n) ≈ 0.38"]
WORKING = [r"\ell(\mu) = -\frac{1}{2\sigma^2}\sum (x_i-\mu)^2 + C", r"\frac{d\ell}{d\mu} = 0 \Rightarrow \hat\mu = x̄"]
WORDS_OF_THE_LANGUAGE = "x i n mu sigma X A P E Var sum max ln Normal pmf for in given not if else data L d 0 1 2 .5 ²"
PIECES = st.sampled_from(sorted({*SYMBOLS, *WORDS}) + (WORDS_OF_THE_LANGUAGE.split() + list(" ()[]{},;\n=")) * 4)


@st.composite
def damaged(draw, texts):
    pieces = re.findall(r"\\?[A-Za-z]+|\d+|.", draw(st.sampled_from(texts)), re.DOTALL)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(pieces)))
        pieces[at : at + draw(st.integers(0, 2))] = draw(st.lists(PIECES | st.text(max_size=1), max_size=2))
    return "".join(pieces)


def texts_like(samples):
    return damaged(samples) | st.lists(PIECES, max_size=12).map("".join)


@settings(max_examples=1500)
@given(texts_like(PROBLEMS))
def test_problems(text):
    with suppress(symbayes.SymbayesError):
        assert read_problem(text).goals


@settings(max_examples=600)
@given(texts_like(ANSWERS))
def test_answers(text):
    verdict = symbayes.check("x[i] ~ Normal(mu, sigma^2)", text, target="sigma^2")
    assert verdict.status in ("correct", "incorrect", "unreadable", "undecided")


@settings(max_examples=200)
@given(st.lists(texts_like(WORKING), max_size=2))
def test_working(lines):
    verdict = symbayes.check_working("x[i] ~ Normal(mu, sigma^2); estimate mu", lines)
    assert (verdict.first_error is not None) >= (verdict.status == "incorrect")
