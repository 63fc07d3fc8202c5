"""One reader for every kind of sheet. The columns that the caller wants locate the header and the separator."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from symbayes.errors import SymbayesError
from symbayes.files import read_text
from symbayes.sheets.sheet import Cell, Sheet, is_empty, text_of
from symbayes.sheets.workbooks import WORKBOOKS, worksheets

Recogniser: TypeAlias = Callable[[Sequence[str]], int]  # how many of the wanted columns a row names

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"  # not a character: a lone column of `1,5` or `max(a, b)` stays whole
_ROWS_ABOVE_HEADER = 100


def read_sheet(path: Path, recognise: Recogniser) -> Sheet:
    """Where no row names a wanted column, the header is the likeliest row, so that the caller can list it."""
    try:
        sheet = (_read_workbook if path.suffix.lower() in WORKBOOKS else _read_separated)(path, recognise)
    except OSError as error:
        raise SymbayesError(f"Cannot read {path}: {error.strerror or error}.") from None
    if all(is_empty(cell) for row in sheet.rows for cell in row):
        raise SymbayesError(f"{path} is empty.")
    return sheet


def _best_header(rows: Iterable[Sequence[Cell]], recognise: Recogniser) -> tuple[tuple[int, int], int]:
    """The merit and the index of the first row that names most wanted columns or, failing that, is fullest."""

    def merit(row: Sequence[Cell]) -> tuple[int, int]:
        headings = [text_of(cell).strip() for cell in row]
        named = recognise(headings)
        return named, 0 if named else sum(any(map(str.isalpha, heading)) for heading in headings)

    merits = [merit(row) for row in islice(rows, _ROWS_ABOVE_HEADER)] or [(0, 0)]
    return max(merits), merits.index(max(merits))


def _read_separated(path: Path, recognise: Recogniser) -> Sheet:
    text, marked = _text_in(path)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    declared = re.match(r'"?sep=(.)"?\n', text)
    start = text[:200_000]
    trials = {
        separator: _best_header(csv.reader(io.StringIO(start), delimiter=separator), recognise)
        for separator in (declared[1] if declared else (_NO_SEPARATOR, *_SEPARATORS))
    }
    separator = max(trials, key=lambda each: trials[each][0])
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    rows: list[tuple[str, ...]] = []
    try:
        rows.extend(map(tuple, reader))  # the garbage collector would keep revisiting a million lists
    except csv.Error:
        raise SymbayesError(
            f'{path}, row {len(rows) + 1}: a cell opens with " and does not end with one. '
            'Put the whole cell in quotes, and write each " inside it twice.'
        ) from None
    kept = separator if separator != _NO_SEPARATOR else "\t" if path.suffix.lower() == ".tsv" else ","
    return Sheet(path, rows, trials[separator][1], kept, marked)


def _text_in(path: Path) -> tuple[str, bool]:
    """The text, and whether it began with a byte-order mark. Google Forms wraps its CSV in a zip file."""
    if path.suffix.lower() != ".zip":
        with path.open("rb") as file:
            marked = path.is_file() and file.read(3) == codecs.BOM_UTF8
            return read_text(path), marked
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in zipfile.Path(archive).iterdir() if each.name.lower().endswith(".csv")]
            if len(members) != 1:
                raise SymbayesError(f"{path} holds {len(members)} CSV files. Unpack it, and name the one to read.")
            return read_text(members[0]), True  # type: ignore[arg-type]
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise SymbayesError(f"Cannot read {path}: {error}.") from None


def _read_workbook(path: Path, recognise: Recogniser) -> Sheet:
    tabs = [(_best_header(rows, recognise), Sheet(path, rows, tab=name)) for name, rows in worksheets(path).items()]
    (merit, header), sheet = max(tabs, key=lambda each: each[0][0], default=(((0, 0), 0), Sheet(path, [])))
    rivals = [f'"{other.tab}"' for (other_merit, _), other in tabs if other_merit == merit]
    if merit[0] and len(rivals) > 1:
        raise SymbayesError(
            f"{path}: the worksheets {' and '.join(rivals)} all have the columns wanted. "
            "Hide the others, or save the one to read as a file of its own."
        )
    return replace(sheet, header=header)
