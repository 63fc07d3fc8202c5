import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from symbayes.cli.grade import grade
from symbayes.cli.papers import papers

EXAMPLES = Path(__file__).parents[2] / "examples"
POWER = "x[i] ~ density(theta*x^(theta - 1), 0 < x < 1); assume theta > 0; estimate theta"


def test_an_answer_may_start_with_a_minus_sign(run):
    status, printed, _ = run("check", POWER, "-n/sum(ln(x))", "--json")
    assert (status, json.loads(printed)["status"]) == (0, "correct")


def test_a_wrong_answer_exits_with_1_and_shows_data(run):
    status, printed, _ = run("check", POWER, "n/sum(ln(x))")
    assert status == 1
    assert printed.startswith("incorrect (sign")
    assert "x = [" in printed


def test_the_sheet_is_never_written_over(tmp_path, run):
    (tmp_path / "class.csv").write_text("answer\nxbar\n")
    status, _, error = run("grade", POWER, "class.csv", "-o", "class.csv")
    assert (status, (tmp_path / "class.csv").read_text()) == (2, "answer\nxbar\n")
    assert "is an input" in error


@pytest.mark.skipif(not shutil.which("bash"), reason="the autograder is a Bash script")
def test_the_autograder_writes_gradescopes_results(tmp_path):
    shutil.copytree(EXAMPLES / "gradescope", tmp_path / "source")
    shutil.move(tmp_path / "source" / "submission", tmp_path / "submission")
    (tmp_path / "results").mkdir()
    (tmp_path / "source" / "venv").mkdir()
    (tmp_path / "source" / "venv" / "bin").symlink_to(Path(sys.executable).parent)  # in place of setup.sh's
    subprocess.run(["bash", "-n", "source/setup.sh"], cwd=tmp_path, check=True)
    assert os.access(tmp_path / "source" / "run_autograder", os.X_OK)
    subprocess.run(["source/run_autograder"], cwd=tmp_path, check=True, capture_output=True)

    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert results["score"] == 3
    marks = [(test["name"], test["score"], test["max_score"], test["status"]) for test in results["tests"]]
    assert marks == [("q1", 0, 2, "failed"), ("q2", 3, 3, "passed")]


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """In this process, which saves an import for each run."""
    monkeypatch.chdir(tmp_path)
    return lambda command, *words: CliRunner().invoke(command, [*map(str, words)])


def test_a_homework_goes_from_papers_to_the_gradebook(tmp_path, invoke):
    def rows_of(name):
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    def totals(*options):
        sheet = EXAMPLES / "variants" / "responses.csv"
        run = invoke(grade, homework, sheet, "--moodle", "moodle.csv", *options)
        assert run.exit_code == 0 and "Warning" not in run.output
        return {row[0]: row[2] for row in rows_of("moodle.csv")[1:]}

    homework, students = (EXAMPLES / "variants" / name for name in ("homework.toml", "students.csv"))
    assert invoke(papers, homework, students, "-o", ".", "--to", "md").exit_code == 0
    assert "2,4,3,7,4,1" in re.sub(r"\\,|\s", "", (tmp_path / "papers" / "0041.md").read_text("utf-8"))
    assert totals("-o", "report.html") == {"0041": "13", "0057": "7", "0092": "11"}

    header, copied, in_words, *others = rows_of("homework.decisions.csv")
    assert (copied[:2], in_words[:2]) == (["Q2b", "0.279"], ["Q3b", "It overestimates"])
    assert copied[-1] == "5c4sucqek4-thplfu"  # stored decisions rest on it, with its variant and its earlier answer
    copied[header.index("points")], in_words[header.index("points")] = "0", "1"
    in_words[header.index("comment")] = "Yes, so it is biased."
    with (tmp_path / "homework.decisions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *others, in_words, copied])

    final = totals("-o", "marks.xlsx", "--feedback", "feedback", "--canvas", "canvas.csv")
    assert final == {"0041": "13", "0057": "7", "0063": "11.5", "0078": "9", "0092": "11", "0105": "8"}
    assert {row[2]: row[-1] for row in rows_of("canvas.csv")[2:]} == final
    assert "Yes, so it is biased." in (tmp_path / "feedback" / "0078.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("output", "beside", "message"),
    [("decisions.csv", "notes.txt", "Two of the outputs"), ("marks.csv", "decisions.xlsx", "Save that as CSV")],
)
def test_decisions_are_never_written_over_or_passed_over(tmp_path, invoke, output, beside, message):
    (tmp_path / beside).touch()
    assert message in str(invoke(grade, POWER, "class.csv", "-o", output).exception)
