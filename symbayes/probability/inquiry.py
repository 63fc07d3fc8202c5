"""One query's model, findings and working."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.signs import holds
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.conditions import weakest
from symbayes.probability.credal.exact import written
from symbayes.probability.credal.model import Model, models_of
from symbayes.probability.credal.space import SampleSpace
from symbayes.probability.findings import Finding, settle
from symbayes.probability.numerals import Numerals
from symbayes.probability.working import Board
from symbayes.syntax.tree import Node, equal


class Inquiry:
    def __init__(self, space: SampleSpace) -> None:
        self.space, self.numerals = space, Numerals(space)
        self._models = models_of(space, space.asked_about)
        self.model = next(self._models)

    @cached_property
    def board(self) -> Board:
        return Board(self.model, self.numerals)

    @cached_property
    def _other_model(self) -> Model | None:
        return next(self._models, None)

    def settle(self, formula: Node) -> Finding:
        """In the second model too, where the first gives neither a value nor bounds."""
        try:
            finding = settle(self.model, formula)
        except Unworkable:
            if self._other_model is None:
                raise
            return settle(self._other_model, formula)
        if finding.examples and self._other_model:
            with suppress(Unworkable):
                return settle(self._other_model, formula)
        return finding

    def conditions(self) -> tuple[Node, ...]:
        """What the integrals need of the symbols, and how the facts tie symbols to each other."""
        space, order = self.space, self.space.problem.order
        needed = []
        for fact in weakest(self.model.integrator.conditions, space.known):
            reduced = {replace(fact, expr=region.reduce(fact.expr)) for region in self.model.regions}
            if all(holds(each, space.known) for each in reduced):
                continue
            if reduced != {fact} or holds(fact, space.known) is False:
                raise Unworkable("the facts give the symbols values for which the sums were not worked")
            needed.append(relation_of(fact, space.known, order))
        ties = self.model.regions[0].pinned.items() if len(self.model.regions) == 1 else ()
        return (*needed, *(equal(written(name), written(value, order)) for name, value in ties if value.free_symbols))
