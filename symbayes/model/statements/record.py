"""One statement as it was parsed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from symbayes.syntax.tree import IndexRange, Node
from symbayes.syntax.walk import walk

OPTIMISATIONS = ("minimize", "maximize")
GOALS = ("estimate", *OPTIMISATIONS, "find", "prove", "plot")
OBJECTIVES = ("likelihood", "loglikelihood", *OPTIMISATIONS)  # whose first node is a formula in the parameters
KEYWORDS = ("likelihood", "loglikelihood", "assume", *GOALS, "data", "vary", "load")


@dataclass(frozen=True)
class Statement:
    kind: str  # a keyword, "law", "fact", "network", or an adjective such as "independent"
    at: int
    nodes: tuple[Node, ...] = ()  # a law's variables and then its family; an objective and then its variables
    given: tuple[Node, ...] = ()
    span: IndexRange | None = None
    typed: str = ""  # a goal as typed, a method of estimation, a file's name, or "constraint" of a fact

    @cached_property
    def parts(self) -> list[Node]:
        """Every node in it."""
        return [part for root in (*self.nodes, *self.given) for part in walk(root)]

    def map(self, change: Callable[[Node], Node]) -> "Statement":
        """With `change` applied to every formula but the span."""
        return replace(self, nodes=tuple(map(change, self.nodes)), given=tuple(map(change, self.given)))
