"""Which events the assumptions rule out, and which they make certain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

from symbayes.model.problem import Structure
from symbayes.proofs.logic import Literal, all_of, any_of, can_happen, complement_of, never_two
from symbayes.proofs.polynomials import collected
from symbayes.syntax.chances import chance
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Group,
    Indexed,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Text,
    equal,
)
from symbayes.syntax.walk import has_operator, literal, names

if TYPE_CHECKING:
    from symbayes.proofs.context import ProofContext

_MOST_NAMED = 5  # values of one variable; each pair of them doubles the cases to try


class EventSolver:
    def __init__(self, context: ProofContext, exclusions: Sequence[Structure]) -> None:
        self.context = context
        self.exclusive: list[tuple[Node, ...]] = []  # lists of events
        self.families: dict[str, Reduction] = {}  # the union of the exclusive events `H[j]`, by their name
        self.covers: list[Node] = []  # the union of each partition
        self._possible: dict[tuple[Sequence[Node], bool], bool] = {}
        for each in exclusions:
            match each.members:
                case (Indexed(base, Name()) as member,) if each.span:
                    self.families[base] = Reduction("any", member, each.span)
                    self.covers += [self.families[base]] * (each.kind == "partition")
                case members if context.indices.isdisjoint(names(*members)):
                    self.exclusive.append(members)
                    self.covers += [any_of(members)] * (each.kind == "partition")

    def possible(self, *events: Node, assuming: bool = True) -> bool:
        """False only if the events together have probability zero: by logic, or else by the assumptions."""
        if (events, assuming) not in self._possible:
            sure, clash = (self.certain, self._clash) if assuming else ({}, self._out_of_order)
            self._possible[events, assuming] = can_happen((*events, *sure), clash)
        return self._possible[events, assuming]

    def are_exclusive(self, cases: Sequence[Node], *within: Node) -> bool:
        return not any(self.possible(*pair, *within) for pair in combinations(cases, 2))

    @cached_property
    def certain(self) -> dict[Node, Node]:
        """Events of probability one, each with the statement that says so."""
        facts = (fact for fact in self.context.facts if not self.context.is_narrowed(fact))
        found = {event: fact for fact in facts for event in self._certain_by(fact)}
        # `_clash` sees only simple events.
        compound = (each for each in self.exclusive if not all(isinstance(part, Name | Indexed) for part in each))
        apart = (event for each in compound for event in never_two(each))
        return found | {union: equal(chance([union]), 1) for union in self.covers} | {each: each for each in apart}

    @cached_property
    def partitions(self) -> list[tuple[Node, ...]]:
        """Finitely many exclusive events, one of which must happen."""
        unions = (each for each in self.certain if isinstance(each, Logic) and each.op == "or")
        return [each.args for each in unions if self.are_exclusive(each.args)]

    def _certain_by(self, fact: Node) -> Iterator[Node]:
        context = self.context
        match fact:
            case Rel((Operator("P", events, given), level) | (level, Operator("P", events, given)), ("=",)):
                if level in (ZERO, ONE) and all(map(context.is_event, given)):
                    event = all_of(events) if level == ONE else complement_of(all_of(events))
                    yield any_of((complement_of(all_of(given)), event)) if given else event
            case Rel((Add(terms), level), ("=",)) if level == ONE:
                plain = (each for each in terms if isinstance(each, Operator) and each == chance(each.args))
                cases = [all_of(each.args) for each in plain]
                if len(cases) == len(terms) and not any(can_happen(two, self._clash) for two in combinations(cases, 2)):
                    yield any_of(cases)
            case Rel((variable, Group("{}", items)), ("in",)) if context.is_random(variable):
                cases = [equal(variable, item) for item in items]
                yield any_of(cases)
                are_labels = all(isinstance(each, Name | Text) for each in items) and context.labels >= {*names(*items)}
                yield from never_two(cases) if are_labels and len({*items}) == len(items) <= _MOST_NAMED else ()
            case Rel() | Logic() if context.is_random(fact) and not has_operator(fact):
                yield fact

    def _clash(self, first: Literal, second: Literal) -> bool:
        match first, second:
            case (one, True), (other, True) if any(one in each and other in each for each in self.exclusive):
                return True
            case (Indexed(base, here), True), (Indexed(name, there), True) if base == name and base in self.families:
                return self.context.differ(here, there)
        return self._out_of_order(first, second)

    def _out_of_order(self, *literals: Literal) -> bool:
        """`X > b` and `not X > a` clash when a <= b."""
        context = self.context
        gaps = [
            event.terms[0] - event.terms[1] if happens else event.terms[1] - event.terms[0]
            for event, happens in literals
            if isinstance(event, Rel) and event.ops == (">",)
        ]
        if len(gaps) < 2 or not context.depends(gaps[0]) & context.depends(gaps[1]):
            return False
        both, strict = collected(gaps[0] + gaps[1]), any(happens for _, happens in literals)
        if (number := literal(both)) is not None:
            return number < 0 or (strict and number == 0)
        found = None if context.is_random(both) else context.sign(both)
        return found is not None and (found.nonpositive if strict else found.negative)
