"""Solutions take a teacher's road, and show no name from the input language."""

import math
import re

import pytest
from scipy import stats

import symbayes

NORMAL_TEST = "x[i] ~ Normal(mu, sd=2); data n = 25, mean(x) = 9.1; find Test(mu = 10 vs mu < 10, 1%)"
CAUSES = "P(A) = 0.5; P(B) = 0.3; P(C) = 0.2; assume A, B, C partition; P(D | A) = 0.1; P(D | B) = 0.2; P(D | C) = 0.3"


def text_of(problem):
    return " ".join(str(symbayes.derive(problem)).replace("┃", "").split())


@pytest.mark.parametrize(
    ("problem", "wanted"),
    [
        ("X ~ Normal(0, 1); Y ~ Normal(2*X, sd=3); find I(X; Y)", "I(X; Y) = H(Y) − H(Y | X)"),
        ("A in R^(n x m); B in R^(m x n); prove tr(A B) = tr(B A)", "Σⱼ₌₁ⁿ Σₖ₌₁ᵐ Aⱼₖ Bₖⱼ = Σₖ₌₁ᵐ Σⱼ₌₁ⁿ Bₖⱼ Aⱼₖ"),
        ("A in R^(n x n); B in R^(n x n); prove (A B)^-1 = B^-1 A^-1", "the product with A B is the identity"),
        (f"{CAUSES}; find P(C | D)", "P(D) = P(D | A) P(A) + P(D | B) P(B) + P(D | C) P(C)"),
        ("X ~ Poisson(a); Y ~ Poisson(b); find Cov(X + Y, X - 2*Y)", "= Var(X) − 2 Var(Y) = a − 2b"),
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1); find Corr(X, X + 2*Y)", "Corr(X, X + 2Y) = 1/√5"),
        ("x ~ Normal(mu, 1); mu ~ Normal(0, 1); find Credible(mu, 90%)", "[x/2 − z₀.₀₅ √(1/2), x/2 + z₀.₀₅ √(1/2)]"),
        ("X ~ density(3*X^2, 0 < X < 1); find E[X]", "f_X(x) = 3x², 0 < x < 1"),
        ("X ~ Bernoulli(p); find H(X, base=2)", "H(X) = −p log₂ p − (1 − p) log₂(1 − p) bits"),
        ("x[i] ~ Normal(mu, 1); mu ~ Laplace(0, 1); estimate mu", "μ̂ = sgn(x̄) max(|x̄| − 1/n, 0)"),
    ],
)
def test_a_solution_has_the_line_that_a_textbook_has(problem, wanted):
    assert wanted in text_of(problem)
    assert not symbayes.derive(problem).audit()


def test_arithmetic_on_summaries_has_lines_of_its_own():
    assert re.search(r"On the data:\n +z = .* = −2.25\n +−z₀.₀₁ ≈ −2.32635", str(symbayes.derive(NORMAL_TEST)))


def test_a_quoted_estimator_is_derived_only_in_full():
    derivation = symbayes.derive("x[i] ~ Exponential(r); find Bias(hat(r))")
    assert "Differentiate" not in derivation.markdown()
    assert "Differentiate" in derivation.markdown(detail="full")


def test_a_posterior_on_a_few_values_ends_in_numbers():
    text = text_of("r in {1, 2, 3}; P(r = 1) = 0.5; P(r = 2) = 0.3; x ~ Poisson(r); data x = 2; find Posterior(r)")
    weights = [prior * stats.poisson(rate).pmf(2) for rate, prior in ((1, 0.5), (2, 0.3), (3, 0.2))]
    assert all(f"{each / sum(weights):.6g}" in text for each in weights)


def test_a_sample_size_in_numbers_is_rounded_up():
    least = math.ceil((5 * (stats.norm.ppf(0.95) + stats.norm.ppf(0.9)) / 3) ** 2)
    problem = "x[i] ~ Normal(mu, var=25); find SampleSize(mu = 100 vs mu = 103, 5%, power=90%)"
    assert f"That is n = {least}." in text_of(problem)


def test_a_sum_over_a_group_names_its_rows():
    derivation = symbayes.derive("y[i] ~ Poisson(r[g[i]]); assume g[i] in 1..K; estimate r[k]")
    assert "Σ[i: gᵢ = k] yᵢ" in str(derivation)
    assert r"\sum_{i: g_{i} = k}" in derivation.latex()
