"""One reader for every kind of sheet. The columns that the caller wants locate the header and the separator."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import TypeAlias

from symbayes.errors import SymbayesError
from symbayes.files import Source, Upload, in_memory, read_text
from symbayes.sheets.sheet import Cell, Sheet, headings_of, is_empty
from symbayes.sheets.workbooks import WORKBOOKS, worksheets

Recogniser: TypeAlias = Callable[[Sequence[str]], int]  # how many of the wanted columns a row names

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"  # not a character: a lone column of `1,5` or `max(a, b)` stays whole
_ROWS_ABOVE_HEADER = 100
_START = 200_000  # the characters in which the header is sought
_RULE = re.compile(r"^[ ]*+[-=]{2}[-= ]*$", re.MULTILINE)  # a line drawn below the headings
_NUMBER = re.compile(r"[-+−]?[.,]?\d[-+\d.,/eE%]*|true|false", re.IGNORECASE)


def read_sheet(path: Source, recognise: Recogniser, spaces: bool = False) -> Sheet:
    """Where no row names a wanted column, the header is the likeliest row, so that the caller can list it.

    `spaces` lets them separate the cells, which suits numbers and does not suit formulas.
    """
    try:
        is_workbook = path.suffix.lower() in WORKBOOKS
        sheet = _read_workbook(path, recognise) if is_workbook else _read_separated(path, recognise, spaces)
    except OSError as error:
        raise SymbayesError(f"Cannot read {path}: {error.strerror or error}.") from None
    if all(is_empty(cell) for row in sheet.rows for cell in row):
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
    text, marked = _text_in(path)
    if text.startswith("```"):  # pasted from Markdown; the opening fence passes for a title
        text = text.rstrip().removesuffix("```")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    declared = re.match(r'"?sep=(.)"?\n', text)
    start = text[:_START]
    trials = {
        separator: _best_header(csv.reader(io.StringIO(start), delimiter=separator), recognise)
        for separator in (declared[1] if declared else (_NO_SEPARATOR, *_SEPARATORS))
    }
    separator = max(trials, key=lambda each: trials[each][0])
    (named, _), header = trials[separator]
    if spaces and not named and (spaced := _read_spaced(path, text, recognise)):
        return spaced
    kept = separator if separator != _NO_SEPARATOR else "\t" if path.suffix.lower() == ".tsv" else ","
    return Sheet(path, _rows(path, text, separator, header), header, kept, marked)


def _rows(path: Source, text: str, separator: str, header: int) -> list[Sequence[str]]:
    """Headings in single quotes show that the other cells are quoted so too, unless one opens with a double quote."""

    def reader(lines: str, quote: str, strict: bool = False) -> Iterator[list[str]]:
        padded = quote == "'" or separator == " "
        return csv.reader(
            io.StringIO(lines), delimiter=separator, quotechar=quote, skipinitialspace=padded, strict=strict
        )

    def header_row(quote: str) -> list[str]:
        return next(islice(reader(text[:_START], quote), header, None), [])

    single = any(re.fullmatch(r"\s*'.*'\s*", cell) for cell in header_row('"'))
    quote = "'" if single and not re.search(rf'(?:^|{re.escape(separator)})"', text, re.MULTILINE) else '"'
    rows: list[Sequence[str]] = []
    try:
        rows.extend(
            map(tuple, reader(text, quote, True))
        )  # the garbage collector would keep revisiting a million lists
    except csv.Error:
        raise SymbayesError(
            f"{path}, row {len(rows) + 1}: a cell opens with {quote} and does not end with one. "
            f"Put the whole cell in quotes, and write each {quote} inside it twice."
        ) from None
    if single:
        rows[header] = header_row("'")
    return rows


def _read_spaced(path: Source, text: str, recognise: Recogniser) -> Sheet | None:
    """Columns between spaces, as typed or as R and NumPy write them. A title has no numbers right below its words."""
    text = "\n".join(map(str.strip, _RULE.sub("", text.replace("\t", " ").replace("\xa0", " ")).split("\n")))
    start = islice(csv.reader(io.StringIO(text[:_START]), delimiter=" ", skipinitialspace=True), _ROWS_ABOVE_HEADER)
    filled = [(k, row) for k, row in enumerate(start) if row]
    candidates = {
        k: (recognise(headings_of(row)), len(row) == len(below))
        for (k, row), (_, below) in pairwise(filled)
        if any(map(_NUMBER.fullmatch, below)) and not any(re.search("[,;|]", cell) for cell in row if " " not in cell)
    }
    header = max(candidates, key=candidates.__getitem__, default=None)
    if header is None or not candidates[header][0]:
        return None
    rows = _rows(path, text, " ", header)
    below, width = [row for row in rows[header + 1 :] if row], len(rows[header])
    if rows[header][0] == "#" and len(below[0]) < width:  # NumPy writes the header as a comment
        rows[header] = rows[header][1:]
    elif len(below[0]) > width and any(all(row[0] == str(k) for k, row in enumerate(below, first)) for first in (0, 1)):
        rows[header] = ("", *rows[header])  # R and pandas give the rows' numbers no heading
    width = len(rows[header])
    for number, row in enumerate(rows[header + 1 :], header + 2):
        if row and len(row) != width:
            raise SymbayesError(
                f"{path}, row {number} has {len(row)} cell{'s' * (len(row) > 1)} under {width} headings, "
                "and spaces do not show which belongs where. Separate the cells with commas."
            )
    return Sheet(path, rows, header, " ")


def _text_in(path: Source) -> tuple[str, bool]:
    """The text, and whether it began with a byte-order mark. Google Forms wraps its CSV in a zip file."""
    if path.suffix.lower() != ".zip":
        content = path.read_bytes()  # once, since it may be a pipe
        return read_text(Upload(str(path), content)), content.startswith(codecs.BOM_UTF8)
    try:
        with zipfile.ZipFile(in_memory(path)) as archive:
            members = [each for each in zipfile.Path(archive).iterdir() if each.name.lower().endswith(".csv")]
            if len(members) != 1:
                raise SymbayesError(f"{path} holds {len(members)} CSV files. Unpack it, and name the one to read.")
            return read_text(members[0]), True  # type: ignore[arg-type]
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise SymbayesError(f"Cannot read {path}: {error}.") from None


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
