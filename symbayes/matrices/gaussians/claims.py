"""`prove` that a formula has a law, or that normal variables are independent. Each comes down to equations."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.distributions import quadratic_forms
from symbayes.matrices.claims import prove
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.conditioning import conditional
from symbayes.matrices.gaussians.forms import independent_forms
from symbayes.matrices.gaussians.given import Given
from symbayes.matrices.gaussians.laws import Worked, finished
from symbayes.matrices.gaussians.questions import answered, any_law, as_law, with_definitions
from symbayes.model.matrices.laws import FAMILIES, matrix_law
from symbayes.model.problem import Prove
from symbayes.syntax.matrices import zeros
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ZERO, Call, Logic, Name, Node, Operator, Rel, equal

_ANY = Name("·")


def is_about_laws(claim: Node) -> bool:
    match claim:
        case Rel((_, Call(name)), ("~" | "=",)):
            return name in FAMILIES or (claim.ops == ("~",) and name in quadratic_forms.FAMILIES)
    return isinstance(claim, Operator) and claim.name == "independent"


def prove_of_laws(context: Context, goal: Prove) -> Solution:
    if isinstance(goal.claim, Operator):
        for each in (each for each in goal.claim.args if context.model.is_data(each)):
            raise unsolved("Name the observations that {} stands for.", each)
        try:
            found = answered(context, goal.claim, _uncorrelated)
        except NoAnswer:
            with suppress(NoAnswer):
                found = answered(context, goal.claim, independent_forms)
                result = Result(goal.name, Status.PROVED, goal.claim, conditions=found.conditions)
                return Solution(say("Claim: {}", goal.claim), (result,), under(found.conditions, found.steps))
            raise
    else:
        found = _same_parameters(context, *goal.claim.children())
    equations = with_definitions(context, found.formula)
    try:
        verdict = prove(context.supposing(found.conditions), Prove(equations, goal.name))
    except NoAnswer:
        raise unsolved("This comes to {}, which symbayes neither proved nor refuted.", equations) from None
    (result,) = verdict.results
    result = replace(result, subject=goal.claim, conditions=(*found.conditions, *result.conditions))
    steps = under(found.conditions, (*found.steps, *verdict.steps))
    return Solution(say("Claim: {}", goal.claim), (result,), steps)


def _same_parameters(context: Context, subject: Node, claimed: Node) -> Worked:
    if not (asked := as_law(context, subject)):
        raise unsolved("{} is no law.", subject)
    found = answered(context, asked, any_law)
    assert isinstance(found.formula, Call) and isinstance(claimed, Call)
    step = Step(say("Two laws of one family are the same just where their parameters are."))
    if context.algebra.shapes.of(asked.args[0]).is_scalar:
        return found._replace(
            formula=quadratic_forms.same_parameters(found.formula, claimed), steps=(*found.steps, step)
        )
    shapes = context.algebra.assuming(**{_ANY.id: context.algebra.shapes.of(asked.args[0])}).shapes
    own, other = (matrix_law((_ANY,), each, None, shapes) for each in (found.formula, claimed))
    slots = [slot for slot in own.parameters if slot != "precision"]
    if own.family != other.family or not {*slots} <= other.parameters.keys():
        raise unsolved("Its law is {}, which symbayes cannot hold against {}.", found.formula, claimed)
    same = _all([equal(own.parameters[slot], other.parameters[slot]) for slot in slots])
    return found._replace(formula=same, steps=(*found.steps, step))


def _uncorrelated(context: Context, asked: Operator, given: Given) -> Worked:
    found = conditional(context, asked.args, given)
    work, equations = found.work, []
    for shown, own in zip(combinations(asked.args, 2), combinations(found.formulas, 2), strict=True):
        cross = found.joint.covariance(work, *own)
        reason = "They are jointly normal, and so are independent just where this is zero."
        work.step(say(reason), equal(Operator("Cov", shown, given.unvalued), cross))
        equations.append(equal(finished(work, cross, given).formula, zeros(work.shape(cross))))
    return finished(work, ZERO, given)._replace(formula=_all(equations))


def _all(claims: list[Rel]) -> Node:
    return Logic("and", tuple(claims)) if claims[1:] else claims[0]
