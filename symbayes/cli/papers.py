"""`symbayes papers`: each student's own paper and solution."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbayes.errors import SymbayesError

if TYPE_CHECKING:
    from symbayes.grading.assignment import Assignment
    from symbayes.grading.papers import Paper
    from symbayes.grading.students import Student

_LISTS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_FOLDERS = {"papers": "questions", "solutions": "normal"}  # with the detail of each
_IDS_LISTED = 5


@click.command(short_help="Write each student's own paper and solution.")
@click.argument("problem")
@click.argument("students", nargs=-1, required=True, metavar="SHEET | ID...")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="FOLDER", help="Where they go.")
@click.option("--to", "form", type=click.Choice(["pdf", "tex", "html", "md"]), default="pdf", help="By default, pdf.")
@click.option("--column", metavar="NAME", help="The heading of the IDs in the sheet.")
@click.option("--title", metavar="TEXT", help="The title of each paper.")
@click.option("--course", metavar="TEXT", help="Printed above that title.")
@click.option("--date", metavar="TEXT", help="Printed beside the course.")
def papers(
    problem: str,
    students: tuple[str, ...],
    output: Path,
    form: str,
    column: str | None,
    title: str | None,
    course: str | None,
    date: str | None,
) -> None:
    """Write each student's own paper and solution, with the numbers that vary gives their ID.

    PROBLEM is a .sb file, the problem itself, or an assignment's .toml file. The students are a class's sheet, a text
    file with one ID on each line, or the IDs themselves. FOLDER gets papers/, solutions/ and variants.csv.

    \b
    Examples:
      symbayes papers homework.toml class.csv -o week3
      symbayes papers calls.sb 1001 1002 1003 -o week3 --to html
    """
    from rich.console import Console
    from rich.progress import track

    from symbayes import files, render
    from symbayes.grading import papers as setting
    from symbayes.sheets import as_csv

    assignment = _assignment(problem, column)
    listed, sheet = _students(students, assignment)
    drawn = [setting.paper_for(student, assignment) for student in listed]
    names = [f"{files.safe_name(each.id)}.{form}" for each in listed]
    path, inputs = output / "variants.csv", (*assignment.sources, *filter(None, [sheet]))
    record = setting.record(path, drawn, names, setting.read_record(path) if path.exists() else None)
    console = Console(stderr=True)
    pairs = list(zip(drawn, names, strict=True))
    for paper, name in track(pairs, "Writing", console=console, transient=True, disable=not console.is_terminal):
        whose = " · ".join(filter(None, (date, str(paper.student).replace("$", r"\$"))))
        for folder, detail in _FOLDERS.items():
            heading = title or assignment.title
            content = render.document(paper.problems, form, detail=detail, title=heading, course=course, date=whose)
            files.write(files.folder(output / folder) / name, content, inputs)
    files.write(path, as_csv(record), inputs)
    click.echo(f"Wrote {len(drawn)} paper{'s' * (len(drawn) > 1)} to {output / 'papers'}, and solutions beside them.")
    sys.exit(_warn(drawn, assignment))


def _assignment(problem: str, column: str | None) -> "Assignment":
    from symbayes.cli.sources import load
    from symbayes.grading.assignment import Assignment, read_assignment
    from symbayes.grading.question import Question

    if problem.lower().endswith(".toml"):
        assignment = read_assignment(Path(problem))
    else:
        sources = (Path(problem),) if os.path.exists(problem) else ()
        assignment = Assignment("Homework", (Question("", "", load(problem), working=True),), sources)
    if column and assignment.variant_column and column != assignment.variant_column:
        raise SymbayesError(f"{problem} marks by the column {assignment.variant_column}. Leave out --column.")
    if not any(question.varies for question in assignment.questions):
        raise SymbayesError("No problem has vary, so all papers would be the same. Add it, as in vary a in 2..5.")
    return replace(assignment, variant_column=assignment.variant_column or column)


def _students(arguments: Sequence[str], assignment: "Assignment") -> tuple[list["Student"], Path | None]:
    from symbayes.grading.papers import students_in, students_listed

    sheets = [Path(each) for each in arguments if each.lower().endswith(_LISTS)]
    if sheets and arguments[1:]:
        raise SymbayesError("Give the students as one sheet or as their IDs, not as both or as several sheets.")
    students, heading = students_in(sheets[0], assignment) if sheets else (students_listed(arguments), "")
    if not students:
        raise SymbayesError(f"{arguments[0] or 'The list'} has no student's ID.")
    if heading and not assignment.variant_column:
        click.echo(f'The IDs are those under "{heading}". Give grade that as its variant column.', err=True)
    return students, sheets[0] if sheets else None


def _warn(drawn: Sequence["Paper"], assignment: "Assignment") -> int:
    """Says which papers have a part with no solution, and gives the exit status."""
    for question in assignment.questions:
        if question.answer:
            click.echo(f"The solutions lack your own answer to {question.name}.", err=True)
    keyed = {each.solved.problem.text for each in assignment.questions if each.answer and each.solved}
    unsolved = [
        (paper.student.id, result.name)
        for paper in drawn
        for solved in paper.problems
        for result in solved.results
        if result.status == "unsolved" and solved.problem.text not in keyed
    ]
    if ids := list(dict.fromkeys(id for id, _ in unsolved)):
        listed = ", ".join(ids[:_IDS_LISTED]) + f" and {len(ids) - _IDS_LISTED} more" * (len(ids) > _IDS_LISTED)
        click.echo(f"{unsolved[0][1]} is unsolved for {listed}. Make sure that it has an answer.", err=True)
    return 3 if ids else 0
