"""Estimates that match the law's first moments to the sample's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import sympy

from symbayes import estimation
from symbayes.algebra.bridge import RELATIONS, Expr, moves, opaque, symbol, to_sympy
from symbayes.algebra.factoring import factors, is_zero
from symbayes.algebra.integrals import fact_of, tidy
from symbayes.algebra.inversion import solutions
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.algebra.statistics import over
from symbayes.algebra.sums import outside_sums, statistics_in, total
from symbayes.derivation.builder import Builder, NoAnswer, chain, integrating, unsolved
from symbayes.derivation.context import Context, context_of
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.integration import expectation
from symbayes.distributions.working.quoting import quotation, use
from symbayes.inference.sampling import require_laws
from symbayes.model.families.law import Law
from symbayes.model.problem import Estimate, Problem
from symbayes.syntax.chances import both
from symbayes.syntax.printing import unicode
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Logic, Name, Node, Operator, Rel, call, equal
from symbayes.syntax.walk import mentions, names, substitute

_HIGHEST_MOMENT = 4


@dataclass(frozen=True, slots=True)
class _Equation:
    theory: Expr
    sample: Expr
    conditions: tuple[Fact, ...]  # for the moment to exist
    step: Step
    name: Alias | None = None  # of the sample's variance


def by_moments(problem: Problem, goal: Estimate) -> Solution:
    context = context_of(problem)
    work = Builder(context)
    hats = [call("hat", target) for target in goal.targets]
    heading = say("The method of moments for {}", listed(goal.targets))
    try:
        with integrating("A solution of the moment equations"):
            values = _estimates(work)
    except NoAnswer as failure:
        results = tuple(
            Result(name, Status.UNSOLVED, hat, reason=failure.reason)
            for name, hat in zip(goal.names, hats, strict=True)
        )
        return Solution(heading, results, (*work.steps, Step(failure.reason)), heeded=estimation.HEEDED)
    found, facts = [], context.facts.plus(work.needs)
    conditions = (*work.conditions(), *_beyond_bounds(context, values, facts))
    for name, target, hat in zip(goal.names, goal.targets, hats, strict=True):
        formula = context.neat(to_sympy(target).xreplace(values), facts)
        if target not in context.model.unknowns:
            work.step(say("Put the estimates into {}.", target), equal(Alias(hat, formula), formula))
        else:
            work.step(say("So this is the estimate."), equal(Alias(hat, formula), formula), cue=Cue.ANNOUNCES)
        found.append(Result(name, Status.CLOSED_FORM, hat, formula, conditions))
    return Solution(heading, tuple(found), work.finished(conditions), heeded=estimation.HEEDED)


def _beyond_bounds(context: Context, values: dict[Expr, Expr], facts: Facts) -> Iterator[Node]:
    """The method cannot steer an estimate into a set or onto a whole number, so those constraints are conditions."""
    estimates: dict[Node, Node] = {Name(str(name)): context.neat(each, facts) for name, each in values.items()}
    for fact in context.model.assumed:
        if mentions(fact, context.model.unknown_names) and not (isinstance(fact, Rel) and fact.ops[0] in RELATIONS):
            yield substitute(fact, estimates)


def _estimates(work: Builder) -> dict[Expr, Expr]:
    context, unknowns = work.context, work.context.model.unknowns
    require_laws(work)
    if any(len(law.variables) > 1 for law in context.model.observations):
        raise unsolved("The method of moments needs the law of single observations, not of a vector of counts.")
    proper, work.needs = work.needs, []
    equations = _equations(work)
    short = {each.sample: opaque(each.name) for each in equations if each.name}
    stated = [equal(context.neat(each.theory), each.name or context.tree(each.sample)) for each in equations]
    domain = [
        each
        for each in (*context.model.assumed, *(r for law in context.model.observations for r in law.ranges))
        if mentions(each, names(*unknowns)) and not mentions(each, context.model.observed)
    ]
    ranges = [
        *(fact for each in domain for fact in facts_in(each) if fact.op != "integer"),
        *(fact for each in equations for fact in each.conditions),
        *proper,
    ]
    symbols = list(map(symbol, names(*unknowns)))
    data_facts = Facts.of(context.model.givens(), context.problem.scope.samples.values())
    candidates = solutions([(each.theory, each.sample) for each in equations], symbols, context.interior_facts)
    if candidates is None:
        raise unsolved("The moment equations {} have no solution that symbayes can write.", listed(stated))
    admissible = []
    for values in candidates:
        needs = [Fact(tidy(fact.expr.xreplace(values), data_facts), fact.op) for fact in ranges]
        if not any(_is_hopeless(fact, data_facts) for fact in needs):
            admissible.append((values, needs))
    if len(admissible) != 1:
        how_many = "no solution in the unknowns' range" if not admissible else "more than one solution"
        raise unsolved("The moment equations {} have {}.", listed(stated), how_many)
    ((values, needs),) = admissible
    work.require([*(fact for value in values.values() for fact in domain_of(value)), *needs], data_facts)
    work.needs = [*dict.fromkeys(_without_idle_factor(fact, data_facts) for fact in work.needs)]
    facts = context.facts.plus(work.needs)
    values = {x: each.xreplace(short) for x, each in values.items()}
    solved = [equal(unknown, context.neat(to_sympy(unknown).xreplace(values), facts)) for unknown in unknowns]
    meanings = [equal(each.name, each.name.meaning) for each in equations if each.name]
    where = say(", where {}", listed(meanings)) if meanings else ()
    them = "it equal to the sample's" if len(stated) == 1 else "them equal to the sample's"
    if list(map(unicode, stated)) == list(map(unicode, solved)):
        work.step(say("Set {}{}. That gives {} at once.", them, where, listed(solved)))
    else:
        reason = say("Set {}{}, and solve for {}.", them, where, listed(unknowns))
        work.step(reason, Logic("iff", (both(stated), both(solved))), about=unknowns)
    return values


def _without_idle_factor(fact: Fact, facts: Facts) -> Fact:
    """m (m − m² − v) > 0 as m − m² − v > 0: m is never negative, and where it is 0 the shorter one fails too."""
    scale, parts = factors(fact.expr)
    if fact.op == ">" and [power for _, power in parts] == [1, 1]:
        for (idle, _), (other, _) in permutations(parts):
            known = sign(idle, facts)
            rest = scale * other * (1 if known.nonnegative else -1)
            for statistic in statistics_in(idle) if known.nonnegative or known.nonpositive else ():
                at_0, at_1 = (outside_sums(idle, {statistic: sympy.Integer(k)}) for k in (0, 1))
                is_linear = (slope := at_1 - at_0).is_Rational and is_zero(at_0 + slope * statistic - idle)
                if is_linear and sign(outside_sums(rest, {statistic: -at_0 / slope}), facts).nonpositive:
                    return Fact(rest, ">")
    return fact


def _is_hopeless(fact: Fact, facts: Facts) -> bool:
    return holds(fact, facts) is False or fact.expr.has(sympy.I, sympy.zoo, sympy.nan)


def _equations(work: Builder) -> list[_Equation]:
    """The lowest moments that each say something new of the unknowns."""
    context = work.context
    symbols = list(map(symbol, context.model.unknown_names))
    chosen: list[_Equation] = []
    for order in range(1, _HIGHEST_MOMENT + 1):
        for law in context.model.observations:
            if len(chosen) < len(symbols) and mentions(law.written, context.model.unknown_names):
                equation = _equation(
                    context,
                    law,
                    order,
                    centred=any(each.sample == _sample_mean(law, to_sympy(law.variable)) for each in chosen),
                )
                work.add(equation.step)
                slopes = sympy.Matrix([each.theory for each in (*chosen, equation)]).jacobian(symbols)
                if slopes.rank(iszerofunc=lambda entry: tidy(entry, context.facts) == 0) > len(chosen):
                    chosen.append(equation)
                else:
                    work.step(
                        say("That says nothing new of {}, so go on to the next moment.", listed(context.model.unknowns))
                    )
    if len(chosen) < len(symbols):
        raise unsolved(
            "The first {} moments do not determine {}.", str(_HIGHEST_MOMENT), listed(context.model.unknowns)
        )
    return chosen


def _sample_mean(law: Law, body: Expr) -> Expr:
    return over("mean", body, law.span) if law.span else body


def _equation(context: Context, law: Law, order: int, centred: bool) -> _Equation:
    """Once the means are matched, matching the second moments is matching the variances."""
    facts, x = context.interior_facts, to_sympy(law.variable)
    label = Operator("E", (law.variable**order,))
    with integrating(label):
        found = expectation(x**order, law, facts)
        theory, sample = found.value, _sample_mean(law, x**order)
        shown = [label, found.written, context.neat(theory)]
        reason = say("Find the law's {}, by {}.", "mean" if order == 1 else f"moment of order {order}", found.kernel)
        if quoted := quotation(x**order, law):
            shown, reason = [label, context.neat(theory)], say("{}.", quoted)
        if law.span and moves(theory, symbol(law.span.index)):
            whole = over("sum", theory, law.span)
            theory = total(theory, whole, facts) / whole.size
        elif order == 2 and centred and law.span:
            mean = expectation(x, law, facts).value
            before = context.neat(theory) - context.neat(mean) ** 2
            theory, sample = tidy(theory - mean**2, facts), _sample_mean(law, (x - _sample_mean(law, x)) ** 2)
            step = Step(
                say("With the means matched, the second moments match when the variances do."),
                chain(Operator("Var", (law.variable,)), before, context.neat(theory)),
                steps=(Step(reason, chain(*shown)),),
            )
            if quoted:
                claim = equal(Operator("Var", (law.variable,)), context.neat(theory))
                step = Step(say("{} {}.", step.reason, use("variance", law)), claim)
            letter = f"v_{law.names[0]}" if context.model.observations[1:] else "v"
            name = Alias(context.fresh(letter, "w", "m_2"), context.tree(sample))
            return _Equation(theory, sample, tuple(map(fact_of, found.conditions)), step, name)
    conditions = tuple(map(context.tree, found.conditions))
    return _Equation(theory, sample, tuple(map(fact_of, found.conditions)), Step(reason, chain(*shown), conditions))
