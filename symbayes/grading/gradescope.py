"""One student's marks as Gradescope's `results.json`."""

from typing import Any

from symbayes.errors import SymbayesError
from symbayes.grading.marks import Mark, Marks


def gradescope_results(marks: Marks) -> dict[str, Any]:
    if len(marks.rows) != 1:
        raise SymbayesError(
            f"Gradescope's results are for one student, and {marks.submissions.sheet.path} has {len(marks.rows)} rows. "
            "Give one student's folder, or write a .csv, .xlsx or .html file."
        )
    (row,) = marks.rows.values()
    waiting = ", ".join(mark.question.name for mark in row if mark.score is None)
    return {
        "score": sum(mark.score or 0 for mark in row),
        "output": f"Not marked yet, and not in the score: {waiting}." if waiting else "Every question was marked.",
        "output_format": "text",  # the default would render students' text as HTML
        "tests": [_test(mark) for mark in row],
    }


def _test(mark: Mark) -> dict[str, Any]:
    reading = mark.reading and f"Read as: {mark.reading}\n"
    test = {"name": mark.question.name, "output": reading + mark.feedback, "output_format": "text"}
    if mark.score is None:  # Gradescope knows only passed and failed, so this gets neither
        return test | {"name": f"{mark.question.name} (for a person to mark)"}
    status = "passed" if mark.outcome == "correct" or (mark.score and mark.score == mark.question.points) else "failed"
    return test | {"score": mark.score, "max_score": mark.question.points, "status": status}
