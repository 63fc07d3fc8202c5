"""The values of a result with indices, as a table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from symbayes.derivation.step import Table
from symbayes.syntax.decimals import decimal
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Group, IndexRange, Name, Node, Text, equal, node
from symbayes.syntax.walk import literal

_MOST_ROWS, _MOST_COLUMNS = 40, 6


def table_of(label: Node, axes: Sequence[IndexRange], value: Any) -> Table:
    """A row for each value of the indices, except that a short last index runs across."""
    first = next(_cells(value, axes[:-1]))[1]
    across = [each for (each,), _ in _cells(first, axes[-1:])] if axes[1:] and len(first) <= _MOST_COLUMNS else []
    down = axes[:-1] if across else axes
    heads: list[Prose] = [(equal(Name(axes[-1].index), each),) for each in across] or [(label,)]
    rows: list[tuple[Prose, ...]] = []
    for labels, own in islice(_cells(value, down), _MOST_ROWS + 1):
        numbers = [each for _, each in _cells(own, axes[len(down) :])]
        rows.append(tuple((each,) for each in (*labels, *map(_number, numbers))))
    if len(rows) > _MOST_ROWS:
        rows[-1] = (("…",),) * len(rows[0])
    header: list[Prose] = [(Name(axis.index),) for axis in down]
    if across:
        header[0] = (label, " for ", *header[0])
    return Table((*header, *heads), tuple(rows))


def _cells(value: Any, axes: Sequence[IndexRange]) -> Iterator[tuple[tuple[Node, ...], Any]]:
    if not axes:
        yield (), value
        return
    for key, each in value.items() if isinstance(value, Mapping) else enumerate(value, int(literal(axes[0].low) or 0)):
        label = Text(key) if isinstance(key, str) else node(key)
        yield from (((label, *labels), own) for labels, own in _cells(each, axes[1:]))


def _number(value: Any) -> Node:
    return Group("[]", tuple(map(_number, value))) if np.ndim(value) else decimal(float(value), 6)
