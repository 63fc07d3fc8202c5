"""What working an integral or a series gives, and the two ways in which it can fail."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals.tidying import shortest
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.errors import SymbayesError


class Diverges(SymbayesError):
    """The integral or series has no finite value."""


class Unworkable(SymbayesError):
    """No closed form was found. That says nothing of whether there is a value."""


@dataclass(frozen=True, slots=True)
class Worked:
    value: Expr
    conditions: tuple[Expr, ...] = ()  # relations that the value needs and the facts do not give
    kernel: str = ""  # the standard result used, in words: "the gamma integral"


@dataclass(frozen=True, slots=True)
class Standard:
    """A standard result, before its conditions are held against the facts."""

    name: str
    value: Expr
    converges: tuple[Expr, ...] = ()  # it converges exactly when all of these are positive
    positive: tuple[Expr, ...] = ()  # the formula needs these to be positive
    nonzero: tuple[Expr, ...] = ()

    def under(self, facts: Facts) -> Worked | None:
        """None where the formula does not apply."""
        conditions = []
        for needed in self.positive:
            known = sign(needed, facts)
            if known.nonpositive:
                return None
            if not known.positive:
                conditions.append(sympy.Gt(needed, 0, evaluate=False))
        for needed in self.nonzero:
            known = sign(needed, facts)
            if known.zero:
                return None
            if not (known.positive or known.negative):
                conditions.append(sympy.Ne(needed, 0, evaluate=False))
        for needed in (each if sign(each, facts).decided else shortest(each) for each in self.converges):
            known = sign(needed, facts)
            if known.nonpositive:
                is_whole = self.name.endswith(("integral", "series"))
                raise Diverges(f"{self.name} diverges" if is_whole else f"it diverges, by {self.name}")
            if not known.positive:
                conditions.append(sympy.Gt(needed, 0, evaluate=False))
        return Worked(self.value, tuple(conditions), self.name)


def fact_of(relation: Expr) -> Fact:
    gap = relation.lhs - relation.rhs
    op = {"==": "=", "<": ">", "<=": ">="}.get(relation.rel_op, relation.rel_op)
    return Fact(-gap if "<" in relation.rel_op else gap, op)


@lru_cache(maxsize=1024)
def given(facts: Facts, *relations: Expr) -> Facts:
    """The facts and these relations. Remembered, because a set of facts remembers its signs."""
    return facts.plus(map(fact_of, relations))


def total(parts: Iterable[Worked]) -> Worked:
    parts = list(parts)
    conditions = dict.fromkeys(condition for part in parts for condition in part.conditions)
    kernels = dict.fromkeys(name for part in parts for name in part.kernel.split(" and ") if name)
    return Worked(sum_of(*(part.value for part in parts)), tuple(conditions), " and ".join(kernels))
