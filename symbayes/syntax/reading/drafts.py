"""Nodes that exist only between parsing and resolving, while the problem's names are not yet settled."""

from dataclasses import dataclass, field

from symbayes.syntax.tree import IndexRange, Name, Node, Values

DOTS = Name("...")
INDICES = frozenset("ij")
TAGS = frozenset({"hat", "mle", "ml", "map", "mom", "mm", "ols", "ls"})  # a subscript that marks an estimator


@dataclass(frozen=True, slots=True)
class Subscript(Node):
    """`x_1`: an element if x is a sample, and otherwise the name `x1`."""

    base: str
    index: Node


@dataclass(frozen=True, slots=True)
class Gather(Node):
    """An aggregate whose index or span may be left to the samples in its body. The op "list" is `x_1, ..., x_n`."""

    op: str
    body: Node
    index: str | None = None
    span: IndexRange | Values | None = None
    at: int = field(default=0, compare=False)
