"""A sheet with nothing left out: titles, empty rows and ragged ends are all kept."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.files import Source
from symbayes.sheets.formulas import Formulas, Place, summaries
from symbayes.sheets.separated import Separated

Cell: TypeAlias = str | int | float | bool | datetime.date | datetime.time | datetime.timedelta
Record: TypeAlias = tuple[int, Sequence[Cell]]  # a row, with the number that a spreadsheet shows

MOMENTS = (datetime.date, datetime.time, datetime.timedelta)

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”""")


@dataclass(frozen=True, slots=True)
class Sheet:
    path: Source
    rows: Sequence[Sequence[Cell]]
    header: int = 0  # the index of the row that names the columns
    separator: str = ","
    byte_order_mark: bool = True
    tab: str | None = None  # the worksheet's name
    formulas: Formulas = field(default_factory=dict)
    totals: Collection[Place] = ()  # the cells of each table's totals row
    rest: Separated | None = None  # where the rows below the header are, if they are not yet read

    @property
    def columns(self) -> list[str]:
        return headings_of(self.rows[self.header])

    def records(self) -> Iterator[Record]:
        """The rows below the header that hold anything but a table's totals."""
        return records_of(self.below(), self.header + 2)

    def below(self) -> Iterable[Sequence[Cell]]:
        if self.rest:
            return (row for block in self.rest.blocks(self.header + 1) for row in block.rows())
        rows = list(self.rows)
        for place in {row for row, _ in self.totals if row < len(rows)}:
            rows[place] = ["" if (place, k) in self.totals else cell for k, cell in enumerate(rows[place])]
        return rows[self.header + 1 :]

    def summaries(self, column: int) -> list[int]:
        """The numbers of the records in which `column` holds a formula that sums up other rows."""
        found = {row: self.rows[row][column] for row in summaries(self.formulas, column, self.tab) if row > self.header}
        results = (row for row, cell in found.items() if type(cell) is not str or cell.isdigit())  # not `=n/sum(x)`
        return [row + 1 for row in results if (row, column) not in self.totals]

    def no_column(self, wanted: Sequence[str], advice: str = "") -> SymbayesError:
        found = [shortened(column) for column in self.columns if column]
        hint = did_you_mean(wanted[0], found) if len(wanted) == 1 else ""
        listing = ", ".join(f'"{column}"' for column in found[:40]) + ", ..." * (len(found) > 40)
        return SymbayesError(f"{self.path} has no column {' or '.join(wanted)}. It has {listing}.{hint}{advice}")


def records_of(rows: Iterable[Sequence[Cell]], first: int) -> Iterator[Record]:
    for number, row in enumerate(rows, first):
        if row and (not is_empty(row[0]) or not all(map(is_empty, row))):
            yield number, row


def text_of(cell: Cell) -> str:
    """A cell as a spreadsheet shows it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e20 else f"{cell:.15g}"
    return str(cell)


def headings_of(row: Sequence[Cell]) -> list[str]:
    """Without the spaces and quotes around them."""
    texts = (text_of(cell).strip() for cell in row)
    return [text[1:-1].strip() if _QUOTED.fullmatch(text) else text for text in texts]


def is_empty(cell: Cell) -> bool:
    return isinstance(cell, str) and (not cell or cell.isspace())


def spelling(heading: str) -> str:
    """A heading without invisible characters, or odd and repeated spaces."""
    visible = (letter for letter in unicodedata.normalize("NFKC", heading) if unicodedata.category(letter) != "Cf")
    return " ".join("".join(visible).split())


def shortened(text: str, length: int = 50) -> str:
    """A cell's text, fit for one line of a message."""
    shown = "".join(character if character.isprintable() else " " for character in text[:length])
    return shown + "..." * (len(text) > length)
