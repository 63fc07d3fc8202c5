"""Variants, attempts, feedback and the sheets that gradebooks import."""

import csv
import io

import pytest

from symbayes.errors import SymbayesError
from symbayes.files import Upload
from symbayes.grading import marker
from symbayes.grading.assignment import read_assignment
from symbayes.grading.gradebooks import canvas_csv, grades, moodle_csv
from symbayes.grading.marks import grade
from symbayes.grading.submissions import read_submissions
from symbayes.render.report import feedback_page
from symbayes.solving.variants import variant

CANVAS = """name,id,sis_id,section,attempt,4711: Six times seven,2.0,n correct,n incorrect,score
Ada Quill,7,S1,A,3,41,0,0,1,0
=Bruno(),8,S2,B,1,42,0,0,1,0
Ada Quill,7,S1,A,2,42,0,0,1,0
Chen Marlow,9,S3,A,1,maybe 42,0,0,1,0
Ada Quill,7,S1,A,1,-42,0,0,1,0
"""
SUM = 'column = "4711"\nanswer = 42\npoints = 2\ncredit.sign = 0.25'
VARIED = 'column = "answer"\nproblem = "X ~ Binomial(m, 1/2); vary m in 2..99; find E[X]; find P(X > m)"\n'


def marked(sheet, question=SUM, top=""):
    quiz = read_assignment(Upload("quiz.toml", f'title = "Quiz 1"\n{top}\n[[question]]\n{question}'.encode()))
    return grade(quiz, read_submissions(Upload("class.csv", sheet.encode()), [quiz.questions[0].column]))


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize(("attempts", "points"), [("best", "2"), ("first", "0.5"), ("last", "0")])
def test_canvas_gets_one_final_total_for_each_student_and_no_other_column(attempts, points):
    assert rows_of(canvas_csv(marked(CANVAS, top=f'attempts = "{attempts}"'))) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz 1"],
        ["Points Possible", "", "", "", "", "2"],
        ["Ada Quill", "7", "", "", "A", points],
        ["'=Bruno()", "8", "", "", "B", "2"],
    ]


def test_an_id_that_is_not_canvass_own_never_goes_under_its_heading():
    sheet = "name,id,4711\nAda,007,42\nBruno,b@example.edu,42\n"
    assert [row[:4] for row in rows_of(canvas_csv(marked(sheet)))[2:]] == [
        ["Ada", "", "007", "007"],
        ["Bruno", "", "", "b@example.edu"],
    ]


def test_moodle_gets_finished_attempts_with_decimal_points_and_feedback_as_text():
    sheet = "ID number;Email address;Status;Response 1\n;a@x;Finished;-42\n;a@x;In progress;42\n;b@x;In progress;42\n"
    marks = marked(sheet, SUM.replace("4711", "Response 1"), 'attempts = "best"')
    marks = marks.decide(marks.all_groups()[1], None, "Is a<b?")
    assert rows_of(moodle_csv(marks)) == [
        ["Email address", "ID number", "Quiz 1", "Quiz 1 feedback"],
        ["a@x", "", "0.5", "Response 1: 0.5 of 2. Check your signs. Is a&lt;b?"],
    ]


def test_the_best_attempt_is_final_only_when_none_that_waits_could_beat_it():
    marks = marked("id,4711\n1,42\n1,maybe 42\n2,-42\n2,maybe 42\n", top='attempts = "best"')
    assert [each.total for each in grades(marks)] == [2, None]


def test_a_students_page_has_their_own_text_and_never_the_key():
    pages = [feedback_page("Quiz", each) for each in grades(marked("id,4711\n1,41\n2,<script>\n"))]
    assert "0 of 2" in pages[0] and "42" not in pages[0]
    assert "&lt;script&gt;" in pages[1] and "not final" in pages[1]


@pytest.mark.parametrize(
    ("sheet", "top", "message"),
    [
        ("id,4711\n007,1\n7,2\n", "", 'rows 2 and 3: "id" is 7 in both'),
        ("id,4711\n1,1\n,2\n", "", 'row 3 has no ID under "id"'),
        ("id,4711\n1.23457E+11,1\n", 'variant_column = "id"', "row 2: The ID 1.23457e.11 has lost digits"),
        ("who,4711\n1,1\n", "", "student_column"),
        ("ids,4711\n1,1\n", 'variant_column = "id"', "Did you mean ids"),
        ("id,4711\n1,1\n", 'attempts = "latest"', "attempts must be"),
    ],
)
def test_a_fault_in_the_ids_is_named(sheet, top, message):
    with pytest.raises(SymbayesError, match=f"(?i){message}"):
        grades(marked(sheet, top=top))


def test_each_row_meets_its_own_variant_after_one_audit(monkeypatch):
    audits = []
    monkeypatch.setattr(marker, "audit", lambda *given, **_: audits.append(given) or [])
    question, top = VARIED + 'target = "E[X]"', 'variant_column = "id"'
    solved = marked("id,answer\n1,1\n", question, top).assignment.questions[0].solved
    sizes = {id: variant(solved, id).problem.data["m"] for id in range(1, 9)}
    audits.clear()
    sheet = "id,answer\n" + "".join(f"00{id},{m + id % 2}/2\n" for id, m in sizes.items())
    assert [mark.score for mark in marked(sheet, question, top)] == [0, 1] * 4
    assert len(audits) == 1 < len({*sizes.values()})
    own = marked(sheet, VARIED + 'answer = "(m + 1)/2"', top)
    assert [mark.score for mark in own] == [1, 0] * 4


@pytest.mark.parametrize(("key", "groups"), [('target = "E[X]"', 3), ('answer = "1/2"', 1)])
def test_equal_answers_share_a_decision_only_where_their_variants_share_a_key(key, groups):
    marks = marked("id,answer\n1,maybe 3\n2,maybe 3\n3,maybe 3\n", VARIED + key, 'variant_column = "id"')
    assert len(marks.groups()) == groups
    assert len(marks.decide(marks.groups()[0], 0).groups()) == groups - 1


def test_students_may_share_a_paper_that_is_not_named_after_them():
    marks = marked(
        "id,paper,answer\n1,A,?\n2,a,?\n3,B,?\n",
        VARIED + 'target = "E[X]"',
        'variant_column = "paper"\nstudent_column = "id"',
    )
    assert [len(group.marks) for group in marks.groups()] == [2, 1]
