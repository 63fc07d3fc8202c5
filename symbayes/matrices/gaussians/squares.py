"""The information form: the exponent of a product of normal densities is a quadratic, whose square is completed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import mul

from symbayes.algebra.matrices import Definiteness
from symbayes.matrices.gaussians.densities import Density, summed
from symbayes.matrices.gaussians.joint import Blocks, Joint, symmetric
from symbayes.matrices.gaussians.working import Working
from symbayes.syntax.matrices import Shape, inverse, transpose, zeros
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import CONST, Node, add, call, equal
from symbayes.syntax.walk import substitute, without_aliases


def completed(work: Working, laws: Sequence[Joint], unknowns: Sequence[Node]) -> tuple[list[Joint], Density]:
    """The product of the laws' densities, as the law of each unknown given those before it, and its integral."""
    densities = [_density(work, law) for law in laws]
    precision, shift = _quadratic(work, laws, unknowns)
    if unknowns:
        reason = "By Bayes' rule, multiply the densities of {}. Gather the terms in {} of the exponent."
        exponent = add(work.algebra.kept(-(each.square / 2)) for each in densities)
        claim = equal(exponent, _exponent(work, precision, shift) + CONST)
        work.step(say(reason, listed(law.only[0] for law in laws), listed(unknowns)), claim, tuple(unknowns))
    found, integral = [], reduce(mul, densities)
    while shift:
        last = [*shift][-1]
        integral *= Density(-work.shape(last).rows, determinants=((call("det", precision[last, last]), None),))
        law, precision, shift = _without_last(work, precision, shift)
        found.append(law)
        # What a completed square leaves over is the value at its centre, a sum of squares that keeps its digits.
        integral = replace(integral, square=substitute(integral.square, {last: law.means[last]}))
    return found[::-1], integral


def factored(work: Working, means: dict[Node, Node], precision: Blocks) -> list[Joint]:
    """A law with these blocks for its precision, as that of each variable given those before it."""
    *others, x = means
    spread = work.tidy(inverse(precision[x, x]))
    mean = work.tidy(means[x] - add(spread * precision[x, u] * (u - means[u]) for u in others))
    if not others:
        return [Joint.of(x, mean, spread)]
    rest = _complement(work, precision, others, x, spread)
    return [*factored(work, {u: means[u] for u in others}, rest), Joint.of(x, mean, spread)]


def _complement(work: Working, precision: Blocks, others: Sequence[Node], x: Node, spread: Node) -> Blocks:
    """Schur's: the precision of the others once x is integrated out."""
    return symmetric(work, others, lambda u, v: work.tidy(precision[u, v] - precision[u, x] * spread * precision[x, v]))


def _density(work: Working, law: Joint) -> Density:
    variable, mean, covariance = law.only
    deviation = work.algebra.kept(variable - without_aliases(mean))
    return Density.of(deviation, covariance, work.shape(variable).rows, law.span)


def _quadratic(work: Working, laws: Sequence[Joint], unknowns: Sequence[Node]) -> tuple[Blocks, dict[Node, Node]]:
    """Λ and h, where the exponent is −xᵀΛx/2 + xᵀh and a constant."""
    residuals = []
    for law in laws:
        variable, mean, covariance = law.only
        residuals.append((*work.affine(variable - mean, unknowns), inverse(covariance), law.span))

    def block(u: Node, v: Node) -> Node:
        terms = (summed(transpose(J[u]) * W * J[v], span) for _, J, W, span in residuals if u in J and v in J)
        return work.tidy(add((*terms, zeros(Shape(work.shape(u).rows, work.shape(v).rows)))))

    def linear(u: Node) -> Node:
        return work.tidy(add(summed(transpose(J[u]) * W * -c, span) for c, J, W, span in residuals if u in J))

    return symmetric(work, unknowns, block), {each: linear(each) for each in unknowns}


def _exponent(work: Working, precision: Blocks, shift: dict[Node, Node]) -> Node:
    squares = (-(transpose(u) * block * v / 2) for (u, v), block in precision.items())
    return add(map(work.algebra.kept, (*squares, *(transpose(u) * each for u, each in shift.items()))))


def _without_last(work: Working, precision: Blocks, shift: dict[Node, Node]) -> tuple[Joint, Blocks, dict[Node, Node]]:
    """The last unknown's law given the others, and the quadratic that is left once it is integrated out."""
    *others, x = shift
    own, pull = precision[x, x], work.algebra.kept(shift[x] - add(precision[x, u] * u for u in others))
    role = say("the inverse of the precision of {}", x)
    spread = work.short(work.tidy(inverse(own)), role, "S_n", Definiteness.DEFINITE)
    mean = work.short(work.tidy(spread * pull), say("the {} at which the exponent is greatest", x), "m_n")
    square = work.algebra.kept(-(Density.of(x - mean, spread, work.shape(x).rows).square / 2))
    claim = equal(_exponent(work, {(x, x): own}, {x: pull}), square + CONST)
    work.step(say("Complete the square in {}" + ", and integrate it out" * bool(others) + ".", x), claim, (x,))
    shifted = {u: work.tidy(shift[u] - precision[u, x] * spread * shift[x]) for u in others}
    return Joint.of(x, mean, spread), _complement(work, precision, others, x, spread), shifted
