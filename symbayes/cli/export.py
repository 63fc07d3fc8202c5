"""`symbayes export`: a result as code that needs nothing from symbayes."""

import os
import sys
from pathlib import Path

import click

from symbayes.errors import SymbayesError

_TARGETS = {".py": "numpy", ".c": "c", ".h": "c", ".sql": "sql"}


@click.command()
@click.argument("problem")
@click.option("--to", "target", metavar="numpy|c|sql", help="By default from the suffix of -o, else numpy.")
@click.option("--set", "values", multiple=True, metavar="NAME=N", help="Fix a known constant in the code.")
@click.option("--table", default="data", metavar="T", help="SQL: the table, or schema.table.")
@click.option("--dialect", default="duckdb", metavar="D", help="SQL: duckdb, postgres, sqlite, spark or bigquery.")
@click.option("--group-by", multiple=True, metavar="COLUMN", help="SQL: give a row for each group.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write to a file.")
def export(
    problem: str,
    target: str | None,
    values: tuple[str, ...],
    table: str,
    dialect: str,
    group_by: tuple[str, ...],
    output: Path | None,
) -> None:
    """Turn a result into NumPy, C or SQL.

    PROBLEM is a .sb file, the problem itself, or - for standard input.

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
    source = codegen.export(solved, target, table=table, dialect=dialect, group_by=group_by or None, values=constants)
    if output:
        files.write(output, source, (*([Path(problem)] if os.path.exists(problem) else []), *solved.problem.loads))
        click.echo(f"Wrote {output}", err=True)
    else:
        sys.stdout.write(source)
