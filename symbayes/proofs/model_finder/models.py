"""The search: draw constants, split the cells into independent groups, and find a distribution for each group."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from math import inf, prod
from random import Random
from typing import NamedTuple, TypeAlias

from symbayes.model.families.quantiles import CALLS
from symbayes.model.symbols import components
from symbayes.proofs.matching import contains
from symbayes.proofs.model_finder.finite_joint import FiniteJoint
from symbayes.proofs.model_finder.grounding import Grounding
from symbayes.proofs.model_finder.linear_program import Infeasible, LinearProgram
from symbayes.proofs.model_finder.supports import outcomes_of, values_for
from symbayes.proofs.theory import Theory
from symbayes.syntax.evaluation import Environment, Undefined, Value, holds
from symbayes.syntax.evaluation.search import satisfying
from symbayes.syntax.tree import Indexed, Name, Node, equal
from symbayes.syntax.walk import names

Masses: TypeAlias = list[tuple[Mapping[str, Value], Fraction]]

_SIZES = (2, 3, 2, 3, 1, 4)
_MOST_OUTCOMES = 1024
_MOST_COUPLED = 36  # outcomes of a group within which independence is imposed
_MOST_VARYING = 5  # cells that vary where independence would multiply the outcomes


class _Style(NamedTuple):
    values: int  # that a variable takes
    pool: str  # where they come from
    grains: int  # the lumps into which the probability falls at first; 0 spreads it evenly
    corners: int  # of the feasible region, whose average is taken


_STYLES = (
    _Style(2, "0 1", 2, 1),
    _Style(2, "0 1", 4, 1),
    _Style(2, "0 1", 0, 1),
    _Style(2, "1 2", 4, 2),
    _Style(3, "-1 0 1", 3, 1),
    _Style(2, "-1 1", 4, 2),
    _Style(2, "0 1 2 3", 6, 2),
    _Style(3, "-2 -1 0 1 2", 8, 4),
    _Style(2, "0 1", 8, 4),
    _Style(2, "0 1", 40, 4),
    _Style(3, "1/4 1/2 1 2 4", 6, 2),
    _Style(2, "-3 -1 0 1/2 2 5", 12, 4),
    _Style(3, "0 1 2 3 10", 30, 4),
    _Style(3, "-1 0 1", 0, 1),
    _Style(2, "-10 0 1/10 10", 4, 2),
)


class FiniteModel(NamedTuple):
    """Constants, and the distributions of groups of cells that are independent of each other."""

    grounding: Grounding
    groups: list[Masses]

    def environment(self) -> Environment | None:
        """None when there are too many outcomes to list."""
        if prod(map(len, self.groups)) > _MOST_OUTCOMES:
            return None
        samples, layout, outcomes = self.grounding.theory.samples, self.grounding.layout, []
        for parts in product(*self.groups):
            cells = {cell: each for outcome, _ in parts for cell, each in outcome.items()}
            outcome = {name: tuple(map(cells.get, layout[name])) if name in samples else cells[name] for name in layout}
            outcomes.append((outcome, prod((weight for _, weight in parts), start=Fraction(1))))
        return self.grounding.base.given({}, FiniteJoint(outcomes))


def constant_values(
    theory: Theory, more: Sequence[Node] = (), seed: int = 0, with_samples: bool = False
) -> Iterator[Environment]:
    """The problem's data, and values for the other constants and sizes that satisfy the facts about them and `more`."""
    data, samples = theory.problem.data, theory.samples
    sized = [name for name in theory.order if name in theory.random and name in samples and name not in data]
    base = Environment({label: label for label in theory.labels} | {**data}, calls=CALLS)
    facts = [*theory.constant_facts, *theory.implied(), *more]
    for env in satisfying(facts, [*theory.constants, *sized], samples, base, _SIZES, seed):
        yield env if with_samples else env.without(sized)  # otherwise a random sample is drawn only for its size


def finite_models(theory: Theory, attempts: int, seed: int = 0, plain: bool = False) -> Iterator[FiniteModel]:
    """With `plain`, only in the styles that give few outcomes and small denominators."""
    if any(law.density and (law.variables[1:] or theory.graph[law.subject] or not law.discrete) for law in theory.laws):
        return
    styles = [style for style in _STYLES if style.corners == 1 or not plain]
    random, bases = Random(seed), _with_zeros(theory, seed)
    ready: list[Grounding] = []
    for attempt in range(attempts):
        if not (base := next(bases, None)) and not (ready and theory.random):
            return
        with suppress(Undefined):
            ready += [Grounding(theory, base.without(theory.random))] if base else []
            grounding = ready[-1] if base else random.choice(ready)
            yield FiniteModel(grounding, _ModelBuilder(grounding, random, styles[attempt % len(styles)]).groups())


