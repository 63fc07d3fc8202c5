"""Formulas set in two dimensions, which LaTeX and MathML share: fractions, scripts, cases and grids."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto

from symbayes.syntax.printing.printer import ATOM, OPEN, POWER, PRODUCT, SETS, Printed, whole_sample
from symbayes.syntax.printing.textbook import TextbookPrinter, shown
from symbayes.syntax.tree import (
    ONE,
    UNSTATED,
    Add,
    Call,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
)
from symbayes.syntax.walk import literal, names, rewrite, walk

_SHORT = 8  # nodes


class Style(Enum):
    """Where a formula stands, which decides the fractions that are large enough to be built up."""

    DISPLAY = auto()  # all are
    INLINE = auto()  # within a line of text, short ones such as 7/9 and σ²/n are not
    NESTED = auto()  # within another fraction, none is
    SCRIPT = auto()  # nor in an exponent or a limit


class TypesetPrinter(TextbookPrinter):
    def __init__(self, style: Style = Style.DISPLAY) -> None:
        super().__init__()
        self.style, self.is_cramped = style, style in (Style.NESTED, Style.SCRIPT)

    def in_style(self, style: Style) -> TypesetPrinter:
        """The printer of the same notation."""
        raise NotImplementedError

    def raised(self, base: str, script: str) -> str:
        raise NotImplementedError

    def lowered(self, base: str, script: str) -> str:
        raise NotImplementedError

    def upright(self, letter: str) -> str:
        raise NotImplementedError

    def radical(self, inside: str) -> str:
        raise NotImplementedError

    def binomial(self, top: str, bottom: str) -> str:
        raise NotImplementedError

    def wide_hat(self, inside: str) -> str:
        raise NotImplementedError

    def braced(self, rows: Sequence[tuple[str, str]]) -> str:
        """Each case's value, and when it holds."""
        raise NotImplementedError

    def matrix(self, rows: Sequence[Sequence[str]]) -> str | None:
        """None where the notation cannot set one so large."""
        raise NotImplementedError

    def is_small(self, script: str) -> bool:
        """Whether e is raised to it, in place of exp."""
        raise NotImplementedError

    def inline(self, node: Node) -> str:
        return self.in_style(Style.INLINE).text(node)

    def script(self, node: Node) -> str:
        return self.in_style(Style.SCRIPT).text(node)

    def power(self, base: str, exponent: Node) -> str:
        return self.raised(base, self.script(exponent))

    def on_reduction(self, node: Reduction) -> Printed:
        """In a fraction or an exponent, a sum over a whole sample goes without its limits."""
        if self.is_cramped and node.op == "sum" and _is_over_sample(node):
            return f"{self.sign('sum')} {self.operand(node.body)}", OPEN
        return super().on_reduction(node)

    def on_div(self, node: Div) -> Printed:
        if self.is_cramped or (self.style is Style.INLINE and _is_short(node)):
            return super().on_div(node)
        return self.fraction(*map(self.in_style(Style.NESTED).text, node.children()))

    def on_mul(self, node: Mul) -> Printed:
        """The fraction in front of a sum is built up in text too."""
        match node.factors:
            case (Div() as share, Reduction() as total) if self.style is Style.INLINE:
                return self.product((self.in_style(Style.DISPLAY).text(share), self.text(total))), OPEN
        return super().on_mul(node)

    def operand(self, body: Node) -> str:
        return self.at_least(PRODUCT if self.is_cramped and isinstance(body, Div) else OPEN, body)

    def subscripted(self, letter: str, indices: Sequence[Node]) -> str:
        symbol = self.lowered(self.symbol(letter), self.sign("script comma").join(map(self.script, indices)))
        return self.raised(symbol, "2") if letter == "chi" else symbol

    def reals(self, sizes: Sequence[Node]) -> str:
        shown = (self.at_least(PRODUCT if sizes[1:] else SETS, each) for each in sizes)
        return self.raised(self.sign("ℝ"), self.in_style(Style.SCRIPT).infix("×").join(shown))

    def grid(self, rows: Sequence[tuple[Node, ...]]) -> Printed:
        """A long column of numbers lies on its side."""
        is_long = len(rows) > 3 and not any(row[1:] or {*names(row[0])} - {"..."} for row in rows)
        lines = [tuple(row[0] for row in rows)] if is_long else rows
        if (whole := self.matrix([list(map(self.inline, row)) for row in lines])) is None:
            return super().grid(rows)
        return (self.marked(whole, "transpose"), POWER) if is_long else (whole, ATOM)

    def cases(self, branches: Sequence[tuple[Node, Node]], otherwise: Node) -> Printed:
        rows = [(self.inline(then), self.words("if ") + self.inline(condition)) for then, condition in branches]
        rows += [(self.inline(otherwise), self.words("otherwise"))] * (otherwise != UNSTATED)
        return self.braced(rows), SETS

    def special(self, node: Call) -> Printed | None:
        match node.name, node.args:
            case "sqrt", (inside,):
                return self.radical(self.text(inside)), POWER
            case "binomial", (top, bottom):
                return self.binomial(self.text(top), self.text(bottom)), ATOM
            case "hat", (inside,):
                return self.hat(inside) or (self.wide_hat(self.text(inside)), ATOM)
            case "exp", (inside,) if inside == ONE:
                return self.upright("e"), ATOM
            case "exp", (inside,) if self.is_small(exponent := self.script(inside)):
                return self.raised(self.upright("e"), exponent), POWER
        return None


def _is_short(fraction: Div) -> bool:
    if literal(fraction) is not None:
        return True
    parts = list(walk(rewrite(fraction, _as_seen)))
    return not any(isinstance(each, Add | Div | Reduction) for each in parts[1:]) and len(parts) <= _SHORT


def _as_seen(part: Node) -> Node:
    """With a name in place of x̄."""
    is_mean = isinstance(part, Reduction) and part.op == "mean" and whole_sample(part)
    return Name("mean") if is_mean else shown(part)


def _is_over_sample(total: Reduction) -> bool:
    """Whether its index runs from 1 to a named size, and is the only one in its terms."""
    span, parts = total.span, list(walk(total.body))
    if not (isinstance(span, IndexRange) and span.low == ONE and isinstance(span.high, Name)):
        return False
    indices = {each.index for each in parts if isinstance(each, Indexed)}
    return indices == {Name(span.index)} and not any(isinstance(each, Operator) for each in parts)
