"""The evidence: likelihood times prior, integrated over every unknown with all constants kept."""

from contextlib import suppress

import sympy

from symbayes.algebra.appearance import with_beta_functions
from symbayes.algebra.bridge import Expr, opaque, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.builder import Builder, chain, integrating
from symbayes.distributions.conditioning import is_whole
from symbayes.distributions.integration import Integrated, written_out
from symbayes.distributions.joint import Joint, joint_of, laws_of, whole_integral
from symbayes.distributions.posterior_means import integral_of
from symbayes.errors import LimitError, SymbayesError
from symbayes.inference.answer import Answer
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Node
from symbayes.syntax.walk import mentions


def prior_mass(work: Builder) -> Expr | None:
    """What the prior as typed adds up to over the unknowns' range; None if it is improper."""
    context, alone = work.context, joint_of(work.context, None)

    if all(is_whole(law, context) for law in alone.priors):
        return sympy.S.One
    with integrating("The prior's integral"):
        try:
            found = whole_integral(alone)
        except Diverges:
            return None
        work.require(found.conditions, context.facts)
        return found.value


def total_of(work: Builder, joint: Joint) -> Integrated:
    """Of likelihood times prior. With no closed form it stays an integral. Raises Diverges or Unworkable."""
    try:
        found = whole_integral(joint)
    except (Unworkable, LimitError) as failure:  # the factorial of a large count is too long to write
        with suppress(Unworkable):
            return Integrated(opaque(written := integral_of(work, joint, joint.expr)), written, "", ())
        raise failure from None
    work.require(found.conditions, work.context.facts)
    return found


def evidence(work: Builder, asked: Call) -> Answer:
    context = work.context
    if not context.model.likelihoods and not mentions(asked, context.model.observed):
        raise SymbayesError(f"Evidence is asked of the data. Type Evidence({', '.join(context.model.observed)}).")
    joint = joint_of(context, laws_of(context, asked.args))
    mass = prior_mass(work)
    with integrating("The evidence"):
        found = total_of(work, joint)
    value = with_beta_functions(context.neat(found.value))
    label = joint.of_data(joint.data)
    reason = "The evidence is the likelihood averaged over the prior, with every constant kept."
    work.step(say(reason), chain(label, found.written))
    if found.kernel:
        work.step(say("Take the constants out, and use {}.", found.kernel), chain(label, *_constants_out(joint), value))
    if mass is None:
        return Answer(
            value, remark=say("The prior is improper, so this depends on the constant that it is typed with.")
        )
    if mass == 1:
        return Answer(value)
    scaled, shown = context.neat(found.value / mass), context.neat(mass)
    work.step(
        say("The prior as typed adds up to {} on its range, so divide by that.", shown), chain(value / shown, scaled)
    )
    return Answer(scaled)


def _constants_out(joint: Joint) -> tuple[Node, ...]:
    unknown, *others = joint.unknowns
    if others or joint.domain.range(unknown).values:
        return ()
    first, second = (
        joint.context.tree(joint.split(part)[0]) for part in (joint.likelihood, to_sympy(joint.written_prior))
    )
    kernel = joint.kernel_tree(joint.split(joint.expr)[1])
    return (
        first * second * written_out(kernel, unknown, joint.domain.range(unknown), joint.domain.is_discrete(unknown)),
    )
