"""One claim's setting: the worlds, the conditions, and the variables that it is about."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import TypeVar

from symbayes.notation.evaluation import Unbound, Undefined, Unevaluable, World, holds
from symbayes.notation.tree import Node
from symbayes.steps.audit.findings import Breach
from symbayes.worlds.choice import Worlds

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Trial:
    worlds: Worlds
    conditions: tuple[Node, ...]
    about: tuple[Node, ...]

    def meets_conditions(self, world: World) -> bool:
        return all(holds(condition, world) for condition in self.conditions)

    def allows(self, world: World) -> bool:
        """For a world that has been changed by hand, and so may break the problem's facts too."""
        return all(holds(fact, world) for fact in self.worlds.facts) and self.meets_conditions(world)

    def moved(self, world: World, count: int) -> Iterator[World]:
        return islice(self.worlds.moved(world, self.about, self.conditions), count)

    def in_every_case(self, test: Callable[[World], Breach | None], world: World) -> Breach | None:
        """A free index runs over its sample, and a random variable outside every operator over its outcomes."""
        try:
            if not self.meets_conditions(world):
                raise Undefined("no world was found that meets the conditions")
            return test(world)
        except Unbound as free:
            if free.size is None:
                cases: Iterable[World] = world.measure.cases(free.name, world)
            else:
                cases = [world.given({free.name: Fraction(k + 1)}) for k in range(free.size)]
        tried = False
        for _, breach in where_defined(lambda case: self.in_every_case(test, case), cases):
            if breach:
                return breach
            tried = True
        if not tried:
            raise Undefined("it is undefined wherever it was tried")
        return None


def where_defined(work: Callable[[World], T], worlds: Iterable[World]) -> Iterator[tuple[World, T]]:
    """Each world with its result, passing over those that have none. What cannot be computed still raises."""
    for world in worlds:
        try:
            yield world, work(world)
        except Unevaluable:
            raise
        except Undefined:
            continue
