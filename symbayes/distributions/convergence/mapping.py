"""The limit of a formula, from the roughest account of its statistics that settles it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import (
    AGGREGATES,
    Aggregate,
    Expr,
    Opaque,
    at_index,
    symbol,
    symbols_of,
    to_sympy,
    varies_with,
)
from symbayes.algebra.equality import canonical
from symbayes.algebra.expansions import Expander, Undetermined
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.logarithms import log_of, size
from symbayes.algebra.signs import sign
from symbayes.algebra.statistics import is_aggregate, over
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import Builder
from symbayes.distributions.convergence.approximation import Approximation, Statistic, drop_eventual
from symbayes.distributions.convergence.explaining import explain
from symbayes.distributions.convergence.means import of_mean
from symbayes.distributions.convergence.ranks import of_rank
from symbayes.distributions.convergence.sequences import of_variable
from symbayes.distributions.laws import law_of
from symbayes.distributions.space import Space, node_of
from symbayes.model.families.law import Law
from symbayes.syntax.tree import ZERO, Indexed, Name
from symbayes.syntax.walk import literal, mentions, substitute

_MOST_STATISTICS = 6


@dataclass(frozen=True, slots=True)
class Limiting:
    """A formula is asymptotically `value` times `growth`, which is 1 where it has a limit."""

    value: Expr  # in the variables of the approximation
    growth: Expr
    within: Approximation

    @property
    def is_random(self) -> bool:
        return not symbols_of(self.value).isdisjoint(self.within.variables)

    @property
    def normal(self) -> tuple[Expr, Expr] | None:
        """The mean and the variance, where it is a linear form in the central limit theorem's variables."""
        variances = self.within.variances
        slopes = {z: sympy.expand(self.value.diff(z)) for z in variances}
        mean = self.value.xreplace(dict.fromkeys(variances, sympy.S.Zero))
        is_linear = not self.value.has(sympy.Piecewise, sympy.floor, sympy.ceiling, sympy.sign)
        if not is_linear or any(symbols_of(each) & self.within.variables.keys() for each in (mean, *slopes.values())):
            return None
        return mean, tidy(sum_of(*(slope**2 * variances[z] for z, slope in slopes.items())), self.within.facts)

    @property
    def square(self) -> tuple[Expr, Expr] | None:
        """(Z, c) where it is a multiple of one normal variable's square, and so is c times a χ² variable."""
        for z, variance in self.within.variances.items():
            scale = tidy(self.value * variance / z**2, self.within.facts)
            if not scale.has(*self.within.variables):
                return z, scale
        return None

    def require_spread(self) -> None:
        """That the normal variables in it are not single points, or else that their linear form is none."""
        within = self.within
        used = {z: each for z, each in within.variances.items() if self.value.has(z)}
        if not (normal := self.normal):
            for variance in used.values():
                within.require_spread(variance)
        elif not any(sign(self.value.diff(z) ** 2 * each, within.facts).positive for z, each in used.items()):
            within.require_spread(normal[1])


def limit_of(work: Builder, expr: Expr, space: Space, n: Expr, given: Sequence[Statistic] = ()) -> Limiting:
    """`given` are parts of it that the caller accounts for. Raises Unworkable, or Diverges where a mean is missing."""
    drop_eventual(work, n, space.facts)
    expr = _in_means(expr, space)
    statistics = [*given, *_statistics(work, expr, space, n)]
    if given and statistics[1:]:
        raise Unworkable("symbayes cannot find the joint limit of an estimate with no formula and anything else")
    failures: list[Exception] = []
    for sharp in _choices(statistics):
        work.spend()
        within = Approximation(work.branch(), replace(space, facts=space.facts.plus(work.needs)), n)
        try:
            forms = {
                each.expr: (each.sharp if each in sharp and each.sharp else each.rough)(within) for each in statistics
            }
            drop_eventual(within.work, n, within.space.facts)
            value, order = within.expanded(partial(Expander.limit, expr=outside_sums(expr, forms)))
        except (Unworkable, Diverges) as failure:
            failures.append(failure)
            continue
        found = Limiting(value, Expander(n, space.facts).size(order), within)
        if order == 0 and found.is_random:
            explain(expr, forms, within)
        work.merge(within.work, space.facts)
        within.work = work
        return found
    missing = (each for each in failures if isinstance(each, Diverges))
    raise next(missing, min(reversed(failures), key=lambda each: isinstance(each, Undetermined)))


def _choices(statistics: Sequence[Statistic]) -> Iterator[tuple[Statistic, ...]]:
    """Of the statistics to write sharply, the fewest first, since each needs more moments."""
    if len(able := [each for each in statistics if each.sharp]) > _MOST_STATISTICS:
        return iter([(), tuple(able)])
    return (each for count in range(len(able) + 1) for each in combinations(able, count))


