"""A query whose answer is one number or formula."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import log10

import sympy

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step
from symbayes.limits import LIMITS
from symbayes.probability.credal.envelopes import Envelope
from symbayes.probability.credal.exact import written
from symbayes.probability.knowledge_base import KnowledgeBase
from symbayes.probability.validation import unmentioned
from symbayes.probability.working.chaining import BackwardChainer
from symbayes.probability.working.linear_system import solve_facts
from symbayes.syntax.chances import chance, negated
from symbayes.syntax.decimals import decimal
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ZERO, Group, Name, Node, Operator, Rel, equal, relation
from symbayes.syntax.walk import literal, walk

Answer = tuple[Result, list[Step]]
_MOST_SHOWN = 4  # free probabilities in a formula
_LONGEST_FRACTION = 10**80  # denominator of a result that is shown in full
_LONGEST_SHOWN = 150  # nodes


def quantity_answer(kb: KnowledgeBase, asked: Node) -> Answer:
    envelope, numerals = kb.envelope(asked), kb.numerals
    if envelope.status == Status.UNDEFINED:
        raise Diverges(envelope.why_undefined)
    if envelope.status == Status.UNDETERMINED:
        ends = envelope.bounds and (numerals.exactly(envelope.bounds[0]), numerals.exactly(envelope.bounds[1]))
        name, hint = unmentioned(kb.space)
        reason = say("The facts do not settle this.{}", f" None of them mentions {name}.{hint}" if name else "")
        return Result("", envelope.status, asked, reason=reason, bounds=ends), list(_unsettled(kb, asked, envelope))
    if isinstance(value := envelope.value, Fraction) and (rounded := rounded_answer(asked, value, asked)):
        step = Step(say("Add up over the outcomes, each with its probability."), rounded.statement)
        return replace(rounded, conditions=kb.conditions()), [step]
    if literal(asked) is not None and kb.space.laws:  # a constant that a law's total has fixed
        return Result("", envelope.status, asked, asked, kb.conditions()), []
    steps, shown = BackwardChainer(kb).work(asked, value)
    shown = numerals.exactly(value) if isinstance(value, Fraction) else shown
    # Φ is for reading; erf is what other programs know.
    formula = written(value, kb.space.problem.order) if sympy.S(value).has(sympy.erf) else shown
    is_long = isinstance(value, Fraction) and value.denominator > _LONGEST_FRACTION
    chain = numerals.chain(asked, value=value, shown=None if is_long else shown, final=True)
    return Result("", envelope.status, asked, formula, kb.conditions(), statement=chain if chain.ops else None), steps


def rounded_answer(asked: Node, value: Fraction, shown: Node) -> Result | None:
    """None unless the fraction has more digits than the limit."""
    if (digits := log10(max(abs(value.numerator), value.denominator))) <= LIMITS.digits:
        return None
    remark = say("The exact fraction has {} digits, so it is rounded.", f"{int(digits) + 1:,}")
    formula = decimal(value, 15)
    return Result("", Status.DETERMINED, asked, formula, reason=remark, statement=relation(shown, "≈", formula))


def _unsettled(kb: KnowledgeBase, asked: Node, envelope: Envelope) -> Iterator[Step]:
    numerals = kb.numerals
    (region, function), *others = envelope.pieces
    free = [each.node for each in sorted(sympy.S(function).free_symbols & region.unknowns, key=str)]
    is_itself_free = isinstance(asked, Operator) and list(map(kb.key, free)) == [kb.key(asked)]
    if others and all(not sympy.S(value).free_symbols for _, value in envelope.pieces):
        values = tuple(dict.fromkeys(numerals.exactly(value) for _, value in envelope.pieces))
        yield from solve_facts(kb)
        yield Step(say("The facts have more than one solution."), relation(asked, "in", Group("{}", values)))
    elif not others and len(free) <= _MOST_SHOWN and not is_itself_free:
        formula = numerals.exactly(function)
        claim = equal(asked, formula) if formula != asked and len(list(walk(formula))) < _LONGEST_SHOWN else None
        ranges = tuple(Step(say("The facts allow this range."), each) for each in _ranges(kb, free) if each)
        yield Step(say("It depends on {}, which the facts do not give.", listed(free)), claim, steps=ranges)
    if envelope.bounds:
        yield from _cells(kb) if len(free) == 1 and not others else ()
        reason = say("These are its best bounds over all the distributions that satisfy the facts.")
        yield Step(reason, numerals.between(asked, envelope.bounds))
    else:
        low, high = map(numerals.exactly, envelope.examples)
        yield Step(say("Two distributions that satisfy the facts give it the values {} and {}.", low, high))


def _cells(kb: KnowledgeBase) -> Iterator[Step]:
    """Of two events: the four regions of their Venn diagram, in the one probability that is open."""
    events = [Name(name) for name in kb.space.values]
    if len(events) == 2 and all(map(kb.space.is_event, events)):
        for cell in map(chance, product(*((each, negated(each)) for each in events))):
            (_, function), *others = kb.envelope(cell).pieces
            if not others and sympy.S(function).free_symbols:
                formula = kb.numerals.exactly(function)
                terms = (cell, ZERO) if isinstance(formula, Operator) else (cell, formula, ZERO)
                yield Step(say("No probability is negative."), Rel(terms, ("=", ">=")[3 - len(terms) :]))


def _ranges(kb: KnowledgeBase, formulas: list[Node]) -> Iterator[Rel | None]:
    for each in formulas:
        with suppress(Unworkable):
            yield kb.numerals.between(each, kb.envelope(each).bounds)
