"""C and SQL leave out the tests that cannot fail, and only those."""

import math
import sys

import numpy as np
import pytest
from codegen.test_targets import GAUSSIAN, derived
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.codegen.ranges import Range, Ranges
from symbayes.syntax.tree import TWO, Add, Div, Mul, Name, Neg, Pow, call

SIZES = [0.0, 5e-324, 1e-200, 0.5, 1.0, 3.0, 800.0, 1e200, sys.float_info.max]
NUMBERS = st.sampled_from([*SIZES, *(-each for each in SIZES)])
ENDS_AND_VALUE = st.tuples(NUMBERS, NUMBERS, NUMBERS)
STEPS = [
    (lambda u, v: Add((u, v)), np.add),
    (lambda u, v: Add((u, Neg(v))), np.subtract),
    (lambda u, v: Mul((u, v)), np.multiply),
    (Div, np.divide),
    (lambda u, _: Pow(u, TWO), lambda u, _: u * u),
    (lambda u, v: call("min", u, v), np.minimum),
    *(
        (lambda u, _, name=name: call(name, u), lambda u, _, name=name: getattr(np, name)(u))
        for name in ("abs", "sqrt", "log", "log1p", "exp", "expm1", "floor", "tanh")
    ),
]


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.lists(ENDS_AND_VALUE, min_size=2, max_size=2), st.lists(st.sampled_from(STEPS), max_size=3))
def test_a_finite_range_holds_the_value_in_floats(inputs, steps):
    ranges, values = Ranges(lambda _: None), []
    for name, (low, value, high) in zip("xy", map(sorted, inputs), strict=True):
        ranges.narrow(Name(name), Range(low, high))
        values.append((Name(name), np.float64(value)))
    for build, compute in steps:
        (u, first), (v, second) = values[-1], values[-2]
        with np.errstate(all="ignore"):
            values.append((build(u, v), compute(first, second)))
    for formula, value in values:
        found = ranges.of(formula)
        assert not found.is_finite or (math.isfinite(value) and found.low <= value <= found.high)


@pytest.mark.parametrize("target", ["c", "sql"])
@pytest.mark.parametrize(
    ("model", "can_overflow"),
    [
        (GAUSSIAN, False),
        ("x[i] ~ Uniform(a, b)", False),
        ("x[i] ~ Bernoulli(p); p ~ Beta(2, 3); estimate p", False),
        ("k[i] ~ Poisson(rate*t[i])", True),
    ],
)
def test_a_result_is_tested_only_if_it_can_be_out_of_range(model, can_overflow, target):
    assert ("a result is undefined" in symbayes.export(derived(model), target)) == can_overflow
