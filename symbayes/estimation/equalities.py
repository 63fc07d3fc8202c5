"""Unknowns tied by a linear equation."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, opaque, symbols_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, holds, sign
from symbayes.algebra.textbook import tidy
from symbayes.derivation.step import Step
from symbayes.estimation.setting import Decline
from symbayes.estimation.stage import Solved, Stage
from symbayes.syntax import tree
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Derivative, Name, Rel, call, equal

_MOST_SPELT_OUT = 4  # cells whose total is written out in each estimate


def on_simplex(stage: Stage, equation: Fact) -> Stage:
    """Σ w_k log p_k where Σ a_k p_k = 1: each cell gets its share of the total weight, by Gibbs' inequality."""
    setting, needs = stage.setting, stage.needs()
    parts = linear_parts(equation.expr, stage.unknowns.__contains__)
    whole = -parts.pop(sympy.S.One, sympy.S.Zero)
    cells = [each for each in stage.unknowns if each in parts]
    if whole == 0 or len(cells) != len(parts) or any(each in stage.source.ranges for each in cells):
        raise Decline
    sizes = {cell: parts[cell] / whole for cell in cells}
    logs = {sympy.log(cell, evaluate=False): cell for cell in cells}
    if any(core not in logs and not symbols_of(core).isdisjoint(cells) for core in stage.form):
        raise Decline
    weights = {cell: stage.form.get(log, sympy.S.Zero) for log, cell in logs.items()}
    own = [fact for fact in stage.constraints if fact is not equation and not symbols_of(fact.expr).isdisjoint(cells)]
    floors = {fact.expr: fact for fact in own if fact.expr in sizes and fact.op in (">", ">=")}
    if len(floors) < len(cells) or not all(sign(each, stage.givens).positive for each in sizes.values()):
        raise Decline
    for cell, weight in weights.items():
        needs(weight, floors[cell].op)
    total = sympy.Add(*weights.values())
    needs(total)
    letter = next((each for each in "NMW" if each not in setting.order), None)
    long = len(cells) > _MOST_SPELT_OUT and not total.is_number
    named = opaque(Alias(Name(letter), setting.show(total))) if letter and long else total
    values = {cell: weights[cell] / (sizes[cell] * named) for cell in cells}
    if len(cells) <= _MOST_SPELT_OUT:
        values = {cell: tidy(value, needs.closed) for cell, value in values.items()}
    simplex = stage.givens.plus([equation, *floors.values()])
    caps = {1 - sizes[cell] * cell for cell in cells}  # each follows from the others' being positive
    loose = [
        fact
        for fact in own
        if fact.expr not in floors and not (fact.op == ">=" and fact.expr in caps) and not holds(fact, simplex)
    ]
    stage = stage.stated() if stage.changed.intersection(cells) else stage
    steps = _gibbs(stage, weights, sizes, values, named)
    stage = replace(stage.relying_on(needs), loose=(*stage.loose, *loose), single_hill=False)
    return stage.after((Solved(*each) for each in values.items()), (), steps)


def _gibbs(
    stage: Stage, weights: dict[Expr, Expr], sizes: dict[Expr, Expr], values: dict[Expr, Expr], named: Expr
) -> list[Step]:
    setting, show = stage.setting, stage.setting.show
    first = next(iter(values))
    hats = {cell: Alias(setting.hat(cell), show(value)) for cell, value in values.items()}
    nodes = setting.nodes
    positive = (
        *(tree.relation(nodes[cell], ">", 0) for cell in values),
        *(tree.relation(show(w), ">", 0) for w in weights.values()),
    )
    shares = [tree.Div(nodes[cell], hats[cell]) for cell in values]
    gain = tree.add(show(weight) * call("log", share) for weight, share in zip(weights.values(), shares, strict=True))
    bound = tree.add(show(weight) * (share - 1) for weight, share in zip(weights.values(), shares, strict=True))
    t = Name(next(each for each in ("t", "u", "z", "t0") if each not in setting.order))
    candidate = say(
        "Equal ratios mean that each unknown is in proportion to its weight, out of the total {}: {}, and so on.",
        show(named),
        equal(hats[first].shown, hats[first].meaning),
    )
    return [
        Step(
            say("Differentiate. By Lagrange's rule, each such derivative is the same multiple of the constraint's."),
            equal(Derivative(stage.label, nodes[first]), show(weights[first] / first)),
            positive,
        ),
        Step(candidate, equal(tree.add(show(sizes[cell]) * hats[cell] for cell in values), 1)),
        Step(
            say(
                "No other point does better, because {} with equality only at {}. A weight of 0 drops out.",
                tree.relation(call("log", t), "<=", t - 1),
                equal(t, 1),
            ),
            Rel((stage.label - setting.put(stage.label, dict(hats)), gain, bound, tree.ZERO), ("=", "<=", "=")),
            positive,
        ),
    ]


def by_substitution(stage: Stage, equation: Fact) -> Stage:
    """Solves the equation for the last unknown in which it is linear."""
    for unknown in reversed(stage.unknowns):
        parts = linear_parts(equation.expr, unknown.__eq__)
        own = [fact for fact in stage.constraints if fact is not equation and unknown in symbols_of(fact.expr)]
        if set(parts) - {1} != {unknown} or unknown in stage.source.ranges or stage.setting.varies(equation.expr):
            continue
        if sign(parts[unknown], stage.inside).nonzero and all(fact.op != "integer" for fact in own):
            value = -parts.get(1, sympy.S.Zero) / parts[unknown]
            moved = [replace(fact, expr=fact.expr.xreplace({unknown: value})) for fact in own]
            needs = stage.needs()
            for fact in moved:
                if needs.of_data(fact.expr):
                    needs(fact.expr, fact.op)
            shown = equal(stage.setting.nodes[unknown], stage.setting.show(value))
            step = Step(say("The constraint gives {}, which leaves one unknown fewer.", shown))
            left = [fact for fact in moved if not needs.of_data(fact.expr)]
            return stage.relying_on(needs).after([Solved(unknown, value)], left, [step])
    raise Decline
