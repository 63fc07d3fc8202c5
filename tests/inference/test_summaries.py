"""Generating functions, shapes, quantiles, modes and fixed constants, against SciPy and against enumeration."""

from fractions import Fraction
from itertools import accumulate
from math import exp, log, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import symbayes
from symbayes.errors import NoEstimate
from symbayes.inference import summaries


def numbers(text, **data):
    return [float(each) for each in symbayes.derive(text).evaluate(data).values()]


def only(text):
    (result,) = symbayes.derive(text).to_dict()["results"]
    return result


CONTINUOUS = [
    ("Normal(a, sd=b)", stats.norm(3.5, 2)),
    ("LogNormal(a, sd=1/b)", stats.lognorm(0.5, scale=exp(3.5))),
    ("Gamma(a, rate=b)", stats.gamma(3.5, scale=0.5)),
    ("InverseGamma(a, b)", stats.invgamma(3.5, scale=2)),
    ("Beta(a, b)", stats.beta(3.5, 2)),
    ("Laplace(a, b)", stats.laplace(3.5, 2)),
    ("Cauchy(a, b)", stats.cauchy(3.5, 2)),
    ("Logistic(a, b)", stats.logistic(3.5, 2)),
    ("Gumbel(a, b)", stats.gumbel_r(3.5, 2)),
    ("Weibull(shape=a, scale=b)", stats.weibull_min(3.5, scale=2)),
    ("Pareto(shape=a, scale=b)", stats.pareto(3.5, scale=2)),
    ("StudentT(a, loc=b)", stats.t(3.5, 2)),
]
DISCRETE = [
    ("Poisson(20*p)", stats.poisson(6.2)),
    ("Binomial(5, p)", stats.binom(5, 0.31)),
    ("Geometric(p)", stats.geom(0.31)),
    ("NegativeBinomial(4, p)", stats.nbinom(4, 0.31)),
    ("Bernoulli(p)", stats.bernoulli(0.31)),
]


@pytest.mark.parametrize(("family", "twin"), CONTINUOUS, ids=[family for family, _ in CONTINUOUS])
def test_quantiles_and_modes_of_densities(family, twin):
    derivation = symbayes.derive(f"X ~ {family}; find Median(X), Quantile(X, q), Mode(X)")
    assert {result.status for result in derivation} == {"determined"}
    peak = optimize.minimize_scalar(
        lambda x: -twin.pdf(x), bounds=twin.ppf([1e-9, 0.9]) if "Cauchy" not in family else (0, 9)
    )
    for level in (0.15, 0.8):
        median, quantile, mode = derivation.evaluate({"a": 3.5, "b": 2, "q": level}).values()
        assert [median, quantile] == pytest.approx(twin.ppf([0.5, level]))
        assert mode == pytest.approx(peak.x, abs=1e-3)


@pytest.mark.parametrize(("family", "twin"), DISCRETE, ids=[family for family, _ in DISCRETE])
def test_summaries_of_counts(family, twin):
    asked = "Median(X), Quantile(X, 0.9), Mode(X), Skewness(X), Kurtosis(X), MGF(X, 0.1), PGF(X, 0.5)"
    values, (skewness, excess) = np.arange(600), twin.stats("sk")
    masses = twin.pmf(values)
    expected = [
        *twin.ppf([0.5, 0.9]),
        masses.argmax(),
        skewness,
        excess + 3,
        masses @ np.exp(0.1 * values),
        masses @ 0.5**values,
    ]
    assert numbers(f"X ~ {family}; find {asked}", p=0.31) == pytest.approx(expected)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.dictionaries(st.integers(-5, 9), st.integers(1, 4), min_size=2, max_size=5), st.integers(1, 9), st.booleans())
