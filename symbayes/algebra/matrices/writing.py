"""From a matrix polynomial back to a tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored, factors, is_zero, squares_in
from symbayes.algebra.matrices.polynomial import Polynomial, Word
from symbayes.syntax.matrices import Shape, identity, transpose, zeros
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import (
    ONE,
    TWO,
    Add,
    Alias,
    Call,
    Div,
    Indexed,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    add,
    multiply,
    node,
)
from symbayes.syntax.walk import literal, rewrite

if TYPE_CHECKING:
    from symbayes.algebra.matrices.algebra import MatrixAlgebra


def length(formula: Node) -> int:
    """How long a formula reads."""
    match formula:
        case Alias(shown):
            return length(shown)
        case Reduction("mean", body):
            return length(body)
        case Reduction(_, body):
            return 2 + length(body)
        case Call("identity" | "zeros" | "ones"):
            return 4
        case Add((Indexed() as element, Neg(Reduction("mean", body)))) if element == body:
            return 2  # statistics about the mean are what a reader expects, and keep their digits
        case Div(top, bottom) if any(isinstance(part, Div) for part in (*top.children(), *bottom.children())):
            return 5 + length(top) + length(bottom)
        case Mul() | Add():
            return sum(map(length, formula.children())) + isinstance(formula, Add)
    return (1 if isinstance(formula, Neg | Div | Pow | Call) else 2) + sum(map(length, formula.children()))


def written(polynomial: Polynomial, algebra: MatrixAlgebra) -> Node:
    """Term by term, with one that is added first."""
    terms = [_term(each, word, polynomial.shape, algebra) for word, each in polynomial.terms.items()]
    if lead := next((term for term in terms if not isinstance(term, Neg)), None):
        terms.insert(0, terms.pop(terms.index(lead)))
    return add(terms) if terms else zeros(polynomial.shape)


def gathered(polynomial: Polynomial, algebra: MatrixAlgebra) -> Node:
    """With what the terms share taken out of them, where that is shorter."""
    forms = [written(polynomial, algebra)]
    if len(polynomial.terms) < 2:
        return forms[0]
    forms += _with_outer_square(polynomial, algebra)
    content, shapes = polynomial.content(), algebra.shapes
    inner = polynomial.scaled(1 / content)
    forms.append(_term(content, (written(inner, algebra),), polynomial.shape, algebra))
    for end in (0, -1):
        for shared, count in Counter(word[end] for word in inner.terms if word).most_common(1):
            if count > 1 and (quotient := _without(inner, shared, end, shapes)):
                own = quotient.content()
                inside = gathered(quotient.scaled(1 / own), algebra)
                rest = {word: each for word, each in polynomial.terms.items() if not word or word[end] != shared}
                word = tuple(multiply((inside, shared) if end else (shared, inside)).children())
                found = _term(content * own, word, polynomial.shape, algebra)
                others = [gathered(Polynomial(polynomial.shape, rest), algebra)] if rest else []
                is_first = next(iter(polynomial.terms)) not in rest
                parts = [found, *others] if is_first else [*others, found]
                forms.append(add(sorted(parts, key=lambda part: isinstance(part, Neg))))
    return min(reversed(forms), key=length)


def _with_outer_square(polynomial: Polynomial, algebra: MatrixAlgebra) -> Iterator[Node]:
    """uuᵀ − uvᵀ − vuᵀ + vvᵀ as (u − v)(u − v)ᵀ."""
    terms, shape = polynomial.terms, polynomial.shape
    outer = [word for word in terms if len(word) == 2 and algebra.shapes.of(word[0]).is_vector]
    for u, v in combinations([word[0] for word in outer if word[1] == transpose(word[0])], 2):
        words = [(one, transpose(other)) for one in (u, v) for other in (u, v)]
        a, b, c, d = (terms.get(word, sympy.S.Zero) for word in words)
        if is_zero(b - c) and is_zero(a * d - b * c):
            column = written(Polynomial(Shape(shape.rows), {(u,): sympy.S.One, (v,): factored(b / a)}), algebra)
            rest = Polynomial(shape, {word: each for word, each in terms.items() if word not in words})
            square = _term(a, (column, transpose(column)), shape, algebra)
            yield gathered(rest, algebra) + square if rest.terms else square


def _without(polynomial: Polynomial, shared: Node, end: int, shapes: Shapes) -> Polynomial | None:
    own = shapes.of(shared)
    shape = Shape(polynomial.shape.rows, own.rows) if end else Shape(own.columns, polynomial.shape.columns)
    terms = {
        word[:-1] if end else word[1:]: each for word, each in polynomial.terms.items() if word and word[end] == shared
    }
    return None if shape.is_scalar else Polynomial(shape, terms)


def _term(coefficient: Expr, word: Word, shape: Shape, algebra: MatrixAlgebra) -> Node:
    scale = algebra.scalar_tree(coefficient)
    if shape.is_scalar and not word:
        return scale
    return _scaled(scale, multiply(word) if word else identity(shape.rows), algebra.shapes)


def _scaled(scale: Node, matrix: Node, shapes: Shapes) -> Node:
    match scale:
        case Neg(operand):
            return -_scaled(operand, matrix, shapes)
        case Num(value) if value.denominator > 1:
            return _scaled(node(value.numerator), matrix, shapes) / value.denominator
        case Div(top, bottom) if top == ONE or not (isinstance(matrix, Call) and matrix.name == "identity"):
            return _scaled(top, matrix, shapes) / bottom
    return grouped(scale * matrix, shapes)


def scalar_tree(value: Expr, algebra: MatrixAlgebra) -> Node:
    """As it stands, factored or multiplied out, whichever is shortest."""
    forms = [value]
    if not value.is_Atom:
        scale, powers = factors(value, squares_in(value))
        forms += [
            factored(value),
            sympy.expand_mul(value, deep=False),
            product_of(scale, *(base**power for base, power in powers)),
        ]
    trees = (
        rewrite(from_sympy(each, algebra.order), lambda part: _plainer(part, algebra.shapes))
        for each in dict.fromkeys(forms)
    )
    return min(trees, key=length)


def _plainer(part: Node, shapes: Shapes) -> Node:
    """Roots of inner products are norms."""
    match part:
        case Call("sqrt", (inside,)) if norm := _norm(inside):
            return norm
        case Pow(inside, exponent) if (
            (power := literal(exponent)) and power.denominator == 2 and (norm := _norm(inside))
        ):
            return norm ** node(2 * power)
    return grouped(part, shapes)


def _norm(square: Node) -> Node | None:
    match square:
        case Pow(Call("norm") as norm, exponent) if exponent == TWO:
            return norm
        case Mul((Call("transpose", (row,)), column)) if row == column:
            return Call("norm", (column,))
    return None


def grouped(part: Node, shapes: Shapes) -> Node:
    """With the scalars of a product first, and an inner product in brackets beside another or a matrix."""
    if not isinstance(part, Mul):
        return part
    scalars, chain = shapes.split(part.factors)
    if sum(isinstance(each, Mul) for each in scalars) + bool(chain) < 2:
        return multiply((*scalars, *chain))
    return Mul((*scalars, *chain))
