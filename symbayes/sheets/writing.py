"""Sheets out as CSV. Text stays text: no cell becomes a live formula."""

import csv
import io
import re

from symbayes.sheets.sheet import Cell, Sheet, text_of

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"\s*[-+](?:[\d.,]+(?:[eE][-+]?\d+)?%?)?\s*")


def as_csv(sheet: Sheet) -> str:
    def written(cell: Cell) -> str:
        if not isinstance(cell, str):
            return text_of(cell).replace(".", ",") if sheet.separator == ";" else text_of(cell)
        return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell

    out = io.StringIO()
    csv.writer(out, delimiter=sheet.separator).writerows(map(written, row) for row in sheet.rows)
    return "\ufeff" * sheet.byte_order_mark + out.getvalue()
