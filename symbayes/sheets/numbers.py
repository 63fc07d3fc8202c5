"""Cells as exact numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from symbayes.sheets.formulas import RECALCULATE
from symbayes.sheets.sheet import MOMENTS, Cell, text_of

Number: TypeAlias = Decimal | Fraction

_PLAIN = re.compile(r"[-+]?(?:\d{1,400}[.,]?\d{0,400}|[.,]\d{1,400})(?:[eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<group>[., '’])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand and more, or three decimals
_SEVERAL = re.compile(r"[1-9]\d\d?(?: [1-9]\d\d)+")  # thousands between spaces, or several numbers on a line
_RATIO = re.compile(r"[-+]?\d{1,400}/0*[1-9]\d{0,400}")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u200b": None})
_TRUTH = {"true": Decimal(1), "false": Decimal(0)}


def bare(cell: Cell) -> str:
    text = text_of(cell)
    return (text if text.isascii() else text.translate(_TYPOGRAPHY)).strip().removeprefix("'")


class Notation:
    """How one sheet writes its numbers. Only `1,234` and `1.234` need the other cells to settle them."""

    def __init__(self, separator: str, lone: bool = False) -> None:
        self.separator, self.lone = separator, lone  # a sheet with no other column may have lists for its lines
        self.decimal: set[str] = set()  # the marks seen before decimals
        self.group: set[str] = set()  # and between thousands
        self.has_comma = False
        self.spaces_group = not lone  # a space is known to stand between thousands

    def learn(self, cells: Iterable[Cell]) -> None:
        typed = {cell for cell in cells if isinstance(cell, str)}
        if not self.spaces_group:
            self.spaces_group = any(" " in text and not _SEVERAL.fullmatch(text) for text in map(str.strip, typed))
        for text in (bare(cell).rstrip("% ") for cell in typed if "." in cell or "," in cell):
            self.has_comma |= "," in text
            if _EITHER.fullmatch(text):
                continue
            if grouped := _GROUPED.fullmatch(text):
                self.group.add(grouped["group"])
                text = text.replace(grouped["group"], "")
            if _PLAIN.fullmatch(text):
                self.decimal.update(mark for mark in ".," if mark in text)

    @property
    def marks(self) -> tuple[set[str], set[str]]:
        """Those that stand before decimals, and those that stand between thousands."""
        return self.decimal or {"," if self.separator == ";" and self.has_comma else "."} - self.group, self.group

    @property
    def mark(self) -> str:
        """One that stands before decimals and never between thousands, if there is one."""
        return max(self.marks[0] - self.group, default="")

    @property
    def reading(self) -> Hashable:
        """What decides a cell that could be read in two ways."""
        return frozenset(self.marks[0]), frozenset(self.group & {".", ","}), self.spaces_group

    def is_plain(self, cell: Cell) -> bool:
        return isinstance(cell, str) and _PLAIN.fullmatch(cell.strip()) is not None

    def number(self, cell: Cell) -> Number:
        """Raises ValueError with the end of a sentence about the cell."""
        if type(cell) in (float, int):
            return Decimal(repr(cell))
        text = bare(cell)
        if _PLAIN.fullmatch(text):
            return self._settled(text) if _EITHER.fullmatch(text) else Decimal(text.replace(",", "."))
        if isinstance(cell, MOMENTS):
            raise ValueError("is a date or a time. Format the column as numbers, and type the value again")
        if text.startswith("="):
            raise ValueError(f"is a formula with no stored value, or only a 0 that may stand in for one. {RECALCULATE}")
        if text.endswith("%") and text.count("%") == 1:
            return Fraction(self.number(text[:-1])) / 100
        if _SEVERAL.fullmatch(text_of(cell).strip()) and not self.spaces_group:
            raise ValueError("could be one number or several. Write one number a row, without spaces")
        if grouped := _GROUPED.fullmatch(text):
            return Decimal(text.replace(grouped["group"], "").replace(",", "."))
        if _RATIO.fullmatch(text):
            return Fraction(text)
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        raise ValueError("is not a number")

    def _settled(self, text: str) -> Decimal:
        mark, (decimal_marks, group_marks) = text[-4], self.marks
        whole, decimal = text.replace(mark, ""), text.replace(mark, ".")
        if (mark in group_marks) == (mark in decimal_marks):
            raise ValueError(f"could be {whole} or {decimal}. Write it as {whole} or as {text}0")
        return Decimal(whole if mark in group_marks else decimal)
