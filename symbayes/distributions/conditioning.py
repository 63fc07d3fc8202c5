"""What stands after the bar turns a space into another, in which the conditional mean is a plain one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Aggregate, Expr, indicator, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.derivation.builder import Builder, NoAnswer, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.result import Status
from symbayes.distributions.distribution import Distribution, with_arguments
from symbayes.distributions.expectation import quietly
from symbayes.distributions.joint import Joint, joint_of
from symbayes.distributions.laws import law_of
from symbayes.distributions.rules.dependence import total_weight
from symbayes.distributions.space import (
    PointMass,
    Space,
    allowing,
    as_event,
    as_quantity,
    density_of,
    lattice_of,
    node_of,
    with_elements,
)
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import TWO, Alias, Group, Indexed, Logic, Name, Node, Pow, Reduction, Rel, call, equal
from symbayes.syntax.walk import mentions, names, substitute, walk

Known: TypeAlias = dict[Node, Node | None]  # each variable that is given, with its value if that is stated


def conditioned(
    work: Builder, given: Sequence[Node], about: Sequence[Node], space: Space, marginal: bool = True
) -> Space:
    """The space given some events, variables and values, for the means of the formulas `about`.

    If those hold one unknown, its `marginal` posterior is worked out.
    """
    context = work.context
    given, space = _with_values_named(given, about, space)
    parts = {part: _as_variable(context.problem.defined(part), space) for part in given}
    parts = {part: None if _is_entangled(each, given, about, space) else each for part, each in parts.items()}
    known: Known = dict(filter(None, parts.values()))
    events = [part for part, variable in parts.items() if variable is None]
    about = [*about, *map(context.problem.defined, events)]
    if elements := [each for each in known if isinstance(each, Indexed)]:
        space = with_elements(space, sympy.Tuple(*map(as_quantity, (*elements, *about))))
    seen = [law for law in space.laws if any(_cell(each, law) in known for each in law.variables)]
    values = {variable: value for variable, value in known.items() if value is not None}
    if joint := _joint_for(known, seen, about, space):
        shown = (next(part.children()) if isinstance(part, Rel) else part for part in parts if part not in events)
        space = replace(space.without(seen), given=tuple(shown), later=values)
        space = _under_posterior(work, joint, about, space, marginal)
    else:
        bare = tuple(part for part in parts if part not in events)
        space = _given_values(work, seen, known, replace(space, given=bare, values=values))
    return _given_events(work, events, space) if events else space


def require_whole(work: Builder, event: Expr, space: Space) -> None:
    """A count can equal a constant only if that is whole, which no list of cases would say."""
    for equation in sorted(event.atoms(sympy.Eq), key=str):
        value, formula = sorted(equation.args, key=space.is_random)
        if value.is_number or space.is_random(value) or not space.is_random(formula):
            continue
        if lattice := lattice_of(formula, space):
            unit, origin = lattice
            work.require([Fact(sympy.expand((value - origin) / unit), "integer")], space.facts)


def _with_values_named(given: Sequence[Node], about: Sequence[Node], space: Space) -> tuple[list[Node], Space]:
    """A statistic T alone after the bar is given the value t, for which it will stand in the answer."""
    context, parts = space.context, list(conjuncts(*given))
    for place, part in enumerate(parts):
        meaning = context.problem.defined(part)
        variable = None if isinstance(meaning, Rel | Logic) else _as_variable(meaning, space)
        if isinstance(meaning, Rel | Logic) or (variable and not _is_entangled(variable, parts, about, space)):
            continue
        if not space.is_random(to_sympy(meaning)):
            raise Unworkable(f"{plain(part)} is neither random nor a name that could be held fixed")
        point = space.point(part)
        parts[place] = equal(part, Name(point.name))
        stand_ins = {**space.stand_ins, Name(point.name): meaning if meaning == part else Alias(part, meaning)}
        space = replace(space, points=(*space.points, point), stand_ins=stand_ins)
    return parts, space


def _is_entangled(
    variable: tuple[Node, Node | None] | None, given: Sequence[Node], about: Sequence[Node], space: Space
) -> bool:
    """Whether it cannot just be held fixed: it shares a typed law with a variable that is not given, or it is an
    element of a sample whose statistics matter."""
    if variable is None:
        return False
    problem = space.context.problem
    if isinstance(variable[0], Indexed):
        parts = (part for each in (*given, *about) for part in walk(problem.defined(each)))
        return any(isinstance(part, Reduction) and mentions(part, (variable[0].base,)) for part in parts)
    laws = (law for law in space.laws if variable[0] in law.variables and not law.span)
    seen = {found[0] for part in given if (found := _as_variable(problem.defined(part), space))}
    return any(not seen.issuperset(law.variables) and law not in space.context.model.priors for law in laws)


def given_data(context: Context, laws: tuple[Law, ...] | None) -> Space:
    """The space of the unknowns given these observations, or with None under their priors."""
    joint = joint_of(context, laws)
    return Space(context, (), context.facts, joint.data, joint=joint)


def _as_variable(part: Node, space: Space) -> tuple[Node, Node | None] | None:
    """The variable and its value, where the part gives no more than those."""
    match part:
        case Name() | Indexed(_, _, False):
            return part, None
        case Pow(Name() as base, exponent) if exponent == TWO and sign(to_sympy(base), space.facts).nonnegative:
            return base, None
        case Rel((left, right), ("=",)) if not space.is_random(to_sympy(right)) and (
            found := _as_variable(left, space)
        ):
            if isinstance(right, Group) or (isinstance(left, Name) and left.id in space.context.problem.scope.samples):
                raise unsolved("Give a sample's values in a data statement, as in data x = [1, 2, 3].")
            return found[0], call("sqrt", right) if isinstance(left, Pow) else right
    return None


def _cell(variable: Node, law: Law) -> Node:
    """How a law's variable stands after a bar: a whole sample, and the root of a square, by its name."""
    return variable if isinstance(variable, Indexed) and law.span is None else Name(names(variable)[0])


