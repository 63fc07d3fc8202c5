"""Seeded points of a region, each checked exactly against its constraints."""

import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions.line import inside, pieces
from symbayes.algebra.regions.region import Region, defined, form_of, fraction, linked, sign_of
from symbayes.algebra.simplex import Form, deepest, evaluate

Point = dict[Expr, Expr]
_FAILURES = 40


def points(region: Region, wanted: Iterable[Expr] = (), seed: int = 0) -> Iterator[Point]:
    """Point for the region's variables and for those `wanted`. It ends when many tries in a row have failed."""
    chance = random.Random(seed)
    constraints = (*region.nonnegative, *region.nonzero, *region.whole, *region.solved.values())
    free = {*wanted, *region.unknowns, *(name for each in constraints for name in each.free_symbols)}
    free -= region.solved.keys()
    failures = 0
    while failures < _FAILURES:
        point: Point = {}
        for names, group in linked(region.nonnegative, free):
            tries = (_point(names, group, region.whole, chance) for _ in range(5))
            point |= next(filter(None, tries), {})
        if len(point) == len(free) and region.at(point):
            failures = 0
            yield point | {name: region.reduce(name).xreplace(point) for name in region.solved}
        else:
            failures += 1


def has_point(region: Region) -> bool:
    """Whether a region is shown not to be empty. For linear constraints, having solved them shows that."""
    is_linear = all(atom is None or atom.is_Symbol for each in region.nonnegative for atom in form_of(each))
    return (is_linear and not region.whole) or next(points(region), None) is not None


def _point(names: list[Expr], constraints: list[Expr], whole: Sequence[Expr], chance: random.Random) -> Point | None:
    """Fixes the variables that are whole or not linear, one at a time. What is left is a polyhedron."""
    point: Point = {}
    while True:
        forms = [_rounded(each) for each in constraints]
        straight = [form for form in forms if all(atom is None or atom.is_Symbol for atom in form)]
        guess = _wander([name for name in names if name not in point], straight, chance)
        if guess is None:
            return None
        bent = {name for form in forms for atom in form if atom and not atom.is_Symbol for name in atom.free_symbols}
        waiting = [name for name in guess if name in whole] or [name for name in guess if name in bent]
        if not waiting:
            return point | guess
        name = chance.choice(waiting)
        if name in whole:
            guess[name] = sympy.ceiling(guess[name]) + chance.choice((0, 0, 1, 2, 3, -1))
        elif own := [each for each in constraints if each.free_symbols == {name}]:
            guess[name] = _on_line(name, own, guess[name], chance)
        point[name] = guess[name]
        constraints = [each.xreplace(point) for each in constraints]
        if not all(map(defined, constraints)):
            return None


def _on_line(name: Expr, constraints: list[Expr], guess: Expr, chance: random.Random) -> Expr:
    values = [each.xreplace({name: guess}) for each in constraints]
    if all(defined(value) and sign_of(value) > 0 for value in values):
        return guess
    try:
        found = pieces(name, constraints)
    except Unworkable:
        return guess
    found = [(low, high) for low, high in found if low != high] or found
    return inside(*chance.choice(found), chance.randint(5, 96)) if found else guess


def _rounded(expr: Expr) -> Form:
    """With irrational coefficients as fractions nearby. The point found is checked against the true ones."""
    form: Form = {}
    for atom, scale in form_of(expr).items():
        is_constant = atom is None or atom.is_number
        number, rest = (atom or 1, None) if is_constant else atom.as_independent(*atom.free_symbols, as_Add=False)
        form[rest] = form.get(rest, 0) + scale * (1 if number == 1 else Fraction(str(sympy.N(number, 30))))
    return {atom: scale for atom, scale in form.items() if scale}


def _wander(names: list[Expr], forms: list[Form], chance: random.Random) -> Point | None:
    """From the middle of a polyhedron, each variable in turn moves to a random place that the others allow."""
    middle = deepest(forms)
    if middle.value < 0:
        return None
    point = middle.point
    slacks = [evaluate(form, point) for form in forms]
    for name in chance.sample(names, len(names)):
        here = point.get(name, Fraction(0))
        ends = [(k, form[name], here - slacks[k] / form[name]) for k, form in enumerate(forms) if name in form]
        low = max((end for _, slope, end in ends if slope > 0), default=-sympy.oo)
        high = min((end for _, slope, end in ends if slope < 0), default=sympy.oo)
        point[name] = fraction(inside(sympy.S(low), sympy.S(high), chance.randint(5, 96)))
        for k, slope, _ in ends:
            slacks[k] += slope * (point[name] - here)
    return {name: sympy.S(point[name]) for name in names}
