"""Formulas in vectors and matrices against plain NumPy, at unequal dimensions, and what computing them allocates."""

import tracemalloc

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.linalg import det, inv, norm
from scipy.special import expit, log_expit, logsumexp, softmax
from typed_results import stated, value

import symbayes

SIZES = {"1": 1, "d": 3, "m": 2, "n": 5}
SHAPES = {"a": "d1", "b": "m1", "c": "n1", "A": "dd", "B": "md", "C": "nd", "G": "nn", "M": "mm", "Q": "nm"}
ROWS = {"x": "d1", "u": "m1", "Z": "md", "s": "11"}
DECLARED = "assume lam > 0, s[i] > 0, " + ", ".join(
    f"{name}{'[i]' * (name in ROWS)} in R^({' x '.join(shape.rstrip('1'))})"
    for name, shape in (SHAPES | ROWS).items()
    if shape != "11"
)


def arrays():
    random = np.random.default_rng(0)
    found = {name: random.normal(size=[SIZES[each] for each in shape]) for name, shape in SHAPES.items()}
    found |= {name: random.normal(size=[5, *(SIZES[each] for each in shape)]) for name, shape in ROWS.items()}
    return found | {"s": abs(found["s"]) + 0.5}


ARRAYS = arrays()
DATA = {name: each.squeeze() for name, each in ARRAYS.items()} | {"lam": 0.7}


@st.composite
def formulas(draw, shape, depth, in_sum=False):
    """Its text, and its value as a matrix or, inside a sum, a stack of them."""

    def part(own, inner=in_sum):
        return draw(formulas(own, depth - 1, inner))

    rows, columns = shape
    is_square, inner = rows == columns != "1", draw(st.sampled_from("1dmn"))
    kinds = ["product", "product", "sum", "scaled", "transpose", *["sample"] * (not in_sum)]
    kinds += ["gram inverse", "inverse", "diag", "shifted"] * is_square + ["entrywise", "fit", "diagonal"] * (
        columns == "1" != rows
    )
    kinds += ["trace", "log det", "norm"] * (shape == "11")
    match draw(st.sampled_from(kinds)) if depth else "name":
        case "product":
            (left, a), (right, b) = part(rows + inner), part(inner + columns)
            return f"({left})*({right})", a @ b
        case "sum":
            (left, a), (right, b) = part(shape), part(shape)
            return f"({left}) - 2*({right})", a - 2 * b
        case "scaled":
            (text, a), (divisor, b) = part(shape), part("11")
            return f"-({text})/(1 + ({divisor})^2)", -a / (1 + b**2)
        case "transpose" if shape != "11":
            text, a = part(columns + rows)
            return f"({text})^T", a.mT
        case "sample":
            text, a = part(shape, True)
            return f"sum(s[i]*({text}))", (ARRAYS["s"] * a).sum(axis=0)
        case "gram inverse":
            text, a = part(inner + rows)
            return f"inv(({text})^T*({text}) + lam*I)", inv(a.mT @ a + 0.7 * np.eye(SIZES[rows]))
        case "inverse":
            text, a = part(shape)
            assume(np.linalg.cond(a := a + 7 * np.eye(SIZES[rows])).max() < 1e3)
            return f"inv(({text}) + 7*I)", inv(a)
        case "shifted":
            text, a = part(shape)
            return f"I - ({text})", np.eye(SIZES[rows]) - a
        case "diag":
            text, a = part(rows + "1")
            return f"diag({text})", a * np.eye(SIZES[rows])
        case "diagonal":
            text, a = part(rows + rows)
            return f"diag({text})", np.linalg.diagonal(a)[..., None]
        case "entrywise":
            text, a = part(shape)
            return draw(st.sampled_from([(f"1 - sigmoid({text})", expit(-a)), (f"softmax({text})", softmax(a, -2))]))
        case "fit":
            (text, a), (side, b) = part(inner + rows), part(inner + "1")
            found = np.linalg.solve(a.mT @ a + 0.7 * np.eye(SIZES[rows]), a.mT @ b)
            return f"inv(({text})^T*({text}) + lam*I)*({text})^T*({side})", found
        case "trace" if inner != "1":
            text, a = part(inner + inner)
            return f"tr({text})", np.linalg.trace(a)[..., None, None]
        case "log det" if inner != "1":
            text, a = part("d" + inner)
            return f"log(det(I + ({text})^T*({text})))", np.log(det(np.eye(SIZES[inner]) + a.mT @ a))[..., None, None]
        case "norm" if inner != "1":
            text, a = part(inner + "1")
            return f"norm({text})", norm(a, axis=-2, keepdims=True)
    own = (SHAPES | ROWS) if in_sum else SHAPES
    typed = {name: name + "[i]" * (name in ROWS) for name in own}
    leaves = [(typed[name], ARRAYS[name]) for name in own if own[name] == shape]
    leaves += [(f"{typed[name]}^T", ARRAYS[name].mT) for name in own if own[name] == shape[::-1] != "11"]
    return draw(st.sampled_from(leaves[::-1] or [("lam", np.array([[0.7]]))]))


