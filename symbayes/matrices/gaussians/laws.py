"""The law of a formula, and its density."""

from collections.abc import Sequence
from typing import NamedTuple

from symbayes.derivation.builder import chain, unsolved
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.conditioning import Conditional, conditional, evidence
from symbayes.matrices.gaussians.densities import Density, normal
from symbayes.matrices.gaussians.given import Given, given_in, is_random, unseen
from symbayes.matrices.gaussians.network import bearing_on
from symbayes.matrices.gaussians.wishart import scale_law, scale_posterior
from symbayes.matrices.gaussians.working import Working
from symbayes.matrices.quadratics import regular
from symbayes.syntax.matrices import transpose
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import (
    Alias,
    Call,
    Group,
    Keyword,
    Mul,
    Name,
    Node,
    Operator,
    Rel,
    add,
    equal,
    has_law,
    multiply,
)
from symbayes.syntax.walk import names


class Worked(NamedTuple):
    formula: Node
    steps: tuple[Step, ...]
    conditions: tuple[Node, ...]
    remark: Prose = ()


def finished(work: Working, formula: Node, given: Given | None = None) -> Worked:
    """For the reader, and with the values after the bar put in."""

    def final(part: Node) -> Node:
        if isinstance(part, Keyword | Group) or (isinstance(part, Call) and part.name[0].isupper()):
            return part.map(final)
        shown = work.finished(part)
        return shown if not given or (valued := given.at_values(shown)) == shown else work.finished(work.tidy(valued))

    conditions = tuple(map(given.at_values, work.conditions) if given else work.conditions)
    found = final(formula)
    is_own_letter = isinstance(found, Alias) and found.shown == formula
    return Worked(found.meaning if isinstance(found, Alias) and is_own_letter else found, tuple(work.steps), conditions)


def members(formula: Node) -> tuple[Node, ...]:
    return formula.items if isinstance(formula, Group) else (formula,)


def normal_law(
    found: Conditional, shown: Node, given: Given, needs_density: bool = False, is_asked: bool = False
) -> tuple[Node, Node]:
    """The mean and the covariance, in blocks for several formulas. A law that `is_asked` is derived, not quoted."""
    work, joint, own = found.work, found.joint, found.formulas
    means = [joint.mean(work, each) for each in own]
    blocks = [[joint.covariance(work, one, other) for other in own] for one in own]
    if any(work.is_zero(row[at]) for at, row in enumerate(blocks)):
        raise unsolved("Nothing is left to chance in {}, so it has no normal law.", shown)
    if own[1:]:
        return Group("[]", tuple(means)), Group("[]", tuple(Group("[]", tuple(row)) for row in blocks))
    if needs_density and not joint.has_density(work, own[0]):
        work.require(regular(work.algebra, blocks[0][0]))
    if own[0] not in joint.means:
        claim = has_law(shown, given.unvalued, normal(work.algebra, means[0], blocks[0][0]))
        variable, *others = work.affine(own[0], joint.means)[1]
        if is_asked and not others and isinstance(variable, Name) and work.shape(own[0]).is_vector:
            _derive(found, shown, means[0], blocks[0][0])
            work.step(say("A normal law is fixed by its mean and covariance."), claim)
        else:
            work.step(say("An affine function of jointly normal variables is normal."), claim)
    return means[0], blocks[0][0]


def _derive(found: Conditional, shown: Node, mean: Node, covariance: Node) -> None:
    """Why an affine function of a normal vector is normal, and its two moments."""
    work, t = found.work, found.work.context.letter("t", "u", "c")
    constant, slopes = work.affine(found.formulas[0], found.joint.means)
    ((variable, slope),) = slopes.items()
    shift = [constant] * (not work.is_zero(constant))
    factors = slope.factors if isinstance(slope, Mul) else (slope,)
    is_scalar = getattr(factors[-1], "name", "") == "identity"
    slope = multiply(factors[:-1]) if is_scalar else slope
    if isinstance(shown, Alias):
        work.step(say("It is an affine function of {}.", variable), equal(shown, add((slope * variable, *shift))))
    reason = "For any vector {}, {} is a constant plus a linear combination of the entries of {}, so it is normal. "
    work.step(say(reason + "By definition, then, {} is a normal vector.", t, transpose(t) * shown, variable, shown))
    linear = add((slope * Operator("E", (variable,)), *shift))
    work.step(say("Expectation is linear."), chain(Operator("E", (shown,)), linear, mean))
    reason = "A shift changes no covariance, and a factor comes out on the left, with its transpose on the right."
    spread = Operator("Cov", (variable,))
    if is_scalar:
        reason = "A shift changes no covariance, and a scalar factor comes out squared."
    sandwich = slope**2 * spread if is_scalar else slope * spread * work.tidy(transpose(slope))
    work.step(say(reason), chain(Operator("Cov", (shown,)), sandwich, covariance))


def law(context: Context, asked: Operator, given: Given) -> Worked:
    formula = asked.args[0]
    if (prior := scale_law(context, formula, given)) and formula == prior.variable:
        scale = scale_posterior(context, prior, given)
        return finished(scale.work, scale.law, given)
    found = conditional(context, members(formula), given)
    is_asked = not (given.whole or given.elements or given.functions or found.formulas[1:])
    mean, covariance = normal_law(found, formula, given, is_asked=is_asked)
    work, worked = found.work, finished(found.work, normal(found.work.algebra, mean, covariance), given)
    if (
        found.formulas[1:]
        or found.joint.has_density(work, found.formulas[0])
        or work.knows(regular(work.algebra, covariance))
    ):
        return worked
    spread = finished(work, covariance, given).formula
    return worked._replace(remark=say("It has a density where {}.", regular(work.algebra, spread)))


def normal_density(
    context: Context, asked: Node, items: Sequence[Node], typed: Sequence[Node]
) -> tuple[Working, Density, str]:
    """Of the items, given what is typed after the bar, with the reason."""
    before, seen = given_in(context, typed), given_in(context, (*typed, *items))
    own = [name for name in (*seen.whole, *names(*seen.elements)) if name not in before.whole]
    if len(items) == 1 and not any(name in context.model.samples and name in seen.whole for name in own):
        formula, value = items[0].terms if isinstance(items[0], Rel) else (items[0], items[0])
        found = conditional(context, (formula,), before)
        work, (mean, covariance) = found.work, normal_law(found, formula, before, needs_density=True)
        point = value.shown if isinstance(value, Alias) and value == formula else value
        whole = Density.of(work.algebra.kept(point - mean), covariance, work.shape(formula).rows)
        reason, seen = "This is the density of that law.", before
    else:
        laws = bearing_on(context, seen, (*own, *unseen(context, seen, *dict(seen.functions))))
        drawn = {name for each in laws for name in each.names}
        if (
            drawn & {*before.whole}
            or before.elements
            or before.functions
            or not all(is_random(context, each) for each in own)
        ):
            raise unsolved("symbayes has no method for {} with vectors or matrices.", asked)
        work, whole = evidence(context, seen, laws)
        reason = "The unseen variables integrate out of the completed square, and this is what is left."
    return work, whole.map(lambda each: finished(work, work.algebra.gathered(each), seen).formula), reason