def _with_zeros(theory: Theory, seed: int) -> Iterator[Environment]:
    """After a few ordinary values, each constant is 0 once: that is where strict signs and cancelling fail."""
    usual = constant_values(theory, seed=seed)
    yield from islice(usual, len(_SIZES))
    for name in (each for each in theory.constants if each not in names(*theory.spans)):
        last = Indexed(name, theory.samples[name].high) if name in theory.samples else Name(name)
        yield from islice(constant_values(theory, [equal(last, 0)], seed), 1)
    yield from usual


class _ModelBuilder:
    """One attempt, which raises Infeasible unless the distributions that it finds satisfy every fact."""

    def __init__(self, grounding: Grounding, random: Random, style: _Style) -> None:
        self.grounding, self.random, self.style = grounding, random, style
        cells, pool = list(grounding.cells), tuple(map(Fraction, style.pool.split()))
        crowded = grounding.independences and len(cells) > _MOST_VARYING
        varying = grounding.cells_in(*grounding.pointwise, *grounding.averaged)
        varying += random.sample(cells, _MOST_VARYING) if crowded else cells
        self.values = {
            cell: values_for(cell, style.values if cell in varying else 1, pool, grounding, random) for cell in cells
        }

    def groups(self) -> list[Masses]:
        """The elements of an identically distributed sample copy its first."""
        theory, layout = self.grounding.theory, self.grounding.layout
        alike = (law for law in theory.laws if law.span and theory.indices.isdisjoint(names(law.written)))
        first = {cell: layout[law.names[0]][0] for law in alike for cell in layout[law.names[0]]}
        found: dict[str, Masses] = {}
        for group in self._grouped(set(first)):
            cell = group[0]
            if group[1:] and not first.keys().isdisjoint(group):
                raise Infeasible
            if first.get(cell, cell) == cell:
                found[cell] = self._distribution(group)
            else:
                found[cell] = [({cell: outcome[first[cell]]}, weight) for outcome, weight in found[first[cell]]]
            self._verify(group, found[cell])
        return list(found.values())

    def _grouped(self, alone: set[str]) -> list[list[str]]:
        """Cells that a fact ties together, and as many more as can be afforded, so that they may be dependent."""
        grounding, order = self.grounding, list(self.grounding.cells)
        parts = [part for members, given in grounding.independences for part in (*members, *given)]
        ties = (grounding.cells_in(each) for each in (*grounding.pointwise, *grounding.averaged, *parts))
        blocks = components((*zip(order), *(each for each in ties if each[1:])))
        groups, loose = [each for each in blocks if each & alone], [each for each in blocks if not each & alone]
        mutual = (grounding.cells_in(*members) for members, given in grounding.independences if not given)
        if not any(set().union(*loose) <= {*each} for each in mutual):
            self.random.shuffle(loose)
            merged, most = loose[:1], _MOST_COUPLED if grounding.independences or grounding.averaged else inf
            for block in loose[1:]:
                is_large = prod(len(self.values[cell]) for cell in merged[-1] | block) > most
                merged.append(block if is_large else merged.pop() | block)
            loose = merged
        groups += loose
        return sorted((sorted(group, key=order.index) for group in groups), key=lambda group: order.index(group[0]))

    def _within(self, group: Sequence[str], nodes: Sequence[Node]) -> list[Node]:
        return [each for each in nodes if not set(group).isdisjoint(self.grounding.cells_in(each))]

    def _distribution(self, group: list[str]) -> Masses:
        grounding, random = self.grounding, self.random
        shuffled = {cell: self.values[cell] for cell in random.sample(group, len(group))}
        outcomes = outcomes_of(shuffled, grounding, random)
        program = LinearProgram(outcomes, grounding.base, random, self.style.grains, self.style.corners)
        # Facts that are linear in the probabilities go first, as they pin nothing, and covariances last.
        facts = self._within(group, grounding.averaged)
        for fact in sorted(facts, key=lambda each: (contains(each, "Cov"), contains(each, "Var"))):
            program.require(fact, grounding.varying(fact))
        for members, given in grounding.independences:
            random.shuffle(present := self._within(group, members))
            for k in range(len(present) - 1):
                program.independent(present[k], present[k + 1 :], self._within(group, given))
        return [(outcome, weight) for outcome, weight in zip(outcomes, program.finished(), strict=True) if weight]

    def _verify(self, group: Sequence[str], masses: Masses) -> None:
        grounding = self.grounding
        env = grounding.base.given({}, FiniteJoint(masses))
        for fact in self._within(group, [*grounding.averaged, *grounding.pointwise]):
            cases = [env.given(outcome) for outcome, _ in masses] if grounding.varying(fact) else [env]
            if not all(holds(fact, case) for case in cases):
                raise Infeasible
