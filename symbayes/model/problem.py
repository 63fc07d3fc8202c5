"""A problem as the engines see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, TypeAlias

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.model.families.law import Law
from symbayes.model.letters import with_definitions
from symbayes.model.model import Model
from symbayes.model.symbols import SymbolTable
from symbayes.model.timeline import Timeline
from symbayes.model.wording import Wording
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.relations import memberships
from symbayes.syntax.tree import IndexRange, Node
from symbayes.syntax.walk import literal

if TYPE_CHECKING:
    from symbayes.model.bif import Conditional
    from symbayes.model.contents import Contents
    from symbayes.model.matrices.model import MatrixModel
    from symbayes.model.plates.model import PlateModel
    from symbayes.model.variants.variation import Variation

Data: TypeAlias = Mapping[str, Fraction | tuple[Fraction, ...]]


@dataclass(frozen=True, slots=True)
class Estimate:
    """All the `estimate` statements of one method. A target is an unknown or a function of the unknowns."""

    targets: tuple[Node, ...]
    names: tuple[str, ...]  # of the results: `sigma^2`, `theta by MLE`
    method: str  # "MLE", "MAP", "moments", "minimize" or "maximize"

    @staticmethod
    def of(wanted: Mapping[str, Node], method: str, earlier: Goal | None = None) -> Estimate:
        """The targets by name, after those of an `earlier` statement."""
        if isinstance(earlier, Estimate):
            wanted = {**dict(zip(earlier.names, earlier.targets, strict=True)), **wanted}
        return Estimate(tuple(wanted.values()), tuple(wanted), method)


@dataclass(frozen=True, slots=True)
class Find:
    """A quantity that is asked for: any formula in P, E, Var, Cov and questions such as `Posterior` and `Bias`."""

    asked: Node
    name: str = ""


@dataclass(frozen=True, slots=True)
class Prove:
    claim: Node
    name: str = ""


@dataclass(frozen=True, slots=True)
class Plot:
    curves: tuple[Node, ...]  # calls of Likelihood, LogLikelihood, Prior and Posterior


Goal: TypeAlias = Estimate | Find | Prove | Plot


def asked_in(goal: Goal) -> tuple[Node, ...]:
    """The formula of a `find` or a `prove`. The other goals are about the unknowns, and have none."""
    return (goal.asked,) if isinstance(goal, Find) else (goal.claim,) if isinstance(goal, Prove) else ()


@dataclass(frozen=True, slots=True)
class Structure:
    """`assume A, B independent given C`. With a span, the one member `D[i]` stands for all of its kind."""

    kind: Literal["independent", "pairwise independent", "exclusive", "partition"]
    members: tuple[Node, ...]
    given: tuple[Node, ...] = ()
    span: IndexRange | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    """The statements of a text, and its goals.

    An engine never sees the whole of that, but `for_goal(goal)`: the statements with the `estimate` goals and that one
    goal, last. `symbols` and `model` are resolved from these alone, so no goal can change the meaning of another.
    """

    text: str
    title: str | None
    goals: tuple[Goal, ...]  # in the order typed
    laws: tuple[Law, ...]  # every `~`
    likelihoods: tuple[Node, ...]  # typed directly; `loglikelihood f` is here as `exp(f)`
    facts: tuple[Node, ...]  # two-term relations, assumed or stated, and `integer(N)`; `t[i] > 0` holds for every i
    structures: tuple[Structure, ...]
    ranges: Mapping[str, tuple[Node, ...]]  # `Robot in {r1, r2}`
    definitions: Mapping[str, Node]  # `S = X + Y`; each comes after those that it uses
    fixed: Mapping[str, Node]  # `m = 10`, where the number has been put in for the name
    constants: frozenset[str]  # `assume m constant`
    random: frozenset[str]  # `assume x random`
    hidden: frozenset[str]  # `assume z hidden`; the model has its law among the observations, until it is summed out
    continuous: frozenset[str]  # `assume X continuous`
    discrete: frozenset[str]
    network: bool  # `assume network`
    edges: tuple[tuple[str, str], ...]  # `network A -> C`, or `A -> C` beside `assume network`
    drawn: tuple[str, ...]  # the variables of that graph, whether or not they have an arrow
    loads: tuple[Source, ...]
    tables: Mapping[str, Conditional]  # of the variables in those files
    data: Data  # sample sizes included
    model: Model | None  # the statistical model, where the goal is about one
    scope: Scope  # the names in order of first appearance, and each sample's span
    symbols: SymbolTable
    contents: Contents = field(repr=False, compare=False)  # from which another goal's view can be resolved
    views: Mapping[Goal, Problem] = field(default_factory=dict, repr=False, compare=False)
    # Samples that were computed from group means, each with the sample to whose size its rounding is in proportion.
    rounded: Mapping[str, str] = field(default_factory=dict)
    summaries: Mapping[Node, Fraction] = field(default_factory=dict)  # statistics that are given in place of a sample
    plates: PlateModel | None = None  # with which `laws`, `facts`, `model` and `symbols` are empty
    matrices: MatrixModel | None = None  # likewise, unless it restates a scalar regression that has been solved
    timeline: Timeline | None = None  # where facts for every t were written out
    has_defaults: bool = False  # its data are the default arguments of a Python likelihood
    source_latex: str | None = None  # the Python function that the likelihood came from, typeset
    wording: Wording = field(default_factory=Wording, repr=False, compare=False)  # only of the whole problem
    variation: Variation | None = field(default=None, repr=False, compare=False)  # likewise

    @property
    def supplied(self) -> set[str]:
        """The names that have data, or will have in each variant."""
        return {*self.data, *self.contents.supplied}

    @property
    def stated(self) -> tuple[Node, ...]:
        """The facts, and the lists of values."""
        return (*self.facts, *memberships(self.ranges))

    @property
    def order(self) -> tuple[str, ...]:
        return self.scope.names

    @property
    def sense(self) -> str:
        """The keyword "minimize" or "maximize", if the problem has one."""
        return self.model.sense if self.model else ""

    def defined(self, node: Node) -> Node:
        """With the user's definitions put in."""
        return with_definitions(node, self.definitions)

    def for_goal(self, goal: Goal) -> Problem:
        """The problem as one of its goals sees it, with this problem's data."""
        view = self.views.get(goal, self)
        view.refuse_other_values(self.data)
        return view if view.data is self.data else replace(view, data=self.data, summaries=self.summaries)

    def refuse_other_values(self, data: Mapping[str, object]) -> None:
        for name, number in self.fixed.items():
            given, own = data.get(name), literal(number)
            if isinstance(given, int | float | Fraction) and (own is None or float(given) != float(own)):
                how = "derive it again" if name in self.data else f"type data {name} = {plain(number)} there"
                raise SymbayesError(
                    f"The problem sets {name} = {plain(number)}, and its results rest on that. "
                    f"To give {name} other values, {how}."
                )
