"""The chance that a test rejects, and the least sample size at which that reaches a target."""

import math
from contextlib import suppress

import sympy

from symbayes.algebra.bridge import Expr, Opaque, opaque, symbol, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.intervals import Range
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import Fact, Facts
from symbayes.derivation.builder import Builder, integrating, unsolved
from symbayes.derivation.step import Step
from symbayes.distributions.integration import written_out
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.inference.information import bound
from symbayes.inference.levels import chance, share
from symbayes.inference.testing.choosing import exact_pivot, test_statistic
from symbayes.inference.testing.hypotheses import Hypotheses, hypotheses_of
from symbayes.inference.testing.pivots import STANDARD_NORMAL, Pivot, TestStatistic, is_tabled, quantile, tail_of
from symbayes.inference.testing.rejection import critical_values, size_in
from symbayes.inference.testing.wilks import require_inside
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation import Environment, real, value
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    Alias,
    Call,
    Choice,
    Keyword,
    Logic,
    Name,
    Node,
    Operator,
    Rel,
    SetEnd,
    add,
    call,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import has_numeric_part, literal, names

_APPROXIMATE = say("This is approximate: it takes the estimate to be normal, as it is in large samples.")

_DIGITS = 6


def power(work: Builder, asked: Call) -> Answer:
    stated = hypotheses_of(work, asked.args[0])
    formula, found = _power(work, stated, size_in(work, asked), asked)
    if not (names(formula) or has_numeric_part(formula)) and literal(formula) is None:
        number = real(value(formula, Environment({}, calls=CALLS)))
        work.remarks.append(say("That is about {}.", decimal(float(number), _DIGITS)))
    return Answer(formula, remark=() if found.is_exact else found.remark, is_approximate=not found.is_exact)


def _power(work: Builder, stated: Hypotheses, size: Node, asked: Node) -> tuple[Node, TestStatistic]:
    context, found = work.context, _statistic(work, stated)
    assert found.pivot is not None
    work.settle(lambda fact: context.holds_data(fact.expr))  # the data are averaged over, and are almost surely so
    facts, true = context.interior_facts.plus(work.needs), stated.at_alternative or {}
    null, actual = found.pivot.at(context, stated.at_null, facts), found.pivot.at(context, true, facts, partly=True)
    with integrating(asked):
        ends = critical_values(work, found, size)
        parts = tuple(relation(found.formula, *end) for end in ends)
        lines, between = [_chance(parts)], list[Node]()
        if actual.spread is not None:
            formula = _noncentral(work, ends, tidy((actual.centre - null.centre) / actual.spread, facts), found, facts)
        else:
            moved = [(op, _moved(work, end, null, actual, facts)) for op, end in ends]
            formula = add(tail_of(work, actual.law, op, end, facts) for op, end in moved)
            if (actual.centre, actual.unit) != (null.centre, null.unit):
                lines.append(_chance(tuple(relation(actual.formula(context, facts), *end) for end in moved)))
            if not is_tabled(actual.law) and not actual.law.discrete and not isinstance(formula, Choice):
                filled = add(tail_of(work.branch(), actual.law, op, end, facts, is_inside=True) for op, end in moved)
                between = [filled] * (filled != formula and factored(to_sympy(filled - formula)) == 0)
    where = say("when {}", stated.alternative) if true else say("at the true value")
    claim = equal(*lines, *between, formula)
    again = " Write the event in terms of the pivot, whose law is known there." * bool(lines[1:])
    reason = say("The test rejects when {}. The power is the chance of that {}.{}", listed(parts, "or"), where, again)
    work.add(Step(reason, claim, (stated.alternative,) * bool(true)) if found.is_exact else Step(reason))
    return formula, found


def _chance(events: tuple[Node, ...]) -> Node:
    return Operator("P", (Logic("or", events) if events[1:] else events[0],))


def _statistic(work: Builder, stated: Hypotheses) -> TestStatistic:
    """With a pivot. Wilks' test is then taken as the one on the estimate, which it is in a large sample."""
    context = work.context
    if context.model.likelihoods:
        raise unsolved("A likelihood that is typed directly does not say how the data vary. State their law with ~.")
    if stated.are_simple(context) or exact_pivot(work.branch(), stated):
        return test_statistic(work, stated)
    if stated.freedom > 1:
        raise unsolved("The power of a test of several equations has a noncentral law that symbayes does not have.")
    require_inside(work, stated)
    gap, facts = context.tree(stated.gap), context.interior_facts.plus(work.needs)
    shift = stated.gap / power_of(bound(work, gap), sympy.S.Half, facts)
    letter = context.fresh("z", "Z")
    reason = "In a large sample the signed root {} of -2 log Λ is normal, with variance 1 and mean {}."
    work.step(say(reason, letter, context.neat(shift, facts)))
    pivot = Pivot(to_sympy(letter), shift, sympy.S.One, STANDARD_NORMAL)
    return TestStatistic(letter, STANDARD_NORMAL, stated.side, _APPROXIMATE, pivot, is_exact=False)


