"""A class's sheet, handed back with the marks added."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from symbayes.grading.assignment import Question
from symbayes.grading.marks import Mark, Marks, total
from symbayes.sheets import Cell, Sheet, spelling

ADDED = ("status", "score", "mistake", "feedback", "reading")


def marked_sheet(marks: Marks) -> Sheet:
    """Every row and column as it came, with the marks to the right of them all."""
    sheet, questions = marks.submissions.sheet, marks.assignment.questions
    width, several = max(map(len, sheet.rows)), len(questions) > 1
    added: dict[int, list[Cell]] = {sheet.header + 1: list(_headings(sheet, questions))}
    for number, own in marks.rows.items():
        added[number] = [cell for mark in own for cell in _cells(mark)] + [_shown(total(own))] * several
    rows = [
        [*row, *[""] * (width - len(row)), *added[number]] if number in added else row
        for number, row in enumerate(sheet.rows, 1)
    ]
    return replace(sheet, rows=rows)


def _cells(mark: Mark) -> tuple[Cell, ...]:
    status = "decided" if mark.is_decided else mark.verdict.status
    return status, _shown(mark.score), mark.mistake or "", mark.feedback, mark.reading


def _shown(score: float | None) -> Cell:
    return "" if score is None else score


def _headings(sheet: Sheet, questions: Sequence[Question]) -> Iterator[str]:
    taken = {spelling(heading).casefold() for heading in sheet.columns}

    def unused(owner: str, fields: Sequence[str], bare: bool) -> list[str]:
        for attempt in count(0 if bare else 1):
            prefix = "" if attempt == 0 else f"{owner} " if attempt == 1 else f"{owner} ({attempt}) "
            if taken.isdisjoint((prefix + field).casefold() for field in fields):
                break
        return [prefix + field for field in fields]

    for question in questions:
        yield from unused(question.name, ADDED, bare=len(questions) == 1)
    if len(questions) > 1:
        yield from unused("symbayes", ["total"], bare=True)
