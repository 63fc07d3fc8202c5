"""Linear hypotheses about the means of normal data, where the likelihood ratio reduces to z, t, χ² or F."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import Fact
from symbayes.algebra.statistics import in_centred_sums
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.algebra.textbook import abbreviated
from symbayes.derivation.builder import Builder
from symbayes.derivation.context import Context
from symbayes.distributions.integration import expectation
from symbayes.distributions.likelihood import log_likelihood
from symbayes.inference.estimators import estimates
from symbayes.inference.factorisation import separated
from symbayes.inference.monotone_maps import direction
from symbayes.inference.testing.hypotheses import Hypotheses, gap_of, unknowns_in
from symbayes.inference.testing.likelihood_ratio import Fit, best_fit, fit_under, label, ratio_of, shown_ratio
from symbayes.inference.testing.pivots import STANDARD_NORMAL, VARIABLE, Pivot, TestStatistic
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.chances import both
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Phrase, listed, say
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import ONE, Add, Alias, Call, Keyword, Node, Reduction, Rel, add, call, equal, relation
from symbayes.syntax.walk import mentions, names, substitute

_NOT_LINEAR = "this is no linear hypothesis about normal means"


@dataclass(frozen=True, slots=True)
class LinearModel:
    """Normal observations whose means are linear in some unknowns, and whose variances are in known proportions."""

    laws: tuple[Law, ...]
    coefficients: list[Expr]
    variance: Expr  # of one observation
    scales: list[Expr]  # the unknown in that, if there is one

    def fitted(self, work: Builder) -> dict[Expr, Expr]:
        """By least squares. A bound on an unknown would move the estimates, and leave them with other laws."""
        values = estimates(work, unbounded=(*self.coefficients, *self.scales), is_said=False)
        if not values.keys() >= {*self.coefficients, *self.scales}:
            raise Unworkable("the estimates have no closed form")
        return values

    def require_unbounded(self, context: Context) -> None:
        if context.cuts(x.name for x in (*self.coefficients, *self.scales)):
            raise Unworkable("with a bound on an unknown, the likelihood ratio is another")

    @property
    def size(self) -> Expr:
        return sum_of(*(to_sympy(count_of(law.span)) if law.span else 1 for law in self.laws))

    @property
    def freedom(self) -> Expr:
        return self.size - len(self.coefficients)


def linear_model(context: Context, about: Iterable[Expr]) -> LinearModel:
    """Of the observations that bear on these unknowns. Raises Unworkable."""
    laws = _connected(context, {x.name for x in about})
    return context.once(("linear model", tuple(law.variables for law in laws)), partial(_linear_model, context, laws))


def _linear_model(context: Context, laws: tuple[Law, ...]) -> LinearModel:
    model, facts = context.model, context.interior_facts
    own = [name for law in laws for name in law.names]
    if any(law.written.name not in ("Normal", "LogNormal") or mentions(law.written, own) for law in laws):
        raise Unworkable(_NOT_LINEAR)
    means = [to_sympy(law.parameters["mu"]) for law in laws]
    variances = [_variance(law, context) for law in laws]
    coefficients, scales = (unknowns_in(context, sympy.Tuple(*each)) for each in (means, variances))
    is_pooled = len(scales) < 2 and not any(
        unknowns_in(context, tidy(each / variances[0], facts)) for each in variances
    )
    is_tied = any(mentions(each, [x.name for x in coefficients]) for each in model.domain(False) if _is_exact(each))
    if not is_pooled or is_tied or {*scales} & {*coefficients} or not all(_is_linear(m, coefficients) for m in means):
        raise Unworkable(_NOT_LINEAR)
    shared = factored(variances[0]).as_independent(*scales, as_Add=False)[1] if scales else variances[0]
    if scales and context.span_of(shared):
        raise Unworkable(_NOT_LINEAR)
    return LinearModel(laws, coefficients, shared, scales)


def _about_means(context: Context, stated: Hypotheses) -> LinearModel:
    """Raises Unworkable unless the hypothesis is linear in the model's coefficients."""
    tested = {x for each in stated.equations for x in unknowns_in(context, gap_of(each))}
    linear = linear_model(context, tested)
    if not tested <= {*linear.coefficients} or not all(
        _is_linear(v, linear.coefficients) for v in stated.at_null.values()
    ):
        raise Unworkable(_NOT_LINEAR)
    return linear


