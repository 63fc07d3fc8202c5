import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
POWER = "x[i] ~ density(theta*x^(theta - 1), 0 < x < 1); assume theta > 0; estimate theta"


def symbayes(*arguments, folder=None):
    command = [sys.executable, "-m", "symbayes", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def test_an_answer_may_start_with_a_minus_sign():
    run = symbayes("check", POWER, "-n/sum(ln(x))", "--json")
    assert (run.returncode, json.loads(run.stdout)["status"]) == (0, "correct")


def test_a_wrong_answer_exits_with_1_and_shows_data():
    run = symbayes("check", POWER, "n/sum(ln(x))")
    assert run.returncode == 1
    assert run.stdout.startswith("incorrect (sign")
    assert "x = [" in run.stdout


def test_the_sheet_is_never_written_over(tmp_path):
    (tmp_path / "class.csv").write_text("answer\nxbar\n")
    run = symbayes("grade", POWER, "class.csv", "-o", "class.csv", folder=tmp_path)
    assert (run.returncode, (tmp_path / "class.csv").read_text()) == (2, "answer\nxbar\n")
    assert "is an input" in run.stderr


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