@settings(max_examples=60)
@given(st.sampled_from(["11", "d1", "n1", "dd", "md", "nn", "1m"]).flatmap(lambda shape: formulas(shape, 3)))
def test_any_formula_agrees_with_numpy(drawn):
    text, expected = drawn
    found = value(DECLARED, text, **DATA)
    assert np.shape(found) == expected.squeeze().shape
    np.testing.assert_allclose(found, expected.squeeze(), rtol=1e-8, atol=1e-9 * (1 + abs(expected).max()))


a, b, A, B, x, s = (DATA[name] for name in "abABxs")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("[[A, B^T], [B, 0]]", np.block([[A, B.T], [B, np.zeros((2, 2))]])),
        ("sum([1, s[i], x[i]]*[1, s[i], x[i]]^T)", (lambda rows: rows.T @ rows)(np.c_[np.ones(5), s, x])),
        ("B[2, 1]*a[3] + sum(a[j]^2*A[j, j] for j in 1..d)", B[1, 0] * a[2] + a**2 @ np.diag(A)),
        ("x[2]*s[n]", x[1] * s[-1]),
        ("x[i]^T*a", x @ a),
        ("A^2*a + A^-1*a + A^6*a", (A @ A + inv(A) + np.linalg.matrix_power(A, 6)) @ a),
        ("det(A)", det(A)),
        ("sum(sum(x[i]^T*x[j] for j in 1..n)^2)", ((x @ x.T).sum(axis=1) ** 2).sum()),
        ("max(norm(x[i]))", norm(x, axis=1).max()),
        ("inv(A^T*A - 2*I)*(A^T*a + 3*a)", inv(A.T @ A - 2 * np.eye(3)) @ (A.T @ a + 3 * a)),
        ("log(1 - sigmoid(900*a))", log_expit(-900 * a)),
        ("log(sum(exp(900*a)))", logsumexp(900 * a)),
        ("softmax(900*a)", softmax(900 * a)),
        ("log(det(1e200*A^T*A)/det(1e150*M^T*M))", 300 * np.log(10) + 2 * np.log(abs(det(A) / det(DATA["M"])))),
    ],
)
def test_blocks_entries_and_extremes(formula, expected):
    np.testing.assert_allclose(value(DECLARED, formula, **DATA), expected, rtol=1e-10)
    np.testing.assert_allclose(stated(f"{DECLARED}; find {formula}").function()(**DATA)[0], expected, rtol=1e-10)


CLASSES = "assume x[i] in R^d; z[i] ~ Categorical(p[k] for k in 1..K); x[i] ~ Normal(mu[z[i]], S[z[i]])"
z = np.array([2, 1, 2, 2, 1])
MEANS = np.array([x[z == k].mean(axis=0) for k in (1, 2)])


def test_classes():
    spreads, means = np.array([A @ A.T, np.eye(3) + 1]), "sum(1(z[i] = k)*x[i])/sum(1(z[i] = k))"
    np.testing.assert_allclose(value(CLASSES, means, x=x, z=z), MEANS)
    by_word = value(CLASSES, means, x=x, z=np.array(["oak", "ash"])[z - 1])
    np.testing.assert_allclose([by_word["oak"], by_word["ash"]], MEANS)
    own = "sum(1(z[j] = z[i])*x[j] for j in 1..n)/sum(1(z[j] = z[i]) for j in 1..n)"
    assert value(CLASSES, f"sum(norm(x[i] - {own})^2)", x=x, z=z) == pytest.approx(norm(x - MEANS[z - 1]) ** 2)
    squares = value(CLASSES, "sum((x[i] - mu[z[i]])^T*inv(S[z[i]])*x[i])", x=x, z=z, mu=MEANS, S=spreads)
    assert squares == pytest.approx(
        sum((row - MEANS[k - 1]) @ inv(spreads[k - 1]) @ row for row, k in zip(x, z, strict=True))
    )
    with pytest.raises(symbayes.SymbayesError, match=r"z\[1\] is 3, which is not in 1\.\.2"):
        value(CLASSES, "mean(mu[z[i]])", z=z + 1, mu=MEANS)


