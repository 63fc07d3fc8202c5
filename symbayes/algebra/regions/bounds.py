"""The exact infimum and supremum of a rational function on a region."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from math import comb, prod

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.regions.line import extremes
from symbayes.algebra.regions.points import points
from symbayes.algebra.regions.region import Block, Region, form_of, linear_in, linked, multiplied_out, sign_of
from symbayes.algebra.simplex import Form, Polyhedron

Candidates = list[Expr]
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
    function = factored(function)
    blocks = [block for block in linked(region.nonnegative, region.unknowns) if moving.intersection(block[0])]
    names, constraints = ([each for block in blocks for each in block[side]] for side in (0, 1))
    found = (
        _by_programming(function, constraints, region)
        or _by_corners(function, blocks, region)
        or _by_calculus(function, constraints, region)
        or _by_faces(function, names, constraints, region)
    )
    return (found, found) if found else _by_duality(function, names, constraints, region)


def _forms(expressions: Sequence[Expr], region: Region) -> list[Form] | None:
    """None unless all are linear in the unknowns, with rational numbers."""
    forms = [form_of(each) for each in expressions]
    return forms if all(atom is None or atom in region.unknowns for form in forms for atom in form) else None


def _by_programming(function: Expr, constraints: list[Expr], region: Region) -> Candidates:
    """A quotient of linear functions on a polyhedron. It is linear once every variable is scaled so that the
    denominator is 1 or -1 (the Charnes–Cooper transformation)."""
    if not (forms := _forms([*sympy.fraction(function), *constraints], region)):
        return []
    top, bottom, *cone = ({"scale" if key is None else key: weight for key, weight in form.items()} for form in forms)
    found = []
    for side in (1, -1):
        level = {**bottom, None: -side}
        scaled = Polyhedron([*cone, {"scale": 1}, level, _times(-1, level)])
        for way in () if scaled.empty else (1, -1):
            best = scaled.maximise(_times(way * side, top))
            found.append(way * (sympy.S(best.value) if best else sympy.oo))
    return found


def _times(factor: int, form: Form) -> Form:
    return {key: factor * weight for key, weight in form.items()}


def _by_corners(function: Expr, blocks: list[Block], region: Region) -> Candidates:
    """Where above and below are linear in a block of unknowns, the quotient is an average of its values at the block's
    corners. Each of those is then bounded over the other blocks."""
    top, bottom = map(multiplied_out, sympy.fraction(function))
    straight = [block for block in blocks if all(linear_in(each, set(block[0])) for each in (top, bottom))]
    corners = [each for block in straight if (each := _corners(*block, region))]
    if not corners or prod(map(len, corners)) > (_MOST_CORNERS if len(corners) == len(blocks) else _MOST_SLICES):
        return []
    chosen = ({name: value for corner in each for name, value in corner.items()} for each in product(*corners))
    pairs = {(top.xreplace(corner), bottom.xreplace(corner)): None for corner in chosen}
    if any(is_zero(below) and not is_zero(above) for above, below in pairs):
        return []
    kept = [(above, below) for above, below in pairs if not is_zero(below)]
    for point in islice(points(region, function.free_symbols), 8 if any(b.free_symbols for _, b in kept) else 1):
        if {1, -1} <= {sign_of(below.xreplace(point)) for _, below in kept}:
            return []
    ranges = [bounds(factored(above / below), region) for above, below in kept]
    are_values = all(ends and ends[0] == ends[1] for ends in ranges)
    return [each for candidates, _ in filter(None, ranges) for each in candidates] if are_values else []


def _corners(names: list[Expr], constraints: list[Expr], region: Region) -> list[dict[Expr, Expr]]:
    """Of a bounded polyhedron; none for any other set."""
    if comb(len(constraints), len(names)) > _MOST_CORNERS or not _is_polytope(names, constraints, region):
        return []
    found = {tuple(corner.items()): corner for _, corner in _basic_solutions(names, constraints)}
    return [corner for corner in found.values() if all(each.xreplace(corner) >= 0 for each in constraints)]


def _is_polytope(names: list[Expr], constraints: list[Expr], region: Region) -> bool:
    polyhedron = Polyhedron(_forms(constraints, region) or [])
    return all(polyhedron.maximise({name: way}) for name in names for way in (1, -1))


def _basic_solutions(names: list[Expr], constraints: list[Expr]) -> Iterator[tuple[sympy.Matrix, dict[Expr, Expr]]]:
    """Each point where as many constraints as there are names vanish, with the inverse of their slopes."""
    slopes, levels = sympy.linear_eq_to_matrix(constraints, names)
    for rows in map(list, combinations(range(len(constraints)), len(names))):
        if slopes[rows, :].det():
            inverse = slopes[rows, :].inv()
            yield inverse, dict(zip(names, inverse * levels[rows, :], strict=True))


def _by_calculus(function: Expr, constraints: list[Expr], region: Region) -> Candidates:
    """A function of one variable, on a line or on the shadow of a polyhedron."""
    x, *others = function.free_symbols
    if others:
        return []
    if any(each.free_symbols != {x} for each in constraints):
        if not (ends := _by_programming(x, constraints, region)):
            return []
        constraints = [gap for gap in (x - min(ends), max(ends) - x) if not gap.has(sympy.oo)]
    is_rational = all(each.is_rational_function(x) for each in constraints)
    nonzero = [each for each in region.nonzero if each.free_symbols == {x}]
    return extremes(function, x, constraints, nonzero) if is_rational else []


def _by_faces(function: Expr, names: list[Expr], constraints: list[Expr], region: Region) -> Candidates:
    """A quadratic, such as a variance, on a polytope. Its extremes are lone stationary points of faces, since a line of
    stationary points keeps its value until it meets a smaller face."""
    is_quadratic = function.free_symbols <= {*names} and function.is_polynomial() and sympy.total_degree(function) == 2
    if not is_quadratic or 2 ** len(constraints) > _MOST_FACES or not _is_polytope(names, constraints, region):
        return []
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


def _by_duality(
    function: Expr, names: list[Expr], constraints: list[Expr], region: Region
) -> tuple[Candidates, Candidates] | None:
    """A linear function where symbols only shift the constraints. Each basic solution that holds the function back
    gives a bound whatever the symbols are, and the tightest of these is reached."""
    scale, rest = sympy.factor_terms(function).as_independent(*names, as_Add=False)
    has_plain_slopes = all(each.diff(name).is_Rational for each in (rest, *constraints) for name in names)
    if comb(len(constraints), len(names)) > _MOST_CORNERS or not has_plain_slopes:
        return None
    slopes = sympy.Matrix([[rest.diff(name) for name in names]])
    bases = [(slopes * inverse, rest.xreplace(corner)) for inverse, corner in _basic_solutions(names, constraints)]
    floors = {multiplied_out(value) for prices, value in bases if min(prices) >= 0}
    ceilings = {multiplied_out(value) for prices, value in bases if max(prices) <= 0}
    ends = [scale * sympy.Max(*floors)], [scale * sympy.Min(*ceilings)]
    ways = {sign_of(scale.xreplace(point)) for point in islice(points(region, scale.free_symbols), 8)}
    return None if not floors or not ceilings or len(ways) != 1 else ends if 1 in ways else (ends[1], ends[0])
