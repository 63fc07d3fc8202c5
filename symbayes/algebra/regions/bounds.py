"""The exact infimum and supremum of a rational function on a region."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice, product
from math import comb, prod

import sympy

from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.regions.line import extremes
from symbayes.algebra.regions.points import points
from symbayes.algebra.regions.region import Region, form_of, linear_in, linked, multiplied_out, sign_of
from symbayes.algebra.simplex import Form, Polyhedron, evaluate
from symbayes.notation.bridge import Expr

Candidates = list[Expr]
Group = tuple[set[Expr], list[Expr]]
_MOST_CORNERS = 4096


def bounds(function: Expr, region: Region) -> tuple[Candidates, Candidates] | None:
    """Values whose least is the infimum, and values whose greatest is the supremum; None if no method applies."""
    moving = function.free_symbols & region.unknowns
    if not moving:
        return [function], [function]
    if not function.is_rational_function(*moving):
        return None
    groups = [group for group in linked(region.nonnegative, region.unknowns) if group[0] & moving]
    groups += [({name}, []) for name in moving.difference(*(names for names, _ in groups))]
    for method in (_by_programming, _by_corners, _by_calculus):
        if found := method(factored(function), groups, region):
            return found, found
    return _by_duality(factored(function), groups, region)


def _forms(expressions: Sequence[Expr], region: Region) -> list[Form] | None:
    """None unless all are linear in the unknowns, with rational numbers."""
    forms = [form_of(each) for each in expressions]
    return forms if all(atom is None or atom in region.unknowns for form in forms for atom in form) else None


def _by_programming(function: Expr, groups: list[Group], region: Region) -> Candidates | None:
    """A quotient of linear functions on a polyhedron."""
    forms = _forms([*sympy.fraction(function), *(each for _, group in groups for each in group)], region)
    if forms is None:
        return None
    top, bottom, *constraints = forms
    polyhedron = Polyhedron(constraints)
    for way in (1, -1):
        lowest = polyhedron.maximise(_mixed(bottom, -way, {}, 0))
        if lowest is not None and lowest.value <= 0:
            below = _mixed(bottom, way, {}, 0)
            low, high = (_largest_ratio(_mixed(top, side * way, {}, 0), below, polyhedron) for side in (-1, 1))
            return None if low is None or high is None else [-low, high]
    return None


def _largest_ratio(top: Form, bottom: Form, polyhedron: Polyhedron) -> Expr | None:
    """Dinkelbach's method: a ratio r is the largest when top - r·bottom is nowhere positive."""
    best = polyhedron.maximise(bottom)
    while best is not None:
        above, below = evaluate(top, best.point), evaluate(bottom, best.point)
        if not below:
            return sympy.oo
        best = polyhedron.maximise(_mixed(top, 1, bottom, -above / below))
        if best is None and set(bottom) == {None}:
            return sympy.oo
        if best is not None and best.value == 0:
            return sympy.S(above / below)
    return None


def _mixed(first: Form, times: Fraction | int, second: Form, second_times: Fraction | int) -> Form:
    mixed = {key: times * first.get(key, 0) + second_times * second.get(key, 0) for key in {**first, **second}}
    return {key: Fraction(weight) for key, weight in mixed.items() if weight}


def _by_corners(function: Expr, groups: list[Group], region: Region) -> Candidates | None:
    """Above and below linear in each group of unknowns: the quotient is then an average of its values at corners."""
    top, bottom = map(multiplied_out, sympy.fraction(function))
    if any(linear_in(part, names) is None for part in (top, bottom) for names, _ in groups):
        return None
    corners = [_corners(sorted(names, key=str), group, region) for names, group in groups]
    if not 0 < prod(map(len, corners)) <= _MOST_CORNERS:
        return None
    chosen = ({name: value for corner in each for name, value in corner.items()} for each in product(*corners))
    pairs = {(top.xreplace(corner), bottom.xreplace(corner)): None for corner in chosen}
    if any(is_zero(below) and not is_zero(above) for above, below in pairs):
        return None
    kept = [(above, below) for above, below in pairs if not is_zero(below)]
    for point in islice(points(region, function.free_symbols), 8 if any(b.free_symbols for _, b in kept) else 1):
        if {1, -1} <= {sign_of(below.xreplace(point)) for _, below in kept}:
            return None
    return [factored(above / below) for above, below in kept]


