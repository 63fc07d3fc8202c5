"""Every target, run for real, against exact arithmetic on the derived formula."""

import ctypes
import keyword
import math
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from itertools import islice
from pathlib import Path

import duckdb
import pytest
import sqlglot
from local_spark import spark_session

import symbayes
from symbayes.model.problem import Estimate
from symbayes.model.read import read_problem
from symbayes.model.trials import trials
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.evaluation import Environment, value

FAR = [1e9 + k for k in (4, 7, 13, 16, 21)]
NEAR = [1e9 + k for k in (1, 2, 5, 6, 11)]
OTHER = [1e9 + k for k in (3, 1, 8, 2, 5)]
GAUSSIAN, LINE = "x[i] ~ Normal(mu, sigma^2)", "y[i] ~ Normal(a + b*t[i], sigma^2)"
COIN = "likelihood theta^T*(1 - theta)^H; assume 0 <= theta <= 1, T >= 0, H >= 0; estimate theta"

# Each model with data that it fits, then data that it must refuse.
CASES = {
    GAUSSIAN: [{"x": FAR}, {"x": [0.1] * 3}, {"x": [1.0, math.inf]}, {"x": [2.0]}],
    LINE: [{"y": FAR, "t": NEAR}, {"y": [0.3, 0.5, 0.7], "t": [0.1, 0.2, 0.3]}, {"y": [1, 2, 4], "t": [0.7] * 3}],
    "y[i] ~ Normal(b*t[i], sigma^2)": [{"y": FAR, "t": NEAR}, {"y": [0.3, 0.6, 2.1], "t": [0.1, 0.2, 0.7]}],
    "y[i] ~ Normal(b*t[i], var=v*t[i]); assume t[i] > 0": [{"y": FAR, "t": NEAR}, {"y": [1, 2], "t": [1, 0]}],
    "y[i] ~ Normal(a + b*t[i] + c*u[i], sigma^2)": [
        {"y": FAR, "t": NEAR, "u": OTHER},
        {"y": [1, 2, 4, 3], "t": [0.1, 0.2, 0.3, 0.7], "u": [0.3, 0.6, 0.9, 2.1]},
    ],
    "y[i] ~ Normal(a + b*t[i], var=v/w[i])": [
        {"y": FAR, "t": NEAR, "w": [1, 2, 3, 2, 0.5]},
        {"y": [0.1] * 3, "t": [1, 2, 4], "w": [0.3, 1, 0.7]},
        {"y": [1, 2, 3 + 1e-11], "t": [1, 2, 3], "w": [0.3, 1, 0.7]},
    ],
    "x[i] ~ Normal(theta, var=theta)": [{"x": [1e-9, 2e-9, 5e-9]}],
    "x[i] ~ Exponential(r); estimate exp(r) - 1 - r": [{"x": [1, 2]}, {"x": [1e6, 2e6]}],
    "x[i] ~ Normal(m1, sigma^2); y[j] ~ Normal(m2, sigma^2) for j in 1..m": [{"x": FAR, "y": NEAR[:3]}],
    "x[i] ~ Normal(mu, sigma^2); estimate mu, sigma^2 by moments": [{"x": FAR}],
    "x[i] ~ LogNormal(mu, sigma^2)": [{"x": FAR}, {"x": [0.7] * 7}, {"x": [1, 0]}, {"x": [1, -2]}],
    "x[i] ~ LogNormal(mu, sigma^2); estimate mu, sigma^2 by moments": [{"x": FAR}],
    "x[i] ~ InverseGaussian(mu, lambda)": [{"x": FAR}, {"x": [0.7] * 7}],
    "x[i] ~ Pareto(scale=c, shape=order)": [{"x": FAR}, {"x": [0.3] * 3}],
    "x[i] ~ density(double*exp(-double*(x - c)), x >= c); assume double > 0; estimate c, double": [{"x": FAR}],
    "x[i] ~ Gumbel(mu, beta); estimate mu": [{"x": FAR, "beta": 2}, {"x": FAR, "beta": -2}],
    "x[i] ~ Weibull(shape=k, scale=s); estimate s": [{"x": FAR, "k": 50}],
    "x[i] ~ Laplace(mu, b)": [{"x": [-3, *FAR, 0.5]}, {"x": [1, 2, 4, 8]}],
    "x[i] ~ Poisson(lambda)": [{"x": [1, 2, 2]}, {"x": [1, -1]}, {"x": [1.5, 2]}],
    "x[i] ~ Binomial(m, p)": [{"x": [1, 2, 2], "m": 7}, {"x": [1, 8], "m": 7}],
    "x[i] ~ Normal(mu, 1); assume mu >= 0": [{"x": [-1, -2]}],
    "x[i] ~ Uniform(-theta, theta)": [{"x": [-3, 2]}, {"x": [0, 0]}],
    COIN: [{"T": 1, "H": 2}, {"T": 0, "H": 0}, {"T": -1, "H": 3}],
    COIN + "; theta ~ Beta(a, b)": [{"T": 3, "H": 7, "a": 2, "b": 3}, {"T": 0, "H": 2, "a": 0.1, "b": 0.1}],
}
derived = cache(symbayes.derive)


