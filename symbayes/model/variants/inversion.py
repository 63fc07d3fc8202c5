"""Values of a law, by inversion on a decimal grid: the least point up to which the law has a given share.

Each is fixed by comparing a share with the distribution function, so it rests on no method's last digits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import accumulate, product
from math import ceil, inf
from typing import NamedTuple, TypeVar

from symbayes.errors import SymbayesError
from symbayes.model.families.densities import against, pieces
from symbayes.model.families.law import TYPED, Law
from symbayes.model.families.quantiles import CALLS
from symbayes.model.families.tails import POINT, in_slots, law_in, tails_of
from symbayes.model.variants.chance import PARTS
from symbayes.model.variants.choices import Rejected, whole_part
from symbayes.syntax.evaluation import MP, Environment, Number, holds, real, value
from symbayes.syntax.evaluation.numbers import ONE, ZERO, exact, integer
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Name, Node, node, relation
from symbayes.syntax.walk import names, substitute_everywhere

T = TypeVar("T")
_FEWEST_STEPS = 20  # between the quartiles
_QUARTILES = [Fraction(k, 4) - Fraction(1, 10**9) for k in (1, 3)]  # a little less, as a grid may meet them exactly
_WIDEST = 2**200
_SHIFTED = ("Normal", "Laplace", "Cauchy", "Logistic", "Gumbel", "StudentT")


def inverse_of(law: Law, env: Environment) -> Inverse:
    """Of a law of one variable, with the values of its arguments in `env`."""
    if law.written.name in TYPED:
        assert law.density is not None
        own = {law.variable: POINT}
        density, *support = (
            _with_numbers(substitute_everywhere(each, own), env) for each in (law.density, *law.support)
        )
        listed = tuple(exact(value(each, env)) for each in law.listed(law.variable))
        return Inverse(_typed(density, tuple(support), law.discrete, listed), ZERO)
    numbers = {slot: exact(value(each, env)) for slot, each in law.parameters.items()}
    # All the rows of a regression share one table of the distribution function.
    centre = next((slot for slot in ("mu", "loc") if slot in numbers and law.written.name in _SHIFTED), "")
    shift = numbers.get(centre, ZERO)
    return Inverse(_named(law.written.name, tuple((numbers | {centre: ZERO} if centre else numbers).items())), shift)


def _with_numbers(formula: Node, env: Environment) -> Node:
    free = {*names(formula)}
    if free and POINT.id not in free and free <= env.values.keys():
        found = value(formula, env)
        if not isinstance(found, bool | tuple):
            return node(exact(found))
    return formula.map(lambda part: _with_numbers(part, env))


class Inverse(NamedTuple):
    table: _Table
    shift: Fraction

    def on_grid(self, step: Fraction) -> Callable[[Fraction], Fraction]:
        """Gives the value at a share. A continuous law's is rounded to a multiple of `step`, and kept off its ends."""
        table = self.table
        if table.listed:
            return lambda share: next(each for each, below in table.listed if share <= below)
        if table.discrete:
            counts = table.grid(ONE, ZERO)
            return lambda share: integer(_least(counts, share))
        whole, rest = divmod(self.shift, step)
        below, (top, bottom) = table.grid(step, step / 2 - rest), step.as_integer_ratio()
        lowest = -inf if table.low is None else table.low // step + 1
        highest = inf if table.high is None else ceil(table.high / step) - 1

        def at(share: Fraction) -> Fraction:
            steps = _least(below, share)
            return Fraction((whole + int(lowest if steps < lowest else min(steps, highest))) * top, bottom)

        return at


def _least(below: Callable[[int], int], share: Fraction) -> int:
    """The least point of a grid at which the distribution function reaches `share`."""
    parts, low, high = -whole_part(share, -PARTS), -1, 0
    while high - low < _WIDEST and below(high) < parts:
        low, high = high, 4 * high + 1
    while high - low < _WIDEST and below(low) >= parts:
        low, high = 4 * low, low
    if high - low >= _WIDEST:
        raise SymbayesError("its law is spread too widely to draw from.")
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if below(middle) >= parts else (middle, high)
    return high


class _Table:
    """A distribution function, which remembers its values."""

    def __init__(
        self,
        below: Callable[[Fraction], Number],
        support: list[tuple[Number, Number]],
        discrete: bool,
        listed: tuple[tuple[Fraction, Fraction], ...] = (),
    ) -> None:
        self.discrete, self.listed = discrete, listed
        # At k*step + offset, in whole parts, since comparing fractions would be most of a variant's cost.
        self.grid = cache(lambda step, offset: cache(lambda k: int(real(below(k * step + offset)) * PARTS)))
        ends = (support[0][0], support[-1][1]) if support else (-MP.inf, MP.inf)
        self.low, self.high = (None if MP.isinf(real(each)) else exact(each) for each in ends)

    @cached_property
    def step(self) -> Fraction:
        """The largest power of ten, up to 1, that puts the rounded quartiles `_FEWEST_STEPS` apart."""
        step = Fraction(1)
        while not self.discrete:
            lower, upper = (_least(self.grid(step, step / 2), share) for share in _QUARTILES)
            if upper - lower >= _FEWEST_STEPS:
                break
            step /= 10
        return step


@lru_cache(maxsize=1024)
def _named(family: str, numbers: tuple[tuple[str, Fraction], ...]) -> _Table:
    law, env = law_in(in_slots(family, dict(numbers))), Environment(dict(numbers))
    tails = tails_of(law, env)
    return _Table(lambda point: tails(point)[0], pieces(POINT, law.support, env), law.discrete)


@lru_cache(maxsize=64)
def _typed(density: Node, support: tuple[Node, ...], discrete: bool, listed: tuple[Fraction, ...]) -> _Table:
    env = Environment({}, calls=CALLS)
    if listed:
        rows = _accumulated(((each, env.given({POINT.id: each})) for each in sorted(listed)), density, support)
        return _Table(lambda _: ONE, [], True, tuple(rows))

    def mass(*bounds: Node) -> Number:
        within = (*support, *bounds)
        return pieces(POINT, within, env) and real(
            against(density, POINT, within, lambda _: ONE, env, discrete=discrete)
        )

    if not (total := mass()) or total < 0:
        raise Rejected(f"the density {plain(density)} has no positive total")
    return _Table(
        lambda point: (mass(relation(POINT, "<=", point)) or 0) / total, pieces(POINT, support, env), discrete
    )


def row_of(law: Law, share: Fraction, env: Environment) -> tuple[Fraction, ...]:
    """Of a joint law with listed values, whose rows are taken in ascending order."""
    assert law.density is not None
    own: dict[Node, Node] = {variable: Name(name) for variable, name in zip(law.variables, law.names, strict=True)}
    density, *support = (substitute_everywhere(each, own) for each in (law.density, *law.support))
    columns = (sorted(exact(value(each, env)) for each in law.listed(variable)) for variable in law.variables)
    cells = ((row, env.given(dict(zip(law.names, row, strict=True)))) for row in product(*columns))
    return next(row for row, below in _accumulated(cells, density, support) if share <= below)


def _accumulated(
    cells: Iterable[tuple[T, Environment]], density: Node, support: Sequence[Node]
) -> list[tuple[T, Fraction]]:
    """Each cell, with the share of the whole mass that lies up to it."""
    masses = {cell: exact(value(density, env)) for cell, env in cells if all(holds(each, env) for each in support)}
    if not (total := sum(masses.values())) or min(masses.values()) < 0:
        raise Rejected("a table has a negative probability, or none above 0")
    return [(cell, below / total) for cell, below in zip(masses, accumulate(masses.values()), strict=True)]
