"""Claims from textbooks. The audit tries each step of a proof on numbers."""

import json
from fractions import Fraction

import numpy as np
import pytest

import symbayes


def verdict(problem):
    return symbayes.derive(problem).to_dict()["results"][-1]


@pytest.mark.parametrize(
    "problem",
    [
        "assume A in R^(d x d), u in R^d, v in R^d; prove inv(A + u*v^T) = inv(A) - inv(A)*u*v^T*inv(A)/(1 + "
        "v^T*inv(A)*u)",
        "assume A in R^(d x d), u in R^d, v in R^d; prove det(A + u*v^T) = (1 + v^T*inv(A)*u)*det(A)",
        "assume A in R^(m x d), B in R^(d x m); prove det(I + A*B) = det(I + B*A)",
        "assume A in R^(d x d), S in R^(d x d); prove det(inv(S)*A*S - t*I) = det(A - t*I)",
        "assume P in R^(d x d), H in R^(k x d), R in R^(k x k); assume P, R positive definite; prove inv(inv(P) + "
        "H^T*inv(R)*H)*H^T*inv(R) = P*H^T*inv(H*P*H^T + R)",
        "assume X in R^(n x d); H = X*inv(X^T*X)*X^T; prove H symmetric and I - H idempotent",
        "assume X in R^(n x d); y ~ Normal(X*w, s^2*I); estimate w; prove X^T*(y - X*hat(w)) = 0",
        "assume X in R^(n x d), y in R^n, w in R^d; b = inv(X^T*X)*X^T*y; prove norm(y - X*w)^2 >= norm(y - X*b)^2",
        "assume X in R^(n x d), lam > 0; prove X^T*X + lam*I positive definite",
        "assume a in R^d, b in R^d; prove norm(a + b) <= norm(a) + norm(b)",
        "assume x[i] in R^d, m in R^d; prove sum((x[i] - m)*(x[i] - m)^T) = sum((x[i] - mean(x))*(x[i] - "
        "mean(x))^T) + n*(mean(x) - m)*(mean(x) - m)^T",
        "assume Q in R^(d x d); assume Q orthogonal; prove det(Q)^2 = 1",
        "assume A in R^(d x d), x in R^d; A^T = -A; prove x^T*A*x = 0",
        "assume A in R^(d x d), B in R^(d x k), C in R^(k x d), D in R^(k x k); prove det([[A, B], [C, D]]) = "
        "det(A)*det(D - C*inv(A)*B)",
        "assume A in R^(d x d), B in R^(d x k), D in R^(k x k); prove inv([[A, B], [0, D]]) = [[inv(A), "
        "-inv(A)*B*inv(D)], [0, inv(D)]]",
        "assume X in R^(d x k), A in R^(d x d); prove Gradient(tr(X^T*A*X), X) = (A + A^T)*X",
        "assume X in R^(n x d), C in R^(d x n); y ~ Normal(X*w, s^2*I); C*X = I; prove Cov(C*y) - s^2*inv(X^T*X) "
        "positive semidefinite",
        "assume X in R^(100 x 3); H = X*inv(X^T*X)*X^T; prove tr(I - H) = 97",
        "assume X in R^(n x d), y in R^n, s > 0, t > 0; prove y^T*inv(s*I + t*X*X^T)*y = y^T*y/s - y^T*X*inv(X^T*X "
        "+ s/t*I)*X^T*y/s",
        "assume P in R^(d x d), H in R^(k x d), R in R^(k x k); assume P, R positive definite; prove P - "
        "P*H^T*inv(H*P*H^T + R)*H*P positive semidefinite",
        "assume v in R^d; Q = I - 2*v*v^T/(v^T*v); prove Q orthogonal and det(Q) = -1",
        "assume x in R^d, y in R^d, A in R^(d x d); assume A positive definite; prove (x^T*y)^2 <= "
        "(x^T*A*x)*(y^T*inv(A)*y)",
        "assume X in R^d, Y in R^k; prove Cov(X) = E[Cov(X | Y)] + Cov(E[X | Y])",
        "assume x in R^d; x ~ Normal(0, I); prove E[(x^T*x)^2] = d^2 + 2*d",
        "assume X in R^d, A in R^(k x d); assume A, X independent; prove E[A*X] = E[A]*E[X]",
        "prove inv([[a, b], [c, d]]) = [[d, -b], [-c, a]]/(a*d - b*c)",
        "assume x in R^d, A in R^(d x d); prove x^T*A*x = sum(sum(A[j, k]*x[j]*x[k] for k in 1..d) for j in 1..d)",
        "assume x[i] in R^d; prove sum(sum(norm(x[i] - x[j])^2 for j in 1..n) for i in 1..n) = 2*n*sum(norm(x[i] - "
        "mean(x))^2)",
        "assume A, B in R^(d x d); A*B = I; prove B*A = I",
        "assume x in R^d; prove softmax(x + c*ones(d)) = softmax(x)",
        "assume x in R^d, y in R^k; x ~ Normal(m, S); y ~ any(mean=0, cov=I); prove Cov(c*y) = c^2*I",
    ],
)
def test_a_true_claim_is_proved(problem):
    derivation = symbayes.derive(problem)
    assert derivation.results[-1].status == "proved"
    assert not derivation.audit()


