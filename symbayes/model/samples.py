"""Finds which names are samples, and what the index of each runs over."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from symbayes.errors import TextError
from symbayes.model.statements import Statement
from symbayes.syntax.reading.drafts import INDICES, Gather, Subscript
from symbayes.syntax.reading.resolving import joined
from symbayes.syntax.tree import DEFAULT_SPAN, Group, Indexed, IndexRange, Name, Node
from symbayes.syntax.walk import names, walk


@dataclass(frozen=True)
class _Use:
    base: str
    index: str | None
    span: IndexRange | None  # given to that index by an enclosing sum, or by the statement's `for`
    statement: Statement

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """The lowest tells most: a law, then any `for`, then any indexed use."""
        return self.statement.kind != "law", self.statement.span is None, self.index is None


def samples_of(statements: Sequence[Statement], plain_names: Container[str], text: str) -> dict[str, IndexRange]:
    stated = {statement.span.index: statement.span for statement in statements if statement.span}
    uses = [use for statement in statements for use in _uses_in(statement, {*stated, *INDICES})]
    indices = {use.index for use in uses if use.index and not use.span}
    spans: dict[str, IndexRange] = {}
    for use in sorted(uses, key=lambda use: use.rank):
        base, index, span, statement = use.base, use.index, use.span, use.statement
        is_law = statement.kind == "law"
        # Beside R1, R2 and R3, the R_i in a sum over 1..3 are those names.
        if base in spans or (span and not is_law and joined(base, span.low) in plain_names):
            continue
        if not span and index not in (None, "i", *stated) and len(indices) > 1:
            cause = f"say what {index} runs over, as in {base}[{index}] ~ ... for {index} in 1..m."
            raise TextError(cause, text, statement.at)
        index = index or "i"
        elsewhere = None if is_law and index == "i" else stated.get(index)
        spans[base] = (span if is_law else None) or elsewhere or span or replace(DEFAULT_SPAN, index=index)
        if base in names(spans[base]):
            raise TextError(
                f"{base} is already the sample size. Give {base}[{index}] another name.", text, statement.at
            )
    return {use.base: spans[use.base] for use in uses if use.base in spans}


def _uses_in(statement: Statement, indices: set[str]) -> Iterator[_Use]:
    def uses(node: Node, bound: Mapping[str, IndexRange | None]) -> Iterator[_Use]:
        if isinstance(node, Gather) and node.index:
            bound = {**bound, node.index: node.span if isinstance(node.span, IndexRange) else None}
        elif isinstance(node, Gather) and (only := _only_name(node.body)):
            yield _Use(only, None, None, statement)
        elif isinstance(node, Indexed | Subscript):
            is_bracketed = isinstance(node, Indexed)
            inside = [name for name in names(node.index) if name in indices or name in bound]
            if inside or is_bracketed:
                index = inside[0] if inside else None
                yield _Use(node.base, index, bound.get(index or ""), statement)
        for child in node.children():
            yield from uses(child, bound)

    if statement.kind == "data":
        target, values = statement.nodes
        if isinstance(target, Name) and isinstance(values, Group) and len(values.items) > 1:
            yield _Use(target.id, None, None, statement)
        return
    for root in (*statement.nodes, *statement.given):
        yield from uses(root, {statement.span.index: statement.span} if statement.span else {})


def _only_name(body: Node) -> str | None:
    """In `mean(x)` and `sum(log(x))`, x must be a sample."""
    inside = names(body)
    is_indexed = any(isinstance(part, Indexed | Subscript | Gather) for part in walk(body))
    return inside[0] if len(inside) == 1 and inside[0] not in INDICES and not is_indexed else None
