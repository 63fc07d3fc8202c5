"""Workbooks in and out. Calamine reads values quickly; openpyxl sees formulas and formats, and writes."""

import io
import re
import struct
import warnings
import zipfile
from collections.abc import Iterator
from itertools import product
from typing import Any, TypeAlias
from xml.etree.ElementTree import ParseError, fromstring

from symbayes.errors import SymbayesError
from symbayes.files import Source, in_memory
from symbayes.sheets import ods, xls
from symbayes.sheets.formulas import UNKNOWN, Formulas, Place, ranges, show_uncalculated
from symbayes.sheets.sheet import Cell, Sheet, text_of

_Tabs: TypeAlias = dict[str, list[list[Any]]]  # the rows of each worksheet

_XLSX = (".xlsx", ".xlsm")
WORKBOOKS = (*_XLSX, ".xls", ".ods")

_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_LONGEST_CELL = 32_767  # all that a cell can hold
_CUT = " [cut short]"


def worksheets(path: Source) -> list[Sheet]:
    """The visible ones."""
    import python_calamine as calamine

    try:
        with in_memory(path) as file, calamine.load_workbook(file) as book:
            names = book.sheet_names
            tabs: _Tabs = {
                tab.name: book.get_sheet_by_name(tab.name, load_merged_cells=False).to_python(
                    skip_empty_area=False, preserve_errors=True, empty_as_none=True
                )
                for tab in book.sheets_metadata
                if tab.visible == calamine.SheetVisibleEnum.Visible and tab.typ == calamine.SheetTypeEnum.WorkSheet
            }
        calculated, totals = None, {}
        if (kind := _kind(path)) == "xlsx":
            with zipfile.ZipFile(in_memory(path)) as archive:
                formulas, calculated = _formulas_and_padding(path, archive, tabs), _is_calculated(archive)
                totals = _totals_rows(path, archive)
        else:
            formulas = dict(zip(names, (xls if kind == "xls" else ods).formulas_in(path), strict=False))
    except (calamine.CalamineError, zipfile.BadZipFile, ParseError, struct.error, LookupError, ValueError) as error:
        raise _unreadable(path, error) from None
    sheets, failure = [], calamine.CellError
    for name, rows in tabs.items():
        show_uncalculated(rows, formulas.get(name, {}), calculated)
        cells = [
            ["" if cell is None else cell.value if type(cell) is failure else cell for cell in row] for row in rows
        ]
        sheets.append(Sheet(path, cells, tab=name, formulas=formulas.get(name, {}), totals=totals.get(name, ())))
    return sheets


def _kind(path: Source) -> str:
    """By the content, since a file is often renamed. An XLS file may end in a zipped theme."""
    with in_memory(path) as file:
        if file.read(2) != b"PK":
            return "xls"
    with zipfile.ZipFile(in_memory(path)) as archive:
        return "ods" if "content.xml" in archive.namelist() else "xlsx"


def _formulas_and_padding(path: Source, archive: zipfile.ZipFile, tabs: _Tabs) -> dict[str, Formulas]:
    """Each worksheet's formulas. On the way, a 7 that is shown as 007 gets its zeros back in `tabs`."""

    def any_part(name: str, pattern: bytes) -> bool:
        return any(re.search(pattern, archive.read(part)) for part in archive.namelist() if name in part)

    padded = any_part("styles", rb'formatCode="00+"')
    if not padded and not any_part("worksheets/", rb"[<:]f[ >]"):
        return {}
    book = _loaded(path, read_only=True)
    found: dict[str, Formulas] = {}
    for name, rows in tabs.items():
        book[name].reset_dimensions()  # some programs state them wrongly
        formulas: dict[Place, str] = {}
        for cell in (cell for row in book[name].iter_rows() for cell in row if cell.value is not None):
            row, column = cell.row - 1, cell.column - 1
            if cell.data_type == "f" and isinstance(cell.value, str):
                formulas[row, column] = cell.value
            elif cell.data_type == "f":  # an array formula, which fills a range
                formulas.update(dict.fromkeys(_places(cell.value.ref), getattr(cell.value, "text", None) or UNKNOWN))
            elif padded and re.fullmatch("00+", cell.number_format) and text_of(rows[row][column]).isdigit():
                rows[row][column] = text_of(rows[row][column]).zfill(len(cell.number_format))
        found[name] = formulas
    return found


def _is_calculated(archive: zipfile.ZipFile) -> bool | None:
    """A program that cannot calculate asks for it to be done on loading; Excel records the order in which it did."""
    if re.search(rb"""fullCalcOnLoad=["'](1|true)""", archive.read("xl/workbook.xml")):
        return False
    return True if "xl/calcChain.xml" in archive.namelist() else None


def _totals_rows(path: Source, archive: zipfile.ZipFile) -> dict[str, list[Place]]:
    """For each worksheet, the cells that its tables declare to be their totals."""
    import python_calamine as calamine

    parts = (name for name in archive.namelist() if re.fullmatch(r"xl/tables/[^/]+\.xml", name))
    tables = [fromstring(archive.read(name)).attrib for name in parts]
    totals: dict[str, list[Place]] = {}
    for table in (each for each in tables if each.get("totalsRowCount", "0") != "0"):
        with in_memory(path) as file, calamine.load_workbook(file, load_tables=True) as book:
            tab = book.get_table_by_name(table["displayName"]).sheet
        totals.setdefault(tab, []).extend(_places(table["ref"], last_row=True))
    return totals


def _places(cells: str, last_row: bool = False) -> Iterator[Place]:
    """Those of a range such as A1:B5."""
    (block,) = ranges(cells)
    return product(block.rows[-1:] if last_row else block.rows, block.columns)


def as_xlsx(sheet: Sheet) -> bytes:
    """Into the workbook that it came from, if it did. On its own worksheet, no cell is a live formula."""
    import openpyxl

    if _is_xlsx(sheet.path):
        book = _loaded(sheet.path)
        page = book[sheet.tab]
    else:
        book = openpyxl.Workbook()
        page = book.active
        page.freeze_panes = f"A{sheet.header + 2}"
    for r, row in enumerate(sheet.rows, 1):
        for c, content in enumerate(row, 1):
            if page.cell(r, c).data_type == "f" or (content != "" and page.cell(r, c).value is None):
                _put(page, r, c, content)
    book.save(out := io.BytesIO())
    return out.getvalue()


def _put(page: Any, row: int, column: int, content: Cell) -> None:
    from openpyxl.cell import MergedCell

    if isinstance(page.cell(row, column), MergedCell):
        page.unmerge_cells(next(str(each) for each in page.merged_cells if (row, column) in each.cells))
    cell = page.cell(row, column)
    if isinstance(content, str):
        text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", content)
        cell.value = text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - len(_CUT)] + _CUT
        cell.data_type = "s"
    else:
        cell.value = content


def _is_xlsx(path: Source) -> bool:
    return path.suffix.lower() in _XLSX and _kind(path) == "xlsx"


def _loaded(path: Source, read_only: bool = False) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of parts of a workbook that openpyxl does not know
            return openpyxl.load_workbook(in_memory(path), read_only, rich_text=True)
    except Exception as error:  # it has no error of its own
        raise _unreadable(path, error) from None


def _unreadable(path: Source, error: Exception) -> SymbayesError:
    return SymbayesError(f"{path} is not a workbook that can be read ({error}). Save it again as XLSX.")
