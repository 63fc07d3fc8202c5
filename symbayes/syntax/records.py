"""The formulas that stand anywhere in a record made of tuples and dataclasses."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from symbayes.syntax.tree import Node

T = TypeVar("T")


def with_formulas(record: T, change: Callable[[Node], Node]) -> T:
    def changed(part: Any) -> Any:
        if isinstance(part, Node):
            return change(part)
        if isinstance(part, tuple):
            return tuple(map(changed, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{field.name: changed(getattr(part, field.name)) for field in fields(part)})
        return part

    return changed(record)


def formulas_in(record: object) -> Iterator[Node]:
    if isinstance(record, Node):
        yield record
    elif isinstance(record, tuple):
        yield from (each for part in record if not isinstance(part, str) for each in formulas_in(part))
    elif is_dataclass(record):
        yield from formulas_in(tuple(getattr(record, field.name) for field in fields(record)))
