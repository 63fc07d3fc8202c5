"""Engines see a count as the plain name T. This puts back the bars that the user wrote: |T|."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from symbayes.syntax.tree import Alias, Name, Node, call
from symbayes.syntax.walk import substitute

T = TypeVar("T")


def with_counts_in_bars(record: T, counts: frozenset[str]) -> T:
    if not counts:
        return record
    in_bars: dict[Node, Node] = {Name(name): Alias(call("abs", Name(name)), Name(name)) for name in counts}

    def shown(part: Any) -> Any:
        if isinstance(part, Node):
            return substitute(part, in_bars)
        if isinstance(part, tuple):
            return tuple(map(shown, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{field.name: shown(getattr(part, field.name)) for field in fields(part)})
        return part

    return shown(record)
