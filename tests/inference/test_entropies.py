"""Measures of information, against SciPy, enumeration and the books' closed forms."""

from fractions import Fraction
from math import e, log, log2, pi

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes


def result(text):
    return symbayes.derive(text).to_dict()["results"][0]


def number(text, data):
    (found,) = symbayes.derive(text).evaluate(data).values()
    return float(found)


def h(*masses):
    return stats.entropy(masses, base=2)


ERASURE = "X ~ Bernoulli(1/2); Y in {0, 1, 2}; P(Y = 2 | X = 0) = a; P(Y = 2 | X = 1) = a; P(Y = 1 | X = 0) = 0"
RAIN = "P(Rain) = 1/4; P(Wet | Rain) = 9/10; P(Wet | not Rain) = 1/5"
DICE = "X ~ DiscreteUniform(1, 6); Y ~ DiscreteUniform(1, 6)"
COINS = "X ~ Bernoulli(1/2); Y ~ Bernoulli(1/2)"
CHAIN = "X ~ Normal(0, 1); Y ~ Normal(X, 1); Z ~ Normal(Y, 1)"

VALUES = [
    ("X ~ pmf({1: 1/2, 2: 1/4, 3: 1/8, 4: 1/8}); find H(X, base=2)", {}, 1.75),
    ("X ~ Geometric(1/2); find H(X, base=2)", {}, 2),
    ("X ~ DiscreteUniform(1, m); find H(X)", {"m": 7}, log(7)),
    ("X ~ Binomial(3, p); find H(X)", {"p": 0.3}, stats.binom(3, 0.3).entropy()),
    ("X ~ Bernoulli(p); find H(X)", {"p": 0}, 0),
    ("X ~ Laplace(mu, b); find H(X)", {"mu": 1, "b": 3}, stats.laplace(1, 3).entropy()),
    ("X ~ LogNormal(mu, sigma^2); find H(X)", {"mu": 1, "sigma": 2}, stats.lognorm(2, scale=e).entropy()),
    ("X ~ density(a/x^(a + 1), x > 1); assume a > 0; find H(X)", {"a": 3}, stats.pareto(3).entropy()),
    ("X ~ Exponential(a); find H(3*X + 1)", {"a": 2}, stats.expon(1, 1.5).entropy()),
    ("X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find H(X + Y)", {}, 0.5),
    ("x[i] ~ Normal(mu, sigma^2); find H(mean(x))", {"n": 4, "mu": 0, "sigma": 3}, stats.norm(0, 1.5).entropy()),
    ("x[i] ~ Uniform(0, 1); find H(max(x))", {"n": 5}, stats.beta(5, 1).entropy()),
    ("X ~ Exponential(1); find H(X | X > 2)", {}, 1),
    (f"{DICE}; find I(X; X + Y, base=2)", {}, h(1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1) - log2(6)),
    ("X ~ DiscreteUniform(1, 6); find I(X; 1(X > 4), base=2)", {}, h(1, 2)),
    (f"{COINS}; Z = X + Y; find I(X; Y | Z, base=2)", {}, 0.5),
    (f"{ERASURE}; P(Y = 0 | X = 1) = 0; find I(X; Y, base=2)", {"a": 0.3}, 0.7),
    (f"{RAIN}; find I(Rain; Wet, base=2)", {}, h(3, 5) - h(9, 1) / 4 - 3 * h(1, 4) / 4),
    (f"{RAIN}; find H(Rain | Wet = true, base=2)", {}, h(9, 6)),
    (f"{CHAIN}; find I(X; Z)", {}, log(1.5) / 2),
    (f"{CHAIN}; find I(X; Z | Y)", {}, 0),
    ("X ~ Normal(0, 1); Y ~ Normal(r*X, var=1 - r^2); assume -1 < r < 1; find I(X; Y)", {"r": 0.6}, -log(0.8)),
    ("find KL(Geometric(p), Geometric(q))", {"p": 0.5, "q": 0.25}, log(2) + log(2 / 3)),
    ("find KL(Binomial(n, p) || Binomial(n, q))", {"n": 9, "p": 0.5, "q": 0.25}, 4.5 * log(4 / 3)),
    ("X ~ Categorical(1/2, 1/4, 1/4); Y ~ DiscreteUniform(1, 3); find D(X || Y, base=2)", {}, log2(3) - 1.5),
    ("X ~ Laplace(0, 1); Y ~ Normal(0, 1); find CrossEntropy(X, Y)", {}, log(2 * pi) / 2 + 1),
]


