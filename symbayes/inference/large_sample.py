"""An estimator's limiting normal law, and the Wald interval that rests on it."""

import sympy

from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.factoring import factors
from symbayes.algebra.signs import Fact, Facts, facts_in, sign
from symbayes.derivation.builder import Builder, integrating, undefined, unsolved
from symbayes.derivation.result import Status
from symbayes.distributions.likelihood import derivative, log_likelihood
from symbayes.inference.answer import Answer
from symbayes.inference.convergence import by_likelihood, growing, limiting
from symbayes.inference.estimators import estimated, estimator, method_for
from symbayes.inference.information import bound
from symbayes.inference.levels import tails
from symbayes.inference.sampling import require_laws
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Alias, Call, Keyword, Name, Node, Pow, Rel, call, equal
from symbayes.syntax.walk import names, substitute, without_hats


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
        return _by_delta_method(work, of)
    if (variance := by_likelihood(work, target)) == 0:
        raise _not_normal(of)
    return target, variance


def _not_normal(of: Node) -> Exception:
    reason = "The error of {} is not normal at the rate of 1/√n. For its limit at another rate, type find Limit(...)."
    return undefined(reason, of)


def _by_delta_method(work: Builder, of: Node) -> tuple[Node, Expr]:
    """By the limit of √n times its distance from its own limit."""
    require_laws(work)
    n = growing(work.context, of)
    with integrating("The limiting law"):
        first = limiting(work, of, n)
        if first.growth != 1 or first.is_random:
            raise unsolved("{} does not settle as the sample grows.", of)
        centre = first.within.neat(first.value)
        scaled = call("sqrt", Name(n.name)) * (of - centre)
        found = limiting(work, scaled, n)
        if found.growth != 1 or not found.is_random or found.normal is None:
            raise _not_normal(of)
        mean, variance = found.normal
        if mean != 0:
            raise unsolved("The bias of {} is as large as its spread. Type find Limit({}).", of, scaled)
        found.require_spread()
    return centre, variance / n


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
