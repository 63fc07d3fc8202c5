"""A linear objective on an ellipse, or inside one, by the Cauchy–Schwarz inequality."""

from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import symbols_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, sign
from symbayes.algebra.textbook import tidy
from symbayes.derivation.step import Step
from symbayes.estimation.context import Decline
from symbayes.estimation.profile import Elimination, Profile
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Rel, equal


def on_ellipse(profile: Profile, bound: Fact) -> Profile:
    """Σ c_k u_k where Σ d_k u_k² is r, or at most r: each u_k is in proportion to c_k/d_k."""
    context, conditions, unknowns = profile.context, profile.side_conditions(), profile.unknowns
    parts = linear_parts(bound.expr, unknowns.__contains__)
    room = parts.pop(sympy.S.One, sympy.S.Zero)
    is_ellipse = bound.op in ("=", ">=") and len(unknowns) > 1 and parts.keys() == {each**2 for each in unknowns}
    if not is_ellipse or context.varies(bound.expr) or profile.ranges or not profile.form.keys() <= {1, *unknowns}:
        raise Decline
    way = -sign(parts[unknowns[0] ** 2], conditions.closed).side if bound.op == "=" else 1
    sizes = {each: -way * parts[each**2] for each in unknowns}
    slopes = {each: profile.form.get(each, sympy.S.Zero) for each in unknowns}
    steepness = sum_of(*(slopes[each] ** 2 / sizes[each] for each in unknowns))
    for positive in (way * room, *sizes.values(), steepness):
        conditions.require(positive)
    scale = sympy.sqrt(tidy(way * room, conditions.closed)) / sympy.sqrt(steepness)
    values = {each: slopes[each] / sizes[each] * scale for each in unknowns}
    profile = profile.stated() if profile.changed else profile
    hats = {each: Alias(context.hat(each), context.show(value)) for each, value in values.items()}
    top = context.show(sympy.sqrt(way * room) * sympy.sqrt(steepness) + profile.form.get(sympy.S.One, sympy.S.Zero))
    steps = [
        Step(say("The Cauchy–Schwarz inequality bounds the objective."), Rel((profile.label, top), ("<=",))),
        Step(
            say("The bound is reached only where {}.", listed(equal(hat.shown, hat.meaning) for hat in hats.values())),
            equal(context.put(profile.label, dict(hats)), top),
        ),
    ]
    others = (
        fact for fact in profile.constraints if fact is not bound and not symbols_of(fact.expr).isdisjoint(unknowns)
    )
    profile = replace(profile.relying_on(conditions), loose=(*profile.loose, *others), single_hill=False)
    return profile.after((Elimination(*each) for each in values.items()), (), steps)
