"""Shows that a condition cannot hold: that XᵀX is invertible, say, where X has more columns than rows."""

from symbayes.algebra.matrices.algebra import MatrixAlgebra
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import Add, Call, Div, IndexRange, Mul, Neg, Node, Reduction, Rel, add
from symbayes.syntax.walk import without_aliases


def is_impossible(algebra: MatrixAlgebra, condition: Node) -> bool:
    """True only if it is proved to fail."""
    match without_aliases(condition):
        case Call("invertible", (matrix,)):
            return _is_singular(algebra, matrix)
        case Call("positive definite", (matrix,)):
            return _is_singular(algebra, matrix) or bool(algebra.definiteness(-matrix))
        case Rel((left, right), (">" | "<" | "!=",)):
            return algebra.form().of(left - right).is_zero
    return False


def _is_singular(algebra: MatrixAlgebra, matrix: Node) -> bool:
    size = algebra.shapes.of(matrix).rows
    return algebra.sign(size - _most_rank(algebra, matrix)).positive


def _most_rank(algebra: MatrixAlgebra, matrix: Node) -> Node:
    """A bound on its rank: a sum has at most that of its terms together, and a product that of any factor."""
    bounds = [*algebra.shapes.of(matrix)]
    match matrix:
        case Call("zeros"):
            return add(())
        case Neg(inside) | Div(inside) | Call("transpose", (inside,)):
            bounds.append(_most_rank(algebra, inside))
        case Add(terms):
            bounds.append(add(_most_rank(algebra, each) for each in terms))
        case Mul(factors):
            bounds += (_most_rank(algebra, each) for each in algebra.shapes.split(factors)[1])
        case Reduction("sum" | "mean", body, IndexRange() as span):
            bounds.append(count_of(span) * _most_rank(algebra, body))
    least = bounds[0]
    for each in (each for each in bounds[1:] if each != bounds[0]):
        least = each if algebra.sign(least - each).nonnegative else least
    return least
