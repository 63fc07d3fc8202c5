"""What a worksheet's formulas say about their cells: which were never calculated, and which sum up other rows.

No formula is evaluated. Each is text in Excel's notation, of which only the references are understood.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, TypeAlias

Place: TypeAlias = tuple[int, int]  # a row and a column, from 0
Formulas: TypeAlias = Mapping[Place, str]

UNKNOWN = "=..."  # starts a formula whose wording is not known
RECALCULATE = (
    "Recalculate the sheet (Ctrl+Shift+F9 in LibreOffice) and save it. If the value stays 0, paste it as a value"
)

_OPERAND = re.compile(
    r""" "[^"]*" | \d[\w.]* | (?:TRUE|FALSE)\b | [\w.]+\(  # text, a number, a truth value, a function
    | (?:(?P<tab>'(?:[^']|'')+'|[\w.]+)!)?
      (?: \$?(?P<left>[A-Z]{1,3})\$?(?P<top>\d+) (?::\$?(?P<right>[A-Z]{1,3})\$?(?P<bottom>\d+))? (?![\w\[])
        | (?P<name>\w*\[(?:[^\[\]]|\[[^\]]*\])*\] | \w[\w.:$]*) )  # a table's column, or a named range""",
    re.VERBOSE,
)
_ROW_NUMBER = re.compile(r"(?<=[A-Z$])\d+")
_OWN_ROW = re.compile(r"\[(@|#This Row)")


class Uncalculated(str):
    """A formula that has no stored value, and that means nothing without its workbook."""


@dataclass(frozen=True, slots=True)
class Block:
    """A rectangle of cells."""

    rows: range
    columns: range


def show_uncalculated(rows: list[list[Any]], formulas: Formulas, calculated: bool | None) -> None:
    """Puts each formula that was never calculated in the place of the 0 or blank that its writer stored for it.

    `calculated` is what the file says of itself. Where it is silent, a column of nothing but zeros is not believed:
    LibreOffice keeps such zeros, and drops the request to calculate them.
    """
    for row, column in formulas:
        while row >= len(rows):
            rows.append([])
        while column >= len(rows[row]):
            rows[row].append(None)
    live = {column for row, column in formulas if rows[row][column] or rows[row][column] is False}
    for (row, column), formula in formulas.items():
        stored = rows[row][column]
        if stored or stored is False:
            continue
        believed = calculated if calculated is not None else bool(live) if stored == "" else column in live
        if stored is None or not believed:
            rows[row][column] = _as_typed(formula)


def _as_typed(formula: str) -> str:
    """A formula such as `=1/3` or `=n/sum(x)` is plain text: it says all that its author meant."""
    if formula.startswith(UNKNOWN):
        return Uncalculated(UNKNOWN)
    refers = any(found["top"] or found["tab"] or "[" in (found["name"] or "") for found in _OPERAND.finditer(formula))
    return Uncalculated(formula) if refers else formula


def summaries(formulas: Formulas, column: int, tab: str | None) -> Iterator[int]:
    """The rows in which `column` has a formula that sums up other rows, such as `=SUM(A2:A9)` below the data.

    One that was filled down is data: a series such as `=A2+A3`, or a derived column such as `=A2-AVERAGE(A$2:A$9)`.
    It may have been filled into a row of totals, though.
    """
    shapes = {row: _shape(text) for (row, place), text in formulas.items() if place == column}
    for row, shape in shapes.items():
        if shapes.get(row - 1) == shape == shapes.get(row + 1):
            continue
        beside = (block.columns for block in ranges(formulas[row, column], tab) if block.rows == range(row, row + 1))
        if any(_is_summary(formulas, row, each, tab) for each in chain([column], *beside) if (row, each) in formulas):
            yield row


def _is_summary(formulas: Formulas, row: int, column: int, tab: str | None) -> bool:
    text = formulas[row, column]
    twins = [other for other in (row - 1, row + 1) if _shape(formulas.get((other, column), "")) == _shape(text)]
    blocks = ranges(text, tab)
    if not twins:  # it may only fetch a total that was worked out in another column
        corners = [(block.rows[0], block.columns[0]) for block in blocks if column not in block.columns]
        blocks += [block for place in corners for block in ranges(formulas.get(place, ""), tab) if block.rows[1:]]

    def lag(at: int) -> int:
        """How far a formula lies below the last row of the column that it reads."""
        ends = (block.rows.stop for block in ranges(formulas[at, column], tab) if column in block.columns)
        return at - max(ends, default=0)

    if sum(map(len, {block.rows for block in blocks if column in block.columns})) > 1:
        return lag(row) not in map(lag, twins)
    if twins or any(row in block.rows for block in blocks) or _OWN_ROW.search(text):
        return False
    named = any(found["name"] and _is_local(found["tab"], tab) for found in _OPERAND.finditer(text))
    return named or any(len(block.rows) > 1 and block.rows.stop <= row for block in blocks)


def _shape(formula: str) -> str:
    """What stays the same when a formula is filled down."""
    return _ROW_NUMBER.sub("", formula)


def ranges(formula: str, tab: str | None = None) -> list[Block]:
    """The cells of the worksheet `tab` that a formula names by their addresses."""
    blocks = []
    for found in _OPERAND.finditer(formula):
        if found["top"] and _is_local(found["tab"], tab):
            top, bottom = sorted((int(found["top"]), int(found["bottom"] or found["top"])))
            left, right = sorted((_column_number(found["left"]), _column_number(found["right"] or found["left"])))
            blocks.append(Block(range(top - 1, bottom), range(left - 1, right)))
    return blocks


def _is_local(prefix: str | None, tab: str | None) -> bool:
    return prefix is None or prefix.strip("'").replace("''", "'") == tab


def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)


def column_letters(column: int) -> str:
    """A for 0, and AA for 26."""
    higher, last = divmod(column, 26)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)
