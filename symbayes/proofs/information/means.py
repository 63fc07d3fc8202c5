"""A claim about the entropy of a named law as one about means, for where the entropy has no closed form."""

from collections.abc import Callable
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import Facts, facts_in
from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step
from symbayes.model.problem import Problem, Prove
from symbayes.proofs.context import ProofContext
from symbayes.proofs.prover import UNDECIDED, unsolved
from symbayes.syntax.information import entropy, measures_in
from symbayes.syntax.prose import say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Node, Operator, equal
from symbayes.syntax.walk import mentions, substitute


def as_means(problem: Problem, goal: Prove, settle: Callable[[Node], Solution]) -> Solution:
    """`settle` proves or refutes any other claim beside the problem's statements."""
    context, means = ProofContext(problem, goal.claim), dict[Node, Node]()
    for law in context.laws:
        if law.is_named and law.density and not (law.span or law.clauses or mentions(law.written, context.random)):
            known = (*map(closed, law.support), *law.ranges, *context.domain)
            facts = Facts().plus(fact for each in known for fact in facts_in(each))
            logarithm = context.node(sympy.expand_mul(log_of(to_sympy(law.density), facts)))
            means[entropy(law.variables)] = -Operator("E", (logarithm,))
    claim = substitute(problem.defined(goal.claim), means)
    if measures_in(claim, *problem.facts) or context.chance_facts or problem.data:
        return unsolved(goal, UNDECIDED)
    reason = say("By definition, an entropy is the mean of minus the logarithm of the law's own density.")
    steps = (Step(reason, equal(each, means[each])) for each in measures_in(problem.defined(goal.claim)))
    found = settle(claim)
    results = tuple(replace(each, name=goal.name, subject=goal.claim) for each in found.results)
    return replace(found, heading=say("Claim: {}", goal.claim), results=results, steps=(*steps, *found.steps))
