"""A result as code that needs nothing from symbayes: a NumPy module, a C file or an SQL query."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from symbayes.codegen.job import Job
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.solving import Solved

TARGETS = ("numpy", "c", "sql")


def export(
    solved: Solved,
    target: str,
    *,
    table: str = "data",
    dialect: str = "duckdb",
    group_by: str | Sequence[str] | None = None,
    values: Mapping[str, Any] | None = None,
) -> str:
    """`values` fixes known constants. The other options are for SQL."""
    target = str(target).lower()
    if target not in TARGETS:
        raise SymbayesError(f"There is no target {target}.{did_you_mean(target, TARGETS)} Choose numpy, c or sql.")
    if group_by and target != "sql":
        raise SymbayesError("Only SQL groups by a column. For many samples at once, the NumPy module has axis=.")
    if solved.problem.plates:
        from symbayes.codegen import plates

        if target != "numpy" or values:
            raise SymbayesError("A model with several indices is exported to numpy, with its constants as arguments.")
        return plates.module(solved)
    job = Job(solved, values or {})
    if target == "sql":
        from symbayes.codegen.sql import query

        return query(job, table, dialect, [group_by] if isinstance(group_by, str) else list(group_by or ()))
    if target == "c":
        from symbayes.codegen.c import source_file

        return source_file(job)
    from symbayes.codegen.python import module

    return module(job)


def function(solved: Solved) -> Callable[..., Any]:
    """The NumPy module's `estimate`, with the module's other functions as its attributes."""
    from symbayes.codegen.python import Estimator, module

    if solved.problem.plates:
        return Estimator(export(solved, "numpy"), solved.results)
    job = Job(solved, {})
    return Estimator(module(job), (result for _, solution in job.main for result in solution.results))
