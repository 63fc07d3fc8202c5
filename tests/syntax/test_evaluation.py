import math
from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.algebra.bridge import to_sympy
from symbayes.errors import LimitError
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, as_node, close, holds, rounds_to, value
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Scope, read
from symbayes.syntax.tree import INFINITY, ONE, ZERO, Derivative, IndexRange, Limit, Name, call, node

SCOPE = Scope(samples={"x": IndexRange("i", ONE, Name("n"))})
WORLD = Environment({"x": [5, 1, 2, 8], "n": 4, "t": 0.25, "s": 3})
T, S = Name("t"), Name("s")


def evaluated(text):
    return value(read(text, SCOPE), WORLD)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum((x[i] - mean(x))^2)", 30),
        ("sum(sum(x[j] for j in 1..i) for i in 1..n)", 5 + 6 + 8 + 16),
        ("sum(x[i]*sum(x[i]))", 256),
        ("median(x) + max(x) - min(x)", Fraction(21, 2)),
        ("0^0 + 0*log(0)", 1),
        ("sqrt(t) + 8^(2/3)", Fraction(9, 2)),
        ("binomial(5, 2) + 4! + floor(-t) + mod(7, 3)", 34),
        ("1 if t > 1 else 1(s > 2)*t", Fraction(1, 4)),
    ],
)
def test_exact_values(text, expected):
    assert evaluated(text) == expected
    assert isinstance(evaluated(text), Fraction)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("integral(exp(-u^2/2) for u in -oo..oo)", math.sqrt(2 * math.pi)),
        ("integral(exp(-4*(u - 9)^2) for u in -oo..oo)", math.sqrt(math.pi) / 2),
        ("integral(1/sqrt(u*(1 - u)) for u in 0..1)", math.pi),
        ("integral(abs(u - t) for u in 0..1)", 5 / 16),
        ("sum(1/k^2 for k in 1..oo)", math.pi**2 / 6),
        ("sum(s^k/k! for k in 0..oo)", math.exp(3)),
    ],
)
def test_integrals_and_series(text, expected):
    assert float(evaluated(text)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("text", ["integral(1/u for u in 1..oo)", "sum(1/k for k in 1..oo)", "y + 1", "E[X]"])
def test_what_cannot_be_computed_is_not_guessed(text):
    with pytest.raises(Unevaluable):
        evaluated(text)


@pytest.mark.parametrize("text", ["1/(s - 3)", "log(-t)", "sqrt(-s)", "gamma(0)", "x[5]", "oo - oo"])
def test_undefined(text):
    with pytest.raises(Undefined):
        evaluated(text)
    assert not holds(read(f"{text} > 0", SCOPE), WORLD)


@pytest.mark.parametrize(
    "text", ["9^9^9^9", "(10^9)!", "exp(exp(exp(99)))", "floor(exp(10^9))", "sum(k for k in 1..10^12)"]
)
def test_huge_numbers_are_refused(text):
    with pytest.raises(LimitError):
        evaluated(text)


def test_a_free_index_runs_over_the_sample():
    assert evaluated("x[i] > 0")
    assert not evaluated("x[i] > 1")


def test_derivatives():
    assert close(value(Derivative(call("log", S), S**2), WORLD), Fraction(1, 18), 1e-15)
    assert close(value(Derivative(T**5, T, 2), WORLD), Fraction(20, 64), 1e-15)
    with pytest.raises(Undefined):
        value(Derivative(call("abs", S - 3), S), WORLD)


def test_limits():
    assert value(Limit(call("log", T), T, ZERO, "+"), WORLD) == -MP.inf
    assert value(Limit(T * call("log", T), T, ZERO, "+"), WORLD) == 0
    assert float(value(Limit((1 + S / T) ** T, T, INFINITY), WORLD)) == pytest.approx(math.exp(3))


def test_tiny_values_are_told_apart_and_rounding_error_is_not():
    assert not evaluated("exp(-300) = 2*exp(-300)")
    assert evaluated("log(6) - log(2) - log(3) = 0")


@pytest.mark.parametrize(
    ("truth", "shown", "expected"),
    [
        ("63/166", "0.38", True),
        ("63/166", "38%", True),
        ("63/166", "0.379", False),
        ("63/166", "0.4", False),
        ("-1/8", "-0.12", True),
        ("-1/8", "-0.13", True),
        ("1/2", "0.5", True),
    ],
)
def test_rounding(truth, shown, expected):
    assert rounds_to(Fraction(truth), read(shown)) == expected


def test_values_are_written_simply():
    assert plain(as_node((Fraction(-3, 4), MP.sqrt(2)))) == "[-3/4, 1.41421]"


def test_the_precision_of_mpmath_is_left_alone():
    evaluated("exp(t)")
    assert mpmath.mp.dps == 15


FORMULAS = st.recursive(
    st.sampled_from([T, S, node(2), node(Fraction(2, 3))]),
    lambda parts: st.one_of(
        st.builds(
            lambda a, b, op: getattr(a, op)(b), parts, parts, st.sampled_from(["__add__", "__mul__", "__truediv__"])
        ),
        st.builds(lambda a: call("log", 1 + a), parts),
        st.builds(lambda a: call("exp", -a) + a**T, parts),
    ),
    max_leaves=6,
)


@settings(max_examples=40)
@given(FORMULAS)
def test_agrees_with_sympy(formula):
    expected = to_sympy(formula).subs({to_sympy(T): sympy.Rational(1, 4), to_sympy(S): 3}).evalf(45)
    assert close(value(formula, WORLD), MP.mpf(str(expected)))
