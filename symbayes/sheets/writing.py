"""Sheets out. Text stays text: no cell becomes a live formula."""

import csv
import datetime
import io
import re

from symbayes.sheets.sheet import Cell, Sheet, text_of

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"\s*[-+](?:[\d.,]+(?:[eE][-+]?\d+)?%?)?\s*")
_LONGEST_CELL = 32_767  # all that a workbook's cell can hold
_CUT = " [cut short]"
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def as_csv(sheet: Sheet) -> str:
    def written(cell: Cell) -> str:
        if not isinstance(cell, str):
            return text_of(cell).replace(".", ",") if sheet.separator == ";" else text_of(cell)
        return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell

    out = io.StringIO()
    csv.writer(out, delimiter=sheet.separator).writerows(map(written, row) for row in sheet.rows)
    return "\ufeff" * sheet.byte_order_mark + out.getvalue()


def as_xlsx(sheet: Sheet) -> bytes:
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same marks give the same bytes
        page = book.add_worksheet(sheet.tab)
        formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _TIME_FORMATS.items()}
        bold = book.add_format({"bold": True})
        for r, row in enumerate(sheet.rows):
            for c, cell in enumerate(row):
                style = bold if r == sheet.header else formats.get(type(cell))
                if not isinstance(cell, str):
                    page.write(r, c, cell, style)
                elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take this for its own XML
                    page.write_rich_string(r, c, cell[0], cell[1], _fitted(cell)[2:])
                elif cell:
                    page.write_string(r, c, _fitted(cell), style)
        page.freeze_panes(sheet.header + 1, 0)
        page.autofit(400)
    return out.getvalue()


def _fitted(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - len(_CUT)] + _CUT
