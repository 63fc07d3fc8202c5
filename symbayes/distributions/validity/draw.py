"""One draw from a typed law, with what is known of its parameters, in symbols and at trial values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice, product

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.intervals import Range, range_of
from symbayes.algebra.signs import Fact, Facts
from symbayes.derivation.result import Status
from symbayes.errors import LimitError
from symbayes.model.families.densities import against, pieces
from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, holds, real
from symbayes.syntax.evaluation.search import satisfying
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import ONE, Name, Node, Num, call, relation
from symbayes.syntax.walk import mentions, names, walk

_GRID = (0.00001, *((k + 0.47) / 23 for k in range(23)), 0.99999)  # shares of an interval


class NotALaw(Exception):
    """No distribution has this density, so that the problem is inconsistent; or it could not be checked."""

    def __init__(self, reason: Prose, status: Status = Status.INCONSISTENT) -> None:
        super().__init__(reason)
        self.reason, self.status = reason, status


@dataclass(frozen=True)
class Draw:
    """Each element of a sample, such as t[i], is a plain name here."""

    law: Law
    stated: tuple[Node, ...]  # about the parameters

    @property
    def density(self) -> Node:
        assert self.law.density is not None
        return self.law.density

    @property
    def noun(self) -> str:
        return "mass function" if self.law.discrete else "density"

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(name for name in names(self.density, *self.law.support) if name not in self.law.names)

    def given(self, more: Iterable[Node]) -> Draw:
        return replace(self, stated=(*self.stated, *more)) if (more := tuple(more)) else self

    @cached_property
    def nested(self) -> list[tuple[Node, Range, tuple[Node, ...]]]:
        """Each variable, last first, with its range given those before it and the relations that say so."""
        found, support, facts = [], self.law.support, Facts.of(self.stated)
        for variable in reversed(self.law.variables):
            found.append((variable, where := range_of(variable, support, facts, self.law.discrete), support))
            support = (*(each for each in support if not mentions(each, names(variable))), *self._room(where))
        return found

    def _room(self, where: Range) -> Iterator[Node]:
        """What makes a range hold something."""
        ends = (end.args if end.func.__name__ in ("Min", "Max") else (end,) for end in (where.low, where.high))
        for low, high in product(*ends) if where.is_bounded else ():
            yield relation(from_sympy(low), "<=" if self.law.discrete else "<", from_sympy(high))

    @cached_property
    def allowed(self) -> tuple[Node, ...]:
        """What is stated, and that the support is not empty."""
        room = (each for _, where, _ in self.nested for each in self._room(where) if not mentions(each, self.law.names))
        return (*self.stated, *room)

    @cached_property
    def interior(self) -> Facts:
        """The inside of the parameters' range. On its very edge a law may be a mere limit, as with a rate of 0."""
        facts = Facts.of(self.allowed)
        edges = (fact for fact in facts.all if fact.op == ">=" and facts.integers.isdisjoint(fact.expr.free_symbols))
        return facts.plus(Fact(fact.expr, ">") for fact in edges if not fact.expr.is_number)

    def trials(self, count: int, extreme: bool = False) -> list[Environment]:
        """Allowed values of the parameters and, if `extreme`, values far beyond every number in the law."""
        found = list(islice(satisfying(self.allowed, self.parameters, {}, Environment({}), patience=12), count))
        far = 10 * max([Fraction(10), *(part.value for part in walk(self.law.written) if isinstance(part, Num))]) + 1
        ends = product(found[:extreme], self.parameters, (far, -far, 1 / far))
        moved = (env.given({name: end}) for env, name, end in ends)
        return [*found, *(env for env in moved if all(holds(fact, env) for fact in self.allowed))]

    def total(self, env: Environment) -> Number | None:
        """By quadrature, or by adding terms. None if that does not settle."""

        def inside(depth: int, env: Environment) -> Number:
            variable, _, support = self.nested[depth]
            if not pieces(variable, support, env):
                return Fraction(0)
            peaks = [call("abs", variable - Name(name)) for name in self.parameters]
            body = (lambda there: inside(depth - 1, there)) if depth else lambda _: Fraction(1)
            weight = ONE if depth else self.density
            return against(weight, variable, support, body, env, discrete=self.law.discrete, rough=peaks)

        if any(where.restriction != 1 for _, where, _ in self.nested):
            return None  # its ends would not be found
        with suppress(Undefined, LimitError):
            return real(inside(len(self.nested) - 1, env))
        return None

    def grid(self, env: Environment) -> list[Environment]:
        """Points spread over the support."""
        points = [env]
        for variable, _, support in reversed(self.nested):
            spread = ((each, x) for each in points for ends in pieces(variable, support, each) for x in self._in(*ends))
            points = [each.given({names(variable)[0]: x}) for each, x in dict.fromkeys(spread)]
        return [each for each in points if all(holds(fact, each) for fact in self.law.support)]

    def _in(self, low: Number, high: Number) -> Iterator[Number]:
        low, high = real(low), real(high)
        for share in _GRID[:: len(self.nested)]:
            if MP.isinf(low) and MP.isinf(high):
                point = (share - 0.5) / (share * (1 - share)) ** 0.5 * 2
            elif MP.isinf(low) or MP.isinf(high):
                reach = 2 * share / (1 - share) ** 0.5
                point = high - reach if MP.isinf(low) else low + reach
            else:
                point = low + share * (high - low)
            yield Fraction(round(point)) if self.law.discrete else real(Fraction(float(point)))
