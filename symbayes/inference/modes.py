"""Where a density or a mass function is greatest: in each of its pieces by the maximiser, and then among those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy

from symbayes import estimation
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.signs import Fact, Facts, essential, sign
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.builder import Builder, NoAnswer, unsolved
from symbayes.derivation.result import Status
from symbayes.derivation.step import Step, Table, under
from symbayes.distributions.distribution import bounds_of
from symbayes.distributions.pieces import POINT, Piece, Row, pieces_of
from symbayes.model.families.law import Law
from symbayes.syntax.decimals import decimal
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Name, Node, call
from symbayes.syntax.walk import names


class Peak(NamedTuple):
    place: Expr
    height: Expr
    ties: estimation.Ties | None = None  # all the places of this height in its piece


_MOST_ROWS = 13


class NoFormula(Exception):
    """The mode is left to a numeric search."""

    def __init__(self, found: estimation.Maximum) -> None:
        super().__init__(found)
        self.found = found


def mode_in(work: Builder, rows: Sequence[Row], facts: Facts) -> Expr:
    """Of a table."""

    def cells(row: Row) -> tuple[Prose, Prose]:
        is_long = row.mass.is_Rational and row.mass.q > 1000
        return (work.context.tree(row.value),), (decimal(float(row.mass)) if is_long else work.context.neat(row.mass),)

    table = Table((("value",), ("probability",)), tuple(map(cells, rows))) if len(rows) <= _MOST_ROWS else None
    work.add(Step(say("Compare the probabilities of its values."), figure=table))
    return _highest(work, [Peak(*row) for row in rows], facts, "probability")


def mode_of(work: Builder, law: Law, facts: Facts, statistic: Expr) -> Expr:
    """Of a `statistic` that is the law's variable or, for a count, linear in it.

    A density counts as continuous up to each end of a piece. Raises NoAnswer, NoFormula or Unworkable.
    """

    def moved(value: Expr) -> Expr:
        return statistic.xreplace({to_sympy(law.variable): value})

    pieces, noun = pieces_of(law, facts), "probability" if law.discrete else "density"
    peaks = [_peak(work, law, piece, facts, noun, is_alone=not pieces[1:]) for piece in pieces]
    for k, (place, height, ties) in enumerate(peaks):
        peaks[k] = Peak(moved(place), height, ties and replace(ties, values=tuple(map(moved, ties.values))))
    if pieces[1:]:
        work.step(say("Compare the greatest values of the pieces."))
    return _highest(work, peaks, facts.plus(work.needs), noun)


def _peak(work: Builder, law: Law, piece: Piece, facts: Facts, noun: str, is_alone: bool) -> Peak:
    context, x, where = work.context, law.variable, piece.where
    assert isinstance(x, Name)
    if where.low == where.high:
        return Peak(where.low, piece.density.xreplace({POINT: where.low}))
    density = context.tree(piece.density.xreplace({POINT: to_sympy(x)}))
    bounds = (*bounds_of(context, x, where), *[call("integer", x)] * law.discrete)
    known = (*_stated(work, facts), *bounds)
    try:
        found = estimation.maximum_of(context.problem, density, x, known, noun)
    except estimation.Stuck as stuck:
        raise NoAnswer(Status.UNSOLVED, stuck.reason) from None
    work.prefer(found.conditions, facts)
    work.add(*under(bounds, found.steps))
    if found.reason:
        raise NoAnswer(Status.NO_MAXIMUM, say("{} So there is no mode.", found.reason))
    if found.place is None:
        raise NoFormula(found) if is_alone else Unworkable("the maximum of one of its pieces has no closed form")
    if found.ties and found.ties.brackets != "{}" and where.is_bounded:
        work.prefer([Fact(where.high - where.low, ">")], facts)
    return Peak(found.place, sympy.S.One if is_alone else piece.density.xreplace({POINT: found.place}), found.ties)


def _stated(work: Builder, facts: Facts) -> Iterator[Node]:
    """What is known of the constants, as relations."""
    for fact in facts.plus(work.needs).all:
        tree = work.context.tree(fact.expr)
        if names(tree):
            yield call("integer", tree) if fact.op == "integer" else relation_of(fact, Facts(), work.context.order)


def _highest(work: Builder, peaks: Sequence[Peak], facts: Facts, noun: str) -> Expr:
    """By cases where the constants decide it, on condition that there is no tie."""

    def lead(first: Peak, second: Peak) -> Expr:
        return tidy(first.height - second.height, facts)

    tops = [each for each in peaks if not any(sign(lead(other, each), facts).positive for other in peaks)]
    tops = [
        each for each in tops if each.ties or not any(o.ties and lead(o, each) == 0 and _ends_at(o, each) for o in tops)
    ]
    tops = list({(tidy(each.place, facts), tidy(each.height, facts)): each for each in tops}.values())
    gaps = [lead(first, second) for k, first in enumerate(tops) for second in tops[k + 1 :]]
    if all(gap == 0 for gap in gaps) and (gaps or tops[0].ties):
        places = listed(_spoken(work, each) for each in tops)
        raise NoAnswer(Status.NOT_UNIQUE, say("The mode is not unique: the {} is greatest at {}.", noun, places))
    if 0 in gaps or any(each.ties for each in tops):
        raise unsolved("Whether there is one mode or several depends on the constants. Give them values.")
    work.prefer((Fact(gap, "!=") for gap in gaps), facts)
    tests = (sympy.And(*(_above(lead(each, other), facts) for other in tops[k + 1 :])) for k, each in enumerate(tops))
    return sympy.Piecewise(*zip((each.place for each in tops), tests, strict=True))


def _spoken(work: Builder, peak: Peak) -> Prose:
    values = [work.context.neat(each) for each in (peak.ties.values if peak.ties else [peak.place])]
    return say("every value from {} to {}", *values) if peak.ties and peak.ties.brackets != "{}" else listed(values)


def _ends_at(level: Peak, other: Peak) -> bool:
    """Whether a peak is only an end of a level stretch."""
    return level.ties is not None and other.place in level.ties.values


def _above(gap: Expr, facts: Facts) -> Expr:
    return to_sympy(relation_of(Fact(essential(gap, facts), ">"), facts, ()))
