"""MathML Core, which browsers set with no script.

The logic that the notations share joins its parts with bare commas, digits and spaces, which `_tokens` marks up.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import accumulate, pairwise
from typing import ClassVar

from symbayes.syntax.printing.printer import PRODUCT, SETS, Printed
from symbayes.syntax.printing.textbook import split
from symbayes.syntax.printing.typeset import Style, TypesetPrinter
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Name, Node, Values
from symbayes.syntax.vocabulary import GREEK

_LETTERS = GREEK | {"Sigma": "Σ", "Pi": "Π", "phi": "ϕ"}
_LARGE = {"sum": "∑", "prod": "∏", "integral": "∫", "all": "⋂", "any": "⋃"}
_ACCENTS = {"hat": "ˆ", "bar": "¯"}
_WORDS = ("and", "or", "mod", "vs")
_THIN = '<mspace width="0.17em"></mspace>'
_TALL = re.compile(r'<mfrac|<mtable|class="large"')
_TAG = re.compile(r"<[^>]*>")
_BARE = re.compile(r"(?P<kept><(m[ino]|mtext)\b[^>]*>[^<]*</\2>|<[^>]*>)|(?P<number>\d[\d.]*)|(?P<sign>[,;=!] ?| = )|.")
_STEM = re.compile(r"(<m[ino]\b[^>]*>)([^<&]+)")
_BREAK = re.compile(r'<(/?)(\w+)( form="infix")?[^>]*>([^<]*)')
_LINKS = {*"=≈∝≠≤≥∼→⟹⟺", "&lt;", "&gt;"}


class MathMLPrinter(TypesetPrinter):
    signs: ClassVar = {
        "-": "−", "!=": "≠", "<=": "≤", ">=": "≥", "in": "∈", "~": "∼", "implies": "⟹", "iff": "⟺", "|": "∣", "||": "∥",
        "oo": "∞", "...": "…", "integers": "ℤ", "indicator": "𝟏", "Entropy": "H", "CrossEntropy": "H",
        "MutualInformation": "I",
        "complement": "c", "side+": "+", "side-": "−", "transpose": "⊤", "inv": "−1", "inverse transpose": "−⊤",
        "'": "′", "''": "″", "'''": "‴", "script comma": ",",
    }  # fmt: skip

    def sign(self, name: str) -> str:
        sign = super().sign(name)
        if name in ("d", "differential"):
            return _THIN * (name == "d") + _upright("d")
        if name == "sum":
            return _large(name)
        if name == "not":
            return self.words(name)
        if name in ("∂", "ℝ"):
            return f"<mi>{sign}</mi>"
        return sign if sign == "," else _tight(sign)

    def infix(self, name: str) -> str:
        if name in _WORDS:
            return f'<mo form="infix" lspace="0.3em" rspace="0.3em">{name}</mo>'
        if self.style is Style.SCRIPT:  # where signs have no space round them
            return self.sign(name)
        gap = ' lspace="1em" rspace="1em"' * (name in ("implies", "iff"))
        return f'<mo form="infix" stretchy="false"{gap}>{escape(super().sign(name))}</mo>'

    def bracket(self, text: str, pair: str = "()") -> str:
        stretchy = "true" if _TALL.search(text) else "false"
        left, right = (f'<mo stretchy="{stretchy}" lspace="0" rspace="0">{each}</mo>' for each in pair)
        return _row(left + text + right)

    def times(self, left: str, right: str) -> str:
        before, after = _TAG.sub("", left), _TAG.sub("", right)
        if not any(map(str.isalpha, before + after)):
            return self.infix("×")
        if right.startswith("<mfrac"):
            return self.infix("⋅")
        if after[:1].isdecimal() and after[0].isascii():
            return self.infix("×")
        return _THIN if before.endswith((")", "]", "!")) or re.search(r"<mi>\w\w|<mtext", left + right) else ""

    def in_style(self, style: Style) -> TypesetPrinter:
        return _PRINTERS[style]

    def raised(self, base: str, script: str) -> str:
        """Above any subscript, and not after it."""
        depths = accumulate(-1 if slash else 1 for slash in re.findall("<(/?)msub>", base))
        if base.startswith("<msub>") and base.endswith("</msub>") and list(depths).count(0) == 1:
            return f"<msubsup>{base.removeprefix('<msub>').removesuffix('</msub>')}{_row(script)}</msubsup>"
        return _element("msup", base, script)

    def lowered(self, base: str, script: str) -> str:
        return _element("msub", base, script)

    def marked(self, base: str, sign: str) -> str:
        if sign.startswith("'"):  # a prime is high already
            return base + self.sign(sign)
        return self.raised(base, "<mi>c</mi>" if sign == "complement" else self.sign(sign))

    def fraction(self, top: str, bottom: str) -> Printed:
        return _element("mfrac", top, bottom), PRODUCT

    def symbol(self, name: str, accent: str = "", index: str = "") -> str:
        stem, subscript = (_letters(each) for each in split(name) or (name, ""))
        if accent:
            stem = _accented(stem, accent)
        subscript = ",".join(filter(None, (subscript, index)))
        return _element("msub", stem, subscript) if subscript else stem

    def upright(self, letter: str) -> str:
        return _upright(letter)

    def below_right(self, text: str, indices: Indexed) -> str:
        return self.lowered(text, self.subscript(indices))

    def bold(self, text: str) -> str:
        return _STEM.sub(lambda stem: stem[1] + "".join(map(_bold, stem[2])), _tokens(text), count=1)

    def matrix(self, rows: Sequence[Sequence[str]]) -> str:
        return self.bracket(_table(rows), "[]")

    def words(self, text: str) -> str:
        spaced = re.sub(r"[\s\x00-\x1f\x7f-\x9f]", "\N{NO-BREAK SPACE}", text)
        return f"<mtext>{escape(spaced)}</mtext>"

    def operator(self, name: str) -> str:
        return f"<mi>{'𝔼' if name == 'E' else escape(name.replace('_', ' '))}</mi>"

    def below(self, operator: str, lines: Sequence[str]) -> str:
        return _element("munder", f'<mo lspace="0" rspace="0" movablelimits="true">{operator}</mo>', ", ".join(lines))

    def over_some(self, op: str, rows: str) -> str:
        return _element("munder", _large(op), rows)

    def ranging(self, op: str, span: IndexRange | Values) -> str:
        index = self.symbol(span.index)
        if op not in _LARGE:
            is_whole = isinstance(span, Values) or (span.low == ONE and isinstance(span.high, Name))
            ends = [] if is_whole else [self.script(end) for end in span.children()]
            return self.below(op, [self.sign("<=").join((*ends[:1], index, *ends[1:]))])
        sign = _large(op)
        if isinstance(span, Values):
            return sign if op == "integral" else _element("munder", sign, index)
        low, high = self.script(span.low), self.script(span.high)
        if op == "integral":
            return _element("msubsup", sign, low, high)
        return _element("munderover", sign, index + self.sign("=") + low, high)

    def braced(self, rows: Sequence[tuple[str, str]]) -> str:
        cells = ((value + ",", condition) for value, condition in rows)
        return _row('<mo stretchy="true">{</mo>' + _table(cells, ' class="cases"'))

    def radical(self, inside: str) -> str:
        return f"<msqrt>{inside}</msqrt>"

    def binomial(self, top: str, bottom: str) -> str:
        return self.bracket(_element("mfrac", top, bottom).replace("<mfrac", '<mfrac linethickness="0"', 1))

    def wide_hat(self, inside: str) -> str:
        return _accented(inside, "hat")

    def is_small(self, script: str) -> bool:
        return sum(map(str.isalnum, _TAG.sub("", script))) <= 5 and not _TALL.search(script)


_PRINTERS = {style: MathMLPrinter(style) for style in Style}
_DISPLAY, _INLINE = _PRINTERS[Style.DISPLAY], _PRINTERS[Style.INLINE]


def mathml(node: Node) -> str:
    """One `<math>` element, for a line of text."""
    return f"<math>{_tokens(_INLINE.text(node))}</math>"


def mathml_links(node: Node, is_displayed: bool = True, is_continued: bool = False) -> list[list[str]]:
    """A formula as `<math>` elements between which a line may end: a chain's links, and the terms of each.

    A continued chain is without its first side.
    """
    printer, start = (_DISPLAY, '<math displaystyle="true">') if is_displayed else (_INLINE, "<math>")
    markup = _tokens(printer.text(node))
    if is_continued:
        markup = markup.removeprefix(_tokens(printer.at_least(SETS, next(node.children()))))
    links: list[list[str]] = []
    cuts = [(0, True), *_cuts(markup), (len(markup), True)]
    for (first, is_link), (last, _) in pairwise(cuts):
        if first < last:
            links += [[]] * (is_link or not links)
            links[-1].append(f"{start}{markup[first:last]}</math>")
    return links


def _cuts(markup: str) -> Iterator[tuple[int, bool]]:
    """Where each sign or space outside all brackets starts, and whether it is a relation."""
    depth = 0
    for tag in _BREAK.finditer(markup):
        if not depth and (tag[3] or tag[2] == "mspace") and not tag[1]:
            yield tag.start(), tag[4] in _LINKS
        depth += -1 if tag[1] else 1


@lru_cache(maxsize=1024)
def _tokens(markup: str) -> str:
    def marked_up(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        if found["number"]:
            return f"<mn>{found[0]}</mn>"
        if found["sign"]:
            return f"<mo>{found[0].strip()}</mo>"
        return _THIN if found[0] == " " else f"<mi>{found[0]}</mi>" if found[0].isalpha() else _tight(found[0])

    return _BARE.sub(marked_up, markup)


def _row(content: str) -> str:
    return f"<mrow>{content}</mrow>"


def _element(tag: str, *children: str) -> str:
    """An operator stays bare, so that it keeps its limits and its size."""
    rows = (each if re.fullmatch(r"<(m[io])\b[^>]*>[^<]*</\1>", each) else _row(each) for each in children)
    return f"<{tag}>{''.join(rows)}</{tag}>"


def _table(rows: Iterable[Iterable[str]], attributes: str = "") -> str:
    lines = ("".join(f"<mtd>{cell}</mtd>" for cell in row) for row in rows)
    return f"<mtable{attributes}>{''.join(f'<mtr>{line}</mtr>' for line in lines)}</mtable>"


def _large(op: str) -> str:
    return f'<mo class="large" lspace="0.1em" rspace="0">{_LARGE[op]}</mo>'


def _tight(sign: str) -> str:
    return f'<mo stretchy="false" lspace="0" rspace="0">{escape(sign)}</mo>'


def _upright(text: str) -> str:
    return f'<mi mathvariant="normal">{text}</mi>'


@lru_cache(maxsize=4096)
def _letters(letters: str) -> str:
    if letters in _LETTERS:
        return _upright(_LETTERS[letters]) if letters[0].isupper() else f"<mi>{_LETTERS[letters]}</mi>"
    if letters.isalnum() and letters.isascii() and ((len(letters) <= 2 and letters.islower()) or letters.isdigit()):
        return letters if letters.isdigit() else "".join(f"<mi>{each}</mi>" for each in letters)
    return letters and f"<mi>{escape(letters)}</mi>"


def _accented(base: str, accent: str) -> str:
    """Browsers rest the accent on its letter, where a bar would be lost."""
    sign = f'<mo stretchy="false" style="padding-bottom:.12em">{_ACCENTS[accent]}</mo>'
    return f'<mover accent="true">{_row(base)}{sign}</mover>'


def _bold(letter: str) -> str:
    """MathML Core has no bold variant, but Unicode has bold letters."""
    name = re.sub(r"^(LATIN|GREEK) | LETTER", "", unicodedata.name(letter, ""))
    slant = "ITALIC " * (letter.islower() and not letter.isascii())
    try:
        return unicodedata.lookup(f"MATHEMATICAL BOLD {slant}{name}")
    except KeyError:
        return letter
