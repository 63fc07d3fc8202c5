"""`Limit(T)`: the constant that T tends to in probability as n grows, or else the law that it tends to."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import starmap

import sympy

from symbayes.algebra.bridge import RELATIONS, Expr, indicator, names_in, symbol, to_sympy
from symbayes.algebra.expansions import Expander
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.algebra.statistics import is_aggregate
from symbayes.derivation.builder import Builder, NoAnswer, chain, undefined, unsolved
from symbayes.derivation.conditions import plainest
from symbayes.derivation.context import Context
from symbayes.derivation.result import Status
from symbayes.distributions.convergence import Approximation, Limiting, Statistic, limit_of
from symbayes.distributions.convergence.approximation import holds_eventually, normal_law
from symbayes.distributions.convergence.explaining import by_chebyshev, in_sample_means, of_extreme
from symbayes.distributions.distribution import is_unworked
from symbayes.distributions.expectation import quietly
from symbayes.distributions.integration import as_indicator
from symbayes.distributions.space import Space, as_quantity, space_of
from symbayes.distributions.working.quoting import times, weighed
from symbayes.inference import laws
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import estimated, method_for, with_estimators
from symbayes.inference.information import bound
from symbayes.inference.plain_sums import with_sums_worked
from symbayes.inference.sampling import require_laws
from symbayes.model.families.construction import build_law
from symbayes.model.questions import is_about_model
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    ONE,
    Alias,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Rel,
    add,
    call,
    equal,
    node,
    relation,
    tends,
)
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, rewrite, substitute, walk, without_aliases


def limit(work: Builder, asked: Operator, answered: Callable[[Builder, Node], Node]) -> Answer:
    """`answered` gives a formula with each question in it standing for its answer."""
    (formula,) = asked.args
    if asked.given:
        raise unsolved("A limit takes no condition. Give a parameter its value with assume.")
    n = growing(work.context, formula)
    match work.context.problem.defined(formula):
        case Operator("P", events, ()):
            with suppress(NoAnswer, Unworkable, Diverges):  # then by the exact probability
                return _of_probability(work, formula, Logic("and", events), n, answered)
    filled, known = answered(work, formula), len(work.steps)
    try:
        found = limiting(work, filled, n)
    except Diverges as failure:
        if is_aggregate(whole := to_sympy(filled), "sum", "mean") and sign(whole.body, work.context.facts).side:
            raise undefined("{} has no finite limit: its terms have one sign, and an infinite mean.", formula) from None
        raise unsolved("The limit of {} was not found: {}.", formula, str(failure)) from None
    within = found.within
    if found.growth != 1:
        raise _unbounded(work, formula, found)
    if found.is_random:
        answer = _as_law(work, formula, found)
        with suppress(Unworkable, Diverges):
            work.steps[known:] = of_extreme(found.within, formula, to_sympy(filled), answer.law)
        return answer
    value = within.neat(found.value)
    if within.space.is_random(as_quantity(filled)) or any(map(is_hat, walk(filled))):
        reason = "The formula is continuous at the limits of its parts, so it tends in probability to its value there."
        if steps := by_chebyshev(within, formula, to_sympy(filled), value):
            work.steps[known:] = steps
        elif not _is_shown(work, tends(formula, value)):
            work.add(*in_sample_means(within, filled))
            work.step(say(reason), tends(filled, value))
    else:
        work.step(
            say("Expand in {}, and drop the terms that vanish.", Name(n.name)), tends(without_aliases(filled), value)
        )
    return Answer(value, tends(formula, value))


def growing(context: Context, formula: Node) -> Expr:
    """The name that grows: the size of the samples, or else n."""
    problem, table = context.problem, context.problem.symbols
    meaning = problem.defined(formula)
    involved = table.ancestors(table.random_in(meaning))
    laws = [law for law in table.laws if is_about_model(meaning) or not {*law.names}.isdisjoint(involved)]
    sizes = names(*(law.span.high for law in laws if law.span))
    if sizes[1:]:
        raise unsolved(
            "A limit lets one size grow, and here are {}. Give the samples one size.", listed(map(Name, sizes))
        )
    n = symbol(sizes[0] if sizes else "n")
    if not sizes and (n.name not in names(meaning, *(law.written for law in laws)) or n.name in table.random):
        raise unsolved("A limit is taken as n grows, and {} does not change with a symbolic n.", formula)
    if any(mentions(law.written, (n.name,)) for law in context.model.priors):
        raise unsolved("A limit holds the unknowns fixed, and the law of one of them changes with {}.", Name(n.name))
    for fact in (each for each in context.facts.all if each.expr.has(n) and each.op != "integer"):
        if not context.holds_data(fact.expr) and _fails_eventually(fact, n, context):
            raise unsolved("{} cannot grow, since {}.", Name(n.name), fact.source or "a statement bounds it")
    return n


def _fails_eventually(fact: Fact, n: Expr, context: Context) -> bool:
    plain_facts = (plainest(each, Facts([Fact(n, ">")])) for each in context.facts.all)  # λ/n > 0 says λ > 0
    others = Facts(each for each in plain_facts if not each.expr.has(n))
    with suppress(Unworkable):
        return not holds_eventually(fact, Expander(n, others))
    return False


def limiting(work: Builder, formula: Node, n: Expr) -> Limiting:
    """With the unknowns held fixed."""
    context = work.context
    space = space_of(context, with_priors=False)
    estimates = _without_formulas(work, formula, n)
    whole = with_estimators(
        work, substitute(context.problem.defined(formula), estimates) if estimates else formula, False
    )
    if not space.is_random(expr := as_quantity(whole)) and any(map(is_unworked, walk(without_aliases(whole)))):
        expr = to_sympy(with_sums_worked(work, without_aliases(whole)))
    require_laws(work, None if context.model.likelihoods else space.ancestors(space.laws_in(expr)))
    _settle_data_conditions(work, space, n)
    given = [_by_information(hat, to_sympy(each)) for hat, each in estimates.items()]
    found = limit_of(general := work.branch(), expr, space, n, given)
    stated = {
        name: each for name, each in context.problem.data.items() if isinstance(each, Fraction) and name != n.name
    }
    values: dict[Node, Node] = {
        Name(name): node(each) for name, each in stated.items() if name not in context.model.observed
    }
    numbers = {to_sympy(name): to_sympy(each) for name, each in values.items()}
    if given or all(
        holds(Fact(fact.expr.xreplace(numbers), fact.op), space.facts) is not False for fact in general.needs
    ):
        work.merge(general, space.facts)
        found.within.work = work
        return found
    # The problem's own numbers are a case apart, such as a point at which a derivative vanishes.
    work.step(say("Put in {}.", listed(starmap(equal, values.items()))))
    work.require((Fact(name - each, "=") for name, each in numbers.items()), Facts())
    return limit_of(work, to_sympy(substitute(without_aliases(context.tree(expr)), values)), space.at(values), n)


def _settle_data_conditions(work: Builder, space: Space, n: Expr) -> None:
    """An estimator's formula may fail on some samples, so long as their probability tends to 0."""
    on_data = [fact for fact in work.needs if space.is_random(fact.expr)]
    work.substitute({}, on_data)
    for fact in on_data:
        is_element = not space.statistics_in(fact.expr)
        laws = space.laws_in(fact.expr)
        is_continuous = not any(law.discrete for law in laws)
        if is_continuous and (fact.op == "!=" or sign(fact.expr, space.facts).nonnegative):
            continue
        if is_element or fact.op == "integer":
            raise Unworkable("the estimator's formula needs a condition that some observations may break")
        event = indicator(RELATIONS[fact.op](fact.expr, 0, evaluate=False))
        if limit_of(inner := work.branch(), event, space, n).value != 1:
            raise Unworkable("the estimator's formula needs a condition that a large sample may break")
        work.merge(inner, space.facts, steps=False)


