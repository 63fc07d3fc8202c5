"""Exported SQL and C, beside what one would write by hand: plain centred sums, and no bound on rounding."""

# ruff: noqa: B023  (each closure is timed before its loop moves on)

import ctypes
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from timing import Row, seconds

import symbayes

MODELS = {"Gaussian": "x[i] ~ Normal(mu, sigma^2)", "line": "x[i] ~ Normal(a + b*t[i], sigma^2)"}
QUERIES = {
    ("Gaussian", None): """
    WITH first AS (SELECT AVG(x) AS mu FROM data)
    SELECT MIN(mu), AVG((x - mu) * (x - mu)) FROM data, first
    HAVING COUNT(x) > 0 AND MIN(x) < MAX(x) AND BOOL_AND(ISFINITE(x))""",
    ("Gaussian", "g"): """
    WITH first AS (SELECT g, AVG(x) AS mu FROM data GROUP BY g)
    SELECT g, MIN(mu), AVG((x - mu) * (x - mu)) FROM data JOIN first USING (g) GROUP BY g
    HAVING COUNT(x) > 0 AND MIN(x) < MAX(x) AND BOOL_AND(ISFINITE(x)) ORDER BY g""",
    ("line", "g"): """
    WITH pairs AS NOT MATERIALIZED (SELECT * FROM data WHERE x IS NOT NULL AND t IS NOT NULL),
    first AS (SELECT g, AVG(x) AS mx, AVG(t) AS mt FROM pairs GROUP BY g),
    second AS (
        SELECT g, MIN(mx) AS mx, MIN(mt) AS mt, SUM((t - mt) * (x - mx)) / SUM((t - mt) * (t - mt)) AS b
        FROM pairs JOIN first USING (g) GROUP BY g HAVING MIN(t) < MAX(t))
    SELECT g, MIN(mx - b * mt), MIN(b), AVG((x - mx - b * (t - mt)) * (x - mx - b * (t - mt))) AS variance
    FROM pairs JOIN second USING (g) GROUP BY g HAVING variance > 0 AND ISFINITE(variance) ORDER BY g""",
}
FUNCTIONS = {
    "Gaussian": """
    int by_hand(const estimate_input *in, estimate_result *out)
    {
        double sum = 0, squares = 0;
        for (size_t i = 0; i < in->n; i++) {
            if (!isfinite(in->x[i]))
                return 1;
            sum += in->x[i];
        }
        const double mean = sum / in->n;
        for (size_t i = 0; i < in->n; i++)
            squares += (in->x[i] - mean) * (in->x[i] - mean);
        *out = (estimate_result){mean, squares / in->n};
        return !(squares > 0);
    }""",
    "line": """
    int by_hand(const estimate_input *in, estimate_result *out)
    {
        double mx = 0, mt = 0, tt = 0, tx = 0, squares = 0;
        for (size_t i = 0; i < in->n; i++) {
            if (!isfinite(in->x[i]) || !isfinite(in->t[i]))
                return 1;
            mx += in->x[i];
            mt += in->t[i];
        }
        mx /= in->n;
        mt /= in->n;
        for (size_t i = 0; i < in->n; i++) {
            tt += (in->t[i] - mt) * (in->t[i] - mt);
            tx += (in->t[i] - mt) * (in->x[i] - mx);
        }
        const double b = tx / tt;
        for (size_t i = 0; i < in->n; i++) {
            const double residual = in->x[i] - mx - b * (in->t[i] - mt);
            squares += residual * residual;
        }
        *out = (estimate_result){mx - b * mt, b, squares / in->n};
        return !(tt > 0 && squares > 0);
    }""",
}


def compared(what: str, ours: Callable[[], Any], theirs: Callable[[], Any], peer: str = "by hand") -> Row:
    """In processor time, by turns. Both must give the same numbers."""
    np.testing.assert_allclose(np.array(ours(), float), np.array(theirs(), float), rtol=1e-6)
    times = [[seconds(work, 3, time.process_time) for work in (ours, theirs)] for _ in range(3)]
    best, by_hand = np.min(times, axis=0)
    return Row(what, best, peer, by_hand)


def queries() -> Iterator[Row]:
    database = duckdb.connect()
    columns = "i % 100 AS g, 5 + random() AS x, random() AS t"
    database.execute(f"CREATE TABLE data AS SELECT {columns} FROM range(10000000) AS rows(i)")
    for (name, group_by), by_hand in QUERIES.items():
        query = symbayes.export(MODELS[name], "sql", group_by=group_by)
        what = f"SQL on DuckDB, {name}, 10,000,000 rows{' in 100 groups' if group_by else ''}"
        # An equality joins faster, but loses the group whose key is NULL, which the export keeps.
        complete = re.sub(r"JOIN (\w+) USING \(g\)", r"JOIN \1 AS f(key) ON g IS NOT DISTINCT FROM key", by_hand)
        peers = {"by hand": complete} | ({"by hand, losing a NULL key": by_hand} if group_by else {})
        for peer, text in peers.items():
            yield compared(
                what,
                lambda: [row[:-1] for row in database.execute(query).fetchall()],
                lambda: database.execute(text).fetchall(),
                peer,
            )


def functions(folder: Path) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for name, by_hand in FUNCTIONS.items():
        source, path = symbayes.export(MODELS[name], "c") + by_hand, folder / f"{name}.so"
        command = ["gcc", "-std=c99", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-lm", "-o", path]
        subprocess.run(command, input=source.encode(), check=True)
        library = ctypes.CDLL(str(path))
        for size in (100_000, 10_000_000):
            columns = random.normal(5, 2, (1 + (name == "line"), size))
            fields = (ctypes.c_size_t * 3)(*(column.ctypes.data for column in columns), size)

            def call(function: Any) -> list[float]:
                function(fields, out := (ctypes.c_double * 3)())
                return [*out]

            what = f"C with gcc -O2, {name}, {size:,} values"
            yield compared(what, lambda: call(library.estimate), lambda: call(library.by_hand))


def measurements() -> Iterator[Row]:
    yield from queries()
    with tempfile.TemporaryDirectory() as folder:
        yield from functions(Path(folder))
