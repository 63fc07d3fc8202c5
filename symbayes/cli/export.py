"""`symbayes export`: a result as code that needs nothing from symbayes."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from symbayes.errors import SymbayesError

_TARGETS = {".py": "numpy", ".c": "c", ".h": "c", ".sql": "sql"}


def export(
    problem: Annotated[str, typer.Argument(metavar="PROBLEM", help="A .sb file, the problem itself, or -.")],
    target: Annotated[
        str | None, typer.Option("--to", metavar="numpy|c|sql", help="By default from the suffix of -o, else numpy.")
    ] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=N", help="Fix a known constant in the code.")
    ] = None,
    table: Annotated[str, typer.Option("--table", metavar="T", help="SQL: the table, or schema.table.")] = "data",
    dialect: Annotated[
        str, typer.Option("--dialect", metavar="D", help="SQL: duckdb, postgres, sqlite, spark or bigquery.")
    ] = "duckdb",
    group_by: Annotated[
        list[str] | None, typer.Option("--group-by", metavar="COLUMN", help="SQL: give a row for each group.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a file.")] = None,
) -> None:
    """Turn a result into NumPy, C or SQL.

    \b
    Examples:
      symbayes export "x[i] ~ Normal(mu, sigma^2)" -o gaussian.py
      symbayes export "x[i] ~ Binomial(m, p)" --to c --set m=10
      symbayes export "x[i] ~ Poisson(lambda)" --to sql --table visits --group-by shop
    """
    from symbayes import codegen, files
    from symbayes.cli import sources

    by_suffix = _TARGETS.get(output.suffix.lower()) if output else None
    target = (target or by_suffix or "numpy").lower()
    if by_suffix and target in _TARGETS.values() and target != by_suffix:
        raise SymbayesError(f"--to {target} does not go with the name {output}.")
    constants = sources.settings(values)
    solved = sources.load(problem)
    source = codegen.export(solved, target, table=table, dialect=dialect, group_by=group_by, values=constants)
    if output:
        files.write(output, source, (*([Path(problem)] if os.path.exists(problem) else []), *solved.problem.loads))
        typer.echo(f"Wrote {output}", err=True)
    else:
        sys.stdout.write(source)
