"""Claims about where a function is largest. A maximiser is challenged by rivals near and far."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice, permutations
from typing import TypeAlias

from symbayes.errors import LimitError
from symbayes.syntax.evaluation import Environment, Number, Undefined, Unevaluable, close, holds, real, value
from symbayes.syntax.evaluation.comparing import order
from symbayes.syntax.evaluation.evaluator import at, bound_value, kinks, tolerance
from symbayes.syntax.evaluation.numbers import total
from symbayes.syntax.evaluation.search import satisfying
from symbayes.syntax.evaluation.solutions import GRID
from symbayes.syntax.tree import ONE, ArgMax, Group, Node, Rel
from symbayes.syntax.walk import mentions, names
from symbayes.verify.findings import Breach, Finding, unless_undefined
from symbayes.verify.obligation import Obligation
from symbayes.verify.semantics import Semantics

Point: TypeAlias = tuple[Number, ...]

_SEARCHES, _NEAR = 3, Fraction(1, 1000)
_STEPS = (Fraction(1, 10**6), Fraction(1, 20), Fraction(1))


class Landscape:
    """An ArgMax in one environment. With no domain of its own it takes the problem's."""

    def __init__(self, search: ArgMax, semantics: Semantics, env: Environment) -> None:
        self.search, self.env = search, env
        self.names = names(*search.variables)
        self.domain = search.domain or tuple(fact for fact in semantics.facts if mentions(fact, self.names))
        self.allowed = tolerance(search.objective, env)

    def at(self, point: Point) -> Environment:
        env = self.env
        for variable, coordinate in zip(self.search.variables, point, strict=True):
            env = at(variable, coordinate, env)
        return env

    def height(self, point: Point) -> Number | None:
        """None outside the domain."""
        with suppress(LimitError), unless_undefined():
            there = self.at(point)
            if all(holds(fact, there) for fact in self.domain):
                return value(self.search.objective, there)
        return None

    def scattered(self, count: int) -> Iterator[Point]:
        facts = [fact for fact in self.domain if mentions(fact, self.names)]
        for there in islice(satisfying(facts, self.names, {}, self.env.without(self.names), patience=12), count):
            yield tuple(value(variable, there) for variable in self.search.variables)

    def neighbours(self, point: Point, step: Fraction) -> Iterator[Point]:
        """Along each axis, and along the diagonals, which is how one moves on a simplex or a ridge."""
        axes = range(len(point))
        moves = [{k: sign} for k in axes for sign in (1, -1)]
        moves += [{j: 1, k: -1} for j, k in permutations(axes, 2)]
        moves += [{j: sign, k: sign} for j, k in combinations(axes, 2) for sign in (1, -1)]
        return (tuple(total((x, move.get(k, 0) * step)) for k, x in enumerate(point)) for move in moves)

    def rivals(self, point: Point) -> Iterator[Point]:
        for step in _STEPS:
            yield from self.neighbours(point, step)
        yield from self.scattered(6)
        for k, variable in enumerate(self.search.variables):
            corners = kinks(variable, (self.search.objective, *self.domain), self.at(point))
            for other in (*corners, *GRID[:: 1 if len(point) == 1 else 3]):
                yield (*point[:k], other, *point[k + 1 :])

    def summit(self, precision: float = 1e-7) -> Point:
        """The best point that a pattern search finds."""
        start = next(self.scattered(1), None)
        known = [(point, self.height(point)) for point in ((start, *self.rivals(start)) if start else ())]
        known = [(point, height) for point, height in known if height is not None]
        if not known:
            raise Undefined("an empty domain")
        best, top = max(known, key=lambda pair: real(pair[1]))
        step = Fraction(1)
        for _ in range(300):
            for point in self.neighbours(best, step):
                if (height := self.height(point)) is not None and order(height, top) > 0:
                    best, top, step = point, height, step * 2
                    break
            else:
                step /= 4
            if step < precision:
                return best
        raise Undefined("no maximum was found")


