"""What stands after the bar turns a space into another, in which the conditional mean is a plain one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import sympy

from symbayes.algebra.bridge import indicator, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.derivation.builder import Builder, unsolved
from symbayes.derivation.context import Context
from symbayes.distributions.integration import expectation
from symbayes.distributions.joint import Joint, joint_of
from symbayes.distributions.laws import law_of
from symbayes.distributions.space import Space, allowing, as_event, as_quantity, density_of, with_elements
from symbayes.model.families.law import Law
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import TWO, Group, Indexed, Logic, Name, Node, Pow, Rel, call
from symbayes.syntax.walk import mentions, names, substitute

Known: TypeAlias = dict[Node, Node | None]  # each variable that is given, with its value if that is stated


def conditioned(work: Builder, given: Sequence[Node], about: Sequence[Node], space: Space) -> Space:
    """The space given some events, variables and values, for the means of the formulas `about`."""
    context = work.context
    parts = {part: _as_variable(context.problem.defined(part), space) for part in conjuncts(*given)}
    known: Known = dict(filter(None, parts.values()))
    events = [part for part, variable in parts.items() if variable is None]
    about = [*about, *map(context.problem.defined, events)]
    if elements := [each for each in known if isinstance(each, Indexed)]:
        space = with_elements(space, sympy.Tuple(*map(as_quantity, (*elements, *about))))
    seen = [law for law in space.laws if any(_cell(each, law) in known for each in law.variables)]
    values = {variable: value for variable, value in known.items() if value is not None}
    if joint := _joint_for(known, seen, about, space):
        shown = (next(part.children()) if isinstance(part, Rel) else part for part in parts if part not in events)
        space = _under_posterior(work, joint, about, replace(space.without(seen), given=tuple(shown), later=values))
    else:
        bare = tuple(part for part in parts if part not in events)
        space = _given_values(work, seen, known, replace(space, given=bare, values=values))
    return _given_events(events, space) if events else space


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
        case Rel() | Logic():
            return None
    raise Unworkable(f"symbayes cannot yet condition on the value of a statistic, such as {plain(part)}")


def _cell(variable: Node, law: Law) -> Node:
    """How a law's variable stands after a bar: a whole sample, and the root of a square, by its name."""
    return variable if isinstance(variable, Indexed) and law.span is None else Name(names(variable)[0])


def _joint_for(known: Known, seen: list[Law], about: Sequence[Node], space: Space) -> Joint | None:
    """Likelihood times prior, where Bayes' rule is needed or the prior is not yet a distribution."""
    context, model = space.context, space.context.model
    priors = [law for law in space.laws if law in model.priors]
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


def _under_posterior(work: Builder, joint: Joint, about: Sequence[Node], space: Space) -> Space:
    space = replace(space.without(law for law in space.laws if law in joint.priors), joint=joint)
    below = space.ancestors(space.laws_in(*map(as_quantity, about)))
    wanted = names(*about, *(law.written for law in below))
    needed = tuple(each for each in joint.unknowns if names(each)[0] in wanted)
    if not needed:
        return replace(space, joint=None)
    if needed[1:] and not joint.is_on_simplex:
        return space
    marginal = law_of(work, sympy.Tuple(*map(to_sympy, joint.unknowns if needed[1:] else needed)), space)
    return replace(space, marginal=marginal, facts=space.facts.plus(Facts.of(marginal.law.ranges).all))


def _given_values(work: Builder, seen: list[Law], known: Known, space: Space) -> Space:
    """A variable that depends on nothing still random is just held fixed. Any other weighs the outcomes."""
    model = space.context.model
    cuts = (each for each in model.assumed if any(mentions(each, law.names) for law in seen if law in model.priors))
    stated = (*(each for law in space.laws for each in law.ranges), *cuts)
    for need in (substitute(each, space.values) for each in stated if mentions(each, names(*space.values))):
        if any(holds(fact, Facts()) is False for fact in facts_in(need)):
            raise Diverges(f"the laws need {plain(need)}")
    weights, gone = [], []
    for law in seen:
        others = tuple(each for each in law.variables if _cell(each, law) not in known)
        has_weight = any(parent not in seen for parent in space.parents(law))
        if (others or has_weight) and (law.span or law.density is None or (others and law.is_named)):
            raise Unworkable(f"symbayes cannot apply Bayes' rule to {plain(law.subject)} here")
        law_there = law.map(partial(substitute, replacements=space.values))
        if mentions(law.subject, names(*space.values)):
            beside = space.without(seen).plus(replace(law, variables=others)) if others else space.without(seen)
            allowed = allowing(law_there, substitute(law.subject, space.values), beside)
            if any(holds(fact, space.facts) is False for fact in allowed):
                raise Diverges("what is given is impossible")
            work.require(allowed, space.facts)
        if others:  # the rest of a joint law, divided by the density of the part that is given
            rest = replace(law_there, variables=others)
            whole = expectation(sympy.S.One, rest, space.facts)
            work.require(whole.conditions, space.facts)
            if whole.range and whole.range.is_bounded and mentions(law.subject, names(*space.values)):
                room = Fact(whole.range.high - whole.range.low, ">=" if law.discrete else ">")
                work.require([room] * (not space.is_random(room.expr)), space.facts)
            if whole.value == 0:
                raise Diverges("what is given is impossible")
            rest = replace(rest, density=rest.density and rest.density / space.context.tree(whole.value))
            space = replace(space, laws=tuple(rest if each is law else each for each in space.laws))
            weights += [whole.value] * has_weight
        elif has_weight:
            weights.append(density_of(law_there, space.without(seen)))
        gone += [law]
    space = space.without(gone).at(space.values)
    return replace(space, weight=sympy.Mul(*weights), unweighted=None) if weights else space


def _given_events(events: Sequence[Node], space: Space) -> Space:
    statements = [as_event(substitute(space.context.problem.defined(each), space.values)) for each in events]
    for equation in (part for each in statements for part in each.atoms(sympy.Eq)):
        if any(not law.discrete for law in space.laws_in(equation)) or space.has_unknown(equation):
            raise Unworkable("symbayes cannot yet condition on one value of a continuous formula")
    weight = indicator(*statements) * (1 if space.weight is None else space.weight)
    unweighted = None if space.unweighted is None else space.given
    return replace(space, weight=weight, unweighted=unweighted, given=(*space.given, *events))
