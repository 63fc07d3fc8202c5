"""One pass down the wanted columns of a sheet, in memory that does not grow with its rows.

The first rows are read cell by cell. They show the decimal mark and which columns hold plain numbers, and Arrow then
converts those a block at a time. A block that it rejects is read cell by cell too.
"""

import math
import re
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, islice
from typing import Any, NamedTuple

from symbayes.errors import SymbayesError
from symbayes.model.long_samples import LongSample
from symbayes.sheets.formulas import column_letters
from symbayes.sheets.numbers import Notation, Number
from symbayes.sheets.separated import Block
from symbayes.sheets.sheet import Cell, Record, Sheet, is_empty, records_of, shortened, text_of

_SUMMARY = re.compile(
    r"\s*(?:(?P<total>(?:\w+ |sub-?)?total[se]?|sum|summe|somme|suma|gesamt)"
    r"|mean|average|avg|median|count|variance|st(?:d|andard)?\.? ?dev(?:iation)?|mittelwert|moyenne)\s*[:=]?\s*",
    re.I,
)
_FOOT = 10  # the last rows, in which a summary's label is sought
_BEYOND_CHANCE = 5  # so many values other than 0 hardly add up to the next by accident
_MOST_EXACT = 50_000  # values that are kept as they were typed; more are kept as floats


class Fault(NamedTuple):
    row: int
    cell: Cell
    cause: str = ""  # none for an empty cell

    def __str__(self) -> str:
        return f'"{shortened(text_of(self.cell))}" {self.cause}'


class Column:
    """The numbers under one heading, as far as the first fault. A column of labels keeps its cells instead."""

    def __init__(self, is_labels: bool) -> None:
        self.is_labels, self.is_plain = is_labels, False
        self.values: list[Any] | LongSample = []
        self.rows: list[Sequence[int]] = []  # the numbers of the labels' rows
        self.length = 0  # in records, down to its last filled cell
        self.gap: int | None = None  # the row of its first empty cell
        self.fault: Fault | None = None
        self.top: list[int] = []  # the rows of its first two values
        self.bottom: list[int] = []  # and of its last two
        self.last: Cell = ""

    def add(self, above: int, rows: Sequence[int], cells: Any, notation: Notation) -> None:
        """`cells` are a list of them or an array of floats, and have `above` records above them."""
        filled = count = len(cells)
        if isinstance(cells, list):
            while filled and is_empty(cells[filled - 1]):
                filled -= 1
            self.is_plain = not self.is_labels and all(map(notation.is_plain, cells[-_FOOT:]))
        if filled:
            self.length, self.last = above + filled, cells[filled - 1]
            self.top, self.bottom = [*self.top, *rows[:2]][:2], [*self.bottom, *rows[:filled][-2:]][-2:]
            if self.gap:
                self.fault = self.fault or Fault(self.gap, "")
            if not self.fault:
                self._extend(rows[:filled], cells[:filled], notation)
        if filled < count:
            self.gap = self.gap or rows[filled]

    def _extend(self, rows: Sequence[int], cells: Any, notation: Notation) -> None:
        if self.is_labels:
            same: dict[Cell, Cell] = {}  # one object for equal labels
            self.values.extend([same.setdefault(cell, cell) if isinstance(cell, str) else cell for cell in cells])
            self.rows.append(rows)
        elif not isinstance(cells, list):
            self._long().extend(cells)
        elif isinstance(self.values, list) and self.length <= _MOST_EXACT:
            self.values += self._numbers(rows, cells, notation)
        else:
            self._long().extend(_floats(self._numbers(rows, cells, notation)))

    def _numbers(self, rows: Sequence[int], cells: list[Cell], notation: Notation) -> list[Number]:
        known: dict[Cell, Number] = {}
        try:
            for cell in dict.fromkeys(cells):
                known[cell] = notation.number(cell)
        except ValueError as cause:
            self.fault = Fault(rows[cells.index(cell)], cell, "" if is_empty(cell) else str(cause))
            return []
        return list(map(known.__getitem__, cells))

    def _long(self) -> LongSample:
        if isinstance(self.values, list):
            exact, self.values = self.values, LongSample()
            self.values.extend(_floats(exact))
        return self.values

    def ends_in_total(self) -> bool:
        """Whether the last value is the sum of the others, and not by chance: they are many, or a gap sets it apart."""
        values = self.values
        if not all(map(math.isfinite, _floats(values[-50:]))):
            return False
        total, nearest = Fraction(values[-1]), [Fraction(value) for value in values[-50:-1] if value]
        if len(nearest) < 2 or not total:
            return False
        set_apart = self.bottom[1] - self.bottom[0] > self.top[1] - self.top[0]
        many = len(nearest) >= _BEYOND_CHANCE and min(nearest) > 0 and sum(nearest[1:]) < total
        if not (set_apart or many):
            return False
        terms = values if isinstance(values, list) else [sum(block) for block in values.blocks()]
        return all(abs(each) < math.inf for each in terms) and abs(sum(map(Fraction, terms)) / total - 2) < 1e-12


