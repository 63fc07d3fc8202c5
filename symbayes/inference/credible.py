"""Equal-tailed credible intervals."""

from contextlib import suppress

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.derivatives import jumps
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.intervals import as_symbol, inside, range_of
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import holds, sign
from symbayes.derivation.builder import Builder, unsolved
from symbayes.distributions.conditioning import given_data
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.joint import Joint, joint_of
from symbayes.distributions.laws import law_of
from symbayes.distributions.quantiles import quantile_of
from symbayes.inference.answer import Answer
from symbayes.inference.levels import tails
from symbayes.inference.likelihood import require_parameters
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Name, Node, Operator, Rel, call, equal, relation
from symbayes.syntax.walk import mentions, names


def credible(work: Builder, asked: Call) -> Answer:
    context = work.context
    typed, *ends = tails(asked)
    joint, target = joint_of(context, context.model.observations), context.problem.defined(typed)
    require_parameters(context, asked.name, target)
    unknowns = [unknown for unknown in joint.unknowns if mentions(target, names(unknown))] or [joint.own(target)]
    if len(unknowns) > 1:
        raise unsolved("A credible interval is worked out for a function of one unknown.")
    distribution, (low, high) = _quantiles(work, joint, unknowns[0], ends)
    unknown = distribution.law.variable
    between = Rel((distribution.in_short(low), unknown, distribution.in_short(high)), ("<=", "<="))
    mass = context.tree(to_sympy(ends[1] - ends[0])) if names(*ends) else asked.args[1]
    label = Operator("P", (between,), joint.data)
    reason = say("An equal-tailed interval leaves at most {} of the posterior on each side.", ends[0])
    work.step(reason, relation(label, ">=", mass) if distribution.law.discrete else equal(label, mass))
    low, high = map(distribution.in_full, (low, high))
    if target != unknown:
        facts = distribution.facts(context)
        x, function = as_symbol(unknown, to_sympy(target))
        within = inside(x, range_of(unknown, distribution.law.support, facts), facts)
        way = sign(function.diff(x), within).side
        if not way or jumps(function, x) or not all(holds(fact, within) for fact in domain_of(function)):
            raise unsolved("{} was not shown to be monotone in {}.", target, unknown)
        low, high = (context.tree(function.xreplace({x: to_sympy(end)})) for end in (low, high)[::way])
        work.step(say("{} is monotone in {}, so it carries the ends over.", target, unknown))
    return Answer(None, bounds=(low, high))


def _quantiles(work: Builder, joint: Joint, unknown: Node, ends: list[Node]) -> tuple[Distribution, list[Node]]:
    """Of the unknown or else, as for a standard deviation, of its square."""
    context = work.context
    has_square = isinstance(unknown, Name) and sign(to_sympy(unknown), context.facts).positive
    for variable in (unknown, unknown**2) if has_square and not joint.domain.is_discrete(unknown) else (unknown,):
        distribution = law_of(work, to_sympy(variable), given_data(context, joint.laws))
        with suppress(Unworkable):
            return distribution, [_end(work, distribution, end) for end in ends]
    raise unsolved("The posterior's distribution function has no inverse that symbayes can write.")


def _end(work: Builder, distribution: Distribution, probability: Node) -> Node:
    """A family's quantile is left as it is, since that is how a table or a program is asked for it."""
    if distribution.family:
        return call("quantile", distribution.law.written, probability)
    return quantile_of(work, distribution, probability, distribution.facts(work.context))
