"""Rules for samples: a few elements, polynomials in sums, and sums term by term."""

import sympy

from symbayes.algebra.bridge import Expr, Opaque, moves, opaque
from symbayes.algebra.factoring import factored
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Fact, is_integer, sign
from symbayes.algebra.statistics import is_aggregate
from symbayes.algebra.sums import outside_sums, total
from symbayes.derivation.builder import Builder
from symbayes.distributions.cumulants import PolynomialMeans
from symbayes.distributions.expectation import Mean, expect, note
from symbayes.distributions.reduction import require_elements, short_samples_in_full, with_distinct_elements
from symbayes.distributions.space import Space
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Indexed, Name
from symbayes.syntax.walk import substitute


def by_elements(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """A few elements of a sample are so many single variables."""
    laws = space.ancestors(space.laws_in(expr))
    if space.statistics_in(expr) or not any(law.span for law in laws):
        return None
    apart = with_distinct_elements(work, expr, space)
    require_elements(work, expr, space)
    return expect(work, expr, apart)


def by_cumulants(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """A polynomial in sums over samples of any size, and in single variables."""
    laws = {law.names[0]: law for law in space.laws_in(expr)}
    if any(law.variables[1:] or (isinstance(law.variable, Indexed) and not law.span) for law in laws.values()):
        return None
    diverging: dict[Expr, tuple[Expr, Diverges]] = {}

    def moment(core: Expr, _: Expr) -> Expr:
        try:
            return note(work, core, expect(work, core, space), space)
        except Diverges as reason:
            diverging[infinite := sympy.Dummy(real=True)] = core, reason
            return infinite

    def is_power_of_product(part: Expr) -> bool:
        """Such as the geometric mean, which is a product of independent powers."""
        is_product = part.is_Pow and is_aggregate(part.base, "prod")
        return is_product and not space.is_random(part.exp) and sign(part.base.body, space.facts).nonnegative

    means = PolynomialMeans({name: law.span for name, law in laws.items()}, moment)
    statistics = space.statistics_in(expr)
    if (
        not statistics
        or (value := means.of(expr.replace(is_power_of_product, lambda each: each.base.of(each.base.body**each.exp))))
        is None
    ):
        return None
    if diverging:
        # Infinite moments cannot cancel if they are powers of one thing, and one of them is left in the result.
        bases = {core.as_base_exp()[0] for core, _ in diverging.values()}
        if len(bases) == len({plain(law.variable) for law in space.laws_in(*bases)}) and factored(value).has(
            *diverging
        ):
            raise next(iter(diverging.values()))[1]
        raise Unworkable("the means of its terms do not exist")
    require_elements(work, expr, space)
    work.prefer((Fact(a - b, "!=") for a, b in sorted(means.distinct, key=str)), space.facts)
    held = sympy.Dummy()
    line = outside_sums(expr, {statistics[0]: held})
    if not (space.is_random(line) or space.statistics_in(statistics[0].args[0]) or slope_of(line, held) is None):
        return Mean(tidy(value, space.facts), say("The mean of a sum is the sum of the means"))
    how = say("Expand it over the indices. Factors with different indices are independent, so their means multiply")
    return Mean(tidy(value, space.facts), how)


def term_by_term(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """The mean of a sum over a sample is the sum of its terms' means, whatever elements each term holds."""
    if not is_aggregate(expr, "sum") or space.statistics_in(expr.body):
        return None
    for atom in sorted(expr.body.atoms(Opaque), key=str):
        for end in expr.args[2:] if moves(atom, expr.index) else ():
            element = substitute(atom.node, {Name(expr.index.name): work.context.tree(end)})
            require_elements(work, opaque(element), space)
    inner = work.branch()
    each = expect(inner, expr.body, space).value
    if any(moves(fact.expr, expr.index) and not fact.expr.has(Opaque) for fact in inner.needs):
        raise Unworkable("the terms of the sum share elements")
    work.merge(inner, space.facts, steps=False)
    return Mean(total(each, expr, space.facts), say("The mean of a sum is the sum of the means"))


def element_by_element(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """A short sample of stated size, element by element."""
    changed = short_samples_in_full(expr, space)
    return expect(work, changed, space) if changed != expr and not space.statistics_in(changed) else None


def by_product(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """A power with a sum over a sample for its exponent is a product of independent factors, as in E[exp(t Σx)]."""
    (base, power), held = without_means(expr).as_base_exp(), sympy.Dummy(real=True)
    total, *others = space.statistics_in(power) or [held]
    if others or space.is_random(base) or not is_aggregate(total, "sum"):
        return None
    line = outside_sums(power, {total: held})
    if space.is_random(line) or (slope := slope_of(line, held)) is None:
        return None
    if not (sign(base, space.facts).positive or all(is_integer(each, space.facts) for each in (slope, total.body))):
        return None
    found = by_cumulants(work, total.taking("prod", base ** (slope * total.body)), space)
    how = say("It is a product of one factor for each observation. They are independent, so their means multiply")
    return found and Mean(tidy(base ** line.xreplace({held: 0}) * found.value, space.facts), how)
