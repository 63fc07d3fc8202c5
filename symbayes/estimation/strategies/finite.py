"""An unknown with a finite range: compare the values."""

import sympy

from symbayes.algebra.equality import canonical
from symbayes.algebra.signs import Fact
from symbayes.derivation.step import Step
from symbayes.estimation.comparison import Candidate, best_of, candidate_at
from symbayes.estimation.context import Decline
from symbayes.estimation.univariate import Maximiser, Ties, UnivariateProblem
from symbayes.syntax.prose import say
from symbayes.syntax.tree import equal


def compare_values(problem: UnivariateProblem) -> Maximiser:
    if problem.values is None:
        raise Decline
    own = [fact for fact in problem.constraints if problem.involves(fact.expr)]
    tried = (
        candidate_at({problem.unknown: value}, problem.objective, own, problem.conditions) for value in problem.values
    )
    candidates = list(filter(None, tried))
    best = tuple(point[problem.unknown] for point in best_of(candidates, problem.conditions))
    reference = min(candidates, key=lambda each: len(each.slacks))
    steps = tuple(_scoring(problem, reference, each) for each in candidates if each is not reference)
    reason = say("{} has finitely many values, so compare {} at each of them.", problem.node, problem.name)
    opening = Step(reason, steps[0].claim, steps[0].conditions) if len(steps) == 1 else Step(reason, steps=steps)
    return Maximiser(best[0], (opening,), Ties("{}", best) if best[1:] else None)


def _scoring(problem: UnivariateProblem, first: Candidate, other: Candidate) -> Step:
    start, value = (problem.show(each.point[problem.unknown]) for each in (first, other))
    gap = sympy.expand_mul(canonical(other.score - first.score, problem.conditions.closed))
    where = tuple(
        problem.context.state(Fact(slack, ">="), problem.conditions.closed) for slack in (*first.slacks, *other.slacks)
    )
    claim = equal(problem.label_at(value) - problem.label_at(start), problem.show(gap))
    return Step(say("At {}:", equal(problem.node, value)), claim, where)
