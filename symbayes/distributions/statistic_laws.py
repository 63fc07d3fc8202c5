"""The standard laws of one statistic: a normal sample's spread, an order statistic, or a sum of independent terms."""

from collections.abc import Sequence

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, at_index, symbol
from symbayes.algebra.equality import canonical_in_sums, extreme_of
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.sums import joined, outside_sums, rebuilt, statistics_in, total
from symbayes.derivation.builder import Builder
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.normal_samples import of_remainder, spread_of
from symbayes.distributions.order_laws import of_rank
from symbayes.distributions.space import Space
from symbayes.distributions.sum_laws import of_sum


def law_of_statistic(work: Builder, expr: Expr, space: Space) -> Distribution:
    """The law of a new variable, of which `expr` is a linear function. Raises Unworkable."""
    for rule in (_of_spread, of_rank, of_sum):
        if found := rule(work, expr, space):
            return found
    raise Unworkable("symbayes cannot find the law of the statistic")


def _of_spread(work: Builder, expr: Expr, space: Space) -> Distribution | None:
    law, *others = space.laws_in(expr)
    return None if others or expr != spread_of(law) else of_remainder(work, expr, law, 1, space)


def in_spread(expr: Expr, spread: Aggregate, held: Expr, space: Space) -> tuple[Expr, Aggregate]:
    """The formula with `held` for a normal sample's spread wherever its sum of squares occurs, and the sample's sum."""
    whole = spread.of(statistics_in(spread.body)[0].body)
    opened = _in_own_indices(canonical_in_sums(expr, space.facts), space)
    body = outside_sums(opened, {whole.of(whole.body**2): held + whole**2 / whole.size})
    return sympy.bottom_up(body, lambda part: factored(part) if part.is_Add else part), whole


def in_plain_statistics(expr: Expr, space: Space) -> Expr:
    """With constants, and statistics inside others, brought out; but Σ(x - μ)² stays whole."""
    if not isinstance(expr, Aggregate):
        return rebuilt(expr, lambda part: in_plain_statistics(part, space)) if expr.args else expr
    if not space.is_random(expr):
        return expr
    if expr.op in ("min", "max", "median"):
        return extreme_of(expr, space.facts)
    if expr.op == "sum" and not space.statistics_in(expr.body):
        return total(expr.body, expr, space.facts, powers=False)
    return _in_own_indices(canonical_in_sums(expr, space.facts), space)


def _in_own_indices(expr: Expr, space: Space) -> Expr:
    """The canonical form calls every index i, but a law is found in its sample's own."""
    changes = {}
    for each in statistics_in(expr):
        own = {symbol(law.span.index) for law in space.laws_in(each) if law.span}
        if len(own) == 1 and (index := own.pop()) != each.index and not statistics_in(each.body):
            changes[each] = each.func(at_index(each.body, each.index, index), index, *each.args[2:])
    return outside_sums(expr, changes)


def one_linear_form(expr: Expr, atoms: Sequence[Expr]) -> tuple[Expr, Expr, Expr] | None:
    """A linear form in all the atoms, the formula as a function of it alone, and the symbol that stands for it."""
    dummies = {atom: sympy.Dummy(real=True) for atom in atoms}
    body, held, first = outside_sums(expr, dummies), sympy.Dummy(real=True), dummies[atoms[0]]
    varies = {held, *dummies.values()}.__contains__

    def opened(part: Expr) -> Expr:
        if part.is_Relational:
            return part.func(opened(part.lhs - part.rhs), ZERO, evaluate=False)
        return joined({core: factored(each) for core, each in linear_parts(part, varies, powers=False).items()})

    for part in sympy.preorder_traversal(body):
        parts = (
            linear_parts(part.lhs - part.rhs if part.is_Relational else part, varies)
            if part.is_Add or part.is_Relational
            else {}
        )
        if parts.keys() - {ONE} == {*dummies.values()}:
            way = -1 if parts[first].could_extract_minus_sign() else 1
            slopes = {atom: way * parts[dummy] for atom, dummy in dummies.items()}
            rest = sum_of(*(slopes[atom] * dummies[atom] for atom in atoms[1:]))
            changed = body.replace(lambda each: each.is_Relational, opened)
            changed = changed.xreplace({first: (held - rest) / slopes[atoms[0]]})
            changed = changed.replace(lambda each: each.is_Add or each.is_Relational, opened)
            return None if changed.has(*dummies.values()) else (joined(slopes), changed, held)
    return None
