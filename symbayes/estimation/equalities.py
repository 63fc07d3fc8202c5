"""Moves that take one unknown away by an equation, or that replace it by an expression that must be whole."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, opaque, symbols_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, holds, is_integer, sign
from symbayes.algebra.textbook import tidy
from symbayes.derivation.step import Step
from symbayes.estimation.context import Decline, Stuck
from symbayes.estimation.profile import Elimination, Profile
from symbayes.estimation.side_conditions import SideConditions
from symbayes.estimation.transforms import as_polynomial
from symbayes.syntax import tree
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Alias, Derivative, Name, Rel, call, equal

_MOST_SPELT_OUT = 4  # cells whose total is written out in each estimate


def on_simplex(profile: Profile, equation: Fact) -> Profile:
    """Σ w_k log p_k where Σ a_k p_k = 1: each cell gets its share of the total weight, by Gibbs' inequality."""
    context, conditions = profile.context, profile.side_conditions()
    parts = linear_parts(equation.expr, profile.unknowns.__contains__)
    whole = -parts.pop(sympy.S.One, sympy.S.Zero)
    cells = [each for each in profile.unknowns if each in parts]
    if (
        whole == 0
        or len(cells) != len(parts)
        or context.varies(equation.expr)
        or any(each in profile.ranges for each in cells)
    ):
        raise Decline
    sizes = {cell: parts[cell] / whole for cell in cells}
    logs = {sympy.log(cell, evaluate=False): cell for cell in cells}
    if any(core not in logs and not symbols_of(core).isdisjoint(cells) for core in profile.form):
        raise Decline
    weights = {cell: profile.form.get(log, sympy.S.Zero) for log, cell in logs.items()}
    own = [fact for fact in profile.constraints if fact is not equation and not symbols_of(fact.expr).isdisjoint(cells)]
    floors = {fact.expr: fact for fact in own if fact.expr in sizes and fact.op in (">", ">=")}
    if len(floors) < len(cells) or not all(sign(each, profile.givens).positive for each in sizes.values()):
        raise Decline
    for cell, weight in weights.items():
        conditions.require(weight, floors[cell].op)
    total = profile.source.shares.together(sum_of(*weights.values()))
    conditions.require(total)
    letter = next((each for each in "NMW" if each not in context.order), None)
    long = len(cells) > _MOST_SPELT_OUT and not total.is_number
    named = opaque(Alias(Name(letter), context.show(total))) if letter and long else total
    values = {cell: weights[cell] / (sizes[cell] * named) for cell in cells}
    if len(cells) <= _MOST_SPELT_OUT:
        values = {cell: tidy(value, conditions.closed) for cell, value in values.items()}
    simplex = profile.givens.plus([equation, *floors.values()])
    caps = {1 - sizes[cell] * cell for cell in cells}  # each follows from the others' being positive
    loose = [
        fact
        for fact in own
        if fact.expr not in floors and not (fact.op == ">=" and fact.expr in caps) and not holds(fact, simplex)
    ]
    profile = profile.stated() if profile.changed.intersection(cells) else profile
    steps = _gibbs(profile, weights, sizes, values, named)
    profile = replace(profile.relying_on(conditions), loose=(*profile.loose, *loose), single_hill=False)
    return profile.after((Elimination(*each) for each in values.items()), (), steps)


