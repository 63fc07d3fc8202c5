"""The normal form of nested sums, against the evaluator on small arrays."""

from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.array_formulas import tidiest
from symbayes.algebra.nested_sums import NestedSums, provably_equal_arrays
from symbayes.model.read import read_problem
from symbayes.syntax.evaluation import Environment, value

MODEL = """
y[k, j] ~ Normal(a[k], 1) for k in 1..K, j in 1..m[k]
x[i] ~ Normal(a[g[i]] + c[h[i]], 1)
assume g[i] in 1..K
h[i] ~ Bernoulli(p)
"""
COUNT = "c[k] = sum(1(g[i] = k) for i in 1..n) for k in 1..K; assume g[i] in 1..K; "
MEANS = COUNT + "r[k] = sum(x[i]*1(g[i] = k) for i in 1..n)/c[k] for k in 1..K; "


def formula(random, depth, groups, rows, cells):
    """Text in the letters that are in scope: those of groups, of rows, and of cells with their group."""
    places = [*groups, *(f"g[{i}]" for i in rows), "1", "K"]
    first, second = random.choice(places), random.choice(places)
    leaves = [f"a[{first}]", f"1({first} = {second})", f"1({first} != {second})", f"1/(m[{first}] + 1)", first, "2"]
    leaves += [each for i in rows for each in (f"x[{i}]", f"h[{i}]", f"c[h[{i}]]", f"1(h[{i}] = 0)", f"1(x[{i}] <= 1)")]
    leaves += [f"1({i} = {rows[0]})" for i in rows] + [f"y[{k}, {j}]" for k, j in cells] * 2
    leaves += [f"1({j} = {cells[0][1]})" for _, j in cells]
    if depth == 0:
        return random.choice(leaves)

    def part(*scope):
        return formula(random, depth - 1, *(scope or (groups, rows, cells)))

    letter = "uvwz"[depth - 1]
    match random.randrange(7):
        case 0:
            return f"({part()} - {part()})"
        case 1:
            return f"{part()}*{part()}"
        case 2:
            return f"({part()})^2" if depth < 3 else f"1/(1 + ({part()})^2)"
        case 3:
            low, high = random.choice([("1", "K"), ("1", "K"), ("2", "K"), ("1", "K - 1")])
            inner = ([*groups, letter], rows, cells)
            return f"sum({part(*inner)}*{formula(random, 0, *inner)} for {letter} in {low}..{high})"
        case 4:
            return f"sum({part(groups, rows, [*cells, (first, letter)])} for {letter} in 1..m[{first}])"
    inner = (groups, [*rows, letter], cells)
    return f"sum({part(*inner)}*{formula(random, 0, *inner)} for {letter} in 1..n)"


def arrays(random):
    groups, rows = random.randint(1, 3), random.randint(1, 4)
    sizes = [random.randint(1, 3) for _ in range(groups)]

    def array(places, low, high):
        return {tuple(map(Fraction, place)): Fraction(random.randint(low, high)) for place in places}

    by_group, by_row = [(k + 1,) for k in range(groups)], [(i + 1,) for i in range(rows)]
    cells = [(k + 1, j + 1) for k in range(groups) for j in range(sizes[k])]
    return Environment(
        {"K": groups, "n": rows, "k": random.randint(1, groups), "y": array(cells, -5, 5), "a": array(by_group, -5, 5)}
        | {"m": {(Fraction(k + 1),): Fraction(size) for k, size in enumerate(sizes)}, "c": array([(0,), (1,)], -5, 5)}
        | {"x": array(by_row, -2, 4), "g": array(by_row, 1, groups), "h": array(by_row, 0, 1)}
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_form_has_the_value_of_the_formula(seed):
    random = Random(seed)
    problem = read_problem(f"{MODEL}find a[k] + {formula(random, 3, ['k'], [], [])}")
    asked = problem.goals[0].asked
    sums = NestedSums(problem.plates, asked)
    form = sums.form(asked)
    shown = tidiest(form, sums, problem.order)
    for env in (arrays(random) for _ in range(4)):
        assert value(from_sympy(form), env) == value(asked, env) == value(shown, env)


def is_proved(text):
    problem = read_problem(text.replace("; ", "\n"))
    return provably_equal_arrays(*problem.goals[0].claim.terms, problem.plates)


@pytest.mark.parametrize(
    "text",
    [
        "prove sum(sum(y[k, j] for j in 1..m) for k in 1..K) = sum(sum(y[u, v] for u in 1..K) for v in 1..m)",
        COUNT + "prove sum(c[k] for k in 1..K) = n",
        COUNT + "assume p[k] > 0 for k in 1..K; prove prod(2*p[g[i]]) = 2^n*prod(p[k]^c[k] for k in 1..K)",
        COUNT + "prove sum(c[k]/(c[k] + a) for k in 1..K) = K - sum(a/(a + c[k]) for k in 1..K)",
        COUNT + "assume c[k] >= 1; prove sum(1/c[g[i]]) = K",
        MEANS + "prove sum(log(mu[g[i]])*x[i]) = sum(c[k]*r[k]*log(mu[k]) for k in 1..K)",
        MEANS + "prove sum((x[i] - r[g[i]])^2) = sum(x[i]^2) - sum(c[k]*r[k]^2 for k in 1..K)",
        "y[i] ~ Bernoulli(p); prove sum(mu[y[i]]*x[i]) = mu[1]*sum(x[i]*y[i]^2) + mu[0]*sum(x[i]*1(y[i] = 0))",
        "assume y[t, j] > 0 for t in 1..T, j in 1..d; prove sum(y[t, j] - y[t-1, j] for t in 2..T) = y[T, j] - y[1, j]",
        "assume sum(b[k, j] for j in 1..m) = 0 for k in 1..K; prove sum(a[k]*b[k, j] for j in 1..m) = 0",
        "assume y[k, j] > 0 for k in 1..3, j in 1..m; prove sum(y[k, j] for k in 1..3) = y[1, j] + y[2, j] + y[3, j]",
    ],
)
def test_equal(text):
    assert is_proved(text)


@pytest.mark.parametrize(
    "text",
    [
        COUNT + "prove sum(1/c[g[i]]) = K",  # a group may be empty
        COUNT + "prove sum(c[k] for k in 2..K) = n",
        "prove sum(sum(y[k, j] for j in 1..m)^2 for k in 1..K) = sum(sum(y[k, j] for k in 1..K)^2 for j in 1..m)",
        "prove sum(sum(y[k, j]*y[j, k] for j in 1..K) for k in 1..K) = sum(sum(y[k, j]^2 for j in 1..K) for k in 1..K)",
        "assume sum(b[1, j] for j in 1..m) = 0; assume b[k, j] < 9 for k in 1..K; prove sum(b[2, j]) = 0",
    ],
)
def test_not_equal(text):
    assert not is_proved(text)
