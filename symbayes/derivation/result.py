"""What an engine hands back for one goal."""

from dataclasses import dataclass
from enum import StrEnum

from symbayes.derivation.stages import Iteration, Mixture, Recipe
from symbayes.derivation.step import Step, Table
from symbayes.model.families.law import Law
from symbayes.model.premises import Kind, Premise
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Call, Node, Operator, Rel, equal


class Status(StrEnum):
    CLOSED_FORM = "closed-form"
    IMPLICIT = "implicit"
    ITERATIVE = "iterative"
    NOT_UNIQUE = "not-unique"
    NO_MAXIMUM = "no-maximum"
    DETERMINED = "determined"
    UNDETERMINED = "undetermined"
    INCONSISTENT = "inconsistent"
    UNDEFINED = "undefined"
    PROVED = "proved"
    REFUTED = "refuted"
    UNSOLVED = "unsolved"


@dataclass(frozen=True, slots=True)
class Counterexample:
    """`values` pairs each name, or each outcome's probability `P(X = 0, Y = 1)`, with its number or list."""

    values: tuple[tuple[Node, Node], ...]
    left: Node
    right: Node


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    status: Status
    subject: Node  # what was asked, as shown left of the answer: hat(theta), P(A | B), the claim
    formula: Node | None = None  # in data and known constants
    conditions: tuple[Node, ...] = ()  # relations, beyond the problem's own, that guarantee the formula
    reason: Prose = ()  # why there is no formula, or a remark on it
    statement: Node | None = None  # the headline, where it is not `subject = formula`: a law, an equation, a set
    best: tuple[str, ...] = ()
    bounds: tuple[Node, Node] | None = None
    table: Table | None = None
    counterexample: Counterexample | None = None
    number: Node | None = None  # the answer on the problem's own data
    numbers: Table | None = None  # `number` as a table, where the result has indices
    in_numbers: Prose = ()  # what the problem's data make of an answer that is no number: `this is Gamma(16, 5)`
    law: Law | None = None  # where the formula is a law: it has the density, and the variable that this is in
    is_approximate: bool = False  # it rests on a large sample, as its `reason` says

    @property
    def is_tabled_law(self) -> bool:
        """Whether its table says all that its formula does."""
        return bool(self.table and (self.law or (isinstance(self.subject, Call) and self.subject.name == "Posterior")))

    @property
    def label(self) -> Node:
        """What its `number` is the value of: the subject or, of a law, the density at its variable."""
        if not (self.law and isinstance(asked := self.subject, Operator)):
            return self.subject
        event = equal(asked.args[0] if asked.name == "Law" else asked, self.law.variable)
        return Operator("P" if self.law.is_mass else "pdf", (event,), asked.given)


@dataclass(frozen=True, slots=True)
class Search:
    """What is left to a numeric search when an estimate is implicit."""

    objective: Node  # the log-likelihood or log-posterior, with the eliminated unknowns put in
    unknowns: tuple[Node, ...]  # those left
    domain: tuple[Node, ...]  # relations that they must satisfy
    eliminated: tuple[tuple[Node, Node], ...] = ()  # each other unknown, in terms of those left
    concave: bool = False  # proved, perhaps in other coordinates, so a local maximum is the global one
    gradient: Node | None = None  # where unknowns are vectors or matrices; for several, a group of blocks
    hessian: Node | None = None  # likewise, where none is a matrix


@dataclass(frozen=True, slots=True)
class Guard:
    """What it means when data break one of a result's conditions."""

    condition: Node
    status: Status
    reason: Prose


@dataclass(frozen=True, slots=True)
class Solution:
    heading: Prose
    results: tuple[Result, ...]
    steps: tuple[Step, ...]
    search: Search | None = None
    heeded: frozenset[Kind | Premise] = frozenset()  # the statements taken into account, singly or by kind
    recipe: Recipe | None = None  # how the numbers are computed, in a plate model
    iteration: Iteration | None = None
    mixture: Mixture | None = None  # EM with vectors
    guards: tuple[Guard, ...] = ()  # in a problem with vectors or matrices

    @property
    def chains(self) -> list[Rel]:
        """The relations that its steps claim, at every depth."""
        return [each.claim for step in self.steps for each in step.flattened() if isinstance(each.claim, Rel)]
