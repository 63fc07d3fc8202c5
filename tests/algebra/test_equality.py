import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.algebra.bridge import symbol
from symbayes.algebra.derivatives import derivative
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.signs import Facts
from symbayes.syntax.reading import read
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import DEFAULT_SPAN

SCOPE = Scope(samples=dict.fromkeys("xt", DEFAULT_SPAN))
FACTS = Facts.of([read(each, SCOPE) for each in ("t[i] > 0", "0 < p < 1", "b > 0")], [DEFAULT_SPAN])


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("sum((x[i] - mean(x))^2)/n", "mean(x[i]^2) - mean(x)^2", True),
        ("n/sum(log(t[i]/b))", "1/(mean(log(t[i])) - log(b))", True),
        ("log(prod(t[i]))", "sum(log(t[i]))", True),
        ("sqrt(sum(x[i]^2)/n)", "sqrt(n*sum(x[i]^2))/n", True),
        ("max(1 - x[i]/2)", "1 - min(x)/2", True),
        ("prod(p^x[i]*(1 - p)^(1 - x[i]))", "p^sum(x[i])*(1 - p)^(n - sum(x[i]))", True),
        ("gamma(b + 1)/gamma(b)", "b", True),
        ("sum(sum((x[i] - x[j])^2 for j in 1..n) for i in 1..n)", "2*n*sum((x[i] - mean(x))^2)", True),
        ("mean(x)", "sum(x[i])/(n - 1)", False),
        ("sqrt(a^2)", "a", False),
        ("log(a^2)", "2*log(abs(a) + 1)", False),
        ("max(a*x[i])", "a*max(x)", False),
        ("sum(x[i]^2)", "sum(x[i])^2", False),
    ],
)
def test_provably_equal(first, second, same):
    assert provably_equal(read(first, SCOPE), read(second, SCOPE), FACTS) is same


U, V = symbol("u"), symbol("v")
RATIONAL = st.recursive(
    st.sampled_from([U, V, sympy.exp(U), sympy.exp(-U), sympy.S.One, sympy.Rational(-2, 3)]),
    lambda inner: st.one_of(
        st.builds(sympy.Add, inner, inner),
        st.builds(sympy.Mul, inner, inner),
        st.builds(lambda f, g: f / (g**2 + 1), inner, inner),
    ),
    max_leaves=7,
)


@settings(max_examples=60)
@given(RATIONAL)
def test_factors_and_derivatives_agree_with_sympy(formula):
    point = {U: sympy.Rational(3, 7), V: sympy.Rational(-5, 11)}
    assert float(factored(formula).subs(point)) == pytest.approx(float(formula.subs(point)))
    assert float(derivative(formula, U).subs(point)) == pytest.approx(float(formula.diff(U).subs(point)))


def test_a_product_that_was_multiplied_out_comes_apart():
    assert len(factors(sympy.expand((U + V) * (U * V - 1) * (V + 2)))[1]) == 3
