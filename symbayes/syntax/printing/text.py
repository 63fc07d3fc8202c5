"""Mathematics on one line of Unicode."""

import unicodedata
from collections.abc import Sequence
from typing import ClassVar

from symbayes.syntax.printing.printer import (
    ATOM,
    CHOICE,
    OPEN,
    OR,
    POWER,
    PRODUCT,
    QUOTIENT,
    Printed,
)
from symbayes.syntax.printing.textbook import TextbookPrinter, needs_times, split
from symbayes.syntax.tree import (
    DEFAULT_SPAN,
    ONE,
    UNSTATED,
    Call,
    Div,
    Group,
    Indexed,
    IndexRange,
    Name,
    Node,
    Reduction,
    Values,
)
from symbayes.syntax.vocabulary import LETTERS
from symbayes.syntax.walk import walk

_LOWERED = dict(zip("0123456789+−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_RAISED = dict(zip("0123456789+−nmk", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿᵐᵏ", strict=True))
_ACCENTS = {"hat": "\N{COMBINING CIRCUMFLEX ACCENT}", "bar": "\N{COMBINING MACRON}", "": ""}
_LARGE = {"sum": "Σ", "prod": "Π", "integral": "∫", "all": "⋂", "any": "⋃"}


class UnicodePrinter(TextbookPrinter):
    signs: ClassVar = {
        "-": "−", "!=": "≠", "<=": "≤", ">=": "≥", "in": "∈", "implies": " ⇒ ", "iff": " ⇔ ", "oo": "∞", "...": "…",
        "complement": "ᶜ", "side+": "⁺", "side-": "⁻", "integers": "ℤ", "indicator": "1", "d": " d",
        "differential": "d",
        "Entropy": "H", "CrossEntropy": "H",
        "MutualInformation": "I", "||": "∥",
        "transpose": "ᵀ", "inv": "⁻¹", "inverse transpose": "⁻ᵀ",
        "'": "′", "''": "″", "'''": "‴",
    }  # fmt: skip

    def times(self, left: str, right: str) -> str:
        if needs_times(left, right):
            return " × "
        is_coefficient = left.isdecimal() and right[0].isalpha()
        return "" if is_coefficient and sum(unicodedata.category(each) in ("Ll", "Lu") for each in right) == 1 else " "

    def power(self, base: str, exponent: Node) -> str:
        text, binding = self.print(exponent)
        return base + (_script(text, _RAISED) or "^" + (text if binding == ATOM else f"({text})"))

    def fraction(self, top: str, bottom: str) -> Printed:
        return f"{top}/{bottom}", QUOTIENT

    def on_div(self, node: Div) -> Printed:
        top, bottom = self.at_least(PRODUCT, node.top), self.at_least(POWER, node.bottom)
        return top + (" / " if "^" in top else "/") + bottom, QUOTIENT

    def operand(self, body: Node) -> str:
        text, binding = self.print(body)
        return text if binding >= PRODUCT or binding == OPEN else f"({text})"

    def symbol(self, name: str, accent: str = "", index: str = "") -> str:
        stem, subscript = split(name) or (name, "")
        stem = LETTERS.get(stem, stem)
        if accent and len(stem) > 1:
            return f"{'mean' if accent == 'bar' else accent}({name})"
        if subscript:
            # Unicode has no lowered y, so lowering every letter that it can would print S_xx and S_xy differently.
            small = subscript.isdigit() or subscript in ("n", "m", "k", "p")
            subscript = _lowered(subscript) if small else f"_{LETTERS.get(subscript, subscript)}"
        return stem + _ACCENTS[accent] + subscript + (_lowered(index) if index else "")

    def subscripted(self, letter: str, indices: Sequence[Node]) -> str:
        parts = [self.text(each).replace(" ", "") for each in indices]
        lowered = [_script(each, _LOWERED | {".": "."}) for each in parts]
        subscript = ",".join(lowered) if all(lowered) else f"[{', '.join(parts)}]"
        return LETTERS.get(letter, letter) + "²" * (letter == "chi") + subscript

    def density_of(self, variables: str) -> str:
        tight = variables.replace(" | ", "|").replace(", ", ",")
        return f"f_{tight}" if len(tight) == 1 else f"f_{{{tight}}}"

    def below(self, operator: str, lines: Sequence[str]) -> str:
        return f"{operator}[{', '.join(lines)}]"

    def on_reduction(self, node: Reduction) -> Printed:
        """Beside other indices, a sum over the observations shows its own."""
        text, level = super().on_reduction(node)
        indices = (part.index for part in walk(node.body) if isinstance(part, Indexed))
        is_plated = any(isinstance(each, Group | Indexed) for each in indices)
        sign = _LARGE.get(node.op, " ")
        return text.replace(f"{sign} ", f"{sign}ᵢ ", 1) if is_plated and text.startswith(f"{sign} ") else text, level

    def over_some(self, op: str, rows: str) -> str:
        return self.below(_LARGE[op], [rows])

    def ranging(self, op: str, span: IndexRange | Values) -> str:
        sign, index = _LARGE.get(op, op), self.symbol(span.index)
        if isinstance(span, Values):
            return sign if op == "integral" else sign + _lowered(index)
        low, high = self.text(span.low), self.text(span.high)
        if op == "integral":
            return f"{sign}[{low}, {high}]"
        if span == DEFAULT_SPAN or (op not in _LARGE and span.low == ONE and isinstance(span.high, Name)):
            return sign
        under, over = _script(f"{index}={low}", _LOWERED), _script(high, _RAISED)
        return sign + under + over if under and over else f"{sign}[{index} = {low}..{high}]"

    def cases(self, branches: Sequence[tuple[Node, Node]], otherwise: Node) -> Printed:
        rows = [f"{self.at_least(OR, then)} if {self.at_least(OR, condition)}" for then, condition in branches]
        rows += [f"{self.at_least(CHOICE, otherwise)} otherwise"] * (otherwise != UNSTATED)
        return "{" + "; ".join(rows) + "}", POWER

    def special(self, node: Call) -> Printed | None:
        match node.name, node.args:
            case "sqrt", (inside,):
                return "√" + self.at_least(ATOM, inside), POWER
            case "binomial", args:
                return f"C({self.commas(args)})", ATOM
        return None


def _script(text: str, table: dict[str, str]) -> str:
    """The text raised or lowered; empty where Unicode lacks one of its characters."""
    characters = text.replace(" ", "")
    return "".join(table[character] for character in characters) if set(characters) <= table.keys() else ""


def _lowered(text: str) -> str:
    return _script(text, _LOWERED) or (f"_{text}" if len(text) == 1 else f"[{text}]")
