"""The evidence under a hypothesis, over the evidence under the prior or under another hypothesis."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import Fact
from symbayes.derivation.builder import Builder, chain, integrating, undefined, unsolved
from symbayes.distributions.joint import Joint, joint_of
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.moments import operate
from symbayes.distributions.space import space_of
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.inference.evidence import prior_mass, total_of
from symbayes.inference.testing.hypotheses import relations_in, restriction
from symbayes.inference.testing.likelihood_ratio import gates_at
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Logic, Name, Node, Operator
from symbayes.syntax.walk import has_numeric_part, names


def bayes_factor(work: Builder, asked: Call) -> Answer:
    context = work.context
    if asked.args[1:]:
        raise SymbayesError("BayesFactor takes one hypothesis, as in BayesFactor(p = 1/2), or two with vs between.")
    joint, typed = joint_of(context, context.model.observations), context.problem.defined(asked.args[0])
    null, *other = typed.args if isinstance(typed, Logic) and typed.op == "vs" else (typed,)
    if prior_mass(work) is None:
        raise undefined("The prior is improper, so the evidence under it is known only up to a constant.")
    with integrating(asked):
        value, gates = _against_prior(work, joint, null)
        for alternative in other:
            below, possible = _against_prior(work, joint, alternative)
            work.require(map(to_sympy, possible), context.facts)
            value /= below
    is_numeric = has_numeric_part(formula := context.tree(value))
    formula = on_support(formula if is_numeric else context.neat(tidy(value, context.facts.plus(work.needs))), gates)
    work.step(say("The Bayes factor is the ratio of the two evidences."), chain(asked, formula))
    return Answer(formula)


def _against_prior(work: Builder, joint: Joint, hypothesis: Node) -> tuple[Expr, tuple[Node, ...]]:
    """The factor, and what the data must satisfy for it not to be 0."""
    context, parts = work.context, relations_in(work, hypothesis)
    if parts and all(each.ops == ("!=",) for each in parts) and not joint.domain.discrete:
        return sympy.S.One, ()
    if not parts or any(each.ops != ("=",) for each in parts):
        work.step(say("Under {} the prior is cut down, so its evidence grows as its probability does.", hypothesis))
        space = replace(space_of(context), is_posterior=True)  # so that a numeric method may serve for the prior too
        after, before = (operate(work, Operator("P", (hypothesis,), data), space) for data in (joint.data, ()))
        work.require([Fact(to_sympy(before), ">")], context.facts)
        return to_sympy(after) / to_sympy(before), ()
    values = restriction(work, parts, hypothesis)[0]
    if any(each.has(*joint.symbols) for each in values.values()):
        raise unsolved(
            "{} does not say what prior the unknowns have under it. Compare two Evidence instead.", hypothesis
        )
    fixed = tuple(each for each in joint.unknowns if to_sympy(Name(names(each)[0])) in values)
    under = to_sympy(context.put(context.tree(_evidence(work, joint_of(context, joint.laws, fixed))[0]), values))
    what = "likelihood there" if len(fixed) == len(joint.unknowns) else "likelihood, averaged over the other unknowns"
    work.step(say("The evidence under {} is the {}: {}.", hypothesis, what, context.neat(under)))
    whole, written = _evidence(work, joint)
    reason = say("The evidence under the prior is the likelihood averaged over it.")
    work.step(reason, chain(joint.of_data(joint.data), *written, context.neat(whole)))
    return under / whole, tuple(gates_at(context, values))


def _evidence(work: Builder, joint: Joint) -> tuple[Expr, tuple[Node, ...]]:
    """Given the unknowns that are fixed, and as an integral. The prior of the others is scaled to a total of 1."""
    if not joint.unknowns:
        return joint.likelihood, ()

    prior = joint_of(work.context, None, joint.fixed)
    above, below = total_of(work, joint), total_of(work, prior).value
    return above.value / below, (above.written,) * (below == 1)
