"""Most powerful tests: by the Neyman–Pearson lemma for two points, and by a monotone likelihood ratio for more."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import exponential
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.sums import outside_sums
from symbayes.derivation.builder import Builder
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.distributions.laws import law_of
from symbayes.inference.factorisation import Factorisation, factorisation
from symbayes.inference.monotone_maps import direction
from symbayes.inference.sampling import one_variable, sampling_space
from symbayes.inference.testing.hypotheses import Hypotheses, unknowns_in
from symbayes.inference.testing.pivots import Pivot, standardised
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import CONST, Alias, Call, Name, Node, equal


def _by_lemma(context: Context, stated: Hypotheses, ratio: Node) -> Step:
    whole = Alias(Call("L", context.model.unknowns), context.model.likelihood)
    above, below = (
        Alias(context.put(whole.shown, each or {}), context.put(whole.meaning, each or {}))
        for each in (stated.at_alternative, stated.at_null)
    )
    reason = say("By the Neyman–Pearson lemma, the most powerful test rejects when this ratio of likelihoods is large.")
    return Step(reason, equal(above / below, ratio))


def by_monotone_ratio(work: Builder, stated: Hypotheses) -> Pivot:
    """Raises Unworkable."""
    context, found = work.context, factorisation(work.context)
    x, *others = unknowns_in(context, stated.gap)
    is_alone = not others and stated.freedom == len(stated.at_null) == 1
    if not is_alone or (monotone := found.monotone_in(x)) is None:
        raise Unworkable("the likelihood ratio was not shown to be monotone")
    statistic, way = monotone
    kept = found.kernel
    label = Alias(Call("ell", found.unknowns), context.model.log_likelihood)
    inside = say(", as long as {}", listed(found.bounds)) if found.bounds else ()
    gathered = say("Gather the terms of the log-likelihood that involve the unknown{}.", inside)
    terms = Step(gathered, equal(label, context.tree(kept) + CONST), about=found.unknowns)
    reason = "So the likelihood ratio of a larger {} to a smaller one is a {} function of {}. Base the test on that."
    why = Step(say(reason, Name(x.name), "non-decreasing" if way > 0 else "non-increasing", context.tree(statistic)))
    if stated.are_simple(context) and stated.at_alternative and not (found.bounds or found.is_gated):
        gain = kept.xreplace(stated.at_alternative) - kept.xreplace(stated.at_null)
        side = sign(stated.at_alternative[x] - stated.at_null[x], context.facts).side if x in stated.at_null else 0
        ratio = context.neat(exponential(gain), context.sampling_facts.plus(work.needs))
        trend = {1: "rises with", -1: "falls with"}.get(way * side, "is monotone in")
        terms = _by_lemma(context, stated, ratio)
        plain = statistic.args[0] if isinstance(statistic, sympy.log) else statistic
        why = Step(say("That {} {}, so base the test on that.", trend, context.tree(plain)))
    work.add(terms, why)
    pivot = pivot_of(work, statistic)
    return replace(pivot, way=pivot.way * way * direction(stated.gap, x, context.interior_facts), motive=(terms, why))


def by_neyman_pearson(work: Builder, stated: Hypotheses) -> Pivot:
    """For two points. Large values speak for the alternative if the `way` is 1. Raises Unworkable."""
    context, found = work.context, factorisation(work.context)
    if not stated.are_simple(context) or stated.at_alternative is None or found.bounds or found.is_gated:
        raise Unworkable("the hypotheses are not two points with one support")
    facts, kept = context.sampling_facts.plus(work.needs), found.kernel
    gain = kept.xreplace(stated.at_alternative) - kept.xreplace(stated.at_null)
    work.add(_by_lemma(context, stated, context.neat(exponential(gain), facts)))
    statistic, way = _plainest(found, gain, facts)
    work.step(say("That {} with {}.", "rises" if way > 0 else "falls", context.tree(statistic)))
    pivot = pivot_of(work, statistic)
    return replace(pivot, way=pivot.way * way)


def _plainest(found: Factorisation, gain: Expr, facts: Facts) -> tuple[Expr, int]:
    """One statistic with which the logarithm of the ratio rises or falls, or else its part that holds the data."""
    context, held = found.context, sympy.Dummy(real=True)
    moving = [each for each in found.data_in(gain) if factored(outside_sums(gain, {each: held}).diff(held)) != 0]
    if len(moving) == 1 and not gain.has(sympy.Piecewise):
        slope = outside_sums(gain, {moving[0]: held}).diff(held).xreplace({held: moving[0]})
        if way := sign(factored(slope), facts).side:
            return moving[0], way
    if all(law.discrete and not law.span for law in context.model.observations):
        return tidy(exponential(gain), facts), 1
    return sum_of(*filter(context.holds_data, sympy.Add.make_args(sympy.expand_mul(gain)))), 1


def pivot_of(work: Builder, statistic: Expr) -> Pivot:
    """Its `way` is 1 if it rises with the statistic. Raises Unworkable."""
    context = work.context
    space = sampling_space(work)
    with suppress(Unworkable):
        done, law = one_variable(attempt := work.branch(keeping_needs=True), statistic)
        x = to_sympy(law.variable)
        if x not in done.meanings and (way := direction(done.expr, x, done.space.plus(law).facts)):
            pivot = standardised(context, x, x, law, space.facts)[0]
        else:
            pivot, way = standardised(context, statistic, done.expr, law, space.facts)
        work.merge(attempt, space.facts)
        return replace(pivot, way=way)
    found = law_of(work, statistic, space)
    pivot, way = standardised(context, statistic, found.statistic, found.law, space.facts)
    return replace(pivot, way=way)
