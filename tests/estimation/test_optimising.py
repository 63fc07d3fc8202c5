"""`minimize` and `maximize`, against a numeric optimiser that knows nothing of the formulas."""

import re
import sqlite3

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

import symbayes

X, Y, W = np.array([0.4, 1.9, -0.7, 2.6, 1.1]), np.array([1.0, 3.2, -1.1, 4.9, 1.7]), np.array([1, 2, 0.5, 3, 1.5])
FREE, UNIT, POSITIVE = (-9, 9), (1e-9, 1 - 1e-9), (1e-6, 9)

# The problem, its data, what is to be least in the first variables, and their ranges.
CLOSED = [
    ("assume w[i] > 0; minimize sum(w[i]*(x[i] - c)^2) over c", {"w": W, "x": X}, lambda c: W @ (X - c) ** 2, [FREE]),
    ("minimize sum(abs(x[i] - c)) over c", {"x": X}, lambda c: abs(X - c).sum(), [FREE]),
    (
        "minimise sum((y[i] - a - b*x[i])^2) with respect to a and b",
        {"x": X, "y": Y},
        lambda a, b: ((Y - a - b * X) ** 2).sum(),
        [FREE, FREE],
    ),
    (
        "assume lam > 0; minimize sum((y[i] - b*x[i])^2) + lam*b^2 w.r.t. b",
        {"x": X, "y": Y, "lam": 3},
        lambda b: ((Y - b * X) ** 2).sum() + 3 * b**2,
        [FREE],
    ),
    (
        "assume lam > 0; minimize sum((y[i] - a - b*x[i])^2)/2 + lam*abs(b) over a, b",
        {"x": X, "y": Y, "lam": 3},
        lambda a, b: ((Y - a - b * X) ** 2).sum() / 2 + 3 * abs(b),
        [FREE, FREE],
    ),
    (
        "assume u > 0, v > 0; minimize a^2*u + b^2*v over a, b s.t. a + b = 1",
        {"u": 2, "v": 5},
        lambda a: 2 * a**2 + 5 * (1 - a) ** 2,
        [FREE],
    ),
    ("maximize x*y over x, y subject to s = x + y", {"s": 3}, lambda x: -x * (3 - x), [FREE]),
    ("assume s = x + 2*y; maximize x*y over x, y", {"s": 3}, lambda x: -x * (3 - x) / 2, [FREE]),
    ("assume y = 2*x + 1; minimize x^2 + y^2 over x, y", {}, lambda x: x**2 + (2 * x + 1) ** 2, [FREE]),
    (
        "maximize a*p - p*log(p) - (1 - p)*log(1 - p) over p",
        {"a": 0.7},
        lambda p: -0.7 * p - special.entr(p) - special.entr(1 - p),
        [UNIT],
    ),
    ("assume a > 0, b > 0; minimize a*x + b/x over x > 0", {"a": 2, "b": 5}, lambda x: 2 * x + 5 / x, [POSITIVE]),
    ("maximize x + sqrt(1 - x^2) over x", {}, lambda x: -x - np.sqrt(1 - x**2), [(-1, 1)]),
    (
        "minimize a*x + b*y over x, y subject to x^2 + 4*y^2 = 9",
        {"a": 2, "b": 3},
        lambda x: 2 * x - 1.5 * np.sqrt(9 - x**2),
        [(-3, 3)],
    ),
    ("maximize x - y over x, y subject to x^2 + y^2 <= 4", {}, lambda x: -x - np.sqrt(4 - x**2), [(-2, 2)]),
    ("minimize x^3 - 3*x over x in [-3, 3]", {}, lambda x: x**3 - 3 * x, [(-3, 3)]),
    ("minimize x^4 - 4*x^3 + x^2 over x", {}, lambda x: x**4 - 4 * x**3 + x**2, [FREE]),
    ("maximize x/(1 + x^2) over x", {}, lambda x: -x / (1 + x**2), [FREE]),
    ("maximize (x - a)^2 over x in [0, 1]", {"a": 0.3}, lambda x: -((x - 0.3) ** 2), [(0, 1)]),
    ("maximize 2*log(x) - x^2 over x", {}, lambda x: x**2 - 2 * np.log(x), [POSITIVE]),
    (
        "assume 0 < r < 1; minimize (1 - r)*exp(-alpha) + r*exp(alpha) over alpha",
        {"r": 0.2},
        lambda alpha: 0.8 * np.exp(-alpha) + 0.2 * np.exp(alpha),
        [FREE],
    ),
]


