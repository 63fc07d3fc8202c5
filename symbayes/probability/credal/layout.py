"""How far the joint distribution factorises, given only what the problem states.

Each variable's parents are what its facts condition on. Going from the leaves inwards, a variable gets a table of its
own if nothing asked depends on it, or if an assumption makes it independent of the rest given its parents. Those that
are left share one joint table.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import combinations

from symbayes.model.problem import Structure
from symbayes.model.symbols import ancestors, d_separated, parents_first
from symbayes.probability.credal.space import SampleSpace, Source, stated
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import Value
from symbayes.syntax.tree import Group, Name, Node

Entries = dict[tuple[tuple[Value, ...], Value], Node]  # the fact for each value of the parents and of the variable
Independence = tuple[list[set[str]], set[str]]  # groups of variables, mutually independent given others


class Layout:
    """`block` shares the joint table, and each of `tabled` has its own, parents first. The tables do not ensure the
    facts and assumptions in `leftover`. Only the `relevant` variables have the distributions that the facts allow: the
    others have just some of them."""

    def __init__(
        self, space: SampleSpace, sources: Sequence[Source], asked: Iterable[str], factorise: bool = True
    ) -> None:
        self.space = space
        self.structures = [each for each in sources if isinstance(each, Structure)]
        self.independences = [each for structure in self.structures for each in self._whole(structure)]
        self.modelled = {*space.laws, *space.loaded, *(name for each in space.arguments.values() for name in each)}
        self.block: list[str] = []
        self._find_parents()
        self.entries: dict[str, Entries] = {name: {} for name in space.random}
        others = [each for each in sources if isinstance(each, Structure) or not self._enter(each)]
        needed = {*asked, *self._on_cycles()}
        self.leftover: list[Source] = [each for each in others if not isinstance(each, Structure)]
        while True:
            self.relevant = self.ancestors({*needed, *self.variables_in(self.leftover)})
            self.block = []
            finite = [name for name in space.random if name in self.relevant and name in space.values]
            self.block = self._unfactorised(finite) if factorise else finite
            self.leftover = [each for each in others if not isinstance(each, Structure) or not self._implied(each)]
            if self.relevant >= (needed := self.relevant | self.variables_in(self.leftover)):
                break
        self.leftover += [fact for name in self.block for fact in self.entries[name].values()]
        outside = {name: self.parents[name] for name in space.random if name not in self.block}
        self.tabled = [name for name in parents_first(outside) if name in outside and name in space.values]

    def variables_in(self, sources: Iterable[Source]) -> set[str]:
        parts = (
            each
            for source in sources
            for each in ((*source.members, *source.given) if isinstance(source, Structure) else (source,))
        )
        return {name for part in parts for name in self.space.bases(part)}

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
        strangers = others - parents - {name}
        if not strangers or self.space.problem.network:
            return True
        if (
            self.has_law(name)
            and strangers <= self.modelled
            and not any(self.is_tied(name, each) for each in strangers)
        ):
            return True
        # Members may move into the condition of an independence, but nothing else may.
        return any(
            given <= parents <= given.union(*groups)
            and strangers <= set().union(*(group for group in groups if name not in group))
            for groups, given in self.independences
            if any(name in group for group in groups)
        )

    def is_tied(self, first: str, second: str) -> bool:
        return self.space.problem.symbols.are_tied(first, second)

    def has_law(self, name: str) -> bool:
        return name in self.space.laws or name in self.space.loaded

    def _find_parents(self) -> None:
        space = self.space
        table = space.problem.symbols
        self.parents = {
            name: tuple(each for each in table.parents(name) if each in space.random) for name in space.random
        }
        self.parents |= dict.fromkeys(space.vague, ())
        if space.problem.network:
            parents_first(self.parents)
            return
        for groups, given in self.independences:
            for name in set().union(*groups) - self.ancestors(given):
                if not self.has_law(name):
                    self.parents[name] = tuple(dict.fromkeys((*self.parents[name], *sorted(given))))

    def _on_cycles(self) -> set[str]:
        left = set(self.parents)
        while leaves := left.difference(*(self.parents[name] for name in left)):
            left -= leaves
        return left

    def _enter(self, fact: Node) -> bool:
        """Files a fact that gives one cell of a variable's table."""
        found = stated(fact)
        if not found or found[0].name != "P" or len(events := conjuncts(*found[0].args)) != 1:
            return False
        cells = [self.space.literal(each) for each in (*events, *conjuncts(*found[0].given))]
        if None in cells:
            return False
        (name, value), *row = filter(None, cells)
        if self.has_law(name) or sorted(each for each, _ in row) != sorted(self.parents[name]):
            return False
        key = tuple(map(dict(row).__getitem__, self.parents[name])), value
        return self.entries[name].setdefault(key, fact) is fact

    def _unfactorised(self, finite: list[str]) -> list[str]:
        left = set(finite)
        children = Counter(parent for name in left for parent in self.parents[name])
        before = None
        while len(left) != before:
            before = len(left)
            for name in reversed(finite):
                if name in left and not children[name] and self.screened(name, left):
                    left.remove(name)
                    children.subtract(self.parents[name])
        return [name for name in finite if name in left]

    def _whole(self, structure: Structure) -> Iterator[Independence]:
        """What an assumption says of whole variables."""
        given = [self._variables_of(each, ()) for each in structure.given]
        if structure.kind in ("independent", "pairwise independent") and all(given):
            groups = [group for member in structure.members if (group := self._variables_of(member, (2,)))]
            for chosen in [groups] if structure.kind == "independent" else combinations(groups, 2):
                yield list(chosen), set().union(*given)

    def _variables_of(self, member: Node, sizes: tuple[int, ...]) -> set[str]:
        """Those whose values the member tells, if it is no more than them."""
        if isinstance(member, Group):
            return set().union(*(self._variables_of(item, sizes) for item in member.items))
        if isinstance(meaning := self.space.expanded(member), Name):
            return set(self.space.bases(meaning))
        found = self.space.literal(member)
        return {found[0]} if found and len(self.space.values[found[0]]) in sizes else set()

    def _implied(self, structure: Structure) -> bool:
        if structure.kind in ("exclusive", "partition"):
            return False
        given = [
            set(self.space.bases(each)) if self.space.literal(each) else self._variables_of(each, ())
            for each in structure.given
        ]
        groups = [set(self.space.bases(member)) for member in structure.members]
        tests = [groups] if structure.kind == "independent" else combinations(groups, 2)
        return all(given) and all(self.separated(each, set().union(*given)) for each in tests)
