"""A formula's value in interval arithmetic, at a precision that rises until cancellation leaves enough digits."""

from __future__ import annotations

import threading
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any, TypeAlias

from mpmath.ctx_iv import MPIntervalContext
from mpmath.ctx_mp import MPContext

from symbayes.syntax import tree
from symbayes.syntax.evaluation.environment import Environment, Undefined, Unevaluable
from symbayes.syntax.evaluation.evaluator import bound_value, value
from symbayes.syntax.evaluation.numbers import MP, Number, whole
from symbayes.syntax.walk import mentions

Interval: TypeAlias = Any

_QUADRATURE = 1e-14  # the relative error of an integral or a quantile, which more digits do not lessen
_SAME = "exp log sin cos tan sinh cosh tanh atan erf gamma factorial binomial digamma"
_SMOOTH = {name: name for name in _SAME.split()} | {"Phi": "ncdf", "LambertW": "lambertw"}  # with mpmath's names


def precise(formula: tree.Node, env: Environment, most_digits: int = 2560) -> Number:
    """The value to a relative error of 1e-9 at worst. One that half of `most_digits` cannot tell from 0 is 0."""
    digits = 40
    while True:
        last = digits >= most_digits
        try:
            low, high = _ends(_Enclosure(digits).of(formula, env), MP)
        except ZeroDivisionError:
            if last:
                raise Undefined("division by zero") from None
        else:
            if low == high or high - low < (1e-9 if last else 1e-13) * min(abs(low), abs(high)):
                return (low + high) / 2
            if last and low <= 0 <= high and high - low < MP.mpf(10) ** (-digits // 2):
                return MP.zero
            if last:
                raise Unevaluable("its terms cancel beyond the digits that can be computed")
        digits *= 4


def _ends(interval: Interval, context: MPContext) -> list[Number]:
    return list(map(context.make_mpf, interval._mpi_))


@lru_cache(maxsize=32)
def _contexts(_thread: int, _digits: int) -> tuple[MPIntervalContext, MPContext]:
    """Slow to make. Each thread has its own, so that no other's precision changes."""
    return MPIntervalContext(), MPContext()


class _Enclosure:
    """It raises ZeroDivisionError near a pole."""

    def __init__(self, digits: int) -> None:
        self.iv, self.mp = _contexts(threading.get_ident(), digits)
        self.iv.dps = self.mp.dps = digits
        self.rounding = 1 + self.iv.mpf([-16, 16]) * self.iv.eps
        self.running: tuple[str, ...] = ()  # the indices of the sums that are being evaluated
        self.known: dict[int, Interval | None] = {}  # by a node's identity, its value, or None if an index moves it

    def of(self, node: tree.Node, env: Environment) -> Interval:
        if id(node) not in self.known:
            self.known[id(node)] = None if mentions(node, self.running) else self.computed(node, env)
        found = self.known[id(node)]
        return self.computed(node, env) if found is None else found

    def computed(self, node: tree.Node, env: Environment) -> Interval:
        iv = self.iv
        match node:
            case tree.Add(terms):
                return iv.fsum(self.of(term, env) for term in terms)
            case tree.Neg(operand):
                return -self.of(operand, env)
            case tree.Mul(factors):
                return self.product([self.of(factor, env) for factor in factors])
            case tree.Div(top, bottom):
                return self.of(top, env) / self.nonzero(self.of(bottom, env))
            case tree.Pow(base, exponent):
                return self.power(self.of(base, env), self.of(exponent, env))
            case tree.Call("abs", (inner,)):
                return abs(self.of(inner, env))
            case tree.Call("sqrt", (inner,)):
                return self.power(self.of(inner, env), iv.mpf(0.5))
            case tree.Call("min" | "max" as op, args):
                return self.aggregate(op, [self.of(arg, env) for arg in args])
            case tree.Call(name, args) if name in _SMOOTH:
                return self.image(getattr(self.mp, _SMOOTH[name]), *(self.of(arg, env) for arg in args))
            case tree.Call("cdf", args) if bound_value(node, env) > 0.5:  # so that 1 - cdf keeps its digits
                return 1 - self.computed(tree.Call("survival", args), env)
            case tree.Choice(then, condition, otherwise):
                return self.of(then if value(condition, env) else otherwise, env)
            case tree.Alias(_, meaning):
                return self.of(meaning, env)
            case tree.Name("pi"):
                return +iv.pi
            case tree.Reduction(op, body, tree.IndexRange(index, low, high)) if op not in ("integral", "all", "any"):
                first, last = whole(value(low, env)), whole(value(high, env))
                if first is not None and last is not None:
                    self.running += (index,)
                    rows = [self.of(body, env.given({index: Fraction(k)})) for k in range(first, last + 1)]
                    self.running = self.running[:-1]
                    return self.aggregate(op, rows)
        number = bound_value(node, env)
        if isinstance(number, Fraction | bool):
            return iv.mpf(number.numerator) / number.denominator
        return iv.mpf(number) * (1 + iv.mpf([-_QUADRATURE, _QUADRATURE]))

    def nonzero(self, interval: Interval) -> Interval:
        if 0 in interval:
            raise Undefined("division by zero") if interval == 0 else ZeroDivisionError
        return interval

    def product(self, factors: list[Interval]) -> Interval:
        """An exact zero wins over infinity: `0*log(0)` is 0."""
        return self.iv.zero if self.iv.zero in factors else self.iv.fprod(factors)

    def power(self, base: Interval, exponent: Interval) -> Interval:
        low, high = _ends(exponent, self.mp)
        if low < 0:
            self.nonzero(base)
        if low == high and self.mp.isint(low):
            return base ** int(low)
        return self.image(self.mp.power, abs(base) if 0 in base else base, exponent)

    def image(self, function: Callable[..., Number], *args: Interval) -> Interval:
        """The intervals are so narrow that the function's extremes are at their ends."""
        try:
            values = [function(*corner) for corner in product(*(set(_ends(arg, self.mp)) for arg in args))]
        except (ValueError, OverflowError):
            raise ZeroDivisionError from None
        if not all(type(each) is self.mp.mpf and not self.mp.isnan(each) for each in values):
            raise ZeroDivisionError
        return self.iv.mpf([min(values), max(values)]) * self.rounding

    def aggregate(self, op: str, terms: list[Interval]) -> Interval:
        if op == "prod":
            return self.product(terms)
        if op in ("sum", "mean"):
            return self.iv.fsum(terms) / (len(terms) if op == "mean" else 1)
        lows, highs = map(sorted, zip(*(_ends(term, self.mp) for term in terms), strict=True))
        places = {"min": [0], "max": [-1], "median": [(len(terms) - 1) // 2, len(terms) // 2]}[op]
        return self.iv.fsum(self.iv.mpf([lows[k], highs[k]]) for k in places) / len(places)
