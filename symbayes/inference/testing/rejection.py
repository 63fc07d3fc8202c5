"""A test's rejection region, and its p-value."""

from contextlib import suppress
from fractions import Fraction

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.builder import Builder, integrating
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.inference.levels import chance, share
from symbayes.inference.testing.choosing import test_statistic
from symbayes.inference.testing.hypotheses import hypotheses_of
from symbayes.inference.testing.pivots import TestStatistic, is_symmetric, is_tabled, quantile, tail_of
from symbayes.model.families.law import Law
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation import Environment, Undefined, real, value
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Call, Keyword, Logic, Node, Operator, Rel, add, call, equal, node, relation
from symbayes.syntax.walk import names


def size_in(work: Builder, asked: Call) -> Node:
    plain = [each for each in asked.args[1:] if not isinstance(each, Keyword)]
    if not plain or plain[1 + (asked.name == "SampleSize") :]:
        raise SymbayesError(f"{asked.name} takes hypotheses and a level, as in {asked.name}(mu = 0 vs mu > 0, 5%).")
    return chance(work, asked, plain[0], "5% or 0.05")


def critical_values(work: Builder, found: TestStatistic, size: Node) -> list[tuple[str, Node]]:
    """For each tail that rejects, how the statistic compares there with what value. Raises Unworkable."""
    law, facts = found.law, work.context.interior_facts.plus(work.needs)
    each = size if found.tail else size / 2
    ends: list[tuple[str, Node]] = []
    if found.tail <= 0 and is_symmetric(law):
        ends.append(("<=", -quantile(work, law, 1 - each, facts)))
    elif found.tail <= 0:
        low = _as_number(quantile(work, law, each, facts), law.discrete)
        is_exact = law.discrete and relation(tail_of(work, law, "<=", low, facts), "<=", share(work, each))
        ends.append(_lower_count(low, is_exact, bool(law.wholeness)) if is_exact else ("<=", low))
    if found.tail >= 0:
        high = _as_number(quantile(work, law, 1 - each, facts), law.discrete)
        is_next = law.discrete and law.wholeness and not names(high)
        ends.append((">=", _as_number(high + 1, True)) if is_next else (">" if law.discrete else ">=", high))
    return ends


def _lower_count(low: Node, is_exact: Rel, is_whole: bool) -> tuple[str, Node]:
    """The quantile itself rejects only if its tail has just the size that is allowed."""
    if not names(is_exact) and (value(is_exact, Environment({}, calls=CALLS)) or not is_whole):
        return "<=" if value(is_exact, Environment({}, calls=CALLS)) else "<", low
    if not is_whole:
        return "<", low
    return "<=", _as_number(low - 1, True) if not names(is_exact) else low - 1 + call("indicator", is_exact)


def _as_number(formula: Node, is_count: bool) -> Node:
    if is_count and not names(formula):
        with suppress(Undefined):
            if isinstance(number := value(formula, Environment({}, calls=CALLS)), Fraction):
                return node(number)
    return formula


def _chance(work: Builder, statistic: Node, law: Law, op: str, end: Node) -> Node:
    """`P(T >= 15) ≈ 0.0207`."""
    number = real(value(tail_of(work, law, op, end, work.context.facts), Environment({}, calls=CALLS)))
    return relation(Operator("P", (relation(statistic, op, end),)), "≈", decimal(float(number)))


def rejection_region(work: Builder, asked: Call) -> Answer:
    stated, size = hypotheses_of(work, asked.args[0]), size_in(work, asked)
    found, problem = test_statistic(work, stated), work.context.problem
    is_applied = problem.summaries or not problem.data.keys().isdisjoint(work.context.model.observed)
    if found.pivot and not is_applied:  # with data, the usual test is carried out and not derived
        work.steps[:0] = found.pivot.motive
    if found.reduce_ratio and not is_applied:
        found.reduce_ratio(work)
    statistic, law, facts = found.formula, found.law, work.context.interior_facts.plus(work.needs)
    sides = [op for op, way in (("<=", -1), (">=", 1)) if found.tail in (0, way)]
    with integrating("The critical value"):
        each = share(work, size / len(sides))
        try:
            ends = critical_values(work, found, size)
        except Unworkable:  # the region is then given by its p-value
            parts = [relation(tail_of(work, law, op, statistic, facts), "<=", each) for op in sides]
            work.step(say("Reject where {}.", listed(parts, "or")))
            return Answer(
                parts[0] if found.tail else Logic("or", tuple(parts)),
                remark=found.remark,
                is_approximate=not found.is_exact,
            )
        parts = [relation(statistic, *end) for end in ends]
        if law.discrete and found.tail <= 0 and names(ends[0][1]):  # which reads better than its critical value
            parts[0] = relation(tail_of(work, law, "<=", statistic, facts), "<=", each)
        actual = add(tail_of(work, law, *end, facts) for end in ends if law.discrete)
    region = parts[0] if found.tail else Logic("or", tuple(parts))
    if not found.tail and is_symmetric(law):
        region = relation(call("abs", statistic), *ends[1])
    tails = {1: "the upper tail", -1: "the lower tail", 0: "two equal tails"}[found.tail]
    most = "at most " * law.discrete
    if found.tail and not (is_tabled(law) or law.discrete):
        with suppress(Unworkable):
            c = work.context.fresh("c", "k")
            tail = tail_of(work.branch(), law, sides[0], c, facts, is_inside=True)
            event = Operator("P", (relation(statistic, sides[0], c),))
            work.step(say("Under the null hypothesis {}. Choose {} to make that the size.", equal(event, tail), c))
    for op, end in ends if law.wholeness and not names(actual) else ():
        values = (end, _as_number(end + (1 if "<" in op else -1), True))
        lead = "Under the null hypothesis" if op == ends[0][0] else "Likewise"
        work.step(say("{} {}, but {}.", lead, *(_chance(work, statistic, law, op, each) for each in values)))
    work.step(say("For a size of {}{}, reject in {}: that is, when {}.", most, size, tails, region))
    remark = found.remark
    if law.discrete and not names(actual):
        number = real(value(actual, Environment({}, calls=CALLS)))
        impossible = "0: at this level it rejects no data that are possible under the null hypothesis"
        remark = say("{} Its size is {}.", remark, decimal(float(number)) if number else impossible)
    return Answer(region, remark=remark, is_approximate=not found.is_exact)


def p_value(work: Builder, asked: Call) -> Answer:
    if asked.args[1:]:
        raise SymbayesError("PValue takes the hypotheses and no level, as in PValue(mu = 0 vs mu > 0).")
    found = test_statistic(work, hypotheses_of(work, asked.args[0]))
    statistic, law, facts = found.formula, found.law, work.context.interior_facts.plus(work.needs)
    with integrating(asked):
        if found.tail:
            formula = tail_of(work, law, ">=" if found.tail > 0 else "<=", statistic, facts)
            reason = say("The p-value is the chance of a value at least as {}.", "large" if found.tail > 0 else "small")
        elif is_symmetric(law):
            formula = 2 * tail_of(work, law, ">=", call("abs", statistic), facts)
            reason = say("The p-value is the chance of a value at least as far from 0.")
        else:
            formula = 2 * call("min", *(tail_of(work, law, op, statistic, facts) for op in ("<=", ">=")))
            formula = call("min", 1, formula) if law.discrete else formula
            reason = say("The p-value is twice the smaller tail{}.", ", and at most 1" * law.discrete)
    work.step(say("{} That is {}.", reason, formula))
    return Answer(formula, remark=() if found.is_exact else found.remark, is_approximate=not found.is_exact)
