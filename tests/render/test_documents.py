"""What a document says, whatever its format."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pytest

import symbayes
from symbayes import render
from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step
from symbayes.render.pandoc import program, typst_maths
from symbayes.syntax.reading import read

COIN = "title Coin\nlikelihood theta^|T| (1 - theta)^|H|; estimate theta; data T = 3, H = 7; plot Likelihood(theta)"
TEXTUAL = ("text", "tex", "md", "html", "json")


def titled(solved, title):
    wording = replace(solved.problem.wording, title=(title,))
    return replace(solved, problem=replace(solved.problem, title=title, wording=wording))


@pytest.fixture(scope="module")
def coin():
    return symbayes.derive(COIN).solved


def test_the_problem_comes_first_then_the_result_then_the_steps(coin):
    text = render.document([coin], "text")
    order = ["Coin", "L(θ) = θ^|T| (1 − θ)^|H|", "Unknown: θ", "θ̂ = |T|/(|T| + |H|)", "provided", "3/10 = 0.3", "\n1. "]
    places = [text.index(part) for part in order]
    assert places == sorted(places)


def test_text_keeps_a_count_in_its_bars():
    assert "Of |T| tails." in render.document([symbayes.derive(f'{COIN}; text "Of $|T|$ tails."').solved], "text")


def test_a_law_is_stated_with_its_density():
    text = render.document([symbayes.derive("x[i] ~ Exponential(scale=s)").solved], "text", detail="questions")
    assert "p(xᵢ | s) = " in text
    assert "Derive the maximum likelihood estimate of s." in text


def test_a_result_explains_its_own_notation():
    line = symbayes.derive("y[i] ~ Normal(a + b*t[i], 1); estimate a, b").solved
    assert "S_tt = Σ (tᵢ − t̄)²" in render.document([line], "text", detail="brief")
    posterior = symbayes.derive("k ~ Binomial(m, theta); theta ~ Beta(a, b); find Posterior(theta)").solved
    assert "θ | k ~ Beta(" in render.document([posterior], "text", detail="brief")


@pytest.mark.parametrize("format", TEXTUAL)
def test_brief_drops_the_steps_and_a_handout_the_answer_too(coin, format):
    full, brief, handout = (render.document([coin], format, detail=each) for each in ("full", "brief", "questions"))
    assert "Differentiate" in full
    assert "Differentiate" not in brief
    answer = "closed-form" if format == "json" else "Result"
    assert answer in brief
    assert answer not in handout


def test_a_step_carries_on_from_the_one_before(coin):
    claims = ("(a + b)^2 = (a + b)*(a + b)", "(a + b)*(a + b) <= 2*a^2 + 2*b^2", "a - a = 0", "0 < 1")
    steps = tuple(Step(("Next.",), read(claim)) for claim in claims)
    text = render.document(
        [replace(coin, solutions=(Solution(("Sums",), (), steps), *coin.solutions[1:]))], "text", detail="full"
    )
    assert {"≤ 2a² + 2b²", "a − a = 0", "0 < 1"} <= set(map(str.strip, text.splitlines()))


def test_colour_is_only_added_on_request(coin):
    assert "\x1b[" not in render.document([coin], "text")
    assert "\x1b[" in render.document([coin], "text", colour=True)


def test_json_is_to_dict(coin):
    record = json.loads(render.document([coin], "json"))
    assert record == render.to_dict(coin)
    (result,) = record["results"]
    assert (result["name"], result["formula"], result["conditions"]) == ("theta", "T/(T + H)", ["T + H > 0"])
    assert all({"reason", "latex", "steps"} <= step.keys() for step in record["steps"])


def test_a_fragment_names_its_packages_and_has_no_preamble(coin):
    fragment = render.document([coin], "tex", fragment=True)
    assert "tikz" in fragment.splitlines()[0]
    assert "documentclass" not in fragment


@pytest.mark.parametrize(
    ("format", "contents"),
    [("html", '<a href="#problem-2">Coin</a>'), ("tex", r"\tableofcontents"), ("md", "[Coin](#problem-2)")],
)
def test_only_a_long_book_has_contents(coin, format, contents):
    assert contents in render.document([coin] * 60, format)
    assert contents not in render.document([coin] * 7, format)
    assert contents not in render.document([coin] * 60, format, detail="questions")


def test_html_is_well_formed_and_needs_nothing_else(coin):
    page = ElementTree.fromstring(render.document([coin], "html", fragment=True))
    tags = {element.tag.rpartition("}")[2] for element in page.iter()}
    assert {"math", "svg"} <= tags
    assert not tags & {"script", "link", "img", "code"}


@pytest.mark.parametrize("format", ["text", "html", "json"])
def test_a_title_stays_text(coin, format):
    title = "50% of A&B <b> $x$ Привет 数"
    document = render.document([titled(coin, title)], format)
    assert title in (unescape(document) if format == "html" else document)
    assert format != "html" or "<b>" not in document


def test_markdown_shows_a_title_as_typed(coin):
    title = r"50% of A&B \input{x} <b> *a* _b_ [c](d) `e` $f$ # g"
    document = render.document([titled(coin, title)], "md")
    command = [program(), "--from=gfm", "--to=plain", "--wrap=none"]
    assert subprocess.check_output(command, input=document, encoding="utf-8").splitlines()[0] == title


def test_a_title_cannot_steer_the_terminal(coin):
    assert "\x1b" not in render.document([titled(coin, "a\x1b[2Jb")], "text")


def test_without_the_extra_a_notebook_still_works_and_pdf_says_what_to_install(coin, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypandoc", None)
    monkeypatch.setitem(sys.modules, "typst", None)
    shown = render.notebook(coin)["text/markdown"]
    assert r"\hat{\theta}" in shown
    assert "data:image/svg+xml" in shown
    monkeypatch.setattr(subprocess, "Popen", None)
    assert "<mfrac>" in render.document([coin], "html")
    with pytest.raises(symbayes.SymbayesError, match=r'pip install "\.\[pdf\]"'):
        render.document([coin], "pdf")


def test_a_newer_pandoc_on_the_machine_is_not_used(tmp_path):
    other = tmp_path / "pandoc"
    other.write_text("#!/bin/sh\necho pandoc 99.0\n")
    other.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "PYPANDOC_PANDOC": str(other)}
    command = [sys.executable, "-m", "symbayes", "derive", COIN, "-o", tmp_path / "coin.pdf"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert (tmp_path / "coin.pdf").read_bytes().startswith(b"%PDF")


def test_one_bad_formula_does_not_spoil_the_others():
    assert list(typst_maths(["a^2", r"\frac{", r"\text{<b>}"])) == ["a^2", r"\text{<b>}"]
