"""LaTeX, using only what amsmath, amssymb, pandoc, MathJax and KaTeX all understand."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

from symbayes.syntax.printing.printer import ATOM, OPEN, POWER, PRODUCT, SETS, Printed, Printer
from symbayes.syntax.printing.textbook import TextbookPrinter, needs_times, split
from symbayes.syntax.tree import ONE, UNSTATED, Call, Div, IndexRange, Name, Node, Values
from symbayes.syntax.vocabulary import LETTERS
from symbayes.syntax.walk import literal, names

_TALL = re.compile(r"\\(?:frac|sum|prod|int|binom|begin|bigc|left)")
_LONGEST_LIMIT = 70  # characters of LaTeX under an operator, past which they are stacked
_DELIMITERS = {
    "{": r"\{", "}": r"\}", "⌊": r"\lfloor ", "⌋": r"\rfloor ", "⌈": r"\lceil ", "⌉": r"\rceil ",
}  # fmt: skip
_BUILT_IN = frozenset({"ln", "exp", "min", "max", "lim", "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "det"})
_LARGE = {"sum": r"\sum", "prod": r"\prod", "integral": r"\int", "all": r"\bigcap", "any": r"\bigcup"}
_ESCAPES = str.maketrans(
    {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {special: "\\" + special for special in "{}$%&#_"}
)
_SYMBOL = re.compile(
    r"(?:\\(?:hat|bar|widehat|overline)\{)?(?P<stem>(?P<word>\\mathrm\{\w+\})|\\?[A-Za-z\d]+)\}?(?:_.*)?"
)
_LIGATURE = re.compile(r"([-<>,`'])(?=\1)|([!?])(?=`)")


class LatexPrinter(TextbookPrinter):
    signs: ClassVar = {
        "!=": r"\ne", "<=": r"\le", ">=": r"\ge", "≈": r"\approx", "∝": r"\propto", "in": r"\in", "~": r"\sim",
        "⊥": r"\perp",
        "and": r"\text{ and }", "or": r"\text{ or }", "not": r"\text{not }", "mod": r"\bmod", "%": r"\%",
        "implies": r"\quad\Longrightarrow\quad", "iff": r"\quad\Longleftrightarrow\quad",
        "vs": r"\text{ vs }", "→": r"\to", "|": r"\mid",
        "∩": r"\cap", "∪": r"\cup", "complement": "^{c}", "side+": "^{+}", "side-": "^{-}", "×": r"\times",
        "oo": r"\infty", "...": r"\ldots", "integers": r"\mathbb{Z}", "indicator": r"\mathbf{1}",
        "Entropy": "H", "MutualInformation": "I", "||": r"\parallel",
        "transpose": r"^{\top}", "inv": "^{-1}", "inverse transpose": r"^{-\top}", "⊙": r"\odot", "∇": r"\nabla",
        "𝟏": "1", "differential": r"\mathrm{d}",
        "∂": r"\partial ", "d": r"\,\mathrm{d}",
    }  # fmt: skip

    def bracket(self, text: str, pair: str = "()") -> str:
        left, right = delimiters(pair)
        return rf"\left{left}{text}\right{right}" if is_tall(text) else left + text + right

    def product(self, factors: Sequence[str]) -> str:
        parts = [factors[0]]
        for factor in factors[1:]:
            parts += self.times(parts[-1], factor), factor
        return "".join(parts)

    def times(self, left: str, right: str) -> str:
        if needs_times(left, right):
            return self.infix("×")
        if right.startswith(r"\frac") and left.startswith(r"\frac"):
            return r" \cdot "
        words = (r"\mathrm", r"\text")
        return r"\," if left.endswith((")", "]", "!")) or left.startswith(words) or right.startswith(words) else " "

    def power(self, base: str, exponent: Node) -> str:
        return f"{base}^{{{_SCRIPT.text(exponent)}}}"

    def fraction(self, top: str, bottom: str) -> Printed:
        return rf"\frac{{{top}}}{{{bottom}}}", PRODUCT

    def on_div(self, node: Div) -> Printed:
        return self.fraction(_INLINE.text(node.top), _INLINE.text(node.bottom))

    def symbol(self, name: str, accent: str = "", index: str = "") -> str:
        return _symbol(name, accent, index)

    def tabled_symbol(self, letter: str, indices: Sequence[Node]) -> str:
        subscript = r",\,".join(map(_SCRIPT.text, indices))
        return self.symbol(letter) + "^{2}" * (letter == "chi") + f"_{{{subscript}}}"

    def bold(self, text: str) -> str:
        if not (found := _SYMBOL.fullmatch(text)):
            return text.replace(r"\text{", r"\textbf{", 1)
        stem = found["stem"].removeprefix(r"\mathrm{").removesuffix("}") if found["word"] else found["stem"]
        bold = rf"\{'mathbf' if stem.isalnum() else 'boldsymbol'}{{{stem}}}"
        return text[: found.start("stem")] + bold + text[found.end("stem") :]

    def grid(self, rows: Sequence[tuple[Node, ...]]) -> Printed:
        """A long column of numbers lies on its side. amsmath sets ten columns at most."""
        is_long = len(rows) > 3 and not any(row[1:] or {*names(row[0])} - {"..."} for row in rows)
        lines = [tuple(row[0] for row in rows)] if is_long else rows
        if len(lines[0]) > 10 or len(lines) > 12:
            return super().grid(rows)
        cells = r" \\ ".join(" & ".join(map(_INLINE.text, row)) for row in lines)
        whole = rf"\begin{{bmatrix}} {cells} \end{{bmatrix}}"
        return (whole + self.sign("transpose"), POWER) if is_long else (whole, ATOM)

    def reals(self, sizes: Sequence[Node]) -> str:
        shown = (self.at_least(PRODUCT if sizes[1:] else SETS, each) for each in sizes)
        return rf"\mathbb{{R}}^{{{self.infix('×').join(shown)}}}"

    def words(self, text: str) -> str:
        return rf"\text{{{escape(text)}}}"

    def operator(self, name: str) -> str:
        if name in ("P", "E"):
            return "P" if name == "P" else r"\mathbb{E}"
        return f"\\{name}" if name in _BUILT_IN else rf"\operatorname{{{name.replace('_', ' ')}}}"

    def below(self, operator: str, lines: Sequence[str]) -> str:
        under = r",\ ".join(lines)
        if len(under) > _LONGEST_LIMIT:
            under = r"\substack{" + r" \\ ".join(lines) + "}"
        return (r"\operatorname*{arg\,max}" if operator == "arg max" else self.operator(operator)) + f"_{{{under}}}"

    def ranging(self, op: str, span: IndexRange | Values) -> str:
        index = self.symbol(span.index)
        sign = _LARGE.get(op) or self.operator(op)
        if isinstance(span, Values):
            return sign if op == "integral" else f"{sign}_{{{index}}}"
        low, high = _SCRIPT.text(span.low), _SCRIPT.text(span.high)
        if op in _LARGE:
            return f"{sign}_{{{'' if op == 'integral' else index + '='}{low}}}^{{{high}}}"
        whole = span.low == ONE and isinstance(span.high, Name)
        return f"{sign}_{{{index}}}" if whole else rf"{sign}_{{{low} \le {index} \le {high}}}"

    def cases(self, branches: Sequence[tuple[Node, Node]], otherwise: Node) -> Printed:
        rows = [rf"{_INLINE.text(then)}, & \text{{if }} {_INLINE.text(condition)}" for then, condition in branches]
        rows += [rf"{_INLINE.text(otherwise)}, & \text{{otherwise}}"] * (otherwise != UNSTATED)
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}", SETS

    def special(self, node: Call) -> Printed | None:
        match node.name, node.args:
            case "sqrt", (inside,):
                return rf"\sqrt{{{self.text(inside)}}}", POWER
            case "binomial", (top, bottom):
                return rf"\binom{{{self.text(top)}}}{{{self.text(bottom)}}}", ATOM
            case "hat", (inside,):
                return self.hat(inside) or (rf"\widehat{{{self.text(inside)}}}", ATOM)
            case "exp", (inside,) if inside == ONE:
                return r"\mathrm{e}", ATOM
            case "exp", (inside,):
                exponent = _SCRIPT.text(inside)
                if len(re.sub(r"\\[A-Za-z]+|\W", lambda found: "x" * (len(found[0]) > 1), exponent)) <= 5:
                    return None if is_tall(exponent) else (rf"\mathrm{{e}}^{{{exponent}}}", POWER)
        return None


class InlinePrinter(LatexPrinter):
    """Within a line of text or another fraction, 7/9 is easier to read than a small built-up fraction."""

    def on_div(self, node: Div) -> Printed:
        return Printer.on_div(self, node) if literal(node) is not None else super().on_div(node)


class _ScriptPrinter(LatexPrinter):
    """In an exponent a built-up fraction is too small to read."""

    on_div = Printer.on_div

    def operand(self, body: Node) -> str:
        return self.at_least(PRODUCT if isinstance(body, Div) else OPEN, body)


_INLINE, _SCRIPT = InlinePrinter(), _ScriptPrinter()


def is_tall(latex: str) -> bool:
    return _TALL.search(latex) is not None


def delimiters(pair: str) -> tuple[str, str]:
    if pair == "‖‖":
        return r"\lVert ", r"\rVert "
    if pair == "||":
        return r"\lvert ", r"\rvert "
    return _DELIMITERS.get(pair[0], pair[0]), _DELIMITERS.get(pair[1], pair[1])


@lru_cache(maxsize=4096)
def _symbol(name: str, accent: str, index: str) -> str:
    if parts := split(name):
        stem, subscript = _letters(parts[0]), _letters(parts[1])
    else:
        stem = rf"\mathrm{{{name}}}" if name.isalnum() and name.isascii() else rf"\text{{{escape(name)}}}"
        subscript = ""
        accent = {"hat": "widehat", "bar": "overline"}.get(accent, "")
    if accent:
        stem = rf"\{accent}{{{stem}}}"
    subscript = ",".join(filter(None, (subscript, index)))
    return f"{stem}_{{{subscript}}}" if subscript else stem


def _letters(letters: str) -> str:
    if letters in LETTERS:
        return "\\varepsilon" if letters == "epsilon" else f"\\{letters}"
    return rf"\mathrm{{{letters}}}" if len(letters) > 2 and letters.isalpha() else letters


def escape(text: str) -> str:
    """Text that LaTeX prints as typed."""
    return _LIGATURE.sub(r"\g<0>{}", re.sub(r"[\s\x00-\x1f\x7f]", " ", text).translate(_ESCAPES))
