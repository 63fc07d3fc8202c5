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
    if solved.problem.matrices and solved.problem.model and target != "numpy":
        from symbayes.solving.matrices.covariates import in_scalars

        solved = in_scalars(solved)
    if solved.problem.matrices:
        from symbayes.codegen import matrices

        if target != "numpy":
            raise SymbayesError(f"{target.upper()} has no vectors or matrices to solve with. Export this to numpy.")
        return matrices.module(solved, values or {})
    if solved.problem.plates:
        if group_by:
            raise SymbayesError("A model with several indices is grouped by its own labels, and by no other column.")
        return _of_plates(solved, target, table, dialect, values or {})
    job = Job(solved, values or {})
    if target == "sql":
        from symbayes.codegen.sql import query

        return query(job, table, dialect, [group_by] if isinstance(group_by, str) else list(group_by or ()))
    if target == "c":
        from symbayes.codegen.c import source_file

        return source_file(job)
    from symbayes.codegen.python import module

    return module(job)


def _of_plates(solved: Solved, target: str, table: str, dialect: str, values: Mapping[str, Any]) -> str:
    from symbayes.codegen.plates import PlateJob, module

    if target == "sql":
        from symbayes.codegen.plate_sql import query

        return query(PlateJob(solved, values), table, dialect)
    if target == "c":
        from symbayes.codegen.plate_c import source_file

        return source_file(PlateJob(solved, values))
    return module(solved, values)


def function(solved: Solved) -> Callable[..., Any]:
    """The NumPy module's `estimate`, with the module's other functions as its attributes."""
    from symbayes.codegen.python import Estimator, module

    if solved.problem.plates or solved.problem.matrices:
        return Estimator(export(solved, "numpy"), solved.results)
    job = Job(solved, {})
    return Estimator(module(job), (result for _, solution in job.main for result in solution.results))
