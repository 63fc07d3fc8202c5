"""`cdf` against SciPy and mpmath, in every back end, and the integrals and sums that it closes."""

import math
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from peer_laws import PEER_LAWS
from scipy import integrate, stats

import symbayes
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.equality import canonical
from symbayes.algebra.signs import Facts
from symbayes.model.families.catalogue import FAMILIES, SPELLINGS
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.evaluation.intervals import precise
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Scope, read

LAWS = {
    **PEER_LAWS,
    "NegativeBinomial(2.5, 0.4)": stats.nbinom(2.5, 0.4),
    "Normal(1, var=4)": stats.norm(1, 2),
    "Normal(1, precision=4)": stats.norm(1, 0.5),
    "Gamma(0.3, rate=2)": stats.gamma(0.3, 0, 0.5),
    "StudentT(2.5, loc=1, scale=2)": stats.t(2.5, 1, 2),
}


def formula(text):
    return read(text, Scope(families=SPELLINGS))


def number(text, **values):
    return precise(formula(text), Environment(values, calls=CALLS))


def exported(text):
    module = {}
    exec(symbayes.export(text), module)
    return module["estimate"]


def test_every_family_is_compared():
    assert {typed.partition("(")[0] for typed in LAWS} == set(FAMILIES)


@pytest.mark.parametrize(("law", "peer"), LAWS.items())
def test_both_tails_on_the_whole_line(law, peer):
    lower = formula(f"cdf({law}, t)")
    in_numpy = exported(f"find cdf({law}, t), 1 - cdf({law}, t)")
    for t in (-2.5, 0, 0.4, 1, 2, 3.7, 6, 15):
        at = math.floor(t) if hasattr(peer.dist, "pmf") else t
        expected = pytest.approx((peer.cdf(at), peer.sf(at)), rel=1e-10, abs=0)
        assert (float(number(f"cdf({law}, t)", t=t)), float(number(f"1 - cdf({law}, t)", t=t))) == expected
        assert tuple(in_numpy(t=t)) == expected
        in_sympy = to_sympy(lower).subs(symbol("t"), Fraction(str(t)))
        assert float(in_sympy) == pytest.approx(peer.cdf(at), rel=1e-10)
        assert float(value(from_sympy(in_sympy), Environment({}, calls=CALLS))) == pytest.approx(peer.cdf(at))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(-2, 6), st.floats(-2, 6), st.floats(-12, -0.4))
def test_tails_at_any_size(log_a, log_b, log_tail):
    a, b, tail = 10**log_a, 10**log_b, 10**log_tail
    for law, peer in (("Gamma(a, rate=b)", stats.gamma(a, 0, 1 / b)), ("F(a, b)", stats.f(a, b))):
        if 1e-200 < (t := float(peer.isf(tail))) < 1e200:
            assert float(number(f"1 - cdf({law}, t)", a=a, b=b, t=t)) == pytest.approx(peer.sf(t), rel=1e-8, abs=0)


def test_the_far_tail_does_not_cancel():
    truth = mpmath.gammainc(3.3, 900, regularized=True)
    assert abs(number("1 - cdf(Gamma(3.3, rate=1), 900)") / truth - 1) < 1e-12
    problem = symbayes.derive("X ~ Gamma(a, rate=1); assume c > 0; find E[X | X > c]")
    for c in (60, 900):
        (mean,) = problem.evaluate({"a": 3.3, "c": c}).values()
        assert mean == pytest.approx(float(mpmath.gammainc(4.3, c) / mpmath.gammainc(3.3, c)), rel=1e-9)
    problem = symbayes.derive("X ~ Gamma(a, rate=1); assume c > 0; find P(c < X < c + 1)")
    (between,) = problem.evaluate({"a": 3.3, "c": 60}).values()
    assert between == pytest.approx(stats.gamma.sf(60, 3.3) - stats.gamma.sf(61, 3.3), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        ("x[i] ~ Exponential(lambda); assume t > 0; find P(mean(x) <= t)", "cdf(Gamma(n, rate=lambda), n*t)"),
        ("X ~ StudentT(v); find P(X > c)", "1 - cdf(StudentT(v), c)"),
        ("X ~ Binomial(m, p); find P(X <= k)", "cdf(Binomial(m, p), k)"),
        ("X ~ Poisson(r); find P(X >= k)", "1 - cdf(Poisson(r), ceil(k) - 1)"),
        ("X ~ F(a, b); find P(X <= c)", "cdf(F(a, b), c)"),
        ("x[i] ~ Gamma(a, rate=1); assume t > 0; find P(max(x) <= t)", "cdf(Gamma(a, rate=1), t)^n"),
        ("X ~ Gamma(2, rate=1); find P(X > 1)", "2*exp(-1)"),
    ],
)
def test_closed_forms_read_as_in_a_book(problem, answer):
    (result,) = symbayes.derive(problem).results
    assert (plain(result.formula), list(result.conditions)) == (answer, [])


