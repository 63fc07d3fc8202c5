"""Small matrices of exact or 50-digit numbers. A matrix is a 2-D array of objects, and one of 1 × 1 is a number."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from symbayes.syntax.evaluation.comparing import ROUNDING, order
from symbayes.syntax.evaluation.environment import Undefined, Unevaluable, Value
from symbayes.syntax.evaluation.numbers import MP, ONE, ZERO, Number, product, quotient, real, total

Matrix: TypeAlias = np.ndarray[Any, Any]

_MOST_ENTRIES = 250_000


def matrix(given: Value) -> Matrix:
    """Of a number, a flat list (which is a column), or a list of rows."""
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype == object:
        return given
    array = np.array(given, dtype=object)
    exact = np.frompyfunc(lambda each: Fraction(each) if isinstance(each, int | float) else each, 1, 1)
    return np.asarray(exact(array.reshape(-1, 1) if array.ndim < 2 else array))


def squeezed(given: Matrix) -> Value:
    return given[0, 0] if given.size == 1 else given


def is_matrix(given: Value) -> bool:
    return isinstance(given, np.ndarray)


def entries(given: Value) -> list[Number]:
    """Row by row."""
    return list(given.flat) if is_matrix(given) else [given]


def shaped(numbers: Iterable[Number], like: Value) -> Value:
    return squeezed(np.array(list(numbers), dtype=object).reshape(matrix(like).shape))


def each_entry(function: Callable[..., Value], *args: Value) -> Value:
    """A number beside a matrix stands for each of its entries."""
    shapes = {each.shape for each in args if is_matrix(each)}
    if len(shapes) > 1:
        raise Undefined("shapes that do not fit")
    return np.frompyfunc(function, len(args), 1)(*args) if shapes else function(*args)


def eye(size: int) -> Matrix:
    found = filled(size, size)
    np.fill_diagonal(found, ONE)
    return found


def filled(rows: int, columns: int, number: Number = ZERO) -> Matrix:
    if rows * columns > _MOST_ENTRIES:
        raise Unevaluable("a matrix that is too large to try")
    return np.full((rows, columns), number, dtype=object)


def transposed(given: Value) -> Value:
    return given.T if is_matrix(given) else given


def added(terms: Iterable[Value]) -> Value:
    terms = list(terms)
    arrays = [each for each in terms if is_matrix(each)]
    if not arrays:
        return total(terms)
    if any(each.shape != arrays[0].shape for each in arrays):
        raise Undefined("shapes that do not fit")
    columns = (each.flat if is_matrix(each) else [each] * arrays[0].size for each in terms)
    return shaped(map(total, zip(*columns, strict=True)), arrays[0])


def subtracted(left: Value, right: Value) -> Value:
    return added((left, -right))


def multiplied(*factors: Value) -> Value:
    """In the order written. A run that comes to 1 × 1 scales the rest."""
    scalars: list[Value] = []
    chain: list[Matrix] = []
    for factor in factors:
        if is_matrix(factor) and chain and len(factor) > 1:
            factor = _times(chain.pop(), factor)
        (chain if is_matrix(factor) and factor.size > 1 else scalars).append(factor)
    scale = product(entries(each)[0] for each in scalars)
    if not chain:
        return scale
    found = reduce(_times, chain)
    return squeezed(found if scale == 1 else each_entry(lambda each: product((scale, each)), found))


def _times(left: Matrix, right: Matrix) -> Matrix:
    if left.shape[1] != right.shape[0]:
        raise Undefined("shapes that do not fit")
    columns = right.T.tolist()
    rows = [[total(map(product, zip(row, each, strict=True))) for each in columns] for row in left.tolist()]
    return np.array(rows, dtype=object)


def square(given: Value) -> Matrix:
    if (found := matrix(given)).shape[0] != found.shape[1]:
        raise Undefined("a matrix that is not square")
    return found


def eliminated(given: Matrix, width: int) -> tuple[Matrix, list[int], Number]:
    """Gauss-Jordan on the first `width` columns: the reduced rows, the pivots' columns, and their signed product."""
    rows, pivots, scale = given.tolist(), list[int](), ONE
    noise = ROUNDING * largest(given[:, :width]) if any(type(each) is not Fraction for each in given.flat) else 0
    for column in range(width):
        at = len(pivots)
        sizes = [abs(real(row[column])) if noise else bool(row[column]) for row in rows[at:]]
        if not sizes or max(sizes) <= noise:
            continue
        best = at + sizes.index(max(sizes))
        rows[at], rows[best] = rows[best], rows[at]
        pivot = rows[at][column]
        scale = product((scale, pivot if best == at else -pivot))
        lead = rows[at] = [quotient(each, pivot) for each in rows[at]]
        for place, row in enumerate(rows):
            if place != at and (weight := -row[column]):
                rows[place] = [total((a, product((weight, b)))) for a, b in zip(row, lead, strict=True)]
        pivots.append(column)
    return np.array(rows, dtype=object), pivots, scale


