"""The posterior predictive law of one more observation."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import Facts, facts_in
from symbayes.distributions.integration import range_of
from symbayes.errors import SymbayesError
from symbayes.inference.bayes.averages import Averages
from symbayes.inference.bayes.distribution import Distribution
from symbayes.inference.bayes.joint import joint_of
from symbayes.inference.bayes.new_data import next_observation
from symbayes.inference.bayes.recognition import bernoulli, recognise
from symbayes.inference.likelihood import on_support
from symbayes.inference.study import Study
from symbayes.inference.working import Answer, Working
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Node, call, equal
from symbayes.syntax.walk import mentions, names


def predictive(work: Working, asked: Call) -> Answer:
    study = work.study
    joint = joint_of(study, study.model.observations)
    new, known = next_observation(study, _law_asked(study, asked))
    assert new.density is not None
    moving = tuple(each for each in new.support if mentions(each, names(*joint.unknowns)))
    support = tuple(each for each in new.support if each not in moving)
    known += (*support, *[call("integer", new.variable)] * new.discrete)
    density, label = on_support(new.density, moving), joint.of_data(new.variables, joint.data)
    averages = Averages(work, joint, (density,), known)
    before = len(work.steps)
    value = averages.mean(to_sympy(density), label, "the density of one more observation ")
    if named := _family(averages, new, support, value):
        assert named.density is not None
        reason = say("As a function of {}, this is the density of {}.", new.variable, named.written)
        work.step(reason, equal(averages.label(label, value), named.density))
        answer = Answer(named.density, Distribution(named).statement)
    else:
        work.require((fact for each in support for fact in facts_in(each)), Facts())
        answer = Answer(averages.concluded(label, value))
    work.steps[before:] = [replace(step, conditions=known) for step in work.steps[before:]]
    return answer


def _law_asked(study: Study, asked: Call) -> Law:
    named = [law for law in study.model.observations if mentions(asked, names(law.variable)[:1])]
    laws = named or study.new_laws(asked)
    if len(laws) != 1:
        example = next(iter(study.model.observed), None)
        hint = f"Type Predictive({example})." if example else "State the data with ~, as in x[i] ~ Poisson(lambda)."
        raise SymbayesError(f"Predictive is asked of one observed variable. {hint}")
    return laws[0]


def _family(averages: Averages, new: Law, support: tuple[Node, ...], value: Expr) -> Law | None:
    facts, x = averages.facts, to_sympy(new.variable)
    where = range_of(new.variable, support, facts, new.discrete)
    if value.has(sympy.Piecewise):
        return None
    if new.discrete and (where.low, where.high) == (0, 1):
        match = bernoulli(tidy(value.xreplace({x: sympy.S.One}), facts))
    elif (found := recognise(value, x, where, new.discrete, facts)) and not found.truncated:
        match = found
    else:
        return None
    return build_law(match.written(tuple(map(averages.final, match.values))), new.variables)
