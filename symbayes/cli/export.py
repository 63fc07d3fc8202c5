"""`symbayes export`: a result as code that needs nothing from symbayes."""

import os
import sys
import warnings
from functools import partial
from pathlib import Path

import click

from symbayes.errors import LeftOut, SymbayesError

_TARGETS = {".py": "numpy", ".c": "c", ".h": "h", ".sql": "sql"}


@click.command()
@click.argument("problem")
@click.option("--to", "target", metavar="numpy|c|h|sql", help="By default from the suffix of -o, else numpy.")
@click.option("--set", "values", multiple=True, metavar="NAME=N", help="Fix a known constant in the code.")
@click.option("--accumulator", is_flag=True, help="NumPy: add a class that takes the rows in batches.")
@click.option("--name", metavar="NAME", help="C: start each public name so, and write a header beside the file.")
@click.option("--table", default="data", metavar="T", help="SQL: the table, or schema.table.")
@click.option("--dialect", default="duckdb", metavar="D", help="SQL: duckdb, postgres, sqlite, spark or bigquery.")
@click.option("--group-by", multiple=True, metavar="COLUMN", help="SQL: give a row for each group.")
@click.option("--reasons/--no-reasons", default=None, help="SQL: have a column that says why a result is NULL.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write to a file.")
def export(
    problem: str,
    target: str | None,
    values: tuple[str, ...],
    accumulator: bool,
    name: str | None,
    table: str,
    dialect: str,
    group_by: tuple[str, ...],
    reasons: bool | None,
    output: Path | None,
) -> None:
    """Turn a result into NumPy, C or SQL.

    PROBLEM is a .sb file, the problem itself, or - for standard input.

    \b
    Examples:
      symbayes export "x[i] ~ Normal(mu, sigma^2)" -o gaussian.py
      symbayes export "x[i] ~ Binomial(m, p)" --set m=10 --name trials -o trials.c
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
    code = partial(codegen.export, solved, table=table, dialect=dialect, group_by=group_by or None, values=constants)
    header = output.with_suffix(".h") if output and name and target == "c" else None
    if header and header.exists() and "#define SYMBAYES_" not in files.read_text(header):
        raise SymbayesError(f"{header} is not an exported header, and would be lost. Give the output another name.")
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", LeftOut)
        source = code(
            target, accumulator=accumulator, reasons=reasons, name=name, header=header.name if header else None
        )
        texts = {output: source} | ({header: code("h", name=name)} if header else {})
    for note in dict.fromkeys(str(each.message) for each in notes if each.category is LeftOut):
        click.echo(note, err=True)
    for path, text in texts.items():
        if path:
            files.write(path, text, (*([Path(problem)] if os.path.exists(problem) else []), *solved.problem.loads))
            click.echo(f"Wrote {path}", err=True)
        else:
            sys.stdout.write(text)
