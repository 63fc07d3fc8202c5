"""An estimator's limiting normal law, and the Wald interval that rests on it."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, moves, symbol, symbols_of, to_sympy
from symbayes.algebra.equality import canonical, provably_equal
from symbayes.algebra.factoring import factors
from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import Fact, Facts, facts_in, sign
from symbayes.algebra.statistics import names_in
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import Builder, integrating, undefined, unsolved
from symbayes.derivation.result import Status
from symbayes.distributions.expectation import expect, note
from symbayes.distributions.likelihood import derivative, log_likelihood
from symbayes.distributions.space import Space, is_chain, space_of
from symbayes.distributions.sum_laws import is_of_one_element
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import estimated, estimator, method_for, with_estimators
from symbayes.inference.information import bound
from symbayes.inference.levels import tails
from symbayes.inference.sampling import require_laws
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Alias, Call, Keyword, Name, Node, Pow, Rel, call, equal
from symbayes.syntax.walk import names, substitute, without_hats

_KINKED = (sympy.Abs, sympy.Min, sympy.Max, sympy.Piecewise, sympy.floor, sympy.sign)


def asymptotic(work: Builder, asked: Call) -> Answer:
    context = work.context
    if len(asked.args) != 1:
        raise unsolved("Ask for the limiting law of one estimator at a time.")
    of = asked.args[0]
    meaning = context.problem.defined(of)
    if not context.holds_data(to_sympy(meaning)) and without_hats(meaning) == meaning:
        of = call("hat", of)
    centre, variance = _limit(work, of)
    work.require(_vanishing(variance, context.interior_facts), context.interior_facts)
    formula = context.neat(variance, context.interior_facts)
    law = Call("Normal", (centre, Keyword("var", formula)))
    work.step(say("So for a large sample, the law of {} is close to {}.", of, law))
    return Answer(formula, Rel((of, law), ("≈",)))


def _vanishing(variance: Expr, facts: Facts) -> list[Fact]:
    """A squared factor is the derivative of the delta method. Where it is 0, the limit is not normal."""
    squared = (base for base, power in factors(variance)[1] if power > 0 and power % 2 == 0)
    return [Fact(base, "!=") for base in squared if not sign(base, facts).nonzero]


def _limit(work: Builder, of: Node) -> tuple[Node, Expr]:
    """The centre and the variance."""
    context = work.context
    target = without_hats(context.problem.defined(of))
    if context.holds_data(to_sympy(target)) or method_for(context, target) == "moments":
        return _by_delta_method(work, with_estimators(work, of))
    variance = bound(work, target)
    if variance == 0:
        raise _flat(of)
    if (result := estimated(context, target, "MLE")[0]).status == Status.NOT_UNIQUE:
        raise undefined("{} is not unique, so it has no limiting law. {}", of, result.reason)
    bounds = (fact for each in context.model.assumed for fact in facts_in(each) if fact.op == ">=")
    on_unknowns = (fact for fact in bounds if not names_in(fact.expr).isdisjoint(context.model.unknown_names))
    work.require((Fact(fact.expr, ">") for fact in on_unknowns if not context.holds_data(fact.expr)), context.facts)
    work.step(say("For a true value inside its range, the estimate is asymptotically normal and reaches that bound."))
    return target, variance


def _flat(of: Node) -> Exception:
    return undefined("The derivative of {} is zero or infinite at the true value, so its limit is not normal.", of)


def _in_means(space: Space, of: Node) -> tuple[Expr, dict[Expr, Aggregate]]:
    """The limit of an estimator as a smooth function of means over one sample, and the sum behind each mean."""
    context, expr = space.context, canonical(to_sympy(of), space.facts)
    sums = statistics_in(expr)
    is_smooth = bool(sums) and all(each.op == "sum" and context.holds_data(each) for each in sums)
    laws = space.ancestors(space.laws_in(expr))
    is_iid = is_smooth and not is_chain(laws[0]) and all(is_of_one_element(each, laws[0], space) for each in sums)
    if not is_iid or len(laws) > 1 or any(map(context.holds_data, symbols_of(expr))):
        raise unsolved("The delta method needs a function of means over one sample, and {} is not one.", of)
    size, means = sums[0].size, {sympy.Dummy(real=True): each for each in sums}
    if not size.is_Symbol:
        raise unsolved("A limit needs a symbolic sample size.")
    function = tidy(outside_sums(expr, {each: size * mean for mean, each in means.items()}), space.facts)
    if function.has(*_KINKED):
        raise unsolved("The delta method needs a smooth function, and {} has a kink.", of)
    if function.has(size):
        function = sympy.limit(function, size, sympy.oo)
    if function.has(sympy.oo, -sympy.oo, sympy.nan, sympy.Limit):
        raise unsolved("{} does not settle as the sample grows.", of)
    return function, means


def _by_delta_method(work: Builder, of: Node) -> tuple[Node, Expr]:
    require_laws(work)
    context, facts = work.context, work.context.interior_facts.plus(work.needs)
    space = replace(space_of(context, with_priors=False), facts=facts)
    function, means = _in_means(space, of)
    whole = next(iter(means.values()))

    def of_one(term: Expr) -> Expr:
        return note(work, term, expect(work, term, space), space)

    with integrating("The limiting law"):
        truth = {mean: of_one(each.body) for mean, each in means.items()}
        if any(moves(value, whole.index) for value in truth.values()):
            raise unsolved("The delta method needs observations that share one law.")
        slopes = {mean: tidy(function.diff(mean).xreplace(truth), facts) for mean in means}
        linear = sympy.Add(*(slope * (means[mean].body - truth[mean]) for mean, slope in slopes.items()))
        if linear == 0 or linear.has(sympy.zoo, sympy.nan):
            raise _flat(of)
        centre = context.neat(tidy(function.xreplace(truth), facts), facts)
        reason = "By the delta method, {} is close to {} plus the sample mean of {}."
        work.step(say(reason, of, centre, context.tree(linear)))
        spread = of_one(linear**2)
        if moves(spread, whole.index):
            raise unsolved("The delta method needs observations that share one law.")
    size = context.tree(whole.size)
    work.step(say("The central limit theorem applies to that mean, whose variance is the last line over {}.", size))
    return centre, spread / whole.size


def confidence(work: Builder, asked: Call) -> Answer:
    context = work.context
    typed, _, upper = tails(asked)
    target = without_hats(context.problem.defined(typed))
    hat, method = call("hat", target), "moments" if method_for(context, target) == "moments" else "MLE"
    is_typed = bool(context.model.likelihoods)
    variance = bound(work, target, observed=True) if is_typed else _limit(work, hat)[1]
    result, solution = estimated(context, target, method)
    search = solution.search if result.status == Status.IMPLICIT and not is_typed else None
    if search:
        work.step(say("{} has no closed form, so with data it is found by a numeric search.", hat))
        work.require((fact for each in result.conditions for fact in facts_in(each)), context.facts)
        hats: dict[Node, Node] = {
            Name(name): Alias(call("hat", Name(name)), Name(name)) for name in names(*context.model.unknowns)
        }
        centre, spread = (substitute(each, hats) for each in (target, context.neat(variance)))
    else:
        centre = estimator(work, target, method, sampled=False).meaning
        if is_typed:
            _require_level(work)
        spread = context.neat(_at_estimate(work, variance, method), context.facts.plus(work.needs))
    error = Alias(context.fresh("se", "s"), call("sqrt", spread))
    work.step(say("The standard error is the root of that variance at the estimate."), equal(error, error.meaning))
    z = Alias(context.fresh("z", "q"), call("quantile", Call("Normal", (ZERO, ONE)), upper))
    reason = "Wald's interval runs from {} to {}, where {} is the normal quantile."
    work.step(say(reason, hat - z * error, hat + z * error, z), equal(z, z.meaning))
    margin = z * error.meaning
    remark = say("Each unknown stands for its maximum likelihood estimate.") if search else ()
    return Answer(None, remark=remark, bounds=(centre - margin, centre + margin), search=search)


def _at_estimate(work: Builder, expr: Expr, method: str) -> Expr:
    estimates = {}
    for unknown in work.context.model.unknowns:
        if expr.has(x := symbol(names(unknown)[0])):
            value = to_sympy(estimator(work, unknown, method, sampled=False))
            estimates[x] = sympy.sqrt(value) if isinstance(unknown, Pow) else value
    return expr.xreplace(estimates)


def _require_level(work: Builder) -> None:
    """A typed likelihood does not show its support, so a maximum at an end of the range is known by its slope."""
    context = work.context
    logarithm = log_likelihood(context, context.model.observations)
    for unknown in context.model.unknowns:
        slope = _at_estimate(work, derivative(logarithm, unknown), "MLE")
        if not provably_equal(slope, sympy.S.Zero, context.facts.plus(work.needs)):
            raise unsolved("Wald's interval needs a maximum at which the slope in {} is zero.", unknown)
