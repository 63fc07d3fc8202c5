"""What an instructor writes for the reader: the title, text, each part's wording and its points. No engine sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node


@dataclass(frozen=True, slots=True)
class Part:
    """A lettered part of a problem: one goal, or all that one statement asks for under its own wording or points."""

    goals: tuple[int, ...]  # places in `Problem.goals`
    names: tuple[str, ...] = ()  # of its results, where it has only some of an `Estimate`'s
    question: Prose = ()
    points: Fraction | None = None
    unit: str = "point"


@dataclass(frozen=True, slots=True)
class Wording:
    title: Prose = ()
    parts: tuple[Part, ...] = ()
    # Paragraphs, by the place of the part that they come before. Those at 0 open the problem.
    text: Mapping[int, tuple[Prose, ...]] = field(default_factory=dict)

    def map(self, change: Callable[[Node], Node]) -> Wording:
        """With `change` applied to each formula."""

        def changed(prose: Prose) -> Prose:
            return tuple(each if isinstance(each, str) else change(each) for each in prose)

        return Wording(
            changed(self.title),
            tuple(replace(part, question=changed(part.question)) for part in self.parts),
            {place: tuple(map(changed, paragraphs)) for place, paragraphs in self.text.items()},
        )
