"""Measures of information of variables with few values, whose table the facts, a network or their laws give."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.builder import Builder, NoAnswer, chain, undefined, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, Table
from symbayes.derivation.wording import assembling
from symbayes.distributions.entropy import Masses, headline, in_bits, in_logarithms, margin_of, of_table, of_two_tables
from symbayes.model.families.tables import rows_of
from symbayes.model.problem import Find, Problem
from symbayes.model.symbols import Role
from symbayes.probability.answering import HEEDED
from symbayes.probability.credal.credal_set import sample_space_of
from symbayes.probability.credal.exact import Quantity, written
from symbayes.probability.inconsistency import inconsistent
from symbayes.probability.knowledge_base import KnowledgeBase
from symbayes.probability.tabulating import cases_of, entry, value_in
from symbayes.probability.validation import validate
from symbayes.probability.working.chaining import BackwardChainer
from symbayes.syntax.chances import chance, operators
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.information import DIVERGENCES, is_law, is_measure, sides_of
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, ZERO, Alias, Logic, Node, Operator, Rel, call, equal
from symbayes.syntax.walk import names, substitute, without_aliases

_MOST_ROWS, _MOST_WORKED = 36, 8
_MOST_FREE = 24  # cells that are given values in the search for two distributions
_SHARES = (Fraction(1, 2), Fraction(1, 7), Fraction(9, 10))  # of the room that the facts leave a cell


class _Open(Exception):
    """The facts do not settle a cell of the table."""

    def __init__(self, cell: Operator, bounds: Sequence[Fraction] | None) -> None:
        self.cell, self.bounds = cell, bounds


def has_tables(problem: Problem, asked: Node) -> bool:
    """Whether it is about variables, none of which has a law with endless values."""
    laws = [problem.symbols[name].law for name in problem.symbols.random_in(problem.defined(asked))]
    return bool(laws) and all(
        not law or (law.discrete and (law.support[1:] or law.listed(law.variable))) for law in laws
    )


def answer(problem: Problem, goal: Find) -> Solution:
    work, result = Builder(Context(problem), goal.name), None
    try:
        try:
            formula = _formula(work, problem, goal.asked)
            conditions, statement = (*work.guards, *work.conditions()), headline(goal.asked, formula)
            result = Result(goal.name, Status.DETERMINED, goal.asked, formula, conditions, statement=statement)
        except _Open as gap:
            raise _unsettled(problem, goal.asked, gap.cell) from None
        except (Unworkable, Diverges, Undefined) as why:
            raise unsolved("No exact answer was found: {}.", str(why).rstrip(".")) from None
    except NoAnswer as failure:
        result = Result(goal.name, failure.status, goal.asked, conditions=work.conditions(), reason=failure.reason)
        work.add(Step(failure.reason))
    return Solution(say("Find {}", goal.asked), (result,), work.finished(result.conditions), heeded=HEEDED)


def _formula(work: Builder, problem: Problem, asked: Node) -> Node:
    whole = asked if is_measure(asked) else problem.defined(asked)
    parts = list(dict.fromkeys(operators(whole)))
    if problem.model or any(is_law(arg) for part in parts for arg in part.args):
        raise Unworkable("it is no table of stated probabilities")
    values: dict[Node, Node] = {part: Alias(part, _value(work, problem, part)) for part in parts}
    labelled = substitute(whole, values)
    if is_measure(whole):
        return without_aliases(labelled)
    formula = in_logarithms(work.context, to_sympy(labelled), work.context.facts.plus(work.needs))
    if whole == parts[0] / call("log", 2) and is_measure(parts[0]):
        work.steps = [in_bits(work.context, each) for each in work.steps]
    else:
        work.step(say("{}.", assembling(labelled)), chain(labelled, formula))
    return formula


def _value(work: Builder, problem: Problem, asked: Operator) -> Node:
    if not is_measure(asked):
        return written(_mass(_knowledge(work, problem, asked), asked), problem.order)
    sides = sides_of(asked)
    events = [[each for each in side.given if _is_event(problem, each)] for side in sides]
    columns = [
        [*side.members, *(each for each in side.given if each not in own)]
        for side, own in zip(sides, events, strict=True)
    ]
    if asked.name not in DIVERGENCES:
        joint = list(dict.fromkeys(each for own in columns for each in own))
        return of_table(work, asked, joint, _table(work, problem, joint, events[0]), events[0])
    if len(columns[1]) not in (len(sides[0].members), len(columns[0])):
        raise unsolved("Give the second law as many variables after its bar as the first, or none.")
    first, second = (_table(work, problem, *pair) for pair in zip(columns, events, strict=True))
    return of_two_tables(work, asked, first, second, len(sides[0].members))


def _is_event(problem: Problem, given: Node) -> bool:
    meaning = problem.defined(given)
    return isinstance(meaning, Rel | Logic) or getattr(meaning, "id", None) in problem.symbols.having(Role.EVENT)


def _knowledge(work: Builder, problem: Problem, asked: Node) -> KnowledgeBase:
    validate(space := sample_space_of(problem, asked))
    if not (kb := KnowledgeBase(space)).credal.regions:
        result, steps = inconsistent(space)
        work.add(*steps)
        raise NoAnswer(result.status, result.reason)
    return kb


def _table(work: Builder, problem: Problem, columns: Sequence[Node], events: Sequence[Node]) -> Masses:
    if not events and (stated := _stated_table(problem, columns)):
        return stated
    kb = _knowledge(work, problem, chance(columns, events))
    assert isinstance(kb.space.asked, Operator)
    events = kb.space.asked.given  # with their named values settled
    cells = {case: chance(case, events) for case in cases_of(kb, columns)}
    masses = {case: mass for case, cell in cells.items() if (mass := sympy.S(_mass(kb, cell))) != 0}
    work.guards = tuple(dict.fromkeys((*work.guards, *kb.conditions())))
    is_stated = not events and any(law.variables == (*columns,) for law in kb.space.laws.values())
    if len(cells) <= _MOST_WORKED and not (is_stated and not any(kb.graph.parents.get(n) for n in names(*columns))):
        work.add(*BackwardChainer(kb).prepare(list(cells.values())))
    if len(masses) <= _MOST_ROWS:
        rows = tuple((*((value_in(each),) for each in case), entry(kb, cells[case])) for case in masses)
        header: tuple[Prose, ...] = (*((each,) for each in columns), ("probability",))
        given = say(" given {}", listed(events)) if events else ()
        work.add(Step(say("The law of {}{}:", listed(columns), given), figure=Table(header, rows)))
    return {tuple(map(_row_value, columns, case)): mass for case, mass in masses.items()}


def _stated_table(problem: Problem, columns: Sequence[Node]) -> Masses:
    """Of variables that one table, which depends on no other, gives."""
    law = next((each for each in problem.laws if {*columns} <= {*each.variables} and not each.span), None)
    if law is None or problem.facts or {*problem.symbols.random_in(law.written)} - {*law.names}:
        return {}
    masses = {values: to_sympy(mass) for values, mass in rows_of(law) if mass != ZERO}
    return margin_of(masses, [law.variables.index(each) for each in columns])


def _row_value(column: Node, event: Node) -> Node:
    """An event counts as its indicator."""
    if isinstance(column, Rel | Logic) or not isinstance(event, Rel):
        return ONE if event == column else ZERO
    return without_aliases(value_in(event))


def _mass(kb: KnowledgeBase, cell: Operator) -> Quantity:
    envelope = kb.envelope(cell)
    if envelope.status == Status.UNDEFINED:
        raise undefined("{} has no value: {}.", cell, envelope.why_undefined)
    if envelope.status != Status.DETERMINED:
        raise _Open(cell, envelope.bounds)
    return envelope.value


def _unsettled(problem: Problem, asked: Node, cell: Operator) -> NoAnswer:
    """An open cell may not matter, so `undetermined` takes two distributions that disagree."""
    found = [value for share in _SHARES if (value := _completed(problem, asked, share)) is not None]
    if not found or max(found) - min(found) < 1e-9:
        return unsolved("The facts do not give {}, and no way was found without it.", cell)
    low, high = (decimal(each) for each in (min(found), max(found)))
    reason = "The facts do not settle this, as they leave {} open. Distributions that satisfy them give {} and {}."
    return NoAnswer(Status.UNDETERMINED, say(reason, cell, low, high))


def _completed(problem: Problem, asked: Node, share: Fraction) -> float | None:
    """Its value once each open cell in turn has been put at that share of the way between its bounds."""
    for _ in range(_MOST_FREE):
        with suppress(NoAnswer, Unworkable, Diverges, Undefined):
            try:
                formula = _formula(Builder(Context(problem)), problem, asked)
                return None if names(formula) else float(to_sympy(formula))
            except _Open as gap:
                if gap.bounds and all(sympy.S(each).is_Rational for each in gap.bounds):
                    low, high = (Fraction(str(each)) for each in gap.bounds)
                    problem = replace(problem, facts=(*problem.facts, equal(gap.cell, low + share * (high - low))))
                    continue
        break
    return None
