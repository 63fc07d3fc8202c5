"""Columns of numbers or of labels, which may differ in length."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any
from unicodedata import normalize

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.sheets.data import column_of, places_of, refuse_formulas, refuse_stray_rows, refuse_total
from symbayes.sheets.numbers import Notation
from symbayes.sheets.reading import read_sheet
from symbayes.sheets.sheet import Cell, is_empty, shortened, text_of

_MISSING = ("NA", "N/A", "#N/A", "NaN", "nan", "NULL")


def read_labelled(
    path: Source, names: Sequence[str], choose: Callable[[list[str]], Collection[str]], labels: Collection[str]
) -> dict[str, list[Any]]:
    """The columns whose headings `choose` picks. A heading that spells one of `names` becomes that name.

    A column of `labels` is text unless all of it is numbers.
    """
    sheet = read_sheet(path, lambda headings: len(places_of(headings, names)), spaces=True)
    spelt = {place: name for name, found in places_of(sheet.columns, names).items() for place in found}
    headings = [spelt.get(place, heading) for place, heading in enumerate(sheet.columns)]
    places = {name: headings.index(name) for name in choose([each for each in headings if each])}
    if not places:
        raise sheet.no_column(names[:1])
    for name, place in places.items():
        if headings.count(name) > 1:
            raise SymbayesError(f"{path} has {headings.count(name)} columns named {name}. Rename all but one.")
        refuse_formulas(sheet, name, place)
    records = list(sheet.records())
    refuse_stray_rows(sheet, records, max(places.values()))
    rows, cells = [number for number, _ in records], {name: column_of(records, at) for name, at in places.items()}
    notation = Notation(chain.from_iterable(cells.values()), sheet.separator, lone=len(headings) == 1)

    def value(name: str, row: int, cell: Cell, is_text: bool) -> Any:
        try:
            if is_empty(cell) or text_of(cell).strip() in _MISSING:
                raise ValueError("is a missing value. Fill it in, or delete the row")
            return normalize("NFC", text_of(cell).strip()) if is_text else float(notation.number(cell))
        except (ValueError, OverflowError) as cause:
            raise SymbayesError(f'{path}, row {row}, column {name}: "{shortened(text_of(cell))}" {cause}.') from None

    def is_number(cell: Cell) -> bool:
        try:
            return notation.number(cell) is not None
        except ValueError:
            return False

    def converted(name: str) -> list[Any]:
        is_text = name in labels and not all(map(is_number, {*cells[name]}))
        values = [value(name, row, cell, is_text) for row, cell in zip(rows, cells[name], strict=False)]
        if values and name not in labels:
            refuse_total(path, name, values, rows, cells[name][-1])
        if is_text:
            _refuse_lookalikes(path, name, dict(zip(values[::-1], rows[: len(values)][::-1], strict=True)))
        return values

    return {name: converted(name) for name in places}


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
