"""The symbol table: what each name of a problem is, and which variables depend on which."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias, TypeVar

from symbayes.errors import SymbayesError
from symbayes.model.families.law import Law
from symbayes.syntax.tree import IndexRange, Node
from symbayes.syntax.walk import names

T = TypeVar("T")
Parents: TypeAlias = Callable[[str], Iterable[str]]
CYCLE = "The network has a cycle: {}. No variable may be its own ancestor."


class Role(StrEnum):
    OBSERVED = "observed"  # the data of a statistical model
    UNKNOWN = "unknown"  # a parameter that the goal is about; it is random only if it has a prior
    HIDDEN = "hidden"  # random, and never observed
    RANDOM = "random"
    EVENT = "event"
    KNOWN = "known"  # a constant, a covariate or a sample's size
    VALUE = "value"  # `red` in `Light = red`
    INDEX = "index"
    DEFINED = "defined"


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    role: Role
    indices: tuple[IndexRange, ...] = ()  # one for each axis of a sample
    law: Law | None = None  # with definitions put in
    parents: tuple[str, ...] = ()  # the variables in its law's arguments, or those that its probabilities are given

    @property
    def is_random(self) -> bool:
        return self.law is not None or self.role in (Role.RANDOM, Role.EVENT, Role.HIDDEN)


class SymbolTable(Mapping[str, Variable]):
    """The variables in order of first appearance. Their `parents` make the dependency graph.

    Variables with laws are independent given their parents, except within one of the `ties`: the groups that some
    statement, such as `Cov(X, Y) = r`, speaks of together. A tie of one name is between the elements of a sample.
    """

    def __init__(self, variables: Iterable[Variable] = (), ties: Iterable[frozenset[str]] = ()) -> None:
        self._variables = {variable.name: variable for variable in variables}
        self._pairs = frozenset(ties)
        self.ties = tuple(components(sorted(self._pairs, key=sorted)))

    def __getitem__(self, name: str) -> Variable:
        return self._variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def having(self, *roles: Role) -> tuple[str, ...]:
        return tuple(name for name, variable in self._variables.items() if variable.role in roles)

    @cached_property
    def random(self) -> frozenset[str]:
        """The events and random variables, unknowns with a prior included."""
        return frozenset(name for name, variable in self._variables.items() if variable.is_random)

    def random_in(self, *nodes: Node) -> tuple[str, ...]:
        return tuple(name for name in names(*nodes) if name in self.random)

    @cached_property
    def laws(self) -> tuple[Law, ...]:
        """Each after the laws of its parents."""
        with_laws = {name: each for name, each in self._variables.items() if each.law}
        ordered = parents_first({name: each.parents for name, each in with_laws.items()})
        laws = filter(None, (self[name].law for name in ordered))
        return tuple({law.variables: law for law in laws}.values())

    @cached_property
    def priors(self) -> tuple[Law, ...]:
        """The laws of single variables that are parameters, whether of another law or of a typed likelihood."""
        parameters = {*self.having(Role.UNKNOWN), *(name for law in self.laws for name in self.parents(law.names[0]))}
        return tuple(law for law in self.laws if law.span is None and not parameters.isdisjoint(law.names))

    def parents(self, name: str) -> tuple[str, ...]:
        return self._variables[name].parents if name in self._variables else ()

    def ancestors(self, variables: Iterable[str]) -> set[str]:
        return ancestors(variables, self.parents)

    def are_tied(self, first: str, second: str) -> bool:
        return any(first in group and second in group for group in self.ties)

    def is_tied_within(self, sample: str) -> bool:
        return frozenset([sample]) in self._pairs


def parents_first(parents: Mapping[str, Iterable[str]], refusal: str = CYCLE) -> list[str]:
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as cycle:
        raise SymbayesError(refusal.format(" → ".join(cycle.args[1]))) from None


def ancestors(variables: Iterable[T], parents: Callable[[T], Iterable[T]], stop: Container[T] = ()) -> set[T]:
    """The variables and all that lies above them. The search neither passes nor includes those in `stop`."""
    found, waiting = set(), list(variables)
    while waiting:
        if (name := waiting.pop()) not in found and name not in stop:
            found.add(name)
            waiting += parents(name)
    return found


def d_separated(groups: Sequence[Set[str]], given: Set[str], parents: Parents) -> bool:
    """Whether the graph makes the groups mutually independent given some variables: no moral path joins two."""
    links: dict[str, set[str]] = {}
    for name in ancestors(set(given).union(*groups), parents):
        family = {name, *parents(name)} - given
        for member in family:
            links.setdefault(member, set()).update(family)
    reached = [ancestors(group - given, links.__getitem__) for group in groups]
    return sum(map(len, reached)) == len(set().union(*reached))


def components(groups: Iterable[Iterable[T]]) -> list[frozenset[T]]:
    """The groups, with those that share a name merged."""
    merged: list[frozenset[T]] = []
    for group in map(frozenset, groups):
        touching = [each for each in merged if each & group]
        merged = [*(each for each in merged if not each & group), group.union(*touching)]
    return merged
