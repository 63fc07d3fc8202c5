"""Given a statistic that treats like observations alike, each of them has the same mean."""

from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, Opaque, at_index, moves, symbols_of, to_sympy
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.linearity import linear_parts, slope_of
from symbayes.algebra.signs import sign
from symbayes.algebra.statistics import is_aggregate
from symbayes.algebra.sums import outside_sums
from symbayes.derivation.builder import Builder
from symbayes.distributions.expectation import Mean, quietly
from symbayes.distributions.reduction import is_symmetric, require_elements
from symbayes.distributions.space import PointMass, Space, terms_of
from symbayes.distributions.statistic_laws import in_plain_statistics
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Indexed


def by_symmetry(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """E[h(x₁) | Σ h(xᵢ) = t] is t/n, whatever the law."""
    given = _given_sum(space)
    if given is None:
        return None
    statistic, value = given
    (law,), x = space.laws_in(statistic), to_sympy(space.laws_in(statistic)[0].variable)
    plain_space = replace(space, weight=None, given=space.unweighted or ())
    held, shares = sympy.Dummy(real=True), {}
    expr = outside_sums(in_plain_statistics(without_means(expr), space), {statistic: held})
    for element in (atom for atom in symbols_of(expr) if isinstance(atom, Opaque) and law in space.laws_in(atom)):
        if isinstance(element.node, Indexed) and not element.node.ranked and not moves(element, statistic.index):
            shares[statistic.body.xreplace({x: element})] = held / statistic.size
    parts = terms_of(expr, space)
    if not all(core == 1 or core in shares for core in parts):
        return None
    if parts.keys() - {1}:
        require_elements(work, expr, space)
        try:
            quietly(work, statistic.body, plain_space)  # the mean must exist
        except (Diverges, Unworkable):
            return None
    found = sum_of(*(coefficient * shares.get(core, core) for core, coefficient in parts.items()))
    how = "By symmetry every term of {} has the same mean given that sum, and together they make it up"
    how = how if parts.keys() - {1} else "{} is given"
    return Mean(tidy(found.xreplace({held: value}), space.facts), say(how, work.context.tree(statistic)))


def by_one_element(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Given symmetric statistics, the mean of a sum is n times that of its first term."""
    if space.weight is None or space.joint or not space.statistics_in(expr):
        return None
    weight = in_plain_statistics(without_means(space.weight), space)
    given, laws = space.statistics_in(weight), space.laws_in(weight)
    if len(laws) != 1 or space.is_random(outside_sums(weight, {each: sympy.Dummy() for each in given})):
        return None
    (law,) = laws
    if not all(isinstance(each, Aggregate) and is_symmetric(each, law) for each in given):
        return None
    expr = in_plain_statistics(without_means(expr), space)
    sums = [each for each in space.statistics_in(expr) if each not in given]
    held = {each: sympy.Dummy(real=True) for each in (*sums, *given)}
    line, free = outside_sums(expr, held), [held[each] for each in sums]
    if not sums or law.span is None or not all(is_aggregate(each, "sum") and is_symmetric(each, law) for each in sums):
        return None
    if space.is_random(line) or linear_parts(line, free.__contains__).keys() - {1, *free}:
        return None
    first = to_sympy(law.span.low)
    inner = quietly(
        work, outside_sums(expr, {each: each.size * at_index(each.body, each.index, first) for each in sums}), space
    )
    return Mean(
        inner.value, say("By symmetry every term of a sum has the same mean given that, so take the first for all")
    )


def _given_sum(space: Space) -> tuple[Aggregate, Expr] | None:
    """The sum over a sample and its value, if that is all that is given."""
    weight = space.weight
    if weight is None or space.joint:
        return None
    event = weight.args[0].cond if weight.is_Piecewise and [piece for piece, _ in weight.args] == [1, 0] else weight
    if not isinstance(event, PointMass | sympy.Eq):
        return None
    gap, held = in_plain_statistics(without_means(event.args[0] - event.args[1]), space), sympy.Dummy(real=True)
    statistic = next(iter(space.statistics_in(gap)), None)
    if not is_aggregate(statistic, "sum"):
        return None
    (law, *others), line = space.laws_in(statistic), outside_sums(gap, {statistic: held})
    if others or space.is_random(line):
        return None
    slope = slope_of(line, held)
    if not is_symmetric(statistic, law) or slope is None or not sign(slope, space.facts).nonzero:
        return None
    return statistic, -line.xreplace({held: sympy.S.Zero}) / slope
