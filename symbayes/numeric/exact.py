"""Formulas on data in exact arithmetic, which decides ties that floating point cannot. It needs no NumPy."""

import math
from collections.abc import Mapping, Sized
from fractions import Fraction
from itertools import product
from numbers import Rational
from typing import Any

from symbayes.errors import SymbayesError
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Problem
from symbayes.numeric.refusals import demand
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, as_node, holds, value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Indexed, Name, Node
from symbayes.syntax.walk import names, walk


def count(values: Mapping[str, Any]) -> int:
    return sum(len(each) for each in values.values() if isinstance(each, Sized))


def as_fraction(number: Any) -> Fraction:
    """A float counts as the decimal that it prints as: 0.1 is 1/10."""
    return (
        Fraction(int(number.numerator), int(number.denominator))
        if isinstance(number, Rational)
        else Fraction(repr(float(number)))
    )


class Exact:
    def __init__(self, problem: Problem, values: Mapping[str, Any]) -> None:
        self.samples = problem.scope.samples
        self.values = {
            name: tuple(map(as_fraction, each)) if name in self.samples else as_fraction(each)
            for name, each in values.items()
        }
        self.env = Environment(self.values, calls=CALLS)

    def value(self, formula: Node) -> Fraction | float:
        """NaN where it is undefined."""
        try:
            number: Any = value(formula, self.env)
        except Unevaluable as error:
            raise SymbayesError(f"Cannot compute {plain(formula)} on these data: {error}.") from None
        except Undefined:
            return math.nan
        return number if isinstance(number, Fraction) else float(number)

    def failure(self, statement: Node) -> Environment | None:
        """Where a statement fails. One with a free index must hold for every observation."""
        free = names(statement)
        spans = {span.index: span for name, span in self.samples.items() if span.index in free and name in free}
        ends = [(int(self.value(span.low)), int(self.value(span.high))) for span in spans.values()]
        for places in product(*(range(low, high + 1) for low, high in ends)):
            env = self.env.given(dict(zip(spans, map(Fraction, places), strict=True)))
            if not holds(statement, env):
                return env
        return None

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
