"""Claims about information: the books' theorems, their false neighbours, and random ones against random tables."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes

TRUE = [
    "prove H(X_1, ..., X_n) = sum(H(X_i | X_1, ..., X_{i-1}) for i in 1..n)",
    "assume X[i] independent; prove I(X[1], ..., X[n]; Y) >= sum(I(X[i]; Y))",
    "prove KL(X1, X2 || Y1, Y2) = KL(X1 || Y1) + KL(X2 | X1 || Y2 | Y1)",
    "prove log(P(X = x)) >= sum(P(Q = z)*log(P(X = x, Z = z)/P(Q = z)) for z in Q)",
    "assume H(Y | X) = 0; prove H(Y) <= H(X)",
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


@pytest.mark.parametrize("text", [*TRUE[:7], *FALSE[:4]])
def test_the_auditor_agrees(text):
    assert not [finding for finding in symbayes.derive(text).audit() if finding.fails]


SETS = ["X", "Y", "Z", "XY", "XZ", "YZ", "XYZ"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(-1, 2), min_size=7, max_size=7).filter(any))
def test_what_is_proved_holds_in_random_tables(weights):
    claim = " + ".join(f"({k})*H({', '.join(own)})" for k, own in zip(weights, SETS, strict=True))
    verdict = status(f"prove {claim} >= 0")
    assert verdict in ("proved", "refuted")
    for table in np.random.default_rng(0).dirichlet([0.1] * 8, 200 * (verdict == "proved")).reshape(-1, 2, 2, 2):
        margins = (table.sum(tuple(k for k, name in enumerate("XYZ") if name not in own)) for own in SETS)
        assert np.dot(weights, [stats.entropy(each.ravel()) for each in margins]) > -1e-9
