"""Least squares, recognised in a product: the inverse of a sum of terms A^T*M*A, times a sum of terms A^T*M*b.

That is Call("fit", (the sum, and a side b or 0 for each of its terms)), which QR solves without forming either sum.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from symbayes.numeric.matrices.forms import MINUS, Forms, Term, held, is_call
from symbayes.syntax.tree import ONE, ZERO, Call, Div, Name, Node, Reduction, Text, add, call

Chain = tuple[Node, ...]


class Gram(NamedTuple):
    """rows^T * weight * metric * rows. The weight is a scalar or, with no metric, the diagonal of a matrix."""

    rows: Chain
    weight: Node
    metric: Chain


def grams(forms: Forms, matrix: Node) -> list[Gram]:
    return [_gram(forms, term) for term in forms.terms(matrix)]


def _gram(forms: Forms, term: Term) -> Gram:
    scalars, middle, rows = term.scalars, term.chain, Chain()
    while middle[1:] and not forms.diagonal(forms.dot(middle)) and forms.transposed(middle[0]) == middle[-1]:
        middle, rows = middle[1:-1], (middle[-1], *rows)
    if diagonal := forms.diagonal(forms.dot(middle)) if middle else ONE:
        return Gram(rows, forms.product(*scalars, diagonal), ())
    if rows and len(middle) == 1 and _is_projection(forms, middle[0]):
        return Gram((*middle, *rows), forms.product(*scalars), ())
    if middle[1:] or forms.is_spread(middle[0]):
        return Gram((), forms.product(*scalars), term.chain)
    return Gram(rows, forms.product(*scalars), middle)


def pooled(forms: Forms, term: Gram) -> Reduction | None:
    """The list over classes of which it is the sum, if each of those is a sum of Gram terms."""
    match term:
        case Gram((), _, (Call("fold", (Text("sum"), Reduction("list", body) as rows)),)):
            return rows if any(each.rows for each in grams(forms, body)) else None
    return None


def _is_projection(forms: Forms, matrix: Node) -> bool:
    """Whether it is I - ones*ones^T/n, which centres, or I - Z*inv(Z^T*Z)*Z^T."""
    size = forms.of(matrix).rows
    match forms.terms(matrix):
        case [Term((), (Call("identity"),)), Term(scalars, (first, *middle, last))] if forms.transposed(first) == last:
            if first == call("ones", size) and not middle:
                return scalars == (MINUS, Div(ONE, size))
            return scalars == (MINUS,) and middle == [call("inv", forms.product(last, first))]
    return False


def with_fits(forms: Forms, chain: Chain, varies: Callable[[Node], bool]) -> Chain:
    """The chain with each such product, on either side, as one factor. Nothing that `varies` goes into one."""
    for is_mirrored in (False, True):
        own = forms.reversed(chain) if is_mirrored else chain
        for place in reversed(range(len(own))):
            if is_call(own[place], "inv") and not varies(own[place]) and (found := _fit(forms, own[place:], varies)):
                own = (*own[:place], *found)
        chain = forms.reversed(own) if is_mirrored else own
    return chain


def _fit(forms: Forms, chain: Chain, varies: Callable[[Node], bool]) -> Chain | None:
    (matrix,), rest = chain[0].children(), chain[1:]
    terms = grams(forms, matrix)
    fixed = rest[: next((place for place, factor in enumerate(rest) if varies(factor)), len(rest))]
    if not fixed or forms.diagonal(matrix) or any(pooled(forms, term) for term in terms):
        return None
    end = min(range(len(fixed), 0, -1), key=lambda end: forms.guess(forms.of(fixed[end - 1]).columns))
    for taken, right in ((end, [Term((), fixed[:end])]), (1, forms.terms(fixed[0]))):
        sides, others = list[Node]([ZERO] * len(terms)), []
        for scalars, own in right:
            if (match := _side(forms, terms, own)) and not _is_vast(forms, terms[match[0]], match[1]):
                sides[match[0]] += forms.product(*scalars, *match[1])
            else:
                others.append(forms.product(*scalars, chain[0], held(forms.dot(own))))
        if any(term.rows and side != ZERO for term, side in zip(terms, sides, strict=True)):
            return held(add((call("fit", matrix, *sides), *others))), *rest[taken:]
    return None


def _is_vast(forms: Forms, term: Gram, side: Chain) -> bool:
    """Whether a square matrix with a row for each observation would have to be formed."""
    shape = forms.of(forms.dot(side))
    return bool(term.rows) and shape.rows == shape.columns != ONE and not isinstance(forms.dot(side), Name)


def _side(forms: Forms, terms: Sequence[Gram], chain: Chain) -> tuple[int, Chain] | None:
    """The term whose A^T*M starts the chain, and what follows that."""
    starts = [(*forms.reversed(term.rows), *term.metric) for term in terms]
    for place, start in sorted(enumerate(starts), key=lambda pair: -len(pair[1])):
        if chain[: len(start)] == start and chain[len(start) :]:
            return place, chain[len(start) :]
    return None
