"""The solutions of one equation in one variable, found by evaluation alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise

from symbayes.errors import LimitError
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, holds, real, value
from symbayes.syntax.evaluation.evaluator import at, roots
from symbayes.syntax.evaluation.numbers import exact
from symbayes.syntax.tree import Node, Rel

_POSITIVE = "1/1000000 1/1000 1/40 1/11 2/9 6/17 10/19 5/7 8/9 99/100 101/100 10/7 16/7 25/7 37/7 60/7 15 41 201 10001"
GRID = tuple(sorted(sign * Fraction(size) for size in _POSITIVE.split() for sign in (1, -1)))


def solutions(equation: Rel, variable: Node, env: Environment) -> Iterator[Number]:
    """Those that a linear guess or a change of sign reveals; positive ones come first."""
    gap = equation.terms[0] - equation.terms[1]

    def height(point: Number) -> Number | None:
        try:
            return real(value(gap, at(variable, point, env)))
        except (Undefined, LimitError):
            return None

    def solves(point: Number) -> bool:
        return height(point) is not None and holds(equation, at(variable, point, env))

    guesses = list(filter(solves, roots(gap, variable, env)))
    yield from guesses
    if guesses and guesses[0] not in (1, 2):  # it fits a third point, so the equation is linear
        return
    yield from filter(solves, (Fraction(0), Fraction(1)))
    for half in (GRID[len(GRID) // 2 - 1 :], GRID[len(GRID) // 2 - 1 :: -1]):
        for (a, first), (b, second) in pairwise((point, height(point)) for point in half):
            if first is not None and second is not None and first * second <= 0:
                root = crossing(height, real(a), first, real(b), second)
                if root is not None:
                    simple = exact(root).limit_denominator(10**6)
                    yield simple if abs(root - real(simple)) < 1e-20 and solves(simple) else root


def crossing(height: Callable[[Number], Number], a: Number, first: Number, b: Number, second: Number) -> Number | None:
    """The zero between two points of opposite sign, by the Illinois method; None at a pole or a jump."""
    if MP.isinf(first) or MP.isinf(second):
        return None
    scale = min(abs(first), abs(second))
    if not scale:
        return b if first else a
    for step in range(70):
        middle = (a + b) / 2 if step < 3 else b - second * (b - a) / (second - first)
        between = height(middle)
        if between is None or MP.isinf(between) or (step > 12 and abs(between) > 100 * scale):
            return None
        if not between or abs(middle - b) < 1e-47 * abs(b):
            return middle if abs(between) < 1e-6 * scale else None
        if between * second < 0:
            a, first = b, second
        elif step >= 3:
            first /= 2
        b, second = middle, between
    return b if abs(second) < 1e-12 * scale else None
