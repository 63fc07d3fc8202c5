"""A finite joint distribution, as the measure behind P, E, Var and Cov."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import TypeAlias

from symbayes.syntax.evaluation import (
    Environment,
    Measure,
    Number,
    Undefined,
    Unevaluable,
    Value,
    value,
)
from symbayes.syntax.evaluation.evaluator import bound_value
from symbayes.syntax.evaluation.functions import FUNCTIONS
from symbayes.syntax.evaluation.numbers import as_number, product, quotient, real, total
from symbayes.syntax.information import Side, is_law, is_measure, sides_of
from symbayes.syntax.tree import Node, Operator
from symbayes.syntax.walk import names

Outcome: TypeAlias = Mapping[str, Value]
Rows: TypeAlias = list[tuple[Value, ...]]  # the values of some formulas, those of the variables given, and a weight
Weighted: TypeAlias = list[tuple[Environment, Number]]


class FiniteJoint(Measure):
    """Each outcome gives every random name a value: a bool for an event, a tuple for `A[i]` or `x[i]`.

    A variable where an event is expected, as in `E[X | Y]` or `P(X, Y)`, is the event that it has its present value.
    """

    def __init__(self, outcomes: Iterable[tuple[Outcome, Number]]) -> None:
        self.outcomes = [(outcome, weight) for outcome, weight in outcomes if weight]  # weights need not sum to 1
        self.variables = frozenset(self.outcomes[0][0])
        self._known: dict[object, Value] = {}

    def operate(self, operator: Operator, env: Environment) -> Value:
        if is_measure(operator):
            return self._information(operator, env)
        about_events = operator.name in ("P", "pdf")
        events = (*operator.given, *(operator.args if about_events else ()))
        wanted = [self._wanted(event, env) for event in events]
        key = operator, *wanted, *self._constants(operator, env)
        if key not in self._known:
            tests = list(zip(events, wanted, strict=True))
            possible = [(env.given(outcome), weight) for outcome, weight in self.outcomes]
            given = _where(possible, tests[: len(operator.given)])
            if not given:
                raise Undefined("a condition of probability zero")
            if about_events:
                self._known[key] = quotient(_mass(_where(given, tests[len(operator.given) :])), _mass(given))
            else:
                self._known[key] = _moment(operator, given)
        return self._known[key]

    def _information(self, measure: Operator, env: Environment) -> Number:
        """The mean logarithm of a ratio of masses, over the outcomes that the events after the first bar allow."""
        sides = sides_of(measure)
        if any(map(is_law, measure.args)):
            raise Unevaluable("a law by its name")
        first, *others = (self._rows(side, env) for side in sides)
        if measure.name == "Entropy":
            return -_mean_logarithm(first, first)
        if measure.name == "MutualInformation":
            joint = self._rows(Side((*sides[0].members, *sides[1].members), sides[0].given), env)
            own = (-_mean_logarithm(each, each) for each in (first, *others))
            return _rounded(total((*own, _mean_logarithm(joint, joint))))
        cross = -_mean_logarithm(first, others[0])
        return _rounded(total((cross, _mean_logarithm(first, first)))) if measure.name == "KL" else cross

    def _rows(self, side: Side, env: Environment) -> Rows:
        possible = [(env.given(outcome), weight) for outcome, weight in self.outcomes]
        events = [each for each in side.given if isinstance(bound_value(each, possible[0][0]), bool)]
        if not (possible := _where(possible, [(each, True) for each in events])):
            raise Undefined("a condition of probability zero")
        parts = side.members, [each for each in side.given if each not in events]
        return [
            (*(tuple(bound_value(each, there) for each in part) for part in parts), weight)
            for there, weight in possible
        ]

    def range_of(self, variable: Node, env: Environment) -> Iterable[Value]:
        return dict.fromkeys(value(variable, env.given(outcome)) for outcome, _ in self.outcomes)

    atoms = range_of

    def _wanted(self, event: Node, env: Environment) -> Value:
        is_event = isinstance(bound_value(event, env.given(self.outcomes[0][0])), bool)
        return True if is_event else value(event, env)

    def _constants(self, node: Node, env: Environment) -> Iterator[Value]:
        for name in names(node):
            found = None if name in self.variables else env.values.get(name)
            yield from self._constants(found, env) if isinstance(found, Node) else (found,)


def _mean_logarithm(rows: Rows, law: Rows) -> Number:
    """Over the `rows`, of the conditional probability that the `law` gives each."""
    terms = []
    for values, known, weight in rows:
        alike = [row for row in law if row[1] in (known, ())]
        if not (mass := total(row[2] for row in alike if row[0] == values)):
            raise Undefined("it is infinite")
        terms.append(product((weight, FUNCTIONS["log"](quotient(mass, total(row[2] for row in alike))))))
    return quotient(total(terms), total(row[2] for row in rows))


def _rounded(difference: Number) -> Number:
    return difference if abs(difference) > 1e-40 else Fraction(0)


def _where(possible: Weighted, tests: list[tuple[Node, Value]]) -> Weighted:
    for event, wanted in tests:
        possible = [(env, weight) for env, weight in possible if bound_value(event, env) == wanted]
    return possible


def _mass(possible: Weighted) -> Number:
    return total(weight for _, weight in possible)


def _moment(operator: Operator, possible: Weighted) -> Number:
    mass = _mass(possible)

    def mean(*columns: list[Number]) -> Number:
        return quotient(total(map(product, zip((weight for _, weight in possible), *columns, strict=True))), mass)

    columns = [[as_number(bound_value(arg, env)) for env, _ in possible] for arg in operator.args]
    if operator.name in ("ML", "MAP", "Mode") or len(columns) != (2 if operator.name == "Cov" else 1):
        raise Unevaluable(f"{operator.name} has no value here")
    if operator.name == "Median":
        ranked = sorted(
            zip(columns[0], (weight for _, weight in possible), strict=True), key=lambda pair: real(pair[0])
        )
        below = accumulate(weight for _, weight in ranked)
        return next(point for (point, _), share in zip(ranked, below, strict=True) if 2 * share >= mass)
    if operator.name == "E":
        return mean(*columns)
    centred = [[total((each, shift)) for each in column] for column in columns for shift in (-mean(column),)]
    return mean(centred[0], centred[-1])
