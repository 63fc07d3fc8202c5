"""Laws and formulas by cases, on every target, against SciPy."""

import math
import sqlite3
import warnings
from contextlib import suppress

import duckdb
import pytest
from codegen.test_targets import compiled, derived
from scipy import stats

import symbayes
from symbayes.numeric.refusals import Inexpressible

STUDENT = "x[i] ~ Normal(mu, sigma^2); T = (mean(x) - mu)/sqrt(sum((x[i] - mean(x))^2)/(n*(n - 1))); assume n > 1"
LOPSIDED = "X ~ Uniform(-1, 2); Y = X^2"

# Each problem with its constants, its variable, the points to try, and the truth there.
LAWS = [
    ("X ~ Normal(0, 1); Y = X^2; find Law(Y)", {}, "y", (-1, 0.3, 900), stats.chi2(1).pdf),
    ("X ~ Normal(0, 1); Y = exp(X); find pdf(Y = y)", {}, "y", (-2, 0, 1e-3, 4), stats.lognorm(1).pdf),
    (f"{STUDENT}; find Law(T)", {"n": 400}, "t", (-30, 0, 2), stats.t(399).pdf),
    (
        "x[i] ~ Exponential(r); find Law(sum(x[i]))",
        {"n": 500, "r": 2},
        "t",
        (-5, 240, 400),
        stats.gamma(500, scale=1 / 2).pdf,
    ),
    (
        "x[i] ~ Bernoulli(p); find Law(sum(x[i]))",
        {"n": 2000, "p": 0.3},
        "t",
        (-1, 2.5, 610, 2001),
        stats.binom(2000, 0.3).pmf,
    ),
    ("x[i] ~ Poisson(r); find Law(sum(x[i]))", {"n": 5, "r": 0.5}, "t", (-3, 0, 1.5, 4), stats.poisson(2.5).pmf),
    (
        "x[i] ~ Uniform(0, c); M = max(x); find P(M <= t)",
        {"n": 700, "c": 20},
        "t",
        (-30, 0, 19.9, 20, 1e3),
        stats.beta(700, 1, scale=20).cdf,
    ),
    (
        "x[i] ~ Uniform(0, c); M = max(x); find Law(M)",
        {"n": 700, "c": 20},
        "m",
        (-30, 19.9, 1e3),
        stats.beta(700, 1, scale=20).pdf,
    ),
    (
        f"{LOPSIDED}; find Law(Y)",
        {},
        "y",
        (-1, 0.25, 2.25, 5),
        lambda y: sum(stats.uniform(-1, 3).pdf([y**0.5, -(y**0.5)])) / (2 * y**0.5) if y > 0 else 0,
    ),
    (
        "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find P(X + Y <= s)",
        {},
        "s",
        (-1, 1e-8, 1, 1.7, 3),
        stats.triang(0.5, 0, 2).cdf,
    ),
    (
        "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find pdf(X*Y = w)",
        {},
        "w",
        (-1, 0.5, 3),
        lambda w: -math.log(w) if 0 < w < 1 else 0,
    ),
    ("X ~ DiscreteUniform(-1, 2); Y = X^2; find Law(Y)", {}, "y", (0, 1, 2, 4), lambda y: [1, 0, 1, 4].count(y) / 4),
]


def by_evaluate(problem, folder):
    return lambda data: next(iter(derived(problem).evaluate(data).values()))


def by_numpy(problem, folder):
    module = {"__name__": "exported"}
    exec(symbayes.export(derived(problem)), module)

    def run(data):
        with suppress(ValueError):
            return module["estimate"](**data)[0]

    return run


def by_c(problem, folder):
    estimate = compiled(symbayes.export(derived(problem), "c"), folder)
    return lambda data: (estimate(data) or [None])[0]


def by_sql(dialect, connect):
    def build(problem, folder):
        query = symbayes.export(derived(problem), "sql", dialect=dialect)

        def run(data):
            connection = connect(":memory:")
            columns = ", ".join(f"CAST({number} AS DOUBLE) AS {name}" for name, number in data.items())
            connection.execute(f"CREATE TABLE data AS SELECT {columns}")
            return connection.execute(query).fetchone()[0]

        return run

    return build


TARGETS = {
    "evaluate": by_evaluate,
    "numpy": by_numpy,
    "c": by_c,
    "duckdb": by_sql("duckdb", duckdb.connect),
    "sqlite": by_sql("sqlite", sqlite3.connect),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("problem", "constants", "variable", "points", "truth"), LAWS)
def test_every_case_of_a_law(target, problem, constants, variable, points, truth, tmp_path):
    try:
        run = TARGETS[target](problem, tmp_path)
    except Inexpressible as refusal:
        assert target == "sqlite" and "gamma" in str(refusal)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        found = [run({**constants, variable: point}) for point in points]
    for point, number in zip(points, found, strict=True):
        may_overflow = constants.get("n", 0) > 100 and truth(point) not in (0, 1) and target != "evaluate"
        assert number == pytest.approx(truth(point), rel=1e-9, abs=0) or (number is None and may_overflow), point


def test_a_law_is_left_out_without_its_variable():
    derivation = derived(f"{LOPSIDED}; find Law(Y), E[Y]")
    assert derivation.evaluate({}) == {"E[Y]": 1}
    assert derivation.evaluate({"y": 0.25}) == {"Law(Y)": pytest.approx(2 / 3), "E[Y]": 1}


def test_a_given_statistic_by_name_or_from_the_sample():
    derivation = derived("x[i] ~ Poisson(r); assume n > 1; T = sum(x[i]); find P(x[1] = 0 | T), Law(x[1] | T)")
    truth = pytest.approx([(2 / 3) ** 6, stats.binom(6, 1 / 3).pmf(2)])
    (point,) = list(derivation)[1].law.names
    module = {"__name__": "exported"}
    exec(symbayes.export(derivation), module)
    for data, function in (({"x": [1, 0, 5], point: 2}, "estimate"), ({"T": 6, "n": 3, point: 2}, "from_statistics")):
        assert list(derivation.evaluate(data).values()) == truth
        assert list(module[function](**data)) == truth


def test_the_value_of_a_law_is_its_density():
    (result,) = derived("X ~ Poisson(2); Y ~ Poisson(1); S = X + Y; find Law(S)")
    (point,) = result.value.free_symbols
    found = [float(result.value.subs(point, each)) for each in (-1, 0.5, 4)]
    assert found == pytest.approx(stats.poisson(3).pmf([-1, 0.5, 4]))
