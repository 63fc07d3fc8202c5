"""Linear inequalities that a monomial satisfies because of its shape: a sum, a product, a floor, an exponential."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Protocol

import sympy

from symbayes.algebra.arithmetic import difference_of, product_of, quotient_of, sum_of
from symbayes.algebra.bridge import Aggregate, Expr
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.forms import Sign, row_of, rows_for, split_off
from symbayes.algebra.inequalities import Row


class Known(Protocol):
    rows: Mapping[Expr, Sequence[Row]]  # the facts, by the monomials in them
    indices: frozenset[Expr]

    def sign(self, expr: Expr) -> Sign: ...


def lemmas(monomial: Expr, known: Known) -> Iterator[Row]:
    if isinstance(monomial, Aggregate):
        yield from _of_statistic(monomial, known)
    elif isinstance(monomial, Cdf) and not monomial.is_number:
        yield row_of(1 - monomial, is_inside(monomial, 1, known.sign))
    elif monomial.is_number:
        if (low := sympy.floor(monomial.evalf(30) * 10**9)).is_Integer:
            yield from (row_of(monomial - (low - 1) / 10**9), row_of((low + 2) / 10**9 - monomial))
    elif isinstance(monomial, sympy.exp):
        yield from rows_for(_less_one(monomial), known.sign(monomial.exp))
    elif isinstance(monomial, sympy.floor | sympy.ceiling):
        gap = (monomial.args[0] - monomial) * (1 if isinstance(monomial, sympy.floor) else -1)
        yield from (row_of(gap), row_of(1 - gap, True))
    elif isinstance(monomial, sympy.erf | sympy.tanh | sympy.sin | sympy.cos):
        strict = isinstance(monomial, sympy.erf | sympy.tanh)
        yield from (row_of(1 - monomial, strict), row_of(1 + monomial, strict))
    elif monomial.is_Pow and known.sign(monomial.base).nonnegative:
        yield from rows_for(_less_one(monomial), known.sign(monomial.exp) * known.sign(_less_one(monomial.base)))


def is_inside(function: Cdf, side: int, sign: Callable[[Expr], Sign]) -> bool:
    """Whether a continuous law has some mass below the bound (side 0), or above it (side 1)."""
    end = function.ends[side]
    return not function.law.discrete and bool(end.is_infinite or sign((-1) ** side * (function.bound - end)).positive)


def are_exclusive(first: Expr, second: Expr) -> bool:
    """Whether two events plainly exclude each other, as x = 1 and x = 2 do."""

    if isinstance(first, sympy.Or) or isinstance(second, sympy.Or):
        return all(are_exclusive(a, b) for a in sympy.Or.make_args(first) for b in sympy.Or.make_args(second))
    own, other = (
        {
            each.lhs: each.rhs
            for each in sympy.And.make_args(event)
            if isinstance(each, sympy.Eq) and each.rhs.is_Rational
        }
        for event in (first, second)
    )
    return any(own.get(variable, level) != level for variable, level in other.items())


def count_lemmas(monomials: Iterable[Expr]) -> Iterator[Row]:
    """The counts of events that exclude each other add up to no more than the sample's size."""
    counts: dict[Expr, Expr] = {}
    for each in monomials:
        if isinstance(each, Aggregate) and each.op == "sum" and each.args[2] == 1 and each.body.is_Piecewise:
            (value, event), *others = each.body.args
            fits = (each.args[1:] == other.args[1:] and are_exclusive(event, case) for other, case in counts.items())
            if value == 1 and others == [(0, True)] and all(fits):
                counts[each] = event
    if len(counts) > 1:
        yield row_of(next(iter(counts)).size - sum_of(*counts))


def product_lemmas(monomial: Expr, known: Known) -> Iterator[Row]:
    """A short fact about one factor, times the other factors where their sign is known."""
    for factor, others in _cofactors(monomial):
        rows = [row for row in known.rows.get(factor, ()) if 1 < len(row.form) + bool(row.constant) < 4]
        if isinstance(factor, Aggregate):
            rows += _of_statistic(factor, known)
            if factor.op in ("min", "max") and others == factor.size:
                yield row_of(factor.taking("sum", factor.body) - monomial).times(1 if factor.op == "min" else -1)
        elif isinstance(factor, sympy.polygamma) and factor.args[0] == 1 and known.sign(factor.args[1]).positive:
            rows.append(row_of(factor - 1 / factor.args[1], True))
        if rows and (side := known.sign(others)).side:
            for row in rows:
                terms = ((product_of(term, others), side.side * value) for term, value in _terms(row))
                yield _row(terms, row.strict and side.nonzero, row.because | side.because)


def _of_statistic(statistic: Aggregate, known: Known) -> Iterator[Row]:
    """What holds for each element holds for their sum, and for the least, the greatest and the middle one."""
    body, index = statistic.body, statistic.index
    if statistic.op == "prod" or not (statistic.args[2] == 1 or known.sign(statistic.size).positive):
        return
    rows = list(known.rows.get(body, ()))
    if not body.is_Symbol and not isinstance(body, sympy.log) and not (body.is_Pow and body.base.is_Add):
        rows += rows_for(rest := difference_of(sympy.S.One, body), known.sign(rest))
    for row in rows:
        terms = [(*split_off(term, index), value) for term, value in _terms(row)]
        if statistic.op == "sum":
            lifted = [(product_of(c, statistic.size if core == 1 else statistic.of(core)), v) for c, core, v in terms]
        elif all(core in (1, body) for _, core, _ in terms):
            lifted = [(c if core == 1 else product_of(c, statistic), value) for c, core, value in terms]
        else:
            continue
        yield _row(lifted, row.strict, row.because)
    if statistic.op == "median":
        yield from (
            row_of(statistic - statistic.taking("min", body)),
            row_of(statistic.taking("max", body) - statistic),
        )
    elif statistic.op != "sum" and index in known.indices:
        yield row_of(body - statistic).times(1 if statistic.op == "min" else -1)


@lru_cache(maxsize=4096)
def _cofactors(monomial: Expr) -> list[tuple[Expr, Expr]]:
    parts = sympy.Mul.make_args(monomial)
    found = (part.base if part.is_Pow and part.exp.is_Integer and part.exp.p > 0 else part for part in parts)
    return [(factor, quotient_of(monomial, factor)) for factor in found if factor != monomial and not factor.is_Pow]


def _less_one(expr: Expr) -> Expr:
    return sum_of(expr, sympy.S.NegativeOne)


def _terms(row: Row) -> list[tuple[Expr, int]]:
    return [*row.form.items(), *([(sympy.S.One, row.constant)] if row.constant else [])]


def _row(terms: Iterable[tuple[Expr, int]], strict: bool, because: frozenset) -> Row:
    pairs = list(terms)
    form = dict(pairs)
    if len(form) < len(pairs) or any(term.is_Add or term.as_coeff_Mul()[0] is not sympy.S.One for term in form):
        return row_of(sum_of(*(product_of(sympy.Integer(value), term) for term, value in pairs)), strict)._replace(
            because=because
        )
    constant = form.pop(sympy.S.One, 0)
    return Row(form, constant, strict, because)