def exact(model, data):
    scope = derived(model).solved.problem.scope
    sizes = {getattr(span.high, "id", "n"): len(data[name]) for name, span in scope.samples.items() if name in data}
    numbers = {name: list(map(Fraction, v)) if name in scope.samples else Fraction(v) for name, v in data.items()}
    return [float(value(result.formula, Environment(sizes | numbers))) for result in estimates(model)]


def estimates(model):
    solved = derived(model).solved
    pairs = zip(solved.problem.goals, solved.solutions, strict=True)
    return [result for goal, solution in pairs if isinstance(goal, Estimate) for result in solution.results]


@cache
def every_case():
    """CASES, and every closed form in derivations/ on data that meet its conditions."""
    cases = dict(CASES)
    for path in sorted((Path(__file__).parents[2] / "derivations").rglob("*.sb")):
        model = "\n".join(
            line for line in path.read_text().splitlines() if not line.startswith(("data", "find", "plot"))
        )
        problem = read_problem(path.read_text(), path.parent)
        is_estimated = not problem.matrices and any(isinstance(goal, Estimate) for goal in problem.goals)
        if is_estimated and all(result.status == "closed-form" for result in estimates(model)):
            problem = derived(model).solved.problem
            (env,) = islice(trials(problem, [c for result in estimates(model) for c in result.conditions]), 1)
            given = {name: env.values[name] for name in (*problem.model.observed, *problem.model.knowns)}
            cases[model] = [{k: list(map(float, v)) if isinstance(v, tuple) else float(v) for k, v in given.items()}]
    assert len(cases) > len(CASES)
    return cases


def check(run, cases):
    """`run` gives each data set's results, or None for a refusal. Returns the models that it cannot express."""
    refused = []
    for model, datasets in cases.items():
        try:
            good, *bad = run(model, datasets)
        except Inexpressible:
            refused.append(model)
            continue
        assert good and list(good) == pytest.approx(
            exact(model, datasets[0]), rel=1e-9, abs=0 if model in CASES else 1e-12
        ), model
        assert bad == [None] * len(bad), model
    return refused


def test_numpy():
    def run(model, datasets):
        module = {"__name__": "exported"}
        exec(symbayes.export(derived(model)), module)
        for data in datasets:
            try:
                yield module["estimate"](**{name + "_" * keyword.iskeyword(name): v for name, v in data.items()})
            except ValueError:
                yield None

    assert check(run, every_case()) == []


def compiled(source, folder):
    """The C function, as one of Python's."""
    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    library = folder / f"{len(list(folder.iterdir()))}.so"
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-O1", "-shared", "-fPIC", "-x", "c", "-"]
    subprocess.run(["gcc", *flags, "-lm", "-o", library], input=source.encode(), check=True)
    inputs, outputs = re.findall(r"typedef struct \{([^}]*)\} estimate_(?:input|result)", source)
    types = {"const double *": ctypes.POINTER(ctypes.c_double), "double ": ctypes.c_double, "size_t ": ctypes.c_size_t}
    fields = [(name, types[kind]) for kind, name in re.findall(r"(const double \*|double |size_t )(\w+);", inputs)]
    record = type("Input", (ctypes.Structure,), {"_fields_": fields})

    def estimate(data):
        given, out, size = record(), (ctypes.c_double * outputs.count(";"))(), 0
        for name, kind in fields:
            each = data.get(name, size) if kind is ctypes.c_size_t else data[name.rstrip("_")]
            if isinstance(each, list):
                each, size = (ctypes.c_double * len(each))(*each), len(each)
            setattr(given, name, each)
        if ctypes.CDLL(str(library)).estimate(ctypes.byref(given), out):
            assert all(map(math.isnan, out))
            return None
        return list(out)

    return estimate


