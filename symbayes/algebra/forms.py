"""What reasoning about signs is made of: a set of possible signs, and an expression as a linear form in monomials."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from math import lcm

import sympy

from symbayes.algebra.arithmetic import applied, product_of, quotient_of
from symbayes.algebra.bridge import Aggregate, Expr, moves
from symbayes.algebra.inequalities import Row
from symbayes.syntax.tree import Node


@dataclass(frozen=True, slots=True)
class Sign:
    possible: frozenset[int]  # among -1, 0 and 1
    because: frozenset[Node] = frozenset()

    @property
    def positive(self) -> bool:
        return self.possible == {1}

    @property
    def negative(self) -> bool:
        return self.possible == {-1}

    @property
    def zero(self) -> bool:
        return self.possible == {0}

    @property
    def nonnegative(self) -> bool:
        return -1 not in self.possible

    @property
    def nonpositive(self) -> bool:
        return 1 not in self.possible

    @property
    def nonzero(self) -> bool:
        return 0 not in self.possible

    @property
    def side(self) -> int:
        """1 if never negative, -1 if never positive, and 0 if undecided."""
        return 1 if self.nonnegative else -1 if self.nonpositive else 0

    @property
    def decided(self) -> bool:
        return len(self.possible) == 1

    def __mul__(self, other: Sign) -> Sign:
        return Sign(_products(self.possible, other.possible), self.because | other.because)

    def __add__(self, other: Sign) -> Sign:
        mixed = any(a * b < 0 for a in self.possible for b in other.possible)
        found = frozenset(a or b for a in self.possible for b in other.possible)
        return ANY if mixed else Sign(found, self.because | other.because)

    def __and__(self, other: Sign) -> Sign:
        """Both are true. Facts that contradict each other prove nothing."""
        if self.possible <= other.possible:
            return self
        both = self.possible & other.possible
        return Sign(both, self.because | other.because) if both else ANY


@cache
def _products(first: frozenset[int], second: frozenset[int]) -> frozenset[int]:
    return frozenset(a * b for a in first for b in second)


ANY, POSITIVE, NEGATIVE, ZERO, NONNEGATIVE, NONZERO = (
    Sign(frozenset(each)) for each in ((-1, 0, 1), (1,), (-1,), (0,), (0, 1), (-1, 1))
)


@lru_cache(maxsize=4096)
def without_means(expr: Expr) -> Expr:
    """Writes each mean outside a sum as a sum over its size, so that a statistic has one spelling."""
    if isinstance(expr, Aggregate):
        return quotient_of(expr.taking("sum", expr.body), expr.size) if expr.op == "mean" else expr
    args = tuple(map(without_means, expr.args))
    return expr if args == expr.args else applied(expr.func, args)


@lru_cache(maxsize=4096)
def split_off(term: Expr, index: Expr) -> tuple[Expr, Expr]:
    """A product as the part that stays fixed and the part that moves with the index."""
    parts = sympy.Mul.make_args(term)
    moving = [part for part in parts if moves(part, index)]
    return product_of(*(part for part in parts if part not in moving)), product_of(*moving)


@lru_cache(maxsize=8192)
def row_of(expr: Expr, strict: bool = False) -> Row:
    """`expr >= 0` or `expr > 0`, with whole coefficients."""
    terms = [term.as_coeff_Mul(rational=True) for term in sympy.Add.make_args(without_means(expr))]
    unit = lcm(*(scale.q for scale, _ in terms))
    form = {monomial: scale.p * unit // scale.q for scale, monomial in terms if scale.p}
    constant = form.pop(sympy.S.One, 0)
    return Row(form, constant, strict)


def rows_for(expr: Expr, known: Sign) -> Iterator[Row]:
    """What a known sign says, as inequalities."""
    if known.side:
        row = row_of(expr, known.nonzero)._replace(because=known.because)
        yield from (row.times(side) for side in (1, -1) if -side not in known.possible)
