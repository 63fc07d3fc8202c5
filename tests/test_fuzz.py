"""Whatever is typed, the only outcomes are a result or a SymbayesError. A checker's own fault is raised here."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.grading.answers import shorthands
from symbayes.grading.working import checking as working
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


OTHER_KINDS = {
    "X ~ Normal(50, sd=6); find P(X > 58)": ["1 - Φ(1.33) = 1 - 0.9082 ≈ 9.18 e-2", "0.0(9) (9%)"],
    "x[i] ~ Uniform(0, t); find Likelihood(t)": ["L(t) ∝ 1/t^n 1(t ≥ X(n))", "t^-n if t > max(x) else 0"],
    "X ~ Poisson(3); find P(X >= 2)": ["P(X ∝ 0) = e^-3 = 0.0498", "1 - 4e^-3 = 0.8 x 1 / 2*0.5"],
    "x[i] ~ Poisson(r); find Sufficient(r)": ["(floor(sum(x)), sum(xi - xbar)^2)", "2 x ln Σx/n"],
    "x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); find Posterior(r)": ["Gamma(a + Σx, b + n)", "∝ r^(a+Σx-1) e^-(b+n)r"],
    "x[i] ~ Bernoulli(p); find WaldInterval(p, 95%)": ["xbar ± 1.96 sqrt(xbar(1 - xbar)/n)", "[0.4, 0.93]"],
    "x[i] ~ Exponential(r); find Asymptotic(hat(r))": ["N(r, r^2/n)"],
    "x[i] ~ Poisson(r); estimate r": ["L = e^(-nr) r^Σx", "-l(r) ∝ nr - Σx ln r ≤ 1", "r̂ = floor(x̄) = 0.50"],
}
derived = cache(symbayes.derive)


@settings(max_examples=200)
@given(st.sampled_from(sorted(OTHER_KINDS)), st.data())
def test_every_kind_of_result(problem, data):
    text = data.draw(damaged(OTHER_KINDS[problem]))
    for verdict in (symbayes.check(derived(problem), text), symbayes.check_working(derived(problem), [text])):
        assert verdict.feedback


@pytest.mark.parametrize(
    ("module", "part", "check"), [(shorthands, "claim_in", symbayes.check), (working, "judge", symbayes.check_working)]
)
def test_a_fault_of_the_checker_fails_a_test_but_never_stops_a_class(module, part, check, monkeypatch):
    monkeypatch.setattr(module, part, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        check("x[i] ~ Poisson(r)", "r = xbar")
    monkeypatch.delenv("SYMBAYES_DEBUG")
    assert check("x[i] ~ Poisson(r)", "r = xbar").status == "undecided"


@settings(max_examples=200)
@given(st.lists(texts_like(WORKING), max_size=2))
def test_working(lines):
    verdict = symbayes.check_working("x[i] ~ Normal(mu, sigma^2); estimate mu", lines)
    assert (verdict.first_error is not None) >= (verdict.status == "incorrect")
