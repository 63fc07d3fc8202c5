"""`find` of means and covariances, and the sampling properties of estimators."""

from collections.abc import Collection, Iterable
from typing import TypeGuard

from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import estimate, unknowns_of
from symbayes.matrices.gradients import DERIVATIVES, has_derivative, with_derivatives
from symbayes.matrices.information import INFORMATION, Worked, information, parameters_of
from symbayes.matrices.likelihood import is_likelihood, with_likelihoods
from symbayes.matrices.moments import Moments
from symbayes.model.matrices.laws import WISHARTS, definite
from symbayes.model.problem import Estimate, Find
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Call, Name, Node, Operator, Rel, call, equal
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import has_operator, is_hat, names, rewrite, substitute, walk, without_aliases, without_hats

PROPERTIES = ("Bias", "MSE")


def has_moment(formula: Node) -> bool:
    return has_operator(formula) or any(
        isinstance(part, Call) and part.name in (*PROPERTIES, *INFORMATION, "SE", "hat") for part in walk(formula)
    )


def worked_out(context: Context, formula: Node) -> Worked:
    """With its estimators, moments, information and derivatives worked out. A formula with none is left as it is."""
    steps: list[Step] = []
    needs: list[Node] = []

    def gather(found: Node, more: Iterable[Step], conditions: Iterable[Node] = ()) -> Node:
        steps.extend(step for step in more if step not in steps)
        needs.extend(conditions)
        return found

    def informed(part: Node) -> Node:
        if _is_call(part, ("SE",)):
            return gather(*_standard_error(context, part))
        if is_likelihood(part) and not has_derivative(formula):
            return gather(*with_likelihoods(context, part))
        return gather(*information(context, part)) if _is_call(part, INFORMATION) else part

    def averaged_inside(part: Node) -> Node:
        if not (isinstance(part, Call) and part.name in DERIVATIVES and has_operator(part.args[0])):
            return part
        nearby = Moments(context.varying(names(part.args[-1])), fixed)
        mean, more = nearby.worked(part.args[0])
        return Call(part.name, (gather(mean, more, nearby.needs), *part.args[1:]))

    known = rewrite(formula, informed)
    hats = {part: estimator(context, part) for part in walk(known) if is_hat(part)}
    scored = (part.args[0] for part in walk(known) if _is_call(part, DERIVATIVES) and not part.args[1:])
    fixed = names(*(each for _, _, own in hats.values() for each in own), *scored)
    moments = Moments(context, fixed)
    defined = rewrite(known, lambda part: _definition(moments, part))
    shown = substitute(defined, {hat: Alias(hat, value) for hat, (value, _, _) in hats.items()})
    # That the scatter of random data is not zero is no condition on their law.
    is_averaged = has_operator(shown)
    needs += (each for _, own, _ in hats.values() for each in own if not (is_averaged and moments.random_in(each)))
    if is_averaged and (held := [Name(each) for each in fixed if context.model.law_of(each)]):
        steps.append(Step(say("A sampling property holds {} fixed, and averages over the data.", listed(held))))
    if defined != known:
        steps.append(Step(say("By definition."), equal(formula, shown)))
    found = shown = gather(*with_derivatives(context, rewrite(shown, averaged_inside)))
    for part in walk(shown):
        if isinstance(part, Call) and part.name[0].isupper() and part.name not in FUNCTIONS:
            raise unsolved("symbayes has no method for {} with vectors or matrices.", part)
    if has_operator(shown):
        if context.model.objective:
            raise unsolved("A mean needs a law, and the problem has an objective instead.")
        found = gather(*moments.worked(shown, formula))
    needs += moments.needs
    wisharts = (definite(law.variable) for law in context.model.laws if law.family in WISHARTS)
    needs += context.algebra.assuming(*needs, *wisharts).inverses_needed(shown, found)
    kept = [*dict.fromkeys(needs)]
    for each in [*kept]:
        others = (own for own in kept if own != each and isinstance(own, Rel))
        if context.algebra.assuming(*others).follows(each):
            kept.remove(each)
    return found, steps, tuple(kept)


def _standard_error(context: Context, asked: Call) -> Worked:
    """Under normal laws with a closed estimate, the observed information there is the expected one."""
    target, model = without_hats(asked.args[0]), context.model
    unknowns = [*map(Name, names(*estimator(context, call("hat", target))[2]))]
    if model.log_likelihoods or any(law.family != "Normal" or law.variable in unknowns for law in model.laws):
        raise unsolved("With vectors, {} is derived only for normal observations, with no prior.", asked)
    bound, steps, needs = information(context, call("CRLB", target))
    spread = substitute(without_aliases(bound), {each: call("hat", each) for each in unknowns})
    found = call("sqrt", spread if context.algebra.shapes.of(target).is_scalar else call("diag", spread))
    root = Step(say("A standard error is the root of the inverse information at the estimate."), equal(asked, found))
    return found, [*steps, root], needs


def existence(context: Context, formula: Node) -> tuple[Node, ...]:
    """What the data must meet for the estimators in a formula to exist."""
    return tuple(each for part in walk(formula) if is_hat(part) for each in estimator(context, part)[1])


def _is_call(part: Node, wanted: Collection[str]) -> TypeGuard[Call]:
    return isinstance(part, Call) and part.name in wanted


def estimator(context: Context, hat: Node) -> tuple[Node, tuple[Node, ...], tuple[Node, ...]]:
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
            own = (each for each in parameters_of(context) if not context.algebra.shapes.of(each).is_matrix)
            for each in (each for each in own if not goals and each in walk(result.formula)):
                raise unsolved("{} rests on whether {} is known. Say what to estimate.", hat, each)
            return without_aliases(result.formula), result.conditions, unknowns_of(goal)
    raise unsolved("Nothing says how {} is estimated. Add it to estimate.", target)


def _definition(moments: Moments, part: Node) -> Node:
    if not (isinstance(part, Call) and part.name in PROPERTIES):
        return part
    own, shape = part.args[0], moments.shapes.of(part.args[0])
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
    found, steps, conditions = worked_out(context, goal.asked)
    if not has_operator(goal.asked) and (simple := context.algebra.tidy(found)) != found:
        found = simple
        steps.append(Step(say("Simplify."), equal(goal.asked, found)))
    if (
        any(map(is_likelihood, walk(goal.asked)))
        and (simple := context.algebra.gathered(without_aliases(found))) != found
    ):
        steps.append(Step(say("Put in the estimates."), equal(goal.asked, found := simple)))
    if has_operator(found) and without_aliases(found) == without_aliases(goal.asked):
        raise unsolved("Nothing in the problem gives {}.", goal.asked)
    result = Result(goal.name, Status.DETERMINED, goal.asked, found, conditions)
    return Solution(say("{}", goal.asked), (result,), under(conditions, steps))