def _corners(names: list[Expr], constraints: list[Expr], region: Region) -> list[dict[Expr, Expr]]:
    """Of a bounded polyhedron; none for any other set."""
    forms = _forms(constraints, region)
    if not forms or comb(len(forms), len(names)) > _MOST_CORNERS:
        return []
    polyhedron = Polyhedron(forms)
    if any(polyhedron.maximise({name: Fraction(way)}) is None for name in names for way in (1, -1)):
        return []
    found = {
        tuple(corner.items()): corner
        for _, corner in _meetings(names, constraints)
        if all(each.xreplace(corner) >= 0 for each in constraints)
    }
    return list(found.values())


def _meetings(names: list[Expr], constraints: list[Expr]) -> Iterator[tuple[sympy.Matrix, dict[Expr, Expr]]]:
    """Each point where as many constraints as there are names vanish, with the inverse of their slopes."""
    slopes, levels = sympy.linear_eq_to_matrix(constraints, names)
    for rows in combinations(range(len(constraints)), len(names)):
        square = slopes[list(rows), :]
        if square.det():
            inverse = square.inv()
            yield inverse, dict(zip(names, inverse * levels[list(rows), :], strict=True))


def _by_calculus(function: Expr, groups: list[Group], region: Region) -> Candidates | None:
    """A function of one variable, on a line or on the shadow of a polyhedron."""
    if len(function.free_symbols) > 1:
        return None
    (x,), ((_, constraints),) = function.free_symbols, groups
    if any(each.free_symbols != {x} for each in constraints):
        if (ends := _by_programming(x, groups, region)) is None:
            return None
        constraints = [gap for gap in (x - ends[0], ends[1] - x) if not gap.has(sympy.oo, -sympy.oo)]
    if not all(each.is_rational_function(x) for each in constraints):
        return None
    return extremes(function, x, constraints, [each for each in region.nonzero if each.free_symbols == {x}])


def _by_duality(function: Expr, groups: list[Group], region: Region) -> tuple[Candidates, Candidates] | None:
    """A linear function where symbols only shift the constraints. Each meeting of constraints that holds the function
    back gives a bound whatever the symbols are, and the tightest of these is reached."""
    names = sorted({name for members, _ in groups for name in members}, key=str)
    constraints = [each for _, group in groups for each in group]
    lines = [linear_in(each, set(names)) for each in constraints]
    scale, rest = sympy.factor_terms(function).as_independent(*names, as_Add=False)
    objective = linear_in(rest, set(names))
    if comb(len(constraints), len(names)) > _MOST_CORNERS or not all(
        line and all(line[name].is_Rational for name in line if name is not None) for line in (*lines, objective)
    ):
        return None
    slopes = sympy.Matrix([[rest.diff(name) for name in names]])
    floors, ceilings = set(), set()
    for inverse, corner in _meetings(names, constraints):
        prices, value = slopes * inverse, multiplied_out(rest.xreplace(corner))
        if all(price >= 0 for price in prices):
            floors.add(value)
        if all(price <= 0 for price in prices):
            ceilings.add(value)
    ends = [scale * sympy.Max(*floors)], [scale * sympy.Min(*ceilings)]
    ways = {sign_of(scale.xreplace(point)) for point in islice(points(region, scale.free_symbols), 8)}
    return None if not floors or not ceilings or len(ways) != 1 else ends if 1 in ways else (ends[1], ends[0])
