"""Workbooks in and out. Calamine reads values quickly; openpyxl sees formulas and formats, and writes."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from symbayes.errors import SymbayesError
from symbayes.sheets.sheet import Cell, Sheet, text_of

_XLSX = (".xlsx", ".xlsm")
WORKBOOKS = (*_XLSX, ".xls", ".ods")

_FORMULA_OR_PADDING = re.compile(rb'[<:]f[ >]|formatCode="00+"')
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_LONGEST_CELL = 32_767  # all that a cell can hold
_CUT = " [cut short]"


def worksheets(path: Path) -> dict[str, list[list[Cell]]]:
    """The rows of each visible worksheet."""
    import python_calamine as calamine

    tabs: dict[str, list[list[Any]]] = {}
    try:
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            for tab in book.sheets_metadata:
                if tab.visible == calamine.SheetVisibleEnum.Visible and tab.typ == calamine.SheetTypeEnum.WorkSheet:
                    page = book.get_sheet_by_name(tab.name, load_merged_cells=False)
                    tabs[tab.name] = page.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    except calamine.CalamineError as error:
        raise _unreadable(path, error) from None
    if _is_xlsx(path):
        _restore(tabs, path)
    failure = calamine.CellError
    return {
        name: [["" if cell is None else cell.value if type(cell) is failure else cell for cell in row] for row in rows]
        for name, rows in tabs.items()
    }


def _restore(tabs: dict[str, list[list[Any]]], path: Path) -> None:
    """What values alone lose: a formula that was never calculated, and the zeros of a 7 that is shown as 007."""
    with zipfile.ZipFile(path) as archive:
        parts = (archive.read(name) for name in archive.namelist() if "worksheets/" in name or "styles" in name)
        if not any(map(_FORMULA_OR_PADDING.search, parts)):
            return
    book = _loaded(path, read_only=True)
    for name, rows in tabs.items():
        book[name].reset_dimensions()  # some programs state them wrongly
        for cell in (cell for row in book[name].iter_rows() for cell in row if cell.value is not None):
            rows.extend([] for _ in range(cell.row - len(rows)))
            row, place = rows[cell.row - 1], cell.column - 1
            row.extend([None] * (cell.column - len(row)))
            if row[place] is None and cell.data_type == "f":
                row[place] = cell.value if isinstance(cell.value, str) else "=..."  # an array formula is no string
            elif re.fullmatch("00+", cell.number_format) and text_of(row[place]).isdigit():
                row[place] = text_of(row[place]).zfill(len(cell.number_format))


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


def _is_xlsx(path: Path) -> bool:
    return path.suffix.lower() in _XLSX and zipfile.is_zipfile(path)


def _loaded(path: Path, read_only: bool = False) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of parts of a workbook that openpyxl does not know
            return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only, rich_text=True)
    except Exception as error:  # it has no error of its own
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> SymbayesError:
    return SymbayesError(f"{path} is not a workbook that can be read ({error}). Save it again as XLSX.")
