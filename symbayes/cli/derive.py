"""`symbayes derive`: the answer with its working, on the terminal or in a document."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from symbayes.errors import SymbayesError


def derive(
    problems: Annotated[
        list[str], typer.Argument(metavar="PROBLEM...", help="A .sb file, a folder, the problem itself, or -.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write .pdf, .tex, .md, .html, .json or .txt.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    sheet: Annotated[
        Path | None, typer.Option("--data", metavar="SHEET", help="A CSV, TSV or XLSX sheet with the data.")
    ] = None,
    values: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=N", help="A known constant.")] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Only the results.")] = False,
    questions: Annotated[bool, typer.Option("--questions", help="A handout without the solutions.")] = False,
    fragment: Annotated[bool, typer.Option("--fragment", help="LaTeX to paste, with no preamble.")] = False,
) -> None:
    """Derive an estimator, solve a probability problem or prove a claim.

    \b
    Examples:
      symbayes derive "likelihood theta^T (1 - theta)^H; estimate theta"
      symbayes derive "y[i] ~ Normal(a + b*t[i], sigma^2)" --data line.csv
      symbayes derive derivations -o book.pdf
    """
    from symbayes import render
    from symbayes.api.derivation import Detail, format_of, save
    from symbayes.cli import sources

    if brief and questions:
        raise SymbayesError("Choose --brief or --questions, not both.")
    asked = "json" if as_json else "tex" if fragment else None
    form = format_of(output) if output else asked or "text"
    if asked not in (None, form) or (as_json and fragment):
        raise SymbayesError(f"--{'fragment' if fragment else 'json'} does not go with {form} output.")
    detail: Detail = "brief" if brief else "questions" if questions else "full"
    arguments, constants = sources.problems_in(problems), sources.settings(values)
    book = [sources.load(argument, sheet, constants) for argument in arguments]
    if output:
        inputs = [Path(argument) for argument in arguments if os.path.exists(argument)]
        save(book, output, (*inputs, *filter(None, (sheet,))), detail, fragment)
        typer.echo(f"Wrote {output}", err=True)
    else:
        colour, width = (
            sys.stdout.isatty() and "NO_COLOR" not in os.environ,
            shutil.get_terminal_size((100, 24)).columns,
        )
        text = render.document(book, form, detail=detail, fragment=fragment, colour=colour, width=width)
        sys.stdout.write(str(text).rstrip("\n") + "\n")
    statuses = set() if questions else {result.status for solved in book for result in solved.results}
    raise typer.Exit(3 if "unsolved" in statuses else 1 if "refuted" in statuses else 0)
