"""Means of like terms, by the law of large numbers and the central limit theorem."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, to_sympy
from symbayes.algebra.expansions import small
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.signs import sign
from symbayes.derivation.builder import chain
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.convergence.approximation import Approximation, Statistic, normal_law
from symbayes.distributions.expectation import quietly
from symbayes.distributions.laws import law_of
from symbayes.distributions.working.quoting import is_quotable, use
from symbayes.model.families.law import Law
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ZERO, Mul, Name, Node, call, relation


@dataclass(frozen=True, slots=True)
class Influence:
    """A statistic's error is close to the sample mean of `term`, less that term's own `mean`."""

    term: Expr
    mean: Expr
    level: Expr | None = None  # where the term says whether an observation is below a quantile: its level


def of_mean(mean: Aggregate, law: Law) -> Statistic:
    return Statistic(mean, partial(_by_large_numbers, mean, law), partial(_by_central_limit, mean))


def _by_large_numbers(mean: Aggregate, law: Law, within: Approximation) -> Expr:
    try:
        centre = within.mean(mean.body)
    except Diverges:
        return _without_mean(mean, law, within)
    reason = "The terms are independent and share that finite mean, so the law of large numbers applies."
    within.work.step(say(reason), within.claim(mean, centre))
    return centre + small()


def _without_mean(mean: Aggregate, law: Law, within: Approximation) -> Expr:
    """A Cauchy law is stable: a mean of such terms has the law of one."""
    shown = within.context.tree(mean.body)
    one = None
    with suppress(Unworkable):
        one = None if within.space.parents(law) else law_of_term(mean.body, law, within)
    # Such a mean is not independent of the sample's extremes, so it takes their place.
    if not one or one.written.name != "Cauchy" or within.shared.setdefault(("ranked", law.names), mean) != mean:
        raise Diverges(f"the mean of {plain(shown)} does not exist, so the law of large numbers does not apply")
    reason = (
        "{} has no mean, so the law of large numbers does not apply. Its characteristic function is {}. For a mean of "
        "{} terms that is taken at {} and raised to the power {}, which leaves it as it was."
    )
    t, size = Name(within.space.point(Name("T")).name), within.context.tree(mean.size)
    location, scale = one.parameters.values()
    function = call("exp", (Name("i") * location * t if location != ZERO else ZERO) - scale * call("abs", t))
    within.work.step(say(reason, shown, function, size, t / size, size), within.claim(mean, one.written))
    return within.variable(one.written)


def law_of_term(term: Expr, law: Law, within: Approximation) -> Law:
    """The law of a function of one observation."""
    if term == to_sympy(law.variable) and law.is_named:
        return law
    if len(within.space.laws_in(term)) > 1:
        raise Unworkable("symbayes cannot find the law of terms from several samples")
    inner, space = within.work.branch(), replace(within.space, laws=(replace(law, span=None),), facts=within.facts)
    found = law_of(inner, term, space)
    within.work.merge(inner, space.facts, steps=False)
    if found.statistic != to_sympy(found.law.variable):
        raise Unworkable("symbayes cannot find the law of its terms")
    return found.law


def _by_central_limit(mean: Aggregate, within: Approximation) -> Expr:
    try:
        centre = within.mean(mean.body)
        error, variance = normal_error(Influence(mean.body, centre), mean.size, within)
    except Diverges:
        raise Unworkable("the central limit theorem needs a finite variance, which its terms do not have") from None
    if variance != 0:
        scaled = call("sqrt", within.context.tree(mean.size)) * (within.context.tree(mean) - within.neat(centre))
        reason = "The terms are independent and share that finite variance, so the central limit theorem applies."
        within.work.add(with_spread(within, variance, say(reason), scaled))
    return centre + error


def with_spread(within: Approximation, variance: Expr, reason: Prose, scaled: Node) -> Step:
    """The step that a scaled error tends to a normal law. Where the variance is 0 that law is a point."""
    claim = within.claim(scaled, normal_law(within, sympy.S.Zero, variance))
    return Step(reason, claim, (relation(within.neat(variance), ">", 0),) * (not variance.is_number))


def normal_error(influence: Influence, size: Expr, within: Approximation) -> tuple[Expr, Expr]:
    """The error of a mean in independent normal variables, and the variance of one term.

    Each term is taken apart into its regression on the earlier terms, and a rest (Gram and Schmidt). A
    rest with no variance is 0 in every sample, so it gets no variable.
    """
    earlier: list[tuple[Influence, dict[Expr, Expr]]] = within.shared.setdefault(("normal", size), [])
    variance, weights = _covariance(influence, influence, within), dict[Expr, Expr]()

    def shared_with(other: dict[Expr, Expr]) -> Expr:
        return sum_of(*(weight * other.get(z, 0) * within.variances[z] for z, weight in weights.items()))

    for other, own in earlier:
        z = list(own)[-1]
        weights[z] = tidy(
            (_covariance(other, influence, within) - shared_with(own)) / within.variances[z], within.facts
        )
    if (rest := tidy(variance - shared_with(weights), within.facts)) != 0:
        weights[within.normal(rest)] = sympy.S.One
        earlier.append((influence, weights))
    return sum_of(*(weight * z for z, weight in weights.items())) / sympy.sqrt(size), variance


def _covariance(first: Influence, second: Influence, within: Approximation) -> Expr:
    if within.space.sources_of(first.term).isdisjoint(within.space.sources_of(second.term)):
        return sympy.S.Zero
    if first.level is not None and second.level is not None:
        if not (gap := sign(first.level - second.level, within.facts)).side and not gap.zero:
            raise Unworkable("it is not known which of two quantiles is the lower")
        return (second.level if gap.side == 1 else first.level) - first.level * second.level
    law, *others = within.space.laws_in(first.term)
    is_quoted = first == second and not others and first.term == to_sympy(law.variable) and is_quotable(law)
    product = first.term * second.term
    space = replace(within.space, facts=within.facts)
    both = quietly(within.work, product, space).value if is_quoted else within.mean(product)
    if is_quoted:
        both_of = say("{}.", use("mean and variance", law))
        alone = say("{}.", use("mean", law))
        quoted = partial(replace, reason=both_of, cue=Cue.QUOTES)
        within.work.steps = [quoted(each) if each.reason == alone else each for each in within.work.steps]
    value = tidy(both - first.mean * second.mean, within.facts)
    if first.level is None and second.level is None:
        terms = dict.fromkeys(within.context.tree(each.term) for each in (first, second))
        label = within.space.label("Var" if first == second else "Cov", *terms)
        reason = "Subtract the square of the mean." if first == second else "Subtract the product of the means."
        said = both_of if is_quoted else say(reason)
        means = [within.neat(each.mean) for each in (first, second)]
        filled = within.neat(both) - (means[0] ** 2 if first == second else Mul(tuple(means)))
        within.work.step(said, chain(label, *[filled] * (not is_quoted and ZERO not in means), within.neat(value)))
    return value