def test_c(tmp_path):
    def run(model, datasets):
        return map(compiled(symbayes.export(derived(model), "c"), tmp_path), datasets)

    for model in check(run, every_case()):
        with pytest.raises(Inexpressible, match="Lambert"):
            symbayes.export(derived(model), "c")
    assert list(run(GAUSSIAN, [{"x": []}, {"x": [1, math.nan]}])) == [None, None]


@contextmanager
def database(dialect, folder):
    """A function that runs one statement and gives its rows."""
    if dialect == "spark":
        with spark_session(folder) as session:
            yield lambda text: list(map(tuple, session.sql(text).collect()))
        return
    if dialect == "postgres":
        if not os.environ.get("SYMBAYES_TEST_POSTGRES"):
            pytest.skip("SYMBAYES_TEST_POSTGRES does not name a PostgreSQL server")
        connection = pytest.importorskip("psycopg").connect(os.environ["SYMBAYES_TEST_POSTGRES"], autocommit=True)
    else:
        connection = duckdb.connect() if dialect == "duckdb" else sqlite3.connect(":memory:")
    try:
        yield lambda text: cursor.fetchall() if (cursor := connection.execute(text)).description else []
    finally:
        connection.close()


def make_view(execute, dialect, name, columns, rows):
    """Whole numbers stay integers, as in a real table."""

    def cell(number):
        if number is None or not math.isfinite(number):
            return "NULL" if number is None else "9e999" if dialect == "sqlite" else f"CAST('{number}' AS DOUBLE)"
        return str(int(number)) if number == int(number) and abs(number) < 1e15 else f"CAST({number:.17e} AS DOUBLE)"

    quoted = [sqlglot.exp.to_identifier(each, quoted=True).sql() for each in (name, *columns)]
    values = ", ".join(f"({', '.join(map(cell, row))})" for row in rows)
    text = f"CREATE TEMPORARY VIEW {quoted[0]} AS WITH v({', '.join(quoted[1:])}) AS (VALUES {values}) SELECT * FROM v"
    execute(
        text if dialect == "sqlite" else sqlglot.transpile(text, write=dialect)[0]
    )  # some releases drop v's columns


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "spark"])
def test_sql(dialect, tmp_path):
    with database(dialect, tmp_path) as execute:
        tables = (f"order {k}" for k in range(10_000))

        def query(model, columns, rows, **options):
            table = next(tables)
            text = symbayes.export(derived(model), "sql", table=table, dialect=dialect, **options)
            make_view(execute, dialect, table, columns, rows)
            found = execute(text)
            assert all((reason is None) == (row[-1] is not None) for *row, reason in found)
            return [row[:-1] for row in found]

        def run(model, datasets):
            """Each data set is a group, so that one group's fault must not cost the others their results."""
            rows = []
            for group, data in enumerate(datasets):
                length = max(len(v) if isinstance(v, list) else 1 for v in data.values())
                padded = (
                    v + [None] * (length - len(v)) if isinstance(v, list) else [v] * length for v in data.values()
                )
                rows += zip([group] * length, *padded, strict=True)
            found = query(model, ["group", *datasets[0]], rows, group_by="group")
            return [None if set(row[1:]) == {None} else list(row[1:]) for row in found]

        slow = {model: CASES[model] for model in CASES if re.search(r"Laplace|Poisson|LogNormal\S* \S*$|Beta", model)}
        for model in check(run, slow if dialect == "spark" else every_case()):
            with pytest.raises(
                Inexpressible, match=f"no order|Lambert|cannot tell the columns{'|median' * (dialect == 'sqlite')}"
            ):
                symbayes.export(derived(model), "sql", dialect=dialect)

        rows = [(None, 1, 0), (None, 3, 1), (None, 2, 2), (None, 9, None), (None, None, 9), (1, None, None)]
        found = {key: rest for key, *rest in query(LINE, ["g", "y", "t"], rows, group_by="g")}
        assert found == {None: pytest.approx([1.5, 0.5, 0.5]), 1: [None] * 3}
        assert query(COIN, ["T", "H"], [(1, 2), (2, 5)]) == [(pytest.approx(0.3),)]
        extremes = [(1, 1), (1, 3), (2, 1e200), (2, -1e200), (3, 1e-200), (3, 3e-200), (4, 1.5e308), (4, 1.6e308)]
        found = query(GAUSSIAN, ["g", "x"], extremes, group_by="g")
        assert found == [(1, 2, 1), (2, None, None), (3, None, None), (4, None, None)]
        if dialect != "sqlite":  # which stores NaN as NULL
            assert query("x[i] ~ Exponential(lambda)", ["x"], [(1,), (math.nan,)]) == [(None,)]