def _in_means(expr: Expr, space: Space) -> Expr:
    """With each sum multiplied out into means of plain terms, and each product as the exponential of a sum."""

    def opened(statistic: Aggregate) -> Expr:
        if statistic.op == "prod" and sign(statistic.body, space.facts).nonnegative:
            return sympy.exp(opened(statistic.taking("sum", log_of(statistic.body, space.facts))))
        whole = canonical(statistic, space.facts)
        sums = (each for each in statistics_in(whole) if each.op == "sum" and space.is_random(each))
        return outside_sums(whole, {each: each.size * as_mean(each) for each in sums})

    def as_mean(total: Aggregate) -> Expr:
        """In the index of its sample's law."""
        index = next((symbol(law.span.index) for law in space.laws_in(total) if law.span), total.index)
        return AGGREGATES["mean"](at_index(total.body, total.index, index), index, *total.args[2:])

    return space.context.in_sizes(outside_sums(expr, {each: opened(each) for each in statistics_in(expr)}))


def _statistics(work: Builder, expr: Expr, space: Space, n: Expr) -> list[Statistic]:
    whole = space.statistics_in(expr)
    rest = outside_sums(expr, {each: sympy.Dummy() for each in whole})
    singles = sorted((each for each in symbols_of(rest) if space.laws_in(each)), key=str)
    parts = sorted((*whole, *singles), key=lambda each: (_place(each), space.laws.index(space.laws_in(each)[-1])))
    found = []
    for part in parts:
        law = space.laws_in(part)[-1]
        sharing = [each for each in parts if not space.sources_of(each).isdisjoint(space.sources_of(part))]
        if all(_is_plain(each, space, n) for each in sharing):
            found.append(_of_sample(part, law, space, n))
        elif sharing != [part]:
            return [_by_exact_law(work, expr, space)]
        elif part == to_sympy(law.variable) and not (law.span or law.variables[1:] or space.parents(law)):
            found.append(of_variable(part, law) if _changes([law], n) else _fixed(part, law))
        else:
            found.append(_by_exact_law(work, part, space))
    return found


def _place(expr: Expr) -> tuple[int, int]:
    """Plain terms first, and order statistics from the outside in."""
    if isinstance(expr, Opaque) and isinstance(expr.node, Indexed):
        offset = to_sympy(expr.node.index).as_coeff_Add()[0]
        return 1, abs(int(offset))
    return 0, size(expr)


def _changes(laws: list[Law], n: Expr) -> bool:
    """Whether the law of one observation depends on n, or on its place in the sample."""
    blank = {variable: ZERO for law in laws for variable in law.variables}
    moving = [n.name, *(law.span.index for law in laws if law.span)]
    return any(mentions(substitute(each, blank), moving) for law in laws for each in (law.written, *law.support))


def _is_plain(expr: Expr, space: Space, n: Expr) -> bool:
    """Whether it is a statistic of like and independent terms over a whole sample, or one fixed element."""
    laws = space.ancestors(space.laws_in(expr))
    span, is_single = laws[0].span, len(laws) == len(laws[0].variables) == 1
    if span is None or any(law.span != span for law in laws) or _changes(laws, n):
        return False
    if not isinstance(expr, Aggregate):
        element = node_of(expr)
        return is_single and isinstance(element, Indexed) and (element.ranked or literal(element.index) is not None)
    others = symbols_of(expr.body) - {to_sympy(variable) for law in laws for variable in law.variables}
    is_alike = not any(each == n or varies_with(each, expr.index) or space.is_random(each) for each in others)
    is_whole = expr.args[1:] == over("sum", expr.body, span).args[1:] and expr.size.has(n)
    is_known = expr.op == "mean" or (is_single and expr.op in ("min", "max", "median"))
    return is_alike and is_whole and is_known and not statistics_in(expr.body)


def _of_sample(expr: Expr, law: Law, space: Space, n: Expr) -> Statistic:
    if is_aggregate(expr, "mean"):
        return of_mean(expr, law)
    if isinstance(expr, Aggregate) or expr.node.ranked:
        return of_rank(expr, law, Expander(n, space.facts))
    return _fixed(expr, law.element(expr.node.index))  # in the limit, one element says nothing of a statistic


def _fixed(expr: Expr, law: Law) -> Statistic:
    def same(within: Approximation) -> Expr:
        if law.density is None:
            raise Unworkable("it needs the whole law of a variable, and only its moments are given")
        letter = within.letter("W") if isinstance(law.variable, Indexed) else law.variable
        return within.variable(
            replace(law.map(partial(substitute, replacements={law.variable: letter})), variables=(letter,))
        )

    return Statistic(expr, same)


def _by_exact_law(work: Builder, expr: Expr, space: Space) -> Statistic:
    """For terms that are not alike or not independent."""
    try:
        found = law_of(work, expr, space, replace(space, points=(space.point(Name("T")),)).point())
    except Unworkable as failure:
        raise Unworkable(
            f"it is no function of means of like terms, and its exact law was not found ({failure})"
        ) from None
    return of_variable(expr, found.law, found.statistic)
