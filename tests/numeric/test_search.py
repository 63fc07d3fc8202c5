"""Implicit estimates against SciPy's densities under a plain optimiser, and against brute force."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import symbayes

derived = cache(symbayes.derive)
LOGISTIC = "y[i] ~ Bernoulli(1/(1 + exp(-a - b*t[i])))"
COUNTS = "y[i] ~ Poisson(exp(a + b*t[i]))"
SINE = "y[i] ~ Normal(sin(w*t[i]), 1)"
MIXTURE = "x[i] ~ density((exp(-(x - a)^2/2) + exp(-(x - b)^2/2))/(2*sqrt(2*pi))); estimate a, b"
TRUNCATED = "x[i] ~ density(r*exp(-r*x)/(1 - exp(-r)), 0 < x < 1); assume r > 0; estimate r"
KUMARASWAMY = "x[i] ~ density(a*b*x^(a - 1)*(1 - x^a)^(b - 1), 0 < x < 1); assume a > 0, b > 0; estimate a, b"
SHIFTED = "x[i] ~ density(exp(-(log(x - c) - m)^2/(2*v))/((x - c)*sqrt(2*pi*v)), x > c); assume v > 0; estimate m, v, c"
T, Y = np.array([-1.2, -0.7, -0.1, 0.3, 0.8, 1.1, 1.9]), np.array([0, 1, 0, 0, 1, 1, 1])
K, U = np.array([0, 3, 1, 0, 9, 4, 14]), np.array([0.1, 0.35, 0.05, 0.6, 0.25, 0.4, 0.15])


def fit(model, **data):
    return np.array(list(derived(model).evaluate(data).values()))


def climbed(log_density, start):
    with np.errstate(all="ignore"):
        options = {"xatol": 1e-9, "fatol": 1e-13}
        return optimize.minimize(lambda at: -log_density(*at).sum(), start, method="Nelder-Mead", options=options).x


@pytest.mark.parametrize(
    ("model", "data", "log_density", "start"),
    [
        ("x[i] ~ Beta(a, b)", {"x": U}, lambda a, b: stats.beta.logpdf(U, a, b), [1, 1]),
        ("x[i] ~ StudentT(nu)", {"x": T**3}, lambda nu: stats.t.logpdf(T**3, nu), [1]),
        ("x[i] ~ NegativeBinomial(r, p); estimate r, p", {"x": K}, lambda *at: stats.nbinom.logpmf(K, *at), [1, 0.2]),
        (TRUNCATED, {"x": U}, lambda r: stats.truncexpon.logpdf(U, r, scale=1 / r), [1]),
        (KUMARASWAMY, {"x": U}, lambda a, b: np.log(a * b * U ** (a - 1) * (1 - U**a) ** (b - 1)), [1, 2]),
        (LOGISTIC, {"y": Y, "t": T}, lambda a, b: stats.bernoulli.logpmf(Y, special.expit(a + b * T)), [1, 1]),
        (
            "y[i] ~ Bernoulli(Phi(a + b*t[i]))",
            {"y": Y, "t": T},
            lambda a, b: stats.bernoulli.logpmf(Y, special.ndtr(a + b * T)),
            [1, 1],
        ),
        (COUNTS, {"y": K, "t": T}, lambda a, b: stats.poisson.logpmf(K, np.exp(a + b * T)), [1, 1]),
        (
            MIXTURE + "; assume a < b",
            {"x": 3 * T},
            lambda *at: special.logsumexp(stats.norm.logpdf(3 * T, np.c_[at,]), 0),
            [-2, 3],
        ),
        ("y[i] ~ Laplace(a + b*t[i], 1)", {"y": K, "t": T}, lambda a, b: -abs(K - a - b * T), [3, 3]),
    ],
)
def test_agrees_with_an_optimiser(model, data, log_density, start):
    np.testing.assert_allclose(fit(model, **data), climbed(log_density, climbed(log_density, start)), rtol=1e-5)


@pytest.mark.parametrize("size", [15, 5000])
@pytest.mark.parametrize(
    ("family", "peer"), [("Cauchy", stats.cauchy), ("Logistic", stats.logistic), ("Gumbel", stats.gumbel_r)]
)
def test_units_and_origin_do_not_matter(family, peer, size):
    x = peer.rvs(size=size, random_state=1)
    expected = climbed(lambda loc, scale: peer.logpdf(x, loc, scale), [0.1, 1])
    for origin, unit in ((0, 1e-9), (0, 1e9), (1e6, 1)):
        found = fit(f"x[i] ~ {family}(m, s)", x=origin + unit * x)
        np.testing.assert_allclose((found - [origin, 0]) / unit, expected, atol=1e-6)


@settings(max_examples=40)
@given(st.lists(st.integers(-3000, 3000), min_size=1, max_size=9))
def test_no_point_beats_the_cauchy_maximum(hundredths):
    x = np.array(hundredths) / 100
    grid = np.linspace(-30, 30, 6001)
    heights = -np.log1p((x - grid[:, None]) ** 2).sum(axis=1)
    try:
        (found,) = fit("x[i] ~ Cauchy(m, 1)", x=x)
    except symbayes.NoEstimate:
        assert np.ptp(grid[heights > heights.max() - 1e-4]) > 0.02
    else:
        assert -np.log1p((x - found) ** 2).sum() >= heights.max() - 1e-12


def test_closed_bounds_and_integers():
    np.testing.assert_allclose(fit(COUNTS + "; assume b <= 0", y=K, t=T), [np.log(K.mean()), 0])
    x = np.array([5, 7, 8, 6, 9, 7, 4, 8])
    best = max(range(9, 200), key=lambda size: stats.binom.logpmf(x, size, x.mean() / size).sum())
    np.testing.assert_allclose(fit("x[i] ~ Binomial(N, p); estimate N, p", x=x), [best, x.mean() / best])


@pytest.mark.parametrize(
    ("model", "data", "status"),
    [
        (LOGISTIC, {"y": T > 0, "t": T}, "no-maximum"),
        (LOGISTIC, {"y": [0, 0, 1, 1], "t": [1, 2, 2, 3]}, "no-maximum"),
        (LOGISTIC, {"y": [0, 1, 1, 1], "t": [0, 0, 1, 1]}, "no-maximum"),
        (LOGISTIC, {"y": [0, 1, 0, 1], "t": [2] * 4}, "not-unique"),
        (COUNTS + "; assume b < 0", {"y": K, "t": T}, "no-maximum"),
        (TRUNCATED, {"x": 1 - U}, "no-maximum"),
        ("x[i] ~ StudentT(nu)", {"x": U}, "no-maximum"),
        ("x[i] ~ NegativeBinomial(r, p); estimate r, p", {"x": [3, 4, 4, 5]}, "no-maximum"),
        ("x[i] ~ Gamma(a, rate=b)", {"x": [0.1] * 3}, "no-maximum"),
        ("x[i] ~ Cauchy(m, 1)", {"x": [-3, 3]}, "not-unique"),
        ("x[i] ~ Cauchy(m, s)", {"x": [1, 3]}, "not-unique"),
        (LOGISTIC, {"y": [1] * 5, "t": [50.2, 50.1, 50, 50.3, 50.2]}, "no-maximum"),
        (MIXTURE, {"x": 3 * T}, "not-unique"),
        ("y[i] ~ Laplace(b*t[i], 1)", {"y": [1, 2, 3, 4], "t": [1] * 4}, "not-unique"),
    ],
)
def test_no_estimate(model, data, status):
    with pytest.raises(symbayes.NoEstimate) as refusal:
        fit(model, **data)
    assert refusal.value.status == status


@pytest.mark.parametrize(
    ("model", "x"),
    [
        ("x[i] ~ Gamma(a, rate=b)", np.random.default_rng(0).gamma(1e9, 1, 50)),
        ("x[i] ~ Gamma(a, rate=b)", np.random.default_rng(0).gamma(1e12, 1, 50)),
        (SHIFTED, U),
        ("x[i] ~ Cauchy(m, s)", [100, 200, 300, 300]),
    ],
)
def test_what_floating_point_hides_gets_no_verdict(model, x):
    with pytest.raises(symbayes.SymbayesError) as refusal:
        fit(model, x=x)
    assert not isinstance(refusal.value, symbayes.NoEstimate)


@pytest.mark.parametrize(
    ("model", "x", "expected"),
    [
        ("x[i] ~ Bernoulli(p*q); assume 0 <= p <= 1, 0 <= q <= 1; estimate p, q", [1, 1], [1, 1]),
        ("x[i] ~ Binomial(N, p); estimate N, p", [3, 3, 3], [3, 1]),
        ("x[i] ~ density(1/(x*log(b/a)), a <= x <= b); assume 0 < a < b; estimate a, b", [0.8, 2.5, 4.2], [0.8, 4.2]),
    ],
)
def test_a_maximum_in_a_corner_is_attained(model, x, expected):
    assert fit(model, x=x).tolist() == expected


@pytest.mark.parametrize("centre", [-0.7, 13.9, 137.9, -4321.5])
def test_a_rippled_likelihood_far_from_any_start(centre):
    grid = centre + np.linspace(-3, 3, 60001)
    best = grid[np.argmax(30 * np.cos(5 * grid) - (grid - centre) ** 2)]
    assert fit("loglikelihood 30*cos(5*t) - (t - c)^2; estimate t", c=centre) == pytest.approx([best], abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_highest_of_many_narrow_maxima(seed):
    """With so small a scale, the line through any two of the points is next to a maximum."""
    draws = np.random.default_rng(seed)
    t = draws.uniform(1, 5, 15)
    y = draws.normal(2 * t, 3)

    def height(a, b):
        return stats.cauchy.logpdf(y, a + b * t, 0.01).sum()

    lines = (np.polyfit(t[pair,], y[pair,], 1)[::-1] for pair in combinations(range(15), 2))
    found = fit("y[i] ~ Cauchy(a + b*t[i], 0.01)", y=y, t=t)
    assert height(*found) >= max(height(*line) for line in lines)


def test_a_long_sample_with_a_maximum_at_every_value_gets_no_verdict():
    with pytest.raises(symbayes.SymbayesError, match="too many local maxima"):
        fit("x[i] ~ Cauchy(m, 0.000001)", x=np.random.default_rng(0).normal(0, 10, 21_000))


def test_a_residual_may_be_exactly_zero():
    t = np.arange(0, 200, 2.5)
    y = np.round(5 * np.exp(-((t - 81.2) ** 2)), 6)
    assert fit("y[i] ~ Normal(5*exp(-(t[i] - m)^2), 1)", y=y, t=t) == pytest.approx([81.2], abs=1e-5)


def test_a_sample_of_several_blocks():
    x = 3 * np.random.default_rng(0).weibull(1.5, 70_001)
    shape = optimize.brentq(lambda k: 1 / k + np.log(x).mean() - np.average(np.log(x), weights=x**k), 1, 2)
    expected = [shape, np.mean(x**shape) ** (1 / shape)]
    np.testing.assert_allclose(fit("x[i] ~ Weibull(shape=k, scale=s)", x=x), expected, rtol=1e-10)
    places = np.arange(1, len(x) + 1)
    np.testing.assert_allclose(fit("x[i] ~ Normal(a*i + b, 1)", x=x), np.polyfit(places, x, 1), rtol=1e-8)
    assert fit("x[i] ~ Normal(m, 1); find max(x[i] - x[1])", x=x) == pytest.approx([x.max() - x[0]])


def test_the_index_as_a_covariate():
    np.testing.assert_allclose(fit("y[i] ~ Poisson(exp(a + b*i))", y=K), fit(COUNTS, y=K, t=range(1, 8)))


def test_a_shifted_index_is_refused_with_what_to_type():
    with pytest.raises(symbayes.SymbayesError, match=r"y\[i - 1\] reaches past .* lag\[i\]"):
        fit("y[i] ~ Normal(a*y[i - 1], 1)", y=T)


@pytest.mark.parametrize("place", [431.7, 520.2, 666.6])
def test_a_narrow_line_in_a_long_spectrum(place):
    t = np.linspace(400, 700, 300)
    y = np.random.default_rng(0).normal(5 * np.exp(-((t - place) ** 2) / 2), 0.3)
    expected = climbed(lambda a, m: stats.norm.logpdf(y, a * np.exp(-((t - m) ** 2) / 2)), [5, place])
    np.testing.assert_allclose(fit("y[i] ~ Normal(a*exp(-(t[i] - m)^2/2), 1)", y=y, t=t), expected, rtol=1e-6)


@pytest.mark.parametrize("more", ["", ", t >= 0"])
def test_a_ridge_that_starts_on_a_bound_is_not_unique(more):
    d = symbayes.derive(f"loglikelihood -(u*t)^2 + log(1 - t^2); assume u >= 1{more}; estimate u, t")
    assert [result.status for result in d] == ["not-unique"] * 2


@pytest.mark.parametrize("seed", range(3))
def test_a_frequency_among_thousands_of_peaks(seed):
    draws = np.random.default_rng(seed)
    t, w = draws.uniform(0, 1000, 40), draws.uniform(0, 50)
    y = draws.normal(np.sin(w * t), 0.3)
    assert fit(SINE + "; assume 0 <= w <= 50", y=y, t=t) == pytest.approx([w], abs=1e-3)


def test_a_weak_wave_beats_every_point_of_its_periodogram():
    draws = np.random.default_rng(0)
    t = draws.uniform(0, 60, 30)
    y = draws.normal(7 + 0.5 * np.sin(3 * t + 1))
    model = "y[i] ~ Normal(a*sin(w*t[i] + f) + b, 1); assume 1 <= w <= 9, a > 0, 0 <= f < 2*pi; estimate a, w, f, b"
    a, w, f, b = fit(model, y=y, t=t)
    designs = (np.c_[np.sin(each * t), np.cos(each * t), t**0] for each in np.linspace(1, 9, 4000))
    least = min(np.linalg.lstsq(design, y)[1][0] for design in designs)
    assert np.sum((y - a * np.sin(w * t + f) - b) ** 2) <= least


def test_an_unbounded_frequency_needs_a_prior_or_is_refused():
    data = {"y": np.sin(17 * T * np.e**T), "t": T * np.e**T}
    assert fit(SINE + "; w ~ Normal(15, var=100)", **data) == pytest.approx([17], abs=1e-2)
    with pytest.raises(symbayes.SymbayesError, match="oscillates too often in w"):
        fit(SINE, **data)
    with pytest.raises(symbayes.NoEstimate, match=r"repeats as w grows by 6\.28319"):
        fit(SINE + "; assume w > 0", y=np.sin(2 * K), t=K)


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        ("-t^2/100 + 100*exp(-10^6*(t^3 - c)^2); estimate t", [np.cbrt(7.3)]),
        ("-t^2/100 + 50*tanh(1000*(t - c)) - 50*tanh(1000*(t - c - 0.01)); estimate t", [7.305]),
        ("-a^2 - b^2 + 900*exp(-10^4*((a - c)^2 + (a + b - 2)^2)); estimate a, b", [7.3, -5.3]),
    ],
)
def test_a_narrow_peak_that_no_datum_points_to(objective, expected):
    assert fit(f"loglikelihood {objective}", c=7.3) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        ("x[i] ~ Normal(m^3, 1)", {"x": [-1, 1]}, [0]),
        ("x[i] ~ Normal((m - 2.5)^3, 1)", {"x": [-1, 1]}, [2.5]),
        ("x[i] ~ Normal(m - sin(m), 1); assume -9 <= m <= 9", {"x": [-1, 1]}, [0]),
        ("y[i] ~ Normal(a^3 + b*t[i], 1)", {"y": [-2, 1, 1, 0], "t": [-1, 0, 0, 1]}, [0, 1]),
    ],
)
def test_a_flat_top_is_placed_by_its_slope(model, data, expected):
    assert fit(model, **data) == pytest.approx(expected, abs=1e-12)
    assert derived(model).function()(**data) == pytest.approx(expected, abs=1e-12)
