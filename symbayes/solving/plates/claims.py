"""`prove` in a plate model: the means are worked out, and what is left is a claim about arrays."""

from dataclasses import replace

from symbayes.algebra.array_formulas import meanings_of
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.distributions.quadratic_forms import same_parameters
from symbayes.model.problem import Problem, Prove
from symbayes.proofs.array_claims import ArrayClaim
from symbayes.proofs.prover import verdict
from symbayes.solving.plates.laws import ArrayForms
from symbayes.solving.plates.moments import Averager
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Call, Operator, Rel
from symbayes.syntax.walk import has_operator, names, walk


def prove(problem: Problem, goal: Prove) -> Solution:
    averager = Averager(problem, goal)
    model, shown = averager.model, averager.shown(goal.claim)
    for fact in filter(has_operator, model.facts):
        raise unsolved("symbayes cannot take {} into account beside indices.", fact)
    match goal.claim:
        case Operator("independent"):
            forms = ArrayForms(averager, goal.claim)
            forms.show_independent(forms.formulas)
            conditions = forms.conditions()
            return verdict(
                replace(goal, claim=shown), Status.PROVED, under(conditions, forms.all_steps), conditions=conditions
            )
        case Rel((Operator("Law") as subject, Call() as claimed), ("~",)):
            forms = ArrayForms(averager, subject)
            claim = same_parameters(forms.law(forms.formulas[0]), claimed)
            forms.conditions()
            averager.steps += [
                *forms.steps,
                Step(say("Two laws of one family are the same just where their parameters are.")),
            ]
        case _:
            claim = averager.worked_out(shown)
    used = {names(part.shown)[0] for part in walk(claim) if isinstance(part, Alias) and names(part.shown)}
    meanings = [meaning for defined, meaning in meanings_of(model).items() if names(defined)[0] in used]
    return ArrayClaim(
        problem, replace(goal, claim=shown), claim, averager.steps, averager.conditions(), meanings
    ).settled()