@pytest.mark.parametrize(("text", "data", "expected"), VALUES)
def test_values(text, data, expected):
    assert number(text, data) == pytest.approx(expected, abs=1e-9)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 5), min_size=6, max_size=6).filter(any))
def test_any_table(counts):
    table = np.reshape(counts, (2, 3))
    cells = (f"P(X = {x}, Y = {y}) = {Fraction(int(k), sum(counts))}" for (x, y), k in np.ndenumerate(table))
    text = f"X in {{0, 1}}; Y in {{0, 1, 2}}; {'; '.join(cells)}; find H(X | Y), I(X; Y, base=2)"
    rows, columns, joint = (stats.entropy(each) for each in (table.sum(1), table.sum(0), counts))
    expected = [joint - columns, (rows + columns - joint) / log(2)]
    assert list(symbayes.derive(text).evaluate({}).values()) == pytest.approx(expected, abs=1e-9)


def test_posterior_against_prior():
    text = "p ~ Beta(2, 3); K ~ Binomial(5, p); find KL(Posterior(p), Prior(p))"
    after, before = stats.beta(6, 4), stats.beta(2, 3)
    assert number(text, {"K": 4}) == pytest.approx(after.expect(lambda p: after.logpdf(p) - before.logpdf(p)))


def test_it_reads_as_in_a_book():
    formula = result("find KL(Normal(m1, s1^2), Normal(m2, s2^2))")["formula"]
    assert formula == "log(s2/s1) + (s1^2 + (m1 - m2)^2)/(2*s2^2) - 1/2"


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("find KL(Exponential(1), Uniform(0, 1))", "undefined", "infinite"),
        ("X ~ Binomial(2, 1/2); Y ~ Bernoulli(1/2); find KL(X, Y)", "undefined", "infinite"),
        ("X in {0, 1}; Y in {0, 1}; P(X = 1) = 1/2; P(Y = 1) = 1/3; find I(X; Y)", "undetermined", "do not settle"),
        ("H(X) = 3; H(X, Y) = 1; find H(Y | X)", "inconsistent", "Shannon"),
        ("X ~ Normal(0, 1); find I(X; X)", "unsolved", "no joint density"),
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1); Cov(X, Y) = 1/2; find I(X; Y)", "unsolved", "Cov(X, Y)"),
    ],
)
def test_no_number(text, status, words):
    found = result(text)
    assert found["status"] == status
    assert words in found["reason"]


@pytest.mark.parametrize(
    "text",
    [
        "find H(1/2, 1/2)",
        "x[i] ~ Normal(mu, 1); find H(x)",
        f"{RAIN}; find H(Wet | Rain)",
        "X -> Y -> Z; prove I(X; Z) <= I(X; Y)",
        "X ~ Normal(0, 1); find E[H(X)]",
        "X ~ Normal(0, 1); find H(X, base=1)",
    ],
)
def test_unclear_text_stops(text):
    with pytest.raises(symbayes.SymbayesError):
        symbayes.derive(text)


def test_working_is_in_the_base_that_is_asked():
    problem = "X ~ Bernoulli(1/4); find H(X, base=2)"
    lines = ["H(X) = -(1/4)*log2(1/4) - (3/4)*log2(3/4)", "= 2 - (3/4)*log2(3)"]
    assert symbayes.check_working(problem, lines).status == "correct"


def test_the_letters_stay_names():
    assert result("P(H) = 1/2; P(D | H) = 1/3; P(D | not H) = 1/4; find P(H | D)")["formula"] == "4/7"
    assert result("X ~ Normal(H*(1 - I), 1); assume H, I constant; find E[X]")["status"] == "determined"


@pytest.mark.parametrize(
    ("asked", "answer", "mistake"),
    [
        ("H(X)", "1.5", "wrong-base"),
        ("H(X, base=2)", "1.0397", "wrong-base"),
        ("H(X, base=2)", "3/2", None),
        ("H(X)", "1.04", None),
        ("H(X, base=2)", "H(X) = 1.5 bits", None),
        ("H(X)", "1.5 bits", "wrong-base"),
        ("KL(X || Bernoulli(1/2))", "infinity", None),
        ("KL(X || Y)", "log(32/27)/3", "swapped-divergence"),
    ],
)
def test_marking(asked, answer, mistake):
    verdict = symbayes.check(f"X ~ Categorical(1/2, 1/4, 1/4); Y ~ DiscreteUniform(1, 3); find {asked}", answer)
    assert (verdict.status, verdict.mistake) == ("incorrect" if mistake else "correct", mistake)


@pytest.mark.parametrize("place", [0, 5, 15, 17, 23])
def test_the_auditor_checks_every_step(place):
    assert symbayes.derive(VALUES[place][0]).audit() == []