def _is_exact(fact: Node) -> bool:
    """As against a bound, which leaves the test its size."""
    return not isinstance(fact, Rel) or fact.ops[0] in ("=", "in")


def _is_linear(expr: Expr, symbols: list[Expr]) -> bool:
    return linear_parts(expr, symbols.__contains__).keys() <= {sympy.S.One, *symbols}


def _connected(context: Context, wanted: set[str]) -> tuple[Law, ...]:
    """The laws that hold these unknowns, or share an unknown with one that does."""
    laws = tuple(law for law in context.model.observations if mentions(law.written, wanted))
    reached = wanted | {*names(*(law.written for law in laws))}.intersection(context.model.unknown_names)
    return laws if reached == wanted else _connected(context, reached)


def _variance(law: Law, context: Context) -> Expr:
    x = to_sympy(law.variable) if law.written.name == "Normal" else sympy.log(to_sympy(law.variable))
    return expectation((x - to_sympy(law.parameters["mu"])) ** 2, law, context.interior_facts).value


def of_contrast(work: Builder, stated: Hypotheses) -> Pivot:
    """For one equation: its estimate over the standard error. Raises Unworkable."""
    context, linear = work.context, _about_means(work.context, stated)
    if stated.freedom > 1:
        raise Unworkable(_NOT_LINEAR)
    facts, gap = context.interior_facts.plus(work.needs), stated.gap
    ((x, value),) = stated.at_null.items()
    is_linear = _is_linear(gap, linear.coefficients) and not stated.equations[1:]
    contrast, way = (gap, 1) if is_linear else (x - value, direction(gap, x, facts))
    contrast = sum_of(*(term for term in sympy.Add.make_args(contrast.expand()) if unknowns_in(context, term)))
    fitted = linear.fitted(work)
    estimate = tidy(contrast.xreplace(fitted), facts)
    variance = _variance_of(context, linear, contrast)
    share = _by_shares(context, variance / linear.variance)
    whole = (
        context.tree(linear.variance) * share
        if linear.scales and isinstance(share, Add)
        else context.neat(variance, facts)
    )
    law = Call("Normal", (context.tree(contrast), Keyword("var", whole)))
    reason = "The least-squares estimate of {} is {}. It is linear in independent normal data, so it is normal."
    shown = context.neat(estimate, facts)
    defined: Phrase = shown
    if any(len(statistics_in(fitted[each])) > 1 for each in unknowns_in(context, contrast)):  # as in a regression
        hats = {
            each: Alias(call("hat", context.tree(each)), context.neat(fitted[each], facts))
            for each in unknowns_in(context, contrast)
        }
        shown = substitute(context.tree(contrast), {context.tree(each): hat for each, hat in hats.items()})
        meanings = listed(equal(hat, hat.meaning) for hat in hats.values())
        defined = meanings if isinstance(shown, Alias) else say("{}, where {}", shown, meanings)
    work.step(say(reason, context.tree(contrast), defined), relation(shown, "~", law))
    spread = power_of(variance, sympy.S.Half, facts)
    if not linear.scales:
        return Pivot(estimate, contrast, spread, STANDARD_NORMAL, way, named=shown)
    square = residual_variance(work, linear, fitted)
    unbiased = to_sympy(square)
    error = sympy.sqrt(tidy(variance / linear.variance, facts) * unbiased)
    student = build_law(call("StudentT", context.tree(linear.freedom)), (VARIABLE,))
    deviation = Alias(next(square.shown.children()), call("sqrt", square.meaning))
    top, bottom = (context.neat(each, facts) for each in factored(variance / linear.variance).as_numer_denom())
    root = call("sqrt", bottom if top == ONE else share)
    named = deviation if top == bottom else deviation / root if top == ONE else deviation * root
    return Pivot(estimate, contrast, error, student, way, spread, shown, named)