def test_tables_by_enumeration(weights, tenths, is_stated):
    masses = {value: Fraction(weights[value], sum(weights.values())) for value in sorted(weights)}
    stated = "; ".join(f"P(X = {value}) = {mass}" for value, mass in masses.items())
    law = stated if is_stated else "X ~ pmf({" + ", ".join(f"{value}: {mass}" for value, mass in masses.items()) + "})"
    quantile, mode = symbayes.derive(f"{law}; find Quantile(X, {tenths}/10), Mode(X)")
    totals = zip(masses, accumulate(masses.values()), strict=True)
    assert quantile.value == next(value for value, total in totals if 10 * total >= tenths)
    tops = [value for value, mass in masses.items() if mass == max(masses.values())]
    assert (mode.status, mode.value) == (("not-unique", None) if tops[1:] else ("determined", tops[0]))


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=3).filter(
        lambda ends: any(map(any, ends))
    )
)
def test_piecewise_linear_densities_by_quadrature(ends):
    area = Fraction(sum(map(sum, ends)), 2)
    formula = "0"
    for k, (left, right) in reversed(list(enumerate(ends))):
        formula = f"({left} + ({right - left})*(x - {k}))/({area}) if x < {k + 1} else ({formula})"

    def density(x):
        left, right = ends[int(x)]
        return (left + (right - left) * (x % 1)) / area

    derivation = symbayes.derive(f"X ~ density({formula}, 0 < x < {len(ends)}); find Quantile(X, q)")
    for level in (0.13, 0.52, 0.91):
        (point,) = derivation.evaluate({"q": level}).values()
        assert integrate.quad(density, 0, point, points=[1, 2])[0] == pytest.approx(level)


Z = stats.norm.ppf


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        ("X ~ Uniform(a, b); find M_X(t)", {"a": 1, "b": 3, "t": 0}, [1]),
        (
            "x[i] ~ pmf({-1: 0.7, 1: 0.3}); find MGF(mean(x), t)",
            {"n": 4, "t": 2},
            [(0.7 * exp(-0.5) + 0.3 * exp(0.5)) ** 4],
        ),
        ("X ~ Exponential(2); Y ~ Exponential(3); find K_{X + Y}(t)", {"t": 1}, [log(3)]),
        (
            "X ~ Exponential(2); find Median(X | X > a), Quantile(X | X > 1, 0.75)",
            {"a": 3},
            [3 + log(2) / 2, 1 + log(2)],
        ),
        ("X ~ Exponential(2); find Median(X | X > a)", {"a": -3}, [log(2) / 2]),
        (
            "x[i] ~ Exponential(2); find Median(max(x)), Mode(max(x))",
            {"n": 5},
            [stats.expon.ppf(0.5**0.2) / 2, log(5) / 2],
        ),
        ("X ~ density(3*x^2/2, -1 < x < 1); find Quantile(X, q)", {"q": 0.2}, [-(0.6 ** (1 / 3))]),
        ("X ~ density(c*(x^2 + x), 0 < x < 1); find median(X)", {}, [max(np.roots([4, 6, 0, -5]).real)]),
        ("X ~ density(1/2 if x < 1 else (0 if x < 2 else 1/2), 0 < x < 3); find Median(X)", {}, [1]),
        ("X ~ Poisson(3.5); find Median(X/2), Mode(-X/2), IQR(X)", {}, [1.5, -1.5, 3]),
        (
            "X[i] ~ Uniform(0, 1) for i in 1..3; find Var(Median(X)), Var(median(X)), Median(X[1])",
            {},
            [0.05, 0.05, 0.5],
        ),
        (
            "x[i] ~ Poisson(r); r ~ Gamma(2, rate=1); find Median(r | x), Mode(r | x)",
            {"x": [3, 1, 4]},
            [stats.gamma.median(10) / 4, 2.25],
        ),
        (
            "x[i] ~ Normal(0, s^2); s^2 ~ InverseGamma(3, 2); find Median(s^2 | x)",
            {"x": [1, 3]},
            [7 * stats.invgamma.median(4)],
        ),
        (
            "X ~ Normal(mu, sd=2); P(X < 10) = 0.975; find mu, P(X < 8)",
            {},
            [10 - 2 * Z(0.975), stats.norm.cdf(Z(0.975) - 1)],
        ),
        ("Z ~ N(0, 1); P(abs(Z) < c) = 0.95; find c", {}, [Z(0.975)]),
        ("X ~ Normal(m, s^2); P(X < 10) = 0.2; P(X > 20) = 0.1; find s", {}, [10 / (Z(0.9) - Z(0.2))]),
        ("T ~ StudentT(5); P(abs(T) > c) = 0.05; find c", {}, [stats.t.ppf(0.975, 5)]),
        ("X ~ ChiSquared(5); P(X > c) = 0.05; find c", {}, [stats.chi2.isf(0.05, 5)]),
        ("X ~ Gamma(3, rate=b); Median(X) = 2; find b", {}, [stats.gamma.median(3) / 2]),
        ("X ~ Binomial(m, p); E[X] = 6; Var(X) = 4.2; find m, p", {}, [20, 0.3]),
        ("X ~ density(2*x, 0 < x < 1); P(X < c) = 0.25; find c", {}, [0.5]),
        ("X ~ density(x if x < 1 else 2 - x, 0 < x < 2); P(X < c) = 0.1; find c", {}, [sqrt(0.2)]),
        ("X ~ Bernoulli(p); Var(X) = 0.21; find Kurtosis(X)", {}, [1 / 0.21 - 3]),
    ],
)
def test_values(text, data, expected):
    assert numbers(text, **data) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("X ~ Cauchy(0, 1); assume t > 0; find MGF(X, t)", "undefined", "does not exist"),
        ("X ~ LogNormal(m, s^2); assume t > 0; find MGF(X, t)", "undefined", "does not exist"),
        ("X ~ Cauchy(0, 1); find MGF(X, t)", "unsolved", "t != 0"),
        ("X ~ Poisson(3); find Mode(X)", "not-unique", "2 and 3"),
        ("X ~ Poisson(r); data r = 3; find Mode(X)", "not-unique", "2 and 3"),
        ("X ~ Uniform(0, 2); find Mode(X)", "not-unique", "from 0 to 2"),
        ("X ~ density(3*x^2/2, -1 < x < 1); find Mode(X)", "not-unique", "−1 and 1"),
        ("X ~ Beta(1/2, 2); find Mode(X)", "no-maximum", "without bound"),
        ("X ~ Bernoulli(p); Var(X) = 0.21; find p", "undetermined", "7/10"),
        ("X ~ Uniform(0, 2); P(X > c) = 1; find c", "undetermined", "c ≤ 0"),
        ("X ~ Uniform(0, b); P(X < 2) = 1; find b", "undetermined", "b ≤ 2"),
        ("X ~ Binomial(m, p); E[X] = 6; Var(X) = 4.1; find m", "inconsistent", "No value"),
        ("X in {1, 2, 3}; Median(X) = 3; find P(X = 3)", "unsolved", "median"),
        ("X ~ N(0, 1); Y ~ N(0, 1); Cov(X, Y) = 0.5; find Quantile(X + Y, 0.9)", "unsolved", "Cov"),
        ("X ~ Exponential(r); prove Median(X) < E[X]", "proved", ""),
        ("X ~ Exponential(r); prove Mode(X) = 1/r", "refuted", ""),
    ],
)
def test_statuses(text, status, words):
    result = only(text)
    assert result["status"] == status
    assert words in (result.get("reason") or "")


