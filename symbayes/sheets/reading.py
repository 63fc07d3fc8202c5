"""One reader for every kind of sheet. The columns that the caller wants locate the header and the separator."""

import codecs
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from typing import TypeAlias

from symbayes.errors import SymbayesError
from symbayes.files import Source, Upload, in_memory, opened
from symbayes.sheets.separated import Separated
from symbayes.sheets.sheet import Cell, Sheet, headings_of, is_empty
from symbayes.sheets.workbooks import WORKBOOKS, worksheets

Recogniser: TypeAlias = Callable[[Sequence[str]], int]  # how many of the wanted columns a row names

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"  # not a character: a lone column of `1,5` or `max(a, b)` stays whole
_ROWS_ABOVE_HEADER = 100
_START = 200_000  # the characters in which the header is sought
_NUMBER = re.compile(r"[-+−]?[.,]?\d[-+\d.,/eE%]*|true|false", re.IGNORECASE)


def read_sheet(path: Source, recognise: Recogniser) -> Sheet:
    """With all its rows."""
    sheet = open_sheet(path, recognise)
    return replace(sheet, rows=[*sheet.rows, *sheet.below()], rest=None) if sheet.rest else sheet


def open_sheet(path: Source, recognise: Recogniser, spaces: bool = False) -> Sheet:
    """A text file is read only as far as its header.

    Where no row names a wanted column, the header is the likeliest row, so that the caller can list it.
    `spaces` lets them separate the cells, which suits numbers and does not suit formulas.
    """
    try:
        is_workbook = path.suffix.lower() in WORKBOOKS
        sheet = _read_workbook(path, recognise) if is_workbook else _read_separated(path, recognise, spaces)
    except OSError as error:
        raise SymbayesError(f"Cannot read {path}: {error.strerror or error}.") from None
    if all(is_empty(cell) for row in sheet.rows for cell in row) and not any(sheet.records()):
        raise SymbayesError(f"{path} is empty.")
    return sheet


def _best_header(rows: Iterable[Sequence[Cell]], recognise: Recogniser) -> tuple[tuple[int, int], int]:
    """The merit and the index of the first row that names most wanted columns or, failing that, is fullest."""

    def merit(row: Sequence[Cell]) -> tuple[int, int]:
        headings = headings_of(row)
        named = recognise(headings)
        return named, 0 if named else sum(any(map(str.isalpha, heading)) for heading in headings)

    merits = [merit(row) for row in islice(rows, _ROWS_ABOVE_HEADER)] or [(0, 0)]
    return max(merits), merits.index(max(merits))


def _read_separated(path: Source, recognise: Recogniser, spaces: bool) -> Sheet:
    source, marked = _text_in(path)
    with opened(source) as file:
        start = file.readlines(_START)
    opening = "".join(start[:1])
    text, declared = Separated(source, " ", is_fenced=opening.startswith("```")), re.match(r'"?sep=(.)"?\n', opening)
    trials = {
        separator: _best_header(replace(text, separator=separator).reader(start), recognise)
        for separator in (declared[1] if declared else (_NO_SEPARATOR, *_SEPARATORS))
    }
    separator = max(trials, key=lambda each: trials[each][0])
    (named, _), header = trials[separator]
    if spaces and not named and (spaced := _read_spaced(path, text, start, recognise)):
        return spaced
    kept = separator if separator != _NO_SEPARATOR else "\t" if path.suffix.lower() == ".tsv" else ","
    rows, text = _head(replace(text, separator=separator), start, header)
    return Sheet(path, rows, header, kept, marked, rest=text)


def _head(text: Separated, start: list[str], header: int) -> tuple[list[Sequence[str]], Separated]:
    """The rows down to the header, and the text with its kind of quote.

    Headings in single quotes show that the other cells are quoted so too, unless one opens with a double quote.
    """

    def header_row(quote: str) -> list[str]:
        return next(islice(replace(text, quote=quote).reader(start), header, None), [])

    if single := any(re.fullmatch(r"\s*'.*'\s*", cell) for cell in header_row('"')):
        with opened(text.path) as file:
            if not any(line.startswith('"') or f'{text.separator}"' in line for line in file):
                text = replace(text, quote="'")
    with opened(text.path) as file:
        rows: list[Sequence[str]] = list(islice(text.rows(file, 1), header + 1))
    return [*rows[:header], header_row("'")] if single else rows, text


def _read_spaced(path: Source, text: Separated, start: list[str], recognise: Recogniser) -> Sheet | None:
    """Columns between spaces, as typed or as R and NumPy write them. A title has no numbers right below its words."""
    filled = [(k, row) for k, row in enumerate(islice(text.reader(start), _ROWS_ABOVE_HEADER)) if row]
    candidates = {
        k: (recognise(headings_of(row)), len(row) == len(below))
        for (k, row), (_, below) in pairwise(filled)
        if any(map(_NUMBER.fullmatch, below)) and not any(re.search("[,;|]", cell) for cell in row if " " not in cell)
    }
    header = max(candidates, key=candidates.__getitem__, default=None)
    if header is None or not candidates[header][0]:
        return None
    rows, text = _head(text, start, header)
    below, width = [row for row in islice(text.reader(start), header + 1, None) if row], len(rows[header])
    if rows[header][0] == "#" and len(below[0]) < width:  # NumPy writes the header as a comment
        rows[header] = rows[header][1:]
    elif len(below[0]) > width and any(all(row[0] == str(k) for k, row in enumerate(below, first)) for first in (0, 1)):
        rows[header] = ("", *rows[header])  # R and pandas give the rows' numbers no heading
    return Sheet(path, rows, header, " ", rest=text)


def _text_in(path: Source) -> tuple[Source, bool]:
    """What can be read more than once, and whether it has a byte-order mark. Google Forms zips its CSV."""
    if path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(in_memory(path)) as archive:
                members = [each for each in zipfile.Path(archive).iterdir() if each.name.lower().endswith(".csv")]
                if len(members) != 1:
                    raise SymbayesError(f"{path} holds {len(members)} CSV files. Unpack it, and name the one to read.")
                return Upload(str(path), members[0].read_bytes()), True
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise SymbayesError(f"Cannot read {path}: {error}.") from None
    if isinstance(path, Path) and path.is_file():
        with path.open("rb") as file:
            return path, file.read(3) == codecs.BOM_UTF8
    content = path.read_bytes()  # once, since it may be a pipe
    return Upload(str(path), content), content.startswith(codecs.BOM_UTF8)


def _read_workbook(path: Source, recognise: Recogniser) -> Sheet:
    tabs = [(_best_header(sheet.rows, recognise), sheet) for sheet in worksheets(path)]
    (merit, header), sheet = max(tabs, key=lambda each: each[0][0], default=(((0, 0), 0), Sheet(path, [])))
    rivals = [f'"{other.tab}"' for (other_merit, _), other in tabs if other_merit == merit]
    if merit[0] and len(rivals) > 1:
        raise SymbayesError(
            f"{path}: the worksheets {' and '.join(rivals)} all have the columns wanted. "
            "Hide the others, or save the one to read as a file of its own."
        )
    return replace(sheet, header=header)
