"""Marking a whole class, and handing its sheet back with the marks added."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

from symbayes.grading import check, check_working
from symbayes.grading.assignment import Assignment, Question
from symbayes.grading.platforms import Response
from symbayes.grading.submissions import Submissions
from symbayes.grading.targets import chosen
from symbayes.grading.verdict import Verdict
from symbayes.sheets import Cell, Sheet, spelling
from symbayes.solving.audit import audit
from symbayes.syntax.printing import plain

ADDED = ("status", "score", "mistake", "feedback", "reading")
OUTCOMES = ("correct", "incorrect", "missing", "for a person")


@dataclass(frozen=True, slots=True)
class Mark:
    row: int  # as a spreadsheet numbers it
    question: Question
    text: str
    verdict: Verdict
    reading: str  # in plain text

    @property
    def score(self) -> float | None:
        """None while a person has yet to look."""
        if self.verdict.needs_a_person:
            return None
        return self.question.points if self.verdict.status == "correct" else 0

    @property
    def outcome(self) -> str:
        verdict = self.verdict
        return "missing" if verdict.missing else "for a person" if verdict.needs_a_person else verdict.status


@dataclass(frozen=True, slots=True)
class Marks:
    assignment: Assignment
    submissions: Submissions
    rows: dict[int, tuple[Mark, ...]]  # one mark for each question

    def by_question(self) -> Iterator[tuple[Question, list[Mark]]]:
        for k, question in enumerate(self.assignment.questions):
            yield question, [row[k] for row in self.rows.values()]

    def for_a_person(self) -> list[Mark]:
        return [mark for row in self.rows.values() for mark in row if mark.verdict.needs_a_person]

    def sheet(self) -> Sheet:
        """Every row and column as it came, with the marks to the right of them all."""
        sheet = self.submissions.sheet
        width, several = max(map(len, sheet.rows)), len(self.assignment.questions) > 1
        added: dict[int, list[Cell]] = {sheet.header + 1: list(_headings(sheet, self.assignment.questions))}
        for number, marks in self.rows.items():
            added[number] = [cell for mark in marks for cell in _cells(mark)] + [_shown(total(marks))] * several
        rows = [
            [*row, *[""] * (width - len(row)), *added[number]] if number in added else row
            for number, row in enumerate(sheet.rows, 1)
        ]
        return replace(sheet, rows=rows)


def grade(
    assignment: Assignment, submissions: Submissions, advance: Callable[[], object] = lambda: None, brief: bool = False
) -> Marks:
    """Calls `advance` after each row. `brief` verdicts, all that a sheet needs, drop their bulky formula trees."""
    questions = assignment.questions
    doubts = [_doubt(question) for question in questions]

    @cache
    def judged(k: int, response: Response) -> tuple[Verdict, str]:
        verdict = _verdict(questions[k], response)
        if doubts[k] and not verdict.missing:
            verdict = Verdict("undecided", doubts[k], verdict.read)
        reading = "" if verdict.read is None else plain(verdict.read)
        return replace(verdict, read=None, witness=None) if brief else verdict, reading

    rows = {}
    for number, responses in submissions.rows.items():
        rows[number] = tuple(
            Mark(number, questions[k], each.text, *judged(k, each)) for k, each in enumerate(responses)
        )
        advance()
    return Marks(assignment, submissions, rows)


def _doubt(question: Question) -> str:
    """Why the question's key cannot be trusted, if a second opinion finds it wrong. Students may read this."""
    is_all = question.working and question.target is None
    only = None if is_all else chosen(question.solved, question.target).name
    if not any(finding.fails for finding in audit(question.solved, steps=False, only=only)):
        return ""
    return "symbayes's own answer to this question fails an independent check, so a person must mark it."


def _verdict(question: Question, response: Response) -> Verdict:
    def marked(text: str) -> Verdict:
        if question.working:
            return check_working(question.solved, text.splitlines(), question.target, response.flattened)
        return check(question.solved, text, question.target, response.flattened)

    if response.lost:
        return Verdict("unreadable", response.lost)
    verdict = marked(response.text)
    if verdict.status != "correct":
        for text, cause in response.doubts:
            if marked(text).status == "correct":
                return Verdict("undecided", f"{cause} The mark depends on what was typed.", verdict.read)
    return verdict


def total(marks: Iterable[Mark]) -> float | None:
    scores = [mark.score for mark in marks]
    return None if None in scores else sum(filter(None, scores))


def commonest_mistakes(marks: Iterable[Mark]) -> list[tuple[str, int]]:
    return Counter(mark.verdict.mistake for mark in marks if mark.verdict.mistake).most_common()


def _cells(mark: Mark) -> tuple[Cell, ...]:
    verdict = mark.verdict
    return verdict.status, _shown(mark.score), verdict.mistake or "", verdict.feedback, mark.reading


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
