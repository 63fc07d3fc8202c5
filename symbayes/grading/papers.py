"""Who gets which paper, and the record of their numbers that keeps a paper from changing once it is set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from symbayes.errors import SymbayesError
from symbayes.files import Source, read_text
from symbayes.grading.assignment import Assignment
from symbayes.grading.platforms import places
from symbayes.grading.students import Student, entry, is_about_students, roll_of
from symbayes.grading.submissions import Submissions
from symbayes.model.variants.chance import canonical
from symbayes.sheets import Sheet, read_sheet
from symbayes.solving import Solved
from symbayes.solving.variants import Variant, variant

_HEADINGS = ("ID", "Name", "File", "Numbers")


@dataclass(frozen=True)
class Paper:
    student: Student
    problems: tuple[Solved, ...]  # each once, in the order of the questions

    @property
    def numbers(self) -> str:
        return " | ".join(sorted(str(each.drawn) for each in self.problems if isinstance(each, Variant)))


def students_listed(ids: Iterable[str]) -> list[Student]:
    seen: dict[str, str] = {}
    for id in filter(None, map(str.strip, ids)):
        if (own := canonical(id)) in seen:
            raise SymbayesError(f"The IDs {seen[own]} and {id} are one student's. List each student once.")
        seen[own] = id
    return [Student(id, variant=own) for own, id in seen.items()]


def students_in(path: Source, assignment: Assignment) -> tuple[list[Student], str]:
    """From a class's sheet, with the heading of the column that decides their numbers, or from a text file of IDs."""
    columns = [*filter(None, (assignment.variant_column, assignment.student_column))]
    if path.suffix.lower() == ".txt":
        lines = read_text(path).strip().splitlines()
        if not lines or not (any(places(lines[:1], each) for each in columns) or is_about_students(lines[0])):
            return students_listed(lines), ""

    def recognise(headings: Sequence[str]) -> int:
        return sum(bool(places(headings, each)) for each in columns) or any(map(is_about_students, headings))

    sheet = read_sheet(path, recognise)
    rows = {number: () for number, _ in sheet.records() if entry(sheet, number, 0) != "Points Possible"}  # Canvas's
    roll = roll_of(assignment, Submissions(sheet, (), dict(rows)))
    if roll.place is None:
        raise sheet.no_column(["of students' IDs"], " Name it with --column.")
    students = (roll.students[own[0]] for own in roll.rows_by_student(may_repeat=bool(assignment.attempts)))
    heading = assignment.variant_column or sheet.columns[roll.place]
    return [replace(each, variant=each.variant or each.id) for each in students], heading


def paper_for(student: Student, assignment: Assignment) -> Paper:
    problems = dict.fromkeys(question.solved for question in assignment.questions if question.solved)
    return Paper(student, tuple(map(partial(variant, id=student.variant), problems)))


def record(path: Source, papers: Sequence[Paper], files: Sequence[str], earlier: Sheet | None) -> Sheet:
    """With the `earlier` record's students, who may have their papers already. None of those may change."""
    rows = {canonical(row[0]): row for row in _rows(earlier)} if earlier else {}
    for paper, file in zip(papers, files, strict=True):
        student = paper.student
        if (old := rows.get(canonical(student.id))) and old[-1] != paper.numbers:
            raise SymbayesError(
                f"The paper of {student.id} would change: {path} has {old[-1]}, and the problem now gives "
                f"{paper.numbers}. If none has been handed out, delete that file or choose another folder."
            )
        rows[canonical(student.id)] = (student.id, student.name, file, paper.numbers)
    return Sheet(path, [_HEADINGS, *rows.values()])


def read_record(path: Source) -> Sheet:
    sheet = read_sheet(path, lambda headings: tuple(headings) == _HEADINGS)
    if tuple(sheet.columns) != _HEADINGS:
        raise SymbayesError(f"{path} is no record of papers, and would be lost. Choose another folder.")
    return sheet


def _rows(sheet: Sheet) -> Iterator[tuple[str, ...]]:
    return (tuple(entry(sheet, number, place) for place in range(len(_HEADINGS))) for number, _ in sheet.records())
