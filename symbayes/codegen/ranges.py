"""The range that the checks so far leave for each value, so that code does not test for what cannot happen."""

import math
import sys
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import product
from operator import add, mul, truediv
from typing import NamedTuple

from symbayes.numeric.rounding import is_bound
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import literal, names, walk

OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_LEAST = math.ulp(0)


class Range(NamedTuple):
    """Of doubles. Unless both ends are finite, the value may also be NaN or NULL."""

    low: float = -math.inf
    high: float = math.inf

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)


FINITE, ROWS = Range(-sys.float_info.max, sys.float_info.max), Range(1, 2**64)
_BOUNDED = {name: Range(-2, 2) for name in ("sin", "cos", "tanh", "atan", "erf", "sign", "Phi")}
_RISING: dict[str, tuple[Callable[[float], float], Range]] = {  # each with the arguments at which it is finite
    "sqrt": (math.sqrt, Range(0)),
    "log": (math.log, Range(_LEAST)),
    "log1p": (math.log1p, Range(0)),
    "exp": (math.exp, Range(high=699)),
    "expm1": (math.expm1, Range(high=699)),
}


class Ranges:
    """Rounding keeps order, so a step's range follows from doing it on the ends. `meaning` gives a name's formula."""

    def __init__(self, meaning: Callable[[str], Node | None]) -> None:
        self.meaning = meaning
        self.known: dict[Node, Range] = {}
        self.flags: set[Node] = set()  # what is 0 or 1
        self.found: dict[Node, Range] = {}

    def narrow(self, root: Node, to: Range) -> None:
        old = self.known.get(root, Range())
        self.known[root] = Range(max(old.low, to.low), min(old.high, to.high))
        self.found.clear()
        if isinstance(root, Name) and (meaning := self.meaning(root.id)) is not None:
            self.narrow(meaning, to)

    def assume_finite(self, root: Node) -> None:
        """Then so are the parts whose infinity or NaN would have spread to it."""
        if self.known.get(root, Range()).is_finite and not isinstance(root, Name):
            return
        parts: Iterable[Node | None] = ()
        match root:
            case Name(name):
                parts = (self.meaning(name),)
            case Add() | Mul() | Neg() | Call("abs"):
                parts = root.children()
            case Div(part, _) | Reduction("sum" | "mean", part):
                parts = (part,)
            case Pow(part, exponent) if exponent == TWO:
                parts = (part,)
        for each in parts:
            if each is not None:
                self.assume_finite(each)
        self.narrow(root, FINITE)

    def assume(self, holds: Node) -> None:
        match holds:
            case Logic("and", parts):
                for part in parts:
                    self.assume(part)
            case Logic("or") if flag := flag_in(holds):
                self.flags.add(flag)
                self.narrow(flag, Range(0, 1))
            case Rel((left, right), (">" | ">=" | "<" | "<=" as op,)):
                lesser, greater = (left, right) if "<" in op else (right, left)
                low, high = self.of(lesser).low, self.of(greater).high
                self.narrow(greater, Range(low=_LEAST if low == 0 and "=" not in op else low))
                self.narrow(lesser, Range(high=high))
                error = (self.meaning(lesser.id) if isinstance(lesser, Name) else None) or lesser
                if isinstance(error, Mul) and is_bound(error) and math.isfinite(high):  # which is never negative
                    self.assume_finite(lesser)

    def is_finite(self, *roots: Node) -> bool:
        return all(self.of(root).is_finite for root in roots)

    def doubtful(self, values: Iterable[Node]) -> list[Node]:
        """The fewest to test, after which all are known to be finite. One may rest on another, and cover it."""
        tested = [value for value in dict.fromkeys(values) if not self.is_finite(value)]
        for value in reversed([*tested]):
            trial = Ranges(self.meaning)
            trial.known = {**self.known}
            for other in (each for each in tested if each != value):
                trial.assume_finite(other)
            if trial.is_finite(value):
                tested.remove(value)
        for value in tested:
            self.assume_finite(value)
        return tested

    def divisors(self, roots: Iterable[Node]) -> list[str]:
        """The names by which these are divided. One that has overflowed would make a result 0, which looks sound."""
        values = ((self.meaning(root.id) if isinstance(root, Name) else None) or root for root in roots)
        formulas = (value for value in values if not isinstance(value, Reduction))
        return [*names(*(part.bottom for value in formulas for part in walk(value) if isinstance(part, Div)))]

    def is_flag(self, root: Node) -> bool:
        return root in self.flags or (isinstance(root, Choice) and {root.then, root.otherwise} == {ZERO, ONE})

    def is_certain(self, holds: Node) -> bool:
        match holds:
            case Rel((left, right), (">" | ">=" | "<" | "<=" as op,)) if self.is_finite(left, right):
                lesser, greater = map(self.of, (left, right) if "<" in op else (right, left))
                return lesser.high <= greater.low if "=" in op else lesser.high < greater.low
        return False

    def breach(self, holds: Node) -> Node | None:
        """The opposite of a test, if no NaN or NULL could slip between the two."""
        match holds:
            case Rel((left, right), (op,)) if op in OPPOSITE and self.is_finite(left, right):
                if literal(left) is not None:
                    return Rel((right, left), (OPPOSITE[op].translate(str.maketrans("<>", "><")),))
                return Rel((left, right), (OPPOSITE[op],))
            case Logic("and" | "or" as op, parts) if all(breaches := [*map(self.breach, parts)]):
                return Logic("or" if op == "and" else "and", tuple(filter(None, breaches)))
        return None

    def of(self, root: Node) -> Range:
        if root not in self.found:
            own, known = self._by_form(root), self.known.get(root, Range())
            self.found[root] = Range(max(own.low, known.low), min(own.high, known.high))
        return self.found[root]

    def _by_form(self, root: Node) -> Range:
        if (number := literal(root)) is not None:
            return Range(float(number), float(number)) if abs(number) < FINITE.high else Range()
        match root:
            case Name("pi"):
                return Range(math.pi, math.pi)
            case Name(name):
                return Range() if (meaning := self.meaning(name)) is None else self.of(meaning)
            case Reduction("count"):
                return ROWS
            case Reduction("min" | "max", body):
                return self.of(body)
            case Reduction("sum" | "mean" as op, body) if (term := self.of(body)).is_finite:
                total = _combined(mul, term, ROWS)
                return total if op == "sum" or not total.is_finite else _combined(truediv, total, ROWS)
            case Call("constant", (inner, _)):
                return self.of(inner)
            case Choice(then, _, otherwise) if literal(then) is not None and literal(otherwise) is not None:
                return _hull(*self.of(then), *self.of(otherwise))
        parts = [] if isinstance(root, Reduction) else [*map(self.of, root.children())]
        return _of_step(root, parts) if parts and all(part.is_finite for part in parts) else Range()


