"""What `hat(theta)` stands for: the formula that `estimate` derives."""

import sympy

from symbayes import estimation
from symbayes.algebra.bridge import Aggregate, to_sympy
from symbayes.algebra.forms import without_means
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Fact, facts_in, holds, sign
from symbayes.algebra.statistics import names_in
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.builder import Builder, NoAnswer, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.inference.likelihood import require_parameters
from symbayes.inference.method_of_moments import by_moments
from symbayes.model.problem import Estimate
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Call, Name, Node, call, equal
from symbayes.syntax.walk import mentions, names

_NAMES = {"MLE": "maximum likelihood", "MAP": "MAP", "moments": "method of moments"}


def _goal_for(context: Context, target: Node) -> Estimate | None:
    goals = [goal for goal in context.problem.goals if isinstance(goal, Estimate)]
    return next((goal for goal in goals if target in goal.targets), next(iter(goals), None))


def method_for(context: Context, target: Node) -> str:
    goal = _goal_for(context, target)
    return goal.method if goal else "MAP" if context.model.priors else "MLE"


def estimated(context: Context, target: Node, method: str) -> tuple[Result, Solution]:
    """All the unknowns are estimated together, so that they share one derivation."""
    unknowns = context.model.unknowns
    if method == "MAP" and target not in unknowns:
        raise unsolved("A MAP is not invariant, so {} does not follow from the posterior's mode.", call("hat", target))
    targets = unknowns if target in unknowns else (target,)
    goal = Estimate(targets, tuple(map(plain, targets)), method)
    engine = by_moments if method == "moments" else estimation.estimate
    solution = context.once(goal, lambda: engine(context.problem, goal))
    return solution.results[targets.index(target)], solution


def estimator(work: Builder, target: Node, method: str | None = None, sampled: bool = True) -> Alias:
    """Its conditions on the data become the answer's, unless the data are `sampled` and so averaged over."""
    context, hat = work.context, call("hat", target)
    require_parameters(context, "hat", target)
    if not mentions(target, context.model.unknown_names):
        raise unsolved("{} is taken as known. Add it to the estimate statement.", target)
    method = method or method_for(context, target)
    result, solution = estimated(context, target, method)
    if result.status != Status.CLOSED_FORM or result.formula is None:
        status = Status.UNDEFINED if result.status in (Status.NO_MAXIMUM, Status.NOT_UNIQUE) else Status.UNSOLVED
        raise NoAnswer(status, say("{} is not given by one formula. {}", hat, result.reason))
    alias = Alias(hat, result.formula)
    goal = _goal_for(context, target)
    is_above = (goal and goal.method == method and target in goal.targets) or not work.is_first((method, target))
    reason = say("The {} estimator{}.", _NAMES[method], ", as derived above" if is_above else " is derived first")
    work.add(Step(reason, equal(alias, result.formula), result.conditions, steps=() if is_above else solution.steps))
    facts = [fact for condition in result.conditions for fact in facts_in(condition)]
    if sampled:
        require_on_every_sample(work, facts, hat, may_stray=method == "moments")
    else:
        work.require(facts, context.facts)
    return alias


def require_on_every_sample(work: Builder, facts: list[Fact], estimator: Node, may_stray: bool = False) -> None:
    """A condition on the data cannot stay one once they are averaged over.

    It may fail only at its edge, where the formula gives the end of an open range that the maximiser runs to. A moment
    estimator is its formula, so that `may_stray` from the range.
    """
    context = work.context
    totals = [sympy.Add(*map(to_sympy, law.variables)) for law in context.model.observations if len(law.variables) > 1]
    fixed = [fact for fact in facts if fact.expr in totals or not context.holds_data(fact.expr)]
    work.require(fixed, context.facts)
    if unsure := [fact for fact in facts if fact not in fixed and not _made_sure(work, fact)]:
        shown = listed(fact.source or relation_of(fact, context.facts, context.problem.order) for fact in unsure)
        if not may_stray and not all(fact.op == ">" and _made_sure(work, Fact(fact.expr, ">=")) for fact in unsure):
            reason = "The formula for {} needs {}, which a sample may break. To average it anyway, name it: T = ..."
            raise unsolved(reason, estimator, shown)
        remark = say("The formula for {} is applied to every sample, not only to those with {}.", estimator, shown)
        work.remarks += [remark] * (remark not in work.remarks)


def _made_sure(work: Builder, fact: Fact) -> bool:
    """Whether a condition on the data holds with probability 1, if need be under a condition on the constants."""
    context = work.context
    laws = [law for law in context.model.observations if any(names(v)[0] in names_in(fact.expr) for v in law.variables)]
    if not any(law.discrete for law in laws):
        return fact.op == "!=" or sign(fact.expr, context.facts).nonnegative
    worst = without_means(fact.expr)
    for law in laws:
        x, where = to_sympy(law.variable), range_of(law.variable, law.support, context.facts, True)
        statistic = next((each for each in statistics_in(worst) if each.op == "sum" and each.body == x), x)
        held = sympy.Dummy(real=True)
        line = outside_sums(worst, {statistic: held})
        if (slope := slope_of(line, held)) is None:
            return False
        end = {1: where.low, -1: where.high}.get(sign(slope, context.facts).side)
        if end is None or end.is_infinite:
            return False
        worst = sympy.expand(line.xreplace({held: end * (statistic.size if isinstance(statistic, Aggregate) else 1)}))
    extreme = Fact(worst, fact.op)
    if context.holds_data(worst) or fact.op not in (">", ">=") or holds(extreme, context.facts) is False:
        return False
    work.require([extreme], context.facts)
    return True


def with_estimators(work: Builder, node: Node, sampled: bool = True) -> Node:
    """With each hat and each of the user's own names standing for its formula."""
    context = work.context

    match node:
        case Alias():
            return node
        case Call("hat", (target,)):
            return estimator(work, context.problem.defined(target), sampled=sampled)
        case Name() if (meaning := context.problem.defined(node)) != node:
            return Alias(node, with_estimators(work, meaning, sampled))
    return node.map(lambda child: with_estimators(work, child, sampled))
