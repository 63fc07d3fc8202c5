"""What the stated independences say of any two formulas."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from symbayes.model.problem import Structure
from symbayes.proofs.finder import Cast
from symbayes.proofs.finder.cast import EVERY
from symbayes.proofs.logic import negated
from symbayes.proofs.terms import conjuncts, key
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Group, Indexed, IndexRange, Name, Node, Operator, Reduction, Rel
from symbayes.syntax.walk import names

Block: TypeAlias = tuple[int, Node | None]  # a member of a statement, and the index or span of its elements
Apart: TypeAlias = tuple[Node, Node] | None  # two indices that are taken to differ
Differ: TypeAlias = Callable[[Node, Node], bool]


class _Outside(Exception):
    """The formula depends on something of which the statement says nothing."""


def in_words(structure: Structure, verb: str = "are") -> Prose:
    members, given = structure.members, structure.given
    subject = say("the {}", listed(members)) if len(members) == 1 else listed(members)
    return say("{} {} {}{}", subject, verb, structure.kind, say(" given {}", listed(given)) if given else "")


class Independence:
    def __init__(self, structure: Structure, cast: Cast) -> None:
        self.structure, self.cast = structure, cast
        self.members = {}
        self.families = {}
        for place, member in enumerate(structure.members):
            for part in member.items if isinstance(member, Group) else (member,):
                if isinstance(part, Indexed) and isinstance(part.index, Name) and part.index.id in cast.indices:
                    self.families[part.base] = place
                elif cast.indices.isdisjoint(names(part)):
                    self.members[key(part)] = place

    def words(self) -> Prose:
        return in_words(self.structure)

    def is_member(self, node: Node) -> bool:
        return key(node) in self.members or (isinstance(node, Indexed) and node.base in self.families)

    def condition_in(self, parts: Sequence[Node]) -> list[Node] | None:
        """Those of the parts that make up the statement's own condition."""
        found = [
            next((part for part in parts if self._fixes(part, each)), None) for each in conjuncts(self.structure.given)
        ]
        return None if None in found else [each for each in found if each]

    def separates(self, left: Sequence[Node], right: Sequence[Node], given: Sequence[Node], differ: Differ) -> bool:
        condition = self.condition_in(given)
        if condition is None:
            return False
        fixed = {key(each) for each in self.structure.given if self.cast.indices.isdisjoint(names(each))}
        try:
            first, second, further = (
                self._blocks(nodes, fixed, {})
                for nodes in (left, right, [each for each in given if each not in condition])
            )
        except _Outside:
            return False
        return self._apart(first, second | further, differ) or self._apart(first | further, second, differ)

    def _apart(self, first: set[Block], second: set[Block], differ: Differ) -> bool:
        if self.structure.kind != "independent":
            whole = any(isinstance(index, IndexRange) or index == EVERY for _, index in first | second)
            if whole or len(first) > 1 or len(second) > 1:
                return False
        return all(
            one != other or (here is not None and there is not None and differ(here, there))
            for one, here in first
            for other, there in second
        )

    def _fixes(self, part: Node, given: Node) -> bool:
        """Whether conditioning on `part` is conditioning on `given`, on its complement or on one value of it."""
        if not isinstance(given, Name | Indexed):
            return key(part) == key(given)
        spellings = [part, negated(part)]
        if isinstance(part, Rel) and part.ops == ("=",) and not self.cast.depends(part.terms[1]):
            spellings.append(part.terms[0])
        if isinstance(given, Indexed) and isinstance(given.index, Name) and given.index.id in self.cast.indices:
            shared = given.index.id in names(*self.structure.members)
            return not shared and any(isinstance(each, Indexed) and each.base == given.base for each in spellings)
        return given in spellings

    def _blocks(self, nodes: Iterable[Node], fixed: set[object], bound: dict[str, Node]) -> set[Block]:
        found: set[Block] = set()
        for node in nodes:
            if not self.cast.depends(node) or key(node) in fixed:
                continue
            if key(node) in self.members and bound.keys().isdisjoint(names(node)):
                found.add((self.members[key(node)], None))
            elif isinstance(node, Indexed) and node.base in self.families and not self.cast.depends(node.index):
                moving = node.ranked or not bound.keys().isdisjoint(names(node.index))
                run = bound.get(node.index.id, EVERY) if isinstance(node.index, Name) and not node.ranked else EVERY
                found.add((self.families[node.base], run if moving else node.index))
            elif isinstance(node, Name | Indexed):
                raise _Outside
            elif isinstance(node, Operator):
                found |= self._blocks((each for each in node.given if not self.cast.is_event(each)), fixed, bound)
            elif isinstance(node, Reduction):
                plain = isinstance(node.span, IndexRange) and bound.keys().isdisjoint(names(node.span))
                found |= self._blocks((node.body,), fixed, {**bound, node.span.index: node.span if plain else EVERY})
                found |= self._blocks((node.span,), fixed, bound) if isinstance(node.span, IndexRange) else set()
            else:
                found |= self._blocks(node.children(), fixed, bound)
        return found


class Independences:
    def __init__(self, structures: Sequence[Structure], cast: Cast, differ: Callable[..., bool]) -> None:
        self.statements, self.cast, self.differ = [Independence(each, cast) for each in structures], cast, differ

    def __iter__(self) -> Iterator[Independence]:
        return iter(self.statements)

    def between(
        self, left: Sequence[Node], right: Sequence[Node], given: Sequence[Node] = (), apart: Apart = None
    ) -> Independence | None:
        parts = conjuncts(given)
        found = (
            each
            for each in self.statements
            if each.separates(left, right, parts, lambda a, b: self.differ(a, b, apart))
        )
        return next(found, None)

    def groups(
        self, parts: Sequence[Node], given: Sequence[Node], apart: Apart = None
    ) -> tuple[list[list[Node]], Independence | None]:
        """The parts in mutually independent groups, and a statement that makes them so."""
        if not self.statements or len(parts) < 2:
            return [list(parts)], None
        linked: list[list[Node]] = []
        for part in parts:
            own = self.cast.depends(part)
            joined = [group for group in linked if any(own & self.cast.depends(each) for each in group)]
            linked = [*(group for group in linked if group not in joined), [*chain(*joined), part]]
        groups, reason = [], None
        for group in list(linked):
            others = [each for other in linked if other is not group for each in other]
            if others and (found := self.between(group, others, given, apart)):
                groups.append(group)
                linked = [other for other in linked if other is not group]
                reason = reason or found
        return sorted([*groups, list(chain(*linked))], key=lambda group: parts.index(group[0])), reason

    def of_terms(self, over: Reduction, given: Sequence[Node], mutually: bool) -> Independence | None:
        """A statement that makes the terms of a sum or product independent of each other."""
        index = Name(over.span.index)
        elements = self.cast.depends(over.body)
        if not isinstance(over.span, IndexRange) or not all(
            isinstance(each, Indexed) and each.index == index for each in elements
        ):
            return None
        if not self.cast.depends(over.span) <= set(given):
            return None
        other = Name(f"{index.id}'")
        twins = [Indexed(each.base, other) for each in elements if isinstance(each, Indexed)]
        parts = conjuncts(given)
        for each in self.statements:
            further = [part for part in parts if part not in (each.condition_in(parts) or ())]
            exact = not further or each.separates(
                [over.body, *twins], further, each.condition_in(parts) or (), self.differ
            )
            exact = exact and self.cast.samples.keys().isdisjoint(names(*further))
            strong = each.structure.kind == "independent" or not mutually
            if exact and strong and each.separates(list(elements), twins, parts, lambda a, b: a != b):
                return each
        return None
