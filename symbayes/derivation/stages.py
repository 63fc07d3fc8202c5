"""How the results of a plate model are computed: ordinary problems, each solved for every group in turn."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from symbayes.model.problem import Estimate, Goal, Problem
from symbayes.syntax.tree import IndexRange, Node

if TYPE_CHECKING:
    from symbayes.derivation.result import Solution


class Ordinary(NamedTuple):
    """A problem about plain samples and single unknowns, with its one goal solved."""

    problem: Problem
    goal: Goal
    solution: Solution


@dataclass(frozen=True, slots=True)
class Rows:
    """The observations of one group: all values of the `spans` at which each label equals the group's index."""

    spans: tuple[IndexRange, ...]
    labels: tuple[tuple[Node, str], ...]


@dataclass(frozen=True, slots=True)
class Stage:
    """Fills the arrays `outputs`, which have an element for each value of the `axes`."""

    axes: tuple[IndexRange, ...]
    outputs: tuple[str, ...]
    ordinary: Ordinary | None  # with none, the stage counts its rows
    rows: tuple[Rows, ...]
    inputs: Mapping[str, tuple[Node, Rows | None]]  # what each name of the ordinary problem is; a sample has its rows
    if_empty: Ordinary | None = None  # for a group with no rows
    folds: tuple[str, str] | None = None  # in place of both: an aggregate, and the table whose further axes it takes
    refusal: tuple[str, str] | None = None  # the status and the words for data on which a condition fails


@dataclass(frozen=True, slots=True)
class Recipe:
    stages: tuple[Stage, ...]
    arrays: Mapping[str, tuple[str, ...]]  # the outputs that make up each result: one, or an interval's two ends


@dataclass(frozen=True, slots=True)
class Iteration:
    """EM. The E-step turns the `current` values into the quantities in `kinds`, and the M-step those into new ones."""

    problem: Problem  # which has all those arrays
    shapes: Recipe  # a number for each row's data, and then a blank of each quantity, from which starts are drawn
    e_step: Recipe  # its last array is the log-likelihood
    m_step: Recipe
    current: tuple[str, ...]
    kinds: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Mixture:
    """EM with vectors. The E-step normalises `joint` over the `classes`, and the M-step reads that as `weight`."""

    problem: Problem  # in which `weight` is a sample of vectors
    goal: Estimate
    classes: IndexRange
    weight: str
    member: Node  # of any family, for the class that is free in `joint`
    joint: Node  # the log-density of one row and its class
    rest: Node  # the other terms of what EM climbs, such as priors
    m_step: Solution
