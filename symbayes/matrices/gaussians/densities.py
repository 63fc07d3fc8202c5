"""Normal laws and their densities, as trees."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    PI,
    ZERO,
    Call,
    IndexRange,
    Keyword,
    Node,
    Reduction,
    add,
    call,
    multiply,
)
from symbayes.syntax.walk import mentions


def normal(algebra: MatrixAlgebra, mean: Node, covariance: Node) -> Call:
    return call("Normal", mean, Keyword("var", covariance) if algebra.shapes.of(covariance).is_scalar else covariance)


def summed(term: Node, span: IndexRange | None) -> Node:
    return Reduction("sum", term, span) if span else term


@dataclass(frozen=True, slots=True)
class Density:
    """exp(−square/2) over the root of (2π)^size times the determinants, of which each may run over a sample."""

    size: Node = ZERO
    square: Node = ZERO
    determinants: tuple[tuple[Node, IndexRange | None], ...] = ()

    @classmethod
    def of(cls, deviation: Node, covariance: Node, size: Node, span: IndexRange | None = None) -> Density:
        square = transpose(deviation) * inverse(covariance) * deviation
        return cls(summed(size, span), summed(square, span), ((call("det", covariance), span),))

    def __mul__(self, other: Density) -> Density:
        return Density(self.size + other.size, self.square + other.square, self.determinants + other.determinants)

    def map(self, change: Callable[[Node], Node]) -> Density:
        return Density(self.size, change(self.square), tuple((change(own), span) for own, span in self.determinants))

    def logarithm(self, algebra: MatrixAlgebra) -> Node:
        logs = add(summed(call("log", own), span) for own, span in self.determinants)
        parts = (algebra.kept(each) for each in (self.size * call("log", 2 * PI), logs, self.square))
        return -(add(parts) / 2)

    def value(self, algebra: MatrixAlgebra) -> Node:
        product = algebra.kept(multiply(_product(*each) for each in self.determinants))
        square = algebra.gathered(self.square)
        return call("exp", -(square / 2)) / call("sqrt", (2 * PI) ** algebra.kept(self.size) * product)


def _product(factor: Node, span: IndexRange | None) -> Node:
    if span is None:
        return factor
    return Reduction("prod", factor, span) if mentions(factor, (span.index,)) else factor ** count_of(span)
