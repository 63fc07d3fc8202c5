"""Shows that a matrix is positive definite or semidefinite, and that a scalar built from matrices has a sign."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.bridge import Expr, Opaque, symbols_of
from symbayes.algebra.matrices import entrywise
from symbayes.algebra.matrices.polynomial import Polynomial, Word
from symbayes.algebra.signs import Fact
from symbayes.syntax.matrices import transpose
from symbayes.syntax.tree import Add, Alias, Call, Node, Operator, Reduction, call, multiply

if TYPE_CHECKING:
    from symbayes.algebra.matrices.normal_form import NormalForm


class Definiteness(IntEnum):
    UNKNOWN = 0
    SEMIDEFINITE = 1
    DEFINITE = 2


def of_polynomial(form: NormalForm, matrix: Polynomial) -> Definiteness:
    """A sum of semidefinite terms is semidefinite, and definite if one of them is."""
    if _is_softmax_jacobian(matrix):
        return Definiteness.SEMIDEFINITE
    levels = [min(_of_scalar(form, each), _of_word(form, word)) for word, each in matrix.terms.items()]
    return max(levels, default=Definiteness.SEMIDEFINITE) if all(levels) else Definiteness.UNKNOWN


def _is_softmax_jacobian(matrix: Polynomial) -> bool:
    """diag(p) − ppᵀ is the covariance of a one-hot draw."""
    for word, scale in matrix.terms.items():
        match word:
            case (Call("diag", (Call("softmax") as masses,)),):
                return scale == 1 and matrix.terms == {word: 1, (masses, transpose(masses)): -1}
    return False


def _of_scalar(form: NormalForm, value: Expr) -> Definiteness:
    sign = form.algebra.sign_of(value, form)
    return Definiteness(sign.positive + (sign.possible <= {0, 1}))


def _of_word(form: NormalForm, word: Word) -> Definiteness:
    """BᵀMB is as definite as M, but only semidefinite unless B is invertible."""
    half = len(word) // 2
    outer, middle = word[len(word) - half :], word[half : len(word) - half]
    if word and form.algebra.is_assumed("positive definite", multiply(word)):
        return Definiteness.DEFINITE
    if form.flipped(outer) != (1, word[:half]):
        return Definiteness.UNKNOWN
    level = _of_factor(form, middle[0]) if middle else Definiteness.DEFINITE
    return level if all(map(form.algebra.has_full_column_rank, outer)) else min(level, Definiteness.SEMIDEFINITE)


def _of_factor(form: NormalForm, factor: Node) -> Definiteness:
    algebra, level = form.algebra, Definiteness.UNKNOWN
    if algebra.is_assumed("positive definite", factor):
        return Definiteness.DEFINITE
    match factor:
        case Alias(_, inside) | (Add() as inside):
            level = algebra.definiteness(inside)
        case Reduction("sum" | "mean", body):
            level = of_polynomial(form, form.of(body))
        case Call("inv", (inside,)):
            level = Definiteness.DEFINITE if algebra.definiteness(inside) else level
        case Call("diag", (column,)):
            level = _of_scalar(form, entrywise.entry(form, form.of(column)))
        case Operator("Var" | "Cov", args) if args[0] == args[-1]:
            level = Definiteness.SEMIDEFINITE
        case Operator("E", (inside,)):
            level = algebra.definiteness(inside)
    level = max(level, Definiteness(algebra.is_assumed("positive semidefinite", factor)))
    return Definiteness.DEFINITE if level and algebra.is_assumed("invertible", factor) else level


def facts_on(form: NormalForm, value: Expr) -> Iterator[Fact]:
    """What the sign of each atom is known to be."""
    for own in (each for each in sorted(symbols_of(value), key=str) if isinstance(each, Opaque)):
        level = Definiteness.UNKNOWN
        match own.node:
            case Call("sigmoid") | Call("entry", (Call("softmax"), _)):
                level = Definiteness.DEFINITE
                yield Fact(-own + 1, ">" if own.node.name == "sigmoid" else ">=")
            case Call("entry", (column, _)):
                level = form.algebra.entries_sign(column)
            case Call("indicator") | Operator("Var" | "P"):
                level = Definiteness.SEMIDEFINITE
            case Call("det", (inside,)):
                level = form.algebra.definiteness(inside)
                yield from [Fact(own, "!=")] * form.algebra.is_invertible(inside)
            case Alias(_, inside) | Reduction("sum" | "mean", inside) | Operator("E", (inside,)):
                sign = form.algebra.sign(inside)
                level = Definiteness(sign.positive + (sign.possible <= {0, 1}))
                yield from [Fact(-own, ">" if sign.possible == {-1} else ">=")] * (sign.possible <= {0, -1})
            case _ if word := form.loops.get(own):
                level = _of_loop(form, word)
        yield from [Fact(own, ">" if level == Definiteness.DEFINITE else ">=")] * bool(level)


def _of_loop(form: NormalForm, word: Word) -> Definiteness:
    if form.shape_of(word).is_scalar:
        if transpose(word[0]) == call("ones", form.shapes.of(word[0]).columns) and word[1:] != (transpose(word[0]),):
            return max(_of_word(form, word), _of_scalar(form, entrywise.entry(form, form.monomial(word[1:]))))
        return _of_word(form, word)
    turns = [word[at:] + word[:at] for at in range(len(word))]
    levels = [_of_word(form, turn) for turn in turns]
    for turn, cut in ((turn, cut) for turn in turns for cut in range(1, len(word))):
        if (shape := form.shape_of(turn[:cut])).rows == shape.columns:  # tr(AB) ≥ 0 where both are semidefinite
            levels.append(min(_of_word(form, turn[:cut]), _of_word(form, turn[cut:])))
    return max(levels)


def is_projection(form: NormalForm, matrix: Polynomial) -> bool:
    """Whether it is a positive multiple of a symmetric matrix that is its own square."""
    for scale in {sympy.S.One, matrix.content()}:
        own = matrix.scaled(1 / scale)
        if _of_scalar(form, scale) and (form.multiplied(form.transposed(own), own) - own).is_zero:
            return True
    return False
