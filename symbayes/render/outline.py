"""What a document says, in no particular format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, TypeAlias

from symbayes.derivation.step import Chart, Graph, Table
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node

Tone: TypeAlias = Literal["good", "bad", "open"]

_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_LONG = 900  # blocks, which fill some fifteen pages


@dataclass(frozen=True, slots=True)
class Heading:
    """A part's question."""

    text: Prose
    label: str = ""  # such as "(a)"
    points: str = ""  # such as "3 points"
    is_answered: bool = True  # its solution follows, from which it has to stand out


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: Prose
    label: str = ""  # in bold, at the start of the first line


@dataclass(frozen=True, slots=True)
class Formula:
    node: Node
    continued: bool = False  # a relation whose first side ended the formula before, and is left out
    where: tuple[Node, ...] = ()  # the range in which it holds, printed to its right


@dataclass(frozen=True, slots=True)
class Source:
    """A Python function that latexify has typeset. Plain text has no way to show it."""

    latex: str


@dataclass(frozen=True, slots=True)
class Callout:
    """A result, set off from the working. It is "good" when there is an answer, and "bad" when the answer is no."""

    blocks: tuple[Block, ...]
    tone: Tone


@dataclass(frozen=True, slots=True)
class Steps:
    """A numbered list. Each item starts with a Paragraph."""

    items: tuple[tuple[Block, ...], ...]
    depth: int = 0

    def label(self, place: int) -> str:
        """1. 2. 3., then (i) (ii) (iii) in substeps, and bullets below those or past twenty."""
        if self.depth == 0:
            return f"{place + 1}."
        tens, units = divmod(place + 1, 10)
        return f"({'x' * tens}{_ROMAN[units]})" if self.depth == 1 and len(self.items) <= 20 else "•"


def letter(place: int) -> str:
    """a to z, then aa, ab and so on."""
    rounds, last = divmod(place, 26)
    return (letter(rounds - 1) if rounds else "") + chr(ord("a") + last)


Block: TypeAlias = Heading | Paragraph | Formula | Source | Callout | Steps | Table | Chart | Graph


def formulas_at(blocks: Sequence[Block]) -> list[Formula]:
    """Those with which the blocks start."""
    return [each for each in takewhile(lambda own: isinstance(own, Formula), blocks) if isinstance(each, Formula)]


@dataclass(frozen=True, slots=True)
class Article:
    title: Prose  # an excerpt has none
    blocks: tuple[Block, ...]
    points: str = ""


@dataclass(frozen=True, slots=True)
class Book:
    """With no title, the book is its one article."""

    title: Prose
    articles: tuple[Article, ...]
    course: Prose = ()
    date: Prose = ()

    @property
    def is_numbered(self) -> bool:
        return len(self.articles) > 1

    @property
    def has_contents(self) -> bool:
        return len(self.articles) > 3 and sum(_size(article.blocks) for article in self.articles) > _LONG

    @property
    def byline(self) -> Prose:
        return (*self.course, *(" · ",) * bool(self.course and self.date), *self.date)


def _size(blocks: tuple[Block, ...]) -> int:
    return sum(sum(map(_size, block.items)) if isinstance(block, Steps) else 1 for block in blocks)


# The ink of the three tones, and of a chart's curves in order, as RGB.
TONES = {"good": "1F5FA8", "bad": "B3261E", "open": "9A6700"}
INKS = ("1F5FA8", "C8501E", "2A7F4F", "7B4FA3")
