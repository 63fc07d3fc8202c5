"""Right answers rewritten stay right, and right answers mutated become wrong.

Each answer is built together with a plain Python function, which says independently whether a mutation changed it.
"""

import math
import random
from functools import cache

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from symbayes.grading import check
from symbayes.model.read import read_problem
from symbayes.solving import solve

# A formula is a leaf's name, a whole number, or (operation, left, right).
LEAVES = {
    "n": (("n", "n", "n"), lambda d: len(d["x"])),
    "a": (("a", "a", "a"), lambda d: d["a"]),
    "b": (("b", "b", "b"), lambda d: d["b"]),
    "sum": (("sum(x)", r"\left(\sum_{i=1}^n x_i\right)", "(Σxᵢ)"), lambda d: sum(d["x"])),
    "mean": (("xbar", r"\bar{x}", "x̄"), lambda d: sum(d["x"]) / len(d["x"])),
    "squares": (("sum(xi^2)", r"\left(\sum_j x_j^2\right)", "(Σxᵢ²)"), lambda d: sum(x * x for x in d["x"])),
    "logs": (("sum(ln(x))", r"\left(\sum \ln x_i\right)", "(Σ ln xᵢ)"), lambda d: sum(map(math.log, d["x"]))),
    "max": (("max(x)", "x_{(n)}", "max(xᵢ)"), lambda d: max(d["x"])),
    "min": (("min(x)", r"\left(\min_i x_i\right)", "min(xᵢ)"), lambda d: min(d["x"])),
}
OPERATIONS = {
    "+": (("({} + {})", r"\left({}+{}\right)", "({} + {})"), lambda p, q: p + q),
    "-": (("({} - {})", r"\left({}-{}\right)", "({} − {})"), lambda p, q: p - q),
    "*": (("({}*{})", r"({} \cdot {})", "({}·{})"), lambda p, q: p * q),
    "/": (("({}/{})", r"\frac{{{}}}{{{}}}", "({} ÷ {})"), lambda p, q: p / q),
}
KNOWN = "assume a > 1, b > 0, x[i] > 0"
PROBLEMS = [
    (
        f"x[i] ~ Exponential(r); r ~ Gamma(a, rate=b); {KNOWN}; estimate r",
        ("/", ("-", ("+", "n", "a"), 1), ("+", "b", "sum")),
    ),
    (f"x[i] ~ Normal(a*mu, var=b); {KNOWN}; estimate mu", ("/", "mean", "a")),
    (f"x[i] ~ Normal(a*m + b, var=v); {KNOWN}; estimate v, m", ("-", ("/", "squares", "n"), ("*", "mean", "mean"))),
    (f"x[i] ~ LogNormal(mu + a, var=b); {KNOWN}; estimate mu", ("-", ("/", "logs", "n"), "a")),
    (f"x[i] ~ Uniform(0, a*b*t); {KNOWN}; estimate t", ("/", "max", ("*", "a", "b"))),
]
DRAW = random.Random(1)
DATA = [
    {"x": [DRAW.uniform(0.5, 9) for _ in range(n)], "a": DRAW.uniform(1, 5), "b": DRAW.uniform(1, 5)} for n in (5, 8)
]


def typed(formula, style):
    if isinstance(formula, tuple):
        return OPERATIONS[formula[0]][0][style].format(*(typed(part, style) for part in formula[1:]))
    return LEAVES[formula][0][style] if formula in LEAVES else str(formula)


def computed(formula, data):
    if isinstance(formula, tuple):
        return OPERATIONS[formula[0]][1](*(computed(part, data) for part in formula[1:]))
    return LEAVES[formula][1](data) if formula in LEAVES else formula


def equivalents(part, other):
    yield ("-", ("+", part, other), other)
    yield ("/", ("*", other, part), other)
    yield ("*", other, ("/", part, other))
    match part:
        case "sum":
            yield ("*", "n", "mean")
        case "mean":
            yield ("/", "sum", "n")
        case ("+" | "*" as op, left, right):
            yield (op, right, left)
        case ("/", top, bottom):
            yield ("-", 1, ("/", ("-", bottom, top), bottom))
        case ("-", left, right):
            yield ("-", 0, ("-", right, left))


def mutants(part, other):
    yield from (other, ("+", part, 1), ("*", 2, part), ("+", part, ("/", other, 10**6)))
    if isinstance(part, tuple):
        yield from ((op, *part[1:]) for op in OPERATIONS)
        yield from (part[1], (part[0], part[2], part[1]))


def changed(draw, formula, options):
    if isinstance(formula, tuple) and (side := draw(st.integers(0, 2))):
        return tuple(changed(draw, part, options) if k == side else part for k, part in enumerate(formula))
    return draw(st.sampled_from(list(options(formula, draw(st.sampled_from([*LEAVES, 3]))))))


@cache
def solved(problem):
    return solve(read_problem(problem))


def verdict_on(draw, problem, formula):
    answer = typed(formula, draw(st.integers(0, 2)))
    return check(solved(problem), answer, solved(problem).solutions[0].results[0].name)


@settings(max_examples=80)
@given(st.sampled_from(PROBLEMS), st.integers(1, 4), st.data())
def test_an_equivalent_form_is_correct(case, rewrites, data):
    problem, formula = case
    for _ in range(rewrites):
        formula = changed(data.draw, formula, equivalents)
    assume(is_defined(formula))
    assert verdict_on(data.draw, problem, formula).status == "correct"


@settings(max_examples=150)
@given(st.sampled_from(PROBLEMS), st.data())
def test_a_mutated_form_is_incorrect_unless_it_is_still_equal(case, data):
    problem, right = case
    formula = changed(data.draw, changed(data.draw, right, equivalents), mutants)
    assume(is_defined(formula))
    gap = max(abs(computed(formula, each) / computed(right, each) - 1) for each in DATA)
    assume(not 1e-14 < gap < 1e-11)
    verdict = verdict_on(data.draw, problem, formula)
    assert verdict.status == ("correct" if gap <= 1e-14 else "incorrect")
    assert verdict.status == "correct" or verdict.counterexample["left"] != verdict.counterexample["right"]


def is_defined(formula):
    """No divisor is zero, or zero but for floating-point error."""
    if not isinstance(formula, tuple):
        return True
    op, left, right = formula
    return is_defined(left) and is_defined(right) and (op != "/" or abs(computed(right, DATA[0])) > 1e-9)
