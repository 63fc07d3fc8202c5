"""Normal laws with an unseen scale, against quadrature and SciPy's densities."""

import numpy as np
import pytest
from scipy import integrate, stats

import symbayes

MODEL = """
assume X in R^(n x p), L positive definite
y ~ Normal(X*w, precision=tau*I); w ~ Normal(m, precision=tau*L); tau ~ Gamma(a, rate=b)
"""
X, Y = np.array([[1.0, 0], [1, 1], [1, 3]]), np.array([0.5, 2, 2.5])
L, M = np.array([[2.0, 0.5], [0.5, 1]]), np.array([0.3, -0.2])
DATA = {"X": X, "y": Y, "L": L, "m": M, "a": 2.5, "b": 1.5}
SPREAD = np.linalg.inv(X.T @ X + L)
CENTRE = SPREAD @ (X.T @ Y + L @ M)
SHAPE, RATE = 4.0, 1.5 + (Y @ Y + M @ L @ M - CENTRE @ (X.T @ X + L) @ CENTRE) / 2
EVIDENCE = stats.multivariate_t(X @ M, (np.eye(3) + X @ np.linalg.inv(L) @ X.T) * 1.5 / 2.5, df=5).logpdf(Y)


def value(text, **data):
    return [*symbayes.derive(text).evaluate(**data).values()][-1]


def test_the_evidence_is_a_student_density():
    assert value(MODEL + "find log(Evidence(y))", **DATA) == pytest.approx(EVIDENCE)


def test_accuracy_and_complexity():
    def given_scale(tau):
        fit = 1.5 * np.log(tau / (2 * np.pi)) - (tau * np.sum((Y - X @ CENTRE) ** 2) + np.trace(X @ SPREAD @ X.T)) / 2
        return fit * stats.gamma.pdf(tau, SHAPE, scale=1 / RATE)

    accuracy = integrate.quad(given_scale, 0, np.inf)[0]
    assert value(MODEL + "find E[LogLikelihood(w, tau) | y]", **DATA) == pytest.approx(accuracy)
    assert value(MODEL + "find KL(Posterior(w, tau), Prior(w, tau))", **DATA) == pytest.approx(accuracy - EVIDENCE)


def test_the_joint_posterior_and_its_margins():
    w, marginal = np.array([0.2, 0.9]), stats.multivariate_t(CENTRE, SPREAD * RATE / SHAPE, df=2 * SHAPE)
    joint = stats.gamma.pdf(0.7, SHAPE, scale=1 / RATE) * stats.multivariate_normal(CENTRE, SPREAD / 0.7).pdf(w)
    assert value(MODEL + "find Posterior(w, tau)", **DATA, w=w, tau=0.7) == pytest.approx(joint)
    assert value(MODEL + "find Posterior(w)", **DATA, w=w) == pytest.approx(marginal.pdf(w))
    above = stats.t(2 * SHAPE, CENTRE @ w, np.sqrt(w @ SPREAD @ w * RATE / SHAPE)).sf(1)
    assert value(MODEL + "assume c in R^p; find P(c^T*w > 1 | y)", **DATA, c=w) == pytest.approx(above)


@pytest.mark.parametrize(("family", "peer"), [("Wishart", stats.wishart), ("InverseWishart", stats.invwishart)])
def test_the_entropy_of_a_random_matrix(family, peer):
    law = peer(5, L)
    draws = -law.logpdf(law.rvs(4000, random_state=0).T)
    found = value(f"assume V in R^(d x d); W ~ {family}(nu, V); find H(W)", V=L, nu=5)
    assert found == pytest.approx(draws.mean(), abs=4 * stats.sem(draws))


def test_the_greatest_log_likelihood():
    rest = Y - X @ np.linalg.lstsq(X, Y, rcond=None)[0]
    text = "assume X in R^(n x p); y ~ Normal(X*w, sigma^2*I); estimate w, sigma^2; "
    found = value(text + "find -2*LogLikelihood(hat(w), hat(sigma^2)) + 2*(p + 1)", X=X, y=Y)
    assert found == pytest.approx(6 - 2 * stats.norm(0, rest.std()).logpdf(rest).sum())


def test_a_bayes_factor():
    text = "assume X in R^(n x p); y ~ Normal(X*w, I); w ~ Normal(m, L); find BayesFactor(w = 0)"
    expected = stats.norm.pdf(Y).prod() / stats.multivariate_normal(X @ M, np.eye(3) + X @ L @ X.T).pdf(Y)
    assert value(text, X=X, y=Y, m=M, L=L) == pytest.approx(expected)


def test_the_predictive_density():
    new, law = Y[::-1], stats.multivariate_t(X @ CENTRE, (np.eye(3) + X @ SPREAD @ X.T) * RATE / SHAPE, df=2 * SHAPE)
    assert value(MODEL + "z ~ Normal(X*w, precision=tau*I); find pdf(z | y)", **DATA, z=new) == pytest.approx(
        law.pdf(new)
    )


def test_the_tails_of_a_scale():
    law = stats.gamma(SHAPE, scale=1 / RATE)
    assert value(MODEL + "find P(tau > 1 | y)", **DATA) == pytest.approx(law.sf(1))
    assert value(MODEL + "find P(1 < tau < 2 | y)", **DATA) == pytest.approx(law.cdf(2) - law.cdf(1))
    text = "X in R^(n x p); y ~ Normal(X*w, v*I); w ~ Normal(m, v*inv(L)); v ~ InverseGamma(a, b); find P(v < 2 | y)"
    assert value(text, **DATA) == pytest.approx(law.sf(1 / 2))
