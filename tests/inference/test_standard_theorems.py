"""Results that books of proofs collect, each against SciPy, least squares or enumeration."""

import numpy as np
import pytest
from scipy import stats

import symbayes

GROUPS = [[1.0, 2, 4], [3.0, 5], [0.0, 1, 1, 3]]
ONE_WAY = "y[k, j] ~ Normal(mu[k], sigma^2) for k in 1..K, j in 1..m[k]; "


def values(text, **data):
    return [*symbayes.derive(text).evaluate(**data).values()]


def status(text):
    return symbayes.derive(text).results[-1].status


def greatest(design, y):
    residuals = y - design @ np.linalg.lstsq(design, y, rcond=None)[0]
    return stats.norm.logpdf(residuals, scale=np.mean(residuals**2) ** 0.5).sum()


@pytest.mark.parametrize("asked", ["H(l | y)", "H(l | D)", "KL(l | data || l)"])
def test_a_measure_given_a_whole_sample_says_what_to_type(asked):
    with pytest.raises(symbayes.SymbayesError, match=r"H\(Posterior"):
        symbayes.derive(f"y[i] ~ Poisson(l); l ~ Gamma(2, rate=1); find {asked}")


def test_the_entropy_of_a_posterior():
    found = values("y[i] ~ Poisson(l); l ~ Gamma(2, rate=1); find H(Posterior(l))", y=[6, 4, 7])
    assert found == pytest.approx([stats.gamma(19, scale=1 / 4).entropy()])


def test_a_contrast_of_groups_with_one_variance():
    y, design = np.concatenate(GROUPS), np.repeat(np.eye(3), [3, 2, 4], axis=0)
    gap = np.mean(GROUPS[0]) - np.mean(GROUPS[1])
    error = np.sqrt(sum(len(each) * np.var(each) for each in GROUPS) / 6 * (1 / 3 + 1 / 2))
    asked = "PValue(mu[1] = mu[2]), LikelihoodRatio(mu[1] = mu[2]), LogLikelihood(hat(mu[k]), hat(sigma^2))"
    *found, interval = values(f"{ONE_WAY}find {asked}, Confidence(mu[1] - mu[2], 90%)", y=GROUPS)
    ratio = np.exp(greatest(design @ [[1, 0], [1, 0], [0, 1]], y) - greatest(design, y))
    assert found == pytest.approx([2 * stats.t.sf(abs(gap) / error, 6), ratio, greatest(design, y)])
    assert tuple(interval) == pytest.approx(stats.t.interval(0.9, 6, gap, error))


def test_a_contrast_in_a_two_way_table():
    y = np.array([[1.0, 2, 4], [3, 5, 9], [0, 1, 1]])
    residuals = y - y.mean(0) - y.mean(1)[:, None] + y.mean()
    t = (y[0].mean() - y[1].mean()) / np.sqrt((residuals**2).sum() / 4 * 2 / 3)
    text = """y[i, j] ~ Normal(mu + a[i] + b[j], sigma^2) for i in 1..A, j in 1..B
    assume sum(a[i] for i in 1..A) = 0, sum(b[j] for j in 1..B) = 0; find PValue(a[1] = a[2])"""
    assert values(text, y=y) == pytest.approx([2 * stats.t.sf(abs(t), 4)])


@pytest.mark.parametrize("asked", ["PValue(mu[k] = 0)", "PValue(mu[1]*mu[2] = 0)", "PValue(sigma = 1)"])
def test_what_is_no_contrast_is_unsolved(asked):
    assert status(f"{ONE_WAY}find {asked}") == "unsolved"


def test_the_moments_of_an_f_statistic():
    text = """y[k, j] ~ Normal(mu, sigma^2) for k in 1..K, j in 1..m
    r[k] = sum(y[k, j] for j in 1..m)/m for k in 1..K; w = sum(r[k] for k in 1..K)/K
    SSW = sum(sum((y[k, j] - r[k])^2 for j in 1..m) for k in 1..K); SSB = m*sum((r[k] - w)^2 for k in 1..K)
    find E[(SSB/(K - 1))/(SSW/(K*(m - 1)))], Var((SSB/(K - 1))/(SSW/(K*(m - 1))))"""
    assert values(text, K=3, m=5) == pytest.approx(stats.f.stats(2, 12))


