"""The reference evaluator against NumPy, and the values that are drawn for it."""

from dataclasses import replace
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest

from symbayes.model.matrices.draws import Drawer
from symbayes.model.read import read_problem
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.evaluation.matrices import along, holds, value
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Name, call

SHAPES = "assume A in R^(d x d), X in R^(n x d), x in R^d, y in R^n; "


def drawn(text, count=3):
    problem = read_problem(f"{text}; find Gradient(x^T*x, x)")
    environments = list(islice(Drawer(problem.matrices).environments(), count))
    assert len(environments) == count
    return lambda formula: read(formula, replace(problem.scope, closed=True)), environments


def floats(given):
    return np.array(given, dtype=float)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("inv(A)*X^T*y", lambda A, X, x, y: np.linalg.solve(A, X.T @ y)),
        ("X*x^T*x*x", lambda A, X, x, y: X @ x * (x.T @ x)),
        ("x*y^T*X*x*y^T", lambda A, X, x, y: x @ y.T @ X @ x @ y.T),
        ("det(A)*tr(A^2) + norm(X)", lambda A, X, x, y: np.linalg.det(A) * np.trace(A @ A) + np.linalg.norm(X)),
        ("diag(exp(y))*softmax(y)", lambda A, X, x, y: np.exp(2 * y) / np.exp(y).sum()),
        ("[[A, X^T], [X, 0]]*[x, y]", lambda A, X, x, y: np.vstack([A @ x + X.T @ y, X @ x])),
        ("Gradient(log(det(A)^2), A)", lambda A, X, x, y: 2 * np.linalg.inv(A).T),
        (
            "Hessian(x^T*A*x + exp(x^T*x), x)",
            lambda A, X, x, y: A + A.T + np.exp(x.T @ x) * (2 * np.eye(len(x)) + 4 * x @ x.T),
        ),
    ],
)
def test_values_agree_with_numpy(formula, expected):
    tree, environments = drawn(SHAPES + "assume A invertible")
    for env in environments:
        arrays = (floats(env.values[name]) for name in "AXxy")
        assert np.allclose(floats(value(tree(formula), env)), expected(*arrays), rtol=1e-10)


def test_fractions_stay_exact_and_a_singular_inverse_is_undefined():
    tree, (env, *_) = drawn(SHAPES + "assume A invertible")
    assert type(value(tree("x^T*inv(A)*x"), env)) is Fraction
    with pytest.raises(Undefined):
        value(tree("inv(x*x^T)"), env)


def test_a_differential_is_the_derivative_along_a_direction():
    tree, (env, *_) = drawn(SHAPES + "assume A invertible")
    change = value(tree("x*x^T"), env)
    found = value(call("differential", tree("inv(A)")), along({Name("A"): change}, env))
    assert np.allclose(floats(found), floats(value(tree("-inv(A)*x*x^T*inv(A)"), env)))


@pytest.mark.parametrize(
    "facts",
    [
        "A positive definite, A*x = X^T*y", "A orthogonal, norm(x) = 1", "A idempotent, A symmetric", "X^T*X = I",
        "X*x = y, x > 0", "det(A) < 0, n < d", "A - x*x^T positive definite", "A diagonal, tr(A) = 1",
    ],
)  # fmt: skip
def test_drawn_values_meet_the_facts(facts):
    _, environments = drawn(SHAPES + "; ".join(f"assume {each}" for each in facts.split(", ")))
    problem = read_problem(SHAPES + "; ".join(f"assume {each}" for each in facts.split(", ")) + "; find norm(x)")
    for env in environments:
        assert env.values["n"] != env.values["d"]
        assert all(holds(fact, env) for fact in problem.matrices.facts)


def test_values_are_no_more_special_than_they_must_be():
    tree, environments = drawn(SHAPES + "assume A + A^T positive definite")
    assert not any(holds(tree("A = A^T"), env) for env in environments)
    assert {env.values["n"] > env.values["d"] for env in environments} == {True, False}
