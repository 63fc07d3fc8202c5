"""A piecewise formula as a book lists it: one formula for each region of some points, with no case nested or empty."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

import sympy

from symbayes.algebra.arithmetic import replaced, sum_of
from symbayes.algebra.bridge import Expr, piecewise, settled
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.integrals import Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kinks import Kink, comparisons_in, first_kink
from symbayes.algebra.integrals.tidying import shortest
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, holds, is_integer, sign, strict_sign

_MOST_CASES = 200
_INFINITE = (sympy.zoo, sympy.nan, sympy.oo, -sympy.oo)


class Case(NamedTuple):
    value: Expr
    conditions: tuple[Fact, ...]  # each with > or >=


def solved(fact: Fact, points: Sequence[Expr]) -> Expr:
    """The relation, with a point alone on its left if it is a bound on one."""
    strict = fact.op == ">"
    for point in points:
        if (slope := slope_of(fact.expr, point)) is not None and slope in (1, -1):
            kind = (sympy.Gt if strict else sympy.Ge) if slope == 1 else (sympy.Lt if strict else sympy.Le)
            return kind(point, shortest(point - slope * fact.expr), evaluate=False)
    below = sum_of(*(-term for term in sympy.Add.make_args(fact.expr) if term.could_extract_minus_sign()))
    return (sympy.Gt if strict else sympy.Ge)(fact.expr + below, below, evaluate=False)


def _with_equations(relations: list[Expr]) -> Iterator[Expr]:
    gaps = [fact_of(each).expr for each in relations]
    for relation, gap in zip(relations, gaps, strict=True):
        if -gap not in gaps:
            yield relation
        elif gaps.index(gap) < gaps.index(-gap):
            yield sympy.Eq(*relation.args, evaluate=False)


def _at(value: Expr, gap: Expr, points: Sequence[Expr]) -> Expr | None:
    """The value where a bound on a point is met, if it has one there."""
    for point in points:
        if (slope := slope_of(gap, point)) is not None and slope in (1, -1):
            there = replaced(value, {point: point - slope * gap})
            return None if there.has(*_INFINITE) else there
    return None


def _is_finite_at(value: Expr, gap: Expr, points: Sequence[Expr]) -> bool:
    there = _at(value, gap, points)
    return there is not None and not any(power.base == 0 for power in there.atoms(sympy.Pow))


@dataclass(frozen=True, slots=True)
class Regions:
    """Conditions are solved for the `points`. In those that are `dense` the formula is a density, so that its value
    on a boundary does not matter."""

    points: Sequence[Expr]
    facts: Facts
    dense: Collection[Expr] = ()

    def cases(self, expr: Expr) -> list[Case]:
        """They do not overlap, and rise with the points. A density's are open. Raises Unworkable."""
        found = list(islice(self._split(expr, (), self.facts), _MOST_CASES))
        if len(found) == _MOST_CASES:
            raise Unworkable("the answer has too many cases")
        return list(map(self._plainest, self._merged(found))) if found[1:] else found

    def support(self, cases: Sequence[Case]) -> list[tuple[Fact, ...]]:
        """The regions in which the value is not 0, as few as can be."""
        ones = [Case(sympy.S.One, each.conditions) for each in cases if each.value != 0]
        return [self._plainest(each).conditions for each in self._merged(ones)]

    def piecewise(self, cases: Sequence[Case]) -> Expr:
        """A density takes in each boundary at which it is finite."""
        zeros = [each for each in cases if each.value == 0]
        is_staircase = len(zeros) == 1 and len(cases) > 2 and not self.dense
        shown = list(cases) if is_staircase or not zeros else [*(each for each in cases if each.value != 0), zeros[0]]
        pieces, closed = [], dict[Expr, Facts]()
        for value, conditions in shown[:-1]:
            relations, fixed = [], [each for each in conditions if not self._is_loose(each.expr)]
            for fact in conditions:
                rival = closed.get(-fact.expr)
                is_taken = rival is not None and all(holds(each, rival) is not False for each in fixed)
                if self._is_loose(fact.expr) and not is_taken and _is_finite_at(value, fact.expr, self.points):
                    closed[(fact := Fact(fact.expr, ">=")).expr] = self.facts.plus(fixed)
                relations.append(solved(fact, self.points))
            pieces.append((value, sympy.And(*_with_equations(relations))))
        return piecewise(*pieces, (shown[-1].value, sympy.true))

    def flattened(self, expr: Expr) -> Expr:
        """The same formula with its cases side by side, unless that is much longer."""
        if next(comparisons_in(expr), None) is not None:
            with suppress(Unworkable):
                flat = self.piecewise(self.cases(expr))
                return flat if size(flat) <= 2 * size(expr) else expr
        return expr

    def _split(self, expr: Expr, conditions: tuple[Fact, ...], known: Facts) -> Iterator[Case]:
        tests = list(comparisons_in(expr))
        truths = ((test, holds(fact_of(test), known)) for test in tests)
        if decided := {test: sympy.S(truth) for test, truth in truths if truth is not None}:
            yield from self._split(settled(expr, decided), conditions, known)
            return
        if not tests:
            yield Case(tidy(_without_extremes(expr, known), known), conditions)
            return
        gap, sides = self._sides(expr, tests[0], known)
        if gap is None:
            yield from self._split(sides.at, conditions, known)
            return
        for value, more in self._parts(gap, sides, sign(gap, known).possible):
            yield from self._split(value, (*conditions, *more), known.plus(more))

    def _sides(self, expr: Expr, test: Expr, known: Facts) -> tuple[Expr | None, Kink]:
        """What decides the test, and the formula where that is negative, zero and positive."""
        for point in (each for each in self.points if test.has(each)):
            with suppress(Unworkable):
                if kink := first_kink(expr, point, known, within=test):
                    return None if kink.point is None else point - kink.point, kink
            break
        forms = (settled(expr, {test: test.func(sympy.S(side), sympy.S.Zero)}) for side in (-1, 0, 1))
        return test.lhs - test.rhs, Kink(None, *forms)

    def _parts(self, gap: Expr, sides: Kink, signs: frozenset[int]) -> Iterator[tuple[Expr, tuple[Fact, ...]]]:
        has_edge = 0 in signs and (signs == {0} or not self._is_loose(gap))
        owners = (way for way, side in ((-1, sides.before), (1, sides.after)) if way in signs and side == sides.at)
        owner = next(owners, 0) if has_edge else None

        def beyond(way: int) -> tuple[Fact]:
            if owner != way and is_integer(gap, self.facts):
                return (Fact(way * gap - 1, ">="),)
            return (Fact(way * gap, ">=" if owner == way else ">"),)

        if -1 in signs:
            yield sides.before, beyond(-1)
        if owner == 0:
            yield sides.at, (Fact(gap, ">="), Fact(-gap, ">="))
        if 1 in signs:
            yield sides.after, beyond(1)

    def _merged(self, cases: list[Case], apart: set[frozenset[Case]] | None = None) -> list[Case]:
        """`apart` has the pairs that were tried already."""
        apart = set() if apart is None else apart
        pairs = combinations(enumerate(cases), 2)
        for (j, first), (k, second) in sorted(pairs, key=lambda pair: pair[0][1].value != pair[1][1].value):
            if (pair := frozenset((first, second))) in apart:
                continue
            apart.add(pair)
            for kept, lost in ((first, second), (second, first)):
                if self._agrees(kept.value, lost) and (union := self._union(first, second)) is not None:
                    return self._merged(
                        [*cases[:j], Case(kept.value, union), *cases[j + 1 : k], *cases[k + 1 :]], apart
                    )
        return cases

    def _agrees(self, value: Expr, case: Case) -> bool:
        """Whether a formula gives the case's values: as a formula, or at each of the few points that the case has."""
        if value == case.value:
            return True
        known = self.facts.plus(case.conditions)
        for gap in (each.expr - int(each.op == ">") for each in case.conditions if not self._is_loose(each.expr)):
            is_whole = is_integer(gap, known)
            if sign(gap, known).nonnegative and sign(2 * is_whole - gap, known).nonnegative:
                places = (gap - k for k in range(3) if not sign(gap - k, known).nonzero)
                pairs = [[_at(each, place, self.points) for each in (value, case.value)] for place in places]
                return all(a is not None and b is not None and provably_equal(a, b, known) for a, b in pairs)
        return False

    def _implies(self, known: Facts, fact: Fact) -> bool:
        return bool(holds(Fact(fact.expr, ">=") if self._is_loose(fact.expr) else fact, known))

    def _is_loose(self, gap: Expr) -> bool:
        """Whether it makes no difference what holds on this boundary."""
        steps = gap.atoms(sympy.floor, sympy.ceiling, sympy.sign)  # which are level on whole intervals
        return gap.has(*self.dense) and not any(each.has(*self.dense) for each in steps)

    def _union(self, first: Case, second: Case) -> tuple[Fact, ...] | None:
        """The conditions that both meet, if no more than the two cases does."""
        shared: dict[Fact, None] = {}
        for one, other in ((first, second), (second, first)):
            known = self.facts.plus(other.conditions)
            for fact in one.conditions:
                weakest = (each for each in (fact, Fact(fact.expr, ">=")) if self._implies(known, each))
                shared |= dict.fromkeys(list(weakest)[:1])
        hull = self.facts.plus(shared)
        for fact in (each for each in first.conditions if not self._implies(hull, each)):
            beyond = hull.plus([Fact(-fact.expr, ">=" if fact.op == ">" and not self._is_loose(fact.expr) else ">")])
            if not all(self._implies(beyond, each) for each in second.conditions):
                return None
        return tuple(shared)

    def _plainest(self, case: Case) -> Case:
        """Without the conditions that the others imply."""
        kept = list(case.conditions)
        for fact in case.conditions:
            others = [each for each in kept if each != fact]
            kept = others if self._implies(self.facts.plus(others), fact) else kept
        return Case(case.value, tuple(kept))


def _without_extremes(expr: Expr, facts: Facts) -> Expr:
    """With each sign, minimum and maximum that the facts settle replaced by its value."""

    def winner(extreme: Expr) -> Expr:
        way = 1 if isinstance(extreme, sympy.Max) else -1
        best = (a for a in extreme.args if all(sign(way * (a - b), facts).nonnegative for b in extreme.args))
        return next(best, extreme)

    signs = {each: sympy.Integer(way) for each in expr.atoms(sympy.sign) if (way := strict_sign(each.args[0], facts))}
    return expr.xreplace(signs).replace(lambda part: isinstance(part, sympy.Max | sympy.Min), winner)
