"""What is known in one problem: the quantities that it states, and what its facts make of any other."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.signs import holds
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.conditions import weakest
from symbayes.derivation.step import Cue, Step
from symbayes.probability.credal.credal_set import CredalSet, credal_sets
from symbayes.probability.credal.envelopes import Envelope, envelope_of, is_known
from symbayes.probability.credal.exact import Quantity, written
from symbayes.probability.credal.sample_space import SampleSpace, stated
from symbayes.probability.numerals import Numerals
from symbayes.syntax.chances import Events, chance, conjuncts
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node, Operator, equal
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class Identity:
    """A rule's proposal that a quantity equals a formula in others. With none, its value comes from the credal set."""

    reason: Prose
    formula: Node | None = None
    symbols: tuple[Node, ...] | None = None  # what to show in place of the formula
    routine: bool = False  # it becomes a substep of the step that needs it
    steps: tuple[Step, ...] = ()
    opening: tuple[Step, ...] = ()  # steps that come before the formula's operators are worked
    before: tuple[Step, ...] = ()  # steps that lead up to it
    forced: Mapping[Node, Identity] = field(default_factory=dict)  # what to try first for the formula's operators
    gather: Prose = ()  # introduces the formula's operators, worked together in a table
    by_hand: bool = False  # every operator in the formula must itself have a formula
    cue: Cue | None = None


class KnowledgeBase:
    def __init__(self, space: SampleSpace) -> None:
        self.space, self.numerals = space, Numerals(space)
        self._descriptions = credal_sets(space, [space.asked], space.sources)
        self.credal = next(self._descriptions)
        self.graph, self.net = self.credal.graph, self.credal.net
        self.envelope = cache(self._envelope)
        self._known: dict[Hashable, Quantity | None] = {}
        self.stated: dict[Hashable, tuple[Operator, Node]] = {}  # each with its value as typed
        self.is_solved = False  # whether the facts' solutions as equations have been added to those
        for subject, number in filter(None, map(stated, space.facts)):
            self.stated.setdefault(self.key(subject), (subject, number))

    @cached_property
    def _second_description(self) -> CredalSet | None:
        return next(self._descriptions, None)

    @cached_property
    def earlier(self) -> set[Hashable]:
        """The keys of the probabilities of plain events that earlier goals find."""
        space = self.space
        goals = [goal.nodes[0] for goal in space.problem.contents.goals if goal.kind == "find"]
        before = goals[: goals.index(space.asked)] if space.asked in goals else []
        chances = (each for each in before if isinstance(each, Operator) and each.name == "P")
        return {self.key(each) for each in chances if {*names(each)} <= {*space.events}}

    def is_at_hand(self, operator: Operator) -> bool:
        return self.is_stated(operator) or self.key(operator) in self.earlier

    def _envelope(self, formula: Node) -> Envelope:
        """By the second description too, where the first gives neither a value nor bounds."""
        try:
            found = envelope_of(self.credal, formula)
        except Unworkable:
            if not self._second_description:
                raise
            return envelope_of(self._second_description, formula)
        with suppress(Unworkable):
            if found.examples and self._second_description:
                return envelope_of(self._second_description, formula)
        return found

    def key(self, operator: Operator) -> Hashable:
        """The same however the events are ordered or spelt."""
        args = self._events(operator.args) if operator.name == "P" else map(self.space.expanded, operator.args)
        return operator.name, frozenset(args), frozenset(self._events(operator.given))

    def _events(self, events: Sequence[Node]) -> Iterator[Hashable]:
        return (self.space.literal(each) or each for each in conjuncts(*map(self.space.expanded, events)))

    def is_stated(self, operator: Operator) -> bool:
        return self.key(operator) in self.stated

    def known(self, operator: Operator) -> Quantity | None:
        """Its value, if the facts plainly give it one."""
        if (key := self.key(operator)) not in self._known:
            self._known[key], regions = None, self.credal.regions
            with suppress(Undefined, Unworkable, Diverges):
                if self.graph.relevant.issuperset(self.space.bases(operator)):
                    value, *others = {self.credal.quantity(operator, region) for region in regions}
                    self._known[key] = value if not others and is_known(value, regions[0]) else None
        return self._known[key]

    def possible_cases(self, variables: Iterable[str], given: Events) -> list[Events]:
        """The events that some listed variables have each set of values, without those that have probability 0."""
        cases = map(self.space.events_of, self.space.assignments(variables))
        return [case for case in cases if self.known(chance(case, given)) != 0]

    def are_independent(self, formulas: Sequence[Node], given: Sequence[Node]) -> bool:
        """By the tables, or by an assumption that names their variables."""
        space = self.space
        groups, known = [set(space.bases(each)) for each in formulas], set(space.variables(given))
        has_tables = set().union(*groups).isdisjoint(space.vague)
        if has_tables and all(map(space.literal, given)) and self.graph.separated(groups, known):
            return True
        for structure in self.graph.structures:
            fits = structure.kind == "independent" or (structure.kind == "pairwise independent" and len(groups) == 2)
            if fits and set(space.variables(structure.given)) == known:
                members = [set(space.bases(each)) for each in structure.members]
                touched = [k for group in groups for k, member in enumerate(members) if member & group]
                if len(set(touched)) == len(touched) and set().union(*groups) <= set().union(*members):
                    return True
        return False

    def conditions(self) -> tuple[Node, ...]:
        """What the integrals need of the symbols, and how the facts tie symbols to each other."""
        known, order, regions = self.space.known, self.space.problem.order, self.credal.regions
        needed = []
        for fact in weakest(self.credal.integrator.conditions, known):
            solved = {replace(fact, expr=region.reduce(fact.expr)) for region in regions}
            if not all(holds(each, known) for each in solved):
                if solved != {fact} or holds(fact, known) is False:
                    raise Unworkable("the facts give the symbols values for which the sums were not worked")
                needed.append(relation_of(fact, known, order))
        ties = regions[0].pinned.items() if len(regions) == 1 else ()
        return (*needed, *(equal(written(name), written(value, order)) for name, value in ties if value.free_symbols))