def _moved(work: Builder, end: Node, null: Pivot, actual: Pivot, facts: Facts) -> Node:
    """A critical value, on the scale of the pivot at the true value."""
    stretch, shift = (tidy(each / actual.unit, facts) for each in (null.unit, actual.centre - null.centre))
    return work.context.neat(stretch * opaque(end), facts) - work.context.neat(shift, facts)


def _noncentral(work: Builder, ends: list[tuple[str, Node]], shift: Expr, found: TestStatistic, facts: Facts) -> Node:
    """t is (Z + δ)/√(V/ν), so given V each tail is a normal one."""
    context, freedom = work.context, found.law.parameters["df"]
    delta, v = Alias(context.fresh("delta", "d"), context.neat(shift, facts)), context.fresh("v", "w")
    squares = build_law(call("ChiSquared", freedom), (v,))
    assert squares.density is not None
    reason = (
        "At the true value {} is a normal with mean {} over the root of an independent {} over {}. Average over that."
    )
    work.step(say(reason, found.formula, equal(delta.shown, delta.meaning), squares.written, freedom))
    scale = call("sqrt", v / freedom)
    tails = (call("Phi", end * scale - delta if "<" in op else delta - end * scale) for op, end in ends)
    return written_out(add(tails) * squares.density, v, Range(sympy.S.Zero, sympy.oo), False)


def sample_size(work: Builder, asked: Call) -> Answer:
    context, stated = work.context, hypotheses_of(work, asked.args[0])
    size, n = size_in(work, asked), _size_of_sample(work)
    typed = [each.value for each in asked.args if isinstance(each, Keyword)] or asked.args[2:]
    if len(asked.args) != 3 or not typed:
        raise SymbayesError("Type the power that is wanted, as in SampleSize(mu = 0 vs mu = 1, 5%, power=80%).")
    wanted = share(work, chance(work, asked, typed[0], "80% or 0.8", "power"))
    formula, found = _power(work, stated, size, call("Power", asked.args[0], size))
    if n.id not in names(formula) or any(context.span_of(each) for each in to_sympy(formula).atoms(Opaque)):
        raise unsolved("The power is not a formula in {} alone. It must not depend on a covariate's values.", n)
    remark: Prose = () if found.is_exact else found.remark
    own = [fact for fact in work.needs if fact.expr.has(symbol(n.id))]
    least = tuple(relation(context.tree(fact.expr), fact.op, 0) for fact in own)
    work.settle(own.__contains__)
    with suppress(Unworkable):
        return Answer(
            _by_inverting(work, stated, found, size, wanted, n), remark=remark, is_approximate=not found.is_exact
        )
    bounds, is_rising = (call("integer", n), relation(n, ">=", 1), *least), not found.law.discrete
    if found.law.discrete:
        remark = say("The test is not randomised, so the power may dip below the target again at a larger size.")
    work.step(say("The least {} at which that reaches {} is found by a numeric search.", n, wanted))
    return Answer(
        SetEnd("min", n, relation(formula, ">=", wanted), bounds, node(16) if is_rising else None, is_rising),
        remark=remark,
        is_approximate=not found.is_exact,
    )


def _size_of_sample(work: Builder) -> Name:
    laws = work.context.model.observations
    sizes = {law.span.high for law in laws if law.span}
    sizes = sizes or {law.parameters[slot] for law in laws if law.written.name in FAMILIES for slot in _counts(law)}
    if len(sizes) != 1 or not isinstance(n := sizes.pop(), Name):
        raise unsolved(
            "SampleSize needs one size that is a letter. Give all the samples the same, as in x[i] and y[i]."
        )
    return n


def _counts(law: Law) -> tuple[str, ...]:
    return FAMILIES[law.written.name].counts


def _by_inverting(work: Builder, stated: Hypotheses, found: TestStatistic, size: Node, wanted: Node, n: Name) -> Node:
    """One normal tail, whose distance from the null grows as √n. Raises Unworkable."""
    context, pivot = work.context, found.pivot
    facts, x = context.interior_facts.plus(work.needs), symbol(n.id)
    if pivot is None or pivot.law.written != STANDARD_NORMAL.written or not found.tail:
        raise Unworkable("the power has no inverse")
    null, actual = pivot.at(context, stated.at_null, facts), pivot.at(context, stated.at_alternative or {}, facts, True)
    shift = found.tail * (actual.centre - null.centre) / actual.unit
    each = tidy(shift**2 / x, facts)
    if each.has(x) or factored(null.unit / actual.unit) != 1:
        raise Unworkable("the power has no inverse")
    work.prefer([Fact(tidy(shift.xreplace({x: sympy.S.One}), facts), ">"), Fact(to_sympy(wanted - size), ">")], facts)
    both = quantile(work, pivot.law, 1 - size, facts) + quantile(work, pivot.law, wanted, facts)
    needed = context.neat(opaque(both) ** 2 / each, facts)
    enough = relation(n, ">=", needed)
    if not names(needed):
        number = real(value(needed, Environment({}, calls=CALLS)))
        enough = Rel((n, needed, decimal(float(number), _DIGITS)), (">=", "≈"))
        work.remarks.append(say("That is {}.", equal(n, math.ceil(number))))
    work.step(say("That reaches {} once {}, so round up.", wanted, enough))
    return call("ceil", needed)
