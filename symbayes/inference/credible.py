"""Quantiles of a posterior, and the equal-tailed credible interval between two."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Facts, sign
from symbayes.derivation.builder import Builder, NoAnswer, integrating, unsolved
from symbayes.derivation.result import Status
from symbayes.derivation.step import Step
from symbayes.distributions.conditioning import conditioned, given_data
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.joint import Joint, joint_of
from symbayes.distributions.laws import law_of
from symbayes.distributions.posterior_means import numeric_mean
from symbayes.distributions.quantiles import quantile_of
from symbayes.distributions.space import as_quantity, space_of
from symbayes.inference.answer import Answer
from symbayes.inference.levels import tails
from symbayes.inference.likelihood import require_parameters
from symbayes.inference.monotone_maps import carried_over
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Alias, Call, Choice, Name, Node, Operator, Rel, SetEnd, call, equal, relation
from symbayes.syntax.walk import literal, mentions, names, walk


def credible(work: Builder, asked: Call) -> Answer:
    context = work.context
    typed, *levels = tails(work, asked)
    target, joint = context.problem.defined(typed), joint_of(context, context.model.observations)
    require_parameters(context, asked.name, target)
    low, high = _quantiles(work, target, levels)
    mass = context.tree(to_sympy(levels[1] - levels[0])) if names(*levels) else asked.args[1]
    label = Operator("P", (Rel((low, target, high), ("<=", "<=")),), joint.data)
    is_discrete = any(joint.domain.is_discrete(each) for each in _unknowns_in(joint, target))
    most = "at most " * is_discrete
    reason = say("An equal-tailed interval leaves {}{} of the posterior on each side.", most, levels[0])
    work.step(reason, None if isinstance(low, SetEnd) else relation(label, ">=" if is_discrete else "=", mass))
    return Answer(None, bounds=(_in_full(low), _in_full(high)))


def _unknowns_in(joint: Joint, target: Node) -> list[Node]:
    return [unknown for unknown in joint.unknowns if mentions(target, names(unknown))] or [joint.own(target)]


def posterior_quantiles(work: Builder, target: Node, levels: Sequence[Node]) -> list[Node]:
    """Of a function of the unknowns, given all the data. With no closed form, each is the end of a set."""
    return list(map(_in_full, _quantiles(work, target, levels)))


def _in_full(end: Node) -> Node:
    return end.meaning if isinstance(end, Alias) else end


def _quantiles(work: Builder, target: Node, levels: Sequence[Node]) -> list[Node]:
    """Each may be shown in the short names of the posterior's arguments."""
    joint = joint_of(work.context, work.context.model.observations)
    first, *others = _unknowns_in(joint, target)
    try:
        attempt = work.branch()
        found = (
            _of_several(attempt, joint, target, levels) if others else _of_one(attempt, joint, first, target, levels)
        )
    except NoAnswer as failure:
        if failure.status != Status.UNSOLVED:
            work.add(*attempt.steps)
            raise
        return _by_search(work, joint, target, levels)
    work.merge(attempt, work.context.facts)
    return found


def _of_one(work: Builder, joint: Joint, unknown: Node, target: Node, levels: Sequence[Node]) -> list[Node]:
    """By the law of the unknown or else, as for a standard deviation, of its square."""
    context = work.context
    has_square = isinstance(unknown, Name) and sign(to_sympy(unknown), context.facts).positive
    for variable in (unknown, unknown**2) if has_square and not joint.domain.is_discrete(unknown) else (unknown,):
        found = law_of(work, to_sympy(variable), given_data(context, joint.laws))
        with suppress(Unworkable):
            short = [_end(work, found, level) for level in levels]
            ends = list(map(found.in_full, short))
            if target == variable and found.law.written.name == "Normal":  # m ± z √v would have each twice
                return list(map(found.in_short if found.is_long else found.in_full, short))
            if target == variable:
                return [Alias(found.in_short(each), end) for each, end in zip(short, ends, strict=True)]
            facts = found.facts(context)
            where = range_of(variable, found.law.support, facts)
            if levels[1:]:
                return list(carried_over(work, target, variable, where, (ends[0], ends[1]), facts))
            mirrored = found.in_full(_end(work, found, context.neat(to_sympy(1 - levels[0]))))
            return [carried_over(work, target, variable, where, (ends[0], mirrored), facts)[0]]
    raise unsolved("The posterior's distribution function has no inverse that symbayes can write.")


def _end(work: Builder, distribution: Distribution, probability: Node) -> Node:
    """A family's quantile is left as it is, since that is how a table or a program is asked for it."""
    law, below = distribution.law, literal(probability)
    if law.written.name == "Normal" and "var" in law.parameters and below is not None and below * 2 != 1:
        z = call("quantile", call("Normal", 0, 1), as_decimal(max(below, 1 - below)))
        margin = z * call("sqrt", law.parameters["var"])
        return law.parameters["mu"] + (margin if below * 2 > 1 else -margin)
    if distribution.family:
        return call("quantile", distribution.law.written, probability)
    end = quantile_of(work, distribution, probability, distribution.facts(work.context))
    if law.discrete or distribution.standard or any(isinstance(each, Choice) for each in walk(end)):
        return end
    data, full = joint_of(work.context, work.context.model.observations).data, distribution.in_full(end)
    chance = Operator("P", (relation(law.variable, "<=", full),), data)
    work.step(
        say("Integrate the posterior's density, and solve for the point with {} below it.", probability),
        equal(chance, probability),
    )
    return end


def _of_several(work: Builder, joint: Joint, target: Node, levels: Sequence[Node]) -> list[Node]:
    """A linear formula in independent posteriors may have a standard law, as a difference of normals has."""
    context, expr = work.context, to_sympy(target)
    with integrating(target):
        space = conditioned(work, joint.data, (target,), space_of(context))
        is_linear = all(core.is_Atom for core in linear_parts(expr, space.is_random))
        if space.joint is not None or not is_linear or any(law.support[1:] for law in space.laws_in(expr)):
            raise Unworkable("it is no sum of unbounded unknowns")
        found = law_of(work, expr, space, shown=target, standard_only=True)
        if found.law.written.name != "Normal":
            return [call("quantile", found.law.written, level) for level in levels]
        return [quantile_of(work, found, level, space.facts) for level in levels]


def _by_search(work: Builder, joint: Joint, target: Node, levels: Sequence[Node]) -> list[Node]:
    context = work.context
    with integrating(target):
        space = conditioned(work, joint.data, (target,), space_of(context), marginal=False)
        point = Name(space.point(target).name)
        event, bounds = (
            relation(target, "<=", point),
            [relation(point, ">", 0)] * sign(to_sympy(target), space.facts).nonnegative,
        )
        space = replace(space, facts=space.facts.plus(Facts.of(bounds).all))
        (below,) = numeric_mean(work, as_quantity(event), space).written
    reason = say("The distribution function has no inverse in closed form, so a numeric search finds each quantile.")
    label = Alias(space.label("P", event), below)
    work.add(Step(reason, equal(label.shown, below), tuple(bounds)))
    return [SetEnd("min", point, relation(label, ">=", level), tuple(bounds), ONE / 8, is_ray=True) for level in levels]
