"""Takes apart what is of the first degree in one unknown."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.factoring import factored
from symbayes.algebra.matrices.polynomial import NotLinear, Polynomial, Word, total
from symbayes.syntax.matrices import Shape, transpose
from symbayes.syntax.tree import Name, Node
from symbayes.syntax.walk import walk

if TYPE_CHECKING:
    from symbayes.algebra.matrices.normal_form import NormalForm


def parts(form: NormalForm, formula: Polynomial, unknown: Node) -> tuple[Polynomial, Polynomial]:
    """c and J, where the formula is c + J x. For a scalar formula in a matrix X, it is c + tr(J X).

    The unknown is a scalar, or the formula is a scalar, or both are columns.
    """
    own = form.shapes.of(unknown)
    if not (own.is_scalar or formula.shape.is_scalar or (own.is_vector and formula.shape.is_vector)):
        raise NotLinear
    shape = (
        formula.shape
        if own.is_scalar
        else own.transposed
        if formula.shape.is_scalar
        else Shape(formula.shape.rows, own.rows)
    )
    constant, slope = [], []
    for word, coefficient in formula.terms.items():
        holders = _holders(coefficient, unknown)
        if any(unknown in walk(each) for each in word):
            if holders or word[-1] != unknown or any(unknown in walk(each) for each in word[:-1]):
                raise NotLinear
            slope.append(Polynomial(shape, {word[:-1]: coefficient}))
            continue
        for holder in holders:
            rate = coefficient.diff(holder)
            if _holders(rate := factored(rate) if _holders(rate, unknown) else rate, unknown):
                raise NotLinear
            scale, opened = _opened(form, holder, unknown)
            slope.append(form.word((*word, *opened), shape).scaled(rate * scale))
        constant.append((word, coefficient.xreplace(dict.fromkeys(holders, sympy.S.Zero))))
    return Polynomial.of(formula.shape, constant), total(shape, slope)


def sides(form: NormalForm, formula: Polynomial, unknown: Node) -> tuple[Polynomial, Polynomial, Polynomial]:
    """C, P and Q, where the formula is C + P X Q in the matrix X."""
    own, constant, products = form.shapes.of(unknown), [], []
    for word, coefficient in formula.terms.items():
        places = [at for at, each in enumerate(word) if unknown in walk(each)]
        if _holders(coefficient, unknown) or places[1:] or (places and word[places[0]] != unknown):
            raise NotLinear
        if places:
            products.append((word[: places[0]], word[places[0] + 1 :], coefficient))
        else:
            constant.append((word, coefficient))
    left, right = Shape(formula.shape.rows, own.rows), Shape(own.columns, formula.shape.columns)
    if len(befores := {before for before, _, _ in products}) == 1:
        outer = Polynomial(left, {befores.pop(): sympy.S.One}), Polynomial.of(right, ((w, c) for _, w, c in products))
    elif len(afters := {after for _, after, _ in products}) == 1:
        outer = Polynomial.of(left, ((w, c) for w, _, c in products)), Polynomial(right, {afters.pop(): sympy.S.One})
    else:
        raise NotLinear
    return Polynomial.of(formula.shape, constant), *outer


def _holders(coefficient: Expr, unknown: Node) -> list[Expr]:
    own = sorted(symbols_of(coefficient), key=str)
    return [each for each in own if unknown in walk(getattr(each, "node", None) or Name(each.name))]


def _opened(form: NormalForm, holder: Expr, unknown: Node) -> tuple[Expr, Word]:
    """W, where the atom is tr(W X)."""
    if form.shapes.of(unknown).is_scalar and holder == form.of(unknown).value:
        return sympy.S.One, ()
    scale, word = sympy.S.One, form.loops.get(holder, ())
    if transpose(unknown) in word:
        scale, word = form.flipped(word)
    if unknown not in word or sum(unknown in walk(each) for each in word) > 1:
        raise NotLinear
    at = word.index(unknown)
    return scale, word[at + 1 :] + word[:at]
