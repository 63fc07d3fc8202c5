"""Facts for every t: `P(R[t] | R[t-1]) = 0.7 for t in 1..T` is one fact for each t, about variables R0, R1, ..."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symbayes.model.statements import Statement
from symbayes.syntax.reading.drafts import Subscript
from symbayes.syntax.tree import Add, Indexed, IndexRange, Node, Operator
from symbayes.syntax.walk import has_operator, names, walk


class Repeated(NamedTuple):
    """A statement about a process, as it was typed. With no span, an index in it runs over every time."""

    kind: str  # "fact", or "network" for an arrow
    statement: Node
    span: IndexRange | None
    at: int


class Moment(NamedTuple):
    process: str
    time: int


@dataclass(frozen=True, slots=True)
class Timeline:
    statements: tuple[Repeated, ...]
    moments: Mapping[str, Moment]  # of each variable that they were written out in


def processes_in(statements: Sequence[Statement], samples: Collection[str]) -> frozenset[str]:
    """The indexed names of a problem that states probabilities or arrows over time. Any others are samples."""
    kinds = {each.kind for each in statements}
    stated = [
        each for each in statements if each.kind == "network" or (each.kind == "fact" and has_operator(each.nodes[0]))
    ]

    def is_over_time(statement: Statement) -> bool:
        indices = [each.index for each in _elements(statement, samples) if names(each.index)]
        is_shifted = any(isinstance(each, Add) for each in indices)
        if "network" not in kinds:
            return is_shifted and "prove" not in kinds
        is_conditional = any(isinstance(part, Operator) and part.given for part in statement.parts)
        return is_shifted or (bool(indices) and (statement.kind == "network" or is_conditional))

    if "estimate" in kinds or not any(map(is_over_time, stated)):
        return frozenset()
    found = {element.base for each in stated for element in _elements(each, samples) if _is_random(element, each)}
    with_laws = (each.nodes[:-1] for each in statements if each.kind == "law")
    own = (each.base for variables in with_laws for each in variables if isinstance(each, Indexed | Subscript))
    return frozenset(found.union(name for name in own if name in samples))


def _elements(statement: Statement, samples: Collection[str]) -> Iterator[Indexed | Subscript]:
    return (part for part in statement.parts if isinstance(part, Indexed | Subscript) and part.base in samples)


def _is_random(element: Indexed | Subscript, statement: Statement) -> bool:
    """As against the p[t] of `P(R[t]) = p[t]`."""
    inside = (part for each in statement.parts if isinstance(each, Operator) for part in walk(each))
    return statement.kind == "network" or element in inside