def _mean(peer, function, low, high):
    if hasattr(peer.dist, "pmf"):
        return sum(function(k) * peer.pmf(k) for k in range(300) if low < k <= high)
    low, high = max(low, peer.support()[0]), min(high, peer.support()[1])
    return integrate.quad(lambda x: function(x) * peer.pdf(x), low, high)[0]


@pytest.mark.parametrize(
    ("law", "values", "peer"),
    [
        ("Gamma(a, scale=b)", (2.7, 1.3), stats.gamma(2.7, 0, 1.3)),
        ("InverseGamma(a, b)", (3.7, 1.3), stats.invgamma(3.7, 0, 1.3)),
        ("Beta(a, b)", (2.7, 1.3), stats.beta(2.7, 1.3)),
        ("F(a, b)", (2.7, 7.3), stats.f(2.7, 7.3)),
        ("StudentT(a, loc=1, scale=b)", (4.5, 1.3), stats.t(4.5, 1, 1.3)),
        ("Weibull(shape=a, scale=b)", (2.7, 1.3), stats.weibull_min(2.7, 0, 1.3)),
        ("Binomial(a, b)", (9, 0.3), stats.binom(9, 0.3)),
        ("NegativeBinomial(a, b)", (2.7, 0.4), stats.nbinom(2.7, 0.4)),
        ("Poisson(a*b)", (2.7, 1.3), stats.poisson(2.7 * 1.3)),
    ],
)
def test_partial_moments(law, values, peer):
    c = 2.4 if hasattr(peer.dist, "pmf") else 0.6
    problem = symbayes.derive(f"X ~ {law}; assume c > 0, a > 0, b > 0; find E[X*1(X <= c)], E[X^2*1(X > c)]")
    found = problem.evaluate({"a": values[0], "b": values[1], "c": c})
    expected = _mean(peer, lambda x: x, -math.inf, c), _mean(peer, lambda x: x * x, c, math.inf)
    assert list(map(float, found.values())) == pytest.approx(expected, rel=1e-7)


def test_it_is_a_function_of_its_arguments():
    function = to_sympy(formula("cdf(Gamma(a, scale=b), 2*t)"))
    assert plain(from_sympy(function.subs(symbol("a"), 3))) == "cdf(Gamma(3, scale=b), 2*t)"
    point = {"a": 2.5, "b": 1.5, "t": 0.8}
    for name in ("t", "b"):
        ends = [number("cdf(Gamma(a, scale=b), 2*t)", **point | {name: point[name] + h}) for h in (-1e-6, 1e-6)]
        slope = value(from_sympy(function.diff(symbol(name))), Environment(point))
        assert float(slope) == pytest.approx(float(ends[1] - ends[0]) / 2e-6, rel=1e-6)


def test_answers_are_checked():
    problem = "x[i] ~ Exponential(lambda); assume t > 0; find P(mean(x) <= t)"
    assert symbayes.check(problem, "cdf(ChiSquared(2*n), 2*n*lambda*t)").status == "correct"
    assert symbayes.check(problem, "1 - cdf(Poisson(n*lambda*t), n - 1)").status == "correct"
    assert symbayes.check(problem, "1 - cdf(Poisson(n*lambda*t), n - 1) + t/10^80").status != "correct"
    assert symbayes.check(problem, "cdf(Gamma(n, rate=lambda), t)").status == "incorrect"
    assert symbayes.check(problem, "1 - cdf(Poisson(n*lambda*t), n)").status == "incorrect"
    far = "X ~ Gamma(a, rate=1); find P(X > 200)"
    assert symbayes.check(far, "cdf(InverseGamma(a, 1), 1/200)").status == "correct"


@pytest.mark.parametrize(
    "typed",
    [
        "Gamma(a, scale=b)",
        "ChiSquared(a)",
        "InverseGamma(a, b)",
        "Poisson(a)",
        "F(a, b)",
        "F(b, a)",
        "Binomial(9, p)",
        "NegativeBinomial(a, p)",
        "StudentT(a, loc=p, scale=b)",
    ],
)
def test_the_standard_form_has_the_same_value(typed):
    facts = Facts.of(map(formula, ("a > 0", "b > 0", "0 < p < 1", "0 < k < 9", "integer(k)")))
    function, point = formula(f"cdf({typed}, k)"), Environment({"a": 2.5, "b": 1.5, "p": 0.3, "k": 2}, calls=CALLS)
    standard = from_sympy(canonical(to_sympy(function), facts))
    assert standard != function
    assert float(value(standard, point)) == pytest.approx(float(value(function, point)), rel=1e-12)


@pytest.mark.parametrize("target", ["c", "sql"])
def test_other_targets_refuse_it(target):
    with pytest.raises(symbayes.SymbayesError, match="no exact way to compute the function cdf"):
        symbayes.export("x[i] ~ Bernoulli(p); p ~ Beta(2, 3); find P(p > 1/2 | x)", target)


@pytest.mark.parametrize("text", ["X ~ Poisson(2); find cdf(X, 1)", "find cdf(exp(2), 1)", "find cdf(pmf({0: 1}), 1)"])
def test_it_needs_a_family(text):
    with pytest.raises(symbayes.SymbayesError, match="cdf takes a"):
        symbayes.derive(text)
