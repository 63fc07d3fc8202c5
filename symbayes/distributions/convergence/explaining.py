"""Names what an expansion did, as a teacher would: Slutsky's theorem, and the delta method with its derivatives."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.bridge import RELATIONS, Expr, to_sympy
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.equality import canonical_in_sums
from symbayes.algebra.expansions import Expander
from symbayes.algebra.factoring import factored
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.statistics import is_aggregate, is_rational
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.step import Step
from symbayes.distributions.convergence.approximation import Approximation
from symbayes.distributions.distribution import bounds_of
from symbayes.distributions.integration import probability
from symbayes.distributions.moments import Moments
from symbayes.distributions.working.quoting import weighed
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    Alias,
    Call,
    Derivative,
    Name,
    Node,
    Operator,
    Rel,
    add,
    call,
    equal,
    multiply,
    relation,
    tends,
)
from symbayes.syntax.walk import mentions, substitute

_NO_EXTREME = "it is no scaled extreme with a plain distribution function"
_ROUGH = (sympy.Abs, sympy.Min, sympy.Max, sympy.Piecewise, sympy.floor, sympy.ceiling, sympy.sign)


def explain(expr: Expr, forms: Mapping[Expr, Expr], within: Approximation) -> None:
    """`forms` has each statistic as the expansion took it. The limit does not rest on these steps."""
    with suppress(Unworkable, NotExpressible):
        rest = _by_slutsky(expr, forms, within)
        _by_delta_method(rest, {each: form for each, form in forms.items() if rest.has(each)}, within)
    sharp = {each: form for each, form in forms.items() if form.has(*within.variables) and form != each}
    if sharp and not all(form.has(*within.variances) for form in sharp.values()) and sharp.keys() != {expr}:
        tree, exact = within.context.tree, dict.fromkeys(sympy.Tuple(*sharp.values()).atoms(sympy.Dummy), 0)
        written = listed(relation(tree(each), "≈", tree(form.xreplace(exact))) for each, form in sharp.items())
        reason = "So {}, with {}. Put that in, and let {} grow."
        within.work.step(say(reason, written, within.described(*sharp.values()), Name(within.n.name)))


def _constant_limit(expr: Expr, forms: Mapping[Expr, Expr], within: Approximation) -> Expr | None:
    with suppress(Unworkable):
        expander = Expander(within.n, within.limit_space.facts, within.variables)
        value = expander.finite(outside_sums(expr, forms))
        return None if value.has(*within.variables) or expander.needs else value
    return None


def _by_slutsky(expr: Expr, forms: Mapping[Expr, Expr], within: Approximation) -> Expr:
    """The formula with each random factor that tends to a constant replaced by that."""
    kept = []
    for factor in sympy.Mul.make_args(expr):
        base, power = (1 / factor, -1) if factor.is_Pow and factor.exp.is_negative else (factor, 1)
        if expr.is_Mul and base.has(*forms) and (value := _constant_limit(base, forms, within)) not in (None, 0):
            reason = "By the continuous mapping theorem this factor has a limit. By Slutsky's, that may stand for it."
            inside, root = base.as_base_exp()
            shown = within.neat(without_means(inside))
            shown = call("sqrt", shown) if root == sympy.S.Half else within.neat(without_means(base))
            within.work.step(say(reason), within.claim(shown, value))
            factor = value**power
        kept.append(factor)
    return product_of(*kept)


def _by_delta_method(expr: Expr, forms: Mapping[Expr, Expr], within: Approximation) -> None:
    """For a power of n times a function g of asymptotically normal statistics."""
    letters: dict[Expr, Expr] = {}
    centres: dict[Expr, Expr] = {}
    for each in forms:
        letters[each] = replace(within.space, points=tuple(letters.values())).point()
        if (centre := _constant_limit(each, forms, within)) is None or not forms[each].has(*within.variances):
            return None
        centres[letters[each]] = centre
    moving = (each for each in sympy.Mul.make_args(outside_sums(expr, letters)) if each.has(*centres))
    if (function := product_of(*moving)).has(within.n):
        function = Expander(within.n, within.facts).finite(function)
    function = function.as_independent(*centres, as_Add=True)[1]
    if not centres or function.has(*_ROUGH) or (len(centres) == 1 and not function.diff(*centres).has(*centres)):
        return None
    if len(centres) == 1 and not factored(function / (next(iter(centres)) - sum(centres.values())) ** 2).has(*centres):
        return None  # a square is its own Taylor series
    if any(function.diff(*by).xreplace(centres).has(sympy.zoo, sympy.nan) for u in centres for by in ([u], [u, u])):
        return None
    tree, variables = within.context.tree, tuple(Name(each.name) for each in centres)
    letter = within.context.fresh("g", "h").id
    g = Alias(Call(letter, variables), tree(function))
    reason = say("For the delta method, let {}, and differentiate.", equal(g, g.meaning))
    statistics: dict[Node, Node] = {tree(u): tree(each) for each, u in letters.items()}
    there = Call(letter, tuple(map(within.neat, centres.values())))
    point = listed(equal(tree(u), within.neat(each)) for u, each in centres.items())
    for order in (1, 2):
        values, terms = [], []
        for by in combinations_with_replacement(centres, order):
            slope = function.diff(*by)
            values.append(tidy(slope.xreplace(centres), within.facts))
            if values[-1] != 0:
                is_square = by[1:] == by[:1]
                gaps = [statistics[tree(u)] - within.neat(centres[u]) for u in by]
                gap = gaps[0] ** 2 if is_square else multiply(gaps)
                weight = within.neat(values[-1] / (1 + is_square))
                terms.append(weighed(weight, gap))
            label = (
                Derivative(g, tree(by[0]), order)
                if len({*by}) == 1
                else Derivative(Derivative(g, tree(by[0])), tree(by[1]))
            )
            within.work.step(reason, equal(label, within.neat(slope)))
        if any(each != 0 for each in values):
            change = substitute(g.shown, statistics) - there
            return within.work.step(say("By Taylor's theorem at {}, {}.", point, relation(change, "≈", add(terms))))
        reason = say("The first order vanishes at {}, so go to the second.", point)
    return None


def of_extreme(within: Approximation, formula: Node, expr: Expr, limit: Law | None) -> list[Step]:
    """A book's steps to the limit law of a scaled least or greatest observation. Raises Unworkable for any other."""
    space, tree, held = within.space, within.context.tree, sympy.Dummy(real=True)
    extreme, *others = space.statistics_in(expr) or [expr]
    if others or not (is_aggregate(extreme, "min", "max") and limit):
        raise Unworkable(_NO_EXTREME)
    (law, *_), line = space.laws_in(extreme), outside_sums(expr, {extreme: held})
    is_plain = extreme.body == to_sympy(law.variable) and law.span and not mentions(law.written, [law.span.index])
    slope = slope_of(line, held) if is_plain and not (space.is_random(line) or space.parents(law)) else None
    if slope is None or not (way := sign(slope, within.facts).side):
        raise Unworkable(_NO_EXTREME)
    t, own = space.point(Name("T")), "<=" if is_aggregate(extreme, "max") else ">="
    op, level = own if way > 0 else {"<=": ">=", ">=": "<="}[own], sympy.expand((t - line.xreplace({held: 0})) / slope)
    one, where = _tail(law, own, held, within.facts)
    there = tidy(sympy.expand(one.xreplace({held: level})), within.facts)
    count, bound = tree(extreme.size), tree(level)
    each = Operator("P", (relation(law.variable, own, bound),))
    claim = equal(Operator("P", (relation(formula, op, tree(t)),)), each**count, tree(sympy.expand(there)) ** count)
    first = say(
        "{} just when every observation is {} {}, and they are independent.",
        relation(formula, op, tree(t)),
        "at most" if own == "<=" else "at least",
        bound,
    )
    a, n = within.context.fresh("a", "c"), tree(within.n)
    last = say(
        "As {} grows, {} → {}. So the probability tends to {}, which identifies the limit.",
        n,
        (1 - a / n) ** n,
        call("exp", -a),
        within.neat(_tail(limit, op, held, within.facts)[0].xreplace({held: t})),
    )
    return [Step(first, claim, bounds_of(within.context, bound, where)), Step(last, tends(formula, limit.written))]


