"""Claims about estimates and posteriors, and the parts of the log evidence."""

import numpy as np
import pytest
from scipy import stats

import symbayes

LINE = "y[i] ~ Normal(a + b*x[i], sigma^2); r[i] = y[i] - hat(a) - hat(b)*x[i]; "
FLAT = "y[i] ~ Normal(a, sigma^2); B = sum((x[i] - mean(x))*y[i])/sum((x[i] - mean(x))^2); "
RSS = "sum((y[i] - mean(y) - B*(x[i] - mean(x)))^2)"
POSITIVE = "assume a[i] > 0, b[i] > 0; "
MIXED = "sum(log(l*a[i] + (1 - l)*b[i]))"
COUNTS = "y[i] ~ Poisson(l); l ~ Gamma(a, rate=b); "
PAIRS = "x[i] ~ Normal(a, s^2); y[i] ~ Normal(b, t^2); d[i] = x[i] - y[i]; "
DESIGN = "assume X in R^(n x p); y ~ Normal(X*b, I); estimate b; "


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
        (POSITIVE + f"assume 0 < l < 1; prove {MIXED} >= l*sum(log(a[i])) + (1 - l)*sum(log(b[i]))", "proved"),
        (POSITIVE + f"assume 0 < l < 1; prove {MIXED} >= (1 - l)*sum(log(a[i])) + l*sum(log(b[i]))", "refuted"),
        ("assume a > 0, b > 0, 0 < l < 2; prove log(l*a + (1 - l)*b) >= l*log(a) + (1 - l)*log(b)", "refuted"),
        ("assume X, Y continuous; prove KL(exp(X) || exp(Y)) = KL(X || Y)", "proved"),
        ("assume X, Y continuous, X > 0, Y < 0; prove KL(X^2 || Y^2) = KL(X || Y)", "unsolved"),
        ("assume X continuous, X > 0; prove H(log(X)) = H(X) - E[log(X)]", "proved"),
        ("X ~ Poisson(l); prove H(X) = l*(1 - log(l)) + E[log(factorial(X))]", "proved"),
        ("assume A, B partition; L = log(P(Y | A)/P(Y | B)); prove P(A | Y)/P(B | Y) = exp(L)*P(A)/P(B)", "proved"),
        (COUNTS + "prove Posterior(l) ~ Gamma(a + sum(y), rate=b + n)", "proved"),
        (COUNTS + "prove E[l | D] = (a + sum(y))/(b + n)", "proved"),
        (COUNTS + "prove Var(y_new) = 0", "refuted"),
        (PAIRS + "prove (mean(d) - a + b)/sqrt(sum((d[i] - mean(d))^2)/(n*(n - 1))) ~ StudentT(n - 1)", "proved"),
        ("prove u/sqrt(v*w) = u/v*sqrt(v/w)", "refuted"),
        (DESIGN + "prove (hat(b)[1] - b[1])/sqrt(inv(X^T*X)[1, 1]) ~ Normal(0, 1)", "proved"),
        (DESIGN + "assume c in R^p, X*c = ones(n); prove sum(y - X*hat(b)) = 0", "proved"),
        (DESIGN + "prove sum(y - X*hat(b)) = 0", "refuted"),
        ("assume x in R^d; x ~ Normal(m, S); prove MGF(x, t) = exp(t^T*m + t^T*S*t/2)", "proved"),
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


@pytest.mark.parametrize(
    ("law", "peer"), [("StudentT(v)", stats.t(3.5)), ("Cauchy(1, v)", stats.cauchy(1, 3.5))], ids=["t", "Cauchy"]
)
def test_entropies_with_heavy_tails(law, peer):
    assert [*symbayes.derive(f"X ~ {law}; find H(X)").evaluate(v=3.5).values()] == pytest.approx([peer.entropy()])


@pytest.mark.parametrize("data", ["D", "data"])
def test_a_letter_for_the_data_gives_the_posterior(data):
    found = symbayes.derive(COUNTS + f"find E[l | {data}]").evaluate(y=[3, 5], a=2, b=1)
    assert [*found.values()] == pytest.approx([10 / 3])
    found = symbayes.derive(f"assume y in R^d; y ~ Normal(b, I); b ~ Normal(0, I); find E[b | {data}]")
    assert found.evaluate(y=[2, 4])[f"E[b | {data}]"] == pytest.approx([1, 2])


@pytest.mark.parametrize("terms", ["; S = sum(x[i] for i in 1..N)", " for i in 1..N; S = sum(x[i])"])
def test_a_sum_of_a_random_number_of_terms(terms):
    text = f"N ~ Poisson(l); x[i] ~ Exponential(2){terms}; "
    found = symbayes.derive(text + "find E[S], Var(S), Cov(S, N), E[exp(-S)]").evaluate(l=1.5)
    random = np.random.default_rng(0)
    sums = random.gamma(counts := random.poisson(1.5, 200_000), 1 / 2)
    expected = [sums.mean(), sums.var(), np.cov(sums, counts)[0, 1], np.exp(-sums).mean()]
    assert [*found.values()] == pytest.approx(expected, rel=0.02)


def test_covariances_that_tie_a_sample():
    text = "x[i] ~ Normal(mu, 2^2); assume Cov(x[i], x[j]) = r, i != j; find Cov(x[2] - mean(x), sum(w[i]*x[i]))"
    w, covariance = np.array([1, -2, 0.5]), 4 * np.eye(3) - 0.7 * (1 - np.eye(3))
    found = symbayes.derive(text).evaluate(w=w, r=-0.7)
    assert [*found.values()] == pytest.approx([(np.eye(3)[1] - 1 / 3) @ covariance @ w])


@pytest.mark.parametrize(("shared", "status"), [("1/2", "determined"), ("3", "inconsistent")])
def test_a_covariance_within_pairs(shared, status):
    text = f"x[i] ~ Normal(a, 1); y[i] ~ Normal(b, 2^2); assume Cov(x[i], y[i]) = {shared}; "
    found = symbayes.derive(text + "find Var(mean(x) - mean(y))")
    assert found.results[0].status == status
    if status == "determined":
        assert [*found.evaluate(n=5).values()] == pytest.approx([(1 + 4 - 2 * 0.5) / 5])
