"""Claims about estimates and posteriors, and the parts of the log evidence."""

import numpy as np
import pytest
from scipy import stats

import symbayes

LINE = "y[i] ~ Normal(a + b*x[i], sigma^2); r[i] = y[i] - hat(a) - hat(b)*x[i]; "
FLAT = "y[i] ~ Normal(a, sigma^2); B = sum((x[i] - mean(x))*y[i])/sum((x[i] - mean(x))^2); "
RSS = "sum((y[i] - mean(y) - B*(x[i] - mean(x)))^2)"
POSITIVE = "assume a[i] > 0, b[i] > 0; "


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (LINE + "prove sum(r[i]*x[i]) = 0", "proved"),
        (LINE + "prove sum(r[i]*y[i]) = 0", "refuted"),
        ("x[i] ~ Normal(mu, 1); assume mu >= 0; prove hat(mu) = mean(x)", "refuted"),
        ("x[i] ~ Uniform(a, b); prove hat(a), hat(b) independent", "refuted"),
        ("x[i] ~ Normal(mu, s^2); prove hat(mu), hat(s^2) independent", "proved"),
        ("x[i] ~ Bernoulli(p); prove hat(p) < 1", "refuted"),
        ("x[i] ~ Uniform(0, t); prove hat(t) < t", "unsolved"),  # it fails only with probability 0
        (FLAT + f"prove B^2*sum((x[i] - mean(x))^2)/({RSS}/(n - 2)) ~ F(1, n - 2)", "proved"),
        (
            "y[i] ~ Normal(mu, 1); mu ~ Normal(m, s^2); prove BayesFactor(mu = 0) = pdf(mu = 0 | y)/pdf(mu = 0)",
            "proved",
        ),
        ("Y ~ Gamma(a, rate=b); X ~ Normal(0, precision=c*Y); prove X*sqrt(a*c/b) ~ StudentT(2*a)", "proved"),
        (POSITIVE + "prove sum(a[i]*log(a[i]/b[i])) >= sum(a[i])*log(sum(a[i])/sum(b[i]))", "proved"),
        (POSITIVE + "assume sum(a[i]) = 1, sum(b[i]) = 1; prove sum(a[i]*log(a[i]/b[i])) >= 0", "proved"),
        (POSITIVE + "prove sum(a[i]*log(a[i]/b[i])) >= 0", "refuted"),
        ("y[i] ~ Normal(b*t[i], sigma^2*t[i]^2); prove hat(b) = mean(y[i]/t[i])", "proved"),
        ("prove tanh(x) = 2*sigmoid(2*x) - 1", "proved"),
        ("prove tanh(x) = 2*sigmoid(x) - 1", "refuted"),
    ],
)
def test_verdicts(text, status):
    assert symbayes.derive(text).to_dict()["results"][-1]["status"] == status


def test_accuracy_and_complexity_of_a_normal_gamma_model():
    text = "y[i] ~ Normal(mu, precision=tau); mu ~ Normal(0, precision=tau); tau ~ Gamma(2, rate=b); "
    found = symbayes.derive(text + "find E[LogLikelihood(mu, tau) | y], KL(Posterior(mu, tau), Prior(mu, tau))")
    y, mu, tau = np.array([0.5, 2, 1.1]), np.linspace(-12, 12, 1201)[:, None], np.linspace(0.005, 12, 1200)
    fit = sum(stats.norm.logpdf(each, mu, tau**-0.5) for each in y)
    prior = stats.norm.logpdf(mu, 0, tau**-0.5) + stats.gamma.logpdf(tau, 2, scale=1 / 1.5)
    weights = np.exp(fit + prior) * 0.02 * (tau[1] - tau[0])
    accuracy = np.sum(weights * fit) / weights.sum()
    expected = [accuracy, accuracy - np.log(weights.sum())]
    assert [*found.evaluate(y=y, b=1.5).values()] == pytest.approx(expected, rel=1e-4)


def test_the_entropy_of_a_whole_dirichlet_vector():
    found = symbayes.derive("(p, q, r) ~ Dirichlet(a, 3, 4); find H(r, p, q)").evaluate(a=2.5)
    assert [*found.values()] == pytest.approx([stats.dirichlet([2.5, 3, 4]).entropy()])
