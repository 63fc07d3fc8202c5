"""Tests, power and intervals, against SciPy and against simulation."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import symbayes
from symbayes.syntax.printing import prose_text

X, Y, Z = [4.1, 5.9, 6.3, 7.0, 5.2, 4.4], [6.5, 8.1, 5.8, 9.9], [5.0, 7.7, 6.1, 8.4, 9.0, 7.2]
T = [0.5, 1.0, 2.5, 3.0, 4.5, 6.0]
NORMAL = "x[i] ~ Normal(mu, s^2)"
POOLED = "x[i] ~ Normal(a, s^2); y[j] ~ Normal(b, s^2) for j in 1..m"
UNEQUAL = "x[i] ~ Normal(a, u^2); y[j] ~ Normal(b, v^2) for j in 1..m"
LINE = "x[i] ~ Normal(a + b*t[i], s^2)"


def number(model, question, **data):
    (found,) = symbayes.derive(f"{model}; find {question}").evaluate(data).values()
    return found


def result(model, question):
    return symbayes.derive(f"{model}; find {question}").results[-1]


def g_test(table):
    return stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").pvalue


SQUARES = 5 * np.var(X, ddof=1)
NAMED = {
    "z": (f"{NORMAL}; data s = 2", "mu = 4 vs mu > 4", {"x": X}, stats.norm.sf((np.mean(X) - 4) / 2 * 6**0.5)),
    "t": (NORMAL, "mu = 5", {"x": X}, stats.ttest_1samp(X, 5).pvalue),
    "t, with a bound on the spread": (f"{NORMAL}; assume s <= 1/2", "mu = 5", {"x": X}, stats.ttest_1samp(X, 5).pvalue),
    "no successes at all": ("j ~ Binomial(25, p); k ~ Binomial(30, q)", "p = q", {"j": 0, "k": 0}, 1),
    "t, turned round": (NORMAL, "5 <= mu vs 5 > mu", {"x": X}, stats.ttest_1samp(X, 5, alternative="less").pvalue),
    "t on the edge of the range": (
        f"{NORMAL}; assume mu <= 5",
        "mu = 5 vs mu != 5",
        {"x": X},
        stats.ttest_1samp(X, 5, alternative="less").pvalue,
    ),
    "pooled t of ordered means": (
        f"{POOLED}; assume a <= b",
        "a = b",
        {"x": X, "y": Y},
        stats.ttest_ind(X, Y, alternative="less").pvalue,
    ),
    "variance on the edge": (f"{NORMAL}; assume s >= 1/2", "s^2 = 1/4", {"x": X}, stats.chi2.sf(4 * SQUARES, 5)),
    "binomial on the edge": (
        "k ~ Binomial(10, p); assume p >= 1/2",
        "p = 1/2 vs p < 1/2 or p > 1/2",
        {"k": 8},
        stats.binom.sf(7, 10, 0.5),
    ),
    "t of a function": (
        NORMAL,
        "exp(-mu) = 0.01 vs exp(-mu) < 0.01",
        {"x": X},
        stats.ttest_1samp(X, math.log(100), alternative="greater").pvalue,
    ),
    "t in logarithms": ("x[i] ~ LogNormal(mu, s^2)", "mu = 1.5", {"x": X}, stats.ttest_1samp(np.log(X), 1.5).pvalue),
    "pooled t": (POOLED, "a = b vs a < b", {"x": X, "y": Y}, stats.ttest_ind(X, Y, alternative="less").pvalue),
    "t beside another sample": (UNEQUAL, "b = 6", {"x": X, "y": Y}, stats.ttest_1samp(Y, 6).pvalue),
    "variance": (NORMAL, "s = 1/2 vs s > 1/2", {"x": X}, stats.chi2.sf(4 * SQUARES, 5)),
    "F": (
        UNEQUAL,
        "u^2 = v^2 vs u^2 < v^2",
        {"x": X, "y": Y},
        stats.f.cdf(np.var(X, ddof=1) / np.var(Y, ddof=1), 5, 3),
    ),
    "slope": (LINE, "b = 0", {"x": X, "t": T}, stats.linregress(T, X).pvalue),
    "analysis of variance": (
        f"{POOLED}; z[i] ~ Normal(c, s^2)",
        "a = b = c",
        {"x": X, "y": Y, "z": Z},
        stats.f_oneway(X, Y, Z).pvalue,
    ),
    "binomial": (
        "k ~ Binomial(30, p)",
        "p = 0.4 vs p > 0.4",
        {"k": 17},
        stats.binomtest(17, 30, 0.4, "greater").pvalue,
    ),
    "Fisher's urn": (
        "k ~ Hypergeometric(population=40, successes=r, draws=9)",
        "r = 8 vs r > 8",
        {"k": 4},
        stats.hypergeom.sf(3, 40, 8, 9),
    ),
    "fit": (
        "(a, b, c) ~ Multinomial(p, q, r)",
        "p = 0.2 and q = 0.3",
        {"a": 9, "b": 20, "c": 21},
        stats.power_divergence([9, 20, 21], [10, 15, 25], lambda_=0).pvalue,
    ),
    "proportions": ("j ~ Binomial(25, p); k ~ Binomial(30, q)", "p = q", {"j": 0, "k": 5}, g_test([[0, 25], [5, 25]])),
}


@pytest.mark.parametrize(("model", "hypotheses", "data", "expected"), NAMED.values(), ids=NAMED)
def test_a_named_test_falls_out(model, hypotheses, data, expected):
    derivation = symbayes.derive(f"{model}; find PValue({hypotheses}), Test({hypotheses}, 5%)")
    assert list(derivation.evaluate(data).values()) == [pytest.approx(expected), expected <= 0.05]


N, DRAWS = 7, 40_000
# A model, the unknown with its true value, whether it is continuous, and how to draw each sample.
SAMPLERS = {
    "mean": (NORMAL, "mu", 2, True, lambda draw, shape: {"x": draw.normal(2, 3, shape)}),
    "deviation": (NORMAL, "s", 3, True, lambda draw, shape: {"x": draw.normal(2, 3, shape)}),
    "difference": (
        POOLED,
        "a - b",
        1,
        True,
        lambda draw, shape: {"x": draw.normal(3, 2, shape), "y": draw.normal(2, 2, (4, DRAWS))},
    ),
    "variances": (
        UNEQUAL,
        "u^2/v^2",
        4,
        True,
        lambda draw, shape: {"x": draw.normal(3, 2, shape), "y": draw.normal(0, 1, (4, DRAWS))},
    ),
    "intercept": (
        LINE,
        "a",
        1,
        True,
        lambda draw, shape: {"t": (t := np.arange(N)[:, None] + np.zeros(shape)), "x": draw.normal(1 + 2 * t, 3)},
    ),
    "rates": (
        "x[i] ~ Exponential(a); y[j] ~ Exponential(b) for j in 1..m",
        "a/b",
        2,
        True,
        lambda draw, shape: {"x": draw.exponential(1, shape), "y": draw.exponential(2, (4, DRAWS))},
    ),
    "scale": ("x[i] ~ Gamma(3, scale=c)", "c", 2, True, lambda draw, shape: {"x": draw.gamma(3, 2, shape)}),
    "own density": (
        "x[i] ~ density(k*x^(k - 1), 0 < x < 1); assume k > 0",
        "k",
        3,
        True,
        lambda draw, shape: {"x": draw.power(3, shape)},
    ),
    "radius": ("x[i] ~ Uniform(-c, c)", "c", 2, True, lambda draw, shape: {"x": draw.uniform(-2, 2, shape)}),
    "threshold": (
        "x[i] ~ density(exp(c - x), x > c)",
        "c",
        1,
        True,
        lambda draw, shape: {"x": 1 + draw.exponential(1, shape)},
    ),
    "coin": ("x[i] ~ Bernoulli(p)", "p", 0.55, False, lambda draw, shape: {"x": draw.binomial(1, 0.55, shape)}),
    "counts": ("x[i] ~ Poisson(r)", "r", 2, False, lambda draw, shape: {"x": draw.poisson(2, shape)}),
    "waits": ("x[i] ~ Geometric(p)", "p", 0.3, False, lambda draw, shape: {"x": draw.geometric(0.3, shape)}),
}


def simulated(model, question, sampler):
    samples = sampler(np.random.default_rng(5), (N, DRAWS))
    return symbayes.derive(f"{model}; find {question}").function()(**samples, axis=0)


def assert_share(happened, share, is_exact):
    error = 4 * math.sqrt(share * (1 - share) / DRAWS)
    assert np.mean(happened) < share + error
    assert np.mean(happened) > (share - error if is_exact else 0)


@pytest.mark.parametrize(("model", "target", "truth", "is_continuous", "sampler"), SAMPLERS.values(), ids=SAMPLERS)
def test_an_exact_test_has_its_size(model, target, truth, is_continuous, sampler):
    questions = ", ".join(f"Test({target} = {truth} vs {target} {op} {truth}, 20%)" for op in ("<", ">", "!="))
    for rejects in simulated(model, questions, sampler):
        assert_share(rejects, 0.2, is_continuous)


@pytest.mark.parametrize(("model", "target", "truth", "is_continuous", "sampler"), SAMPLERS.values(), ids=SAMPLERS)
def test_an_exact_interval_misses_equally_on_each_side(model, target, truth, is_continuous, sampler):
    low, high = simulated(model, f"Confidence({target}, 80%)", sampler)
    assert_share(low > truth, 0.1, is_continuous)
    assert_share(high < truth, 0.1, is_continuous)


@pytest.mark.parametrize("name", ["mean", "deviation", "scale", "own density", "radius", "threshold", "coin", "waits"])
def test_power_is_how_often_the_test_rejects(name):
    model, target, truth, _, sampler = SAMPLERS[name]
    for null, op in ((0.8 * truth, ">"), (1.2 * truth, "<"), (0.7 * truth, "!=")):
        asked = f"({target} = {null:.3f} vs {target} {op} {null:.3f}, 20%)"
        power = number(model, f"Power{asked}", n=N, **({"s": 3} if name == "mean" else {}), **{target: truth})
        assert np.mean(simulated(model, f"Test{asked}", sampler)) == pytest.approx(power, abs=0.01)


COIN = symbayes.derive("k ~ Binomial(m, p); find Confidence(p, 90%), PValue(p = p0), Test(p = p0, 10%)")


@settings(max_examples=25)
@given(st.integers(1, 400), st.floats(0, 1), st.floats(0.01, 0.99))
def test_the_interval_holds_what_the_test_does_not_reject(m, share, p0):
    k = round(share * m)
    (low, high), p_value, rejects = COIN.evaluate(k=k, m=m, p0=p0).values()
    assert (low, high) == pytest.approx(stats.binomtest(k, m).proportion_ci(0.9))
    assert rejects == (p_value <= 0.1) == (not low < p0 < high)


def test_the_power_of_t_is_noncentral():
    expected = stats.nct.sf(stats.t.ppf(0.95, 4999), 4999, 0.03 * 5000**0.5)
    assert number(NORMAL, "Power(mu = 0 vs mu > 0, 5%)", n=5000, mu=0.06, s=2) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "hypotheses", "data", "power"),
    [
        (f"{NORMAL}; data s = 3", "mu = 0 vs mu = -1", {}, lambda n: stats.norm.sf(stats.norm.isf(0.05) - n**0.5 / 3)),
        (NORMAL, "mu = 0 vs mu = 1", {"s": 2}, lambda n: stats.nct.sf(stats.t.isf(0.05, n - 1), n - 1, n**0.5 / 2)),
        (
            "k ~ Binomial(m, p)",
            "p = 0.5 vs p = 0.7",
            {},
            lambda m: stats.binom.sf(stats.binom.isf(0.05, m, 0.5), m, 0.7),
        ),
    ],
)
def test_a_sample_size_is_the_least_that_reaches_the_power(model, hypotheses, data, power):
    least = next(n for n in range(2, 500) if power(n) >= 0.8)
    assert number(model, f"SampleSize({hypotheses}, 5%, power=80%)", **data) == least


def test_a_profile_interval_maximises_over_the_other_unknown():
    def fall(scale):
        def cost(shape):
            return -stats.weibull_min.logpdf(X, shape, scale=scale).sum()

        shape, _, best = stats.weibull_min.fit(X, floc=0)
        restricted = optimize.minimize_scalar(cost, bounds=(0.1, 30), method="bounded").fun
        return 2 * (stats.weibull_min.logpdf(X, shape, scale=best).sum() + restricted)

    ends = number("x[i] ~ Weibull(shape=k, scale=c)", "Confidence(c, 95%)", x=X)
    assert ends[0] < ends[1]
    assert list(map(fall, ends)) == pytest.approx([stats.chi2.ppf(0.95, 1)] * 2, rel=1e-4)


def profile_ends(logarithm, other, estimate, lowest, highest):
    """Of `logarithm(target, nuisance)`, with the nuisance in the range that `other` gives for each target."""

    def profile(target):
        options = {"method": "bounded", "options": {"xatol": 1e-10}}
        return -optimize.minimize_scalar(lambda each: -logarithm(target, each), bounds=other(target), **options).fun

    def margin(target):
        return stats.chi2.ppf(0.95, 1) - 2 * (profile(estimate) - profile(target))

    return [end if margin(end) > 0 else optimize.brentq(margin, estimate, end) for end in (lowest, highest)]


TWO_COINS = "j ~ Binomial(10, p); k ~ Binomial(10, q)"
PROFILES = {
    "a ratio with no success": (
        TWO_COINS,
        "p/q",
        {"j": 0, "k": 5},
        lambda d, q: stats.binom.logpmf([0, 5], 10, [d * q, q]).sum(),
        lambda d: (0, 1),
        0,
        0,
        1,
    ),
    "a difference with no success": (
        TWO_COINS,
        "p - q",
        {"j": 0, "k": 5},
        lambda d, q: stats.binom.logpmf([0, 5], 10, [d + q, q]).sum(),
        lambda d: (max(0, -d), min(1, 1 - d)),
        -0.5,
        -0.999,
        0.9,
    ),
    "a typed likelihood": (
        "likelihood p^3*(1 - p)^17",
        "p",
        {},
        lambda p, _: stats.binom.logpmf(3, 20, p),
        lambda p: (0, 1),
        0.15,
        1e-6,
        0.99,
    ),
    "exposures": (
        "x[i] ~ Poisson(r*t[i])",
        "r",
        {"x": [1, 4], "t": [0.25, 0.5]},
        lambda r, _: stats.poisson.logpmf([1, 4], [r / 4, r / 2]).sum(),
        lambda r: (0, 1),
        20 / 3,
        1e-6,
        99,
    ),
    "rates that scale": (
        "x[i] ~ Exponential(r*t[i])",
        "r",
        {"x": [1, 2], "t": [1, 3]},
        lambda r, _: 2 * math.log(r) - 7 * r,
        lambda r: (0, 1),
        2 / 7,
        1e-6,
        99,
    ),
    "a root for an estimate": (
        "likelihood (2 + c)^61*(1 - c)^23*c^14; assume 0 < c < 1",
        "c",
        {},
        lambda c, _: 61 * math.log(2 + c) + 23 * math.log(1 - c) + 14 * math.log(c),
        lambda c: (0, 1),
        (1 + 10977**0.5) / 196,
        1e-6,
        0.99,
    ),
    "either sign": (
        NORMAL,
        "mu/s",
        {"x": [1, -2, 4, -1]},
        lambda d, s: stats.norm.logpdf([1, -2, 4, -1], d * s, s).sum(),
        lambda d: (0.1, 30),
        0.5 / 5.25**0.5,
        -3,
        3,
    ),
}


@pytest.mark.parametrize("row", PROFILES.values(), ids=PROFILES)
def test_a_profile_interval_keeps_to_the_range(row):
    model, target, data, *reference = row
    assert number(model, f"Confidence({target}, 95%)", **data) == pytest.approx(profile_ends(*reference), abs=1e-5)


def test_an_interval_reaches_the_edge_where_no_value_is_on_the_boundary():
    high = math.log(0.1 + stats.norm.ppf(0.975) / 2**0.5)
    assert number("x[i] ~ Normal(exp(c), 1)", "Confidence(c, 95%)", x=[0, 0.2]) == pytest.approx((-math.inf, high))


def test_an_estimate_on_the_edge_has_no_standard_error():
    for model in ("x[i] ~ Gamma(c, rate=1); assume c >= 50", "x[i] ~ Normal(c, 1); assume c >= 50"):
        assert result(f"{model}; data x = [1, 2, 0.5]", "SE(hat(c))").status == "undefined"


def test_a_profile_interval_reaches_past_a_second_peak():
    low, high = number("x[i] ~ Cauchy(c, 1)", "Confidence(c, 95%)", x=[-10, 10, 11, -10.5])
    assert low < -10.5 < 11 < high


def test_a_standard_error_is_from_the_observed_information():
    best = optimize.minimize_scalar(lambda c: -stats.cauchy.logpdf(X, c).sum(), bounds=(4, 7), method="bounded").x
    below, at, above = (stats.cauchy.logpdf(X, best + step).sum() for step in (-1e-3, 0, 1e-3))
    expected = 1e-3 / math.sqrt(2 * at - below - above)
    assert number("x[i] ~ Cauchy(c, 1)", "SE(hat(c))", x=X) == pytest.approx(expected, rel=1e-4)


def test_a_question_takes_an_estimate():
    expected = 4 - 2 * stats.norm.logpdf(X, np.mean(X), np.std(X)).sum()
    assert number(NORMAL, "4 - 2*LogLikelihood(hat(mu), hat(s^2))", x=X) == pytest.approx(expected)
    shape, _, scale = stats.gamma.fit(X, floc=0)
    expected = stats.gamma.logpdf(X, shape, scale=scale).sum()
    assert number("x[i] ~ Gamma(a, rate=b)", "LogLikelihood(hat(a), hat(b))", x=X) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "question", "is_approximate"),
    [
        (NORMAL, "Confidence(mu, 95%)", False),
        (NORMAL, "WaldInterval(mu, 95%)", True),
        (UNEQUAL, "PValue(a = b)", True),
        ("x[i] ~ Gamma(a, rate=b)", "Confidence(a, 95%)", True),
        ("j ~ Binomial(m, p); k ~ Binomial(m, q)", "SampleSize(p = q vs p > q, 5%, power=80%)", True),
        ("j ~ Binomial(m, p); k ~ Binomial(m, q)", "2*PValue(p = q)", True),
    ],
)
def test_an_approximation_says_so(model, question, is_approximate):
    assert ("approximate" in prose_text(result(model, question).reason)) == is_approximate


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("Test(p = 2 vs p > 2, 5%)", "p = 2 cannot hold"),
        ("Test(p = 1 vs p > 1, 5%)", "p > 1 cannot hold"),
        ("PValue(p <= 0.5 vs p >= 0.5)", "overlap"),
        ("PValue(p = 0.5 vs p > 0.3)", "overlap"),
        ("PValue(p = 0.5 vs p = 1/2)", "overlap"),
        ("Test(p = 0.5, 5)", "between 0 and 1"),
        ("Test(p = 0.5)", "and a level"),
        ("SampleSize(p = 0.5 vs p = 0.6, 5%, power=80)", "between 0 and 1"),
        ("PValue(mean(x) = 0.5)", "speaks of the data"),
        ("Test(p, 5%)", "takes a hypothesis first"),
    ],
)
def test_a_bad_hypothesis_is_a_clear_error(question, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        result("x[i] ~ Bernoulli(p)", question)


@pytest.mark.parametrize(
    ("model", "question"),
    [
        ("x[i] ~ Uniform(a, b)", "PValue(b = 1)"),
        ("x[i] ~ Poisson(a); y[i] ~ Poisson(b)", "PValue(a = 0 and b = 1)"),
        ("x[i] ~ Bernoulli(p)", "Test(p = p0 vs p = p1, 5%)"),
        ("x[i] ~ Bernoulli(p)", "Confidence(p*(1 - p), 95%)"),
    ],
)
def test_what_the_theory_does_not_cover_is_unsolved(model, question):
    assert result(model, question).status == "unsolved"


def test_a_power_curve_passes_through_the_size():
    (step,) = symbayes.derive(f"{NORMAL}; data n = 9, s = 3; plot Power(mu = 1 vs mu != 1, 5%)").steps
    (curve,) = step.figure.curves
    assert np.interp(1, curve.x, curve.y) == pytest.approx(0.05, abs=1e-3)
    assert min(curve.y[0], curve.y[-1]) > 0.99


@pytest.mark.parametrize(
    ("model", "hypotheses", "k", "rejects"),
    [
        ("k ~ Binomial(4, p)", "p = 1/2 vs p > 1/2", 4, False),
        ("k ~ Binomial(4, p)", "p = 0 vs p > 0", 1, True),
        ("k ~ Uniform{1, N}", "N = 5 vs N > 5", 6, True),
    ],
)
def test_a_test_of_size_zero_rejects_just_what_the_null_hypothesis_rules_out(model, hypotheses, k, rejects):
    question = f"Test({hypotheses}, 5%)"
    assert number(model, question, k=k) == rejects
    assert "rejects no data that are possible under the null" in prose_text(result(model, question).reason)


@pytest.mark.parametrize("before", ["", "estimate a, b; "])
def test_an_estimate_that_leaves_a_bound_aside_says_so(before):
    model = "x[i] ~ Normal(a, 1); y[i] ~ Normal(b, 1); assume a >= b"
    derivation = symbayes.derive(f"{model}; {before}find PValue(a = b vs a > b)")
    assert "First, leaving a ≥ b aside, maximum likelihood gives" in str(derivation)
    assert not [finding for finding in map(str, derivation.audit()) if finding.startswith("fails")]
