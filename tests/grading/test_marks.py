import csv
import datetime
import io
import zipfile
from functools import cache
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from symbayes.errors import SymbayesError
from symbayes.grading.assignment import Assignment, Question, read_assignment
from symbayes.grading.gradescope import gradescope_results
from symbayes.grading.marked_sheet import marked_sheet
from symbayes.grading.marks import grade
from symbayes.grading.submissions import read_submissions
from symbayes.model.read import read_problem
from symbayes.render.report import class_report
from symbayes.sheets import as_csv, as_xlsx
from symbayes.solving import solve

EXAMPLE = Path(__file__).parents[2] / "examples" / "assignment"
RATE = "x[i] ~ Exponential(lambda); estimate lambda"
CHANCE = "P(A) = 0.297; find P(A)"


@cache
def solved(problem):
    return solve(read_problem(problem))


def marked(path, content=None, problem=RATE, column="answer"):
    if content is not None:
        path.write_bytes(content.encode())
    return grade(Assignment("Quiz", (Question(column, column, solved(problem)),)), read_submissions(path, [column]))


def outcomes(marks):
    return [mark.outcome for (mark,) in marks.rows.values()]


def rows_of(marks, separator=","):
    return list(csv.reader(io.StringIO(as_csv(marked_sheet(marks)).lstrip("\ufeff"), newline=""), delimiter=separator))


def test_the_sample_class_gets_its_marks():
    assignment = read_assignment(EXAMPLE / "homework.toml")
    marks = grade(assignment, read_submissions(EXAMPLE / "class.csv", [each.column for each in assignment.questions]))
    header, *rows = rows_of(marks)
    assert header[6:11] == ["Q1 status", "Q1 score", "Q1 mistake", "Q1 feedback", "Q1 reading"]
    assert [row[-1] for row in rows] == ["10", "2", "10", "5", "7", "0", "7", "", "0", "", "5", "7"]
    assert [(mark.row, mark.question.name) for mark in marks.for_a_person()] == [(9, "Q1"), (11, "Q2")]


def test_every_row_and_column_comes_back_in_order(tmp_path):
    text = 'Quiz 1\n\nID;Answer;note;note\n007;1/xbar;"a;b";1,5\n;;;\n008;;late\n009;xbar;"two\nlines";\n'
    rows = rows_of(marked(tmp_path / "class.csv", text), ";")
    assert [row[:4] for row in rows] == [
        ["Quiz 1"],
        [],
        ["ID", "Answer", "note", "note"],
        ["007", "1/xbar", "a;b", "1,5"],
        ["", "", "", ""],
        ["008", "", "late", ""],
        ["009", "xbar", "two\nlines", ""],
    ]
    assert [row[4:7] for row in rows[2:]] == [
        ["status", "score", "mistake"],
        ["correct", "1", ""],
        [],
        ["unreadable", "0", ""],
        ["incorrect", "0", "reciprocal"],
    ]


def test_an_unquoted_separator_spoils_only_its_own_row(tmp_path):
    marks = marked(tmp_path / "class.csv", "id,answer\n1,1/max(xbar, 0)\n2,1/xbar\n")
    assert outcomes(marks) == ["for a person", "correct"]
    assert [row[3] for row in rows_of(marks)] == ["status", "unreadable", "correct"]


def test_a_lone_column_keeps_its_commas_and_its_gaps(tmp_path):
    marks = marked(tmp_path / "class.csv", "answer\n0,30\n\n0,31\n\n", CHANCE)
    assert outcomes(marks) == ["correct", "missing", "incorrect"]


def test_students_text_stays_text(tmp_path):
    typed = ["=1+1", "-n/2", "@SUM(A1)", "<script>alert(1)</script>", "<r><t>x</t></r>", '"</code><img src=x>"', "-0.5"]
    out = io.StringIO()
    csv.writer(out).writerows([["name", "answer"], *([each, each] for each in typed)])
    marks = marked(tmp_path / "class.csv", out.getvalue())
    rows = rows_of(marks)
    assert [row[1] for row in rows[1:]] == ["'=1+1", "'-n/2", "'@SUM(A1)", *typed[3:]]
    assert not [cell for row in rows[:-1] for cell in row if cell.startswith(("=", "-", "+", "@"))]
    cells = list(openpyxl.load_workbook(io.BytesIO(as_xlsx(marked_sheet(marks)))).active["B"])[1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(each, "s") for each in typed]
    page = class_report(marks)
    assert "&lt;script&gt;" in page
    assert "<script" not in page and "<img" not in page


