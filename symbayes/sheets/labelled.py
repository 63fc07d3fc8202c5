"""Columns of numbers or of labels, which may differ in length."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.sheets.columns import Columns, Fault
from symbayes.sheets.data import places_of
from symbayes.sheets.reading import open_sheet
from symbayes.sheets.sheet import Cell, is_empty, shortened, text_of

_MISSING = ("NA", "N/A", "#N/A", "NaN", "nan", "NULL")


def read_labelled(
    path: Source, names: Sequence[str], choose: Callable[[list[str]], Collection[str]], labels: Collection[str]
) -> dict[str, list[Any]]:
    """The columns whose headings `choose` picks. A heading that spells one of `names` becomes that name.

    A column of `labels` is text unless all of it is numbers.
    """
    sheet = open_sheet(path, lambda headings: len(places_of(headings, names)), spaces=True)
    spelt = {place: name for name, found in places_of(sheet.columns, names).items() for place in found}
    headings = [spelt.get(place, heading) for place, heading in enumerate(sheet.columns)]
    places = {name: headings.index(name) for name in choose([each for each in headings if each])}
    if not places:
        raise sheet.no_column(names[:1])
    for name in places:
        if headings.count(name) > 1:
            raise SymbayesError(f"{path} has {headings.count(name)} columns named {name}. Rename all but one.")
    columns = Columns(sheet, places, labels)
    return {name: (_labels if name in labels else _numbers)(columns, name) for name in places}


def _is_missing(cell: Cell) -> bool:
    return is_empty(cell) or text_of(cell).strip() in _MISSING


def _refuse(columns: Columns, name: str, fault: Fault | None) -> None:
    if fault:
        missing = Fault(fault.row, text_of(fault.cell).strip(), "is a missing value. Fill it in, or delete the row")
        raise columns.error(name, fault.row, str(missing if _is_missing(fault.cell) else fault))


def _numbers(columns: Columns, name: str) -> list[float]:
    _refuse(columns, name, columns[name].fault)
    columns.refuse_total(name)
    return np.asarray(columns[name].values, float).tolist()


def _labels(columns: Columns, name: str) -> list[Any]:
    column = columns[name]
    cells: Any = column.values
    rows: dict[Cell, int] = {}  # where each label first stands
    for row, cell in zip(chain.from_iterable(column.rows), cells, strict=True):
        if cell not in rows:
            rows[cell] = row
    _refuse(columns, name, next((Fault(row, cell) for cell, row in rows.items() if _is_missing(cell)), column.fault))
    try:
        numbers = {cell: float(columns.notation.number(cell)) for cell in rows}
    except (ValueError, OverflowError):
        texts = {cell: normalize("NFC", text_of(cell).strip()) for cell in rows}
        _refuse_lookalikes(columns.sheet.path, name, {texts[cell]: rows[cell] for cell in reversed(rows)})
        return list(map(texts.__getitem__, cells))
    return list(map(numbers.__getitem__, cells))


def _refuse_lookalikes(path: Source, name: str, rows: dict[str, int]) -> None:
    """Oak beside oak would split a group with no warning. Short codes, such as Aa and aa, may differ in case alone."""
    seen: dict[str, str] = {}
    for label in sorted(rows, key=rows.__getitem__):
        bare = " ".join("".join(each for each in normalize("NFKC", label) if each.isprintable()).split()).rstrip(".")
        is_word = len(bare) > 2 and bare in (bare.upper(), bare.title(), bare.capitalize())
        if (first := seen.setdefault(bare.lower() if is_word else bare, label)) != label:
            raise SymbayesError(
                f"{path}, row {rows[label]}, column {name}: {shortened(label)!r} is almost {shortened(first)!r} of row "
                f"{rows[first]}. Spell them the same, or more clearly apart."
            )
