"""One statement as it was parsed."""

from dataclasses import dataclass

from symbayes.syntax.tree import IndexRange, Node

KEYWORDS = ("likelihood", "loglikelihood", "assume", "estimate", "find", "prove", "plot", "data", "load")


@dataclass(frozen=True, slots=True)
class Statement:
    kind: str  # a keyword, "law", "fact", "network", or an adjective such as "independent"
    at: int
    nodes: tuple[Node, ...] = ()  # for a law, the variables and then the family
    given: tuple[Node, ...] = ()
    span: IndexRange | None = None
    typed: str = ""  # a goal as typed, a method of estimation, or a file's name
