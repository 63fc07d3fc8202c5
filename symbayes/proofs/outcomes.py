"""What the assumptions rule out, and what they make certain."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations

from symbayes.algebra.forms import Sign
from symbayes.model.problem import Structure
from symbayes.proofs.finder import Cast
from symbayes.proofs.logic import Literal, all_of, any_of, can_happen, negated
from symbayes.proofs.terms import collected
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Text,
    equal,
    relation,
)
from symbayes.syntax.walk import has_operator, literal, names

_MOST_NAMED = 5  # values of one variable; each pair of them doubles the cases to try


class Outcomes:
    def __init__(
        self,
        exclusive: Sequence[Structure],
        facts: Sequence[Node],
        cast: Cast,
        differ: Callable[[Node, Node], bool],
        sign: Callable[[Node], Sign],
    ) -> None:
        self.exclusive, self.facts, self.cast, self.differ, self.sign = exclusive, facts, cast, differ, sign
        self._possible: dict[tuple[Sequence[Node], bool], bool] = {}

    @cached_property
    def certain(self) -> list[tuple[Node, Node]]:
        """Events of probability one, each with the statement that says so."""
        found: list[tuple[Node, Node]] = []
        for fact in self.facts:
            match fact:
                case _ if self.cast.is_narrowed(fact):
                    pass
                case Rel((Operator("P", events, given), level) | (level, Operator("P", events, given)), ("=",)) if (
                    level in (ZERO, ONE)
                ):
                    event = all_of(events) if level == ONE else negated(all_of(events))
                    if all(map(self.cast.is_event, given)):
                        found.append((any_of((negated(all_of(given)), event)) if given else event, fact))
                case Rel((Add(terms), level), ("=",)) if level == ONE:
                    cases = [
                        all_of(each.args)
                        for each in terms
                        if isinstance(each, Operator) and each.name == "P" and not each.given
                    ]
                    if len(cases) == len(terms) and not any(
                        can_happen(pair, self._clash) for pair in combinations(cases, 2)
                    ):
                        found.append((any_of(cases), fact))
                case Rel((variable, Group("{}", items)), ("in",)) if self.cast.depends(variable):
                    cases = [equal(variable, item) for item in items]
                    found.append((any_of(cases), fact))
                    named = len(items) <= _MOST_NAMED and all(isinstance(item, Name | Text) for item in items)
                    named = named and len(set(items)) == len(items) and self.cast.labels.issuperset(names(*items))
                    found += [(negated(all_of(pair)), fact) for pair in combinations(cases, 2) if named]
                case Rel() | Logic() if self.cast.depends(fact) and not has_operator(fact):
                    found.append((fact, fact))
        for each in self.exclusive:
            if each.kind == "partition" and (union := self.union_of(each)):
                found.append((union, relation(Operator("P", (union,)), "=", ONE)))
            if not all(isinstance(member, Name | Indexed) for member in each.members):
                found += [(negated(all_of(pair)),) * 2 for pair in combinations(each.members, 2)]
        return found

    def union_of(self, structure: Structure) -> Node | None:
        first = structure.members[0]
        if self.cast.indices.isdisjoint(names(*structure.members)):
            return any_of(structure.members)
        if len(structure.members) == 1 and isinstance(first, Indexed) and isinstance(first.index, Name):
            span = structure.span or self.cast.samples[first.base]
            return Reduction("any", first, IndexRange(first.index.id, span.low, span.high))
        return None

    @cached_property
    def partitions(self) -> list[tuple[Node, ...]]:
        """Finitely many exclusive events, one of which must happen."""
        cases = [event.args for event, _ in self.certain if isinstance(event, Logic) and event.op == "or"]
        return [each for each in cases if not any(self.possible(*pair) for pair in combinations(each, 2))]

    def possible(self, *events: Node, assuming: bool = True) -> bool:
        """False only if the events together have probability zero: by logic, or else by the assumptions."""
        if (events, assuming) not in self._possible:
            sure = [event for event, _ in self.certain] if assuming else []
            self._possible[events, assuming] = can_happen(
                (*events, *sure), self._clash if assuming else self._out_of_order
            )
        return self._possible[events, assuming]

    def _clash(self, first: Literal, second: Literal) -> bool:
        (one, happens), (other, also) = first, second
        if happens and also:
            for structure in self.exclusive:
                if (
                    one in structure.members
                    and other in structure.members
                    and self.cast.indices.isdisjoint(names(one, other))
                ):
                    return True
                if isinstance(one, Indexed) and isinstance(other, Indexed) and one.base == other.base:
                    family = self.union_of(structure)
                    if (
                        isinstance(family, Reduction)
                        and names(family.body)[0] == one.base
                        and self.differ(one.index, other.index)
                    ):
                        return True
        return self._out_of_order(first, second)

    def _out_of_order(self, *literals: Literal) -> bool:
        """`X > b` and `not X > a` clash when a <= b."""
        gaps = [
            event.terms[0] - event.terms[1] if happens else event.terms[1] - event.terms[0]
            for event, happens in literals
            if isinstance(event, Rel) and event.ops == (">",)
        ]
        if len(gaps) < 2 or not self.cast.depends(gaps[0]) & self.cast.depends(gaps[1]):
            return False
        both, strict = collected(gaps[0] + gaps[1]), any(happens for _, happens in literals)
        if (number := literal(both)) is not None:
            return number < 0 or (strict and number == 0)
        return not self.cast.depends(both) and (self.sign(both).nonpositive if strict else self.sign(both).negative)
