import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.errors import SymbayesError
from symbayes.files import Upload
from symbayes.grading.assignment import read_assignment
from symbayes.grading.decisions import Decisions, decisions_csv, read_decisions
from symbayes.grading.marks import grade
from symbayes.grading.submissions import read_submissions

CODES = "codes (format 1)"
MEDIAN = "assume lambda > 0; find log(2)/lambda"
ANSWERS = ["0.693/lambda", "log(2)/lambda", r"\frac{0.693}{\lambda}", "I think 1/lambda", "1/lambda", "0.693 / λ"]


def as_upload(rows, name="class.csv", separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows)
    return Upload(name, out.getvalue().encode())


def quiz(problem=MEDIAN, points=2):
    text = f'[[question]]\nname = "Q"\nproblem = "median.sb"\npoints = {points}'
    return read_assignment(Upload("quiz.toml", text.encode()), [Upload("median.sb", problem.encode())])


QUIZ = quiz()


def marked(answers=ANSWERS, decisions=None, assignment=QUIZ):
    sheet = as_upload([["id", "Q"], *([f"00{k}", answer] for k, answer in enumerate(answers))])
    return grade(assignment, read_submissions(sheet, ["Q"]), decisions or Decisions())


def rows_of(marks):
    text = decisions_csv(marks).lstrip("\ufeff")
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=marks.decisions.separator))


def saved(rows, separator=","):
    return read_decisions(as_upload([rows[0], *(row.values() for row in rows)], "decisions.csv", separator))


def typed(marks, answer, **cells):
    return saved([row | cells if row["answer"] == answer else row for row in rows_of(marks)])


def scores(marks):
    return [mark.score for mark in marks]


def test_one_decision_settles_every_spelling_of_an_answer():
    marks = marked()
    assert [[mark.row for mark in group.marks] for group in marks.groups()] == [[2, 4, 7], [5]]
    again = marked(decisions=typed(marks, "0.693/lambda", points="1,5", comment="- keep ln 2 exact"))
    assert scores(again) == [1.5, 2, 1.5, None, 0, 1.5]
    assert marked(decisions=saved(rows_of(again))).rows[4][0].feedback == "- keep ln 2 exact"
    assert scores(marks.decide(marks.groups()[0], 1.5)) == scores(again)


def test_answers_that_a_person_might_mark_differently_stay_apart():
    answers = ["maybe 1/lambda", "not 1/lambda", "0.69/lambda", "0.690/lambda", "1/2lambda", "1/(2lambda)"]
    answers += ["#NAME?", '<p><img src="photo.png"></p>'] * 2  # what each student gave is not in the cell
    assert len(marked(answers).all_groups()) == len(answers)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from([*ANSWERS, "0.693/(lambda)", "?"]), min_size=1, max_size=4), max_size=3))
def test_decisions_outlive_any_run_of_other_sheets(sheets):
    decisions = typed(marked(), "0.693/lambda", points="50%")
    for answers in sheets:
        marks = marked(answers, decisions)
        assert [mark.is_decided for mark in marks if mark.text != "0.693/(lambda)"] == [
            "0.693" in each for each in answers if each != "0.693/(lambda)"
        ]
        decisions = saved(rows_of(marks))
    assert scores(marked(decisions=decisions)) == [1, 2, 1, None, 0, 1]


def test_a_decision_is_kept_but_not_applied_under_another_key():
    decisions = typed(marked(), "I think 1/lambda", points="0")
    changed = marked(decisions=decisions, assignment=quiz(MEDIAN.replace("log(2)", "1")))
    assert changed.rows[5][0].score is None
    waiting, kept = (row for row in rows_of(changed) if row["answer"] == "I think 1/lambda")
    assert "was given 0 out of 2" in waiting["why"]
    assert (kept["verdict"], kept["points"]) == ("not in use", "0")
    assert marked(decisions=saved(rows_of(changed))).rows[5][0].score == 0


def test_new_wording_keeps_a_decision_and_new_points_keep_its_share():
    worded = 'title Waiting\n# a note\nassume lambda>0\nfind log(2) / lambda "Find the median."'
    marks = marked(decisions=typed(marked(), "0.693/lambda", points="1"), assignment=quiz(worded, points=5))
    assert scores(marks)[:2] == [2.5, 5]


def test_any_verdict_is_overridden_for_all_or_for_one():
    rows = rows_of(marked(["1/lambda"] * 3))
    decisions = saved([rows[0] | {"points": "1"}, rows[0] | {"points": "2", "only for": "1"}])  # 001, in a spreadsheet
    assert scores(marks := marked(["1/lambda"] * 3, decisions)) == [1, 2, 1]
    assert scores(marked(["1/lambda", "2/lambda"], saved(rows_of(marks)))) == [1, 0]


def test_what_a_spreadsheet_does_to_the_file_changes_nothing():
    rows = [row | {"answer": "10-Mar", "points": "0,5", "My note": "ask Jo"} for row in reversed(rows_of(marked()))]
    marks = marked(decisions=saved(rows, ";"))
    assert scores(marks) == [0.5] * 6
    assert {(row["My note"], row["points"]) for row in rows_of(marks)} == {("ask Jo", "0,5")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: [row | {"points": "20"}], "row 2: The points are 20. Type a number from 0 to 2"),
        (lambda row: [row | {"points": "01-Feb"}], "The points are 01-Feb"),
        (lambda row: [row | {"points": "1", CODES: ""}], "codes"),
        (lambda row: [row | {"points": "1"}, row | {"points": "2"}], "rows 2 and 3 decide the same answer in two"),
        (lambda row: [{key.replace("1", "2"): cell for key, cell in row.items()}], "has format 2"),
        (lambda row: [{key: cell for key, cell in row.items() if key != "points"}], 'no column "points"'),
    ],
)
def test_a_fault_in_the_file_is_named(change, message):
    with pytest.raises(SymbayesError, match=message):
        saved(change(rows_of(marked(ANSWERS[:1]))[0]))


def test_a_file_of_format_1_applies_in_every_release():
    """If this fails, the codes have changed, and every stored decision is lost with them."""
    stored = f"points,out of,comment,only for,{CODES}\n1,2,,,hbd7uer5a4-x6su2j\n"
    assert scores(marked(decisions=read_decisions(Upload("old.csv", stored.encode()))))[3] == 1
