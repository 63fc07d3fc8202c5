"""`find` of means and covariances, and the sampling properties of estimators."""

from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import estimate, unknowns_of
from symbayes.matrices.gradients import with_derivatives
from symbayes.matrices.moments.expectation import Moments
from symbayes.model.problem import Estimate, Find
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Call, Name, Node, Operator, call, equal
from symbayes.syntax.walk import has_operator, is_hat, names, rewrite, substitute, walk, without_aliases, without_hats

PROPERTIES = ("Bias", "MSE", "SE")


def has_moment(formula: Node) -> bool:
    return has_operator(formula) or any(
        isinstance(part, Call) and part.name in (*PROPERTIES, "hat") for part in walk(formula)
    )


def with_moments(context: Context, formula: Node) -> tuple[Node, list[Step], tuple[Node, ...]]:
    """The formula with its estimators and moments worked out; the steps; and what they need."""
    steps: list[Step] = []
    hats = {part: _estimator(context, part) for part in walk(formula) if is_hat(part)}
    fixed = names(*(each for _, _, own in hats.values() for each in own))
    moments = Moments(context, fixed)
    # That the scatter of random data is not zero is no condition on their law.
    needs = [each for _, own, _ in hats.values() for each in own if not moments.random_in(each)]
    if held := [Name(each) for each in fixed if context.model.law_of(each)]:
        steps.append(Step(say("A sampling property holds {} fixed, and averages over the data.", listed(held))))
    defined = rewrite(formula, lambda part: _definition(moments, part))
    shown = substitute(defined, {hat: Alias(hat, value) for hat, (value, _, _) in hats.items()})
    if defined != formula:
        steps.append(Step(say("By definition."), equal(formula, shown)))
    shown, more, kinks = with_derivatives(context, shown)
    for part in walk(shown):
        if isinstance(part, Call) and part.name[0].isupper() and part.name != "Phi":
            raise unsolved("symbayes has no method for {} with vectors or matrices.", part)
    found, last = moments.worked(shown, formula)
    needs += [*kinks, *moments.needs]
    needs += context.algebra.assuming(*needs).inverses_needed(shown, found)
    kept = (each for each in dict.fromkeys(needs) if not context.algebra.follows(each))
    return found, [*steps, *more, *last], tuple(kept)


def _estimator(context: Context, hat: Node) -> tuple[Node, tuple[Node, ...], tuple[Node, ...]]:
    """Its formula, its conditions, and the unknowns that are estimated with it."""
    target = without_hats(hat)
    goals = [each for each in context.problem.goals if isinstance(each, Estimate)]
    for goal in goals or [Estimate((target,), ("",), "MAP" if context.model.law_of(names(target)[0]) else "MLE")]:
        if target not in goal.targets and {*names(target)} & {*names(*unknowns_of(goal))}:
            goal = Estimate((*goal.targets, target), (*goal.names, ""), goal.method)
        if target in goal.targets:
            result = estimate(context, goal).results[goal.targets.index(target)]
            if result.formula is None:
                raise unsolved("{} has no closed form, so neither have its moments.", hat)
            return without_aliases(result.formula), result.conditions, unknowns_of(goal)
    raise unsolved("Nothing says how {} is estimated. Add it to estimate.", target)


def _definition(moments: Moments, part: Node) -> Node:
    if not (isinstance(part, Call) and part.name in PROPERTIES):
        return part
    own, shape = part.args[0], moments.shapes.of(part.args[0])
    if part.name == "SE":
        spread = Operator("Var", (own,))
        return call("sqrt", spread if shape.is_scalar else call("diag", spread))
    target = part.args[1] if part.args[1:] else without_hats(own)
    if target == own or moments.random_in(target):
        raise unsolved("Say what {} estimates, as in {}.", own, call(part.name, own, Name("w")))
    bias = Operator("E", (own,)) - target
    if part.name == "Bias":
        return bias
    if shape.is_matrix:
        return Operator("E", (call("norm", own - target) ** 2,))
    spread = Operator("Var" if shape.is_scalar else "Cov", (own,))
    return spread + bias**2 if shape.is_scalar else call("tr", spread) + call("norm", bias) ** 2


def moment_of(context: Context, goal: Find) -> Solution:
    if context.model.objective and has_operator(goal.asked):
        raise unsolved("A mean needs a law, and the problem has an objective instead.")
    found, steps, conditions = with_moments(context, goal.asked)
    if has_operator(found) and without_aliases(found) == without_aliases(goal.asked):
        raise unsolved("Nothing in the problem gives {}.", goal.asked)
    result = Result(goal.name, Status.DETERMINED, goal.asked, found, conditions)
    return Solution(say("{}", goal.asked), (result,), under(conditions, steps))
