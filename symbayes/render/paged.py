"""What the formats with pages share. They save paper by setting side by side whatever fits."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Protocol

from symbayes.derivation.step import Chart, Graph, Table
from symbayes.render.breaking import aligned, lines, pieces
from symbayes.render.outline import Block, Callout, Formula, Heading, Paragraph, Steps, formulas_at
from symbayes.render.typeset import LINE, LatexTypesetter, cell_width
from symbayes.render.widths import formula_width, text_width
from symbayes.syntax.printing import prose_text
from symbayes.syntax.tree import Node

COLUMNS = (0.42, 0.64)  # shares of a line that the words take where their formula stands beside them
GUTTER = 1.2  # ems
_LED_INTO = (Formula, Steps, Table, Chart, Graph)
_ESTIMATE = 0.88  # how much of its estimated width, which is rounded up, ordinary text takes
_SLACK = 1.03  # tall brackets are wider than a formula's estimate allows
_MOST_LINES = 3  # of those words


class PagedTypesetter(LatexTypesetter, Protocol):
    def full_size(self, latex: str) -> str:
        """A formula in a line of text, set as large as a displayed one."""

    def unbroken(self, text: str) -> str: ...

    def run_in(self, parts: Sequence[str]) -> str:
        """One paragraph, with a wide space between its parts."""

    def beside(self, words: str, formulas: Sequence[str], share: float) -> str:
        """The words in a column that is this share of the line, and to their right the formulas, one below another."""

    def blocks(self, blocks: Sequence[Block], room: float = LINE) -> str:
        return self.between_blocks.join(self.rows(list(blocks), room))

    def block(self, block: Block, room: float) -> str:
        if not isinstance(block, Heading):
            return super().block(block, room)
        parts = (self.prose((part,)) if isinstance(part, str) else self.asked(part, room) for part in block.text)
        return self.heading(block, "".join(parts))

    def asked(self, node: Node, room: float) -> str:
        """A formula in a question is set at full size, if it fits."""
        latex = "".join(pieces(node, 1e9))
        is_large = r"\frac" in latex and formula_width(latex) <= 0.75 * room
        return self.full_size(latex) if is_large else self.in_text(node, 0.75 * room)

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
                is_verdict = isinstance(first, Callout) and not first.blocks[1:]
                leads = rest and (is_verdict or isinstance(first, Paragraph)) and isinstance(rest[0], _LED_INTO)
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
            if isinstance(block, Paragraph) and _length(block) < room / 3:
                text = self.unbroken(text)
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
    """How many paragraphs run on from a labelled one at the start, short of any that leads into a formula."""
    count = len(list(takewhile(lambda block: isinstance(block, Paragraph), blocks)))
    is_labelled = isinstance(blocks[0], Paragraph) and bool(blocks[0].label)
    return is_labelled * (count - any(isinstance(each, _LED_INTO) for each in blocks[count : count + 1]))


def _one_line(formula: Formula, room: float) -> str:
    rows = lines(formula, room)
    return aligned(rows) if len(rows) == 1 and formula_width(aligned(rows)) <= room else ""


def _length(words: Paragraph) -> float:
    return _ESTIMATE * (text_width(words.label) + cell_width(words.text))


def _in_sentence(words: Paragraph, formulas: Sequence[Formula], room: float) -> str:
    """The formula that ends a sentence too long for one line of a column, where reading across would mislead."""
    length = _length(words)
    if len(formulas) != 1 or prose_text(words.text).endswith(".") or (length <= COLUMNS[0] * room and not words.label):
        return ""
    return _one_line(formulas[0], min(room - 2, (room - length) / _ESTIMATE)) if length < room - 6 else ""


def _share(words: Paragraph, formulas: Sequence[Formula], room: float) -> float:
    """Of the line, for the words: a usual column, or a narrower one beside a long formula. 0 if none will do."""
    set_out = [_one_line(each, room) for each in formulas]
    if not all(set_out):
        return 0
    free = room - GUTTER - _SLACK * max(map(formula_width, set_out))
    length = _length(words)
    usual, wide = (share * room for share in COLUMNS)
    is_wordy = length > (_MOST_LINES - 0.5 if formulas[0].continued else 1.9) * usual
    width = min(wide if is_wordy and free > wide - 4 else usual, free)
    widest = max((cell_width((part,)) for part in words.text if isinstance(part, Node)), default=0)
    most_lines = 1 if not prose_text(words.text).endswith(".") else _MOST_LINES if width > 0.3 * room else 2
    return width / room if max(9, widest + 2) <= width and length <= most_lines * width else 0
