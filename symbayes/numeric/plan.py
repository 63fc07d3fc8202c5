"""The plan of a computation, which every back end prints and `evaluate` runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from symbayes.syntax.tree import IndexRange, Node


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    span: IndexRange | None = None  # present for a sample
    optional: bool = False  # no output needs it, but it is checked when given


@dataclass(frozen=True, slots=True)
class Let:
    """With a span it has a value for each observation, and is used as `name[i]`. Each reduction has its own."""

    name: str
    value: Node
    span: IndexRange | None = None


@dataclass(frozen=True, slots=True)
class Check:
    holds: Node  # for every observation, when there is a span
    text: str  # as the user would type it
    span: IndexRange | None = None
    inputs: tuple[str, ...] = ()  # those to blame, for a check on the data; none for a condition of the result
    rounding: bool = False  # it holds where the result that `text` names is accurate


@dataclass(frozen=True, slots=True)
class Routine:
    lines: tuple[Let, ...]
    outputs: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Maximise:
    """Gives the `unknowns` their values. The routines take the unknowns, then the columns, then the constants."""

    unknowns: tuple[str, ...]
    lower: tuple[Node, ...]
    upper: tuple[Node, ...]
    columns: tuple[str, ...]
    constants: Mapping[str, Node]  # the routines' name for each, and its value
    routines: Mapping[str, Routine]  # see `searching.ROUTINES`
    whole: int | None  # the place of an unknown that is an integer
    concave: bool
    has_one_peak: bool  # it is concave and smooth on an open box, so one ascent is enough


Instruction = Let | Check | Maximise


@dataclass(frozen=True, slots=True)
class Plan:
    inputs: tuple[Input, ...]  # a size is among them only when none of its samples is
    lines: tuple[Instruction, ...]
    outputs: Mapping[str, Node]
    finite: bool  # an output that is not finite is an error
    indices: frozenset[str]
    counts: frozenset[str]  # the inputs that are sizes
    positions: frozenset[str]  # the indices that are used as numbers, as in a + b*i

    def span_of(self, name: str) -> IndexRange | None:
        return next((each.span for each in self.inputs if each.name == name), None)

    @property
    def sizes(self) -> dict[Node, list[Input]]:
        """The samples, by the last value of their index."""
        by_size: dict[Node, list[Input]] = {}
        for span, samples in self.samples.items():
            by_size.setdefault(span.high, []).extend(samples)
        return by_size

    @property
    def samples(self) -> dict[IndexRange, list[Input]]:
        by_span: dict[IndexRange, list[Input]] = {}
        for each in self.inputs:
            if each.span:
                by_span.setdefault(each.span, []).append(each)
        return by_span

    @property
    def lets(self) -> Iterator[Let]:
        return (line for line in self.lines if isinstance(line, Let))

    @property
    def checks(self) -> Iterator[Check]:
        return (line for line in self.lines if isinstance(line, Check))


@dataclass(frozen=True, slots=True)
class Tally:
    """What is kept of the samples along one span. Each plan's outputs are the `fields`, in order.

    With no rows yet every field is 0, and `merge` does not apply: the other side is the answer.
    """

    span: IndexRange
    fields: Mapping[str, str]  # what each holds, for a comment; the first counts the rows
    row: Plan  # checks one observation, whose values are single numbers named as the samples are, and tallies it
    batch: Plan  # the same for many
    merge: Plan  # its inputs are `left.f` and `right.f` for each field f


@dataclass(frozen=True, slots=True)
class Stream:
    """A plan that takes the rows as they come, in fixed memory. Each of its plans may use the `constants`."""

    constants: Plan  # has them as its inputs, and checks them
    tallies: tuple[Tally, ...]
    result: Plan  # from the fields of all the tallies
