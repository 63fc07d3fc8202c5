"""Models with several indices in SQL and C, run for real, against pandas."""

import ctypes
import re
import shutil
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from codegen.test_targets import database

import symbayes

derived = cache(symbayes.derive)
RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"y": [1, 2, 3, 3, 2, 1, 1, 3, 3, 2, 1, 3], "t": RANDOM.normal(size=12).round(2)})
ROWS = ROWS.assign(
    x1=RANDOM.integers(0, 2, 12), x2=RANDOM.integers(0, 2, 12), k=ROWS.y, u=RANDOM.normal(size=12).round(2)
)
ROWS = ROWS.assign(z1=ROWS.t, z2=ROWS.u, h=[1, 0] * 6)
BY, X, Z = ROWS.groupby("y"), ["x1", "x2"], ["z1", "z2"]
CLASS, SHARES = "y[i] ~ Categorical(p[k] for k in 1..K)", BY.size() / 12
RESIDUALS = ROWS[["t", "u"]] - BY[["t", "u"]].transform("mean")
SLOPE = RESIDUALS.t @ RESIDUALS.u / (RESIDUALS.u @ RESIDUALS.u)
GROUPS = "t[i] ~ Normal(mu[y[i]], sigma^2); assume y[i] in 1..K"
BERNOULLI = f"{CLASS}; x[i, j] ~ Bernoulli(theta[y[i], j]) for j in 1..d; estimate p[k], theta[k, j]"
RAGGED = "t[k, j] ~ Normal(mu[k], sigma^2) for k in 1..K, j in 1..m[k]; estimate mu[k], sigma^2"

# Each model with the constants that are fixed, and its results.
CASES = {
    f"{CLASS}; estimate p[k]": ({}, [SHARES]),
    f"{CLASS}; p ~ Dirichlet(a for k in 1..K); assume a > 1; estimate p[k]": ({"a": 3}, [(BY.size() + 2) / 18]),
    BERNOULLI: ({"d": 2}, [SHARES, BY[X].mean()]),
    f"{BERNOULLI}; theta[k, j] ~ Beta(2, 2) for k in 1..K, j in 1..d": (
        {"d": 2},
        [SHARES, (BY[X].sum() + 1).div(BY.size() + 2, axis=0)],
    ),
    "h[i] ~ Bernoulli(phi); z[i, j] ~ Normal(mu[h[i], j], var=v[h[i], j]) for j in 1..2; "
    "estimate phi, mu[k, j], v[k, j]": (
        {},
        [0.5, ROWS.groupby("h")[Z].mean(), ROWS.groupby("h")[Z].var(ddof=0)],
    ),
    f"{GROUPS}; estimate mu[k], sigma^2": ({}, [BY.t.mean(), (RESIDUALS.t**2).mean()]),
    "t[i] ~ Normal(mu[y[i]], 1); assume y[i] in 1..4; mu[k] ~ Normal(5, 1) for k in 1..4; estimate mu[k]": (
        {},
        [[*(BY.t.sum() + 5) / (BY.size() + 1), 5]],
    ),
    "t[i] ~ Normal(a[y[i]] + b*u[i], 1); assume y[i] in 1..K; estimate a[k], b": (
        {},
        [BY.t.mean() - SLOPE * BY.u.mean(), SLOPE],
    ),
    RAGGED: ({}, [BY.t.mean(), (RESIDUALS.t**2).mean()]),
}
LINE = "t[i] ~ Normal(a[y[i]] + b*u[i], 1); assume y[i] in 1..K; estimate a[k], b"
LEVEL = pd.DataFrame({"y": [1, 1, 1, 2, 2, 2], "t": [1, 2, 4, 3, 5, 9], "u": [0.1, 0.1, 0.1, 0.7, 0.7, 0.7]})
NO_ESTIMATE = {LINE: LEVEL, f"{GROUPS}; estimate mu[k], sigma^2": LEVEL.assign(t=LEVEL.u)}  # but for rounding