def _tail(law: Law, op: str, point: Expr, facts: Facts) -> tuple[Expr, Range]:
    """The probability on one side of a point inside the law's range, and that range."""
    where, x = range_of(law.variable, law.support, facts), to_sympy(law.variable)
    found = probability(RELATIONS[op](x, point, evaluate=False), law, inside(point, where, facts))
    if law.discrete or found.conditions or found.value.has(sympy.Piecewise, sympy.erf, Cdf):
        raise Unworkable(_NO_EXTREME)
    return found.value, where


def by_chebyshev(within: Approximation, formula: Node, expr: Expr, limit: Node) -> list[Step]:
    """The weak law of large numbers, where that is the question: for one variable, or given only two moments."""
    laws = within.space.laws_in(expr)
    if len(laws) != 1 or (laws[0].span and (laws[0].density or not is_aggregate(expr, "mean"))):
        return []
    context, margin = within.context, within.context.fresh("epsilon", "c")
    try:
        moments = Moments(work := within.work.branch(), replace(within.space, facts=within.facts))
        mean, variance = moments.by_short_road(formula), moments.by_short_road(formula, formula)
        if work.needs or mean != to_sympy(limit) or Expander(within.n, within.facts).finite(variance) != 0:
            return []
    except Unworkable:
        return []
    chance = Operator("P", (relation(call("abs", formula - limit), ">=", margin),))
    ratio = context.neat(variance / to_sympy(margin) ** 2)
    bound = Rel((chance, Operator("Var", (formula,)) / margin**2, ratio), ("<=", "="))
    positive = relation(margin, ">", 0)
    last = say("That tends to 0 as {} grows, which is convergence in probability.", context.tree(within.n))
    return [
        *work.steps,
        Step(say("By Chebyshev's inequality, for any {}:", positive), bound, (positive,)),
        Step(last, tends(formula, limit)),
    ]


