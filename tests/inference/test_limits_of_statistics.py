"""Limits as n grows, against known answers, seeded simulation and high-precision arithmetic."""

from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes
from symbayes.algebra.bridge import symbol
from symbayes.algebra.expansions import Expander
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.signs import Facts
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.printing import plain
from symbayes.verify import Semantics, check

CASES = [line.split("  ⟹  ") for line in Path(__file__).with_name("limits.txt").read_text("utf-8").splitlines()]
N = 2001


def last(text):
    return list(symbayes.derive(text))[-1]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_exercise(text, expected):
    result = last(text)
    assert (plain(result.formula) if result.status == "determined" else result.status) == expected
    if result.status == "refuted":
        assert result.counterexample.left != result.counterexample.right
        assert "n" not in [plain(name) for name, _ in result.counterexample.values]


@pytest.mark.parametrize(
    ("law", "formula", "family", "statistic"),
    [
        ("Gamma(3, rate=2)", "sqrt(n)*(mean(x)^2/mean(x^2) - 3/4)", stats.gamma(3, scale=0.5),
         lambda x: N**0.5 * (x.mean(0) ** 2 / (x**2).mean(0) - 0.75)),
        ("Exponential(1)", "sqrt(n)*(median(x)/mean(x) - log(2))", stats.expon(),
         lambda x: N**0.5 * (np.median(x, 0) / x.mean(0) - np.log(2))),
        ("Uniform(0, 2)", "n*(mean(x) + 1/mean(x) - 2)", stats.uniform(0, 2),
         lambda x: N * (x.mean(0) + 1 / x.mean(0) - 2)),
        ("Uniform(0, 1)", "n*(max(x) + min(x) - 1)", stats.uniform(), lambda x: N * (x.max(0) + x.min(0) - 1)),
        ("Pareto(scale=2, shape=3)", "max(x)/n^(1/3)", stats.pareto(3, scale=2), lambda x: x.max(0) / N ** (1 / 3)),
        ("Weibull(shape=3, scale=2)", "n^(1/3)*min(x)", stats.weibull_min(3, scale=2),
         lambda x: N ** (1 / 3) * x.min(0)),
        ("Laplace(1, 2)", "max(x) - 2*log(n)", stats.laplace(1, 2), lambda x: x.max(0) - 2 * np.log(N)),
    ],
)  # fmt: skip
def test_a_limiting_law_fits_a_large_sample(law, formula, family, statistic):
    found = last(f"x[i] ~ {law}; find Limit({formula})").law
    drawn = statistic(family.rvs((N, 1000), random_state=1))
    points = np.quantile(drawn, [0.1, 0.3, 0.5, 0.7, 0.9])

    def density(t):
        return float(value(found.density, Environment({found.variable.id: Fraction(float(t))})))

    masses = [float(mpmath.quad(density, points[k : k + 2], maxdegree=3)) for k in range(4)]
    assert masses == pytest.approx([0.2] * 4, abs=0.05)


n = symbol("n")
_LEAVES = st.sampled_from([n, 1 / n, sympy.sqrt(n), n + 1, sympy.S(2), sympy.S.One / 3, 1 + 2 / n, (1 + 1 / n) ** n])
_UNARY = (
    sympy.log,
    sympy.sqrt,
    sympy.atan,
    sympy.Abs,
    lambda u: 1 / u,
    lambda u: n * (u - 1),
    lambda u: sympy.exp(1 / u),
)
_BINARY = (sympy.Add, sympy.Mul, lambda u, v: u - v, lambda u, v: u / v)
_SEQUENCES = st.recursive(
    _LEAVES,
    lambda parts: (
        st.builds(lambda f, u: f(u), st.sampled_from(_UNARY), parts)
        | st.builds(lambda f, u, v: f(u, v), st.sampled_from(_BINARY), parts, parts)
    ),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(_SEQUENCES)
def test_a_sequence_is_close_to_its_leading_term(sequence):
    expander = Expander(n, Facts())
    if not sequence.has(n) or sequence.has(sympy.zoo, sympy.nan, sympy.I, sympy.AccumBounds):
        return
    try:
        coefficient, order = expander.leading(sequence)
    except Unworkable:
        return
    with mpmath.workdps(1500):
        ratio = sympy.lambdify(n, sequence / (coefficient * expander.size(order)), "mpmath")(mpmath.mpf(10) ** 200)
    # Terms in ln ln n fall off so slowly that only a rough agreement can be asked of them.
    assert abs(ratio - 1) < (0.3 if sequence.has(sympy.log) else 1e-20)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("x[i] ~ Exponential(r); prove mean(x) -> 1/r", "holds"),
        ("x[i] ~ Exponential(r); prove mean(x) -> 3/r", "fails"),
        ("x[i] ~ Exponential(r); prove sqrt(n)*(1/mean(x) - r) -> Normal(0, r^2)", "holds"),
        ("x[i] ~ Exponential(r); prove sqrt(n)*(1/mean(x) - r) -> Normal(0, var=9*r^2)", "fails"),
        ("prove (1 + 1/n)^n -> exp(1)", "holds"),
        ("prove (1 + 1/n)^n -> 1", "fails"),
        # True, but far from their limits at any size that can be simulated.
        ("x[i] ~ Pareto(scale=1, shape=1.01); prove mean(x) -> 101", "unchecked"),
        ("x[i] ~ Pareto(scale=1, shape=2.01); prove sqrt(n)*(1.01*mean(x) - 2.01) -> Normal(0, var=201)", "unchecked"),
        ("x[i] ~ Normal(0, 1); prove P(abs(mean(x)) > 0.0001) -> 0", "unchecked"),
    ],
)
def test_the_auditor_fails_only_what_is_false(claim, verdict):
    problem = symbayes.derive(claim).solved.problem
    (goal,) = problem.goals
    finding = check(goal.claim, Semantics(problem, goal))
    assert ("holds" if finding is None else "fails" if finding.fails else "unchecked") == verdict


def test_the_delta_method_shows_its_derivatives():
    text = str(symbayes.derive("x[i] ~ Bernoulli(1/2); find Limit(n*(1/4 - mean(x)*(1 - mean(x))))"))
    assert "g′(u) = 2u − 1" in text
    assert "g″(u) = 2" in text


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("prove mean(x) -> 1 almost surely", "in probability"),
        (r"prove mean(x) \xrightarrow{p} Normal(0, 1)", "is a number"),
        ("prove mean(x) consistent", "what it estimates"),
        ("find lim_{m -> oo} mean(x)", "as n -> oo"),
        ("find lim mean(x) + 1", "can mean"),
        ("assume Limit(mean(x)) = 2; find E[x[1]]", "not stated"),
    ],
)
def test_what_is_no_limit_here_stops(claim, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(f"x[i] ~ Exponential(1); {claim}")
