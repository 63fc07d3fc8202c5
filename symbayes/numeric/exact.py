"""Formulas on data in fractions or in many digits, for what floating point cannot decide. It needs no NumPy."""

import math
from collections.abc import Mapping, Sized
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import product
from numbers import Rational
from typing import Any

from symbayes.errors import LimitError, SymbayesError
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Problem
from symbayes.numeric.lowering import as_tails
from symbayes.numeric.refusals import Inaccurate, demand
from symbayes.numeric.rounding import TINY
from symbayes.syntax.evaluation import Environment, Number, Undefined, Unevaluable, as_node, close, holds, value
from symbayes.syntax.evaluation.environment import Memory
from symbayes.syntax.evaluation.intervals import precise
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Div, Indexed, IndexRange, Name, Neg, Node, Pow, Reduction, Rel, nested
from symbayes.syntax.walk import literal, names, outermost, rewrite, walk, without_aliases

MOST_EXACT = 200  # values in the samples, on which fractions are about as quick as floats
MOST_PRECISE = 50_000  # and on which a formula is worked out at all in more digits


def count(values: Mapping[str, Any]) -> int:
    return sum(len(each) for each in values.values() if isinstance(each, Sized))


def as_fraction(number: Any) -> Fraction:
    """A float counts as the decimal that it prints as: 0.1 is 1/10."""
    if type(number) is Fraction:
        return number
    if isinstance(number, str) and any(map(str.isalpha, number.lower().replace("e", ""))):
        raise SymbayesError(f"The data have the word {number!r} for a number. Words can be an index, as in mu[g[i]].")
    return (
        Fraction(int(number.numerator), int(number.denominator))
        if isinstance(number, Rational)
        else Fraction(repr(float(number)))
    )


def _is_rounded(part: Node) -> bool:
    """Whether its value may be irrational."""
    if isinstance(part, Pow):
        return (power := literal(part.exponent)) is None or power.denominator > 1
    return isinstance(part, Call) and part.name not in ("abs", "min", "max", "floor", "ceil", "indicator")


@lru_cache(maxsize=256)
def _is_rational(formula: Node) -> bool:
    return not any(map(_is_rounded, walk(formula)))


@lru_cache(maxsize=256)
def _in_tails(formula: Node) -> Node:
    return rewrite(formula, as_tails)


@lru_cache(maxsize=4096)
def _bare(formula: Node) -> Node:
    """Without aliases, and with one object for equal parts, since the memory of sums goes by identity."""
    bare = without_aliases(formula)
    return bare.map(_bare) if bare == formula else _bare(bare)


def _is_opaque(formula: Node) -> bool:
    """Whether interval arithmetic would only take its value as it comes."""
    return isinstance(formula, Call) and formula.name in ("indicator", "quantile")


@lru_cache(maxsize=256)
def _for_every_row(statement: Node, samples: tuple[tuple[str, IndexRange], ...]) -> tuple[Node, tuple[IndexRange, ...]]:
    """With its free indices bound, and their ranges."""
    free = names(statement)
    spans = tuple({span.index: span for name, span in samples if span.index in free and name in free}.values())
    return _bare(nested("all", statement, spans)), spans


def _divides_rows(formula: Node) -> bool:
    """Whether a sum of it would have a denominator as long as the sample."""
    bottoms = (
        part.bottom if isinstance(part, Div) else part.base
        for part in walk(formula)
        if isinstance(part, Div) or (isinstance(part, Pow) and isinstance(part.exponent, Neg))
    )
    return any(isinstance(each, Indexed) for bottom in bottoms for each in outermost(bottom, (Reduction, Indexed)))


