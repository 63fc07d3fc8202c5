"""Breaking long formulas across lines. Every piece is LaTeX that stands on its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symbayes.render.outline import Formula
from symbayes.render.widths import formula_width
from symbayes.syntax.printing import latex
from symbayes.syntax.printing.printer import ATOM, CHOICE, OR, POWER, SETS, Printed
from symbayes.syntax.printing.tex import PRINTERS, LatexPrinter, delimiters, is_tall
from symbayes.syntax.printing.textbook import TextbookPrinter
from symbayes.syntax.printing.typeset import Style
from symbayes.syntax.tree import ONE, TWO, Call, Div, Logic, Node, Num, Pow, Rel, Text

_BREAK = "\0"  # marks a place where a line may end; `escape` keeps it out of users' text
_DOT = r"{}\cdot "  # opens a line that goes on with a product of matrices, and is dropped anywhere else
_SHORT = 9.0  # ems: a left side this short, such as `ℓ′(θ)`, has the rest hang from it


class AlignedRow(NamedTuple):
    """Lines are aligned where `left` meets `right`."""

    left: str
    right: str


class _BreakingPrinter(LatexPrinter):
    """Leaves whole whatever fits in `room`, and writes the rest in a form that can be cut at the marks."""

    def __init__(self, room: float, whole: LatexPrinter) -> None:
        super().__init__()
        self.room, self.whole = room, whole

    def print(self, node: Node) -> Printed:
        printed = self.whole.print(node)
        return printed if formula_width(printed[0]) <= self.room else super().print(node)

    def infix(self, name: str) -> str:
        return f"{_BREAK}{{}}{self.sign(name)} "

    def commas(self, items: Iterable[Node]) -> str:
        return f",{_BREAK}".join(map(self.text, items))

    def times(self, left: str, right: str) -> str:
        if any(bold in left for bold in (r"\mathbf", r"\boldsymbol")):
            return _BREAK + _DOT + super().times(left, right)
        close = formula_width(left.rpartition(_BREAK)[2]) < 3
        return super().times(left, right) if close else self.infix("×")

    def bracket(self, text: str, pair: str = "()") -> str:
        if _BREAK not in text:
            return super().bracket(text, pair)
        left, right = delimiters(pair)
        return rf"\Bigl{left}{text}\Bigr{right}" if is_tall(text) else left + text + right

    def on_div(self, node: Div) -> Printed:
        if node.top == ONE:
            return self.print(Pow(node.bottom, -ONE))
        top, bottom = self.at_least(POWER, node.top), self.at_least(POWER, node.bottom)
        return f"{top}{_BREAK}{{}}/\\,{bottom}", SETS

    def power(self, base: str, exponent: Node) -> str:
        if formula_width(self.whole.text(exponent)) <= self.room:
            return super().power(base, exponent)
        return base + self.words("^") + self.bracket(self.text(exponent))

    def on_num(self, node: Num) -> Printed:
        text, binding = super().on_num(node)
        return (rf"\,{_BREAK}".join(re.findall(".{1,5}?(?=(?:.{5})*$)", text)) if text.isdigit() else text), binding

    def on_text(self, node: Text) -> Printed:
        return _BREAK.join(map(self.words, re.findall(r"\S{1,12}\s*", node.text))), ATOM

    def cases(self, branches: Sequence[tuple[Node, Node]], otherwise: Node) -> Printed:
        rows = [
            rf"{self.at_least(OR, then)}{_BREAK}\text{{ if }} {self.at_least(OR, condition)};\quad{_BREAK}"
            for then, condition in branches
        ]
        return "".join(rows) + self.at_least(OR, otherwise) + rf"{_BREAK}\text{{ otherwise}}", CHOICE

    def grid(self, rows: Sequence[tuple[Node, ...]]) -> Printed:
        return TextbookPrinter.grid(self, rows)

    def special(self, node: Call) -> Printed | None:
        if node.name == "sqrt":
            return self.power(self.bracket(self.text(node.args[0])), ONE / TWO), POWER
        return None


_DISPLAY, _INLINE = PRINTERS[Style.DISPLAY], PRINTERS[Style.INLINE]


def pieces(node: Node, room: float) -> list[str]:
    """A formula within text, cut so that each piece fits in `room` ems."""
    if formula_width(whole := _INLINE.text(node)) <= room:
        return [whole]
    return list(_filled(_BreakingPrinter(room, _INLINE).text(node), room / 4))


def lines(formula: Formula, room: float) -> list[AlignedRow]:
    """A displayed formula in lines of at most `room` ems, as far as it can be cut."""
    head, links = _links(formula.node)
    where = r",\quad ".join(map(latex, formula.where))
    whole = latex(formula.node)
    if formula.continued:
        whole = "{}" + " ".join(f"{sign} {_DISPLAY.at_least(binding, side)}" for sign, binding, side in links)
    if formula_width(whole) <= room:
        rows = [AlignedRow("", whole)]
    else:
        rows = list(_broken(None if formula.continued else head, links, room))
    if where and formula_width(rows[0].left + rows[-1].right + where) + 3 <= room:
        rows[-1] = AlignedRow(rows[-1].left, rf"{rows[-1].right},\qquad {where}")
    elif where:
        marked = rf",\quad{_BREAK}".join(map(_BreakingPrinter(room - _SHORT - 3, _DISPLAY).text, formula.where))
        rows += (AlignedRow("", rf"\quad {row}") for row in _filled(rf"\text{{for }} {marked}", room - _SHORT - 1))
    return rows


def aligned(rows: Sequence[AlignedRow]) -> str:
    """The lines as one formula."""
    if len(rows) == 1:
        return rows[0].left + rows[0].right
    return r"\begin{aligned} " + r" \\ ".join(f"{left} &{right}" for left, right in rows) + r" \end{aligned}"


def _links(node: Node) -> tuple[tuple[int, Node], list[tuple[str, int, Node]]]:
    """A chain's first side, and then each sign with the side after it. Each side has the binding that it needs."""
    match node:
        case Rel(terms, ops):
            return (SETS, terms[0]), [(_DISPLAY.sign(op), SETS, term) for op, term in zip(ops, terms[1:], strict=True)]
        case Logic("iff" | "implies" as op, args):
            sign = _DISPLAY.sign(op).replace(r"\quad", r"\;")
            return (CHOICE, args[0]), [(sign, CHOICE, arg) for arg in args[1:]]
    return (0, node), []


