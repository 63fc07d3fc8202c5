"""A step is a claim that can be checked, with its reason."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node


@dataclass(frozen=True, slots=True)
class Table:
    """A cell `Alias(shown=number, meaning=P(...))` claims that the two are equal, and is audited."""

    header: tuple[Prose, ...]
    rows: tuple[tuple[Prose, ...], ...]
    totals: bool = False  # the last row sums the others, and is ruled off


@dataclass(frozen=True, slots=True)
class Curve:
    label: Prose
    x: tuple[float, ...]
    y: tuple[float, ...]
    discrete: bool = False


@dataclass(frozen=True, slots=True)
class Chart:
    variable: Node
    curves: tuple[Curve, ...]
    marks: tuple[tuple[Prose, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Graph:
    """A network to draw. The `given` variables are shaded, and the `marked` arrows are bold."""

    variables: tuple[str, ...]
    arrows: tuple[tuple[str, str], ...]
    given: frozenset[str] = frozenset()
    marked: frozenset[tuple[str, str]] = frozenset()
    places: tuple[tuple[int, int], ...] = ()  # the column and row of each variable, where they are not left open

    @classmethod
    def of(cls, parents: Mapping[str, Iterable[str]], **details: Any) -> Graph | None:
        """None for one that would be too large to read, or that has no arrow."""
        arrows = tuple((parent, name) for name, own in parents.items() for parent in own)
        return cls(tuple(parents), arrows, **details) if len(parents) <= 40 and 0 < len(arrows) <= 70 else None


class Cue(Enum):
    """What a step is for, where that lets a document shorten it. The fullest document has every step."""

    ANNOUNCES = auto()  # its words only say that the claim is the answer
    REMINDS = auto()  # of what an earlier part has found
    AGAIN = auto()  # it repeats the move before it
    NAMES_LAW = auto()  # whose density is the formula before it
    QUOTES = auto()  # a result that was not asked for, with its derivation as substeps
    CHECKS = auto()  # a claim for the audit, which tells a reader nothing new
    ONCE = auto()  # every part has it, and only the first shows it
    FIXES = auto()  # a constant, by the equation that ends its words, which later parts recall
    GATHERS = auto()  # what the steps before it have found, which is worth saying only where a later part recalls it
    ON_DATA = auto()  # its words open with the data
    ON_SUMMARIES = auto()  # likewise, and end on arithmetic that is no claim, as no one sample is given
    UNAUDITED = auto()  # its words end on a formula that is set out like a claim; see `Step.unaudited`


@dataclass(frozen=True, slots=True)
class Step:
    """`claim` is both what the reader sees and what the auditor checks. Its shape gives its kind:

    equal, inequality    Rel with = ≈ < <= > >= !=
    proportional         Rel with ∝, or with `+ const`: equal up to what is free of `about`
    derivative, limit    Rel whose side is a Derivative or a Limit
    sign on an interval  an inequality, with the interval among the `conditions`
    same solutions       Logic "iff" or "implies" between relations in `about`
    maximiser            Rel `formula = ArgMax`, `ArgMax = ArgMax`, or `formula in ArgMax`
    law                  Rel `variable ~ family`
    convergence          Rel `Limit(formula) → constant`, or `→ family`

    The claim must hold wherever the problem's facts and the `conditions` do. The reason says those conditions in
    words where a reader needs them: renderers do not print them. A step with no claim only introduces or remarks.
    """

    reason: Prose
    claim: Node | None = None
    conditions: tuple[Node, ...] = ()
    about: tuple[Node, ...] = ()
    steps: tuple[Step, ...] = ()  # routine algebra; they inherit the conditions
    figure: Table | Chart | Graph | None = None
    cue: Cue | None = None

    def unaudited(self) -> Step:
        """For a step about a name that is not free in the problem, such as a multiplier, and so cannot be claimed."""
        if self.claim is None:
            return self
        return replace(self, reason=(*self.reason, " ", self.claim, "."), claim=None, cue=Cue.UNAUDITED)

    def map(self, change: Callable[[Node], Node]) -> Step:
        """With `change` applied to each formula in its words, its claim, its conditions and its substeps."""
        return replace(
            self,
            reason=tuple(change(part) if isinstance(part, Node) else part for part in self.reason),
            claim=self.claim and change(self.claim),
            conditions=tuple(map(change, self.conditions)),
            steps=tuple(step.map(change) for step in self.steps),
        )

    def flattened(self) -> Iterator[Step]:
        yield self
        for step in self.steps:
            yield from step.flattened()


def under(conditions: tuple[Node, ...], steps: Iterable[Step]) -> tuple[Step, ...]:
    return tuple(replace(step, conditions=(*conditions, *step.conditions)) if conditions else step for step in steps)