def _without_formulas(work: Builder, formula: Node, n: Expr) -> dict[Node, Node]:
    """A name for each maximum likelihood estimate that is known only as the root of an equation."""
    context = work.context
    hats = dict.fromkeys(part for part in walk(context.problem.defined(formula)) if is_hat(part))
    targets = {hat: next(hat.children()) for hat in hats}
    implicit = (
        hat
        for hat, target in targets.items()
        if method_for(context, target) == "MLE" and estimated(context, target, "MLE")[0].status == Status.IMPLICIT
    )
    return {hat: Alias(hat, Name(f"_estimate{k}")) for k, hat in enumerate(implicit)}


def _by_information(hat: Node, stand_in: Expr) -> Statistic:
    target = next(hat.children())

    def sharp(within: Approximation) -> Expr:
        variance = tidy(within.n * by_likelihood(within.work, target), within.facts)
        if variance == 0 or within.n.name in names_in(variance) or within.context.span_of(variance):
            raise Unworkable("the information in the sample is not in proportion to its size")
        return to_sympy(target) + within.normal(variance) / sympy.sqrt(within.n)

    return Statistic(stand_in, sharp)


def by_likelihood(work: Builder, target: Node) -> Expr:
    """The large-sample variance of a maximum likelihood estimate, which is the Cramér–Rao bound."""
    context = work.context
    if (variance := bound(work, target, in_the_limit=True)) == 0:
        return variance
    if (result := estimated(context, target, "MLE")[0]).status == Status.NOT_UNIQUE:
        raise undefined("{} is not unique, so it has no limiting law. {}", call("hat", target), result.reason)
    bounds = (fact for each in context.model.assumed for fact in facts_in(each) if fact.op == ">=")
    on_unknowns = (fact for fact in bounds if not names_in(fact.expr).isdisjoint(context.model.unknown_names))
    work.require((Fact(fact.expr, ">") for fact in on_unknowns if not context.holds_data(fact.expr)), context.facts)
    return variance


