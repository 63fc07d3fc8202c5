"""Tables for a network that keep every stated entry, and exact probabilities under them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from random import Random
from typing import TypeAlias

from symbayes.algebra.elimination import Net, key_of, mask_of
from symbayes.limits import LIMITS
from symbayes.model.symbols import ancestors
from symbayes.probability.graphs.tables import Allowed, Key, Row, Tables
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.tree import Node, Operator

Arrows: TypeAlias = Collection[tuple[str, str]]
Weights: TypeAlias = Callable[[Sequence[bool], int], Sequence[int]]
_RANDOM_TRIALS = 4
_MOST_PARENTS = 6  # that a table which is drawn at random depends on


class Completion:
    """The tables of the `variables` and their ancestors. One with no stated entry depends only on the `arrows` into it.

    `weights` shares out what a row leaves open, given which parents have their first value and the number of shares.
    """

    def __init__(self, tables: Tables, variables: Collection[str], arrows: Arrows, weights: Weights) -> None:
        self.tables, self.net = tables, Net()
        self.parents = {
            name: tuple(each for each in tables.parents[name] if tables.rows[name] or (each, name) in arrows)
            for name in sorted(ancestors(variables, tables.parents.__getitem__), key=tables.order.__getitem__)
        }
        self.variables = {name: self.net.variable(name, tables.values[name]) for name in self.parents}
        self.rows: dict[str, dict[Key, Row]] = {}
        for name, parents in self.parents.items():
            LIMITS.require("cells", tables.size((name, *parents)), f"The table of {name} is too large")
            rows = self.rows[name] = {key: self._row(name, key, weights) for key in tables.keys(parents)}
            family = [self.variables[each] for each in (*parents, name)]
            cells = {key_of(family, (*key, own)): each for key, row in rows.items() for own, each in row.items()}
            self.net.define(family[:-1], family[-1:], cells)

    def _row(self, name: str, key: Key, weights: Weights) -> Row:
        values, stated = self.tables.values, self.tables.rows[name].get(key, {})
        unstated, rest = [each for each in values[name] if each not in stated], 1 - sum(stated.values())
        shares = weights(
            [own == values[each][0] for each, own in zip(self.parents[name], key, strict=True)], len(unstated)
        )
        return stated | {own: rest * Fraction(each, sum(shares)) for own, each in zip(unstated, shares, strict=False)}

    def mass(self, allowed: Allowed) -> Fraction:
        single = {self.variables[name]: min(values) for name, values in allowed.items() if len(values) == 1}
        several = {self.variables[name]: values for name, values in allowed.items() if len(values) != 1}
        cells, scale = self.net.joint(mask_of(several), mask_of(single), key_of(single, single.values()))
        kept = (each for key, each in cells.items() if all(own.value(key) in several[own] for own in several))
        return Fraction(sum(kept), scale)

    def probability(self, asked: Operator) -> Fraction:
        if not (evidence := self.mass(self.tables.allowed(asked.given))):
            raise Undefined("the condition has probability 0")
        return self.mass(self.tables.allowed((*asked.args, *asked.given))) / evidence

    def entries(self, in_full: bool) -> Iterator[tuple[Node, Fraction]]:
        """The probabilities that were chosen. `in_full` repeats them for the parents that they do not depend on."""
        tables = self.tables
        for name, own in self.parents.items():
            parents = tables.parents[name] if in_full else own
            for key in tables.keys(parents):
                row = self.rows[name][tuple(key[parents.index(each)] for each in own)]
                chosen = [each for each in tables.values[name] if each not in tables.rows[name].get(key, {})]
                for value in chosen if name in tables.open else chosen[:-1]:
                    yield tables.entry(name, value, parents, key), row[value]


def even(tables: Tables, variables: Collection[str]) -> Completion:
    """Whatever can happen under some tables can happen under these."""
    return Completion(tables, variables, (), _leaning)


def completions(tables: Tables, variables: Collection[str], arrows: Arrows) -> Iterator[Completion]:
    """The plainest first: those in which only the `arrows` matter."""
    yield (first := Completion(tables, variables, arrows, _leaning))
    if not all(map(tables.is_complete, first.parents)):
        chance = Random(0)
        for trial in range(2 * _RANDOM_TRIALS):
            parents = {name: chance.sample(own := tables.parents[name], len(own)) for name in first.parents}
            others = [(each, name) for name, own in parents.items() for each in own[:_MOST_PARENTS]]
            used = {*arrows, *others * (trial >= _RANDOM_TRIALS)}
            yield Completion(tables, variables, used, partial(_drawn, chance))


def _leaning(are_first: Sequence[bool], count: int) -> Sequence[int]:
    """The first value is likely where every parent has its own first value, and unlikely elsewhere."""
    first, other = (1, 1) if not are_first else (3 * (count - 1), 1) if all(are_first) else (count - 1, 3)
    return [first, *[other] * (count - 1)]


def _drawn(chance: Random, _: Sequence[bool], count: int) -> Sequence[int]:
    cuts = [0, *sorted(chance.sample(range(1, 5 * count), count - 1)), 5 * count] if count else []
    return [high - low for low, high in pairwise(cuts)]
