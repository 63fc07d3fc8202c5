"""A class's marks as HTML: one page for the instructor, and one for each student. What students wrote is escaped."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from symbayes.grading.assignment import Question
from symbayes.grading.gradebooks import Grade
from symbayes.grading.marks import OUTCOMES, Group, Mark, Marks, commonest_mistakes, total
from symbayes.grading.verdict import Verdict
from symbayes.render.html import page
from symbayes.sheets import shortened
from symbayes.syntax.printing import unicode
from symbayes.syntax.printing.mathml import mathml

_LONGEST_TYPED, _MOST_LISTED = 400, 3
_POLICY = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.4rem; border-bottom: 1px solid #c9ced8 }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .4rem .6rem; border-bottom: 1px solid #e3e6ec }
td:first-child { min-width: 6rem }
th { font-size: .85rem; color: #566074 }
code { white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: isolate; font-size: .85rem }
math { math-style: normal; font-size: 1.05rem }
.maths { max-width: 26rem; overflow-x: auto; overflow-y: hidden; padding: .15rem 0 }
.correct { color: #17692f } .incorrect { color: #b3261e } .person { color: #8a5a00 } .missing, small { color: #566074 }
.correct, .incorrect, .person, .decided { font-weight: 600 }
"""


def class_report(marks: Marks) -> str:
    return _Report(marks).page()


def feedback_page(title: str, grade: Grade) -> str:
    """For the student, so with no key and no counterexample."""
    most = sum(mark.question.points for mark in grade.marks)
    standing = "Your total is not final yet." if grade.total is None else f"Your total is {grade.total:g} of {most:g}."
    rows = [
        [escape(mark.question.name), _typed(mark), _read(mark.verdict), *_for_the_student(mark)] for mark in grade.marks
    ]
    table = _table(["Question", "You typed", "Read as", "Points", "Feedback"], rows)
    return page(title, _STYLE, f"<h1>{escape(title)}</h1>\n<p>{_who(grade.marks[0])}. {standing}</p>\n{table}", _POLICY)


def _for_the_student(mark: Mark) -> tuple[str, str]:
    """Why an answer waits may tell whether it is right, so that is left to the person."""
    points = f"{_score(mark.score)}&nbsp;of&nbsp;{mark.question.points:g}"
    return points, "A person will mark this." if mark.score is None else escape(mark.feedback)


class _Report:
    def __init__(self, marks: Marks) -> None:
        self.marks, self.groups = marks, marks.all_groups()

    def page(self) -> str:
        title, count = self.marks.assignment.title, len(self.marks.rows)
        parts = [
            f"<h1>{escape(title)}</h1>",
            f"<p>{count} row{'s' * (count != 1)} of {escape(self.marks.submissions.sheet.path.name)}.</p>",
            self.summary(),
            self.for_a_person(),
            *(self.question(question, given) for question, given in self.marks.by_question()),
            self.scores(),
        ]
        return page(title, _STYLE, "\n".join(parts), _POLICY)

    def summary(self) -> str:
        rows = []
        for question, given in self.marks.by_question():
            counts = Counter(mark.outcome for mark in given)
            mistakes = ", ".join(f"{name} ({times})" for name, times in commonest_mistakes(given)[:3])
            rows.append([escape(question.name), f"{question.points:g}", *(str(counts[k]) for k in OUTCOMES), mistakes])
        return _table(["Question", "Points", *(each.capitalize() for each in OUTCOMES), "Commonest mistakes"], rows)

    def for_a_person(self) -> str:
        rows = [
            [
                escape(group.first.question.name),
                _typed(group.first),
                f"<code>{escape(shortened(group.first.key_text, _LONGEST_TYPED))}</code>",
                _whose(group),
                escape(group.first.verdict.feedback),
            ]
            for group in self.marks.groups()
        ]
        advice = "<p>Equal answers share a line. Type its points in the file of decisions, and mark again.</p>\n"
        table = _table(["Question", "Typed", "Key", "Students", "Why"], rows)
        return "<h2>For a person</h2>\n" + (advice + table if rows else "<p>Every answer was marked.</p>")

    def question(self, question: Question, given: Sequence[Mark]) -> str:
        title = question.solved.problem.title if question.solved else None
        parts = [f"<h2>{escape(question.name + f': {title}' * bool(title))}</h2>"]
        if mistakes := commonest_mistakes(given):
            example = {mark.mistake: mark.verdict for mark in reversed(given)}
            rows = [
                [name, str(times), _read(example[name]), escape(example[name].feedback)] for name, times in mistakes
            ]
            parts += ["<h3>Commonest mistakes</h3>", _table(["Mistake", "Students", "For example", "Feedback"], rows)]
        groups = (group for group in self.groups if group.first.question.name == question.name)
        rows = [[_whose(each), _typed(each.first), _read(each.first.verdict), _mark(each.first)] for each in groups]
        return "\n".join([*parts, "<h3>Answers</h3>", _table(["Students", "Typed", "Read as", "Mark"], rows)])

    def scores(self) -> str:
        questions = self.marks.assignment.questions
        rows = [
            [str(number), _who(row[0]), *(_score(mark.score) for mark in row), _score(total(row))]
            for number, row in self.marks.rows.items()
        ]
        most = sum(question.points for question in questions)
        headings = ["Row", "Student", *(escape(question.name) for question in questions), f"Total of {most:g}"]
        return "<h2>Scores</h2>\n" + _table(headings, rows)


def _who(mark: Mark) -> str:
    return escape(shortened(str(mark.student)))


def _whose(group: Group) -> str:
    listed = "<br>".join(f"{_who(mark)} <small>row&nbsp;{mark.row}</small>" for mark in group.marks)
    count = len(group.marks)
    return listed if count <= _MOST_LISTED else f"<details><summary>{count} students</summary>{listed}</details>"


def _read(verdict: Verdict) -> str:
    return "" if verdict.read is None else f'<div class="maths">{mathml(verdict.read)}</div>'


def _typed(mark: Mark) -> str:
    lines = (shortened(line, _LONGEST_TYPED) for line in mark.text.splitlines()[:40])
    return "<code>" + escape("\n".join(lines)) + "</code>"


def _mark(mark: Mark) -> str:
    verdict, remarks = mark.verdict, []
    if mark.is_decided:
        remarks += [f"symbayes: {verdict.outcome}", mark.feedback]
    elif verdict.status == "incorrect":
        remarks.append(verdict.mistake or verdict.feedback)
        if (witness := verdict.witness) and witness.values:
            values = ", ".join(f"{unicode(name)} = {unicode(value)}" for name, value in witness.values)
            remarks.append(f"With {values} it gives {unicode(witness.left)}, not {unicode(witness.right)}.")
    elif verdict.status == "correct" and not mark.judgement.is_true:
        remarks.append("follows from an earlier answer")
    elif verdict.status == "correct" and not verdict.proved:
        remarks.append("by high-precision trials")
    if mark.question.varies and mark.outcome == "incorrect":
        remarks.append(f"Key: {shortened(mark.key_text, _LONGEST_TYPED)}")
    worth = "" if mark.score is None else f" {mark.score:g} of {mark.question.points:g}"
    small = "".join(f"<br><small>{escape(remark)}</small>" for remark in remarks)
    return f'<span class="{mark.outcome.split()[-1]}">{mark.outcome}</span>{worth}{small}'


def _score(score: float | None) -> str:
    return '<span class="person">?</span>' if score is None else f"{score:g}"


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Of cells that are already HTML."""
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return "<table><tr>" + "".join(f"<th>{heading}</th>" for heading in headings) + f"</tr>\n{body}\n</table>"
