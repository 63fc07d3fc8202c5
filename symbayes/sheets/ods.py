"""The formulas of an OpenDocument spreadsheet, in Excel's notation. Building the XML tree would be slow."""

import re
import zipfile
from html import unescape
from itertools import product

from symbayes.files import Source, in_memory
from symbayes.sheets.formulas import Formulas, Place

_TABLE = re.compile(r"<table:table[\s>]")
_ROW = re.compile(r"<table:table-row(?=[\s>/])")
_CELL = re.compile(r"<table:(?:covered-)?table-cell")
_ROWS = re.compile(r"""number-rows-repeated=["'](\d+)""")
_COLUMNS = re.compile(r"""number-columns-repeated=["'](\d+)""")
_FORMULA = re.compile(r"""table:formula=(["'])[^=]*+(.*?)\1""", re.DOTALL)
_NO_TEXT = re.compile(r"<text:p(?:/>|></text:p>)")  # the result ""
_TAB = re.compile(r"\[\$?([^\[\].]+|'[^']+')\.")


def formulas_in(path: Source) -> list[Formulas]:
    """For each sheet in order."""
    with zipfile.ZipFile(in_memory(path)) as archive:
        content = archive.read("content.xml")
    return list(map(_sheet_formulas, _TABLE.split(content.decode())[1:])) if b"table:formula=" in content else []


def _sheet_formulas(table: str) -> Formulas:
    formulas: dict[Place, str] = {}
    bottom = 0
    for row in _ROW.split(table)[1:]:
        top, right = bottom, 0
        bottom += int(repeated[1]) if (repeated := _ROWS.search(row)) else 1
        for cell in _CELL.split(row)[1:] if "table:formula=" in row else ():
            left = right
            right += int(repeated[1]) if (repeated := _COLUMNS.search(cell)) else 1
            if (formula := _FORMULA.search(cell)) and not _NO_TEXT.search(cell):
                for place in product(range(top, bottom), range(left, right)):
                    formulas[place] = _in_excel(unescape(formula[2]))
    return formulas


def _in_excel(formula: str) -> str:
    """`[.A1:.B2]` is `A1:B2`, and `[$Run.A1]` is `Run!A1`."""
    formula = formula.replace("[.", "").replace(":.", ":")
    return (_TAB.sub(r"\1!", formula) if "[" in formula else formula).replace("]", "")
