"""Showing that a mean exists before its integrals are taken one after another."""

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Aggregate, Expr
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.intervals import range_of
from symbayes.algebra.logarithms import absolute
from symbayes.algebra.signs import sign
from symbayes.derivation.builder import Builder
from symbayes.distributions.expectation import expect
from symbayes.distributions.reduction import require_elements
from symbayes.distributions.space import Space, terms_of


def require_integrable(work: Builder, expr: Expr, space: Space) -> None:
    """Integrals may be taken one after another only if the mean of the absolute value is finite (Fubini)."""
    if _is_bounded(expr, space) or sign(expr, space.facts).side:
        return
    cores = [core for core in terms_of(expr, space) if not _is_bounded(core, space)]
    require_elements(elements := work.branch(), expr, space)  # as every bound does
    for core in cores:
        size = product_of(*(factor for factor in sympy.Mul.make_args(core) if not _is_bounded(factor, space)))
        bounds = [size] if sign(size, space.facts).side else [size**2, absolute(size, space.facts)]
        proofs = []
        for bound in bounds:
            try:
                expect(proof := work.branch(), bound, space)
            except Unworkable:
                continue
            except Diverges:
                if bound is bounds[-1] and size == core and len(cores) == 1:
                    raise
                continue
            proofs.append(proof)
            if set(proof.needs) <= set(elements.needs):
                break
        if not proofs:
            raise Unworkable("symbayes cannot show that the mean exists")
        work.merge(proofs[-1], space.facts, steps=False)


def _is_bounded(expr: Expr, space: Space) -> bool:
    if not space.is_random(expr) or isinstance(
        expr, sympy.sin | sympy.cos | sympy.atan | sympy.tanh | sympy.erf | sympy.sign
    ):
        return True
    if expr.is_Symbol:
        laws = space.laws_in(expr) or [law for law in space.context.model.priors if expr.name in law.names]
        ranges = (range_of(law.variable, law.support, space.facts) for law in laws if not law.variables[1:])
        return any(each.is_bounded and _is_bounded(each.low + sympy.Abs(each.high), space) for each in ranges)
    if expr.is_Pow:
        return (
            not space.is_random(expr.exp) and sign(expr.exp, space.facts).nonnegative and _is_bounded(expr.base, space)
        )
    parts = [piece for piece, _ in expr.args] if expr.is_Piecewise else expr.args
    is_continuous = isinstance(expr, sympy.Add | sympy.Mul | sympy.Abs | sympy.Min | sympy.Max | sympy.exp | Aggregate)
    return (is_continuous or expr.is_Piecewise) and all(_is_bounded(part, space) for part in parts)
