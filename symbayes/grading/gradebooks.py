"""Each student's one total, and the sheets that Moodle's and Canvas's gradebooks import."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from symbayes.grading.marks import Mark, Marks, total
from symbayes.grading.platforms import platform_of
from symbayes.grading.students import EMAIL, Student, entry, headed
from symbayes.sheets import Cell, Sheet, as_csv

_UNFINISHED = re.compile(r"in progress|overdue|never submitted|not yet started", re.I)  # Moodle's states
_MOODLE_IDS = rf"{EMAIL}|id ?number|user[ _]?name"


@dataclass(frozen=True, slots=True)
class Grade:
    """The attempt that counts for one student."""

    marks: tuple[Mark, ...]
    total: float | None  # None until it is final

    @property
    def student(self) -> Student:
        return self.marks[0].student

    @property
    def row(self) -> int:
        return self.marks[0].row


def grades(marks: Marks) -> list[Grade]:
    """Raises SymbayesError for a missing ID, or for a repeated one where the assignment does not say which counts."""
    sheet, rule = marks.submissions.sheet, marks.assignment.attempts
    numbered = headed(sheet, "attempt")[:1]  # Canvas lists the latest first
    states = headed(sheet, "status|state") if platform_of(sheet.columns) == "Moodle" else []

    def attempt(row: int) -> tuple[int, ...]:
        return *(int(each) for k in numbered if re.fullmatch(r"\d{1,9}", each := entry(sheet, row, k))), row

    def counted(rows: Sequence[int]) -> Grade:
        finished = [row for row in rows if not any(_UNFINISHED.fullmatch(entry(sheet, row, k)) for k in states)]
        tried = [marks.rows[row] for row in sorted(finished or rows, key=attempt)]
        tried = tried[:1] if rule == "first" else tried[-1:] if rule == "last" else tried
        best = max(reversed(tried), key=lambda own: (_at_most(own), total(own) is not None))
        return Grade(best, total(best) if finished else None)

    return [counted(rows) for rows in marks.roll.rows_by_student(may_repeat=bool(rule))]


def _at_most(marks: Sequence[Mark]) -> float:
    """An attempt that waits for a person may yet be the best."""
    return sum(mark.question.points if mark.score is None else mark.score for mark in marks)


def moodle_csv(marks: Marks) -> str:
    """With every column by which Moodle can find a student. Its import asks which is which."""
    sheet, title = marks.submissions.sheet, marks.assignment.title
    ids = [k for k in dict.fromkeys((marks.roll.place, *headed(sheet, _MOODLE_IDS))) if k is not None]
    rows: list[list[Cell]] = [
        [*(entry(sheet, grade.row, k) for k in ids), points, escape(_feedback(grade), quote=False)]  # shown as HTML
        for grade, points in _final(marks)
    ]
    return _csv([[*(sheet.columns[k] for k in ids), title, f"{title} feedback"], *rows])


def canvas_csv(marks: Marks) -> str:
    """Canvas takes any other column for a new assignment, so this has no feedback.

    `ID` is Canvas's own number. Any other would name another student, so it goes under the two SIS headings.
    """
    sheet, assignment = marks.submissions.sheet, marks.assignment
    own = headed(sheet, "id" if platform_of(sheet.columns) == "Canvas" else "canvas[ _]?id")[:1]

    def identity(grade: Grade) -> list[Cell]:
        number, section = (entry(sheet, grade.row, k[0]) if k else "" for k in (own, headed(sheet, "section")))
        other = "" if own else grade.student.id
        return [grade.student.name or grade.student.id, number, "" if "@" in other else other, other, section]

    most = sum(question.points for question in assignment.questions)
    headings: list[Cell] = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", assignment.title]
    rows = ([*identity(grade), points] for grade, points in _final(marks))
    return _csv([headings, ["Points Possible", "", "", "", "", most], *rows])


def _final(marks: Marks) -> Iterator[tuple[Grade, float]]:
    """The others are left out, since importing an empty cell could erase a grade."""
    return ((grade, grade.total) for grade in grades(marks) if grade.total is not None)


def _feedback(grade: Grade) -> str:
    return "\n".join(f"{m.question.name}: {m.score:g} of {m.question.points:g}. {m.feedback}" for m in grade.marks)


def _csv(rows: Sequence[Sequence[Cell]]) -> str:
    return as_csv(Sheet(Path(), rows, byte_order_mark=False))
