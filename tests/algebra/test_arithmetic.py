"""The arithmetic must build the very expressions that SymPy builds, or like terms would stop cancelling."""

import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from symbayes.algebra import arithmetic
from symbayes.algebra.bridge import AGGREGATES, symbol
from symbayes.algebra.factoring import factors

x, y, n, i = map(symbol, "xyni")
NUMBERS = [sympy.Rational(*each) for each in ((0, 1), (1, 1), (-1, 1), (2, 1), (-3, 1), (1, 2), (-1, 2), (3, 2))]
ATOMS = [
    *(x, y, n, x + 1, y - x, 2 * x, sympy.pi, sympy.E, sympy.sqrt(2), sympy.sqrt(6), 2**x, 3**x, x**y, x ** (y - 1)),
    *(sympy.exp(x), sympy.exp(-x), sympy.exp(x + y), sympy.log(x), sympy.log(2), abs(x), sympy.gamma(x), 1 / (x + 1)),
    *(sympy.sqrt(x), sympy.sqrt(x * y), sympy.sqrt(x**2 + 1), sympy.Piecewise((1, x > 0), (0, True)), (-1) ** n),
    *(AGGREGATES["sum"](x * i, i, sympy.S.One, n), sympy.oo, sympy.zoo, sympy.I, sympy.Float(0.5)),
]
leaves = st.sampled_from(NUMBERS + ATOMS)
terms = st.lists(leaves, min_size=1, max_size=3).map(lambda each: sympy.Mul(*each))
expressions = st.lists(terms, min_size=1, max_size=2).map(lambda each: sympy.Add(*each)) | terms
many = settings(max_examples=100)


@many
@given(st.lists(expressions, max_size=4))
def test_sums_and_products(operands):
    assert arithmetic.sum_of(*operands) == sympy.Add(*operands)
    assert arithmetic.product_of(*operands) == sympy.Mul(*operands)


@many
@given(expressions | leaves, st.sampled_from([*NUMBERS, y, y - 1, -y / 2, 1 / sympy.log(x)]))
def test_powers(base, exponent):
    assume(not base.has(-sympy.oo))  # of which SymPy fails to take some roots
    assert arithmetic.raised_to(base, exponent) == base**exponent


@many
@given(expressions, expressions)
def test_differences_and_replacing(first, second):
    assert arithmetic.difference_of(first, second) == sympy.Add(first, sympy.Mul(-1, second))
    assert arithmetic.replaced(first, {y: 2 * x - 1}) == first.xreplace({y: 2 * x - 1})
    assert arithmetic.parts_of(first, sympy.log, sympy.Pow) == first.atoms(sympy.log, sympy.Pow)


@many
@given(st.lists(st.lists(st.integers(-3, 3), min_size=5, max_size=5), min_size=1, max_size=2))
def test_factors_are_as_many_as_sympy_finds(rows):
    whole = sympy.expand(sympy.prod(a * x**2 + b * x * y + c * y**2 + d * x + e for a, b, c, d, e in rows))
    scale, found = factors(whole)
    assert sympy.expand(scale * sympy.prod(each**power for each, power in found)) == whole
    assert sum(power for _, power in found) == sum(power for _, power in sympy.factor_list(whole)[1])