def _floats(numbers: Iterable[Number]) -> "array[float]":
    try:
        return array("d", numbers)  # type: ignore[arg-type]
    except OverflowError:
        raise SymbayesError("The data have a number that is too large for floating point.") from None


class Columns:
    """The columns at some `places` of a sheet, by name. A stray row is refused, and a column keeps its own fault."""

    def __init__(self, sheet: Sheet, places: Mapping[str, int], labels: Collection[str] = ()) -> None:
        self.sheet, self.places, self.labels, self.width = sheet, places, labels, len(sheet.columns)
        for name, place in places.items():
            self._refuse_formulas(name, place)
        self.notation = Notation(sheet.separator, lone=self.width == 1)
        while not self._read():
            pass
        self._refuse_summaries()

    def __getitem__(self, name: str) -> Column:
        return self.found[name]

    def _read(self) -> bool:
        """False if a later cell showed that earlier ones, such as `1.234`, may have been misread."""
        self.found = {name: Column(name in self.labels) for name in self.places}
        self.height = 0  # in records
        self.foot: list[Record] = []
        self._readings: set[object] = set()
        if self.sheet.rest is None:
            self._add_records(list(self.sheet.records()))
        else:
            for block in self.sheet.rest.blocks(self.sheet.header + 1):
                if not (self.height and self._add_plain(block)):
                    self._add_records(list(records_of(block.rows(), block.first)))
        return len(self._readings) < 2

    def _add_records(self, records: list[Record]) -> None:
        self._refuse_misfits(records)
        cells = {at: [row[at] if at < len(row) else "" for _, row in records] for at in self.places.values()}
        self._add([number for number, _ in records], cells, records[-_FOOT:])

    def _add_plain(self, block: Block) -> bool:
        numeric = {at for name, at in self.places.items() if self.found[name].is_plain and self.notation.mark}
        others = set(self.places.values()) - numeric
        found = block.columns(self.width, numeric, others, self.notation.mark if numeric else ".")
        if not found or not (numeric or any(all(map(str.strip, cells)) for cells in found[1].values())):
            return False
        rows, cells = found
        end = block.from_row(rows[-_FOOT:][0])
        self._add(rows, cells, list(records_of(end.rows(), end.first)))
        for name, at in self.places.items():
            if at in numeric:
                self.found[name].last = self.foot[-1][1][at]
        return True

    def _add(self, rows: Sequence[int], cells: Mapping[int, Any], foot: list[Record]) -> None:
        self.notation.learn(chain.from_iterable(each for each in cells.values() if isinstance(each, list)))
        self._readings.add(self.notation.reading)
        for name, place in self.places.items():
            self.found[name].add(self.height, rows, cells[place], self.notation)
        self.height, self.foot = self.height + len(rows), [*self.foot, *foot][-_FOOT:]

    def error(self, name: str, row: int, fault: str) -> SymbayesError:
        return SymbayesError(f"{self.sheet.path}, row {row}, column {name}: {fault}.")

    def _refuse_formulas(self, name: str, place: int) -> None:
        for number in self.sheet.summaries(place):
            fault = f"the formula in {column_letters(place)}{number} sums up other rows"
            advice = "Move it out of the column or, if it is an observation, type its value"
            raise self.error(name, number, f"{fault}. {advice}")

    def refuse_total(self, name: str) -> None:
        if (column := self.found[name]).values and column.ends_in_total():
            advice = "If it is their total, delete it. If it is an observation, move its row up"
            fault = f"{text_of(column.last).strip()} is the sum of the values above it. {advice}"
            raise self.error(name, column.bottom[-1], fault)

    def _refuse_misfits(self, records: list[Record]) -> None:
        path, separator, width = self.sheet.path, self.sheet.separator, self.width
        for number, row in (record for record in records if len(record[1]) != width):
            misfit = f"{path}, row {number} has {len(row)} cell{'s' * (len(row) > 1)} under {width} headings"
            if separator == " ":
                raise SymbayesError(
                    f"{misfit}, and spaces do not show which belongs where. Separate the cells with commas."
                )
            if not all(map(is_empty, row[width:])):
                raise SymbayesError(f'{misfit}. If a number there has a "{separator}" in it, put it in quotes.')

    def _refuse_summaries(self) -> None:
        """A row that is labelled as a summary. A summary to the right, under no heading, is apart."""
        headings, last_wanted = self.sheet.columns, max(self.places.values())
        for number, row in self.foot:
            for place, cell in enumerate(row):
                label = isinstance(cell, str) and _SUMMARY.fullmatch(cell)
                if not label or (place >= last_wanted and not headings[place]):
                    continue
                if label["total"] or self._is_lone(place, cell):
                    raise SymbayesError(
                        f'{self.sheet.path}, row {number}: "{label[0].strip()}" is a summary, not data. Delete it.'
                    )

    def _is_lone(self, place: int, cell: Cell) -> bool:
        """Otherwise a word such as "average" is one rating among many."""
        alike = (row for _, row in self.sheet.records() if place < len(row) and row[place] == cell)
        return len([*islice(alike, 2)]) < 2
