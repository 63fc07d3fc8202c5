"""How far the joint distribution factorises, given only what the problem states.

Each variable's parents are what its facts condition on. Going from the leaves inwards, a variable gets a table of its
own if nothing asked depends on it, or if an assumption makes it independent of the rest given its parents. Those that
are left share one joint table.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import combinations
from typing import TypeVar

from symbayes.model.problem import Structure
from symbayes.model.symbols import ancestors, d_separated, parents_first
from symbayes.probability.credal.sample_space import SampleSpace, Source, stated
from symbayes.probability.credal.variables import formulas_in
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import Value
from symbayes.syntax.tree import Group, Name, Node

T = TypeVar("T")
Entries = dict[tuple[Value, ...], dict[Value, Node]]  # the fact for each value of the parents, and of the variable
Separation = tuple[Sequence[set[str]], set[str]]  # groups of variables, mutually independent given others


class ChainGraph:
    """`block` shares the joint table, and each of `tabled` has its own, parents first. The tables do not ensure the
    facts and assumptions in `leftover`. Only the `relevant` variables have the distributions that the facts allow: the
    others have just some of them."""

    def __init__(
        self, space: SampleSpace, sources: Sequence[Source], asked: Iterable[Node] = (), factorise: bool = True
    ) -> None:
        self.space, self.are_tied = space, space.problem.symbols.are_tied
        self.structures = [each for each in sources if isinstance(each, Structure)]
        self.independences = [each for structure in self.structures for each in self._whole(structure)]
        self.with_laws = dict.fromkeys((*space.loaded, *space.laws))
        self.modelled = set(self.with_laws).union(*space.arguments.values())
        self.parents = self._parents()
        self.entries: dict[str, Entries] = {name: {} for name in space.random}
        others = [each for each in sources if isinstance(each, Structure) or not self._enter(each)]
        self.block: list[str] = []
        self.leftover: list[Source] = [each for each in others if not isinstance(each, Structure)]
        on_cycles = self._pruned(space.random, lambda *_: True)
        needed = on_cycles.union(space.variables((*asked, *formulas_in(self.leftover))))
        while True:
            self.relevant = self.ancestors(needed)
            left = self._pruned(self.relevant & space.values.keys(), self.screened if factorise else lambda *_: False)
            self.block = [name for name in space.random if name in left]
            self.leftover = [each for each in others if not isinstance(each, Structure) or not self._implied(each)]
            if self.relevant >= (needed := self.relevant.union(space.variables(formulas_in(self.leftover)))):
                break
        self.leftover += [fact for name in self.block for row in self.entries[name].values() for fact in row.values()]
        outside = {name: self.parents[name] for name in space.random if name not in self.block}
        self.tabled = [name for name in parents_first(outside) if name in outside and name in space.values]

    def ancestors(self, variables: Iterable[str], stop: Set[str] = frozenset()) -> set[str]:
        """With the variables themselves. The search neither passes nor includes those in `stop`."""
        return ancestors(variables, self._above, stop)

    def _above(self, name: str) -> Sequence[str]:
        return self.block if name in self.block else self.parents[name]

    def descends(self, name: str, ancestor: str) -> bool:
        """By the parents that the facts give, whether or not the joint factorises that way."""
        return ancestor in ancestors([name], self.parents.__getitem__)

    def separated(self, groups: Sequence[Set[str]], given: Set[str]) -> bool:
        """Whether the tables make the groups mutually independent."""
        return d_separated(groups, given, self._above)

    def screened(self, name: str, others: Set[str]) -> bool:
        """Whether a variable is known to be independent of others, none its descendant, given its parents."""
        parents = set(self.parents[name])
        if self.space.problem.network or not (strangers := others - parents - {name}):
            return True
        tied = (group for group in self.space.problem.symbols.ties if name in group)
        if name in self.with_laws and strangers <= self.modelled and all(map(strangers.isdisjoint, tied)):
            return True
        # Members may move into the condition of an independence, but nothing else may.
        return any(
            given <= parents <= given.union(*groups)
            and strangers <= set().union(*(group for group in groups if name not in group))
            for groups, given in self.independences
            if any(name in group for group in groups)
        )

    def _parents(self) -> dict[str, tuple[str, ...]]:
        """Outside a network, what an independence is given counts among the parents of its members."""
        space, table = self.space, self.space.problem.symbols

        def is_parent(each: str, name: str) -> bool:
            is_effect = each in space.unlisted and name in table.ancestors([each])  # as X is in P(Well | X = 1)
            return each in space.random and (name in self.with_laws or not is_effect)

        parents = {name: tuple(each for each in table.parents(name) if is_parent(each, name)) for name in space.random}
        parents |= dict.fromkeys(space.vague, ())
        for groups, given in () if space.problem.network else self.independences:
            for name in set().union(*groups) - ancestors(given, parents.__getitem__) - self.with_laws.keys():
                parents[name] = tuple(dict.fromkeys((*parents[name], *sorted(given))))
        return parents

    def _pruned(self, variables: Iterable[str], may_go: Callable[[str, set[str]], bool]) -> set[str]:
        """What is left after taking off, again and again, each leaf that `may_go` from among the others."""
        left = set(variables)
        children = Counter(parent for name in left for parent in self.parents[name])
        leaves = left - children.keys()
        while going := {name for name in leaves if may_go(name, left)}:
            left -= going
            children.subtract(above := [parent for name in going for parent in self.parents[name]])
            leaves = (leaves - going).union(each for each in above if each in left and not children[each])
        return left

    def _enter(self, fact: Node) -> bool:
        """Files a fact that gives one cell of a variable's table."""
        found = stated(fact)
        if not found or found[0].name != "P" or len(events := conjuncts(*found[0].args)) != 1:
            return False
        cell, row = self.space.literal(events[0]), self.space.assignment_of(conjuncts(*found[0].given))
        if not cell or row is None or (name := cell[0]) in self.with_laws or row.keys() != set(self.parents[name]):
            return False
        key = tuple(row[each] for each in self.parents[name])
        return self.entries[name].setdefault(key, {}).setdefault(cell[1], fact) is fact

    def _whole(self, structure: Structure) -> Iterator[Separation]:
        """What an assumption says of whole variables."""
        given = list(map(self._variables_of, structure.given))
        if "independent" in structure.kind and all(given):
            groups = list(filter(None, map(self._variables_of, structure.members)))
            yield from ((each, set().union(*given)) for each in mutual_sets(structure, groups))

    def _variables_of(self, member: Node) -> set[str]:
        """Those whose values the member tells, if it is no more than them."""
        parts = member.items if isinstance(member, Group) else (member,)
        return set(self.space.variables(each for each in parts if isinstance(self.space.expanded(each), Name)))

    def _implied(self, structure: Structure) -> bool:
        space = self.space
        are_values = all(space.literal(each) or isinstance(space.expanded(each), Name) for each in structure.given)
        given, groups = set(space.variables(structure.given)), [set(space.bases(each)) for each in structure.members]
        is_independence = are_values and "independent" in structure.kind
        return is_independence and all(self.separated(each, given) for each in mutual_sets(structure, groups))


def mutual_sets(structure: Structure, members: Sequence[T]) -> Iterable[Sequence[T]]:
    """Those of an assumption's members that it makes mutually independent: all together, or each pair."""
    return [members] if structure.kind == "independent" else combinations(members, 2)
