"""Sums that a label or a condition on the data splits in two, which is how y² = y comes to be used."""

from collections.abc import Collection

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, indicator, moves, settled
from symbayes.algebra.signs import Facts
from symbayes.algebra.sums import outside_sums, statistics_in, total


def split_by_labels(expr: Expr, labels: Collection[Expr], facts: Facts) -> Expr:
    """Σ f(y) as Σ (y f(1) + (1 - y) f(0)), where f has a power of a label, or cases, in it."""
    found = {each: _split(each, labels, facts) for each in statistics_in(expr) if each.op == "sum"}
    return outside_sums(expr, found)


def _split(over: Aggregate, labels: Collection[Expr], facts: Facts) -> Expr:
    body = over.body
    if body.has(Aggregate):
        return over
    choices = body.atoms(sympy.Piecewise)
    powers = (each.base for each in body.atoms(sympy.Pow) if each.exp.is_Integer and each.exp > 0)
    tested = {*powers, *(atom for each in choices for _, case in each.args for atom in case.free_symbols)}
    for label in sorted((each for each in labels if tested & {each, 1 - each}), key=str):
        one, zero = (body.xreplace({label: value}) for value in (sympy.S.One, sympy.S.Zero))
        body = label * one + (1 - label) * zero
    cases = {case for each in body.atoms(sympy.Piecewise) for _, case in each.args} - {sympy.true}
    case = min(cases, key=str, default=None)
    if case is not None and cases <= {case, ~case} and moves(case, over.index):
        holds, fails = (settled(body, {case: truth, ~case: ~truth}) for truth in (sympy.true, sympy.false))
        body = indicator(case) * holds + indicator(~case) * fails
    is_same = body == over.body and 1 - body not in labels
    return over if is_same or body.has(sympy.zoo, sympy.nan) else total(body, over, facts, powers=False)