def _joint_for(known: Known, seen: list[Law], about: Sequence[Node], space: Space) -> Joint | None:
    """Likelihood times prior, where Bayes' rule is needed or the prior is not yet a distribution."""
    context, model = space.context, space.context.model
    priors = [law for law in space.laws if law in model.priors]
    if not (priors or model.likelihoods):
        return None
    hidden = [law for law in space.ancestors(seen) if law not in seen]
    are_whole = all(
        law in (*model.observations, *priors) and all(_cell(each, law) in known for each in law.variables)
        for law in seen
    )
    fixed = tuple(variable for law in seen if law in priors for variable in law.variables)
    if model.likelihoods and any(not mentions(each, model.unknown_names) for each in known):
        return joint_of(context, tuple(law for law in seen if law not in priors), fixed)
    if hidden and are_whole and all(law in priors for law in hidden):
        return joint_of(context, tuple(law for law in seen if law not in priors) or None, fixed)
    involved = [law for law in space.ancestors((*seen, *space.laws_in(*map(as_quantity, about)))) if law not in seen]
    if all(is_whole(law, context) for law in involved if law in priors):
        return None
    if hidden or not are_whole:
        raise Unworkable("the prior is cut down or lacks its constant, and only part of the data is given")
    return joint_of(context, None, fixed)


def is_whole(prior: Law, context: Context) -> bool:
    """Whether a prior is a named law that nothing cuts down."""
    domain = joint_of(context, None).domain
    if not prior.is_named or prior.variables[1:]:
        return prior.is_named and not any(mentions(each, prior.names) for each in context.model.assumed)
    own = [each for each in domain.relations if mentions(each, prior.names)]
    others = [each for each in own if not any(each in law.support for law in context.model.priors if law is not prior)]
    return range_of(prior.variable, prior.support, context.facts, prior.discrete) == range_of(
        prior.variable, others, context.facts, prior.discrete
    )


def _under_posterior(work: Builder, joint: Joint, about: Sequence[Node], space: Space, marginal: bool) -> Space:
    space = replace(space.without(law for law in space.laws if law in joint.priors), joint=joint)
    below = space.ancestors(space.laws_in(*map(as_quantity, about)))
    wanted = names(*about, *(law.written for law in below))
    needed = tuple(each for each in joint.unknowns if names(each)[0] in wanted)
    if not needed:
        return replace(space, joint=None)
    attempt = work.branch()
    try:
        if needed[1:] and not joint.is_on_simplex:
            found = [law_of(attempt, to_sympy(each), space) for each in needed] if joint.are_apart(needed) else []
            if not found or not all(each.family for each in found):
                return space
            work.merge(attempt, space.facts)
            work.step(say("The joint density is a product, so {} are independent here.", listed(needed)))
            return replace(_as_laws(work, found, space), is_posterior=True)
        if not marginal:
            return space
        one = law_of(attempt, sympy.Tuple(*map(to_sympy, joint.unknowns if needed[1:] else needed)), space)
    except NoAnswer as failure:
        if failure.status == Status.UNSOLVED:  # its means are then integrals of the joint density
            return space
        work.add(*attempt.steps)
        raise
    work.merge(attempt, space.facts)
    return replace(space, marginal=one, facts=space.facts.plus(Facts.of(one.law.ranges).all))


