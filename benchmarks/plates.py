"""Models with indexed unknowns: deriving for any K, and naive Bayes and EM against scikit-learn."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from threadpoolctl import threadpool_limits
from timing import Row, cold, megabytes, seconds

import symbayes

CLASSES = "y[i] ~ Categorical(p[k] for k in 1..K); x[i, j] ~ {} for j in 1..d; estimate p[k], {}"
BERNOULLI = CLASSES.format("Bernoulli(theta[y[i], j])", "theta[k, j]")
GAUSSIAN = CLASSES.format("Normal(mu[y[i], j], var=v[y[i], j])", "mu[k, j], v[k, j]")
MIXTURE = (
    "z[i] ~ Categorical(p[k] for k in 1..K); x[i] ~ Normal(mu[z[i]], var=v[z[i]]); assume z hidden; "
    "estimate p[k], mu[k], v[k] by EM"
)
cpu = partial(seconds, repeats=3, clock=time.process_time)


def classes(rows: int, features: int, groups: int, is_binary: bool) -> dict[str, Any]:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, features))
    return {"y": random.integers(1, groups + 1, rows), "x": (x > 0).astype(float) if is_binary else x}


def naive_bayes() -> Iterator[Row]:
    peers = (
        ("Bernoulli", BERNOULLI, BernoulliNB(alpha=1e-10), lambda fit: np.exp(fit.feature_log_prob_)),
        ("Gaussian", GAUSSIAN, GaussianNB(), lambda fit: fit.theta_),
    )
    for kind, model, peer, estimates in peers:
        derivation = symbayes.derive(model)
        exported = derivation.function()
        for how, function, rows, features in (
            ("exported", exported, 100_000, 20),
            ("exported", exported, 1_000_000, 20),
            ("evaluate", derivation.evaluate, 10_000, 784),
        ):
            data = classes(rows, features, 10, kind == "Bernoulli")
            ours, theirs = partial(function, **data), partial(peer.fit, data["x"], data["y"])
            np.testing.assert_allclose(exported(**data)[1], estimates(theirs()), atol=1e-9)
            what = f"{how}: {kind} naive Bayes, 10 classes, {rows:,} rows of {features}"
            yield Row(what, cpu(ours), "scikit-learn", cpu(theirs), megabytes(ours))


def mixture(rows: int) -> Row:
    """The time of three iterations after the first, over three."""
    random = np.random.default_rng(0)
    x, means = random.normal(3 * random.integers(0, 3, rows)), np.array([-1.0, 2.0, 7.0])
    start, iterate = (np.full(3, 1 / 3), means, np.ones(3)), symbayes.derive(MIXTURE).function().iterate

    def ours(iterations: int) -> Any:
        steps = iterate(start, x=x, K=3)
        return [next(steps) for _ in range(iterations)][-1]

    def theirs(iterations: int) -> Any:
        given = {"weights_init": start[0], "means_init": means[:, None], "precisions_init": np.ones((3, 1))}
        peer = GaussianMixture(3, covariance_type="diag", tol=0, max_iter=iterations, init_params="random", **given)
        with warnings.catch_warnings(action="ignore"):
            return peer.fit(x[:, None])

    np.testing.assert_allclose(ours(2)[1], theirs(2).means_[:, 0], atol=1e-5)
    own, peer = ((cpu(partial(run, 4)) - cpu(partial(run, 1))) / 3 for run in (ours, theirs))
    what = f"exported: one EM iteration for a mixture of 3 Gaussians, {rows:,} rows"
    return Row(what, own, "scikit-learn", peer, megabytes(partial(ours, 1)))


def measurements() -> Iterator[Row]:
    symbayes.derive(GAUSSIAN)
    for size in ("3", "1000", "K"):
        text = GAUSSIAN.replace("1..K", f"1..{size}")
        yield Row(
            f"derive Gaussian naive Bayes for k in 1..{size}",
            cold(partial(symbayes.derive, text), 5, time.process_time),
        )
    with threadpool_limits(1):  # idle threads would count against the peer
        yield from naive_bayes()
        yield from map(mixture, (100_000, 1_000_000))