@pytest.mark.parametrize(
    "problem",
    [
        "assume A in R^(d x d); prove det(c*A) = c*det(A)",
        "assume X in R^(n x d); prove X^T*X positive definite",
        "assume A in R^(d x d), B in R^(d x d); assume A, B symmetric; prove A*B symmetric",
        "assume X in R^d, Y in R^d; prove E[X^T*Y] = E[X]^T*E[Y]",
        "assume x in R^d, A in R^(d x d); assume A positive definite; prove x^T*A*x > 0",
        "assume X in R^d, Y in R^k; prove Cov(X) = E[Cov(X | Y)]",
        "assume X in R^d, Y in R^d; assume X, Y independent; prove Cov(X - Y) = Cov(X) - Cov(Y)",
        "assume X in R^d; E[X] = 0; Cov(X) = I; prove E[(X^T*X)^2] = d^2 + 2*d",
        "assume x in R^d, A in R^(d x d); x ~ Normal(0, I); prove Var(x^T*A*x) = 2*tr(A*A)",
        "assume X in R^(n x d); y ~ Normal(X*w, s^2*I); estimate w, s^2; prove E[hat(s^2)] = s^2",
    ],
)
def test_a_false_claim_is_refuted(problem):
    derivation = symbayes.derive(problem)
    assert derivation.results[-1].status == "refuted"
    assert not derivation.audit()


def test_a_counterexample_is_small_and_right():
    example = verdict("assume A, B, C in R^(d x d); prove tr(A*B*C) = tr(B*A*C)")["counterexample"]
    a, b, c = (np.array(json.loads(example["values"][name])) for name in "ABC")
    assert example["values"]["d"] == "2"
    assert np.abs([a, b, c]).max() <= 2
    assert int(example["left"]) == np.trace(a @ b @ c) != np.trace(b @ a @ c) == int(example["right"])


def test_a_finite_law_meets_the_stated_moments():
    example = verdict("assume X in R^d; E[X] = 0; Cov(X) = 3*I; prove E[(X^T*X)^2] = 9*d^2")["counterexample"]
    law = {int(key[6:-1]): Fraction(mass) for key, mass in example["values"].items() if key.startswith("P")}
    moments = [sum(mass * point**power for point, mass in law.items()) for power in (0, 1, 2, 4)]
    assert moments == [1, 0, 3, Fraction(example["left"])]


def test_an_implication_supposes_its_premise():
    claim = "assume a, b in R^d; prove (a^T*b = 0) implies (norm(a + b)^2 = norm(a)^2 {} norm(b)^2)"
    assert [verdict(claim.format(sign))["status"] for sign in "+-"] == ["proved", "refuted"]


def test_what_a_proof_needs_is_its_condition():
    assert verdict("assume X in R^(n x d); prove tr(X*inv(X^T*X)*X^T) = d")["conditions"] == ["X^T*X invertible"]


@pytest.mark.parametrize(
    "claim",
    [
        "X*inv(X^T*X)*X^T = X*X^T*inv(X*X^T)",
        "u^T*inv(u*u^T)*u = 1",
        "inv(u*u^T)*u*u^T = I",
        "inv(A - A)*A = A*inv(A - A)",
    ],
)
def test_nothing_is_proved_under_a_condition_that_cannot_hold(claim):
    assert verdict(f"assume X in R^(n x d), u in R^d, A in R^(d x d); prove {claim}")["status"] == "unsolved"