def _given_values(work: Builder, seen: list[Law], known: Known, space: Space) -> Space:
    """A variable that depends on nothing still random is just held fixed. Any other weighs the outcomes."""
    model = space.context.model
    cuts = (each for each in model.assumed if any(mentions(each, law.names) for law in seen if law in model.priors))
    stated = (*(each for law in space.laws for each in law.ranges), *cuts)
    for need in (substitute(each, space.values) for each in stated if mentions(each, names(*space.values))):
        if any(holds(fact, Facts()) is False for fact in facts_in(need)):
            raise Diverges(f"the laws need {plain(need)}")
    weights = []
    for law in seen:
        others = tuple(each for each in law.variables if _cell(each, law) not in known)
        has_weight = any(parent not in seen for parent in space.parents(law))
        if others or (has_weight and (law.span or law.density is None)):
            raise Unworkable(f"symbayes cannot apply Bayes' rule to {plain(law.subject)} here")
        law_there = law.map(partial(substitute, replacements=space.values))
        if mentions(law.subject, names(*space.values)):
            allowed = allowing(law_there, substitute(law.subject, space.values), space.without(seen))
            is_void = law not in model.priors and law_there.density and to_sympy(law_there.density) == 0
            if is_void or any(holds(fact, space.facts) is False for fact in allowed):
                raise Diverges("what is given is impossible")
            work.require(allowed, space.facts)
        if has_weight:
            weights.append(density_of(law_there, space.without(seen)))
    space = space.without(seen).at(space.values)
    return replace(space, weight=product_of(*weights), unweighted=None) if weights else space


def _given_events(work: Builder, events: Sequence[Node], space: Space) -> Space:
    statements = [as_event(substitute(space.context.problem.defined(each), space.values)) for each in events]
    masses = {each: mass for each in statements if (mass := _point_mass(work, each, space)) is not None}
    others = [each for each in statements if each not in masses]
    for equation in (part for each in others for part in each.atoms(sympy.Eq)):
        if not (space.is_discrete(equation) or equation in others):
            raise Unworkable("one value of a continuous formula can be given only by itself, not with `or` or `not`")
    known = len(work.needs)
    require_whole(work, sympy.Tuple(*others), space)
    weight = product_of(indicator(*others), *masses.values(), *filter(None, [space.weight]))
    sides = (side for each in statements if isinstance(each, sympy.Eq) for side in each.args)
    values = [side for side in sides if side.is_Symbol and not space.is_random(side)]
    unweighted = None if space.unweighted is None else space.given
    points = tuple(dict.fromkeys((*space.points, *values)))
    space = replace(space, weight=weight, unweighted=unweighted, given=(*space.given, *events), points=points)
    sure = work.needs[known:]
    if masses or any(each.has(Aggregate) for each in others) or space.stand_ins:
        with suppress(Unworkable):  # symmetry may answer without it
            total, possible = total_weight(attempt := work.branch(), replace(space, facts=space.facts.plus(work.needs)))
            work.merge(attempt, space.facts)
            space, sure = replace(space, total=total), sure + [each for each in work.needs if each in possible]
    # A density is loose on its boundaries, but X > u given X = u is plainly false.
    pinned = {node_of(x): work.context.tree(at) for x, at in (each.args for each in masses.values()) if x.is_Symbol}
    return replace(space, sure=tuple(sure), values={**space.values, **pinned})


def _point_mass(work: Builder, statement: Expr, space: Space) -> Expr | None:
    """For an equation that sets a continuous formula to a value that is none of its atoms."""
    if not isinstance(statement, sympy.Eq) or space.is_discrete(statement):
        return None
    value, formula = sorted(statement.args, key=space.is_random)
    if space.is_random(value):
        raise Unworkable("X = Y has no one meaning after the bar. Give X - Y or X/Y a value")
    if formula.has(sympy.Max, sympy.Min, sympy.Piecewise) and value.is_number:
        chance = quietly(work, indicator(statement), replace(space, weight=None)).value
        if sign(chance, space.facts).positive:
            return None
    return PointMass(formula, value)


def with_posterior_as_law(work: Builder, space: Space) -> Space:
    """The same space, with the one unknown that matters as a variable like any other."""
    if space.joint is None:
        return space
    if (found := space.marginal) is None or found.law.variables[1:] or isinstance(found.law.variable, Pow):
        raise Unworkable("for the law of these unknowns given the data, type Posterior")
    return _as_laws(work, [found], space)


def _as_laws(work: Builder, posteriors: list[Distribution], space: Space) -> Space:
    laws = [each.law.map(each.in_full).map(partial(substitute, replacements=space.later)) for each in posteriors]
    if space.later and posteriors[1:]:
        laws = [build_law(with_arguments(law.written, work.context.neat), law.variables) for law in laws]
    work.substitute({to_sympy(name): to_sympy(each) for name, each in space.later.items()})
    given = tuple(equal(each, space.later[each]) if each in space.later else each for each in space.given)
    facts = space.facts.plus(Facts.of(each for law in laws for each in law.ranges).all)
    return (
        replace(space, joint=None, marginal=None, later={}, values=space.later, given=given, facts=facts)
        .at(space.later)
        .plus(*laws)
    )