class Exact:
    def __init__(self, problem: Problem, values: Mapping[str, Any]) -> None:
        self.samples, self.count = problem.scope.samples, count(values)
        self.values = {
            name: tuple(map(as_fraction, each)) if name in self.samples else as_fraction(each)
            for name, each in values.items()
        }
        self.env = Environment(self.values, calls=CALLS)
        self.env.memory = Memory({}, {})  # so that each sum is added up once, for all the formulas
        self.known: dict[Node, Number] = {}
        self.failures: dict[Node, Environment | None] = {}

    def value(self, formula: Node) -> Number:
        """A Fraction where it is one, else a float, or an mpf beyond the range of floats. NaN where it is undefined."""
        if self.count > MOST_PRECISE:
            raise Inaccurate(f"Rounding would spoil {plain(formula)}, and the data are too many to compute it exactly.")
        if (bare := _bare(formula)) not in self.known:
            try:
                self.known[bare] = self._computed(bare)
            except Unevaluable as error:
                raise SymbayesError(f"Cannot compute {plain(formula)} on these data: {error}.") from None
        return self.known[bare]

    def _computed(self, formula: Node) -> Number:
        fraction: Number = None
        rational = _is_rational(formula)
        if self.count <= MOST_EXACT or (rational and not _divides_rows(formula)):
            with suppress(Undefined, LimitError):
                fraction = value(formula, self.env)
        is_final = fraction is not None and _is_opaque(formula) and _in_tails(formula) == formula
        if isinstance(fraction, Fraction) and (rational or is_final):
            return fraction
        try:
            number = fraction if is_final else precise(_in_tails(formula), self.env, 2560 if self.count < 20 else 160)
        except Unevaluable:
            raise
        except Undefined:
            return math.nan
        if isinstance(fraction, Fraction) and close(fraction, number, 1e-12 if fraction else 0):
            return fraction
        return float(number) if TINY < abs(number) < 1 / TINY or not 0 < abs(number) < math.inf else number

    def holds(self, statement: Node, env: Environment) -> bool:
        """Two sides that agree to 50 digits may still differ."""
        if (is_short := self.count <= MOST_EXACT) and holds(statement, env):
            return True
        match statement:
            case Rel((left, right), ("<" | ">" | "!=" as op,)) if self.values.keys() >= set(names(statement)):
                gap = self.value(left - right)
                return bool((gap < 0 and op != ">") or (gap > 0 and op != "<"))
        return not is_short and holds(statement, env)

    def failure(self, statement: Node) -> Environment | None:
        """Where a statement fails. One with a free index must hold for every observation."""
        if statement not in self.failures:
            whole, spans = _for_every_row(statement, tuple(self.samples.items()))
            places = {span.index: range(int(self.value(span.low)), int(self.value(span.high)) + 1) for span in spans}
            self.failures[statement] = None if self.holds(whole, self.env) else self._failing_row(statement, places)
        return self.failures[statement]

    def _failing_row(self, statement: Node, places: dict[str, range]) -> Environment | None:
        rows = (dict(zip(places, map(Fraction, each), strict=True)) for each in product(*places.values()))
        return next((env for env in map(self.env.given, rows) if not (places and holds(statement, env))), None)

    def check(self, facts: tuple[Node, ...]) -> None:
        """Refuses values that break a fact which is about them alone."""
        there = {*self.values, *(span.index for span in self.samples.values())}
        for name, each in self.values.items():
            if each == ():
                raise SymbayesError(f"{name} is empty.")
        for fact in facts:
            if there.issuperset(names(fact)) and (env := self.failure(fact)):
                parts = dict.fromkeys(part for part in walk(fact) if isinstance(part, Indexed | Name))
                found = (
                    f"{names(part)[0] if isinstance(part, Name) else part.base} = {plain(as_node(value(part, env)))}"
                    for part in parts
                    if set(names(part)) & self.values.keys() and set(names(part)) <= env.values.keys()
                )
                places = (f" ({index} = {env.values[index]})" for index in names(fact) if index not in self.values)
                raise SymbayesError(
                    f"The model needs {demand(fact)}, but the data have {' and '.join(found)}{''.join(places)}."
                )
