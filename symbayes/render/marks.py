"""A class's marks as files."""

import json
from collections.abc import Iterator
from dataclasses import replace

from symbayes.errors import SymbayesError
from symbayes.files import safe_name
from symbayes.grading.gradebooks import grades
from symbayes.grading.gradescope import gradescope_results
from symbayes.grading.marked_sheet import marked_sheet
from symbayes.grading.marks import Marks
from symbayes.render.report import class_report, feedback_page
from symbayes.sheets import as_csv, as_xlsx


def marks_as(marks: Marks, suffix: str) -> str | bytes:
    match suffix:
        case ".html":
            return class_report(marks)
        case ".json":
            return json.dumps(gradescope_results(marks), indent=2) + "\n"
        case ".xlsx":
            return as_xlsx(marked_sheet(marks))
        case ".tsv":
            return as_csv(replace(marked_sheet(marks), separator="\t"))
        case ".csv":
            return as_csv(marked_sheet(marks))
    raise SymbayesError(f"Marks cannot be written as {suffix}.")


def feedback_pages(marks: Marks) -> Iterator[tuple[str, str]]:
    """Each student's page, after the name of its file."""
    for each in grades(marks):
        yield f"{safe_name(each.student.id)}.html", feedback_page(marks.assignment.title, each)
