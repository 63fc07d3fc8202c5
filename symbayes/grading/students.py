"""Whose each row of a class's sheet is, and which variant they were set."""

import re
from contextlib import suppress
from dataclasses import dataclass

from symbayes.errors import SymbayesError
from symbayes.grading.assignment import Assignment
from symbayes.grading.platforms import is_canvas, places
from symbayes.grading.submissions import Submissions
from symbayes.model.variants.chance import canonical
from symbayes.sheets import Sheet, shortened, spelling, text_of

# The headings of columns that tell students apart, the surest first.
EMAIL = r"e-?mail( address)?"
_IDS = (r"id|student[ _]?(id|number|no\.?)", EMAIL, r"id ?number", r"user[ _]?name")
_NAME = r"((first|last|full|sur|student)[ _]?)?name|student"


@dataclass(frozen=True, slots=True)
class Student:
    id: str = ""
    name: str = ""
    variant: str | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, dict.fromkeys((self.id, self.name))))


@dataclass(frozen=True, slots=True)
class Roll:
    sheet: Sheet
    place: int | None  # of the IDs
    students: dict[int, Student]  # by row

    def rows_by_student(self, may_repeat: bool) -> list[list[int]]:
        """Raises SymbayesError unless each row is known to be one student's."""
        if self.place is None:
            raise self.sheet.no_column(["of students' IDs"], ' Name it in the assignment: student_column = "...".')
        heading, found = self.sheet.columns[self.place], dict[str, list[int]]()
        for number, student in self.students.items():
            rows = found.setdefault(_checked(self.sheet, number, self.place), [])
            if rows and not may_repeat:
                raise SymbayesError(
                    f'{self.sheet.path}, rows {rows[0]} and {number}: "{heading}" is {shortened(student.id)} in both. '
                    'If they are one student\'s attempts, add attempts = "best", "first" or "last" to the assignment.'
                )
            rows.append(number)
        return list(found.values())


def roll_of(assignment: Assignment, submissions: Submissions) -> Roll:
    sheet = submissions.sheet
    names = [k for k in headed(sheet, _NAME) if k not in submissions.places]
    names.sort(key=lambda k: not sheet.columns[k].casefold().startswith("first"))
    of_variants = _place(sheet, assignment.variant_column, "variant_column")
    named = (_place(sheet, assignment.student_column, "student_column"), of_variants)
    place = next((k for k in (*named, *_likely_ids(submissions), *names[: len(names) == 1]) if k is not None), None)

    def student(number: int) -> Student:
        variant = assignment.variant if of_variants is None else _checked(sheet, number, of_variants)
        name = " ".join(filter(None, (entry(sheet, number, k) for k in names)))
        return Student("" if place is None else entry(sheet, number, place), name, variant)

    roll = Roll(sheet, place, {number: student(number) for number in submissions.rows})
    if assignment.student_column or assignment.variant_column:
        roll.rows_by_student(may_repeat=bool(assignment.attempts))
    return roll


def comparable(id: str) -> str:
    """An ID, as far as a spreadsheet leaves it alone."""
    with suppress(SymbayesError):
        return canonical(id)
    return id


def is_about_students(heading: str) -> bool:
    return any(re.fullmatch(pattern, spelling(heading), re.I) for pattern in (*_IDS, _NAME))


def headed(sheet: Sheet, pattern: str) -> list[int]:
    return [k for k, heading in enumerate(sheet.columns) if re.fullmatch(pattern, spelling(heading), re.I)]


def entry(sheet: Sheet, number: int, place: int) -> str:
    """A cell of a row, without stray spaces or the `'` that keeps a spreadsheet from changing it."""
    row = sheet.rows[number - 1]
    return spelling(text_of(row[place])).removeprefix("'") if place < len(row) else ""


def _likely_ids(submissions: Submissions) -> list[int]:
    """Those with no gaps come first: a site may show a field that it does not fill."""
    sheet = submissions.sheet
    patterns = ("id",) if is_canvas(sheet.columns) else _IDS
    found = (k for pattern in patterns for k in headed(sheet, pattern) if k not in submissions.places)
    return sorted(found, key=lambda k: not all(entry(sheet, number, k) for number in submissions.rows))


def _place(sheet: Sheet, column: str | None, key: str) -> int | None:
    if column is None:
        return None
    found = places(sheet.columns, column)
    if not found:
        raise sheet.no_column([column], f" It is the assignment's {key}.")
    if len(found) > 1:
        raise SymbayesError(f'{sheet.path} has {len(found)} columns {column}. Name one, as {key} = "#{found[0] + 1}".')
    return found[0]


def _checked(sheet: Sheet, number: int, place: int) -> str:
    where = f"{sheet.path}, row {number}"
    if (id := entry(sheet, number, place)) in ("", "-"):
        raise SymbayesError(f'{where} has no ID under "{sheet.columns[place]}". Type it in, or delete the row.')
    try:
        return canonical(id)
    except SymbayesError as error:
        raise SymbayesError(f"{where}: {error}") from None
