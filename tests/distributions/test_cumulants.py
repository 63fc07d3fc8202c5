from itertools import product

import pytest
import sympy

from symbayes.algebra.bridge import AGGREGATES, Aggregate, at_index, opaque, symbol
from symbayes.distributions.cumulants import PolynomialMeans
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Name, node

i, j, n, Z = map(symbol, "ijnZ")
LAW = {0: sympy.Rational(1, 2), 1: sympy.Rational(1, 3), 3: sympy.Rational(1, 6)}
SPAN = IndexRange("i", ONE, Name("n"))


def element(base, index):
    return opaque(Indexed(base, Name(index) if isinstance(index, str) else node(index)))


x, y, t = (element(base, "i") for base in "xyt")


def total(body, index=i, op="sum"):
    return AGGREGATES[op](body, index, sympy.S.One, n)


def mean(body):
    return total(body, op="mean")


def expectations():
    def moment(core, variable):
        return sum(p * core.xreplace({variable: sympy.S(value)}) for value, p in LAW.items())

    return PolynomialMeans({"x": SPAN, "y": SPAN, "Z": None}, moment)


def written_out(expr, size):
    if isinstance(expr, Aggregate):
        terms = [at_index(written_out(expr.body, size), expr.index, sympy.S(k + 1)) for k in range(size)]
        return sympy.Mul(*terms) if expr.op == "prod" else sympy.Add(*terms) / (size if expr.op == "mean" else 1)
    return expr.func(*(written_out(arg, size) for arg in expr.args)) if expr.args else expr.subs(n, size)


@pytest.mark.parametrize(
    "expr",
    [
        total((x - mean(x)) ** 2) ** 2,
        mean(x) ** 3 * element("x", 1) * element("x", 2) ** 2,
        total(t * x) ** 2 / total(t**2) + total(x * y) * mean(y) * Z**2,
        total(total((x - element("x", "j")) ** 2, j)) * element("x", 1),
        total(x + 1, op="prod"),
    ],
)
def test_agrees_with_enumeration(expr):
    size = 2 if expr.has(y) else 3
    concrete = written_out(expr, size)
    random = [atom for atom in concrete.free_symbols if atom.name[0] != "t"]
    truth = sum(
        sympy.prod(LAW[v] for v in values) * concrete.xreplace(dict(zip(random, map(sympy.S, values), strict=True)))
        for values in product(LAW, repeat=len(random))
    )
    assert sympy.cancel(written_out(expectations().of(expr), size) - truth) == 0


@pytest.mark.parametrize(
    "expr", [1 / mean(x), total(x, op="max"), total(abs(x - mean(x))), sympy.exp(Z * element("x", 1))]
)
def test_declines_what_is_no_polynomial(expr):
    assert expectations().of(expr) is None


def test_reports_indices_taken_to_differ():
    model = expectations()
    model.of(element("x", 1) * element("x", "n"))
    assert model.distinct == {(1, n)}
