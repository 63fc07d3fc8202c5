"""The search: draw constants, split the cells into independent groups, and find a distribution for each group."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from math import prod
from random import Random
from typing import NamedTuple, TypeAlias

from symbayes.proofs.finder.cast import Cast
from symbayes.proofs.finder.joint import Joint
from symbayes.proofs.finder.program import Infeasible, Program
from symbayes.proofs.finder.supports import outcomes_of, values_for
from symbayes.proofs.finder.unrolling import Unrolled
from symbayes.syntax.evaluation import Environment, Undefined, Value, holds
from symbayes.syntax.evaluation.search import satisfying
from symbayes.syntax.tree import Indexed, Name, Node, Operator, equal
from symbayes.syntax.walk import names, walk

Weighted: TypeAlias = list[tuple[Mapping[str, Value], Fraction]]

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
_PLAIN_STYLES = tuple(style for style in _STYLES if style.corners == 1)


@dataclass(frozen=True, slots=True)
class Draft:
    """Constants, and the distributions of groups of cells that are independent of each other."""

    unrolled: Unrolled
    groups: list[Weighted]

    def env(self) -> Environment | None:
        """None when there are too many outcomes to list."""
        base, cast = self.unrolled.base, self.unrolled.cast
        if prod(map(len, self.groups)) > _MOST_OUTCOMES:
            return None
        layout = {name: self.unrolled.cells_of(name) for name in cast.order if name in cast.random}
        outcomes = []
        for parts in product(*self.groups):
            cells = {cell: each for outcome, _ in parts for cell, each in outcome.items()}
            outcome = {
                name: tuple(map(cells.get, own)) if name in cast.samples else cells[name]
                for name, own in layout.items()
            }
            outcomes.append((outcome, prod((weight for _, weight in parts), start=Fraction(1))))
        return base.given(cast.problem.definitions, Joint(outcomes))


def constant_worlds(cast: Cast, more: Sequence[Node] = (), seed: int = 0) -> Iterator[Environment]:
    """Values for the constants, data and sizes, which satisfy the facts about them and `more`."""
    sized = [name for name in cast.order if name in cast.random and name in cast.samples]  # drawn only to size them
    labels = Environment({label: label for label in cast.labels})
    facts = [*cast.constant_facts, *cast.implied(), *more]
    for env in satisfying(facts, [*cast.constants, *sized], cast.samples, labels, _SIZES, seed):
        yield Environment({name: each for name, each in env.values.items() if name not in sized})


def drafts(cast: Cast, attempts: int, seed: int = 0, plain: bool = False) -> Iterator[Draft]:
    """With `plain`, only the styles that give few outcomes and small denominators."""
    styles = _PLAIN_STYLES if plain else _STYLES
    random, bases = Random(seed), _with_zeros(cast, seed)
    ready: list[tuple[Unrolled, list[Node]]] = []
    for attempt in range(attempts):
        if (base := next(bases, None)) is not None:
            try:
                ready.append(_prepared(cast, base))
            except Undefined:
                continue
        elif not ready or not cast.random:
            return
        unrolled, claims = ready[-1] if base else random.choice(ready)
        with suppress(Undefined):
            yield Draft(unrolled, _Attempt(unrolled, claims, random, styles[attempt % len(styles)]).groups())


def _with_zeros(cast: Cast, seed: int) -> Iterator[Environment]:
    """After a few ordinary worlds, each constant is 0 once: that is where strict signs and cancelling fail."""
    usual = constant_worlds(cast, seed=seed)
    yield from islice(usual, len(_SIZES))
    for name in (each for each in cast.constants if each not in names(*cast.spans)):
        last = Indexed(name, cast.samples[name].high) if name in cast.samples else Name(name)
        yield from islice(constant_worlds(cast, [equal(last, 0)], seed), 1)
    yield from usual


def _prepared(cast: Cast, base: Environment) -> tuple[Unrolled, list[Node]]:
    unrolled = Unrolled(cast, base)
    claims: list[Node] = []
    for claim in cast.claims if cast.variables else ():
        with suppress(Undefined):
            claims += unrolled.instances(claim)
    return unrolled, claims


class _Attempt:
    def __init__(self, unrolled: Unrolled, claims: Sequence[Node], random: Random, style: _Style) -> None:
        self.unrolled, self.random, self.style = unrolled, random, style
        count, pool = style.values, tuple(map(Fraction, style.pool.split()))
        cells = list(unrolled.cells)
        constrained = set(unrolled.cells_in(*unrolled.pointwise, *unrolled.averaged))
        crowded = unrolled.independences and len(cells) > _MOST_VARYING
        varying = {*constrained, *(random.sample(cells, _MOST_VARYING) if crowded else cells)}
        self.values = {
            cell: values_for(cell, count if cell in varying else 1, pool, unrolled, claims, random) for cell in cells
        }

    def groups(self) -> list[Weighted]:
        """The elements of an identically distributed sample copy its first."""
        unrolled, cast = self.unrolled, self.unrolled.cast
        first: dict[str, str] = {}
        for law in cast.laws:
            if law.span and cast.indices.isdisjoint(names(law.written)):
                cells = unrolled.cells_of(names(law.variable)[0])
                first |= dict.fromkeys(cells, cells[0])
        found: dict[str, Weighted] = {}
        for group in self._grouped(set(first)):
            cell = group[0]
            if len(group) > 1 and not first.keys().isdisjoint(group):
                raise Infeasible
            if first.get(cell, cell) == cell:
                found[cell] = self._distribution(group)
            else:
                found[cell] = [({cell: outcome[first[cell]]}, weight) for outcome, weight in found[first[cell]]]
            self._verify(group, found[cell])
        return list(found.values())

    def _grouped(self, alone: set[str]) -> list[list[str]]:
        """Cells that a fact ties together, and as many more as can be afforded, so that they may be dependent."""
        unrolled, order = self.unrolled, list(self.unrolled.cells)
        parts = [part for each in unrolled.independences for part in (*each.members, *each.given)]
        blocks = [{cell} for cell in order]
        for tied in (set(unrolled.cells_in(each)) for each in (*unrolled.pointwise, *unrolled.averaged, *parts)):
            if len(tied) > 1:
                blocks = [*(b for b in blocks if not b & tied), tied.union(*(b for b in blocks if b & tied))]
        mutual = [set(unrolled.cells_in(*each.members)) for each in unrolled.independences if not each.given]
        groups = [block for block in blocks if block & alone]
        loose = [block for block in blocks if not block & alone]
        if any(set().union(*loose) <= each for each in mutual):
            groups += loose
        else:
            self.random.shuffle(loose)
            free = not (unrolled.independences or unrolled.averaged)
            merged: set[str] = set()
            for block in loose:
                if merged and not free and prod(len(self.values[cell]) for cell in merged | block) > _MOST_COUPLED:
                    groups.append(merged)
                    merged = set()
                merged |= block
            groups += [merged] if merged else []
        return sorted((sorted(group, key=order.index) for group in groups), key=lambda group: order.index(group[0]))

    def _within(self, group: Sequence[str], nodes: Sequence[Node]) -> list[Node]:
        return [each for each in nodes if not set(group).isdisjoint(self.unrolled.cells_in(each))]

    def _distribution(self, group: list[str]) -> Weighted:
        unrolled, random = self.unrolled, self.random
        order = random.sample(group, len(group))
        outcomes = outcomes_of({cell: self.values[cell] for cell in order}, unrolled, random)
        if not outcomes:
            raise Infeasible
        program = Program(outcomes, unrolled.base, random, self.style.grains, self.style.corners)
        facts = self._within(group, unrolled.averaged)
        late = [
            fact
            for fact in facts
            if len(unrolled.cells_in(fact)) > 1 and unrolled.independences and random.random() < 0.5
        ]
        for fact in sorted((fact for fact in facts if fact not in late), key=_pins):
            program.require(fact, self._varying(fact))
        for members, given in unrolled.independences:
            present = self._within(group, members)
            random.shuffle(present)
            for k in range(len(present) - 1):
                program.independent(present[k], present[k + 1 :], self._within(group, given))
        for fact in late:
            program.require(fact, self._varying(fact))
        return [(outcome, weight) for outcome, weight in zip(outcomes, program.finished(), strict=True) if weight]

    def _varying(self, fact: Node) -> list[str]:
        """The cells that stand outside the operators or alone after a bar, as X does in `E[Y | X] = 2X`."""
        if isinstance(fact, Operator):
            bare = self.unrolled.cells_in(*(each for each in fact.given if isinstance(each, Name)))
            return [cell for cell in bare if self.unrolled.cells[cell] in self.unrolled.cast.variables]
        if isinstance(fact, Name):
            return self.unrolled.cells_in(fact)
        return list(dict.fromkeys(cell for child in fact.children() for cell in self._varying(child)))

    def _verify(self, group: Sequence[str], weighted: Weighted) -> None:
        unrolled = self.unrolled
        env = unrolled.base.given({}, Joint(weighted))
        for fact in self._within(group, [*unrolled.averaged, *unrolled.pointwise]):
            cases = [env.given(outcome) for outcome, _ in weighted] if self._varying(fact) else [env]
            if not all(holds(fact, case) for case in cases):
                raise Infeasible


def _pins(fact: Node) -> int:
    """Roughly how much must be pinned to make the fact linear. Facts that need none go first."""
    operators = [part for part in walk(fact) if isinstance(part, Operator)]
    return len(operators) + sum(2 * (each.name in ("Var", "Cov")) + 3 * (each.name == "Cov") for each in operators)