def least(loss, ranges):
    return optimize.differential_evolution(lambda at: loss(*at), ranges, seed=0, tol=1e-12, popsize=10).x


def results_of(text):
    return symbayes.derive(text).to_dict()["results"]


@pytest.mark.parametrize(("text", "data", "loss", "ranges"), CLOSED, ids=[each[0] for each in CLOSED])
def test_a_closed_form_is_the_global_optimum(text, data, loss, ranges):
    derivation = symbayes.derive(text)
    assert {result["status"] for result in derivation.to_dict()["results"]} == {"closed-form"}
    found = list(derivation.evaluate(**data).values())[: len(ranges)]
    assert found == pytest.approx(least(loss, ranges), abs=1e-4)
    assert not any(finding.fails for finding in derivation.audit())
    other = "[Mm]inim" if "maximi" in text else "[Mm]axim|concave"
    assert not re.search(f"likelihood|estimate|{other}", str(derivation))


SOFT = "assume lam > 0; minimize (w - a)^2/2 + lam*abs(w) over w"


@given(st.integers(-30, 30), st.integers(1, 20))
@settings(max_examples=20, deadline=None, derandomize=True)
def test_the_soft_threshold(a, lam):
    assert symbayes.derive(SOFT).evaluate(a=a, lam=lam)["w"] == np.sign(a) * max(abs(a) - lam, 0)


@given(st.lists(st.integers(-3, 3), min_size=3, max_size=3), st.integers(-3, 0), st.integers(1, 3))
@settings(max_examples=20, deadline=None, derandomize=True)
def test_a_cubic_on_an_interval(coefficients, low, high):
    a, b, c = coefficients
    derivation = symbayes.derive(f"minimize x^3 + ({a})*x^2 + ({b})*x + ({c}) over x in [{low}, {high}]")
    heights = np.polyval([1, a, b, c], np.linspace(low, high, 6001))
    if derivation.to_dict()["results"][0]["status"] == "not-unique":
        assert np.ptp(np.flatnonzero(heights < heights.min() + 1e-9)) > 100
    else:
        assert np.polyval([1, a, b, c], derivation.evaluate()["x"]) <= heights.min() + 1e-9


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("maximize x^2 over x", "no-maximum", "grows without bound"),
        ("minimize x^3 - x over x", "no-maximum", "falls without bound as x tends to −∞"),
        ("maximize x*y over x, y", "no-maximum", "grows without bound"),
        ("minimize x^2 + y^2 + 3*x*y over x, y", "no-maximum", "falls without bound"),
        ("minimize a*x over x", "no-maximum", "falls without bound"),
        ("minimize 1/(1 + x^2) over x", "no-maximum", "never reaches"),
        ("minimize x^2 over x > 1", "no-maximum", "approaches 1"),
        ("minimize x^4 - 2*x^2 over x", "not-unique", "{−1, 1}"),
        ("minimize sum(abs(x[i] - c)) over c; data x = [1, 2, 7, 9]", "not-unique", "[2, 7]"),
    ],
)
def test_no_single_optimum(text, status, words):
    result = results_of(text)[0]
    assert result["status"] == status
    assert words in result["reason"]


def test_data_that_break_a_condition_are_solved_again():
    with pytest.raises(symbayes.NoEstimate, match="falls without bound"):
        symbayes.derive("minimize a*x^2 + b*x over x").evaluate(a=-1, b=1)


def test_an_implicit_minimum_is_searched_for():
    derivation = symbayes.derive("minimize sum(log(1 + exp(-y[i]*w*x[i]))) + w^2 over w")
    expected = least(lambda w: np.log1p(np.exp(-Y * w * X)).sum() + w**2, [FREE])
    assert derivation.evaluate(x=X, y=Y)["w"] == pytest.approx(expected[0], abs=1e-5)
    assert "convex" in str(derivation)


