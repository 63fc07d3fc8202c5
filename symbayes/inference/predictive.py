"""The posterior predictive law of one more observation."""

from dataclasses import replace

import sympy

from symbayes.algebra.appearance import with_beta_functions
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import tidy
from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import Facts, facts_in
from symbayes.derivation.builder import Builder, chain, integrating
from symbayes.derivation.context import Context
from symbayes.derivation.step import Cue
from symbayes.distributions.conditioning import conditioned
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.expectation import expect
from symbayes.distributions.joint import joint_of
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.moments import Moments
from symbayes.distributions.recognition import bernoulli, recognise
from symbayes.distributions.space import Space, next_observation, space_of
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Call, Node, equal
from symbayes.syntax.walk import mentions, names


def predictive(work: Builder, asked: Call) -> Answer:
    context = work.context
    joint = joint_of(context, context.model.observations)
    new, known = next_observation(context, _law_asked(context, asked))
    assert new.density is not None
    moving = tuple(each for each in new.support if mentions(each, names(*joint.unknowns)))
    support = tuple(each for each in new.support if each not in moving)
    known += (*support, *new.wholeness)
    density, label = on_support(new.density, moving), joint.of_data(new.variables, joint.data)
    space = conditioned(work, joint.data, [density], space_of(context))
    space = replace(space, facts=space.facts.plus(fact for each in known for fact in facts_in(each)))
    moments, before = Moments(work, space), len(work.steps)
    with integrating(label):
        found = expect(work, to_sympy(density), space)
    value = found.value
    named, noun = _family(space, new, support, value), "mass function" if new.discrete else "density"
    is_sum = named and named.written.name == new.written.name == "Normal"
    if named and is_sum:
        words = (
            "Given the data, {} is {} plus independent normal noise of mean 0. "
            "A sum of independent normal variables is normal, and their variances add."
        )
        work.step(say(words + " So it is {}.", new.variable, new.parameters["mu"], named.written))
    else:
        work.step(
            say("Take the {} of one more observation. {}.", noun, found.how),
            chain(label, *found.written, *[space.shown(value)] * found.is_worked),
        )
    if named:
        assert named.density is not None
        reason = say("As a function of {}, this is the {} of {}.", new.variable, noun, named.written)
        work.step(reason, equal(label, named.density), cue=Cue.CHECKS if is_sum else Cue.NAMES_LAW)
        answer = Answer(named.density, Distribution(named).statement)
    else:
        work.require((fact for each in support for fact in facts_in(each)), Facts())
        formula = with_beta_functions(moments.in_full(label, value))
        work.steps[before:] = [step.map(lambda claim: claim.map(with_beta_functions)) for step in work.steps[before:]]
        answer = Answer(formula, equal(label, formula) if isinstance(label, Alias) else None)
    work.steps[before:] = [replace(step, conditions=known) for step in work.steps[before:]]
    return answer


def _law_asked(context: Context, asked: Call) -> Law:
    named = [law for law in context.model.observations if mentions(asked, names(law.variable)[:1])]
    laws = named or [law for law in context.model.observations if mentions(asked, [f"{law.names[0]}_new"])]
    if len(laws) != 1:
        example = next(iter(context.model.observed), None)
        hint = f"Type Predictive({example})." if example else "State the data with ~, as in x[i] ~ Poisson(lambda)."
        raise SymbayesError(f"Predictive is asked of one observed variable. {hint}")
    return laws[0]


def _family(space: Space, new: Law, support: tuple[Node, ...], value: Expr) -> Law | None:
    facts, x = space.facts, to_sympy(new.variable)
    where = range_of(new.variable, support, facts, new.discrete)
    if value.has(sympy.Piecewise):
        return None
    if new.discrete and (where.low, where.high) == (0, 1):
        match = bernoulli(tidy(value.xreplace({x: sympy.S.One}), facts))
    elif (found := recognise(value, x, where, new.discrete, facts)) and not found.truncated:
        match = found
    else:
        return None
    values = map(space.marginal.expanded, match.values) if space.marginal else match.values
    return build_law(match.written(tuple(space.context.neat(each, facts) for each in values)), new.variables)