def _gibbs(
    profile: Profile, weights: dict[Expr, Expr], sizes: dict[Expr, Expr], values: dict[Expr, Expr], named: Expr
) -> list[Step]:
    context, show = profile.context, profile.context.show
    first = next(iter(values))
    hats = {cell: Alias(context.hat(cell), show(value)) for cell, value in values.items()}
    nodes = context.nodes
    positive = (
        *(tree.relation(nodes[cell], ">", 0) for cell in values),
        *(tree.relation(show(w), ">", 0) for w in weights.values()),
    )
    shares = [tree.Div(nodes[cell], hats[cell]) for cell in values]
    gain = tree.add(show(weight) * call("log", share) for weight, share in zip(weights.values(), shares, strict=True))
    bound = tree.add(show(weight) * (share - 1) for weight, share in zip(weights.values(), shares, strict=True))
    t = Name(next(each for each in ("t", "u", "z", "t0") if each not in context.order))
    candidate = say(
        "Equal ratios mean that each unknown is in proportion to its weight, out of the total {}: {}, and so on.",
        show(named),
        equal(hats[first].shown, hats[first].meaning),
    )
    return [
        Step(
            say("Differentiate. By Lagrange's rule, each such derivative is the same multiple of the constraint's."),
            equal(Derivative(profile.label, nodes[first]), show(weights[first] / first)),
            positive,
        ),
        Step(candidate, equal(tree.add(show(sizes[cell]) * hats[cell] for cell in values), 1)),
        Step(
            say(
                "No other point does better, because {} with equality only at {}. A weight of 0 drops out.",
                tree.relation(call("log", t), "<=", t - 1),
                equal(t, 1),
            ),
            Rel((profile.label - context.put(profile.label, dict(hats)), gain, bound, tree.ZERO), ("=", "<=", "=")),
            positive,
        ),
    ]


def by_substitution(profile: Profile, equation: Fact, opening: Prose = ()) -> Profile:
    """Solves the equation for the last unknown that it can be solved for."""
    for unknown in () if profile.context.varies(equation.expr) else reversed(profile.unknowns):
        with suppress(Decline):
            conditions = profile.side_conditions()
            value, defined = _solved_for(unknown, equation.expr, conditions)
            own = (fact for fact in profile.constraints if fact is not equation and unknown in symbols_of(fact.expr))
            moved = [replace(fact, expr=fact.expr.xreplace({unknown: value})) for fact in own]
            is_whole = any(fact.op == "integer" and fact.expr == unknown for fact in profile.constraints)
            stays_whole = (
                not is_whole or conditions.of_data(value) or is_integer(value, profile.givens.plus(profile.constraints))
            )
            if stays_whole and unknown not in profile.ranges and not conditions.in_interior:
                shown = equal(profile.context.nodes[unknown], profile.context.show(value))
                if not opening and any(core.xreplace({unknown: value}).has(sympy.zoo) for core in profile.form):
                    why = "The constraints give {}, where the likelihood is 0 for most data. Check them"
                    raise Stuck(say(f"{why}, and that the probabilities of any Multinomial add up to 1.", shown))
                reason = say("The constraint gives {}, which leaves one unknown fewer.", shown)
                step = Step(say("{} Then {}.", opening, shown) if opening else reason)
                return profile.relying_on(conditions).after([Elimination(unknown, value)], [*defined, *moved], [step])
    raise Decline


def _solved_for(unknown: Expr, expr: Expr, conditions: SideConditions) -> tuple[Expr, list[Fact]]:
    """The one value that makes `expr` zero, and what the other unknowns must satisfy for there to be one."""
    transform, coefficients = as_polynomial(expr, unknown, conditions)
    if max(coefficients) != 1:
        raise Decline
    constant, slope = coefficients[0], coefficients[1]
    if not any(sign(each, conditions.closed).nonzero for each in (slope, constant)) and not conditions.of_data(slope):
        raise Decline  # where both are 0, any value will do
    level, defined = -constant / slope, [Fact(slope, "!=")]
    if transform.positive:
        defined.append(Fact(level, ">=" if transform.inverse(sympy.S.Zero).is_Rational else ">"))
    return transform.inverse(level), defined


def by_change_of_variable(profile: Profile, whole: Fact) -> Profile:
    """An expression that must be whole, such as 10p, becomes an unknown in place of one that is in it."""
    context = profile.context
    new = context.new_unknown()
    equation = Fact(whole.expr - new, "=")
    others = (fact for fact in profile.constraints if fact is not whole)
    constraints = (*others, replace(whole, expr=new), equation)
    opening = say("Write {} for the whole number {}.", context.nodes[new], context.show(whole.expr))
    return by_substitution(
        replace(profile, unknowns=(*profile.unknowns, new), constraints=constraints), equation, opening
    )
