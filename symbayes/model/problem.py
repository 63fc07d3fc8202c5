"""A problem as the engines see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal, TypeAlias

from symbayes.model.families.law import Law
from symbayes.model.letters import with_definitions
from symbayes.model.model import Model
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import IndexRange, Node

Data: TypeAlias = Mapping[str, Fraction | tuple[Fraction, ...]]


@dataclass(frozen=True, slots=True)
class Estimate:
    """All the `estimate` statements of one method. A target is an unknown or a function of the unknowns."""

    targets: tuple[Node, ...]
    names: tuple[str, ...]  # of the results: `sigma^2`, `theta by MLE`
    method: str  # "MLE", "MAP" or "moments"


@dataclass(frozen=True, slots=True)
class Question:
    """A `find` about a model: `Posterior(theta)`, `E[theta | x]`, `Bias(hat(theta))`, `Var(mean(x))`."""

    asked: Node
    name: str


@dataclass(frozen=True, slots=True)
class Query:
    """A `find` in a probability problem: any formula in P, E, Var and Cov, or ML(...) or MAP(...)."""

    asked: Node
    name: str


@dataclass(frozen=True, slots=True)
class Prove:
    claim: Node
    name: str


@dataclass(frozen=True, slots=True)
class Plot:
    curves: tuple[Node, ...]  # calls of Likelihood, LogLikelihood, Prior and Posterior


Goal: TypeAlias = Estimate | Question | Query | Prove | Plot


@dataclass(frozen=True, slots=True)
class Structure:
    """`assume A, B independent given C`. With a span, the one member `D[i]` stands for all of its kind."""

    kind: Literal["independent", "pairwise independent", "exclusive", "partition"]
    members: tuple[Node, ...]
    given: tuple[Node, ...] = ()
    span: IndexRange | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    text: str
    title: str | None
    goals: tuple[Goal, ...]  # in the order typed
    laws: tuple[Law, ...]  # every `~`
    facts: tuple[Node, ...]  # two-term relations, assumed or stated, and `integer(N)`; `t[i] > 0` holds for every i
    structures: tuple[Structure, ...]
    ranges: Mapping[str, tuple[Node, ...]]  # `Robot in {r1, r2}`
    definitions: Mapping[str, Node]  # `S = X + Y`; each comes after those that it uses
    constants: frozenset[str]  # `assume m constant`
    network: bool  # `assume network`
    loads: tuple[Path, ...]
    data: Data  # sample sizes included
    model: Model | None  # present when a goal is an Estimate, a Question or a Plot
    scope: Scope  # the names in order of first appearance, and each sample's span
    source_latex: str | None = None  # the Python function that the likelihood came from, typeset

    @property
    def order(self) -> tuple[str, ...]:
        return self.scope.names

    def defined(self, node: Node) -> Node:
        """With the user's definitions put in."""
        return with_definitions(node, self.definitions)