def _unbounded(work: Builder, formula: Node, found: Limiting) -> NoAnswer:
    within, conditions = found.within, work.conditions()
    growth = work.context.tree(found.growth)
    proviso = say(" That is so where {}.", listed(conditions)) if conditions else ()
    if found.is_random:
        reason = "{} has no limit: it spreads out like {}. Divided by that, it tends to a law.{}"
        return undefined(reason, formula, growth, proviso)
    return undefined(
        "{} has no finite limit: it grows like {}.{}", formula, within.neat(found.value * found.growth), proviso
    )


def _as_law(work: Builder, formula: Node, found: Limiting) -> Answer:
    within, value = found.within, found.within.neat(found.value)
    found.require_spread()
    if normal := found.normal:
        family = normal_law(within, *normal)
        answer = Answer(family, law=build_law(family, (Name(within.limit_space.point().name),)))
        slopes = {z: slope for z in within.variances if (slope := found.value.diff(z)) != 0}
        if len(slopes) > 1:
            line = (weighed(within.neat(slope), within.neat(z)) for z, slope in slopes.items())
            value = add((*line, within.neat(normal[0])))
        terms = (_squared_times(within.neat(slope), within.neat(within.variances[z])) for z, slope in slopes.items())
        how = say("That is normal, with the variance {}.", chain(add(terms), within.neat(normal[1])))
    else:
        answer = laws.law(inner := work.branch(), Operator("Law", (value,)), within.limit_space)
        work.merge(inner, within.space.facts, steps=False)
        how = say("That has this law.")
    assert answer.formula is not None
    claim = tends(formula, answer.formula)
    if not normal and (square := found.square):
        z, scale = square
        standard, law = within.neat(z**2 / within.variances[z]), call("ChiSquared", 1)
        how = say("Now {}, as the square of a standard normal variable.", relation(standard, "~", law))
        claim = claim if scale == 1 else tends(formula, Alias(times(within.neat(scale), law), answer.formula))
    if _is_shown(work, claim):
        while not work.steps[-1].claim:  # what would lead on to it
            work.steps.pop()
        return replace(answer, statement=claim)
    if found.value.is_Symbol:
        work.step(say("The formula asked for has that same limit."), claim)
    else:
        reason = "So it tends in law to {}, with {}. {}"
        work.step(say(reason, value, within.described(found.value), how), claim)
    return replace(answer, statement=claim)


def _squared_times(slope: Node, variance: Node) -> Node:
    size = slope.operand if isinstance(slope, Neg) else slope
    return variance if size == ONE else Mul((size**2, variance))


def _is_shown(work: Builder, claim: Node) -> bool:
    """Whether a step has this limit, however its formula is spelt."""

    def sides(limit: Node) -> tuple[Expr | str, str]:
        match limit:
            case Rel((Operator("Limit", (of,)), target), ("→",)) if not (is_about_model(of) or has_operator(of)):
                return without_means(as_quantity(of)), plain(target)
        return plain(limit), ""

    return any(step.claim and sides(step.claim) == sides(claim) for step in work.steps)


def _of_probability(
    work: Builder, asked: Node, event: Node, n: Expr, answered: Callable[[Builder, Node], Node]
) -> Answer:
    inner = work.branch()
    found = limiting(inner, answered(inner, event), n)
    within = found.within
    chance = quietly(inner, found.value, within.limit_space).value
    value = within.neat(chance)
    reason = say("For a large {}, the leading terms decide the event.", Name(n.name))
    if found.is_random:
        limit = rewrite(within.context.tree(found.value), as_indicator)
        reason = say(
            "{} So its probability tends to the mean of {}, with {}.", reason, limit, within.described(found.value)
        )
    inner.step(reason, tends(asked, value))
    work.merge(inner, within.space.facts)
    return Answer(value, tends(asked, value))