@pytest.mark.parametrize(
    "formula",
    [
        "X*inv(X^T*X)*X^T*y",
        "y^T*(I - X*inv(X^T*X)*X^T)*y",
        "tr((I - X*inv(X^T*X)*X^T)*diag(v))",
        "diag(X*inv(X^T*X)*X^T)",
        "inv(X^T*inv(diag(v) + lam*I)*X)*X^T*inv(diag(v) + lam*I)*y",
        "inv(X^T*X)*X^T*diag(v)*X*inv(X^T*X)",
        "log(det(lam*I + X*X^T)) + y^T*inv(lam*I + X*X^T)*y",
        "X^T*inv(X*X^T + diag(v))*y",
        "inv(X^T*(I - ones(n)*ones(n)^T/n)*X)*X^T*(I - ones(n)*ones(n)^T/n)*y",
        "sum(sigmoid(w^T*x[i])*(x[i]*x[i]^T - w*w^T))",
        "sum(tr(inv(X^T*X)*x[i]*x[i]^T))",
    ],
)
def test_nothing_larger_than_the_data_is_formed(formula):
    random = np.random.default_rng(0)
    design, weights = random.normal(size=(3000, 30)), random.uniform(1, 2, 3000)
    declared = "assume X in R^(n x d), x[i] in R^d, y in R^n, v in R^n, w in R^d, lam > 0"
    function = stated(f"{declared}; find {formula}").function()
    tracemalloc.start()
    function(X=design, x=design, y=weights, v=weights, w=design[0], lam=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * design.nbytes


def test_a_few_rows_beside_a_diagonal():
    random = np.random.default_rng(0)
    design, y, v = random.normal(size=(30, 2)), random.normal(size=30), random.uniform(1, 2, 30)
    declared, whole = "assume X in R^(n x d), y in R^n, v in R^n", design @ design.T + np.diag(v)
    for formula, expected in {
        "inv(X*X^T + diag(v))*y": inv(whole) @ y,
        "log(det(X*X^T + diag(v)))": np.log(det(whole)),
        "inv(X*X^T + diag(v))*(X*X^T*y + y)": inv(whole) @ (design @ design.T @ y + y),
        "inv(X^T*inv(X*X^T + diag(v))*X)": inv(design.T @ inv(whole) @ design),
    }.items():
        np.testing.assert_allclose(value(declared, formula, X=design, y=y, v=v), expected, rtol=1e-9)


def test_a_value_is_a_sympy_matrix_expression():
    derivation = stated(f"{DECLARED}; find inv(B^T*B + lam*I)*B^T*b*(a^T*a), sum(x[i])")
    symbols = derivation.symbols
    found = derivation[0].value.subs({symbols["d"]: 3, symbols["m"]: 2, symbols["lam"]: 1})
    found = found.subs({each: sympy.Matrix(DATA[each.name]) for each in found.atoms(sympy.MatrixSymbol)}).doit()
    np.testing.assert_allclose(np.array(found, float)[:, 0], inv(B.T @ B + np.eye(3)) @ B.T @ b * (a @ a))
    assert derivation[1].value is None


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_least_squares_on_one_row_with_a_matrix_for_its_target(size):
    x, z = np.arange(1.0, size + 1), np.array([2.0, -1, 4])
    derivation = symbayes.derive("x in R^d, z in R^m, Z in R^(d x m); find inv(x*x^T + I)*(x*z^T + Z)")
    (found,) = derivation.evaluate(x=x, z=z, Z=np.ones((size, 3))).values()
    assert found == pytest.approx(inv(np.outer(x, x) + np.eye(size)) @ (np.outer(x, z) + 1))
