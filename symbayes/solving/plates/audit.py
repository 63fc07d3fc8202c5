"""Hands the results about a plate model to `verify`."""

from collections.abc import Mapping
from dataclasses import replace

from symbayes.derivation.result import Result, Status
from symbayes.model.problem import Estimate, Goal
from symbayes.solving.dispatch import Solved, solve
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import COMPARISONS
from symbayes.syntax.tree import Call, Node, Rel, equal
from symbayes.syntax.walk import has_operator, is_hat, names, rewrite, walk, without_aliases, without_hats
from symbayes.verify import Finding
from symbayes.verify.plates import results
from symbayes.verify.plates.cells import index_ranges
from symbayes.verify.plates.datasets import Setting
from symbayes.verify.plates.estimators import with_estimates


def estimators_in(solved: Solved, goal: Goal) -> dict[Node, Node]:
    """The formula for each estimated target. Of two methods, the goal's own comes first."""
    pairs = sorted(zip(solved.problem.goals, solved.solutions, strict=True), key=lambda pair: pair[0] != goal)
    found: dict[Node, Node] = {}
    for own, solution in pairs:
        for target, result in zip(own.targets if isinstance(own, Estimate) else (), solution.results, strict=False):
            if result.formula is not None and result.status == Status.CLOSED_FORM:
                found.setdefault(target, without_aliases(result.formula))
    return found


def finding_on(result: Result, goal: Goal, solved: Solved) -> Finding | None:
    try:
        return _finding(result, goal, solved) if result.status != Status.UNSOLVED else None
    except Unevaluable as cause:
        return Finding(result.subject, reason=str(cause))


def finding_on_step(claim: Node, conditions: tuple[Node, ...], goal: Goal, solved: Solved) -> Finding | None:
    """Only equations and inequalities in the model's own names are tried, and where the results' conditions hold."""
    model, claim = solved.problem.plates, without_aliases(claim)
    assert model is not None
    solution = solved.solutions[solved.problem.goals.index(goal)]
    letters = index_ranges(model, *(each.subject for each in solution.results))
    is_plain = not has_operator(claim) and {*names(claim)} <= {*solved.problem.scope.names, *letters}
    if not (isinstance(claim, Rel) and {*claim.ops} <= COMPARISONS.keys() and is_plain):
        return Finding(claim, reason="with indices, only plain equations and inequalities are tried")
    conditions = (*conditions, *(each for result in solution.results for each in result.conditions))
    return results.step(claim, Setting(model, letters, tuple(dict.fromkeys(map(without_aliases, conditions)))))


def _finding(result: Result, goal: Goal, solved: Solved) -> Finding | None:
    model, subject = solved.problem.plates, without_aliases(result.subject)
    assert model is not None
    if not isinstance(goal, Estimate) and (hatted := [without_hats(each) for each in walk(subject) if is_hat(each)]):
        estimates = _estimates_for(hatted, goal, solved)
    else:
        estimates = {each: formula for each, formula in estimators_in(solved, goal).items() if _is_of(each, goal)}

    def meant(formula: Node) -> Node:
        return with_estimates(rewrite(without_aliases(formula), _with_target), estimates)

    letters = index_ranges(model, subject, *estimates)
    also = names(subject, *filter(None, [result.formula]))
    setting = Setting(model, letters, tuple(map(meant, result.conditions)), also)
    match result.status, result.statement:
        case Status.CLOSED_FORM, _ if isinstance(goal, Estimate) and result.formula:
            target = goal.targets[goal.names.index(result.name)]
            spelt = {each: meant(formula) for each, formula in estimates.items()}
            return results.estimate(target, spelt, setting, goal.method == "MAP")
        case Status.DETERMINED, Rel((_, Call()), ("~",)) as law if _is_posterior(subject):
            return results.posterior(law.map(meant), setting)
        case Status.DETERMINED, _ if result.formula is not None and not result.law and not result.is_approximate:
            parameters = names(*estimates) if any(map(is_hat, walk(subject))) else ()
            return results.holds_throughout(meant(equal(subject, result.formula)), setting, parameters)
        case Status.PROVED, _:
            return results.holds_throughout(meant(subject), setting, names(*estimates))
        case Status.REFUTED, _:
            found = results.holds_throughout(meant(subject), setting, names(*estimates))
            return None if found and found.fails else Finding(subject, reason="no other counterexample was found")
    raise Unevaluable(f"a result with indices that is {result.status}")


def _is_of(target: Node, goal: Goal) -> bool:
    return isinstance(goal, Estimate) and target in goal.targets


def _is_posterior(subject: Node) -> bool:
    return isinstance(subject, Call) and subject.name == "Posterior"


def _with_target(part: Node) -> Node:
    """`Bias(hat(mu[k]))` says what it estimates only until the hat is worked out."""
    is_bare = isinstance(part, Call) and part.name in ("Bias", "MSE") and len(part.args) == 1
    return Call(part.name, (*part.args, without_hats(part.args[0]))) if is_bare and isinstance(part, Call) else part


def _estimates_for(hatted: list[Node], goal: Goal, solved: Solved) -> Mapping[Node, Node]:
    """Those that another goal gives, or else those that it would."""
    if found := estimators_in(solved, goal):
        return found
    model, targets = solved.problem.plates, tuple(dict.fromkeys(hatted))
    assert model is not None
    usual = Estimate(targets, tuple(map(plain, targets)), "MAP" if any(map(model.law_of, names(*targets))) else "MLE")
    return estimators_in(solve(replace(solved.problem, goals=(usual,), data={})), usual)
