"""A finite joint distribution, as the measure behind P, E, Var and Cov."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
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
from symbayes.syntax.evaluation.numbers import as_number, product, quotient, real, total
from symbayes.syntax.tree import Node, Operator
from symbayes.syntax.walk import names

Outcome: TypeAlias = Mapping[str, Value]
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
