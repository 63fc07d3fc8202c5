"""What the facts say of a formula: one value, a range of values, or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions import Region, bounds, points
from symbayes.algebra.regions.line import ascending
from symbayes.algebra.regions.region import defined, sign_of
from symbayes.algebra.signs import Facts, sign
from symbayes.derivation.result import Status
from symbayes.probability.credal.exact import Quantity, lowest_terms, quantity
from symbayes.probability.credal.model import Model
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.tree import Node

Case = tuple[Region, Quantity]
_TRIES = 6


@dataclass(frozen=True, slots=True)
class Finding:
    status: Status
    cases: tuple[Case, ...] = ()  # the formula in each region's free unknowns
    value: Quantity = None
    bounds: tuple[Quantity, Quantity] | None = None
    examples: tuple[Quantity, ...] = ()  # values that it can take, where its bounds are not known
    why_undefined: str = ""


def settle(model: Model, formula: Node) -> Finding:
    """Over the distributions that satisfy the facts and give the formula a value. Raises Unworkable."""
    cases, why = [], ""
    for region in model.regions:
        try:
            cases.append((region, model.quantity(formula, region)))
        except Undefined as reason:
            why = str(reason)
    if not cases:
        return Finding(Status.UNDEFINED, why_undefined=why)
    found = Finding(Status.DETERMINED, tuple(cases), cases[0][1])
    if all(is_known(value, region) and lowest_terms(value - found.value) == 0 for region, value in cases):
        return found
    if len(cases) > 1 and any(sympy.S(value).free_symbols - region.unknowns for region, value in cases):
        raise Unworkable("the facts have several solutions, and which of them hold depends on the symbols")
    ranges = [bounds(sympy.S(value), region) for region, value in cases]
    if not all(ranges):
        return replace(found, status=Status.UNDETERMINED, value=None, examples=_two_values(cases))
    floors, ceilings = ([each for ends in filter(None, ranges) for each in ends[side]] for side in (0, 1))
    low, high = _extreme(floors, -1, model.space.known), _extreme(ceilings, 1, model.space.known)
    if low == high or (sympy.S(high - low).is_finite and lowest_terms(high - low) == 0):
        return replace(found, value=low)
    return replace(found, status=Status.UNDETERMINED, value=None, bounds=(low, high))


def is_known(value: Quantity, region: Region) -> bool:
    return isinstance(value, Fraction) or value.free_symbols.isdisjoint(region.unknowns)


def _extreme(candidates: Sequence[Expr], way: int, facts: Facts) -> Quantity:
    if all(each.is_number for each in candidates):
        return quantity((max if way > 0 else min)(candidates, key=ascending))
    kept: list[Expr] = []
    for each in candidates:
        if not any(sign(way * (other - each), facts).nonnegative for other in kept):
            kept = [*(other for other in kept if not sign(way * (each - other), facts).nonnegative), each]
    return quantity((sympy.Max if way > 0 else sympy.Min)(*kept, evaluate=False) if kept[1:] else kept[0])


def _two_values(cases: Sequence[Case]) -> tuple[Quantity, Quantity]:
    """At the same values of the symbols."""
    seen: list[Expr] = []
    for region, value in cases:
        value = sympy.S(value)
        first = next(points(region, value.free_symbols), {})
        symbols = {name: number for name, number in first.items() if name not in region.unknowns}
        nonnegative = tuple(each.xreplace(symbols) for each in region.nonnegative)
        nonzero = tuple(each.xreplace(symbols) for each in region.nonzero)
        for point in islice(points(replace(region, nonnegative=nonnegative, nonzero=nonzero), seed=1), _TRIES):
            if defined(number := value.xreplace({**point, **symbols})) and number.is_number:
                if seen and sign_of(number - seen[0]):
                    return quantity(seen[0]), quantity(number)
                seen.append(number)
    raise Unworkable("the facts are not linear, and symbayes cannot tell whether they settle this")