def test_marking_a_marked_sheet_gives_the_same_marks_under_new_headings(tmp_path):
    first = marked(tmp_path / "class.csv", "id,answer\n1,-n/(-sum(x))\n2,xbar\n")
    again = marked(tmp_path / "marked.csv", as_csv(marked_sheet(first)))
    assert outcomes(first) == outcomes(again) == ["correct", "incorrect"]
    assert rows_of(again)[0][7:9] == ["answer status", "answer score"]
    assert rows_of(first) == rows_of(marked(tmp_path / "class.csv"))


def test_a_workbook_comes_back_whole(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active["A1"] = "=COUNT(Class!A:A)"
    page = book.create_sheet("Class")
    for row in [["id", "answer"], [7, "=297/1000"], [8, "=1+1"], [None, "=A2"]]:
        page.append(row)
    page["A2"].number_format = "000"
    page.merge_cells("B3:D3")
    book.save(tmp_path / "class.xlsx")
    marks = marked(tmp_path / "class.xlsx", problem=CHANCE)
    assert outcomes(marks) == ["correct", "incorrect", "for a person"]
    assert [row[0] for row in rows_of(marks)] == ["id", "007", "8", ""]
    notes, page = openpyxl.load_workbook(io.BytesIO(as_xlsx(marked_sheet(marks))))
    assert notes["A1"].value == "=COUNT(Class!A:A)"
    assert (page["A2"].value, page["A2"].number_format) == (7, "000")
    assert (page["B3"].value, page["B3"].data_type, page["C3"].value) == ("=1+1", "s", "incorrect")


def test_a_formula_that_was_never_calculated_is_not_marked_as_0(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "class.xlsx") as book:
        page = book.add_worksheet()
        page.write_column(0, 0, ["answer", "=n/sum(x)", "=1/mean(x)", "=sum(x)/n", "=1/C7"])
    assert outcomes(marked(tmp_path / "class.xlsx")) == ["correct", "correct", "incorrect", "for a person"]


def test_a_summary_of_the_answers_is_not_marked_as_one(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "class.xlsx") as book:
        page = book.add_worksheet()
        columns = [{"header": "id"}, {"header": "answer", "total_function": "count", "total_value": 2}]
        page.add_table("A1:B4", {"total_row": True, "columns": columns, "data": [["a", 0.297], ["b", 0.5]]})
        page.write_formula("B6", "=AVERAGE(B2:B3)", None, 0.3985)
    marks = marked(tmp_path / "class.xlsx", problem=CHANCE)
    assert dict(zip(marks.rows, outcomes(marks), strict=True)) == {2: "correct", 3: "incorrect", 6: "for a person"}
    assert rows_of(marks)[3][1] == "2"


def test_answers_may_stand_in_single_quotes(tmp_path):
    marks = marked(tmp_path / "class.csv", "'name','answer'\n'Roe, J','max(0, n/sum(x))'\n'Doe','1/mean(x)'\n")
    assert outcomes(marks) == ["correct", "correct"]


def test_control_characters_survive_a_workbook(tmp_path):
    (tmp_path / "marked.xlsx").write_bytes(as_xlsx(marked_sheet(marked(tmp_path / "a.csv", "answer\nx\x01_x0041_\n"))))
    assert rows_of(marked(tmp_path / "marked.xlsx"))[1][0] == "x\x01_x0041_"


def test_what_a_spreadsheet_changed_goes_to_a_person(tmp_path):
    book = openpyxl.Workbook()
    for row in [["id", "answer"], *(["007", each] for each in (datetime.date(2025, 3, 10), "#NAME?", 0.3, 0.297, 0.5))]:
        book.active.append(row)
    book.save(tmp_path / "class.xlsx")
    marks = marked(tmp_path / "class.xlsx", problem=CHANCE)
    assert outcomes(marks) == ["for a person"] * 3 + ["correct", "incorrect"]
    for mark, cause in zip(marks.for_a_person(), ["date", "formula", "final 0"], strict=True):
        assert cause in mark.verdict.feedback
    back = next(openpyxl.load_workbook(io.BytesIO(as_xlsx(marked_sheet(marks)))).active.iter_rows(2, values_only=True))
    assert back[:3] == ("007", datetime.datetime(2025, 3, 10), "unreadable")
    assert outcomes(marked(tmp_path / "class.csv", "answer\n3/10/2025\n2025-03-10\n", CHANCE)) == ["for a person"] * 2


FORMS = """"Timestamp","Total score","Find the MLE, p","Find the MLE, p [Score]","Find the MLE, p [Feedback]"
"2025/03/14 10:15:00 AM GMT+1","0.00 / 5","n/sum(x)","-- / 5",""
"2025/03/14 10:16:00 AM GMT+1","0.00 / 5","","-- / 5",""
"""
MOODLE = """\ufeffLast name,First name,Status,Duration,Question 1,Response 1,Right answer 1
Quill,Ada,Finished,3 mins,Find the MLE,'-n/(-sum(x)),1/xbar
Vale,Bruno,Finished,1 min,Find the MLE,-,1/xbar
"""
CANVAS = """name,id,section,submitted,"4711: Find the MLE
of the rate",2.0,n correct,n incorrect,score
Ada Quill,7,A,2025-03-14 10:15:00 UTC,<p>(x&#772;)<sup>-1</sup></p>,0.0,0,1,0.0
Bruno Vale,8,A,2025-03-14 10:16:00 UTC,,,0,0,0.0
"""


@pytest.mark.parametrize(
    ("export", "column", "first_added"),
    [
        (FORMS, "answer", "status"),
        (FORMS, "find the MLE", "status"),
        (MOODLE, "answer", "answer status"),
        (MOODLE, "Response 1", "Response 1 status"),
        (CANVAS, "answer", "answer status"),
        (CANVAS, "4711", "4711 status"),
        (CANVAS, "Find the MLE", "Find the MLE status"),
        (CANVAS, "#5", "#5 status"),
    ],
)
def test_a_platforms_export_is_marked_unedited(tmp_path, export, column, first_added):
    marks = marked(tmp_path / "export.csv", export, column=column)
    assert outcomes(marks) == ["correct", "missing"]
    assert rows_of(marks)[0][-5] == first_added


def test_a_zipped_export_is_marked(tmp_path):
    with zipfile.ZipFile(tmp_path / "Quiz.csv.zip", "w") as archive:
        archive.writestr("Quiz.csv", FORMS)
    assert outcomes(marked(tmp_path / "Quiz.csv.zip")) == ["correct", "missing"]


def test_what_canvas_may_have_changed_is_never_marked_wrong(tmp_path):
    answers = [r"1/max(xbar\,0)", r"\frac{n}{n\,\bar x}", "xbar/(xbar)2", r"[LaTeX: 1/\bar x] (/equation_images/1)"]
    export = "name,1: MLE,2.0,n correct,n incorrect\n" + "".join(f'A,"{each}",0,0,0\n' for each in answers)
    assert outcomes(marked(tmp_path / "export.csv", export)) == ["correct", "correct", "for a person", "correct"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;answers\n1;xbar\n", 'no column answer. It has "id", "answers". Did you mean answers?'),
        ("Response 1,Response 2\n1,2\n", 'could be in #1 "Response 1", #2 "Response 2"'),
        ("answer,answer\n1,2\n", "could be in #1"),
    ],
)
def test_a_column_is_never_guessed(tmp_path, text, message):
    with pytest.raises(SymbayesError) as refusal:
        marked(tmp_path / "class.csv", text)
    assert message in str(refusal.value)


