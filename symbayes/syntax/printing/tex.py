"""LaTeX, using only what amsmath, amssymb, pandoc, MathJax and KaTeX all understand."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

from symbayes.syntax.printing.printer import PRODUCT, Printed
from symbayes.syntax.printing.textbook import needs_times, split
from symbayes.syntax.printing.typeset import Style, TypesetPrinter
from symbayes.syntax.tree import ONE, IndexRange, Name, Values
from symbayes.syntax.vocabulary import LETTERS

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


class LatexPrinter(TypesetPrinter):
    signs: ClassVar = {
        "!=": r"\ne", "<=": r"\le", ">=": r"\ge", "≈": r"\approx", "∝": r"\propto", "in": r"\in", "~": r"\sim",
        "⊥": r"\perp",
        "and": r"\text{ and }", "or": r"\text{ or }", "not": r"\text{not }", "mod": r"\bmod", "%": r"\%",
        "implies": r"\quad\Longrightarrow\quad", "iff": r"\quad\Longleftrightarrow\quad",
        "vs": r"\text{ vs }", "→": r"\to", "|": r"\mid",
        "∩": r"\cap", "∪": r"\cup", "complement": "^{c}", "side+": "^{+}", "side-": "^{-}", "×": r"\times",
        "oo": r"\infty", "...": r"\ldots", "integers": r"\mathbb{Z}", "indicator": r"\mathbf{1}",
        "Entropy": "H", "CrossEntropy": "H",
        "MutualInformation": "I", "||": r"\parallel",
        "transpose": r"^{\top}", "inv": "^{-1}", "inverse transpose": r"^{-\top}", "⊙": r"\odot", "∇": r"\nabla",
        "𝟏": "1", "differential": r"\mathrm{d}",
        "∂": r"\partial ", "d": r"\,\mathrm{d}", "ℝ": r"\mathbb{R}", "script comma": r",\,", "sum": r"\sum",
    }  # fmt: skip

    def bracket(self, text: str, pair: str = "()") -> str:
        left, right = delimiters(pair)
        return rf"\left{left}{text}\right{right}" if is_tall(text) else left + text + right

    def times(self, left: str, right: str) -> str:
        if needs_times(left, right):
            return self.infix("×")
        if right.startswith(r"\frac") or (left.startswith(r"\frac") and right.startswith(self.sign("indicator") + "(")):
            return r" \cdot "
        words = (r"\mathrm", r"\text")
        return r"\," if left.endswith((")", "]", "!")) or left.startswith(words) or right.startswith(words) else " "

    def in_style(self, style: Style) -> TypesetPrinter:
        return PRINTERS[style]

    def raised(self, base: str, script: str) -> str:
        return f"{base}^{{{script}}}"

    def lowered(self, base: str, script: str) -> str:
        return f"{base}_{{{script}}}"

    def fraction(self, top: str, bottom: str) -> Printed:
        return rf"\frac{{{top}}}{{{bottom}}}", PRODUCT

    def symbol(self, name: str, accent: str = "", index: str = "") -> str:
        return _symbol(name, accent, index)

    def upright(self, letter: str) -> str:
        return rf"\mathrm{{{letter}}}"

    def bold(self, text: str) -> str:
        if not (found := _SYMBOL.fullmatch(text)):
            return text.replace(r"\text{", r"\textbf{", 1)
        stem = found["stem"].removeprefix(r"\mathrm{").removesuffix("}") if found["word"] else found["stem"]
        bold = rf"\{'mathbf' if stem.isalnum() else 'boldsymbol'}{{{stem}}}"
        return text[: found.start("stem")] + bold + text[found.end("stem") :]

    def matrix(self, rows: Sequence[Sequence[str]]) -> str | None:
        """amsmath sets ten columns at most."""
        if len(rows[0]) > 10 or len(rows) > 12:
            return None
        return r"\begin{bmatrix} " + r" \\ ".join(map(" & ".join, rows)) + r" \end{bmatrix}"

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

    def over_some(self, op: str, rows: str) -> str:
        return f"{_LARGE[op]}_{{{rows}}}"

    def ranging(self, op: str, span: IndexRange | Values) -> str:
        index = self.symbol(span.index)
        sign = _LARGE.get(op) or self.operator(op)
        if isinstance(span, Values):
            return sign if op == "integral" else f"{sign}_{{{index}}}"
        low, high = self.script(span.low), self.script(span.high)
        if op in _LARGE:
            return f"{sign}_{{{'' if op == 'integral' else index + '='}{low}}}^{{{high}}}"
        whole = span.low == ONE and isinstance(span.high, Name)
        return f"{sign}_{{{index}}}" if whole else rf"{sign}_{{{low} \le {index} \le {high}}}"

    def braced(self, rows: Sequence[tuple[str, str]]) -> str:
        return r"\begin{cases} " + r" \\ ".join(map(", & ".join, rows)) + r" \end{cases}"

    def radical(self, inside: str) -> str:
        return rf"\sqrt{{{inside}}}"

    def binomial(self, top: str, bottom: str) -> str:
        return rf"\binom{{{top}}}{{{bottom}}}"

    def wide_hat(self, inside: str) -> str:
        return rf"\widehat{{{inside}}}"

    def is_small(self, script: str) -> bool:
        letters = re.sub(r"\\[A-Za-z]+|\W", lambda found: "x" * (len(found[0]) > 1), script)
        return len(letters) <= 5 and not is_tall(script)


PRINTERS = {style: LatexPrinter(style) for style in Style}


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


@lru_cache(maxsize=4096)
def escape(text: str) -> str:
    """Text that LaTeX prints as typed."""
    return _LIGATURE.sub(r"\g<0>{}", re.sub(r"[\s\x00-\x1f\x7f]", " ", text).translate(_ESCAPES))
