"""Fitting a table to the page."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symbayes.derivation.step import Table
from symbayes.syntax.prose import Prose


class Panel(NamedTuple):
    """Some of a table's columns, with the width of each."""

    table: Table
    widths: tuple[float, ...]


def panels(table: Table, measure: Callable[[Prose], float], room: float, gap: float) -> Iterator[Panel]:
    """Splits a table that is wider than `room`, repeating its first column. Cells too wide even for that must wrap."""
    columns = list(zip(table.header, *table.rows, strict=True))
    widths = [max(map(measure, column)) for column in columns]
    if sum(widths) + gap * len(widths) > room:
        widths[0] = min(widths[0], room / 2 - gap) if widths[1:] else room - gap
        widths[1:] = [min(width, room - widths[0] - 2 * gap) for width in widths[1:]]
    groups = [[0]]
    for place in range(1, len(columns)):
        if groups[-1][1:] and sum(widths[each] + gap for each in (*groups[-1], place)) > room:
            groups.append([0])
        groups[-1].append(place)
    for chosen in groups:
        header, *rows = zip(*(columns[place] for place in chosen), strict=True)
        yield Panel(Table(header, tuple(rows), table.totals), tuple(widths[place] for place in chosen))
