"""Sums of matrices. What does not move with the index is taken out, which leaves statistics such as Σ xᵢxᵢᵀ."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.bridge import Expr, symbols_of, to_sympy, varies_with
from symbayes.algebra.bridge import symbol as symbol_named
from symbayes.algebra.matrices import entrywise, linear
from symbayes.algebra.matrices.polynomial import NotLinear, Polynomial, Word, atom, scalar, total
from symbayes.syntax.matrices import SCALAR, Shape, transpose
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import ONE, Call, IndexRange, Name, Node, Reduction, call
from symbayes.syntax.walk import mentions, substitute, walk

if TYPE_CHECKING:
    from symbayes.algebra.matrices.normal_form import NormalForm


def summed(form: NormalForm, body: Node, span: IndexRange) -> Polynomial:
    return _Sum(form, span).of(form.of(body))


class _Sum:
    def __init__(self, form: NormalForm, span: IndexRange) -> None:
        self.form, self.span = form, span

    def moves(self, factor: Node) -> bool:
        return mentions(factor, (self.span.index,))

    def of(self, body: Polynomial) -> Polynomial:
        if (found := self._around_active(body)) is not None:
            return found
        parts: list[Polynomial] = []
        for word, coefficient in body.terms.items():
            is_whole = not self.form.expands and any(map(self.moves, word)) and coefficient.is_Add
            pairs = (
                [(sympy.S.One, coefficient)]
                if is_whole
                else entrywise.separated(coefficient, self.span.index, self.form.expands)
            )
            parts += (self._term(weight, word, body.shape).scaled(fixed) for fixed, weight in pairs)
        return total(body.shape, parts)

    def _around_active(self, body: Polynomial) -> Polynomial | None:
        """An active unknown comes out of a sum that is linear in it."""
        form, unknown = self.form, self.form.active
        if unknown is None or self.moves(unknown) or body.shape.columns != ONE:
            return None
        try:
            constant, slope = linear.parts(form, body, unknown)
        except NotLinear:
            return None
        if not slope.terms:
            return None
        product = form.times(self.of(slope), form.of(unknown))
        return self.of(constant) + (scalar(form.trace(product)) if body.shape.is_scalar else product)

    def _term(self, weight: Expr, word: Word, shape: Shape) -> Polynomial:
        form = self.form
        if not any(map(self.moves, word)):
            return Polynomial(shape, {word: self._of_scalar(weight)})
        loops, rest = self._loops(weight)
        if len(loops) == 1 and (spliced := self._spliced(word, loops[0])):
            weight, word = rest * spliced[0], spliced[1]
        places = [at for at, each in enumerate(word) if self.moves(each)]
        before, core, after = word[: places[0]], word[places[0] : places[-1] + 1], word[places[-1] + 1 :]
        statistic = self._statistic(weight, core).terms.items()
        return total(shape, (form.word((*before, *own, *after), shape).scaled(each) for own, each in statistic))

    def _of_scalar(self, weight: Expr) -> Expr:
        form = self.form
        if weight == 1:
            return to_sympy(count_of(self.span))
        if (entries := self._over_entries(weight)) is not None:
            return form.multiplied(form.monomial((transpose(call("ones", self.span.high)),)), entries).value
        loops, rest = self._loops(weight)
        unit = call("unit", Name(self.span.index), self.span.high)
        is_diagonal = rest == 1 and [(each[0], each[-1]) for each in loops] == [(transpose(unit), unit)]
        if is_diagonal and self.span.low == ONE and not any(map(self.moves, loops[0][1:-1])):
            return form.trace(form.word(loops[0][1:-1]))
        if len(loops) == 2 and (ending := self._ending(loops[0])) and (spliced := self._spliced(ending[1], loops[1])):
            return self._term(rest * ending[0] * spliced[0], spliced[1], SCALAR).value
        for at in range(len(loops[0])) if len(loops) == 1 else ():
            turn = loops[0][at:] + loops[0][:at]
            size = sum(map(self.moves, turn))
            if all(map(self.moves, turn[:size])) and not form.shape_of(turn[:size]).is_scalar:
                statistic = self._statistic(rest, turn[:size])
                return form.trace(form.multiplied(statistic, form.monomial(turn[size:])) if turn[size:] else statistic)
        return form.atom(atom(self._written(scalar(weight)))).value

    def _loops(self, weight: Expr) -> tuple[list[Word], Expr]:
        """The inner products and traces that are its factors, and the rest. Only an expansion opens them."""
        found, rest = list[Word](), sympy.S.One
        for factor in sympy.Mul.make_args(weight):
            base, power = factor.as_base_exp()
            if self.form.expands and base in self.form.loops and power in (1, 2):
                found += [self.form.loops[base]] * int(power)
            else:
                rest *= factor
        return found, rest

    def _ending(self, loop: Word) -> tuple[Expr, Word] | None:
        """An inner product, turned so that the one factor that moves is its last."""
        if sum(map(self.moves, loop)) != 1 or not self.form.shape_of(loop).is_scalar:
            return None
        return (sympy.S.One, loop) if self.moves(loop[-1]) else self.form.flipped(loop) if self.moves(loop[0]) else None

    def _spliced(self, word: Word, loop: Word) -> tuple[Expr, Word] | None:
        """With an inner product put in beside the one vector that moves, as (aᵀzᵢ) xᵢ is xᵢ zᵢᵀ a."""
        places = [at for at, each in enumerate(word) if self.moves(each)]
        if len(places) != 1 or not (ending := self._ending(loop)):
            return None
        at, shape = places[0], self.form.shapes.of(word[places[0]])
        if shape.rows == ONE:
            return ending[0], (*word[:at], *ending[1], *word[at:])
        scale, flipped = self.form.flipped(ending[1])
        return (ending[0] * scale, (*word[: at + 1], *flipped, *word[at + 1 :])) if shape.is_vector else None

    def _statistic(self, weight: Expr, core: Word) -> Polynomial:
        form, unit = self.form, call("unit", Name(self.span.index), self.span.high)
        if (shape := form.shape_of(core)).rows == ONE:
            scale, column = form.flipped(core)
            return form.transposed(self._statistic(weight, column)).scaled(scale)
        if core in ((unit,), (unit, transpose(unit))) and (entries := self._over_entries(weight)) is not None:
            return entrywise.diagonal(form, entries) if core[1:] else entries
        return form.factor(self._written(Polynomial(shape, {core: weight})))

    def _written(self, body: Polynomial) -> Node:
        """In an expansion the index is i wherever it can be, so that equal sums meet."""
        tree, span = self.form.tree(body), self.span
        inner = (each for each in walk(tree) if isinstance(each, Reduction))
        is_taken = mentions(tree, ("i",)) or any(map(self.moves, inner))
        if self.form.expands and not is_taken:
            tree, span = substitute(tree, {Name(span.index): Name("i")}), replace(span, index="i")
        return Reduction("sum", tree, span)

    def _over_entries(self, weight: Expr) -> Polynomial | None:
        """The vector of the terms, if the index does nothing but pick entries of whole vectors."""
        index = Name(self.span.index)
        moving = (each for each in symbols_of(weight) if varies_with(each, symbol_named(index.id)))
        parts = [part for each in moving for part in walk(getattr(each, "node", index))]
        picks = [
            part for part in parts if isinstance(part, Call) and part.name == "entry" and part.args[1:] == (index,)
        ]
        is_whole = all(self.form.shapes.of(part.args[0]).rows == self.span.high for part in picks)
        if self.span.low != ONE or not is_whole or len(picks) != parts.count(index):
            return None
        try:
            return entrywise.vector(self.form, weight, self.span.high, index)
        except NotExpressible:
            return None