def in_sample_means(within: Approximation, formula: Node) -> list[Step]:
    """Σ(x - x̄)²/n as the mean of x² less x̄², whose limits are the ones that were found."""
    expr = to_sympy(formula)
    if expr.is_Pow and is_aggregate(product := expr.base, "prod") and expr.exp * product.size == 1:
        logarithms = within.context.tree(product.taking("mean", sympy.log(product.body)))
        return [Step(say("Write it in that mean."), equal(formula, call("exp", logarithms)))]
    if not (is_rational(expr) and any(statistics_in(each.body) for each in statistics_in(expr))):
        return []
    expanded = canonical_in_sums(expr, within.facts)
    means = {each: each.size * each.taking("mean", each.body) for each in statistics_in(expanded) if each.op == "sum"}
    terms = [factored(each) for each in sympy.Add.make_args(sympy.expand_mul(outside_sums(expanded, means)))]
    scales = [outside_sums(each, dict.fromkeys(statistics_in(each), sympy.S.One)) for each in terms]
    common = min(scales, key=lambda each: each.could_extract_minus_sign())
    common = common if all(factored(each / common) in (1, -1) for each in scales) else sympy.S.One
    shown = within.context.tree(common) * within.context.tree(sympy.Add(*(factored(each / common) for each in terms)))
    is_short = size(to_sympy(shown)) <= 3 * size(expr)
    return [Step(say("Write it in those means."), equal(formula, shown))] * is_short
