"""What 1,000 variants of a question cost, beside 50 derivations of it with one variant's numbers typed in.

Both are in processor time, and start with every cache empty. The variants' time includes their one derivation.
A variant is drawn, and shown to have an answer, at once. Its results and its steps each wait until read.
"""

import time
from collections.abc import Iterator
from functools import partial

from timing import Row, cold

import symbayes
from symbayes.syntax.printing import plain

_POISSON = "x[i] ~ Poisson(lambda); lambda ~ Gamma(a, rate=b); "
_OF_POISSON = "vary a in 2..5, b in {1, 2}; vary x given lambda = 4, n = 6"
_NORMAL, _OF_NORMAL = "x[i] ~ Normal(mu, sigma^2); ", "vary x given mu = 5, sigma = 2, n = 8"
QUESTIONS = {
    "a MAP estimate": (_POISSON + "estimate lambda", _OF_POISSON),
    "a credible interval": (_POISSON + "find Credible(lambda, 95%)", _OF_POISSON),
    "a normal sample's MLE": (_NORMAL + "estimate mu, sigma^2", _OF_NORMAL),
    "a t test": (_NORMAL + "find Test(mu = 4 vs mu > 4, 5%)", _OF_NORMAL),
    "a regression": (
        "y[i] ~ Normal(a + b*t[i], sigma^2)",
        "vary t in 1..10; vary y given a = 1, b = 2, sigma = 0.5, n = 6",
    ),
    "Bayes' rule": ("P(A) = a; P(B | A) = 0.9; P(B | not A) = c; find P(A | B)", "vary a, c in 0.01..0.20"),
    "a sum of dice (no general formula)": (
        "X[i] ~ DiscreteUniform(1, 6) for i in 1..n; find P(sum(X) = s)",
        "vary n in 2..3, s in 4..9",
    ),
}


def papers(text: str) -> None:
    for id in range(1000):
        symbayes.derive(text, variant=id).data  # noqa: B018


def keys(text: str) -> None:
    for id in range(1000):
        symbayes.derive(text, variant=id).results  # noqa: B018


def marks(text: str) -> None:
    """Every other answer is the key's own."""
    for id in range(1000):
        result = (paper := symbayes.derive(text, variant=id))[0]
        right, wrong = plain(result.number or result.formula).strip('"'), "[1.23, 4.56]" if result.bounds else "0.123"
        symbayes.check(paper, right if id % 2 else "reject" if "reject" in right else wrong, result.name)


def measurements() -> Iterator[Row]:
    timed = partial(cold, clock=time.process_time)
    for name, (question, vary) in QUESTIONS.items():
        text = f"{question}; {vary}"
        data = symbayes.derive(text).data
        typed = (
            f"{key} = [{', '.join(map(str, own))}]" if type(own) is tuple else f"{key} = {own}"
            for key, own in data.items()
        )
        once = timed(partial(symbayes.derive, f"{question}; data {', '.join(typed)}"))
        for what, work in (("drawn", papers), ("and every result read", keys), ("and an answer to each marked", marks)):
            yield Row(
                f"1,000 variants of {name}, {what}", timed(partial(work, text), repeats=1), "50 derivations", 50 * once
            )
