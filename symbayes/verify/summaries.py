"""What a quantile and a mode are, by their definitions: read off the outcomes, or found by search on P and pdf."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, Value, close, real
from symbayes.syntax.evaluation.evaluator import bound_value
from symbayes.syntax.evaluation.numbers import as_number, quotient, total
from symbayes.syntax.tree import Name, Operator, relation
from symbayes.verify.network import Nonexistent

if TYPE_CHECKING:
    from symbayes.verify.measure import ReferenceMeasure

_POINT = Name("_value")
_HALVINGS, _GRID = 34, 24
_ACCURACY = 1e-6  # of a search


def summary(measure: ReferenceMeasure, operator: Operator, env: Environment) -> Value:
    level = as_number(bound_value(operator.args[1], env)) if operator.args[1:] else Fraction(1, 2)
    if not 0 < level < 1:
        raise Undefined("a quantile outside 0 to 1")
    if (outcomes := measure.masses(operator, env)) is not None:
        return _of_table(operator.name, [(as_number(value), weight) for value, weight in outcomes], level)

    def at(name: str, op: str) -> Callable[[float], float]:
        asked = Operator(name, (relation(operator.args[0], op, _POINT),), operator.given)
        return lambda x: float(real(as_number(measure.operate(asked, env.given({_POINT.id: Fraction(x)})))))

    below = at("P", "<=")
    if operator.name != "Mode":
        found = _least(below, float(level))
    else:
        low, middle, high = (_least(below, share) for share in (1e-7, 0.5, 0.995))
        if below(middle + _ACCURACY) - below(middle - _ACCURACY) < 1e-3:
            found = _highest(at("pdf", "="), low, high)
        else:
            masses = {k: at("P", "=")(k) for k in range(round(low), round(high) + 1)}
            if sum(masses.values()) < 0.99:
                raise Unevaluable("the mode of a variable whose values cannot be listed")
            found = max(masses, key=masses.__getitem__)
    # The replicates share the search's own error, so it is added to their spread.
    measure.is_simulated, measure.tolerance = True, max(measure.tolerance, _ACCURACY)
    blur = 0 if measure.replicate is None else (-1) ** measure.replicate * _ACCURACY * (1 + abs(found))
    return MP.mpf((round(found) if abs(found - round(found)) < _ACCURACY else found) + blur)


def _of_table(name: str, outcomes: list[tuple[Number, Number]], level: Number) -> Number:
    if not (whole := total(weight for _, weight in outcomes)):
        raise Nonexistent("a condition has probability zero")
    values = sorted({value for value, _ in outcomes}, key=real)
    masses = [quotient(total(weight for other, weight in outcomes if other == value), whole) for value in values]
    if name == "Mode":
        top = max(masses, key=real)
        first, *others = (value for value, mass in zip(values, masses, strict=True) if close(mass, top))
        if others:
            raise Undefined("several modes")
        return first
    totals = (total(masses[: k + 1]) for k in range(len(values)))
    return next(
        x for x, reached in zip(values, totals, strict=True) if close(reached, level) or real(reached) > real(level)
    )


def _least(below: Callable[[float], float], level: float) -> float:
    """The least x at which a distribution function reaches the level."""
    low, high, level = -1.0, 1.0, level * (1 - 1e-10)
    while below(low) >= level and low > -1e12:
        low, high = 4 * low, low
    while below(high) < level and high < 1e12:
        low, high = high, 4 * high if high > 0 else 1.0
    if not below(low) < level <= below(high):
        raise Unevaluable("a quantile that is too far out")
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if below(middle) < level else (low, middle)
    return high


def _highest(density: Callable[[float], float], low: float, high: float) -> float:
    """The best point of a grid that reaches past both ends, on ever finer grids around it."""
    step = (high - low) / _GRID
    best = max((low + k * step for k in range(-1, _GRID + 2)), key=density)
    for _ in range(_HALVINGS - 10):
        step /= 2
        best = max((best, best - step, best + step), key=density)
    return best
