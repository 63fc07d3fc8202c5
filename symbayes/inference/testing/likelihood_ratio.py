"""The greatest likelihood under a hypothesis, over the greatest of all."""

from dataclasses import dataclass, replace
from functools import partial

import sympy

from symbayes import estimation
from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import Facts, facts_in, holds, sign
from symbayes.algebra.statistics import in_plainest_sums, is_rational
from symbayes.algebra.sums import joined
from symbayes.derivation.builder import Builder, chain, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.result import Search, Solution, Status
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.likelihood import log_likelihood, on_support
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import at_estimates, estimates, values_in
from symbayes.inference.testing.hypotheses import Restriction, hypotheses_of, relations_in, restriction
from symbayes.model.families.construction import tidied
from symbayes.model.problem import Estimate
from symbayes.syntax.chances import both
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Alias, Call, Logic, Maximum, Node, Rel, add, call, equal, multiply
from symbayes.syntax.walk import is_hat, mentions, names, rewrite, walk, without_aliases

_LONGEST_SHOWN = 60  # nodes in the quotient of two likelihoods


@dataclass(frozen=True, slots=True)
class Fit:
    """Where the likelihood is greatest. The unknowns that have no value there are left to the `search`."""

    values: Restriction
    search: Search | None = None


@dataclass(frozen=True, slots=True)
class Ratio:
    """exp(-rest) / Π base^power where the `bounds` hold, and 0 elsewhere. No base divides by a count that may be 0."""

    powers: tuple[tuple[Node, Node], ...]
    rest: Node
    bounds: tuple[Node, ...] = ()

    @property
    def deviance(self) -> Node:
        """-2 times its logarithm."""
        return 2 * add((*(power * call("log", base) for base, power in self.powers), self.rest))


def likelihood_ratio(work: Builder, asked: Call) -> Answer:
    context = work.context
    if len(asked.args) != 1:
        raise SymbayesError("LikelihoodRatio takes one hypothesis, as in LikelihoodRatio(mu = mu0).")
    null = context.problem.defined(asked.args[0])
    if not (isinstance(null, Logic) and null.op == "vs"):
        return Answer(shown_ratio(work, null, best_fit(work), fit_under(work, null)))
    stated = hypotheses_of(work, null)
    if stated.are_simple(context):
        whole = fit_under(work, stated.alternative)
    elif stated.side and stated.null in stated.equations and stated.at_alternative is None:
        whole = fit_under(work, Rel(stated.equations[0].terms, (">=" if stated.side > 0 else "<=",)))
    else:
        whole = best_fit(work)
    is_rest = stated.are_simple(context) or not stated.side or _meet(stated.equations[0], stated.alternative)
    if (whole.search and whole.search is not work.search) or not is_rest:
        raise unsolved("Type LikelihoodRatio({}), which divides by the greatest likelihood of all.", stated.null)
    return Answer(shown_ratio(work, stated.null, whole, fit_under(work, stated.null)))


def _meet(boundary: Rel, alternative: Node) -> bool:
    """Whether the alternative starts where the null hypothesis ends."""
    return isinstance(alternative, Rel) and {*alternative.terms} == {*boundary.terms}


def best_fit(work: Builder) -> Fit:
    return Fit(estimates(work), work.search)


def fit_under(work: Builder, hypothesis: Node) -> Fit:
    context, unknowns = work.context, work.context.model.unknowns
    parts = relations_in(work, hypothesis)
    if parts and all(each.ops == ("=",) for each in parts):
        fixed = restriction(work, parts, hypothesis)[0]
        if len(fixed) == len(unknowns):
            return Fit(fixed)
    solution = _maximised(work, tuple(map(closed, parts)) if parts else (hypothesis,))
    if failed := [each for each in solution.results if each.status not in (Status.CLOSED_FORM, Status.IMPLICIT)]:
        raise unsolved("No maximum was found under {}. {}", hypothesis, failed[0].reason)
    values, search = values_in(context, solution), solution.search
    gates = Facts.of(gates_at(context, values)).all
    needs = (fact for each in solution.results[0].conditions for fact in facts_in(each))
    work.require(needs, context.sampling_facts.plus(gates))
    pairs = zip(unknowns, solution.results, strict=True)
    found = [equal(unknown, _without_estimates(each.formula)) for unknown, each in pairs if each.formula]
    found = [each for each in found if each not in (parts or ())]
    where = say(" It is at {}.", listed(found)) if not search else say(" With data, it is found by a numeric search.")
    reason = say("Find the maximum under {}.{}", hypothesis, where if found or search else ())
    work.add(Step(reason, steps=solution.steps, cue=None if search else Cue.QUOTES))
    return Fit(values, search)


def _without_estimates(formula: Node) -> Node:
    """Hats are kept for the maximum overall."""
    return rewrite(formula, lambda part: part.meaning if isinstance(part, Alias) and is_hat(part.shown) else part)


def ranges_of(context: Context) -> tuple[Node, ...]:
    """Those of the unknowns. A typed likelihood leaves its own unsaid: they are where it is not negative."""
    if not context.model.likelihoods:
        return context.model.ranges()
    found = context.once("maximised", partial(estimation.log_likelihood, context.problem))
    unsaid = (found.context.state(fact, found.givens) for fact in found.constraints)
    return tuple(dict.fromkeys((*context.model.ranges(), *unsaid)))


