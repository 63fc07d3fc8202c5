"""A query whose answer is one number or formula."""

from collections.abc import Iterator
from fractions import Fraction

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step
from symbayes.errors import did_you_mean
from symbayes.limits import LIMITS
from symbayes.probability.credal.exact import Quantity, written
from symbayes.probability.findings import Finding
from symbayes.probability.inquiry import Inquiry
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Group, Node, Operator, Rel, equal, relation
from symbayes.syntax.walk import walk

Answer = tuple[Result, list[Step]]
_MOST_SHOWN = 4  # free probabilities in a formula


def quantity_answer(inquiry: Inquiry, asked: Node, name: str) -> Answer:
    finding, numerals = inquiry.settle(asked), inquiry.numerals
    if finding.status == Status.UNDEFINED:
        return undefined(asked, name, finding.why_undefined)
    if finding.status == Status.UNDETERMINED:
        ends = finding.bounds and (numerals.exactly(finding.bounds[0]), numerals.exactly(finding.bounds[1]))
        reason = say("The facts do not settle this.{}", _unmentioned(inquiry, asked))
        return Result(name, finding.status, asked, reason=reason, bounds=ends), list(unsettled(inquiry, asked, finding))
    if isinstance(finding.value, Fraction):
        bits = max(finding.value.numerator.bit_length(), finding.value.denominator.bit_length())
        LIMITS.require("digits", bits * 0.30103, "The exact answer has too many digits")
    steps, shown = inquiry.board.work(asked, finding.value)
    formula = shown = numerals.exactly(finding.value) if isinstance(finding.value, Fraction) else shown
    if sympy.S(finding.value).has(sympy.erf):  # Φ is for reading; erf is what other programs know
        formula = written(finding.value, inquiry.space.problem.order)
    statement = numerals.chain(asked, value=finding.value, shown=shown, final=True)
    return Result(
        name, finding.status, asked, formula, inquiry.conditions(), statement=statement if statement.ops else None
    ), steps


def undefined(asked: Node, name: str, why: str) -> Answer:
    reason = say("It has no value: {}.", why)
    return Result(name, Status.UNDEFINED, asked, reason=reason), [Step(say("{} has no value: {}.", asked, why))]


def unsettled(inquiry: Inquiry, asked: Node, finding: Finding) -> Iterator[Step]:
    numerals = inquiry.numerals
    (region, function), *others = finding.cases
    free = sorted(sympy.S(function).free_symbols & region.unknowns, key=str)
    if others and all(not sympy.S(value).free_symbols for _, value in finding.cases):
        values = tuple(dict.fromkeys(numerals.exactly(value) for _, value in finding.cases))
        yield from inquiry.board.equations()
        yield Step(say("The facts have more than one solution."), relation(asked, "in", Group("{}", values)))
    elif not others and len(free) <= _MOST_SHOWN and not _is_itself_free(inquiry, asked, free):
        limits = [
            step for each in free if (step := _range_step(inquiry, each.node, say("The facts allow this range.")))
        ]
        formula = numerals.exactly(function)
        claim = equal(asked, formula) if formula != asked and sum(1 for _ in walk(formula)) < 150 else None
        yield Step(
            say("It depends on {}, which the facts do not give.", listed(each.node for each in free)),
            claim,
            steps=tuple(limits),
        )
    if finding.bounds:
        reason = say("These are its best bounds over all the distributions that satisfy the facts.")
        yield Step(reason, _between(inquiry, asked, finding.bounds))
    else:
        low, high = map(numerals.exactly, finding.examples)
        yield Step(say("Two distributions that satisfy the facts give it the values {} and {}.", low, high))


def _is_itself_free(inquiry: Inquiry, asked: Node, free: list[Quantity]) -> bool:
    return isinstance(asked, Operator) and [inquiry.board.key(each.node) for each in free] == [inquiry.board.key(asked)]


def _range_step(inquiry: Inquiry, formula: Node, reason: Prose) -> Step | None:
    try:
        ends = inquiry.settle(formula).bounds
    except Unworkable:
        return None
    claim = ends and _between(inquiry, formula, ends)
    return Step(reason, claim) if claim else None


def _between(inquiry: Inquiry, formula: Node, ends: tuple[Quantity, Quantity]) -> Rel | None:
    low, high = ([] if each in (sympy.oo, -sympy.oo) else [inquiry.numerals.tree(each)] for each in ends)
    return Rel((*low, formula, *high), ("<=",) * len(low + high)) if low or high else None


def _unmentioned(inquiry: Inquiry, asked: Node) -> str:
    space = inquiry.space
    mentioned = inquiry.model.layout.variables_in(space.sources) | {*space.laws, *space.loaded, *space.problem.ranges}
    strangers = [name for name in space.bases(asked) if name not in mentioned]
    return f" None of them mentions {strangers[0]}.{did_you_mean(strangers[0], mentioned)}" if strangers else ""
