"""The law of a covariance, a precision or a variance, read off the form −a ln det θ − tr(θ⁻¹B) of its logarithm."""

from dataclasses import dataclass

from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.conditioning import evidence
from symbayes.matrices.gaussians.given import Given, unseen
from symbayes.matrices.gaussians.network import bearing_on
from symbayes.matrices.gaussians.working import Working, plainest
from symbayes.matrices.gradients import gradient
from symbayes.matrices.likelihood import logged
from symbayes.matrices.quadratics import positive
from symbayes.matrices.scales import recognised
from symbayes.model.matrices.laws import WISHARTS, MatrixLaw, matrix_law
from symbayes.syntax.matrices import inverse
from symbayes.syntax.prose import say
from symbayes.syntax.tree import CONST, ZERO, Alias, Call, Keyword, Name, Node, Rel, call, equal, has_law, relation
from symbayes.syntax.walk import mentions, rewrite


@dataclass(frozen=True, slots=True)
class Scale:
    """The logarithm of the variable's density is −weight ln det θ − tr(θ⁻¹ scatter), up to a constant.

    θ is the variable if that `is_covariance`, and otherwise its inverse.
    """

    work: Working
    variable: Node
    is_covariance: bool
    weight: Node
    scatter: Node

    @property
    def law(self) -> Call:
        tidy, shape = self.work.tidy, self.work.shape(self.variable)
        if shape.is_scalar:
            family, slot = ("InverseGamma", "scale") if self.is_covariance else ("Gamma", "rate")
            return call(family, self._shape, Keyword(slot, self.scatter))
        if self.is_covariance:
            return call("InverseWishart", tidy(2 * self.weight - shape.rows - 1), tidy(2 * self.scatter))
        return call("Wishart", tidy(2 * self.weight + shape.rows + 1), tidy(inverse(2 * self.scatter)))

    @property
    def as_law(self) -> MatrixLaw:
        return matrix_law((self.variable,), self.law, None, self.work.algebra.shapes)

    @property
    def _shape(self) -> Node:
        return self.work.tidy(self.weight + (-1 if self.is_covariance else 1))

    def mode(self) -> Node:
        if not self.is_covariance:
            self.work.require(relation(self.work.tidy(2 * self.weight), ">", 0))
        weight, scatter = (self.work.tidy(2 * each) for each in (self.weight, self.scatter))
        return self.work.algebra.gathered(scatter / weight if self.is_covariance else weight * inverse(scatter))

    def moment(self, power: int) -> Node:
        """E of a scalar variable's power, by the gamma integral: Γ(α + k)/Γ(α) is a product of k terms."""
        k, found = -power if self.is_covariance else power, self.scatter ** (power if self.is_covariance else -power)
        if k < 0:
            self.work.require(relation(self._shape, ">", -k))
        for step in range(abs(k)):
            found = found * (self._shape + step) if k > 0 else found / (self._shape - (step + 1))
        return self.work.tidy(found)


def scale_law(context: Context, formula: Node, given: Given) -> MatrixLaw | None:
    """The law of the one unseen variable of a formula, if that is of a positive scalar or a definite matrix."""
    own = unseen(context, given, formula)
    law = context.model.law_of(own[0]) if len(own) == 1 else None
    if law is None or law.span or not (law.family in WISHARTS or (law.scalar and law.scalar.density)):
        return None
    bounds = [each for each in law.support if isinstance(each, Rel) and {*each.terms} != {law.variable, ZERO}]
    is_positive = law.support and context.under(law.support).follows(relation(law.variable, ">=", 0))
    is_scalar_scale = law.scalar and law.shape.is_scalar and not law.scalar.discrete and is_positive and not bounds
    return law if law.family in WISHARTS or is_scalar_scale else None


def scale_posterior(context: Context, prior: MatrixLaw, given: Given) -> Scale:
    name, variable = prior.names[0], prior.variable
    for parent in unseen(context, given.holding(name), prior.written):
        raise unsolved("The law of {} rests on {}, which is not given.", variable, Name(parent))
    seeds = (name, *unseen(context, given, *given.elements, *dict(given.functions)))
    others = [law for law in bearing_on(context, given, seeds) if law != prior]
    work, likelihood = evidence(context, given.holding(name), others)
    algebra = context.algebra.assuming(*prior.support)
    likelihood = likelihood.map(lambda each: opened(work.shown(each), name))
    own = algebra.kept(rewrite(prior.log_density, logged))
    kernel = likelihood.logarithm(algebra) + own if others else own
    found = recognised(algebra, gradient(algebra, kernel, Name(name))[0], Name(name))
    if not found or Name(name) ** abs(found.power) != variable or mentions(found.weight * found.scatter, (name,)):
        raise unsolved("The posterior of {} is in no family that symbayes recognises beside vectors.", variable)
    scatter = plainest(algebra, algebra.tidy(found.scatter))
    scale = Scale(work, variable, found.power > 0, algebra.tidy(found.weight), scatter)
    if prior.scalar and not prior.scalar.is_named:  # which may be improper
        work.require(relation(scale.law.args[0], ">", 0))
        work.require(positive(algebra, scale.scatter))
    fit = (inverse(variable) if scale.is_covariance else variable) * scale.scatter
    weight = -scale.weight if scale.is_covariance else scale.weight
    form = algebra.kept(weight * call("log", call("det", variable)) - call("tr", fit))
    reason = "By Bayes' rule, add the logarithms of the likelihood and the prior. Gather the terms in {}."
    work.step(say(reason, variable), equal(kernel, form + CONST), (Name(name),))
    reason = "That is the logarithm of this family's density, but for a constant."
    work.step(say(reason), has_law(variable, given.unvalued, scale.law))
    return scale


def opened(formula: Node, name: str) -> Node:
    """Without the short forms that would hide this name."""
    return rewrite(formula, lambda part: part.meaning if isinstance(part, Alias) and mentions(part, (name,)) else part)
