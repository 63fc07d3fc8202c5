"""An estimator's limiting normal law, and the Wald interval that rests on it."""

import sympy

from symbayes.algebra.equality import canonical
from symbayes.algebra.integrals import tidy
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.notation.bridge import Expr, moves, symbol, symbols_of, to_sympy
from symbayes.notation.prose import say
from symbayes.notation.tree import ONE, ZERO, Alias, Call, Keyword, Node, Pow, Rel, call, equal
from symbayes.notation.walk import names
from symbayes.questions.information import bound
from symbayes.questions.levels import tails
from symbayes.questions.likelihood import require_laws
from symbayes.questions.sampling.averaging import Averager
from symbayes.questions.sampling.estimators import estimator, method_for, with_estimators
from symbayes.questions.study import Study
from symbayes.questions.working import Answer, Working, integrating, unsolved

_KINKED = (sympy.Abs, sympy.Min, sympy.Max, sympy.Piecewise, sympy.floor, sympy.sign)


def asymptotic(work: Working, asked: Call) -> Answer:
    study = work.study
    if len(asked.args) != 1:
        raise unsolved("Ask for the limiting law of one estimator at a time.")
    of = asked.args[0]
    meaning = study.defined(of)
    if not study.is_random(to_sympy(meaning)) and _without_hats(meaning) == meaning:
        of = call("hat", of)
    centre, variance = _limit(work, of)
    formula = study.neat(variance, study.interior_facts)
    law = Call("Normal", (centre, Keyword("var", formula)))
    work.step(say("So for a large sample, the law of {} is close to {}.", of, law))
    return Answer(formula, Rel((of, law), ("≈",)))


def _without_hats(node: Node) -> Node:
    return node.args[0] if isinstance(node, Call) and node.name == "hat" else node.map(_without_hats)


def _limit(work: Working, of: Node) -> tuple[Node, Expr]:
    """The centre and the variance."""
    study = work.study
    target = _without_hats(study.defined(of))
    if study.is_random(to_sympy(target)) or method_for(study, target) == "moments":
        return _by_delta_method(work, with_estimators(work, of))
    variance = bound(work, target)
    if variance == 0:
        raise _flat(of)
    work.step(say("For a true value inside its range, the estimate is asymptotically normal and reaches that bound."))
    return target, variance


def _flat(of: Node) -> Exception:
    return unsolved("The derivative of {} is zero or infinite at the true value, so its limit is not normal.", of)


def _in_means(study: Study, averager: Averager, of: Node) -> tuple[Expr, dict[Expr, Expr]]:
    """The limit of an estimator as a smooth function of means over one sample, and the sum behind each mean."""
    expr = canonical(to_sympy(of), averager.facts)
    sums = statistics_in(expr)
    is_smooth = bool(sums) and all(each.op == "sum" and study.is_random(each) for each in sums)
    if not is_smooth or len(averager.samples_in(expr)) > 1 or any(map(study.is_random, symbols_of(expr))):
        raise unsolved("The delta method needs a function of means over one sample, and {} is not one.", of)
    size, means = sums[0].size, {sympy.Dummy(real=True): each for each in sums}
    if not size.is_Symbol:
        raise unsolved("A limit needs a symbolic sample size.")
    function = tidy(outside_sums(expr, {each: size * mean for mean, each in means.items()}), averager.facts)
    if function.has(*_KINKED):
        raise unsolved("The delta method needs a smooth function, and {} has a kink.", of)
    if function.has(size):
        function = sympy.limit(function, size, sympy.oo)
    if function.has(sympy.oo, -sympy.oo, sympy.nan, sympy.Limit):
        raise unsolved("{} does not settle as the sample grows.", of)
    return function, means


def _by_delta_method(work: Working, of: Node) -> tuple[Node, Expr]:
    require_laws(work)
    study, facts = work.study, work.study.interior_facts.plus(work.needs)
    averager = Averager(study, study.model.observations, facts)
    function, means = _in_means(study, averager, of)
    whole = next(iter(means.values()))
    law = averager.law_of(whole)
    with integrating("The limiting law"):
        truth = {mean: averager.of_one(each.body, law) for mean, each in means.items()}
        if any(moves(value, whole.index) for value in truth.values()):
            raise unsolved("The delta method needs observations that share one law.")
        slopes = {mean: tidy(function.diff(mean).xreplace(truth), facts) for mean in means}
        linear = sympy.Add(*(slope * (means[mean].body - truth[mean]) for mean, slope in slopes.items()))
        if linear == 0 or linear.has(sympy.zoo, sympy.nan):
            raise _flat(of)
        work.add(*averager.steps)
        centre = study.neat(tidy(function.xreplace(truth), facts), facts)
        reason = "By the delta method, {} is close to {} plus the sample mean of {}."
        work.step(say(reason, of, centre, study.tree(linear)))
        spread = averager.of_one(linear**2, law)
        if moves(spread, whole.index):
            raise unsolved("The delta method needs observations that share one law.")
        work.add(*averager.steps)
        work.require(averager.needs, facts)
    size = study.tree(whole.size)
    work.step(say("The central limit theorem applies to that mean, whose variance is the last line over {}.", size))
    return centre, spread / whole.size


def confidence(work: Working, asked: Call) -> Answer:
    study = work.study
    typed, _, upper = tails(asked)
    target = _without_hats(study.defined(typed))
    method = "moments" if method_for(study, target) == "moments" else "MLE"
    variance = _limit(work, call("hat", target))[1]
    centre, estimates = estimator(work, target, method, sampled=False), {}
    for unknown in study.model.unknowns:
        if variance.has(x := symbol(names(unknown)[0])):
            value = to_sympy(estimator(work, unknown, method, sampled=False))
            estimates[x] = sympy.sqrt(value) if isinstance(unknown, Pow) else value
    error = Alias(study.fresh("se", "s"), call("sqrt", study.neat(variance.xreplace(estimates))))
    work.step(say("The standard error is the root of that variance at the estimate."), equal(error, error.meaning))
    z = Alias(study.fresh("z", "q"), call("quantile", Call("Normal", (ZERO, ONE)), upper))
    reason = "Wald's interval runs from {} to {}, where {} is the normal quantile."
    work.step(say(reason, centre - z * error, centre + z * error, z), equal(z, z.meaning))
    margin = z * error.meaning
    return Answer(None, bounds=(centre.meaning - margin, centre.meaning + margin))