def test_the_mean_of_r_squared_with_no_effect():
    text = "assume X in R^(n x p); y ~ Normal(0, sigma^2*I); find E[y^T*X*inv(X^T*X)*X^T*y/norm(y)^2]"
    design = np.random.default_rng(0).normal(size=(7, 2))
    assert values(text, X=design, sigma=3) == pytest.approx([2 / 7])  # by symmetry, each direction has a like share


def test_likelihood_ratios_in_a_linear_model():
    random = np.random.default_rng(3)
    design, y = random.normal(size=(9, 3)), random.normal(size=9)
    model = "assume X in R^(n x p), C in R^(q x p); y ~ Normal(X*b, sigma^2*I); "
    asked = "find LikelihoodRatio(C*b = 0), LikelihoodRatio(b[1] = b[2])"
    parts = design[:, 2:], design @ [[1, 0], [1, 0], [0, 1]]
    expected = [np.exp(greatest(each, y) - greatest(design, y)) for each in parts]
    assert values(model + asked, X=design, y=y, C=np.eye(3)[:2]) == pytest.approx(expected)
    squares = [np.linalg.lstsq(each, y, rcond=None)[1][0] for each in (*parts, design)]
    expected = [np.exp((squares[-1] - each) / 8) for each in squares[:2]]
    known = values(f"{model}assume sigma known; {asked}", X=design, y=y, C=np.eye(3)[:2], sigma=2)
    assert known == pytest.approx(expected)


def test_a_multinomial_of_any_length():
    model, y, a = "y ~ Multinomial(N, p[k] for k in 1..K); ", np.array([3, 1, 4]), [1, 2, 0.5]
    found = values(model + "p ~ Dirichlet(a[k] for k in 1..K); find BayesFactor(p[k] = 1/K)", y=y, a=a, N=8)
    assert found == pytest.approx([stats.multinomial.pmf(y, 8, [1 / 3] * 3) / stats.dirichlet_multinomial.pmf(y, a, 8)])
    found = values(model + "find LogLikelihood(hat(p[k]))", y=y, N=8)
    assert found == pytest.approx([float(stats.multinomial.logpmf(y, 8, y / 8))])


def test_hypergeometric_moments_wherever_the_support_ends():
    derived = symbayes.derive("X ~ Hypergeometric(population=N, successes=K, draws=m); find E[X], E[X^2]")
    for successes, draws in ((2, 3), (3, 2), (7, 5), (5, 7), (0, 4), (1, 1), (9, 9)):
        counts = np.arange(10)
        masses = stats.hypergeom.pmf(counts, 9, successes, draws)
        found = [*derived.evaluate(N=9, K=successes, m=draws).values()]
        assert found == pytest.approx([masses @ counts, masses @ counts**2])


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("X ~ Gamma(a, rate=b); prove cdf(Gamma(a, rate=b), X) ~ Uniform(0, 1)", True),
        ("U ~ Uniform(0, 1); prove quantile(Beta(a, b), U) ~ Beta(a, b)", True),
        ("X ~ Gamma(3, rate=1); prove cdf(Gamma(3, rate=2), X) ~ Uniform(0, 1)", False),
        ("X ~ Poisson(2); prove cdf(Poisson(2), X) ~ Uniform(0, 1)", False),
        ("U ~ Uniform(0, 1/2); prove quantile(Beta(2, 3), U) ~ Beta(2, 3)", False),
    ],
)
def test_the_probability_integral_transform(text, is_true):
    assert (status(text) == "proved") == is_true


def test_a_prior_on_a_few_values_with_data():
    text = "x ~ Poisson(l); l in {1, 2}; P(l = 1) = 0.7; data x = 3; find P(l = 1 | x), Mode(l | x)"
    weights = stats.poisson.pmf(3, [1, 2]) * [0.7, 0.3]
    assert values(text) == pytest.approx([weights[0] / weights.sum(), 2])
    with pytest.raises(symbayes.SymbayesError):
        values(text, x=0)
