"""Densities, tails and plain sums, against SciPy and against adding up."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import symbayes

NONZERO = st.integers(-4, 4).filter(bool)


def result(text):
    (found,) = symbayes.derive(text).to_dict()["results"]
    return found


@settings(max_examples=12, deadline=None, derandomize=True)
@given(NONZERO, st.integers(-3, 3), NONZERO)
def test_an_affine_map_has_one_jacobian(slope, shift, divisor):
    claim = f"prove pdf(({slope})*X + ({shift}) = y) = pdf(X = (y - ({shift}))/({slope}))/({{}})"
    assert result(claim.format(abs(slope)))["status"] == "proved"
    assert result(claim.format(divisor))["status"] == ("proved" if divisor == abs(slope) else "refuted")


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.integers(1, 4))
def test_a_moment_weights_the_tail_by_its_slope(power, weight):
    claim = f"assume X >= 0; prove E[X^{power}] = integral({{}}*x^{power - 1}*P(X > x) for x in 0..oo)"
    assert result(claim.format(power))["status"] == "proved"
    assert result(claim.format(weight))["status"] == ("proved" if weight == power else "refuted")


def test_a_counterexample_has_the_numbers_of_its_densities():
    claim = "assume X, Y independent; prove pdf(X*Y = z) = integral(pdf(X = x)*pdf(Y = z/x) for x in -oo..oo)"
    example = result(claim)["counterexample"]
    values = example["values"]
    assert (values["pdf(X = x)"], values["pdf(Y = y)"]) == ("exp(-x) if x > 0 else 0", "exp(-y/2)/2 if y > 0 else 0")
    z, second = float(Fraction(values["z"])), stats.expon(scale=2)

    def below(level):
        return integrate.quad(lambda x: math.exp(-x) * second.cdf(level / x), 0, math.inf, epsabs=1e-12)[0]

    wrong = integrate.quad(lambda x: math.exp(-x) * second.pdf(z / x), 0, math.inf)[0]
    assert float(example["left"]) == pytest.approx((below(z + 1e-3) - below(z - 1e-3)) / 2e-3, rel=1e-4)
    assert float(example["right"]) == pytest.approx(wrong, rel=1e-4)


def test_an_engine_that_cannot_use_continuity_gives_no_answer():
    found = result("assume X continuous; P(X <= 1) = 1/2; find P(X < 1)")
    assert found["status"] == "unsolved" and "assume X continuous" in found["reason"]


def test_a_plain_sum_is_found_with_its_conditions():
    derivation = symbayes.derive("find sum(r^k for k in 0..m)")
    (found,) = derivation.to_dict()["results"]
    assert "r != 1" in found["conditions"]
    assert list(derivation.evaluate({"r": 3, "m": 4}).values()) == [sum(3**k for k in range(5))]
