"""A matrix as a sum of products, each with a scalar coefficient."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import sympy

from symbayes.algebra.bridge import Expr, Opaque
from symbayes.algebra.factoring import factors, is_zero
from symbayes.syntax.matrices import SCALAR, Shape
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import names

# Factors that fit one another, of which no run is 1 × 1. The empty word is the identity.
Word: TypeAlias = tuple[Node, ...]


class NotLinear(Exception):
    """A formula is not of the first degree in an unknown, or not in a way that can be taken apart."""


@dataclass(frozen=True, slots=True)
class Polynomial:
    shape: Shape
    terms: dict[Word, Expr]

    @classmethod
    def of(cls, shape: Shape, terms: Iterable[tuple[Word, Expr]]) -> Polynomial:
        """With like terms gathered, in the order in which they came."""
        gathered: dict[Word, Expr] = {}
        for word, coefficient in terms:
            gathered[word] = gathered[word] + coefficient if word in gathered else coefficient
        kept = (term for term in gathered.items() if term[1] != 0 and not (term[1].is_Add and is_zero(term[1])))
        return cls(shape, dict(kept))

    @property
    def value(self) -> Expr:
        """Of a scalar."""
        return self.terms.get((), sympy.S.Zero)

    @property
    def is_zero(self) -> bool:
        return all(map(is_zero, self.terms.values()))

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial.of(self.shape if self.terms else other.shape, (*self.terms.items(), *other.terms.items()))

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other.scaled(-sympy.S.One)

    def scaled(self, factor: Expr) -> Polynomial:
        terms = {word: each * factor for word, each in self.terms.items()} if factor != 0 else {}
        return Polynomial(self.shape, terms)

    def content(self) -> Expr:
        """What divides every coefficient, with a minus sign if they all have one."""
        parts = [factors(each) for each in self.terms.values()]
        if not parts:
            return sympy.S.One
        common = sympy.Rational(math.gcd(*(scale.p for scale, _ in parts)), math.gcd(*(scale.q for scale, _ in parts)))
        common *= -1 if all(scale < 0 for scale, _ in parts) else 1
        for base, _ in parts[0][1]:
            powers = [dict(own).get(base, 0) for _, own in parts]
            common *= base ** (max(min(powers), 0) + min(max(powers), 0))
        return common


def scalar(value: Expr) -> Polynomial:
    return Polynomial.of(SCALAR, [((), value)])


def total(shape: Shape, parts: Iterable[Polynomial]) -> Polynomial:
    return Polynomial.of(shape, (term for part in parts for term in part.terms.items()))


@lru_cache(maxsize=4096)
def atom(node: Node) -> Expr:
    """The symbol for a scalar such as xᵀy or det A. Its name is unique, as the printed `I` has no size."""
    found = Opaque(f"{plain(node)}:{node!r}", real=True)
    found.node, found.names = node, frozenset(names(node))
    return found