EXPORTS = {
    "Moodle": ("Last name,Response 1\n", 'A,"{}"\n'),
    "Canvas": ("name,1: Q,2.0,n correct,n incorrect\n", 'A,"{}",0,0,0\n'),
    "plain": ("name,answer\n", 'A,"{}"\n'),
}


@pytest.mark.parametrize("platform", EXPORTS)
@pytest.mark.parametrize(
    ("problem", "flattened", "wrong"),
    [
        ("K ~ Binomial(m, p); find P(K = 0)", "(1-p)m", "(1+p)m"),
        ("K ~ Poisson(lambda); find P(K = 0)", "e-λ", "1-e-λ"),
        ("K ~ Binomial(5, 1/2); find P(K = 0)", "2-5", "2-4"),
        ("K ~ Binomial(m, p); find P(K = 1)", "mp(1-p)m-1", "p(1-p)m-1"),
        ("K ~ Binomial(10, 0.3); find P(K = 2)", "45 x 0.32 x 0.78", "45 x 0.38 x 0.72"),
        ("x[i] ~ Exponential(lambda); find Likelihood(lambda)", "λne-λΣxi", "λe-λΣxi"),
        ("x[i] ~ Normal(mu, sigma^2); estimate sigma^2", "Σ(xi - mu)2/n", "Σ(xi + mu)2/n"),
        ("X ~ Uniform(a, b); find Var(X)", "(b-a)2/12", "(b-a)2/6"),
    ],
)
def test_a_power_that_the_export_dropped_goes_to_a_person(tmp_path, platform, problem, flattened, wrong):
    heading, row = EXPORTS[platform]
    marks = marked(tmp_path / "export.csv", heading + row.format(flattened) + row.format(wrong), problem)
    assert outcomes(marks) == ["incorrect" if platform == "plain" else "for a person", "incorrect"]


