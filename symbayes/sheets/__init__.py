"""CSV, TSV and XLSX files as people save them: columns of data, and a class's answers."""

from symbayes.sheets.data import read_data
from symbayes.sheets.formulas import Uncalculated
from symbayes.sheets.reading import read_sheet
from symbayes.sheets.sheet import MOMENTS, Cell, Sheet, is_empty, shortened, spelling, text_of
from symbayes.sheets.workbooks import as_xlsx
from symbayes.sheets.writing import as_csv

__all__ = [
    "MOMENTS",
    "Cell",
    "Sheet",
    "Uncalculated",
    "as_csv",
    "as_xlsx",
    "is_empty",
    "read_data",
    "read_sheet",
    "shortened",
    "spelling",
    "text_of",
]
