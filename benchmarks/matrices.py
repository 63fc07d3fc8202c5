"""Vectors and matrices: deriving against the scalar Gaussian, and exported estimates against NumPy."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from timing import Row, cold, megabytes, seconds

import symbayes

SCALAR = "x[i] ~ Normal(mu, sigma^2); estimate mu, sigma^2"
LEAST_SQUARES = "assume X in R^(n x d); y ~ Normal(X*w, sigma^2*I); estimate w"
RIDGE = "assume X in R^(n x d); y ~ Normal(X*w, sigma^2*I); w ~ Normal(0, tau^2*I); estimate w"
NORMAL = "assume x[i] in R^d; x[i] ~ Normal(mu, Sigma); estimate mu, Sigma"
BY_SAMPLE = "assume w in R^d, x[i] in R^d; y[i] ~ Normal(w^T x[i], sigma^2); estimate w"
cpu = partial(seconds, repeats=5, clock=time.process_time)


def deriving() -> Iterator[Row]:
    for what, text in (("ridge regression", RIDGE), ("the multivariate normal", NORMAL)):
        assert all(each.formula for each in (*symbayes.derive(text), *symbayes.derive(SCALAR)))
        own, scalar = (cold(partial(symbayes.derive, each), 5, time.process_time) for each in (text, SCALAR))
        yield Row(f"derive {what}", own, "the scalar Gaussian", scalar)


def exported() -> Iterator[Row]:
    random = np.random.default_rng(0)
    x, y = random.normal(size=(1_000_000, 20)), random.normal(size=1_000_000)
    lstsq = "`lstsq`", lambda: np.linalg.lstsq(x, y)[0]
    for what, text, data, (peer, theirs) in (
        ("least squares", LEAST_SQUARES, {"X": x, "y": y}, lstsq),
        ("least squares on a sample of vectors", BY_SAMPLE, {"x": x, "y": y}, lstsq),
        ("the multivariate normal", NORMAL, {"x": x}, ("`np.cov`", lambda: np.cov(x.T, bias=True))),
    ):
        ours = partial(symbayes.derive(text).function(), **data)
        np.testing.assert_allclose(ours()[-1], theirs(), atol=1e-12)
        yield Row(f"exported: {what}, 1,000,000 × 20", cpu(ours), peer, cpu(theirs), megabytes(ours))


def measurements() -> Iterator[Row]:
    yield from exported()
    yield from deriving()
