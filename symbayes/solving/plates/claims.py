"""`prove` in a plate model: the means are worked out, and what is left is a claim about arrays."""

from dataclasses import replace

from symbayes.algebra.array_formulas import meanings_of
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Solution
from symbayes.model.problem import Problem, Prove
from symbayes.proofs.array_claims import ArrayClaim
from symbayes.solving.plates.moments import Averager
from symbayes.syntax.tree import Alias
from symbayes.syntax.walk import has_operator, names, walk


def prove(problem: Problem, goal: Prove) -> Solution:
    averager = Averager(problem, goal)
    model, shown = averager.model, averager.shown(goal.claim)
    for fact in filter(has_operator, model.facts):
        raise unsolved("symbayes cannot take {} into account beside indices.", fact)
    claim = averager.worked_out(shown)
    used = {names(part.shown)[0] for part in walk(claim) if isinstance(part, Alias) and names(part.shown)}
    meanings = [meaning for defined, meaning in meanings_of(model).items() if names(defined)[0] in used]
    return ArrayClaim(
        problem, replace(goal, claim=shown), claim, averager.steps, averager.conditions(), meanings
    ).settled()
