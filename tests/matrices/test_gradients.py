"""Gradients and Hessians of random formulas, against finite differences of a NumPy twin."""

import random

import numpy as np
import pytest
from scipy.special import expit, softmax

import symbayes

SIZES = {"d": 3, "m": 2, "1": 1}
SHAPES = {"x": "d1", "a": "d1", "b": "m1", "A": "dd", "B": "md", "S": "dd", "X": "md", "c": "11"}
DECLARED = "assume x, a, u[i] in R^d, b in R^m, A, S in R^(d x d), B, X in R^(m x d); assume S positive definite"
FUNCTIONS = {"exp": np.exp, "tanh": np.tanh, "sigmoid": expit, "sin": np.sin}


def formula(draw, shape, depth):
    """Its text, and its value as a function of the names' values. Every value is a matrix, a scalar too."""
    rows, columns = shape
    leaves = [name for name, own in SHAPES.items() if own == shape]
    if depth <= 0 and leaves:
        name = draw.choice(leaves)
        return name, lambda v: v[name]
    if depth <= 0 or (rows == "1" != columns):
        if rows == columns:
            return "(B*B^T)", lambda v: v["B"] @ v["B"].T
        text, value = formula(draw, shape[::-1], depth)
        return f"{text}^T", lambda v: value(v).T

    def part(own):
        return formula(draw, own, depth - draw.choice((1, 2)))

    kinds = ["sum", "product", "product", "scaled", "quotient"]
    kinds += ["function", "entrywise"] * (columns == "1") + ["softmax"] * (rows != "1" == columns)
    kinds += ["trace", "norm", "logdet", "sample"] * (shape == "11") + ["inverse", "diag"] * (rows == columns != "1")
    kind, inner = draw.choice(kinds), draw.choice("dm")
    if kind in ("sum", "entrywise"):
        (s, f), (t, g) = part(shape), part(shape)
        return (f"({s} - {t})", lambda v: f(v) - g(v)) if kind == "sum" else (f"({s} .* {t})", lambda v: f(v) * g(v))
    if kind == "product":
        inner = draw.choice("dm1") if "1" not in shape else inner
        (s, f), (t, g) = part(rows + inner), part(inner + columns)
        return f"({s}*{t})", lambda v: f(v) @ g(v)
    if kind in ("scaled", "quotient"):
        (s, f), (t, g) = part("11"), part(shape)
        if kind == "scaled":
            return f"({s}*{t})", lambda v: f(v) * g(v)
        return f"({t}/(2 + ({s})^2))", lambda v: g(v) / (2 + f(v) ** 2)
    if kind in ("function", "softmax"):
        name, (s, f) = draw.choice([*FUNCTIONS]) if kind == "function" else kind, part(shape)
        return f"{name}({s})", lambda v: FUNCTIONS.get(name, softmax)(f(v))
    if kind == "trace":
        s, f = part(inner + inner)
        return f"tr({s})", lambda v: np.trace(f(v)).reshape(1, 1)
    if kind == "norm":
        s, f = part(inner + draw.choice("d1"))
        return f"(norm({s})^2)", lambda v: np.sum(f(v) ** 2).reshape(1, 1)
    if kind == "sample":
        (s, f), (t, g) = part("d1"), part("d1")
        text = f"sum(tanh(u[i]^T*{s}) + (u[i] - {t})^T*S*(u[i] - {s}))"
        return text, lambda v: sum(np.tanh(u.T @ f(v)) + (u - g(v)).T @ v["S"] @ (u - f(v)) for u in v["u"])
    if kind == "diag":
        s, f = part(rows + "1")
        return f"diag({s})", lambda v: np.diag(f(v)[:, 0])
    size = inner if kind == "logdet" else rows
    s, f = part(size + draw.choice("dm1"))

    def definite(v):
        return np.eye(SIZES[size]) + f(v) @ f(v).T

    if kind == "inverse":
        return f"inv(I + {s}*({s})^T)", lambda v: np.linalg.inv(definite(v))
    return f"log(det(I + {s}*({s})^T))", lambda v: np.linalg.slogdet(definite(v))[1].reshape(1, 1)


def values_for(seed):
    random_numbers = np.random.default_rng(seed)
    values = {name: random_numbers.uniform(-0.7, 0.7, [SIZES[k] for k in own]) for name, own in SHAPES.items()}
    return values | {"S": values["S"] @ values["S"].T + np.eye(3), "u": random_numbers.normal(size=(4, 3, 1))}


def slopes(function, values, name, step):
    def moved(place, by):
        changed = values[name].copy()
        changed[place] += by
        return np.asarray(function(values | {name: changed}))

    places = np.ndindex(values[name].shape)
    found = np.array([(moved(place, step) - moved(place, -step)) / (2 * step) for place in places])
    return found.reshape(*values[name].shape, -1).squeeze()


def compare(seed):
    """How many of the gradient and the Hessian were derived. Each that was must be right."""
    draw = random.Random(seed)
    text, function = formula(draw, "11", 3)
    name, values = draw.choice([each for each in "xXAc" if each in text.replace("exp", "")] or "x"), values_for(seed)
    goals = ["Gradient", *["Hessian"] * name.islower()]
    derivation = symbayes.derive(f"{DECLARED}; c real; find " + ", ".join(f"{each}({text}, {name})" for each in goals))
    expected = [slopes(function, values, name, 1e-5)]
    expected += [slopes(lambda v: slopes(function, v, name, 1e-4), values, name, 1e-4)] * name.islower()
    solved = [(result, want) for result, want in zip(derivation, expected, strict=True) if result.status != "unsolved"]
    if len(solved) == len(goals):
        found = derivation.evaluate({key: each.squeeze() for key, each in values.items()})
        for result, want in solved:
            assert found[result.name] == pytest.approx(want, rel=1e-4, abs=1e-5), result.name
    return len(solved) / len(goals)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_formula_has_the_gradient_and_hessian_of_its_finite_differences(seed):
    assert compare(seed) > 0


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("x in R^d, A in R^(d x d); find Gradient(x^T A x, x)", "(A + A^T)*x"),
        ("x in R^d; A symmetric; find Gradient(x^T A x, x)", "2*A*x"),
        ("A in R^(d x d); find Gradient(log(det(A)), A)", "inv(A)^T"),
        ("z in R^K; find Gradient(log(sum(exp(z))), z)", "softmax(z)"),
        ("z, y in R^K; sum(y) = 1; find Gradient(-y^T log(softmax(z)), z)", "softmax(z) - y"),
        ("X in R^(n x d); y ~ Bernoulli(sigmoid(X*w)); find Score(w)", "X^T*(y - sigmoid(X*w))"),
        ("w in R^d; y[i] ~ Poisson(exp(w^T x[i])); find Hessian(w)", "-sum(exp(w^T*x[i])*x[i]*x[i]^T)"),
        ("W in R^(k x d), x in R^d; z = W*x; find Gradient(norm(z - t)^2/2, z)", "W*x - t"),
        # What holds at a point does not hold beside it.
        ("x in R^d; A symmetric; A*x = b; find Hessian(x^T A x/2 - b^T x, x)", "A"),
    ],
)
def test_a_result_reads_as_in_a_book(text, formula):
    assert symbayes.derive(text).to_dict()["results"][0]["formula"] == formula


def test_a_length_has_no_gradient_at_zero():
    derivation = symbayes.derive("x, c in R^d; find Gradient(norm(x - c), x)")
    with pytest.raises(symbayes.SymbayesError):
        derivation.evaluate(x=[1, 2], c=[1, 2])
