"""What a rule proposes, and what rules may ask of the problem."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.step import Step
from symbayes.probability.credal.exact import Quantity
from symbayes.probability.credal.model import Model
from symbayes.probability.credal.space import stated
from symbayes.probability.findings import is_known
from symbayes.probability.numerals import Numerals
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node, Operator


@dataclass(frozen=True, slots=True)
class Rule:
    reason: Prose
    formula: Node | None = None  # in other operators; None where the value comes straight from the model
    symbols: tuple[Node, ...] | None = None  # what to show in place of the formula
    routine: bool = False  # it becomes a substep of the step that needs it
    steps: tuple[Step, ...] = ()
    before: tuple[Step, ...] = ()  # steps that lead up to it
    forced: Mapping[Node, Rule] = field(default_factory=dict)  # the rule for some of the formula's operators
    gather: Prose = ()  # introduces the formula's operators, worked together in a table
    by_hand: bool = False  # every operator in the formula must itself have a formula


class Knowledge:
    def __init__(self, model: Model, numerals: Numerals) -> None:
        self.model, self.space, self.layout, self.numerals = model, model.space, model.layout, numerals
        self.stated: dict[Hashable, tuple[Operator, Node]] = {}  # each with its value as typed
        self._known: dict[Hashable, Quantity | None] = {}
        self.has_equations = False  # the solutions of the equations have been added to what is stated
        for subject, number in filter(None, map(stated, self.space.facts)):
            self.stated.setdefault(self.key(subject), (subject, number))

    def key(self, operator: Operator) -> Hashable:
        """The same however the events are ordered or spelt."""
        args = (
            self._events(operator.args) if operator.name == "P" else frozenset(map(self.space.expanded, operator.args))
        )
        return operator.name, args, self._events(operator.given)

    def _events(self, events: Sequence[Node]) -> frozenset[Hashable]:
        return frozenset(self.space.literal(each) or each for each in conjuncts(*map(self.space.expanded, events)))

    def is_stated(self, operator: Operator) -> bool:
        return self.key(operator) in self.stated

    def known(self, operator: Operator) -> Quantity | None:
        """Its value, if the facts plainly give it one."""
        if (key := self.key(operator)) not in self._known:
            self._known[key] = self._value(operator)
        return self._known[key]

    def _value(self, operator: Operator) -> Quantity | None:
        if not self.layout.relevant.issuperset(self.space.bases(operator)):
            return None
        try:
            values = {self.model.quantity(operator, region) for region in self.model.regions}
        except (Undefined, Unworkable, Diverges):
            return None
        value = values.pop()
        return value if not values and is_known(value, self.model.regions[0]) else None

    def variables(self, formulas: Iterable[Node]) -> list[str]:
        return list(dict.fromkeys(name for each in formulas for name in self.space.bases(each)))

    def are_listed(self, formulas: Iterable[Node]) -> bool:
        return all(name in self.space.values for name in self.variables(formulas))

    def are_independent(self, formulas: Sequence[Node], given: Sequence[Node]) -> bool:
        """By the tables, or by an assumption that names their variables."""
        groups, known = [set(self.space.bases(each)) for each in formulas], set(self.variables(given))
        has_tables = set().union(*groups).isdisjoint(self.space.vague)
        if has_tables and all(map(self.space.literal, given)) and self.layout.separated(groups, known):
            return True
        for structure in self.layout.structures:
            fits = structure.kind == "independent" or (structure.kind == "pairwise independent" and len(groups) == 2)
            if fits and set(self.variables(structure.given)) == known:
                members = [set(self.space.bases(each)) for each in structure.members]
                touched = [k for group in groups for k, member in enumerate(members) if member & group]
                if len(set(touched)) == len(touched) and set().union(*groups) <= set().union(*members):
                    return True
        return False
