"""Vectors and matrices in the tree. They are names and calls like any other, and `Shapes` says which is which.

A `Mul` is a matrix product in the order written, in which any run that is 1 × 1 scales the rest. A `Div` has a scalar
below, and a `Pow` of a matrix a whole exponent of at least 2. A function of one number acts on each entry of a vector.
A `Group` in square brackets stacks blocks: `[a, b]` is a column, and `[[A, B], [C, D]]` has rows.
"""

from typing import NamedTuple

from symbayes.syntax.tree import ONE, ZERO, Call, Node, call


class Shape(NamedTuple):
    rows: Node
    columns: Node = ONE

    @property
    def is_scalar(self) -> bool:
        return self.rows == self.columns == ONE

    @property
    def is_vector(self) -> bool:
        """Whether it is a column of more than one entry."""
        return self.columns == ONE != self.rows

    @property
    def is_matrix(self) -> bool:
        return ONE not in self

    @property
    def transposed(self) -> "Shape":
        return Shape(self.columns, self.rows)


SCALAR = Shape(ONE, ONE)

# With the least and the greatest number of arguments. `diag` makes a matrix of a vector, and a vector of a matrix.
# `norm` is Euclid's or Frobenius's. `unit(j, d)` has a 1 in place j, and `entry(A, j, k)` is typed A[j, k].
MATRIX_FUNCTIONS: dict[str, tuple[int, int]] = {
    **dict.fromkeys(("transpose", "inv", "det", "tr", "diag", "norm", "softmax", "sigmoid"), (1, 1)),
    **dict.fromkeys(("identity", "ones"), (1, 1)),
    **dict.fromkeys(("hadamard", "unit", "zeros", "Gradient"), (2, 2)),
    "Hessian": (1, 2),
    "entry": (2, 3),
}

# What can be assumed of a matrix, or needed of it, as in Call("invertible", (A,)). A definite one is symmetric.
PROPERTIES = (
    "symmetric", "positive definite", "positive semidefinite", "invertible", "orthogonal", "diagonal", "idempotent",
)  # fmt: skip

MATRIX_FAMILIES = {
    **dict.fromkeys(("multivariatenormal", "mvn", "mvnormal", "multinormal", "mvnorm"), "MultivariateNormal"),
    "wishart": "Wishart",
    **dict.fromkeys(("inversewishart", "invwishart", "iw"), "InverseWishart"),
}


def transpose(matrix: Node) -> Node:
    return matrix.args[0] if isinstance(matrix, Call) and matrix.name == "transpose" else call("transpose", matrix)


def inverse(matrix: Node) -> Node:
    return matrix.args[0] if isinstance(matrix, Call) and matrix.name == "inv" else call("inv", matrix)


def identity(size: Node) -> Node:
    return ONE if size == ONE else call("identity", size)


def zeros(shape: Shape) -> Node:
    return ZERO if shape.is_scalar else call("zeros", *shape)