def test_a_power_dropped_from_working_goes_to_a_person(tmp_path):
    lines = ["L = λne-λΣx\nλ = 1/xbar", "l = n ln λ + λΣx\nλ = 1/xbar"]
    (path := tmp_path / "export.csv").write_text(
        "id,Response 1\n" + "".join(f'1,"{each}"\n' for each in lines), "utf-8"
    )
    question = Question("Q", "Response 1", solved(RATE), working=True)
    marks = grade(Assignment("Quiz", (question,)), read_submissions(path, ["Response 1"]))
    assert outcomes(marks) == ["for a person", "incorrect"]


def test_a_final_zero_that_canvas_dropped_goes_to_a_person(tmp_path):
    heading, row = EXPORTS["Canvas"]
    marks = marked(tmp_path / "export.csv", heading + row.format("0.3") + row.format("0.2"), CHANCE)
    assert outcomes(marks) == ["for a person", "incorrect"]


@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        (["q1.txt.txt"], "correct"),
        (["Q1 (1).txt"], "correct"),
        (["work/q1 - Copy.txt", "__MACOSX/._q1.txt"], "correct"),
        (["q1.txt", "q1 (1).txt"], "for a person"),
        (["q1.txt.pdf"], "for a person"),
        (["question one.txt"], "for a person"),
        (["q10.txt", ".DS_Store"], "missing"),
    ],
)
def test_a_file_is_found_under_the_name_that_a_browser_or_an_editor_gave_it(tmp_path, files, outcome):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1/xbar")
    questions = tuple(Question(name, name, solved(RATE)) for name in ("q1", "q10"))
    marks = grade(Assignment("Quiz", questions), read_submissions(tmp_path, ["q1", "q10"]))
    assert marks.rows[2][0].outcome == outcome


def test_a_students_folder_is_read_without_following_links(tmp_path):
    (tmp_path / "solution.txt").write_text("1/xbar")
    (folder := tmp_path / "submission").mkdir()
    (folder / "q1.txt").symlink_to(tmp_path / "solution.txt")
    (folder / "Q2.tex").write_text("1/xbar\n")
    (folder / "q3.txt").write_bytes(b"\xff\xfe1")
    names = ["q1", "q2", "q3"]
    questions = tuple(Question(name, name, solved(RATE), points=2) for name in names)
    results = gradescope_results(grade(Assignment("Quiz", questions), read_submissions(folder, names)))
    assert results["score"] == 2
    assert [(test.get("score"), test.get("status")) for test in results["tests"]] == [
        (0, "failed"),
        (2, "passed"),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title = ", "not valid TOML"),
        ('title = "Quiz"', "has no question"),
        ('[question]\ncolumn = "a"', "one [[question]] table for each"),
        ('[[question]]\ncolum = "a"', "question 1: unknown key colum. Did you mean column?"),
        ('[[question]]\ncolumn = "a"', "Add problem"),
        ('[[question]]\ncolumn = "a"\nproblem = "gone.sb"', "question 1: Cannot read"),
        (f'[[question]]\ncolumn = "a"\nproblem = "{RATE}"\npoints = "2"', "points must be a number"),
        (f'[[question]]\ncolumn = "a"\nproblem = "{RATE}"\npoints = nan', "points must be 0 or more"),
        (f'[[question]]\ncolumn = "a"\nproblem = "{RATE}"\ntarget = "lamda"', "Did you mean lambda?"),
        (f'[[question]]\ncolumn = "a"\nproblem = "{RATE}"\n' * 2, "question 2: Another question is already named"),
    ],
)
def test_a_fault_in_an_assignment_is_named(tmp_path, text, message):
    (tmp_path / "quiz.toml").write_text(text)
    with pytest.raises(SymbayesError) as refusal:
        read_assignment(tmp_path / "quiz.toml")
    assert message in str(refusal.value)
