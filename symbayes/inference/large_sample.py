"""An estimator's limiting normal law, and the Wald interval that rests on it."""

import sympy

from symbayes.algebra.bridge import Expr, moves, symbol, symbols_of, to_sympy
from symbayes.algebra.equality import canonical, provably_equal
from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import facts_in
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.result import Status
from symbayes.inference.information import bound
from symbayes.inference.levels import tails
from symbayes.inference.likelihood import derivative, log_likelihood, require_laws
from symbayes.inference.sampling.averaging import Averager
from symbayes.inference.sampling.estimators import estimated, estimator, method_for, with_estimators
from symbayes.inference.study import Study
from symbayes.inference.working import Answer, Working, integrating, undefined, unsolved
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Alias, Call, Keyword, Name, Node, Pow, Rel, call, equal
from symbayes.syntax.walk import names, substitute, without_hats

_KINKED = (sympy.Abs, sympy.Min, sympy.Max, sympy.Piecewise, sympy.floor, sympy.sign)


def asymptotic(work: Working, asked: Call) -> Answer:
    study = work.study
    if len(asked.args) != 1:
        raise unsolved("Ask for the limiting law of one estimator at a time.")
    of = asked.args[0]
    meaning = study.problem.defined(of)
    if not study.is_random(to_sympy(meaning)) and without_hats(meaning) == meaning:
        of = call("hat", of)
    centre, variance = _limit(work, of)
    formula = study.neat(variance, study.interior_facts)
    law = Call("Normal", (centre, Keyword("var", formula)))
    work.step(say("So for a large sample, the law of {} is close to {}.", of, law))
    return Answer(formula, Rel((of, law), ("≈",)))


def _limit(work: Working, of: Node) -> tuple[Node, Expr]:
    """The centre and the variance."""
    study = work.study
    target = without_hats(study.problem.defined(of))
    if study.is_random(to_sympy(target)) or method_for(study, target) == "moments":
        return _by_delta_method(work, with_estimators(work, of))
    variance = bound(work, target)
    if variance == 0:
        raise _flat(of)
    if (result := estimated(study, target, "MLE")[0]).status == Status.NOT_UNIQUE:
        raise undefined("{} is not unique, so it has no limiting law. {}", of, result.reason)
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
    target = without_hats(study.problem.defined(typed))
    hat, method = call("hat", target), "moments" if method_for(study, target) == "moments" else "MLE"
    is_typed = bool(study.model.likelihoods)
    variance = bound(work, target, observed=True) if is_typed else _limit(work, hat)[1]
    result, solution = estimated(study, target, method)
    search = solution.search if result.status == Status.IMPLICIT and not is_typed else None
    if search:
        work.step(say("{} has no closed form, so with data it is found by a numeric search.", hat))
        work.require((fact for each in result.conditions for fact in facts_in(each)), study.facts)
        hats: dict[Node, Node] = {
            Name(name): Alias(call("hat", Name(name)), Name(name)) for name in names(*study.model.unknowns)
        }
        centre, spread = (substitute(each, hats) for each in (target, study.neat(variance)))
    else:
        centre = estimator(work, target, method, sampled=False).meaning
        if is_typed:
            _require_level(work)
        spread = study.neat(_at_estimate(work, variance, method), study.facts.plus(work.needs))
    error = Alias(study.fresh("se", "s"), call("sqrt", spread))
    work.step(say("The standard error is the root of that variance at the estimate."), equal(error, error.meaning))
    z = Alias(study.fresh("z", "q"), call("quantile", Call("Normal", (ZERO, ONE)), upper))
    reason = "Wald's interval runs from {} to {}, where {} is the normal quantile."
    work.step(say(reason, hat - z * error, hat + z * error, z), equal(z, z.meaning))
    margin = z * error.meaning
    remark = say("Each unknown stands for its maximum likelihood estimate.") if search else ()
    return Answer(None, remark=remark, bounds=(centre - margin, centre + margin), search=search)


def _at_estimate(work: Working, expr: Expr, method: str) -> Expr:
    estimates = {}
    for unknown in work.study.model.unknowns:
        if expr.has(x := symbol(names(unknown)[0])):
            value = to_sympy(estimator(work, unknown, method, sampled=False))
            estimates[x] = sympy.sqrt(value) if isinstance(unknown, Pow) else value
    return expr.xreplace(estimates)


def _require_level(work: Working) -> None:
    """A typed likelihood does not show its support, so a maximum at an end of the range is known by its slope."""
    study = work.study
    logarithm = log_likelihood(study, study.model.observations)
    for unknown in study.model.unknowns:
        slope = _at_estimate(work, derivative(logarithm, unknown), "MLE")
        if not provably_equal(slope, sympy.S.Zero, study.facts.plus(work.needs)):
            raise unsolved("Wald's interval needs a maximum at which the slope in {} is zero.", unknown)
