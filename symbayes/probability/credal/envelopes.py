"""The lower and upper envelope of a formula over a credal set: one value, a range of values, or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.intervals import tightest
from symbayes.algebra.regions import Region, bounds, points
from symbayes.algebra.regions.line import ascending
from symbayes.algebra.regions.region import defined, sign_of
from symbayes.algebra.signs import Facts
from symbayes.derivation.result import Status
from symbayes.probability.credal.credal_set import CredalSet
from symbayes.probability.credal.exact import Quantity, lowest_terms, quantity
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.tree import Node

Piece = tuple[Region, Quantity]
_TRIES = 6


@dataclass(frozen=True, slots=True)
class Envelope:
    status: Status
    pieces: tuple[Piece, ...] = ()  # the formula in each region's free unknowns
    value: Quantity = None
    bounds: tuple[Quantity, Quantity] | None = None
    examples: tuple[Quantity, ...] = ()  # values that it can take, where its bounds are not known
    why_undefined: str = ""


def envelope_of(credal: CredalSet, formula: Node) -> Envelope:
    """Over the distributions that satisfy the facts and give the formula a value. Raises Unworkable."""
    pieces, why = [], ""
    for region in credal.regions:
        try:
            pieces.append((region, credal.quantity(formula, region)))
        except Undefined as reason:
            why = str(reason)
    if not pieces:
        return Envelope(Status.UNDEFINED, why_undefined=why)
    found = Envelope(Status.DETERMINED, tuple(pieces), pieces[0][1])
    if all(is_known(value, region) and lowest_terms(value - found.value) == 0 for region, value in pieces):
        return found
    if len(pieces) > 1 and any(sympy.S(value).free_symbols - region.unknowns for region, value in pieces):
        raise Unworkable("the facts have several solutions, and which of them hold depends on the symbols")
    ranges = [bounds(sympy.S(value), region) for region, value in pieces]
    if not all(ranges):
        return replace(found, status=Status.UNDETERMINED, value=None, examples=_two_values(pieces))
    floors, ceilings = ([each for ends in filter(None, ranges) for each in ends[side]] for side in (0, 1))
    low, high = _extreme(floors, -1, credal.space.known), _extreme(ceilings, 1, credal.space.known)
    if low == high or (sympy.S(high - low).is_finite and lowest_terms(high - low) == 0):
        return replace(found, value=low)
    return replace(found, status=Status.UNDETERMINED, value=None, bounds=(low, high))


def is_known(value: Quantity, region: Region) -> bool:
    return isinstance(value, Fraction) or value.free_symbols.isdisjoint(region.unknowns)


def _extreme(candidates: Sequence[Expr], way: int, facts: Facts) -> Quantity:
    if all(each.is_number for each in candidates):
        return quantity((max if way > 0 else min)(candidates, key=ascending))
    return way * sympy.oo if way * sympy.oo in candidates else quantity(tightest(list(candidates), way, facts))


def _two_values(pieces: Sequence[Piece]) -> tuple[Quantity, Quantity]:
    """At the same values of the symbols."""
    seen: list[Expr] = []
    for region, value in pieces:
        value = sympy.S(value)
        first = next(points(region, value.free_symbols), {})
        symbols = {name: number for name, number in first.items() if name not in region.unknowns}
        for point in islice(points(region.at(symbols) or region, seed=1), _TRIES):
            if defined(number := value.xreplace({**point, **symbols})) and number.is_number:
                if seen and sign_of(number - seen[0]):
                    return quantity(seen[0]), quantity(number)
                seen.append(number)
    raise Unworkable("the facts are not linear, and symbayes cannot tell whether they settle this")
