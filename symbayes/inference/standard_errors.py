"""The standard error of an estimate, and Wald's interval."""

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr, Opaque, names_in, opaque, symbol, symbols_of, to_sympy
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.factoring import factored
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.statistics import in_plainest_sums
from symbayes.derivation.builder import Builder, integrating, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.distributions.likelihood import derivative, log_likelihood
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import at_estimates, estimates, method_for
from symbayes.inference.information import NotCurved, bound, require_regular, tied
from symbayes.inference.large_sample import limiting_law
from symbayes.inference.levels import tails
from symbayes.inference.likelihood import require_unknown
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Alias, Call, Node, call, equal
from symbayes.syntax.walk import names, without_aliases, without_hats

_WALD = say("Wald's interval is approximate: it takes the estimate to be normal, as it is in large samples.")


def standard_error(work: Builder, asked: Call) -> Answer:
    if len(asked.args) != 1:
        raise SymbayesError("SE takes one estimate, as in SE(hat(theta)).")
    _, error, remark = _estimate_and_error(work, asked.name, asked.args[0])
    return Answer(error.meaning, remark=remark)


def wald_interval(work: Builder, asked: Call) -> Answer:
    typed, _, upper = tails(work, asked)
    centre, error, remark = _estimate_and_error(work, asked.name, typed)
    z = call("quantile", call("Normal", 0, 1), upper)
    work.step(say("Wald's interval is the estimate, give or take {} standard errors.", z))
    margin = z * error.meaning
    return Answer(
        None,
        remark=say("{} {}", _WALD, remark) if remark else _WALD,
        bounds=(centre - margin, centre + margin),
        is_approximate=True,
    )


def _estimate_and_error(work: Builder, question: str, typed: Node) -> tuple[Node, Alias, Prose]:
    context, remark, start = work.context, say(""), len(work.steps)
    target = without_hats(without_aliases(context.problem.defined(typed)))
    is_statistic = context.holds_data(to_sympy(target))
    method = "moments" if method_for(context, target) == "moments" else "MLE"
    if not is_statistic:
        require_unknown(context, question, target)
    if is_statistic or method == "moments":
        variance = limiting_law(work, target if is_statistic else call("hat", target))[1]
    else:
        variance, remark = _by_information(work, target)
    information = work.steps[start:]
    values = (
        estimates(work, method=method)
        if names_in(variance).intersection(context.model.unknown_names) or not is_statistic
        else {}
    )
    work.steps.sort(key=information.__contains__)  # the estimate comes first
    if context.model.likelihoods and not work.search:
        require_stationary(work, values)
    if values or work.search:
        _require_off_the_edge(work, values)
    if context.model.priors and method == "MLE":
        work.remarks.append(say("It is that of the maximum likelihood estimate, with no heed of the prior."))
    facts = context.facts.plus(work.needs)
    hidden = {each: opaque(context.put(each.node, values)) for each in variance.atoms(Opaque)}
    terms = (each.xreplace(values | hidden) for each in sympy.Add.make_args(variance))
    spread = sum_of(*(each if work.search else in_plainest_sums(each, facts) for each in terms))
    work.require((fact for fact in domain_of(spread) if fact.op == "!=" and not work.search), facts)
    if target in context.model.unknowns and method == "MLE" and information and not (work.search or remark):
        if context.model.unknowns[1:]:
            words = "Put in the estimates, and invert the information matrix. Its diagonal entry for {} is {}."
            reason = say(words + " That is about the variance.", target, context.neat(spread, facts))
        else:
            words = "At the estimate, the observed information is {}. The variance is about its reciprocal."
            reason = say(words, context.neat(1 / spread, facts))
        work.steps[work.steps.index(information[-1])] = Step(reason)
    error = Alias(context.fresh("se", "s"), at_estimates(work, _root(context, spread, facts)))
    work.step(say("The standard error is the root of that variance at the estimate."), equal(error, error.meaning))
    return at_estimates(work, context.neat(to_sympy(target).xreplace(values), facts)), error, remark


def _root(context: Context, square: Expr, facts: Facts) -> Node:
    """With squares taken out from under the sign: √n/Σx for √(n/(Σx)²)."""
    whole = context.neat(square, facts)
    powers = [each.as_base_exp() for each in sympy.Mul.make_args(to_sympy(whole))]
    outside = product_of(*(base ** (k / 2) for base, k in powers if k.is_even and sign(base, facts).nonnegative))
    if outside == 1:
        return call("sqrt", whole)
    inside, (top, bottom) = to_sympy(whole) / outside**2, map(context.tree, sympy.fraction(outside))
    if inside == 1:
        return top / bottom
    if sympy.numer(inside) == 1:
        return top / (bottom * call("sqrt", context.neat(1 / inside, facts)))
    return top * call("sqrt", context.neat(inside, facts)) / bottom


def _symbols(work: Builder) -> list[Expr]:
    return list(map(symbol, work.context.model.unknown_names))


def _by_information(work: Builder, target: Node) -> tuple[Expr, Prose]:
    require_regular(work.context, work.context.model.unknowns, "information to take an error from")
    try:
        variance = bound(attempt := work.branch(), target, observed=True)
    except NotCurved:
        if work.context.model.likelihoods:
            raise
        return bound(work, target), say("The log-likelihood has corners, so this is from the expected information.")
    work.merge(attempt, work.context.facts)
    return variance, ()


def _require_off_the_edge(work: Builder, values: dict[Expr, Expr]) -> None:
    """On the edge of its range the estimate is not nearly normal, and the formula would give an error of 0."""
    context = work.context
    edges = (fact for fact in context.sampling_facts.all if fact.op == ">=" and fact.expr.has(*_symbols(work)))
    there = (factored(fact.expr.xreplace(values)) for fact in edges if not context.holds_data(fact.expr))
    left = {*map(symbol, names(*work.search.unknowns))} if work.search else set()
    constant = (each for each in there if symbols_of(each) & {*_symbols(work)} <= left and not context.span_of(each))
    with integrating("The standard error"):
        work.require((Fact(each, ">") for each in constant), context.facts)


def require_stationary(work: Builder, values: dict[Expr, Expr]) -> None:
    """A typed likelihood does not show its support, so a maximum at an end of the range is known by its slope."""
    context = work.context
    logarithm, ties = log_likelihood(context, context.model.observations), tied(context, ())
    logarithm = logarithm.xreplace({to_sympy(name): to_sympy(value) for name, value in ties.items()})
    for unknown in (each for each in context.model.unknowns if each not in ties):
        slope = derivative(logarithm, unknown).xreplace(values)
        if not provably_equal(slope, sympy.S.Zero, context.facts.plus(work.needs)):
            raise unsolved("Large-sample theory needs a maximum at which the slope in {} is zero.", unknown)
