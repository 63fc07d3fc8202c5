from fractions import Fraction

import pytest

from symbayes.syntax.printing import chained, latex, plain, prose_text, unicode
from symbayes.syntax.reading import Scope, read
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    ArgMax,
    Derivative,
    Indexed,
    IndexRange,
    Limit,
    Name,
    Num,
    Reduction,
    call,
    relation,
)

theta, mu, sigma, n = map(Name, ("theta", "mu", "sigma", "n"))


@pytest.mark.parametrize(
    ("typed", "as_text", "as_latex"),
    [
        ("theta^T*(1 - theta)^H", "θ^T (1 − θ)^H", r"\theta^{T} (1 - \theta)^{H}"),
        ("a - (b - c)", "a − (b − c)", "a - (b - c)"),
        ("(-a)^2", "(−a)²", "(-a)^{2}"),
        ("(a/b)^(1/2)", "(a/b)^(1/2)", r"\left(\frac{a}{b}\right)^{1/2}"),
        ("2*3^x", "2 × 3^x", r"2 \times 3^{x}"),
        ("3*(1/6)", "3 × (1/6)", r"3 \times \frac{1}{6}"),
        ("log(x)^2", "(ln x)²", r"(\ln x)^{2}"),
        ("sum(x[i])^2", "(Σ xᵢ)²", r"\left(\sum_{i=1}^{n} x_{i}\right)^{2}"),
        ("sum(y[j] for j in 1..m)", "Σⱼ₌₁ᵐ yⱼ", r"\sum_{j=1}^{m} y_{j}"),
        ("(1/n)*sum(x[i] - mean(x))", "(1/n) Σ (xᵢ − x̄)", r"\frac{1}{n} \sum_{i=1}^{n} (x_{i} - \bar{x})"),
        ("hat(sigma^2)", "σ̂²", r"\hat{\sigma}^{2}"),
        ("mu0 + S_xx + x_new", "μ₀ + S_xx + x_new", r"\mu_{0} + S_{xx} + x_{\mathrm{new}}"),
        ("P(Rain or not B | C)", "P(Rain ∪ Bᶜ | C)", r"P(\mathrm{Rain} \cup B^{c} \mid C)"),
        ("1(x > c)", "1(x > c)", r"\mathbf{1}(x > c)"),
        ("integer(N)", "N ∈ ℤ", r"N \in \mathbb{Z}"),
    ],
)
def test_each_notation(typed, as_text, as_latex):
    tree = read(typed, Scope(samples={"x": IndexRange("i", ONE, n)}) if "[i]" in typed else Scope())
    assert (plain(tree), unicode(tree), latex(tree)) == (typed, as_text, as_latex)


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (Derivative(call("ell", theta), theta, 2), "ℓ″(θ)"),
        (Derivative(call("ell", mu, sigma**2), sigma**2), "∂ℓ/∂σ²"),
        (Indexed("x", n, ranked=True), "x₍ₙ₎"),
        (Limit(call("log", theta), theta, ZERO, "+"), "lim[θ → 0⁺] ln θ"),
        (ArgMax(call("L", mu), (mu,), (relation(mu, ">=", 0), relation(mu, "<", 1))), "arg max[0 ≤ μ < 1] L(μ)"),
    ],
)
def test_calculus(tree, expected):
    assert unicode(tree) == expected


def test_plain_spells_out_what_readers_see_abbreviated():
    assert plain(Num(Fraction(13, 20), "65%") * Alias(Name("S"), mu + 1) ** 2) == "0.65*(mu + 1)^2"
    assert prose_text(("so ", Alias(Name("S"), mu + 1), ".")) == "so S."


def test_a_sum_that_names_no_element_keeps_its_span():
    assert plain(Reduction("sum", mu, IndexRange("i", ONE, n))) == "sum(mu for i in 1..n)"


def test_bounds_join_only_around_a_variable():
    facts = map(read, ("p >= 0", "q < 0", "p <= 1", "p >= 0", "0 < r"))
    assert list(map(plain, chained(facts))) == ["0 <= p <= 1", "q < 0", "0 < r"]
