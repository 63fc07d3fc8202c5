"""Linear hypotheses about the means of normal data, where the likelihood ratio reduces to z, t, χ² or F."""

from collections.abc import Iterable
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
from symbayes.derivation.builder import Builder
from symbayes.derivation.context import Context
from symbayes.distributions.integration import expectation
from symbayes.distributions.likelihood import log_likelihood
from symbayes.inference.estimators import estimates
from symbayes.inference.factorisation import separated
from symbayes.inference.monotone_maps import direction
from symbayes.inference.testing.hypotheses import Hypotheses, gap_of, unknowns_in
from symbayes.inference.testing.likelihood_ratio import best_fit, fit_under, label, ratio_of, shown_ratio
from symbayes.inference.testing.pivots import STANDARD_NORMAL, VARIABLE, Pivot, TestStatistic
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.chances import both
from symbayes.syntax.prose import say
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import ONE, Alias, Call, Keyword, Node, Rel, call, equal, relation
from symbayes.syntax.walk import mentions, names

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
        values = estimates(work, unbounded=(*self.coefficients, *self.scales))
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
    law = Call("Normal", (context.tree(contrast), Keyword("var", context.neat(variance, facts))))
    reason = "The estimate of {} is linear in independent normal data, so it is normal."
    work.step(say(reason, context.tree(contrast)), relation(context.neat(estimate, facts), "~", law))
    spread = power_of(variance, sympy.S.Half, facts)
    if not linear.scales:
        return Pivot(estimate, contrast, spread, STANDARD_NORMAL, way)
    unbiased = residual_variance(work, linear, fitted)
    error = sympy.sqrt(tidy(variance / linear.variance, facts) * unbiased)
    student = build_law(call("StudentT", context.tree(linear.freedom)), (VARIABLE,))
    deviation = Alias(context.fresh("s", "s_e", "s_r"), call("sqrt", context.neat(unbiased, facts)))
    work.step(say("Estimate the standard deviation by {}.", equal(deviation.shown, deviation.meaning)))
    top, bottom = (context.neat(each, facts) for each in factored(variance / linear.variance).as_numer_denom())
    root = call("sqrt", bottom if top == ONE else context.neat(variance / linear.variance, facts))
    named = deviation if top == bottom else deviation / root if top == ONE else deviation * root
    return Pivot(estimate, contrast, error, student, way, spread, named_unit=named)


def _variance_of(context: Context, linear: LinearModel, contrast: Expr) -> Expr:
    symbols = linear.coefficients
    logarithm = separated(context, log_likelihood(context, linear.laws), set(map(symbol, context.model.unknown_names)))
    curvature = sympy.Matrix([[-logarithm.diff(a).diff(b) for a in symbols] for b in symbols])
    slopes = sympy.Matrix([contrast.diff(x) for x in symbols])
    above = (slopes.T * (curvature.adjugate() if symbols[1:] else sympy.ones(1)) * slopes)[0, 0]
    return in_centred_sums(above / curvature.det(method="berkowitz"))


def residual_variance(work: Builder, linear: LinearModel, fitted: dict[Expr, Expr]) -> Expr:
    """The unbiased estimate."""
    context, facts = work.context, work.context.interior_facts
    work.prefer([Fact(linear.freedom, ">")], facts)
    squares = factored(linear.size * linear.variance.xreplace(fitted))
    claim = relation(
        context.neat(squares / linear.variance, facts), "~", call("ChiSquared", context.tree(linear.freedom))
    )
    work.step(say("By Cochran's theorem the squares that remain have this law, and are independent of the fit."), claim)
    return squares / linear.freedom


def reduced(work: Builder, stated: Hypotheses, letter: Alias) -> None:
    """Shows that the likelihood ratio falls as the size of z or t grows."""
    context, linear = work.context, _about_means(work.context, stated)
    linear.require_unbounded(context)
    null = both(stated.equations)
    whole, fit = best_fit(work), fit_under(work, null)
    work.quote()
    shown_ratio(work, null, whole, fit)
    size, freedom = context.tree(-linear.size / 2), context.tree(linear.freedom)
    form = call("exp", -(letter**2) / 2) if not linear.scales else (1 + letter**2 / freedom) ** size
    reason = "Under the hypothesis the sum of squares grows by the square of the estimate's distance from it. With {}:"
    work.step(say(reason, equal(letter.shown, letter.meaning)), equal(label(work, whole, fit), form))
    work.step(say("So the ratio is small just when {} is large.", call("abs", letter.shown)))


def of_several(work: Builder, stated: Hypotheses) -> TestStatistic:
    """For several equations at once. Raises Unworkable."""
    context, linear = work.context, _about_means(work.context, stated)
    linear.require_unbounded(context)
    whole, null = best_fit(work), fit_under(work, stated.null)
    if null.search or work.search:
        raise Unworkable("the maximum has no closed form")
    shown_ratio(work, stated.null, whole, null)
    reason = (
        "By Cochran's theorem, what the {} equations add to the sum of squares is χ² with as many degrees of freedom."
    )
    work.step(say(reason, str(stated.freedom)))
    remark = say("This is the likelihood-ratio test, and it is exact.")
    if not linear.scales:
        law = build_law(call("ChiSquared", stated.freedom), (VARIABLE,))
        return TestStatistic(context.neat(to_sympy(ratio_of(work, whole, null).deviance)), law, 1, remark)
    residual_variance(work, linear, whole.values)
    before, after = (context.neat(linear.size * linear.variance.xreplace(each.values)) for each in (null, whole))
    freedom = context.tree(linear.freedom)
    law = build_law(call("F", stated.freedom, freedom), (VARIABLE,))
    return TestStatistic(((before - after) / stated.freedom) / (after / freedom), law, 1, remark)
