"""`symbayes grade`: a class's sheet in, the marks out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbayes import files
from symbayes.errors import SymbayesError

if TYPE_CHECKING:
    from symbayes.grading.assignment import Assignment
    from symbayes.grading.decisions import Decisions
    from symbayes.grading.marks import Marks

_FORMATS = (".csv", ".tsv", ".xlsx", ".html", ".json")
_ROWS_LISTED = 12
_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("problem")
@click.argument("sheet", type=_PATH)
@click.option(
    "-o",
    "--output",
    required=True,
    type=_PATH,
    metavar="FILE",
    help="A .csv, .tsv, .xlsx, .html or Gradescope .json.",
)
@click.option("--decisions", type=_PATH, metavar="FILE", help="The CSV of your decisions, if not beside the output.")
@click.option("--feedback", type=_PATH, metavar="FOLDER", help="Write a page of feedback for each student.")
@click.option("--moodle", type=_PATH, metavar="FILE", help="Write a CSV for Moodle's gradebook.")
@click.option("--canvas", type=_PATH, metavar="FILE", help="Write a CSV for Canvas's gradebook.")
@click.option("--column", metavar="NAME", help="The heading of the answers, if it is not: answer.")
@click.option("--target", metavar="NAME", help="The result to mark, where the problem has several.")
@click.option("--variant-column", metavar="NAME", help="The heading of the IDs from which the papers were drawn.")
@click.option("--variant", metavar="ID", help="Mark every row against this ID's variant.")
def grade(
    problem: str,
    sheet: Path,
    output: Path,
    decisions: Path | None,
    feedback: Path | None,
    moodle: Path | None,
    canvas: Path | None,
    column: str | None,
    target: str | None,
    variant_column: str | None,
    variant: str | None,
) -> None:
    """Mark a class's answers.

    PROBLEM is a .sb file, the problem itself, or an assignment's .toml file. SHEET is a CSV, TSV or XLSX file, or one
    student's folder of text files. Answers that need a person are listed in a file of decisions beside the output:
    type their points there, and run the command again.

    \b
    Examples:
      symbayes grade coin.sb class.csv -o marked.csv
      symbayes grade homework.toml class.xlsx -o report.html --feedback pages --moodle grades.csv
    """
    if (suffix := output.suffix.lower()) not in _FORMATS:
        raise SymbayesError(f"Cannot tell what to write as {output}. End its name with {', '.join(_FORMATS)}.")
    if decisions is None and not (sheet.is_dir() or suffix == ".json"):
        name = f"{Path(problem).stem}." * problem.lower().endswith((".toml", ".sb"))
        decisions = output.with_name(f"{name}decisions.csv")
    for path in (each for each in (decisions, moodle, canvas) if each and each.suffix.lower() != ".csv"):
        raise SymbayesError(f"{path} is written as CSV. End its name with .csv.")
    outputs = [each.resolve() for each in (output, decisions, moodle, canvas) if each]
    for path in (each for each in outputs if outputs.count(each) > 1):
        raise SymbayesError(f"Two of the outputs are {path}. Give one another name.")

    from rich.console import Console
    from rich.progress import Progress

    from symbayes.grading import gradebooks
    from symbayes.grading import marks as marking
    from symbayes.grading.decisions import decisions_csv
    from symbayes.grading.students import roll_of
    from symbayes.grading.submissions import read_submissions
    from symbayes.render.marks import marks_as

    _decisions(decisions)  # a fault in it shows before the wait
    assignment = _with_variants(_assignment(problem, column, target), variant_column, variant)
    submissions = read_submissions(sheet, [question.column for question in assignment.questions])
    if feedback or moodle or canvas:
        roll_of(assignment, submissions).rows_by_student(may_repeat=bool(assignment.attempts))
    for warning in assignment.warnings:
        click.echo(f"Warning: {warning}", err=True)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Marking", total=len(submissions.rows))
        brief = suffix != ".html" and not feedback
        marks = marking.grade(assignment, submissions, advance=lambda: progress.advance(task), brief=brief)
    marks = marks.decided(_decisions(decisions))  # with any that were typed meanwhile

    inputs = (sheet, *assignment.sources)
    files.write(output, marks_as(marks, suffix), inputs)
    for place, write in ((moodle, gradebooks.moodle_csv), (canvas, gradebooks.canvas_csv), (decisions, decisions_csv)):
        if place:
            files.write(place, write(marks), inputs)
    if feedback:
        _write_feedback(marks, feedback)
    _summarise(marks, decisions)
    if moodle or canvas:
        waiting = [each.student.id for each in gradebooks.grades(marks) if each.total is None]
        _say_some("Left out of the gradebook until their marks are final", waiting)
    click.echo(f"Wrote {', '.join(str(each) for each in (output, moodle, canvas, feedback) if each)}.")


def _assignment(problem: str, column: str | None, target: str | None) -> "Assignment":
    from symbayes.cli.sources import load
    from symbayes.grading.assignment import one_question, read_assignment

    if problem.lower().endswith(".toml"):
        if column or target:
            raise SymbayesError("With an assignment file, each question has its own column and target: set them there.")
        return read_assignment(Path(problem))
    return one_question(load(problem), column, target)


def _with_variants(assignment: "Assignment", column: str | None, id: str | None) -> "Assignment":
    if column and id is not None:
        raise SymbayesError("Give --variant-column or --variant, and not both.")
    column = None if id is not None else column or assignment.variant_column
    return replace(assignment, variant_column=column, variant=id)


def _decisions(path: Path | None) -> "Decisions":
    from symbayes.grading.decisions import Decisions, read_decisions

    if path is None:
        return Decisions()
    for book in (path.with_suffix(suffix) for suffix in (".xlsx", ".ods", ".xls", ".numbers")):
        if book.exists() and not (path.exists() and path.stat().st_mtime > book.stat().st_mtime):
            raise SymbayesError(f"Decisions are read from {path}, but {book} is newer. Save that as CSV UTF-8.")
    return read_decisions(path) if path.exists() else Decisions()


def _write_feedback(marks: "Marks", folder: Path) -> None:
    from symbayes.render.marks import feedback_pages

    files.folder(folder)
    for name, page in feedback_pages(marks):
        files.write(folder / name, page)


def _summarise(marks: "Marks", decisions: Path | None) -> None:
    from symbayes.grading.marks import OUTCOMES, commonest_mistakes
    from symbayes.sheets import shortened

    headings = marks.submissions.sheet.columns
    for (question, given), place in zip(marks.by_question(), marks.submissions.places, strict=True):
        counts = Counter(mark.outcome for mark in given)
        outcomes = (each for each in OUTCOMES if counts[each] or each != "decided")
        source = "" if headings[place] == question.name else f' ("{shortened(headings[place], 30)}")'
        click.echo(f"{question.name}{source}: " + ", ".join(f"{counts[each]} {each}" for each in outcomes))
        if mistakes := commonest_mistakes(given)[:3]:
            click.echo("  commonest mistakes: " + ", ".join(f"{name} ({times})" for name, times in mistakes))
    _say_some("Rows for a person", [str(row) for row in dict.fromkeys(mark.row for mark in marks.for_a_person())])
    if decisions and (count := len(marks.groups())):
        click.echo(f"To decide: {count} distinct answer{'s' * (count > 1)}. Type points in {decisions}, and run again.")
    if count := len(marks.unused_decisions()):
        click.echo(f"Kept but not in use, since the answer or the key has changed: {count} of your decisions.")


def _say_some(heading: str, items: Sequence[str]) -> None:
    if items:
        more = f" and {len(items) - _ROWS_LISTED} more" if len(items) > _ROWS_LISTED else ""
        click.echo(f"{heading}: {', '.join(items[:_ROWS_LISTED])}{more}.")
