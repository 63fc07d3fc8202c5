"""`Law(T)`, and a density that is asked for at no particular point."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.cases import Case, Regions
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import kernel_of
from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import Fact, Facts
from symbayes.derivation.builder import Builder, integrating, unsolved
from symbayes.derivation.step import under
from symbayes.distributions.comparison import same_density
from symbayes.distributions.conditioning import conditioned, with_posterior_as_law
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.expectation import strongest
from symbayes.distributions.laws import fails_at_few_points, law_of
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.moments import Moments
from symbayes.distributions.reduction import Reduced, in_single_variables
from symbayes.distributions.space import Space, as_quantity, lattice_of
from symbayes.inference.answer import Answer
from symbayes.model.families import densities
from symbayes.model.families.law import Law
from symbayes.syntax.chances import both, conjuncts, negated
from symbayes.syntax.printing.runs import DOTS
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Call,
    Choice,
    Group,
    Logic,
    Name,
    Node,
    Operator,
    Rel,
    call,
    equal,
    has_law,
    relation,
)
from symbayes.syntax.walk import substitute, without_aliases


def law(work: Builder, asked: Operator, space: Space) -> Answer:
    (formula,) = asked.args
    moments, found = distribution_of(work, asked, space)
    if (line := found.statistic) != (point := to_sympy(found.law.variable)):
        return _on_lattice(work, asked, moments, found, line, point)
    written = moments.for_any_value(found.law.written, lambda law: has_law(formula, asked.given, law))
    own = found.law.map(lambda part: substitute(part, moments.space.stand_ins))
    if own.is_named:
        return Answer(written, has_law(formula, asked.given, written), law=own)
    label = Operator("P" if own.discrete else "pdf", (equal(formula, own.variable),), asked.given)
    if found.table:
        return Answer(written, Operator("Law", asked.args, asked.given), table=found.table, law=own)
    assert own.density is not None
    return Answer(written, equal(label, _within(own.density, (*own.support, *own.wholeness), space.facts)), law=own)


def distribution_of(work: Builder, asked: Operator, space: Space) -> tuple[Moments, Distribution]:
    """The law of an operator's first argument given what follows its bar, and the means in that space."""
    formula = asked.args[0]
    with integrating(asked):
        moments = Moments(work, with_posterior_as_law(work, conditioned(work, asked.given, (formula,), space)))
        space = moments.space
        point = space.point(formula.shown if isinstance(formula, Alias) else formula)
        return moments, law_of(work, space.quantity(formula), space, point, formula, is_asked=asked.name == "Law")


def _on_lattice(
    work: Builder, asked: Operator, moments: Moments, found: Distribution, line: Expr, point: Expr
) -> Answer:
    """A count that is shifted or scaled, as the mean of coin tosses is. The formula is its mass function."""
    context, (formula,), count = work.context, asked.args, found.law
    work.require([Fact(line.diff(point), "!=")], moments.space.facts)
    steps = context.neat((point - line.xreplace({point: 0})) / line.diff(point))
    mass = substitute(densities.on_support(count), {count.variable: steps})
    counted = context.neat(to_sympy(substitute(steps, {count.variable: formula})))
    if moments.space.stand_ins:
        raise unsolved("Give the condition a value, as in Law(X | T = t).")
    own = Law((count.variable,), Call("pmf", (mass,)), {}, mass, (), (), False)
    event, same = equal(formula, count.variable), equal(counted, steps)
    label = Operator("P", (event,), asked.given)
    if count.is_named and not isinstance(counted, Name):
        return Answer(mass, has_law(counted, asked.given, count.written), say("The formula is {}.", label), law=own)
    where = range_of(count.variable, count.support, moments.space.facts, True)
    listing = mass
    if isinstance(mass, Choice) and where.restriction == 1 and not (where.values or where.low.is_infinite):
        ends = where.low, where.low + 1, where.low + 2, *[where.high] * where.is_bounded
        first, second, third, *last = (context.neat(line.xreplace({point: each})) for each in ends)
        values = Group("{}", (first, second, third, DOTS, *last))
        listing = replace(mass, condition=Alias(relation(count.variable, "in", values), mass.condition))
    work.step(say("{} just when {}.", event, same), equal(label, Operator("P", (same,), asked.given), listing))
    return Answer(mass, equal(label, listing), law=own)


