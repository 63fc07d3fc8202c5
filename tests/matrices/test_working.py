"""Lines of working in vectors and matrices."""

import pytest
from matrices.keys import GAUSSIAN, KALMAN, OLS, POSTERIOR, QUADRATIC, RIDGE, ROWS, SCORE, keyed

from symbayes.grading import check_working

COVARIANCE = keyed("assume X in R^d, A in R^(m x d); assume A constant; prove Cov(A*X) = A*Cov(X)*A^T")
HAT = keyed("assume X in R^(n x d); assume X constant; H = X*inv(X^T*X)*X^T; prove H*H = H")
SPREAD = keyed(
    "assume X in R^(n x d); y ~ Normal(X*w, sigma^2*I); estimate w; find Cov(hat(w))",
    "inv(X^T*X)*X^T*y",
    "sigma^2*inv(X^T*X)",
)

RIGHT = [
    (RIDGE, ["J(w) = (y - Xw)^T (y - Xw) + λ w^T w", "= y^T y - 2 w^T X^T y + w^T X^T X w + λ w^T w",
             "∇J = -2 X^T y + 2 X^T X w + 2λw = 0", "∇²J = 2(X^T X + λI) ≻ 0", "(X^T X + λI) w = X^T y",
             "w = (X^T X + λI)^-1 X^T y"]),
    (OLS, ["ℓ(w) = -‖y − Xw‖²/(2σ²) + const", "∂ℓ/∂w = Xᵀ(y − Xw)/σ²", "Setting this to zero:",
           "XᵀXŵ = Xᵀy ⇒ ŵ = (XᵀX)⁻¹Xᵀy"]),
    (OLS, [r"L(w) &= \|y - Xw\|^2 \\", r"\nabla_w L &= 2X^\top(Xw - y) = 0 \\", r"\hat w &= (X^\top X)^{-1}X^\top y"]),
    (OLS, ["Let S(w) = ||y - Xw||^2", "dS/dw = -2X'(y - Xw) = 0", "w = (X'X)^-1 X'y"]),
    (OLS, ["y ~ N(Xw, σ²I)", "p(y | w) = N(y | Xw, σ²I)", "e = y - Xŵ", "X^T e = 0", "ŵ = (X^T X)^-1 X^T y"]),
    (OLS, ["hat(w) = argmin_w ||y - Xw||^2", "X^T X w = X^T y", "inv(X^T X) X^T y"]),
    (ROWS, ["l(w) = -sum((y_i - w^T x_i)^2)/(2 sigma^2) + C", "sum(x_i (y_i - x_i^T w)) = 0", "w = inv(X^T X) X^T y"]),
    (GAUSSIAN, ["ℓ = -n/2 log|Σ| - 1/2 sum((x_i - μ)^T Σ^-1 (x_i - μ))", "∇_μ ℓ = Σ^-1 sum(x_i - μ) = 0", "μ̂ = x̄",
                "S = sum((x_i - μ̂)(x_i - μ̂)^T)", "-n/2 Σ^-1 + 1/2 Σ^-1 S Σ^-1 = 0", "Σ̂ = S/n"]),
    (KALMAN, ["Cov(x, z) = P H^T", "S = H P H^T + R", "K = P H^T S^-1", "E[x | z] = m + K(z - Hm)",
              "Cov(x | z) = P - K S K^T", "= (I - K H) P"]),
    (POSTERIOR, ["p(w | y) ∝ p(y | w) p(w)", "∝ exp(-||y - Xw||^2/2 - w^T S^-1 w/2)", "Let V = (X^T X + S^-1)^-1",
                 "w | y ~ N(V X^T y, V)"]),
    (QUADRATIC, ["f(x) = x^T A x", "df = dx^T A x + x^T A dx", "= x^T (A + A^T) dx", "∇f = (A + A^T) x"]),
    (SCORE, ["Let p_i = σ(w^T x_i)", "ℓ(w) = sum(y_i log(p_i) + (1 - y_i) log(1 - p_i))", "∇ℓ = sum((y_i - p_i) x_i)",
             "∇²ℓ = -sum(p_i (1 - p_i) x_i x_i^T)"]),
    (COVARIANCE, ["Cov(AX) = E[(AX - A E[X])(AX - A E[X])^T]", "= A E[(X - E[X])(X - E[X])^T] A^T", "= A Cov(X) A^T"]),
    (HAT, ["H H = X (X^T X)^-1 X^T X (X^T X)^-1 X^T", "= X (X^T X)^-1 (X^T X) (X^T X)^-1 X^T",
           "= X I (X^T X)^-1 X^T", "= H"]),
    (SPREAD, ["ŵ = (X^T X)^-1 X^T y", "Cov(ŵ) = (X^T X)^-1 X^T Cov(y) X (X^T X)^-1", "= σ^2 (X^T X)^-1"]),
]  # fmt: skip

