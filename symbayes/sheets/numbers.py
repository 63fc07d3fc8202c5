"""Cells as exact numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from symbayes.sheets.sheet import MOMENTS, Cell, text_of

Number: TypeAlias = Decimal | Fraction

_PLAIN = re.compile(r"[-+]?(?:\d{1,400}[.,]?\d{0,400}|[.,]\d{1,400})(?:[eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<group>[., '’])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand and more, or three decimals
_RATIO = re.compile(r"[-+]?\d{1,400}/0*[1-9]\d{0,400}")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u200b": None})
_TRUTH = {"true": Decimal(1), "false": Decimal(0)}


def bare(cell: Cell) -> str:
    text = text_of(cell)
    return (text if text.isascii() else text.translate(_TYPOGRAPHY)).strip().removeprefix("'")


class Notation:
    """How one sheet writes its numbers. Only `1,234` and `1.234` need the other cells to settle them."""

    def __init__(self, cells: Iterable[Cell], separator: str) -> None:
        self.decimal_marks: set[str] = set()
        self.group_marks: set[str] = set()
        typed = "\n".join(cell for cell in cells if isinstance(cell, str))
        for text in map(bare, typed.split("\n") if "," in typed or re.search(r"\.\d{3}\.", typed) else ()):
            if _EITHER.fullmatch(text := text.rstrip("% ")):
                continue
            if grouped := _GROUPED.fullmatch(text):
                self.group_marks.add(grouped["group"])
                text = text.replace(grouped["group"], "")
            if _PLAIN.fullmatch(text):
                self.decimal_marks.update(mark for mark in ".," if mark in text)
        if not self.decimal_marks:
            self.decimal_marks = {"," if separator == ";" and "," in typed else "."} - self.group_marks

    def number(self, cell: Cell) -> Number:
        """Raises ValueError with the end of a sentence about the cell."""
        if isinstance(cell, float):
            return Decimal(repr(cell))
        if isinstance(cell, MOMENTS):
            raise ValueError("is a date or a time. Format the column as numbers, and type the value again")
        text = bare(cell)
        if _PLAIN.fullmatch(text):
            return self._settled(text) if _EITHER.fullmatch(text) else Decimal(text.replace(",", "."))
        if text.endswith("%") and text.count("%") == 1:
            return Fraction(self.number(text[:-1])) / 100
        if grouped := _GROUPED.fullmatch(text):
            return Decimal(text.replace(grouped["group"], "").replace(",", "."))
        if _RATIO.fullmatch(text):
            return Fraction(text)
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        raise ValueError("is not a number")

    def _settled(self, text: str) -> Decimal:
        mark = text[-4]
        whole, decimal = text.replace(mark, ""), text.replace(mark, ".")
        if (mark in self.group_marks) == (mark in self.decimal_marks):
            raise ValueError(f"could be {whole} or {decimal}. Write it as {whole} or as {text}0")
        return Decimal(whole if mark in self.group_marks else decimal)
