"""Laws typed as tables, against adding up by hand."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import symbayes

VALUES = st.fractions(-3, 3, max_denominator=4)


def typed(weights):
    masses = {key: Fraction(weight, sum(weights.values())) for key, weight in weights.items()}
    keys = {key: f"({key[0]}, {key[1]})" if isinstance(key, tuple) else key for key in masses}
    return masses, "pmf({" + ", ".join(f"{keys[key]}: {mass}" for key, mass in masses.items()) + "})"


def numbers(text, data=None):
    return [float(each) for each in symbayes.derive(text).evaluate(data or {}).values()]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.dictionaries(VALUES, st.integers(1, 5), min_size=1, max_size=4), VALUES)
def test_one_variable(weights, c):
    masses, law = typed(weights)
    expected = [
        sum(x * x * p for x, p in masses.items()),
        sum(p for x, p in masses.items() if x < c),
        masses.get(c, 0),
        sum(p * q for x, p in masses.items() for y, q in masses.items() if x + y > c),
    ]
    assert numbers(f"X, Y ~ {law}; find E[X^2], P(X < {c}), P(X = {c}), P(X + Y > {c})") == pytest.approx(expected)
    assert numbers(f"x[i] ~ {law}; find E[x[1]^2], P(x[1] < {c}), P(x[1] = {c})") == pytest.approx(expected[:3])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.dictionaries(st.tuples(VALUES, VALUES), st.integers(1, 5), min_size=2, max_size=4))
def test_two_variables(weights):
    masses, law = typed(weights)
    first = next(iter(masses))[0]
    row = {y: p for (x, y), p in masses.items() if x == first}
    expected = [
        sum(x * y * p for (x, y), p in masses.items()),
        sum(p for (x, y), p in masses.items() if x < y),
        sum(y * p for y, p in row.items()) / sum(row.values()),
    ]
    assert numbers(f"(X, Y) ~ {law}; find E[X*Y], P(X < Y), E[Y | X = {first}]") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("law", "masses", "top"),
    [
        ("pmf({-0.5: 1 - 3*t, 1: t, 4: 2*t})", lambda t: {-0.5: 1 - 3 * t, 1: t, 4: 2 * t}, 1 / 3),
        (
            "pmf({4: t^2, 1: 2*t*(1 - t), -0.5: (1 - t)^2})",
            lambda t: {4: t * t, 1: 2 * t * (1 - t), -0.5: (1 - t) ** 2},
            1,
        ),
        ("Categorical(t/2, t/2, 1 - t)", lambda t: {1: t / 2, 2: t / 2, 3: 1 - t}, 1),
    ],
)
def test_the_estimate_is_the_maximum(law, masses, top):
    first, second, third = masses(0)
    data = [first, second, third, first, third, third, first, first]

    def loss(t):
        return -sum(map(math.log, (masses(t)[x] for x in data)))

    best = optimize.minimize_scalar(loss, bounds=(1e-9, top - 1e-9), method="bounded", options={"xatol": 1e-9}).x
    problem = symbayes.derive(f"x[i] ~ {law}; estimate t")
    assert problem.results[0].status == "closed-form"
    assert float(problem.evaluate({"x": data})["t"]) == pytest.approx(best, abs=1e-6)
    with pytest.raises(symbayes.SymbayesError, match="needs"):
        problem.evaluate({"x": [*data, 2.5]})


def test_counts_are_marked_and_exported():
    text = "x[i] ~ pmf({0: 1 - 3*t, 1: t, 2.5: 2*t}); estimate t"
    assert symbayes.check(text, "(sum(1(x[i] = 1)) + sum(1(x[i] = 2.5)))/(3*n)").status == "correct"
    assert symbayes.check(text, "sum(1(x[i] = 1))/n").status == "incorrect"
    module = {}
    exec(symbayes.export(text), module)
    assert module["estimate"](x=[0, 0]).t == 0


def test_an_impossible_pair_is_refused_as_data():
    problem = symbayes.derive("(x[i], y[i]) ~ pmf({(0, 0): a, (0, 1): 1 - 2*a, (1, 1): a}); estimate a")
    assert float(problem.evaluate({"x": [0, 0, 1], "y": [0, 1, 1]})["a"]) == pytest.approx(1 / 3)
    with pytest.raises(symbayes.SymbayesError, match="needs"):
        problem.evaluate({"x": [0, 1], "y": [0, 0]})


def test_a_constant_is_solved_and_a_posterior_found():
    assert numbers("X ~ pmf({0.5: c, 1.5: 2*c, 7: 3*c}); find E[X]") == pytest.approx([24.5 / 6])
    text = "x[i] ~ Categorical(a, b, c); (a, b, c) ~ Dirichlet(1, 2, 3); find E[c | x]"
    assert numbers(text, {"x": [1, 3, 3, 2]}) == pytest.approx([0.5])


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ("X ~ pmf({0: 0.5, 1: 0.4})", "sum to 9/10"),
        ("X ~ pmf({0: 1.5, 1: -0.5})", "negative"),
        ("X ~ pmf({0.5: 0.5, 1/2: 0.5})", "twice"),
        ("X ~ pmf({a: 0.5, 1: 0.5})", "plain numbers"),
        ("X ~ pmf({(0, 1): 0.5, (1, 1): 0.5})", "one value for each variable"),
        ("X ~ Categorical(0.2, 0.3)", "not a distribution"),
    ],
)
def test_what_is_no_law_is_refused(law, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(f"{law}; find E[X]")


def test_f_is_still_a_name():
    text = "X ~ F(3, 8); P(F) = 0.3; find E[X], P(not F), F_X(0)"
    assert numbers(text) == pytest.approx([8 / 6, 0.7, 0])
