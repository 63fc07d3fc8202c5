"""The functions of a law, `quantile(law, p)` and `cdf(law, t)`, on numbers."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from symbayes.model.families.densities import pieces
from symbayes.model.families.tails import POINT, in_slots, law_in, tails, tails_of
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, Value, real, value
from symbayes.syntax.evaluation.comparing import order
from symbayes.syntax.evaluation.evaluator import bound_value
from symbayes.syntax.tree import Call, Node


def quantile(call: Call, env: Environment) -> Number:
    if not 0 < (share := bound_value(call.args[1], env)) < 1:
        raise Undefined("a quantile outside 0 to 1")
    if not isinstance(share, Fraction) and 1 - share < 1e-35:
        raise Unevaluable("a quantile whose level has lost its digits")
    return _quantile(*_with_numbers(call.args[0], env), share)


def cdf(call: Call, env: Environment) -> Number:
    written, values = _with_numbers(call.args[0], env)
    return tails(law_in(written), bound_value(call.args[1], env), Environment(dict(values)))[call.name == "survival"]


CALLS = {"quantile": quantile, "cdf": cdf, "survival": cdf}  # users never see the last, which is 1 - cdf


def _with_numbers(written: Node, env: Environment) -> tuple[Call, tuple[tuple[str, Value], ...]]:
    """The family with a name in each slot, and the value of each name."""
    law = law_in(written)
    values = tuple((slot, bound_value(each, env)) for slot, each in law.parameters.items())
    return in_slots(law.written.name, law.parameters), values


@lru_cache(maxsize=256)
def _quantile(written: Call, values: tuple[tuple[str, Value], ...], share: Number) -> Number:
    law, env = law_in(written), Environment(dict(values))
    tails_at = tails_of(law, env)
    assert law.density is not None
    formula: Node = law.density
    rounded = Environment({slot: real(each) for slot, each in values})  # an exact factorial may be too long
    low, high = pieces(POINT, law.support, env)[0]

    def density(point: Number) -> Number:
        return value(formula, rounded.given({POINT.id: real(point)}))

    if law.discrete:
        return _least_count(lambda k: order(tails_at(Fraction(k))[0], share) >= 0, int(low))
    # Newton's method on the distribution function, kept inside a bracket.
    below, above = real(low), real(high)
    point = _inside(below, above)
    for _ in range(400):
        lower, upper = map(real, tails_at(point))
        excess = lower - real(share) if share < 0.5 else real(1 - share) - upper
        if abs(excess) < 1e-24 * real(min(share, 1 - share)):
            return point
        below, above = (below, point) if excess > 0 else (point, above)
        middle, slope = _inside(below, above), real(density(point))
        guess = point - excess / slope if slope else middle
        point = guess if abs(guess - point) < abs(middle - point) else middle
    raise Unevaluable("a quantile that could not be computed accurately")


def _least_count(reaches: Callable[[int], bool], low: int) -> Fraction:
    """By doubling, and then by halving."""
    width = 1
    while not reaches(low + width - 1):
        low, width = low + width, 2 * width
    return Fraction(low + bisect_left(range(low, low + width), True, key=reaches))


def _inside(low: Number, high: Number) -> Number:
    if MP.isinf(low):
        return MP.zero if MP.isinf(high) else high - 1 - abs(high)
    return low + 1 + abs(low) if MP.isinf(high) else (low + high) / 2
