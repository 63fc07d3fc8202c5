"""Runs the notebook, and every example in the README and the manual."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import symbayes
from symbayes.syntax.vocabulary import OPERATORS, QUESTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for folder in ("derivations", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pages_with("sb")
def test_problems(page, clone):
    for text in blocks(page, "sb"):
        assert "unsolved" not in [result.status for result in symbayes.derive(text)], text


@pages_with("python")
def test_python(page, clone):
    script = clone / "page.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    run = subprocess.run([sys.executable, script], capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stderr) == (0, "")


@pages_with("console")
def test_commands(page, clone, run):
    """Each line shown under a command must be in what it prints."""
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (symbayes .*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            status, *streams = run(*shlex.split(command, comments=True)[1:])
            printed = " ".join("".join(streams).split())
            assert status in (0, 1) or shown, printed
            for line in shown.splitlines():
                assert " ".join(line.strip(" .…").split()) in printed, command


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    titles = [re.sub(r"\]\(.*?\)", "", heading) for heading in headings]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!http)([^)\s]+)\)", re.sub(r"`.*?`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_list_of_questions_is_whole_and_each_line_is_answered():
    page = (ROOT / "docs" / "asking.md").read_text(encoding="utf-8")
    typed = (QUESTIONS | OPERATORS) - {"LogLikelihoodHessian"}  # which is typed as Hessian
    assert [name for name in typed if not re.search(rf"\b{name}\b", page)] == []
    for section in page.split("\n## ")[1:]:
        model = "".join(re.findall(r"^Model: `(.*)`", section, re.MULTILINE))
        for line in re.findall(r"^\| `(.*?)` \|", section, re.MULTILINE):
            results = symbayes.derive(model + "\n" + line.replace("\\|", "|")).results
            assert "unsolved" not in [result.status for result in results], line


def test_notebook(clone):
    import nbformat
    from nbclient import NotebookClient

    notebook = NotebookClient(nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4), timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("\\hat" in str(output.get("data")) or "<math" in str(output.get("data")) for output in outputs) >= 3
