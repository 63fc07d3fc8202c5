"""What acts entry by entry: functions of a vector, ⊙ and diagonal matrices. It is scalar algebra on a typical entry."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.bridge import Expr, Opaque, moves, symbol, symbols_of
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.matrices.polynomial import Polynomial, Word, scalar, total
from symbayes.syntax.matrices import Shape, inverse, transpose
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, Add, Call, Div, Group, Mul, Name, Neg, Node, Pow, add, call, multiply
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import literal, mentions, walk

if TYPE_CHECKING:
    from symbayes.algebra.matrices.normal_form import NormalForm, Rewriting

TYPICAL = Name("·")  # an index that nobody can type


def of_call(form: NormalForm, name: str, args: Sequence[Node]) -> Polynomial:
    first, size = form.of(args[0]), form.shapes.of(args[0]).rows
    if name == "entry":
        if not first.shape.is_matrix:
            return scalar(entry(form, first if first.shape.is_vector else form.transposed(first), args[1]))
        return scalar(entry(form, form.times(first, form.factor(call("unit", args[2], first.shape.columns))), args[1]))
    if name == "diag":
        return (
            first
            if first.shape.is_scalar
            else diagonal(form, first)
            if first.shape.is_vector
            else _diagonal_of(form, first)
        )
    if name == "hadamard":
        if first.shape.is_scalar:
            return form.times(first, form.of(args[1]))
        if not first.shape.is_vector:
            return form.factor(Call(name, tuple(form.tree(form.of(each)) for each in args)))
        left, right = sorted(args, key=form.is_active)
        return form.times(diagonal(form, form.of(left)), form.of(right))
    return vector(form, form.function(name, entry(form, first)), size)


def entry(form: NormalForm, column: Polynomial, index: Node = TYPICAL) -> Expr:
    row = form.monomial((transpose(call("unit", index, column.shape.rows)),))
    return form.multiplied(row, column).value


def vector(form: NormalForm, entries: Expr, size: Node, index: Node = TYPICAL) -> Polynomial:
    """The vector that has these entries."""
    assert isinstance(index, Name)
    found = []
    for fixed, moving in separated(entries, index.id, form.expands):
        if len(word := form.loops.get(moving, ())) > 1:
            column = word[:-1] if _is_unit(word[-1], index) else word[1:]
            scale, column = form.flipped(column) if _is_unit(word[-1], index) else (sympy.S.One, column)
            found.append(Polynomial(Shape(size), {column: fixed * scale}))
        elif moving.is_Add:
            found += (vector(form, each, size, index).scaled(fixed) for each in moving.args)
        else:
            found.append(Polynomial(Shape(size), {(lifted(form.tree(scalar(moving)), index, size),): fixed}))
    return total(Shape(size), found)


def separated(value: Expr, index: str, expands: bool) -> Iterator[tuple[Expr, Expr]]:
    """Pairs whose products add up to it, of which the first is free of the index. Unless it `expands`, they are few."""
    still, moving = list[Expr](), list[Expr]()
    for term in sympy.Add.make_args(value):
        (moving if moves(term, symbol(index)) else still).append(term)
    yield from ((term, sympy.S.One) for term in still)
    for part in moving if expands else [sum_of(*moving)] * bool(moving):
        own = sympy.Mul.make_args(part if expands else sympy.factor_terms(part))
        if expands:
            scale, powers = factors(part)
            own = (scale, *(base**power for base, power in powers))
        fixed = product_of(*(each for each in own if not moves(each, symbol(index))))
        own = [each for each in own if moves(each, symbol(index))]
        sums = [each for each in own if (pair := each.as_base_exp())[0].is_Add and pair[1].is_Integer and pair[1] > 0]
        if not (expands and sums):
            yield fixed, product_of(*own)
            continue
        rest = product_of(*(each for each in own if each not in sums))
        for term in sympy.Add.make_args(sympy.expand(product_of(*sums), log=False, power_exp=False, power_base=False)):
            yield from ((fixed * one, other) for one, other in separated(term * rest, index, expands))


def lifted(entries: Node, index: Name, size: Node) -> Node:
    """The formula for a vector, from that for its entries."""

    def lift(part: Node) -> Node:
        match part:
            case _ if not mentions(part, (index.id,)):
                return -lift(part.operand) if isinstance(part, Neg) else part * call("ones", size)
            case Call("entry", (column, at)) if at == index and not mentions(column, (index.id,)):
                return column
            case Add(terms):
                return add(map(lift, terms))
            case Neg(operand):
                return -lift(operand)
            case Mul(parts):
                moving = [lift(each) for each in parts if mentions(each, (index.id,))]
                still = (each for each in parts if not mentions(each, (index.id,)))
                return multiply((*still, reduce(lambda left, right: call("hadamard", left, right), moving)))
            case Div(top, bottom) if mentions(bottom, (index.id,)):
                return Mul((inverse(call("diag", lift(bottom))), lift(top)))
            case Div(top, bottom):
                return lift(top) / bottom
            case Pow(base, exponent) if (power := literal(exponent)) in (2, 3, 4):
                return lift(Mul((base,) * int(power)))
            case Pow(base, exponent):
                return lift(call("exp", exponent * call("log", base)))
            case Call(name, (inside,)) if name == "sigmoid" or (name in FUNCTIONS and name != "indicator"):
                return call(name, lift(inside))
        raise NotExpressible("The working came to a vector whose entries symbayes has no notation for.")

    return lift(entries)


def diagonal(form: NormalForm, column: Polynomial) -> Polynomial:
    """The matrix with a vector on its diagonal."""
    shape, found = Shape(column.shape.rows, column.shape.rows), []
    for word, coefficient in form.bracketed(column).terms.items():
        match word:
            case (Call("ones"),):
                own: Word = ()
            case (Call("diag", (Name() as matrix,)),) if form.algebra.is_assumed("diagonal", matrix):
                own = (matrix,)
            case (Mul((Call("inv") as reciprocal, Call("ones"))),):
                own = (reciprocal,)
            case _:
                own = (call("diag", multiply(word)),)
        found.append(Polynomial(shape, {own: coefficient}))
    return total(shape, found)


def _diagonal_of(form: NormalForm, matrix: Polynomial) -> Polynomial:
    size, found = matrix.shape.rows, []
    for word, coefficient in matrix.terms.items():
        if len(word) == 1 and isinstance(word[0], Name):
            found.append(form.factor(call("diag", *word)).scaled(coefficient))
            continue
        scale, rest = sympy.S.One, [*word]
        for end in (0, -1):
            while rest and (entries := _on_diagonal(form, rest[end])) is not None and not form.is_active(rest[end]):
                scale, _ = scale * entries, rest.pop(end)
        cuts = [at + 1 for at, each in enumerate(rest) if form.shapes.of(each).is_vector]
        if cuts:
            column, row = form.word(tuple(rest[: cuts[0]])), form.word(tuple(rest[cuts[0] :]))
            own = of_call(form, "hadamard", (form.tree(column), form.tree(form.transposed(row))))
        elif len(rest) == 1 and isinstance(rest[0], Call) and rest[0].name == "diag":
            own = form.of(rest[0].args[0])
        else:
            if (turned := form.flipped(tuple(rest)))[0] == 1:  # a matrix and its transpose have one diagonal
                rest = [*min(tuple(rest), turned[1], key=lambda each: (len(plain(multiply(each))), form.rank(each)))]
            own = form.factor(call("diag", multiply(rest)) if rest else call("ones", size))
        found.append(form.times(diagonal(form, vector(form, scale, size)), own).scaled(coefficient))
    return total(Shape(size), found)


def _on_diagonal(form: NormalForm, factor: Node) -> Expr | None:
    """The typical entry on the diagonal of a factor that has no others."""
    match factor:
        case Call("diag", (column,)) if form.shapes.of(column).is_vector:
            return entry(form, form.of(column))
        case Call("inv", (inside,)):
            terms = form.of(inside).terms
            own = [[_on_diagonal(form, each) for each in word] for word in terms]
            if all(each is not None for word in own for each in word):
                return 1 / sum_of(*(each * product_of(*word) for each, word in zip(terms.values(), own, strict=True)))
        case Name() if form.algebra.is_assumed("diagonal", factor) and form.expands:
            return entry(form, form.monomial((call("diag", factor),)))
    return None


def rewritings(form: NormalForm, word: Word) -> Iterator[Rewriting]:
    """Diagonal matrices merge with one another, and with a column after them or a row before."""
    for at, factor in enumerate(word):
        pair = word[at : at + 2]
        if all(form.algebra.is_assumed("diagonal", each) for each in pair) and form.rank(pair[::-1]) < form.rank(pair):
            yield at, at + 2, form.monomial(pair[::-1])
        if not isinstance(factor, Call) or factor.name not in ("diag", "inv") or not word[1:]:
            continue
        size = form.shapes.of(factor).rows
        is_cut = [form.shapes.of(each).is_vector for each in word]
        end = next((k + 1 for k in range(at + 1, len(word)) if is_cut[k]), None)
        start = next((k for k in reversed(range(at)) if form.shapes.of(word[k]).rows == ONE), None)
        if form.is_active(factor):
            if end and factor.name == "diag" and not is_cut[at] and not any(map(form.is_active, word[at + 1 : end])):
                yield at, end, form.times(diagonal(form, form.word(word[at + 1 : end])), form.of(factor.args[0]))
            continue
        if (entries := _on_diagonal(form, factor)) is None:
            continue
        after = word[at + 1] if word[at + 1 :] and not form.is_active(word[at + 1]) else None
        if after and (others := _on_diagonal(form, after)) is not None:
            yield at, at + 2, diagonal(form, vector(form, factored(entries * others), size))
            continue
        if end and (merged := _weighted(form, entries, word[at + 1 : end])):
            yield at, end, merged
        if start is not None and (merged := _weighted(form, entries, (row := form.flipped(word[start:at]))[1])):
            yield start, at + 1, form.transposed(merged, whole=False).scaled(row[0])
        match word[at : at + 2]:
            case Call("diag", (Name() as one,)), Name() as other if (
                form.expands and end == at + 2 and other.id < one.id
            ):
                if not form.is_active(other):
                    yield at, end, form.monomial((call("diag", other), one))


def _weighted(form: NormalForm, entries: Expr, column: Word) -> Polynomial | None:
    """A column with its entries multiplied by these, where they have anything to do with one another."""
    size = form.shapes.of(column[0]).rows
    if any(map(form.is_active, column)):
        return None
    match column:
        case (Call("unit", (index, _)),):
            own = entry(form, vector(form, entries, size), index) if index != TYPICAL else entries
            return form.monomial(column).scaled(own)
    own = entry(form, form.monomial(column))
    is_plain = own in form.loops and (entries in form.loops or 1 / entries in form.loops)
    is_linked = own == 1 or _columns(own) & _columns(entries) or (form.expands and not column[1:] and not is_plain)
    return vector(form, entries * own, size) if is_linked else None


def _columns(entries: Expr) -> set[Node]:
    """The vectors whose entries it is a function of."""
    parts = (part for each in symbols_of(entries) if isinstance(each, Opaque) for part in walk(each.node))
    return {part for part in parts if isinstance(part, Call) and part.name == "entry" and part.args[-1] == TYPICAL}


def closed(form: NormalForm, word: Word) -> Polynomial | None:
    """An inner product that is an entry of, or a sum over, what acts entry by entry."""
    for scale, (row, *rest) in ((sympy.S.One, word), form.flipped(word)):
        match transpose(row), rest:
            case Call("unit", (index, _)), [column] if (found := _entry_of(form, column, index)) is not None:
                return scalar(scale * found)
            case Call("unit", (place, _)), [Group() as matrix, Call("unit", (other, _))]:
                if (own := _item(matrix, place, form)) and (own := _item(own, other, form)):
                    return form.of(own).scaled(scale)
            case Call("ones", (size,)), [Call("ones")]:
                return form.of(size)
            case Call("ones"), [Call("softmax" | "unit")]:
                return scalar(scale)
            case Call("ones"), [Call("hadamard", (left, right))] if not any(map(_is_entrywise, (left, right))):
                return form.multiplied(form.transposed(form.of(left)), form.of(right)).scaled(scale)
            case Call("hadamard") | Mul() as weights, _ if not any(map(form.is_active, word)):
                if rest == [ones := call("ones", size := form.shapes.of(weights).rows)] or _is_unit(rest[-1]):
                    continue
                entries = entry(form, form.monomial((weights,))) * entry(form, form.monomial(tuple(rest)))
                return form.multiplied(form.monomial((transpose(ones),)), vector(form, entries, size)).scaled(scale)
    return None


def _item(written: Node, index: Node, form: NormalForm) -> Node | None:
    """A row or an entry of what is written out entry by entry."""
    items, place = [*written.children()], literal(index)
    entries = (each for item in items for each in (item.items if isinstance(item, Group) else (item,)))
    is_plain = isinstance(written, Group) and all(form.shapes.of(each).is_scalar for each in entries)
    return items[int(place) - 1] if is_plain and place and place in range(1, len(items) + 1) else None


def _is_entrywise(column: Node) -> bool:
    return any(isinstance(part, Call) and part.name in ("hadamard", "diag") for part in walk(column))


def _entry_of(form: NormalForm, column: Node, index: Node) -> Expr | None:
    def of(inside: Node) -> Expr:
        return entry(form, form.of(inside), index)

    match column:
        case Call("ones"):
            return sympy.S.One
        case Call("unit", (other, _)) if other == index or None not in (literal(other), literal(index)):
            return sympy.S(int(other == index))
        case Group() if own := _item(column, index, form):
            return form.of(own).value
        case Call("hadamard", (left, right)):
            return of(left) * of(right)
        case Mul((Call("inv", (Call("diag", (bottom,)),)), top)):
            return of(top) / of(bottom)
        case Add():
            return of(column)
        case Call(name, (inside,)) if name == "sigmoid" or name in FUNCTIONS:
            return form.function(name, of(inside))
    return None


def trace(form: NormalForm, turns: Sequence[Word]) -> Expr | None:
    """tr(diag(v) A) is an inner product with the diagonal of A."""
    for first, *rest in sorted(turns, key=lambda turn: not form.is_active(turn[0])):
        if isinstance(first, Call) and first.name == "diag":
            size = form.shapes.of(first).rows
            other = _diagonal_of(form, form.word(tuple(rest), Shape(size, size)))
            return form.times(form.transposed(other), form.of(first.args[0])).value
    return None


def _is_unit(factor: Node, index: Node | None = None) -> bool:
    return isinstance(factor, Call) and factor.name == "unit" and index in (None, factor.args[0])


def shown(word: Word) -> Node:
    """An inner product as it is written: with unit vectors it is an entry, and of one bracket a squared norm."""
    first, *middle, last = word
    match transpose(first), last:
        case Call("unit", (row, _)), Call("unit", (column, _)) if middle:
            return call("entry", multiply(middle), row, column)
        case Call("unit", (index, _)), _:
            return call("entry", multiply(word[1:]), index)
        case Add() as bracket, _ if bracket == last and not middle:
            return call("norm", bracket) ** 2
    return Mul(word)
