"""The evidence: likelihood times prior, integrated over every unknown with all constants kept."""

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import Diverges
from symbayes.algebra.signs import Fact
from symbayes.distributions.integration import range_of, written_out
from symbayes.errors import SymbayesError
from symbayes.inference.bayes.joint import Integrated, Joint, joint_of, laws_of
from symbayes.inference.working import Answer, Working, chain, integrating
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Node
from symbayes.syntax.walk import mentions


def whole_integral(joint: Joint, weight: Expr = sympy.S.One) -> Integrated:
    """Of likelihood times prior times the weight."""
    study = joint.study
    written = study.tree(weight) * joint.written_likelihood * joint.written_prior
    if not joint.is_on_simplex:
        return joint.integrated(joint.expr * weight, written, joint.unknowns)
    constant, kernel = joint.split(joint.expr * weight)
    powers = joint.simplex_powers(kernel)
    value = constant * sympy.Mul(*map(sympy.gamma, powers)) / sympy.gamma(sum(powers))
    return Integrated(value, study.neat(value), "Dirichlet's integral", tuple(Fact(power, ">") for power in powers))


def prior_mass(work: Working) -> Expr | None:
    """What the prior as typed adds up to over the unknowns' range; None if it is improper."""
    study, alone = work.study, joint_of(work.study, None)

    def is_whole(law: Law) -> bool:
        own = range_of(law.variable, law.support, study.facts, law.discrete)
        return law.is_named and (len(law.variables) > 1 or own == alone.range(law.variable))

    if all(map(is_whole, alone.priors)):
        return sympy.S.One
    with integrating("The prior's integral"):
        try:
            found = whole_integral(alone)
        except Diverges:
            return None
        work.require(found.conditions, study.facts)
        return found.value


def evidence(work: Working, asked: Call) -> Answer:
    study = work.study
    if not study.model.likelihoods and not mentions(asked, study.model.observed):
        raise SymbayesError(f"Evidence is asked of the data. Type Evidence({', '.join(study.model.observed)}).")
    joint = joint_of(study, laws_of(study, asked.args))
    mass = prior_mass(work)
    with integrating("The evidence"):
        found = whole_integral(joint)
        work.require(found.conditions, study.facts)
    value = study.neat(found.value)
    label = joint.label(joint.of_data(joint.data), value)
    reason = "The evidence is the likelihood averaged over the prior, with every constant kept."
    work.step(say(reason), chain(label, found.written))
    work.step(say("Take the constants out, and use {}.", found.kernel), chain(label, *_constants_out(joint), value))
    if mass is None:
        return Answer(
            value, remark=say("The prior is improper, so this depends on the constant that it is typed with.")
        )
    if mass == 1:
        return Answer(value)
    scaled, shown = study.neat(found.value / mass), study.neat(mass)
    work.step(
        say("The prior as typed adds up to {} on its range, so divide by that.", shown), chain(value / shown, scaled)
    )
    return Answer(scaled)


def _constants_out(joint: Joint) -> tuple[Node, ...]:
    unknown, *others = joint.unknowns
    if others or joint.range(unknown).values:
        return ()
    first, second = (
        joint.study.tree(joint.split(part)[0]) for part in (joint.likelihood, to_sympy(joint.written_prior))
    )
    kernel = joint.kernel_tree(joint.split(joint.expr)[1])
    return (first * second * written_out(kernel, unknown, joint.range(unknown), joint.is_discrete(unknown)),)