def left_to_search(context: Context, values: Restriction) -> Fit:
    """With some unknowns given by the others, and all of those left to a numeric search."""
    model = context.model
    left = tuple(each for each in model.unknowns if symbol(names(each)[0]) not in values)
    ranges = (context.put(each, values) for each in ranges_of(context) if getattr(each, "ops", ()) != ("=",))
    domain = tuple(dict.fromkeys(each for each in ranges if mentions(each, names(*left))))
    return Fit(values, Search(context.put(model.log_likelihood, values), left, domain) if left else None)


def _maximised(work: Builder, constraints: tuple[Node, ...]) -> Solution:
    context, model = work.context, work.context.model
    stated = (*model.assumed, *constraints, *work.conditions())
    fresh = tuple(name for name in names(*constraints) if name not in context.problem.order)
    knowns = tuple(dict.fromkeys((*model.knowns, *(n for n in names(*constraints) if n not in model.unknown_names))))
    problem = replace(
        context.problem,
        model=replace(
            model, assumed=tuple(each for each in stated if not mentions(each, model.observed)), knowns=knowns
        ),
        scope=replace(context.problem.scope, names=(*context.problem.order, *fresh)),
    )
    goal = Estimate(model.unknowns, tuple(map(plain, model.unknowns)), "MLE")
    return context.once((goal, constraints), partial(estimation.estimate, problem, goal))


def gates_at(context: Context, values: Restriction) -> list[Node]:
    """What the data must satisfy to be possible at these values."""
    bounds = context.bounds_from(context.model.observations, context.model.unknowns)
    found = (context.put(each, values) for each in bounds)
    return [each for each in found if not all(holds(fact, context.facts) for fact in facts_in(each))]


def ratio_of(work: Builder, whole: Fit, null: Fit) -> Ratio:
    """Term by term of the log-likelihood, so that each logarithm becomes that of one ratio."""
    context, model = work.context, work.context.model
    facts, unknown = context.sampling_facts.plus(work.needs), set(map(symbol, model.unknown_names))
    form = linear_parts(log_likelihood(context, model.observations), unknown.__contains__, powers=False)
    form.pop(ONE, ZERO)
    bounds = tuple(gates_at(context, null.values))
    if null.search:
        left = null.search
        objective = context.tree(joined(form).xreplace(null.values))
        restricted = Maximum(objective, left.unknowns, left.domain, left.concave)
        return Ratio((), at_estimates(work, context.tree(joined(form).xreplace(whole.values))) - restricted, bounds)
    powers: dict[Expr, Expr] = {}
    rest = ZERO
    for core, weight in form.items():
        if isinstance(core, sympy.log) and not isinstance(core.args[0], sympy.gamma):
            base, power = _simplest(core.args[0].xreplace(whole.values) / core.args[0].xreplace(null.values), facts)
            powers[base] = powers.get(base, ZERO) + weight * power
        else:
            rest += weight * (core.xreplace(whole.values) - core.xreplace(null.values))

    def shown(expr: Expr) -> Node:
        return at_estimates(work, context.neat(expr, facts))

    pairs = ((1 / base, -power) if sign(power, facts).negative else (base, power) for base, power in powers.items())
    kept = tuple((shown(base), shown(power)) for base, power in pairs if base != 1)
    return Ratio(kept, shown(rest if work.search else in_plainest_sums(rest, facts)), bounds)


def _simplest(ratio: Expr, facts: Facts) -> tuple[Expr, Expr]:
    """As a base and a power: that of two standard deviations is the root of that of their squares."""
    square = power_of(ratio, sympy.Integer(2), facts)
    is_root = is_rational(square) and not is_rational(ratio)
    return factored(square if is_root else ratio), sympy.S.Half if is_root else ONE


def shown_ratio(work: Builder, null: Node, whole: Fit, fit: Fit) -> Node:
    """Its formula, with the step that gives it."""
    context, found = work.context, ratio_of(work, whole, fit)
    above: list[Node] = [call("exp", context.tree(-to_sympy(found.rest)) if not work.search else -found.rest)]
    above *= to_sympy(found.rest) != 0
    for base, power in found.powers:
        upright = _inverse(work, base) ** power
        may_vanish = context.holds_data(to_sympy(power))  # and 0^0 has a value, where (1/0)^0 has none
        above.append(Alias(upright, 1 / base**power) if may_vanish else upright)
    formula = on_support(multiply(above[::-1]), found.bounds)
    zero = say(" The data are impossible under it unless {}.", both(found.bounds)) if found.bounds else ()
    ratio = label(work, whole, fit)
    is_short = not work.search and sum(1 for _ in walk(ratio)) <= _LONGEST_SHOWN
    reason = say("Divide the greatest likelihood under {} by the greatest overall.{}", null, zero)
    work.step(reason, chain(ratio, *[tidied(without_aliases(ratio))] * is_short, formula))
    return formula


def _inverse(work: Builder, base: Node) -> Node:
    return 1 / base if work.search else work.context.neat(1 / to_sympy(base))


def label(work: Builder, whole: Fit, null: Fit) -> Node:
    """Λ, which means the likelihood at the one fit over that at the other."""
    context, letter = work.context, work.context.fresh("Lambda", "R")

    def likelihood(fit: Fit) -> Node:
        there = context.put(context.model.likelihood, fit.values)
        return Maximum(there, fit.search.unknowns, fit.search.domain) if fit.search else there

    return Alias(letter, on_support(likelihood(null), tuple(gates_at(context, null.values))) / likelihood(whole))
