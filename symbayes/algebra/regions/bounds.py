"""The exact infimum and supremum of a rational function on a region."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice, product
from math import comb, prod

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.regions.line import extremes
from symbayes.algebra.regions.points import points
from symbayes.algebra.regions.region import Region, form_of, linear_in, linked, multiplied_out, sign_of
from symbayes.algebra.simplex import Form, Polyhedron, evaluate

Candidates = list[Expr]
Group = tuple[set[Expr], list[Expr]]
_MOST_CORNERS = 4096
_MOST_SLICES = 64  # corners, where each leaves a function of other unknowns
_MOST_FACES = 512


def bounds(function: Expr, region: Region) -> tuple[Candidates, Candidates] | None:
    """Values whose least is the infimum, and values whose greatest is the supremum; None if no method applies."""
    moving = function.free_symbols & region.unknowns
    if not moving:
        return [function], [function]
    if not function.is_rational_function(*moving):
        return None
    groups = [group for group in linked(region.nonnegative, region.unknowns) if group[0] & moving]
    groups += [({name}, []) for name in moving.difference(*(names for names, _ in groups))]
    for method in (_by_programming, _by_corners, _by_calculus, _by_faces):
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
    """Where above and below are linear in a group of unknowns, the quotient is an average of its values at the group's
    corners. Each of those is then bounded over the other groups."""
    top, bottom = map(multiplied_out, sympy.fraction(function))
    straight = [group for group in groups if linear_in(top, group[0]) and linear_in(bottom, group[0])]
    corners = [each for group in straight if (each := _corners(group, region))]
    most = _MOST_CORNERS if len(corners) == len(groups) else _MOST_SLICES
    if not corners or prod(map(len, corners)) > most:
        return None
    chosen = ({name: value for corner in each for name, value in corner.items()} for each in product(*corners))
    pairs = {(top.xreplace(corner), bottom.xreplace(corner)): None for corner in chosen}
    if any(is_zero(below) and not is_zero(above) for above, below in pairs):
        return None
    kept = [(above, below) for above, below in pairs if not is_zero(below)]
    for point in islice(points(region, function.free_symbols), 8 if any(b.free_symbols for _, b in kept) else 1):
        if {1, -1} <= {sign_of(below.xreplace(point)) for _, below in kept}:
            return None
    ranges = [bounds(factored(above / below), region) for above, below in kept]
    if not all(ends and ends[0] == ends[1] for ends in ranges):
        return None
    return [each for candidates, _ in filter(None, ranges) for each in candidates]


def _corners(group: Group, region: Region) -> list[dict[Expr, Expr]]:
    """Of a bounded polyhedron; none for any other set."""
    names, constraints = sorted(group[0], key=str), group[1]
    if comb(len(constraints), len(names)) > _MOST_CORNERS or not _is_polytope(names, constraints, region):
        return []
    found = {tuple(corner.items()): corner for _, corner in _meetings(names, constraints)}
    return [corner for corner in found.values() if all(each.xreplace(corner) >= 0 for each in constraints)]


def _is_polytope(names: list[Expr], constraints: list[Expr], region: Region) -> bool:
    if not (forms := _forms(constraints, region)):
        return False
    polyhedron = Polyhedron(forms)
    return all(polyhedron.maximise({name: Fraction(way)}) for name in names for way in (1, -1))


def _meetings(names: list[Expr], constraints: list[Expr]) -> Iterator[tuple[sympy.Matrix, dict[Expr, Expr]]]:
    """Each point where as many constraints as there are names vanish, with the inverse of their slopes."""
    slopes, levels = sympy.linear_eq_to_matrix(constraints, names)
    for rows in combinations(range(len(constraints)), len(names)):
        square = slopes[list(rows), :]
        if square.det():
            inverse = square.inv()
            yield inverse, dict(zip(names, inverse * levels[list(rows), :], strict=True))


def _by_faces(function: Expr, groups: list[Group], region: Region) -> Candidates | None:
    """A quadratic, such as a variance, on a polytope. Its extremes are lone stationary points of faces, since a line of
    stationary points keeps its value until it meets a smaller face."""
    names, constraints = _together(groups)
    is_quadratic = function.is_polynomial() and sympy.total_degree(function) == 2
    if not is_quadratic or not function.free_symbols <= set(names) or 2 ** len(constraints) > _MOST_FACES:
        return None
    if not _is_polytope(names, constraints, region):
        return None
    found = []
    for face in (each for size in range(len(names) + 1) for each in combinations(constraints, size)):
        prices = {each: sympy.Dummy() for each in face}
        lagrangian = multiplied_out(function + sum(price * each for each, price in prices.items()))
        variables = [*names, *prices.values()]
        for solution in sympy.linsolve([lagrangian.diff(each) for each in variables], variables):
            point = dict(zip(variables, solution, strict=True))
            if not solution.free_symbols and all(each.xreplace(point) >= 0 for each in constraints):
                found.append(function.xreplace(point))
    return found


def _together(groups: list[Group]) -> tuple[list[Expr], list[Expr]]:
    names = sorted({name for members, _ in groups for name in members}, key=str)
    return names, [each for _, group in groups for each in group]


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
    names, constraints = _together(groups)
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
