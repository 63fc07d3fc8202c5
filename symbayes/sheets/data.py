"""Columns of data, found by a problem's own names. No cell is ever dropped in silence."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.sheets.columns import Columns
from symbayes.sheets.numbers import Number
from symbayes.sheets.reading import open_sheet
from symbayes.sheets.sheet import spelling
from symbayes.syntax.vocabulary import GREEK

_GREEK_NAMES = str.maketrans({letter: name for name, letter in GREEK.items()})


def read_data(
    path: Source, names: Iterable[str], required: Iterable[str] = (), together: Iterable[Collection[str]] = ()
) -> dict[str, Sequence[Number]]:
    """Those of `names` that head a column.

    `together` groups the samples by their index. A column may end early only beside a longer, separate sample.
    """
    wanted = list(names)
    sheet = open_sheet(path, lambda headings: len(places_of(headings, wanted)), spaces=True)
    places = places_of(sheet.columns, wanted)
    if absent := [name for name in required if name not in places] or ([] if places else wanted):
        raise sheet.no_column(absent)
    for name, found in places.items():
        if len(found) > 1:
            raise SymbayesError(f"{path} has {len(found)} columns named {name}. Rename all but one.")
    columns = Columns(sheet, {name: place for name, (place,) in places.items()})
    groups = [[name for name in group if name in places] for group in together] or [[name] for name in places]
    longest = max((columns[name].length for group in groups for name in group), default=columns.height)
    for name, column in columns.found.items():
        if not column.length:
            raise SymbayesError(f"{path}: the column {name} has no values. They belong below the heading, one a row.")
        if column.fault and column.fault.cause:
            raise columns.error(name, column.fault.row, str(column.fault))
        paired = max((columns[other].length for group in groups if name in group for other in group), default=0)
        if column.fault or column.length < (columns.height if paired == longest else paired):
            row = column.fault.row if column.fault else column.gap or 0
            raise columns.error(name, row, "the cell is empty in a filled row. Fill it in, or delete the row")
        columns.refuse_total(name)
    return {name: column.values for name, column in columns.found.items()}


def places_of(headings: Sequence[str], names: Sequence[str]) -> dict[str, list[int]]:
    """The columns that each name heads. Letter case matters only where it tells two names or two headings apart."""
    spelt, exact = [_as_name(heading) for heading in headings], {_as_name(name) for name in names}
    places = {}
    for name in names:
        key = _as_name(name)
        found = [k for k, heading in enumerate(spelt) if heading == key]
        found = found or [k for k, each in enumerate(spelt) if each.lower() == key.lower() and each not in exact]
        if found:
            places[name] = found
    return places


@lru_cache(maxsize=1024)  # each row above the header is tried with each separator
def _as_name(heading: str) -> str:
    """`x_i`, `x[i]` and NumPy's `# x` are `x`, `n_1` is `n1`, and `θ` is `theta`."""
    text = spelling(heading[:100]).translate(_GREEK_NAMES).strip('"')
    return re.sub(r"^# ?(?=.)|(?:_[ij]|\[[ij]\])$|_(?=\d+$)", "", text)