def _by_shares(context: Context, factor: Expr) -> Node:
    """1/n + 1/m, or 1/n + (x₀ − x̄)²/S_xx: what multiplies σ², with a term for each denominator."""
    shares = defaultdict[Expr, list[Expr]](list)
    sums = {each: sympy.Dummy() for each in statistics_in(factor)}
    for term in sympy.Add.make_args(sympy.expand(outside_sums(factor, sums))):
        shares[sympy.denom(term).as_coeff_Mul()[1]].append(term.xreplace({mark: each for each, mark in sums.items()}))
    if any(each.is_Add for each in shares):
        return context.neat(factor, context.interior_facts)
    terms = (context.neat(factored(sum_of(*each)), context.interior_facts) for each in shares.values())
    return add(sorted(terms, key=lambda term: (len(plain(term)), names(term) != ("n",))))


def _variance_of(context: Context, linear: LinearModel, contrast: Expr) -> Expr:
    symbols = linear.coefficients
    logarithm = separated(context, log_likelihood(context, linear.laws), set(map(symbol, context.model.unknown_names)))
    curvature = sympy.Matrix([[-logarithm.diff(a).diff(b) for a in symbols] for b in symbols])
    slopes = sympy.Matrix([contrast.diff(x) for x in symbols])
    above = (slopes.T * (curvature.adjugate() if symbols[1:] else sympy.ones(1)) * slopes)[0, 0]
    return in_centred_sums(above / curvature.det(method="berkowitz"))


def residual_variance(work: Builder, linear: LinearModel, fitted: dict[Expr, Expr]) -> Alias:
    """The unbiased estimate, s²."""
    context, facts = work.context, work.context.interior_facts
    work.prefer([Fact(linear.freedom, ">")], facts)
    squares = factored(linear.size * linear.variance.xreplace(fitted))
    freedom, (first, *others) = context.tree(linear.freedom), linear.laws
    own = "s_p" if others else f"s_{first.names[0]}" if context.model.observations[1:] else "s"
    named = abbreviated(in_centred_sums(squares) if statistics_in(squares)[2:] else squares, context.order)
    total = context.tree(sympy.expand_mul(named, deep=False))
    if others and context.problem.summaries:  # which give each sample's variance
        total = substitute(total, dict(_in_sample_variances(context, linear)))
    square = Alias(context.fresh(own, "s_e", "s_r") ** 2, total / freedom)
    what = "pooled " if others else "residual " if linear.coefficients[1:] else "sample "
    work.step(say("Estimate {} by the {}variance.", context.tree(linear.variance), what), equal(square, square.meaning))
    claim = relation(freedom * square / context.tree(linear.variance), "~", call("ChiSquared", freedom))
    means = "the fitted means" if linear.coefficients[1:] else "the fitted mean"
    work.step(say("By Cochran's theorem it is independent of {}, and has a χ² law.", means), claim)
    return square


def _in_sample_variances(context: Context, linear: LinearModel) -> Iterator[tuple[Node, Node]]:
    """Each sample's Σ(x − x̄)², and that as (n − 1) s²."""
    for law in linear.laws:
        if law.span and law.span.low == ONE:
            squares = Reduction("sum", (law.variable - Reduction("mean", law.variable, law.span)) ** 2, law.span)
            own = Alias(context.fresh(f"s_{law.names[0]}") ** 2, squares / (law.span.high - 1))
            yield squares, (law.span.high - 1) * own