def holds_at_the_maximum(equation: Node, conditions: Sequence[Node], semantics: Semantics) -> Finding | None:
    """Its sides differ less than a small step changes them, at a maximum that a search finds inside the range."""

    def summits() -> Iterator[tuple[Landscape, Point]]:
        for env in islice(semantics.environments(conditions, ONE), _SEARCHES):
            land = Landscape(ArgMax(semantics.objective, semantics.unknowns), semantics, env)
            with suppress(Undefined):
                point = tuple(map(real, land.summit(1e-5)))
                if None not in map(land.height, land.neighbours(point, _NEAR)):
                    yield land, point

    if isinstance(equation, Rel) and equation.ops == ("=",):
        left, right = equation.terms
        for land, point in semantics.replayed(("summits", *conditions), summits):
            with suppress(Undefined):
                gap, *others = (
                    real(value(left - right, land.at(each))) for each in (point, *land.neighbours(point, _NEAR))
                )
                if abs(gap) <= max(abs(other - gap) for other in others) + 1e-9:
                    return None
                there = land.at(point)
                return Finding(equation, Breach(there, value(left, there), value(right, there), "at the maximum"))
    return Finding(equation, reason="no maximum was found inside the range")


def maximises(
    formula: Node, search: ArgMax, is_unique: bool, obligation: Obligation, env: Environment
) -> Breach | None:
    land, claimed = Landscape(search, obligation.semantics, env), bound_value(formula, env)
    if isinstance(formula, Group) and formula.brackets != "()":
        raise Unevaluable("a set of maximisers")
    point = claimed if isinstance(claimed, tuple) else (claimed,)
    if len(point) != len(search.variables):
        raise Unevaluable("the maximiser has the wrong number of coordinates")
    top = land.height(point)
    if top is None:
        return Breach(env, claimed, "undefined", "as it lies outside the domain")
    for rival in land.rivals(point):
        height = land.height(rival)
        if height is None:
            continue
        ranking = order(height, top, land.allowed)
        if ranking > 0 or (is_unique and ranking == 0 and not close(rival, point, 1e-3) and not land.allowed):
            if not obligation.semantics.has_densities(land.at(rival)):
                continue
            return Breach(env, claimed, rival if len(rival) > 1 else rival[0], "which does at least as well")
    return None


def same_maximiser(first: ArgMax, second: ArgMax, obligation: Obligation, env: Environment) -> Breach | None:
    if len(first.variables) != len(second.variables):
        raise Unevaluable("maximisers in different variables")
    lands = [Landscape(search, obligation.semantics, env) for search in (first, second)]
    if _rank_alike(lands):
        return None
    for land, other in (lands, lands[::-1]):
        summit = land.summit()
        top = other.height(summit)
        # The other's own summit comes last, as it may have none.
        for rival in chain(other.rivals(summit), map(Landscape.summit, [other])):
            height = None if _is_near(summit, rival) else other.height(rival)
            if height is not None and (top is None or order(height, top, 1e-8) > 0):
                return Breach(env, *((summit, rival) if land is lands[0] else (rival, summit)))
    return None


def _is_near(first: Point, second: Point) -> bool:
    return all(abs(real(a) - real(b)) < 1e-4 * (1 + abs(real(a))) for a, b in zip(first, second, strict=True))


def _rank_alike(lands: Sequence[Landscape]) -> bool:
    """One objective is an increasing function of the other, so they have the same maximisers, or none."""
    points = [point for land in lands for point in land.scattered(4)]
    points += [near for point in points[:2] for near in lands[0].neighbours(point, _STEPS[1])]
    points += lands[0].rivals(points[0]) if points and len(points[0]) == 1 else ()
    pairs = [(lands[0].height(point), lands[1].height(point)) for point in points]
    if any((a is None) != (b is None) for a, b in pairs):
        return False
    known = [(a, b) for a, b in pairs if a is not None]
    return len(known) > 2 and all(order(a, c) == order(b, d) for (a, b), (c, d) in combinations(known, 2))
