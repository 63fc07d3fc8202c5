"""The outline as Unicode text, for a terminal."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, zip_longest

from symbayes.derivation.step import Chart, Table
from symbayes.render.outline import Block, Book, Callout, Formula, Heading, Paragraph, Steps
from symbayes.render.tables import panels
from symbayes.syntax.printing import prose_text, unicode
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Rel

_WIDEST = 100
_STYLES = {"bold": "1", "dim": "2", "formula": "36", "good": "32", "bad": "31", "open": "33"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_GLUE = "\N{NO-BREAK SPACE}"
_SIGNS = ("⇒⇔", "=≈∝<>≤≥≠~→∈", "+−", "/×")  # where to break a formula, best first


def write(book: Book, width: int | None = None, colour: bool = False) -> str:
    width = min(width or _WIDEST, _WIDEST)
    page = _Page(colour)
    lines: list[str] = []
    if book.title:
        lines += (
            *(page.styled("bold", line) for line in _wrapped(_prose(book.title), width)),
            *_wrapped(_prose(book.byline), width),
            "",
        )
    for number, article in enumerate(book.articles, 1):
        if article.title:
            title = _wrapped(f"{number}. " * book.is_numbered + _prose(article.title) + _worth(article.points), width)
            lines += *(page.styled("bold", line) for line in title), "═" * max(map(_width, title))
        lines += *page.blocks(article.blocks, width), "", ""
    return re.sub(r"\n{3}(?!\n)", "\n\n", "\n".join(map(str.rstrip, lines))).strip("\n").replace(_GLUE, " ") + "\n"


class _Page:
    def __init__(self, colour: bool) -> None:
        self.colour = colour

    def styled(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.colour else text

    def blocks(self, blocks: Iterable[Block], room: int) -> Iterator[str]:
        for block in blocks:
            yield from self.block(block, max(room, 24))

    def block(self, block: Block, room: int) -> Iterator[str]:
        match block:
            case Heading(text, label, points, is_answered):
                hang = " " * (len(label) + bool(label))
                first, *rest = _wrapped(_prose(text) + _worth(points), room - len(hang))
                lines = [f"{label} {first}".lstrip(), *(hang + line for line in rest)]
                yield ""
                yield from (self.styled("bold", line) if is_answered else line for line in lines)
                yield from ["─" * max(map(_width, lines))] * is_answered
            case Paragraph(text, label):
                label += ":" * bool(label and text)
                first, *rest = _wrapped(f"{label} {_prose(text)}".strip(), room)
                yield from (self.styled("bold", label) + first[len(label) :] if label else first, *rest)
            case Formula():
                yield from ("    " + self.styled("formula", line) for line in _broken(_formula(block), room - 4))
            case Callout(blocks, tone):
                yield ""
                yield from (f"{self.styled(tone, '┃')} {line}" for line in self.blocks(blocks, room - 2))
            case Steps(items, depth):
                indent = len(block.label(len(items) - 1)) + 1
                for place, item in enumerate(items):
                    first, *rest = self.blocks(item, room - indent)
                    yield from [""] * (depth == 0)
                    yield self.styled("dim" if depth else "bold", block.label(place).rjust(indent - 1)) + " " + first
                    yield from (" " * indent + line for line in rest)
            case Table():
                for panel, widths in panels(block, lambda cell: _width(_prose(cell)), room - 2, gap=3):
                    yield from ("    " + line for line in _table(panel, [int(width) for width in widths]))
            case Chart():
                yield from _chart(block, min(room - 12, 64))


def _worth(points: str) -> str:
    return f" [{points.replace(' ', _GLUE)}]" if points else ""


def _prose(prose: Prose) -> str:
    """Short formulas are glued together, so that no line ends inside one."""
    parts = ((part if isinstance(part, str) else unicode(part), isinstance(part, str)) for part in prose)
    glued = (text if words or len(text) > 32 else text.replace(" ", _GLUE) for text, words in parts)
    return _CONTROL.sub(" ", "".join(glued))


def _formula(formula: Formula) -> str:
    node = formula.node
    text = unicode(node)
    if formula.continued and isinstance(node, Rel):
        text = text.removeprefix(unicode(Rel(node.terms[:1], ()))).lstrip()
    return _CONTROL.sub(" ", ",   ".join((text, *map(unicode, formula.where))))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def _wrapped(text: str, room: int) -> list[str]:
    lines, used = [""], 0
    for word in re.findall(f"[^ ]{{1,{max(room, 1)}}} *", text):
        if used and used + _width(word.rstrip(" ")) > room:
            lines, used = [*lines, ""], 0
        lines[-1] += word
        used += _width(word)
    return [line.rstrip(" ") for line in lines]


def _broken(text: str, room: int) -> Iterator[str]:
    """Breaks before a sign, as far outside brackets as it can."""
    indent, depth = "", 0
    while _width(indent + text[: 2 * room]) > room:
        reach = room - len(indent)
        options = [(2 * len(text), 0, -reach, depth)]
        for place, character in enumerate(text[: reach + 1]):
            depth += (character in "([{") - (character in ")]}")
            if character == " " and place > reach // 4:
                rank = next((rank for rank, signs in enumerate(_SIGNS) if text[place + 1] in signs), len(_SIGNS))
                options.append((depth, rank, -place, depth))
        _, rank, end, depth = min(options)
        yield indent + text[:-end]
        indent, text = "  " if rank < 2 and not depth else "      ", text[-end:].lstrip()
    yield indent + text


def _table(table: Table, widths: Sequence[int]) -> Iterator[str]:
    rule = "─" * (sum(widths) + 3 * (len(widths) - 1))
    for number, row in enumerate((table.header, *table.rows)):
        if number == 1 or (table.totals and number == len(table.rows)):
            yield rule
        cells = (_wrapped(_prose(cell), width) for cell, width in zip(row, widths, strict=True))
        for line in zip_longest(*cells, fillvalue=""):
            yield "   ".join(part + " " * (width - _width(part)) for part, width in zip(line, widths, strict=True))


def _chart(chart: Chart, columns: int, rows: int = 13) -> Iterator[str]:
    from symbayes.render.charts import Frame

    frame = Frame(chart)
    grid = [[" "] * columns for _ in range(rows)]
    for _, place in frame.marks:
        for row in grid:
            row[round(place * (columns - 1))] = "┊"
    drawn = list(zip(chart.curves, cycle("·+●×" if chart.curves[1:] else "●"), strict=False))
    for curve, dot in drawn:
        for x, y in (point for stroke in frame.strokes(curve) for point in stroke):
            grid[round(y * (rows - 1))][round(x * (columns - 1))] = dot
    heights = {round(place * (rows - 1)): label for place, label in frame.y.ticks(4)}
    for level in reversed(range(rows)):
        yield f"{heights.get(level, ''):>8} {'┤' if level in heights else '│'}{''.join(grid[level])}"
    axis, labels = ["─"] * columns, ""
    for place, label in frame.x.ticks(5):
        column = round(place * (columns - 1))
        axis[column] = "┬"
        labels = labels.ljust(9 + column - len(label) // 2) + " " + label
    yield from (f"{'└':>10}{''.join(axis)} {unicode(chart.variable)}", labels)
    keys = [*((dot, curve.label) for curve, dot in drawn), *(("┊", label) for label, _ in frame.marks)]
    legend = "   ".join(f"{dot} {prose_text(label)}".replace(" ", _GLUE) for dot, label in keys)
    yield from (" " * 10 + line for line in _wrapped(legend, columns))
