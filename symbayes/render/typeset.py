"""What the formats with typeset maths share: one walk over the outline that keeps track of the room left."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar, Protocol

from symbayes.derivation.step import Chart, Graph, Table
from symbayes.render.breaking import AlignedRow, lines, pieces
from symbayes.render.outline import Block, Callout, Formula, Heading, Paragraph, Source, Steps
from symbayes.render.tables import Panel, panels
from symbayes.render.widths import formula_width, text_width
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node

LINE = 48.0  # ems: 17 cm of 10 point type
INDENT = 2.2  # ems taken by a list, a box or a displayed formula
GAP = 1.2  # ems between a table's columns
_SMALL = 1.05  # times as much fits in a line of substeps
_TALL = 5  # rows of a table
MOST_LINES = 5  # of a formula that is still kept on one page
LONGEST_BOX = 1200  # characters of markup in a result that is still kept on one page


class Typesetter(Protocol):
    """A format says how to write each thing; this decides what is written."""

    between_blocks: ClassVar[str] = "\n\n"

    def words(self, text: str) -> str: ...
    def in_text(self, node: Node, room: float) -> str: ...
    def formula(self, formula: Formula, room: float) -> str: ...
    def source(self, latex: str, room: float) -> str: ...
    def heading(self, heading: Heading, text: str) -> str: ...
    def paragraph(self, label: str, text: str) -> str: ...
    def box(self, content: str, tone: str) -> str: ...
    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], panel: Panel) -> str: ...
    def chart(self, chart: Chart) -> str: ...
    def graph(self, graph: Graph) -> str: ...

    def steps(self, items: Sequence[tuple[str, str]], depth: int) -> str:
        """Each item is its label and its content."""

    def leading(self, paragraph: str) -> str:
        """A paragraph that must stay on the same page as what it introduces."""
        return paragraph

    def prose(self, prose: Prose, room: float = LINE) -> str:
        return "".join(
            self.words(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", part))
            if isinstance(part, str)
            else self.in_text(part, room)
            for part in prose
        )

    def blocks(self, blocks: Sequence[Block], room: float = LINE) -> str:
        parts = [self.block(block, room) for block in blocks]
        for place, (block, following) in enumerate(pairwise(blocks)):
            if isinstance(block, Paragraph) and (block.label or isinstance(following, Formula | Table | Chart | Graph)):
                parts[place] = self.leading(parts[place])
        return self.between_blocks.join(parts)

    def block(self, block: Block, room: float) -> str:
        match block:
            case Heading(text):
                return self.heading(block, self.prose(text, room * 0.75))
            case Paragraph(text, label):
                return self.paragraph(label + "." * bool(label and text), self.prose(text, room))
            case Formula():
                return self.formula(block, room - INDENT)
            case Source(latex):
                return self.source(latex, room - INDENT)
            case Callout(blocks, tone):
                return self.box(self.in_box(blocks, room - INDENT), tone)
            case Steps(items, depth):
                contents = (self.blocks(item, (room - INDENT) * (_SMALL if depth == 1 else 1)) for item in items)
                return self.steps([(block.label(place), content) for place, content in enumerate(contents)], depth)
            case Table():
                table = _on_its_side(block, room - INDENT)
                return self.between_blocks.join(map(self.panel, panels(table, cell_width, room - INDENT, GAP)))
            case Chart():
                return self.chart(block)
            case Graph():
                return self.graph(block)

    def in_box(self, blocks: Sequence[Block], room: float) -> str:
        return self.blocks(blocks, room)

    def panel(self, panel: Panel) -> str:
        header, *rows = (
            [self.prose(cell, width + 2) for cell, width in zip(row, panel.widths, strict=True)]
            for row in (panel.table.header, *panel.table.rows)
        )
        return self.table(header, rows, panel)


class LatexTypesetter(Typesetter, Protocol):
    """For a format whose formulas are written in LaTeX, or translated from it."""

    def inline(self, latex: str) -> str: ...
    def display(self, rows: Sequence[AlignedRow], room: float) -> str: ...

    def in_text(self, node: Node, room: float) -> str:
        return " ".join(map(self.inline, pieces(node, room - 2)))

    def formula(self, formula: Formula, room: float) -> str:
        return self.display(lines(formula, room), room)

    def source(self, latex: str, room: float) -> str:
        return self.display([AlignedRow("", latex)], room)


def cell_width(cell: Prose) -> float:
    return sum(text_width(part) if isinstance(part, str) else formula_width(*pieces(part, 1e9)) for part in cell)


def _on_its_side(table: Table, room: float) -> Table:
    """A long table of values and their probabilities as two rows, if those fit."""
    rows = (table.header, *table.rows)
    if len(table.header) != 2 or len(rows) <= _TALL or sum(max(map(cell_width, row)) + GAP for row in rows) > room:
        return table
    values, probabilities = zip(*rows, strict=True)
    return Table(values, (probabilities,))


def wraps(panel: Panel) -> list[bool]:
    """For each column, whether some cell is wider than it."""
    columns = zip(panel.table.header, *panel.table.rows, strict=True)
    return [max(map(cell_width, column)) > width for column, width in zip(columns, panel.widths, strict=True)]


def breakable(text: str) -> list[str]:
    """The text cut inside very long words, where a line has to be allowed to end."""
    return re.sub(r"\S{24}(?=\S{6})", lambda run: run[0] + "\0", text).split("\0")
