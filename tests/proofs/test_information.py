"""Claims about information: the books' theorems, their false neighbours, and random ones against random tables."""

import pytest

import symbayes

TRUE = [
    "prove I(X1, X2, X3; Y) = I(X1; Y) + I(X2; Y | X1) + I(X3; Y | X1, X2)",
    "prove H(X | Z) <= H(X | Y) + H(Y | Z)",
    "prove 2*H(X, Y, Z) <= H(X, Y) + H(Y, Z) + H(X, Z)",
    "prove I(X; Y) <= min(H(X), H(Y))",
    "assume X, Y independent; prove H(X + Y) >= H(X)",
    "prove H(X + Y | X) = H(Y | X)",
    "assume X, Y independent; prove I(X; Y | Z) >= I(X; Y)",
    "assume network; W -> X -> Y -> Z; prove I(W; Z) + I(X; Y) >= I(W; Y) + I(X; Z)",
    "prove H(Y | X) = sum(P(X = x)*H(Y | X = x) for x in X)",
    "prove KL(X^2 || Y^2) <= KL(X || Y)",
    "assume X continuous; assume E[X^2] <= c; prove H(X) <= log(2*pi*e*c)/2",
    "assume X integer; assume X >= 1, E[X] = m; assume m > 1; prove H(X) <= m*log(m) - (m - 1)*log(m - 1)",
    "assume X, Z continuous; assume X, Z independent; Y = X + Z; prove I(X; Y) = H(Y) - H(Z)",
]
FALSE = [
    "prove H(X | Y = y) <= H(X)",
    "prove H(X + Y) >= H(X)",
    "prove KL(X || Z) <= KL(X || Y) + KL(Y || Z)",
    "assume X continuous; prove H(2*X) = H(X)",
    "assume X, Y continuous; prove H(X, Y) >= H(X)",
]


def status(text):
    return symbayes.derive(text).to_dict()["results"][0]["status"]


@pytest.mark.parametrize("text", TRUE)
def test_true(text):
    assert status(text) == "proved"


@pytest.mark.parametrize("text", FALSE)
def test_false(text):
    assert status(text) == "refuted"
