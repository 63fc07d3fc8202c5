"""What we print, we read back as the same thing."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.syntax.evaluation import Environment, Undefined, close, value
from symbayes.syntax.printing import latex, plain, unicode
from symbayes.syntax.reading import Scope, read
from symbayes.syntax.tree import (
    DEFAULT_SPAN,
    Add,
    Choice,
    Div,
    Indexed,
    Mul,
    Name,
    Neg,
    Num,
    Pow,
    Reduction,
    call,
    relation,
)

SCOPE = Scope(names=("x", "a", "theta", "mu0", "n"), samples={"x": DEFAULT_SPAN})
WORLD = Environment({"x": [2, Fraction(1, 3), 5], "n": 3, "a": Fraction(7, 5), "theta": Fraction(2, 7), "mu0": 3})
ELEMENT = Indexed("x", Name("i"))


def grown(parts):
    several = st.lists(parts, min_size=2, max_size=3).map(tuple)
    exponents = st.sampled_from([Num(Fraction(2)), Neg(Num(Fraction(1))), Name("theta"), Div(Name("a"), Name("n"))])
    return st.one_of(
        several.map(Add),
        several.map(Mul),
        parts.map(Neg),
        st.builds(Div, parts, parts),
        st.builds(Pow, parts, exponents),
        st.builds(call, st.sampled_from(["log", "sqrt", "abs", "floor", "atan"]), parts),
        st.builds(call, st.sampled_from(["min", "max"]), parts, parts),
        st.builds(
            lambda op, a: Reduction(op, Add((a, ELEMENT)), DEFAULT_SPAN),
            st.sampled_from(["sum", "prod", "mean"]),
            parts,
        ),
        st.builds(lambda a, b: Choice(a, relation(Name("a"), ">", 1), b), parts, parts),
    )


leaves = st.one_of(
    st.sampled_from([Name("a"), Name("theta"), Name("mu0"), Name("n"), Num(Fraction(1, 4), "0.25")]),
    st.fractions(1, 9, max_denominator=4).map(Num),
    st.sampled_from(["sum", "mean", "min", "max"]).map(lambda op: Reduction(op, ELEMENT, DEFAULT_SPAN)),
)


@pytest.mark.parametrize("printer", [plain, latex, unicode])
@settings(max_examples=250)
@given(tree=st.recursive(leaves, grown, max_leaves=7))
def test_round_trip(printer, tree):
    again = read(printer(tree), SCOPE)
    try:
        expected = value(tree, WORLD)
    except Undefined:
        return
    assert close(value(again, WORLD), expected)
