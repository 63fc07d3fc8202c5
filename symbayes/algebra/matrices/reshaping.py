"""Other ways to write the sums and squares in a formula, of which `tidy` takes the shortest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.matrices.polynomial import Polynomial, scalar, total
from symbayes.algebra.matrices.writing import gathered
from symbayes.syntax.matrices import transpose
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import Alias, Call, Indexed, IndexRange, Mul, Name, Node, Reduction
from symbayes.syntax.walk import rewrite

if TYPE_CHECKING:
    from symbayes.algebra.matrices.algebra import MatrixAlgebra


def centred(algebra: MatrixAlgebra, expansion: Node) -> Iterator[Node]:
    """With n x̄ for Σ xᵢ, and then with Σ xᵢzᵢᵀ taken about the means too."""
    for most in (1, 2):
        if (changed := rewrite(expansion, partial(_in_means, most=most))) != expansion:
            yield rewrite(gathered(algebra.form().of(changed), algebra), _released)


def _in_means(part: Node, most: int) -> Node:
    if not (isinstance(part, Reduction) and part.op == "sum" and isinstance(span := part.span, IndexRange)):
        return part
    factors = part.body.factors if isinstance(part.body, Mul) else (part.body,)
    elements = [transpose(each) if isinstance(each, Call) and each.name == "transpose" else each for each in factors]
    if len(elements) > most or not all(
        isinstance(each, Indexed) and each.index == Name(span.index) for each in elements
    ):
        return part

    def product(values: Iterable[Node]) -> Node:
        triples = zip(values, factors, elements, strict=True)
        return Mul(tuple(value if factor == element else transpose(value) for value, factor, element in triples))

    means = [Reduction("mean", each, span) for each in elements]
    centre = count_of(span) * product(map(_held, means))
    deviations = product(each - mean for each, mean in zip(elements, means, strict=True))
    return _held(Reduction("sum", deviations, span)) + centre if elements[1:] else centre


def _held(statistic: Node) -> Node:
    """So that the normal form does not multiply it out again."""
    return Alias(statistic, statistic)


def _released(part: Node) -> Node:
    return part.meaning if isinstance(part, Alias) and part.shown == part.meaning else part


def under_one_sum(algebra: MatrixAlgebra, formula: Node) -> Iterator[Node]:
    """Σ aᵢ − Σ bᵢ as Σ (aᵢ − bᵢ)."""
    form = algebra.form(expands=False)
    whole = form.of(formula)
    sums = [
        word[0] for word in whole.terms if len(word) == 1 and isinstance(word[0], Reduction) and word[0].op == "sum"
    ]
    if len(sums) > 1 and len({each.span for each in sums}) == 1:
        own = Polynomial(whole.shape, {(each,): whole.terms[each,] for each in sums})
        content = own.content()
        body = total(whole.shape, (form.of(each.body).scaled(whole.terms[each,] / content) for each in sums))
        merged = form.monomial((Reduction("sum", gathered(body, algebra), sums[0].span),))
        yield gathered(merged.scaled(content) + (whole - own), algebra)


def as_squares(algebra: MatrixAlgebra, formula: Node) -> Iterator[Node]:
    """aᵀMa − 2aᵀMb + bᵀMb as (a − b)ᵀM(a − b), in a scalar."""
    form = algebra.form(expands=False)
    if not algebra.shapes.of(formula).is_scalar:
        return
    value = form.of(formula).value
    loops = {each: word for each in sorted(value.free_symbols, key=str) if (word := form.loops.get(each))}
    for pivot, (row, *middle, column) in ((each, word) for each, word in loops.items() if word[1:] and len(loops) > 2):
        if row != transpose(column) or not algebra.shapes.of(column).is_vector:
            continue
        if (weight := value.diff(pivot)).has(*loops) or weight == 0:
            continue
        vector = form.monomial((column,))
        for other in dict.fromkeys(end for word in loops.values() for end in (transpose(word[0]), word[-1])):
            is_fitting = other != column and algebra.shapes.of(other) == vector.shape
            if is_fitting and (cross := form.word((row, *middle, other)).value) in loops:
                vector += form.monomial((other,)).scaled(sympy.cancel(value.diff(cross) / weight / 2))
        weighted = form.multiplied(form.monomial(tuple(middle)), vector) if middle else vector
        rest = sympy.expand(value - weight * form.multiplied(form.transposed(vector, whole=False), weighted).value)
        if len(vector.terms) > 1 and len(rest.free_symbols & loops.keys()) < len(loops) - 2:
            square = form.of(Mul((transpose(form.tree(vector)), *middle, form.tree(vector))))
            yield form.tree(square.scaled(weight) + scalar(rest))
