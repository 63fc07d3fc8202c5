"""One query's model, findings and working."""

from contextlib import suppress
from functools import cached_property

from symbayes.algebra.integrals import Unworkable, fact_of
from symbayes.algebra.textbook import relation_of
from symbayes.notation.tree import Node, equal
from symbayes.probability.findings import Finding, settle
from symbayes.probability.numerals import Numerals
from symbayes.probability.working import Board
from symbayes.steps.result import Status
from symbayes.worlds.stated.exact import written
from symbayes.worlds.stated.model import Model, model_of
from symbayes.worlds.stated.space import Space

_LARGEST_SECOND_TRY = 256


class Inquiry:
    """Factorised tables make few unknowns, but can make linear facts polynomial. Then one joint table is tried."""

    def __init__(self, space: Space) -> None:
        self.space, self.numerals = space, Numerals(space)
        try:
            self.model = model_of(space)
        except Unworkable:
            if self._joint_model is None:
                raise
            self.model = self._joint_model

    @cached_property
    def board(self) -> Board:
        return Board(self.model, self.numerals)

    @cached_property
    def _joint_model(self) -> Model | None:
        space = self.space
        if space.problem.network or space.unlisted or space.size(space.values) > _LARGEST_SECOND_TRY:
            return None
        try:
            return model_of(space, factorise=False)
        except Unworkable:
            return None

    def settle(self, formula: Node) -> Finding:
        try:
            finding = settle(self.model, formula)
        except Unworkable:
            if self._joint_model in (None, self.model):
                raise
            return settle(self._joint_model, formula)
        if finding.status == Status.UNDETERMINED and not finding.bounds and self._joint_model not in (None, self.model):
            with suppress(Unworkable):
                return second if (second := settle(self._joint_model, formula)).bounds else finding
        return finding

    def conditions(self) -> tuple[Node, ...]:
        """What the integrals need of the symbols, and how the facts tie symbols to each other."""
        space, order = self.space, self.space.problem.order
        needed = (relation_of(fact_of(each), space.known, order) for each in self.model.integrator.conditions)
        ties = self.model.regions[0].pinned.items() if len(self.model.regions) == 1 else ()
        return (*needed, *(equal(written(name), written(value, order)) for name, value in ties if value.free_symbols))
