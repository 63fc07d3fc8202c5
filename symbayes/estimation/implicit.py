"""Unknowns with no closed form: their equations go to the reader, and their objective to a numeric search."""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.derivatives import NotSmooth, poles
from symbayes.algebra.derivatives import derivative as differentiated
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, sign
from symbayes.algebra.sums import statistics_in
from symbayes.algebra.textbook import tidy
from symbayes.derivation.result import Search
from symbayes.derivation.step import Step
from symbayes.estimation.concavity import as_rates, is_concave
from symbayes.estimation.constraints import cannot_impose
from symbayes.estimation.context import Stuck
from symbayes.estimation.derivative import summed_derivative
from symbayes.estimation.opening import show_form
from symbayes.estimation.profile import Profile
from symbayes.estimation.region import is_linear
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ArgMax, Derivative, Group, Node, equal

_WORTH_MERGING = 40


def left_to_search(profile: Profile, estimates: dict[Expr, Expr]) -> tuple[Search, dict[Expr, Node], list[Step]]:
    """The search, the equation that defines each unknown that is left, and the steps to them."""
    context, whole = profile.context, Profile.first(profile.source)
    for fact in profile.constraints:
        if fact.source and context.is_assumed(fact) and _misleads_search(fact, profile):
            raise cannot_impose(fact.source)
    for pole in _rising_poles(profile) if context.model.sense or context.model.likelihoods else ():
        words = "No closed form was found, and the {} may have no bound near {}, which a numeric search would miss."
        place = context.state(Fact(pole, "="), profile.givens)
        raise Stuck(say(f"{words} Keep the unknowns to one side of it.", context.objective, place))
    left = tuple(context.nodes[each] for each in profile.unknowns)
    objective = show_form({core: value for core, value in profile.form.items() if core != 1}, context)
    domain = profile.domain()
    eliminated = tuple((context.nodes[each.unknown], context.show(estimates[each.unknown])) for each in profile.solved)
    concave = is_concave(profile) or (bool(profile.solved) and is_concave(whole))
    steps, equations = [], {}
    try:
        for unknown in profile.unknowns:
            derivative, of = _derivative(profile, whole, unknown)
            node = context.nodes[unknown]
            reason = say("Differentiate in {}.", node) if len(context.unknowns) > 1 else say("Differentiate.")
            steps.append(Step(reason, equal(Derivative(of.label, node), context.show(derivative))))
            equations[unknown] = equal(
                context.with_hats(derivative.primitive()[1] if derivative.is_Add else derivative), 0
            )
    except NotSmooth:
        hats = tuple(map(context.hat, profile.unknowns))
        best = equal(Group("()", hats) if len(hats) > 1 else hats[0], ArgMax(objective, left, domain))
        steps, equations = [], dict.fromkeys(profile.unknowns, best)
    found = "Setting this to zero gives no closed form." if steps else "No closed form was found."
    rates = [] if concave else [context.show(each) for each in (as_rates(profile) or {}).values()]
    if concave or rates:
        where = f" in {' and '.join(['{}'] * len(rates))}" * bool(rates)
        search = f"The objective is concave{where}, so any local maximum is the global one; "
        search += "with data it is found numerically."
    else:
        search = "There may be several local maxima, or none; with data, a numeric search looks for the highest."
    steps.append(Step(say(f"{found} {search}", *rates)))
    return Search(objective, left, domain, eliminated, concave or bool(rates)), dict[Expr, Node](equations), steps


def _rising_poles(profile: Profile) -> Iterator[Expr]:
    """What may be 0 inside the region, and send a term up to infinity there."""
    rising, falling = list[Expr](), set[Expr]()
    for core, coefficient in profile.form.items():
        inner = core.body if isinstance(core, Aggregate) else core
        if inner.is_Piecewise:  # whose poles may lie where another case is taken
            continue
        if isinstance(inner, sympy.log):
            if profile.context.model.sense or not isinstance(inner.args[0], sympy.gamma):  # that of a density is finite
                rising += poles(inner.args[0] if sign(coefficient, profile.inside).nonnegative else inner)
        elif sign(coefficient * core, profile.inside).nonpositive:
            falling.update(poles(core))
        else:
            rising += poles(core)
    for pole in rising:
        is_moving = not (statistics_in(pole) or symbols_of(pole).isdisjoint(profile.unknowns))
        if is_moving and pole not in falling and not sign(pole, profile.inside).nonzero:
            yield pole


def _misleads_search(fact: Fact, profile: Profile) -> bool:
    """The search sees no single missing point, and follows no boundary on a plateau, nor a curved one on a lattice."""
    if fact.op == "!=":  # harmless where the objective has no value there
        return not profile.terms_in(fact.expr).xreplace({fact.expr: sympy.S.Zero}).has(sympy.zoo, sympy.nan)
    if fact.op == "integer":
        return not all(is_linear(each.expr, profile.unknowns) for each in profile.constraints)
    bounded = symbols_of(fact.expr).intersection(profile.unknowns)
    if any(profile.terms_in(each) == 0 for each in bounded):
        return True
    with suppress(NotSmooth):  # proportional derivatives make a ridge
        pairs = () if fact.expr.is_Symbol else ((u, v) for u in bounded for v in profile.unknowns if u != v)
        return any(
            (differentiated(profile.terms_in(u), u) / differentiated(profile.terms_in(v), v)).is_number
            for u, v in pairs
        )
    return False


def _derivative(profile: Profile, whole: Profile, unknown: Expr) -> tuple[Expr, Profile]:
    """The profile's derivative or, if far shorter, the partial one: they agree at the other unknowns' best values."""
    if unknown in profile.ranges or any(fact.op in ("integer", "=") for fact in profile.constraints):
        raise NotSmooth
    found = []
    are_free = all(fact.op != "=" for fact in whole.constraints)  # an unknown that an equation fixes is at no top
    for each in (profile, whole) if profile.solved and profile.single_hill and are_free else (profile,):
        derivative = summed_derivative(each.terms_in(unknown), unknown, each.inside)[1]
        rational = sum_of(*(term for term in sympy.Add.make_args(derivative) if not term.has(sympy.Function)))
        neat = tidy(rational, each.givens) if size(rational) < _WORTH_MERGING else rational
        found.append((derivative - rational + neat if 2 * size(neat) < size(rational) else derivative, each))
    return min(found, key=lambda pair: size(pair[0]) * (1 if pair[1] is profile else 2))
