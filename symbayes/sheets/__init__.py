"""CSV, TSV and XLSX files as people save them: columns of data, and a class's answers."""

from symbayes.sheets.data import read_data
from symbayes.sheets.reading import read_sheet
from symbayes.sheets.sheet import Cell, Sheet, text_of
from symbayes.sheets.writing import as_csv, as_xlsx

__all__ = ["Cell", "Sheet", "as_csv", "as_xlsx", "read_data", "read_sheet", "text_of"]
