"""What goes with a claim that is to be tried, and the cases into which it falls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from symbayes.syntax.evaluation import Environment, Unbound, Undefined, Unevaluable, holds
from symbayes.syntax.tree import Node

if TYPE_CHECKING:
    from symbayes.verify.semantics import Semantics

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Obligation:
    """A claim must hold wherever the problem and the `conditions` do. It is `about` some variables."""

    semantics: Semantics
    conditions: tuple[Node, ...] = ()
    about: tuple[Node, ...] = ()

    def meets_conditions(self, env: Environment) -> bool:
        return all(holds(condition, env) for condition in self.conditions)

    def allows(self, env: Environment) -> bool:
        """For an environment that has been changed by hand, and so may break the problem's facts too."""
        return all(holds(fact, env) for fact in self.semantics.facts) and self.meets_conditions(env)

    def moved(self, env: Environment, count: int) -> Iterator[Environment]:
        return islice(self.semantics.moved(env, self.about, self.conditions), count)


def cases(work: Callable[[Environment], T], env: Environment) -> Iterator[tuple[Environment, T]]:
    """A free index runs over its sample, and a random variable outside every operator over its values."""
    try:
        yield env, work(env)
        return
    except Unbound as free:
        if free.size is None:
            narrower: Iterable[Environment] = env.measure.cases(free.name, env)
        else:
            narrower = [env.given({free.name: Fraction(k + 1)}) for k in range(free.size)]
    is_tried = False
    for _, results in where_defined(lambda case: list(cases(work, case)), narrower):
        is_tried = True
        yield from results
    if not is_tried:
        raise Undefined("it is undefined wherever it was tried")


def where_defined(work: Callable[[Environment], T], among: Iterable[Environment]) -> Iterator[tuple[Environment, T]]:
    """Each environment with its result, passing over those that have none. What cannot be computed still raises."""
    for env in among:
        try:
            yield env, work(env)
        except Unevaluable:
            raise
        except Undefined:
            continue