def in_sql(execute, dialect, model, frame, values):
    table = f"it's a table {RANDOM.integers(10**9)}" if dialect != "spark" else f"table_{RANDOM.integers(10**9)}"
    cell = lambda each: "NULL" if pd.isna(each) else sqlglot.exp.convert(each).sql()  # noqa: E731
    rows = (", ".join(f'{cell(each)} AS "{name}"' for name, each in row.items()) for row in frame.to_dict("records"))
    view = f'CREATE TEMPORARY VIEW "{table}" AS {" UNION ALL ".join(f"SELECT {row}" for row in rows)}'
    execute(sqlglot.transpile(view, write=dialect)[0])
    return execute(symbayes.export(derived(model), "sql", table=table, dialect=dialect, values=values))


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "spark"])
def test_sql(dialect, tmp_path):
    with database(dialect, tmp_path) as execute:
        for model in [BERNOULLI] if dialect == "spark" else CASES:
            values, expected = CASES[model]
            found = np.array(in_sql(execute, dialect, model, ROWS, values), float)[:, -len(expected) :]
            for column, due in zip(found.T, map(np.ravel, expected), strict=True):
                assert column == pytest.approx(np.repeat(due, len(column) // len(due))), model
        if dialect == "spark":
            return
        for model, frame in NO_ESTIMATE.items():
            assert {row[-1] for row in in_sql(execute, dialect, model, frame, {})} == {None}
        words = pd.DataFrame({"y": ["o'k", "b", "b", None], "x1": [1, 0, 2, 1]})
        found = in_sql(execute, dialect, BERNOULLI, words, {"d": 1})
        assert found == [("b", 1, pytest.approx(2 / 3), None), ("o'k", 1, pytest.approx(1 / 3), 1)]
        means = f"{GROUPS}; assume t[i] > -9; estimate mu[k]"
        for y, t, due in [([1, 3], [4, 6], [4, None, 6]), ([1, 4], [4, 6], [None] * 3), ([1, 3], [-9, 6], [None] * 3)]:
            frame = pd.DataFrame({"y": y, "t": t})
            assert [mu for _, mu in in_sql(execute, dialect, means, frame, {"K": 3, "sigma": 1})] == due
        assert {mu for _, mu, _ in in_sql(execute, dialect, RAGGED.replace("m[k]", "m"), ROWS, {})} == {None}


def in_c(model, data, values, folder):
    """The failure's number, and the fields of the result."""
    source, library = symbayes.export(derived(model), "c", values=values), folder / f"{len([*folder.iterdir()])}.so"
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC", "-x", "c", "-"]
    subprocess.run(["gcc", *flags, "-lm", "-o", library], input=source.encode(), check=True)
    assert "alloc" not in source
    types = {"double *": ctypes.c_void_p, "double ": ctypes.c_double, "size_t ": ctypes.c_size_t}
    arrays, records = {name: np.ascontiguousarray(each, float) for name, each in data.items()}, []
    for body in re.findall(r"typedef struct \{([^}]*)\} estimate_", source):
        fields = [(name, types[kind]) for kind, name in re.findall(r"(double \*|double |size_t )(\w+);", body)]
        records.append(record := type("Record", (ctypes.Structure,), {"_fields_": fields})())
        for name, kind in fields:
            is_array = kind is ctypes.c_void_p
            setattr(record, name, arrays.setdefault(name, np.zeros(9)).ctypes.data if is_array else data.get(name, 0))
    failure = ctypes.CDLL(str(library)).estimate(*map(ctypes.byref, records))
    return failure, [arrays.get(name, [getattr(record, name)]) for name, _ in fields]


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_c(tmp_path):
    data = {**ROWS, "x": ROWS[X], "z": ROWS[Z], "n": 12, "K": 3}
    for model in (each for each in CASES if each != RAGGED):
        values, expected = CASES[model]
        failure, found = in_c(model, data, values, tmp_path)
        assert not failure
        for array, due in zip(found, map(np.ravel, expected), strict=False):
            assert array[: len(due)] == pytest.approx(due), model
    for model, frame in NO_ESTIMATE.items():
        assert in_c(model, {**frame, "n": 6, "K": 2}, {}, tmp_path)[0]
    chain = "y[t] ~ Categorical(A[y[t-1], k] for k in 1..K) for t in 2..T; estimate A[j, k]"
    moves = pd.crosstab(ROWS.y[:-1].to_numpy(), ROWS.y[1:].to_numpy(), normalize="index")
    assert in_c(chain, {**data, "T": 12}, {}, tmp_path)[1][0] == pytest.approx(np.ravel(moves))
    for changed in ({"K": 2}, {"K": 4}, {"x": ROWS[Z]}):
        failure, (p, *_) = in_c(BERNOULLI, data | changed, {"d": 2}, tmp_path)
        assert failure and np.isnan(p[:2]).all()


def test_numpy_with_fixed_constants():
    model, module = [*CASES][1], {"__name__": "exported"}
    exec(symbayes.export(derived(model), values={"a": 3, "K": 4}), module)
    assert module["estimate"](y=ROWS.y)[0] == pytest.approx([*(BY.size() + 2) / 20, 2 / 20])


@pytest.mark.parametrize(
    ("model", "target", "values", "words"),
    [
        (BERNOULLI, "sql", {}, "Give d a number"),
        (BERNOULLI, "sql", {"d": 1.5}, "whole number"),
        (BERNOULLI, "numpy", {"p": 1}, "has an index"),
        (RAGGED, "c", {}, "unequal rows"),
        ("x[t] ~ Normal(phi*x[t-1], 1) for t in 2..T; estimate phi", "sql", {}, "no order"),
    ],
)
def test_refusals(model, target, values, words):
    with pytest.raises(symbayes.SymbayesError, match=words):
        symbayes.export(derived(model), target, values=values)
