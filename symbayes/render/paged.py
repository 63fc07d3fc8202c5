"""What the formats with pages share. They save paper by setting side by side whatever fits."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Protocol

from symbayes.derivation.step import Chart, Graph, Table
from symbayes.render.breaking import aligned, lines, pieces
from symbayes.render.outline import Block, Callout, Formula, Heading, Paragraph, Steps, formulas_at
from symbayes.render.typeset import INDENT, LINE, LatexTypesetter, cell_width
from symbayes.render.widths import formula_width, text_width
from symbayes.syntax.printing import prose_text
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node, Rel

COLUMNS = (0.46, 0.64)  # shares of a line that the words take where their formula stands beside them
_LONG_QUESTION, _VERDICT = 0.58, 0.85  # the same for a question beside a short result, and beside one word
_BOLD = 0.98  # how much of its estimated width a question takes
GUTTER = 1.2  # ems
_LED_INTO = (Formula, Steps, Table, Chart, Graph)
_ESTIMATE = 0.88  # how much of its estimated width, which is rounded up, ordinary text takes
_SLACK = 1.03  # tall brackets are wider than a formula's estimate allows
_WRAPS = 1.18  # words of this share of their column, by that estimate, take a second line
_UNBROKEN = 20  # ems of a sentence in a result that is kept on one line
_MOST_LINES = 3  # of those words


class PagedTypesetter(LatexTypesetter, Protocol):
    def full_size(self, latex: str) -> str:
        """A formula in a line of text, set as large as a displayed one."""

    def unbroken(self, text: str) -> str: ...

    def run_in(self, parts: Sequence[str]) -> str:
        """One paragraph, with a wide space between its parts."""

    def beside(self, words: str, formulas: Sequence[str], share: float, is_lowered: bool) -> str:
        """The words in a column that is this share of the line, and to their right the formulas, one below another.

        A formula that `is_lowered` stands level with the middle of two lines of words.
        """

    def answered(self, heading: Heading, text: str, box: str, share: float) -> str:
        """A question in a column that is this share of the line, and its result to the right."""

    def blocks(self, blocks: Sequence[Block], room: float = LINE) -> str:
        return self.between_blocks.join(self.rows(list(blocks), room))

    def block(self, block: Block, room: float) -> str:
        if not isinstance(block, Heading):
            return super().block(block, room)
        return self.heading(block, self.question(block, room))

    def question(self, heading: Heading, room: float) -> str:
        return "".join(
            self.prose((part,)) if isinstance(part, str) else self.asked(part, room) for part in heading.text
        )

    def asked(self, node: Node, room: float) -> str:
        """A formula in a question is set at full size, if it fits."""
        latex = "".join(pieces(node, 1e9))
        is_large = r"\frac" in latex and formula_width(latex) <= 0.75 * room
        return self.full_size(latex) if is_large else self.in_text(node, 0.75 * room)

    def rows(self, blocks: list[Block], room: float) -> Iterator[str]:
        while blocks:
            first, *rest = blocks
            formulas = formulas_at(rest)
            if isinstance(first, Heading) and rest and (share := _question_share(first, rest[0], room)):
                box = self.block(rest[0], (1 - share) * room)
                yield self.answered(first, self.question(first, room), box, share)
                blocks = rest[1:]
            elif isinstance(first, Paragraph) and (latex := _in_sentence(first, formulas, room)):
                yield self.run_in((self.block(first, room), self.full_size(latex)))
                blocks = rest[1:]
            elif isinstance(first, Paragraph) and formulas and (share := _share(first, formulas, room)):
                set_out = _side_by_side(formulas, room, (1 - share) * room - GUTTER)
                is_lowered = not set_out[1:] and r"\frac" in set_out[0] and _length(first) > _WRAPS * share * room
                yield self.beside(self.block(first, share * room), set_out, share, is_lowered)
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
            if isinstance(block, Paragraph) and _length(block) < min(_UNBROKEN, 0.85 * room):
                text = self.unbroken(text)
            if latex and isinstance(before, Paragraph) and before.text and not prose_text(before.text).endswith("."):
                text = f"{parts.pop()} {text}"
            parts.append(text)
        if count == len(blocks):
            return self.run_in(parts)
        return self.between_blocks.join((self.leading(self.run_in(parts)), self.blocks(blocks[count:], room)))


def _question_share(heading: Heading, result: Block, room: float) -> float:
    """Of the line, for a question with its result beside it. Each has one line if it can, or two. 0 if that fails."""
    if not isinstance(result, Callout) or not all(isinstance(each, Paragraph | Formula) for each in result.blocks):
        return 0
    words = [each for each in result.blocks if isinstance(each, Paragraph)]
    set_out = [_one_line(each, room) for each in result.blocks if isinstance(each, Formula)]
    widest = max([*(_widest(each.text) for each in words), *(formula_width(each) + 2 for each in set_out)])
    answer = sum(_length(each) + 1.5 for each in words) + sum(map(formula_width, set_out))
    question = cell_width((*heading.text, heading.points)) * _BOLD
    is_verdict = not (result.blocks[1:] or words[0].text) and answer < 6
    for share, rows in ((_VERDICT, 1.8),) if is_verdict else ((COLUMNS[0], 1), (_LONG_QUESTION, 1), (COLUMNS[0], 1.8)):
        left, right = share * room - INDENT * bool(heading.label) - 0.5, (1 - share) * room - INDENT
        is_whole = all(set_out) and _widest(heading.text) <= left - 2 and widest <= right - 3 * (not is_verdict)
        if is_whole and question <= rows * left and answer <= rows * right:
            return share
    return 0


def _widest(words: Prose) -> float:
    """Of its formulas."""
    return max((cell_width((part,)) for part in words if isinstance(part, Node)), default=0)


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


def _side_by_side(formulas: Sequence[Formula], room: float, column: float) -> list[str]:
    """In one line, if they are separate claims that fit in the column."""
    set_out = [_one_line(each, room) for each in formulas]
    is_list = all(isinstance(each.node, Rel) and not (each.continued or each.where) for each in formulas)
    whole = r",\qquad ".join(set_out)
    return [whole] if is_list and _SLACK * formula_width(whole) <= column else set_out


def _length(words: Paragraph) -> float:
    return _ESTIMATE * (text_width(words.label) + cell_width(words.text))


def _in_sentence(words: Paragraph, formulas: Sequence[Formula], room: float) -> str:
    """The formula that ends a sentence, unless a colon and a column of its own serve better."""
    length, text = _length(words) + _widest(words.text) * (1 - _ESTIMATE), prose_text(words.text)
    is_tabular = text.endswith(":") and length <= COLUMNS[0] * room and not words.label
    if len(formulas) != 1 or text.endswith(".") or is_tabular:
        return ""
    return _one_line(formulas[0], room - length - 1) if length < room - 6 else ""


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
    is_flat = length < room and not any(r"\frac" in each for each in set_out) and not set_out[1:]  # two lines, stacked
    most_lines = 2 if is_flat or width <= 0.3 * room else _MOST_LINES
    most_lines = most_lines if prose_text(words.text).endswith(".") else 1
    return width / room if max(9, _widest(words.text) + 2) <= width and length <= most_lines * width else 0
