"""Lends proofs the sampling distributions that questions about a model work out."""

from dataclasses import replace

from symbayes.derivation.result import Solution
from symbayes.model.model import Model
from symbayes.model.problem import Problem, Question
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Operator, call


def about_sample(problem: Problem, asked: Operator) -> Solution:
    """Everything with a law is observed, and nothing is unknown."""
    from symbayes import inference

    laws = problem.laws
    model = Model(
        unknowns=(),
        knowns=(),
        observed=tuple(name for law in laws for name in law.names),
        observations=laws,
        likelihoods=(),
        priors=(),
        assumed=problem.facts,
        implied=tuple(call("integer", each) for law in laws if law.discrete for each in law.variables),
        supports=tuple(closed(fact) for law in laws for fact in law.support),
        prior_supports=(),
    )
    return inference.answer(replace(problem, model=model), Question(asked, ""))