HOSTILE = 'title a """ \\ */ /* ??/ ${env:HOME} \u2028 \' -- \\\nx[i] ~ Binomial(m, p)'


def test_a_title_and_a_table_name_stay_text(tmp_path):
    module = {"__name__": "exported"}
    exec(symbayes.export(HOSTILE, values={"m": 4}), module)
    assert module["__doc__"].startswith('a """ \\ */')
    assert module["estimate"](x=[1, 2]) == (0.375,)
    assert compiled(symbayes.export(HOSTILE, "c", values={"m": 4}), tmp_path)({"x": [1, 2]}) == [0.375]
    for dialect in ("duckdb", "sqlite"):
        for table in ('a"; DROP TABLE b; --', "observations"):
            with database(dialect, tmp_path) as execute:
                make_view(execute, dialect, table, ["x", '"g'], [(1, 1), (2, 1)])
                text = symbayes.export(HOSTILE, "sql", dialect=dialect, table=table, group_by='"g', values={"m": 4})
                assert execute(text) == [(1, 0.375, None)]


def test_empty_tables_and_text_give_null():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE data (x)")
    text = symbayes.export("x[i] ~ Normal(mu, 1); assume mu >= 0", "sql", dialect="sqlite")
    assert connection.execute(text).fetchall() == [(None, "there are no values of x")]
    connection.execute("INSERT INTO data VALUES (1), ('2')")
    assert connection.execute(text).fetchall() == [(1.5, None)]
    connection.execute("INSERT INTO data VALUES ('n/a')")
    assert connection.execute(text).fetchall() == [(None, "x is not finite, or is too large")]


def test_bigquery_parses():
    text = symbayes.export(derived(LINE), "sql", dialect="bigquery", table="project.set.table", group_by="g")
    assert "FLOAT64" in text
    assert sqlglot.parse_one(text, "bigquery").named_selects == ["g", "a", "b", "sigma2", "reason"]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("x[i] ~ Gamma(a, rate=b)", {"to": "sql"}, "implicit"),
        ("x[i] ~ Gamma(a, rate=b)", {"to": "c"}, "implicit"),
        ("x[i] ~ Laplace(mu, b)", {"to": "sql", "dialect": "sqlite"}, "median"),
        ("x[i] ~ Bernoulli(p); p ~ Beta(a, b); find Evidence(x)", {"to": "sql", "dialect": "spark"}, "log-gamma"),
        ("x[i] ~ Uniform(theta, theta + 1)", {}, "not-unique"),
        ("prove Var(X) = E[X^2] - E[X]^2", {}, "nothing to export"),
        ("x[i] ~ Binomial(m, p)", {"values": {"m": -1}}, "m = -1"),
        ("x[i] ~ Binomial(m, p)", {"values": {"p": 1}}, "known constants"),
        ("x[i] ~ Binomial(m, p)", {"values": {"m": 3, "q": 1}}, "not in the problem"),
        ("k[i] ~ Binomial(K[i], p)", {"to": "sql"}, "cannot tell the columns"),
        (GAUSSIAN, {"to": "sql", "dialect": "oracle"}, "no dialect"),
        (GAUSSIAN, {"to": "sql", "dialect": "spark", "table": "${x}"}, "cannot take"),
        (GAUSSIAN, {"to": "fortran"}, "no target"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.export(derived(model), **options)
