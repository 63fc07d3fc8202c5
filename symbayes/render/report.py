"""A class's marks as one HTML page for the instructor. Whatever a student wrote is escaped."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from symbayes.grading.assignment import Question
from symbayes.grading.marks import OUTCOMES, Mark, Marks, commonest_mistakes, total
from symbayes.grading.verdict import Verdict
from symbayes.render.html import page
from symbayes.sheets import shortened, text_of
from symbayes.syntax.printing import unicode
from symbayes.syntax.printing.mathml import mathml

_IDENTITY = re.compile(
    r"((first|last|user|full|sur|student)[ _]?)?name|student|(student[ _]?)?id( number)?|e-?mail.*", re.I
)
_LONGEST_TYPED = 400
_POLICY = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.4rem; border-bottom: 1px solid #c9ced8 }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .4rem .6rem; border-bottom: 1px solid #e3e6ec }
th { font-size: .85rem; color: #566074 }
code { white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: isolate; font-size: .85rem }
math { math-style: normal; font-size: 1.05rem }
.maths { max-width: 26rem; overflow-x: auto; overflow-y: hidden; padding: .15rem 0 }
.correct { color: #17692f } .incorrect { color: #b3261e } .person { color: #8a5a00 } .missing, small { color: #566074 }
.correct, .incorrect, .person { font-weight: 600 }
"""


def class_report(marks: Marks) -> str:
    return _Report(marks).page()


class _Report:
    def __init__(self, marks: Marks) -> None:
        self.marks, sheet = marks, marks.submissions.sheet
        others = [k for k in range(len(sheet.columns)) if k not in marks.submissions.places]
        self.identity = [k for k in others if _IDENTITY.fullmatch(sheet.columns[k])][:3] or others[:1]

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
            [str(mark.row), self.who(mark.row), escape(mark.question.name), _typed(mark), escape(mark.verdict.feedback)]
            for mark in self.marks.for_a_person()
        ]
        return "<h2>For a person</h2>\n" + (
            _table(["Row", "Student", "Question", "Typed", "Why"], rows) if rows else "<p>Every answer was marked.</p>"
        )

    def question(self, question: Question, given: Sequence[Mark]) -> str:
        title = question.solved.problem.title
        parts = [f"<h2>{escape(question.name + f': {title}' * bool(title))}</h2>"]
        if mistakes := commonest_mistakes(given):
            example = {mark.verdict.mistake: mark.verdict for mark in reversed(given)}
            rows = [
                [name, str(times), self.read(example[name]), escape(example[name].feedback)] for name, times in mistakes
            ]
            parts += ["<h3>Commonest mistakes</h3>", _table(["Mistake", "Students", "For example", "Feedback"], rows)]
        rows = [
            [str(each.row), self.who(each.row), _typed(each), self.read(each.verdict), _mark(each)] for each in given
        ]
        return "\n".join([*parts, "<h3>Answers</h3>", _table(["Row", "Student", "Typed", "Read as", "Mark"], rows)])

    def scores(self) -> str:
        questions = self.marks.assignment.questions
        rows = [
            [str(number), self.who(number), *(_score(mark.score) for mark in row), _score(total(row))]
            for number, row in self.marks.rows.items()
        ]
        most = sum(question.points for question in questions)
        headings = ["Row", "Student", *(escape(question.name) for question in questions), f"Total of {most:g}"]
        return "<h2>Scores</h2>\n" + _table(headings, rows)

    def who(self, number: int) -> str:
        row = self.marks.submissions.sheet.rows[number - 1]
        return escape(" ".join(shortened(text_of(row[k])) for k in self.identity if k < len(row)))

    def read(self, verdict: Verdict) -> str:
        if verdict.read is None:
            return ""
        return f'<div class="maths">{mathml(verdict.read)}</div>'


def _typed(mark: Mark) -> str:
    lines = (shortened(line, _LONGEST_TYPED) for line in mark.text.splitlines()[:40])
    return "<code>" + escape("\n".join(lines)) + "</code>"


def _mark(mark: Mark) -> str:
    verdict, remarks = mark.verdict, []
    if verdict.status == "incorrect":
        remarks.append(verdict.mistake or verdict.feedback)
        if (witness := verdict.witness) and witness.values:
            values = ", ".join(f"{unicode(name)} = {unicode(value)}" for name, value in witness.values)
            remarks.append(f"With {values} it gives {unicode(witness.left)}, not {unicode(witness.right)}.")
    elif verdict.status == "correct" and not verdict.proved:
        remarks.append("by high-precision trials")
    small = "".join(f"<br><small>{escape(remark)}</small>" for remark in remarks)
    return f'<span class="{mark.outcome.split()[-1]}">{mark.outcome}</span>{small}'


def _score(score: float | None) -> str:
    return '<span class="person">?</span>' if score is None else f"{score:g}"


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Of cells that are already HTML."""
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return "<table><tr>" + "".join(f"<th>{heading}</th>" for heading in headings) + f"</tr>\n{body}\n</table>"
