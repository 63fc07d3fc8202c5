"""Marking a whole class: a verdict on each answer, equal answers in groups, and a person's decisions on those."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from symbayes.grading.assignment import Assignment, Question
from symbayes.grading.decisions import Decision, Decisions
from symbayes.grading.marker import Judgement, Marker
from symbayes.grading.students import Roll, Student, comparable, roll_of
from symbayes.grading.submissions import Submissions
from symbayes.grading.verdict import Verdict

OUTCOMES = ("correct", "incorrect", "missing", "decided", "for a person")

_PLACES = 4  # of a score
_NONE = Decisions()


@dataclass(frozen=True, slots=True)
class Mark:
    row: int  # as a spreadsheet numbers it
    student: Student
    judgement: Judgement
    decision: Decision | None = None

    @property
    def question(self) -> Question:
        """As this student was set it."""
        return self.judgement.key.question

    @property
    def key_text(self) -> str:
        """The right answer, for the instructor's eyes."""
        return self.judgement.key.text

    @property
    def text(self) -> str:
        return self.judgement.text

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def reading(self) -> str:
        return self.judgement.reading

    @property
    def is_decided(self) -> bool:
        return self.decision is not None and self.decision.points is not None

    @property
    def score(self) -> float | None:
        """None while a person has yet to look."""
        decided = self.decision.score(self.question.points) if self.decision else None
        if decided is None and self.verdict.needs_a_person:
            return None
        return round(self.judgement.share * self.question.points if decided is None else decided, _PLACES)

    @property
    def outcome(self) -> str:
        return "decided" if self.is_decided else self.verdict.outcome

    @property
    def mistake(self) -> str | None:
        return None if self.is_decided else self.verdict.mistake

    @property
    def feedback(self) -> str:
        """For the student. A person's points replace the verdict, and a comment alone is added to it."""
        comment = self.decision.comment if self.decision else ""
        return (comment or "Marked by a person.") if self.is_decided else f"{self.verdict.feedback} {comment}".strip()


@dataclass(frozen=True, slots=True)
class Group:
    """Equal answers to one question with one key, which one decision settles."""

    marks: tuple[Mark, ...]

    @property
    def first(self) -> Mark:
        return self.marks[0]

    @property
    def decision(self) -> Decision | None:
        return self.first.decision

    @property
    def is_waiting(self) -> bool:
        return self.first.score is None

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(mark.judgement.code for mark in self.marks))


@dataclass(frozen=True, slots=True)
class Marks:
    assignment: Assignment
    submissions: Submissions
    roll: Roll
    rows: dict[int, tuple[Mark, ...]]  # one mark for each question
    decisions: Decisions = field(default_factory=Decisions)

    def __iter__(self) -> Iterator[Mark]:
        return (mark for row in self.rows.values() for mark in row)

    def by_question(self) -> Iterator[tuple[Question, list[Mark]]]:
        for k, question in enumerate(self.assignment.questions):
            yield question, [row[k] for row in self.rows.values()]

    def for_a_person(self) -> list[Mark]:
        return [mark for mark in self if mark.score is None]

    def groups(self) -> list[Group]:
        """Of the answers that wait for a person."""
        return [group for group in self.all_groups() if group.is_waiting]

    def all_groups(self) -> list[Group]:
        """By question, with the largest first."""
        groups = []
        for _, marks in self.by_question():
            alike: dict[Hashable, list[Mark]] = {}
            for mark in marks:
                alike.setdefault((mark.judgement.likeness, id(mark.decision)), []).append(mark)
            groups += [Group(tuple(each)) for each in sorted(alike.values(), key=len, reverse=True)]
        return groups

    def decide(self, group: Group, points: float | None, comment: str = "") -> Marks:
        """With one more decision, in place of any earlier one on the group."""
        only_for = group.decision.only_for if group.decision else ""
        decision = Decision(group.codes, points, group.first.question.points, comment, only_for)
        return self.decided(self.decisions.with_one(decision))

    def decided(self, decisions: Decisions) -> Marks:
        """With these decisions in place of any others. Nothing is marked again."""
        by_code = {(code, each.student): each for each in decisions.made for code in each.codes}
        by_likeness: dict[Hashable, set[Decision]] = {}
        for mark in self:
            if decision := by_code.get((mark.judgement.code, "")):
                by_likeness.setdefault(mark.judgement.likeness, set()).add(decision)

        def decision_on(mark: Mark) -> Decision | None:
            code, of_equals = mark.judgement.code, by_likeness.get(mark.judgement.likeness, set())
            own = by_code.get((code, comparable(mark.student.id))) or by_code.get((code, ""))
            return own or (next(iter(of_equals)) if len(of_equals) == 1 else None)

        rows = {k: tuple(replace(mark, decision=decision_on(mark)) for mark in row) for k, row in self.rows.items()}
        return replace(self, rows=rows, decisions=decisions)

    def unused_decisions(self) -> list[Decision]:
        """Their answers are no longer in the sheet, or their key has changed."""
        used = {mark.decision for mark in self}
        return [decision for decision in dict.fromkeys(self.decisions.made) if decision not in used]


def grade(
    assignment: Assignment,
    submissions: Submissions,
    decisions: Decisions = _NONE,
    advance: Callable[[], object] = lambda: None,
    brief: bool = False,
) -> Marks:
    """Calls `advance` after each row. `brief` verdicts, all that a sheet needs, drop their bulky formula trees."""
    roll, marker = roll_of(assignment, submissions), Marker(assignment.questions, brief)
    rows = {}
    for number, responses in submissions.rows.items():
        student = roll.students[number]
        rows[number] = tuple(Mark(number, student, each) for each in marker.row(student.variant, responses))
        advance()
    marks = Marks(assignment, submissions, roll, rows, decisions)
    return marks.decided(decisions) if decisions.made else marks


def total(marks: Iterable[Mark]) -> float | None:
    scores = [mark.score for mark in marks]
    return None if None in scores else round(sum(filter(None, scores)), _PLACES)


def commonest_mistakes(marks: Iterable[Mark]) -> list[tuple[str, int]]:
    return Counter(mark.mistake for mark in marks if mark.mistake).most_common()
