"""The JSON between the page and the engine."""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.model.read import read_problem
from symbayes.web import without_scipy
from symbayes.web.completions import completions
from symbayes.web.interface import JOBS, respond
from symbayes.web.request import encoded
from symbayes.web.setup import PAGE, setup

ROOT = Path(__file__).parents[2]
NETWORK = ROOT / "derivations/probability/greenhouse.bif"


def ask(job, **fields):
    return json.loads(respond(json.dumps({"job": job, **fields})))


def test_the_page_knows_the_same_jobs():
    declared = (PAGE / "protocol.d.ts").read_text(encoding="utf-8").partition("interface Jobs")[2]
    assert set(re.findall(r"^  (\w+): \[", declared, re.MULTILINE)) == set(JOBS)


def test_no_file_is_read_but_those_in_the_request(tmp_path, monkeypatch):
    (tmp_path / "net.bif").write_bytes(NETWORK.read_bytes())
    (tmp_path / "x.csv").write_text("x,answer\n1,xbar\n")
    (tmp_path / "p.sb").write_text("x[i] ~ Poisson(r)")
    monkeypatch.chdir(tmp_path)
    for folder in ("", f"{tmp_path.as_posix()}/", f"../{tmp_path.name}/"):
        loading = f'load "{folder}net.bif"; find P(Pump = failed)'
        replies = [
            ask("derive", text=loading),
            ask("derive", text="x[i] ~ Poisson(r)", sheet=f"{folder}x.csv"),
            ask("mark", text="x[i] ~ Poisson(r)", answers=f"{folder}x.csv"),
        ]
        for problem in (f"{folder}p.sb", loading):
            files = {"a.toml": encoded(f"[[question]]\ncolumn = 'answer'\nproblem = '{problem}'"), "c.csv": ""}
            replies.append(ask("mark", assignment="a.toml", answers="c.csv", files=files))
        assert all("Add the file" in reply["error"] for reply in replies), replies
        assert "html" in ask("derive", text=loading, files={"net.bif": encoded(NETWORK.read_bytes())})


_VALUES = st.sampled_from(["", "r", "tex", "csv", "c.csv", "full", -1, 0, 99, True, None, [], {}, {"a": 1}, {"a": {}}])
_FIELDS = "sheet variant detail format part target answer working assignment earlier column ids decisions files other"


@settings(max_examples=150)
@given(st.sampled_from([*JOBS, "", "respond"]), st.dictionaries(st.sampled_from(_FIELDS.split()), _VALUES, max_size=2))
def test_any_request_gets_a_reply_and_no_fault(job, fields):
    usual = {"text": "x[i] ~ Poisson(r)", "answers": "c.csv", "files": {"c.csv": encoded("id,answer\n1,xbar\n2,?")}}
    assert "fault" not in ask(job, **usual | fields).get("error", "")


@pytest.mark.parametrize("text", ["", "[]", "{", "[" * 100_000, '{"job": 1}'], ids=lambda text: text[:10])
def test_what_is_no_request_is_refused(text):
    assert "request" in json.loads(respond(text))["error"]


def test_an_exercise_has_a_box_for_each_result_and_gives_none_away():
    text = """x[i] ~ Normal(mu, sigma^2); data x = [1, 2, 6.75]
    estimate sigma^2 "The spread." [2 points]; text "Now the centre."; estimate mu "Find it."
    plot Likelihood(mu); prove Var(Y) >= 0"""
    exercise = ask("exercise", text=text)
    boxes = [[(each["name"], each["proof"]) for each in part["targets"]] for part in exercise["parts"]]
    assert boxes == [[("sigma^2", False)], [("mu", False)], [], [("Var(Y) >= 0", True)]]
    assert "Now the centre." in exercise["parts"][0]["after"]
    assert "3.25" not in json.dumps(exercise) and "3.25" in ask("solution", text=text, part=1)["html"]


@pytest.mark.parametrize(
    ("text", "working"),
    [
        ("x[i] ~ Poisson(r)", "dl/dr = sum(xi)/r - 2n\nr = 5 xbar\nr = ("),
        ("A in R^(d x d); w in R^d; find Gradient(w^T A w, w)", "f = w^T A w\nGradient(f, w) = 5 A w\nf = ("),
    ],
)
def test_working_is_read_past_a_wrong_line(text, working):
    lines = ask("read", text=text, answer=working, working=True)["lines"]
    assert [(each["number"], "html" in each, "trouble" in each) for each in lines[1:]] == [
        (2, True, False),
        (3, False, True),
    ]


def test_decisions_come_back_from_their_file_and_can_be_undone():
    files = {"c.csv": encoded("id,answer\n1,xbar\n2,see my scan\n3,see my scan")}
    request = {"text": "x[i] ~ Poisson(r)", "answers": "c.csv", "files": files}
    (group,) = ask("mark", **request)["groups"]
    decisions = {group["code"]: {"points": "0.25", "comment": "Some."}}
    saved = ask("download_marks", **request, format="decisions", decisions=decisions)
    files[request.setdefault("earlier", saved["name"])] = saved["content"]
    assert ask("mark", **request)["groups"] == [group | decisions[group["code"]]]
    assert "2,0.25" in base64.b64decode(ask("download_marks", **request, format="moodle")["content"]).decode()
    assert ask("mark", **request, decisions={group["code"]: {"points": "", "comment": ""}})["groups"] == [group]


def test_the_gallery_has_every_worked_problem_and_its_files():
    gallery = setup()["gallery"]
    assert len(gallery) == len(list(ROOT.glob("derivations/**/*.sb")))
    assert all(each["title"] for each in gallery)
    assert [list(each["files"]) for each in gallery if "load " in each["text"]] == [[NETWORK.name]]


@pytest.mark.parametrize("each", [each for each in completions() if "slots" in each], ids=lambda each: each["word"])
def test_each_completion_is_in_the_language(each):
    call = f"{each['word']}({each['slots']})"
    if each["place"] == "law":
        variable = "(x, y, z)" if each["word"] in ("Multinomial", "Dirichlet") else "x"
        assert read_problem(f"{variable} ~ {call}; find E[x]").goals
    elif "X" in each["slots"]:
        assert read_problem(f"X ~ Normal(0, 1); Y ~ Normal(0, 1); find {call}").goals
    else:
        assert read_problem(f"x[i] ~ Poisson(theta); theta ~ Exponential(1); find {call}").goals


@pytest.mark.parametrize("name", without_scipy.SPECIAL)
def test_the_special_functions_are_scipys(name):
    points = np.r_[np.random.default_rng(0).normal(0, 10, 200), 0, -3, 1e300, 1e-300, np.inf, np.nan].reshape(2, -1)
    np.testing.assert_allclose(without_scipy.special(name)(points), getattr(scipy.special, name)(points), rtol=1e-11)
