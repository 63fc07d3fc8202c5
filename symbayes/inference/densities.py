"""The answers that are a density of the unknowns: the prior and the posterior."""

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.derivation.builder import Builder, integrating, unsolved
from symbayes.distributions.conditioning import given_data
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.joint import Joint, joint_of, pdf
from symbayes.distributions.laws import law_of
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.posterior import collected, divided
from symbayes.inference.answer import Answer
from symbayes.inference.evidence import prior_mass
from symbayes.inference.likelihood import variables_in
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, Call, Node, equal


def prior_density(work: Builder, asked: Call) -> Answer:
    joint, variables = joint_of(work.context, None), variables_in(work.context, asked)
    typed = next((law for law in joint.priors if law.variables == variables), None)
    if typed and typed.density and (mass := prior_mass(work)) in (None, 1):
        work.step(say("The prior is given."), equal(Alias(pdf(variables), typed.density), typed.density))
        return Answer(typed.density, Distribution(typed).statement, say("It is improper.") if mass is None else ())
    return _density(work, joint, variables)


def posterior_density(work: Builder, asked: Call) -> Answer:
    joint = joint_of(work.context, work.context.model.observations)
    return _density(work, joint, variables_in(work.context, asked))


def _density(work: Builder, joint: Joint, variables: tuple[Node, ...]) -> Answer:
    for variable in variables:
        joint.own(variable)
    if len(variables) > 1 and not joint.is_on_simplex:
        return _joint_density(work, joint, variables)
    distribution = law_of(work, sympy.Tuple(*map(to_sympy, variables)), given_data(work.context, joint.laws))
    remark: Prose = ()
    if distribution.standard:
        location, scale, family = map(distribution.in_full, distribution.standard)
        remark = say("That is, {} follows {}.", (variables[0] - location) / scale, family)
    return Answer(distribution.formula, distribution.statement, remark, table=distribution.table)


def _joint_density(work: Builder, joint: Joint, variables: tuple[Node, ...]) -> Answer:
    context = work.context
    if set(variables) != set(joint.unknowns):
        raise unsolved("Ask for one unknown, or for all of {} as their priors have them.", listed(joint.unknowns))
    kernel, shown = collected(work, joint)
    with integrating("The posterior", "cannot be normalised"):
        found = joint.domain.integral(kernel, shown, joint.unknowns)
        work.require(found.conditions, context.facts)
    work.step(say("Its integral follows from {}.", found.kernel), equal(found.written, context.neat(found.value)))
    density = divided(context, shown, found.value)
    label = pdf(variables, joint.data)
    work.step(say("Divide by that, so that the total is 1."), equal(label, density))
    return Answer(on_support(density, context.bounds_from(joint.laws or (), variables)))
