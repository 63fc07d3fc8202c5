"""Nothing runs into the margin. Each page is really typeset, and then measured."""

import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import symbayes
from symbayes import render
from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step, Table
from symbayes.model.wording import Wording
from symbayes.render.breaking import lines
from symbayes.render.outline import Formula
from symbayes.syntax.printing import latex
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Text, equal, node

DERIVATIONS = Path(__file__).parents[2] / "derivations"
TITLE = r"50% of A&B \input{x} <b> #1 _a_ $b$ ~c^ -- é"
RIGHT_MARGIN = 595.3 - 56.6  # points: A4 less 2 cm
TERMS = " + ".join(f"P(Wet | Cause = c{k})*P(Cause = c{k})" for k in range(14))
POLYNOMIAL = " - ".join(f"{k + 2}*theta^{k + 2}*W{k}" for k in range(30))


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(scope="module")
def book():
    return [symbayes.derive(path).solved for path in sorted(DERIVATIONS.rglob("*.sb"))]


@pytest.fixture(scope="module")
def awkward():
    huge = node(Fraction(7**300, 11**200))
    claims = [
        read(f"P(Wet) = {TERMS} = 1/2"),
        read(f"({POLYNOMIAL})/({TERMS}) = exp(sqrt({POLYNOMIAL})/n)*sum(x[i]/({POLYNOMIAL}))"),
        read(f"y = (({POLYNOMIAL}) if {TERMS} > 0 else 0)"),
        read(f"{POLYNOMIAL} = 0 ⇔ {TERMS} = 1"),
        read("y = " + "*".join(f"P(D{k} | H)" for k in range(30))),
        read(f"y = 2^({POLYNOMIAL})"),
        equal(read("P(A)"), huge),
        equal(read("Pet"), Text(f"{TITLE} Привет {'long ' * 40}")),
    ]
    row = (("Wet",), *((node(Fraction(k, 997)),) for k in range(24)), (huge,), ("many words " * 20,))
    steps = (
        *(Step(("Inline: ", claim, "."), claim, steps=(Step(("Again.",), claim),)) for claim in claims),
        Step(("A name cannot be cut.",), read(f"y = {'Long' * 30}")),
        Step(("[A table] " + "x" * 200,), figure=Table(row, (row, row), totals=True)),
    )
    solved = symbayes.derive(f"x[i] ~ Poisson(r); data x = {list(range(50))}").solved
    problem = replace(solved.problem, wording=Wording((TITLE,)))
    return [replace(solved, problem=problem, solutions=(Solution(("Long",), (), steps),))]


def text_of(pdf, *options):
    return subprocess.run(["pdftotext", *options, pdf, "-"], capture_output=True, encoding="utf-8", check=True).stdout


@needs("pdflatex")
@pytest.mark.parametrize(("name", "fragment"), [("book", False), ("awkward", False), ("awkward", True)])
def test_pdflatex_finds_no_overfull_line(name, fragment, request, tmp_path):
    source = render.document(request.getfixturevalue(name), "tex", fragment=fragment)
    if fragment:
        packages = "".join(re.findall(r"\\usepackage\S+", source))
        body = source.replace("Привет", "")
        source = f"\\documentclass{{article}}{packages}\\begin{{document}}\n{body}\\end{{document}}"
    (tmp_path / "book.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "book.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout[-1500:]
    assert re.findall(r"Overfull .*", run.stdout) == []
    assert source.count(r"\resizebox") == (name == "awkward")
    if name == "awkward" and not fragment and shutil.which("pdftotext"):
        assert TITLE in " ".join(text_of(tmp_path / "book.pdf").split())


@needs("pdftotext")
@pytest.mark.parametrize("name", ["book", "awkward"])
def test_our_pdf_has_nothing_in_the_margin(name, request, tmp_path):
    pdf = tmp_path / "book.pdf"
    pdf.write_bytes(render.document(request.getfixturevalue(name), "pdf"))
    words = re.findall(r'xMax="([\d.]+)"[^>]*>([^<]*)', text_of(pdf, "-bbox"))
    assert len(words) > 1000
    assert [word for end, word in words if float(end) > RIGHT_MARGIN + 1] == []
    text = " ".join(text_of(pdf).split())
    if name == "awkward":
        assert TITLE in text
    else:
        assert re.findall(r"\\[a-z]+", text) == []  # LaTeX left untranslated


@pytest.mark.parametrize("width", [60, 100])
def test_text_keeps_to_its_width(awkward, width):
    assert max(map(len, render.document(awkward, "text", width=width).splitlines())) <= width


def test_a_sum_of_fourteen_terms_breaks_before_its_signs_and_loses_nothing():
    claim = read(f"P(Wet) = {TERMS}")
    first, *rest = lines(Formula(claim), 36)
    assert len(rest) >= 4
    assert all(line.right.startswith(r"\qquad {}+") for line in rest)
    joined = "".join(line.left + line.right for line in (first, *rest))
    assert re.sub(r"\\qquad|\{\}|\s", "", joined) == latex(claim).replace(" ", "")
