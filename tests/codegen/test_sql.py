"""What a query says and survives: its length, its reasons, boolean columns, and groups that could abort it."""

import math
import random
import sqlite3

import duckdb
import pytest
from codegen.test_targets import GAUSSIAN, LINE, database, derived, exact, make_view

import symbayes

DIALECTS = ["duckdb", "sqlite", "postgres"]
RATE = "k[i] ~ Poisson(lambda*t[i])"
POSTERIOR = "x[i] ~ Bernoulli(p); p ~ Beta(2, 3); estimate p; find E[p | x]"


@pytest.fixture(params=DIALECTS)
def run(request, tmp_path):
    """Gives each group's results and reason, from each group's rows."""
    with database(request.param, tmp_path) as execute:
        tables = (f"table_{k}" for k in range(1000))

        def results(model, columns, groups):
            rows = [(key, *row) for key, own in enumerate(groups) for row in own]
            make_view(execute, request.param, table := next(tables), ["g", *columns], rows)
            query = symbayes.export(derived(model), "sql", dialect=request.param, table=table, group_by="g")
            return [row[1:] for row in execute(query)]

        results.execute, results.dialect = execute, request.param
        yield results


@pytest.mark.parametrize("dialect", [*DIALECTS, "spark", "bigquery"])
@pytest.mark.parametrize(("model", "most"), [(GAUSSIAN, 40), ("x[i] ~ LogNormal(mu, sigma^2)", 40), (LINE, 65)])
def test_a_query_is_short(model, most, dialect):
    lines = symbayes.export(derived(model), "sql", dialect=dialect, group_by="g").splitlines()
    assert len(lines) <= most
    assert max(map(len, lines)) <= 120


def test_each_null_has_its_reason(run):
    groups = [[(1,), (3,)], [(None,)], [(2,), (2,)], [(1,), (math.inf,)], [(1e200,), (-1e200,)]]
    good, empty, level, infinite, vast = run(GAUSSIAN, ["x"], groups)
    assert good == (2, 1, None)
    assert empty == (None, None, "there are no values of x")
    assert level == (None, None, "the formula needs sum((x[i] - mean(x))^2) > 0")
    assert infinite[2].startswith("x is ")
    assert vast[2] in ("a sum is out of range", "x is neither 0 nor of a size from 1e-50 to 1e50")
    trials = run("x[i] ~ Binomial(m, p)", ["x", "m"], [[(5, 4)], [(1.5, 4)], [(1, 4), (1, 5)], [(1, None)]])
    assert [reason for _, reason in trials] == [
        "the model needs x[i] <= m",
        "the model needs x[i] to be a whole number",
        "m is NULL, or differs from row to row",
        "m is NULL, or differs from row to row",
    ]


def test_logarithms_keep_their_digits_near_and_far(run):
    samples = [[1e9 + 1, 1e9 + 2, 1e9 + 7], [1e-40, 3, 1e40], [1, 1 + 2**-40, 1]]
    for model in ("x[i] ~ LogNormal(mu, sigma^2)", "x[i] ~ Pareto(scale=c, shape=k)"):
        *found, negative = run(model, ["x"], [[(x,) for x in each] for each in (*samples, [-1, 2])])
        assert [row[:2] for row in found] == [pytest.approx(exact(model, {"x": x}), rel=1e-9) for x in samples]
        assert negative[2] in ("the formula needs x[i] > 0", "the formula needs min(x) > 0")


def test_a_covariate_outside_its_functions_domain_is_named(run):
    for mean, need in {"log(t[i])": "t[i] > 0", "1/t[i]": "t[i] != 0"}.items():
        model = f"y[i] ~ Normal(a + b*{mean}, sigma^2)"
        good, bad = run(model, ["y", "t"], [[(1, 1), (3, 2), (4, 5)], [(1, 0), (3, 2), (4, 5)]])
        assert good[:3] == pytest.approx(exact(model, {"y": [1, 3, 4], "t": [1, 2, 5]}), rel=1e-9)
        assert bad == (None, None, None, f"the model needs {need}")


def test_beta_by_moments_has_one_condition_on_the_spread(run):
    model = "x[i] ~ Beta(a, b); estimate a, b by moments"
    good, ends = run(model, ["x"], [[(0.25,), (0.75,)], [(0,), (1,), (1,)]])
    assert good == (pytest.approx(1.5), pytest.approx(1.5), None)
    assert ends == (None, None, "the formula needs n*mean(x) > n*mean(x)^2 + sum((x[i] - mean(x))^2)")
    assert len(symbayes.export(derived(model), "sql", group_by="g").splitlines()) <= 40


def test_a_divisor_that_overflows_does_not_give_0(run):
    ((result, reason),) = run("y[i] ~ Normal(b*t[i], 1); b ~ Normal(0, 1); estimate b", ["y", "t"], [[(1, 1e200)]])
    assert result is None
    assert reason.startswith(("a sum is out of range", "t is neither"))


