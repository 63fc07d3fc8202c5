"""What the formats with pages share. They save paper by setting side by side whatever fits."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Protocol

from symbayes.render.breaking import aligned, lines
from symbayes.render.outline import Block, Formula, Paragraph, formulas_at
from symbayes.render.typeset import LINE, LatexTypesetter, cell_width
from symbayes.render.widths import formula_width, text_width
from symbayes.syntax.printing import prose_text
from symbayes.syntax.tree import Node

COLUMNS = (0.42, 0.64)  # shares of a line that the words take where their formula stands beside them
GUTTER = 1.2  # ems
_MOST_LINES = 3  # of those words


class PagedTypesetter(LatexTypesetter, Protocol):
    def full_size(self, latex: str) -> str:
        """A formula in a line of text, set as large as a displayed one."""

    def run_in(self, parts: Sequence[str]) -> str:
        """One paragraph, with a wide space between its parts."""

    def beside(self, words: str, formulas: Sequence[str], share: float) -> str:
        """The words in a column that is this share of the line, and to their right the formulas, one below another."""

    def blocks(self, blocks: Sequence[Block], room: float = LINE) -> str:
        return self.between_blocks.join(self.rows(list(blocks), room))

    def rows(self, blocks: list[Block], room: float) -> Iterator[str]:
        while blocks:
            first, *rest = blocks
            formulas = formulas_at(rest)
            if isinstance(first, Paragraph) and (latex := _in_sentence(first, formulas, room)):
                yield self.run_in((self.block(first, room), self.full_size(latex)))
                blocks = rest[1:]
            elif isinstance(first, Paragraph) and formulas and (share := _share(first, formulas, room)):
                set_out = [_one_line(each, room) for each in formulas]
                yield self.beside(self.block(first, share * room), set_out, share)
                blocks = rest[len(formulas) :]
            elif (count := _labelled_at(blocks)) > 1:
                yield self.run_in([self.block(each, room) for each in blocks[:count]])
                blocks = blocks[count:]
            else:
                leads = isinstance(first, Paragraph) and rest and not isinstance(rest[0], Paragraph)
                yield self.leading(self.block(first, room)) if leads else self.block(first, room)
                blocks = rest

    def in_box(self, blocks: Sequence[Block], room: float) -> str:
        """A result runs on as one paragraph, as far as each of its formulas fits in a line."""
        set_out = [_one_line(block, room - 1) if isinstance(block, Formula) else "" for block in blocks]
        fits = (bool(latex) or isinstance(block, Paragraph) for block, latex in zip(blocks, set_out, strict=True))
        count = len(list(takewhile(bool, fits)))
        parts: list[str] = []
        for block, latex, before, after in zip(
            blocks[:count], set_out, (None, *blocks), (*blocks[1:], None), strict=False
        ):
            text = self.full_size(latex) + _stop_before(after) if latex else self.block(block, room)
            if latex and isinstance(before, Paragraph) and before.text and not prose_text(before.text).endswith("."):
                text = f"{parts.pop()} {text}"
            parts.append(text)
        if count == len(blocks):
            return self.run_in(parts)
        return self.between_blocks.join((self.leading(self.run_in(parts)), self.blocks(blocks[count:], room)))


def _stop_before(block: Block | None) -> str:
    """The punctuation of a formula in a sentence."""
    if isinstance(block, Paragraph):
        return "," if prose_text(block.text).startswith(("where", "provided")) else "."
    return "," if isinstance(block, Formula) else ""


def _labelled_at(blocks: Sequence[Block]) -> int:
    """How many of the first blocks are labelled paragraphs that lead into nothing."""
    count = len(list(takewhile(lambda block: isinstance(block, Paragraph) and block.label, blocks)))
    return count - bool(formulas_at(blocks[count:]))


def _one_line(formula: Formula, room: float) -> str:
    rows = lines(formula, room)
    return aligned(rows) if len(rows) == 1 and formula_width(aligned(rows)) <= room else ""


def _in_sentence(words: Paragraph, formulas: Sequence[Formula], room: float) -> str:
    """The formula that ends a sentence too long for one line of a column, where reading across would mislead."""
    length = text_width(words.label) + cell_width(words.text)
    if len(formulas) != 1 or prose_text(words.text).endswith(".") or (length <= COLUMNS[0] * room and not words.label):
        return ""
    return _one_line(formulas[0], room - 2)


def _share(words: Paragraph, formulas: Sequence[Formula], room: float) -> float:
    """Of the line, for the words: a usual column, or a narrower one beside a long formula. 0 if none will do."""
    set_out = [_one_line(each, room) for each in formulas]
    if not all(set_out):
        return 0
    free = room - GUTTER - max(map(formula_width, set_out))
    length = text_width(words.label) + cell_width(words.text)
    usual, wide = (share * room for share in COLUMNS)
    width = wide if length > 2 * usual and wide <= free else min(usual, free)
    widest = max((cell_width((part,)) for part in words.text if isinstance(part, Node)), default=0)
    most_lines = 1 if not prose_text(words.text).endswith(".") else _MOST_LINES if width > 0.3 * room else 2
    return width / room if max(9, widest + 2) <= width and length <= most_lines * width else 0
