"""What a document says, in no particular format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from symbayes.derivation.step import Chart, Graph, Table
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node

Tone: TypeAlias = Literal["good", "bad", "open"]


@dataclass(frozen=True, slots=True)
class Heading:
    text: Prose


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
        """1. 2. 3., then (a) (b) (c) in substeps, and bullets below those or past the alphabet."""
        if self.depth == 0:
            return f"{place + 1}."
        return f"({chr(ord('a') + place)})" if self.depth == 1 and len(self.items) <= 26 else "•"


Block: TypeAlias = Heading | Paragraph | Formula | Source | Callout | Steps | Table | Chart | Graph


@dataclass(frozen=True, slots=True)
class Article:
    title: Prose
    blocks: tuple[Block, ...]


@dataclass(frozen=True, slots=True)
class Book:
    """With one article, the book is that article: it has no title or contents of its own."""

    title: str
    articles: tuple[Article, ...]


# The ink of the three tones, and of a chart's curves in order, as RGB.
TONES = {"good": "1F5FA8", "bad": "B3261E", "open": "9A6700"}
INKS = ("1F5FA8", "C8501E", "2A7F4F", "7B4FA3")
