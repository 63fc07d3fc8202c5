"""How vectors and matrices are set."""

import shutil
import subprocess

import pytest

import symbayes

LONG = "*".join(["A", "B^T", "inv(A)", "B", "A^T"] * 7)
GAUSSIAN = "assume x[i] in R^d; x[i] ~ Normal(mu, Sigma); estimate mu, Sigma; data x = [[1, 2], [2, 1], [4, 5], [0, 1]]"
PRODUCT = f"assume x in R^d, A in R^(d x d), B in R^(d x d); find Gradient(x^T*{LONG}*x, x)"
ENTRIES = "assume x[i] in R^d, my_w in R^d; find Gradient(sum(x[i, 1]*my_w^T*x[i]) + sum(exp(my_w)), my_w)"


def test_the_statement_gives_shapes_laws_and_data():
    text = str(symbayes.derive(GAUSSIAN))
    assert "xᵢ, μ ∈ ℝ^d" in text
    assert "xᵢ ~ Normal(μ, 𝚺), independently" in text
    assert "x = [[1, 2], [2, 1], [4, 5], [0, 1]]" in text


def test_only_the_letter_of_a_vector_or_a_matrix_is_bold():
    latex = symbayes.derive(GAUSSIAN).latex(fragment=True)
    assert r"\hat{\boldsymbol{\mu}} = \bar{\mathbf{x}}" in latex
    assert r"\frac{1}{n} \sum_{i=1}^{n} (\mathbf{x}_{i} - \bar{\mathbf{x}})" in latex
    assert r"\begin{bmatrix} 1 & 2 \\ 2 & 1 \\ 4 & 5 \\ 0 & 1 \end{bmatrix}" in latex
    assert r"\mathbf{n}" not in latex


def test_an_entry_is_not_bold_and_a_vector_of_ones_is_not_the_number():
    derivation = symbayes.derive(ENTRIES)
    assert "x_{i1}" in derivation.latex()
    assert r"\textbf{my\_w}" in derivation.latex()
    assert "𝟏ᵀ" in str(derivation)


def test_a_long_product_is_broken_and_not_shrunk():
    latex = symbayes.derive(PRODUCT).latex()
    assert r"\qquad {}\cdot" in latex
    assert r"\resizebox" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("problem", [GAUSSIAN, PRODUCT, ENTRIES])
def test_the_latex_compiles_within_its_margins(problem, tmp_path):
    (tmp_path / "own.tex").write_text(symbayes.derive(problem).latex(), encoding="utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "own.tex"], cwd=tmp_path, capture_output=True, check=False)
    assert run.returncode == 0
    assert b"Overfull" not in run.stdout