def reduced(work: Builder, stated: Hypotheses, letter: Alias) -> None:
    """Shows that the likelihood ratio falls as the size of z or t grows."""
    context, linear = work.context, _about_means(work.context, stated)
    linear.require_unbounded(context)
    null = both(stated.equations)
    whole, fit = _fits(work, linear, null)
    ratio, half, freedom = label(work, whole, fit), context.tree(linear.size) / 2, context.tree(linear.freedom)
    if linear.scales:
        after, before = _sums_of_squares(work, linear, whole, fit, null)
        work.step(say("The likelihood ratio is then:"), equal(ratio, (after / before) ** half))
        reason = say("Split off what the hypothesis adds to the sum of squares.")
        work.step(reason, equal(before / after, 1 + letter**2 / freedom))
    else:
        shown_ratio(work, null, whole, fit)
        work.step(say("Write that in terms of {}.", letter), equal(ratio, call("exp", -(letter**2) / 2)))
    work.step(say("So the likelihood ratio is small just when {} is large.", call("abs", letter.shown)))


def _fits(work: Builder, linear: LinearModel, null: Node) -> tuple[Fit, Fit]:
    """Overall and under the hypothesis. With an unknown variance, the reader needs only their sums of squares."""
    aside = work.branch(keeping_needs=True)
    fits = best_fit(aside), fit_under(aside, null)
    aside.quote()
    work.merge(aside, work.context.facts, steps=not linear.scales)
    return fits


def _squares_at(context: Context, linear: LinearModel, fit: Fit) -> Node:
    """With a letter for the mean of all the samples, where that is what is fitted."""
    means = {to_sympy(law.parameters["mu"]).xreplace(fit.values) for law in linear.laws}
    is_alike = all(
        law.span and law.written.name == "Normal" and _variance(law, context) == linear.variance for law in linear.laws
    )
    if not (is_alike and linear.laws[1:] and len(means) == 1) or context.span_of(mean := means.pop()):
        return context.neat(linear.size * linear.variance.xreplace(fit.values))
    grand = Alias(context.fresh("g", "M"), context.neat(mean))
    return add(Reduction("sum", (law.variable - grand) ** 2, law.span) for law in linear.laws if law.span)


def _sums_of_squares(work: Builder, linear: LinearModel, whole: Fit, fit: Fit, null: Node) -> tuple[Alias, Alias]:
    """The residual ones, overall and under the hypothesis."""
    context = work.context
    after, before = (
        Alias(context.fresh(name, name.lower()), _squares_at(context, linear, each))
        for name, each in (("R_1", whole), ("R_0", fit))
    )
    reason = (
        "Write {} for the least sum of squared residuals, and {} for the least under {}. "
        "Where the likelihood is greatest, {} is that sum over {}."
    )
    work.step(say(reason, after, before, null, context.tree(linear.variance), context.tree(linear.size)))
    return after, before


def of_several(work: Builder, stated: Hypotheses) -> TestStatistic:
    """For several equations at once. Raises Unworkable."""
    context, linear = work.context, _about_means(work.context, stated)
    linear.require_unbounded(context)
    whole, null = _fits(work, linear, stated.null)
    if null.search or work.search:
        raise Unworkable("the maximum has no closed form")
    remark = say("This is the likelihood-ratio test, and it is exact.")
    if not linear.scales:
        shown_ratio(work, stated.null, whole, null)
        work.step(say("By Cochran's theorem, −2 ln of that is χ², with a degree of freedom for each equation."))
        law = build_law(call("ChiSquared", stated.freedom), (VARIABLE,))
        return TestStatistic(context.neat(to_sympy(ratio_of(work, whole, null).deviance)), law, 1, remark)
    work.prefer([Fact(linear.freedom, ">")], context.interior_facts)
    after, before = _sums_of_squares(work, linear, whole, null, stated.null)
    freedom, variance = context.tree(linear.freedom), context.tree(linear.variance)
    ratio = equal(label(work, whole, null), (after / before) ** (context.tree(linear.size) / 2))
    work.step(say("So the likelihood ratio is small just when {} is large.", (before - after) / after), ratio)
    laws = (
        relation(each / variance, "~", call("ChiSquared", count))
        for each, count in ((after, freedom), (before - after, stated.freedom))
    )
    work.step(say("By Cochran's theorem, under the hypothesis {}, independently.", listed(laws)))
    law = build_law(call("F", stated.freedom, freedom), (VARIABLE,))
    return TestStatistic(((before - after) / stated.freedom) / (after / freedom), law, 1, remark)
