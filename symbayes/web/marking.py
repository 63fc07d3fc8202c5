"""An instructor's jobs: a class's marks with the answers that need a person, and those marks as a file."""

import io
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath

from symbayes.errors import SymbayesError
from symbayes.files import Uploads
from symbayes.grading.assignment import one_question, read_assignment
from symbayes.grading.decisions import Decision, decisions_csv, points_in, read_decisions
from symbayes.grading.gradebooks import canvas_csv, moodle_csv
from symbayes.grading.marks import OUTCOMES, Group, Marks, commonest_mistakes, grade
from symbayes.grading.submissions import read_submissions
from symbayes.render import html
from symbayes.render.marks import feedback_pages, marks_as
from symbayes.render.outline import Formula
from symbayes.web.request import Reply, Request, encoded, solved_with


def mark(request: Request) -> Reply:
    marks = _decided(request)
    questions = []
    for question, given in marks.by_question():
        counts = Counter(mark.outcome for mark in given)
        mistakes = ", ".join(f"{name} ({times})" for name, times in commonest_mistakes(given)[:3])
        questions.append({"name": question.name, "counts": [counts[each] for each in OUTCOMES], "mistakes": mistakes})
    return {
        "title": marks.assignment.title,
        "rows": len(marks.rows),
        "warnings": marks.assignment.warnings,
        "outcomes": OUTCOMES,
        "questions": questions,
        "groups": [_group(each) for each in marks.all_groups() if each.first.verdict.needs_a_person or each.decision],
    }


def _group(group: Group) -> Reply:
    first, decision = group.first, group.decision
    return {
        "code": " ".join(group.codes) + (f"/{decision.only_for}" if decision and decision.only_for else ""),
        "question": first.question.name,
        "typed": first.text,
        "read": html.blocks([Formula(first.verdict.read)] if first.verdict.read else []),
        "key": first.key_text,
        "why": first.verdict.feedback,
        "students": len(group.marks),
        "worth": first.question.points,
        "points": f"{first.score:g}" if first.is_decided else "",
        "comment": decision.comment if decision else "",
    }


def download_marks(request: Request) -> Reply:
    marks, stem = _decided(request), PurePath(request.answers).stem
    if request.format in _OTHER_FILES:
        ending, write = _OTHER_FILES[request.format]
        return {"name": f"{stem}.{ending}", "content": encoded(write(marks))}
    return {"name": f"{stem}.marked.{request.format}", "content": encoded(marks_as(marks, f".{request.format}"))}


def _feedback_zip(marks: Marks) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in feedback_pages(marks):
            archive.writestr(name, page)
    return buffer.getvalue()


_OTHER_FILES: dict[str, tuple[str, Callable[[Marks], str | bytes]]] = {
    "decisions": ("decisions.csv", decisions_csv),
    "feedback": ("feedback.zip", _feedback_zip),
    "moodle": ("moodle.csv", moodle_csv),
    "canvas": ("canvas.csv", canvas_csv),
}


def _decided(request: Request) -> Marks:
    """The page's decisions come after those of a file, and each names its group by the code that `_group` gave."""
    uploads = request.uploads()
    question = (request.text, request.sheet, request.column, request.target, request.ids)
    marks = _marked(uploads, request.answers, request.assignment, *question)
    decisions = read_decisions(uploads / request.earlier) if request.earlier else marks.decisions
    worth = {mark.judgement.code: mark.question.points for mark in marks}
    for code, typed in request.decisions.items():
        if not (isinstance(typed, dict) and [type(typed.get(each)) for each in ("points", "comment")] == [str, str]):
            raise SymbayesError("A decision has points and a comment, both as text.")
        codes, _, student = code.partition("/")
        if known := tuple(each for each in codes.split() if each in worth):
            points = points_in(typed["points"], most := worth[known[0]])
            decisions = decisions.with_one(Decision(known, points, most, typed["comment"].strip(), student))
    return marks.decided(decisions)


@lru_cache(maxsize=2)
def _marked(
    uploads: Uploads, answers: str, named: str, text: str, sheet: str, column: str, target: str, ids: str
) -> Marks:
    """Kept, so that a decision does not mark the class again."""
    if named:
        assignment = read_assignment(uploads / named, uploads.files)
    else:
        assignment = one_question(solved_with(text, uploads, sheet), column or None, target or None)
        assignment = replace(assignment, variant_column=ids or None)
    return grade(assignment, read_submissions(uploads / answers, [each.column for each in assignment.questions]))