def independence(work: Builder, asked: Operator, space: Space) -> Answer:
    """1 where the formulas were shown to be independent. Anything less is unsolved."""
    for each in (each for each in asked.args if not space.is_random(as_quantity(each))):
        if work.context.problem.symbols.random_in(each):
            raise unsolved("Beside an estimator, {} is held fixed, so nothing is left to chance in it.", each)
    with integrating(asked):
        space = Moments(work, conditioned(work, asked.given, asked.args, space)).space
        formulas = sympy.Tuple(*map(space.quantity, asked.args))
        if space.weight is None and space.joint is None:
            for separate in (lambda _: Reduced(formulas, space), lambda own: in_single_variables(own, formulas, space)):
                with suppress(Unworkable):
                    if _share_nothing(separate(attempt := work.branch())):
                        work.merge(attempt, space.facts)
                        work.step(say("They are functions of separate variables, which are independent."), asked)
                        return Answer(ONE)
        _by_factorising(work, asked, formulas, space)
    return Answer(ONE)


def _share_nothing(done: Reduced) -> bool:
    laws = [id(law) for each in done.expr.args for law in done.space.ancestors(done.space.laws_in(each))]
    return len(laws) == len(set(laws))


def _by_factorising(work: Builder, asked: Operator, formulas: Expr, space: Space) -> None:
    equations, points = [], list[Expr]()
    for each in asked.args:
        points.append(
            replace(space, points=(*space.points, *points)).point(each.shown if isinstance(each, Alias) else each)
        )
        is_event = isinstance(without_aliases(each), Rel | Logic)
        equations.append(equal(call("indicator", each) if is_event else each, Name(points[-1].name)))
    dense = [point for point, each in zip(points, formulas.args, strict=True) if not space.is_discrete(each)]
    whole = [
        Fact(point, "integer")
        for point, each in zip(points, formulas.args, strict=True)
        if lattice_of(each, space) == (1, 0)
    ]
    inner, space = work.branch(), replace(space, facts=space.facts.plus(whole))
    joint = Moments(inner, space).density(tuple(equations))
    facts = space.facts.plus(inner.needs)
    regions = Regions((*points, *space.points), facts, dense)
    if _is_product(regions.cases(joint), points, facts):
        factors = _factors(next(each.value for each in regions.cases(joint) if each.value != 0), points, facts)
        which = say(": {}", listed(work.context.neat(each, facts) for each in factors)) if factors else ()
        reason = say("Up to a constant, that is a product of one factor for each{}.", which)
        reason = say("{} Its region is a product too, so they are independent.", reason)
    else:
        marginals = product_of(*(Moments(inner, space).density((each,)) for each in equations))
        if not same_density(joint, marginals, regions):
            raise unsolved("Their joint law was not shown to be the product of their own.")
        reason = say("The joint law is the product of their own, so they are independent.")
    inner.needs = [
        fact for fact in inner.needs if not any(fails_at_few_points(fact, each, space.facts) for each in dense)
    ]
    if any(fact.expr.has(*points) for fact in inner.needs):
        raise unsolved("Their joint law was found only where {}.", listed(inner.conditions()))
    inner.steps = list(under(tuple(call("integer", Name(fact.expr.name)) for fact in whole), inner.steps))
    work.merge(inner, space.facts)
    work.step(reason, asked)


def _factors(density: Expr, points: list[Expr], facts: Facts) -> list[Expr]:
    """One in each point alone, if they stand apart as it is written."""
    shapes = [kernel_of(density, point, facts).shape for point in points]
    return shapes if all(len(symbols_of(each) & {*points}) == 1 for each in shapes) else []


def _within(density: Node, support: tuple[Node, ...], facts: Facts) -> Node:
    """One list of cases, each with the whole of its range."""
    if not (isinstance(density, Choice) and support):
        return on_support(density, support)
    own = conjuncts(density.condition)
    if density.otherwise == ZERO or own[1:] or len(support) > 2:
        return on_support(density, support)
    rest = tuple(strongest((*support, negated(own[0])), facts))
    return Choice(density.then, both(strongest((*support, *own), facts)), _within(density.otherwise, rest, facts))


def _is_product(cases: list[Case], points: list[Expr], facts: Facts) -> bool:
    """f(u, v) f(u′, v′) = f(u, v′) f(u′, v), for each point u against the others, on a box."""
    (value, conditions), *others = (each for each in cases if each.value != 0)
    if others or any(len(symbols_of(fact.expr) & {*points}) > 1 for fact in conditions):
        return False
    twins = {point: sympy.Dummy(real=True) for point in points}
    known = facts.plus((*conditions, *(replace(fact, expr=fact.expr.xreplace(twins)) for fact in conditions)))
    for point in points[1:]:
        swapped = value.xreplace({point: twins[point]}) * value.xreplace({**twins, point: point})
        if tidy(value * value.xreplace(twins) / swapped, known) != 1:
            return False
    return True
