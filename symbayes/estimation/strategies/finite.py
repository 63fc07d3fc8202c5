"""An unknown with a finite range: compare the values."""

import sympy

from symbayes.algebra.equality import canonical
from symbayes.algebra.signs import Fact
from symbayes.derivation.step import Step
from symbayes.estimation.comparison import Candidate, best_of, candidate_at
from symbayes.estimation.line import Line, Peak, Ties
from symbayes.estimation.setting import Decline
from symbayes.syntax.prose import say
from symbayes.syntax.tree import equal


def compare_values(line: Line) -> Peak:
    if line.values is None:
        raise Decline
    own = [fact for fact in line.constraints if line.involves(fact.expr)]
    tried = (candidate_at({line.unknown: value}, line.objective, own, line.needs) for value in line.values)
    candidates = list(filter(None, tried))
    best = tuple(point[line.unknown] for point in best_of(candidates, line.needs))
    reference = min(candidates, key=lambda each: len(each.slacks))
    steps = tuple(_scoring(line, reference, each) for each in candidates if each is not reference)
    reason = say("{} has finitely many values, so compare {} at each of them.", line.node, line.name)
    opening = Step(reason, steps[0].claim, steps[0].conditions) if len(steps) == 1 else Step(reason, steps=steps)
    return Peak(best[0], (opening,), Ties("{}", best) if best[1:] else None)


def _scoring(line: Line, first: Candidate, other: Candidate) -> Step:
    start, value = (line.show(each.point[line.unknown]) for each in (first, other))
    gap = sympy.expand_mul(canonical(other.score - first.score, line.needs.closed))
    where = tuple(line.setting.state(Fact(slack, ">="), line.needs.closed) for slack in (*first.slacks, *other.slacks))
    claim = equal(line.label_at(value) - line.label_at(start), line.show(gap))
    return Step(say("At {}:", equal(line.node, value)), claim, where)
