"""Hands the results about a plate model to `verify`."""

from symbayes.derivation.builder import NoAnswer
from symbayes.derivation.result import Result, Status
from symbayes.model.problem import Estimate, Goal
from symbayes.solving.dispatch import Solved
from symbayes.solving.plates.estimators import Estimators
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.relations import COMPARISONS
from symbayes.syntax.tree import Call, Derivative, Node, Rel, equal
from symbayes.syntax.walk import has_operator, is_hat, names, rewrite, walk, without_aliases, without_hats
from symbayes.verify import Finding
from symbayes.verify.plates import results
from symbayes.verify.plates.cells import index_ranges
from symbayes.verify.plates.datasets import Setting
from symbayes.verify.plates.estimates import estimate
from symbayes.verify.plates.estimators import with_estimates


def estimators_in(solved: Solved, goal: Goal) -> dict[Node, Node]:
    """The formula for each estimated target. Of two methods, the goal's own comes first."""
    pairs = sorted(zip(solved.problem.goals, solved.solutions, strict=True), key=lambda pair: pair[0] != goal)
    found: dict[Node, Node] = {}
    for own, solution in pairs:
        for target, result in zip(own.targets if isinstance(own, Estimate) else (), solution.results, strict=False):
            if result.formula is not None and result.status in (Status.CLOSED_FORM, Status.ITERATIVE):
                found.setdefault(without_aliases(target), without_aliases(result.formula))
    return found


def finding_on(result: Result, goal: Goal, solved: Solved) -> Finding | None:
    try:
        return _finding(result, goal, solved) if result.status != Status.UNSOLVED else None
    except Unevaluable as cause:
        return Finding(result.subject, reason=str(cause))
    except NoAnswer:
        return Finding(result.subject, reason="an estimator with no formula")


def finding_on_step(claim: Node, conditions: tuple[Node, ...], goal: Goal, solved: Solved) -> Finding | None:
    """Only equations and inequalities in the model's own names are tried, and where the results' conditions hold."""
    model, claim = solved.problem.plates, without_aliases(claim)
    assert model is not None
    solution = solved.solutions[solved.problem.goals.index(goal)]
    letters = index_ranges(model, *(each.subject for each in solution.results))
    is_plain = not has_operator(claim) and {*names(claim)} <= {*solved.problem.scope.names, *letters}
    if not (isinstance(claim, Rel) and {*claim.ops} <= COMPARISONS.keys() and is_plain):
        return Finding(claim, reason="with indices, only plain equations and inequalities are tried")
    if model.hidden and any(isinstance(part, Derivative) for part in walk(claim)):
        return Finding(claim, reason="a derivative that holds the E-step's quantities still")
    conditions = (*conditions, *(each for result in solution.results for each in result.conditions))
    return results.step(
        claim, Setting(model, letters, tuple(dict.fromkeys(map(without_aliases, conditions))), (claim,))
    )


def _finding(result: Result, goal: Goal, solved: Solved) -> Finding | None:
    model, subject = solved.problem.plates, without_aliases(result.subject)
    assert model is not None
    estimates = {each: formula for each, formula in estimators_in(solved, goal).items() if _is_of(each, goal)}
    estimators = Estimators(solved.problem, goal)

    def spelt(part: Node) -> Node:
        return without_aliases(estimators.of(part)) if isinstance(part, Call) and is_hat(part) else part.map(spelt)

    def meant(formula: Node) -> Node:
        formula = rewrite(without_aliases(formula), _with_target)
        return with_estimates(formula, estimates) if isinstance(goal, Estimate) else spelt(formula)

    letters = index_ranges(model, subject, *estimates)
    also = (subject, *filter(None, [result.formula]))
    setting = Setting(model, letters, tuple(map(meant, result.conditions)), also)
    match result.status, result.statement:
        case Status.CLOSED_FORM | Status.ITERATIVE, _ if isinstance(goal, Estimate) and result.formula:
            target = without_aliases(goal.targets[goal.names.index(result.name)])
            formulas = {each: meant(formula) for each, formula in estimates.items()}
            return estimate(target, formulas, setting, goal.method)
        case Status.DETERMINED, Rel((_, Call()), ("~",)) as law if _is_posterior(subject):
            return results.posterior(law.map(meant), setting)
        case Status.DETERMINED, _ if result.formula is not None and not result.law and not result.is_approximate:
            return results.holds_throughout(meant(equal(subject, result.formula)), setting, estimators.held)
        case Status.PROVED, _:
            return results.holds_throughout(meant(subject), setting, estimators.held)
        case Status.REFUTED, _:
            found = results.holds_throughout(meant(subject), setting, estimators.held)
            return None if found and found.fails else Finding(subject, reason="no other counterexample was found")
    raise Unevaluable(f"a result with indices that is {result.status}")


def _is_of(target: Node, goal: Goal) -> bool:
    return isinstance(goal, Estimate) and target in map(without_aliases, goal.targets)


def _is_posterior(subject: Node) -> bool:
    return isinstance(subject, Call) and subject.name == "Posterior"


def _with_target(part: Node) -> Node:
    """`Bias(hat(mu[k]))` says what it estimates only until the hat is worked out."""
    is_bare = isinstance(part, Call) and part.name in ("Bias", "MSE") and len(part.args) == 1
    return Call(part.name, (*part.args, without_hats(part.args[0]))) if is_bare and isinstance(part, Call) else part
