"""One statement as it was parsed."""

from dataclasses import dataclass
from functools import cached_property

from symbayes.syntax.tree import IndexRange, Node
from symbayes.syntax.walk import walk

OPTIMISATIONS = ("minimize", "maximize")
_GOALS = ("estimate", *OPTIMISATIONS, "find", "prove", "plot")
KEYWORDS = ("likelihood", "loglikelihood", "assume", *_GOALS, "data", "vary", "load")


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
