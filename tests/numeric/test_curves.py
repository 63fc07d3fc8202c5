import numpy as np
import pytest
from scipy import stats

import symbayes
from symbayes.syntax.printing import prose_text

COIN = (
    "likelihood theta^T (1 - theta)^H; theta ~ Beta({}, {}); data T = {}, H = {}; plot Prior(theta), Posterior(theta)"
)


def plotted(problem):
    return symbayes.derive(problem).solved.solutions[-1]


def chart_of(problem):
    (step,) = plotted(problem).steps
    return step.figure


def assert_follows(curve, truth, tolerance=2e-3):
    x, y = np.array(curve.x), np.array(curve.y)
    drawn = np.isfinite(y)
    assert drawn.mean() > 0.7
    assert y[drawn] == pytest.approx(truth(x[drawn]), rel=tolerance, abs=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "tails", "heads"), [(1, 1, 3, 7), (8, 4, 3, 7), (0.1, 0.1, 3, 7), (0.1, 0.1, 0, 2), (2, 3, 30000, 70000)]
)
def test_beta_curves_are_the_normalised_densities(a, b, tails, heads):
    prior, posterior = chart_of(COIN.format(a, b, tails, heads)).curves
    assert_follows(prior, stats.beta(a, b).pdf)
    assert_follows(posterior, stats.beta(a + tails, b + heads).pdf)
    shown = stats.beta(a + tails, b + heads).cdf([posterior.x[0], posterior.x[-1]])
    assert shown[1] - shown[0] > 0.99


def test_the_estimate_is_marked():
    ((label, at),) = chart_of(COIN.format(8, 4, 3, 7)).marks
    assert (prose_text(label), at) == ("estimate = 0.5", 0.5)


def test_an_unbounded_density_does_not_flatten_the_picture():
    prior, posterior = chart_of(COIN.format(0.1, 0.1, 3, 7)).curves
    assert (prior.x[0], prior.x[-1]) == (0, 1)
    assert np.nanmax(prior.y) < 2 * np.nanmax(posterior.y)


def test_an_improper_prior_is_not_passed_off_as_a_density():
    problem = "x[i] ~ Exponential(r); r ~ density(1/r, r > 0); data x = [1, 2, 3]; plot Prior(r), Posterior(r)"
    prior, posterior = chart_of(problem).curves
    assert prose_text(prior.label) == "prior (scaled)"
    assert_follows(posterior, stats.gamma(3, scale=1 / 6).pdf)


def test_a_heavy_tail_counts_in_the_total():
    (prior,) = chart_of("m ~ Cauchy(0, 1); plot Prior(m)").curves
    assert_follows(prior, stats.cauchy.pdf)
    assert prior.x[-1] < 20


def test_a_spike_does_not_hide_a_broad_hump():
    (posterior,) = chart_of("x ~ Normal(m, 1); m ~ Cauchy(0, 0.01); data x = 4; plot Posterior(m)").curves
    assert posterior.x[0] < 0
    assert posterior.x[-1] > 3.5


def test_other_unknowns_are_held_at_their_estimates():
    problem = "x[i] ~ Normal(mu, sigma^2); data x = [1, 2, 6]; estimate mu, sigma^2; plot LogLikelihood({})"
    data = np.array([[1], [2], [6]])
    (in_mean,), (in_variance,) = (chart_of(problem.format(each)).curves for each in ("mu", "sigma^2"))
    assert_follows(in_mean, lambda mean: stats.norm.logpdf(data, mean, (14 / 3) ** 0.5).sum(0), 1e-5)
    assert_follows(in_variance, lambda variance: stats.norm.logpdf(data, 3, variance**0.5).sum(0), 1e-5)


def test_a_likelihood_is_zero_where_the_data_are_impossible():
    (curve,) = chart_of("x[i] ~ DiscreteUniform(1, N); data x = [3, 14, 9]; plot Likelihood(N)").curves
    assert curve.discrete
    assert_follows(curve, lambda size: (size >= 14) / size**3)


def test_a_posterior_on_a_finite_range():
    problem = "k ~ Binomial(2, p); p in {1/4, 1/2}; P(p = 1/4) = 2/3; P(p = 1/2) = 1/3; data k = 2; plot Posterior(p)"
    (curve,) = chart_of(problem).curves
    assert curve.x == (0.25, 0.5)
    assert curve.y == pytest.approx((1 / 3, 2 / 3))


@pytest.mark.parametrize(
    ("problem", "advice"),
    [
        ("x[i] ~ Poisson(r); plot Likelihood(r)", "data x ="),
        ("x[i] ~ Poisson(r); data x = [1, 2]; plot Posterior(r)", "needs a prior"),
    ],
)
def test_what_is_missing_is_named(problem, advice):
    (result,) = plotted(problem).results
    assert result.status == "unsolved"
    assert advice in prose_text(result.reason)


def test_the_densities_of_laws_share_a_chart():
    square, total = chart_of("X ~ Normal(0, 1); Y ~ Normal(m, 1); data m = 3; plot Law(X^2), Law(X + Y)").curves
    assert_follows(square, stats.chi2(1).pdf)
    assert_follows(total, stats.norm(3, 2**0.5).pdf)


def test_a_law_by_cases_is_drawn_over_its_whole_support():
    (curve,) = chart_of("X ~ density(c, 0 < x < 1); Y ~ Uniform(0, 1); plot Law(X + Y)").curves
    assert_follows(curve, stats.triang(0.5, 0, 2).pdf)
    assert curve.x[0] < 0 and curve.x[-1] > 2


def test_a_narrow_law_far_from_zero_is_found():
    (curve,) = chart_of("x[i] ~ Normal(mu, s^2); data n = 400, mu = 100, s = 0.1; plot Law(mean(x))").curves
    assert_follows(curve, stats.norm(100, 0.005).pdf)
    assert 99.95 < curve.x[0] < 99.99 and 100.01 < curve.x[-1] < 100.05


def test_a_mean_of_counts_has_a_stem_at_each_value():
    (curve,) = chart_of("x[i] ~ Bernoulli(p); data n = 10, p = 0.3; plot Law(mean(x))").curves
    assert curve.discrete and curve.x == pytest.approx(np.arange(11) / 10)
    assert curve.y == pytest.approx(stats.binom(10, 0.3).pmf(range(11)))


def test_the_plot_of_a_law_names_the_number_that_it_lacks():
    (result,) = plotted("x[i] ~ Exponential(r); data r = 2; plot Law(sum(x[i]))").results
    assert result.status == "unsolved" and "needs a value for n" in prose_text(result.reason)
