"""The best test that can be shown: the most powerful, or else an exact likelihood-ratio test, or else Wilks'."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.builder import Builder, NoAnswer
from symbayes.derivation.step import Cue, Step, under
from symbayes.inference.sampling import require_laws
from symbayes.inference.testing import linear, scales
from symbayes.inference.testing.hypotheses import Hypotheses
from symbayes.inference.testing.monotone import by_monotone_ratio, by_neyman_pearson
from symbayes.inference.testing.pivots import Pivot, TestStatistic
from symbayes.inference.testing.wilks import by_wilks
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Alias, Derivative, Name, Node, equal, relation
from symbayes.syntax.walk import walk

Route = Callable[[Builder, Hypotheses], Pivot]

_ROUTES: tuple[Route, ...] = (by_monotone_ratio, by_neyman_pearson, linear.of_contrast, scales.of_scales)
_REDUCTIONS: dict[Route, Callable[[Builder, Hypotheses, Alias], None]] = {
    linear.of_contrast: linear.reduced,
    scales.of_scales: scales.reduced,
}
_LETTERS = {"Normal": ("z", "Z"), "StudentT": ("t", "T"), "ChiSquared": ("W", "Q"), "F": ("F", "W")}
_PIVOTING = {
    "Normal": "Standardise:",
    "ChiSquared": "Rescale it to a tabulated law:",
    "StudentT": "Standardising with that estimate gives a t law:",
    "F": "The ratio of two independent χ², each over its degrees of freedom, has an F law:",
}


def exact_pivot(work: Builder, stated: Hypotheses) -> tuple[Pivot, Route] | None:
    """One whose law is free of every unknown under the null hypothesis, and the route that found it."""
    context = work.context
    if context.model.likelihoods:
        return None
    require_laws(work)
    for route in _ROUTES:
        attempt = work.branch(keeping_needs=True)
        with suppress(Unworkable, NoAnswer):
            pivot = route(attempt, stated)
            facts = context.interior_facts.plus(attempt.needs)
            pivot.at(context, stated.at_null, facts)
            if pivot.way or not stated.side:
                if not pivot.law.is_named and attempt.steps[1:] and _is_density(attempt.steps[-1].claim):
                    attempt.steps.pop()  # its tails need only the distribution function, which comes before
                work.merge(attempt, context.sampling_facts)
                claim = relation(pivot.formula(context, facts), "~", pivot.law.written)
                if pivot.law.is_named and all(step.claim != claim for step in work.steps):
                    work.step(say(_PIVOTING.get(pivot.law.written.name, "So, at the true value:")), claim)
                return pivot, route
    return None


def _is_density(claim: Node | None) -> bool:
    """Whether it finds a density as a derivative."""
    return claim is not None and any(isinstance(each, Derivative) for each in walk(claim))


def test_statistic(work: Builder, stated: Hypotheses) -> TestStatistic:
    """Its formula is an Alias, under the usual letter. It is derived once for all the questions about it."""

    def recall(found: TestStatistic) -> Step:
        assert isinstance(found.formula, Alias)
        return Step(
            say("As found above, the test statistic is {}.{}", _defined(found.formula), _null_law(found, stated)),
            cue=Cue.REMINDS,
        )

    def derive(own: Builder) -> tuple[TestStatistic, Builder]:
        own.needs = list(work.needs)
        return _derived(own, stated), own

    found, own = work.shared(("test", stated.null, stated.alternative), derive, lambda pair: recall(pair[0]))
    work.search, work.remarks = own.search, list(dict.fromkeys((*work.remarks, *own.remarks)))
    return found


def _derived(work: Builder, stated: Hypotheses) -> TestStatistic:
    context = work.context
    if found := exact_pivot(work, stated):
        pivot, route = found
        facts = context.interior_facts.plus(work.needs)
        null = pivot.at(context, stated.at_null, facts)
        letter = _lettered(work, null.formula(context, facts), null.law.written.name)
        work.quote()
        work.steps = [each for each in work.steps if each not in pivot.motive]  # only the test itself needs it
        tail = pivot.way * (1 if route is by_neyman_pearson else stated.side)
        chosen = TestStatistic(letter, null.law, tail, _optimality(work, stated, route), pivot)
        if route in _REDUCTIONS and not stated.side:  # the ratio that it reduces is the two-sided one
            chosen = replace(chosen, reduce_ratio=partial(_reduce_ratio, route, stated, letter))
    else:
        chosen = _of_ratio(work, stated)
        is_deviance = not chosen.is_exact and not stated.side
        chosen = replace(
            chosen, formula=_lettered(work, chosen.formula, "" if is_deviance else chosen.law.written.name)
        )
    assert isinstance(chosen.formula, Alias)
    work.step(say("The test statistic is {}.{}", _defined(chosen.formula), _null_law(chosen, stated)))
    return chosen


def _reduce_ratio(route: Route, stated: Hypotheses, letter: Alias, work: Builder) -> None:
    with suppress(Unworkable, NoAnswer):  # the test is exact all the same
        _REDUCTIONS[route](attempt := work.branch(), stated, letter)
        work.add(*under(attempt.conditions(), (step for step in attempt.steps if step not in work.steps)))
        work.quote()


def _of_ratio(work: Builder, stated: Hypotheses) -> TestStatistic:
    if stated.freedom > 1 and not work.context.model.likelihoods and stated.at_alternative is None:
        with suppress(Unworkable):
            found = linear.of_several(attempt := work.branch(), stated)
            work.merge(attempt, work.context.sampling_facts)
            return found
    return by_wilks(work, stated)


def _lettered(work: Builder, formula: Node, family: str) -> Alias:
    letters = _LETTERS.get(family, ("T", "S") if family else ("G", "W"))
    return Alias(formula if isinstance(formula, Name) else work.context.fresh(*letters), formula)


def _defined(statistic: Alias) -> Node:
    return statistic.shown if statistic.shown == statistic.meaning else equal(statistic.shown, statistic.meaning)


def _null_law(found: TestStatistic, stated: Hypotheses) -> Prose:
    if not found.law.is_named:
        return ()
    law = relation(found.formula, "~" if found.is_exact else "≈", found.law.written)
    null = say("Under the null hypothesis") if stated.equations[1:] else say("When {}", stated.equations[0])
    return say(" {}, {}.", null, law)


def _optimality(work: Builder, stated: Hypotheses, route: Route) -> Prose:
    if stated.are_simple(work.context):
        return say("By the Neyman–Pearson lemma, no test of the same size is more powerful.")
    if route is by_monotone_ratio and stated.side:
        return say("The likelihood ratio is monotone, so the test is uniformly most powerful for its size.")
    return say("The test is exact{}.", ", with equal tails" * (not stated.side))
