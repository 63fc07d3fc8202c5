"""A result as code that needs nothing from symbayes: a NumPy module, a C file or an SQL query."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from symbayes.codegen.job import Job
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.solving import Solved, evaluating

if TYPE_CHECKING:
    from symbayes.codegen.c.unit import Unit

TARGETS = ("numpy", "c", "h", "sql")


def export(
    solved: Solved,
    target: str,
    *,
    table: str = "data",
    dialect: str = "duckdb",
    group_by: str | Sequence[str] | None = None,
    values: Mapping[str, Any] | None = None,
    reasons: bool | None = None,
    name: str | None = None,
    header: str | None = None,
    accumulator: bool = False,
) -> str:
    """`values` fixes known constants. `name` is for C, as is the `header` to include; the other options are for SQL.

    `accumulator` adds that class to a NumPy module. A C file has one wherever it can, and then it must.
    """
    target = str(target).lower()
    if target not in TARGETS:
        raise SymbayesError(f"There is no target {target}.{did_you_mean(target, TARGETS)} Choose numpy, c or sql.")
    if group_by and target != "sql":
        raise SymbayesError("Only SQL groups by a column. For many samples at once, the NumPy module has axis=.")
    if reasons is not None and target != "sql":
        raise SymbayesError("Only SQL has a column of reasons. The other targets always say what failed.")
    if name is not None and target not in ("c", "h"):
        raise SymbayesError("Only C takes a name, for its functions and types. Add --to c.")
    if accumulator and target == "sql":
        raise SymbayesError("SQL needs no accumulator, since the database goes through the rows.")
    if accumulator:
        evaluating.accumulator(solved)  # which says why, if there is none
    if solved.problem.matrices and solved.problem.model and target != "numpy":
        from symbayes.solving.matrices.covariates import in_scalars

        solved = in_scalars(solved)
    if solved.problem.matrices:
        from symbayes.codegen import matrices

        if target != "numpy":
            raise SymbayesError(
                f"{'SQL' if target == 'sql' else 'C'} has no vectors or matrices to solve with. Export this to numpy."
            )
        return matrices.module(solved, values or {})
    if solved.problem.plates and group_by:
        raise SymbayesError("A model with several indices is grouped by its own labels, and by no other column.")
    if target == "sql":
        groups = [group_by] if isinstance(group_by, str) else list(group_by or ())
        return _query(solved, values or {}, table, dialect, groups, reasons)
    if target != "numpy":
        unit, about = _unit(solved, values or {}, name)
        unit.describe_failures()
        return unit.interface(about) if target == "h" else unit.source(about, header)
    if solved.problem.plates:
        from symbayes.codegen import plates

        return plates.module(solved, values or {})
    from symbayes.codegen.python import module

    return module(Job(solved, values or {}), accumulator)


def _query(
    solved: Solved, values: Mapping[str, Any], table: str, dialect: str, groups: list[str], reasons: bool | None
) -> str:
    """A row of a plate model's query is an element of its arrays, so it has no reason unless that is asked for."""
    if solved.problem.plates:
        from symbayes.codegen.plates import PlateJob
        from symbayes.codegen.sql import plates

        return plates.query(PlateJob(solved, values), table, dialect, bool(reasons))
    from symbayes.codegen.sql.query import query

    return query(Job(solved, values), table, dialect, groups, reasons is not False)


def _unit(solved: Solved, values: Mapping[str, Any], name: str | None) -> tuple["Unit", list[str]]:
    if solved.problem.plates:
        from symbayes.codegen.c import plates
        from symbayes.codegen.plates import PlateJob

        return plates.unit_of(PlateJob(solved, values), name)
    from symbayes.codegen.c.estimate import unit_of

    return unit_of(Job(solved, values), name)


def function(solved: Solved) -> Callable[..., Any]:
    """The NumPy module's `estimate`, with the module's other functions as its attributes."""
    from symbayes.codegen.python import Estimator, module

    problem = solved.problem
    defaults = {name: float(each) for name, each in problem.data.items() if isinstance(each, Fraction)}
    defaults = defaults if problem.has_defaults else {}
    if problem.plates or problem.matrices:
        return Estimator(export(solved, "numpy"), solved.results, defaults)
    job = Job(solved, {})
    return Estimator(module(job), (result for _, solution in job.main for result in solution.results), defaults)
