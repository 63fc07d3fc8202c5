"""`quantile(law, p)`, from the law's density."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from itertools import count

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import pieces
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, Value, real, value
from symbayes.syntax.evaluation.calculus import integral
from symbayes.syntax.evaluation.comparing import order
from symbayes.syntax.evaluation.evaluator import kinks
from symbayes.syntax.evaluation.numbers import ZERO, total
from symbayes.syntax.tree import Call, Name, Node
from symbayes.syntax.walk import names, without_aliases

_POINT = Name("point of the law")


def quantile(call: Call, env: Environment) -> Number:
    law, share = without_aliases(call.args[0]), value(call.args[1], env)
    if not isinstance(law, Call) or law.name not in FAMILIES:
        raise Unevaluable("a quantile needs a named family")
    if not 0 < share < 1:
        raise Undefined("a quantile outside 0 to 1")
    return _quantile(law, share, tuple((name, value(Name(name), env)) for name in names(law)))


CALLS = {"quantile": quantile}


@lru_cache(maxsize=256)
def _quantile(written: Call, share: Number, values: tuple[tuple[str, Value], ...]) -> Number:
    law, env = build_law(written, (_POINT,)), Environment(dict(values))
    if law.density is None or not all(value(fact, env) for fact in law.ranges):
        raise Undefined("a law outside its range")
    formula: Node = law.density
    low, high = pieces(_POINT, law.support, env)[0]

    def density(point: Number) -> Number:
        return value(formula, env.given({_POINT.id: point}))

    if law.discrete:
        mass = ZERO
        for k in map(Fraction, count(int(low))):
            mass = total((mass, density(k)))
            if order(mass, share) >= 0:
                return k
    # Newton's method on the distribution function, kept inside a bracket.
    breaks, below, above = kinks(_POINT, [formula], env), real(low), real(high)
    point, last, excess = _inside(below, above), below, -real(share)
    for _ in range(80):
        excess += real(integral(density, last, point, breaks))
        if abs(excess) < 1e-15:
            return point
        below, above = (below, point) if excess > 0 else (point, above)
        middle, slope = _inside(below, above), real(density(point))
        guess = point - excess / slope if slope else middle
        last, point = point, guess if abs(guess - point) < abs(middle - point) else middle
    raise Unevaluable("a quantile that could not be computed accurately")


def _inside(low: Number, high: Number) -> Number:
    if MP.isinf(low):
        return MP.zero if MP.isinf(high) else high - 1 - abs(high)
    return low + 1 + abs(low) if MP.isinf(high) else (low + high) / 2
