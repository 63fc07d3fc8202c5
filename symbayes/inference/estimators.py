"""What `hat(theta)` stands for: the formula that `estimate` derives."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import sympy

from symbayes import estimation
from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, names_in, symbol, to_sympy
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import tidy
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Fact, facts_in, holds, sign
from symbayes.algebra.statistics import in_plainest_sums
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.builder import Builder, NoAnswer, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Cue, Step
from symbayes.inference.likelihood import require_parameters
from symbayes.inference.method_of_moments import by_moments
from symbayes.model.problem import Estimate
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import INFINITY, Alias, ArgMax, Call, Group, Name, Node, Pow, Rel, call, equal
from symbayes.syntax.walk import mentions, names, rewrite, substitute

_NAMES = {"MLE": "maximum likelihood", "MAP": "MAP", "moments": "method of moments"}
_NAMES |= {"minimize": "minimising", "maximize": "maximising"}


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
    _require_estimate(result, Status.CLOSED_FORM)
    assert result.formula is not None
    alias = Alias(hat, result.formula)
    goal = _goal_for(context, target)
    is_above = (goal and goal.method == method and target in goal.targets) or not work.is_first((method, target))
    words = "The {} {}, as derived above." if is_above else "Start from the {} {}."
    reason = say(words, _NAMES[method], "value" if context.model.sense else "estimator")
    cue = None if is_above else Cue.QUOTES
    work.add(
        Step(reason, equal(alias, result.formula), result.conditions, steps=() if is_above else solution.steps, cue=cue)
    )
    facts = [fact for condition in result.conditions for fact in facts_in(condition)]
    if sampled:
        require_on_every_sample(work, facts, hat, may_stray=method == "moments")
    else:
        work.require(facts, context.facts)
    return alias


def estimates(
    work: Builder, method: str = "MLE", unbounded: Collection[Expr] = (), is_said: bool = True
) -> dict[Expr, Expr]:
    """The value of each unknown's symbol at the estimate, with no heed of what is assumed of the `unbounded`.

    Those with no closed form are left out, and the others are then in terms of them. `work.search` finds them.
    """
    context, unknowns = work.context, work.context.model.unknowns
    cuts = context.cuts(x.name for x in unbounded) if unbounded else ()
    assumed = tuple(each for each in context.model.assumed if each not in cuts)
    if aside := tuple(each for each in context.model.assumed if each in cuts):
        relaxed = replace(context.problem, model=replace(context.model, assumed=assumed))
        context = context.once(("relaxed", assumed), partial(Context, relaxed))
    solution = estimated(context, unknowns[0], method)[1]
    for result in solution.results:
        _require_estimate(result, Status.CLOSED_FORM, Status.IMPLICIT)
    conditions, goal = solution.results[0].conditions, _goal_for(context, unknowns[0])
    work.require((fact for each in conditions for fact in facts_in(each)), context.facts)
    if not (is_said or aside or solution.search):
        return values_in(context, solution)
    is_above = (goal and goal.method == method and not aside) or not work.is_first((method, unknowns, *aside))
    found = [equal(each.subject, each.formula) for each in solution.results if each.formula]
    if solution.search:
        work.search = solution.search
        hats = listed(call("hat", each) for each in solution.search.unknowns)
        reason = say("The {} estimate {} has no closed form. With data, a search finds it.", _NAMES[method], hats)
    else:
        without = say(" leaving {} aside,", listed(aside)) if aside else ()
        start = "As above," if is_above else "First,"
        reason = say("{}{} {} gives {}.", start, without, _NAMES[method], listed(found))
    cue = None if solution.search else Cue.REMINDS if is_above else Cue.QUOTES
    step = Step(reason, None, conditions, steps=() if is_above else solution.steps, cue=cue)
    work.add(step.map(partial(rewrite, change=_over_whole_line)) if aside else step)
    return values_in(context, solution)


def _over_whole_line(part: Node) -> Node:
    """A maximiser with no stated domain would be read as one within what is assumed."""
    if isinstance(part, ArgMax) and not part.domain:
        return replace(part, domain=tuple(Rel((-INFINITY, each, INFINITY), ("<", "<")) for each in part.variables))
    return part


def values_in(context: Context, solution: Solution) -> dict[Expr, Expr]:
    """By symbol, so that the estimate of σ² gives σ its root. Residuals are summed in S_xx and its kin."""
    formulas = dict(solution.search.eliminated) if solution.search else {}
    pairs = zip(context.model.unknowns, solution.results, strict=True)
    formulas |= {unknown: each.formula for unknown, each in pairs if each.formula}
    values = {}
    for unknown, formula in formulas.items():
        value = to_sympy(formula)
        long = [each for each in statistics_in(value) if len(statistics_in(each.body)) > 1 and not solution.search]
        value = outside_sums(value, {each: in_plainest_sums(each, context.facts) for each in long})
        values[symbol(names(unknown)[0])] = sympy.sqrt(value) if isinstance(unknown, Pow) else value
    return values


def at_estimates(work: Builder, formula: Node) -> Node:
    """With a hat on each unknown that is left to the search."""
    left = names(*work.search.unknowns) if work.search else ()
    return substitute(formula, {Name(name): Alias(call("hat", Name(name)), Name(name)) for name in left})


def with_estimates_put_in(work: Builder, formula: Node, targets: list[Node]) -> Node:
    """Those of the unknowns in the targets go into the formula, and into the conditions so far."""
    context, wanted = work.context, names(*targets)
    fitted = estimates(work, method_for(context, targets[0]))
    values = {x: each for x, each in fitted.items() if x.name in wanted}
    if work.search and not {*names(formula)}.intersection(context.model.unknown_names) <= {*wanted}:
        raise unsolved("With no closed form for the estimates, put a hat on every unknown.")
    work.substitute(values)
    facts = context.facts.plus(work.needs)

    def there(part: Node) -> Node:
        if isinstance(part, Group):
            return part.map(there)
        terms = [each.xreplace(values) for each in sympy.Add.make_args(to_sympy(part))]
        if work.search:
            return at_estimates(work, context.tree(sum_of(*terms)))
        return context.neat(sum_of(*(in_plainest_sums(tidy(each, facts), facts) for each in terms)), facts)

    return there(formula)


def _require_estimate(result: Result, *statuses: Status) -> None:
    if result.status not in statuses:
        status = Status.UNDEFINED if result.status in (Status.NO_MAXIMUM, Status.NOT_UNIQUE) else Status.UNSOLVED
        raise NoAnswer(status, say("{} is not given by one formula. {}", result.subject, result.reason))


def require_on_every_sample(work: Builder, facts: list[Fact], estimator: Node, may_stray: bool = False) -> None:
    """A condition on the data cannot stay one once they are averaged over.

    It may fail only at its edge, where the formula gives the end of an open range that the maximiser runs to. A moment
    estimator is its formula, so that `may_stray` from the range.
    """
    context = work.context
    totals = [sum_of(*map(to_sympy, law.variables)) for law in context.model.observations if len(law.variables) > 1]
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
