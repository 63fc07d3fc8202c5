"""The notation of vectors and matrices, and the shapes that follow from those declared."""

import pytest

import symbayes
from symbayes.errors import TextError
from symbayes.model.read import read_problem
from symbayes.syntax.printing import plain

DECLARED = "assume X in R^(n x d), y in R^n, w in R^d, Sigma in R^(d x d), P in R^(d x d), H in R^(n x d)"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("(XᵀX)⁻¹Xᵀy", "inv(X^T*X)*X^T*y"),
        ("(X^TX)^{-1}X'y", "inv(X^T*X)*X^T*y"),
        (r"(\mathbf{X}^\top \mathbf{X})^{-1} X^{\intercal} y", "inv(X^T*X)*X^T*y"),
        ("inv(X.T @ X) @ X.T @ y", "inv(X^T*X)*X^T*y"),
        (r"\|y - Xw\|_2^2", "norm(y - X*w)^2"),
        (r"\lVert X \rVert^2_F", "norm(X)^2"),
        ("||y - X w||^2 + ‖w‖", "norm(y - X*w)^2 + norm(w)"),
        ("||w||_1", "ones(d)^T*abs(w)"),
        (r"w^T \Sigma^{-1} w + \log|Σ|", "w^T*inv(Sigma)*w + log(det(Sigma))"),
        ("P^{-T}", "inv(P)^T"),
        ("P H^T (H P H^T + I)^-1", "P*H^T*inv(H*P*H^T + I)"),
        ("P(I - P)", "P*(I - P)"),
        (r"\langle w, w \rangle + dot(y, y)", "w^T*w + y^T*y"),
        ("X*w ⊙ y", "hadamard(X*w, y)"),
        ("1 - sigmoid(X*w)", "ones(n) - sigmoid(X*w)"),
        ("sum(w[j]^2) + X[1, 2]", "sum(w[j]^2 for j in 1..d) + X[1, 2]"),
        ("∇_w (y^T X w)", "Gradient(y^T*X*w, w)"),
        ("d/dw (w^T w)", "Gradient(w^T*w, w)"),
    ],
)
def test_a_formula_is_read_as_meant(typed, meant):
    for text in (typed, meant):
        assert plain(read_problem(f"{DECLARED}; find {text}").goals[0].asked) == meant


@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        ("X in R^(n x d); y ~ Normal(X*w, sigma^2*I); estimate w", {"y": "n 1", "w": "d 1", "sigma": "1 1"}),
        (r"X \in \mathbb{R}^{n \times d}; minimize norm(X*b - y)^2 + c*norm(b)^2 over b", {"b": "d 1", "c": "1 1"}),
        ("x in ℝ^d; find Gradient(x^T A x + b^T x, x)", {"A": "d d", "b": "d 1"}),
        ("x in R^d; find Hessian(norm(A x - b)^2, x)", {"A": "m d", "b": "m 1"}),
        ("x in R^d; find Gradient(norm(A B x - c b)^2, x)", {"A": "m p", "B": "p d", "c": "1 1"}),
        ("x in R^d; assume C > 0; find Gradient(norm(C x - b)^2, x)", {"C": "1 1", "b": "d 1"}),
        ("x in R^d; x ~ Normal(m, S); Z ~ Bernoulli(p); find E[Z x]", {"Z": "1 1"}),
        ("x[i] in R^d for i in 1..N; find Gradient(norm(sum(x[i] for i in 1..N) - N m)^2, m)", {"m": "d 1"}),
        ("m in R^3; x ~ Normal(m, S*c); find E[x]", {"S": "3 3", "c": "1 1"}),
        ("x[i] ~ MultivariateNormal(mu, V); estimate mu", {"x": "d 1", "V": "d d"}),
        ("y[i] ~ Bernoulli(sigmoid(thetaᵀx[i])); estimate theta", {"theta": "d 1", "x": "d 1", "y": "1 1"}),
        ("a in R^p, b in R^q; (x, y) ~ Normal([a, b], [[A, C], [C^T, B]]); find E[x]", {"y": "q 1", "C": "p q"}),
    ],
)
def test_shapes_follow_from_those_declared(text, shapes):
    found = read_problem(text).matrices.shapes
    assert {name: " ".join(map(plain, found[name])) for name in shapes} == shapes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x in R^d, A in R^(m x k); find A*x", "A is m × k and x is d × 1"),
        ("x in R^d, A in R^(d x d); find A + x", "A is d × d and x is d × 1"),
        ("A in R^(m x d); find inv(A)", "A is m × d, but must be square"),
        ("A in R^(d x d); find A + 1", "A is d × d and 1 is a scalar"),
        ("X in R^(n x d); y ~ Normal(X*w, sigma^2); estimate w", "Type sigma^2*I"),
        ("X in R^(n x d); y ~ Normal(X*w, I); find Var(y_new - x_new^T hat(w))", "y_new is n × 1"),
        ("find Gradient(norm(A x - b)^2, x)", "Give a shape first"),
        ("x in R^d; find x^2", "Type norm(v)^2"),
        ("x in R^d; find |x|", "Type norm(...)"),
        ("A in R^(d x d); assume A > 0; find inv(A)", "A positive definite"),
        ("x in R^d; x in R^m; find x", "two shapes"),
        ("x in R^0; find x", "whole number from 1"),
        ("x in R^d; x ~ Normal(y, I); y ~ Normal(x, I); find E[x]", "rests on itself"),
        ("find det(A)", "Give a shape first"),
        ("x in R^2; x ~ Normal(m, S); find Var(x[3])", "has no place 3"),
        ("A in R^(d x d); find A[0, 1]", "has no place 0"),
        ("pi in R^K; z[i] ~ Categorical(pi); estimate pi", "Use another name"),
        ("x[i] in R^d; z[i] ~ Categorical(pi); x[i] ~ Normal(mu[z[i]], I)", "Categorical(pi[k] for k in 1..K)"),
    ],
)
def test_what_does_not_fit_stops_at_its_place(text, message):
    with pytest.raises(TextError) as error:
        symbayes.derive(text)
    assert message in error.value.cause


def test_an_index_on_a_defined_matrix_picks_an_entry():
    derivation = symbayes.derive("X in R^(n x d); H = X*X^T; find H[1, 2]")
    assert derivation.evaluate(X=[[1, 2], [3, 4], [5, 6]]) == {"H[1, 2]": 11}


def test_a_norm_after_implies_is_no_family():
    text = "a, b in R^d; prove a^T*b = 0 implies norm(a + b)^2 = norm(a)^2 + norm(b)^2"
    assert symbayes.derive(text)[0].status == "proved"


@pytest.mark.parametrize("letter", ["V", "P"])
@pytest.mark.parametrize(
    "text",
    [
        "x[i] in R^d; x[i] ~ Normal(mu[z[i]], S[z[i]]); estimate mu[k], S[k]",
        "x[i] in R^d, S[i] in R^(d x d); x[i] ~ Normal(mu, S[i]); estimate mu",
    ],
)
def test_a_family_of_covariances_may_have_the_letter_of_an_operator(text, letter):
    usual, own = ([plain(each.formula) for each in symbayes.derive(text.replace("S", to))] for to in ("S", letter))
    assert own == [each.replace("S", letter) for each in usual]


def test_a_residual_may_be_called_e():
    derivation = symbayes.derive("X in R^(n x d); e = y - X*w; find e^T e")
    assert derivation.evaluate(X=[[1], [2]], w=[1], y=[2, 4]) == {"e^T e": 5}
