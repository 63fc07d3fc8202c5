"""One claim's setting: the worlds, the conditions, and the variables that it is about."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import TypeVar

from symbayes.syntax.evaluation import Environment, Unbound, Undefined, Unevaluable, holds
from symbayes.syntax.tree import Node
from symbayes.verify.choice import Worlds
from symbayes.verify.findings import Breach

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Trial:
    worlds: Worlds
    conditions: tuple[Node, ...]
    about: tuple[Node, ...]

    def meets_conditions(self, env: Environment) -> bool:
        return all(holds(condition, env) for condition in self.conditions)

    def allows(self, env: Environment) -> bool:
        """For a world that has been changed by hand, and so may break the problem's facts too."""
        return all(holds(fact, env) for fact in self.worlds.facts) and self.meets_conditions(env)

    def moved(self, env: Environment, count: int) -> Iterator[Environment]:
        return islice(self.worlds.moved(env, self.about, self.conditions), count)

    def in_every_case(self, test: Callable[[Environment], Breach | None], env: Environment) -> Breach | None:
        """A free index runs over its sample, and a random variable outside every operator over its outcomes."""
        try:
            if not self.meets_conditions(env):
                raise Undefined("no world was found that meets the conditions")
            return test(env)
        except Unbound as free:
            if free.size is None:
                cases: Iterable[Environment] = env.measure.cases(free.name, env)
            else:
                cases = [env.given({free.name: Fraction(k + 1)}) for k in range(free.size)]
        tried = False
        for _, breach in where_defined(lambda case: self.in_every_case(test, case), cases):
            if breach:
                return breach
            tried = True
        if not tried:
            raise Undefined("it is undefined wherever it was tried")
        return None


def where_defined(work: Callable[[Environment], T], worlds: Iterable[Environment]) -> Iterator[tuple[Environment, T]]:
    """Each world with its result, passing over those that have none. What cannot be computed still raises."""
    for env in worlds:
        try:
            yield env, work(env)
        except Unevaluable:
            raise
        except Undefined:
            continue