def _broken(head: tuple[int, Node] | None, links: Sequence[tuple[str, int, Node]], room: float) -> Iterator[AlignedRow]:
    left = _DISPLAY.at_least(*head) if head else ""
    sides = [(f"{{}}{sign} ", binding, side) for sign, binding, side in links]
    hang = formula_width(left)
    widths = (formula_width(sign + _DISPLAY.at_least(binding, side)) for sign, binding, side in sides)
    crowded = any(room - hang < width and (width <= room or hang > _SHORT / 2) for width in widths)
    if head and (hang > _SHORT or crowded or not links):
        left, sides = "", [("", *head), *sides]
    room -= formula_width(left)
    rows: list[str] = []
    unbroken = False
    for sign, binding, side in sides:
        text = sign + _DISPLAY.at_least(binding, side)
        if unbroken and formula_width(rows[-1] + text) <= room:
            rows[-1] += " " + text.removeprefix("{}")
            continue
        if formula_width(text) > room:
            text = sign + _BreakingPrinter(room - max(6.5, formula_width(sign)), _DISPLAY).at_least(binding, side)
        first, *rest = _filled(text, room - 2)
        rows += first, *(rf"\qquad {row}" for row in rest)
        unbroken = not rest
    yield AlignedRow(left, rows[0])
    yield from (AlignedRow("", row) for row in rows[1:])


def _filled(marked: str, room: float) -> Iterator[str]:
    line, *rest = marked.split(_BREAK)
    used = formula_width(line)
    for piece in rest:
        width = formula_width(piece)
        new_term = line.startswith((r"{}\times", _DOT)) and piece.startswith(("{}+", "{}-"))
        if used + width > room or new_term:
            yield line
            line, used = piece, width
        else:
            line, used = f"{line} {piece.removeprefix(_DOT).removeprefix('{}')}", used + width
    yield line
