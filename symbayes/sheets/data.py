"""Columns of data, found by a problem's own names. No cell is ever dropped in silence."""

import re
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from itertools import chain

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.sheets.formulas import column_letters
from symbayes.sheets.numbers import Notation, Number
from symbayes.sheets.reading import read_sheet
from symbayes.sheets.sheet import Cell, Sheet, is_empty, shortened, spelling, text_of
from symbayes.syntax.vocabulary import GREEK

_GREEK_NAMES = str.maketrans({letter: name for name, letter in GREEK.items()})
_SUMMARY = re.compile(
    r"\s*(?:(?P<total>(?:\w+ |sub-?)?total[se]?|sum|summe|somme|suma|gesamt)"
    r"|mean|average|avg|median|count|variance|st(?:d|andard)?\.? ?dev(?:iation)?|mittelwert|moyenne)\s*[:=]?\s*",
    re.I,
)
_FOOT = 10  # the last rows, in which a summary's label is sought
_BEYOND_CHANCE = 5  # so many values other than 0 hardly add up to the next by accident


def read_data(
    path: Source, names: Iterable[str], required: Iterable[str] = (), together: Iterable[Collection[str]] = ()
) -> dict[str, list[Number]]:
    """Those of `names` that head a column.

    `together` groups the samples by their index. A column may end early only beside a longer, separate sample.
    """
    wanted = list(names)
    sheet = read_sheet(path, lambda headings: len(places_of(headings, wanted)), spaces=True)
    places = places_of(sheet.columns, wanted)
    if absent := [name for name in required if name not in places] or ([] if places else wanted):
        raise sheet.no_column(absent)
    for name, found in places.items():
        if len(found) > 1:
            raise SymbayesError(f"{path} has {len(found)} columns named {name}. Rename all but one.")
        refuse_formulas(sheet, name, found[0])

    records = list(sheet.records())
    refuse_stray_rows(sheet, records, max(place for (place,) in places.values()))
    numbers = [number for number, _ in records]
    cells = {name: column_of(records, place) for name, (place,) in places.items()}
    groups = [[name for name in group if name in cells] for group in together] or [[name] for name in cells]
    notation = Notation(chain.from_iterable(cells.values()), sheet.separator, lone=len(sheet.columns) == 1)

    def converted(name: str) -> list[Number]:
        column, values = cells[name], []
        if not column:
            raise SymbayesError(f"{path}: the column {name} has no values. They belong below the heading, one a row.")
        paired = max((len(cells[other]) for group in groups if name in group for other in group), default=0)
        longest = max((len(cells[other]) for other in chain(*groups)), default=len(records))
        due = len(records) if paired == longest else paired
        try:
            for cell in chain(column, [""] * (due > len(column))):
                values.append(notation.number(cell))
        except ValueError as cause:
            fault = f'"{shortened(text_of(cell))}" {cause}'
            if is_empty(cell):
                fault = "the cell is empty in a filled row. Fill it in, or delete the row"
            raise SymbayesError(f"{path}, row {numbers[len(values)]}, column {name}: {fault}.") from None
        refuse_total(path, name, values, numbers, column[-1])
        return values

    return {name: converted(name) for name in cells}


def refuse_formulas(sheet: Sheet, name: str, place: int) -> None:
    for number in sheet.summaries(place):
        raise SymbayesError(
            f"{sheet.path}, row {number}, column {name}: the formula in {column_letters(place)}{number} sums up other "
            "rows. Move it out of the column or, if it is an observation, type its value."
        )


def refuse_total(path: Source, name: str, values: Sequence[Number], row_numbers: Sequence[int], last: Cell) -> None:
    if _ends_in_total(values, row_numbers):
        raise SymbayesError(
            f"{path}, row {row_numbers[len(values) - 1]}, column {name}: {text_of(last).strip()} is the sum of "
            "the values above it. If it is their total, delete it. If it is an observation, move its row up."
        )


def _ends_in_total(values: Sequence[Number], row_numbers: Sequence[int]) -> bool:
    """Whether the last value is the sum of the others, and not by chance: they are many, or a gap sets it apart."""
    last, total = len(values) - 1, Fraction(values[-1])
    nearest = [Fraction(value) for value in values[-50:-1] if value]
    if len(nearest) < 2 or not total:
        return False
    set_apart = row_numbers[last] - row_numbers[last - 1] > row_numbers[1] - row_numbers[0]
    many = len(nearest) >= _BEYOND_CHANCE and min(nearest) > 0 and sum(nearest[1:]) < total
    return (set_apart or many) and abs(sum(Fraction(value) for value in values[:-1]) / total - 1) < 1e-12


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


def _as_name(heading: str) -> str:
    """`x_i`, `x[i]` and NumPy's `# x` are `x`, `n_1` is `n1`, and `θ` is `theta`."""
    text = spelling(heading[:100]).translate(_GREEK_NAMES).strip('"')
    return re.sub(r"^# ?(?=.)|(?:_[ij]|\[[ij]\])$|_(?=\d+$)", "", text)


def column_of(records: Sequence[tuple[int, Sequence[Cell]]], place: int) -> list[Cell]:
    column = [row[place] if place < len(row) else "" for _, row in records]
    while column and is_empty(column[-1]):
        column.pop()
    return column


def refuse_stray_rows(sheet: Sheet, records: Sequence[tuple[int, Sequence[Cell]]], last_wanted: int) -> None:
    """A row that is too long, or that is labelled as a summary. A summary to the right, under no heading, is apart."""
    headings, width = sheet.columns, len(sheet.columns)
    for number, row in records:
        if len(row) > width and not all(map(is_empty, row[width:])):
            raise SymbayesError(
                f"{sheet.path}, row {number} has {len(row)} cells under {width} headings. "
                f'If a number there has a "{sheet.separator}" in it, put it in quotes.'
            )
    for number, row in records[-_FOOT:]:
        for place, cell in enumerate(row):
            if (
                isinstance(cell, str)
                and (label := _SUMMARY.fullmatch(cell))
                and (place < last_wanted or headings[place])
            ):
                # "average" may be one rating among many.
                is_category = not label["total"] and column_of(records, place).count(cell) > 1
                if not is_category:
                    raise SymbayesError(
                        f'{sheet.path}, row {number}: "{cell.strip()}" is a summary, not data. Delete it.'
                    )
