"""`symbayes derive`: the answer with its working, on the terminal or in a document."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from symbayes.errors import SymbayesError


@click.command(short_help="Derive an estimator, solve a problem or prove a claim.")
@click.argument("problems", nargs=-1, required=True, metavar="PROBLEM...")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write .pdf, .tex, .md, .html, .json or .txt.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--data", "sheet", type=click.Path(path_type=Path), metavar="SHEET", help="A CSV, TSV or XLSX sheet.")
@click.option("--set", "values", multiple=True, metavar="NAME=N", help="A known constant.")
@click.option("--variant", metavar="ID", help="The numbers that vary gives this ID, such as a student's number.")
@click.option(
    "--detail",
    type=click.Choice(["questions", "brief", "short", "normal", "full"]),
    help="How much is shown. short folds more steps than normal, and full none.",
)
@click.option("--brief", is_flag=True, help="Only the results.")
@click.option("--questions", is_flag=True, help="A handout without the solutions.")
@click.option("--fragment", is_flag=True, help="LaTeX to paste, with no preamble.")
@click.option("--part", metavar="LETTER", help="One part's solution, with no heading.")
@click.option("--steps-only", is_flag=True, help="The steps, with no problem or result.")
@click.option("--title", metavar="TEXT", help="The title of the whole document.")
@click.option("--course", metavar="TEXT", help="Printed above that title.")
@click.option("--date", metavar="TEXT", help="Printed beside the course.")
def derive(
    problems: tuple[str, ...],
    output: Path | None,
    as_json: bool,
    sheet: Path | None,
    values: tuple[str, ...],
    variant: str | None,
    detail: str | None,
    brief: bool,
    questions: bool,
    fragment: bool,
    **choices: Any,
) -> None:
    """Derive an estimator, solve a probability problem or prove a claim.

    Each PROBLEM is a .sb file, a folder of them, the problem itself, or - for standard input.

    \b
    Examples:
      symbayes derive "likelihood theta^T (1 - theta)^H; estimate theta"
      symbayes derive "y[i] ~ Normal(a + b*t[i], sigma^2)" --data line.csv
      symbayes derive derivations -o book.pdf
    """
    from symbayes import render
    from symbayes.api.derivation import format_of, save
    from symbayes.cli import sources

    details = {detail, "brief" * brief, "questions" * questions} - {None, ""}
    if len(details) > 1:
        raise SymbayesError("Choose --brief or --questions, not both, and neither beside another --detail.")
    choices["detail"] = details.pop() if details else "normal"
    asked = "json" if as_json else "tex" if fragment else None
    form = format_of(output) if output else asked or "text"
    if asked not in (None, form) or (as_json and fragment):
        raise SymbayesError(f"--{'fragment' if fragment else 'json'} does not go with {form} output.")
    arguments, constants = sources.problems_in(problems), sources.settings(values)
    book = [sources.load(argument, sheet, constants, variant) for argument in arguments]
    if output:
        inputs = [Path(argument) for argument in arguments if os.path.exists(argument)]
        save(book, output, (*inputs, *filter(None, (sheet,))), fragment=fragment, **choices)
        click.echo(f"Wrote {output}", err=True)
    else:
        colour, width = (
            sys.stdout.isatty() and "NO_COLOR" not in os.environ,
            shutil.get_terminal_size((100, 24)).columns,
        )
        text = render.document(book, form, fragment=fragment, colour=colour, width=width, **choices)
        sys.stdout.write(str(text).rstrip("\n") + "\n")
    is_handout = choices["detail"] == "questions"
    statuses = set() if is_handout else {result.status for solved in book for result in solved.results}
    sys.exit(3 if "unsolved" in statuses else 1 if "refuted" in statuses else 0)
