"""The likelihood-ratio test by its law in a large sample, for where no exact law is known."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.signs import Fact, holds
from symbayes.derivation.builder import Builder, NoAnswer, unsolved
from symbayes.derivation.context import Context
from symbayes.inference.estimators import at_estimates
from symbayes.inference.information import require_regular
from symbayes.inference.standard_errors import require_stationary
from symbayes.inference.testing.hypotheses import Hypotheses, unknowns_in
from symbayes.inference.testing.likelihood_ratio import Ratio, best_fit, fit_under, label, left_to_search, ratio_of
from symbayes.inference.testing.pivots import STANDARD_NORMAL, VARIABLE, TestStatistic
from symbayes.model.families.construction import build_law
from symbayes.syntax.chances import both
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Name, Node, call, equal
from symbayes.syntax.walk import walk

APPROXIMATE = say("This is approximate: it rests on Wilks' theorem, which holds for large samples.")


def by_wilks(work: Builder, stated: Hypotheses) -> TestStatistic:
    """Against one side, the statistic is the root of -2 log Λ, with the sign of the estimated gap."""
    context = work.context
    if stated.are_simple(context):
        raise unsolved("The Neyman–Pearson test needs the law of the likelihood ratio, which was not found.")
    twice = deviance(work, stated)
    if not stated.side:
        count = f"{stated.freedom} unknown{'s' * (stated.freedom > 1)}"
        work.step(say("The hypothesis fixes {}, so by Wilks' theorem that is nearly χ² in a large sample.", count))
        return TestStatistic(
            twice, build_law(call("ChiSquared", stated.freedom), (VARIABLE,)), 1, APPROXIMATE, None, False
        )
    gap = at_estimates(work, context.neat(stated.gap.xreplace(best_fit(work).values)))
    work.step(say("By Wilks' theorem, its signed root is nearly standard normal in a large sample."))
    root = call("sign", gap) * call("sqrt", call("abs", twice))
    return TestStatistic(root, STANDARD_NORMAL, stated.side, APPROXIMATE, None, False)


def deviance(work: Builder, stated: Hypotheses, by_search: bool = False) -> Node:
    """-2 log Λ, where the conditions of Wilks' theorem hold. `by_search` leaves the restricted maximum to the data."""
    context, null = work.context, both(stated.equations)
    require_inside(work, stated)
    whole = best_fit(work)
    if context.model.likelihoods and not work.search:
        require_stationary(work, whole.values)
    fit = left_to_search(context, stated.at_null) if by_search else fit_under(work, null)
    twice = _in_expected_counts(work, ratio_of(work, whole, fit)).deviance
    reason = say("Take twice the fall in the log-likelihood from its maximum to its greatest under {}.", null)
    counts = dict.fromkeys(each for each in walk(twice) if isinstance(each, Alias) and isinstance(each.shown, Name))
    if counts and all(law.discrete for law in context.model.observations):
        reason = say("{} Under it the expected counts are {}.", reason, listed(equal(e, e.meaning) for e in counts))
    work.step(reason, equal(short := -2 * call("log", label(work, whole, fit)), twice))
    return Alias(short, twice)


def _in_expected_counts(work: Builder, ratio: Ratio) -> Ratio:
    """Σ O ln(O/E), where every term is of a count and what the hypothesis expects of it."""
    context = work.context
    expected = [factored(to_sympy(count / base)) for base, count in ratio.powers]
    are_counts = all(law.discrete for law in context.model.observations)
    are_over = all(not context.holds_data(sympy.denom(each)) for each in expected)
    if not (expected[1:] and are_counts and are_over) or work.search or context.model.likelihoods:
        return ratio
    named = (
        Alias(context.fresh(f"E_{k}", f"e_{k}"), _with_share_first(context, each)) for k, each in enumerate(expected, 1)
    )
    return replace(ratio, powers=tuple((count / e, count) for (_, count), e in zip(ratio.powers, named, strict=True)))


def _with_share_first(context: Context, expected: Expr) -> Node:
    share, total = expected.as_content_primitive()
    return share.p * context.tree(total) / share.q


def require_inside(work: Builder, stated: Hypotheses) -> None:
    """The model is regular, and the hypothesis is not on the edge of the range."""
    context = work.context
    try:
        require_regular(context, context.model.unknowns, "χ² limit")
    except NoAnswer as failure:
        raise unsolved("No exact test was found, and Wilks' theorem does not apply. {}", failure.reason) from None
    bounds = (fact for fact in context.sampling_facts.all if fact.op in (">", ">=") and fact.expr.has(*stated.at_null))
    for fact in (each for each in bounds if not context.holds_data(each.expr) and not context.span_of(each.expr)):
        inside = Fact(factored(fact.expr.xreplace(stated.at_null)), ">")
        if holds(inside, context.interior_facts) is False:
            reason = "{} is on the edge of the unknowns' range, where Wilks' theorem fails. No exact test was found."
            raise unsolved(reason, both(stated.equations))
        if not unknowns_in(context, inside.expr):
            work.require([inside], context.sampling_facts)