def test_a_tie_on_data_is_no_number():
    with pytest.raises(NoEstimate, match="2 and 3"):
        numbers("X ~ Poisson(r); find Mode(X)", r=3)


@pytest.mark.parametrize(
    ("asked", "words"),
    [("MGF(x[1])", "2 arguments"), ("Quantile(x[1], 1.5)", "between 0 and 1"), ("Mode(x)", r"such as x\[1\]")],
)
def test_what_is_refused(asked, words):
    with pytest.raises(symbayes.SymbayesError, match=words):
        symbayes.derive(f"x[i] ~ Normal(0, 1); find {asked}")


@pytest.mark.parametrize("law", ["density(3*x*(2 - x)/4, 0 < x < 2)", "Poisson(3.5)", "pmf({0: 0.2, 1: 0.5, 4: 0.3})"])
def test_the_audit_notices_a_wrong_summary(law, monkeypatch):
    text = f"X ~ {law}; find Median(X), Mode(X)"
    assert symbayes.derive(text).audit() == []
    answer = summaries.Answer
    monkeypatch.setattr(summaries, "Answer", lambda formula: answer(formula * 101 / 100))
    failed = {finding.place for finding in symbayes.derive(text).audit() if finding.fails}
    assert failed == {"the result Median(X)", "the result Mode(X)"}


@pytest.mark.parametrize(("answer", "status"), [("0.746", "correct"), ("0.5", "incorrect"), ("0.77", "incorrect")])
def test_a_searched_median_is_marked_by_its_number(answer, status):
    assert symbayes.check("X ~ density(c*(x^2 + x), 0 < x < 1); find Median(X)", answer).status == status


def test_a_critical_value_leaves_the_sample_independent():
    found = symbayes.derive("x[i] ~ Normal(0, 1); P(mean(x) > c) = 0.05; find c").evaluate(n=4)
    assert found == {"c": pytest.approx(stats.norm.ppf(0.95) / 2)}