def _of_step(root: Node, parts: list[Range]) -> Range:
    low, high = first = parts[0]
    size = Range(max(low, -high, 0), max(-low, high))
    match root:
        case Neg():
            return Range(-high, -low)
        case Add() | Mul():
            return reduce(lambda u, v: _combined(add if isinstance(root, Add) else mul, u, v), parts)
        case Div() if parts[1].low > 0 or parts[1].high < 0:
            return _combined(truediv, *parts)
        case Pow(_, exponent) if exponent == TWO:
            return _combined(mul, size, size)
        case Call("abs"):
            return size
        case Call("floor" | "ceil"):
            return Range(low - 1, high + 1)
        case Call("min" | "max" as name):
            return Range(*map(min if name == "min" else max, zip(*parts, strict=True)))
        case Call(name) if name in _RISING and _RISING[name][1].low <= low and high <= _RISING[name][1].high:
            ends = [*map(_RISING[name][0], first)]
            return _hull(*(end * slack for end in ends for slack in (0.5, 2)), 0)  # a library may round otherwise
        case Call(name):
            return _BOUNDED.get(name, Range())
    return Range()


def _combined(operation: Callable[[float, float], float], first: Range, second: Range) -> Range:
    is_finite = first.is_finite and second.is_finite
    return _hull(*(operation(u, v) for u, v in product(first, second))) if is_finite else Range()


def _hull(*ends: float) -> Range:
    return Range(min(ends), max(ends))


def flag_in(holds: Node) -> Node | None:
    """What a test says to be 0 or 1."""
    match holds:
        case Logic("or", (Rel((u, first), ("=",)), Rel((v, second), ("=",)))) if u == v and {first, second} == {
            ZERO,
            ONE,
        }:
            return u
    return None
