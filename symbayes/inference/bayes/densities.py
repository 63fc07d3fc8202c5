"""The answers that are a density of the unknowns: the prior and the posterior."""

from symbayes.inference.bayes.distribution import Distribution
from symbayes.inference.bayes.evidence import prior_mass
from symbayes.inference.bayes.joint import Joint, joint_of, pdf
from symbayes.inference.bayes.posterior import collected, divided, posterior
from symbayes.inference.likelihood import on_support, variables_in
from symbayes.inference.working import Answer, Working, integrating, unsolved
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, Call, Node, equal


def prior_density(work: Working, asked: Call) -> Answer:
    joint, variables = joint_of(work.study, None), variables_in(work.study, asked)
    typed = next((law for law in joint.priors if law.variables == variables), None)
    if typed and typed.density and (mass := prior_mass(work)) in (None, 1):
        work.step(say("The prior is given."), equal(Alias(pdf(variables), typed.density), typed.density))
        return Answer(typed.density, Distribution(typed).statement, say("It is improper.") if mass is None else ())
    return _density(work, joint, variables)


def posterior_density(work: Working, asked: Call) -> Answer:
    joint = joint_of(work.study, work.study.model.observations)
    return _density(work, joint, variables_in(work.study, asked))


def _density(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Answer:
    for variable in variables:
        joint.own(variable)
    if len(variables) > 1 and not joint.is_on_simplex:
        return _joint_density(work, joint, variables)
    found = posterior(work, joint, variables)
    distribution = found.distribution
    remark: Prose = ()
    if distribution.standard:
        location, scale, family = map(distribution.in_full, distribution.standard)
        remark = say("That is, {} follows {}.", (variables[0] - location) / scale, family)
    return Answer(distribution.formula, distribution.statement, remark, table=found.table)


def _joint_density(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Answer:
    study = work.study
    if set(variables) != set(joint.unknowns):
        raise unsolved("Ask for one unknown, or for all of {} as their priors have them.", listed(joint.unknowns))
    kernel, shown = collected(work, joint)
    with integrating("The posterior", "cannot be normalised"):
        found = joint.integrated(kernel, shown, joint.unknowns)
        work.require(found.conditions, study.facts)
    work.step(say("Its integral follows from {}.", found.kernel), equal(found.written, study.neat(found.value)))
    density = divided(study, shown, found.value)
    label = joint.label(pdf(variables, joint.data), density)
    work.step(say("Divide by that, so that the total is 1."), equal(label, density))
    return Answer(on_support(density, study.bounds_from(joint.laws or (), variables)))
