"""Nodes that exist only between parsing and resolving, while the problem's names are not yet settled."""

from dataclasses import field
from typing import NamedTuple

from symbayes.syntax.tree import Indexed, IndexRange, Name, Node, Num, Values, immutable

DOTS = Name("...")
INDICES = frozenset("ij")
# The subscripts that mark an estimator, with the method that each names.
TAGS = {
    "hat": "",
    "mle": "MLE",
    "ml": "MLE",
    "map": "MAP",
    "mom": "moments",
    "mm": "moments",
    "ols": "MLE",
    "ls": "MLE",
}


class Aside(NamedTuple):
    """Words that the parser passed over, which is right only if the whole problem gives them this role.

    The roles are "parameter" in E_θ[X], "data" in Posterior(θ | x), "event" in P(A - B), "table" in P(2X), "mass" in
    p_X(k), "method" in θ_MLE and "size" in x̄_n.
    """

    role: str
    words: frozenset[str]
    at: int


@immutable
class Subscript(Node):
    """`x_1`: an element if x is a sample, and otherwise the name `x1`."""

    base: str
    index: Node


@immutable
class Superscript(Subscript):
    """`x^(i)`: an element if x is a sample, and otherwise a power. With `braced`, as `x^{(i)}`, it is never a power."""

    braced: bool = False


@immutable
class NestedRange(IndexRange):
    """`for k in 1..K, j in 1..m`: the first range, with the others `inner`."""

    inner: IndexRange


def ranges_in(span: IndexRange | None) -> tuple[IndexRange, ...]:
    if isinstance(span, NestedRange):
        return (IndexRange(span.index, span.low, span.high), *ranges_in(span.inner))
    return (span,) if span else ()


@immutable
class Gather(Node):
    """An aggregate whose index or span may be left to the samples in its body. The op "list" is `x_1, ..., x_n`."""

    op: str
    body: Node
    index: str | None = None
    span: IndexRange | Values | None = None
    at: int = field(default=0, compare=False)
    is_bar: bool = field(default=False, compare=False)  # x̄ is always a sample's mean, but mean(X) may be E[X]


def joined(base: str, index: Node) -> str | None:
    """`mu_0` is the name `mu0`, and `x_new` the name `x_new`."""
    if isinstance(index, Name):
        return f"{base}_{index.id}"
    return f"{base}{index.value}" if isinstance(index, Num) and index.digits is None else None


def spelling(node: Node) -> str | None:
    """The one name that this is, unless it turns out to be an element. An element such as `x_i` has none."""
    if type(node) is Subscript and not (isinstance(node.index, Name) and node.index.id in INDICES):
        return joined(node.base, node.index)
    return node.id if isinstance(node, Name) else None


def bases(*roots: Node) -> set[str]:
    """The names in these drafts, an element being known by its sample. A lone number is its own name."""
    found = {str(root.value) for root in roots if isinstance(root, Num)}
    pending = list(roots)
    while pending:
        part = pending.pop()
        if isinstance(part, Name):
            found.add(part.id)
        elif isinstance(part, Subscript | Indexed):
            found.add(spelling(part) or part.base)
            pending += part.children() if isinstance(part, Superscript) else ()
        else:
            pending += part.children()
    return found - {DOTS.id, *INDICES}
