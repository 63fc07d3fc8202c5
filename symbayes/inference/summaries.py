"""`Median`, `Quantile` and `Mode`, read off the law of a formula."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.derivation.builder import Builder, NoAnswer, integrating, unsolved
from symbayes.derivation.result import Search, Status
from symbayes.derivation.step import Cue
from symbayes.distributions.conditioning import conditioned
from symbayes.distributions.distribution import Distribution, bounds_of
from symbayes.distributions.joint import joint_of
from symbayes.distributions.moments import Moments
from symbayes.distributions.pieces import POINT, Row, main_case, rows_in
from symbayes.distributions.quantiles import NoInverse, quantile_in, quantile_of
from symbayes.distributions.space import Space
from symbayes.inference.answer import Answer
from symbayes.inference.credible import posterior_quantiles
from symbayes.inference.laws import distribution_of
from symbayes.inference.modes import NoFormula, mode_in, mode_of
from symbayes.model.families.construction import build_law
from symbayes.syntax.printing.chains import chained
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ONE, Name, Node, Operator, Pow, equal
from symbayes.syntax.walk import names, substitute


def quantile(work: Builder, asked: Operator, space: Space) -> Answer:
    """That of a posterior with no law in closed form is left to a numeric method."""
    model, attempt = work.context.model, work.branch()
    try:
        found = _quantile(attempt, asked, space)
    except NoAnswer as failure:
        is_posterior = bool(model.priors) and {*asked.given} == {*joint_of(work.context, model.observations).data}
        if failure.status == Status.UNSOLVED and is_posterior and {*names(asked.args[0])} <= {*model.unknown_names}:
            return Answer(posterior_quantiles(work, asked.args[0], [level_of(asked)])[0])
        work.add(*attempt.steps)
        raise
    work.merge(attempt, space.facts)
    return found


def _quantile(work: Builder, asked: Operator, space: Space) -> Answer:
    context, level = work.context, level_of(asked)
    if space.is_random(share := to_sympy(level)):
        raise unsolved("The level of a quantile is a constant, but {} is random.", level)
    with integrating(asked):
        work.require([Fact(share, ">"), Fact(1 - share, ">")], space.facts)
        moments, found, facts = _law_in(work, asked, space)
        x = found.law.variable
        point, label = to_sympy(x), moments.space.label(asked.name, *asked.args)
        is_own = found.statistic == point
        if not is_own and (rows := _rows(found, facts)):
            value = context.neat(quantile_in(rows, share, facts), facts)
        elif not sign(found.statistic.diff(point), facts).positive:
            raise unsolved("{} was not shown to rise with the count that it is made of.", asked.args[0])
        else:
            try:
                value = quantile_of(work, found, level, facts, label if is_own else None)
            except NoInverse as failure:
                below = context.neat(failure.below.xreplace({POINT: point}), facts)
                bounds = bounds_of(context, x, failure.where)
                return _implicit(
                    work, asked, moments, equal(below, level), Search(-((below - level) ** 2), (x,), bounds)
                )
            value = value if is_own else context.neat(found.statistic.xreplace({point: to_sympy(value)}), facts)
    how = "Take the least value at which the distribution function reaches {}."
    how = how if found.law.discrete else "Set the distribution function equal to {}, and solve."
    if work.steps and work.steps[-1].about == (x,):
        work.step(say("That is the quantile."), equal(label, value), cue=Cue.GATHERS)
    else:
        work.step(say(how, level), equal(label, value))
    return Answer(moments.for_any_value(value, lambda formula: equal(asked, formula)))


def mode(work: Builder, asked: Operator, space: Space) -> Answer:
    with integrating(asked):
        moments, found, facts = _law_in(work, asked, space)
        try:
            if rows := _rows(found, facts):
                place = mode_in(work, rows, facts)
            else:
                place = mode_of(work, found.law, facts, found.statistic)
        except NoFormula as failure:
            assert failure.found.search
            return _implicit(work, asked, moments, failure.found.equation, failure.found.search)
    value = work.context.neat(place, facts.plus(work.needs))
    work.step(say("So this is the mode."), equal(moments.space.label("Mode", *asked.args), value), cue=Cue.ANNOUNCES)
    return Answer(moments.for_any_value(value, lambda formula: equal(asked, formula)))


def of_table(work: Builder, asked: Operator, rows: list[Row], facts: Facts) -> Expr:
    """Any of the three, where the probability of each value is known."""
    if asked.name == "Mode":
        return mode_in(work, rows, facts)
    share = to_sympy(level_of(asked))
    work.require([Fact(share, ">"), Fact(1 - share, ">")], facts)
    return quantile_in(rows, share, facts.plus(work.needs))


def level_of(asked: Operator) -> Node:
    return asked.args[1] if asked.args[1:] else ONE / 2


def _law_in(work: Builder, asked: Operator, space: Space) -> tuple[Moments, Distribution, Facts]:
    taken = map(to_sympy, asked.args[1:])
    points = (*space.points, *(each for level in taken for each in sympy.ordered(level.free_symbols)))
    space = replace(space, points=points)
    known = len(work.steps)
    moments, found = _of_unknown(work, asked, space) or distribution_of(work, asked, space)
    if not asked.given and any(law.variables == asked.args[:1] and not space.parents(law) for law in space.laws):
        del work.steps[known:]  # the problem states its law
    ranges = Facts.of(found.law.ranges).all if found.law.is_named else ()
    facts = moments.space.facts.plus((*work.needs, *ranges))
    work.prefer(main_case(found.law, facts), facts)
    return moments, found, facts.plus(work.needs)


def _of_unknown(work: Builder, asked: Operator, space: Space) -> tuple[Moments, Distribution] | None:
    """Two posteriors that are no plain law of a name: that of a square such as σ², and a shifted and scaled t."""
    if (unknown := asked.args[0]) not in work.context.model.unknowns or not asked.given:
        return None
    space = conditioned(attempt := work.branch(), asked.given, (unknown,), space)
    if not (found := space.marginal) or found.law.variable != unknown or space.later:
        return None
    point = space.point()
    if found.family and isinstance(unknown, Pow):
        found = Distribution(build_law(found.family, (Name(point.name),)), statistic=point)
    elif found.standard and asked.name != "Mode":
        location, scale, family = found.standard
        standard = found.in_full(location), found.in_full(scale), family.map(found.in_full)
        found = replace(found, standard=standard, statistic=to_sympy(unknown))
    else:
        return None
    work.merge(attempt, space.facts)
    return Moments(work, space), found


def _rows(found: Distribution, facts: Facts) -> list[Row] | None:
    """With the values of the formula itself, where the law is that of a count in it."""
    point = to_sympy(found.law.variable)
    rows = [Row(found.statistic.xreplace({point: value}), mass) for value, mass in rows_in(found.law, facts) or ()]
    return sorted(rows) if all(row.value.is_number for row in rows) else None


def _implicit(work: Builder, asked: Operator, moments: Moments, equation: Node | None, search: Search) -> Answer:
    if moments.space.stand_ins:
        raise unsolved("{} has no closed form. Give the condition a value, as in T = t.", asked)
    (x,) = search.unknowns
    where = say(" where {}", listed(chained(search.domain))) if search.domain else ()
    what = say("the root of {}", equation) if equation and asked.name != "Mode" else say("the maximum of the density")
    reason = say("No closed form was found. It is {}{}, which is left to a numeric search.", what, where)
    work.step(reason)
    return Answer(None, equation and substitute(equation, {x: asked}), reason, search=search)