def test_boolean_columns(run):
    rows = "(1.0, TRUE), (2.0, FALSE), (5.0, TRUE), (9.0, NULL)"
    run.execute(f"CREATE TEMPORARY VIEW data AS WITH v(y, t) AS (VALUES {rows}) SELECT * FROM v")
    for model, due in {
        "t[i] ~ Bernoulli(p)": [2 / 3],
        "y[i] ~ Exponential(r) censored if t[i] = 0": [2 / 8],
        LINE: [2, 1, 8 / 3],
    }.items():
        ((*found, reason),) = run.execute(symbayes.export(derived(model), "sql", dialect=run.dialect))
        assert (found, reason) == (pytest.approx(due), None)


def test_rows_that_say_nothing_count_for_nothing(run):
    idle, impossible, all_idle = run(RATE, ["k", "t"], [[(0, 0), (3, 2)], [(1, 0), (3, 2)], [(0, 0)]])
    assert idle == (derived(RATE).evaluate(k=[0, 3], t=[0, 2])["lambda"], None) == (1.5, None)
    assert impossible == (None, "the model needs t[i] != 0 or k[i] = 0")
    assert all_idle == (None, "the formula needs sum(t[i]) > 0")
    assert derived(RATE).function()(k=[0, 3], t=[0, 2]) == (1.5,)
    weibull = run("x[i] ~ Weibull(shape=k, scale=s); estimate s", ["x", "k"], [[(0, 2), (3, 2), (4, 2)]])
    assert weibull == [(pytest.approx(math.sqrt(25 / 3)), None)]


@pytest.mark.parametrize(
    ("model", "columns", "known"),
    [
        ("x[i] ~ Weibull(shape=8, scale=s)", "x", [[(1e40,), (1,)], [(1e-39,), (2e-39,)]]),
        ("y[i] ~ Normal(a*exp(-t[i]), var=1/w[i])", "ytw", [[(1, 349, 1e-11), (2, 1, 1), (1, 2, 1)]]),
        ("y[i] ~ Exponential(r*t[i]^3/w[i])", "ytw", []),
    ],
)
def test_no_group_spoils_another(run, model, columns, known):
    draw, sizes = random.Random(0), [1, 2.5, 349, 700, 1e-11, 1e40, 1e-50, 1e50, 1e-300, 1e300]
    groups = [*known, *([[draw.choice(sizes) for _ in columns] for _ in range(2)] for _ in range(60))]
    found = run(model, [*columns], groups)
    assert sum(reason is None for _, reason in found) > 5
    for rows, (result, reason) in zip(groups, found, strict=True):
        if reason is None:
            due = exact(model, dict(zip(columns, zip(*rows, strict=True), strict=True)))
            assert [result] == pytest.approx(due, rel=1e-9, abs=1e-290), rows


def test_a_find_beside_an_estimate_is_a_column_or_is_said_to_be_left_out():
    with pytest.warns(symbayes.LeftOut) as notes:
        query = symbayes.export(f"{POSTERIOR}; find Posterior(p); find Credible(p, 90%)", "sql")
    assert [str(each.message).split(". ")[0] for each in notes] == [
        "Left out: Posterior(p)",
        "Left out: Credible(p, 90%)",
    ]
    assert all(str(each.message) in query for each in notes)
    found = duckdb.sql(f"CREATE OR REPLACE TEMPORARY VIEW data AS FROM (VALUES (1), (1), (0)) AS v(x); {query}")
    assert found.columns == ["p", "E_p_given_x", "reason"]
    assert found.fetchall() == [(3 / 6, 4 / 8, None)]


def test_a_constant_says_what_it_is(run):
    model = "x[i] ~ Normal(mu, 1); estimate mu; find Confidence(mu, 95%)"
    assert run(model, ["x"], [[(1,)]]) == [pytest.approx((1, -0.959963984540054, 2.959963984540054, None))]
    for target in ("sql", "c"):
        assert "/* quantile(Normal(0, 1), 0.975) */" in symbayes.export(derived(model), target)


def test_the_column_of_reasons_can_be_dropped_and_added():
    connection = sqlite3.connect(":memory:")
    connection.executescript("CREATE TABLE data (x, y); INSERT INTO data VALUES (1, 1), (-1, 3)")
    assert connection.execute(
        symbayes.export(derived(GAUSSIAN), "sql", dialect="sqlite", reasons=False)
    ).fetchall() == [(0, 1)]
    rates = "x[i] ~ Poisson(r[y[i]]); assume y[i] in 1..3; estimate r[k]"
    assert connection.execute(symbayes.export(rates, "sql", dialect="sqlite", reasons=True)).fetchall() == [
        (1, 1, None),
        (2, None, "a group is empty"),
        (3, None, "the model needs x[i] >= 0"),
    ]


def test_names_that_sql_keeps_or_the_query_uses(run):
    model = "user[i] ~ Normal(reason + known*order[i], 1); estimate reason, known"
    assert run(model, ["user", "order"], [[(1, 0), (3, 1)]]) == [(1, 2, None)]
