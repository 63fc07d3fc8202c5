"""`evaluate` and exported code, beside what one would write by hand and beside SciPy's own fits."""

# ruff: noqa: B023  (each closure is timed before its loop moves on)

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import stats
from timing import Row, megabytes, seconds

import symbayes

GAUSSIAN = "x[i] ~ Normal(mu, sigma^2)"


def sample(values: Any) -> Any:
    values = np.asarray(values, dtype=float)
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise ValueError
    return values


def gaussian(x: Any) -> tuple[float, ...]:
    x = sample(x)
    if x.min() == x.max():
        raise ValueError
    mean = x.mean()
    return mean, np.mean((x - mean) ** 2)


def poisson(x: Any) -> tuple[float, ...]:
    x = sample(x)
    if (x < 0).any() or (x != np.floor(x)).any():
        raise ValueError
    return (x.mean(),)


def line(y: Any, t: Any) -> tuple[float, ...]:
    y, t = sample(y), sample(t)
    if len(y) != len(t) or t.min() == t.max():
        raise ValueError
    mean_y, mean_t = y.mean(), t.mean()
    dy, dt = y - mean_y, t - mean_t
    slope = np.sum(dt * dy) / np.sum(dt**2)
    variance = np.mean((dy - slope * dt) ** 2)
    if not variance > 0:
        raise ValueError
    return mean_y - slope * mean_t, slope, variance


def compared(what: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any], repeats: int) -> Row:
    """Both must give the same numbers."""
    np.testing.assert_allclose(np.array(ours(), float), np.array(theirs(), float), rtol=1e-3)
    return Row(what, seconds(ours, repeats), peer, seconds(theirs, repeats))


def closed_forms(random: np.random.Generator) -> Iterator[Row]:
    models: list[tuple[str, str, Callable[..., Any], Callable[[int], dict[str, Any]]]] = [
        ("Gaussian", GAUSSIAN, gaussian, lambda n: {"x": random.normal(5, 2, n)}),
        ("Poisson", "x[i] ~ Poisson(lambda)", poisson, lambda n: {"x": random.poisson(3, n).astype(float)}),
        (
            "line",
            "y[i] ~ Normal(a + b*t[i], sigma^2)",
            line,
            lambda n: {"t": (t := random.random(n)), "y": random.normal(1 + 2 * t)},
        ),
    ]
    for name, text, by_hand, draw in models:
        derivation = symbayes.derive(text)
        estimate = derivation.function().__wrapped__
        for size, repeats in ((100, 2000), (10_000_000, 3)):
            data = draw(size)
            what = f"NumPy module, {name}, {size:,} values"
            yield compared(what, lambda: estimate(**data), "by hand", lambda: by_hand(**data), repeats)
        data = draw(1_000_000)
        what = f"evaluate, {name}, 1,000,000 values"
        yield compared(what, lambda: list(derivation.evaluate(data).values()), "by hand", lambda: by_hand(**data), 5)


def batches(random: np.random.Generator) -> Iterator[Row]:
    x = random.normal(5, 2, (10_000, 20))
    estimate = symbayes.derive(GAUSSIAN.replace("sigma^2)", "sigma^2); estimate mu, sigma")).function()
    yield compared(
        "NumPy module, Gaussian, 10,000 samples of 20 with axis=",
        lambda: np.transpose(estimate(x=x, axis=1)),
        "a loop over scipy.stats.norm.fit",
        lambda: [stats.norm.fit(row) for row in x],
        3,
    )


def implicit(random: np.random.Generator) -> Iterator[Row]:
    n = 100_000
    fits: list[tuple[str, Any, Callable[[Any], Any]]] = [
        ("Gamma(a, scale=s)", random.gamma(2.5, 3, n), lambda x: stats.gamma.fit(x, floc=0)[::2]),
        ("Beta(a, b)", random.beta(2, 5, n), lambda x: stats.beta.fit(x, floc=0, fscale=1)[:2]),
        ("Weibull(shape=k, scale=s)", 3 * random.weibull(1.5, n), lambda x: stats.weibull_min.fit(x, floc=0)[::2]),
        ("Cauchy(m, s)", 4 + 2 * random.standard_cauchy(n), stats.cauchy.fit),
        ("Logistic(m, s)", random.logistic(4, 2, n), stats.logistic.fit),
        ("Gumbel(m, s)", random.gumbel(4, 2, n), stats.gumbel_r.fit),
        ("StudentT(nu)", random.standard_t(4, n), lambda x: stats.t.fit(x, floc=0, fscale=1)[:1]),
    ]
    for law, x, fit in fits:
        derivation = symbayes.derive(f"x[i] ~ {law}")
        what = f"evaluate, {law}, {n:,} values"
        yield compared(what, lambda: list(derivation.evaluate(x=x).values()), "scipy.stats fit", lambda: fit(x), 20)


def growth(random: np.random.Generator) -> Iterator[Row]:
    for law in ("Normal(mu, sigma^2)", "Weibull(shape=k, scale=s)"):
        derivation = symbayes.derive(f"x[i] ~ {law}")
        for size in (300_000, 3_000_000):
            x = random.weibull(1.5, size)
            time, space = seconds(lambda: derivation.evaluate(x=x), 10), megabytes(lambda: derivation.evaluate(x=x))
            yield Row(f"evaluate, {law}, {size:,} values", time, megabytes=space)


def streams(random: np.random.Generator) -> Iterator[Row]:
    """Batches of 100,000 rows, whose covariate is a Unix timestamp."""
    derivation = symbayes.derive("y[i] ~ Normal(a + b*t[i], sigma^2)")
    t = 1.7e9 + random.random(100_000)
    y = random.normal(2 * (t - 1.7e9))

    def accumulated(batches: int) -> Any:
        accumulator = derivation.accumulator()
        for _ in range(batches):
            accumulator.update(y=y, t=t)
        return accumulator.result()

    accumulated(1)
    for count in (10, 100, 1000):
        time, space = seconds(lambda: accumulated(count), 2), megabytes(lambda: accumulated(count))
        yield Row(f"accumulator, line, {count * len(t):,} rows", time, megabytes=space)


def measurements() -> Iterator[Row]:
    random = np.random.default_rng(0)
    for part in (closed_forms, batches, implicit, growth, streams):
        yield from part(random)
