"""One statement as it was parsed."""

from dataclasses import dataclass
from functools import cached_property

from symbayes.syntax.tree import IndexRange, Node
from symbayes.syntax.walk import walk

KEYWORDS = ("likelihood", "loglikelihood", "assume", "estimate", "find", "prove", "plot", "data", "load")


@dataclass(frozen=True)
class Statement:
    kind: str  # a keyword, "law", "fact", "network", or an adjective such as "independent"
    at: int
    nodes: tuple[Node, ...] = ()  # for a law, the variables and then the family
    given: tuple[Node, ...] = ()
    span: IndexRange | None = None
    typed: str = ""  # a goal as typed, a method of estimation, or a file's name

    @cached_property
    def parts(self) -> list[Node]:
        """Every node in it."""
        return [part for root in (*self.nodes, *self.given) for part in walk(root)]