WRONG = [
    (RIDGE, ["J(w) = ||y - Xw||^2 + λ w^T w", "∇J = 2 X^T (y - Xw) + 2λw", "w = (X^T X + λI)^-1 X^T y"], 2, "sign"),
    (RIDGE, ["J(w) = ||y - Xw||^2 + λ w^T w", "= y^T y - w^T X^T y + w^T X^T X w + λ w^T w"], 2, None),
    (RIDGE, ["X^T X w + λw = X^T y", "(X^T X + λ) w = X^T y"], 2, "shape-mismatch"),
    (OLS, ["L(w) = ||y - Xw||^2", "∇L = 2X(Xw - y)"], 2, "shape-mismatch"),
    (OLS, ["L(w) = ||y - Xw||^2", "∇L = X^T(Xw - y) = 0"], 2, "constant-factor"),
    (OLS, ["X^T X w = X^T y", "w = X^T X X^T y"], 2, "missing-inverse"),
    (OLS, ["ℓ(w) = -||y + Xw||^2/(2σ^2) + const"], 1, "sign"),
    (QUADRATIC, ["f = x^T A x", "df = dx^T A x + x^T A dx", "= 2 x^T A dx"], 3, None),
    (KALMAN, ["K = P H^T (H P H^T + R)^-1", "Cov(x | z) = P (I - K H)"], 2, "swapped-product"),
    (POSTERIOR, ["p(w | y) ∝ exp(-||y - Xw||^2/2 - w^T S w/2)"], 1, None),
    (COVARIANCE, ["Cov(AX) = E[A X X^T A^T] - E[AX] E[AX]^T", "= A E[X X^T] A^T"], 2, None),
]

UNSURE = [
    (OLS, ["w = inv(X^T X) X^T y"]),
    (OLS, ["X^T X w = X^T y"]),
    (OLS, ["∇L = 2X^T(Xw - y) = 0", "w = inv(X^T X) X^T y"]),
    (KALMAN, ["K = P H^T (H P H^T + R)^-1", "P = (I - K H) P"]),
    (QUADRATIC, ["d(x^T A x) = x^T (A + A^T) dx"]),
    (COVARIANCE, ["Cov(AX) = A Cov(X) A^T"]),
    (QUADRATIC, ["∂f/∂x = x^T (A + A^T)"]),
]


@pytest.mark.parametrize(("solved", "lines"), RIGHT)
def test_right_working_is_correct(solved, lines):
    verdict = check_working(solved, lines)
    assert verdict.status == "correct", verdict.feedback


@pytest.mark.parametrize(("solved", "lines", "first", "mistake"), WRONG)
def test_the_first_wrong_line_is_found(solved, lines, first, mistake):
    verdict = check_working(solved, lines)
    assert (verdict.status, verdict.first_error, verdict.mistake) == ("incorrect", first, mistake), verdict.feedback


@pytest.mark.parametrize(("solved", "lines"), UNSURE)
def test_what_is_unsure_goes_to_a_person(solved, lines):
    verdict = check_working(solved, lines)
    assert verdict.needs_a_person, verdict.feedback
