"""What a problem in vectors and matrices says."""

from collections.abc import Mapping
from dataclasses import dataclass

from symbayes.model.matrices.laws import MatrixLaw
from symbayes.model.statements import Statement
from symbayes.syntax.matrices import Shape
from symbayes.syntax.tree import IndexRange, Node


@dataclass(frozen=True, slots=True)
class MatrixModel:
    """In its formulas, and in those of the goals, a defined name is an `Alias` that carries its meaning."""

    shapes: Mapping[str, Shape]  # of every name, a scalar's too; for a sample or a family, of one element
    samples: Mapping[str, IndexRange]  # `x[i]`, and families such as `mu[k]`
    laws: tuple[MatrixLaw, ...]
    log_likelihoods: tuple[Node, ...]  # typed directly
    objective: Node | None  # of `minimize` or `maximize`
    facts: tuple[Node, ...]  # two-term relations, `integer(N)`, and properties such as Call("symmetric", (A,))
    independent: tuple[tuple[Node, ...], ...]
    definitions: Mapping[Node, Node]  # of a name or of an element `r[i]`
    constants: frozenset[str]  # as assumed
    random: frozenset[str]  # what has a law, is assumed random, or can only be so since its mean is spoken of
    hidden: frozenset[str]
    others: tuple[Statement, ...]  # which no engine takes into account, so that no goal has an answer

    def law_of(self, name: str) -> MatrixLaw | None:
        return next((law for law in self.laws if name in law.names), None)

    @property
    def assumptions(self) -> tuple[Node, ...]:
        """The facts, and what the laws need of their arguments."""
        return tuple(dict.fromkeys((*self.facts, *(fact for law in self.laws for fact in law.ranges))))