def test_an_implicit_equation_heeds_a_constraint():
    derivation = symbayes.derive("loglikelihood -exp(a) - b^2 - b^4; assume a + b = 3; estimate a, b")
    assert not any(finding.fails for finding in derivation.audit())


def test_exports():
    text, expected = CLOSED[0][0], W @ X / W.sum()
    module = {}
    exec(symbayes.export(text), module)
    assert module["estimate"](w=W, x=X).c == pytest.approx(expected)
    assert "log_likelihood" not in module
    database = sqlite3.connect(":memory:")
    database.execute("create table data (w real, x real)")
    database.executemany("insert into data values (?, ?)", zip(W, X, strict=True))
    assert database.execute(symbayes.export(text, "sql", dialect="sqlite")).fetchone()[0] == pytest.approx(expected)
    database.close()
    assert "likelihood" not in symbayes.export(text, "c")


def test_answers_are_marked():
    assert symbayes.check(SOFT, "sign(a)*max(abs(a) - lam, 0)").status == "correct"
    assert symbayes.check(SOFT, "a - lam*sign(a)").status == "incorrect"
    assert symbayes.check("minimize x^3 over x", "no minimum").status == "correct"


@pytest.mark.parametrize("label", ["f", "L"])
def test_working_is_marked(label):
    lines = [
        f"{label}(c) = sum(w[i]*(x[i] - c)^2)",
        f"{label}'(c) = -2*sum(w[i]*(x[i] - c))",
        "sum(w[i]*x[i]) - c*sum(w[i]) = 0",
        "c = sum(w[i]*x[i])/sum(w[i])",
    ]
    assert symbayes.check_working(CLOSED[0][0], lines).status == "correct"
    lines[1] = lines[1].replace("-2", "2")
    assert symbayes.check_working(CLOSED[0][0], lines).first_error == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("minimize sum((x[i] - c)^2) over x", "x is a whole sample"),
        ("minimize sum((x[i] - c)^2) over n", "the size of a sample"),
        ("minimize (rate - 1)^2 over rat", "Did you mean rate"),
        ("X ~ Normal(0, 1); minimize (X - c)^2 over X", "no laws"),
        ("minimize x^2 over x; maximize x over x", "one objective"),
        ("minimize x^2 over x subject to x > 1, x < 0", "No value of x"),
        ("minimize x^2 over 2*x", "expected the name of a variable"),
        ("assume g[i] in 1..K; minimize sum((y[i] - m[g[i]])^2) over m", "several indices"),
    ],
)
def test_bad_input(text, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(text)


@pytest.mark.parametrize(
    ("objective", "data"),
    [
        ("sum(log(t) - t if x[i] > 0 else -(t + 1)^2)", {"x": [0, -1]}),
        ("sqrt(t) - t if k > 0 else -(t + 1)^2", {"k": 0}),
        ("log(t) - t if t > 0 else -(t + 1)^2", {}),
    ],
)
def test_a_case_that_is_not_taken_sets_no_bound(objective, data):
    assert symbayes.derive(f"maximize {objective} over t").evaluate(**data)["t"] == pytest.approx(-1)


def test_a_likelihood_takes_no_range_from_a_case_with_no_rows():
    found = symbayes.derive("likelihood prod(t*exp(-t) if x[i] > 0 else exp(-(t + 1)^2)); estimate t")
    assert found.evaluate(x=[1, -1])["t"] == pytest.approx((17**0.5 - 3) / 4)
    with pytest.raises(symbayes.SymbayesError, match="never take needs t ≥ 0"):
        found.evaluate(x=[0, -1])
    coin = symbayes.derive("likelihood prod(p if x[i] = 1 else 1 - p); estimate p")
    assert coin.evaluate(x=[1, 1]) == {"p": 1}


@pytest.mark.parametrize("term", ["1/(v - 3)", "abs(v - 3)^(-1/2)", "-log((v - 3)^2)/100"])
def test_a_search_is_not_left_to_miss_a_pole(term):
    problem = f"maximize log(1 + v^2) - v^4 + v + ({term}) over v"
    assert symbayes.derive(problem)[0].status == "unsolved"
    assert symbayes.derive(f"{problem} subject to v < 2")[0].status == "implicit"
