"""Verdicts on answers in vectors and matrices."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrices.keys import (
    CLASSES,
    FITTED,
    GAUSSIAN,
    KALMAN,
    OLS,
    POSTERIOR,
    QUADRATIC,
    RIDGE,
    ROWS,
    SCORE,
    WISHART,
    keyed,
)

import symbayes
from symbayes.grading import check

MEAN, COVARIANCE = "E[x | z]", "Cov(x | z)"


@pytest.mark.parametrize(
    ("solved", "target", "answer"),
    [
        (OLS, None, "ŵ = (XᵀX)⁻¹Xᵀy"),
        (OLS, None, "(X'X)^-1X'y"),
        (OLS, None, r"$\hat{\mathbf{w}}_{ML} = \left(\mathbf{X}^\top\mathbf{X}\right)^{-1}\mathbf{X}^\top\mathbf{y}$"),
        (OLS, None, "w_ols = inv(X.T @ X) @ X.T @ y"),
        (OLS, None, "inv(sum(x_i x_i^T)) sum(x_i y_i)"),
        (RIDGE, None, r"w^* = X^T (X X^T + \lambda I_n)^{-1} y"),
        (ROWS, None, "(X^T X)^{-1} X^T y"),
        (OLS, None, "inv(1/2σ² X^T X) 1/2σ² X^T y"),
        (GAUSSIAN, "mu", "X^T 1_n/n"),
        (GAUSSIAN, "mu", r"\frac{1}{n} X^\top \mathbf{1}"),
        (GAUSSIAN, "Sigma", r"\hat\Sigma = \frac1n\sum_{i=1}^n (x_i-\hat\mu)(x_i-\hat\mu)^\top"),
        (GAUSSIAN, "Sigma", "XᵀX/n − x̄x̄ᵀ"),
        (GAUSSIAN, "Sigma", "X^T (I - 1 1^T/n) X/n"),
        (GAUSSIAN, "mu", "mu_j = sum(x_{ij})/n"),
        (GAUSSIAN, "Sigma", "hat(mu) = mean(x), hat(Sigma) = mean(x[i]*x[i]^T) - mean(x)*mean(x)^T"),
        (KALMAN, MEAN, "inv(inv(P) + H^T R^-1 H)(P^-1 m + H^T R^-1 z)"),
        (KALMAN, MEAN, "m + K(z - Hm), where K = P H^T S^-1 and S = H P H^T + R"),
        (KALMAN, MEAN, r"\mu_{x|z} = m + PH^T(HPH^T+R)^{-1}(z-Hm)"),
        (KALMAN, COVARIANCE, "(I - K H) P (I - K H)^T + K R K^T where K = P H^T (H P H^T + R)^-1"),
        (KALMAN, COVARIANCE, "Cov(x | z) = (P⁻¹ + HᵀR⁻¹H)⁻¹"),
        (POSTERIOR, None, "w | y ~ N(S X^T (X S X^T + I)^-1 y, S - S X^T (X S X^T + I)^-1 X S)"),
        (POSTERIOR, None, r"p(w|y) = \mathcal{N}(w \mid V X^T y, V), \text{ where } V = (X^TX + S^{-1})^{-1}"),
        (POSTERIOR, None, "Normal(inv(X^T X + inv(S)) X^T y, precision=X^T X + inv(S))"),
        (POSTERIOR, None, "p(w | y) ∝ exp(-||y - Xw||^2/2 - w^T S^-1 w/2)"),
        (WISHART, None, "IW(n + nu, Psi + X^T X)"),
        (QUADRATIC, None, "∇f = Ax + Aᵀx"),
        (QUADRATIC, None, "sum_k A[j, k] x_k + sum_k A_kj x_k"),
        (SCORE, "Score(w)", "X^T(y - σ(Xw))"),
        (SCORE, "Hessian(w)", "-sum(p_i (1 - p_i) x_i x_i^T), where p_i = 1/(1 + exp(-w^T x_i))"),
        (SCORE, "Hessian(w)", "-X^T diag(p .* (1 - p)) X where p = sigmoid(Xw)"),
        (CLASSES, None, "mu_k = sum(x_i 1(y_i = k))/sum(1(y_i = k))"),
        (FITTED, None, "[7/6, 1/2]"),
        (FITTED, None, "w = (1.17, 0.5)^T"),
        (FITTED, None, r"\begin{pmatrix} 1.167 \\ 0.5 \end{pmatrix}"),
        (FITTED, None, "inv([[3, 3], [3, 5]])*[5, 6]"),
        (FITTED, None, "inv(X^T X) X^T y"),
    ],
)
def test_any_equal_form_is_correct(solved, target, answer):
    assert check(solved, answer, target).status == "correct"


@pytest.mark.parametrize(
    ("solved", "target", "answer", "mistake"),
    [
        (OLS, None, "inv(X^T X) X y", "missing-transpose"),
        (OLS, None, "y^T X inv(X^T X)", "missing-transpose"),
        (OLS, None, "X^T y inv(X^T X)", "swapped-product"),
        (OLS, None, "X^T X X^T y", "missing-inverse"),
        (OLS, None, "inv(X) y", "shape-mismatch"),
        (OLS, None, "X^T inv(X X^T) y", None),
        (OLS, None, "-inv(X^T X) X^T y", "sign"),
        (RIDGE, None, "inv(X^T X + lam) X^T y", "shape-mismatch"),
        (RIDGE, None, "inv(X^T X - lam I) X^T y", "sign"),
        (GAUSSIAN, "Sigma", "sum((x_i - x̄)(x_i - x̄)^T)/(n - 1)", "bessel"),
        (GAUSSIAN, "Sigma", "sum((x_i - x̄)^T (x_i - x̄))/n", "missing-transpose"),
        (GAUSSIAN, "Sigma", "sum((x_i - mu)(x_i - mu)^T)/n", "uses-unknown"),
        (KALMAN, COVARIANCE, "P - H^T inv(H P H^T + R) H P P", "swapped-product"),
        (QUADRATIC, None, "2Ax", None),
        (QUADRATIC, None, "(A + A^T)x/2", "constant-factor"),
        (POSTERIOR, None, "N(inv(X^T X + inv(S)) X^T y, X^T X + inv(S))", "missing-inverse"),
        (POSTERIOR, None, "p(w | y) = exp(-||y - Xw||^2/2 - w^T S^-1 w/2)", "not-normalised"),
        (WISHART, None, "InverseWishart(nu + n + 1, Psi + X^T X)", None),
        (WISHART, None, "Wishart(nu + n, Psi + X^T X)", None),
        (FITTED, None, "[0.5, 1.17]", None),
    ],
)
def test_a_wrong_answer_has_its_mistake_named(solved, target, answer, mistake):
    verdict = check(solved, answer, target)
    assert (verdict.status, verdict.mistake) == ("incorrect", mistake)


@pytest.mark.parametrize(
    ("solved", "target", "answer"),
    [
        (OLS, None, r"X \ y"),
        (OLS, None, "X^+ y"),
        (OLS, None, "tr(identity(100000)) X^T y"),
        (OLS, None, "inv(X^T X) X^T y + w - w"),
        (OLS, None, "X^T y/(X^T X)"),
        (OLS, None, "X^T X w = X^T y"),
        (RIDGE, None, "inv(I + lam inv(X^T X)) inv(X^T X) X^T y"),
        (ROWS, None, "inv(X X^T) X y"),
        (KALMAN, MEAN, "m + K(z - Hm)"),
        (KALMAN, COVARIANCE, "E[x x^T | z] - E[x | z] E[x | z]^T"),
        (SCORE, "Hessian(w)", "-X^T diag(p*(1 - p)) X where p = sigmoid(Xw)"),
        (SCORE, "Score(w)", "sum((y_i - sigmoid(w · x_i)) x_i)"),
        (QUADRATIC, None, "Gradient(x^T A x, x)"),
        (CLASSES, None, "x̄_k"),
        (FITTED, None, "[1.166, 0.5]"),
    ],
)
def test_what_is_unsure_is_not_called_wrong_or_right(solved, target, answer):
    assert check(solved, answer, target).needs_a_person


def test_a_shape_that_does_not_fit_shows_both():
    assert "is d × d and X is n × d" in check(OLS, "inv(X^T X) X y").feedback
    assert "it is 1 × d, but the answer is d × 1" in check(QUADRATIC, "x^T (A + A^T)").feedback


def test_the_counterexample_is_in_small_whole_numbers():
    found = check(QUADRATIC, "2Ax").counterexample
    assert found["left"] != found["right"]
    assert "/" not in found["values"]["A"] + found["values"]["x"]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("X^T(y - σ(Xŵ)) = 0", "correct"),
        ("sum(y_i x_i) = sum(x_i/(1 + exp(-w^T x_i)))", "correct"),
        ("sum((y_i - σ(-w^T x_i)) x_i) = 0", "incorrect"),
        ("inv(X^T X) X^T y", "incorrect"),
        ("w^T sum((y_i - σ(w^T x_i)) x_i) = 0", "undecided"),
    ],
)
def test_an_estimate_with_no_closed_form_is_answered_by_its_equation(answer, status):
    problem = "assume w in R^d, x[i] in R^d; y[i] ~ Bernoulli(sigmoid(w^T x[i])); estimate w"
    assert symbayes.check(problem, answer).status == status


WORDS = st.lists(st.sampled_from(["A", "A^T", "B", "B^T"]), min_size=1, max_size=4)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(WORDS, WORDS)
def test_products_are_equal_only_where_their_factors_are(truth, typed):
    solved = keyed("assume x in R^d, A in R^(d x d), B in R^(d x d); find A*B*x", "*".join((*truth, "x")))
    transposed = "*".join(each[0] if each[1:] else f"{each}^T" for each in reversed(typed))
    assert check(solved, f"(x^T*{transposed})^T").status == ("correct" if typed == truth else "incorrect")


MIXTURE = (
    "assume x[i] in R^d; z[i] ~ Categorical(p[k] for k in 1..K); x[i] ~ Normal(mu[z[i]], Sigma[z[i]]); "
    "assume z hidden; estimate p[k], mu[k], Sigma[k] by EM"
)
SHARED = "assume x[i] in R^d; y[i] ~ Bernoulli(phi); x[i] ~ Normal(mu[y[i]], Sigma); estimate phi, mu[k], Sigma"


@pytest.mark.parametrize(
    ("problem", "target", "answer", "status"),
    [
        (MIXTURE, "mu[k]", r"\mu_k = \frac{\sum_i \gamma_{ik} x_i}{\sum_i \gamma_{ik}}", "correct"),
        (MIXTURE, "mu[k]", "sum(r[i,k]*x[i])/n", "incorrect"),
        (MIXTURE, "p[k]", "N_k/n", "correct"),
        (MIXTURE, "Sigma[k]", "1/N_k sum_i r_ik (x_i - mu_k)(x_i - mu_k)^T", "correct"),
        (SHARED, "Sigma", "sum((x[i] - hat(mu[y[i]]))*(x[i] - hat(mu[y[i]]))^T)/n", "correct"),
        (SHARED, "Sigma", "sum((x[i] - mean(x))*(x[i] - mean(x))^T)/n", "incorrect"),
        (SHARED, "mu[k]", "sum(1(y[i] = k)*x[i])/N[k]", "correct"),
    ],
)
def test_classes_and_updates(problem, target, answer, status):
    assert symbayes.check(problem, answer, target=target).status == status


@pytest.mark.parametrize(("answer", "status"), [("A*inv(A + B)*s", "correct"), ("inv(A + B)*A*s", "incorrect")])
def test_an_answer_in_a_defined_name_that_is_given(answer, status):
    problem = "x, y in R^d; x ~ Normal(0, A); y ~ Normal(0, B); s = x + y; find E[x | s]"
    assert symbayes.check(problem, answer).status == status
