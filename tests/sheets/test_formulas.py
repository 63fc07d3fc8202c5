"""Workbooks with formulas, in each format: the clean numbers, or the cell is named."""

import re
import struct
import zipfile
from itertools import count
from xml.sax.saxutils import escape, quoteattr

import pytest
import xlsxwriter
import xlwt

from symbayes.errors import SymbayesError
from symbayes.sheets import read_data


def xlsx(path, rows, table=None):
    """A cell is a value, a formula with its result, or a formula that was never calculated."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Other")
        page = book.add_worksheet("Run")
        if table:
            page.add_table(*table)
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                page.write(r, c, *((cell[0], None, cell[1]) if isinstance(cell, tuple) else (cell,)))
    return path


def resaved_xlsx(path, rows):
    """As LibreOffice saves it: the stored results are kept, and the request to calculate them is lost."""
    with zipfile.ZipFile(xlsx(path, rows)) as archive:
        parts = {name: archive.read(name).replace(b' fullCalcOnLoad="1"', b"") for name in archive.namelist()}
    return zipped(path, parts)


def zipped(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def xls(path, rows):
    book, results = xlwt.Workbook(), []
    book.add_sheet("Other")
    page = book.add_sheet("Run")
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if isinstance(cell, tuple):
                results.append((r, c, cell[1]))
                cell = cell[0]
            page.write(r, c, xlwt.Formula(cell[1:]) if str(cell).startswith("=") else cell)
    book.save(path)
    content = bytearray(path.read_bytes())
    for r, c, result in results:  # xlwt stores an empty text for every result
        blank = re.search(re.escape(struct.pack("<2H", r, c)) + b"..(\x03\0{5}\xff\xff)", content, re.DOTALL)
        if result != "":
            content[blank.start(1) : blank.end(1)] = struct.pack("<d", result)
    path.write_bytes(content)
    return path


def ods(path, rows):
    def written(cell):
        formula, value = cell if isinstance(cell, tuple) else (cell, 0) if str(cell).startswith("=") else ("", cell)
        formula = re.sub(
            r"(?:(\w+)!)?([A-Z]\$?\d+(?::[A-Z]\$?\d+)?)", lambda m: f"[{m[1] or ''}.{m[2].replace(':', ':.')}]", formula
        )
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        attributes = f" table:formula={quoteattr('of:' + formula)}" * bool(formula)
        attributes += f" office:value-type={kind}" * (value != "")
        return f"<table:table-cell{attributes}><text:p>{escape(str(value))}</text:p></table:table-cell>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = '<table:table-row table:number-rows-repeated="1">{}</table:table-row>'
    table = "".join(body.format("".join(map(written, row))) for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Run">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


@pytest.fixture(params=[xlsx, resaved_xlsx, xls, ods])
def read(request, tmp_path):
    """The column x, which is B, beside t = 1, 2, 3 in A."""

    def column(*cells):
        rows = [["t", "x"], *([k if k < 4 else "", cell] for k, cell in enumerate(cells, 1))]
        path = request.param(tmp_path / f"data.{request.param.__name__.split('_')[-1]}", rows)
        return list(map(float, read_data(path, ["x"])["x"]))

    return column


@pytest.mark.parametrize(
    "formula",
    [
        "=SUM(B2:B4)",
        "=B2+B3+B4",
        "=MAX(B$2:B$4)-MIN(B2:B4)",
        '=IF(B2>0,SUM(Run!B2:B4)/3,"none")',
        "=1.5*(B4-B2)",
        "=COUNT(A2:A4)",
        "=SUM(A2:B4)",
    ],
)
def test_a_formula_over_the_data_is_named(read, formula):
    with pytest.raises(SymbayesError, match="row 5, column x: the formula in B5 sums up"):
        read(4, 1, 2, (formula, 2.5))


def test_a_formula_over_a_whole_column_is_named(tmp_path):
    for write, column in ((xlsx, "A:A"), (xls, "A1:A65536")):
        rows = [["t", "x"], [1, 4], [2, 1], ["", (f"=COUNT({column})", 2)]]
        with pytest.raises(SymbayesError, match="B4 sums up"):
            read_data(write(tmp_path / f"data.{write.__name__}", rows), ["x"])


def test_subtotals_are_named_wherever_they_stand(read):
    with pytest.raises(SymbayesError, match="B2 sums up"):
        read(("=SUM(B3:B4)", 3), 1, 2)
    with pytest.raises(SymbayesError, match="B6 sums up"):
        read(4, 1, 2, 9, ("=SUM(B2:B3)", 5), ("=SUM(B4:B5)", 11))


@pytest.mark.parametrize(
    "cells",
    [
        [("=A2*10", 10), ("=A3*10", 20), ("=A4*10", 30)],
        [(f"=A{k + 1}-AVERAGE(A$2:A$4)", k - 2) for k in (1, 2, 3)],
        [(f"=SUM(A$2:A{k + 1})", k * (k + 1) / 2) for k in (1, 2, 3)],
        [1, 1, ("=B2+B3", 2), ("=B3+B4", 3), ("=B4+B5", 5)],
        [7, ("=B2+1", 8), ("=1/4", 0.25)],
        [5, 7, 1, ("=AVERAGE(Other!B2:B4)", 4)],
    ],
)
def test_calculated_observations_are_data(read, cells, request):
    expected = [cell[1] if isinstance(cell, tuple) else cell for cell in cells]
    if 0 in expected and request.node.callspec.params["read"] is xlsx:  # there, 0 is what stands in for a result
        with pytest.raises(SymbayesError, match="row 3, column x"):
            read(*cells)
    else:
        assert read(*cells) == expected


def test_a_formula_that_was_never_calculated_is_named(read):
    with pytest.raises(SymbayesError, match=r"row 2, column x: .* no stored value"):
        read("=A2*10", "=A3*10", "=A4*10")
    with pytest.raises(SymbayesError, match=r"row 5, column x: .* no stored value"):
        read(4, 1, 2, "=B4*2")


@pytest.mark.parametrize("write", [xls, ods])
def test_formulas_that_are_filled_past_the_data_and_show_nothing_are_no_rows(tmp_path, write):
    formula = '=IF(A{0}="","",A{0}*2)'
    rows = [["t", "x"], [4, (formula.format(2), 8)], ["", (formula.format(3), "")]]
    assert read_data(write(tmp_path / f"data.{write.__name__}", rows), ["x"]) == {"x": [8]}


def test_an_array_formula_that_was_never_calculated_gives_no_zeros(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["t", "u", "x"])
        page.write_row(1, 0, [1])
        page.write_array_formula("B2:C2", "{=A2*{1,2}}")
    with pytest.raises(SymbayesError, match=r"row 2, column x: .* no stored value"):
        read_data(tmp_path / "data.xlsx", ["x"])


@pytest.mark.parametrize("formula", ["=SUM(heights)", "=AVERAGE(Table1[x])", "=C2"])
def test_a_summary_by_name_or_by_way_of_another_cell_is_named(tmp_path, formula):
    rows = [["x", "y", "z"], [4, 1, ("=SUM(A2:A4)", 7)], [1], [2], [(formula, 7)]]
    with pytest.raises(SymbayesError, match="A5 sums up"):
        read_data(xlsx(tmp_path / "data.xlsx", rows), ["x"])


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_a_formula_that_was_filled_into_the_totals_is_named(tmp_path, write):
    values = [4, 1, 2, ("=SUM(A2:A4)", 7)]
    rows = [["t", "x"], *([value, (f"=A{k}*2", x)] for k, value, x in zip(count(2), values, (8, 2, 4, 14)))]
    with pytest.raises(SymbayesError, match="B5 sums up"):
        read_data(write(tmp_path / f"data.{write.__name__}", rows), ["x"])


def test_odf_cells_are_placed_across_repeats_and_groups(tmp_path):
    with zipfile.ZipFile(
        path := ods(tmp_path / "data.ods", [["t", "u", "x"], ["", "", 4], ["", "", ("=SUM(C2:C4)", 12)]])
    ) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    empty = "<table:table-cell><text:p></text:p></table:table-cell>"
    header, data, total = (
        parts["content.xml"]
        .replace(empty * 2, '<table:table-cell table:number-columns-repeated="2"/>')
        .split("</table:table-row>", 2)
    )
    data = "<table:table-row-group>" + data.replace('rows-repeated="1"', 'rows-repeated="3"')
    parts["content.xml"] = "</table:table-row>".join((header, data, "</table:table-row-group>" + total))
    with pytest.raises(SymbayesError, match="C5 sums up"):
        read_data(zipped(path, parts), ["x"])


def test_a_tables_totals_row_is_left_out(tmp_path):
    columns = [{"header": "id", "total_string": "All"}, {"header": "x", "total_function": "sum", "total_value": 6}]
    table = ("A1:B5", {"total_row": True, "columns": columns})
    assert read_data(xlsx(tmp_path / "data.xlsx", [[], ["a", 1], ["b", 2], ["c", 3]], table), ["x"]) == {"x": [1, 2, 3]}


def test_a_workbook_that_was_cut_short_is_refused(tmp_path):
    path = xls(tmp_path / "data.xls", [["x"], [1], [("=A2*2", 2)]])
    content = path.read_bytes()
    for length in (0, 600, 1500, 1850):
        path.write_bytes(content[:length])
        with pytest.raises(SymbayesError, match="not a workbook"):
            read_data(path, ["x"])
