"""The Fisher information of a vector, as minus the mean Hessian, and the Cramér–Rao bound."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

from symbayes.derivation.builder import unsolved
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import unknowns_of
from symbayes.matrices.gradients import gradient, jacobian, with_derivatives
from symbayes.matrices.likelihood import log_likelihood
from symbayes.matrices.moments import Moments
from symbayes.matrices.quadratics import regular
from symbayes.model.problem import Estimate
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ONE, Call, Mul, Name, Node, Operator, Rel, call, equal
from symbayes.syntax.walk import is_hat, mentions, names, substitute, walk, without_aliases, without_hats

INFORMATION = ("Fisher", "CRLB")

Worked = tuple[Node, list[Step], tuple[Node, ...]]  # a formula, its steps and its conditions


def information(context: Context, asked: Call) -> Worked:
    """At an estimate, it is the formula with the hats put in."""
    if asked.args[1:]:
        raise unsolved("Beside vectors, {} takes one unknown.", asked.name)
    target = without_hats(asked.args[0])
    found, steps, needs = (_fisher if asked.name == "Fisher" else _bound)(context, target)
    hats = {without_hats(each): each for each in walk(asked) if is_hat(each)}
    return substitute(found, hats), steps, tuple(each for each in needs if not mentions(each, names(*hats)))


def _fisher(context: Context, unknown: Node) -> Worked:
    curvature, steps, kinks = with_derivatives(context, call("Hessian", unknown))
    if kinks:
        raise unsolved("The log-likelihood has a kink in {}, so its Hessian does not give the information.", unknown)
    asked, moments = call("Fisher", unknown), Moments(context, names(unknown))
    mean = -Operator("E", (curvature,))
    found, more = moments.worked(mean, asked)
    reason = say("The information is minus the mean of the Hessian, with the other parameters known.")
    first = Step(reason, equal(asked, mean))
    return found, [*steps, first, *more], tuple(moments.needs)


def _bound(context: Context, target: Node) -> Worked:
    """The other unknowns are nuisances, which are eliminated from the information one block at a time."""
    shapes, parameters = context.algebra.shapes, [*parameters_of(context)]
    estimated = [each for goal in context.problem.goals if isinstance(goal, Estimate) for each in unknowns_of(goal)]
    own = [each for each in estimated or parameters if mentions(target, names(each)) and not shapes.of(each).is_matrix]
    own = [target] if isinstance(target, Name) else own
    if len(own) != 1:
        raise unsolved("Beside vectors, a bound is of one unknown or of a function of one, and {} is not.", target)
    (unknown,), asked = own, call("CRLB", target)
    others = [
        each for each in estimated or (each for each in parameters if shapes.of(each).is_scalar) if each != unknown
    ]
    found, steps, needs = _fisher(context, unknown)
    nuisances = [each for each in dict.fromkeys(others) if not _are_orthogonal(context, unknown, each, others)]
    if nuisances:
        found = _less_nuisances(context, unknown, nuisances)
        reason = "As {} must be estimated too, what is left of the information is its Schur complement, {}."
        steps.append(Step(say(reason, listed(nuisances), found)))
    bound, reason = inverse(found), "The bound is the inverse of the information."
    for fact in _constraints(context, unknown, others):
        bound, across = _constrained(context, context.algebra.tidy(bound), fact, unknown)
        needs += (regular(context.algebra, across),) * (not context.algebra.is_invertible(across))
        words = "As {}, the part of the inverse information across that constraint is taken out, which leaves {}."
        steps.append(Step(say(words, fact, bound)))
        reason = "The bound is what is left."
    if target != unknown:
        slope = jacobian(context.freeing(names(unknown)), target, unknown)[0]
        bound = Mul((slope, bound, transpose(slope)))
        reason = "The bound is the inverse of the information, with the target's Jacobian on each side."
    bound = context.algebra.tidy(bound)
    return bound, [*steps, Step(say(reason), equal(asked, bound))], needs


def _constraints(context: Context, unknown: Node, others: Sequence[Node]) -> Iterator[Rel]:
    """The equations that the unknown must meet. An inequality leaves the bound as it is, away from its edge."""
    for fact in context.model.facts:
        if isinstance(fact, Call) and fact.name == "integer" and mentions(fact, names(unknown)):
            raise unsolved("The bound needs an unknown that varies smoothly, and here {}.", fact)
        if isinstance(fact, Rel) and fact.ops == ("=",) and mentions(fact, names(unknown, *others)):
            if mentions(fact, names(*others)) or context.algebra.shapes.of(fact.terms[0]).columns != ONE:
                raise unsolved("symbayes cannot allow for {} in a bound for {}.", fact, unknown)
            yield fact


def _constrained(context: Context, bound: Node, fact: Rel, unknown: Node) -> tuple[Node, Node]:
    """Gorman and Hero's bound B − BJᵀ(JBJᵀ)⁻¹JB, where J is the Jacobian of the constraint; and JBJᵀ."""
    slope = jacobian(context.freeing(names(unknown)), without_aliases(fact.terms[0] - fact.terms[1]), unknown)[0]
    across = context.algebra.tidy(Mul((slope, bound, transpose(slope))))
    if context.algebra.form().of(across).is_zero:
        raise unsolved("{} leaves no further direction out, so symbayes cannot allow for it in a bound.", fact)
    return context.algebra.tidy(bound - Mul((bound, transpose(slope), inverse(across), slope, bound))), across


def parameters_of(context: Context) -> Iterator[Node]:
    """The names in the laws that are not data, dimensions or assumed constant."""
    model = context.model
    sizes = (*(size for shape in model.shapes.values() for size in shape), *model.samples.values())
    known = {
        *model.constants,
        *model.random,
        *model.samples,
        *names(*sizes),
        *(s.index for s in model.samples.values()),
    }
    yield from (Name(each) for each in names(*(law.written for law in model.laws)) if each not in known)


def _are_orthogonal(context: Context, unknown: Node, other: Node, nuisances: Sequence[Node]) -> bool:
    """A normal law's mean and covariance have no information in common."""

    def roles(name: Node) -> set[str]:
        laws = (law for law in context.model.laws if mentions(law.written, names(name)))
        return {
            slot if law.family == "Normal" and slot != "precision" else "covariance" * (law.family == "Normal")
            for law in laws
            for slot, value in law.parameters.items()
            if mentions(value, names(name))
        }

    is_split = all(roles(each) in ({"mean"}, {"covariance"}) for each in (unknown, *nuisances))
    return is_split and roles(unknown) != roles(other)


def _less_nuisances(context: Context, unknown: Node, nuisances: Sequence[Node]) -> Node:
    algebra, every = context.algebra, [unknown, *nuisances]
    for each in (each for each in nuisances if algebra.shapes.of(each).is_matrix):
        raise unsolved("symbayes cannot allow for the unknown matrix {} in a bound.", each)
    likelihood, moments = log_likelihood(context, every).formula, Moments(context, names(*every))
    blocks: dict[tuple[Node, Node], Node] = {}
    for row, column in combinations_with_replacement(every, 2):
        score = gradient(algebra, likelihood, row)[0]
        blocks[row, column] = moments.mean(-jacobian(algebra, score, column)[0])
    while every[1:]:
        last = every.pop()
        for row, column in combinations_with_replacement(every, 2):
            shared = Mul((blocks[row, last], inverse(blocks[last, last]), transpose(blocks[column, last])))
            blocks[row, column] = algebra.tidy(blocks[row, column] - shared)
    return blocks[unknown, unknown]
