"""What a question costs, beside deriving the estimator of the same model. Caches are emptied before each run."""

from collections.abc import Iterable, Iterator

from timing import Row, cold

import symbayes

BAYESIAN = ("Posterior({0})", "E[{0} | x]", "Var({0} | x)", "Evidence(x)", "Predictive(x)", "Credible({0}, 95%)")
SAMPLING = ("Bias(hat({0}))", "MSE(hat({0}))", "Score({0})", "Sufficient({0})")
REGULAR = (*SAMPLING, "Fisher({0})", "Asymptotic(hat({0}))", "WaldInterval({0}, 95%)")
MODELS = (
    ("x[i] ~ Bernoulli(p); p ~ Beta(a, b)", "p", BAYESIAN),
    ("x[i] ~ Poisson(r); r ~ Gamma(a, rate=b)", "r", BAYESIAN),
    ("x[i] ~ Normal(mu, sigma^2); mu ~ Normal(m, tau^2)", "mu", BAYESIAN),
    ("x[i] ~ Uniform(0, theta); theta ~ Pareto(scale=c, shape=a)", "theta", BAYESIAN),
    ("x[i] ~ Bernoulli(p)", "p", REGULAR),
    ("x[i] ~ Exponential(r)", "r", REGULAR),
    ("x[i] ~ Normal(mu, sigma^2)", "sigma^2", REGULAR),
    ("x[i] ~ density(k*x^(k - 1), 0 < x < 1); assume k > 0", "k", REGULAR),
    ("x[i] ~ Uniform(0, theta)", "theta", SAMPLING),
    ("y[i] ~ Normal(a + b*t[i], sigma^2); estimate a", "b", REGULAR),
)

TESTING = (
    "LikelihoodRatio({0} = 1/2)",
    "Test({0} = 1/2 vs {0} > 1/2, 5%)",
    "PValue({0} = 1/2 vs {0} != 1/2)",
    "Power({0} = 1/2 vs {0} > 1/2, 5%)",
    "Confidence({0}, 95%)",
    "UMVUE({0})",
)
SMOOTH = (*TESTING, "SE(hat({0}))", "ExponentialFamily({0})")
DECIDING = ("BayesEstimate({0})", "BayesEstimate({0}, loss=abs(hat({0}) - {0}))", "BayesFactor({0} = 1/2)")
TESTED_MODELS = (
    ("x[i] ~ Bernoulli(p)", "p", SMOOTH),
    ("x[i] ~ Poisson(r)", "r", SMOOTH),
    ("x[i] ~ Exponential(r)", "r", SMOOTH),
    ("x[i] ~ Normal(mu, sigma^2); estimate sigma^2", "mu", SMOOTH),
    ("x[i] ~ Normal(mu, sigma^2); estimate mu", "sigma^2", SMOOTH),
    ("x[i] ~ density(k*x^(k - 1), 0 < x < 1); assume k > 0", "k", SMOOTH),
    ("x[i] ~ Uniform(0, theta)", "theta", TESTING),
    ("y[i] ~ Normal(a + b*t[i], sigma^2); estimate a, sigma^2", "b", SMOOTH),
    *((model, unknown, DECIDING) for model, unknown, _ in MODELS[:3]),
)


def _cold(text: str) -> float:
    return cold(lambda: symbayes.derive(text))


def measurements() -> Iterator[Row]:
    symbayes.derive("x[i] ~ Poisson(r); estimate r; find Var(hat(r))")
    yield from _summarised(MODELS, "questions")
    yield from _summarised(TESTED_MODELS, "tests, intervals and best estimators")


def _summarised(models: Iterable[tuple[str, str, tuple[str, ...]]], kind: str) -> Iterator[Row]:
    rows = []
    for model, unknown, questions in models:
        estimator = _cold(f"{model}; estimate {unknown}")
        for question in questions:
            asked = question.format(unknown)
            alone = "estimate" not in model
            text = f"{model}; find {asked}" if alone else f"{model}; estimate {unknown}; find {asked}"
            rows.append(Row(f"{asked} for {model}", _cold(text), "its estimator", estimator))
    rows.sort(key=lambda row: row.seconds / (row.peer_seconds or 1))
    yield rows[len(rows) // 2]._replace(what=f"The median of {len(rows)} {kind}, by ratio")
    slowest = max(rows, key=lambda row: row.seconds)
    yield slowest._replace(what=f"The slowest: {slowest.what}")