def rank(given: Value) -> int:
    return len(eliminated(matrix(given), matrix(given).shape[1])[1])


def determinant(given: Value) -> Number:
    _, pivots, scale = eliminated(own := square(given), len(own))
    return scale if len(pivots) == len(own) else ZERO


def inverted(given: Value) -> Value:
    rows, pivots, _ = eliminated(np.hstack((own := square(given), eye(len(own)))), len(own))
    if len(pivots) < len(own):
        raise Undefined("the inverse of a singular matrix")
    return squeezed(rows[:, len(own) :])


def solution(coefficients: Matrix, right: Matrix) -> Matrix:
    """One X with `coefficients * X = right`, whose free rows are 0."""
    width = coefficients.shape[1]
    rows, pivots, _ = eliminated(np.hstack((coefficients, right)), width)
    if largest(rows[len(pivots) :, width:]) > ROUNDING:
        raise Undefined("equations with no solution")
    found = filled(width, right.shape[1])
    found[pivots] = rows[: len(pivots), width:]
    return found


def factored(given: Value) -> list[tuple[Number, Matrix]] | None:
    """A positive semidefinite matrix as a sum of `weight * column * column^T`, each weight above 0. Else None."""
    rest, terms = square(given), []
    noise = ROUNDING * largest(rest)
    if not agree(rest, rest.T):
        return None
    for at in range(len(rest)):
        if real(weight := rest[at, at]) > noise:
            column = each_entry(quotient, rest[:, [at]], weight)
            rest = matrix(subtracted(rest, multiplied(weight, column, column.T)))
            terms.append((weight, column))
    return terms if largest(rest) <= noise else None


def has_property(given: Value, name: str) -> bool:
    own = square(given)
    match name:
        case "symmetric":
            return agree(own, own.T)
        case "positive definite":
            return len(factored(own) or ()) == len(own)
        case "positive semidefinite":
            return factored(own) is not None
        case "invertible":
            return rank(own) == len(own)
        case "orthogonal":
            return agree(multiplied(own.T, own), squeezed(eye(len(own))))
        case "diagonal":
            return agree(own, each_entry(lambda *pair: product(pair), own, eye(len(own))))
        case "idempotent":
            return agree(multiplied(own, own), squeezed(own))
    raise Unevaluable(f"{name} has no meaning here")


def stacked(blocks: Sequence[Sequence[Value]]) -> Value:
    """Rows of blocks. A plain 0 fills whatever room its row and column leave."""
    heights = [max(matrix(each).shape[0] for each in row) for row in blocks]
    widths = [max(matrix(each).shape[1] for each in column) for column in zip(*blocks, strict=True)]
    rows = [
        [
            matrix(each) if is_matrix(each) or each else filled(height, width)
            for each, width in zip(row, widths, strict=True)
        ]
        for row, height in zip(blocks, heights, strict=True)
    ]
    try:
        return squeezed(np.block(rows))
    except ValueError:
        raise Undefined("shapes that do not fit") from None


def largest(given: Value) -> Number:
    return max((abs(real(each)) for each in entries(given)), default=MP.zero)


def agree(left: Value, right: Value, tolerance: float = 0) -> bool:
    """Fractions must be the same. Otherwise the error is relative to the largest entry, or absolute beside an exact 0.

    A plain 0 has any shape.
    """
    if matrix(left).shape != matrix(right).shape and all(is_matrix(each) or each for each in (left, right)):
        return False
    gap = subtracted(left, right)
    if all(type(each) is Fraction for each in entries(gap)):
        return not any(entries(gap))
    sizes = largest(left), largest(right)
    return bool(largest(gap) <= max(tolerance, ROUNDING) * (max(sizes) if all(sizes) else 1) + ROUNDING**1.25)


def in_order(left: Value, signs: Sequence[int], right: Value, tolerance: float = 0) -> bool:
    """Whether each entry of `left - right` has one of these signs."""
    return all(entries(each_entry(lambda a, b: (0 if agree(a, b, tolerance) else order(a, b)) in signs, left, right)))
