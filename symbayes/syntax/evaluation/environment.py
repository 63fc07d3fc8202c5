"""What a formula is evaluated in, and the ways in which that can fail."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from symbayes.syntax.tree import Call, Node, Operator

Value: TypeAlias = Any  # a Fraction, an mpf, a bool, a str (a named value) or a tuple of these
Calls: TypeAlias = Mapping[str, Callable[[Call, "Environment"], Value]]


class Undefined(Exception):
    """The formula has no value in this environment: 1/0, log(-1), P(A | B) where P(B) = 0."""


class Unevaluable(Undefined):
    """The formula may well have a value, but it cannot be computed. That is no evidence against a claim."""


class Unbound(Unevaluable):
    """A name with no value. `size` is set when it is the index of a sample of that size."""

    def __init__(self, name: str, size: int | None = None) -> None:
        super().__init__(f"{name} has no value")
        self.name, self.size = name, size


class Measure:
    """Gives P, E and the other operators their meaning. This one knows none of them."""

    tolerance: float = 0  # the relative error of its results, where they are less accurate than 50 digits

    def operate(self, operator: Operator, env: Environment) -> Value:
        raise Unevaluable(f"{operator.name} needs a distribution")

    def range_of(self, variable: Node, env: Environment) -> Iterable[Value]:
        """What `for y in Y` runs over."""
        raise Unevaluable("the values of a variable need a distribution")

    def atoms(self, variable: Node, env: Environment) -> Iterable[Value]:
        """Its values, if they are few."""
        return ()

    def cases(self, name: str, env: Environment) -> Iterable[Environment]:
        """Environments that give a value to a random variable which stands outside every operator."""
        raise Unbound(name)


class Memory(NamedTuple):
    """For one evaluation, by the identity of each aggregate: its free names, and its value at each index in it."""

    uses: dict[int, tuple[Node, frozenset[str] | None]]
    results: dict[tuple[Value, ...], tuple[Node, Value]]


class Environment:
    """A value for each name. A sample is a tuple, and a definition is a Node, evaluated where it is used.

    An array of a plate model is a dict, from each tuple of indices to its element.

    `calls` gives meaning to further functions, such as `quantile`.
    """

    __slots__ = ("calls", "measure", "memory", "running", "tolerance", "values")

    def __init__(self, values: Mapping[str, Value], measure: Measure | None = None, calls: Calls | None = None) -> None:
        self.values = {name: _exact(each) for name, each in values.items()}
        self.measure = measure or Measure()
        self.calls = calls or {}
        self.tolerance = 0.0  # the relative error of its values, where some were found numerically
        self.running: tuple[str, ...] = ()  # the indices of the sums that are being evaluated
        self.memory: Memory | None = None

    def given(self, values: Mapping[str, Value], measure: Measure | None = None) -> Environment:
        """This environment with some values changed. They must be Fractions already, not ints or floats."""
        other = object.__new__(Environment)
        other.values = {**self.values, **values}
        other.measure, other.calls, other.running, other.memory = measure or self.measure, self.calls, (), None
        other.tolerance = self.tolerance
        return other

    def without(self, names: Iterable[str]) -> Environment:
        other = self.given({})
        for name in names:
            other.values.pop(name, None)
        return other

    def __repr__(self) -> str:
        return f"Environment({self.values})"


def _exact(given: Value) -> Value:
    if type(given) is Fraction:
        return given
    if isinstance(given, list | tuple):
        return tuple(map(_exact, given))
    return Fraction(str(given)) if type(given) in (int, float) else given
