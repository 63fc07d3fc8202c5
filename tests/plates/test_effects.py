"""Effects that add up, and the measures of laws on a simplex, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import stats

import symbayes

TWO_WAY = "y[i, j] ~ Normal(mu + a[i] + b[j], sigma^2) for i in 1..A, j in 1..B; estimate mu, a[i], b[j], sigma^2; "


def test_two_way_effects_are_the_least_squares():
    y = np.random.default_rng(0).normal(size=(3, 4))
    text = TWO_WAY + "assume sum(a[i] for i in 1..A) = 0, sum(b[j] for j in 1..B) = 0"
    mu, a, b, variance = symbayes.derive(text).evaluate(y=y).values()
    design = np.hstack([np.repeat(np.eye(3), 4, axis=0), np.tile(np.eye(4), (3, 1))])
    fitted = (design @ np.linalg.lstsq(design, y.ravel(), rcond=None)[0]).reshape(3, 4)
    assert np.allclose(mu + a[:, None] + b, fitted) and np.allclose([a.sum(), b.sum()], 0)
    assert variance == pytest.approx(np.mean((y - fitted) ** 2))


@pytest.mark.parametrize(
    "facts", ["", ", sum(b[j] for j in 1..B) = 0, a[1] = a[2]", ", sum(b[j] for j in 1..B) = 0, mu > 0"]
)
def test_too_few_or_too_many_constraints_are_declined(facts):
    results = symbayes.derive(f"{TWO_WAY}assume sum(a[i] for i in 1..A) = 0{facts}").to_dict()["results"]
    assert {each["status"] for each in results} == {"unsolved"}


def test_the_measures_of_a_dirichlet_law():
    a, y = np.array([2.0, 1.5, 3]), np.array([4, 0, 1])
    text = "y ~ Multinomial(N, p[k] for k in 1..K); p ~ Dirichlet(a[k] for k in 1..K); "
    text += "find H(Prior(p)), KL(Posterior(p), Prior(p)), log(Evidence(y))"
    entropy, divergence, evidence = symbayes.derive(text).evaluate(a=a, y=y, N=5).values()
    assert entropy == pytest.approx(stats.dirichlet(a).entropy())
    draws = stats.dirichlet(a + y).rvs(20_000, random_state=0).T
    gaps = stats.dirichlet(a + y).logpdf(draws) - stats.dirichlet(a).logpdf(draws)
    assert divergence == pytest.approx(gaps.mean(), abs=4 * stats.sem(gaps))
    assert evidence == pytest.approx(stats.dirichlet_multinomial(a, 5).logpmf(y))


def test_the_divergence_of_categorical_laws():
    text = "X ~ Categorical(p[k] for k in 1..K); Y ~ Categorical(q[k] for k in 1..K); find KL(X || Y)"
    p, q = [0.2, 0.3, 0.5], [0.6, 0.3, 0.1]
    assert [*symbayes.derive(text).evaluate(p=p, q=q).values()] == pytest.approx([stats.entropy(p, q)])
