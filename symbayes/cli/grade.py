"""`symbayes grade`: a class's sheet in, the marks out."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbayes.errors import SymbayesError

if TYPE_CHECKING:
    from symbayes.grading.assignment import Assignment
    from symbayes.grading.marks import Marks

_FORMATS = (".csv", ".tsv", ".xlsx", ".html", ".json")
_ROWS_LISTED = 12


@click.command()
@click.argument("problem")
@click.argument("sheet", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A .csv, .tsv, .xlsx, .html or Gradescope .json.",
)
@click.option("--column", metavar="NAME", help="The heading of the answers, if it is not: answer.")
@click.option("--target", metavar="NAME", help="The result to mark, where the problem has several.")
def grade(problem: str, sheet: Path, output: Path, column: str | None, target: str | None) -> None:
    """Mark a class's answers.

    PROBLEM is a .sb file, the problem itself, or an assignment's .toml file. SHEET is a CSV, TSV or XLSX file, or one
    student's folder of text files.

    \b
    Examples:
      symbayes grade coin.sb class.csv -o marked.csv
      symbayes grade homework.toml class.xlsx -o report.html
    """
    if (suffix := output.suffix.lower()) not in _FORMATS:
        raise SymbayesError(f"Cannot tell what to write as {output}. End its name with {', '.join(_FORMATS)}.")

    from rich.console import Console
    from rich.progress import Progress

    from symbayes import files
    from symbayes.grading import marks as marking
    from symbayes.grading.submissions import read_submissions

    assignment = _assignment(problem, column, target)
    submissions = read_submissions(sheet, [question.column for question in assignment.questions])
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Marking", total=len(submissions.rows))
        marks = marking.grade(assignment, submissions, advance=lambda: progress.advance(task), brief=suffix != ".html")
    files.write(
        output, _written(marks, suffix), (sheet, *(each for each in assignment.sources if isinstance(each, Path)))
    )
    _summarise(marks, output)


def _assignment(problem: str, column: str | None, target: str | None) -> "Assignment":
    from symbayes.cli.sources import load
    from symbayes.grading.assignment import DEFAULT_COLUMN, Assignment, Question, read_assignment
    from symbayes.grading.targets import chosen

    if problem.lower().endswith(".toml"):
        if column or target:
            raise SymbayesError("With an assignment file, each question has its own column and target: set them there.")
        return read_assignment(Path(problem))
    solved, column = load(problem), column or DEFAULT_COLUMN
    result = chosen(solved, target)
    return Assignment(solved.problem.title or result.name, (Question(column, column, solved, target),))


def _written(marks: "Marks", suffix: str) -> str | bytes:
    from dataclasses import replace

    from symbayes.grading.gradescope import gradescope_results
    from symbayes.grading.marked_sheet import marked_sheet
    from symbayes.sheets import as_csv, as_xlsx

    match suffix:
        case ".html":
            from symbayes.render.report import class_report

            return class_report(marks)
        case ".json":
            return json.dumps(gradescope_results(marks), indent=2) + "\n"
        case ".xlsx":
            return as_xlsx(marked_sheet(marks))
        case ".tsv":
            return as_csv(replace(marked_sheet(marks), separator="\t"))
    return as_csv(marked_sheet(marks))


def _summarise(marks: "Marks", output: Path) -> None:
    from symbayes.grading.marks import OUTCOMES, commonest_mistakes
    from symbayes.sheets import shortened

    headings = marks.submissions.sheet.columns
    for (question, given), place in zip(marks.by_question(), marks.submissions.places, strict=True):
        counts = Counter(mark.outcome for mark in given)
        source = "" if headings[place] == question.name else f' ("{shortened(headings[place], 30)}")'
        click.echo(f"{question.name}{source}: " + ", ".join(f"{counts[each]} {each}" for each in OUTCOMES))
        if mistakes := commonest_mistakes(given)[:3]:
            click.echo("  commonest mistakes: " + ", ".join(f"{name} ({times})" for name, times in mistakes))
    if waiting := [str(row) for row in dict.fromkeys(mark.row for mark in marks.for_a_person())]:
        more = f" and {len(waiting) - _ROWS_LISTED} more" if len(waiting) > _ROWS_LISTED else ""
        click.echo(f"Rows for a person: {', '.join(waiting[:_ROWS_LISTED])}{more}.")
    click.echo(f"Wrote {output}.")
