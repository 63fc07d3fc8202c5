"""The formulas of an OpenDocument spreadsheet, in Excel's notation."""

import re
import zipfile
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

from symbayes.sheets.formulas import Formulas, Place

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_REFERENCE = re.compile(r"\[\$?([^\[\]]*?)\.([$A-Z\d]+)(?:(:)[^\[\]]*?\.([$A-Z\d]+))?\]")


def formulas_in(path: Path) -> list[Formulas]:
    """For each sheet in order."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b":formula=" not in content:
        return []
    return [_sheet_formulas(table) for table in ElementTree.fromstring(content).iterfind(f"*/*/{_TABLE}table")]


def _sheet_formulas(table: ElementTree.Element) -> Formulas:
    formulas: dict[Place, str] = {}
    bottom = 0
    for row in table.iter(f"{_TABLE}table-row"):
        top, right = bottom, 0
        bottom += int(row.get(f"{_TABLE}number-rows-repeated", 1))
        for cell in row:
            left = right
            right += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            formula = cell.get(f"{_TABLE}formula")
            if formula and (not len(cell) or any(cell.itertext())):  # an empty paragraph is the result ""
                text = "=" + _REFERENCE.sub(_in_excel, formula.partition("=")[2])
                formulas.update(dict.fromkeys(product(range(top, bottom), range(left, right)), text))
    return formulas


def _in_excel(reference: re.Match[str]) -> str:
    tab, *corners = reference.groups("")
    return f"{tab}!" * bool(tab) + "".join(corners)
