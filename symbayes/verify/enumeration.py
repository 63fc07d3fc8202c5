"""Integrands in exact numbers: their outcomes where those are few, and a test of whether they converge."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

from symbayes.errors import LimitError
from symbayes.model.families.densities import pieces
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, Value, close, holds, real
from symbayes.syntax.evaluation.evaluator import at, bound_value, kinks, roots
from symbayes.syntax.evaluation.functions import FUNCTIONS
from symbayes.syntax.evaluation.numbers import ONE, as_number, product, quotient, total
from symbayes.syntax.tree import Derivative, Div, Node, Num, Operator, Pow, multiply
from symbayes.syntax.walk import names, walk
from symbayes.verify.network import Integrand, Nonexistent, Vertex

Outcomes: TypeAlias = list[tuple[Environment, Number]]

_MOST_OUTCOMES = 400
_NEARNESS = tuple(Fraction(1, 10**digits) for digits in (8, 16, 24))


def pinned(integrand: Integrand, outer: Environment) -> Environment:
    env = outer
    for cell, point in integrand.pins:
        env = at(cell, bound_value(point, outer), env)
    return env


def outcomes(integrand: Integrand, env: Environment, rows: dict[object, Any]) -> Outcomes | None:
    """Each with its weight, or None if they are too many. `rows` keeps each cell's masses given its parents."""
    if not all(vertex.law.discrete for vertex in integrand.free):
        return None
    found = [(pinned(integrand, env), ONE)]
    for vertex in integrand.vertices:
        cells = vertex.parents + (vertex.cell,) * (vertex not in integrand.free)
        longer: Outcomes = []
        for there, weight in found:
            key = vertex, *(bound_value(cell, there) for cell in cells), *map(there.values.get, vertex.constants)
            if key not in rows:
                rows[key] = _row(vertex, there, vertex in integrand.free)
            if rows[key] is None or len(longer) + len(rows[key]) > _MOST_OUTCOMES:
                return None
            longer += [(at(vertex.cell, point, there), product((weight, mass))) for point, mass in rows[key]]
        found = longer
    sides = [(left, bound_value(right, env)) for left, right in integrand.equations]
    return [
        (there, product((weight, *(bound_value(factor, there) for factor in integrand.factors))))
        for there, weight in found
        if all(bound_value(condition, there) for condition in integrand.conditions)
        and all(close(bound_value(left, there), right) for left, right in sides)
    ]


def _row(vertex: Vertex, env: Environment, is_free: bool) -> list[tuple[Value, Number]] | None:
    points = [bound_value(each, env) for each in vertex.values]
    if not is_free:
        own = bound_value(vertex.cell, env)
        points = [own] if not points or any(close(own, each) for each in points) else []
    elif not points:
        for low, high in pieces(vertex.cell, vertex.support, env):
            if real(high) - real(low) > _MOST_OUTCOMES:
                return None
            points += map(Fraction, range(int(FUNCTIONS["ceil"](low)), int(FUNCTIONS["floor"](high)) + 1))
    row = []
    for point in points:
        there = at(vertex.cell, point, env)
        if all(holds(fact, there) for fact in vertex.support) and (mass := bound_value(vertex.density, there)):
            if mass < 0:
                raise Nonexistent("a density is negative")
            row.append((point, mass))
    return row


def moment(operator: Operator, weighted: Outcomes) -> Number:
    if not (mass := total(weight for _, weight in weighted)):
        raise Nonexistent("a condition has probability zero")

    def mean(*columns: list[Number]) -> Number:
        return quotient(total(map(product, zip((weight for _, weight in weighted), *columns, strict=True))), mass)

    try:
        columns = [[as_number(bound_value(arg, there)) for there, _ in weighted] for arg in operator.args]
    except Undefined as error:
        raise error if isinstance(error, Unevaluable) else Nonexistent(f"some outcome gives {error}") from None
    if operator.name == "E":
        return mean(*columns)
    centred = [[total((each, shift)) for each in column] for column in columns for shift in (-mean(column),)]
    return mean(centred[0], centred[-1])


def diverges(body: Node, integrand: Integrand, typical: Environment) -> bool:
    """Whether it does along one cell, with the others at a typical outcome. By Fubini's theorem the whole then does.

    It is followed towards each end and pole, where its weight on a logarithmic scale must fall or start to.
    """
    term, limits = multiply((body, *integrand.densities)), (*integrand.supports, *integrand.conditions)

    def log_weight(cell: Node, point: Number, distance: Number) -> Number:
        there = at(cell, point, typical)
        is_inside = all(holds(fact, there) for fact in limits)
        return MP.log(abs(real(as_number(bound_value(term, there))) * real(distance))) if is_inside else -MP.inf

    for vertex in {names(each.cell): each for each in integrand.free if not each.values}.values():
        cell, paths = vertex.cell, [[(sign / near, 1 / near) for near in _NEARNESS] for sign in (1, -1)]
        if not vertex.law.discrete:
            poles = (root for part in denominators(body) for root in roots(part, cell, typical))
            ends = dict.fromkeys((*kinks(cell, limits, typical), *poles))
            paths += [[(total((end, sign * near)), near) for near in _NEARNESS] for end in ends for sign in (1, -1)]
        for path in paths:
            with suppress(Undefined, LimitError):
                first, second = (b - a for a, b in pairwise(log_weight(cell, *pair) for pair in path))
                if -1e-3 < first < second + 1e-3 < MP.inf:
                    return True
    return False


def denominators(body: Node) -> Iterator[Node]:
    """Every part of whatever it may divide by."""
    if isinstance(body, Div) or (isinstance(body, Pow) and not isinstance(body.exponent, Num)):
        yield from filter(names, walk(body.bottom if isinstance(body, Div) else body.base))
    if not isinstance(body, Derivative | Operator):
        yield from (each for part in body.children() for each in denominators(part))
